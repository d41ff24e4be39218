"""SAINTexpress: the field over all baits × preys, by iterated conditional modes.

Its two models of the values take test runs × preys and controls × preys, 0 where absent, and
return the test cells' log likelihood ratios and which of them are zeroed.
"""

import math
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from baitprey.model import Study
from baitprey.reference.matrices import Array


def saintexpress(
    study: Study,
    *,
    top_controls: int = 100,
    best_replicates: int = 100,
    prior: Iterable[Iterable[str]] = (),
    fold: float = 5,
    classic: bool = False,
) -> pd.DataFrame:
    """SAINTexpress's scores of a study without control groups.

    Args:
        study: Counts or intensities, with controls.
        top_controls: L, how many of a prey's largest control values describe its background.
        best_replicates: R, how many of a pair's best replicates are averaged.
        prior: Groups of prey ids.
        fold: The factor between the means of a true and a false interaction.
        classic: Follow the rules of release 3.6.

    Returns:
        The probabilities, the log odds and ``BFDR`` of each pair.

    >>> import baitprey as bp
    >>> saintexpress(bp.simulate(baits=1, proteins=20)).AvgP.max().round(2).item()
    1.0
    """
    is_test, ids = ~study.runs.is_control, study.proteins.ids
    matrix = np.floor(study.to_dense()) if study.quantity == "counts" else study.to_dense()
    names, bait = np.unique(study.runs.baits[is_test], return_inverse=True)
    own = study.is_own(*np.indices(study.shape))[is_test]
    y = matrix[is_test] * ~(names[bait, None] == study.proteins.genes if classic else own)
    if study.quantity == "counts":
        llr, zeroed = _counts(y, matrix[~is_test], top_controls, fold)
    else:
        top = len(matrix) if classic else top_controls
        llr, zeroed = _intensities(y, matrix[~is_test], top, fold, study.cells.value)

    neighbours = np.zeros((len(ids), len(ids)), bool)
    for group in prior:
        neighbours |= np.outer(*[np.isin(ids, list(group))] * 2)
    lends = np.tril(neighbours, -1) if classic else neighbours & ~np.eye(len(ids), dtype=bool)
    runs_of = (bait == np.arange(len(names))[:, None]).astype(float)
    observed = runs_of @ y > 0

    def share(on: Array) -> Any:
        return runs_of @ on / runs_of.sum(axis=1, keepdims=True)

    def fit(support: Array, follow: Callable[[Array], Array] | None) -> Any:
        beta, gamma, previous = 0.0, 0.0, -np.inf
        for _ in range(15):
            on = beta + gamma * support[bait] + llr > 0
            support = follow(on) if follow else support
            beta, gamma = _weights(share(on)[observed], support[observed])
            odds = beta + gamma * support[bait]
            likelihood = (on * (odds + llr) - np.logaddexp(0, odds))[observed[bait]].sum()
            if 0 <= likelihood - previous <= np.log(1.001):
                break
            previous = likelihood
        return odds + llr

    plain = _logistic(fit(np.zeros(observed.shape), None)) * ~zeroed
    if classic:
        log_odds = fit(np.zeros(observed.shape), lambda on: share(on @ lends.astype(float)))
    else:
        log_odds = fit(share((plain > 0.5) @ lends.astype(float)), None)

    rows = []
    for b, prey in zip(*np.nonzero(runs_of @ study.to_dense()[is_test]), strict=True):
        cells = bait == b, prey
        fits = plain[cells], (_logistic(log_odds) * ~zeroed)[cells]
        best = [np.sort(probabilities)[-best_replicates:] for probabilities in fits]
        scores = [summary(top) for top in best for summary in (np.mean, np.max)]
        rows.append((names[b], ids[prey], *scores, log_odds[cells].min()))
    columns = ["Bait", "Prey", "AvgP", "MaxP", "TopoAvgP", "TopoMaxP", "logOddsScore"]
    frame = pd.DataFrame(rows, columns=columns)
    mean = frame["AvgP"].to_numpy()
    better = mean > mean[:, None] if classic else mean >= mean[:, None]
    frame["SaintScore"] = np.maximum(mean, frame["TopoAvgP"])
    frame["BFDR"] = better @ (1 - mean) / np.maximum(better.sum(axis=1), 1)
    return frame


def _counts(y: Array, controls: Array, top_controls: int, fold: float) -> tuple[Array, Array]:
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


def _intensities(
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


def _logistic(log_odds: Array) -> Any:
    return np.exp(-np.logaddexp(0, -log_odds))


def _weights(z: Array, g: Array) -> tuple[float, float]:
    """Maximise Σ z(β + γg) − ln(1 + e^(β + γg)), by zooming in on where its slopes change sign."""

    def residuals(beta: Array, gamma: Array) -> Any:
        odds = beta[:, None] + gamma[:, None] * g
        return z * _logistic(-odds) - (1 - z) * _logistic(odds)

    gamma = np.linspace(0, 10, 65)
    for _ in range(7):
        beta = np.zeros(len(gamma))
        for step in 15 / 2 ** np.arange(1, 50):
            beta += np.where(residuals(beta, gamma).sum(axis=1) > 0, step, -step)
        slopes = residuals(beta, gamma) @ g
        # Where all pairs have one support, the slope is only rounding error from the start.
        is_flat = gamma[0] == 0 and slopes[0] <= 1e-11
        peak = 0 if is_flat else min(int((slopes > 0).sum()), len(gamma) - 1)
        best = beta[peak], gamma[peak]
        if peak == 0:
            break
        gamma = np.linspace(gamma[peak - 1], gamma[peak], len(gamma))
    return best
