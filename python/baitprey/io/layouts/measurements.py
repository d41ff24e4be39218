"""What any table holds, before a design sheet makes a study of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.io.design.plan import Design
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins


@dataclass(frozen=True)
class Measurements:
    name: str
    runs: list[str]
    proteins: Proteins
    cells: Cells
    quantity: str | None
    """As the user or the header has it."""
    is_decoy: NDArray[np.bool_]
    is_contaminant: NDArray[np.bool_]
    design: Design | None = None
    """The table's own, with every run in the order of `runs`."""
    locate: Callable[[int], str] | None = None
    run_of: Callable[[str], str] = str
    """Gives the run that a whole column header stands for."""
    notes: list[str] = field(default_factory=list)
    sources: tuple[str, ...] = ()
    batches: list[str] | None = None
    """Each run's batch, where the table tells it, as of TMT plexes."""


def cells_of(by_run: NDArray[Any]) -> Cells:
    """The cells of a runs × proteins matrix that are neither zero nor missing."""
    values = by_run.ravel()
    seen = np.flatnonzero((values != 0) & ~np.isnan(values))
    run = seen // max(by_run.shape[1], 1)
    return Cells.of(run, seen - run * by_run.shape[1], values.take(seen))


def positions(picked: Sequence[int] | NDArray[Any], size: int) -> NDArray[np.int64]:
    """For each of `size` things its place among those picked, or -1."""
    places = np.full(size, -1)
    places[picked] = np.arange(len(picked))
    return places
