"""What each run says about the experiment: its depth, its bait, and its replicates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.provenance import without_folders
from baitprey.model.arrays import Floats, Labels, Names, as_names, name_order, qualified
from baitprey.model.cells import Cells
from baitprey.model.grid import with_implied_conditions
from baitprey.model.study import Study, require_study
from baitprey.scores.fit import fitted

if TYPE_CHECKING:
    from scipy.sparse import csr_array

CONTROLS = "Controls"
# A protein's mean is taken as if the study had this many more runs without it. Else, with one bait
# in half of all runs, its partners would pass for background.
EMPTY_RUNS = 6
MOST_REPLICATES = 100
# With fewer, a few partners would pass for depth.
LEAST_PROTEINS = 30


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
    """Measures of each run of `study`, which is `given` in name order and without folders."""

    study: Study
    given: Study
    """Its fit is the one source of depths, limits and failed runs."""
    conditions: tuple[str, ...]
    """In the order of the design, with those that its baits' names imply."""

    @classmethod
    def of(cls, study: Study | Quality) -> Quality:
        if isinstance(study, Quality):
            return study
        require_study(study, "A check of the runs")
        conditions = with_implied_conditions(study).runs.conditions
        return cls(_without_folders(study.in_name_order), study, tuple(dict.fromkeys(conditions)))

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """For each run, its place in `given`."""
        return name_order(self.given.runs.names)

    @cached_property
    def given_names(self) -> Names:
        return self.given.runs.names[self.order]

    @cached_property
    def by_condition(self) -> Quality:
        """The same runs, with any conditions split off their baits' names."""
        study = with_implied_conditions(self.study)
        return self if study is self.study else replace(self, study=study)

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
        return fitted(self.given).depths[self.order]

    @property
    def depths_of(self) -> dict[str, Floats]:
        """Each quantity has depths of its own."""
        depths = (measure.depths for measure in fitted(self.given).measures)
        return dict(zip(self.measured, depths, strict=True))

    @cached_property
    def has_failed(self) -> NDArray[np.bool_]:
        return fitted(self.given).has_failed[self.order]

    @cached_property
    def depth_ratios(self) -> Floats:
        """For each set of replicates, its depth over its controls'; NaN where that is unknown.

        It is that of the usual protein, before the fit puts a part of it down to enrichment.
        """
        sets, is_sound = self.study.replicates, ~self.has_failed
        logs = np.log(fitted(self.given).first_measures[0].depths)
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

    @property
    def measured(self) -> dict[str, Cells]:
        """The cells of each quantity, the study's own first."""
        study = self.study
        more = {} if study.intensities is None else {"intensities": study.intensities}
        return {study.quantity: study.cells, **more}

    @cached_property
    def seen(self) -> Cells:
        """1 wherever a run has a protein, by either quantity."""
        cells, more = self.study.cells, self.study.intensities
        if more is not None:
            keys = np.union1d(*(c.run.astype(np.int64) << 32 | c.protein for c in (cells, more)))
            cells = Cells.of(keys >> 32, keys & 0xFFFFFFFF, keys)
        return replace(cells, value=np.broadcast_to(1.0, len(cells)))

    @property
    def evened(self) -> Cells:
        """The cells as they would be if all runs were equally deep."""
        cells = self.study.cells
        return replace(cells, value=cells.value / self.depths[cells.run])

    @cached_property
    def levels(self) -> Cells:
        """The evened cells as log2(1 + value), so that what was not seen is 0.

        Intensities are measured in the usual run's limit of detection.
        """
        cells, is_counts = self.evened, self.study.quantity == "counts"
        unit = 1.0 if is_counts else np.median(fitted(self.given).limits)
        return replace(cells, value=np.log2(1 + cells.value / unit))

    def dense(self, cells: Cells, proteins: NDArray[Any]) -> Floats:
        """Runs × the given proteins, which must be distinct."""
        column = np.full(len(self.study.proteins), -1)
        column[proteins] = np.arange(len(proteins))
        cells = cells[column[cells.protein] >= 0]
        matrix = np.zeros((len(self.study.runs), len(proteins)))
        matrix[cells.run, column[cells.protein]] = cells.value
        return matrix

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
    def members(self) -> list[NDArray[np.intp]]:
        """For each sample, its runs."""
        return members_of(self.samples)

    @cached_property
    def witnesses(self) -> list[NDArray[np.intp]]:
        """For each sample its runs, or an even sample of very many, to compare others with."""
        return [runs[:: -(-len(runs) // MOST_REPLICATES)] for runs in self.members]

    def replicates_of(self, run: int | np.intp) -> NDArray[np.intp]:
        members: NDArray[np.intp] = self.witnesses[self.samples.codes[run]]
        return np.asarray(members[members != run])

    @cached_property
    def proteins(self) -> NDArray[np.intp]:
        return self.study.proteins_seen

    @cached_property
    def total(self) -> NDArray[np.float64]:
        cells = self.study.cells
        return np.bincount(cells.run, cells.value, len(self.study.runs)).astype(float)

    @cached_property
    def bait_value(self) -> NDArray[np.float64]:
        """The amount of the run's own bait; NaN for a control, or if its protein is unknown."""
        cells = self.study.cells
        amounts = np.zeros(len(self.study.runs))
        own = cells[self.study.is_own(cells.run, cells.protein)]
        np.maximum.at(amounts, own.run, own.value)
        return np.where(self.study.bait_proteins >= 0, amounts, np.nan)

    @cached_property
    def matrix(self) -> csr_array[np.float64]:
        return self.study.to_sparse()

    @cached_property
    def agreement(self) -> NDArray[np.float64]:
        """A test run's highest Pearson correlation with a replicate; NaN if it has none.

        It is taken over log(1 + value) of all the study's proteins. Intensities are
        measured in their run's median, so that a missing value is no outlier.
        """
        best = np.full(len(self.study.runs), np.nan)
        for runs in self.members:
            if len(runs) < 2 or self.study.runs.is_control[runs[0]]:
                continue
            for batch in np.array_split(runs, -(-len(runs) // MOST_REPLICATES)):
                best[batch] = self._best_correlations(batch)
        return best

    @cached_property
    def proteins_in_all(self) -> int:
        return int(np.count_nonzero(np.bincount(self.seen.protein)))

    def _best_correlations(self, runs: NDArray[np.intp]) -> NDArray[np.float64]:
        matrix = self.matrix
        parts = [slice(*matrix.indptr[run : run + 2]) for run in runs]
        seen = np.unique(np.concatenate([matrix.indices[part] for part in parts]))
        if len(seen) < 3:
            return np.full(len(runs), np.nan)
        logs = np.zeros((len(runs), len(seen)))
        for row, part in zip(logs, parts, strict=True):
            values = matrix.data[part]
            unit = 1.0 if self.study.quantity == "counts" or not len(values) else np.median(values)
            row[np.searchsorted(seen, matrix.indices[part])] = np.log1p(values / unit)
        # The proteins that none of them saw count too, as zeros.
        sums = logs.sum(axis=1)
        products = logs @ logs.T - np.outer(sums, sums) / self.proteins_in_all
        norms = np.sqrt(np.maximum(products.diagonal(), 1e-18))
        correlations = (products / np.outer(norms, norms)).clip(-1, 1)
        np.fill_diagonal(correlations, -1.0)
        best: NDArray[np.float64] = correlations.max(axis=1)
        return best

    @cached_property
    def signatures(self) -> csr_array[np.float64]:
        """What sets each run apart, as unit rows: √share beyond twice the protein's mean √share.

        Plain correlations are high between any two pull-downs, because most of each is background.
        """
        study, cells = self.study, self.study.cells
        root = np.sqrt(cells.value / self.total[cells.run])
        mean = np.bincount(cells.protein, root) / (len(study.runs) + EMPTY_RUNS)
        excess = root - 2 * mean[cells.protein]
        cells, excess = cells[excess > 0], excess[excess > 0]
        norms = np.sqrt(np.bincount(cells.run, excess**2))
        unit = Cells(cells.run, cells.protein, excess / norms[cells.run])
        return study.with_cells(unit).to_sparse()

    def similarity(self, rows: NDArray[Any], columns: NDArray[Any]) -> NDArray[np.float64]:
        """From 0 to 1, how much of their signatures runs share: the cosine."""
        shared: NDArray[np.float64] = (self.signatures[rows] @ self.signatures[columns].T).toarray()
        return shared
