"""Finds each bait's own protein, although baits are rarely named exactly as their protein."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from baitprey.model.arrays import Places

Lookup = dict[str, list[int]]
Fold = Callable[[str], str]

CONTAMINANT_TAG = "CON__|contam_|cRAP[-_]|Cont_|[Cc]ontaminant_"

ENTRY_NAME = r"(?<![^;\s])([A-Z\d]{1,10})_(?:[A-Z9][A-Z]{4}|RAT|PIG|SARS2)(?![^;\s])"

_BETWEEN_PARTS = re.compile(rf"(?:^|[;|])(?:{CONTAMINANT_TAG})|[;|]")
# An isoform of a UniProt accession, or a version or model of a locus: NP_000468.1, AT1G01010.2.
# The worm's F54D5.1 and F54D5.2 are two genes, and have too few digits to pass for versions.
_VERSIONED = re.compile(
    r"([A-Z]\d[A-Z\d]{3}\d(?:[A-Z\d]{4})?(?=-)|[OPQ]\d[A-Z\d]{3}\d|[A-Z]P_\d+)[-.]\d+"
    r"|(.*[A-Za-z_]\d{5,})(?:(?:\.t?\d{1,2})+(?:[.:]p(?:ep)?)?|_[PT]\d{2,3})"
)
_ENTRY_IN_FASTA = r"\|\w[\w-]*\|([A-Z\d]{1,10})_[A-Z\d]{3,5}\b"
# These are tags even where they stand alone, or are joined to a gene.
_TAGS = (
    *("halotag", "halo", "gfp", "yfp", "ecfp", "mrfp", "mcherry", "mneongreen", "mscarlet"),
    *("mvenus", "bira", "bioid", "turboid", "miniturbo", "ultraid", "airid", "microid"),
    *("tdtomato", "dsred", "snaptag", "nanoluc"),
)
_TAG = rf"(?:m?e|sf|m)?(?:{'|'.join(_TAGS)})[27]?\*?"
# These are genes too, or too short to be told from one. They count only as words beside a gene.
_TAG_WORDS = (
    *("flag", "ha", "v5", "myc", "his", "strep", "sbp", "alfa", "gst", "mbp", "apex", "apex2"),
    *("snap", "tap", "mac", "wt"),
)
_FILLER = r"tag(ged)?|fusion|construct|linker|bait|twin|human|mouse|ecoli|aeqvi|r118g|[nc](term)?"
_TAG_WORD = rf"(\d+x)?({'|'.join(_TAG_WORDS)})6?|{_FILLER}"


class Match(NamedTuple):
    proteins: tuple[int, ...]
    """Several where isoforms share the gene; none where the bait was not found."""
    guessed: bool = False


class ProteinFinder:
    """Looks a name up by id or gene, else ignoring case, else by its one word that is a gene."""

    def __init__(
        self, ids: Sequence[str], genes: Sequence[str], entries: Sequence[str] = ()
    ) -> None:
        self._ids, self._genes, self._entries = ids, genes, entries

    def named(self, name: str) -> list[int]:
        """The proteins that a database means by a name: an id if it is one, else a gene."""
        if name in self._by_id:
            return [self._by_id[name]]
        exact = {*self._exact.get(name, ()), *self._members.get(name, ())}
        return sorted(exact) or self._folded.get(name.casefold(), [])

    def find(self, name: str) -> Match:
        """A bait's proteins, and the constructs that were made of it and added to the FASTA."""
        match = self._by_name(name)
        if not self._constructs:
            return match
        genes = (part for protein in match.proteins for part in parts(self._genes[protein]))
        # The worm's his-1 and gst-1 leave only a number.
        cores = {core for core in map(_untagged, (name, *genes)) if core.strip("0123456789-")}
        made = sorted(protein for core in cores for protein in self._constructs.get(core, ()))
        found = tuple(dict.fromkeys((*match.proteins, *made)))
        return Match(found, match.guessed or (bool(made) and not match.proteins))

    @property
    def tags(self) -> list[int]:
        """The proteins that are nothing but a tag, such as Halo."""
        return self._constructs.get("", [])

    @cached_property
    def _constructs(self) -> Lookup:
        """The proteins that have a tag in their name, by what is left without it."""
        text = self._text.translate(str.maketrans("_ ./:", "-----"))
        signs = (*_TAGS, *(f"-{w}" for w in _TAG_WORDS), *(f"{w}-" for w in _TAG_WORDS))
        lookup: dict[str, set[int]] = {}
        line = 0
        for previous, start in pairwise([0, *_starts_of(signs, text)]):
            line += text.count("\n", previous, start)
            protein = line % len(self._ids)
            name = (self._genes if line >= len(self._ids) else self._ids)[protein]
            # The fly has a gene halo.
            for part in name.split("|") if name != "halo" else ():
                core = _untagged(part)
                if core != "-".join(_words(part)) and (core or re.search(_TAG, part.casefold())):
                    lookup.setdefault(core, set()).add(protein)
        return {core: sorted(proteins) for core, proteins in lookup.items()}

    def _by_name(self, name: str) -> Match:
        # Building the lookups takes far longer than seeing that no word of a name is anywhere.
        pieces = _words(name)
        if "_exact" not in vars(self) and not any(piece in self._text for piece in pieces or [""]):
            return self._by_entry(pieces)
        if found := self._exact.get(name) or self._members.get(name):
            return Match(tuple(found))
        for spelling in [name] if ";" in name else [name, *parts(name)]:
            if found := self._folded.get(spelling.casefold()):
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
        return self._by_entry(pieces)

    def _by_entry(self, words: list[str]) -> Match:
        """Labs also call a protein as UniProt does: P85B for PIK3R2."""
        found = [self._of_entries[word] for word in set(words) if word in self._of_entries]
        return Match(tuple(found[0]), guessed=True) if len(found) == 1 else Match(())

    @cached_property
    def _of_entries(self) -> Lookup:
        genes = entry_genes(self._entries) if any(self._entries) else ()
        return _lookup(map(str.casefold, found) for found in genes)

    @cached_property
    def _text(self) -> str:
        return "\n".join([*self._ids, *self._genes]).casefold()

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
        # A protein without a gene goes by its id, which may hold an entry name.
        exact = _lookup(entry_genes(self._genes)) | exact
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
    return found + [match[1] or match[2] for part in found if (match := _VERSIONED.fullmatch(part))]


def entry_genes(names: Sequence[str]) -> list[list[str]]:
    """What UniProt's entry names give for genes. That is mostly the gene's symbol, but not always.

    Without its accession, a name passes for an entry name only if most of the others do.

    >>> entry_genes(["sp|P04637|P53_HUMAN", "EGFR_MOUSE;EGFR_HUMAN", "MYC_RAT"])
    [['P53'], ['EGFR'], ['MYC']]
    >>> entry_genes(["sp|P04637|P53_HUMAN", "GFP_AEQVI", "HLA_DRB1"])
    [['P53'], [], []]
    """
    full, bare = (
        [pattern.findall(name) if "_" in name else [] for name in names]
        for pattern in map(re.compile, (_ENTRY_IN_FASTA, ENTRY_NAME))
    )
    if 2 * sum(map(bool, bare)) > len(names):
        full = [a + b for a, b in zip(full, bare, strict=True)]
    return [list(dict.fromkeys(genes)) if len(genes) > 1 else genes for genes in full]


def _starts_of(signs: tuple[str, ...], text: str) -> list[int]:
    """One pass over each place's next three letters is far quicker than a search for each sign."""

    def triples(text: str) -> Places:
        letters = np.frombuffer(text.encode("ascii", "replace"), np.uint8).astype(np.uint16) & 31
        return letters[:-2] << 10 | letters[1:-1] << 5 | letters[2:]

    is_start = np.zeros(1 << 15, bool)
    is_start[triples("".join(sign[:3] for sign in signs))[::3]] = True
    likely = np.flatnonzero(is_start.take(triples(text))).tolist()
    return [at for at in likely if text.startswith(signs, at)]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def _untagged(name: str) -> str:
    """A construct's name without its tags.

    >>> [_untagged(name) for name in ("BACE1-BirA*", "3xFLAG_HLA-A", "MYC-EGFP", "HaloTag7")]
    ['bace1', 'hla-a', 'myc', '']
    """
    words = _words(re.sub(_TAG, " ", name.casefold()))
    genes = [word for word in words if word in ("myc", "mbp", "apex2", "n", "c")]
    return "-".join([word for word in words if not re.fullmatch(_TAG_WORD, word)] or genes[:1])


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
