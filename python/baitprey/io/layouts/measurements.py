"""What any table holds, before a design sheet makes a study of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.io.design.plan import Design
from baitprey.io.design.sheet import DesignSheet
from baitprey.io.text.sheet import Sheet
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.notes import Note


@dataclass(frozen=True)
class Request:
    """What the user said of a table."""

    quantity: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """The names of columns, by their role."""
    tab: str | None = None
    design: DesignSheet | None = None
    """It shows which columns are runs, and which way round a matrix is."""
    skip_unlisted: bool = False
    is_borrowed: bool = False
    """Whether this was said of another table, so that what does not apply is no error."""
    keeps_both: bool = False
    """Whether to read the intensities beside counts."""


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
    program: str = ""
    beside: dict[str, Cells] = field(default_factory=dict)
    """Further values of the same runs and proteins, as they stand, by their quantity."""


def unrecognised(sheet: Sheet, missing: str) -> BaitpreyError:
    return sheet.error(
        f"cannot tell which column holds {missing}. The columns are {sheet.listed_columns()}. "
        "Name them run, bait, prey and count (or intensity) for one value a row, or protein and "
        "then one for each run; or say which is which, as in --column prey=NAME --column run=NAME "
        '--column value=NAME (in Python, columns={"prey": NAME}).'
    )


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


def read_beside(
    sheet: Sheet, kind: str, columns: Sequence[int | None], lines: NDArray[Any]
) -> NDArray[np.float64] | None:
    """Some lines of a further quantity's columns. The table can be read without them."""
    try:
        if None in columns:
            raise sheet.error("some runs have no such column.")
        rows = sheet.read([], [at for at in columns if at is not None])
    except BaitpreyError as error:
        sheet.notes.append(Note(f"Left out the {kind}. {error}", "warning"))
        return None
    return rows.values[np.searchsorted(rows.lines, lines)]
