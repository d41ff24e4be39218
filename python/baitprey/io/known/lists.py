"""Tables with a group and one or more of its members a row: CORUM, Complex Portal, hu.MAP..."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from baitprey.io import columns
from baitprey.io.columns import words
from baitprey.io.known.claims import Tally
from baitprey.io.known.networks import SOURCE, unused_columns
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels, qualified
from baitprey.model.groups import Groups, expand
from baitprey.runtime.wording import counted, some_of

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


def read_lists(sheet: Sheet, name: str, group_at: int, members_at: Sequence[int]) -> Groups:
    """A second column of members gives aliases."""
    is_portal = columns.key(sheet.title(members_at[0])) in _PARTICIPANTS
    members_at = members_at[: 1 if is_portal else 2]
    # An annotation's source vouches for one member, not for the group.
    source_at = None if columns.find(sheet.header, ["assignedby"]) else sheet.find(SOURCE)
    title_at = next((at for at in columns.find(sheet.header, _TITLE) if at != group_at), None)
    rows = sheet.read([group_at, title_at, source_at, *members_at])
    group, title, source, cell, *others = rows.texts
    sheet.require(rows, group, "group's name", among=(cell.names != "")[cell.codes])
    # Where each row holds one member, a semicolon joins the ids of a protein group.
    one_a_row = len(group.names) < len(group) and not holds_lists(["", *cell.names])

    def split(text: str) -> list[str]:
        return [text] * (text not in ("", "-")) if one_a_row else members_in(text)

    tally = Tally(len(cell))
    aliases: dict[str, Sequence[str]] = {}
    if is_portal:
        lists, aliases = _participants(cell, tally.notes)
    else:
        lists = list(map(split, cell.names))
    tally.keep(np.array(list(map(bool, lists)))[cell.codes], "without members")
    members = Labels.of(member for items in lists for member in items)
    codes = iter(members.codes.tolist())
    row, member = expand(cell.codes, [[next(codes) for _ in items] for items in lists])
    for other in others:
        for code, text in dict(zip(cell.codes.tolist(), other.texts(), strict=True)).items():
            if len(seconds := split(text)) == len(lists[code]):
                aliases.update(zip(lists[code], zip(seconds), strict=True))
    titled = _titled(group, title)
    used = [group_at, source_at, *members_at, None if titled is group else title_at]
    return Groups(
        name,
        titled[row],
        Labels(member.astype(np.uint32), members.names),
        None if source_at is None else source[row],
        aliases,
        (*tally.notes, *unused_columns(sheet, used)),
    )


def _titled(group: Labels, title: Labels) -> Labels:
    """Groups under their readable names, if each has one. Namesakes also show their id."""
    pairs = np.unique(group.codes.astype(np.int64) << 32 | title.codes)
    if len(pairs) > len(group.names) or not any(title.names):
        return group
    titles = Labels.of(title.names[pairs & 0xFFFFFFFF])
    names = qualified(titles, Labels(np.arange(len(pairs)), group.names))
    return Labels(group.codes, names.texts())


def _participants(
    cells: Labels, notes: list[str]
) -> tuple[list[list[str]], dict[str, Sequence[str]]]:
    """The Complex Portal writes ``P1(2)|[P2,P3](1)|P4-PRO_01(0)|CHEBI:5(1)``.

    In brackets stand the number of copies and, in square ones, paralogues that can fill one place.
    A chain or an isoform falls back on its protein.
    """
    found = [re.findall(r"[^\s|,\[\]]{2,}", re.sub(r"\([^)]*\)", "", c)) for c in cells.names]
    names = {name for items in found for name in items}
    if others := sorted(filter(_NO_PROTEIN.match, names)):
        count = counted(len(others), "participant")
        notes.append(f"Left out {count} other than proteins ({some_of(others, 3)}).")
    aliases = {name: name.split("-")[:1] for name in names.difference(others) if "-" in name}
    return [[name for name in items if not _NO_PROTEIN.match(name)] for items in found], {**aliases}
