"""Rows and cells, and what every origin of a table has to give of them."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey.io.text.numbers import is_value
from baitprey.model.arrays import Labels
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.notes import Note

MOST_COLUMNS = 200_000
MOST_CELLS = 10**9
HEAD_ROWS = 60

FOOT = re.compile(r"((grand |column )?totals?|sum(me)?|gesamt|end of file):?", re.IGNORECASE)
_GUARD = r"^'(?='*[=+\-@].)"


class Row(NamedTuple):
    line: int
    end: int
    """Where the next row starts."""
    cells: list[str]
    is_remark: bool = False

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Rows:
    lines: NDArray[np.uint32]
    texts: list[Labels]
    numbers: NDArray[np.float64]
    """Rows × columns, NaN where a value is missing."""

    @property
    def values(self) -> NDArray[np.float64]:
        """The numbers as measurements: what is missing was not seen, and is 0."""
        missing = np.isnan(self.numbers)
        return np.where(missing, 0, self.numbers) if missing.any() else self.numbers

    @classmethod
    def joined(cls, parts: Sequence[Rows]) -> Rows:
        """A text can then have several codes, until rows are picked."""
        return cls(
            np.concatenate([part.lines for part in parts]),
            list(map(Labels.joined, zip(*(part.texts for part in parts), strict=True))),
            np.concatenate([part.numbers for part in parts]),
        )

    def __getitem__(self, rows: Any) -> Rows:
        texts = [compact(labels[rows]) for labels in self.texts]
        return Rows(self.lines[rows], texts, self.numbers[rows])


@dataclass(frozen=True)
class Cut:
    """Rows whose columns of numbers may still hold text."""

    rows: Rows
    odd_places: NDArray[np.intp]
    """Where such text stands, counting the numbers row after row."""
    odd_texts: Labels
    comments: tuple[int, int] = (0, 0)
    """How many were passed over, and the line of the first."""


@dataclass
class Grid(ABC):
    """The cells of a file or a DataFrame, before it is known which row is the header."""

    name: str
    unit: str = "row"
    separator: str = "\t"
    decimal_mark: str | None = "."
    head: list[Row] = field(default_factory=list)
    """The first rows that are not blank."""
    notes: list[str] = field(default_factory=list)

    def where(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def error(self, message: str, line: int | None = None) -> BaitpreyError:
        return BaitpreyError(f"{self.name if line is None else self.where(line)}: {message}")

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(Note(sentence))

    @abstractmethod
    def cut(
        self, start: Row, header: Sequence[str], texts: Sequence[int | None], numbers: Sequence[int]
    ) -> Cut:
        """Some columns of the rows after `start`. Texts are numbered as they first appear."""

    def parts(
        self, start: Row, header: Sequence[str], texts: Sequence[int | None], numbers: Sequence[int]
    ) -> Iterator[Cut]:
        """As `cut`, in as many parts as save memory. Their texts may be numbered in any way."""
        yield self.cut(start, header, texts, numbers)

    @abstractmethod
    def all_rows(self) -> list[Row]: ...

    def drop_repeats_of(self, header: Row) -> list[int]:
        """Files that were joined end to end repeat their header. Gives the repeats' lines."""
        return []

    def _check_width(self, width: int) -> None:
        if width > MOST_COLUMNS:
            raise self.error(f"the table has more than the limit of {MOST_COLUMNS:,} columns.")

    def _drops_foot(self, cells: Sequence[str]) -> bool:
        """Whether the last row holds totals or only marks the end, which is then noted."""
        label, *rest = [cell for cell in cells if cell] or [""]
        if not FOOT.fullmatch(label) or not all(map(is_value, rest)):
            return False
        self.note(f'Left out 1 row at the end of {self.name}: "{label}".')
        return True


def first_rows_of(labels: Labels) -> NDArray[np.intp]:
    """For each name the first row that holds it; the number of rows if none does."""
    first = np.full(len(labels.names), len(labels))
    first[labels.codes[::-1].astype(np.intp)] = np.arange(len(labels) - 1, -1, -1)
    return first


def compact(labels: Labels) -> Labels:
    """The same column with each text that it holds once, numbered as they first appear.

    >>> compact(Labels(np.array([2, 0, 3]), np.array(list("abca"), object))).codes.tolist()
    [0, 1, 1]
    """
    if len(labels.names) == 1 and len(labels):
        return Labels(np.zeros(len(labels), np.uint32), labels.names)
    first = first_rows_of(labels)
    used = np.argsort(first)[: np.count_nonzero(first < len(labels))]
    distinct = Labels.of(labels.names[used].tolist())
    codes = np.zeros(len(first), np.uint32)
    codes[used] = distinct.codes
    return Labels(codes.take(labels.codes), distinct.names)


def unguarded(text: str, separator: str) -> str:
    """A cell without the apostrophe that our CSV puts before what would pass for a formula.

    Excel may have saved the file with semicolons since.

    >>> unguarded("'+dox", ","), unguarded("'a", ","), unguarded("'+dox", "\\t")
    ('+dox', "'a", "'+dox")
    """
    return re.sub(_GUARD, "", text) if separator in ",;" and "'" in text else text
