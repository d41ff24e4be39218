"""False discovery rates from p-values."""

from __future__ import annotations

import numpy as np

from baitprey.model.arrays import Floats


def benjamini_hochberg(p: Floats, tests: int | None = None) -> Floats:
    """The adjusted p-values. NaN is no test, and `tests` may count further ones with p = 1.

    >>> benjamini_hochberg(np.array([0.04, np.nan, 0.01, 0.5])).round(2).tolist()
    [0.06, nan, 0.03, 0.5]
    """
    tested = np.flatnonzero(~np.isnan(p))
    worst_first = tested[np.argsort(-p[tested])]
    rates = p[worst_first] * (tests or len(tested)) / np.arange(len(tested), 0, -1)
    adjusted = np.full(len(p), np.nan)
    adjusted[worst_first] = np.minimum(np.minimum.accumulate(rates), 1)
    return adjusted
