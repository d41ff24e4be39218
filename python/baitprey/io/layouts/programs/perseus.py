"""Matrices saved from Perseus: any program's columns, each with one of Perseus's types."""

from __future__ import annotations

import re

from baitprey.io.text.rows import Row
from baitprey.io.text.sheet import Sheet

_TYPES = "#!{Type}"
# R makes "T..Gene.names" of "T: Gene names".
_PREFIX = re.compile(r"([CNTM])(: |\.\.)(?=.)")


def other_than_main(sheet: Sheet, below: Row | None) -> set[int]:
    """The columns that are not main ones. Their types are taken off their headers.

    `below` is the row after the header, where a full export has the types instead.
    """
    if below and any(cell.startswith(_TYPES) for cell in below.cells):
        # In a DataFrame such rows are not comments.
        sheet.start_at(sheet.first_row(lambda row: "#!{" not in "".join(row.cells[:2])) or 0)
        kinds = [cell.removeprefix(_TYPES) for cell in below.cells]
        return {at for at, kind in enumerate(kinds) if kind != "E" and "E" in kinds}
    found = {at: match for at, name in enumerate(sheet.header) if (match := _PREFIX.match(name))}
    if not any(match[1] == "T" and not sheet.is_numeric(at) for at, match in found.items()):
        return set()
    for at, match in found.items():
        sheet.header[at] = sheet.header[at][match.end() :]
    return set(found)
