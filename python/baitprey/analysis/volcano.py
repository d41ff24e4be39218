"""What the volcanoes of the figures and of the page share: looks, names, and the hits' border."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.interactions import HIT, NEAR, OTHER, OWN, Interactions
from baitprey.model.arrays import Floats

# For each tier its colour, size and marker. The losses of a contrast have a colour of their own.
LOOKS = {
    HIT: ("#d55e00", 4.4, "o"),
    NEAR: ("#6f7b88", 3.2, "o"),
    OTHER: ("#b4bcc4", 2.6, "o"),
    OWN: ("#1c2733", 4.6, "D"),
}
DOWN = "#0072b2"


def naming_order(found: Interactions, rows: NDArray[Any]) -> NDArray[np.intp]:
    """The rows in the order in which each bait's get names.

    Its own protein comes first. The hits follow in turns from the top of either axis, on either
    wing, and then the rest by height.
    """
    fold, height = found.log2_fold[rows], found.height[1][rows]
    is_hit, prey = found.is_hit[rows], found.prey.codes[rows]
    wing = (2 * found.bait.codes[rows] + (fold < 0))[is_hit]
    axes = -np.abs(fold[is_hit]), -height[is_hit]
    turn = np.full(len(rows), len(rows))
    for first, second in (axes, axes[::-1]):
        order = np.lexsort((prey[is_hit], second, first, wing))
        place = np.arange(len(order)) - np.searchsorted(wing[order], wing[order])
        turn[is_hit] = np.minimum(turn[is_hit], place[np.argsort(order)])
    return rows.take(np.lexsort((prey, -height, turn, ~found.is_bait[rows])))


def border(hits: Floats, others: Floats) -> Floats:
    """The corners of a line in (|x|, y) that has all hits above and outside it.

    An error rate that weighs more than the p-value has no level of its own in a volcano. So the
    line is level only where that parts the hits from the others, and is else the tightest convex
    one. It goes outwards from its last corner, and straight up from its first unless that is at 0.

    >>> hits = np.array([[1, 9], [-2, 3], [4, 2.9], [6, 2], [7, 8]])
    >>> border(hits, np.array([[1, 1.5]])).tolist()
    [[0.0, 1.75]]
    >>> border(hits, np.array([[1, 4]])).tolist()
    [[1.0, 9.0], [2.0, 3.0], [6.0, 2.0]]
    """
    weakest, highest = hits[:, 1].min(), others[:, 1].max(initial=0)
    if highest < weakest:
        return np.array([[0, min(highest + 0.5, (highest + weakest) / 2)]])

    def slope(a: tuple[float, float], b: tuple[float, float]) -> float:
        return (b[1] - a[1]) / (b[0] - a[0])

    corners: list[tuple[float, float]] = []
    for point in sorted((abs(x), y) for x, y in hits.tolist()):
        if not corners or point[1] < corners[-1][1]:
            while len(corners) > 1 and slope(*corners[-2:]) >= slope(corners[-1], point):
                corners.pop()
            corners.append(point)
    return np.array(corners)
