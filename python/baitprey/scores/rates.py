"""False discovery rates from p-values, from decoys or from odds."""

import numpy as np

from baitprey import _core
from baitprey.model import Floats

CUTOFF = 0.05
"""The FDR up to which a prey is a hit, or has changed."""


def step_up(false: Floats, bounds: list[int] | None = None) -> Floats:
    """The lowest rate of any list that includes each item. NaN is no test.

    Args:
        false: For each item, how many are expected to be as good by chance.
        bounds: Where separate lists start, and the last one ends.
    """
    return _core.step_up(np.ascontiguousarray(false, float), bounds or [0, len(false)])


def benjamini_hochberg(p: Floats, tests: int | None = None) -> Floats:
    """Adjusts p-values in any order. NaN is no test; `tests` may count further ones of p = 1.

    >>> benjamini_hochberg(np.array([0.04, 0.01, np.nan, 0.5])).round(2).tolist()
    [0.06, 0.03, nan, 0.5]
    """
    return step_up(p * (tests or np.count_nonzero(~np.isnan(p))))


def from_odds(log_odds: Floats) -> Floats:
    """The expected false share of the list that ends with each item, given its odds of being true.

    Sure items would carry doubtful ones along, so no rate is below a fifth of the item's own risk.

    >>> from_odds(np.log([1, 9, 1])).round(2).tolist()
    [0.37, 0.1, 0.37]
    """
    false = np.exp(-np.logaddexp(0, log_odds))
    order = np.sort(false)
    lengths = np.searchsorted(order, false, "right")
    return np.asarray(np.maximum(order.cumsum()[lengths - 1] / lengths, false / 5))
