"""What the volcanoes of the figures and of the page share: looks, names, and the cutoff."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.interactions import HIT, NEAR, OTHER, OWN, Interactions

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


def cutoffs(found: Interactions, rows: NDArray[Any]) -> dict[int, tuple[str, list[Any]]]:
    """For each bait of the rows, a legend's name for its cutoff and that line's ends on each wing.

    An error rate that weighs more than the p-value has no level of its own. The line then lies
    between the hits and the other preys if they are apart, and else at the weakest hit.
    """
    if (level := found.cutoff_height) is not None:
        return defaultdict(lambda: ("", [[(-FAR, level), (FAR, level)]]))
    height, tiers = found.height[1][rows], found.tiers[rows]
    wings = 2 * found.bait.codes[rows] + (found.log2_fold[rows] < 0)
    weakest, highest = np.full((2, 2 * len(found.bait.names)), [[np.inf], [0]])
    np.fmin.at(weakest, wings[tiers == HIT], height[tiers == HIT])
    np.fmax.at(highest, wings[tiers == OTHER], height[tiers == OTHER])
    levels = np.minimum(weakest, np.minimum(highest + 0.5, (highest + weakest) / 2))
    named = defaultdict[int, tuple[str, list[Any]]](lambda: ("", []))
    for wing in np.flatnonzero(weakest < np.inf).tolist():
        (name, lines), y = named[wing // 2], float(levels[wing])
        name = (name or "Cutoff") if highest[wing] < y else "Weakest hit"
        named[wing // 2] = name, [*lines, [(0, y), (-FAR if wing % 2 else FAR, y)]]
    return named
