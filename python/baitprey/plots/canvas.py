"""What all pictures share: the style, the colours, the measuring of text, and saving.

Lengths are in points. Margins come from the measured labels, which is several times faster than
matplotlib's layout engines and fixes the axes before labels are placed in them.
"""

from __future__ import annotations

import functools
import os
import re
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from io import BytesIO
from itertools import takewhile
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike, NDArray

from baitprey.model.schema import Field
from baitprey.runtime.errors import BaitpreyError

Arguments = ParamSpec("Arguments")

# Okabe and Ito's colours, which stay apart in every kind of colour blindness.
BLUE, SKY, ORANGE, RED = "#0072b2", "#56b4e9", "#e69f00", "#d55e00"
# The last three are Paul Tol's.
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", SKY, RED, "#332288", "#999933", "#882255")
INK, MUTED, GREY, FAINT = "#1c2733", "#5c6875", "#b4bcc4", "#e9edf0"
BLUES = LinearSegmentedColormap.from_list("blues", ["#ffffff", "#9ccbee", "#1b6fb5", "#071b3a"])

SMALL, NORMAL = 7.0, 8.0
LONGEST_NAME = 26
MIDDLE = 0.35
"""How far the middle of a line lies above its baseline, for each point of its size."""
FORMATS = (".pdf", ".svg", ".png")
MOST_PIXELS = 64_000_000
_TICK: dict[str, Any] = {"color": MUTED, "lw": 0.6, "clip_on": False}
_INSTALLED = {font.name for font in fontManager.ttflist}
_CJK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS", "Malgun Gothic")

# Every setting is fixed, and holds while a figure is built and again while it is drawn.
_STYLE: dict[Any, Any] = {
    **{key: value for key, value in mpl.rcParamsDefault.items() if not key.startswith("backend")},
    "font.family": ["sans-serif", "DejaVu Sans", *sorted(_INSTALLED.intersection(_CJK_FONTS))],
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "savefig.dpi": 300,
    "image.interpolation": "none",
    "image.aspect": "auto",
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], MUTED),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], SMALL),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
    "font.size": NORMAL,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "legend.title_fontsize": SMALL,
    "legend.handletextpad": 0.3,
    "legend.columnspacing": 1.2,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
}


class Spots(NamedTuple):
    """What a pointer finds in a picture, for a page that shows it."""

    axes: Axes
    points: NDArray[Any]
    texts: Sequence[str]
    preys: Sequence[str] | None = None
    """The protein id behind each, for a click."""
    reach: float = 0.0
    """How far each extends to either side."""


class Picture(Figure):
    """A figure that keeps its text editable, whoever saves it, and shows itself in a notebook."""

    salt = "baitprey"
    """Makes the ids in an SVG the same each time. Pictures on one page need one each."""

    @functools.cached_property
    def spots(self) -> list[Spots]:
        return []

    @classmethod
    def sized(cls, width: float, height: float, note: str = "") -> Picture:
        """A blank picture, with a note in extra space below it."""
        lines = textwrap.wrap(note, int((width - 12) / (0.5 * SMALL)))
        picture = cls(figsize=(width / 72, (height + 9 * len(lines) + 4 * bool(lines)) / 72))
        if lines:
            where = 6 / width, 4 / picture.extent[1]
            picture.text(*where, "\n".join(lines), size=SMALL, color=MUTED, va="bottom")
        return picture

    @property
    def extent(self) -> tuple[float, float]:
        return self.get_figwidth() * 72, self.get_figheight() * 72

    def panel(self, left: float, top: float, width: float, height: float) -> Axes:
        """Axes at a distance from the top left corner."""
        across, down = self.extent
        return self.add_axes(
            (left / across, 1 - (top + height) / down, width / across, height / down)
        )

    def grid(self, left: float, top: float, width: float, height: float, shape: Any) -> Axes:
        """A framed panel without ticks, for rows from the top down and columns."""
        axes = self.panel(left, top, width, height)
        axes.set(xlim=(-0.5, shape[1] - 0.5), ylim=(shape[0] - 0.5, -0.5))
        axes.spines[:].set(visible=True, color=GREY)
        axes.xaxis.set_visible(False)
        axes.yaxis.set_visible(False)
        return axes

    def colour_bar(
        self, left: float, top: float, scale: Any, title: str, ticks: dict[float, str]
    ) -> None:
        bar = self.grid(left, top, 84, 7, (1, 256))
        bar.imshow([range(256)], scale.cmap)
        name_at(bar, -0.5, -1.1, title)
        for value, text in ticks.items():
            strokes(bar, [[(x := 256 * scale.norm(value) - 0.5, 0.5), (x, 0.85)]], **_TICK)
            name_at(bar, x, 1.9, text, ha="center")

    def heading(self, text: str) -> None:
        across, down = self.extent
        self.text(12 / across, 1 - 15 / down, text, size=10, weight="bold")

    def key(
        self, left: float, top: float, entries: Sequence[tuple[Artist, str]], **how: Any
    ) -> None:
        """A legend, in one row unless told otherwise."""
        across, down = self.extent
        where: dict[str, Any] = {
            "loc": "upper left",
            "alignment": "left",
            "bbox_to_anchor": (left / across, 1 - top / down),
        }
        handles = [handle for handle, _ in entries]
        # Matplotlib would skip a label that starts with an underscore.
        legend = self.legend(handles, ["-"] * len(entries), **where | {"ncols": len(entries)} | how)
        for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
            text.set_text(label)

    def draw(self, renderer: Any) -> None:
        with _in_style(self.salt):
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        # The pixels of a dot plot at its limit would take gigabytes at 300 dpi.
        finest = int((MOST_PIXELS / self.get_figwidth() / self.get_figheight()) ** 0.5)
        if isinstance(dpi := options.get("dpi", _STYLE["savefig.dpi"]), Real):
            options["dpi"] = min(float(dpi), finest)
        with _in_style(self.salt):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=130)
        return buffer.getvalue()


def _in_style(salt: str = Picture.salt) -> AbstractContextManager[None]:
    """Setting an option checks it, which takes time, so only those that differ are set."""
    wanted: dict[Any, Any] = _STYLE | {"svg.hashsalt": salt}
    return mpl.rc_context(
        {key: value for key, value in wanted.items() if mpl.rcParams[key] != value}
    )


def styled(draw: Callable[Arguments, Picture]) -> Callable[Arguments, Picture]:
    """Build a figure in baitprey's style, and leave the user's settings as they were."""

    @functools.wraps(draw)
    def in_style(*args: Arguments.args, **options: Arguments.kwargs) -> Picture:
        with _in_style(), any_glyphs():
            return draw(*args, **options)

    return in_style


@contextmanager
def any_glyphs() -> Iterator[None]:
    """A glyph that the fonts lack is no loss when text is only measured, or is left to a viewer."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def check_format(path: str | os.PathLike[str]) -> str:
    ending = Path(path).suffix.lower()
    if ending not in FORMATS:
        raise BaitpreyError(f"{path}: the name must end in one of {', '.join(FORMATS)}.")
    return ending[1:]


def save(figure: Figure, path: str | os.PathLike[str], *, dpi: int = 300) -> None:
    """Write a figure as PDF, SVG or PNG, by the name's ending, whole or not at all."""
    from baitprey.io import atomic

    kind = check_format(path)
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with atomic(path) as temporary, any_glyphs() if kind == "svg" else nullcontext():
        figure.savefig(temporary, format=kind, dpi=dpi, metadata=undated)


def short(name: str, most: int = LONGEST_NAME) -> str:
    """A name as one line. A long one loses its middle, because names differ at their ends.

    >>> short("20240131_HEK293_bait_replicate_2", 15)
    '2024013…icate_2'
    """
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"


def short_runs(names: Sequence[str], most: int = LONGEST_NAME) -> list[str]:
    """Where runs' names are too long, without the start and the end that they all share.

    >>> short_runs(["20240131_QE_GFP_1.raw", "20240131_QE_Fus_2.raw"], 12)
    ['GFP_1', 'Fus_2']
    """
    if len(names) > 1 and max(map(len, names)) > most:
        for between_words, way in ((r"(?<=[\W_])", 1), (r"(?=[\W_])", -1)):
            words = [re.split(between_words, name)[::way] for name in names]
            columns = zip(*(parts[:-1] for parts in words), strict=False)
            shared = sum(1 for _ in takewhile(lambda same: len(set(same)) == 1, columns))
            names = ["".join(parts[shared:][::way]) for parts in words]
    return [short(name, most) for name in names]


def text_width(text: str, size: float = SMALL, weight: str = "normal") -> float:
    """Without kerning, which is many times faster and errs on the wide side."""
    return size * sum(_advance(letter, weight) for letter in text)


@functools.cache
def _advance(letter: str, weight: str) -> float:
    font = FontProperties(size=1, weight=weight)
    measure = functools.partial(text_to_path.get_text_width_height_descent, prop=font, ismath=False)
    # A script that the fonts lack is measured by its stand-in, which is narrower than the real one.
    return measure(f"|{letter}|")[0] - measure("||")[0] + 0.4 * (letter >= "\u2e80")


def widest(texts: Iterable[str], size: float = SMALL) -> float:
    return max((text_width(text, size) for text in texts), default=0.0)


def number(value: float, _position: object = None) -> str:
    """
    >>> [number(value) for value in (0.25, 1200, 50_000, 2.5e9)]
    ['0.25', '1,200', '50k', '2.5G']
    """
    for unit, size, least in (("T", 1e12, 1e12), ("G", 1e9, 1e9), ("M", 1e6, 1e6), ("k", 1e3, 1e4)):
        if least <= abs(value) < 1e15:
            return f"{value / size:.3g}{unit}"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def amount_title(field: Field) -> str:
    titles = {"counts": "Mean spectral count", "intensities": "Mean intensity"}
    return (titles | {"share": "Share of the run"}).get(field.unit, field.name)


def plain_ticks(axis: Axis) -> None:
    """Numbers as plain text: matplotlib's own for logarithmic axes are formulas."""
    axis.set_major_formatter(FuncFormatter(number))
    axis.set_minor_locator(NullLocator())


def log_ticks(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 100 else (1,), numticks=12))
    plain_ticks(axis)


def log_axis_with_none(axis: Axis, least: float, most: float) -> float:
    """Give a logarithmic axis a lane for what was not seen, and return the lane's place."""
    step = max((most / least) ** 0.07, 1.15)
    name, none = axis.axis_name, least / step**2  # type: ignore[attr-defined]
    axis.axes.set(**{f"{name}scale": "log", f"{name}lim": (none / step, most * step)})
    log_ticks(axis)
    ticks = [tick for tick in axis.get_ticklocs() if least / step**0.5 <= tick <= most * step]
    axis.set_ticks([none, *ticks], ["none", *map(number, ticks)])
    lane = axis.axes.axvspan if name == "x" else axis.axes.axhspan
    lane(none / step, none * step**0.8, color="#f4f6f8", lw=0, zorder=-1)
    return float(none)


def strokes(axes: Axes, lines: ArrayLike, **look: Any) -> None:
    """Many lines of equally many points as one, which is far quicker to draw."""
    points = np.asarray(lines, float)
    if len(points):
        apart = np.pad(points, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
        axes.add_line(Line2D(*apart.T, solid_capstyle="butt", **look))


def dot(colour: str, size: float = 5, **look: Any) -> Line2D:
    """A marker for a legend."""
    look = {"ls": "", "marker": "o", "ms": size, "mew": 0, "color": colour, **look}
    return Line2D([], [], **look)


def message(text: str) -> Picture:
    """What stands in for a picture that has nothing to show."""
    picture = Picture.sized(max(text_width(text, NORMAL) + 40, 240), 50)
    picture.text(0.5, 0.5, text, ha="center", va="center", color=MUTED)
    return picture


class Name(Text):
    """One line on its baseline. An SVG aligns it by itself, so there it need not be laid out."""

    def draw(self, renderer: Any) -> None:
        is_svg = isinstance(getattr(renderer, "_renderer", None), RendererSVG)
        if not (is_svg and self.get_visible()) or "\n" in self.get_text():
            super().draw(renderer)
            return
        x, y = self.get_transform().transform(self.get_unitless_position())
        pen = renderer.new_gc()
        pen.set_foreground(self.get_color())
        down = renderer.get_canvas_width_height()[1] - y
        font, angle = self.get_fontproperties(), self.get_rotation()
        renderer.draw_text(pen, x, down, self.get_text(), font, angle, mtext=self)


def name_at(axes: Axes, x: float, y: float, name: str, size: float = SMALL, **look: Any) -> None:
    """A picture has hundreds, which as plain texts or ticks would be most of its time."""
    axes.add_artist(Name(x, y, name, size=size, clip_on=False, rotation_mode="anchor", **look))


def name_rows(axes: Axes, rows: Iterable[float], names: Iterable[str], size: float = SMALL) -> None:
    """Names left of the axes."""
    beside = axes.get_yaxis_transform() + _shift(axes, -4, -MIDDLE * size)
    for row, name in zip(rows, names, strict=True):
        name_at(axes, 0, row, short(name), size=size, ha="right", transform=beside)


def name_columns(
    axes: Axes,
    columns: Iterable[float],
    names: Iterable[str],
    size: float = SMALL,
    below: bool = False,
) -> None:
    """Upright names above the axes, or below them."""
    beside = axes.get_xaxis_transform() + _shift(axes, MIDDLE * size, -4 if below else 4)
    end = "right" if below else "left"
    for x, name in zip(columns, names, strict=True):
        name_at(axes, x, 1 - below, short(name), size=size, ha=end, rotation=90, transform=beside)


def _shift(axes: Axes, x: float, y: float) -> ScaledTranslation:
    return ScaledTranslation(x / 72, y / 72, axes.figure.dpi_scale_trans)
