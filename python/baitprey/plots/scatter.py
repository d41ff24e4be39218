"""Two baits' preys against each other."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from baitprey.analysis.interactions import HIT, Interactions
from baitprey.plots import canvas
from baitprey.plots.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Picture,
    scatter,
    short,
    styled,
)
from baitprey.plots.labels import LABELS, Labelling, label_preys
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
    labels: Labelling = LABELS,
) -> Figure:
    """Each prey's amount with one bait against its amount with another.

    The hits that differ most are named. The other arguments are those of `volcano`.
    """
    found = Interactions.of(scores, score, threshold)
    if first == second:
        raise BaitpreyError(f"Name two different baits to compare, not {first!r} twice.")
    amounts, hits = np.zeros((len(found.prey.names), 2)), np.zeros((len(found.prey.names), 2), bool)
    own = np.zeros(len(amounts), bool)
    for side, code in enumerate(map(found.find_bait, (first, second))):
        rows = np.flatnonzero(found.bait.codes == code)
        preys = found.prey.codes[rows]
        amounts[preys, side], hits[preys, side] = found.amount[rows], found.is_hit[rows]
        own[preys] |= found.is_bait[rows]
    seen = np.flatnonzero(amounts.any(axis=1))
    amounts, hits, own = amounts[seen], hits[seen] & ~own[seen, None], own[seen]
    least = amounts[amounts > 0].min() if len(seen) else 1.0

    picture = Picture.sized(400, 412)
    axes = picture.panel(50, 42, 336, 336)
    picture.heading(f"{short(first)} against {short(second)}")
    title = canvas.AMOUNT_TITLES.get(found.amount_field.unit, found.amount_field.name)
    axes.set(xlabel=f"{title}, {short(first)}", ylabel=f"{title}, {short(second)}")
    for axis in (axes.xaxis, axes.yaxis):
        none = canvas.log_axis_with_none(axis, least, amounts.max(initial=least * 10))
    points = np.maximum(amounts, none)
    axes.plot(axes.get_xlim(), axes.get_xlim(), color=GREY, lw=0.6, zorder=0)
    a, b = hits.T
    keys = [
        (Line2D([], [], ls=""), f"{found.tier_names[HIT]} with:"),
        (scatter(axes, points[a & ~b], BLUE), short(first, 20)),
        (scatter(axes, points[b & ~a], ORANGE, 4.2, "s"), short(second, 20)),
        (scatter(axes, points[a & b], INK, 5.2, "^"), "Both"),
        (scatter(axes, points[~(a | b | own)], GREY, 2.6), "Neither"),
    ]
    keys += [(scatter(axes, points[own], canvas.RED, marker="D"), "Bait")] * bool(own.any())
    picture.key(0, 24, keys, columnspacing=0.6, handlelength=1.2)
    contrast = np.abs(np.log(points[:, 0] / points[:, 1])) + 0.25 * np.log(points.max(axis=1))
    order = np.lexsort((-contrast, ~own))
    label_preys(axes, found, points[order], seen[order], (a | b | own)[order], labels)
    return picture
