"""What a layout is asked for, and what it hands on: any table's values, before they are a study."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from baitprey.io.design.plan import Design
from baitprey.io.design.sheet import DesignSheet
from baitprey.io.layouts.quantity import check_choice
from baitprey.io.text import Sheet
from baitprey.model import Cells, Floats, Mask, Proteins
from baitprey.model.arrays import listed
from baitprey.runtime import BaitpreyError, Note


@dataclass(frozen=True)
class Request:
    """The options of `baitprey.read`."""

    design: DesignSheet | None = None
    """It shows which columns are runs, and which way round a matrix is."""
    control_baits: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    quantity: str | None = None
    sheet: str | None = None
    skip_unlisted: bool = False
    keep_contaminants: bool = False
    keep_decoys: bool = False
    keeps_both: bool = False
    """Whether counts bring their intensities."""
    is_borrowed: bool = False
    """Whether this was said of another table, so that what does not apply is no error."""

    @classmethod
    def of(cls, design: Any, control_baits: Any = (), columns: Any = None, **options: Any) -> Self:
        check_choice(quantity := options.get("quantity"))
        opened = None if design is None else DesignSheet(design)
        return cls(opened, listed(control_baits), columns or {}, keeps_both=not quantity, **options)


@dataclass(frozen=True)
class Measurements:
    name: str
    runs: list[str]
    proteins: Proteins
    cells: Cells
    quantity: str | None
    """As the user or the header has it."""
    flags: Mask
    """Two rows: which proteins are decoys, and which are contaminants."""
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
    beside: Mapping[str, Cells] = field(default_factory=dict)
    """The same runs' ``intensities`` and ``ibaq``, as they stand."""


class Layout(ABC):
    """A table whose first rows have shown which column holds what."""

    sheet: Sheet
    fit: tuple[bool, bool]
    """Whether it has the runs that are asked for, and whether it says that it lists proteins."""

    @abstractmethod
    def measurements(self) -> Measurements: ...

    def _further(self, kind: str, columns: Sequence[Any], lines: NDArray[Any]) -> Floats | None:
        """Some lines of columns that the study can do without, so that a fault is only noted."""
        try:
            if None in columns:
                raise self.sheet.error("some runs have no such column.")
            rows = self.sheet.read([], columns)
        except BaitpreyError as error:
            self.sheet.notes.append(Note(f"Left out the {kind}. {error}", "warning"))
            return None
        is_whole = len(lines) == len(rows.lines)
        return rows.numbers if is_whole else rows.numbers[np.searchsorted(rows.lines, lines)]


def unrecognised(sheet: Sheet, missing: str) -> BaitpreyError:
    return sheet.error(
        f"cannot tell which column holds {missing}. The columns are {sheet.listed_columns()}. "
        "Name them run, bait, prey and count (or intensity) for one value a row, or protein and "
        "then one for each run; or say which is which, as in --column prey=NAME --column run=NAME "
        '--column value=NAME (in Python, columns={"prey": NAME}).'
    )
