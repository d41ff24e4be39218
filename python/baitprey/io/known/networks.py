"""Known pairs, as groups of two: edge lists, BioGRID exports and PSI-MITAB (IntAct, iRefIndex)."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import numpy as np

from baitprey.io import columns
from baitprey.io.columns import words
from baitprey.io.known.claims import KIND, Tally, is_affirmed
from baitprey.io.text.rows import Row
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels, as_names
from baitprey.model.groups import Groups
from baitprey.runtime.wording import some_of

_STEMS = words("""
    protein gene symbol uniprot interactor node id prey officialsymbolinteractor officialsymbol
    swissprotaccessionsinteractor systematicnameinteractor preferredname participant
""")
PAIR_COLUMNS = (
    *((stem + a, stem + b) for stem in (*_STEMS, "") for a, b in ("ab", "12")),
    ("bait", "prey"),
    ("bait", "preygene"),
    ("source", "target"),
    ("from", "to"),
)
"""The names of an edge's two ends. Where a table has several such pairs, later ones are aliases."""
SOURCE = words("""
    publicationsource publication publications pubmedid pubmed pmid pmids reference source sources
    sourcedatabase database evidence
""")

_MITAB_ID = re.compile(r"[A-Za-z][\w /-]*:\S")
_MITAB_NAME = re.compile(r'(?:^|\|)[^:|]+:"?([^"(|]+)"?(\([^)|]*\))?')
_NO_PROTEIN = re.compile(r"nucleic|[dr]na\b|\bgene\b|small molecule|saccharide", re.IGNORECASE)


def unused_columns(sheet: Sheet, used: Sequence[int | None]) -> list[str]:
    """A note on the columns that hold something and were not read."""
    unused = (at for at in range(sheet.width) if at not in used and sheet.sample(at))
    names = some_of(sheet.title(at) or f"column {at + 1}" for at in unused)
    return [f"Did not use {names}."] if names else []


def read_pairs(sheet: Sheet, name: str, sides: Sequence[tuple[int, int]]) -> Groups:
    """An edge list under its header."""
    ends = [column for pair in sides[:4] for column in pair]
    source, negative = (
        None if (at := sheet.find(names)) in ends else at for names in (SOURCE, ["negative"])
    )
    # Whatever its name, a column that says "physical" or "genetic" settles the kind.
    kinds = [
        at
        for at in range(len(sheet.header))
        if at not in ends and {"physical", "genetic"} & set(map(str.casefold, sheet.sample(at)))
    ]
    kinds = kinds[:1] or columns.find(sheet.header, KIND)
    sources, negated, *cells = sheet.read([source, negative, *kinds, *ends]).texts
    tally = Tally(len(sources))
    for kind in cells[: len(kinds)]:
        tally.keep_physical(kind)
    tally.keep_by(negated, is_affirmed, "that deny an interaction")
    tally.notes += unused_columns(sheet, [source, negative, *kinds, *ends])
    return edges(name, cells[len(kinds) :], tally, None if source is None else sources)


def _is_mitab_row(row: Row) -> bool:
    ends = [cell for cell in row.cells[:2] if cell != "-"]
    return len(row.cells) >= 15 and bool(ends) and all(map(_MITAB_ID.match, ends))


def is_mitab(sheet: Sheet) -> bool:
    """A GMT of ontology terms also has long rows, and colons in its first two cells."""
    return any(_is_mitab_row(row) and re.match(r"-$|.+:", row.cells[8]) for row in sheet.head)


def read_mitab(sheet: Sheet, name: str) -> Groups:
    """Ids, other ids and aliases come in the first six columns; each column has its place."""
    sheet.start_at(sheet.first_row(_is_mitab_row) or 0)
    *ends, method, papers, kind, type_a, type_b, negative = sheet.read(
        [*range(6), 6, 8, 11, 20, 21, 35]
    ).texts
    tally = Tally(len(kind))
    tally.keep_physical(kind)
    tally.keep_by(method, lambda text: "MI:0254" not in text, "that were found genetically")
    tally.keep_by(negative, is_affirmed, "that deny an interaction")
    for types in (type_a, type_b):
        tally.keep_by(types, lambda text: not _NO_PROTEIN.search(text), "on other molecules")
    tally.notes.append("Read as PSI-MITAB, for its names, kinds and publications.")
    return edges(name, ends, tally, papers, _mitab_names)


def _mitab_names(text: str) -> list[str]:
    """The names in a MITAB cell. A synonym or an Entrez number could be another protein's name.

    >>> _mitab_names("uniprotkb:P04637|entrez gene/locuslink:LFS1(gene name synonym)|hgnc:TP53")
    ['P04637', 'TP53']
    """
    return [name for name, kind in _MITAB_NAME.findall(text) if "synonym" not in kind]


def edges(
    name: str,
    ends: Sequence[Labels],
    tally: Tally,
    sources: Labels | None = None,
    names_in: Callable[[str], list[str]] = lambda text: text.split("|"),
) -> Groups:
    """`ends` has the columns of the two sides in turn. All after the first two hold aliases."""
    numbers: dict[str, int] = {}
    aliases: dict[str, list[str]] = {}
    codes = np.empty((len(tally.kept), 2), np.int64)
    for side, (main, *others) in enumerate((ends[0::2], ends[1::2])):
        example = np.zeros(len(main.names), np.intp)
        example[main.codes] = np.arange(len(main))
        found = []
        for texts in zip(main.names, *(other[example].texts() for other in others), strict=True):
            names = [name for text in texts for name in names_in(text) if name not in ("", "-")]
            if not others and names:
                names.insert(0, texts[0])
            if texts[0] in ("", "-") or not names:
                found.append(-1)
                continue
            found.append(numbers.setdefault(names[0], len(numbers)))
            if len(set(names)) > 1:
                aliases[names[0]] = names[1:]
        codes[:, side] = np.array(found)[main.codes]
    tally.keep(np.minimum(codes[:, 0], codes[:, 1]) >= 0, "without two partners")
    whole = np.flatnonzero(tally.kept)
    edge = np.repeat(np.arange(len(whole), dtype=np.uint32), 2)
    return Groups(
        name,
        Labels(edge, as_names(map(str, range(1, len(whole) + 1)))),
        Labels(codes[whole].ravel().astype(np.uint32), as_names(numbers)),
        None if sources is None else sources[whole][edge],
        aliases,
        tuple(tally.notes),
    )
