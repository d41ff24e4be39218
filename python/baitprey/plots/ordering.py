"""Rows in the order of their clustering, and the tree that shows it."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

# The best order of the leaves takes cubic time, and cannot be interrupted.
MOST_ORDERED = 250


class Tree(NamedTuple):
    order: NDArray[Any]
    forks: NDArray[np.float64]
    """Four corners for each merger: along the leaves from 0, and up from 0 to 1."""


def clustered(values: NDArray[np.float64], metric: Literal["canberra", "euclidean"]) -> Tree:
    """By Ward's linkage."""
    if len(values) < 3:
        return Tree(np.arange(len(values)), np.empty((0, 4, 2)))
    is_ordered = len(values) <= MOST_ORDERED
    mergers = hierarchy.linkage(pdist(values, metric), "ward", optimal_ordering=is_ordered)
    order = hierarchy.leaves_list(mergers)
    tips = [(float(place), 0.0) for place in np.argsort(order)]
    forks = []
    for a, b, distance, _ in mergers:
        left, right, height = tips[int(a)], tips[int(b)], distance / (mergers[-1, 2] or 1)
        forks.append([left, (left[0], height), (right[0], height), right])
        tips.append(((left[0] + right[0]) / 2, height))
    return Tree(order, np.array(forks))
