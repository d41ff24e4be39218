"""A cloud of points: its title, size and legend, and names that cover nothing that matters."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.interactions import Interactions
from baitprey.model import Floats
from baitprey.model.arrays import listed
from baitprey.pictures.canvas import INK, MIDDLE, MUTED, Axis, Keys, Look, Picture
from baitprey.pictures.lettering import SMALL, short, text_width
from baitprey.runtime import BaitpreyError, some_of, warn, whole_number

Labelling: TypeAlias = int | str | Iterable[str]
Size: TypeAlias = str | tuple[float, float]
Layer: TypeAlias = tuple[Look, str, NDArray[np.bool_]]
"""A look, its name, and the preys that have it."""

LABELS, SURE_LABELS = 20, 10
SIZES = {"single": (85, 85), "middle": (114, 102), "double": (174, 135)}
"""In millimetres: one column of a journal, one and a half, and two."""
SPOT = 0.8
HALF_HEIGHT = 0.58 * SMALL
POINT_RADIUS, APART = 3.0, 5.0
GAPS = np.array([4.0, 9, 15, 22, *range(30, 300, 8)])
_ANGLES = np.radians([0, 180, 90, 270, 60, 120, 300, 240, 30, 150, 330, 210])
_WAYS = np.column_stack([np.cos(_ANGLES), -np.sin(_ANGLES)])
_STEPS = np.linspace(0.1, 0.9, 9)[:, None]


def frame(title: str, size: Size, keys: Keys, x: Axis, y: Axis) -> Picture:
    """A picture of exactly this size, with one panel. Its legend takes the rows that it needs."""
    picture = Picture(np.array(_millimetres(size)) * 72 / 25.4)
    (width, height), top = picture.bounds[1], 3.0
    for line in textwrap.wrap(short(title, int(width / 3)), int(width / 6)):
        picture.write(12, top := top + 12, line, size=10, is_bold=True)
    top = picture.key(keys, 8, top + 5, width - 12) + 6
    picture.panel(42, top, width - 50, height - top - 30, x, y)
    return picture


def _millimetres(size: Size) -> tuple[float, float]:
    with suppress(TypeError, ValueError):
        sides = SIZES.get(size, re.split("[x×,]", size)) if isinstance(size, str) else size
        width, height = map(float, sides)
        if 50 <= width <= 1000 and 50 <= height <= 1000:
            return width, height
    raise BaitpreyError(
        f"size must be one of {', '.join(SIZES)}, or a width and a height of 50 to 1,000 mm, "
        f"such as 120x90. It is {size!r}."
    )


def draw_layers(picture: Picture, points: Floats, layers: Iterable[Layer]) -> Floats:
    """Return the points as drawn: one beyond the limits is on their edge.

    Of those that fall on one spot only one is drawn, which keeps files small and editors quick.
    """
    [panel] = picture.panels
    shown: Floats = points.clip((panel.x.low, panel.y.low), (panel.x.high, panel.y.high))
    spots = np.round(panel.place(shown) / SPOT) @ [1, 1 << 20]
    is_beyond = (shown != points).any(axis=1)
    for look, name, has in sorted(layers, key=lambda layer: layer[0].size):
        for part, shape in ((has & ~is_beyond, look.shape), (has & is_beyond, "^")):
            apart = shown[part][np.unique(spots[part], return_index=True)[1]]
            panel.draw(apart, look._replace(shape=shape, alpha=0.85), name)
    return shown


def name_preys(
    picture: Picture,
    found: Interactions,
    points: Floats,
    preys: NDArray[Any],
    worthy: NDArray[np.bool_],
    labels: Labelling,
    marked: Iterable[str] | None = None,
) -> None:
    """Ring and name the marked and the chosen preys, or so many of the first worthy ones.

    Names keep off the worthy, and off any points that follow those of the preys.
    """
    chosen = found.find_preys(labels if isinstance(labels, Iterable) else ())
    if len(absent := np.setdiff1d(chosen, preys)):
        warn(f"This picture has no point to name for {some_of(found.prey.names[absent])}.")
    most = 0 if isinstance(labels, Iterable) else whole_number("labels", labels, least=0)
    is_marked = np.isin(preys, [*chosen, *(p for n in listed(marked) for p in found.named(n))])
    order = np.append(np.flatnonzero(is_marked), np.flatnonzero(worthy & ~is_marked))
    names, sure = found.prey.names[preys[order]].tolist(), int(is_marked.sum())
    avoided = np.vstack([points[order], points[len(preys) :]])
    named = label_points(picture, avoided, names, sure + most, sure + min(most, SURE_LABELS))
    picture.panels[0].draw(points[order[named]], Look("none", 5, "o", INK, 0.5))


def label_points(
    picture: Picture, points: NDArray[Any], names: Sequence[str], most: int, sure: int = 0
) -> list[int]:
    """Name the first points that have room, at most so many, and say which these are.

    The other points are only avoided. The first `sure` are named even if that covers some.
    """
    [panel] = picture.panels
    spots = panel.place(points.reshape(-1, 2))
    frame = np.array([(panel.left, panel.top), (panel.right, panel.bottom)])
    # What is taken, as rows of centre and half size.
    labels, marks = np.empty((0, 4)), np.insert(spots, [2, 2], POINT_RADIUS, axis=1)

    def free_place(spot: Floats, half: Floats, gaps: Floats, marks: Floats) -> Any:
        """The nearest centre for a label, and where its leader line ends."""
        is_near = (np.abs(marks[:, :2] - spot) < 2 * half + gaps[-1] + POINT_RADIUS).all(axis=1)
        tips = spot + gaps[:, None, None] * _WAYS
        tips, centres = tips.reshape(-1, 2), (tips + half * np.sign(_WAYS.round(6))).reshape(-1, 2)
        inside = ((centres - half >= frame[0]) & (centres + half <= frame[1])).all(axis=1)
        is_taken = _touch(centres, half, np.vstack([labels, marks[is_near]]))
        for way in np.flatnonzero(inside & ~is_taken):
            if not _touch(spot + _STEPS * (tips[way] - spot), np.zeros(2), labels).any():
                return centres[way], tips[way]
        return None

    leaders, named = [], list[int]()
    for at, name in enumerate(map(short, names[: 5 * most])):
        spot, half = spots[at], np.array([text_width(name) / 2 + 1.5, HALF_HEIGHT])
        # More lines to one spot could not be told apart.
        is_crowded = at >= sure and (np.hypot(*(spots[named] - spot).T) < APART).any()
        if is_crowded or len(named) == most:
            continue
        find = partial(free_place, spot, half)
        place = find(GAPS[:5], marks)
        if at < sure:
            place = place or find(GAPS[5:10], marks) or find(GAPS, marks[:0]) or (spot + half, spot)
        if place is not None:
            centre, tip = place
            panel.write(centre[0], centre[1] + MIDDLE * SMALL, name, 0.5)
            named.append(at)
            leaders.append([spot + (tip - spot) * 2.5 / max(np.hypot(*tip - spot), 1), tip])
            labels = np.vstack([labels, [*centre, *half]])
            marks = np.vstack([marks, np.insert(spot + _STEPS * (tip - spot), [2, 2], 0.3, axis=1)])
    picture.draw(leaders, Look(MUTED, 0.5))
    return named


def _touch(centres: NDArray[Any], half: NDArray[Any], boxes: NDArray[Any]) -> NDArray[np.bool_]:
    """For each centre, whether a box of this half size there meets any of the boxes."""
    x, y = (np.abs(centres[:, k, None] - boxes[:, k]) < half[k] + boxes[:, 2 + k] for k in (0, 1))
    return np.asarray((x & y).any(axis=1))
