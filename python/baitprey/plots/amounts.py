"""How much of each prey there is: with one bait against another."""

from __future__ import annotations

import numpy as np

from baitprey.analysis.interactions import HIT, OTHER, OWN, Interactions
from baitprey.analysis.volcano import LOOKS
from baitprey.plots import canvas, cloud
from baitprey.plots.canvas import BLUE, GREY, ORANGE, PALETTE, Picture, short, styled
from baitprey.plots.cloud import LABELS, Labelling, Layer, Size
from baitprey.runtime.errors import BaitpreyError
from baitprey.scores.results import Scores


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
    measure = canvas.amount_title(found.amount_field)
    axes.set(xlabel=f"{measure}, {short(first)}", ylabel=f"{measure}, {short(second)}")
    for axis in (axes.xaxis, axes.yaxis):
        points = canvas.log_axis(axis, amounts)
    axes.plot(axes.get_xlim(), axes.get_xlim(), color=GREY, lw=0.6, zorder=0)
    points = cloud.draw_layers(axes, points, layers)
    contrast = np.abs(np.log(points[:, 0] / points[:, 1])) + 0.25 * np.log(points.max(axis=1))
    order = np.lexsort((-contrast, ~own))
    cloud.name_preys(axes, found, points[order], seen[order], (a | b | own)[order], labels)
    return picture
