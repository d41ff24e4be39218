"""The volcano: the preys of one bait, or of one contrast, by fold change and confidence."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from baitprey.analysis.interactions import HIT, NEAR, OTHER, OWN, Interactions
from baitprey.model.study import Study
from baitprey.plots import canvas
from baitprey.plots.canvas import BLUE, GREY, MUTED, ORANGE, SKY, Picture, short, styled
from baitprey.plots.labels import LABELS, Labelling, label_preys
from baitprey.scores.contrasts.contrast import contrast as compare_conditions
from baitprey.scores.results import Scores

# For each tier its colour, size and marker.
LOOKS = {
    HIT: (BLUE, 4.8, "o"),
    NEAR: (SKY, 3.6, "o"),
    OTHER: (GREY, 2.6, "o"),
    OWN: (ORANGE, 5.0, "D"),
}


@styled
def volcano(
    scores: Scores | Interactions,
    name: str | None = None,
    *,
    condition: str | None = None,
    contrast: str | None = None,
    score: str | None = None,
    threshold: float | None = None,
    labels: Labelling = LABELS,
) -> Figure:
    """Fold change against confidence for the preys of one bait, with its best hits named.

    Args:
        scores: A bait–prey table or a table of `baitprey.contrast`; its path; or a study, which is
            scored first.
        name: The bait. It may be left out where there is only one.
        condition: The bait's condition, if it has several.
        contrast: The contrast, such as ``drug vs DMSO``, if there are several or this is a study.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column; its usual one by default, such as BFDR ≤ 0.01.
        labels: How many hits to name, room permitting; or the genes to name, hits or not.
    """
    if isinstance(scores, Study) and contrast is not None:
        scores = compare_conditions.table(scores, *contrast.split(" vs ", 1))
    found = Interactions.of(scores, score, threshold, or_contrasts=True)
    code = found.find_bait(name, Condition=condition, Contrast=contrast)
    rows = found.best_first(np.flatnonzero(found.bait.codes == code))
    rows = rows[np.argsort(~found.is_bait[rows], kind="stable")]
    title, heights = found.height
    points = np.column_stack([found.log2_fold[rows], heights[rows]])
    is_shown = np.isfinite(points).all(axis=1)
    rows, points, tiers = rows[is_shown], points[is_shown], found.tiers[rows][is_shown]

    picture = Picture.sized(430, 340)
    axes = picture.panel(46, 42, 372, 264)
    picture.heading(short(found.bait.names[code], 64))
    line = found.cutoff_height
    corners = np.vstack([points, np.array([[-1, 0], [1, 1], [0, line or 0]])])
    low, high = corners.min(axis=0), corners.max(axis=0)
    if found.is_contrast:
        high[0] = max(high[0], -low[0])
        low[0] = -high[0]
    # Names need room around the outermost points.
    low, high = low - (high - low) * [0.06, 0.02], high + (high - low) * [0.1, 0.1]
    axes.set(xlabel=found.fold_title, ylabel=title, xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.axvline(0, color=canvas.FAINT, lw=0.8, zorder=0)
    if line is not None:
        axes.axhline(line, color=MUTED, lw=0.6, ls=(0, (4, 3)), zorder=0)
    keys = []
    for tier, look in LOOKS.items():
        marks, count = canvas.scatter(axes, points[tiers == tier], *look), (tiers == tier).sum()
        if count or tier == HIT:
            keys.append((marks, found.tier_names[tier] + f" ({count:,})" * (tier != OWN)))
    picture.key(7, 23, keys)
    label_preys(axes, found, points, found.prey.codes[rows], tiers >= HIT, labels)
    return picture


bait = volcano
