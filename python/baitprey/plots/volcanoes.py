"""The volcano: the preys of one bait, or of one contrast, by fold change and p-value."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.lines import Line2D

from baitprey.analysis.interactions import HIT, NEAR, OTHER, OWN, Interactions
from baitprey.analysis.volcano import DOWN, LOOKS, border, naming_order
from baitprey.model.arrays import Floats, listed
from baitprey.model.study import Study
from baitprey.plots import canvas, cloud
from baitprey.plots.canvas import MUTED, Picture, styled
from baitprey.plots.cloud import LABELS, Labelling, Layer, Size
from baitprey.runtime.errors import BaitpreyError
from baitprey.scores.contrasts.contrast import contrast as compare_conditions
from baitprey.scores.results import Scores

DASHED: dict[str, Any] = {"color": MUTED, "lw": 0.6, "ls": (0, (4, 3)), "zorder": 1}


@styled
def volcano(
    scores: Scores | Interactions,
    name: str | None = None,
    *,
    condition: str | None = None,
    contrast: str | None = None,
    score: str | None = None,
    threshold: float | None = None,
    min_fold: float | None = None,
    labels: Labelling = LABELS,
    marked: Iterable[str] | None = None,
    title: str | None = None,
    size: Size = "middle",
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    colours: Iterable[str] | None = None,
) -> Picture:
    """The preys of one bait or contrast, by fold change and p-value.

    Args:
        scores: A bait–prey table or a table of `baitprey.contrast`; its path; or a study, which is
            scored first.
        name: The bait, if there are several.
        condition: Its condition, if it has several.
        contrast: The contrast to show, such as 'drug vs DMSO'.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column; its usual one by default, such as FDR ≤ 0.05.
        min_fold: The least fold change of a hit, such as 4.
        labels: How many hits to name, room permitting; or the only genes to name, hits or not.
        marked: Genes or ids to name as well, if this bait has them.
        title: The heading, in place of the bait's name. It may be empty.
        size: A journal's column: single (85 mm), middle (114 mm) or double (174 mm). Or a width and
            a height in millimetres, such as 120x90.
        xlim: The ends of the axis of fold changes. Points beyond are triangles on the edge.
        ylim: The ends of the upright axis.
        colours: Those of the hits, of a contrast's losses, of other preys and of the bait, as far
            as they are given: names such as teal, or codes such as #0072b2.

    Returns:
        The figure, whose dashed line is the cutoff.

    >>> import baitprey as bp
    >>> figure = bp.plots.volcano(bp.simulate(baits=2), "CX1A", size="single", colours=["teal"])
    >>> round(figure.get_figwidth() * 25.4)
    85
    """
    if isinstance(scores, Study) and contrast is not None:
        scores = compare_conditions.table(scores, *contrast.split(" vs ", 1))
    found = Interactions.of(scores, score, threshold, or_contrasts=True, min_fold=min_fold)
    code = found.find_bait(name, Condition=condition, Contrast=contrast)
    rows = np.flatnonzero(found.bait.codes == code)
    measure, heights = found.height
    rows = naming_order(found, rows[np.isfinite(found.log2_fold[rows] + heights[rows])])
    points, tiers = np.column_stack([found.log2_fold[rows], heights[rows]]), found.tiers[rows]

    layers = _layers(found, tiers, points[:, 0] < 0, listed(colours))
    level, hits = found.cutoff_height, points[tiers == HIT]
    keys = [layer.key for layer in layers]
    if level is None and len(hits):
        keys.append((Line2D([], [], **DASHED), "Border of the hits"))
    picture, axes = cloud.frame(found.bait.names[code] if title is None else title, size, keys)
    corners = np.vstack([points, np.array([[-1, 0], [1, 1], [0, level or 0]])])
    corners = np.vstack([corners, corners * [-1 if found.is_contrast else -0.4, 1]])
    low, high = corners.min(axis=0), corners.max(axis=0)
    # Names need room around the outermost points.
    low, high = low - (high - low) * [0.08, 0.02], high + (high - low) * 0.08
    axes.set(xlim=_limits("xlim", xlim, low[0], high[0]), xlabel=found.fold_title)
    axes.set(ylim=_limits("ylim", ylim, low[1], high[1]), ylabel=measure)
    axes.axvline(0, color=canvas.FAINT, lw=0.8, zorder=0)
    axes.locator_params(nbins=8, steps=[1, 2, 5, 10])
    line = np.empty((0, 2))
    if level is not None or len(hits):
        others = points[tiers == OTHER if found.is_contrast else (tiers < HIT) & (points[:, 0] > 0)]
        line = _cutoff(axes, border(hits, others) if level is None else np.array([[0, level]]))
        wings = [line, line * [-1, 1]][: 1 + (found.is_contrast or (hits[:, 0] < 0).any())]
        canvas.strokes(axes, wings, **DASHED)
        line = np.vstack([np.linspace(wing[:-1], wing[1:], 40).reshape(-1, 2) for wing in wings])
    points, preys = cloud.draw_layers(axes, points, layers), found.prey.codes[rows]
    cloud.name_preys(axes, found, np.vstack([points, line]), preys, tiers >= HIT, labels, marked)
    return picture


def _cutoff(axes: Axes, corners: Floats) -> Floats:
    """The right wing of a border, out to the edges."""
    (across, up), inner = np.abs(axes.viewLim.get_points()).max(axis=0), corners[0]
    return np.vstack([[inner[0], up if inner[0] else inner[1]], corners, [across, corners[-1, 1]]])


def _layers(found: Interactions, tiers: Any, is_left: Any, colours: list[str]) -> list[Layer]:
    usual = [LOOKS[HIT][0], DOWN, LOOKS[OTHER][0], LOOKS[OWN][0]]
    if len(colours) > len(usual) or not all(map(is_color_like, colours)):
        raise BaitpreyError(f"Give up to 4 colours, such as teal or #0072b2, not {colours}.")
    up, down, other, own = colours + usual[len(colours) :]
    names, is_hit = found.tier_names, tiers == HIT
    wings = [(names[HIT], is_hit, up)]
    if found.is_contrast:
        wings = [(f"Gained, {found.rule}", is_hit & ~is_left, up), ("Lost", is_hit & is_left, down)]
    layers = [
        Layer(names[NEAR], tiers == NEAR, *LOOKS[NEAR]),
        Layer(names[OTHER], tiers == OTHER, other, *LOOKS[OTHER][1:]),
        Layer(names[OWN], tiers == OWN, own, *LOOKS[OWN][1:]),
    ]
    counted = [Layer(f"{name} ({has.sum():,})", has, colour) for name, has, colour in wings]
    return counted + [layer for layer in layers if layer.has.any()]


def _limits(name: str, given: Any, *usual: float) -> Floats:
    with suppress(TypeError, ValueError):
        low, high = ends = np.array(usual if given is None else given, float)
        if -np.inf < low < high < np.inf:
            return ends
    raise BaitpreyError(f"{name} must be two numbers, the lower one first, not {given!r}.")
