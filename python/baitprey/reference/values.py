"""SAINTexpress's two models of the values.

Each takes test runs × preys and controls × preys, 0 where absent, and returns the test cells' log
likelihood ratios and which of them are zeroed.
"""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np

from baitprey.reference.matrices import Array


def counts(y: Array, controls: Array, top_controls: int, fold: float) -> tuple[Array, Array]:
    def log_probability(k: Array, mean: Array, dispersion: Any) -> Any:
        k, a = np.floor(k), mean * (1 - dispersion)
        h = a + k * dispersion
        return np.log(a) + (k - 1) * np.log(h) - h - np.vectorize(math.lgamma)(k + 1)

    top = np.sort(controls, axis=0)[-top_controls:]
    eta = np.maximum(top.mean(axis=0), 0.1)
    # Added from the smallest count up, since the variance often equals η to the last bit.
    variance = np.cumsum((top - top.mean(axis=0)) ** 2, axis=0)[-1] / max(len(top) - 1, 1)
    dispersion = np.where(variance > eta, 1 - np.sqrt(eta / np.maximum(variance, eta)), 0.1)
    when_true = log_probability(np.minimum(y, fold * eta), fold * eta, 0.1)
    when_false = log_probability(np.maximum(y, eta), eta, dispersion)
    return when_true - when_false, y <= np.maximum(1, np.floor(controls.mean(axis=0)))


def intensities(
    y: Array, controls: Array, top_controls: int, fold: float, every_value: Array
) -> tuple[Array, Array]:
    """Needs controls that vary and that have gaps; the core has fallbacks for others."""

    def standardise(values: Array) -> Any:
        logs = np.log(every_value)
        return (np.log(np.where(values > 0, values, np.nan)) - logs.mean()) / logs.std(ddof=1)

    def log_density(x: Array, mean: Any, sd: Array) -> Any:
        return -np.log(sd) - np.minimum(abs(x - mean) / sd, 5) ** 2 / 2

    x, top = standardise(y), standardise(np.sort(controls, axis=0)[-top_controls:])
    n = np.isfinite(top).sum(axis=0)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        missing = np.nanmean(top[:, n < len(top)])
        eta, s = np.where(n > 0, np.nanmean(top, axis=0), missing), np.nanstd(top, axis=0)
        gap = np.nan_to_num(np.nanmean(np.where(x > eta, x, np.nan), axis=0)) - eta
        high_sd = np.nanstd(np.where(x > eta + np.log(fold), x, np.nan), axis=0, ddof=1)
    fullest = n == n.max()
    median = np.sort(s[fullest])[fullest.sum() // 2]
    line = np.polyfit(eta[fullest], np.log(s[fullest]), min(1, fullest.sum() - 1))
    predicted = np.exp(np.minimum(np.polyval(line, eta), 100))
    sd_false = np.maximum(median, np.select([n >= 3, n > 0], [s, predicted], 0))
    sd_true = np.maximum(median, np.where(np.isnan(high_sd), sd_false, high_sd))
    true = eta + np.maximum(gap, np.log(fold) * np.log(4) / np.log(5))
    x = np.nan_to_num(x, nan=missing)
    when_true = log_density(np.minimum(x, true), true, sd_true)
    return when_true - log_density(np.maximum(x, eta), eta, sd_false), y == 0
