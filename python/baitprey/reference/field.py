"""SAINTexpress: the field over all baits × preys, by iterated conditional modes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from baitprey.model.study import Study
from baitprey.reference import values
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
        llr, zeroed = values.counts(y, matrix[~is_test], top_controls, fold)
    else:
        top = len(matrix) if classic else top_controls
        llr, zeroed = values.intensities(y, matrix[~is_test], top, fold, study.cells.value)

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
