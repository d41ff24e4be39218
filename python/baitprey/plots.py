"""Pictures for papers. Each function returns a matplotlib figure, which `save` writes to a file.

>>> import baitprey as bp
>>> figure = bp.plots.volcano(bp.saintexpress(bp.simulate(baits=2)), "CX1A")
>>> figure.axes[0].get_xlabel()
'log2 fold change over controls'
"""

# ruff: noqa: E402
import functools
import os
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from io import BytesIO
from numbers import Real
from pathlib import Path
from typing import Any, ParamSpec

from baitprey.runtime import BaitpreyError, import_extra

import_extra("matplotlib", "report")

import matplotlib as mpl
import numpy as np
from matplotlib import figure as figures
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.font_manager import fontManager

from baitprey.io import atomic
from baitprey.pictures import checks, graph, grids, overview, preys
from baitprey.pictures.canvas import DASHES, INK, MUTED, TICK, Panel, Picture
from baitprey.pictures.lettering import NORMAL, SMALL

Arguments = ParamSpec("Arguments")

FORMATS = (".pdf", ".svg", ".png")
MOST_PIXELS, MOST_VECTORS = 64_000_000, 50_000
_INSTALLED = {font.name for font in fontManager.ttflist}
_CJK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS", "Malgun Gothic")
_SIDES = {0: "left", 0.5: "center", 1: "right"}
# Every setting is fixed, and holds while a figure is built and again while it is drawn.
_STYLE: dict[Any, Any] = {
    **{key: value for key, value in mpl.rcParamsDefault.items() if not key.startswith("backend")},
    "font.family": ["sans-serif", "DejaVu Sans", *sorted(_INSTALLED.intersection(_CJK_FONTS))],
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "baitprey",
    "savefig.dpi": 300,
}


class Figure(figures.Figure):
    """A figure that keeps its text editable, whoever saves it, and shows itself in a notebook."""

    def draw(self, renderer: Any) -> None:
        with _in_style():
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        # The pixels of a dot plot at its limit would take gigabytes at 300 dpi.
        finest = int((MOST_PIXELS / self.get_figwidth() / self.get_figheight()) ** 0.5)
        if isinstance(dpi := options.get("dpi", _STYLE["savefig.dpi"]), Real):
            options["dpi"] = min(float(dpi), finest)
        with _in_style():
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=130)
        return buffer.getvalue()


def _in_style() -> AbstractContextManager[None]:
    """Setting an option checks it, which takes time, so only those that differ are set."""
    return mpl.rc_context({key: own for key, own in _STYLE.items() if mpl.rcParams[key] != own})


def _as_figure(make: Callable[Arguments, Picture]) -> Callable[Arguments, Figure]:
    @functools.wraps(make)
    def figure_of(*arguments: Arguments.args, **options: Arguments.kwargs) -> Figure:
        picture = make(*arguments, **options)
        (left, top), (right, bottom) = picture.bounds
        size, panels = np.array([right - left, bottom - top]), [*picture.panels, picture]
        with _in_style():
            figure = Figure(size / 72)
            for one in panels:
                box = np.array([(one.left - left, bottom - one.bottom), (one.width, one.height)])
                figure.add_axes(tuple((box / size).flat), navigate=one is not picture)
            for panel, axes in zip(panels, figure.axes, strict=True):
                _fill(axes, panel, figure.axes[-1].transData)
        return figure

    figure_of.__module__ = __name__
    return figure_of


def _fill(axes: Axes, panel: Panel, in_points: Any) -> None:
    if (pixels := panel.pixels) is not None:
        colours, extent = to_rgba_array(pixels.names)[pixels.codes], (*panel.x[:2], *panel.y[:2])
        axes.imshow(colours, extent=extent, aspect="auto", interpolation="none")
    for points, (colour, size, shape, rim, rim_width, alpha), label in panel.marks:
        look: dict[str, Any] = {"alpha": None if alpha == 1 else alpha, "label": label}
        look |= {"clip_on": False, "zorder": 1}
        if shape in DASHES:
            look |= {"colors": colour, "lw": size, "ls": (0, DASHES[shape] or None)}
            axes.add_collection(LineCollection(list(points), **look))
            continue
        look |= {"facecolors": colour, "edgecolors": rim, "linewidths": rim_width}
        if shape == "polygon":
            axes.add_collection(PolyCollection(list(points), **look))
        else:
            look["rasterized"] = len(points) > MOST_VECTORS
            axes.scatter(points[:, 0], points[:, 1], np.square(size), marker=shape, **look)
    for x, y, text, before, is_upright, size, is_bold, colour in panel.texts:
        look = {"ha": _SIDES[before], "rotation": 90 * is_upright, "rotation_mode": "anchor"}
        look |= {"size": size, "weight": "bold" if is_bold else "normal", "color": colour}
        axes.text(x, y, text, transform=in_points, **look)
    axes.patch.set_visible(False)
    axes.spines[:].set(visible=False, color=MUTED, linewidth=0.6)
    axes.tick_params(length=TICK, width=0.6, color=MUTED, labelcolor=INK, labelsize=SMALL)
    sides = ("x", axes.xaxis, panel.x, "bottom"), ("y", axes.yaxis, panel.y, "left")
    for name, axis, (low, high, title, ticks, is_log, _), edge in sides:
        axes.set(**{f"{name}scale": "log" if is_log else "linear"})
        axis.set_ticks([*(ticks or {})], (ticks or {}).values())
        axis.set_label_text(title, size=NORMAL, color=INK)
        axes.spines[edge].set_visible(ticks is not None)
        axes.set(**{f"{name}lim": (low, high)})
    axes.minorticks_off()


def check_format(path: str | os.PathLike[str]) -> str:
    ending = Path(path).suffix.lower()
    if ending not in FORMATS:
        raise BaitpreyError(f"{path}: the name must end in one of {', '.join(FORMATS)}.")
    return ending[1:]


def save(figure: figures.Figure, path: str | os.PathLike[str], *, dpi: int = 300) -> None:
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
    with atomic(path) as temporary, warnings.catch_warnings():
        if kind == "svg":  # A glyph that our fonts lack is left to the viewer's.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        figure.savefig(temporary, format=kind, dpi=dpi, metadata=undated)


compare = _as_figure(preys.compare)
distributions = _as_figure(overview.distributions)
dots = _as_figure(grids.dots)
evaluation = _as_figure(checks.evaluation)
heatmap = _as_figure(grids.heatmap)
mock_baits = _as_figure(checks.mock_baits)
network = _as_figure(graph.network)
pca = _as_figure(overview.pca)
profile = _as_figure(overview.profile)
quality = _as_figure(checks.quality)
run_map = _as_figure(checks.run_map)
stoichiometry = _as_figure(preys.stoichiometry)
volcano = _as_figure(preys.volcano)
__all__ = [
    *("compare", "distributions", "dots", "evaluation", "heatmap", "mock_baits", "network", "pca"),
    *("profile", "quality", "run_map", "save", "stoichiometry", "volcano"),
]
