"""Tables as the sheets of an xlsx file: a zip of XML parts, of which the core prints the rows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from baitprey import _core
from baitprey.io.output.printing import CELLS_AT_ONCE, plain_numbers
from baitprey.io.output.xlsx_parts import (
    FIRST_OF_NUMBERS,
    LINK,
    TEXT,
    WRAPPED,
    letters,
    link_parts,
    other_parts,
    sheet_path,
    sheet_start,
    text_cell,
)
from baitprey.model import Labels, Table
from baitprey.runtime import BaitpreyError, Job

EXCEL_ROWS, EXCEL_COLUMNS, _EXCEL_CHARACTERS, _EXCEL_TITLE = 1_048_576, 16_384, 32_767, 31
_EXCEL_HEIGHT = 409
_NARROWEST, _WIDEST, _WIDEST_WRAPPED = 10, 40, 100
_BYTES_OF_A_NUMBER, _BYTES_OF_AN_ADDRESS = 64, 18
_UNIPROT = re.compile(r"https://www\.uniprot\.org/uniprotkb/[\w-]+")
_MOST_LINKS = 10_000
_LARGE, _SMALL = "0.00E+00", "[=0]0;[<0.001]0.0E+00;0.000"
# Without this format and a row's height, LibreOffice prints 0 and 1, and only a cell's first line.
_TRUTH, _POINTS_A_LINE = '"TRUE";"TRUE";"FALSE"', 15


@dataclass(frozen=True)
class _Column:
    values: np.ndarray[Any, Any]
    """Numbers, or codes for `cells`."""
    cells: _core.EscapedNames | None = None
    style: int = 0
    width: int = _NARROWEST
    bytes_a_row: float = _BYTES_OF_A_NUMBER
    lines: np.ndarray[Any, Any] | None = None
    """How many each row takes, if the text is wrapped."""

    def part(self, at: int, rows: slice) -> tuple[Any, str, int]:
        values = self.values[rows]
        return values if self.cells is None else (values, self.cells), letters(at), self.style


def within_limits(parts: Iterable[Table]) -> Table:
    """The parts as one table. A stream is refused as soon as it is too long."""
    tables, rows = [], 1
    for table in parts:
        tables.append(table)
        rows += len(table)
        if rows > EXCEL_ROWS or len(table.columns) > EXCEL_COLUMNS:
            raise BaitpreyError(
                f"The table does not fit Excel's limit of {EXCEL_ROWS:,} rows and "
                f"{EXCEL_COLUMNS:,} columns. Write .tsv or .parquet, or keep the best with --top."
            )
    return Table.concatenate(tables).printable()


def to_xlsx(sheets: Mapping[str, Table], path: Path, job: Job) -> None:
    tables = list(sheets.values())
    formats = [{name: _format(table, name) for name in table.columns} for table in tables]
    codes = sorted({code for own in formats for code in own.values()} - {""})
    areas = [f"A1:{letters(len(table.columns) - 1)}{len(table) + 1}" for table in tables]
    done, total = 0, sum(len(table) * len(table.columns) for table in tables)
    with (
        path.open("wb") as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as book,
    ):

        def put(name: str, text: str) -> None:
            with book.open(name, "w") as part:
                part.write(text.encode())

        for name, text in other_parts(_titles(sheets), areas, codes).items():
            put(name, text)
        for number, (table, cells) in enumerate(zip(tables, areas, strict=True), 1):
            columns = [_column(table, *entry, codes) for entry in formats[number - 1].items()]
            links, relations = link_parts(number, _links(table))
            for name, text in relations.items():
                put(name, text)
            # Some programs fail on the large form of zip, so it is used only where it must be.
            size = len(table) * sum((column.bytes_a_row for column in columns), _BYTES_OF_A_NUMBER)
            with book.open(sheet_path(number), "w", force_zip64=size > 2e9) as part:
                named = zip(table.columns, columns, strict=True)
                widths = [max(c.width, min(len(name), _WIDEST) + 5) for name, c in named]
                part.write(sheet_start(cells, list(table.columns), widths).encode())
                for rows, pieces in _rows(columns, len(table)):
                    part.writelines(pieces)
                    done += rows * len(columns)
                    job.show(done / total)
                part.write(f'</sheetData><autoFilter ref="{cells}"/>{links}</worksheet>'.encode())


def _rows(columns: list[_Column], count: int) -> Iterator[tuple[int, list[bytes]]]:
    size = sum(column.bytes_a_row for column in columns)
    step = max(1, int(CELLS_AT_ONCE * _BYTES_OF_A_NUMBER / size))
    wrapped = [column.lines for column in columns if column.lines is not None]

    def sized(row: re.Match[bytes]) -> bytes:
        height = _POINTS_A_LINE * max(lines[int(row[1]) - 2] for lines in wrapped)
        return row[0] + b' ht="%d" customHeight="1"' % min(height, _EXCEL_HEIGHT)

    for start in range(0, count, step):
        rows = min(step, count - start)
        parts = [column.part(at, slice(start, start + rows)) for at, column in enumerate(columns)]
        pieces = _core.print_worksheet_rows(parts, rows, start + 2, Job("Writing", threads=1))
        yield rows, [re.sub(rb'<row r="(\d+)"', sized, b"".join(pieces))] if wrapped else pieces


def _links(table: Table) -> dict[str, str]:
    """Our own links, by their cells. No other text becomes one."""
    if "UniProt" not in table.columns or len(table) > _MOST_LINKS:
        return {}
    column = letters(list(table.columns).index("UniProt"))
    texts = enumerate(table.labels("UniProt").texts(), 2)
    return {f"{column}{row}": text for row, text in texts if _UNIPROT.fullmatch(text)}


def _format(table: Table, name: str) -> str:
    """How a column is shown: fractions to a few digits, while the cells keep them all."""
    values = table.numbers(name) if table.has_numbers(name) else np.zeros(0, int)
    if values.dtype.kind != "f":
        return _TRUTH * (values.dtype.kind == "b")
    values = values[np.isfinite(values)]
    if name in table.decimals:
        return f"{0:.{table.decimals[name]}f}"
    if np.abs(values).max(initial=0) >= 1e6:
        return _LARGE
    if (values == values.round()).all():
        return ""
    return _SMALL if values.min() >= 0 and values.min(where=values > 0, initial=1) < 0.1 else "0.00"


def _column(table: Table, name: str, code: str, codes: list[str]) -> _Column:
    column = table.columns[name]
    if isinstance(column, Labels):
        return _text_column(column, LINK if name == "UniProt" else TEXT)
    values = table.numbers(name)
    style = FIRST_OF_NUMBERS + codes.index(code) if code else 0
    if values.dtype.kind == "b":
        cells = [f' s="{style}" t="b"><v>{truth}</v></c>' for truth in "01"]
        return _Column(values.astype(np.uint32), _core.EscapedNames(cells, None))
    if values.dtype.kind not in "iuf":
        return _text_column(Labels.of(map(str, values)), TEXT)
    largest = np.abs(values).max(initial=0, where=np.isfinite(values))
    # Excel shows #### for a number that is wider than its column.
    width = _NARROWEST if code == _LARGE else len(f"{largest:.{table.decimals.get(name, 4)}f}") + 3
    return _Column(plain_numbers(values), None, style, min(width, _WIDEST))


def _text_column(column: Labels, style: int) -> _Column:
    """Text cells, so that no name becomes a formula, a date or a link."""
    used, codes = np.unique(column.codes, return_inverse=True)
    texts: list[str] = column.names[used].tolist()
    longest = max(texts, key=len, default="")
    if len(longest) > _EXCEL_CHARACTERS:
        raise BaitpreyError(
            f"A cell exceeds Excel's limit of {_EXCEL_CHARACTERS:,} characters. "
            "Write .tsv or .parquet."
        )
    # Wrapping suits a page of sentences, but would make a long table's rows uneven.
    wraps = len(longest) > _WIDEST and longest.rstrip().endswith(".") and len(column) <= 1000
    cells = [text_cell(text, WRAPPED if wraps else style) for text in texts]
    sizes = np.fromiter((len(cell.encode("utf-8", "replace")) for cell in cells), np.int64)
    # A few groups of many proteins would make a long table's columns wide.
    lengths = np.array([*map(len, texts), 0])
    usual = np.quantile(lengths, 0.9 if len(texts) > 100 else 1)
    return _Column(
        codes.astype(np.uint32),
        _core.EscapedNames(cells, None),
        width=_WIDEST_WRAPPED if wraps else min(int(usual) + 4, _WIDEST),
        bytes_a_row=_BYTES_OF_AN_ADDRESS + sizes[codes].sum() / max(len(codes), 1),
        lines=lengths[codes] // (_WIDEST_WRAPPED - 5) + 1 if wraps else None,
    )


def _titles(names: Iterable[str]) -> list[str]:
    """As Excel allows them: short, distinct in any case, and without certain signs.

    >>> _titles(["a/b", "A:B", "", "History"])
    ['a b', 'A B 2', 'Sheet', 'History 4']
    """
    titles: dict[str, str] = {"history": ""}
    for number, name in enumerate(names, 1):
        title = re.sub(r"[][:*?/\\\x00-\x1f]", " ", name)[:_EXCEL_TITLE].strip("' ") or "Sheet"
        while title.casefold() in titles:
            title, number = f"{title[: _EXCEL_TITLE - 6]} {number}", number + 1
        titles[title.casefold()] = title
    return list(titles.values())[1:]
