"""The one table reader: opens a table of any origin, and finds its header and its columns."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.io.columns import find, key
from baitprey.io.text.delimited import Delimited
from baitprey.io.text.files import PACKED, PathLike, as_path, load, opens_with, tidy_text
from baitprey.io.text.numbers import UnreadableNumberError, interpret, is_number, is_value
from baitprey.io.text.rows import Cut, Grid, Row, Rows, first_rows_of
from baitprey.model.arrays import Labels
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import counted, some_of

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "PathLike | pd.DataFrame"

_MOST_HEADINGS = 20
_PARQUET = b"PAR1"


class Sheet:
    """Say where the data start, then `read`. Rows that are passed over are counted in `notes`."""

    def __init__(self, grid: Grid, sources: tuple[str, ...] = (), tabs: Sequence[str] = ()) -> None:
        self.name, self.sources, self.notes = grid.name, sources, grid.notes
        self.separator, self.decimal_mark = grid.separator, grid.decimal_mark
        self.unit, self.where, self.error = grid.unit, grid.where, grid.error
        self.tabs = tabs
        """In a workbook its own name, and then those of the other sheets."""
        self.has_lists = False
        """Whether a cell may list a number for each member of a group. The first is read."""
        self.header: list[str] = []
        self.head = grid.head
        """The first rows that are not blank, from where the data start once that is known."""
        self._grid, self._start = grid, Row(0, 0, [])
        self._headings: set[int] = set()
        self._repeats: list[int] = []

    @classmethod
    def open(
        cls, source: Source, label: str = "", *, tab: str | None = None, least: int = 2
    ) -> Sheet:
        """A file of text, Excel or Parquet, told apart by content, or a DataFrame.

        `label` says what is being read. Of a workbook, a tab named so comes first, or one
        named by its first word.
        """
        return next(cls.each(source, label, tab, least))

    @classmethod
    def each(
        cls, source: Source, label: str, tab: str | None, least: int = 2, last: str = "$^"
    ) -> Iterator[Sheet]:
        """As `open`, and then a workbook's other tables. `last` is a pattern for unlikely tabs."""
        if hasattr(source, "iloc") or isinstance(source, dict | list):
            from baitprey.io.text.typed import Frame

            yield cls(Frame(source, f"The {label or 'table'}"))
            return
        path = as_path(source)
        data, sources = None if opens_with(path, _PARQUET) else load(path), (str(path),)
        if data is None or data.startswith(_PARQUET):
            from baitprey.io.text.parquet import Parquet

            yield cls(Parquet(path, data), sources)
            return
        texts: Iterable[tuple[bytes, list[str]]] = [(data, [])]
        if data.startswith(PACKED):
            from baitprey.io.text.workbooks import unpack

            usual = (label.casefold(), label.casefold().partition(" ")[0])
            texts = unpack(data, path, tab, lambda n: (n not in usual, bool(re.search(last, n))))
        name = ""
        for text, tabs in texts:
            name = f"{path} (sheet {tabs[0]})" if len(tabs) > 1 else str(path)
            grid = Delimited(tidy_text(text, name), name, workbook=bool(tabs), least=least)
            yield cls(grid, sources, tabs)
        if not name:
            raise BaitpreyError(f"{path} is empty. Check the step that wrote it.")

    def title(self, column: int | None) -> str:
        return self.header[column] if column is not None and column < len(self.header) else ""

    def start_at(self, at: int, headings: Iterable[Row] = ()) -> None:
        """Take the data to start at this row of `head`. `headings` are rows above it in use."""
        if at:
            self._start = self.head[at - 1]
        self.head = [row for row in self.head[at:] if not row.is_remark]
        self._headings.update(row.line for row in headings)

    def read(
        self, texts: Sequence[int | None], numbers: Sequence[int] = (), may_be_empty: bool = False
    ) -> Rows:
        """Whole columns, by position. A text column that is None comes back empty."""
        cut = self._grid.cut(self._start, self.header, texts, numbers)
        if not len(cut.rows.lines) and not may_be_empty:
            raise self.error("there are no rows of data. Check the step that wrote it.")
        return self._interpreted(cut, numbers)

    def parts(self, texts: Sequence[int | None], numbers: Sequence[int]) -> Iterator[Rows]:
        """As `read`, in parts that fit the memory. Their texts may be numbered in any way."""
        for cut in self._grid.parts(self._start, self.header, texts, numbers):
            yield self._interpreted(cut, numbers)

    def all_rows(self) -> list[Row]:
        """Every row of data as it stands, for tables whose rows differ in length."""
        rows = self._grid.all_rows()
        return [row for row in rows if row.line > self._start.line and not row.is_remark]

    def _interpreted(self, cut: Cut, numbers: Sequence[int]) -> Rows:
        self._count_other_rows(*cut.comments)
        rows, odd = cut.rows, cut.odd_texts
        if not len(odd):
            return rows
        texts = [text.partition(";")[0] if self.has_lists else text for text in odd.names.tolist()]
        try:
            values = interpret(texts, rows.numbers, self.decimal_mark)
        except UnreadableNumberError as error:
            code, problem = error.args
            row, at = divmod(int(cut.odd_places[np.argmax(odd.codes == code)]), len(numbers))
            column = self.title(numbers[at]) or numbers[at] + 1
            message = f'"{odd.names[code][:60]}" in column {column} {problem}.'
            raise self.error(message, rows.lines[row]) from None
        rows.numbers.put(cut.odd_places, np.array(values)[odd.codes])
        return rows

    def _count_other_rows(self, comments: int, first_comment: int) -> None:
        above = (row.line for row in self._grid.head if row.line <= self._start.line)
        lines = [*{*above, *self._repeats} - self._headings]
        if count := len(lines) + comments:
            first = min(lines + [first_comment] * bool(comments))
            self._grid.note(
                f"Left out {counted(count, 'row')} of titles, comments or repeated headers "
                f"(the first: {self.where(first)})."
            )

    def other_columns(self, used: Iterable[int | None]) -> list[int]:
        """The columns that are not used, and have a name or hold something."""
        free = set(range(max(self.width, len(self.header)))).difference(used)
        return [at for at in sorted(free) if self.title(at) or self.sample(at)]

    def count_other_columns(self, used: Iterable[int | None]) -> None:
        if names := [self.label(at) for at in self.other_columns(used)]:
            count = counted(len(names), "column")
            self._grid.note(f"Left out {count} of {self.name}: {some_of(names)}.")

    def label(self, column: int) -> str:
        return self.title(column) or f"column {column + 1}"

    @property
    def usual_filled(self) -> int:
        filled = sorted(row.filled for row in self.head if not row.is_remark) or [0]
        return filled[len(filled) // 2]

    def header_row(self, known: Collection[str], least: int = 1) -> int | None:
        """Which row of `head` has the most known names, if it has at least so many."""
        # Details of the export, such as "Sample: HeLa", can stand above a table. They are short.
        usual = 0 if least > 1 else self.usual_filled
        best, found, widest, wide_rows = least - 1, None, 0, 0
        for at, row in enumerate(self.head):
            if wide_rows > _MOST_HEADINGS:
                break
            if 2 * row.filled <= usual:
                continue
            # Runs can be named by numbers, but numbers under a row as wide are data.
            if row.filled <= widest + 1 and row.filled > 2 and any(map(is_number, row.cells[:50])):
                break
            names = {key(cell) for cell in row.cells[:2000] if not cell[:1].isdigit()}
            if (count := sum(name in known for name in names)) > best:
                best, found = count, at
            wide_rows += row.filled > 2 and not row.is_remark
            widest = max(widest, 0 if row.is_remark and found != at else row.filled)
        return found

    def first_row(self, wanted: Callable[[Row], object]) -> int | None:
        """Which row of `head` is the first that is wanted and is no title or comment."""
        rows = enumerate(self.head)
        return next((at for at, row in rows if not row.is_remark and wanted(row)), None)

    def use_header(self, at: int, identifiers: Collection[str] | None = None) -> None:
        """`identifiers` are the headers under which rows are named, if R's row names can be."""
        row = self.head[at]
        self._check_no_data_above(at)
        self.start_at(at + 1, [row])
        self.header = [""] * self._has_row_names(row.cells, identifiers) + row.cells
        if self.head and _is_units(self.head[0]):
            self.start_at(1)
        if repeats := self._grid.drop_repeats_of(row):
            self._repeats = repeats
            self.head = [other for other in self.head if other.cells != row.cells]

    def skip_numbered_header(self) -> None:
        """R and pandas save a table that has no column names under V1, V2... or 0, 1..."""
        names = [cell for cell in self.head[0].cells if cell]
        styles = (("V", 1), ("X", 1), ("Column", 1), ("", 0))
        numbered = ([f"{word}{start + n}" for n in range(len(names))] for word, start in styles)
        if len(self.head) > 1 and len(names) > 1 and names in numbered:
            self.start_at(1, self.head[:1])

    def _check_no_data_above(self, at: int) -> None:
        """Sorting in a spreadsheet can leave the header among the rows."""

        def shape(row: Row) -> tuple[int, list[bool]]:
            return len(row.cells), [is_number(cell) for cell in row.cells[:20]]

        below = [shape(row) for row in self.head[at + 1 : at + 20]] if at else []
        for row in self.head[:at]:
            if row.filled > 2 and not row.is_remark and shape(row) in below and any(shape(row)[1]):
                message = "there are data above this header. Move it to the top."
                raise self.error(message, self.head[at].line)

    def _has_row_names(self, header: list[str], identifiers: Collection[str] | None) -> bool:
        """R's write.table gives its row names no header cell, so the others slip to the left."""
        rows = [row.cells for row in self.head]
        if not rows or any(len(cells) != len(header) + 1 for cells in rows):
            return False
        if not any(cells[-1] for cells in rows):
            return all(cells[0] == str(number) for number, cells in enumerate(rows, 1))
        if len({cells[0] for cells in rows}) < len(rows):
            return False
        first_is_name = identifiers is None or key(header[0]) in identifiers
        return not first_is_name or all(c[0].isdigit() or c[0] == c[1] for c in rows)

    def find(self, names: Iterable[str]) -> int | None:
        """The column that has the most preferred of the names."""
        found = find(self.header, names)
        same = [at for at in found if self.header[at] == self.header[found[0]]]
        if any(len({row.cell(at) for at in same}) > 1 for row in self.head):
            raise self.error(f'two columns are named "{self.header[same[0]]}". Rename one.')
        return found[0] if found else None

    def sample(self, column: int | None) -> list[str]:
        """The first texts of a column, without the empty ones."""
        if column is None:
            return []
        rows = (row.cells for row in self.head)
        return [cells[column] for cells in rows if column < len(cells) and cells[column]]

    def is_numeric(self, column: int) -> bool:
        texts = self.sample(column)[:20]
        return 2 * sum(map(is_value, texts)) >= len(texts)

    def margin(self, column: int, fits: Callable[[str], object]) -> int:
        """How many columns of row numbers or of nothing push a column right of its usual place."""
        return max(
            range(4), key=lambda extra: sum(map(bool, map(fits, self.sample(column + extra))))
        )

    def data_columns(self, needed: int) -> list[int]:
        """The columns without an empty margin, and without row numbers if they are one too many."""
        used = [at for at in range(self.width) if any(row.cell(at) for row in self.head)] or [0]
        first = self.sample(used[0])
        numbered = all(map(str.isdigit, first)) and len(set(first)) == len(first) > 1
        start = used[numbered and first[0] in ("0", "1") and len(used) > needed]
        return list(range(start, max(self.width, start + needed)))

    @property
    def width(self) -> int:
        return max((len(row.cells) for row in self.head), default=len(self.header))

    def listed_columns(self) -> str:
        return some_of([name for name in self.header if name] or ["none"], 30)

    def require(
        self, rows: Rows, labels: Labels, what: str, among: NDArray[np.bool_] | bool = True
    ) -> None:
        """Refuse a column that has an empty cell, in any row or among some."""
        empty = labels.names == ""
        if empty.any() and (blank := empty[labels.codes] & among).any():
            message = f"the {what} is missing. Fill it in, or remove the {self.unit}."
            raise self.error(message, rows.lines[np.argmax(blank)])

    def first_of_each(
        self,
        rows: Rows,
        labels: Labels,
        what: str,
        details: Mapping[str, Labels | NDArray[Any]],
        remedy: str = "Make them agree, or give each its own name.",
    ) -> NDArray[np.intp]:
        """The first row of each name. Later rows may only repeat its details."""
        first = first_rows_of(labels)
        earlier = first[labels.codes]
        later = np.flatnonzero(earlier != np.arange(len(labels)))
        for detail, column in details.items() if len(later) else ():
            cells = column if isinstance(column, np.ndarray) else column.codes
            differs = (cells[later] != cells[earlier[later]]).reshape(len(later), -1).any(axis=1)
            if differs.any():
                row = later[np.argmax(differs)]
                if isinstance(column, Labels):
                    detail += ' ("{}" and "{}")'.format(*column[[row, earlier[row]]].texts())
                raise self.error(
                    f"the {what} {labels.names[labels.codes[row]]} is also in {self.unit} "
                    f"{rows.lines[earlier[row]]}, and the two differ in their {detail}. {remedy}",
                    rows.lines[row],
                )
        return first


def _is_units(row: Row) -> bool:
    return all(re.fullmatch(r"-?|\[\D+\]|\(\D+\)", cell) for cell in row.cells)
