"""From ranked pairs to overlapping complexes. Only ranks and ratios matter, so any score will do.

1. The best pairs with a positive score, a few for each protein, get weights that fall from 1 to 0.
   A pair that scores far below the best of either of its proteins loses weight in proportion.
2. Average linkage merges groups while their mean weight is at least ½; absent pairs weigh 0.
3. A group of three or more is a core, unless most of its members' weight leads elsewhere.
4. Any protein whose mean weight to a core is at least ½ belongs to that complex too.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

LEAST_MEAN_WEIGHT = 0.5
LEAST_MEMBERS = 3
FULL_SHARE_OF_BEST = 1 / 3


class Edges(NamedTuple):
    """Distinct pairs of different proteins."""

    a: NDArray[Any]
    b: NDArray[Any]
    score: NDArray[Any]

    def pick(self, which: NDArray[Any]) -> Edges:
        return Edges(*(column[which] for column in self))


def cluster(edges: Edges, considered: int, isolation: float) -> list[tuple[int, ...]]:
    """Complexes as sorted protein numbers, from the `considered` best edges."""
    a, b, weights = _weigh(edges, considered)
    cores = [core for core in _average_linkage(a, b, weights) if len(core) >= LEAST_MEMBERS]
    if not cores:
        return []
    proteins = int(max(a.max(), b.max())) + 1
    core_of = np.full(proteins, -1)
    sizes = np.array([len(core) for core in cores])
    core_of[np.concatenate(cores)] = np.repeat(np.arange(len(cores)), sizes)

    source, target = core_of[np.append(a, b)], np.append(b, a)
    keys, of_edge = np.unique((source * proteins + target)[source >= 0], return_inverse=True)
    pull = np.bincount(of_edge, np.tile(weights, 2)[source >= 0])
    core, protein = np.divmod(keys, proteins)
    is_inside = core_of[protein] == core
    stands_apart = np.bincount(core, pull * is_inside) >= isolation * np.bincount(core, pull)
    belongs = stands_apart[core] & (is_inside | (pull >= LEAST_MEAN_WEIGHT * sizes[core]))
    members = np.split(protein[belongs], np.flatnonzero(np.diff(core[belongs])) + 1)
    return sorted({tuple(found.tolist()) for found in members if len(found)})


def _weigh(edges: Edges, considered: int) -> Edges:
    edges = edges.pick(edges.score > 0)
    if len(edges.score) > considered:
        edges = edges.pick(edges.score >= np.partition(edges.score, -considered)[-considered])
    _, of_edge, ties = np.unique(-edges.score, return_inverse=True, return_counts=True)
    weights = (1 - (np.cumsum(ties) - ties / 2) / considered)[of_edge]
    a, b = np.minimum(edges.a, edges.b), np.maximum(edges.a, edges.b)
    # By rank alone, the best noise around a small, clear complex would weigh as much as it does.
    best = np.zeros(int(b.max(initial=0)) + 1)
    np.maximum.at(best, np.append(a, b), np.tile(edges.score, 2))
    weights *= np.minimum(edges.score / np.maximum(best[a], best[b]) / FULL_SHARE_OF_BEST, 1)
    order = np.lexsort((b, a))
    return Edges(a.astype(np.int64), b.astype(np.int64), weights).pick(order[weights[order] > 0])


def _average_linkage(a: NDArray[Any], b: NDArray[Any], weights: NDArray[Any]) -> list[list[int]]:
    """Graph libraries have this only for dense distances, which a proteome would not fit."""
    links: dict[int, dict[int, float]] = defaultdict(dict)
    queue = []
    for one, other, weight in zip(a.tolist(), b.tolist(), weights.tolist(), strict=True):
        links[one][other] = links[other][one] = weight
        if weight >= LEAST_MEAN_WEIGHT:
            queue.append((-weight, one, other))
    heapq.heapify(queue)
    groups = {protein: [protein] for protein in links}
    merged = max(groups, default=0)
    while queue:
        _, one, other = heapq.heappop(queue)
        if one not in groups or other not in groups:
            continue
        merged += 1
        groups[merged] = groups.pop(one) + groups.pop(other)
        sums = links[merged] = links.pop(one)
        for neighbour, weight in links.pop(other).items():
            sums[neighbour] = sums.get(neighbour, 0) + weight
        del sums[one], sums[other]
        for neighbour, weight in sums.items():
            theirs = links[neighbour]
            theirs.pop(one, None)
            theirs.pop(other, None)
            theirs[merged] = weight
            mean = weight / (len(groups[merged]) * len(groups[neighbour]))
            if mean >= LEAST_MEAN_WEIGHT:
                heapq.heappush(queue, (-mean, neighbour, merged))
    return list(groups.values())
