"""A cloud of preys with a title, a legend and names: the frame of the volcano and its kin."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from baitprey.analysis.interactions import Interactions
from baitprey.model.arrays import Floats, listed
from baitprey.plots.canvas import INK, Picture, dot, short, text_width
from baitprey.plots.labels import label_points
from baitprey.runtime.errors import BaitpreyError, warn, whole_number
from baitprey.runtime.wording import some_of

Labelling: TypeAlias = int | str | Iterable[str]
Size: TypeAlias = str | tuple[float, float]

LABELS, SURE_LABELS = 20, 5
SIZES = {"single": (85, 85), "middle": (114, 102), "double": (174, 135)}
"""In millimetres: one column of a journal, one and a half, and two."""
SPOT, KEY_LINE = 0.8, 10.5


class Layer(NamedTuple):
    """Preys that look alike."""

    name: str
    has: NDArray[np.bool_]
    colour: str
    size: float = 4.4
    marker: str = "o"

    @property
    def key(self) -> tuple[Artist, str]:
        return dot(self.colour, self.size, marker=self.marker), self.name


def frame(title: str, size: Size, keys: Sequence[tuple[Artist, str]]) -> tuple[Picture, Axes]:
    """A picture of exactly this size. Its legend takes as many rows as it needs."""
    width, height = np.array(_millimetres(size)) * 72 / 25.4
    picture, top = Picture.sized(width, height), 21 if title else 5
    if title:
        picture.heading(short(title, int(width / 6)))
    for rows in range(1, len(keys) + 1):
        columns = np.array_split([text_width(name) + 22 for _, name in keys], -(-len(keys) // rows))
        if sum(map(max, columns)) < width - 6:
            break
    picture.key(8, top, keys, ncols=len(columns), handlelength=1.5, columnspacing=1)
    top += KEY_LINE * len(columns[0]) + 6
    return picture, picture.panel(42, top, width - 50, height - top - 30)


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


def draw_layers(axes: Axes, points: Floats, layers: Iterable[Layer]) -> Floats:
    """Return the points as drawn: one beyond the limits, which must be final, is on their edge.

    Of those that fall on one spot only one is drawn, which keeps files small and editors quick.
    """
    shown = np.clip(points, *axes.viewLim.get_points())
    spots = np.round(axes.transData.transform(shown) * 72 / axes.figure.dpi / SPOT) @ [1, 1 << 20]
    is_beyond = (shown != points).any(axis=1)
    for name, has, colour, size, marker in layers:
        look: dict[str, Any] = {"ms": size, "mew": 0, "color": colour, "alpha": 0.85}
        for part, shape in ((has & ~is_beyond, marker), (has & is_beyond, "^")):
            if part.any():
                apart = shown[part][np.unique(spots[part], return_index=True)[1]]
                axes.plot(*apart.T, shape, label=name, zorder=size, clip_on=False, **look)
    return shown


def name_preys(
    axes: Axes,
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
    named = label_points(axes, avoided, names, sure + most, sure + min(most, SURE_LABELS))
    rings: dict[str, Any] = {"mfc": "none", "mec": INK, "mew": 0.5, "clip_on": False}
    axes.plot(*points[order[named]].T, "o", ms=5, zorder=8, **rings)
