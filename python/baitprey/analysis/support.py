"""How many sources of a gold standard hold a pair of genes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import ranges
from baitprey.runtime import track

Integers: TypeAlias = NDArray[np.int64]

BLOCK = 1 << 20
"""About so many pairs are spelt out at a time: one complex can have many millions."""


def pair_keys(a: Integers, b: Integers, genes: int) -> Integers:
    """One number for each unordered pair of numbered genes."""
    return np.asarray(np.minimum(a, b) * genes + np.maximum(a, b))


@dataclass(frozen=True)
class Memberships:
    """The groups of a gold standard. Any two genes of a group are a known pair."""

    genes: int
    members: Integers
    """The genes of all groups, group after group, each rising."""
    source: Integers
    later: Integers
    """For each member, how many of its group come after it."""

    @classmethod
    def of(cls, group: NDArray[Any], source: NDArray[Any], gene: Integers, genes: int) -> Self:
        sources = int(source.max()) + 1
        reports, report = np.unique(group.astype(np.int64) * sources + source, return_inverse=True)
        report, gene = np.divmod(_distinct(report * genes + gene)[0], genes)
        later = np.cumsum(np.bincount(report))[report] - np.arange(len(report)) - 1
        return cls(genes, gene, reports[report] % sources, later)

    def support(self, keys: Integers) -> tuple[Integers, Integers]:
        """The sources of each given pair, and for n = 1, 2… the known pairs with n or more."""
        wanted, place = np.unique(keys, return_inverse=True)
        found, tally = np.zeros(len(wanted), np.int64), np.zeros(self.source.max() + 2, np.int64)
        for pairs, sources in self._blocks():
            part = slice(*np.searchsorted(wanted, [pairs[0], pairs[-1] + 1]))
            at = np.searchsorted(pairs, wanted[part])
            found[part] = sources[at] * (pairs[at] == wanted[part])
            tally += np.bincount(sources, minlength=len(tally))
        at_least = np.cumsum(tally[:0:-1])[::-1]
        return found[place], at_least[at_least > 0]

    def _blocks(self) -> Iterator[tuple[Integers, Integers]]:
        """All known pairs, rising, with their numbers of sources."""
        order = np.flatnonzero(self.later)
        order = order[np.argsort(self.members[order])]
        sizes = np.bincount(self.members, self.later).astype(np.int64)
        block = ((np.cumsum(sizes) - sizes) // BLOCK)[self.members[order]]
        bounds = [*np.flatnonzero(np.diff(block, prepend=-1)), len(order)]
        sources = int(self.source.max()) + 1
        for start, end in track(pairwise(bounds), "Gold standard", len(bounds) - 1):
            first = order[start:end]
            of, second = ranges(first + 1, self.later[first])
            keys = (self.members[first] * self.genes * sources + self.source[first])[of]
            keys += self.members[second] * sources
            yield _distinct(_distinct(keys)[0] // sources)


def _distinct(keys: Integers) -> tuple[Integers, Integers]:
    # Asking for the counts also keeps NumPy from hashing, which is many times slower than sorting.
    return np.unique(keys, return_counts=True)
