"""Workbooks and zip files. A worksheet has no typed columns, so it is printed as exact text."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from baitprey.io.text.files import check_size, damage_reported
from baitprey.runtime.errors import BaitpreyError, import_extra
from baitprey.runtime.wording import some_of

_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_UNCALCULATED = re.compile(rb'(<c r="\w+"(?: s="\d+")?)><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>')
_MOST_EXCEL_CELLS = 10**8


def unpack(
    data: bytes, path: Path, tab: str | None, usual_tabs: Iterable[str]
) -> tuple[bytes, bool]:
    """The text of a workbook or of a zipped file, and whether it was a workbook.

    Of a workbook the sheet `tab` is read, else a usual one, else the first that holds a table.
    """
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
    return _workbook_text(data, path, tab, usual_tabs), True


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


def _workbook_text(data: bytes, path: Path, tab: str | None, usual_tabs: Iterable[str]) -> bytes:
    calamine = import_extra("python_calamine", "excel")
    with damage_reported(path, "an Excel file"):
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        usual = set(map(str.casefold, usual_tabs))
        names = sorted(book.sheet_names, key=lambda name: name.casefold() not in usual)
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
