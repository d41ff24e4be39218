"""The cells of a design sheet, by column, before it is known what each column says."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.text.formulas import unguarded
from baitprey.io.text.rows import Rows
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels

RUN = (*columns.RUN, "label")


@dataclass(frozen=True)
class Entries:
    sheet: Sheet
    rows: Rows
    columns: Mapping[str, Labels]
    """Under distinct headers."""
    runs: Sequence[Labels]
    """What may name the runs, the likeliest first."""
    notes: tuple[str, ...] = ()

    @classmethod
    def read(cls, sheet: Sheet) -> Entries:
        rows = sheet.read(range(len(sheet.header)))
        found: dict[str, Labels] = {}
        for number, (header, cells) in enumerate(zip(sheet.header, rows.texts, strict=True), 1):
            if header or any(cells.names):
                name = unguarded(header, sheet.separator) or f"column {number}"
                texts = Labels.of(unguarded(text, sheet.separator) for text in cells.names)
                found[f"{name} ({number})" if name in found else name] = texts[cells.codes]
        entries = cls(sheet, rows, found, [])
        return replace(entries, runs=[found[header] for header in entries.headers(RUN)])

    def headers(self, names: Iterable[str]) -> list[str]:
        """The columns that have one of the names, the preferred first."""
        headers = list(self.columns)
        return [headers[at] for at in columns.find(headers, names)]

    def has(self, *names: str) -> bool:
        return all(self.headers([name]) for name in names)

    def texts(self, name: str) -> list[str]:
        """The cells of the column of this name; empty ones if there is none."""
        found = self.headers([name])
        return self.columns[found[0]].texts().tolist() if found else [""] * len(self.rows.lines)

    def only(self, kept: NDArray[np.bool_], note: str) -> Entries:
        """Some of the rows, with a note on the others. `runs` is for the caller to choose again."""
        cells = {header: Labels.of(cells[kept].texts()) for header, cells in self.columns.items()}
        rows = replace(self.rows, lines=self.rows.lines[kept])
        return Entries(self.sheet, rows, cells, [], (*self.notes, note))

    def with_columns(self, **derived: Iterable[str]) -> Entries:
        """A program's sheet with plain columns added. Those that the user added count first."""
        added = {name: Labels.of(cells) for name, cells in derived.items() if not self.has(name)}
        useful = {name: cells for name, cells in added.items() if any(cells.names)}
        return replace(self, columns={**useful, **self.columns})

    def set_aside(self, name: str) -> Entries:
        """Keep a column that means something else here than in a plain sheet, but only as text."""
        aside = self.headers([name])
        renamed = {f"{h} (as given)" if h in aside else h: c for h, c in self.columns.items()}
        return replace(self, columns=renamed)
