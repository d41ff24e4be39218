"""The model's first step: each run's depth, detection limit and weight, for one quantity."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model import Cells, Floats, Labels, Study

PSEUDOCOUNT = 7.0
"""In counts, or in detection limits. It keeps faint proteins that come and go from the hits."""
MISS = 2.0
"""If most replicates saw a protein, a gap lies at most this level below them."""
LIMIT_QUANTILE = 0.05
"""The share of a run's intensities that lie below what is taken as its detection limit."""
LEAST_AMOUNT = 0.1
"""In detection limits, lest a program's placeholder of 1 give a thousandfold change."""
FULL_SHARE = 1 / 3
"""A run with a smaller share of its replicates' proteins, or of their partners, counts for less."""
FAILED_WEIGHT = 0.5
LOST_BAIT = 1 / 10
"""A pull-down with a smaller share of its replicates' bait may have failed."""
WITNESSES = 10
"""So many of the most enriched preys tell whether it did."""

Runs = NDArray[np.intp]


@dataclass(frozen=True)
class Measure:
    """Counts or intensities as the core takes them. `rust/core/src/fit/sums.rs` explains it."""

    cells: Cells
    starts: NDArray[np.uintp]
    counts: bool
    depths: Floats
    limits: Floats
    weights: Floats
    batches: NDArray[np.uint32]
    least: float
    """One count, or the usual detection limit at even depth."""
    pseudocount: float
    """As a multiple of `least`."""
    miss: float = MISS
    spares: bool = True

    @classmethod
    def of(cls, study: Study) -> Measure:
        """The study must be `in_name_order`."""
        counts, depths, seen = study.quantity == "counts", run_depths(study), study.proteins_seen
        starts = np.append(0, np.cumsum(seen)).astype(np.uintp)
        limits = np.zeros(len(seen)) if counts else _detection_limits(study)
        least = middle((limits / depths)[limits > 0]) if limits.any() else 1.0
        batches = Labels.of(study.runs.batches).codes.astype(np.uint32)
        of_runs = depths, limits, run_weights(study), batches
        measure = cls(study.cells, starts, counts, *of_runs, least, PSEUDOCOUNT)
        return replace(measure, weights=measure.weights * ~_lacks_bait(study, measure))

    @property
    def units(self) -> Floats:
        return self.depths * (self.pseudocount * self.least)

    def amounts(self, levels: Floats) -> Floats:
        """Values at even depth. One is added to counts, so that every ratio is finite."""
        # NumPy's vector code takes only contiguous arrays.
        values = np.expm1(np.ascontiguousarray(levels)) * (self.pseudocount * self.least)
        return np.asarray(
            values + 1 if self.counts else np.maximum(values, LEAST_AMOUNT * self.least)
        )

    def matrix(self, runs: Runs, proteins: int) -> Floats:
        """These runs × all proteins, as measured."""
        values = np.zeros((len(runs), proteins))
        for row, run in zip(values, runs.tolist(), strict=True):
            cells = slice(self.starts[run], self.starts[run + 1])
            row[self.cells.protein[cells]] = self.cells.value[cells]
        return values


def middle(values: Floats) -> float:
    """The median. NumPy's own takes longer to import than a small study takes to score."""
    return float(np.sort(values)[[(len(values) - 1) // 2, len(values) // 2]].mean())


def run_depths(study: Study) -> Floats:
    """Each run's median ratio over the commonest proteins. All are above 0; the middle is 1.

    >>> counts = [[10, 20, 30, 400], [10, 20, 30, 0], [5, 10, 15, 0]]
    >>> study = Study.from_matrix(
    ...     counts, runs=list("xyz"), proteins=list("ABCD"), baits=list("DGG"),
    ...     is_control=[False, True, True], quantity="intensities",
    ... )
    >>> run_depths(study).round(2).tolist()
    [1.0, 1.0, 0.5]
    """
    return _core.run_depths(study.cells, study.shape, study.quantity == "counts")


def run_weights(study: Study) -> Floats:
    """1, falling to 0 for a run that sees far fewer proteins than its replicates do.

    The controls of a group count as replicates, and the yardstick is their upper quartile.
    """
    seen, sets = study.proteins_seen, study.replicates
    kind = np.where(sets.of_run < 0, len(sets) + Labels.of(study.runs.groups).codes, sets.of_run)
    return np.minimum(seen / (FULL_SHARE * np.maximum(_usual(seen, kind), 1)), 1) ** 2


def _usual(values: NDArray[np.intp] | Floats, kind: NDArray[np.intp]) -> Floats:
    """For each value, the upper quartile of those of its kind."""
    sizes, order = np.bincount(kind)[kind], np.lexsort((values, kind))
    last = np.searchsorted(kind[order], kind) + sizes - 1
    return np.asarray(values[order][last - (sizes - 1) // 4], float)


def _detection_limits(study: Study) -> Floats:
    """For each run, a low one of its values; 0 if it has none."""
    seen = study.proteins_seen
    ranks = (LIMIT_QUANTILE * (seen - 1)).astype(int).tolist()
    runs = zip(np.split(study.cells.value, np.cumsum(seen)[:-1]), ranks, strict=True)
    return np.array([np.partition(run, rank)[rank] if len(run) else 0 for run, rank in runs], float)


def _lacks_bait(study: Study, measure: Measure) -> NDArray[np.bool_]:
    """The runs that have their replicates' background, but not their bait and partners."""
    sets, cells, depths = study.replicates, study.cells, measure.depths
    bait = cells[study.bait_proteins[cells.run] == cells.protein].totals(len(depths))
    usual = _usual(bait / depths * (measure.weights == 1), sets.of_run + 1)
    lacks = (bait + np.maximum(measure.limits, measure.counts)) / depths < LOST_BAIT * usual
    # A plex that lacks the bait in all its channels says nothing of it.
    lacks &= (np.bincount(measure.batches, bait) > 0)[measure.batches] | measure.counts

    def mean(runs: Runs) -> Floats:
        total = measure.matrix(runs, len(study.proteins)).sum(axis=0)
        return np.asarray(total / depths[runs].sum() + measure.least)

    for comparison in sets.comparisons if lacks.any() else ():
        doubted = np.flatnonzero(lacks & np.isin(sets.of_run, comparison.sets))
        if len(doubted) and len(comparison.controls):
            background, lacked = mean(comparison.controls), lacks.copy()
            for run in doubted:
                members = sets.members[sets.of_run[run]]
                others = mean(members[~lacked[members]])
                best = np.argsort(background / others, kind="stable")[:WITNESSES]
                best = best[background[best] < FULL_SHARE**2 * others[best]]
                best = best[best != study.bait_proteins[run]]
                is_kept = mean(np.array([run]))[best] > FULL_SHARE * others[best]
                lacks[run] = 2 * is_kept.sum() <= len(best)
    return lacks
