"""Rows in the order of their clustering, and the tree that shows it.

Importing SciPy's clustering would take longer than drawing any picture that needs it, and its
ordering of the leaves cannot be interrupted.
"""

from __future__ import annotations

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats


class Tree(NamedTuple):
    order: NDArray[Any]
    forks: Floats
    """Four corners for each merger: along the leaves from 0, and up from 0 to 1."""


def euclidean(values: Floats) -> Floats:
    return np.array([np.linalg.norm(values - row, axis=1) for row in values])


def canberra(values: Floats) -> Floats:
    """Of values that are at least 0."""
    shifted = values + np.finfo(float).tiny
    return np.array([(np.abs(shifted - row) / (shifted + row)).sum(axis=1) for row in shifted])


def clustered(distances: Floats) -> Tree:
    """By Ward's linkage. Two branches are turned so that their most similar ends meet."""
    squares, sizes = distances**2, np.ones(len(distances))
    np.fill_diagonal(squares, np.inf)
    leaves, mergers = {row: [row] for row in range(len(distances))}, []
    while len(leaves) > 1:
        a, b = divmod(int(squares.argmin()), len(squares))
        mergers.append((a, b, np.sqrt(squares[a, b])))
        merged = (sizes + sizes[a]) * squares[a] + (sizes + sizes[b]) * squares[b]
        merged = (merged - sizes * squares[a, b]) / (sizes + sizes[a] + sizes[b])
        squares[a], squares[:, a] = merged, merged
        squares[b], squares[:, b] = np.inf, np.inf
        sizes[a] += sizes[b]
        turns = product(*((side, side[::-1]) for side in (leaves[a], leaves.pop(b))))
        left, right = min(turns, key=lambda sides: distances[sides[0][-1], sides[1][0]])
        leaves[a] = left + right
    [order] = leaves.values()
    return Tree(np.array(order), _forks(np.argsort(order), mergers))


def _forks(places: NDArray[Any], mergers: list[tuple[int, int, float]]) -> Floats:
    tips = [(float(place), 0.0) for place in places]
    forks = []
    for a, b, distance in mergers:
        left, right, height = tips[a], tips[b], distance / (mergers[-1][2] or 1)
        forks.append([left, (left[0], height), (right[0], height), right])
        tips[a] = (left[0] + right[0]) / 2, height
    return np.array(forks).reshape(-1, 4, 2)
