"""Known pairs, as groups of two: edge lists, BioGRID exports and PSI-MITAB (IntAct, iRefIndex)."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import numpy as np

from baitprey.io.columns import words
from baitprey.io.text.rows import Row
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels, as_names
from baitprey.model.groups import Groups

_STEMS = words("""
    protein gene symbol uniprot interactor node id prey officialsymbolinteractor officialsymbol
    swissprotaccessionsinteractor systematicnameinteractor preferredname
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


def read_pairs(
    sheet: Sheet, name: str, sides: Sequence[tuple[int, int]], source: int | None
) -> Groups:
    source = None if any(source in pair for pair in sides) else source
    return _read_edges(sheet, name, sides[:4], source, lambda text: text.split("|"))


def _is_mitab_row(row: Row) -> bool:
    return len(row.cells) >= 15 and all(_MITAB_ID.match(cell) for cell in row.cells[:2])


def is_mitab(sheet: Sheet) -> bool:
    return any(map(_is_mitab_row, sheet.head))


def read_mitab(sheet: Sheet, name: str) -> Groups:
    """Ids, other ids and aliases come in the first six columns, and publications in the ninth."""
    sheet.start_at(sheet.first_row(_is_mitab_row) or 0)
    return _read_edges(sheet, name, [(0, 1), (2, 3), (4, 5)], 8, _mitab_names)


def _mitab_names(text: str) -> list[str]:
    """The names in a MITAB cell. A synonym or an Entrez number could be another protein's name.

    >>> _mitab_names("uniprotkb:P04637|entrez gene/locuslink:LFS1(gene name synonym)|hgnc:TP53")
    ['P04637', 'TP53']
    """
    return [name for name, kind in _MITAB_NAME.findall(text) if "synonym" not in kind]


def _read_edges(
    sheet: Sheet,
    name: str,
    sides: Sequence[tuple[int, int]],
    source: int | None,
    names_in: Callable[[str], list[str]],
) -> Groups:
    rows = sheet.read([source, *(column for pair in sides for column in pair)])
    sources, *ends = rows.texts
    numbers: dict[str, int] = {}
    aliases: dict[str, list[str]] = {}
    codes = np.empty((len(rows.lines), 2), np.int64)
    for side, (main, *others) in enumerate((ends[0::2], ends[1::2])):
        example = np.zeros(len(main.names), np.intp)
        example[main.codes] = np.arange(len(main))
        found = []
        for texts in zip(main.names, *(other[example].texts() for other in others), strict=True):
            names = [name for text in texts for name in names_in(text) if name not in ("", "-")]
            if len(sides) == 1 and names:
                names.insert(0, texts[0])
            if texts[0] in ("", "-") or not names:
                found.append(-1)
                continue
            found.append(numbers.setdefault(names[0], len(numbers)))
            if len(set(names)) > 1:
                aliases[names[0]] = names[1:]
        codes[:, side] = np.array(found)[main.codes]
    whole = np.flatnonzero((codes >= 0).all(axis=1))
    edge = np.repeat(np.arange(len(whole), dtype=np.uint32), 2)
    return Groups(
        name,
        Labels(edge, as_names(map(str, range(1, len(whole) + 1)))),
        Labels(codes[whole].ravel().astype(np.uint32), as_names(numbers)),
        None if source is None else sources[whole][edge],
        aliases,
    )
