"""Groups of proteins from any source, told by their format, and MiST's exclusions."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from baitprey.io import columns
from baitprey.io.known.lists import GROUP, MEMBER, read_headless, read_lines, read_lists
from baitprey.io.known.networks import PAIR_COLUMNS, Tally, mitab_columns, read_mitab, read_pairs
from baitprey.io.text import Sheet, Source, open_sheet
from baitprey.model import Groups, Labels
from baitprey.model.arrays import distinct_pairs
from baitprey.runtime import BaitpreyError, counted, whole_number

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
        if not all(isinstance(members, list | tuple | set | frozenset) for members in source):
            raise BaitpreyError("A list of groups must hold a list or set of members for each.")
        groups = Groups.of({str(number): members for number, members in enumerate(source, 1)})
    else:
        sheet = open_sheet(source, "prior")
        name = Path(sheet.sources[0]).name if sheet.sources else "prior"
        if any(row.cell(4)[:3] == "GO:" and row.cell(8) in ("P", "F", "C") for row in sheet.head):
            groups, max_size = _read_gaf(sheet), max_size or GO_LIMIT
        else:
            groups = _read_table(sheet, Path(name.lower()).suffixes)
        notes = tuple(note.replace(sheet.name, name) for note in sheet.notes)
        groups = replace(groups, name=name, notes=notes)
    if not len(groups.member):
        message = f"{groups.name} is empty: it holds no group with members."
        raise BaitpreyError(" ".join((message, *groups.notes)))
    return groups if max_size is None else _no_larger(groups, max_size)


def _no_larger(groups: Groups, max_size: int) -> Groups:
    too_large = np.bincount(distinct_pairs(groups.group.codes, groups.member.codes)[0]) > max_size
    kept = ~too_large[groups.group.codes]
    if not kept.any():
        raise BaitpreyError(
            f"Every group of {groups.name} has over {max_size} members. Allow more."
        )
    if kept.all():
        return groups
    note = f"Left out {counted(int(too_large.sum()), 'group')} of over {max_size} members."
    rows: dict[str, Any] = {n: c[kept] for n, c in vars(groups).items() if isinstance(c, Labels)}
    return replace(groups, **rows, notes=(*groups.notes, note))


def _read_gaf(sheet: Sheet) -> Groups:
    accession, symbol, qualifier, term, aspect = sheet.read([1, 2, 3, 4, 8]).texts
    tally = Tally(sheet, len(term))
    tally.keep((aspect.names == "P")[aspect.codes], "outside Biological Process")
    tally.keep_by(qualifier, lambda text: "NOT" not in text.upper().split("|"), "that deny a term")
    aliases = dict(zip(accession.texts(), zip(symbol.texts()), strict=True))
    return Groups(term[tally.kept], accession[tally.kept], None, aliases)


def _read_table(sheet: Sheet, suffixes: list[str]) -> Groups:
    if ".gmt" in suffixes:
        return read_lines(sheet, 0, named=True, described=True)
    if places := mitab_columns(sheet):
        return read_mitab(sheet, places)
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
            return read_pairs(sheet, sides)
        group, members = columns.find(cells, GROUP), columns.find(cells, MEMBER)
        if group and members:
            # A last column of members can run on into further cells.
            width = max(at for at, cell in enumerate(cells, 1) if cell)
            if width - 1 in members and any(any(row.cells[width:]) for row in sheet.head):
                sheet.start_at(header + 1)
                return read_lines(sheet, 0, named=True)
            sheet.use_header(header)
            return read_lists(sheet, group[0], members)
    return read_headless(sheet, suffixes)


def read_exclusions(source: object) -> dict[str, list[str]]:
    """For each bait, those that it is not compared with: from a mapping, a text or a file.

    >>> read_exclusions("A=B|C, B=A")
    {'A': ['B', 'C'], 'B': ['A']}
    """
    entries: Iterable[tuple[str, Iterable[str]]]
    if isinstance(source, Mapping):
        entries = source.items()
    elif isinstance(source, str) and "=" in source:
        entries = (entry.partition("=")[::2] for entry in source.split(",") if entry.strip())
    elif isinstance(source, str | os.PathLike):
        rows = open_sheet(source).all_rows()
        entries = ((row.cells[0], "|".join(row.cells[1:])) for row in rows if row.filled)
    else:
        raise BaitpreyError("exclusions must map each bait to a list of baits, or name a file.")
    excluded: dict[str, list[str]] = {}
    for bait, ignored in entries:
        names = map(str.strip, ignored.split("|")) if isinstance(ignored, str) else ignored
        excluded.setdefault(str(bait).strip(), []).extend(filter(None, names))
    return excluded
