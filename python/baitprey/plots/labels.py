"""Names beside points, placed so that they cover neither each other nor the points that matter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from baitprey.plots.canvas import SMALL, short, text_width

LEADER = "#9aa4ae"
HALF_HEIGHT = 0.58 * SMALL
POINT_RADIUS = 3.0
SLANTED_PITCH = 11.5
GAPS = (4.0, 9.0, 15.0, 23.0, 32.0, 42.0)
_ANGLES = np.radians([90, 270, 0, 180, 60, 120, 300, 240, 30, 150, 330, 210])
_WAYS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_STEPS = np.linspace(0.1, 0.9, 9)[:, None]


def label_points(axes: Axes, points: NDArray[Any], names: Sequence[str], most: int) -> None:
    """Name the first points that have room, at most so many. The others are only avoided.

    The limits of the axes must be final.
    """
    per_pixel = 72 / axes.figure.dpi
    frame = axes.bbox.get_points() * per_pixel
    spots = axes.transData.transform(points.reshape(-1, 2)) * per_pixel
    # What is taken, as rows of centre and half size.
    labels = np.empty((0, 4))
    marks = np.column_stack([spots, np.full_like(spots, POINT_RADIUS)])
    leaders = []
    for spot, name in zip(spots[: 2 * most], map(short, names), strict=False):
        half = np.array([text_width(name) / 2 + 1.5, HALF_HEIGHT])
        place = _free_place(spot, half, frame, labels, marks)
        if place is None or len(labels) == most:
            continue
        centre, tip = place
        labels = np.vstack([labels, [*centre, *half]])
        x, y = (centre - frame[0]) / (frame[1] - frame[0])
        axes.text(
            x, y, name, size=SMALL, ha="center", va="center_baseline", transform=axes.transAxes
        )
        leaders.append((np.array([spot, tip]) - frame[0]) / (frame[1] - frame[0]))
        line = spot + _STEPS * (tip - spot)
        marks = np.vstack([marks, np.column_stack([line, np.full_like(line, 0.3)])])
    _draw_leaders(axes, leaders)


def label_above(axes: Axes, points: NDArray[Any], names: Sequence[str]) -> None:
    """Slanted names in a row above the axes, for points that crowd along the top."""
    to_axes = axes.transData + axes.transAxes.inverted()
    order = np.lexsort((points[:, 1], points[:, 0]))
    spots = to_axes.transform(points[order].reshape(-1, 2))
    width = axes.bbox.width * 72 / axes.figure.dpi
    places = _spaced(spots[:, 0], min(SLANTED_PITCH / width, 1 / max(len(spots), 1)))
    for place, i in zip(places, order, strict=True):
        slanted: dict[str, Any] = {
            "rotation": 60,
            "rotation_mode": "anchor",
            "va": "center_baseline",
        }
        axes.text(
            place,
            1.14,
            names[i],
            size=SMALL,
            transform=axes.transAxes,
            **slanted,
        )
    leaders = [
        [spot, (spot[0], 0.99), (x, 1.1), (x, 1.125)] for spot, x in zip(spots, places, strict=True)
    ]
    _draw_leaders(axes, leaders)


def _spaced(wanted: NDArray[Any], pitch: float) -> NDArray[Any]:
    """The places nearest to the rising wanted ones that are a pitch apart, between 0 and 1."""
    if not len(wanted):
        return wanted
    steps = pitch * np.arange(len(wanted))
    places: NDArray[Any] = isotonic_regression(wanted - steps).x.clip(0, 1 - steps[-1]) + steps
    return places


def _draw_leaders(axes: Axes, leaders: Sequence[Any]) -> None:
    lines = LineCollection(
        leaders, colors=LEADER, linewidths=0.5, transform=axes.transAxes, zorder=1
    )
    lines.set_clip_on(False)
    axes.add_collection(lines, autolim=False)


def _free_place(
    spot: NDArray[Any],
    half: NDArray[Any],
    frame: NDArray[Any],
    labels: NDArray[Any],
    marks: NDArray[Any],
) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """The nearest centre for a label, and where its leader line ends."""
    taken = np.vstack([labels, marks[(np.abs(marks[:, :2] - spot) < 2 * half + 50).all(axis=1)]])
    for gap in GAPS:
        tips = spot + gap * _WAYS
        centres = tips + half * np.sign(_WAYS.round(6))
        inside = ((centres - half >= frame[0]) & (centres + half <= frame[1])).all(axis=1)
        for way in np.flatnonzero(inside & ~_touch(centres, half, taken)):
            if not _touch(spot + _STEPS * (tips[way] - spot), np.zeros(2), labels).any():
                return centres[way], tips[way]
    return None


def _touch(centres: NDArray[Any], half: NDArray[Any], boxes: NDArray[Any]) -> NDArray[np.bool_]:
    """For each centre, whether a box of this half size there meets any of the boxes."""
    apart = np.abs(centres[:, None] - boxes[:, :2])
    return np.asarray((apart < half + boxes[:, 2:]).all(axis=2).any(axis=1))
