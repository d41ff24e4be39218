"""A study as the pair scores see it: test runs only, and a protein for every bait."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from baitprey.model import Cells, Column, Field, Labels, Proteins, Study, Table
from baitprey.model.arrays import name_order

PAIR_FDR = Field(
    "FDR", "The false share of the pairs with such an FDR; 1 marks background.", "rate"
)


@dataclass(frozen=True)
class Purifications:
    """Runs, proteins and cells are in name order, so ties and sums ignore the input's order."""

    cells: Cells
    bait_of_run: NDArray[np.uint32]
    runs: list[str]
    proteins: Proteins
    controls: Cells
    """Runs are numbered among the controls alone."""

    @classmethod
    def of(cls, study: Study) -> Self:
        by_name, known = name_order(study.runs.names), study.proteins
        is_control = study.runs.is_control[by_name]
        tests, controls = by_name[~is_control], by_name[is_control]
        runs, baits = study.runs[tests], study.bait_proteins[tests]
        # A bait that matches no protein gets an entry of its own.
        strangers = Labels.of(runs.bait_names[baits < 0])
        baits[baits < 0] = len(known) + strangers.codes
        proteins = known.followed_by(Proteins.of(strangers.names))
        order = name_order(proteins.ids)
        place = np.argsort(order).astype(np.uint32)

        run_at = np.argsort(np.append(tests, controls)).astype(np.uint32)
        cells = study.cells.sorted_as(run_at, place)
        end = cells.run.searchsorted(first := np.uint32(len(tests)))
        of_controls = replace(cells[end:], run=cells.run[end:] - first)
        return cls(cells[:end], place[baits], runs.names.tolist(), proteins[order], of_controls)

    @property
    def ids(self) -> list[str]:
        return list(self.proteins.ids)


def pair_table(
    proteins: Proteins,
    a: NDArray[Any],
    b: NDArray[Any],
    score: NDArray[Any],
    standard_error: NDArray[Any] | None = None,
) -> Table:
    columns: dict[str, Column] = {
        "ProteinA": Labels(a, proteins.ids),
        "ProteinB": Labels(b, proteins.ids),
        "GeneA": Labels(a, proteins.genes),
        "GeneB": Labels(b, proteins.genes),
        "Score": score,
    }
    if standard_error is not None:
        columns["StandardError"] = standard_error
    return Table(columns, categorical=True)
