"""The pair scores as formulas: from runs × proteins and each run's bait to proteins × proteins."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def _without_diagonal(square: Array) -> Array:
    return np.where(np.eye(len(square)), 0, square)


def _surprise(k: Array) -> Array:
    """−ln P(K ≥ k) for each pair, K hypergeometric with the margins of k."""
    k = _without_diagonal(k).astype(int)
    margin, total = k.sum(axis=0), k.sum() // 2
    log_factorial = np.append(0, np.cumsum(np.log(np.arange(1, total + 1))))

    def log_choose(n: Any, m: Any) -> Any:
        return log_factorial[n] - log_factorial[m] - log_factorial[n - m]

    scores = np.zeros(k.shape)
    for i, j in zip(*np.nonzero(np.triu(k)), strict=True):
        a, b = margin[i], margin[j]
        x = np.arange(k[i, j], min(a, b) + 1)
        terms = log_choose(a, x) + log_choose(total - a, b - x) - log_choose(total, b)
        scores[i, j] = scores[j, i] = -np.logaddexp.reduce(terms)
    return scores


def hart(x: Array, baits: Array) -> Array:
    """−ln P of sharing as many runs by chance. `x` holds 1 where a run saw a protein."""
    return _surprise(x.T @ x)


def hgscore(counts: Array, lengths: Array) -> Array:
    """The same, with each shared run weighted by the lower normalised count."""
    nsaf = np.where(counts > 0, counts / lengths, 0)
    nsaf /= np.maximum(nsaf.sum(axis=1, keepdims=True), 1e-300)
    weights = np.ceil(np.sqrt(nsaf / nsaf[nsaf > 0].min()).round(9) - 0.5)
    return _surprise(np.sum([np.minimum.outer(run, run) for run in weights], axis=0))


@np.errstate(all="ignore")
def pe(x: Array, baits: Array, r: float = 0.3, pseudocounts: float = 10) -> Array:
    """The log odds of an interaction, from preys found together and from baits with preys."""

    def gain(expected: Array) -> Any:
        return np.log10(1 - r + r / -np.expm1(-expected))

    own = np.eye(x.shape[1])[baits]
    preys = x * (1 - own)
    size, seen, k = preys.sum(axis=1), preys.sum(axis=0), preys.T @ preys
    f = (seen + pseudocounts) / (seen.sum() + np.count_nonzero(seen) * pseudocounts)
    matrix = np.where(k > 0, k * gain(np.outer(f, f) * (size * (size - 1) / 2).sum()), 0)
    found = gain(np.outer(size * own.sum(axis=0)[baits], f))
    missed = np.log10(1 - r) * np.outer(size > 0, seen > 0)
    spoke = own.T @ np.where(preys > 0, found, missed)
    return _without_diagonal(matrix + spoke + spoke.T)


@np.errstate(all="ignore")
def sai(x: Array, baits: Array) -> Array:
    """The log odds of finding each other as often, as preys and as bait and prey."""

    def log_odds(count: Array, expected: Array) -> Array:
        return np.where(count > 0, np.log(count / expected), 0)

    own = np.eye(x.shape[1])[baits]
    preys = x * (1 - own)
    size, f = preys.sum(axis=1), x.sum(axis=0) / x.sum()
    matrix = log_odds(preys.T @ preys, np.outer(f, f) * (size * (size - 1) / 2).sum())
    spoke = log_odds(own.T @ preys, np.outer(own.sum(axis=0) * (own.T @ x.sum(axis=1)), f))
    return _without_diagonal(matrix + spoke + spoke.T)


def floored_sai(x: Array, baits: Array) -> Array:
    """What a sampled trial scores: no pair has less than 0."""
    return np.asarray(np.maximum(sai(x, baits), 0))


def coenrichment(
    counts: Array, baits: Array, controls: Array, listed: Array, is_hit: Array, kept: Array
) -> Array:
    """`controls` is control runs × proteins, and `listed` tells which pairs get a score.

    `is_hit` is runs × proteins, and `kept` is each protein's share of a high score.
    """

    def residuals(n: Array) -> Any:
        return np.cbrt(n + 4) - np.cbrt(np.outer(n.sum(axis=1), n.sum(axis=0)) / n.sum() + 4)

    r = residuals(counts)
    runs = np.count_nonzero(counts, axis=0)
    controls = controls * (runs > 0)
    if controls.any(axis=1).sum() >= 3:
        _, sizes, axes = np.linalg.svd(residuals(controls), full_matrices=False)
        batch = r @ axes[0] * sizes[0]
        if np.linalg.norm(batch) > 1e-4:
            r = r - 0.7 * np.outer(batch, batch @ r) / (batch @ batch)
    norms = (r * r).sum(axis=0)
    unit = r * np.sqrt(runs / (runs + 3) / (norms + norms[runs > 0].mean() / 8 + 1e-4))
    similarity = unit.T @ unit

    positive = np.maximum(_without_diagonal(similarity * listed), 0)
    best = -np.sort(-np.pad(positive, ((0, 0), (0, 26))), axis=1)
    hub, neighbours = best[:, :25].mean(axis=1), positive * (positive > best[:, [25]] + 1e-7)
    pulled = np.eye(len(runs))[baits].T @ is_hit > 0
    level = np.log(counts.sum(axis=0) + 5)
    score = similarity - np.add.outer(hub, hub) / 2 + neighbours @ neighbours.T / 25 / 2
    score += 0.1 * (pulled | pulled.T) - 0.015 * np.subtract.outer(level, level) ** 2
    excess = np.maximum(score - 0.2, 0)
    return _without_diagonal(score - excess * (1 - np.outer(kept, kept)))
