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
from typing import Any, ParamSpec, TypeAlias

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
from matplotlib.ticker import MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike, NDArray

from baitprey.analysis.interactions import Interactions
from baitprey.io import atomic
from baitprey.runtime.errors import BaitpreyError

Arguments = ParamSpec("Arguments")
Keys: TypeAlias = Sequence[tuple[Artist, str]]

# Okabe and Ito's colours, which stay apart in every kind of colour blindness.
BLUE, SKY, ORANGE, RED = "#0072b2", "#56b4e9", "#e69f00", "#d55e00"
# The last three are Paul Tol's.
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", SKY, RED, "#332288", "#999933", "#882255")
INK, MUTED, GREY, FAINT = "#1c2733", "#5c6875", "#b4bcc4", "#e9edf0"
BLUES = LinearSegmentedColormap.from_list("blues", ["#ffffff", "#9ccbee", "#1b6fb5", "#071b3a"])
VALUE_TITLES = {"counts": "Spectral count", "intensities": "Intensity"}

SMALL, NORMAL, KEY_LINE = 7.0, 8.0, 10.5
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
    "legend.handlelength": 1.5,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
}


class Picture(Figure):
    """A figure that keeps its text editable, whoever saves it, and shows itself in a notebook."""

    salt = "baitprey"
    """Makes the ids in an SVG the same each time. Pictures on one page need one each."""

    @functools.cached_property
    def spots(self) -> list[tuple[Axes, NDArray[Any], list[str], list[str], float]]:
        return []

    def point_out(
        self, axes: Axes, at: Any, texts: Iterable[str], preys: Iterable[str] = (), reach: float = 0
    ) -> None:
        """Tell a page what a pointer finds at points and so far to their sides, and whose it is."""
        self.spots.append((axes, at, list(texts), list(preys), reach))

    @classmethod
    def sized(cls, width: float, height: float, note: str = "") -> Picture:
        """A blank picture, with a note in extra space below it."""
        lines = textwrap.wrap(note, int((width - 12) / (0.5 * SMALL)))
        picture = cls(figsize=(width / 72, (height + 9 * len(lines) + 4 * bool(lines)) / 72))
        if lines:
            where = 6 / width, 4 / picture.extent[1]
            picture.text(*where, "\n".join(lines), size=SMALL, color=MUTED, va="bottom")
        return picture

    @classmethod
    def keyed(cls, width: float, height: float, keys: Keys, note: str = "") -> Picture:
        """With a legend in extra space to the right."""
        width_of_keys = max((text_width(name) + 24 for _, name in keys), default=0)
        picture = cls.sized(width + width_of_keys, max(height, KEY_LINE * len(keys) + 14), note)
        picture.key(width, 12, keys)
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

    def key(self, left: float, top: float, keys: Keys, columns: int = 1, **how: Any) -> None:
        across, down = self.extent
        how |= {"loc": "upper left", "bbox_to_anchor": (left / across, 1 - top / down)}
        # Matplotlib would skip a label that starts with an underscore.
        legend = self.legend([k[0] for k in keys], ["-"] * len(keys), ncols=columns, **how)
        legend.set_alignment("left")
        for text, (_, label) in zip(legend.get_texts(), keys, strict=True):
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
    """Write a figure, whole or not at all.

    Args:
        figure: What a function of `baitprey.plots` returned, or any of matplotlib's.
        path: Its ending chooses the format: .pdf, .svg or .png.
        dpi: The resolution of a PNG, which is lowered if it would pass 64 million pixels.

    >>> import baitprey as bp, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bp.plots.save(bp.plots.volcano(bp.simulate(baits=1)), f"{folder}/volcano.pdf")
    """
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


def widest(names: Iterable[str], size: float = SMALL) -> float:
    return max((text_width(short(name), size) for name in names), default=0.0)


def number(value: float, _position: object = None) -> str:
    """
    >>> [number(value) for value in (0.25, 1200, 50_000, 2.5e9)]
    ['0.25', '1,200', '50k', '2.5G']
    """
    for unit, size, least in (("T", 1e12, 1e12), ("G", 1e9, 1e9), ("M", 1e6, 1e6), ("k", 1e3, 1e4)):
        if least <= abs(value) < 1e15:
            return f"{value / size:.3g}{unit}"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def amount_title(found: Interactions) -> str:
    titles = {unit: f"Mean {title.lower()}" for unit, title in VALUE_TITLES.items()}
    field = found.amount_field
    unit = field.unit or found.unit * (field.role == "amount")
    return (titles | {"share": "Share of the run"}).get(unit, field.name)


def round_ticks(axis: Axis, integer: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=integer))
    axis.set_major_formatter(number)


def log_ticks(axis: Axis, most: int = 9) -> None:
    """At most so many, as plain text: matplotlib's own are formulas."""
    low, high = axis.get_view_interval()
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for steps, stride in [((1, 2, 5), 1), *(((1,), stride) for stride in range(1, 200))]:
        ticks = [tick for tick in np.outer(decades, steps).flat if low <= tick <= high][::stride]
        if len(ticks) <= most:
            break
    axis.set_ticks(ticks, map(number, ticks))
    axis.set_minor_locator(NullLocator())


def log_axis(axis: Axis, values: NDArray[Any], most_ticks: int = 9) -> NDArray[Any]:
    """Fit a logarithmic axis to the values, and return their places. 0 gets a lane, "none"."""
    seen = values[values > 0] if (values > 0).any() else np.ones(1)
    low, high = np.sqrt(seen.min() * seen.max()) * np.array([0.45, 2.2])
    low, high = min(low, seen.min()), max(high, seen.max())
    step, name = (high / low) ** 0.06, axis.axis_name  # type: ignore[attr-defined]
    axis.axes.set(**{f"{name}scale": "log", f"{name}lim": (low / step, high * step)})
    log_ticks(axis, most_ticks)
    lane = step ** (1 + 9 / most_ticks)
    none, ticks = low / step / lane, axis.get_ticklocs()
    if (values == 0).any():
        axis.set_ticks([none, *ticks], ["none", *map(number, ticks)])
        axis.set_view_interval(none / step, high * step, ignore=True)
        span = axis.axes.axvspan if name == "x" else axis.axes.axhspan
        span(none / step, none * step, color="#f4f6f8", lw=0, zorder=-1)
    return np.where(values == 0, none, values)


def columns(
    count: int, names: Sequence[str], unnamed: str, keys: Keys, note: str = ""
) -> tuple[Picture, Axes, float]:
    """A picture of so many columns, with their names or else one title, and a bar's width in it."""
    width = float(np.clip(14 * count, 120, max(480, 7.6 * len(names))))
    picture = Picture.keyed(width + 56, 176 + (widest(names) or 14), keys, note)
    axes = picture.panel(48, 10, width, 154)
    axes.set(xlim=(-0.8, count - 0.2), xticks=[], xlabel="" if names else f"{unnamed} ({count:,})")
    axes.grid(axis="y")
    name_columns(axes, range(len(names)), names, below=True)
    return picture, axes, min(width / max(count, 1) * (0.66 if names else 1), 10)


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

    def set_clip_path(self, *_: Any) -> None:
        """It is never clipped, and a path would take as long as the text."""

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
    axes: Axes, at: Iterable[float], names: Iterable[str], size: float = SMALL, below: bool = False
) -> None:
    """Upright names above the axes, or below them."""
    beside = axes.get_xaxis_transform() + _shift(axes, MIDDLE * size, -4 if below else 4)
    end = "right" if below else "left"
    for x, name in zip(at, names, strict=True):
        name_at(axes, x, 1 - below, short(name), size=size, ha=end, rotation=90, transform=beside)


def _shift(axes: Axes, x: float, y: float) -> ScaledTranslation:
    return ScaledTranslation(x / 72, y / 72, axes.figure.dpi_scale_trans)
