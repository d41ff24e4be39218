"""The one table reader: finds a table's separator and header, and reads columns from it."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.errors import BaitpreyError
from baitprey.io import columns
from baitprey.io.files import PathLike, as_path, load, tidy_text
from baitprey.io.numbers import UnreadableNumberError, interpret, is_number, is_value
from baitprey.progress import Job
from baitprey.study import some_of
from baitprey.table import Column, Labels, as_names

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "PathLike | pd.DataFrame"

MOST_COLUMNS = 200_000
MOST_CELLS = 10**9
_HEAD_ROWS = 100
_MOST_HEADINGS = 20
_HEAD_BYTES = 1 << 23
_BINARY = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")
_TOTAL = re.compile(r"((grand |column )?totals?|sum(me)?|gesamt):?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    end: int
    cells: list[str]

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


class Sheet:
    """A table of any origin, held as delimited text. Say where its data start, then `read`."""

    def __init__(self, text: bytes, name: str, *, typed: bool = False, least: int = 2) -> None:
        """`typed` text was printed by us; `least` is how many columns the table must have."""
        self.name = name
        self.sources: tuple[str, ...] = ()
        self.notes: list[str] = []
        self.header: list[str] = []
        self.decimal_mark = "." if typed else None
        self._unit = "row" if typed else "line"
        self._text, self._quoting = text, True
        self.separator = "\t" if typed else _separator(text, least)
        if self.separator == " ":
            self._text = re.sub(rb"(?m)^ *# ", b"##", text.replace(b"\t", b" "))
        self._start = Row(0, 0, [])
        if b'"' in text and not typed:
            self._check_quotes()
        self.head = self._split(self._text, _HEAD_ROWS)
        """The first rows that are not blank, from where the data start once that is known."""
        if not self.head:
            raise BaitpreyError(f"{name} is empty. Check the step that wrote it.")
        self.width = Counter(len(row.cells) for row in reversed(self.head)).most_common(1)[0][0]
        if self.width > MOST_COLUMNS:
            raise self.error(f"the table has more than the limit of {MOST_COLUMNS:,} columns.")

    @classmethod
    def open(
        cls, source: Source, label: str = "table", *, tab: str | None = None, least: int = 2
    ) -> Sheet:
        """A file of text, Excel or Parquet, told apart by content, or a DataFrame."""
        if hasattr(source, "iloc"):
            from baitprey.io.containers import frame_text

            return cls(frame_text(source), f"The {label}", typed=True)
        path = as_path(source)
        data = load(path)
        typed = data.startswith(_BINARY)
        if typed:
            from baitprey.io.containers import unpack

            data, typed = unpack(data, path, tab)
        sheet = cls(tidy_text(data, str(path)), str(path), typed=typed, least=least)
        sheet.sources = (str(path),)
        return sheet

    def where(self, line: int) -> str:
        return f"{self.name}, {self._unit} {line}"

    def error(self, message: str, line: int | None = None) -> BaitpreyError:
        return BaitpreyError(f"{self.name if line is None else self.where(line)}: {message}")

    @property
    def usual_filled(self) -> int:
        return sorted(row.filled for row in self.head)[len(self.head) // 2]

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
            names = {columns.key(cell) for cell in row.cells[:2000] if not cell[:1].isdigit()}
            if (count := sum(name in known for name in names)) > best:
                best, found = count, at
            wide_rows += row.filled > 2 and not _is_remark(row)
            widest = max(widest, 0 if _is_remark(row) and found != at else row.filled)
        return found

    def first_row(self, wanted: Callable[[Row], object]) -> int | None:
        """Which row of `head` is the first that is wanted and is no title or comment."""
        rows = enumerate(self.head)
        return next((at for at, row in rows if not _is_remark(row) and wanted(row)), None)

    def use_header(self, at: int) -> None:
        row, before = self.head[at], self.head[at - 1].end if at else 0
        self._check_no_data_above(at)
        self.start_at(at + 1)
        self.header = [""] * self._has_row_names(row.cells) + row.cells
        if self.head and _is_units(self.head[0]):
            self.start_at(1)
        # Files that were joined end to end repeat their header.
        line = b"\n" + self._text[before : row.end].lstrip(b"\n")
        if self._text.find(line, row.end) >= 0:
            self._text = self._text[: row.end] + self._text[row.end :].replace(line, b"\n\n")
            self.head = [later for later in self.head if later.cells != row.cells]

    def skip_numbered_header(self) -> None:
        """R and pandas save a table that has no column names under V1, V2... or 0, 1..."""
        names = [cell for cell in self.head[0].cells if cell]
        styles = (("V", 1), ("X", 1), ("Column", 1), ("", 0))
        numbered = ([f"{word}{start + n}" for n in range(len(names))] for word, start in styles)
        if len(self.head) > 1 and len(names) > 1 and names in numbered:
            self.start_at(1)

    def start_at(self, at: int) -> None:
        """Take the data to start at this row of `head`."""
        if at:
            self._start = self.head[at - 1]
        self.head = [row for row in self.head[at:] if not _is_remark(row)]

    def _check_no_data_above(self, at: int) -> None:
        """Sorting in a spreadsheet can leave the header among the rows."""

        def shape(row: Row) -> tuple[int, list[bool]]:
            return len(row.cells), [is_number(cell) for cell in row.cells[:20]]

        below = [shape(row) for row in self.head[at + 1 : at + 20]] if at else []
        for row in self.head[:at]:
            if (
                row.filled > 2
                and not _is_remark(row)
                and shape(row) in below
                and any(shape(row)[1])
            ):
                message = "there are data above this header. Move it to the top."
                raise self.error(message, self.head[at].line)

    def _has_row_names(self, header: list[str]) -> bool:
        """R's write.table gives its row names no header cell, so the others slip to the left."""
        rows = [row.cells for row in self.head]
        if not rows or any(len(cells) != len(header) + 1 for cells in rows):
            return False
        if not any(cells[-1] for cells in rows):
            return all(cells[0] == str(number) for number, cells in enumerate(rows, 1))
        if len({cells[0] for cells in rows}) < len(rows):
            return False
        first_is_name = columns.key(header[0]) in columns.PROTEIN + columns.GENE + columns.RUN
        return not first_is_name or all(c[0].isdigit() or c[0] == c[1] for c in rows)

    def find(self, names: Iterable[str]) -> int | None:
        """The column that has the most preferred of the names."""
        found = columns.find(self.header, names)
        same = [at for at in found if self.header[at] == self.header[found[0]]]
        if any(len({row.cell(at) for at in same}) > 1 for row in self.head):
            raise self.error(f'two columns are named "{self.header[same[0]]}". Rename one.')
        return found[0] if found else None

    def sample(self, column: int | None) -> list[str]:
        """The first texts of a column, without the empty ones."""
        return [text for row in self.head if (text := row.cell(column))]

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
        width = max((len(row.cells) for row in self.head), default=0)
        used = [at for at in range(width) if any(row.cell(at) for row in self.head)] or [0]
        first = self.sample(used[0])
        numbered = all(map(str.isdigit, first)) and len(set(first)) == len(first) > 1
        start = used[numbered and first[0] in ("0", "1") and len(used) > needed]
        return list(range(start, max(width, start + needed)))

    def listed_columns(self) -> str:
        return some_of([name for name in self.header if name] or ["none"], 30)

    def read(
        self, texts: Sequence[int | None], numbers: Sequence[int] = (), may_be_empty: bool = False
    ) -> Rows:
        """Whole columns, by position. A text column that is None comes back empty."""
        self._drop_totals()
        self._check_size(len(numbers))
        wanted = [MOST_COLUMNS * 1000 if at is None else at for at in texts]
        with Job(f"Reading {self.name}") as job:
            split = _core.split_columns(
                self._text, self._start.end, *self._dialect, wanted, list(numbers), job
            )
        lines = split["lines"]
        lines += self._start.line
        if not len(lines) and not may_be_empty:
            raise self.error("there are no rows of data. Check the step that wrote it.")
        width, line = split["widest"]
        if self.header and width > len(self.header):
            raise self.error(
                f"the row has {width} cells, but the header has {len(self.header)}. Name every "
                f"column, and put quotes around a cell that holds the separator {self.separator!r}.",
                line + self._start.line,
            )
        if not self.header and numbers and self.separator in ", " and width > max(numbers) + 1:
            self._check_not_cut(max(numbers))
        values, places = split["numbers"], split["odd_places"]
        if len(places):
            codes, odd = split["odd_texts"]
            try:
                values[places] = np.array(interpret(odd, values, self.decimal_mark))[codes]
            except UnreadableNumberError as error:
                code, problem = error.args
                row, at = divmod(int(places[np.argmax(codes == code)]), len(numbers))
                column = "".join(self.header[numbers[at] :][:1]) or numbers[at] + 1
                message = f'"{odd[code][:60]}" in column {column} {problem}.'
                raise self.error(message, lines[row]) from None
        labels = [Labels(codes, as_names(names)) for codes, names in split["texts"]]
        return Rows(lines, labels, values.reshape(len(lines), len(numbers)))

    def all_rows(self) -> list[Row]:
        """Every row of data as it stands, for tables whose rows differ in length."""
        rows = self._split(self._text, len(self._text))
        return [row for row in rows if row.end > self._start.end and not _is_remark(row)]

    def require(self, rows: Rows, labels: Labels, what: str) -> None:
        """Refuse a column that has an empty cell."""
        empty = labels.names == ""
        if empty.any() and (blank := empty[labels.codes]).any():
            message = f"the {what} is missing. Fill it in, or remove the {self._unit}."
            raise self.error(message, rows.lines[np.argmax(blank)])

    def first_of_each(
        self, rows: Rows, labels: Labels, what: str, details: Mapping[str, Column]
    ) -> NDArray[np.intp]:
        """The first row of each name. Later rows may only repeat its details."""
        first = np.zeros(len(labels.names), np.intp)
        first[labels.codes[::-1]] = np.arange(len(labels))[::-1]
        earlier = first[labels.codes]
        later = np.flatnonzero(earlier != np.arange(len(labels)))
        for detail, column in details.items() if len(later) else ():
            cells = column.codes if isinstance(column, Labels) else column
            differs = (cells[later] != cells[earlier[later]]).reshape(len(later), -1).any(axis=1)
            if differs.any():
                row = later[np.argmax(differs)]
                if isinstance(column, Labels):
                    detail += ' ("{}" and "{}")'.format(*column[[row, earlier[row]]].texts())
                raise self.error(
                    f"the {what} {labels.names[labels.codes[row]]} is also in {self._unit} "
                    f"{rows.lines[earlier[row]]}, and the two differ in their {detail}. Make them "
                    "agree, or give each its own name.",
                    rows.lines[row],
                )
        return first

    @property
    def _dialect(self) -> tuple[int, bool]:
        return ord(self.separator), self._quoting

    def _split(self, text: bytes, most: int) -> list[Row]:
        if most <= _HEAD_ROWS and len(text) > _HEAD_BYTES:
            end = text.rfind(b"\n", 0, _HEAD_BYTES)
            if end < 0:
                raise self.error(f"a line is longer than the limit of {_HEAD_BYTES >> 20} MB.")
            text = text[: end + 1]
        return [Row(*row) for row in _core.first_rows(text, *self._dialect, most)]

    def _check_quotes(self) -> None:
        """A lone quote, as in a protein's description, must not swallow the rows after it."""
        with Job(f"Reading {self.name}") as job:
            line = _core.split_columns(self._text, 0, *self._dialect, [], [], job)["runaway_quote"]
        if line is not None and self.separator != "\t":
            raise self.error("a quote opens here and is not closed in its row. Remove it.", line)
        self._quoting = line is None

    def _drop_totals(self) -> None:
        """Leave out a row of totals at the foot of the table."""
        tail = self._text[max(self._start.end, len(self._text) - (1 << 16)) :]
        tail = tail[: len(tail.rstrip(b'\n\t ,;"')) + 1]
        last = tail[tail.rstrip(b"\n").rfind(b"\n") + 1 :]
        label, *rest = [c for row in self._split(last + b"\n", 1) for c in row.cells if c] or [""]
        if _TOTAL.fullmatch(label) and all(map(is_value, rest)):
            self._text = self._text[: self._text.rfind(last)]
            self.notes.append(f'Left out the row "{label}" at the end of {self.name}.')

    def _check_not_cut(self, column: int) -> None:
        """Without a header, only the cells that follow a number show that it was split in two."""
        rows = self.read([column + 1])
        digits = np.array([is_number(text) for text in rows.texts[0].names])[rows.texts[0].codes]
        if digits.any():
            raise self.error(
                f"more digits follow the value, so {self.separator!r} may stand inside numbers as "
                "well as between columns. Separate the columns by tabs, or add a header row.",
                rows.lines[np.argmax(digits)],
            )

    def _check_size(self, width: int) -> None:
        # Every cell of a real table takes a byte at least; short rows could ask for any memory.
        if width > 8 and self._text.count(b"\n") * width > min(
            MOST_CELLS, 4 * len(self._text) + 10**7
        ):
            raise self.error(
                f"the table has more than the limit of {MOST_CELLS:,} cells, or its rows are far "
                "shorter than its header. Give it in long form, one value a row."
            )


def _is_units(row: Row) -> bool:
    return all(re.fullmatch(r"-?|\[\D+\]|\(\D+\)", cell) for cell in row.cells)


def _is_remark(row: Row) -> bool:
    first = row.cells[0]
    return first.startswith(("# ", "##", "```")) or (
        first.startswith(("#", "!")) and row.filled == 1
    )


def _separator(text: bytes, least: int) -> str:
    """The separator that gives most rows enough cells: tab, else semicolon or comma, else space."""
    start = islice(io.BytesIO(text), 2 * _HEAD_ROWS)
    lines = [line[: 1 << 14].rstrip(b"\n") for line in start if line.strip(b"\t ,;\n")]
    lines = [line for line in lines if not line.startswith((b"#", b"!", b"```"))] or lines
    sample = b"\n".join(lines[:40]) + b"\n"

    def fit(separator: str, least: int) -> tuple[float, int]:
        rows = [row[2] for row in _core.first_rows(sample, ord(separator), separator != "\t", 40)]
        widths = Counter(len(cells) for cells in rows if len(cells) >= least and any(cells[1:]))
        if 2 * widths.total() < len(rows) or not rows:
            return 0, 0
        width, count = widths.most_common(1)[0]
        return count / len(rows), width

    for needed in (least, 2):
        for candidates in ("\t", ";,", " "):
            fits = {separator: fit(separator, needed) for separator in candidates}
            best = max(fits, key=fits.__getitem__)
            if fits[best][0]:
                return best
    return "\t"
