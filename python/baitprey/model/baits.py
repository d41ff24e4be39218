"""Finds each bait's own protein, although baits are rarely named exactly as their protein."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

Lookup = dict[str, list[int]]
Fold = Callable[[str], str]

CONTAMINANT_TAG = "CON__|contam_|cRAP[-_]|Cont_"

_BETWEEN_PARTS = re.compile(rf"(?:^|[;|])(?:{CONTAMINANT_TAG})|[;|]")
# An isoform or a version of a UniProt, RefSeq or Ensembl accession.
_VERSIONED = re.compile(r"([A-Z]\d[A-Z\d]{3}\d(?:[A-Z\d]{4})?|[A-Z]P_\d+|ENS[A-Z]+\d+)[-.]\d+")


class Match(NamedTuple):
    proteins: tuple[int, ...]
    """Several where isoforms share the gene; none where the bait was not found."""
    guessed: bool = False


class ProteinFinder:
    """Looks a name up by id or gene, else ignoring case, else by its one word that is a gene."""

    def __init__(self, ids: Sequence[str], genes: Sequence[str]) -> None:
        self._ids, self._genes = ids, genes

    def named(self, name: str) -> list[int]:
        """The proteins that a database means by a name: an id if it is one, else a gene."""
        if name in self._by_id:
            return [self._by_id[name]]
        exact = {*self._exact.get(name, ()), *self._members.get(name, ())}
        return sorted(exact) or self._folded.get(name.casefold(), [])

    def find(self, name: str) -> Match:
        if found := self._exact.get(name) or self._members.get(name):
            return Match(tuple(found))
        if found := self._folded.get(name.casefold()):
            return Match(tuple(found), guessed=True)
        # Genes such as HLA-A hold a hyphen, and so do bait names such as mT-MAFG.
        for separator in (r"[\s_;,]+", r"[\W_]+"):
            for fold in (str, str.casefold):
                genes = self._by_gene[fold]
                words = {fold(word) for word in re.split(separator, name)} & genes.keys()
                if len(words) > 1:
                    return Match(())
                if words:
                    return Match(tuple(genes[words.pop()]), guessed=True)
        return Match(())

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {name: protein for protein, name in enumerate(self._ids)}

    @cached_property
    def _exact(self) -> Lookup:
        return _lookup(zip(self._ids, self._genes, strict=True))

    @cached_property
    def _members(self) -> Lookup:
        return _merged([*_lookup(map(parts, self._ids)).items(), *self._by_gene[str].items()], str)

    @cached_property
    def _folded(self) -> Lookup:
        return _merged(self._members.items(), str.casefold)

    @cached_property
    def _by_gene(self) -> dict[Fold, Lookup]:
        exact = _lookup(map(parts, self._genes))
        return {str: exact, str.casefold: _merged(exact.items(), str.casefold)}


def parts(names: str) -> list[str]:
    """The members of a protein group, and the accession and entry of a FASTA name.

    >>> parts("contam_sp|P02768-2|ALBU_HUMAN;NP_000468.1")
    ['P02768-2', 'ALBU_HUMAN', 'NP_000468.1', 'P02768', 'NP_000468']
    """
    if names.isalnum():
        return [names]
    found = [part.strip() for part in _BETWEEN_PARTS.split(names)]
    found = [part for part in found if part not in ("", "sp", "tr")]
    return found + [match[1] for part in found if (match := _VERSIONED.fullmatch(part))]


def _lookup(names_of_proteins: Iterable[Iterable[str]]) -> Lookup:
    lookup: Lookup = {}
    for protein, names in enumerate(names_of_proteins):
        for name in names:
            if name not in lookup:
                lookup[name] = [protein]
            elif lookup[name][-1] != protein:
                lookup[name].append(protein)
    return lookup


def _merged(entries: Iterable[tuple[str, list[int]]], fold: Fold) -> Lookup:
    lookup: Lookup = {}
    shared: dict[str, set[int]] = {}
    for name, proteins in entries:
        known = lookup.setdefault(fold(name), proteins)
        if known != proteins:
            shared.setdefault(fold(name), set(known)).update(proteins)
    return lookup | {name: sorted(proteins) for name, proteins in shared.items()}
