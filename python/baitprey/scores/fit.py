"""The one model, fitted once for a study. Partners, contrasts, pairs and checks all read it.

`docs/methods/model.md` explains it, and `rust/core/src/fit` does the work.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model import Cells, Floats, Labels, Study
from baitprey.model.arrays import name_order
from baitprey.runtime import Job, Note, some_of, whole_number
from baitprey.runtime.progress import MOST_THREADS
from baitprey.scores import needs
from baitprey.scores.measure import FAILED_WEIGHT, Measure, run_weights
from baitprey.scores.rates import CUTOFF, step_up
from baitprey.scores.spokes import Spokes

_fits: WeakKeyDictionary[Study, Fit] = WeakKeyDictionary()


def fitted(study: Study, threads: int | None = None) -> Fit:
    """The study's fit, which lives as long as it does."""
    if study not in _fits:
        _fits[study] = Fit.of(study)
    if threads is not None:
        _fits[study].threads = whole_number("threads", threads, most=MOST_THREADS)
    return _fits[study]


class Pairs(NamedTuple):
    """The sets of replicates and their preys, as the core takes them."""

    set_of_run: list[int]
    bait_of_set: list[int]
    own_of_set: list[int]
    starts: NDArray[np.uintp]
    preys: NDArray[np.uint32]


class Enrichment(NamedTuple):
    """One quantity's tests of the pairs, and then of the sets. `fit/partners.rs` explains them."""

    level: Floats
    background: Floats
    scatter: Floats
    plain: Floats
    score: Floats
    scale: Floats
    unrelated: Floats


def combined(scores: Sequence[Floats]) -> Floats:
    """The mean normal score of the quantities. They share their spectra, so two are not surer."""
    return (scores[0] + scores[1]) / 2 if len(scores) > 1 else scores[0]


@dataclass
class Fit:
    """Each part is worked out when it is first asked for."""

    study: Study
    """In name order, which is that of `measures` and of everything about pairs."""
    as_given: NDArray[np.intp]
    """Takes runs back to the user's order, which is that of depths, limits and weights."""
    threads: int | None = None
    core: Any = _core

    @classmethod
    def of(cls, study: Study, core: Any = _core) -> Fit:
        """A fit of its own. The reference stands in for the `core`."""
        return cls(study.in_name_order, np.argsort(name_order(study.runs.names)), core=core)

    @cached_property
    def first_measures(self) -> list[Measure]:
        """The study's own quantity, and then its intensities if it has those as well."""
        study = self.study
        both = [study]
        if study.intensities is not None:
            other, sets = study.with_cells(study.intensities, "intensities"), study.replicates
            sides = *sets.members, *(comparison.controls for comparison in sets.comparisons)
            # A side that was counted but never quantified would seem to hold nothing.
            if all(other.proteins_seen[r].any() or not study.proteins_seen[r].any() for r in sides):
                both.append(other)
        return list(map(Measure.of, both))

    @cached_property
    def measures(self) -> list[Measure]:
        """With each set's depth put right against its controls."""
        if not self.study.runs.is_control.any() or not self.has_background:
            return self.first_measures
        of_run = self.study.replicates.of_run
        return [
            replace(measure, depths=measure.depths * np.append(found.scale, 1)[of_run])
            for measure, found in zip(self.first_measures, self.enrichments, strict=True)
        ]

    @property
    def depths(self) -> Floats:
        return self.measures[0].depths[self.as_given]

    @property
    def limits(self) -> Floats:
        """As measured; 0 for counts."""
        return self.first_measures[0].limits[self.as_given]

    @property
    def weights(self) -> Floats:
        return self.first_measures[0].weights[self.as_given]

    @property
    def has_failed(self) -> NDArray[np.bool_]:
        return self.weights < FAILED_WEIGHT

    @cached_property
    def has_background(self) -> bool:
        return needs.background(self.study, {}) is None

    @cached_property
    def spokes(self) -> Spokes:
        """The pairs that either quantity saw."""
        cells, more = self.study.cells, self.study.intensities
        if more is not None and len(self.first_measures) > 1:
            cells = Cells.of(
                np.append(cells.run, more.run),
                np.append(cells.protein, more.protein),
                np.pad(cells.value, (0, len(more))),
            )
        return Spokes.of(self.study, cells)

    @cached_property
    def own_proteins(self) -> list[int]:
        """For each set, its bait's protein; -1 if there is none."""
        own = np.empty(len(self.study.replicates) + 1, np.intp)
        own[self.study.replicates.of_run] = self.study.bait_proteins
        return list(own[:-1].tolist())

    @cached_property
    def pairs(self) -> Pairs:
        sets = self.study.replicates
        starts = np.searchsorted(self.spokes.bait, np.arange(len(sets) + 1)).astype(np.uintp)
        baits = Labels.of(sets.baits).codes.tolist()
        return Pairs(sets.of_run.tolist(), baits, self.own_proteins, starts, self.spokes.prey)

    @cached_property
    def enrichments(self) -> list[Enrichment]:
        """The study must have a background."""
        comparisons = self.study.replicates.comparisons
        sets = [(c.sets.tolist(), c.controls.tolist()) for c in comparisons]
        found = []
        for measure in self.first_measures:
            with Job("Partners", self.threads) as job:
                of_pairs, of_sets = self.core.enrich(measure, self.pairs, sets, job)
            found.append(Enrichment(*of_pairs, *of_sets))
        return found

    @cached_property
    def by_chance(self) -> Floats:
        """For each pair, how many background proteins are expected to be as enriched.

        A faint prey can hardly be a hit. So it counts as part of a test, and needs as much more
        evidence (Genovese et al., Biometrika 93:509, 2006).
        """
        scores, sets = combined([found.score for found in self.enrichments]), self.spokes.bait
        weights = combined([-np.expm1(-found.level) for found in self.enrichments])
        # The prey that set the depth has no change but for rounding.
        false, is_up = np.full(len(scores), np.inf), scores > 1e-9
        tests = np.bincount(sets, weights)[sets[is_up]] / weights[is_up]
        false[is_up] = _core.normal_tails(scores[is_up]) / 2 * tests
        return false

    @property
    def p_values(self) -> Floats:
        return _core.normal_tails(combined([found.plain for found in self.enrichments]))

    @cached_property
    def fdr(self) -> Floats:
        """Of each pair, within its set's list. It is never surer than the plain test."""
        return np.maximum(step_up(self.by_chance, self.pairs.starts.tolist()), self.p_values)

    @cached_property
    def is_hit(self) -> NDArray[np.bool_]:
        return (self.fdr <= CUTOFF) & ~self.spokes.is_bait

    def amounts(self, quantity: int = 0) -> tuple[Floats, Floats]:
        """Each pair's value with the bait and without it."""
        measure, found = self.first_measures[quantity], self.enrichments[quantity]
        return measure.amounts(found.level), measure.amounts(found.background)

    def methods(self) -> Iterator[str]:
        """What every test shares, for a manuscript."""
        quantities = " and ".join("counts" if m.counts else "intensities" for m in self.measures)
        batches = ", within batches" * (len(set(self.study.runs.batches)) > 1)
        yield (
            "Runs were brought to one depth by the ratios of their background proteins, and the "
            f"logarithms of the {quantities} were compared by a moderated t-test (Smyth 2004)"
            f"{batches}."
        )
        if not self.measures[-1].counts:
            yield "A missing intensity was taken as lying below its run's detection limit."
        if len(self.measures) > 1:
            yield "The normal scores of the two tests were averaged."

    def failures(self) -> Iterator[Note]:
        """Warnings that name the runs which count for little or nothing."""
        names, seen = self.study.runs.names, self.study.proteins_seen
        if not (has_failed := self.first_measures[0].weights < FAILED_WEIGHT).any():
            return
        is_empty = run_weights(self.study) < FAILED_WEIGHT
        if len(runs := names[is_empty]):
            named = some_of(f"{run} ({n:,})" for run, n in zip(runs, seen[is_empty], strict=True))
            text = (
                f"Far fewer proteins were seen in {named} than in comparable runs, so little or "
                "no weight was given to what is there. Check whether the run failed."
            )
            yield Note(text, "warning", runs=tuple(runs))
        if len(runs := names[has_failed & ~is_empty]):
            text = (
                f"The pull-down failed in {some_of(runs)}, which has under a tenth of its "
                "replicates' bait. It was left out."
            )
            yield Note(text, "warning", runs=tuple(runs))
