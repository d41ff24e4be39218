"""Refuses tables of peptides, whose rows would pass for proteins or for repeats of one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.io.columns import key, words
from baitprey.io.text.sheet import Sheet

# The table to give instead, by the sets of columns that only its program's other tables have.
_INSTEAD = {
    "FragPipe's abundance_protein_*.tsv": ("peptide maxpepprob",),
    "FragPipe's combined_protein.tsv": (
        "peptidesequence entryname",
        "peptidesequence protein proteinid",
        "peptide entryname",
        "peptide protein proteinid",
    ),
    "MaxQuant's proteinGroups.txt": (
        "sequence proteins",
        "leadingrazorprotein",
        "proteingroupids proteins",
        "localizationprob",
    ),
    "DIA-NN's report.pg_matrix.tsv or its whole main report": (
        "precursorid proteingroup",
        "strippedsequence proteingroup",
    ),
    "Proteome Discoverer's Proteins table": ("masterproteinaccessions", "annotatedsequence"),
    "Scaffold's Samples report": ("peptidesequence proteinaccessionnumbers",),
    "a Spectronaut report with PG.Quantity": (
        "egprecursorid",
        "egmodifiedsequence",
        "egmodifiedpeptide",
        "pepstrippedsequence",
    ),
}
_NESTED = {"Annotated Sequence", "Sequence"}
_OF_PROTEINS = re.compile(r"pg((ms2)?quantity|ibaq|maxlfq|normalised)$")
_OF_PEPTIDES = re.compile(r"(peptide|sequence|precursor|seq)(id)?$")
_ROW_NAMES = ("", "x", "unnamed0", "index", "row")


def is_of_proteins(header: str) -> bool:
    """Whether a column gives a protein's value, even in the rows of its peptides."""
    return bool(_OF_PROTEINS.search(key(header)))


def refuse_peptides(sheet: Sheet) -> None:
    for row in sheet.head[:2]:
        if not row.cells[0] and not _NESTED.isdisjoint(row.cells[:20]):
            raise sheet.error(
                "each protein is followed by a table of its peptides. Export only the proteins "
                "(in Proteome Discoverer: level 1, or as text).",
                row.line,
            )
    keys = set(map(key, sheet.header))
    for instead, marks in _INSTEAD.items():
        if any(keys.issuperset(words(mark)) for mark in marks):
            if any(map(is_of_proteins, sheet.header)):
                return
            raise sheet.error(
                f"it has a row for each peptide, precursor or site, not for each protein. "
                f"Give {instead}."
            )


def check_repeats(
    sheet: Sheet,
    later: NDArray[Any],
    earlier: NDArray[Any],
    used: Iterable[int | None],
    only_peptides: bool = False,
) -> None:
    """Refuse lines that measure the same thing and yet differ in a column that is not used."""
    used = [at for at in used if at is not None]
    others = [
        at
        for at in sheet.other_columns(used)
        if at > min(used) or key(sheet.title(at)) not in _ROW_NAMES
    ]
    peptides = [at for at in others if _OF_PEPTIDES.search(key(sheet.title(at)))]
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
                else "Add the two up, keep one, or give each its own name."
            )
            raise sheet.error(
                f"the protein is also in {sheet.unit} {earlier[pair]}, and the two differ in "
                f"{sheet.label(at)} ({cells}), so neither repeats the other. {remedy}",
                later[pair],
            )
