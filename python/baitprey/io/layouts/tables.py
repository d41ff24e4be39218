"""Recognises a table of measurements by its columns, and reads it."""

from __future__ import annotations

from baitprey.io import columns
from baitprey.io.layouts.long import ROLES, VALUES, is_long, read_long
from baitprey.io.layouts.measurements import Measurements, Request
from baitprey.io.layouts.peptides import refuse_peptides
from baitprey.io.layouts.programs import diann, perseus, recognise
from baitprey.io.layouts.programs.layout import Header, Layout
from baitprey.io.layouts.turned import read_turned, run_rows
from baitprey.io.layouts.wide import read_wide
from baitprey.io.text.numbers import is_number, is_value
from baitprey.io.text.sheet import Sheet
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of

_LIST = ("run", "bait", "prey", "value")
_OF_PROTEINS = ("prey", "gene", "length", "description")
_KNOWN = frozenset(
    columns.RUN
    + columns.BAIT
    + columns.ROLE
    + columns.PROTEIN
    + columns.GENE
    + columns.LENGTH
    + tuple(name for names in VALUES.values() for name in names)
    # Scaffold's header can have little else that we know, and stands below rows of its settings.
    + columns.words("visible starred molecularweight")
)


def read_table(sheet: Sheet, request: Request) -> Measurements:
    named = request.columns
    if sheet.head[0].filled == len(_LIST) and len(sheet.head) > 1 and _has_no_header(sheet, 1):
        sheet.skip_numbered_header()
    typed = (columns.key(f"T: {name}") for name in (*columns.PROTEIN, *columns.GENE))
    at = sheet.header_row({*_KNOWN, *typed, *map(columns.key, named.values())})
    usual = max(sheet.usual_filled, 2)
    first = sheet.first_row(lambda row: 2 * (row.filled + (not row.cells[0])) > usual) or 0
    if _has_no_header(sheet, first) and (at is None or any(map(is_number, sheet.head[at].cells))):
        sheet.start_at(first)
        return read_long(sheet, request, dict(zip(_LIST, sheet.data_columns(4), strict=False)))
    at = _last_header_row(sheet, first) if at is None else at
    above, below = sheet.head[:at], next(iter(sheet.head[at + 1 :]), None)
    sheet.use_header(at, columns.IDENTIFIERS)
    written = list(sheet.header)
    annotations = perseus.other_than_main(sheet, below)
    given = _positions(sheet, request, written)
    refuse_peptides(sheet)
    header = Header(sheet.header, annotations)
    if diann.is_report(header):
        return read_long(sheet, request, given, diann.Report(sheet))
    layout = recognise(header)
    if annotations and request.quantity in ("counts", "lfq", "ibaq"):
        # What is asked for by name need not be among the main columns of Perseus.
        whole = Header(sheet.header)
        other = recognise(whole)
        if other and request.quantity in other.runs and other.choices(whole, request.quantity):
            header, layout = whole, other
    is_open = layout is None or not layout.runs
    if "value" in given or "run" in given or (is_open and is_long(sheet, given)):
        return read_long(sheet, request, given)
    if layout is None and "prey" not in given and (rows := run_rows(sheet, request)) is not None:
        return read_turned(sheet, request.quantity, rows)
    given = {role: at for role, at in given.items() if role in _OF_PROTEINS}
    return read_wide(sheet, request, given, layout or Layout(), header, above)


def _has_no_header(sheet: Sheet, first: int) -> bool:
    """Only a list of run, bait, prey and value can do without."""
    cells = [cell for cell in sheet.head[first].cells if cell]
    return len(cells) == 4 and is_number(cells[3]) and not is_number(cells[2])


def _last_header_row(sheet: Sheet, first: int) -> int:
    """With no name that we know, the header is the last row of text above the values."""
    rows = enumerate(sheet.head[first : first + 5], first)
    data = next((at for at, row in rows if any(map(is_value, filter(None, row.cells)))), first)
    above = range(first, max(data, first + 1))
    return max(above, key=lambda at: (not sheet.head[at].is_remark, sheet.head[at].filled, at))


def _positions(sheet: Sheet, request: Request, written: list[str]) -> dict[str, int]:
    """The columns that the user names. `written` is the header as it stands in the table."""
    found = {}
    for role, name in request.columns.items():
        if role not in ROLES:
            roles = some_of(ROLES, len(ROLES))
            raise BaitpreyError(f'A column cannot be named as "{role}", only as {roles}.')
        at = written.index(name) if name in written else sheet.find([columns.key(name)])
        if at is not None:
            found[role] = at
        elif not request.is_borrowed:
            raise sheet.error(f'there is no column "{name}". It has {sheet.listed_columns()}.')
    return found
