"""What there is to say of a table with a row for each protein. The defaults are a plain table's."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey.io.columns import key
from baitprey.io.text.rows import Row
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels

Patterns = Mapping[str, tuple[str, ...]]
LeftOut = Iterator[tuple[NDArray[np.bool_], str]]


class Header:
    """A table's header, with nothing in place of the names that are known not to be runs."""

    def __init__(self, names: Sequence[str], no_runs: Collection[int] = ()) -> None:
        self.names = ["" if at in no_runs else name for at, name in enumerate(names)]
        self.keys = set(map(key, names))
        self._text = "\n".join(self.names).casefold()

    def has(self, *parts: str) -> bool:
        return any(part in self._text for part in parts)


class RunColumn(NamedTuple):
    name: str
    at: int
    batch: str = ""
    alias: str = ""
    """A shorter name that a design may use."""


class Layout:
    name = "plain"
    program = ""
    runs: ClassVar[Patterns] = {}
    """For each quantity, patterns for a run's header, the best first. A space is any of `` ._``.

    Their groups are the fields of `RunColumn`. Without patterns, any column of numbers is a run.
    """
    signs: tuple[str, ...] = ()
    """A header that holds none of these matches no pattern."""
    marks: tuple[str, ...] = ()
    """Keys of columns that give the layout away."""
    no_runs = ""
    """A pattern for the names that are no runs, though they stand like them."""
    quantity: str | None = None
    """What the runs hold, where their headers do not say."""
    columns: ClassVar[Patterns] = {}
    """For each role the keys of its column, where they are not the usual ones."""
    has_a_row_for_each_gene = False
    repeats_protein_values = False
    """Whether a protein's values stand again in a row for each of its peptides."""

    def is_certain(self, header: Header) -> bool:
        return False

    def fit(self, header: Header) -> int:
        """How many runs there are, and two more if a mark is there too."""
        choices = (runs for kind in self.runs for runs in self.choices(header, kind))
        most = max(map(len, choices), default=0)
        return most and most + 2 * (not header.keys.isdisjoint(self.marks))

    def choices(
        self, header: Header, quantity: str, listed: Collection[str] = ()
    ) -> list[list[RunColumn]]:
        """The runs of each pattern that has any. What a design has `listed` is always a run."""
        choices = []
        for pattern in self.runs[quantity] if header.has(*self.signs) else ():
            matches = enumerate(map(compiled(pattern).fullmatch, header.names))
            runs = (RunColumn(at=at, **match.groupdict("")) for at, match in matches if match)
            choices.append([r for r in runs if r.name in listed or not self.is_no_run(r.name)])
        return list(filter(None, choices))

    def is_no_run(self, name: str) -> bool:
        return bool(compiled(self.no_runs).fullmatch(name))

    def run_of(self, name: str) -> str:
        """The run that a whole header stands for, whatever its quantity."""
        header = Header([name])
        return next((r[0].name for kind in self.runs for r in self.choices(header, kind)), name)

    def find(self, sheet: Sheet, role: str) -> int | None:
        return sheet.find(self.columns[role]) if role in self.columns else None

    def stated_quantity(self, sheet: Sheet, above: Sequence[Row]) -> str | None:
        """`above` are the rows before the header."""
        return self.quantity

    def measured(self, sheet: Sheet, values: NDArray[np.float64], kind: str | None) -> str | None:
        """What the values are, where that depends on a setting that only they show."""
        return kind

    def left_out(self, texts: Mapping[str, Labels]) -> LeftOut:
        """Rows that are no proteins of their own, each kind with the end of a sentence on it."""
        return iter(())

    def ids(self, cells: Labels) -> Labels:
        return cells


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", "[ ._]"), re.IGNORECASE)


def where(labels: Labels, pattern: str) -> NDArray[np.bool_]:
    """The rows whose whole text matches."""
    matches = map(compiled(pattern).fullmatch, labels.names.tolist())
    return np.array(list(map(bool, matches)), bool).take(labels.codes)
