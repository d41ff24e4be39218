"""What a missing intensity says in `contrast`."""

from __future__ import annotations

from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats
from baitprey.runtime.errors import import_extra


def scipy(part: str) -> ModuleType:
    return import_extra(f"scipy.{part}", "network")


def mean(y: Floats) -> Any:
    """Of the values along the last axis; NaN where there is none."""
    return np.nansum(y, axis=-1) / (~np.isnan(y)).sum(axis=-1)


def _quarters(levels: Floats) -> Any:
    return np.floor(4 * levels.clip(-20, 20) + 0.5) / 4


class Detection:
    """The chance of a miss by run and level, and how misses of one protein go together."""

    def __init__(
        self, y: Floats, told: NDArray[np.bool_], sets: NDArray[np.uint32], limits: list[Any]
    ) -> None:
        self.limits = limits
        self.sets, self.seen, self.missed = sets, ~np.isnan(y), np.isnan(y) & told
        self.levels = np.sort(mean(y))
        self.middle = self.levels[len(y) // 2]
        top = mean(y) >= self.levels[len(y) * 4 // 5]
        self.sporadic = self.missed[top].sum() / told[top].sum()

        # Logistic regression on the mean of the other replicates, rounded to quarters.
        runs, expit = len(sets), scipy("special").expit
        others = (sets[:, None] == sets) - np.eye(runs)
        level = np.nan_to_num(y) @ others / (self.seen @ others) - self.middle
        used = told & ~np.isnan(level)
        x = np.c_[np.eye(runs)[used.nonzero()[1]], -_quarters(level[used])]
        fitted = np.zeros(runs + 1)
        for _ in range(50):
            q, usual = expit(x @ fitted), expit(fitted[:-1])
            gradient = x.T @ (self.missed[used] - q) + np.append(0.5 - usual, (1 - fitted[-1]) / 4)
            curvature = (x.T * q * (1 - q)) @ x + np.diag(np.append(usual * (1 - usual), 1 / 4))
            step = np.linalg.solve(curvature, gradient)
            fitted += step / max(abs(step).max(), 1)
            if abs(step).max() < 1e-6:
                break
        self.heights, self.slope = fitted[:-1], max(fitted[-1], 0)

        # The correlation of two runs' misses, for each third run that saw the protein.
        means = np.array([mean(y[:, sets == s]) for s in sets]).T
        q = self.chances(self.middle + _quarters(means - self.middle))

        def pairs(x: Floats) -> Any:
            x = np.nan_to_num(x) * told
            return (((x @ others) ** 2 - x**2 @ others) * self.seen).sum()

        correlation = (pairs(self.missed - q) + 1.5) / (pairs(np.sqrt(q * (1 - q))) + 5)
        self.added = 1 / (1 / np.clip(correlation, 0.02, 0.9) - 1)

    def chances(self, levels: Floats) -> Floats:
        odds = np.exp(self.heights + (self.slope * (self.middle - levels)).clip(-30, 30))
        return np.asarray(odds / (1 + odds))

    def gaps(self, s: int, of_reference: Floats, of_set: Floats) -> Floats:
        """The score of being seen more often in set s, its weight beside that of the values, and
        the bias of their difference over their variance."""
        q = self.chances(np.where(self.sets == s, of_set[:, None], of_reference[:, None]))
        both = np.array([self.sets == 0, self.sets == s], float)
        seen, missed = both @ self.seen.T, both @ self.missed.T
        expected, runs = both @ (q * (self.seen | self.missed)).T, seen + missed
        n, m, unit = runs.sum(axis=0), missed.sum(axis=0), (1 / runs).sum(axis=0)
        spread = np.sqrt(unit * m * (n - m) / n / (n - 1))
        score = np.subtract(*(missed - expected) / runs) / spread
        by_level = np.maximum(1 - self.sporadic * n / expected.sum(axis=0), 0)
        weight = np.sqrt(by_level * ((1 / seen).sum(axis=0) / unit - 1))
        return np.where(m > 0, [score, weight, -self.slope * np.subtract(*expected / runs)], 0)

    def _pattern(
        self, levels: dict[int, Floats], seen: Any, missed: Any, asked: Any, alike: float
    ) -> tuple[Floats, Floats]:
        """The chance that the `asked` runs of the second set all miss a protein, with at most and
        with exactly so many misses in the first."""
        (s, here), (t, there) = levels.items()
        q = self.chances(here[:, None])[:, self.sets == s].mean(axis=1).clip(max=1 - 1e-9)
        urn = scipy("stats").betabinom(seen + missed - 1, q / self.added, (1 - q) / self.added)
        misses = (np.cumsum(asked, axis=-1) - 1 + missed[:, None]) * self.added
        sightings = alike * (seen[:, None] - 1) * self.added
        each = (self.chances(there[:, None]) + misses) / (1 + misses + sightings)
        shallower = np.maximum(here - self.limits[s] - there + self.limits[t] - 0.25, 0)
        lost_to_depth = np.minimum(q * np.expm1(self.slope * shallower), 1)
        none = np.maximum(np.where(asked, each, 1).prod(axis=1), lost_to_depth)
        return none * urn.cdf(missed), none * urn.pmf(missed)

    def absence(self, only: NDArray[np.bool_], levels: dict[int, Floats], alike: float) -> Floats:
        """The scores of the proteins that `only` the first of two sets saw, given their levels
        in each if unchanged."""
        present, absent = levels
        # How many of all proteins would be as clearly absent, were none changed.
        grid = self.levels[np.arange(1, 128, 2) * len(self.levels) // 128]
        points = [(0.0, 0.0)]
        for s, t in (present, absent), (absent, present):
            n = np.count_nonzero(self.sets == s)
            x, missed = np.repeat(grid, n), np.tile(np.arange(n), 64)
            at_most, exactly = self._pattern(
                {s: x, t: x}, n - missed, missed, self.sets == t, alike
            )
            weight = n / (n - missed) * (1 - self.chances(x[:, None]).mean(axis=1)) / 64
            points += zip(at_most, exactly * weight, strict=True)
        chances, shares = np.transpose(sorted(points))

        tally = ((x[only] & (self.sets == present)).sum(axis=1) for x in (self.seen, self.missed))
        seen, missed = tally
        own, _ = self._pattern(
            levels, seen, missed, self.missed[only] & (self.sets == absent), alike
        )
        share = np.interp(own * (1 + 1e-9), [*chances, 2], [*shares.cumsum(), 2])
        return np.asarray(scipy("stats").norm.isf(np.minimum(share / 0.4, 0.99) / 2))
