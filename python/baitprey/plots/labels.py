"""Names beside points, placed so that they cover neither each other nor the points that matter."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from baitprey.analysis.interactions import Interactions
from baitprey.plots.canvas import INK, MUTED, SMALL, short, text_width
from baitprey.runtime.errors import warn, whole_number
from baitprey.runtime.wording import some_of

Labelling: TypeAlias = int | str | Iterable[str]

LABELS = 20
HALF_HEIGHT = 0.58 * SMALL
POINT_RADIUS = 3.0
APART, BEST = 5.0, 8
GAPS = (4.0, 9.0, 15.0, 22.0, 30.0)
_ANGLES = np.radians([0, 180, 90, 270, 60, 120, 300, 240, 30, 150, 330, 210])
_WAYS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_STEPS = np.linspace(0.1, 0.9, 9)[:, None]


def label_points(
    axes: Axes, points: NDArray[Any], names: Sequence[str], most: int, insist: bool = False
) -> NDArray[np.intp]:
    """Name the first points that have room, at most so many, and say which these are.

    The other points are only avoided, and with `insist` covered if need be. The limits of the axes
    must be final.
    """
    per_pixel = 72 / axes.figure.dpi
    frame = axes.bbox.get_points() * per_pixel
    spots = axes.transData.transform(points.reshape(-1, 2)) * per_pixel
    # What is taken, as rows of centre and half size.
    labels = np.empty((0, 4))
    marks = np.column_stack([spots, np.full_like(spots, POINT_RADIUS)])
    leaders, named = [], list[int]()
    for at, name in enumerate(map(short, names[: 5 * most])):
        if len(named) == most:
            break
        # Only the best may share a spot, since more lines to it could not be told apart.
        is_crowded = (np.hypot(*(spots[named] - spots[at]).T) < APART).any()
        if is_crowded and not insist and at >= BEST:
            continue
        spot, half = spots[at], np.array([text_width(name) / 2 + 1.5, HALF_HEIGHT])
        place = _free_place(spot, half, frame, labels, marks, GAPS)
        if place is None and insist:
            anywhere = np.arange(GAPS[0], 300, 6.0).tolist()
            place = _free_place(spot, half, frame, labels, marks[:0], anywhere)
            place = place or (spot + half, spot)
        if place is None:
            continue
        centre, tip = place
        named.append(at)
        labels = np.vstack([labels, [*centre, *half]])
        x, y = (centre - frame[0]) / (frame[1] - frame[0])
        look: dict[str, Any] = {"ha": "center", "va": "center_baseline", "zorder": 9}
        axes.text(x, y, name, size=SMALL, transform=axes.transAxes, **look)
        leaders.append((np.array([spot, tip]) - frame[0]) / (frame[1] - frame[0]))
        line = spot + _STEPS * (tip - spot)
        marks = np.vstack([marks, np.column_stack([line, np.full_like(line, 0.3)])])
    lines = LineCollection(leaders, colors=MUTED, lw=0.5, transform=axes.transAxes, zorder=4)
    axes.add_collection(lines, autolim=False)
    return np.array(named, np.intp)


def label_preys(
    axes: Axes,
    found: Interactions,
    points: NDArray[Any],
    preys: NDArray[Any],
    worthy: NDArray[np.bool_],
    labels: Labelling,
) -> None:
    """Name the chosen preys, or so many of the first worthy ones, and ring their points."""
    if isinstance(labels, Iterable):
        chosen = found.find_preys(labels)
        wanted = np.isin(preys, chosen)
        if len(absent := np.setdiff1d(chosen, preys)):
            warn(f"This picture has no point to name for {some_of(found.prey.names[absent])}.")
        most = int(wanted.sum())
    else:
        wanted, most = worthy, whole_number("labels", labels, least=0)
    order = np.append(np.flatnonzero(wanted), np.flatnonzero(worthy & ~wanted))
    names = found.prey.names[preys[wanted]].tolist()
    named = order[label_points(axes, points[order], names, most, isinstance(labels, Iterable))]
    axes.plot(*points[named].T, "o", ms=5.6, mfc="none", mec=INK, mew=0.6, zorder=8)


def _free_place(
    spot: NDArray[Any],
    half: NDArray[Any],
    frame: NDArray[Any],
    labels: NDArray[Any],
    marks: NDArray[Any],
    gaps: Sequence[float],
) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """The nearest centre for a label, and where its leader line ends."""
    taken = np.vstack([labels, marks[(np.abs(marks[:, :2] - spot) < 2 * half + 50).all(axis=1)]])
    for gap in gaps:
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
