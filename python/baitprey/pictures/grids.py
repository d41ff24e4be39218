"""The best hits as rows, clustered: across baits in the dot plot, and across runs in the heatmap.

The dot plot follows ProHits-viz (Knight et al., Nat Methods 14:645, 2017). The fill is a prey's
amount beyond its background, the diameter is that relative to the prey's largest, and the edge is
the confidence.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey._core import ward_tree
from baitprey.analysis.checks.quality import Quality
from baitprey.analysis.interactions import HIT, NEAR, Interactions
from baitprey.model import Floats, Labels, Study
from baitprey.pictures.canvas import BLUES, GREY, INK, MUTED, WHITE, Axis, Look, Picture, shaded
from baitprey.pictures.lettering import amount_title, number, short_runs
from baitprey.pictures.overview import kinds_of
from baitprey.runtime import BaitpreyError, whole_number
from baitprey.scores.results import Scores

LIMIT = 600
DOT_PITCH, DIAMETER, COUNT_CAP = 11.0, 9.0, 50.0
EDGES = np.array(["#071b3a", "#2f86cf", "#b9d9f2"])
MOST_RUNS, MOST_CONTROLS, MOST_BAITS, FEW_BAITS = 80, 20, 60, 20
PITCH, TREE, HALVINGS = 8.0, 30.0, 6
HEAT = ("#f6f4dc", "#8fd0b9", "#2f96c2", "#23499b", "#0a1a45")


def best_hits(
    found: Interactions,
    baits: Iterable[str] | None,
    preys: Iterable[str] | None,
    most_baits: int,
    most_preys: int,
) -> tuple[NDArray[np.intp], NDArray[np.intp], str]:
    """The named baits and preys, or else the best, and a note on what that leaves out."""
    richest = np.argsort(-found.hits_per_bait, kind="stable")
    columns, note = np.sort(richest[: whole_number("most_baits", most_baits)]), ""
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
        return Picture.saying(f"No prey has {found.rule}.")
    # A bait's own protein would dwarf its amounts as a prey of the others.
    excess = np.maximum(found.amount - found.background, 0) * ~found.is_bait
    amounts, tiers = found.grid(excess, rows, columns), found.grid(found.tiers, rows, columns)
    down = ward_tree(amounts.tolist(), by_canberra=True)[0] if preys is None else range(len(rows))
    across = (
        ward_tree(amounts.T.tolist(), by_canberra=True)[0] if baits is None else range(len(columns))
    )
    amounts, tiers = amounts[np.ix_(down, across)], tiers[np.ix_(down, across)]
    genes, names = found.prey.names[rows[down]], found.bait.names[columns[across]]

    picture = Picture()
    panel = picture.grid(0, DOT_PITCH * len(names), DOT_PITCH * len(genes), *amounts.shape)
    panel.name_rows(genes)
    panel.name_columns(names)
    panel.rule(Look("#f0f3f5", 0.5), range(len(names)), range(len(genes)))
    row, column = amounts.nonzero()
    values, points = amounts[row, column], np.column_stack([column, row])
    fills = shaded(BLUES, _dot_keys(picture, found, values, cap).shares(values)).texts()
    sizes, edges = DIAMETER * values / amounts.max(axis=1)[row], EDGES[HIT - tiers[row, column]]
    panel.draw(points, Look(fills, sizes, "o", edges, 1))
    panel.point_out(points, genes[row] + " with " + names[column], found.preys.ids[rows[down][row]])
    return picture.noted(note)


def _dot_keys(picture: Picture, found: Interactions, values: Floats, cap: float | None) -> Axis:
    """Draw the legends, and return the scale of the fills."""
    if found.unit == "counts" or not len(values):
        scale = Axis(0, most := cap or COUNT_CAP)
        ticks = {0: "0", 0.5: number(most / 2), 1: f"≥{number(most)}"}
    else:
        most = cap or values.max()
        scale = Axis(np.clip(values.min(), most / 1e4, most / 10), most, is_log=True)
        decades = 10 ** np.arange(np.ceil(np.log10(scale.low)), np.log10(most) + 1e-9)
        ticks = dict(zip(scale.shares(decades), map(number, decades), strict=True))
    title = amount_title(found) + "\nabove background" * bool(found.field("background", "controls"))
    left = picture.colour_bar(0, BLUES, title, ticks)
    sizes = [(Look(INK, DIAMETER * share, "o"), f"{share:.0%}") for share in (1, 0.5, 0.25)]
    steps = zip(EDGES, (found.tier_names[HIT], found.tier_names[NEAR], "No hit"), strict=True)
    rings = [(Look(WHITE, 7, "o", edge, 1.2), name) for edge, name in steps if name]
    for top, title, keys in ((60, "Of the prey's largest", sizes), (112, "Confidence", rings)):
        picture.write(left, top, title)
        picture.key(keys, left, top + 4)
    return scale


def heatmap(
    study: Study,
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
    scores = study if scores is None else scores
    found = Interactions.of(scores, score, threshold, study, True, min_fold)
    most = MOST_BAITS if len(found.bait.names) <= MOST_RUNS else FEW_BAITS
    chosen, rows, note = best_hits(found, baits, preys, most, most_preys)
    if not len(rows) or not len(chosen):
        return Picture.saying(f"No prey has {found.rule}.")
    proteins = found.places_in(quality.study)[rows]
    columns = _columns(quality, np.concatenate([found.runs[bait] for bait in chosen]))
    note += "A column is the mean of its replicates." * any(len(own) > 1 for _, own in columns)
    of_runs = quality.evened(proteins)
    amounts = np.column_stack([of_runs[runs].mean(axis=0) for _, runs in columns])
    shares = amounts / np.maximum(amounts.max(axis=1, keepdims=True), 1e-300)
    logs = np.log2(np.maximum(shares, 2.0**-HALVINGS))
    (down, lying), (across, upright) = (ward_tree(m.tolist(), False) for m in (logs, logs.T))
    genes, names = found.prey.names[rows[down]], [columns[at][0] for at in across]
    firsts = [columns[at][1][0] for at in across]
    kinds = [kind for kind in kinds_of(quality) if np.isin(kind.runs, firsts).any()]

    width, height = max(PITCH * len(names), 20 * min(len(names), 8)), PITCH * len(genes)
    panel = (picture := Picture()).grid(0, width, height, *logs.shape)
    shown = np.where(amounts > 0, 1 + logs / HALVINGS, np.nan)
    panel.pixels = shaded(HEAT, shown[np.ix_(down, across)])
    panel.name_rows(genes)
    panel.name_columns(names, below=True)
    colours = Labels.of(kind.colour for run in firsts for kind in kinds if run in kind.runs)
    picture.grid(-8, width, 6, 1, len(names)).pixels = colours[None]
    above = np.reshape(upright, (-1, 4, 2)) * [width / len(names), -TREE]
    picture.draw(above + np.array([width / len(names) / 2, -10]), Look(MUTED, 0.5))
    beside = np.reshape(lying, (-1, 4, 2))[..., ::-1] * [TREE, PITCH]
    picture.draw(beside + np.array([width + 2, PITCH / 2]), Look(MUTED, 0.5))
    ticks = {0: "≤1/64", 1 / 3: "1/16", 2 / 3: "1/4", 1: "1"}
    left = picture.colour_bar(0, HEAT, "Of the prey's highest", ticks)
    keys = [kind.key(is_filled=True) for kind in kinds]
    picture.key([*keys, (Look(WHITE, 5, "s", GREY, 0.6), "Not seen")], left, 42)
    middles = np.column_stack([np.full(len(genes), (len(names) - 1) / 2), range(len(genes))])
    panel.point_out(middles, genes, found.preys.ids[rows[down]], width / 2 + 60)
    return picture.noted(note)


def _columns(quality: Quality, tests: NDArray[Any]) -> list[tuple[str, NDArray[np.intp]]]:
    """The names and runs of columns: these with their controls, or their sets if they are many."""
    if not len(tests):
        raise BaitpreyError("The scores are of another study, which has other baits.")
    runs = np.union1d(tests, quality.controls_of(tests))
    if len(runs) <= MOST_RUNS:
        names = short_runs(quality.study.runs.names[runs].tolist())
        return list(zip(names, runs[:, None], strict=True))
    sets, members = np.unique(quality.sets.codes[runs]), quality.sets.members()
    sets = sets[: np.searchsorted(sets, len(quality.study.replicates)) + MOST_CONTROLS]
    return [(quality.sets.names[one], members[one]) for one in sets]
