"""What `partners` knows of the background, for each cell of the test runs and for each protein."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.arrays import Floats
from baitprey.model.cells import Cells
from baitprey.model.study import Study
from baitprey.runtime.progress import Job
from baitprey.scores import needs
from baitprey.scores.fit import Fit, fitted
from baitprey.scores.pairs.engine.purifications import Purifications

INTENSITY_POWER = 0.75
ENRICHED_FOLD = 2
"""A prey that is no hit is enriched if two baits have so many times its background, and more than
any control."""
CLEAR_FOLD = 2.25
"""Any prey needs so many times the upper quartile of the controls."""
LONE_FOLD = 5
"""No replicate tells whether it travels, so a single run needs so many times the study's mean."""
MOST_SCATTER = 0.7
"""The share of a steady protein's variance that may lie between replicates."""
RUNS_FOR_HALF_WEIGHT = 3
TINY = 1e-9

# A score, its FDR and the complexes all ask for the same.
_known: WeakKeyDictionary[Study, Specificity] = WeakKeyDictionary()


@dataclass(frozen=True)
class Specificity:
    """Runs and proteins are those of the `Purifications`."""

    cells: Cells
    """Like counts, at even depth. The study's come first, and then the baits that were not seen."""
    bait_of_run: NDArray[np.uint32]
    is_hit: NDArray[np.bool_]
    """For each cell, whether its protein is the run's bait or one of the bait's hits."""
    hit_fdr: NDArray[np.float32]
    """For each cell; 1 if it is no hit."""
    is_enriched: NDArray[np.bool_]
    is_steady: NDArray[np.bool_]
    """For each protein, whether it differs between baits more than between their replicates."""
    is_blind: bool = False
    """Presence alone does not show the background, so everything passes as enriched."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, study: Study, runs: Purifications, threads: int | None) -> Specificity:
        if study not in _known:
            _known[study] = _judge(study, runs, threads)
        return _known[study]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.bait_of_run), len(self.is_steady)

    def totals(self, of_cells: NDArray[Any]) -> Floats:
        return np.bincount(self.cells.protein, of_cells, self.shape[1]).astype(float)

    @cached_property
    def is_specific(self) -> NDArray[np.bool_]:
        """For each protein, whether it is more than background."""
        return self.is_steady & (self.totals(self.is_enriched) > 0)

    def pick(self, which: NDArray[np.bool_]) -> Specificity:
        return replace(
            self,
            cells=self.cells[which],
            is_hit=self.is_hit[which],
            hit_fdr=self.hit_fdr[which],
            is_enriched=self.is_enriched[which],
        )

    def correlations(self, a: NDArray[np.uint32], b: NDArray[np.uint32], job: Job) -> Floats:
        """Of the proteins' levels over the runs, shrunk for those that are seen in few."""
        levels, runs = _levels(self.cells.value), self.shape[0]
        sums, squares = self.totals(levels), self.totals(levels**2)
        # A run with a trace of the protein counts for little.
        seen, spread = sums**2 / (squares + TINY), np.maximum(squares - sums**2 / runs, TINY)
        scale = np.sqrt(seen / (seen + RUNS_FOR_HALF_WEIGHT) / spread)
        products = _core.pair_products(replace(self.cells, value=levels), self.shape, a, b, job)
        return np.asarray((products - sums[a] * sums[b] / runs) * scale[a] * scale[b])


def count_like(study: Study, cells: Cells) -> Cells:
    """Intensities become (x / their median)^0.75, which behaves like counts and has no unit."""
    if study.quantity == "counts":
        return cells
    return replace(cells, value=(cells.value / np.median(study.cells.value)) ** INTENSITY_POWER)


def _levels(values: Floats) -> Floats:
    return np.asarray(np.cbrt(values + 4) - np.cbrt(4))


def _judge(study: Study, runs: Purifications, threads: int | None) -> Specificity:
    values = study.cells.value
    is_blind = bool(values.min() == values.max())
    reason = None if is_blind else needs.background(study, {})
    if not (is_blind or reason):
        return _with_all_baits(_by_partners(fitted(study, threads), runs))
    note = (
        "The study holds only presence and absence, so background cannot be told from partners."
        if is_blind
        else f"Nothing can be told from background: Partners {reason}."
    )
    count = len(runs.cells)
    unjudged = Specificity(
        count_like(study, runs.cells),
        runs.bait_of_run,
        is_hit=np.zeros(count, bool),
        hit_fdr=np.ones(count, np.float32),
        is_enriched=np.full(count, is_blind),
        is_steady=np.ones(len(runs.proteins), bool),
        is_blind=is_blind,
        notes=(note,),
    )
    return _with_all_baits(unjudged) if is_blind else unjudged


def _by_partners(fit: Fit, runs: Purifications) -> Specificity:
    """The cells of `runs` are the first of the fit's spokes, in the same order."""
    spokes, measure, own = fit.spokes, fit.first_measures[0], slice(len(runs.cells))
    pair_of_cell, control_cells = spokes.pair_of_cell[own], spokes.control_cells
    # A nearly empty run has a depth near 0, and must not be blown up to a full one.
    factors = measure.weights / measure.depths
    tests, controls = (
        count_like(spokes.study, replace(cells, value=cells.value * factors[cells.run]))
        for cells in (spokes.cells[own], control_cells)
    )
    prey, sizes = spokes.prey, spokes.replicates[spokes.bait]
    means = np.bincount(pair_of_cell, tests.value, len(spokes)) / sizes
    usual = np.bincount(tests.protein, tests.value, len(fit.study.proteins))[prey] / len(runs.runs)
    background, (often, highest) = usual, np.zeros((2, 1))
    if len(controls):
        ranked = np.sort(replace(spokes, control_cells=controls).control_values(), axis=1)
        background, highest = ranked.mean(axis=1)[prey], ranked[prey, -1]
        often = ranked[prey, -1 - (ranked.shape[1] - 1) // 4]
    # A batch of background covers whole baits, but also some of the controls.
    is_clear = means > CLEAR_FOLD * often + TINY
    is_hit = fit.is_hit & is_clear | spokes.is_bait
    is_lone = (sizes == 1) & (np.bincount(prey, is_hit)[prey] == 0)
    is_up = is_clear & (means > np.maximum(highest, LONE_FOLD * is_lone * usual) + TINY)
    is_up &= means + 2 > ENRICHED_FOLD * (background + 2) + TINY
    is_enriched = is_hit | is_up & (np.bincount(spokes.prey, is_up)[spokes.prey] > 1)
    hit_fdr = np.where(is_hit, fit.fdr * ~spokes.is_bait, 1).astype(np.float32)
    is_steady = np.ones(len(runs.proteins), bool)
    is_steady[runs.cells.protein] = _is_steady(fit, tests, controls)[tests.protein]
    return Specificity(
        replace(runs.cells, value=tests.value),
        runs.bait_of_run,
        is_hit[pair_of_cell],
        hit_fdr[pair_of_cell],
        is_enriched[pair_of_cell],
        is_steady,
    )


def _is_steady(fit: Fit, tests: Cells, controls: Cells) -> NDArray[np.bool_]:
    """Background that travels together comes and goes between the replicates of one bait."""
    spokes, proteins = fit.spokes, len(fit.study.proteins)
    sizes = np.bincount(spokes.sets.of_run + 1, fit.first_measures[0].weights, len(spokes.sets) + 1)
    m, n, of_pair = max(sizes[0], 1), max(sizes[1:].sum(), 1), sizes[1:][spokes.bait]
    levels = _levels(tests.value)
    of_all = np.pad(levels, (0, len(spokes.cells) - len(levels)))
    scatter = of_pair * spokes.sum(of_all**2) - spokes.sum(of_all) ** 2
    within = np.bincount(
        spokes.prey, scatter / np.maximum(of_pair - 1, 1) * (of_pair > 1.5), proteins
    )
    sums, squares = (np.bincount(tests.protein, x, proteins) for x in (levels, levels**2))
    # The controls may be of unlike kinds, so only their mean counts.
    in_controls = np.bincount(controls.protein, _levels(controls.value), proteins) / m
    to_controls = n * sizes[0] / (n + m) * (sums / n - in_controls) ** 2
    return np.asarray(within <= MOST_SCATTER * (squares - sums**2 / n + to_controls) + TINY)


def _with_all_baits(known: Specificity) -> Specificity:
    """A bait that was not seen in its run is taken to be as abundant as anything there."""
    cells, highest = known.cells, np.zeros(known.shape[0])
    np.maximum.at(highest, cells.run, cells.value)
    highest[cells.run[cells.protein == known.bait_of_run[cells.run]]] = 0
    runs = np.flatnonzero(highest)
    return replace(
        known,
        cells=Cells.of(
            np.append(cells.run, runs),
            np.append(cells.protein, known.bait_of_run[runs]),
            np.append(cells.value, highest[runs]),
        ),
        is_hit=np.pad(known.is_hit, (0, len(runs)), constant_values=not known.is_blind),
        hit_fdr=np.pad(known.hit_fdr, (0, len(runs)), constant_values=known.is_blind),
        is_enriched=np.pad(known.is_enriched, (0, len(runs)), constant_values=True),
    )
