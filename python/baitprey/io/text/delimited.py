"""Delimited text as rows and columns: its quotes, its widths, and the rows that are no data."""

import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate, islice
from typing import Any

import numpy as np

from baitprey import _core
from baitprey.io.text.numbers import is_number
from baitprey.io.text.sheet import HEAD_ROWS, Row, Rows, Sheet
from baitprey.model import Labels, Places, as_names
from baitprey.runtime import Job, counted

MOST_CELLS = 10**9
_MOST_RAGGED_BYTES = 10**8
_HEAD_BYTES = 1 << 23
_MOST_COMMENTS = 10_000
_TWO_WORDS_AND_A_FLAG = rb"([ \t]*([^\s,;]+[ \t]+){2}[TCtc][ \t]*\n)+"
_THREE_WORDS_AND_A_NUMBER = rb"([ \t]*([^\s,;]+[ \t]+){3}\d[\d.]*[ \t]*\n)+"


class Delimited(Sheet):
    def __init__(
        self, text: bytes, name: str, path: str = "", tabs: Sequence[str] = (), least: int = 2
    ) -> None:
        """A workbook's text, which has `tabs`, was printed by us. `least` columns are expected."""
        super().__init__(name, (path,), tabs)
        if not tabs:
            self.unit, self.separator, self.decimal_mark = "line", _separator(text, least), None
        if self.separator == " ":
            # A comment's sign must not become a cell of its own.
            text = re.sub(rb"(?m)^ *# ", b"##", text.replace(b"\t", b" "))
        self._text, self._quoting = text, True
        if b'"' in text and not tabs:
            self._check_quotes()
        self._begin_with(self._head())

    def _head(self) -> list[Row]:
        """Comments and settings, one to a row, can stand above a table by the hundred."""
        wanted = HEAD_ROWS
        while True:
            head = self._first_rows(wanted)
            wide = list(accumulate(int(row.filled > 1 and not row.is_remark) for row in head))
            if HEAD_ROWS in wide:
                return head[: wide.index(HEAD_ROWS) + 1]
            if len(head) < wanted or wanted > _MOST_COMMENTS:
                return head
            wanted += 2 * (len(head) - wide[-1])

    def _first_rows(self, wanted: int) -> list[Row]:
        end = self._text.rfind(b"\n", 0, _HEAD_BYTES) + 1
        if not end:
            raise self.error(f"a line is longer than the limit of {_HEAD_BYTES >> 20} MB.")
        start = self._text[: self._text.rfind(b"\n", 0, 1 << 18) + 1]
        rows = self._split(start, wanted + 1)
        if len(rows) <= wanted and len(start) < end:
            rows = self._split(self._text[:end], wanted)
        return rows[:wanted]

    def use_header(self, at: int, identifiers: Collection[str] | None = None) -> None:
        """Files that were joined end to end repeat their header."""
        header = self.head[at]
        super().use_header(at, identifiers)
        end = header.end - 1
        line = b"\n" + self._text[self._text.rfind(b"\n", 0, end) + 1 : end]
        if self._text.find(line + b"\n", end) >= 0:
            parts = re.split(re.escape(line) + b"(?=\n)", self._text[end:])
            self._text = self._text[:end] + b"\n".join(parts)
            steps = (part.count(b"\n") + 1 for part in parts[:-1])
            self._repeats = [header.line + step for step in accumulate(steps)]
            self.head = [row for row in self.head if row.cells != header.cells]

    def _cut(self, texts: Sequence[int | None], numbers: Sequence[int]) -> Rows:
        start, header = self._start, self.header
        self._drop_foot()
        self._check_size(len(texts) + len(numbers))
        wanted = [at for at in dict.fromkeys(texts) if at is not None]
        split = self._split_columns(start.end, wanted, list(numbers))
        lines = split["lines"]
        lines += start.line
        (comments, comment), (short, line) = split["comments"], split["short"]
        *labels, odd = (
            Labels(codes, as_names(names)) for codes, names in (*split["texts"], split["odd_texts"])
        )
        found = dict(zip(wanted, labels, strict=True))
        labels = [Labels.repeated("", len(lines)) if at is None else found[at] for at in texts]
        rows = Rows(lines, labels, split["numbers"].reshape(len(lines), len(numbers)))
        places, (width, widest) = split["odd_places"].view(np.intp), split["widest"]
        if header and width > len(header):
            raise self.error(
                f"the row has {width} cells, but the header has {len(header)}. Name every "
                f"column, and quote any cell that holds the separator {self.separator!r}.",
                start.line + widest,
            )
        if short:
            self._check_trimmed(rows, places, short, start.line + line, split["padded"])
        if not header and numbers and self.separator in ", " and width > max(numbers) + 1:
            self._check_not_cut(max(numbers))
        self._count_other_rows(comments, start.line + comment)
        self._fill_in(rows, numbers, odd, places)
        return rows

    def _every_row(self) -> list[Row]:
        if len(self._text) > _MOST_RAGGED_BYTES:
            raise self.error(f"it is over this format's limit of {_MOST_RAGGED_BYTES // 10**6} MB.")
        return self._split(self._text, len(self._text))

    def _split(self, text: bytes, most: int) -> list[Row]:
        return [Row(*r) for r in _core.first_rows(text, ord(self.separator), self._quoting, most)]

    def _split_columns(self, start: int, texts: list[int], numbers: list[int]) -> Any:
        dialect = ord(self.separator), self._quoting
        with Job(f"Reading {self.name}") as job:
            return _core.split_columns(self._text, start, *dialect, texts, numbers, job)

    def _check_quotes(self) -> None:
        """A lone quote, as in a description, must not swallow the rows after it."""
        line = self._split_columns(0, [], [])["runaway_quote"]
        if line is not None and self.separator != "\t":
            raise self.error("a quote opens here and is not closed in its row. Remove it.", line)
        self._quoting = line is None

    def _drop_foot(self) -> None:
        tail = self._text[max(self._start.end, len(self._text) - (1 << 16)) :]
        tail = tail[: len(tail.rstrip(b'\n\t ,;"')) + 1]
        last = tail[tail.rstrip(b"\n").rfind(b"\n") + 1 :]
        if any(self._drops_foot(row.cells) for row in self._split(last + b"\n", 1)):
            self._text = self._text[: self._text.rfind(last)]

    def _check_trimmed(self, rows: Rows, odd: Places, short: int, line: int, padded: bool) -> None:
        """Editors trim the empty cells at the end of each row. Any other short row is damage.

        So the table must leave missing values empty elsewhere too, and no row may end in one.
        """
        empty = np.isnan(rows.numbers)
        empty.flat[odd] = False
        has_gaps = (empty[:, :-1] & ~empty[:, 1:]).any()
        if padded or not has_gaps or line == rows.lines[-1]:
            others = f" ({short:,} such rows)" if short > 1 else ""
            raise self.error(
                f"the row has fewer cells than the others{others}, so a value may be lost or the "
                "file cut short. Complete the row; write 0 or NA for what was not seen.",
                line,
            )
        self.note(f"Took the cells missing from {counted(short, 'row')} of {self.name} for empty.")

    def _check_not_cut(self, column: int) -> None:
        """Without a header, only the cells that follow a number show that it was split in two."""
        rows = self._cut([column + 1], ())
        if (digits := rows.texts[0].where(is_number)).any():
            raise self.error(
                f"more digits follow the value, so {self.separator!r} may stand inside numbers as "
                "well as between columns. Separate the columns by tabs, or add a header row.",
                rows.lines[np.argmax(digits)],
            )

    def _check_size(self, width: int) -> None:
        # Every cell of a real table takes a byte at least; short rows could ask for any memory.
        most = min(MOST_CELLS, 4 * len(self._text) + 10**7)
        if width > 16 and len(self._text) * width > most and self._text.count(b"\n") * width > most:
            raise self.error(
                f"the table has more than the limit of {MOST_CELLS:,} cells, or its rows are far "
                "shorter than its header. Give it in long form, one value a row."
            )


def _separator(text: bytes, least: int) -> str:
    """The separator that gives most rows enough cells: tab, else semicolon or comma, else space."""
    lines = (line for line in islice(io.BytesIO(text), _MOST_COMMENTS) if line.strip(b"\t ,;\n"))
    data = islice((line for line in lines if not _is_comment(line)), 40)
    sample = b"".join(line[: 1 << 14].rstrip(b"\n") + b"\n" for line in data) or text[: 1 << 14]
    if _is_typed_by_hand(sample, least):
        return " "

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


def _is_comment(line: bytes) -> bool:
    rows = [] if line[:1].isalnum() else _core.first_rows(line[: 1 << 14], ord("\t"), False, 1)
    return any(is_comment for *_, is_comment in rows)


def _is_typed_by_hand(sample: bytes, least: int) -> bool:
    """Lists without a header get lined up in editors, with any mix of tabs and spaces."""
    words = _THREE_WORDS_AND_A_NUMBER if least == 4 else _TWO_WORDS_AND_A_FLAG
    if not (b" " in sample or b"\t\t" in sample) or not re.fullmatch(words, sample):
        return False
    return any(
        line.split() != [cell.strip() for cell in line.strip().split(b"\t")]
        for line in sample.splitlines()
    )
