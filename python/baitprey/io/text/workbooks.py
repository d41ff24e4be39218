"""Workbooks and zip files. A worksheet has no typed columns, so it is printed as exact text."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from baitprey.io.text.files import PACKED, check_size, damage_reported, load, opens_with
from baitprey.runtime import BaitpreyError, import_extra, some_of

_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_UNCALCULATED = re.compile(rb'(<c r="\w+"(?: s="\d+")?)><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>')
_MOST_EXCEL_CELLS = 10**8


def sheet_names(path: Path) -> list[str]:
    """A workbook's sheets in their order. Any other file has none."""
    book = _open(load(path), path) if any(opens_with(path, magic) for magic in PACKED) else b""
    return [] if isinstance(book, bytes) else list(book.sheet_names)


def unpack(
    data: bytes, path: Path, tab: str | None, rank: Callable[[str], Any]
) -> Iterator[tuple[bytes, list[str]]]:
    """The text of a zipped file, or of each sheet with its name and then those of the others.

    Only the sheet `tab`, if it is given; else all, by the `rank` of their names in lower case.
    """
    if isinstance(book := _open(data, path), bytes):
        yield book, []
        return
    every = list(book.sheet_names)
    names = [name for name in every if tab is None or name.casefold() == str(tab).casefold()]
    if not names:
        raise BaitpreyError(f'{path} has no sheet "{tab}", only {some_of(every, 20)}.')
    # The library knows the merged cells of Excel's formats, but not of OpenDocument's.
    merged = b"opendocument" not in data[:100]
    for name in sorted(names, key=lambda name: rank(name.casefold())):
        with damage_reported(path, "an Excel file"):
            sheet = book.get_sheet_by_name(name, load_merged_cells=merged)
            # A sheet that is empty or holds one column of notes is no table.
            if sheet.width < 2 and len(names) > 1:
                continue
            rows = _rows(sheet, sheet.merged_cell_ranges if merged else [])
        csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(rows)
        yield text.getvalue().encode(), [name, *(other for other in every if other != name)]


def _open(data: bytes, path: Path) -> Any:
    """The workbook, or the bytes of a zipped file."""
    if data.startswith(b"PK"):
        with damage_reported(path, "an Excel or zip file"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            check_size(path, sum(entry.file_size for entry in archive.infolist()), len(data))
            names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
            if len(names) == 1:
                return archive.read(names[0])
            _check_extent(archive, path)
            data = _errors_as_text(archive) or data
        if not {"[Content_Types].xml", "content.xml"} & set(names):
            raise BaitpreyError(f"{path} holds several files ({some_of(names)}). Unpack it first.")
    calamine = import_extra("python_calamine", "excel")
    with damage_reported(path, "an Excel file"):
        return calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))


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


def _rows(sheet: Any, merged: list[Any]) -> list[list[Any]]:
    """A name that is merged down a column, such as the bait of replicates, holds for each row."""
    # Excel holds every number as a float, ids and replicate numbers too.
    rows = [
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in sheet.to_python(False)
    ]
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and isinstance(rows[top][left], str):
                row[left] = rows[top][left]
    return rows
