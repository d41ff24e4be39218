"""Groups of proteins from SAINTexpress priors, GMT, edge lists, complex tables and GAF."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from baitprey.io import columns
from baitprey.io.columns import words
from baitprey.io.known.networks import PAIR_COLUMNS, SOURCE, is_mitab, read_mitab, read_pairs
from baitprey.io.text.numbers import MISSING, is_number
from baitprey.io.text.rows import Row
from baitprey.io.text.sheet import Sheet, Source
from baitprey.model.arrays import Labels
from baitprey.model.groups import Groups, expand
from baitprey.runtime.errors import BaitpreyError, whole_number
from baitprey.runtime.wording import counted

GroupSource: TypeAlias = "Source | Groups | Mapping[str, Iterable[str]] | list[Any]"

GO_LIMIT = 20
"""The SAINTexpress paper keeps the Biological Process terms with at most so many members."""

_GROUP = words("""
    complex complexid complexac complexname complexes group groupid groupname groups set geneset
    term goid goterm go pathway cluster module name id
""")
_MEMBER = (
    *words("members member subunitsuniprotids subunitsuniprotid subunitsgenename subunits"),
    *columns.PROTEIN,
    *columns.GENE,
    *words("orf entrezgeneid"),
)
_BETWEEN_MEMBERS = re.compile(r"[\s;,]+")
_GROUP_NAME = re.compile(r"[\s:]|complex|group|cluster|^(set|c|cpx|term)[-_.]?\d+$", re.IGNORECASE)


def read_groups(source: GroupSource, *, max_size: int | None = None) -> Groups:
    """Read a prior, a gold standard or a set of complexes. The content tells the format.

    Args:
        source: A file, a DataFrame, a mapping from group names to members, or a list of groups.
        max_size: Leave out the groups that have more members, counted before they are matched to
            any study. By default 20 for GO annotation, and no limit otherwise.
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
        if _is_gaf(sheet):
            groups, max_size = _read_gaf(sheet, name), max_size or GO_LIMIT
        else:
            groups = read_mitab(sheet, name) if is_mitab(sheet) else _read_table(sheet, name)
    if not len(groups.member):
        raise BaitpreyError(f"{groups.name} is empty: it holds no group with members.")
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


def _is_annotation(row: Row) -> bool:
    return row.cell(4).startswith("GO:") and row.cell(8) in ("P", "F", "C")


def _is_gaf(sheet: Sheet) -> bool:
    return any(map(_is_annotation, sheet.head))


def _read_gaf(sheet: Sheet, name: str) -> Groups:
    accession, symbol, qualifier, term, aspect = sheet.read([1, 2, 3, 4, 8]).texts
    negated = np.array(["NOT" in text.upper().split("|") for text in qualifier.names])
    kept = (aspect.names == "P")[aspect.codes] & ~negated[qualifier.codes]
    aliases = dict(zip(accession.texts(), zip(symbol.texts()), strict=True))
    return Groups(name, term[kept], accession[kept], aliases=aliases)


def _read_table(sheet: Sheet, name: str) -> Groups:
    sheet.skip_numbered_header()
    paired = [column for pair in PAIR_COLUMNS for column in pair]
    header = sheet.header_row({*_GROUP, *_MEMBER, *paired}, least=2)
    if header is not None and header < 10 + len(sheet.head) // 2:
        cells = sheet.head[header].cells
        pairs = [[columns.find(cells, [side]) for side in pair] for pair in PAIR_COLUMNS]
        if sides := [(a[0], b[0]) for a, b in pairs if a and b]:
            sheet.use_header(header)
            return read_pairs(sheet, name, sides, sheet.find(SOURCE))
        group, members = columns.find(cells, _GROUP), columns.find(cells, _MEMBER)
        if group and members:
            if max(row.filled for row in sheet.head) > len(cells) or sheet.separator == " ":
                sheet.start_at(header + 1)
                return _read_lines(sheet, name)
            sheet.use_header(header)
            return _read_lists(sheet, name, group[0], members[:2])
    sheet.start_at(sheet.first_row(lambda row: row.filled > 1) or 0)
    return _read_without_header(sheet, name)


def _read_without_header(sheet: Sheet, name: str) -> Groups:
    """The first column holds proteins if its names recur beside it, and groups if they look so."""
    first, second, *rest = sheet.data_columns(2)
    rest = [at for at in rest if sheet.sample(at)]
    left, right, third = sheet.read([first, second, rest[0] if rest else None]).texts
    if ".gmt" in name.lower():
        return _read_lines(sheet, name)
    if len(rest) == 1 and len(right.names) < 4 and not set(left.names).isdisjoint(third.names):
        return read_pairs(sheet, name, [(first, rest[0])], None)  # Cytoscape's SIF
    overlap, distinct = (
        not set(left.names).isdisjoint(right.names),
        len(left.names) > 0.9 * len(left),
    )
    if len(rest) < 2 and _holds_lists(right.names.tolist()) and not overlap:
        return _read_lists(sheet, name, first, [second])
    names_groups = _most(left.names[:100], _GROUP_NAME.search) or (
        _most(left.names[:100], is_number) and not _most(right.names[:100], is_number)
    )
    ragged = len({row.filled for row in sheet.head}) > 1
    scored = all(map(sheet.is_numeric, rest)) and not sheet.is_numeric(second)
    if (
        distinct
        and rest
        and not scored
        and (names_groups or len(rest) > 2 or (ragged and not overlap))
    ):
        return _read_lines(sheet, name)
    if names_groups and not _most(right.names[:100], _GROUP_NAME.search):
        return _read_lists(sheet, name, first, [second])
    if overlap or distinct:
        return read_pairs(sheet, name, [(first, second)], None)
    raise sheet.error(
        "its two columns could be pairs of proteins, or groups and their members. Add a header "
        "row: proteinA and proteinB, or complex and gene."
    )


def _holds_lists(texts: list[str]) -> bool:
    """The first may be a header. A few semicolons are protein groups."""
    return any(re.search(r"[\s,]", text) for text in texts[1:] or texts) or _most(
        texts, lambda text: ";" in text
    )


def _most(texts: Iterable[str], test: Callable[[str], object]) -> bool:
    results = [bool(test(text)) for text in texts]
    return 2 * sum(results) > len(results)


def _read_lists(sheet: Sheet, name: str, group_at: int, members_at: Sequence[int]) -> Groups:
    """A group and one or more of its members a row. A second column of members gives aliases."""
    source_at = sheet.find(SOURCE)
    rows = sheet.read([group_at, source_at, *members_at])
    group, source, cell, *others = rows.texts
    sheet.require(rows, group, "group's name", among=(cell.names != "")[cell.codes])
    # Where each row holds one member, a semicolon joins the ids of a protein group.
    one_a_row = len(group.names) < len(group) and not _holds_lists(["", *cell.names])
    lists = [[text] * bool(text) if one_a_row else _members(text) for text in cell.names]
    members = Labels.of(member for items in lists for member in items)
    codes = iter(members.codes.tolist())
    row, member = expand(cell.codes, [[next(codes) for _ in items] for items in lists])
    aliases: dict[str, Sequence[str]] = {}
    for other in others:
        for code, text in dict(zip(cell.codes.tolist(), other.texts(), strict=True)).items():
            if len(seconds := [text] if one_a_row else _members(text)) == len(lists[code]):
                aliases.update(zip(lists[code], zip(seconds), strict=True))
    return Groups(
        name,
        group[row],
        Labels(member.astype(np.uint32), members.names),
        None if source_at is None else source[row],
        aliases,
    )


def _members(text: str) -> list[str]:
    """Spaces part the members if there are any, because an id can hold semicolons."""
    parts = text.split()
    parts = parts if len(parts) > 1 else _BETWEEN_MEMBERS.split(text)
    return [member for part in parts if (member := part.strip(",;"))]


def _read_lines(sheet: Sheet, name: str) -> Groups:
    """A group a line, with each member in a cell of its own, after a description in GMT."""
    lines = [row.cells for row in sheet.all_rows() if row.filled > 1]
    seconds = [cells[1] for cells in lines]
    described = ".gmt" in name.lower() or (
        len(set(seconds)) == 1 < len(lines)
        or _most(seconds, lambda text: re.search(r"\s|://", text) or text.casefold() in MISSING)
        or all(cells[0] == cells[1] for cells in lines)
    )
    groups: dict[str, list[str]] = {}
    for group, *cells in lines:
        groups.setdefault(group, []).extend(" ".join(cells[described:]).split())
    return Groups.of(groups, name)
