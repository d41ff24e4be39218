"""Changes in a pull-down without a background, whose partners are told by following the bait.

A protein's profile is its logarithms over the runs, less their mean in each batch. It is a
multivariate t of one of three kinds:

- background, which scatters from run to run as the abundant proteins do together;
- a partner, which has the profile that the partners share, and a little noise;
- a changed partner, which has that profile too, but for one side.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import lgamma
from typing import Self

import numpy as np
from numpy.typing import NDArray

from baitprey.model import Floats, Mask
from baitprey.scores.measure import Measure, Runs

LIKELY, HALF = 0.8, 150
"""The chance that the most abundant protein is a partner, and the rank at which it is half that."""
SCATTER, TRUST = 0.2, 5
"""A partner's noise in one run, as if learnt from so many partners."""
LEAST_NOISE = 0.05
CHANGE, STEADY = 1.2, 10
"""The usual size of a change. One partner in so many has one, as if learnt from as many."""
RAREST = 3.5
"""A partner may vanish, so no change lies more than so many usual sizes out."""
TAILS, JUMPY_TAILS = 30, 2
"""Degrees of freedom. Where intensities jump between levels, the background's fall this far."""
ROUNDS = 3


@dataclass(frozen=True)
class Profiles:
    """On orthonormal axes of what the batches leave of the runs."""

    values: Floats
    """Axes × proteins."""
    sets: Floats
    """Axes × sets: how a change in each would show. The first two are b and a."""
    noise: Floats
    """Each protein's variance in one run, from Poisson's law or from its gaps."""
    ranks: NDArray[np.intp]
    """1 for the most abundant."""
    counts: bool

    @classmethod
    def of(cls, measure: Measure, sets: list[Runs], is_seen: Mask) -> Self:
        runs = np.concatenate(sets)
        values = measure.matrix(runs, len(is_seen))[:, is_seen]
        depths, batches = measure.depths[runs, None], measure.batches[runs, None]
        if measure.counts:
            logs, noise = np.log((values + 0.5) / depths), 1 / (values + 1)
        else:
            filled = np.where(values > 0, values, measure.limits[runs, None] / 3)
            logs, noise = np.log(filled / depths + measure.least / 4), (values == 0) / 2
        is_batch = batches == np.unique(batches)
        axes = np.linalg.svd(is_batch)[0][:, is_batch.shape[1] :].T
        is_set = np.eye(len(sets)).repeat(list(map(len, sets)), axis=0)
        # Rounded, so that the order of the runs does not part equals.
        amounts = -(values / depths).sum(axis=0).astype(np.float32)
        ranks = np.searchsorted(np.sort(amounts), amounts) + 1
        return cls(axes @ logs, axes @ is_set, noise.mean(axis=0), ranks, measure.counts)

    def odds(self, own: int, bait: float, is_clear: Mask) -> Floats:
        """Each protein's log odds of being a changed partner.

        Args:
            own: Which protein is the bait.
            bait: Its change, as the logarithm of a over b. Any part of that is no change.
            is_clear: The calls of the test alone, which have next to no say in the background.
        """
        prior = LIKELY / (1 + (self.ranks / HALF) ** 2)
        background = self._as_background(is_clear) + np.log1p(-prior)
        means = np.linalg.pinv(self.sets, 1e-9)
        effect, within = means[1] - means[0], np.eye(len(self.sets)) - self.sets @ means
        explained = np.clip(effect @ self.values, min(bait, 0), max(bait, 0))
        shared, scatter, share = self.values[:, own], SCATTER**2, 1 / STEADY
        for _ in range(ROUNDS):
            usual = np.outer(effect / (effect @ effect), explained - effect @ shared)
            apart, variances = self.values - shared[:, None] - usual, scatter + self.noise
            sizes = np.maximum(abs(effect @ apart) / RAREST, CHANGE)
            same, changed = self._as_partner(apart, variances, sizes, background)
            same, changed = same * prior * (1 - share), changed * prior * share
            is_partner, is_changed = np.array([same + changed, changed]) / (1 + same + changed)
            shared = np.average(self.values, axis=1, weights=is_partner / variances)
            weights = is_partner * (scatter / variances) ** 2
            squares = np.square(within @ apart).sum(axis=0) / np.trace(within) - self.noise
            scatter = (weights @ squares + TRUST * SCATTER**2) / (weights.sum() + TRUST)
            scatter = max(scatter, LEAST_NOISE**2)
            share = (is_changed.sum() + 1) / (is_partner.sum() + STEADY)
        return np.asarray(np.log(changed / (1 + same)))

    @cached_property
    def _ways(self) -> list[list[tuple[Floats, Floats]]]:
        """The spread and axes of each way in which a partner's sets differ: unchanged, changed.

        Further sets are all like the unchanged side, or lie anywhere.
        """
        further = self.sets.shape[1] - 2
        rests = [(0,) * further, (1,) * further] if further else [()]
        # With two sets alone, a gain in a and a loss in b are the same.
        changes = [(0, 1), (1, 0)] if further else [(0, 1)]
        return [
            [np.linalg.eigh(self.sets * (s + rest) @ self.sets.T) for s in sides for rest in rests]
            for sides in ([(0, 0)], changes)
        ]

    def _as_partner(
        self, apart: Floats, variances: Floats, sizes: Floats, background: Floats
    ) -> Iterator[Floats]:
        """How much better than as background each fits unchanged, and changed."""
        for ways in self._ways:
            fits = [
                _fit(axes.T @ apart, np.outer(spread, sizes**2) + variances, TAILS)[0]
                for spread, axes in ways
            ]
            yield np.exp(np.clip(fits - background, -300, 300)).mean(axis=0)

    def _as_background(self, is_clear: Mask) -> Floats:
        """The log density of each profile as background."""
        says, octaves = 1.001 - is_clear, np.log2(np.maximum(4 * self.ranks / HALF, 1)).astype(int)
        is_top, n = self.ranks <= 2 * HALF, len(self.values)
        distances, scale = np.zeros(len(says)), np.ones(len(says))
        tails = TAILS if self.counts else JUMPY_TAILS
        for _ in range(ROUNDS):
            weights = says * is_top / (tails + distances)
            weights /= weights.sum()
            apart = self.values - (self.values @ weights)[:, None]
            spread, axes = np.linalg.eigh(apart * (weights / scale) @ apart.T)
            spread = np.maximum(spread - weights @ self.noise, LEAST_NOISE**2)
            spread += (spread.mean() - spread) / 10
            fit, distances = _fit(axes.T @ apart, spread[:, None] * scale + self.noise, tails)
            # Fainter proteins scatter more.
            logs = np.log(distances / n + 1e-3)
            excess = np.bincount(octaves, says * logs)[octaves]
            excess /= np.bincount(octaves, says)[octaves]
            scale *= np.exp(excess - weights @ (excess + np.log(scale)))
            if not self.counts:
                # Jumps make the distances vary more than those of a normal distribution.
                jumps = np.average((logs - excess) ** 2, weights=says * is_top) - 2 / (n - 1)
                tails = 1 / np.clip(jumps, 1 / TAILS, 1 / JUMPY_TAILS)
        return fit


def _fit(apart: Floats, variances: Floats, tails: float) -> tuple[Floats, Floats]:
    """Each column's log density under a multivariate t, up to a constant; its squared distance."""
    distances, n = (apart * apart / variances).sum(axis=0), len(apart)
    constant = lgamma((n + tails) / 2) - lgamma(tails / 2) - n / 2 * np.log(tails)
    spread = np.log(variances).sum(axis=0) + (n + tails) * np.log1p(distances / tails)
    return constant - spread / 2, distances
