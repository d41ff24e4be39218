"""False discovery rates from p-values."""

from __future__ import annotations

import numpy as np

from baitprey.model.arrays import Floats


def benjamini_hochberg(p: Floats, tests: int | None = None) -> Floats:
    """Adjusts p-values that are sorted. NaN is no test; `tests` may count further ones of p = 1.

    >>> benjamini_hochberg(np.array([0.01, 0.04, 0.5, np.nan])).round(2).tolist()
    [0.03, 0.06, 0.5, nan]
    """
    rates = p * (tests or np.count_nonzero(~np.isnan(p))) / np.arange(1, len(p) + 1)
    return np.minimum(np.fmin.accumulate(rates[::-1])[::-1], 1)
