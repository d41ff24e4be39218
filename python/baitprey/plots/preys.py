"""A bait's preys as points: in the volcano, against another bait's, and by stoichiometry."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.lines import Line2D

from baitprey.analysis import evidence
from baitprey.analysis.interactions import HIT, NEAR, OTHER, OWN, Interactions
from baitprey.analysis.volcano import DOWN, LOOKS, border, naming_order
from baitprey.model.arrays import Floats, listed
from baitprey.model.study import Study
from baitprey.plots import canvas, cloud
from baitprey.plots.canvas import BLUE, GREY, MUTED, ORANGE, PALETTE, Picture, short, styled
from baitprey.plots.cloud import LABELS, Labelling, Layer, Size
from baitprey.runtime.errors import BaitpreyError
from baitprey.scores.contrasts.contrast import contrast as compare_conditions
from baitprey.scores.results import Scores

CORE, CROWD = 0.1, 300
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
    # A contrast of baits names its bait itself.
    usual = re.sub(r"^(.+) \((\1 vs .+?)\)", r"\2", found.bait.names[code])
    picture, axes = cloud.frame(usual if title is None else title, size, keys)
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
    size = LOOKS[HIT][1] if is_hit.sum() < CROWD else LOOKS[OTHER][1]
    counted = [Layer(f"{name} ({has.sum():,})", has, hue, size) for name, has, hue in wings]
    return counted + [layer for layer in layers if layer.has.any()]


def _limits(name: str, given: Any, *usual: float) -> Floats:
    with suppress(TypeError, ValueError):
        low, high = ends = np.array(usual if given is None else given, float)
        if -np.inf < low < high < np.inf:
            return ends
    raise BaitpreyError(f"{name} must be two numbers, the lower one first, not {given!r}.")


@styled
def compare(
    scores: Scores | Interactions,
    first: str,
    second: str,
    *,
    score: str | None = None,
    threshold: float | None = None,
    min_fold: float | None = None,
    labels: Labelling = LABELS,
    title: str | None = None,
    size: Size = (130, 138),
) -> Picture:
    """Each prey's amount with one bait against its amount with another.

    Args:
        first: The bait along the lying axis.
        second: The bait along the upright one.
        scores, score, threshold, min_fold, labels, title, size: As for `volcano`.

    Returns:
        The figure, in which the hits that differ most are named.

    >>> import baitprey as bp
    >>> bp.plots.compare(bp.simulate(baits=2), "CX1A", "CX1B").texts[0].get_text()
    'CX1A against CX1B'
    """
    found = Interactions.of(scores, score, threshold, min_fold=min_fold)
    preys, baits = (
        np.arange(len(found.prey.names)),
        np.array([*map(found.find_bait, (first, second))]),
    )
    if baits[0] == baits[1]:
        raise BaitpreyError(f"Name two different baits to compare, not {first!r} twice.")
    amounts, tiers = found.grid(found.amount, preys, baits), found.grid(found.tiers, preys, baits)
    seen = np.flatnonzero(amounts.any(axis=1))
    amounts, own = amounts[seen], (tiers[seen] == OWN).any(axis=1)
    a, b = (tiers[seen] == HIT).T & ~own
    layers = [
        Layer(f"{found.tier_names[HIT]} with both", a & b, PALETTE[3]),
        Layer(f"{short(first, 20)} only", a & ~b, BLUE),
        Layer(f"{short(second, 20)} only", b & ~a, ORANGE),
        Layer("Neither", ~(a | b | own), *LOOKS[OTHER]),
        *[Layer("Bait", own, *LOOKS[OWN])] * bool(own.any()),
    ]
    title = f"{short(first)} against {short(second)}" if title is None else title
    picture, axes = cloud.frame(title, size, [layer.key for layer in layers])
    measure = canvas.amount_title(found)
    axes.set(xlabel=f"{measure}, {short(first)}", ylabel=f"{measure}, {short(second)}")
    for axis in (axes.xaxis, axes.yaxis):
        points = canvas.log_axis(axis, amounts)
    axes.plot(axes.get_xlim(), axes.get_xlim(), color=GREY, lw=0.6, zorder=0)
    points = cloud.draw_layers(axes, points, layers)
    contrast = np.abs(np.log(points[:, 0] / points[:, 1])) + 0.25 * np.log(points.max(axis=1))
    order = np.lexsort((-contrast, ~own))
    cloud.name_preys(axes, found, points[order], seen[order], (a | b | own)[order], labels)
    return picture


@styled
def stoichiometry(
    study: Study | Interactions,
    name: str | None = None,
    *,
    condition: str | None = None,
    abundances: Mapping[str, float] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    min_fold: float | None = None,
    labels: Labelling = LABELS,
    marked: Iterable[str] | None = None,
    title: str | None = None,
    size: Size = "middle",
) -> Picture:
    """The copies of each hit for one copy of the bait, which tell a subunit from a passing partner.

    Args:
        study: The runs, which are scored first. They need iBAQ, or the proteins' lengths.
        abundances: Each gene's or id's copies in the cell. They take the upright axis from the fold
            change, which gives the plot of Hein et al. (Cell 163:712, 2015).
        name, condition, score, threshold, min_fold, labels, marked, title, size: As for `volcano`.

    Returns:
        The figure, shaded from one copy for ten of the bait.

    >>> import baitprey as bp
    >>> figure = bp.plots.stoichiometry(bp.simulate(baits=2), "CX1A")
    """
    found = Interactions.of(study, score, threshold, min_fold=min_fold)
    if found.study is None or not evidence.can_tell_stoichiometry(found.study):
        raise BaitpreyError(
            "Stoichiometry needs the study itself, with iBAQ or the proteins' lengths, and the "
            "bait among its proteins."
        )
    code = found.find_bait(name, Condition=condition)
    rows = np.flatnonzero((found.bait.codes == code) & found.is_hit)
    heights, measure = found.fold_change, found.fold_title.replace("log2 f", "F")
    if abundances is not None:
        copies = {prey: n for gene, n in abundances.items() for prey in found.named(str(gene))}
        if not (of_bait := dict(abundances).get(gene := found.bait_proteins.genes[code])):
            raise BaitpreyError(f"abundances must hold the bait's gene, {gene}.")
        heights = np.array([copies.get(prey, np.nan) for prey in range(len(found.prey.names))])
        heights, measure = (
            heights[found.prey.codes] / of_bait,
            "Copies in the cell, for one of the bait",
        )
    points = np.column_stack([evidence.stoichiometry(found, rows), heights[rows]])
    order = np.argsort(-points[:, 0], kind="stable")
    order = order[(points[order] > 0).all(axis=1)]
    if not len(order):
        bait = short(found.bait.names[code])
        return canvas.message(f"{bait} has no hit to show, or no amount of its own protein.")
    points, preys, is_shown = points[order], found.prey.codes[rows[order]], order >= 0
    part = f" of {len(rows):,}" * (len(order) < len(rows))
    layer = Layer(f"{found.rule} ({len(order):,}{part})", is_shown, *LOOKS[HIT])
    band = canvas.dot(canvas.FAINT, 7, marker="s"), "One for ten of the bait, or more"
    title = found.bait.names[code] if title is None else title
    picture, axes = cloud.frame(title, size, [layer.key, band])
    axes.set(xlabel="Copies in the pull-down, for one of the bait", ylabel=measure)
    canvas.log_axis(axes.xaxis, np.append(points[:, 0], [CORE / 3, 2]))
    canvas.log_axis(axes.yaxis, np.outer(points[:, 1], [0.8, 1.25]))
    axes.axvspan(CORE, axes.get_xlim()[1], color=canvas.FAINT, lw=0, zorder=0)
    axes.axvline(1, color=GREY, lw=0.6, zorder=1)
    cloud.draw_layers(axes, points, [layer])
    cloud.name_preys(axes, found, points, preys, is_shown, labels, marked)
    return picture
