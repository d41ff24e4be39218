"""Files of groups without a header: GMT, SIF, edge lists, and a complex on each line.

A cell is taken for a member unless something shows that it is none. A name or a remark that is
taken for one matches no protein and does no harm, while a member that is passed over is lost.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from baitprey.io.known.claims import Tally, is_kind
from baitprey.io.known.lists import holds_lists, members_in, most, read_lists
from baitprey.io.known.networks import edges, unused_columns
from baitprey.io.text.numbers import MISSING, is_number
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels, as_names
from baitprey.model.groups import Groups
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import counted, some_of

_GROUP_NAME = re.compile(r"[\s:]|complex|group|cluster|^(set|c|cpx|term)[-_.]?\d+$", re.IGNORECASE)
_TERM = re.compile(r"[A-Z]+:\S+")
_SCORE = re.compile(r"-?\d*[.,]\d+([eE][-+]?\d+)?|\d[eE]-\d+")


def read_headless(sheet: Sheet, name: str) -> Groups:
    """The first three columns are judged whole, since a file can be sorted by the groups' sizes."""
    sheet.start_at(sheet.first_row(lambda row: row.filled > 1) or 0)
    start = sheet.data_columns(2)[0]
    left, right, third = sheet.read(range(start, start + 3)).texts
    lefts, rights = _filled(left), _filled(right)
    if not rights:
        return read_lines(sheet, name, start, named=False)
    if not any(third.names) and sheet.width <= start + 3:
        return _read_two_columns(sheet, name, start, left, right)
    thirds = _filled(third)
    if ".sif" in Path(name.lower()).suffixes or all(map(is_kind, rights)):
        return _read_sif(sheet, name, start)
    overlap, repeats = not set(lefts).isdisjoint(rights), 2 * len(lefts) <= len(left)
    named = _names_groups(lefts, rights)
    further = [text for at in range(start + 3, sheet.width) for text in sheet.sample(at)]
    if holds_lists(rights) and not overlap:
        if not further and (_lists_members(rights) or repeats):
            return read_lists(sheet, name, start, [start + 1])
    elif named and repeats:
        return read_lists(sheet, name, start, [start + 1])
    elif not named and (_are_scores(thirds, rights) or _kinds(sheet, start)):
        return _read_edges(sheet, name, start)
    prose = holds_lists([*thirds, *further]) and not holds_lists(rights)
    if prose and overlap:
        return _read_edges(sheet, name, start)
    if prose or (repeats and not overlap and len({row.filled for row in sheet.head}) == 1):
        raise _ambiguous(sheet)
    return read_lines(sheet, name, start, named)


def _filled(column: Labels) -> list[str]:
    return list(filter(None, column.names))


def _names_groups(names: Sequence[str], members: Sequence[str]) -> bool:
    """Whether one column looks like the names of groups, and another does not."""
    if most(members, _TERM.fullmatch):
        return False
    numbered = most(names, is_number) and not most(members, is_number)
    return numbered or most(names, _GROUP_NAME.search) or any(" " in n for n in names[1:])


def _lists_members(texts: Sequence[str]) -> bool:
    """Descriptions have words in lower case, which few lists of proteins are made of."""
    return not most(texts, lambda text: re.search(r"(^| )[a-z]{3,}( |$)|://", text))


def _are_scores(texts: Sequence[str], proteins: Sequence[str]) -> bool:
    """Whole numbers are members where the proteins have Entrez ids."""
    is_score = _SCORE.fullmatch if most(proteins, is_number) else is_number
    return all(is_score(t) or t.casefold() in MISSING for t in texts)


def _kinds(sheet: Sheet, start: int) -> list[int]:
    """The columns that tell what kind of edge a row is."""
    return [at for at in range(start + 2, sheet.width) if most(sheet.sample(at), is_kind)]


def _ambiguous(sheet: Sheet) -> BaitpreyError:
    return sheet.error(
        f"its columns ({some_of(sheet.head[0].cells)}) could be pairs of proteins, or groups and "
        "their members. Add a header row, or rename two columns: proteinA and proteinB, or "
        "complex and members."
    )


def _read_two_columns(sheet: Sheet, name: str, start: int, left: Labels, right: Labels) -> Groups:
    lefts, rights = _filled(left), _filled(right)
    overlap = not set(lefts).isdisjoint(rights)
    if _names_groups(rights, lefts) and len(rights) < len(lefts) and not holds_lists(lefts):
        return read_lists(sheet, name, start + 1, [start])
    if (holds_lists(rights) and not overlap) or _names_groups(lefts, rights):
        return read_lists(sheet, name, start, [start + 1])
    if overlap or len(lefts) > 0.9 * len(left):
        return _read_edges(sheet, name, start)
    raise _ambiguous(sheet)


def _read_edges(sheet: Sheet, name: str, start: int) -> Groups:
    kinds = _kinds(sheet, start)
    left, right, *cells = sheet.read([start, start + 1, *kinds]).texts
    tally = Tally(len(left))
    for kind in cells:
        tally.keep_physical(kind)
    tally.notes += ["Read as a pair a line.", *unused_columns(sheet, [start, start + 1, *kinds])]
    return edges(name, [left, right], tally)


def _read_sif(sheet: Sheet, name: str, start: int) -> Groups:
    """Cytoscape's lines have a node, a kind of edge, and any number of other nodes."""
    lines = [list(filter(None, row.cells[start:])) for row in sheet.all_rows()]
    rows = [(*[*cells, ""][:2], other) for cells in lines if cells for other in cells[2:] or [""]]
    left, kind, right = map(Labels.of, zip(*rows, strict=True))
    tally = Tally(len(rows))
    tally.keep_physical(kind)
    return edges(name, [left, right], tally)


def read_lines(sheet: Sheet, name: str, start: int, named: bool, described: bool = False) -> Groups:
    """A group a line, with each member in a cell of its own, after a description in GMT."""
    lines = [[*row.cells[start:], "", ""] for row in sheet.all_rows()]
    seconds = [cells[1] for cells in lines]
    described = (
        described
        or (named and len(set(seconds)) == 1 < len(lines))
        or most(seconds, lambda text: re.search(r"\s|://", text) or text.casefold() in MISSING)
        or all(cells[0] == cells[1] for cells in lines)
    ) and any(cells[2] for cells in lines)
    skipped = 2 if described else int(named)
    groups: dict[str, list[str]] = {}
    dropped = 0
    for number, cells in enumerate(lines, 1):
        members = _members(cells[skipped:])
        title = _title(cells[0], cells[1], described) if skipped else some_of(members, 3)
        # Lines add up only under a name. A number that recurs is a size or a score.
        if title in groups and (not skipped or is_number(title)):
            title = f"{title} ({number})"
        if len(members) > (not skipped):
            groups.setdefault(title, []).extend(members)
        else:
            dropped += 1
    what = ("its members", "a name and members", "a name, a description and members")[skipped]
    notes = [f"Read as a group a line, with {what}."]
    if dropped:
        notes.append(f"Left out {counted(dropped, 'line')} with too few names.")
    codes = np.repeat(np.arange(len(groups), dtype=np.uint32), list(map(len, groups.values())))
    member = Labels.of(chain.from_iterable(groups.values()))
    return Groups(name, Labels(codes, as_names(groups)), member, notes=tuple(notes))


def _members(cells: Sequence[str]) -> list[str]:
    """A clustering program may end each line with a score."""
    filled = list(filter(None, cells))
    if filled and _SCORE.fullmatch(filled[-1]):
        filled.pop()
    return members_in(filled[0]) if len(filled) == 1 else " ".join(filled).split()


def _title(name: str, description: str, described: bool) -> str:
    """Where GMT names a set by a term's number, the description is what people know it by."""
    is_readable = described and description.casefold() not in MISSING and "://" not in description
    return f"{description} ({name})" if is_readable and _TERM.fullmatch(name) else name
