"""A table of any origin: its first rows, its header, and then whole columns."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey.io.columns import find, key
from baitprey.io.text.numbers import interpret, is_number, is_value
from baitprey.model import Floats, Labels, Mask, Places
from baitprey.runtime import BaitpreyError, counted, some_of

MOST_COLUMNS = 200_000
HEAD_ROWS = 60
FOOT = re.compile(r"((grand |column )?totals?|sum(me)?|gesamt|end of file):?", re.IGNORECASE)

_MOST_HEADINGS = 20
_UNIT = r"-?|\[\D+\]|\(\D+\)"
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
    numbers: Floats
    """Rows × columns, NaN where a value is missing."""

    @property
    def values(self) -> Floats:
        """The numbers as measurements: what is missing was not seen, and is 0."""
        missing = np.isnan(self.numbers)
        return np.where(missing, 0, self.numbers) if missing.any() else self.numbers

    def __getitem__(self, rows: Any) -> Rows:
        texts = [labels[rows].compact() for labels in self.texts]
        return Rows(self.lines[rows], texts, self.numbers[rows])


class Sheet(ABC):
    """Say where the data start, then `read`. Rows that are passed over are counted in `notes`."""

    unit, separator = "row", "\t"
    decimal_mark: str | None = "."
    has_lists = False
    """Whether a cell may list a number for each member of a group. The first is read."""
    head: list[Row]
    """The first rows that are not blank, from where the data start once that is known."""

    def __init__(self, name: str, sources: tuple[str, ...] = (), tabs: Sequence[str] = ()) -> None:
        """`tabs` are a workbook's sheets: this one, and then the others."""
        self.name, self.sources, self.tabs = name, sources, tabs
        self.header: list[str] = []
        self.notes: list[str] = []
        self._start = Row(0, 0, [])
        self._headings: set[int] = set()
        self._repeats: list[int] = []

    def _begin_with(self, head: list[Row]) -> None:
        if not head:
            raise BaitpreyError(f"{self.name} is empty. Check the step that wrote it.")
        if max(len(row.cells) for row in head) > MOST_COLUMNS:
            raise self.error(f"the table has more than the limit of {MOST_COLUMNS:,} columns.")
        self.head = self._top = head

    @abstractmethod
    def _cut(self, texts: Sequence[int | None], numbers: Sequence[int]) -> Rows:
        """Some columns of the data. Texts are numbered as they first appear."""

    @abstractmethod
    def _every_row(self) -> list[Row]: ...

    def where(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def error(self, message: str, line: int | None = None) -> BaitpreyError:
        return BaitpreyError(f"{self.name if line is None else self.where(line)}: {message}")

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def unguarded(self, text: str) -> str:
        """A cell without the apostrophe that our CSV puts before what would pass for a formula.

        Excel may have saved the file with semicolons since.
        """
        return re.sub(_GUARD, "", text) if self.separator in ",;" and "'" in text else text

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
        rows = self._cut(texts, numbers)
        if not len(rows.lines) and not may_be_empty:
            raise self.error("there are no rows of data. Check the step that wrote it.")
        return rows

    def parts(self, texts: Sequence[int | None], numbers: Sequence[int]) -> Iterator[Rows]:
        """As `read`, in parts that fit the memory. Their texts may be numbered in any way."""
        yield self._cut(texts, numbers)

    def all_rows(self) -> list[Row]:
        """Every row of data as it stands, for tables whose rows differ in length."""
        return [r for r in self._every_row() if r.line > self._start.line and not r.is_remark]

    def _fill_in(self, rows: Rows, numbers: Sequence[int], odd: Labels, places: Places) -> None:
        """Put in the `odd` cells, which are no plain numbers. `places` count row after row."""
        if not len(odd):
            return
        texts = [text.partition(";")[0] if self.has_lists else text for text in odd.names.tolist()]
        try:
            values = interpret(texts, rows.numbers, self.decimal_mark)
        except ValueError as error:
            code, problem = error.args
            row, at = divmod(int(places[np.argmax(odd.codes == code)]), len(numbers))
            column = self.title(numbers[at]) or numbers[at] + 1
            message = f'"{odd.names[code][:60]}" in column {column} {problem}.'
            raise self.error(message, rows.lines[row]) from None
        rows.numbers.put(places, np.array(values)[odd.codes])

    def _count_other_rows(self, comments: int = 0, first_comment: int = 0) -> None:
        above = (row.line for row in self._top if row.line <= self._start.line)
        lines = [*{*above, *self._repeats} - self._headings]
        if count := len(lines) + comments:
            first = min(lines + [first_comment] * bool(comments))
            self.note(
                f"Left out {counted(count, 'row')} of titles, comments or repeated headers "
                f"(the first: {self.where(first)})."
            )

    def _drops_foot(self, cells: Sequence[str]) -> bool:
        """Whether the last row holds totals or only marks the end, which is then noted."""
        label, *rest = [cell for cell in cells if cell] or [""]
        if not FOOT.fullmatch(label) or not all(map(is_value, rest)):
            return False
        self.note(f'Left out 1 row at the end of {self.name}: "{label}".')
        return True

    def other_columns(self, used: Iterable[int | None]) -> list[int]:
        """The columns that are not used, and have a name or hold something."""
        free = set(range(max(self.width, len(self.header)))).difference(used)
        return [at for at in sorted(free) if self.title(at) or self.sample(at)]

    def count_other_columns(self, used: Iterable[int | None]) -> None:
        if names := [self.label(at) for at in self.other_columns(used)]:
            self.note(f"Left out {counted(len(names), 'column')} of {self.name}: {some_of(names)}.")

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
        if self.head and all(re.fullmatch(_UNIT, cell) for cell in self.head[0].cells):
            self.start_at(1)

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

    def require(self, rows: Rows, labels: Labels, what: str, among: Mask | bool = True) -> None:
        """Refuse a column that has an empty cell, in any row or among some."""
        if "" in labels.names and (blank := labels.is_empty & among).any():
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
        first = labels.first_rows()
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
