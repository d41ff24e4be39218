"""The clustered heatmap of the hits, run by run."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.figure import Figure
from numpy.typing import NDArray

from baitprey.analysis.checks.quality import Quality, members_of
from baitprey.analysis.interactions import Interactions
from baitprey.model.study import Study
from baitprey.plots import canvas
from baitprey.plots.canvas import MUTED, SMALL, Picture, Spots, dot, short, short_runs, styled
from baitprey.plots.kinds import kinds_of
from baitprey.plots.ordering import clustered, euclidean
from baitprey.runtime.errors import BaitpreyError, whole_number
from baitprey.runtime.wording import some_of

if TYPE_CHECKING:
    from baitprey.scores.results import Scores

MOST_BAITS, FEW_BAITS, MOST_PREYS = 60, 20, 60
MOST_RUNS, MOST_CONTROLS = 80, 20
LIMIT = 600
PITCH, TREE = 8.0, 30.0
HALVINGS = 6
UNSEEN = "#ffffff"
COLOURS = LinearSegmentedColormap.from_list(
    "amounts", ["#f6f4dc", "#8fd0b9", "#2f96c2", "#23499b", "#0a1a45"]
).with_extremes(bad=UNSEEN)


class _Columns(NamedTuple):
    runs: list[NDArray[np.intp]]
    names: list[str]
    note: str


@styled
def heatmap(
    study: Study | Quality,
    scores: Scores | Interactions | None = None,
    *,
    baits: Iterable[str] | None = None,
    preys: Iterable[str] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    most_preys: int = MOST_PREYS,
) -> Figure:
    """The best hits in every run, with like preys and like runs side by side.

    Args:
        study: The runs.
        scores: Its bait–prey table or table of contrasts, or the path of one. By default the study
            is scored.
        baits: Whose runs and hits to show, beside their controls. By default those with most hits.
        preys: The rows, by gene. By default each bait's best hits.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column; its usual one by default, such as BFDR ≤ 0.01.
        most_preys: How many preys to choose at most.
    """
    quality = Quality.of(study)
    scores = quality.study if scores is None else scores
    found = Interactions.of(scores, score, threshold, or_contrasts=True)
    most = MOST_BAITS if len(found.bait.names) <= MOST_RUNS else FEW_BAITS
    chosen = found.richest_baits(most) if baits is None else found.find_baits(baits)
    hits = list(dict.fromkeys(found.prey.codes[found.hits_in_turns(chosen)].tolist()))
    best = np.sort(hits[: whole_number("most_preys", most_preys)]).astype(np.intp)
    rows = best if preys is None else found.find_preys(preys)
    if not len(rows) or not len(chosen):
        return canvas.message(f"No prey has {found.cutoff}.")
    quality = quality.by_condition if found.is_contrast else quality
    columns = _columns(quality, found.runs_of(quality.study, chosen))
    if max(len(rows), len(columns.runs)) > LIMIT:
        raise BaitpreyError(f"A heatmap holds at most {LIMIT} rows and columns. Choose fewer.")
    ids = found.preys.ids[rows]
    position = {name: at for at, name in enumerate(quality.study.proteins.ids)}
    if strangers := [name for name in ids if name not in position]:
        raise BaitpreyError(f"The scores are of another study, which has {some_of(strangers)}.")
    of_runs = quality.dense(quality.evened, np.array([position[name] for name in ids]))
    amounts = np.column_stack([of_runs[runs].mean(axis=0) for runs in columns.runs])
    cut = preys is None and len(rows) < len(hits)
    note = f"Each bait's best hits: {len(rows)} of {len(hits):,} preys. " * cut + columns.note
    return _draw(quality, amounts, found.prey.names[rows].tolist(), ids, columns, note)


def _columns(quality: Quality, tests: list[NDArray[np.intp]]) -> _Columns:
    """The runs with their controls, or the sets of them if they are too many."""
    replicates, names = quality.study.replicates, quality.study.runs.names
    runs = np.unique(np.concatenate(tests))
    if not len(runs):
        raise BaitpreyError("The scores are of another study, which has other baits.")
    runs = np.union1d(runs, quality.controls_of(runs))
    cut = f"Of {len(names):,} runs, those of {len(tests)} baits. " * (len(runs) < len(names))
    if len(runs) <= MOST_RUNS:
        return _Columns(list(runs[:, None]), short_runs(names[runs].tolist()), cut)
    sets, members = np.unique(quality.sets.codes[runs]), members_of(quality.sets)
    sets = sets[: np.searchsorted(sets, len(replicates)) + MOST_CONTROLS]
    note = f"{cut}A column is the mean of its replicates."
    return _Columns([members[s] for s in sets], list(map(short, quality.sets.names[sets])), note)


def _draw(
    quality: Quality,
    amounts: NDArray[np.float64],
    genes: list[str],
    ids: NDArray[Any],
    columns: _Columns,
    note: str,
) -> Picture:
    shares = amounts / np.maximum(amounts.max(axis=1, keepdims=True), 1e-300)
    logs = np.log2(np.maximum(shares, 2.0**-HALVINGS))
    down, across = clustered(euclidean(logs)), clustered(euclidean(logs.T))
    shown = np.where(amounts > 0, logs, np.nan)[np.ix_(down.order, across.order)]
    preys = [short(genes[row]) for row in down.order]
    names = [columns.names[column] for column in across.order]
    shown_runs = np.concatenate(columns.runs)
    kinds = [k for k in kinds_of(quality.by_condition) if np.isin(k.runs, shown_runs).any()]
    keys = [(dot(kind.colour, marker="s"), kind.key[1]) for kind in kinds]
    keys.append((dot(UNSEEN, marker="s", mec=canvas.GREY, mew=0.6), "Not seen"))

    left, top = canvas.widest(preys) + 12, TREE + 18
    width, height = max(PITCH * len(names), 20 * min(len(names), 8)), PITCH * len(preys)
    beside = left + width + TREE + 14
    across_all = beside + max(canvas.widest(name for _, name in keys) + 26, 96)
    down_all = top + max(height + canvas.widest(names) + 10, 46 + 10.5 * len(keys))
    picture = Picture.sized(across_all, down_all, note)
    axes = picture.panel(left, top, width, height)
    look: dict[str, Any] = {"interpolation": "none", "aspect": "auto"}
    image = axes.imshow(shown, COLOURS, vmin=-HALVINGS, vmax=0, **look)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=canvas.GREY)
    canvas.name_rows(axes, range(len(preys)), preys)
    canvas.name_columns(axes, range(len(names)), names, below=True)

    colour = np.empty((len(quality.study.runs), 4))
    for kind in kinds:
        colour[kind.runs] = to_rgba_array(kind.colour)
    firsts = [columns.runs[column][0] for column in across.order]
    band = (-0.5, len(names) - 0.5, -0.5 - 2 / PITCH, -0.5 - 8 / PITCH)
    axes.imshow(colour[None, firsts], extent=band, clip_on=False, **look)
    axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(preys) - 0.5, -0.5))
    per_point = len(names) / width
    upright = across.forks * [1, -TREE / PITCH] + [0, -0.5 - 10 / PITCH]
    lying = down.forks[..., ::-1] * [TREE * per_point, 1] + [len(names) - 0.5 + 2 * per_point, 0]
    canvas.strokes(axes, np.vstack([upright, lying]), color=MUTED, lw=0.5, clip_on=False)

    bar = picture.panel(beside + 6, top + 12, 76, 7)
    scale = picture.colorbar(image, bar, orientation="horizontal")
    bar.set_xticks([-6, -4, -2, 0], ["≤1/64", "1/16", "1/4", "1"])
    scale.outline.set_linewidth(0.4)
    bar.set_title("Of the prey's highest", size=SMALL, loc="left", pad=4)
    picture.key(beside - 4, top + 42, keys, ncols=1)
    middles = np.column_stack([np.full(len(preys), (len(names) - 1) / 2), range(len(preys))])
    texts = [genes[row] for row in down.order]
    picture.spots.append(Spots(axes, middles, texts, ids[down.order].tolist(), width / 2 + left))
    return picture
