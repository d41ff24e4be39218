"""What `partners` knows of the background, for each cell of the test runs and for each protein."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model import Cells, Floats, Mask, Study
from baitprey.model.arrays import distinct_pairs
from baitprey.runtime import Job
from baitprey.scores import needs
from baitprey.scores.fit import Fit, fitted
from baitprey.scores.pairs.engine.purifications import Purifications

INTENSITY_POWER = 0.75
OVER_CONTROLS, OVER_STUDY = 1.5, 2
"""A prey that is no hit is enriched if two baits have so many times the mean of either."""
CLEAR = 2.5
"""Any prey must lie so many of Poisson's deviations above the upper quartile of the controls."""
LONE_FOLD, SURE = 8, 1e-4
"""No replicate tells whether it travels, so a single run needs so many times the study's mean,
unless the prey is a hit at this FDR somewhere."""
MOST_SCATTER = 0.7
"""The share of a steady protein's variance that may lie between replicates."""
RUNS_FOR_HALF_WEIGHT = 3
TINY = 1e-9


@dataclass(frozen=True)
class Specificity:
    """Runs and proteins are those of the `Purifications`."""

    cells: Cells
    """Like counts, at even depth. The study's come first, and then the baits that were not seen."""
    bait_of_run: NDArray[np.uint32]
    hit_fdr: NDArray[np.float32]
    """For each cell; 0 for the run's bait, and 1 if it is none of the bait's hits."""
    is_enriched: Mask
    is_steady: Mask
    """For each protein, whether it differs between baits more than between their replicates."""
    is_blind: bool = False
    """Presence alone does not show the background, so everything passes as enriched."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, study: Study, runs: Purifications, threads: int | None) -> Specificity:
        is_blind = bool(np.ptp(study.cells.value) == 0)
        reason = None if is_blind else needs.background(study, {})
        if not (is_blind or reason):
            return _with_all_baits(_by_partners(fitted(study, threads), runs))
        note = "With only presence and absence, background cannot be told from partners."
        note = f"Nothing can be told from background: Partners {reason}." if reason else note
        cells, everyone = count_like(study, runs.cells), np.ones(len(runs.proteins), bool)
        of_cells = np.ones(len(cells), np.float32), np.full(len(cells), is_blind)
        unjudged = cls(cells, runs.bait_of_run, *of_cells, everyone, is_blind, (note,))
        return _with_all_baits(unjudged) if is_blind else unjudged

    @property
    def is_hit(self) -> Mask:
        return self.hit_fdr < 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.bait_of_run), len(self.is_steady)

    def totals(self, of_cells: NDArray[Any]) -> Floats:
        return np.bincount(self.cells.protein, of_cells, self.shape[1]).astype(float)

    @cached_property
    def is_specific(self) -> Mask:
        """For each protein, whether it is more than background."""
        return self.is_steady & (self.totals(self.is_enriched) > 0)

    def pick(self, which: Mask) -> Specificity:
        of_cells = "cells", "hit_fdr", "is_enriched"
        return replace(self, **{name: getattr(self, name)[which] for name in of_cells})

    def baits_with(self, which: Mask) -> Cells:
        """The sums of some cells by bait protein, which stands for the run."""
        cells = self.cells[which]
        bait, prey, of_cell = distinct_pairs(self.bait_of_run[cells.run], cells.protein)
        return Cells(bait, prey, np.bincount(of_cell, cells.value).astype(float))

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


def _by_partners(fit: Fit, runs: Purifications) -> Specificity:
    """The cells of `runs` are the first of the fit's spokes, in the same order."""
    spokes, measure, own = fit.spokes, fit.first_measures[0], slice(len(runs.cells))
    pair_of, prey = spokes.pair_of_cell[own], spokes.prey
    # A nearly empty run has a depth near 0, and must not be blown up to a full one.
    factors = measure.weights / measure.depths
    tests, controls = (
        count_like(spokes.study, replace(cells, value=cells.value * factors[cells.run]))
        for cells in (spokes.cells[own], spokes.control_cells)
    )
    sizes = spokes.sets.sizes[spokes.bait]
    means = np.bincount(pair_of, tests.value, len(spokes)) / sizes
    usual = np.bincount(tests.protein, tests.value, len(fit.study.proteins)) / len(runs.runs)
    least, often = OVER_STUDY * (usual + 2) - 2, 0 * usual
    if len(controls):
        values = replace(spokes, control_cells=controls).control_values()
        least = OVER_CONTROLS * (values.mean(axis=1) + 2) - 2
        often = np.quantile(values, 0.75, axis=1, method="higher")
    # A batch of background covers whole baits, but also some of the controls.
    is_clear = means > (often + CLEAR * np.sqrt(often) + TINY)[prey]
    is_sure = np.bincount(prey, is_clear & (fit.fdr <= SURE) | spokes.is_bait) > 0
    is_clear &= (sizes > 1) | is_sure[prey] | (means > LONE_FOLD * usual[prey] + TINY)
    is_hit, is_up = fit.is_hit & is_clear | spokes.is_bait, is_clear & (means > least[prey] + TINY)
    is_enriched = is_hit | is_up & (np.bincount(prey, is_up)[prey] > 1)
    hit_fdr = np.where(is_hit, fit.fdr * ~spokes.is_bait, 1).astype(np.float32)
    is_steady = np.ones(len(runs.proteins), bool)
    is_steady[runs.cells.protein] = _is_steady(fit, tests, controls)[tests.protein]
    cells = replace(runs.cells, value=tests.value)
    return Specificity(cells, runs.bait_of_run, hit_fdr[pair_of], is_enriched[pair_of], is_steady)


def _is_steady(fit: Fit, tests: Cells, controls: Cells) -> Mask:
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
        cells=cells.followed_by(Cells.of(runs, known.bait_of_run[runs], highest[runs])),
        hit_fdr=np.pad(known.hit_fdr, (0, len(runs)), constant_values=known.is_blind),
        is_enriched=np.pad(known.is_enriched, (0, len(runs)), constant_values=True),
    )
