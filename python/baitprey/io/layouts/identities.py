"""What a table says of its proteins: genes, descriptions, lengths, and which are tagged."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import compress, filterfalse

import numpy as np
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.text.numbers import readings
from baitprey.model.arrays import Labels, Names, as_names
from baitprey.model.baits import CONTAMINANT_TAG, entry_genes
from baitprey.model.proteins import Proteins
from baitprey.runtime.wording import counted

DETAILS = {
    "gene": columns.GENE,
    "description": columns.DESCRIPTION,
    "fasta": columns.words("fastaheaders fastaheader pgfastaheaders"),
    "entry": columns.words("entryname pgproteinnames"),
}
"""The columns of text that `proteins_of` takes, with their usual names."""

_DECOY_TAG = "rev_|REV__|DECOY_|decoy$|Decoy$|DECOY$"
_DECOY = re.compile(f"{_DECOY_TAG}|.*-DECOY$")
_CONTAMINANT = re.compile(rf"([^;]*\|)?({CONTAMINANT_TAG})")
_ANY_TAG = re.compile(f"{_DECOY_TAG}|{CONTAMINANT_TAG}")
# As UniProt and Ensembl write it.
_GENE_FIELD = re.compile(r"\b(?:GN=|gene_symbol:)([^\s;]+)")
_FASTA_NAME = re.compile(r"[;\s]*(>\S+|\S*\|\S*)?\s*")


def tagged(names: Iterable[str]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which names are those of decoys, and which of contaminants.

    >>> np.array(tagged(["rev_P1", "sp|cRAP_P2|X", "sp|P3|REV_HV1H2", "P4;CON__P5"])).tolist()
    [[True, False, False, False], [False, True, False, False]]
    """
    names = list(names)
    decoys, contaminants = np.zeros((2, len(names)), bool)
    for at in compress(range(len(names)), map(_ANY_TAG.search, names)):
        decoys[at], contaminants[at] = (
            bool(tag.match(names[at])) for tag in (_DECOY, _CONTAMINANT)
        )
    return decoys, contaminants


def lengths_of(labels: Labels) -> NDArray[np.float64]:
    """Protein lengths: the first of a list, NaN if unreadable. 1.234 and 1,234 are both 1234."""

    def length(text: str) -> float:
        whole_first = sorted(readings(text.partition(";")[0]), key=lambda number: number < 10)
        return whole_first[0] if whole_first else np.nan

    texts = labels.names.tolist()
    lengths = np.array([float(text) if text.isdecimal() else length(text) for text in texts])
    return np.where(lengths < 1e9, lengths, np.nan).take(labels.codes)


def proteins_of(
    ids: Names,
    details: Mapping[str, Names],
    lengths: NDArray[np.float64] | None,
    notes: list[str],
) -> Proteins:
    """`details` has any of the keys of `DETAILS`.

    A gene that the table lacks comes from a FASTA header, else from a UniProt entry name
    that is no other protein's gene.
    """
    blank = np.full(len(ids), "", object)
    genes, described, fasta, entries = (details.get(what, blank).copy() for what in DETAILS)

    def fill(
        origin: str, genes_in: Callable[[list[str]], Iterable[str]], *candidates: Names
    ) -> None:
        lacking = np.count_nonzero(genes == "")
        for texts in candidates:
            rows = np.flatnonzero((genes == "") & (texts != ""))
            genes[rows] = as_names(genes_in(texts[rows].tolist()))
        if found := int(lacking - np.count_nonzero(genes == "")):
            notes.append(f"Took the genes of {counted(found, 'protein')} from {origin}.")

    def of_entries(names: list[str]) -> Iterable[str]:
        taken = set(genes.tolist())
        return (";".join(filterfalse(taken.__contains__, found)) for found in entry_genes(names))

    fill("FASTA headers", _header_genes, fasta, described, ids)
    fill("entry names, which can differ from the gene", of_entries, entries, ids)
    texts = np.where(described == "", fasta, described).tolist()
    return Proteins.of(ids, genes, lengths, map(_description, texts) if any(texts) else None)


def _header_genes(headers: list[str]) -> Iterable[str]:
    return (";".join(dict.fromkeys(found)) for found in map(_GENE_FIELD.findall, headers))


def _description(text: str) -> str:
    """A FASTA header without its name and its fields; other text as it is.

    >>> _description(";>sp|P04040|CATA_HUMAN Catalase OS=Homo sapiens GN=CAT PE=1;>sp|P1|X Y")
    'Catalase'
    """
    text = text.partition(" OS=")[0]
    name = _FASTA_NAME.match(text) if "|" in text or text.startswith((">", ";")) else None
    return text[name.end() :] if name else text
