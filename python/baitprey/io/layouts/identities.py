"""What a table says of its proteins: genes, descriptions, lengths, peptides and flags."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import compress, filterfalse
from typing import Any

import numpy as np

from baitprey.io import columns
from baitprey.io.text import MISSING, Rows, Sheet, is_number
from baitprey.io.text.numbers import readings
from baitprey.model import Floats, Labels, Mask, Names, Places, Proteins, as_names
from baitprey.model.baits import CONTAMINANT_TAG, ENTRY_NAME, entry_genes
from baitprey.runtime import Note, counted

TEXTS = {
    "gene": columns.GENE,
    "description": columns.DESCRIPTION,
    "fasta": columns.words("fastaheaders fastaheader pgfastaheaders proteindescriptions"),
    "entry": columns.words("entryname pgproteinnames"),
}
NUMBERS = {
    "length": columns.LENGTH,
    "peptides": columns.words("""
        uniquepeptides xuniquepeptides nuniquepeptides numuniquepeptides numberofuniquepeptides
        uniquepeptidecount exclusiveuniquepeptidecount combineduniquepeptides uniquestrippedpeptides
        peptidecountsunique nproteotypicsequences pgnrofstrippedsequencesidentifiedexperimentwide
        pgnrofstrippedsequencesidentified pgnrofstrippedsequencesusedforquantification
    """),
    "sequences": ("nsequences",),
}
MARKS = {
    "decoy": columns.words("reverse decoy"),
    "site": ("onlyidentifiedbysite",),
    "contaminant": columns.words("potentialcontaminant contaminant iscontaminant pgiscontaminant"),
    "file": columns.words("pgfastafiles pgfastaname fastafiles fastafile markedas"),
}
"""The columns that describe a protein, with their usual names."""
ONE_VALUE_A_ROW = (
    "If each row is one run's value, name the columns, as in --column run=NAME --column "
    "value=NAME. Otherwise keep one of the two, or give each its own name."
)

_DECOY_TAG = "rev_|REV__|DECOY_|decoy$|Decoy$|DECOY$"
_TAGS = (f"{_DECOY_TAG}|.*-DECOY$", rf"([^;]*\|)?({CONTAMINANT_TAG})")
_FLAGGED = r"'?\+|true|wahr|1([.,]0)?|yes|x"
_ONLY_CONTAMINANTS = r"([^;]*(contam|crap)[^;]*(;|$))+"
# As UniProt and Ensembl write it.
_GENE_FIELD = r"\b(?:GN=|gene_symbol:)([^\s;]+)"
_FASTA_NAME = r"[;\s]*(>\S+|\S*\|\S*)?\s*"
_NO_GENES = MISSING | {"unknown", "undefined", "?", "0"}
_OF_PEPTIDES = r"(peptide|sequence|precursor|seq)(id)?$"
_ROW_NAMES = ("", "x", "unnamed0", "index", "row")


def entry_column(sheet: Sheet, taken: Iterable[int | None]) -> int | None:
    """The first column of UniProt's entry names, whatever its header."""
    entry = re.compile(ENTRY_NAME)
    likely = {at for row in sheet.head[:3] for at, cell in enumerate(row.cells) if "_" in cell}
    samples = {at: sheet.sample(at) for at in sorted(likely.difference(taken))}
    fitting = (at for at, s in samples.items() if 2 * sum(map(bool, map(entry.match, s))) > len(s))
    return next(fitting, None)


def is_flag(sheet: Sheet, at: int) -> bool:
    """A run can be called Reverse too."""
    return set(filter(is_number, sheet.sample(at))) <= {"0", "1", "0.0", "1.0"}


def where(labels: Labels, pattern: str) -> Mask:
    """The rows whose whole text matches, in any letter case."""
    return labels.where(re.compile(pattern, re.IGNORECASE).fullmatch)


def tagged(names: Iterable[str]) -> Mask:
    """Two rows: which names are those of decoys, and which of contaminants.

    >>> tagged(["rev_P1", "sp|cRAP_P2|X", "sp|P3|REV_HV1H2", "P4;CON__P5"]).tolist()
    [[True, False, False, False], [False, True, False, False]]
    """
    names, any_tag = list(names), re.compile(f"{_DECOY_TAG}|{CONTAMINANT_TAG}")
    flags = np.zeros((2, len(names)), bool)
    for at in compress(range(len(names)), map(any_tag.search, names)):
        flags[:, at] = [bool(re.match(tag, names[at])) for tag in _TAGS]
    return flags


def marked(texts: Mapping[str, Labels]) -> Mask:
    """As `tagged`, for the rows of the columns in `MARKS`."""
    blank = Labels.repeated("", len(texts["prey"]))
    listed = where(texts.get("file", blank), _ONLY_CONTAMINANTS)
    # One FASTA file can hold the proteome too, and be named for both.
    listed &= 2 * np.count_nonzero(listed) < len(listed)
    decoy, site, contaminant = (where(texts.get(m, blank), _FLAGGED) for m in list(MARKS)[:3])
    return np.array([decoy | site, contaminant | listed])


def numbers_of(labels: Labels) -> Floats:
    """Lengths or peptides: the first of a list, NaN if unreadable. 1.234 and 1,234 are 1234."""

    def number(text: str) -> float:
        first = text.partition(";")[0]
        whole_first = sorted(readings(first), key=lambda number: number < 10)
        return whole_first[0] if whole_first else 0 if is_number(first) else np.nan

    texts = labels.names.tolist()
    numbers = np.array([float(text) if text.isdecimal() else number(text) for text in texts])
    return np.where((numbers >= 0) & (numbers < 1e9), numbers, np.nan).take(labels.codes)


def proteins_of(ids: Names, said: Mapping[str, Any], notes: list[str]) -> Proteins:
    """`said` has an array for any of the keys of `TEXTS` and `NUMBERS`.

    A gene that the table lacks comes from a FASTA header, else from a UniProt entry name
    that is no other protein's gene.
    """
    blank = np.full(len(ids), "", object)
    genes, described, fasta, entries = (said.get(what, blank) for what in TEXTS)
    genes = _without_placeholders(genes, notes)

    def fill(origin: str, gene_lists: Callable[[Any], Iterable[Any]], *candidates: Names) -> None:
        lacking = np.count_nonzero(genes == "")
        for column in candidates if lacking else ():
            rows = np.flatnonzero((genes == "") & (column != ""))
            genes[rows] = as_names(map(";".join, gene_lists(column[rows].tolist())))
        if found := int(lacking - np.count_nonzero(genes == "")):
            notes.append(f"Took the genes of {counted(found, 'protein')} from {origin}.")

    def of_headers(headers: list[str]) -> Iterable[Iterable[str]]:
        return map(dict.fromkeys, map(re.compile(_GENE_FIELD).findall, headers))

    def of_entries(names: list[str]) -> Iterable[Iterable[str]]:
        taken = set(genes.tolist())
        return (filterfalse(taken.__contains__, found) for found in entry_genes(names))

    headers = np.where(fasta == "", described, fasta)
    # Some programs list a gene's synonyms by the alphabet, and pictures show the first.
    for row in [at for at, gene in enumerate(genes.tolist()) if ";" in gene]:
        if own := re.search(_GENE_FIELD, headers[row]):
            genes[row] = ";".join(sorted(genes[row].split(";"), key=own[1].__ne__))
    fill("FASTA headers", of_headers, fasta, described, ids)
    fill("entry names, which can differ from the gene", of_entries, entries, ids)
    peptides = said.get("peptides")
    if peptides is not None and "sequences" in said:
        # To DIA-NN no peptide of a group of several proteins is proteotypic.
        is_group = np.array([";" in name for name in ids.tolist()])
        peptides = np.where(is_group, np.fmax(peptides, said["sequences"]), peptides)
    texts = np.where(described == "", fasta, described).tolist()
    descriptions = map(_description, texts) if any(texts) else None
    entries = np.where(entries == "", headers, entries)
    return Proteins.of(ids, genes, said.get("length"), descriptions, peptides, entries)


def _without_placeholders(genes: Names, notes: list[str]) -> Names:
    """A program that cannot parse a FASTA file can give every protein one word as its gene."""
    times = Counter(genes.tolist())
    named = len(genes) - times.pop("", 0)
    # NA is also a neuraminidase, and a gene can have a few isoforms.
    repeated = (gene for gene, count in times.items() if count > 2)
    words = [g for g in repeated if g.casefold() in _NO_GENES or 2 * times[g] > max(named, 8)]
    genes = genes.copy()
    for word in words:
        genes[genes == word] = ""
        notes.append(Note(f'Took "{word}" for no gene, as {times[word]:,} proteins have it.'))
    return genes


def _description(text: str) -> str:
    """A FASTA header without its name and its fields; other text as it is.

    >>> _description(";>sp|P04040|CATA_HUMAN Catalase OS=Homo sapiens GN=CAT PE=1;>sp|P1|X Y")
    'Catalase'
    """
    text = text.partition(" OS=")[0]
    name = re.match(_FASTA_NAME, text) if "|" in text or text.startswith((">", ";")) else None
    return text[name.end() :] if name else text


def check_repeats(
    sheet: Sheet, later: Places, earlier: Places, used: Iterable[Any], only_peptides: bool = False
) -> None:
    """Refuse lines that measure the same thing and yet differ in a column that is not used."""
    used = [at for at in used if at is not None]
    keys = {at: columns.key(sheet.title(at)) for at in sheet.other_columns(used)}
    others = [at for at, key in keys.items() if at > min(used) or key not in _ROW_NAMES]
    peptides = [at for at in others if re.search(_OF_PEPTIDES, keys[at])]
    others = peptides if only_peptides else list(dict.fromkeys(peptides + others))
    if not others or not len(later):
        return
    rows = sheet.read(others)
    first, second = (np.searchsorted(rows.lines, lines) for lines in (earlier, later))
    for at, labels in zip(others, rows.texts, strict=True):
        if (differs := labels.codes[first] != labels.codes[second]).any():
            pair = np.argmax(differs)
            cells = '"{}" and "{}"'.format(*labels[[first[pair], second[pair]]].texts())
            remedy = (
                "This is a table of peptides: give the search program's table of proteins, or add "
                "up each protein's rows."
                if at in peptides
                else ONE_VALUE_A_ROW
            )
            raise sheet.error(
                f"the protein is also in {sheet.unit} {earlier[pair]}, and the two differ in "
                f"{sheet.label(at)} ({cells}), so neither repeats the other. {remedy}",
                later[pair],
            )


def without_repeats(sheet: Sheet, rows: Rows, labels: Labels, what: str, *remedy: str) -> Places:
    """The first row of each run or protein, whose other rows must have the same values."""
    first = sheet.first_of_each(rows, labels, what, {"values": rows.values}, *remedy)
    if repeats := len(labels) - len(first):
        sheet.note(f"Left out {counted(repeats, 'row')}, each a repeat of a {what} and its values.")
    return first
