"""The best hits as rows, clustered: across baits in the dot plot, and across runs in the heatmap.

The dot plot follows ProHits-viz (Knight et al., Nat Methods 14:645, 2017). The fill is a prey's
amount beyond its background, the diameter is that relative to the prey's largest, and the edge is
the confidence.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize, to_rgba_array
from matplotlib.ticker import LogLocator
from numpy.typing import NDArray

from baitprey.analysis.checks.quality import Quality, members_of
from baitprey.analysis.interactions import HIT, NEAR, Interactions
from baitprey.model.arrays import Floats
from baitprey.model.study import Study
from baitprey.plots import canvas
from baitprey.plots.canvas import Picture, dot, number, short_runs, styled, widest
from baitprey.plots.overview import kinds_of
from baitprey.runtime.errors import BaitpreyError, whole_number
from baitprey.runtime.wording import some_of

if TYPE_CHECKING:
    from baitprey.scores.results import Scores

LIMIT, MOST_VECTORS = 600, 50_000
DOT_PITCH, DIAMETER, COUNT_CAP = 11.0, 9.0, 50.0
EDGES = np.array(["#071b3a", "#2f86cf", "#b9d9f2"])
MOST_RUNS, MOST_CONTROLS, MOST_BAITS, FEW_BAITS = 80, 20, 60, 20
PITCH, TREE, HALVINGS = 8.0, 30.0, 6
HEAT = LinearSegmentedColormap.from_list(
    "amounts", ["#f6f4dc", "#8fd0b9", "#2f96c2", "#23499b", "#0a1a45"]
).with_extremes(bad="white")


def best_hits(
    found: Interactions,
    baits: Iterable[str] | None,
    preys: Iterable[str] | None,
    most_baits: int,
    most_preys: int,
) -> tuple[NDArray[np.intp], NDArray[np.intp], str]:
    """The named baits and preys, or else the best, and a note on what that leaves out."""
    columns, note = found.richest_baits(whole_number("most_baits", most_baits)), ""
    if baits is not None:
        columns = found.find_baits(baits)
    elif len(columns) < len(found.bait.names):
        note = f"The {len(columns)} of {len(found.bait.names):,} baits with the most hits. "
    hits = list(dict.fromkeys(found.prey.codes[found.hits_in_turns(columns)].tolist()))
    rows = np.array(sorted(hits[: whole_number("most_preys", most_preys)]), np.intp)
    if preys is not None:
        rows = found.find_preys(preys)
    elif len(rows) < len(hits):
        note += f"Each bait's best hits: {len(rows)} of {len(hits):,} preys. "
    if max(len(rows), len(columns)) > LIMIT:
        raise BaitpreyError(
            f"A picture holds at most {LIMIT} baits and {LIMIT} preys. Choose fewer."
        )
    return columns, rows, note


def clustered(values: Floats, metric: str = "euclidean") -> tuple[list[int], Floats]:
    """The rows' order by Ward's linkage, and each fork's corners: along the leaves, and up to 1.

    Two branches are turned so that their most similar ends meet.
    """
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import pdist, squareform

    distances = pdist(values, metric)  # type: ignore[call-overload]
    mergers = linkage(distances, "ward") if len(distances) else np.empty((0, 4))
    between, pairs = squareform(distances), mergers[:, :2].astype(int)
    leaves = [[row] for row in range(len(values))]
    for a, b in pairs:
        turns = product(*((side, side[::-1]) for side in (leaves[a], leaves[b])))
        left, right = min(turns, key=lambda sides: between[sides[0][-1], sides[1][0]])
        leaves.append(left + right)
    tips, forks = [(place, 0.0) for place in np.argsort(leaves[-1])], []
    for (a, b), height in zip(pairs, mergers[:, 2] / mergers[:, 2].max(initial=1e-9), strict=True):
        forks.append([tips[a], (tips[a][0], height), (tips[b][0], height), tips[b]])
        tips.append(((tips[a][0] + tips[b][0]) / 2, height))
    return leaves[-1], np.reshape(forks, (-1, 4, 2))


@styled
def dots(
    scores: Scores | Interactions,
    *,
    baits: Iterable[str] | None = None,
    preys: Iterable[str] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    min_fold: float | None = None,
    most_baits: int = 40,
    most_preys: int = 80,
    cap: float | None = None,
) -> Picture:
    """The dot plot of the hits across baits.

    Args:
        scores, score, threshold, min_fold: As for `volcano`.
        baits: The columns, in order. By default those with the most hits, clustered.
        preys: The rows, by gene and in order. By default each bait's best hits, clustered.
        most_baits: How many baits to choose at most.
        most_preys: How many preys to choose at most.
        cap: The amount that gets the darkest fill: 50 for counts, else the largest.

    Returns:
        The figure, which grows with its rows and columns.

    >>> import baitprey as bp
    >>> figure = bp.plots.dots(bp.simulate(baits=2), preys=["CX1C", "CX1D"])
    """
    found = Interactions.of(scores, score, threshold, min_fold=min_fold)
    if cap is not None and not 0 < cap < np.inf:
        raise BaitpreyError(f"cap must be a number above 0, not {cap}.")
    columns, rows, note = best_hits(found, baits, preys, most_baits, most_preys)
    if not len(rows) or not len(columns):
        return canvas.message(f"No prey has {found.rule}.")
    # A bait's own protein would dwarf its amounts as a prey of the others.
    excess = np.maximum(found.amount - found.background, 0) * ~found.is_bait
    amounts, tiers = found.grid(excess, rows, columns), found.grid(found.tiers, rows, columns)
    down = clustered(amounts, "canberra")[0] if preys is None else range(len(rows))
    across = clustered(amounts.T, "canberra")[0] if baits is None else range(len(columns))
    amounts, tiers = amounts[np.ix_(down, across)], tiers[np.ix_(down, across)]
    genes, names = found.prey.names[rows[down]], found.bait.names[columns[across]]

    left, top = widest(genes) + 12, widest(names) + 12
    width, height = DOT_PITCH * len(names), DOT_PITCH * len(genes)
    picture = Picture.sized(left + width + 132, top + max(height, 178) + 6, note)
    axes = picture.grid(left, top, width, height, amounts.shape)
    canvas.name_rows(axes, range(len(genes)), genes)
    canvas.name_columns(axes, range(len(names)), names)
    lying = [[(-0.5, y), (len(names) - 0.5, y)] for y in range(len(genes))]
    upright = [[(x, -0.5), (x, len(genes) - 0.5)] for x in range(len(names))]
    canvas.strokes(axes, lying + upright, color="#f0f3f5", lw=0.5, zorder=0)
    row, column = amounts.nonzero()
    values, is_crowd = amounts[row, column], len(row) > MOST_VECTORS
    fills = _dot_keys(picture, found, values, cap, left + width + 14, top).to_rgba(values)
    areas, edges = (DIAMETER * values / amounts.max(axis=1)[row]) ** 2, to_rgba_array(EDGES)
    edges = edges[HIT - tiers[row, column]]
    axes.scatter(column, row, areas, fills, edgecolors=edges, lw=1, rasterized=is_crowd)
    texts, ids = genes[row] + " with " + names[column], found.preys.ids[rows[down][row]]
    picture.point_out(axes, np.column_stack([column, row]), texts, ids)
    return picture


def _dot_keys(
    picture: Picture, found: Interactions, values: Floats, cap: float | None, x: float, y: float
) -> ScalarMappable:
    """Draw the legends, and return the scale of the fills."""
    if found.unit == "counts" or not len(values):
        most = cap or COUNT_CAP
        norm, ticks = Normalize(0, most), {0: "0", most / 2: number(most / 2)}
        ticks[most] = f"≥{number(most)}"
    else:
        most = cap or values.max()
        norm = LogNorm(least := np.clip(values.min(), most / 1e4, most / 10), most, clip=True)
        decades = LogLocator(numticks=4).tick_values(least, most)
        ticks = {tick: number(tick) for tick in decades if least <= tick <= most}
    title = canvas.amount_title(found)
    title += "\nabove background" * bool(found.field("background", "controls"))
    scale = ScalarMappable(norm, canvas.BLUES)
    picture.colour_bar(x, y + 22, scale, title, ticks)
    sizes = [(dot(canvas.INK, DIAMETER * share), f"{share:.0%}") for share in (1, 0.5, 0.25)]
    picture.key(x, y + 58, sizes, title="Of the prey's largest", labelspacing=0.7)
    steps = zip(EDGES, (found.tier_names[HIT], found.tier_names[NEAR], "No hit"), strict=True)
    rings = [(dot("white", 8, mec=e, mew=1.2), s.replace(" and ", ",\n")) for e, s in steps if s]
    picture.key(x, y + 124, rings, title="Confidence", labelspacing=0.7)
    return scale


@styled
def heatmap(
    study: Study | Quality,
    scores: Scores | Interactions | None = None,
    *,
    baits: Iterable[str] | None = None,
    preys: Iterable[str] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    min_fold: float | None = None,
    most_preys: int = 60,
) -> Picture:
    """The best hits in every run, clustered.

    Args:
        study: The runs.
        scores: Its table of scores or of contrasts, or that table's path. By default it is scored.
        baits: Whose runs and hits to show, beside their controls. By default those with most hits.
        preys: The rows, by gene. By default each bait's best hits.
        score, threshold, min_fold: As for `volcano`.
        most_preys: How many preys to choose at most.

    Returns:
        The figure, which grows with its rows and columns.

    >>> import baitprey as bp
    >>> figure = bp.plots.heatmap(bp.simulate(baits=2), baits=["CX1A"], most_preys=10)
    """
    quality = Quality.of(study)
    scores = quality.given if scores is None else scores
    found = Interactions.of(scores, score, threshold, or_contrasts=True, min_fold=min_fold)
    most = MOST_BAITS if len(found.bait.names) <= MOST_RUNS else FEW_BAITS
    chosen, rows, note = best_hits(found, baits, preys, most, most_preys)
    if not len(rows) or not len(chosen):
        return canvas.message(f"No prey has {found.rule}.")
    ids, position = (
        found.preys.ids[rows],
        {id: at for at, id in enumerate(quality.study.proteins.ids)},
    )
    if strangers := [name for name in ids if name not in position]:
        raise BaitpreyError(f"The scores are of another study, which has {some_of(strangers)}.")
    quality = quality.by_condition if found.is_contrast else quality
    columns = _columns(quality, np.concatenate(found.runs_of(quality.study, chosen)))
    note += "A column is the mean of its replicates." * any(len(own) > 1 for _, own in columns)
    of_runs = quality.dense(quality.evened, np.array([position[name] for name in ids]))
    amounts = np.column_stack([of_runs[runs].mean(axis=0) for _, runs in columns])
    shares = amounts / np.maximum(amounts.max(axis=1, keepdims=True), 1e-300)
    logs = np.log2(np.maximum(shares, 2.0**-HALVINGS))
    (down, lying), (across, upright) = clustered(logs), clustered(logs.T)
    genes, names = found.prey.names[rows[down]], [columns[at][0] for at in across]
    firsts = [columns[at][1][0] for at in across]
    kinds = [kind for kind in kinds_of(quality.by_condition) if np.isin(kind.runs, firsts).any()]
    keys = [kind.key(is_filled=True) for kind in kinds]
    keys.append((dot("white", marker="s", mec=canvas.GREY, mew=0.6), "Not seen"))

    left, top = widest(genes) + 12, TREE + 18
    width, height = max(PITCH * len(names), 20 * min(len(names), 8)), PITCH * len(genes)
    beside, below = left + width + TREE + 14, height + widest(names) + 10
    size = beside + max(widest(name for _, name in keys) + 30, 104)
    picture = Picture.sized(size, top + max(below, 46 + 10.5 * len(keys)), note)
    axes = picture.grid(left, top, width, height, logs.shape)
    shown = np.where(amounts > 0, logs, np.nan)[np.ix_(down, across)]
    image = axes.imshow(shown, HEAT, vmin=-HALVINGS, vmax=0)
    canvas.name_rows(axes, range(len(genes)), genes)
    canvas.name_columns(axes, range(len(names)), names, below=True)
    colours = to_rgba_array([kind.colour for run in firsts for kind in kinds if run in kind.runs])
    band = (-0.5, len(names) - 0.5, -0.5 - 2 / PITCH, -0.5 - 8 / PITCH)
    axes.imshow(colours[None], extent=band, clip_on=False)
    per_point = len(names) / width
    upright = upright * [1, -TREE / PITCH] + [0, -0.5 - 10 / PITCH]
    lying = lying[..., ::-1] * [TREE * per_point, 1] + [len(names) - 0.5 + 2 * per_point, 0]
    canvas.strokes(axes, np.vstack([upright, lying]), color=canvas.MUTED, lw=0.5, clip_on=False)
    ticks: dict[float, str] = {-6: "≤1/64", -4: "1/16", -2: "1/4", 0: "1"}
    picture.colour_bar(beside + 6, top + 12, image, "Of the prey's highest", ticks)
    picture.key(beside - 4, top + 42, keys)
    middles = np.column_stack([np.full(len(genes), (len(names) - 1) / 2), range(len(genes))])
    picture.point_out(axes, middles, genes, ids[down], width / 2 + left)
    return picture


def _columns(quality: Quality, tests: NDArray[Any]) -> list[tuple[str, NDArray[np.intp]]]:
    """The names and runs of columns: these with their controls, or their sets if they are many."""
    if not len(tests):
        raise BaitpreyError("The scores are of another study, which has other baits.")
    runs = np.union1d(tests, quality.controls_of(tests))
    if len(runs) <= MOST_RUNS:
        names = short_runs(quality.study.runs.names[runs].tolist())
        return list(zip(names, runs[:, None], strict=True))
    sets, members = np.unique(quality.sets.codes[runs]), members_of(quality.sets)
    sets = sets[: np.searchsorted(sets, len(quality.study.replicates)) + MOST_CONTROLS]
    return [(quality.sets.names[one], members[one]) for one in sets]
