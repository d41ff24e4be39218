"""Finds each bait's own protein, although baits are rarely named exactly as their protein."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

Lookup = dict[str, list[int]]


class Match(NamedTuple):
    proteins: tuple[int, ...]
    """Several where isoforms share the gene; none where the bait was not found."""
    guessed: bool = False


class ProteinFinder:
    """Looks a name up by id or gene, else ignoring case, else by its one word that is a gene."""

    def __init__(self, ids: Sequence[str], genes: Sequence[str]) -> None:
        self._ids, self._genes = ids, genes
        self._exact = _lookup(zip(ids, genes, strict=True))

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
    def _members(self) -> Lookup:
        return _lookup(_parts(f"{a};{b}") for a, b in zip(self._ids, self._genes, strict=True))

    @cached_property
    def _folded(self) -> Lookup:
        names = zip(self._ids, self._genes, strict=True)
        return _lookup(_parts(f"{a};{b}".casefold()) for a, b in names)

    @cached_property
    def _by_gene(self) -> dict[Callable[[str], str], Lookup]:
        folds: list[Callable[[str], str]] = [str, str.casefold]
        return {fold: _lookup(_parts(fold(gene)) for gene in self._genes) for fold in folds}


def _parts(names: str) -> list[str]:
    """The members of a protein group, and the accession and entry of a FASTA name."""
    return [part.strip() for part in re.split(r"[;|]", names) if part not in ("sp", "tr")]


def _lookup(names_of_proteins: Iterable[Iterable[str]]) -> Lookup:
    lookup = defaultdict(list)
    for protein, names in enumerate(names_of_proteins):
        for name in set(names) - {""}:
            lookup[name].append(protein)
    return dict(lookup)
