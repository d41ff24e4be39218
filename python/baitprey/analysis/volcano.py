"""What the volcanoes of the figures and of the page share: looks, names, and the hits' border."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.interactions import HIT, NEAR, OTHER, OWN, Interactions
from baitprey.model import Floats

# For each tier its colour, size and marker. The losses of a contrast have a colour of their own.
LOOKS = {
    HIT: ("#d55e00", 4.4, "o"),
    NEAR: ("#6f7b88", 3.2, "o"),
    OTHER: ("#b4bcc4", 2.6, "o"),
    OWN: ("#1c2733", 4.6, "D"),
}
DOWN = "#0072b2"
FAR = 1e9
"""Where a line ends that runs to the edge."""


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


def cutoff_lines(found: Interactions, rows: NDArray[Any]) -> tuple[str, Floats]:
    """What to call the cutoff of one bait's rows, if anything, and the ends of its lines."""
    if found.cutoff_height is not None:
        return "", np.array([[(-FAR, found.cutoff_height), (FAR, found.cutoff_height)]])
    points = np.column_stack([found.log2_fold[rows], found.height[1][rows]])
    lines = [np.empty((0, 2, 2))]
    for side in (1, -1):
        is_shown = (points[:, 0] * side > 0) & np.isfinite(points[:, 1])
        hits, others = (
            points[is_shown & (found.tiers[rows] == t)] * [side, 1] for t in (HIT, OTHER)
        )
        if len(hits):
            corners = _border(hits, others)
            first = (corners[0, 0], FAR) if corners[0, 0] else corners[0]
            corners = np.vstack([first, corners, (FAR, corners[-1, 1])])
            lines.append(np.stack([corners[:-1], corners[1:]], axis=1) * [side, 1])
    return "Border of the hits" * (len(lines) > 1), np.vstack(lines)


def _border(hits: Floats, others: Floats) -> Floats:
    weakest, highest = hits[:, 1].min(), others[:, 1].max(initial=0)
    if highest < weakest:
        return np.array([[0, min(highest + 0.5, (highest + weakest) / 2)]])

    def slope(a: list[float], b: list[float]) -> float:
        return (b[1] - a[1]) / (b[0] - a[0])

    corners: list[list[float]] = []
    for point in sorted(hits.tolist()):
        if not corners or point[1] < corners[-1][1]:
            while len(corners) > 1 and slope(*corners[-2:]) >= slope(corners[-1], point):
                corners.pop()
            corners.append(point)
    return np.array(corners)
