"""The numbers of `partners`, as arrays. The runs are prepared here; the core does the rest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.arrays import Floats, Labels
from baitprey.model.cells import Cells
from baitprey.model.study import Study
from baitprey.runtime.progress import Job
from baitprey.scores.depth import run_depths
from baitprey.scores.preys.spokes import Spokes

PSEUDOCOUNT = 2.0
"""In counts, or for intensities in detection limits."""
LIMIT_QUANTILE = 0.05
"""The share of a run's intensities that lie below what is taken as its detection limit."""
FULL_SHARE = 1 / 3
"""A run with a smaller share of the proteins that its replicates see counts for less."""


@dataclass(frozen=True)
class PartnersProblem:
    """What the core is given. `rust/core/src/partners/mod.rs` explains it."""

    cells: Cells
    proteins: int
    counts: bool
    ranks: bool
    pseudocount: float
    depths: Floats
    weights: Floats
    stand_ins: Floats
    set_of_run: list[int]
    bait_of_set: list[int]
    own_of_set: list[int]
    comparisons: list[tuple[list[int], list[int]]]
    set_of_pair: NDArray[np.uint32]
    prey_of_pair: NDArray[np.uint32]


@dataclass(frozen=True)
class PartnersFit:
    """The columns of `partners`, for the pairs of `spokes`."""

    spokes: Spokes
    problem: PartnersProblem
    score: Floats
    """Empty unless it `ranks`."""
    p_value: Floats
    fdr: Floats
    amount: Floats
    background: Floats
    is_hit: NDArray[np.bool_]

    @property
    def log2_fold(self) -> Floats:
        return np.log2(self.amount / self.background)


def fit_partners(study: Study, threads: int | None = None, *, ranks: bool = False) -> PartnersFit:
    """The study must be `in_name_order`, and meet `needs.background`."""
    spokes, sets = Spokes.of(study), study.replicates
    depths, counts = run_depths(study), study.quantity == "counts"
    limits = np.zeros(len(depths)) if counts else _detection_limits(study) / depths
    first_runs = np.unique(sets.of_run, return_index=True)[1][-len(sets) :]
    problem = PartnersProblem(
        cells=study.cells,
        proteins=len(study.proteins),
        counts=counts,
        ranks=ranks,
        pseudocount=PSEUDOCOUNT * (1 if counts else float(np.median(limits[limits > 0]))),
        depths=depths,
        weights=_run_weights(study),
        stand_ins=limits,
        set_of_run=sets.of_run.tolist(),
        bait_of_set=Labels.of(sets.baits).codes.tolist(),
        own_of_set=study.bait_proteins[first_runs].tolist(),
        comparisons=[(c.sets.tolist(), c.controls.tolist()) for c in sets.comparisons],
        set_of_pair=spokes.bait,
        prey_of_pair=spokes.prey,
    )
    with Job("Partners", threads) as job:
        (score, p_value, fdr, amount, background), is_hit = _core.fit_partners(problem, job)
    is_hit &= ~spokes.is_bait
    return PartnersFit(spokes, problem, score, p_value, fdr, amount, background, is_hit)


def _detection_limits(study: Study) -> Floats:
    """For each run, a low one of its values; 0 if it has none."""
    seen = study.proteins_seen
    ranks = (LIMIT_QUANTILE * (seen - 1)).astype(int).tolist()
    runs = zip(np.split(study.cells.value, np.cumsum(seen)[:-1]), ranks, strict=True)
    return np.array([np.partition(run, rank)[rank] if len(run) else 0 for run, rank in runs], float)


def _run_weights(study: Study) -> Floats:
    """1, falling to 0 for a run that sees far fewer proteins than its replicates do.

    The controls of a group count as replicates, and the yardstick is their upper quartile.
    """
    seen, sets = study.proteins_seen, study.replicates
    kind = np.where(sets.of_run < 0, len(sets) + Labels.of(study.runs.groups).codes, sets.of_run)
    sizes = np.bincount(kind)[kind]
    order = np.lexsort((seen, kind))
    usual = seen[order][np.searchsorted(kind[order], kind) + sizes - 1 - (sizes - 1) // 4]
    return np.asarray(np.minimum(seen / (FULL_SHARE * np.maximum(usual, 1)), 1) ** 2)
