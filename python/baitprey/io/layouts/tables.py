"""Recognises a table of measurements by its columns, and reads it."""

from __future__ import annotations

from collections.abc import Mapping

from baitprey.io import columns
from baitprey.io.design.sheet import DesignSheet
from baitprey.io.layouts.formats import recognise
from baitprey.io.layouts.long import VALUES, is_long, read_long
from baitprey.io.layouts.measurements import Measurements
from baitprey.io.layouts.turned import read_turned, run_rows
from baitprey.io.layouts.wide import read_wide
from baitprey.io.text.numbers import is_number, is_value
from baitprey.io.text.sheet import Sheet
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of

ROLES = ("run", "bait", "type", "replicate", "prey", "gene", "length", "value")

_LIST = ("run", "bait", "prey", "value")
_KNOWN = frozenset(
    columns.RUN
    + columns.BAIT
    + columns.ROLE
    + columns.PROTEIN
    + columns.GENE
    + columns.LENGTH
    + tuple(name for names in VALUES.values() for name in names)
)


def read_table(
    sheet: Sheet,
    quantity: str | None = None,
    named: Mapping[str, str] | None = None,
    design: DesignSheet | None = None,
) -> Measurements:
    """`named` gives the user's names of columns. The design shows which way round a matrix is."""
    named = named or {}
    if sheet.head[0].filled == len(_LIST) and len(sheet.head) > 1 and _has_no_header(sheet, 1):
        sheet.skip_numbered_header()
    at = sheet.header_row(_KNOWN | set(map(columns.key, named.values())))
    usual = max(sheet.usual_filled, 2)
    first = sheet.first_row(lambda row: 2 * (row.filled + (not row.cells[0])) > usual) or 0
    if _has_no_header(sheet, first) and (at is None or any(map(is_number, sheet.head[at].cells))):
        sheet.start_at(first)
        given = dict(zip(_LIST, sheet.data_columns(4), strict=False))
        return read_long(sheet, quantity, given, design is None)
    at = _last_header_row(sheet, first) if at is None else at
    above = sheet.head[:at]
    sheet.use_header(at, columns.IDENTIFIERS)
    given = {role: _position(sheet, role, name) for role, name in named.items()}
    program = recognise(sheet.header)
    if "value" in given or "run" in given or (program is None and is_long(sheet, given)):
        return read_long(sheet, quantity, given, design is None)
    if program is None and "prey" not in given and (rows := run_rows(sheet, design)) is not None:
        return read_turned(sheet, quantity, rows)
    return read_wide(sheet, quantity, given, program, design, above)


def _has_no_header(sheet: Sheet, first: int) -> bool:
    """Only a list of run, bait, prey and value can do without."""
    cells = [cell for cell in sheet.head[first].cells if cell]
    return len(cells) == 4 and is_number(cells[3]) and not is_number(cells[2])


def _last_header_row(sheet: Sheet, first: int) -> int:
    """With no name that we know, the header is the last row of text above the values."""
    rows = enumerate(sheet.head[first : first + 5], first)
    data = next((at for at, row in rows if any(map(is_value, filter(None, row.cells)))), first)
    return max(range(first, max(data, first + 1)), key=lambda at: (sheet.head[at].filled, at))


def _position(sheet: Sheet, role: str, name: str) -> int:
    if role not in ROLES:
        raise BaitpreyError(f'A column cannot be named as "{role}", only as {some_of(ROLES, 10)}.')
    at = sheet.header.index(name) if name in sheet.header else sheet.find([columns.key(name)])
    if at is None:
        raise sheet.error(f'there is no column "{name}". It has {sheet.listed_columns()}.')
    return at
