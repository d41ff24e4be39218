"""Known pairs that claim a physical interaction: edge lists, BioGRID exports and PSI-MITAB."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from baitprey.io import columns
from baitprey.io.columns import words
from baitprey.io.text import Row, Sheet
from baitprey.model import Groups, Labels, Mask, as_names
from baitprey.runtime import counted, some_of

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

_KIND = words("""
    experimentalsystemtype interactiontype interactiontypes type edgetype relation relationship
    interaction kind evidencetype experimentalsystem experimenttype evidence method detectionmethod
""")
"""The names of a column that tells the kind of an edge, the most telling first."""

# BioGRID's and PSI-MI's terms, the latter also by number, then Cytoscape's and Pathway Commons'.
_NOT_PHYSICAL = re.compile(
    r"genetic|synthetic|suppress|epistas|phenotyp|dosage|co-?locali[sz]|co-?express|functional"
    r"|causal|regulat|predicted|text.?mining|MI:(0208|0254|0403|079[4-9]|080[0-2]|1110|2233|2286)"
    r"|^(pd|pr|rc|cr|gl|gi|pm|mp)$|controls-|controlled-by|catalysis-precedes|chemical-affects"
    r"|neighbor-of|reacts-with|used-to-produce",
    re.IGNORECASE,
)
_PHYSICAL = re.compile(
    r"physical|^pp$|^ppi$|interact|in-complex-with|bind|associat|hybrid|affinity|pull.?down"
    r"|^(y2h|ap-?ms|co-?ip)$",
    re.IGNORECASE,
)
_YES = ("true", "yes", "1")
_NO_PROTEIN = re.compile(r"nucleic|[dr]na\b|\bgene\b|small molecule|saccharide", re.IGNORECASE)

_MITAB_NAME = re.compile(r'(?:^|\|)[^:|]+:(?:"((?:[^"\\]|\\.)+)"|([^"(|]+))(\([^|]*\))?')
# The columns in use: the place that the standard gives each, and the headers that databases do.
_MITAB_COLUMNS = {
    0: "(uid|ids?|uniqueidentifier)(interactor)?a",
    1: "(uid|ids?|uniqueidentifier)(interactor)?b",
    2: "alt.*a",
    3: "alt.*b",
    4: "alias.*a",
    5: "alias.*b",
    6: "(interactiondetection)?methods?",
    8: "pmids?|publicationid.*",
    11: "interactiontypes?",
    20: "(interactortype|types?interactor)a",
    21: "(interactortype|types?interactor)b",
    35: "negative",
}


def _is_physical(kind: str) -> bool:
    """Anything counts that does not say otherwise. Of several kinds, one is enough.

    >>> list(map(_is_physical, ["Two-hybrid", "", "Synthetic Lethality", "genetic|physical"]))
    [True, True, False, True]
    """
    return not all(map(_NOT_PHYSICAL.search, unicodedata.normalize("NFKC", kind).split("|")))


def is_kind(text: str) -> bool:
    """Whether a cell tells a kind of interaction. Names in capitals are genes, as GI and PR."""
    is_gene = text.isupper() and text.isalpha() and text not in ("PPI", "GENETIC", "PHYSICAL")
    return not is_gene and bool(_PHYSICAL.search(text) or _NOT_PHYSICAL.search(text))


class Tally:
    """The rows that are still in use. The sheet gets a note for each reason why others are not."""

    def __init__(self, sheet: Sheet, rows: int) -> None:
        self._sheet, self.kept = sheet, np.ones(rows, bool)

    def keep(self, wanted: Mask, why_not: str) -> None:
        if dropped := np.count_nonzero(self.kept & ~wanted):
            self._sheet.notes.append(f"Left out {counted(int(dropped), 'row')} {why_not}.")
        self.kept &= wanted

    def keep_by(self, column: Labels, test: Callable[[str], bool], why_not: str) -> None:
        """The note names the texts that fail."""
        failing = column[self.kept & ~(wanted := column.where(test))].distinct().names
        self.keep(wanted, f"{why_not} ({some_of(failing, 3)})")

    def keep_physical(self, kinds: Iterable[Labels], negative: Labels | None = None) -> None:
        for kind in kinds:
            self.keep_by(kind, _is_physical, "that claim no physical interaction")
        if negative is not None:
            self.keep_by(negative, lambda t: t.casefold() not in _YES, "that deny an interaction")


def read_pairs(sheet: Sheet, sides: Sequence[tuple[int, int]], kinds: Sequence[int] = ()) -> Groups:
    """An edge list. `kinds` are the columns that tell an edge's kind, where no header does."""
    ends = [column for pair in sides[:4] for column in pair]
    source, negative = (
        None if (at := sheet.find(names)) in ends else at for names in (SOURCE, ["negative"])
    )
    # Whatever its name, a column that says "physical" or "genetic" settles the kind.
    others = (at for at in range(len(sheet.header)) if at not in ends)
    said = [at for at in others if {"physical", "genetic"} & {*map(str.casefold, sheet.sample(at))}]
    kinds = kinds or said[:1] or columns.find(sheet.header, _KIND)
    sources, negated, *cells = sheet.read(used := [source, negative, *kinds, *ends]).texts
    sheet.count_other_columns(used)
    tally = Tally(sheet, len(sources))
    tally.keep_physical(cells[: len(kinds)], negated)
    return edges(cells[len(kinds) :], tally, None if source is None else sources)


def _is_mitab_row(row: Row) -> bool:
    """A GMT of ontology terms also has long rows, and colons in its first two cells."""
    ends = [cell for cell in row.cells[:2] if cell != "-"]
    has_ids = bool(ends) and all(re.match(r"(?!psi-mi:.MI:)[A-Za-z][\w /-]*:\S", e) for e in ends)
    in_order = re.match(r"-$|.+:", row.cell(8)) and re.match(r"(?i)-$|taxid:|NA$", row.cell(9))
    return len(row.cells) >= 15 and has_ids and bool(in_order)


def mitab_columns(sheet: Sheet) -> list[int | None] | None:
    """If this is MITAB: where its columns are, as the standard has them or else by its header."""
    if (first := sheet.first_row(_is_mitab_row)) is not None:
        sheet.start_at(first)
        return list(_MITAB_COLUMNS)
    last = "\t".join(sheet.head[-1].cells)
    has_terms = re.search(r'MI:\d{4}"?\(', last)
    for at, row in enumerate(sheet.head):
        keys = list(map(columns.key, row.cells[:100]))
        found = [
            next((place for place, key in enumerate(keys) if re.fullmatch(header, key)), None)
            for header in _MITAB_COLUMNS.values()
        ]
        if None not in found[:2] and (has_terms or found.count(None) < 5):
            sheet.start_at(at + 1, [row])
            return found
    if has_terms and "taxid:" in last:
        raise sheet.error(
            "it looks like PSI-MITAB with its columns moved. Give it as it was downloaded, or with "
            "its header row."
        )
    return None


def read_mitab(sheet: Sheet, places: list[int | None]) -> Groups:
    *ends, method, papers, kind, type_a, type_b, negative = sheet.read(places).texts
    tally = Tally(sheet, len(kind))
    tally.keep_physical([kind], negative)
    tally.keep_by(method, lambda text: "MI:0254" not in text, "that were found genetically")
    for types in (type_a, type_b):
        tally.keep_by(types, lambda text: not _NO_PROTEIN.search(text), "on other molecules")
    sheet.note("Read as PSI-MITAB, for its names, kinds and publications.")
    return edges(ends, tally, papers, _mitab_names)


def _mitab_names(text: str) -> list[str]:
    """The names in a MITAB cell. A synonym or an Entrez number could be another protein's name.

    >>> _mitab_names("uniprotkb:P04637|entrez gene/locuslink:LFS1(gene name synonym)|hgnc:TP53")
    ['P04637', 'TP53']
    >>> _mitab_names('uniprotkb:"Su(z)12"(gene name)|flybase:"a|b"')
    ['Su(z)12', 'a|b']
    """
    found = _MITAB_NAME.findall(text)
    return [quoted or plain for quoted, plain, kind in found if "synonym" not in kind]


def edges(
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
        Labels(edge, as_names(map(str, range(1, len(whole) + 1)))),
        Labels(codes[whole].ravel().astype(np.uint32), as_names(numbers)),
        None if sources is None else sources[whole][edge],
        aliases,
    )
