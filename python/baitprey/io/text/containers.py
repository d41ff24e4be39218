"""Tables that are not text (DataFrames, Excel, Parquet, zip), printed for the one table reader."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from baitprey.io.output.writer import delimited, with_index
from baitprey.io.text.files import check_size, damage_reported, tidy_text
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError, import_extra
from baitprey.runtime.wording import some_of

_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_UNCALCULATED = re.compile(rb'(<c r="\w+"(?: s="\d+")?)><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>')
_LISTS = (list, set, tuple, np.ndarray)
_MOST_EXCEL_CELLS = 10**8
_MOST_PARQUET_CELLS = 5 * 10**8


def as_frame(table: Any) -> Any:
    """A DataFrame as it is; one made of a Series, a dict of columns or a list of records."""
    import pandas as pd

    try:
        return pd.DataFrame(table)
    except (TypeError, ValueError):
        raise BaitpreyError(f"Expected a table, but this {type(table).__name__} is none.") from None


def frame_text(table: Any) -> bytes:
    """A DataFrame as tab-separated text, with its index if that holds names."""
    frame = as_frame(table)
    if frame.columns.nlevels > 1:
        raise BaitpreyError("Expected a DataFrame with one row of column names.")
    frame = with_index(frame)
    if not frame.shape[1]:
        return b"\n"
    numbered = frame.set_axis(range(frame.shape[1]), axis=1)
    for at in np.flatnonzero(frame.dtypes == np.dtype(object)):
        if any(isinstance(cell, _LISTS) for cell in numbered[at].iloc[:100]):
            numbered[at] = numbered[at].map(_joined, na_action="ignore")
    table = Table.from_frame(numbered)
    exact = {name: _as_written(column) for name, column in table.columns.items()}
    text = b"".join(delimited([Table(exact)], "\t", [str(name) for name in frame.columns]))
    return tidy_text(text, "The table")


def _joined(cell: Any) -> Any:
    """A list in a cell, such as the members of a complex, as it would stand in a file."""
    return ";".join(map(str, cell)) if isinstance(cell, _LISTS) else cell


def _as_written(column: Any) -> Any:
    """Whole floats lose their point, because pandas makes floats of ids that have gaps."""
    if not isinstance(column, np.ndarray) or column.dtype.kind != "f":
        return column
    whole = (np.abs(column) < 2**53).all() and (column == np.floor(column)).all()
    return column.astype(np.int64 if whole else np.float64)


def unpack(data: bytes, path: Path, tab: str | None, usual_tab: str) -> tuple[bytes, bool]:
    """The text of a binary file, and whether we printed it.

    Of a workbook the sheet `tab` is read, else `usual_tab`, else the first that holds a table.
    """
    if data.startswith(b"PAR1"):
        return _parquet_text(data, path), True
    if data.startswith(b"PK"):
        with damage_reported(path, "an Excel or zip file"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            check_size(path, sum(entry.file_size for entry in archive.infolist()), len(data))
            names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
            if len(names) == 1:
                return archive.read(names[0]), False
            _check_extent(archive, path)
            data = _errors_as_text(archive) or data
        if not {"[Content_Types].xml", "content.xml"} & set(names):
            raise BaitpreyError(f"{path} holds several files ({some_of(names)}). Unpack it first.")
    return _workbook_text(data, path, tab, usual_tab), True


def _check_extent(archive: zipfile.ZipFile, path: Path) -> None:
    """One stray cell in a far corner makes the Excel library ask for all the memory there is."""
    for name in archive.namelist():
        with archive.open(name) as entry:
            corner = _DIMENSION.search(entry.read(4096))
        if corner:
            letters, rows = corner[1].decode(), int(corner[2])
            width = sum((ord(letter) - 64) * 26**at for at, letter in enumerate(letters[::-1]))
            if width * rows > _MOST_EXCEL_CELLS:
                raise BaitpreyError(
                    f"{path} has a sheet that reaches to cell {letters}{rows}, past the limit of "
                    f"{_MOST_EXCEL_CELLS:,} cells. Copy the table to a new file, or save it as CSV."
                )


def _errors_as_text(archive: zipfile.ZipFile) -> bytes | None:
    """The Excel library gives errors and uncalculated formulas as empty: as "not seen"."""
    sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
    changed = {}
    for name in sheets:
        cells = archive.read(name)
        spelled = (
            _UNCALCULATED.sub(rb'\1 t="str"><v>=\2</v></c>', cells) if b"<f>" in cells else cells
        )
        if (spelled := spelled.replace(b' t="e"', b' t="str"')) != cells:
            changed[name] = spelled
    if not changed:
        return None
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as rewritten:
        for name in archive.namelist():
            rewritten.writestr(name, changed.get(name) or archive.read(name))
    return copy.getvalue()


def _parquet_text(data: bytes, path: Path) -> bytes:
    parquet = import_extra("pyarrow.parquet", "parquet")
    with damage_reported(path, "Parquet"):
        file = parquet.ParquetFile(io.BytesIO(data))
        if file.metadata.num_rows * file.metadata.num_columns > _MOST_PARQUET_CELLS:
            raise BaitpreyError(f"{path} is too large: the limit is {_MOST_PARQUET_CELLS:,} cells.")
        return frame_text(file.read().to_pandas(strings_to_categorical=True))


def _workbook_text(data: bytes, path: Path, tab: str | None, usual_tab: str) -> bytes:
    calamine = import_extra("python_calamine", "excel")
    with damage_reported(path, "an Excel file"):
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = sorted(book.sheet_names, key=lambda name: name.casefold() != usual_tab)
        if tab is not None:
            wanted = [name for name in names if name.casefold() == str(tab).casefold()]
            if not wanted:
                raise BaitpreyError(f'{path} has no sheet "{tab}", only {some_of(names, 20)}.')
            names = wanted
        # The library knows the merged cells of Excel's formats, but not of OpenDocument's.
        merged = b"opendocument" not in data[:100]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=merged) for name in names)
        # A sheet that is empty or holds one column of notes is no table.
        sheet = next((sheet for sheet in sheets if sheet.width > 1 or len(names) == 1), None)
        text = io.StringIO()
        if sheet is not None:
            rows = _rows(sheet, sheet.merged_cell_ranges if merged else [])
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
        return text.getvalue().encode()


def _rows(sheet: Any, merged: list[Any]) -> list[list[Any]]:
    """A name that is merged down a column, such as the bait of replicates, holds for each row."""
    rows = [[_cell(cell) for cell in row] for row in sheet.to_python(False)]
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and isinstance(rows[top][left], str):
                row[left] = rows[top][left]
    return rows


def _cell(value: Any) -> Any:
    """Excel holds every number as a float, ids and replicate numbers too."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
