"""How much of each prey there is: with one bait against another, and for a copy of the bait."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from baitprey.analysis import evidence
from baitprey.analysis.interactions import HIT, OTHER, OWN, Interactions
from baitprey.analysis.volcano import LOOKS
from baitprey.model.study import Study
from baitprey.plots import canvas, cloud
from baitprey.plots.canvas import BLUE, GREY, ORANGE, PALETTE, Picture, short, styled
from baitprey.plots.cloud import LABELS, Labelling, Layer, Size
from baitprey.runtime.errors import BaitpreyError
from baitprey.scores.results import Scores

CORE = 0.1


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
        return canvas.message(f"No hit of {short(found.bait.names[code])} has a stoichiometry.")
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
