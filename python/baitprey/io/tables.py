"""Recognises a table of measurements by its columns, and reads it."""

from __future__ import annotations

from collections.abc import Mapping

from baitprey.errors import BaitpreyError
from baitprey.io import columns
from baitprey.io.design import DesignSheet
from baitprey.io.formats import recognise
from baitprey.io.long import VALUES, is_long, read_long
from baitprey.io.measurements import Measurements
from baitprey.io.numbers import is_number
from baitprey.io.sheet import Sheet
from baitprey.io.wide import read_wide
from baitprey.study import some_of

ROLES = ("run", "bait", "type", "replicate", "prey", "gene", "length", "value")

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
    at = sheet.header_row(_KNOWN | set(map(columns.key, named.values())))
    first = (
        sheet.first_row(lambda row: 2 * row.filled > sheet.head[-1].filled and row.filled > 1) or 0
    )
    if _has_no_header(sheet, first) and (at is None or any(map(is_number, sheet.head[at].cells))):
        sheet.start_at(first)
        return read_long(sheet, quantity, dict(zip(_LIST, sheet.data_columns(4), strict=False)))
    at = _last_header_row(sheet, first) if at is None else at
    above = sheet.head[:at]
    sheet.use_header(at)
    given = {role: _position(sheet, role, name) for role, name in named.items()}
    program = recognise(sheet.header)
    if "value" in given or "run" in given or (program is None and is_long(sheet, given)):
        return read_long(sheet, quantity, given)
    return read_wide(sheet, quantity, given, program, design, above)


_LIST = ("run", "bait", "prey", "value")


def _has_no_header(sheet: Sheet, first: int) -> bool:
    """Only a list of run, bait, prey and value can do without."""
    cells = [cell for cell in sheet.head[first].cells if cell]
    return len(cells) == 4 and is_number(cells[3]) and not is_number(cells[2])


def _last_header_row(sheet: Sheet, first: int) -> int:
    """With no name that we know, the header is the last row of text above the numbers."""
    numbers = sheet.first_row(
        lambda row: row.filled > 1 and 2 * sum(map(is_number, row.cells)) >= row.filled
    )
    return numbers - 1 if numbers is not None and numbers > first else first


def _position(sheet: Sheet, role: str, name: str) -> int:
    if role not in ROLES:
        raise BaitpreyError(f'A column cannot be named as "{role}", only as {some_of(ROLES, 10)}.')
    at = sheet.header.index(name) if name in sheet.header else sheet.find([columns.key(name)])
    if at is None:
        raise sheet.error(f'there is no column "{name}". It has {sheet.listed_columns()}.')
    return at
