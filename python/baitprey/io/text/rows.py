"""Delimited text as rows and columns: its quotes, its numbers, and the rows that are no data."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.io.text.numbers import UnreadableNumberError, interpret, is_number, is_value
from baitprey.io.text.separators import MOST_COMMENTS, REMARKS, find_separator
from baitprey.model.arrays import Labels, as_names
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.progress import Job

MOST_COLUMNS = 200_000
MOST_CELLS = 10**9
_MOST_RAGGED_BYTES = 10**8
_HEAD_ROWS = 60
_HEAD_BYTES = 1 << 23
_TOTAL = re.compile(r"((grand |column )?totals?|sum(me)?|gesamt):?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_remark(self) -> bool:
        first = self.cells[0]
        alone = first.startswith(("#", "!")) and self.filled == 1
        return alone or first.startswith(("# ", "##", "#!", "```"))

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


class Delimited:
    """Tidy text, cut into cells. Say where its data start, then `read`."""

    def __init__(self, text: bytes, name: str, *, typed: bool = False, least: int = 2) -> None:
        """`typed` text was printed by us; `least` is how many columns the table must have."""
        self.name = name
        self.notes: list[str] = []
        self.header: list[str] = []
        self.decimal_mark = "." if typed else None
        self.separator = "\t" if typed else find_separator(text, least)
        if self.separator == " ":
            # A comment's sign must not become a cell of its own.
            text = re.sub(rb"(?m)^ *# ", b"##", text.replace(b"\t", b" "))
        self._unit = "row" if typed else "line"
        self._text, self._quoting, self._start = text, True, Row(0, 0, [])
        if b'"' in text and not typed:
            self._check_quotes()
        self.head = self._head()
        """The first rows that are not blank, from where the data start once that is known."""

    def _head(self) -> list[Row]:
        lines = islice(io.BytesIO(self._text), MOST_COMMENTS)
        wanted = _HEAD_ROWS + sum(1 for _ in takewhile(lambda s: s.startswith(REMARKS), lines))
        for size in (1 << 16, _HEAD_BYTES):
            start = self._text[: self._text.rfind(b"\n", 0, size) + 1]
            if len(head := self._split(start, wanted)) == wanted or len(self._text) <= size:
                break
        if not start:
            raise self.error(f"a line is longer than the limit of {_HEAD_BYTES >> 20} MB.")
        if not head:
            raise BaitpreyError(f"{self.name} is empty. Check the step that wrote it.")
        if max(len(row.cells) for row in head) > MOST_COLUMNS:
            raise self.error(f"the table has more than the limit of {MOST_COLUMNS:,} columns.")
        return head

    def title(self, column: int | None) -> str:
        return self.header[column] if column is not None and column < len(self.header) else ""

    def where(self, line: int) -> str:
        return f"{self.name}, {self._unit} {line}"

    def error(self, message: str, line: int | None = None) -> BaitpreyError:
        return BaitpreyError(f"{self.name if line is None else self.where(line)}: {message}")

    def start_at(self, at: int) -> None:
        """Take the data to start at this row of `head`."""
        if at:
            self._start = self.head[at - 1]
        self.head = [row for row in self.head[at:] if not row.is_remark]

    def drop_repeats_of(self, header: Row) -> None:
        """Files that were joined end to end repeat their header."""
        end = header.end - 1
        line = b"\n" + self._text[self._text.rfind(b"\n", 0, end) + 1 : end]
        if self._text.find(line + b"\n", end) >= 0:
            rest = re.sub(re.escape(line) + b"(?=\n)", b"\n", self._text[end:])
            self._text = self._text[:end] + rest
            self.head = [row for row in self.head if row.cells != header.cells]

    def read(
        self, texts: Sequence[int | None], numbers: Sequence[int] = (), may_be_empty: bool = False
    ) -> Rows:
        """Whole columns, by position. A text column that is None comes back empty."""
        self._drop_totals()
        self._check_size(len(texts) + len(numbers))
        wanted = [MOST_COLUMNS * 1000 if at is None else at for at in texts]
        with Job(f"Reading {self.name}") as job:
            split = _core.split_columns(
                self._text, self._start.end, *self._dialect, wanted, list(numbers), job
            )
        lines = split["lines"]
        lines += self._start.line
        if not len(lines) and not may_be_empty:
            raise self.error("there are no rows of data. Check the step that wrote it.")
        self._check_widths(split["widest"], split["short"], len(lines), numbers)
        values, places = split["numbers"], split["odd_places"]
        if len(places):
            codes, odd = split["odd_texts"]
            try:
                values[places] = np.array(interpret(odd, values, self.decimal_mark))[codes]
            except UnreadableNumberError as error:
                code, problem = error.args
                row, at = divmod(int(places[np.argmax(codes == code)]), len(numbers))
                column = self.title(numbers[at]) or numbers[at] + 1
                message = f'"{odd[code][:60]}" in column {column} {problem}.'
                raise self.error(message, lines[row]) from None
        labels = [Labels(codes, as_names(names)) for codes, names in split["texts"]]
        return Rows(lines, labels, values.reshape(len(lines), len(numbers)))

    def all_rows(self) -> list[Row]:
        """Every row of data as it stands, for tables whose rows differ in length."""
        if len(self._text) > _MOST_RAGGED_BYTES:
            raise self.error(f"it is over this format's limit of {_MOST_RAGGED_BYTES // 10**6} MB.")
        rows = self._split(self._text, len(self._text))
        return [row for row in rows if row.end > self._start.end and not row.is_remark]

    @property
    def _dialect(self) -> tuple[int, bool]:
        return ord(self.separator), self._quoting

    def _split(self, text: bytes, most: int) -> list[Row]:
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

    def _check_widths(
        self, widest: tuple[int, int], short: tuple[int, int], rows: int, numbers: Sequence[int]
    ) -> None:
        """A cell too many or too few would put values in the wrong column."""
        width, line = widest
        if self.header and width > len(self.header):
            raise self.error(
                f"the row has {width} cells, but the header has {len(self.header)}. Name every "
                f"column, and quote any cell that holds the separator {self.separator!r}.",
                line + self._start.line,
            )
        # Many short rows are those of an editor that trims empty cells; a few are damage.
        count, line = short
        if count and (rows > 50 * count or (count == 1 and rows > 5)):
            raise self.error(
                "the row has fewer cells than the others, so a value may be lost or the file cut "
                "short. Complete the row; write 0 or NA for what was not seen.",
                line + self._start.line,
            )
        if not self.header and numbers and self.separator in ", " and width > max(numbers) + 1:
            self._check_not_cut(max(numbers))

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
        if width > 16 and self._text.count(b"\n") * width > min(
            MOST_CELLS, 4 * len(self._text) + 10**7
        ):
            raise self.error(
                f"the table has more than the limit of {MOST_CELLS:,} cells, or its rows are far "
                "shorter than its header. Give it in long form, one value a row."
            )
