"""From ranked pairs to overlapping complexes. Only ranks and ratios matter, so any score will do.

1. The best pairs with a positive score, a few for each protein, get weights that fall from 1 to 0.
   A pair that scores far below the best of either of its proteins loses weight in proportion.
2. Average linkage merges groups while their mean weight is at least ½; absent pairs weigh 0.
3. A group of three or more is a core, unless most of its members' weight leads elsewhere.
4. Any protein whose mean weight to a core is at least ½ belongs to that complex too. One from a
   larger core needs 0.6, or two complexes with a common module would blend.
"""

from __future__ import annotations

from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model import Floats
from baitprey.model.arrays import distinct_pairs, ranges

LEAST_MEAN_WEIGHT = 0.5
LEAST_FOR_SECOND_HOME = 0.6
LEAST_MEMBERS = 3
FULL_SHARE_OF_BEST = 1 / 3


class Edges(NamedTuple):
    """Distinct pairs of different proteins, in the order of `a` and then `b`."""

    a: NDArray[np.uint32]
    b: NDArray[np.uint32]
    score: NDArray[Any]

    def pick(self, which: NDArray[Any]) -> Edges:
        return Edges(*(column[which] for column in self))


class Members(NamedTuple):
    """Complexes, with a row for each member. A lower number is a stronger complex."""

    complex: NDArray[np.int64]
    protein: NDArray[np.int64]

    def pick(self, which: NDArray[Any]) -> Members:
        return Members(self.complex[which], self.protein[which])

    def tidy(self) -> Members:
        """Sorted, with no member and no complex twice, and numbered without gaps."""
        number, protein, _ = distinct_pairs(*self)
        ends = [*(np.flatnonzero(np.diff(number)) + 1).tolist(), len(number)]
        groups = (tuple(protein[start:end].tolist()) for start, end in pairwise([0, *ends]))
        return Members.of(list(dict.fromkeys(groups)))

    @classmethod
    def of(cls, groups: list[tuple[int, ...]]) -> Members:
        number = np.repeat(np.arange(len(groups), dtype=np.int64), list(map(len, groups)))
        return cls(number, np.fromiter(chain.from_iterable(groups), np.int64))


def matches(wanted: NDArray[Any], rising: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Every position in `wanted` with every position in `rising` that holds the same."""
    first, last = np.searchsorted(rising, wanted), np.searchsorted(rising, wanted, "right")
    return ranges(first, last - first)


def cluster(edges: Edges, ranking: Floats, considered: int, isolation: float) -> Members:
    """`ranking` has the scores, in rising order, among which the `considered` best get a weight."""
    a, b, weights = _weigh(edges, ranking, considered)
    proteins = int(b.max(initial=0)) + 1
    core_of = _core.average_linkage(proteins, a, b, weights, LEAST_MEAN_WEIGHT).astype(np.int64)
    sizes = np.bincount(core_of)

    source, target = core_of[np.append(a, b)], np.append(b, a)
    in_core = sizes[source] >= LEAST_MEMBERS
    keys, of_edge = np.unique((source * proteins + target)[in_core], return_inverse=True)
    pull = np.bincount(of_edge, np.tile(weights, 2)[in_core])
    core, protein = np.divmod(keys, proteins)
    is_inside = core_of[protein] == core
    inner = np.bincount(core, pull * is_inside)
    stands_apart = inner >= isolation * np.bincount(core, pull)
    has_home = (sizes[core_of[protein]] > sizes[core]) & (sizes[core] > LEAST_MEMBERS)
    least = np.where(has_home, LEAST_FOR_SECOND_HOME, LEAST_MEAN_WEIGHT)
    belongs = stands_apart[core] & (is_inside | (pull >= least * sizes[core]))
    strength = inner / np.maximum(sizes[: len(inner)], 1)
    place = np.argsort(np.argsort(-strength, kind="stable"))
    return Members(place[core].astype(np.int64), protein).pick(belongs)


def _weigh(edges: Edges, ranking: Floats, considered: int) -> Edges:
    edges = edges.pick(
        (edges.score > 0) & (edges.score >= ranking[-considered:].min(initial=np.inf))
    )
    # Ties share their mean rank.
    below = sum(np.searchsorted(ranking, edges.score, side) for side in ("left", "right")) / 2
    weights = 1 - (len(ranking) - below) / considered
    # By rank alone, the best noise around a small, clear complex would weigh as much as it does.
    a, b, best = edges.a, edges.b, np.zeros(int(edges.b.max(initial=0)) + 1)
    np.maximum.at(best, np.append(a, b), np.tile(edges.score, 2))
    weights *= np.minimum(edges.score / np.maximum(best[a], best[b]) / FULL_SHARE_OF_BEST, 1)
    return Edges(a, b, weights).pick(weights > 0)
