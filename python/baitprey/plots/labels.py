"""Names beside points, placed so that they cover neither each other nor the points that matter."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from baitprey.plots.canvas import MIDDLE, MUTED, SMALL, name_at, short, strokes, text_width

HALF_HEIGHT = 0.58 * SMALL
POINT_RADIUS, APART = 3.0, 5.0
GAPS = np.array([4.0, 9, 15, 22, *range(30, 300, 8)])
_ANGLES = np.radians([0, 180, 90, 270, 60, 120, 300, 240, 30, 150, 330, 210])
_WAYS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_STEPS = np.linspace(0.1, 0.9, 9)[:, None]


def label_points(
    axes: Axes, points: NDArray[Any], names: Sequence[str], most: int, sure: int = 0
) -> list[int]:
    """Name the first points that have room, at most so many, and say which these are.

    The other points are only avoided. The first `sure` are named even if that covers some. The
    limits of the axes must be final.
    """
    per_pixel = 72 / axes.figure.dpi
    spots = (axes.transData.transform(points.reshape(-1, 2)) - axes.bbox.p0) * per_pixel
    frame = axes.bbox.size * per_pixel
    # What is taken, as rows of centre and half size.
    labels, marks = np.empty((0, 4)), _boxes(spots, POINT_RADIUS)
    leaders, named = [], list[int]()
    for at, name in enumerate(map(short, names[: 5 * most])):
        if len(named) == most:
            break
        spot, half = spots[at], np.array([text_width(name) / 2 + 1.5, HALF_HEIGHT])
        # More lines to one spot could not be told apart.
        if at >= sure and (np.hypot(*(spots[named] - spot).T) < APART).any():
            continue
        find = partial(_free_place, spot, half, frame, labels)
        place = find(marks, GAPS[:5])
        if at < sure:
            place = place or find(marks, GAPS[5:10]) or find(marks[:0], GAPS) or (spot + half, spot)
        if place is not None:
            centre, tip = place
            x, y = (centre - [0, MIDDLE * SMALL]) / frame
            name_at(axes, x, y, name, ha="center", transform=axes.transAxes, zorder=9)
            named.append(at)
            leaders.append([spot / frame, tip / frame])
            labels = np.vstack([labels, [*centre, *half]])
            marks = np.vstack([marks, _boxes(spot + _STEPS * (tip - spot), 0.3)])
    strokes(axes, leaders, color=MUTED, lw=0.5, transform=axes.transAxes, zorder=2)
    return named


def _boxes(centres: NDArray[Any], half: float) -> NDArray[Any]:
    return np.column_stack([centres, np.full_like(centres, half)])


def _free_place(
    spot: NDArray[Any],
    half: NDArray[Any],
    frame: NDArray[Any],
    labels: NDArray[Any],
    marks: NDArray[Any],
    gaps: NDArray[Any],
) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """The nearest centre for a label, and where its leader line ends."""
    is_near = (np.abs(marks[:, :2] - spot) < 2 * half + gaps[-1] + POINT_RADIUS).all(axis=1)
    taken = np.vstack([labels, marks[is_near]])
    tips = spot + gaps[:, None, None] * _WAYS
    tips, centres = tips.reshape(-1, 2), (tips + half * np.sign(_WAYS.round(6))).reshape(-1, 2)
    inside = ((centres >= half) & (centres + half <= frame)).all(axis=1)
    for way in np.flatnonzero(inside & ~_touch(centres, half, taken)):
        if not _touch(spot + _STEPS * (tips[way] - spot), np.zeros(2), labels).any():
            return centres[way], tips[way]
    return None


def _touch(centres: NDArray[Any], half: NDArray[Any], boxes: NDArray[Any]) -> NDArray[np.bool_]:
    """For each centre, whether a box of this half size there meets any of the boxes."""
    x, y = (np.abs(centres[:, k, None] - boxes[:, k]) < half[k] + boxes[:, 2 + k] for k in (0, 1))
    return np.asarray((x & y).any(axis=1))
