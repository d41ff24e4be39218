"""Groups of proteins from any source: tells the format, and reads GO annotation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from baitprey.io import columns
from baitprey.io.known.lists import GROUP, MEMBER, read_headless, read_lines, read_lists
from baitprey.io.known.networks import PAIR_COLUMNS, Tally, mitab_columns, read_mitab, read_pairs
from baitprey.io.text.sheet import Sheet, Source
from baitprey.model.groups import Groups
from baitprey.runtime.errors import BaitpreyError, whole_number
from baitprey.runtime.wording import counted

GroupSource: TypeAlias = "Source | Groups | Mapping[str, Iterable[str]] | list[Any]"

GO_LIMIT = 20
"""The SAINTexpress paper keeps the Biological Process terms with at most so many members."""


def read_groups(source: GroupSource, *, max_size: int | None = None) -> Groups:
    """Read a prior, a gold standard or a set of complexes. The content tells the format.

    Args:
        source: A file, a DataFrame, a mapping from group names to members, or a list of groups.
        max_size: Leave out the groups that have more members, counted before they are matched to
            any study. By default 20 for GO annotation, and no limit otherwise.

    Returns:
        The groups, with notes on what was left out. A known pair is a group of two.

    >>> read_groups({"PRC2": ["EZH2", "SUZ12"], "Arp2/3": ["A", "B", "C"]}, max_size=2).notes
    ('Left out 1 group of over 2 members.',)
    """
    if max_size is not None:
        max_size = whole_number("max_size", max_size, least=2)
    if isinstance(source, Groups):
        groups = source
    elif isinstance(source, Mapping):
        groups = Groups.of(source)
    elif isinstance(source, list | tuple | set):
        groups = _numbered(source)
    else:
        sheet = Sheet.open(source, "prior")
        name = Path(sheet.sources[0]).name if sheet.sources else "prior"
        if any(row.cell(4)[:3] == "GO:" and row.cell(8) in ("P", "F", "C") for row in sheet.head):
            groups, max_size = _read_gaf(sheet, name), max_size or GO_LIMIT
        else:
            groups = _read_table(sheet, name)
        groups = replace(groups, notes=(*sheet.notes, *groups.notes))
    if not len(groups.member):
        message = f"{groups.name} is empty: it holds no group with members."
        raise BaitpreyError(" ".join((message, *groups.notes)))
    return groups if max_size is None else _no_larger(groups, max_size)


def _numbered(groups: Iterable[Iterable[str]]) -> Groups:
    if not all(isinstance(members, list | tuple | set | frozenset) for members in groups):
        raise BaitpreyError("A list of groups must hold a list, tuple or set of members for each.")
    return Groups.of({str(number): members for number, members in enumerate(groups, 1)})


def _no_larger(groups: Groups, max_size: int) -> Groups:
    keys = np.unique(groups.group.codes.astype(np.int64) << 32 | groups.member.codes)
    too_large = np.bincount(keys >> 32) > max_size
    kept = ~too_large[groups.group.codes]
    if not kept.any():
        raise BaitpreyError(
            f"Every group of {groups.name} has over {max_size} members. Allow more."
        )
    if kept.all():
        return groups
    note = f"Left out {counted(int(too_large.sum()), 'group')} of over {max_size} members."
    return replace(
        groups,
        group=groups.group[kept],
        member=groups.member[kept],
        source=None if groups.source is None else groups.source[kept],
        notes=(*groups.notes, note),
    )


def _read_gaf(sheet: Sheet, name: str) -> Groups:
    accession, symbol, qualifier, term, aspect = sheet.read([1, 2, 3, 4, 8]).texts
    tally = Tally(len(term))
    tally.keep((aspect.names == "P")[aspect.codes], "outside Biological Process")
    tally.keep_by(qualifier, lambda text: "NOT" not in text.upper().split("|"), "that deny a term")
    aliases = dict(zip(accession.texts(), zip(symbol.texts()), strict=True))
    return Groups(name, term[tally.kept], accession[tally.kept], None, aliases, tuple(tally.notes))


def _read_table(sheet: Sheet, name: str) -> Groups:
    if ".gmt" in Path(name.lower()).suffixes:
        return read_lines(sheet, name, 0, named=True, described=True)
    if places := mitab_columns(sheet):
        return read_mitab(sheet, name, places)
    sheet.skip_numbered_header()
    paired = [column for pair in PAIR_COLUMNS for column in pair]
    header = sheet.header_row({*GROUP, *MEMBER, *paired}, least=2)
    if header is not None and header < 10 + len(sheet.head) // 2:
        cells = sheet.head[header].cells
        pairs = [[columns.find(cells, [side]) for side in pair] for pair in PAIR_COLUMNS]
        sides = [(a[0], b[0]) for a, b in pairs if a and b]
        # A and B head two columns, unless the proteins below them are letters too.
        if sides and (len(cells[sides[0][0]]) > 1 or len(sheet.head[-1].cell(sides[0][0])) > 1):
            sheet.use_header(header)
            return read_pairs(sheet, name, sides)
        group, members = columns.find(cells, GROUP), columns.find(cells, MEMBER)
        if group and members:
            if _has_cells_of_members(sheet, cells, members):
                sheet.start_at(header + 1)
                return read_lines(sheet, name, 0, named=True)
            sheet.use_header(header)
            return read_lists(sheet, name, group[0], members)
    return read_headless(sheet, name)


def _has_cells_of_members(sheet: Sheet, header: list[str], members: list[int]) -> bool:
    """Whether a last column of members runs on into further cells."""
    width = max(at for at, cell in enumerate(header, 1) if cell)
    return width - 1 in members and any(any(row.cells[width:]) for row in sheet.head)
