"""What the bait–prey scores share: their rows, their controls, the FDR and the order of rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model import Cells, Column, Floats, Labels, Mask, Study, Table
from baitprey.model.arrays import combined, distinct_pairs
from baitprey.model.replicates import Replicates
from baitprey.runtime import Job, some_of, warn


@dataclass(frozen=True)
class Spokes:
    """The bait–prey pairs that have a cell in a test run, sorted by bait number and prey.

    A bait here is a set of replicates: one in two conditions counts twice.
    """

    study: Study
    sets: Replicates
    cells: Cells
    """The cells of the test runs."""
    control_cells: Cells
    pair_of_cell: NDArray[np.intp]
    bait: NDArray[np.uint32]
    prey: NDArray[np.uint32]

    @classmethod
    def of(cls, study: Study, cells: Cells | None = None, *, across_groups: bool = False) -> Spokes:
        cells = study.cells if cells is None else cells
        sets = Replicates.of(study.runs, across_groups=True) if across_groups else study.replicates
        in_test = (sets.of_run >= 0)[cells.run]
        cells, control_cells = cells[in_test], cells[~in_test]
        bait, prey, pair_of_cell = distinct_pairs(sets.of_run[cells.run], cells.protein)
        return cls(study, sets, cells, control_cells, pair_of_cell, bait, prey)

    def __len__(self) -> int:
        return len(self.prey)

    @cached_property
    def is_bait(self) -> Mask:
        """For each pair, whether the prey is the bait's own protein."""
        is_bait = np.zeros(len(self), bool)
        is_bait[self.pair_of_cell[self.study.is_own(self.cells.run, self.cells.protein)]] = True
        return is_bait

    def sum(self, per_cell: NDArray[Any]) -> Floats:
        """For each pair, the sum over its cells."""
        return np.bincount(self.pair_of_cell, per_cell, len(self)).astype(np.float64, copy=False)

    def mean(self, per_cell: NDArray[Any]) -> Floats:
        """For each pair, the mean over its replicates, with 0 where absent."""
        return self.sum(per_cell) / self.sets.sizes[self.bait]

    def replicate_values(self, run_order: NDArray[np.intp] | None = None) -> Floats:
        """The values of all replicates, 0 where absent, pair after pair."""
        widths, cells = self.sets.sizes[self.bait], self.cells
        values, first_value = np.zeros(widths.sum()), np.cumsum(widths) - widths
        values[first_value[self.pair_of_cell] + self._places(run_order)[cells.run]] = cells.value
        return values

    def control_values(self, run_order: NDArray[np.intp] | None = None) -> Floats:
        """Proteins × controls, 0 where absent."""
        cells = self.control_cells
        values = np.zeros((len(self.study.proteins), self.study.runs.is_control.sum()))
        values[cells.protein, self._places(run_order)[cells.run]] = cells.value
        return values

    def _places(self, run_order: NDArray[np.intp] | None) -> NDArray[np.intp]:
        """Each run's place in its set, or among the controls."""
        runs = np.arange(len(self.study.runs)) if run_order is None else run_order
        runs = runs[np.argsort(self.sets.of_run[runs], kind="stable")]
        sets = self.sets.of_run[runs]
        return (np.arange(len(runs)) - np.searchsorted(sets, sets))[np.argsort(runs)]

    def table(self, **scores: Column) -> Table:
        """``Bait, Prey, PreyGene``, the given columns and ``IsBait``.

        ``Condition``, ``Group`` and ``Description`` are there if the study has such.
        """
        sets, proteins = self.sets, self.study.proteins
        columns: dict[str, Column] = {"Bait": Labels(self.bait, sets.baits)}
        if any(sets.conditions):
            columns["Condition"] = Labels(self.bait, sets.conditions)
        columns["Prey"] = Labels(self.prey, proteins.ids)
        columns["PreyGene"] = Labels(self.prey, proteins.genes)
        columns |= {**scores, "IsBait": self.is_bait}
        if any(sets.groups):
            columns["Group"] = Labels(self.bait, sets.groups)
        if any(proteins.descriptions):
            columns["Description"] = Labels(self.prey, proteins.descriptions)
        return Table(columns)


def by_comparison(
    study: Study,
    score: Callable[[Study], Table],
    unfit: Callable[[Study], str | None] | None = None,
) -> Table:
    """Score the runs that share their controls as a study of their own, and stack the tables.

    A part that is `unfit`, for the reason that this gives, is left out, with a warning.
    """
    replicates = study.replicates
    tables, notes = [], list(replicates.notes)
    for comparison, part in zip(replicates.comparisons, study.comparisons(), strict=True):
        if unfit and (reason := unfit(part)):
            within = f" of group {comparison.group}" if comparison.group else ""
            baits = some_of(replicates.names[comparison.sets])
            notes.append(f"Left out {baits}{within}: the method {reason}.")
            warn(notes[-1])
        else:
            tables.append(score(part))
    # A part whose runs have no condition or no group lacks that column.
    place = {"Bait": -2, "Condition": -1, "Group": 1, "Description": 2}
    names = sorted({n: n for table in tables for n in table.columns}, key=lambda n: place.get(n, 0))
    for at, table in enumerate(tables):
        blank = Labels.repeated("", len(table))
        tables[at] = replace(table, columns={n: table.columns.get(n, blank) for n in names})
    return Table.concatenate(tables).with_notes(*notes)


def bayesian_fdr(probability: Floats, *, inclusive: bool = True) -> Floats:
    """For each row, 1 − the mean of the probabilities at or above its own (or strictly above).

    >>> bayesian_fdr(np.array([0.5, 1.0, 0.0])).tolist()
    [0.25, 0.0, 0.5]
    """
    values, of_row, ties = np.unique(-probability, return_inverse=True, return_counts=True)
    false, rows = np.cumsum((1 + values) * ties), np.cumsum(ties)
    rates = false / rows
    return (rates if inclusive else np.append(0.0, rates[:-1]))[of_row]


def best_first(table: Table, *scores: str) -> Table:
    """Sort by bait, then by each score downwards, then by prey."""
    sets = combined(table.labels(n) for n in ("Bait", "Condition", "Group") if n in table.columns)
    if sets.max(initial=0) > len(table) + 2**16:
        sets = np.unique(sets, return_inverse=True)[1]
    preys = combined([table.labels("Prey")]).astype(np.uint32)
    columns = [np.ascontiguousarray(table.numbers(score), np.float64) for score in scores]
    with Job("Sorting", threads=1 if len(table) < 50_000 else None) as job:
        order = _core.best_first(sets.astype(np.uint32), columns, preys, job)
    del sets, preys, columns
    return table.take(order.view(np.intp))
