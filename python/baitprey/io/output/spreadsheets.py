"""Writes tables as xlsx and Parquet, through the extras."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from baitprey.model.arrays import Labels
from baitprey.model.table import Column, Table
from baitprey.runtime.errors import BaitpreyError, import_extra

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767


def to_xlsx(batches: Iterator[Table], path: Path) -> None:
    """Names are written as text cells, so that none becomes a formula, a date or a link."""
    xlsxwriter = import_extra("xlsxwriter", "excel")
    tables = _within_excel_limits(batches)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, path.open("wb") as file:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder})
        sheet = book.add_worksheet("baitprey")
        sheet.freeze_panes(1, 0)
        bold, text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
        for at, name in enumerate(tables[0].columns):
            sheet.set_column(at, at, max(12, len(name) + 4))
            sheet.write_string(0, at, name, bold)
        decimals = tables[0].decimals
        styles = [
            book.add_format({"num_format": f"{0:.{decimals[name]}f}"}) if name in decimals else None
            for name in tables[0].columns
        ]
        rows = (zip(*map(_cells, table.columns.values()), strict=True) for table in tables)
        row = 0
        for row, cells in enumerate(chain.from_iterable(rows), 1):
            for at, cell in enumerate(cells):
                if isinstance(cell, str):
                    if cell:
                        sheet.write_string(row, at, cell, text)
                elif isinstance(cell, bool):
                    sheet.write_boolean(row, at, cell)
                else:
                    sheet.write_number(row, at, cell, styles[at])
        sheet.autofilter(0, 0, row, len(styles) - 1)
        book.close()


def _within_excel_limits(batches: Iterator[Table]) -> list[Table]:
    tables, rows = [], 1
    for table in batches:
        tables.append(table)
        rows += len(table)
        if rows > _EXCEL_ROWS or len(table.columns) > _EXCEL_COLUMNS:
            raise BaitpreyError(
                f"The table does not fit Excel's limit of {_EXCEL_ROWS:,} rows and "
                f"{_EXCEL_COLUMNS:,} columns. Write .tsv or .parquet, or keep the best with --top."
            )
    return tables


def _cells(column: Column) -> list[Any]:
    if isinstance(column, Labels):
        texts: list[str] = column.texts().tolist()
        if max(map(len, texts), default=0) > _EXCEL_CHARACTERS:
            raise BaitpreyError(
                f"A cell exceeds Excel's limit of {_EXCEL_CHARACTERS:,} characters. "
                "Write .tsv or .parquet."
            )
        return texts
    assert isinstance(column, np.ndarray)
    cells = column.astype(object)
    if column.dtype.kind == "f":
        # Excel has no numbers for these.
        cells[np.isnan(column)] = ""
        cells[np.isposinf(column)], cells[np.isneginf(column)] = "inf", "-inf"
    return list(cells)


def to_parquet(batches: Iterator[Table], path: Path) -> None:
    arrow, parquet = (import_extra(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))

    def array(column: Column) -> Any:
        if not isinstance(column, Labels):
            return arrow.array(column)
        if len(column.names) > len(column):
            return arrow.array(column.texts(), arrow.string())
        return arrow.array(column.names, arrow.string()).take(column.codes)

    parts = (arrow.table({name: array(c) for name, c in t.columns.items()}) for t in batches)
    first = next(parts)
    with path.open("wb") as file, parquet.ParquetWriter(file, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part)
