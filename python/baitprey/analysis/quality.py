"""What each run says about the experiment: its depth, its bait, and its replicates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Labels, as_names
from baitprey.model.study import Study, require_study

if TYPE_CHECKING:
    from scipy.sparse import csr_array

CONTROLS = "Controls"
# A protein's mean is taken as if the study had this many more runs without it. Else, with one bait
# in half of all runs, its partners would pass for background.
EMPTY_RUNS = 6
MOST_REPLICATES = 200


def samples_of(study: Study) -> Labels:
    """For each run its set of replicates, in name order; all controls are one more, the last."""
    sets, has_controls = study.replicates, int(study.runs.is_control.any())
    codes = np.append(sets.labels.codes, len(sets))[sets.of_run]
    return Labels(codes, as_names([*sets.labels.names, *[CONTROLS][:has_controls]]))


@dataclass(frozen=True)
class Quality:
    """Measures of each run of `study`, whose runs are in name order."""

    study: Study

    @classmethod
    def of(cls, study: Study | Quality) -> Quality:
        if isinstance(study, Quality):
            return study
        require_study(study, "A check of the runs")
        return cls(study.in_name_order)

    @cached_property
    def samples(self) -> Labels:
        return samples_of(self.study)

    @cached_property
    def members(self) -> list[NDArray[np.intp]]:
        """For each sample, its runs."""
        codes = self.samples.codes
        return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])

    def replicates_of(self, run: int) -> NDArray[np.intp]:
        members: NDArray[np.intp] = self.members[self.samples.codes[run]]
        return np.delete(members, members == run)

    def _sum(self, per_cell: NDArray[Any] | None) -> NDArray[Any]:
        return np.bincount(self.study.cells.run, per_cell, len(self.study.runs))

    @cached_property
    def proteins(self) -> NDArray[np.intp]:
        return self.study.proteins_seen

    @cached_property
    def total(self) -> NDArray[np.float64]:
        return self._sum(self.study.cells.value)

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
    def _is_seen(self) -> NDArray[np.bool_]:
        return np.bincount(self.study.cells.protein, minlength=len(self.study.proteins)) > 0

    def _best_correlations(self, runs: NDArray[np.intp]) -> NDArray[np.float64]:
        values = self.matrix[runs].toarray()[:, self._is_seen]
        if values.any(axis=0).sum() < 3:
            return np.full(len(runs), np.nan)
        if self.study.quantity != "counts":
            values /= [[np.median(row[row > 0]) if row.any() else 1.0] for row in values]
        logs = np.log1p(values)
        logs -= logs.mean(axis=1, keepdims=True)
        logs /= np.maximum(np.linalg.norm(logs, axis=1, keepdims=True), 1e-9)
        correlations = logs @ logs.T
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
        unit = type(cells)(cells.run, cells.protein, excess / norms[cells.run])
        return study.with_cells(unit).to_sparse()

    def similarity(self, rows: NDArray[Any], columns: NDArray[Any]) -> NDArray[np.float64]:
        """From 0 to 1, how much of their signatures runs share: the cosine."""
        shared: NDArray[np.float64] = (self.signatures[rows] @ self.signatures[columns].T).toarray()
        return shared
