"""What the bait–prey scores share: their rows, control groups, the FDR and the order of rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.arrays import Floats, Labels, as_names, name_order
from baitprey.model.cells import Cells
from baitprey.model.study import Study
from baitprey.model.table import Column, Table
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.progress import Job


@dataclass(frozen=True)
class Spokes:
    """The bait–prey pairs that have a cell in a test run, sorted by bait number and prey."""

    study: Study
    bait_of_run: Labels
    """Baits are numbered by their first test run; a control's code has no meaning."""
    replicates: NDArray[np.intp]
    """For each bait, its number of runs."""
    cells: Cells
    """The cells of the test runs."""
    control_cells: Cells
    pair_of_cell: NDArray[np.intp]
    bait: NDArray[np.uint32]
    prey: NDArray[np.uint32]

    @classmethod
    def of(cls, study: Study, cells: Cells | None = None) -> Spokes:
        cells = study.cells if cells is None else cells
        is_test = ~study.runs.is_control
        baits = Labels.of(study.runs.baits[is_test])
        bait_of_run = np.zeros(len(is_test), np.uint32)
        bait_of_run[is_test] = baits.codes
        in_test = is_test[cells.run]
        cells, control_cells = cells[in_test], cells[~in_test]
        keys = bait_of_run[cells.run].astype(np.int64) << 32 | cells.protein
        keys, pair_of_cell = np.unique(keys, return_inverse=True)
        return cls(
            study,
            Labels(bait_of_run, baits.names),
            np.bincount(baits.codes),
            cells,
            control_cells,
            pair_of_cell,
            (keys >> 32).astype(np.uint32),
            keys.astype(np.uint32),
        )

    def __len__(self) -> int:
        return len(self.prey)

    @cached_property
    def is_bait(self) -> NDArray[np.bool_]:
        """For each pair, whether the prey is the bait's own protein."""
        is_bait = np.zeros(len(self), bool)
        is_bait[self.pair_of_cell[self.study.is_own(self.cells.run, self.cells.protein)]] = True
        return is_bait

    def sum(self, per_cell: NDArray[Any]) -> NDArray[np.float64]:
        """For each pair, the sum over its cells."""
        return np.bincount(self.pair_of_cell, per_cell, len(self)).astype(np.float64, copy=False)

    def replicate_values(self, run_order: NDArray[np.intp] | None = None) -> Floats:
        """The values of all replicates, 0 where absent, pair after pair."""
        runs = np.arange(len(self.study.runs)) if run_order is None else run_order
        runs = runs[~self.study.runs.is_control[runs]]
        runs = runs[np.argsort(self.bait_of_run.codes[runs], kind="stable")]
        first_run = np.cumsum(self.replicates) - self.replicates
        place = np.zeros(len(self.study.runs), np.intp)
        place[runs] = np.arange(len(runs)) - np.repeat(first_run, self.replicates)
        widths = self.replicates[self.bait]
        first_value = np.cumsum(widths) - widths
        values = np.zeros(widths.sum())
        values[first_value[self.pair_of_cell] + place[self.cells.run]] = self.cells.value
        return values

    def control_values(self, run_order: NDArray[np.intp] | None = None) -> Floats:
        """Proteins × controls, 0 where absent."""
        runs = np.arange(len(self.study.runs)) if run_order is None else run_order
        runs = runs[self.study.runs.is_control[runs]]
        place = np.zeros(len(self.study.runs), np.intp)
        place[runs] = np.arange(len(runs))
        values = np.zeros((len(self.study.proteins), len(runs)))
        cells = self.control_cells
        values[cells.protein, place[cells.run]] = cells.value
        return values

    def names(self) -> dict[str, Column]:
        proteins = self.study.proteins
        return {
            "Bait": Labels(self.bait, self.bait_of_run.names),
            "Prey": Labels(self.prey, proteins.ids),
            "PreyGene": Labels(self.prey, proteins.genes),
        }

    def table(self, **scores: Column) -> Table:
        """``Bait, Prey, PreyGene``, the given columns, and ``IsBait``."""
        return Table({**self.names(), **scores, "IsBait": self.is_bait})


def joined_values(
    values: Floats, widths: NDArray[Any] | None, job: Job, decimals: int | None = None
) -> Labels:
    """Lists such as ``3|0|5``: the rows of a matrix, or consecutive values of the given widths."""
    ends = np.cumsum(np.full(*values.shape) if widths is None else widths, dtype=np.uint64)
    codes, names = _core.join_values(values.ravel(), ends, decimals, job)
    return Labels(codes, as_names(names))


def by_control_group(study: Study, score: Callable[[Study], Table]) -> Table:
    """Score each group of runs against its own controls, and stack the tables."""
    runs = study.runs
    groups = sorted(set(runs.groups[~runs.is_control]))
    if not any(runs.groups):
        return score(study)
    tables = []
    for group in groups:
        members = (runs.groups == group) | (runs.is_control & (runs.groups == ""))
        if not runs.is_control[members].any():
            label = f"Group {group!r} has" if group else "The test runs without a group have"
            raise BaitpreyError(
                f"{label} no control run. Give some controls that group in the design, "
                "or leave their group empty so that they serve every group."
            )
        table = score(study.select_runs(members))
        names = np.array([group], dtype=object)
        tables.append(table.with_columns(Group=Labels(np.zeros(len(table), np.uint32), names)))
    return Table.concatenate(tables)


def bayesian_fdr(
    probability: NDArray[np.float64], *, inclusive: bool = True
) -> NDArray[np.float64]:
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

    def rank(labels: Labels) -> NDArray[Any]:
        # The smallest integer type gets NumPy's radix sort.
        order = name_order(labels.names)
        names = labels.names[order]
        ranks = np.empty(len(order), np.min_scalar_type(len(order)))
        ranks[order] = np.cumsum(np.append(False, names[1:] != names[:-1]))[: len(order)]
        return ranks.take(labels.codes)

    keys = [rank(table.labels(name)) for name in ("Bait", "Group") if name in table.columns]
    keys += [-table.numbers(score) for score in scores] + [rank(table.labels("Prey"))]
    return table.take(np.lexsort(keys[::-1]))
