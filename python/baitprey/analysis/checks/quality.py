"""What each run says about the experiment: its depth, its bait, and its replicates."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.provenance import without_folders
from baitprey.model.arrays import Floats, Labels, Names, as_names, name_order, qualified
from baitprey.model.cells import Cells
from baitprey.model.grid import with_implied_conditions
from baitprey.model.study import Study, require_study
from baitprey.runtime.errors import import_extra
from baitprey.scores.fit import Fit, fitted

if TYPE_CHECKING:
    from scipy.sparse import csr_array

CONTROLS = "Controls"
# A protein's mean is taken as if the study had this many more runs without it. Else, with one bait
# in half of all runs, its partners would pass for background.
EMPTY_RUNS = 6
MOST_WITNESSES, NEIGHBOURS = 100, 24
# With fewer, a few partners would pass for depth.
LEAST_PROTEINS = 30

_made: WeakKeyDictionary[Study, Quality] = WeakKeyDictionary()


def members_of(labels: Labels) -> list[NDArray[np.intp]]:
    """For each name, the rows that have it."""
    ends = np.cumsum(np.bincount(labels.codes, minlength=len(labels.names)))
    return np.split(np.argsort(labels.codes, kind="stable"), ends[:-1])


def _without_folders(study: Study) -> Study:
    """Some programs name a run by its raw file's full path, and a control's bait by its run."""
    runs = study.runs
    names, baits = (as_names(map(without_folders, texts)) for texts in (runs.names, runs.baits))
    if len(set(names)) < len(names):
        names = as_names(f"{name} ({number})" for number, name in enumerate(names, 1))
    baits = np.where(runs.is_control, baits, runs.baits)
    return study.with_runs(replace(runs, names=names, baits=baits))


@dataclass(frozen=True)
class Quality:
    """Measures of each run of `study`: in name order, without folders, with implied conditions."""

    study: Study
    fit: Fit
    """The one source of depths, limits and failed runs. Its runs have their names as given."""
    order: NDArray[np.intp]
    """For each run, its place in the given study."""
    conditions: tuple[str, ...]
    """In the order of the design."""

    @classmethod
    def of(cls, study: Study) -> Quality:
        """It lives as long as the study does."""
        require_study(study, "A check of the runs")
        if study not in _made:
            shown = _without_folders(with_implied_conditions(study.in_name_order))
            order = name_order(study.runs.names)
            conditions = dict.fromkeys(shown.runs.conditions[np.argsort(order)])
            _made[study] = cls(shown, fitted(study), order, tuple(conditions))
        return _made[study]

    @property
    def noun(self) -> str:
        """What messages call a set of replicates."""
        return "sample" if self.study.runs.has_conditions else "bait"

    def controls_of(self, tests: NDArray[Any]) -> NDArray[np.intp]:
        """The controls that any of these runs is compared with."""
        replicates = self.study.replicates
        sets = replicates.of_run[tests]
        own = [c.controls for c in replicates.comparisons if np.isin(c.sets, sets).any()]
        return np.unique(np.concatenate(own))

    @cached_property
    def samples(self) -> Labels:
        """For each run its set of replicates, bait by bait; all controls are one more, the last."""
        sets, has_controls = self.study.replicates, int(self.study.runs.is_control.any())
        order = self._in_order(sets.baits, sets.conditions, sets.groups)
        codes = np.append(np.argsort(order), len(sets))[sets.of_run]
        return Labels(codes, as_names([*sets.names[order], *[CONTROLS][:has_controls]]))

    def _in_order(self, names: Names, conditions: Names, groups: Names) -> NDArray[np.intp]:
        place = {condition: at for at, condition in enumerate(("", *self.conditions))}
        keys = list(zip(names, groups, map(place.__getitem__, conditions), strict=True))
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)

    @cached_property
    def kinds(self) -> Names:
        """For each run its bait, or its kind of control: a name that it shares, and its group."""
        runs = self.study.runs
        names, groups = runs.baits[runs.is_control], runs.groups[runs.is_control]
        uses = Counter(names)
        # Many sheets call each control by its run.
        shared = Labels.of(name if uses[name] > 1 else CONTROLS for name in names)
        kinds = runs.baits.copy()
        kinds[runs.is_control] = qualified(shared.distinct(), Labels.of(groups).distinct()).texts()
        return kinds

    @cached_property
    def sets(self) -> Labels:
        """Like `samples`, with the controls apart by kind and condition."""
        runs, first = self.study.runs, len(self.study.replicates)
        kinds, conditions = self.kinds[runs.is_control], runs.conditions[runs.is_control]
        order = self._in_order(kinds, conditions, kinds)
        names = qualified(Labels.of(kinds).distinct(), Labels.of(conditions).distinct(), True)
        controls = Labels.of(names[order].texts())
        codes = self.samples.codes.copy()
        codes[np.flatnonzero(runs.is_control)[order]] = first + controls.codes
        return Labels(codes, as_names([*self.samples.names[:first], *controls.names]))

    @cached_property
    def depths(self) -> Floats:
        return self.fit.depths[self.order]

    @property
    def depths_of(self) -> dict[str, Floats]:
        """Each quantity has depths of its own."""
        depths = (measure.depths for measure in self.fit.measures)
        return dict(zip(self.measured, depths, strict=True))

    @cached_property
    def has_failed(self) -> NDArray[np.bool_]:
        return self.fit.has_failed[self.order]

    @cached_property
    def depth_ratios(self) -> Floats:
        """For each set of replicates, its depth over its controls'; NaN where that is unknown.

        It is that of the usual protein, before the fit puts a part of it down to enrichment.
        """
        sets, is_sound = self.study.replicates, ~self.has_failed
        logs = np.log(self.fit.first_measures[0].depths)
        is_used = is_sound & (sets.of_run >= 0)
        sums, sizes = (
            np.bincount(sets.of_run[is_used], w, len(sets)) for w in (logs[is_used], None)
        )
        ratios = sums / np.where(sizes, sizes, np.nan)
        for comparison in sets.comparisons:
            controls = comparison.controls[is_sound[comparison.controls]]
            can_tell = len(controls) and self.proteins.max() >= LEAST_PROTEINS
            ratios[comparison.sets] -= logs[controls].mean() if can_tell else np.nan
        return np.asarray(np.exp(ratios))

    @cached_property
    def measured(self) -> dict[str, csr_array[np.float64]]:
        """Runs × proteins of each quantity, the study's own first."""
        both = {self.study.quantity: self.study.cells}
        both |= {} if self.study.intensities is None else {"intensities": self.study.intensities}
        return {quantity: self.sparse(cells) for quantity, cells in both.items()}

    @property
    def matrix(self) -> csr_array[np.float64]:
        return self.measured[self.study.quantity]

    def sparse(self, cells: Cells, values: Floats | None = None) -> csr_array[np.float64]:
        """Cells of the study, or other values in their places, without a copy."""
        ends = np.searchsorted(cells.run, np.arange(len(self.order) + 1, dtype=np.uint32))
        places = cells.protein.view(np.int32), ends.astype(np.int32)
        matrix: csr_array[np.float64] = import_extra("scipy.sparse", "report").csr_array(
            (cells.value if values is None else values, *places), self.study.shape
        )
        return matrix

    @cached_property
    def seen(self) -> csr_array[np.bool_]:
        """Whether a run has a protein, by either quantity."""
        return reduce(operator.add, (matrix.astype(bool) for matrix in self.measured.values()))

    @cached_property
    def runs_with(self) -> NDArray[np.intp]:
        """For each protein, how many runs saw it."""
        return np.bincount(self.seen.indices, minlength=len(self.study.proteins))

    @property
    def proteins_in_all(self) -> int:
        return int(np.count_nonzero(self.runs_with))

    def evened(self, proteins: NDArray[Any]) -> Floats:
        """Runs × these proteins, as if all runs were equally deep."""
        return np.asarray(self.matrix[:, proteins].toarray() / self.depths[:, None])

    def levels(self, evened: Floats) -> Floats:
        """log2(1 + value), with intensities measured in the usual run's limit of detection."""
        unit = 1.0 if self.study.quantity == "counts" else np.median(self.fit.limits)
        return np.asarray(np.log2(1 + evened / unit))

    def value(self, run: int, protein: int) -> float:
        return float(self.matrix[run, protein]) if protein >= 0 else 0.0

    def quantiles(self, shares: Sequence[float]) -> Floats:
        """Runs × shares: the values as they were measured. NaN for an empty run."""
        cells, seen = self.study.cells, self.proteins
        logs = np.log(cells.value)
        low = logs.min(initial=0)
        span = logs.max(initial=0) - low + 1
        # One sort orders the values within each run.
        ordered = np.sort(cells.run + (logs - low) / span) - cells.run
        values = np.append(np.exp(ordered * span + low), np.nan)
        at = (np.cumsum(seen) - seen)[:, None] + np.outer(seen - 1, shares).round().astype(np.intp)
        return values[np.where(seen[:, None] > 0, at, -1)]

    @cached_property
    def witnesses(self) -> list[NDArray[np.intp]]:
        """For each sample its runs, or an even sample of very many, to compare others with."""
        return [runs[:: -(-len(runs) // MOST_WITNESSES)] for runs in members_of(self.samples)]

    def replicates_of(self, run: int | np.intp) -> NDArray[np.intp]:
        members: NDArray[np.intp] = self.witnesses[self.samples.codes[run]]
        return np.asarray(members[members != run])

    @property
    def proteins(self) -> NDArray[np.intp]:
        return self.study.proteins_seen

    @cached_property
    def total(self) -> NDArray[np.float64]:
        return np.asarray(self.matrix.sum(axis=1))

    @cached_property
    def bait_value(self) -> NDArray[np.float64]:
        """The amount of the run's own bait; NaN for a control, or if its protein is unknown."""
        cells = self.study.cells
        amounts = np.zeros(len(self.study.runs))
        own = cells[self.study.is_own(cells.run, cells.protein)]
        np.maximum.at(amounts, own.run, own.value)
        return np.where(self.study.bait_proteins >= 0, amounts, np.nan)

    @cached_property
    def agreement(self) -> NDArray[np.float64]:
        """A test run's highest Pearson correlation with a replicate; NaN if it has none.

        It is taken over log(1 + value) of all the study's proteins. Intensities are measured in
        their run's median, so that a missing value is no outlier. Of very many replicates, a run
        meets its neighbours by name.
        """
        cells, sample, count = self.study.cells, self.samples.codes, self.proteins_in_all
        unit = 1 if self.study.quantity == "counts" else self.quantiles([0.5])[cells.run, 0]
        logs = self.sparse(cells, np.log1p(cells.value / unit))
        sums, best = np.asarray(logs.sum(axis=1)), np.full(len(sample), np.nan)
        norms = np.sqrt(np.maximum(logs.power(2).sum(axis=1) - sums**2 / count, 1e-18))
        tests = np.argsort(sample, kind="stable")[: (~self.study.runs.is_control).sum()]
        for shift in range(1, min(self.study.replicates.sizes.max(), NEIGHBOURS + 1)):
            a, b = ends = np.array([tests[:-shift], tests[shift:]])
            a, b = ends[:, (sample[a] == sample[b]) & (self.proteins[ends].max(axis=0) > 2)]
            products = logs[a].multiply(logs[b]).sum(axis=1) - sums[a] * sums[b] / count
            for runs in (a, b):
                best[runs] = np.fmax(best[runs], (products / norms[a] / norms[b]).clip(-1, 1))
        return best

    @cached_property
    def signatures(self) -> csr_array[np.float64]:
        """What sets each run apart, as unit rows: √share beyond twice the protein's mean √share.

        Plain correlations are high between any two pull-downs, because most of each is background.
        """
        cells = self.study.cells
        roots = self.sparse(cells, np.sqrt(cells.value / np.repeat(self.total, self.proteins)))
        roots.data -= (2 * roots.sum(axis=0) / (len(self.order) + EMPTY_RUNS))[cells.protein]
        excess = roots.maximum(0)
        excess.data /= np.repeat(np.sqrt(excess.power(2).sum(axis=1)), np.diff(excess.indptr))
        return excess

    def similarity(self, rows: NDArray[Any], columns: NDArray[Any]) -> NDArray[np.float64]:
        """From 0 to 1, how much of their signatures runs share: the cosine."""
        shared: NDArray[np.float64] = (self.signatures[rows] @ self.signatures[columns].T).toarray()
        return shared
