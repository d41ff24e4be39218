"""A picture as plain values: panels with marks and texts. It is as large as what it holds.

Lengths are in points, and run to the right and downwards. Importing matplotlib takes longer than
all of a page's pictures do this way.
"""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from baitprey.model import Floats, Labels, as_names
from baitprey.pictures.lettering import NORMAL, SMALL, number, short, text_width

# Okabe and Ito's colours, which stay apart in every kind of colour blindness.
BLUE, SKY, ORANGE, RED = "#0072b2", "#56b4e9", "#e69f00", "#d55e00"
# The last three are Paul Tol's.
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", SKY, RED, "#332288", "#999933", "#882255")
INK, MUTED, GREY, FAINT, WHITE = "#1c2733", "#5c6875", "#b4bcc4", "#e9edf0", "#ffffff"
BLUES = (WHITE, "#9ccbee", "#1b6fb5", "#071b3a")
DASHES = {"-": (), "--": (4, 3), ":": (1, 2), "-.": (6, 2, 1, 2)}
SHADES, MARGIN, TICK, KEY_LINE, BAR = 255, 6.0, 2.5, 10.5, 84.0
MIDDLE = 0.35
"""How far the middle of a line lies above its baseline, for each point of its size."""


class Look(NamedTuple):
    """Of lines, if the shape is one of `DASHES`; of a ``polygon``; or of matplotlib's markers.

    Markers may each have a colour, a size and a rim of their own.
    """

    colour: Any
    size: Any = 0.6
    shape: str = "-"
    rim: Any = "none"
    rim_width: float = 0.9
    alpha: float = 1


Keys: TypeAlias = Sequence[tuple[Look, str]]


class Text(NamedTuple):
    x: float
    y: float
    text: str
    before: float = 0
    """The share of it that lies before its place: 0, 0.5 or 1."""
    is_upright: bool = False
    size: float = SMALL
    is_bold: bool = False
    colour: str = INK

    @property
    def corners(self) -> list[tuple[float, float]]:
        length = text_width(self.text, self.size * (1.08 if self.is_bold else 1))
        ends = (-self.before * length, -0.8 * self.size), ((1 - self.before) * length, 2)
        x, y = self[:2]
        return [(x + b, y - a) if self.is_upright else (x + a, y + b) for a, b in ends]


class Axis(NamedTuple):
    low: float
    high: float
    title: str = ""
    ticks: Mapping[float, str] | None = None
    """None for an axis that is not drawn."""
    is_log: bool = False
    none: float = 0
    """Where a logarithmic axis shows 0."""

    @classmethod
    def linear(cls, low: float, high: float, title: str = "", most: int = 5) -> Axis:
        """With at most so many steps between round numbers."""
        steps = 10 ** np.floor(np.log10((high - low) / most)) * np.array([1, 2, 5, 10])
        step = steps[(high - low) / steps <= most + 1e-9][0]
        ticks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
        return cls(low, high, title, {tick: number(tick) for tick in ticks.tolist()})

    @classmethod
    def log(cls, values: Floats, title: str = "", most: int = 9) -> Axis:
        """Fitted to the values, with at most so many ticks. 0 gets a lane, "none"."""
        seen = values[values > 0] if (values > 0).any() else np.ones(1)
        low, high = np.sqrt(seen.min() * seen.max()) * np.array([0.45, 2.2])
        low, high = min(low, seen.min()), max(high, seen.max())
        step = (high / low) ** 0.06
        low, high = low / step, high * step
        decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
        fine, coarse = (t[t == t.clip(low, high)] for t in (np.outer(decades, [1, 2, 5]), decades))
        chosen = fine if len(fine) <= most else coarse[:: -(-len(coarse) // most)]
        ticks = {tick: number(tick) for tick in chosen.tolist()}
        if (values == 0).any():
            none = low / step ** (1 + 9 / most)
            return cls(none / step, high, title, {none: "none"} | ticks, True, none)
        return cls(low, high, title, ticks, True)

    def shown(self, values: Floats) -> Floats:
        return np.where(values == 0, self.none, values)

    def shares(self, values: ArrayLike) -> Floats:
        ends = np.array([self.low, self.high])
        values, (low, high) = map(np.log if self.is_log else np.asarray, (values, ends))
        return np.asarray((values - low) / (high - low))


def shaded(stops: Sequence[str], shares: Floats, missing: str = WHITE) -> Labels:
    """The colour of each share from 0 to 1, and of NaN, on a scale through these colours."""
    at = np.linspace(0, len(stops) - 1, SHADES)
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    ramp = np.column_stack([np.interp(at, range(len(stops)), one) for one in channels]).round()
    colours = as_names([*("#" + bytes(rgb).hex() for rgb in ramp.astype(np.uint8)), missing])
    codes = np.nan_to_num(shares.clip(0, 1) * (SHADES - 1), nan=SHADES)
    return Labels(codes.round().astype(np.uint8), colours)


class Panel:
    """A rectangle with two axes. Marks are in their units, and texts in the picture's points."""

    def __init__(self, left: float, top: float, width: float, height: float, x: Axis, y: Axis):
        self.left, self.top, self.width, self.height = left, top, width, height
        self.right, self.bottom, self.x, self.y = left + width, top + height, x, y
        self.marks: list[tuple[Floats, Look, str]] = []
        self.texts: list[Text] = []
        self.pixels: Labels | None = None
        """Rows × columns of colours, which fill it."""
        self.spots: list[list[Any]] = []

    def place(self, points: ArrayLike) -> Floats:
        x, y = np.moveaxis(np.asarray(points, float), -1, 0)
        across, up = self.width * self.x.shares(x), self.height * self.y.shares(y)
        return np.stack([self.left + across, self.bottom - up], axis=-1)

    def draw(self, points: ArrayLike, look: Look, label: str = "") -> None:
        """Markers at points, or lines of equally many points. What comes later lies on top."""
        if (points := np.asarray(points, float)).size:
            self.marks.append((points, look, label))

    def rule(self, look: Look, xs: Iterable[float] = (), ys: Iterable[float] = ()) -> None:
        """Lines from edge to edge."""
        upright = [[(x, self.y.low), (x, self.y.high)] for x in xs]
        self.draw(upright + [[(self.x.low, y), (self.x.high, y)] for y in ys], look)

    def write(self, x: float, y: float, text: str, *how: Any, **look: Any) -> None:
        line = "".join(letter if letter.isprintable() else " " for letter in text)
        self.texts.append(Text(x, y, line, *how, **look))

    def name_rows(self, names: Any, rows: Any = None, size: float = SMALL) -> None:
        """To the left of the panel."""
        heights = self.height * self.y.shares(range(len(names)) if rows is None else rows)
        for y, name in zip(self.bottom - heights + MIDDLE * size, names, strict=True):
            self.write(self.left - 4, y, short(name), 1, size=size)

    def name_columns(
        self, names: Any, columns: Any = None, size: float = SMALL, below: bool = False
    ) -> None:
        """Upright, above the panel or below it."""
        y = self.bottom + 4 if below else self.top - 4
        across = self.width * self.x.shares(range(len(names)) if columns is None else columns)
        for x, name in zip(self.left + across + MIDDLE * size, names, strict=True):
            self.write(x, y, short(name), below, True, size)

    def point_out(
        self, at: ArrayLike, texts: Iterable[str], preys: Iterable[str] = (), reach: float = 0
    ) -> None:
        """Tell a page what a pointer finds at points and so far to their sides, and whose it is."""
        owners = iter(preys)
        for (x, y), text in zip(self.place(at).round(1).tolist(), texts, strict=True):
            self.spots += [[x, y, reach, text, next(owners, "")]] * math.isfinite(x + y)

    def scales(self) -> Panel:
        """The lines, ticks and titles of the axes, in points. Matplotlib draws them by itself."""
        drawn, x, y = Picture(), self.x, self.y
        left, bottom, lines = self.left, self.bottom, []
        if x.ticks is not None:
            lines.append([(left, bottom), (self.right, bottom)])
            for share, text in zip(x.shares([*x.ticks]), x.ticks.values(), strict=True):
                lines.append([(at := left + share * self.width, bottom), (at, bottom + TICK)])
                drawn.write(at, bottom + 11.5, text, 0.5)
            below = bottom + 12 + 12 * bool(x.ticks)
            drawn.write(left + self.width / 2, below, x.title, 0.5, size=NORMAL)
        if y.ticks is not None:
            lines.append([(left, bottom), (left, self.top)])
            for share, text in zip(y.shares([*y.ticks]), y.ticks.values(), strict=True):
                lines.append([(left, at := bottom - share * self.height), (left - TICK, at)])
                drawn.write(left - 6, at + MIDDLE * SMALL, text, 1)
            beside = left - 12 - max(map(text_width, y.ticks.values()), default=0)
            drawn.write(beside, bottom - self.height / 2, y.title, 0.5, True, NORMAL)
        drawn.draw(lines, Look(MUTED))
        return drawn


class Picture(Panel):
    """Panels, and over them one whose units are points."""

    def __init__(self, size: Floats | None = None) -> None:
        super().__init__(0, 0, 1, 1, Axis(0, 1), Axis(1, 0))
        self.panels: list[Panel] = []
        self._size = size

    @classmethod
    def saying(cls, text: str) -> Picture:
        """What stands in for a picture that has nothing to show."""
        picture = cls(np.array([text_width(text, NORMAL) + 40, 50]))
        picture.write(20, 28, text, size=NORMAL, colour=MUTED)
        return picture

    @property
    def layers(self) -> list[Panel]:
        """All that is drawn, from the bottom up."""
        return [*self.panels, *(panel.scales() for panel in self.panels), self]

    @property
    def bounds(self) -> Floats:
        """The top left and the bottom right corner."""
        if self._size is not None:
            return np.array([(0, 0), self._size])
        layers = self.layers
        corners = [corner for layer in layers for text in layer.texts for corner in text.corners]
        marks = [one.place(points).reshape(-1, 2) for one in layers for points, *_ in one.marks]
        every = np.vstack([np.reshape(corners, (-1, 2)), *marks])
        return np.array([np.nanmin(every, axis=0) - MARGIN, np.nanmax(every, axis=0) + MARGIN])

    def panel(
        self, left: float, top: float, width: float, height: float, x: Axis, y: Axis
    ) -> Panel:
        self.panels.append(panel := Panel(left, top, width, height, x, y))
        panel.rule(Look("#f4f6f8", 10), filter(None, [x.none]), filter(None, [y.none]))
        return panel

    def grid(self, top: float, width: float, height: float, rows: int, columns: int) -> Panel:
        """A framed panel of cells, with its rows from the top down."""
        x, y = Axis(-0.5, columns - 0.5), Axis(rows - 0.5, -0.5)
        panel = self.panel(0, top, width, height, x, y)
        panel.rule(Look(GREY), x[:2], y[:2])
        return panel

    def key(self, keys: Keys, left: float | None = None, top: float = 0, width: float = 0) -> float:
        """A legend, by default to the right of all else, in lines so wide. Returns its bottom."""
        x = left = self.bounds[1, 0] + 4 if left is None else left
        for look, name in keys:
            if x > left and x + text_width(name) + 14 > left + width:
                x, top = left, top + KEY_LINE
            ends = np.array([[(x, top + 5), (x + 11, top + 5)]])
            self.draw(ends if look.shape in DASHES else ends.mean(axis=1), look)
            self.write(x + 14, top + 5 + MIDDLE * SMALL, name)
            x += text_width(name) + 20
        return top + KEY_LINE

    def colour_bar(
        self, top: float, stops: Sequence[str], title: str, ticks: Mapping[float, str]
    ) -> float:
        """To the right of all else, with ticks from 0 to 1. Returns where keys below it start."""
        left = self.bounds[1, 0] + 14
        for line in title.splitlines():
            self.write(left, top := top + 9, line)
        bar = self.panel(left, top + 4, BAR, 7, Axis(0, 1, ticks=ticks), Axis(0, 1))
        bar.pixels = shaded(stops, np.linspace(0, 1, SHADES)[None])
        return float(left)

    def noted(self, note: str) -> Picture:
        """With a note below all else."""
        (left, _), (right, bottom) = self.bounds
        lines = textwrap.wrap(note, int(max(right - left, 200) / (0.55 * SMALL)))
        for at, line in enumerate(lines):
            self.write(left + MARGIN, bottom + 6 + 9 * at, line, colour=MUTED)
        return self
