"""Files of groups: tables such as CORUM's or hu.MAP's, and all that has no header.

Without a header, a cell is taken for a member unless something shows that it is none. A name that
is taken for one matches no protein and does no harm, while a member that is passed over is lost.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np

from baitprey.io import columns
from baitprey.io.columns import words
from baitprey.io.known.networks import SOURCE, Tally, edges, is_kind, read_pairs
from baitprey.io.text import MISSING, Sheet, is_number
from baitprey.model import Groups, Labels, as_names
from baitprey.model.arrays import distinct_pairs, qualified
from baitprey.model.groups import expand
from baitprey.runtime import BaitpreyError, counted, some_of

_TITLE = words("""
    recommendedname complexname goname gotermname termname groupname setname pathwayname name
""")
GROUP = (
    *words("""
        complex complexid complexac complexname complexes humapid humap2id humap3id group groupid
        groupname groups set geneset term termid goid goterm gotermid go pathway cluster clusterid
        module acc
    """),
    *_TITLE,
    "id",
)
_PARTICIPANTS = words("expandedparticipantlist identifiersandstoichiometryofmoleculesincomplex")
MEMBER = (
    *_PARTICIPANTS,
    *words("""
        members member subunitsuniprotids subunitsuniprotid subunitsgenename subunits uniprotaccs
        systematicid
    """),
    *columns.PROTEIN,
    *columns.GENE,
    *words("orf entrezgeneid"),
)

_FASTA_NAME = re.compile(r"(sp|tr|gi|ref)\|")
_NO_PROTEIN = re.compile(r"CHEBI:|URS[0-9A-F]{10}|CPX-|EBI-")
_GROUP_NAME = re.compile(r"[\s:]|complex|group|cluster|^(set|c|cpx|term)[-_.]?\d+$", re.IGNORECASE)
_TERM = re.compile(r"[A-Z]+:\S+")
_SCORE = re.compile(r"-?\d*[.,]\d+([eE][-+]?\d+)?|\d[eE]-\d+")


def holds_lists(texts: Sequence[str]) -> bool:
    """The first may be a header. A few semicolons are protein groups."""
    return any(re.search(r"[\s,]", text) for text in texts[1:] or texts) or most(
        texts, lambda text: len(members_in(text)) > 1
    )


def most(texts: Iterable[str], test: Callable[[str], object]) -> bool:
    results = [bool(test(text)) for text in texts]
    return 2 * sum(results) > len(results)


def members_in(text: str) -> list[str]:
    """Plain spaces part the members if there are any, because an id can hold semicolons.

    >>> members_in("A;B C"), members_in("A;B; C"), members_in("['A', 'B']"), members_in("sp|A|B")
    (['A;B', 'C'], ['A', 'B', 'C'], ['A', 'B'], ['sp|A|B'])
    """
    if re.fullmatch(r"[\[{]'.*'[\]}]", text):
        text = text[1:-1].replace("'", "")
    parts = text.split()
    if len(parts) == 1 or any(part.endswith((",", ";", "|")) for part in parts):
        parts = re.split(r"[\s;,]+" if _FASTA_NAME.search(text) else r"[\s;,|]+", text)
    return [part for part in parts if part not in ("", "-")]


def read_lists(sheet: Sheet, group_at: int, members_at: Sequence[int]) -> Groups:
    """A second column of members gives aliases."""
    is_portal = columns.key(sheet.title(members_at[0])) in _PARTICIPANTS
    members_at = members_at[: 1 if is_portal else 2]
    # An annotation's source vouches for one member, not for the group.
    source_at = None if columns.find(sheet.header, ["assignedby"]) else sheet.find(SOURCE)
    title_at = next((at for at in columns.find(sheet.header, _TITLE) if at != group_at), None)
    rows = sheet.read([group_at, title_at, source_at, *members_at])
    group, title, source, cell, *others = rows.texts
    sheet.require(rows, group, "group's name", among=~cell.is_empty)
    # Where each row holds one member, a semicolon joins the ids of a protein group.
    one_a_row = len(group.names) < len(group) and not holds_lists(["", *cell.names])

    def split(text: str) -> list[str]:
        return [text] * (text not in ("", "-")) if one_a_row else members_in(text)

    lists, aliases = _participants(sheet, cell) if is_portal else ([*map(split, cell.names)], {})
    Tally(sheet, len(cell)).keep(np.array(list(map(bool, lists)))[cell.codes], "without members")
    members = Labels.of(member for items in lists for member in items)
    codes = iter(members.codes.tolist())
    row, member = expand(cell.codes, [[next(codes) for _ in items] for items in lists])
    for other in others:
        for code, text in dict(zip(cell.codes.tolist(), other.texts(), strict=True)).items():
            if len(seconds := split(text)) == len(lists[code]):
                aliases.update(zip(lists[code], zip(seconds), strict=True))
    titled = _titled(group, title)
    used = [group_at, source_at, *members_at, None if titled is group else title_at]
    sheet.count_other_columns(used)
    sources = None if source_at is None else source[row]
    return Groups(titled[row], Labels(member.astype(np.uint32), members.names), sources, aliases)


def _titled(group: Labels, title: Labels) -> Labels:
    """Groups under their readable names, if each has one. Namesakes also show their id."""
    groups, titles, _ = distinct_pairs(group.codes, title.codes)
    if len(groups) > len(group.names) or not any(title.names):
        return group
    names = qualified(Labels.of(title.names[titles]), Labels(groups, group.names))
    return Labels(group.codes, names.texts())


def _participants(sheet: Sheet, cells: Labels) -> tuple[list[list[str]], dict[str, Sequence[str]]]:
    """The Complex Portal writes ``P1(2)|[P2,P3](1)|P4-PRO_01(0)|CHEBI:5(1)``.

    In brackets stand the number of copies and, in square ones, paralogues that can fill one place.
    A chain or an isoform falls back on its protein.
    """
    found = [re.findall(r"[^\s|,\[\]]{2,}", re.sub(r"\([^)]*\)", "", c)) for c in cells.names]
    names = {name for items in found for name in items}
    if others := sorted(filter(_NO_PROTEIN.match, names)):
        count = counted(len(others), "participant")
        sheet.note(f"Left out {count} other than proteins ({some_of(others, 3)}).")
    aliases = {name: name.split("-")[:1] for name in names.difference(others) if "-" in name}
    return [[name for name in items if not _NO_PROTEIN.match(name)] for items in found], {**aliases}


def read_headless(sheet: Sheet, suffixes: list[str]) -> Groups:
    """The first three columns are judged whole, since a file can be sorted by the groups' sizes."""
    sheet.start_at(sheet.first_row(lambda row: row.filled > 1) or 0)
    start = sheet.data_columns(2)[0]
    left, right, third = sheet.read(range(start, start + 3)).texts
    lefts, rights, thirds = (list(filter(None, column.names)) for column in (left, right, third))
    if not rights:
        return read_lines(sheet, start, named=False)
    overlap, repeats = not set(lefts).isdisjoint(rights), 2 * len(lefts) <= len(left)
    named = _names_groups(lefts, rights)
    if not thirds and sheet.width <= start + 3:
        if _names_groups(rights, lefts) and len(rights) < len(lefts) and not holds_lists(lefts):
            return read_lists(sheet, start + 1, [start])
        if named or (holds_lists(rights) and not overlap):
            return read_lists(sheet, start, [start + 1])
        if overlap or len(lefts) > 0.9 * len(left):
            return _read_edges(sheet, start)
        raise _ambiguous(sheet)
    if ".sif" in suffixes or all(map(is_kind, rights)):
        return _read_sif(sheet, start)
    further = [text for at in range(start + 3, sheet.width) for text in sheet.sample(at)]
    if holds_lists(rights) and not overlap:
        if not further and (_lists_members(rights) or repeats):
            return read_lists(sheet, start, [start + 1])
    elif named and repeats:
        return read_lists(sheet, start, [start + 1])
    elif not named and (_are_scores(thirds, rights) or _kinds(sheet, start)):
        return _read_edges(sheet, start)
    prose = holds_lists([*thirds, *further]) and not holds_lists(rights)
    if prose and overlap:
        return _read_edges(sheet, start)
    if prose or (repeats and not overlap and len({row.filled for row in sheet.head}) == 1):
        raise _ambiguous(sheet)
    return read_lines(sheet, start, named)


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


def _read_edges(sheet: Sheet, start: int) -> Groups:
    sheet.note("Read as a pair a line.")
    return read_pairs(sheet, [(start, start + 1)], _kinds(sheet, start))


def _read_sif(sheet: Sheet, start: int) -> Groups:
    """Cytoscape's lines have a node, a kind of edge, and any number of other nodes."""
    lines = [list(filter(None, row.cells[start:])) for row in sheet.all_rows()]
    rows = [(*[*cells, ""][:2], other) for cells in lines if cells for other in cells[2:] or [""]]
    left, kind, right = map(Labels.of, zip(*rows, strict=True))
    tally = Tally(sheet, len(rows))
    tally.keep_physical([kind])
    return edges([left, right], tally)


def read_lines(sheet: Sheet, start: int, named: bool, described: bool = False) -> Groups:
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
    sheet.note(f"Read as a group a line, with {what}.")
    if dropped:
        sheet.note(f"Left out {counted(dropped, 'line')} with too few names.")
    codes = np.repeat(np.arange(len(groups), dtype=np.uint32), list(map(len, groups.values())))
    return Groups(Labels(codes, as_names(groups)), Labels.of(chain.from_iterable(groups.values())))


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
