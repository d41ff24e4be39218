"""The one model in plain NumPy: what the core does for `baitprey.scores.fit`, on dense matrices.

Each function that takes a `Measure` has the arguments of its namesake in the core.
"""

import math
import sys
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from baitprey.model import Study
from baitprey.reference.matrices import Array
from baitprey.scores.fit import Fit, Pairs
from baitprey.scores.measure import Measure
from baitprey.scores.preys.partners import partners_of

NONE = 1e-9


def partners(study: Study) -> pd.DataFrame:
    """The table of `baitprey.partners`."""
    return partners_of(_fit(study)).to_frame()


def _fit(study: Study) -> Fit:
    return Fit.of(study, core=sys.modules[__name__])


def run_depths(study: Study) -> Any:
    """Median ratios over the commonest proteins, and for counts the share of them seen."""
    x = study.to_dense()
    logs = np.ma.log(x)
    ranks = list(zip(logs.count(axis=0), logs.sum(axis=0).filled(0).round(6), strict=True))
    last = sorted(ranks)[-np.clip(x.any(axis=0).sum() // 5, 30, 500) :][0]
    logs, depth = logs[:, [rank >= last for rank in ranks]], np.zeros(len(x))
    for _ in range(3):
        ratios = logs - (logs - depth[:, None]).mean(axis=0)
        depth = np.array([np.median(run.compressed()) if run.count() else 0.0 for run in ratios])
    if study.quantity == "counts":
        depth += np.log(np.maximum(logs.count(axis=1), 0.5))
    return np.exp(depth - np.median(depth))


class Test(NamedTuple):
    """Of each protein: the levels of the two sides, and the variance of their difference."""

    a: Array
    b: Array
    variance: Array
    fixed: Array
    noise: Array
    df: Array
    is_whole: Array
    scatter: Array

    def score(self, between: float) -> Any:
        total = self.variance + between
        return self._normal(total, total**2 / (self.variance**2 / (self.df + 10) + between**2 / 10))

    def verdict(self, between: float, widening: float) -> Any:
        total = np.maximum(widening * self.noise, self.variance) + between
        return self._normal(total, 7 * (total / between) ** 2)

    def _normal(self, total: Array, df: Array) -> Any:
        z = np.sqrt(df * np.log1p((self.a - self.b) ** 2 / total / df))
        return np.sign(self.a - self.b) * (8 * df + 1) / (8 * df + 3) * z

    def ratios(self) -> tuple[Array, Array]:
        is_told = self.is_whole & (np.minimum(self.a, self.b) > NONE)
        a, b = (np.where(is_told, np.expm1(level), np.nan) for level in (self.a, self.b))
        return np.log(a / b), self.variance * (1 + 1 / a) * (1 + 1 / b)


def _values(m: Measure, proteins: int) -> Array:
    return m.matrix(np.arange(len(m.depths)), max(proteins, m.cells.protein.max(initial=0) + 1))


def _least_squares(y: Array, w: Array, sets: Any, batches: Any) -> tuple[Array, Array, Any, Any]:
    """Proteins × sets: effects over set 0, and their unscaled variances; squares and freedom."""
    is_set = sets[:, None] == np.arange(1, max(sets.max() + 1, 2))
    x = np.hstack([is_set, batches[:, None] == np.unique(batches)]).astype(float)
    products = np.einsum("ri,rp,rj->pij", x, w, x)
    inverse, wanted = np.linalg.pinv(products, 1e-10, hermitian=True), np.arange(is_set.shape[1])
    fitted, told = np.einsum("pij,pj->pi", inverse, (w * y).T @ x), inverse @ products
    effects = np.where(told[:, wanted, wanted] > 1 - 1e-6, fitted[:, wanted], np.nan)
    df = (w > 0).sum(axis=0) - np.einsum("pii->p", told).round()
    squares = (w * (y - x @ fitted.T) ** 2).sum(axis=0) * (df > 0)
    return effects, inverse[:, wanted, wanted], squares, df


def _test(m: Measure, x: Array, units: Array, sides: Any, batches: Any, teach: Any = True) -> Test:
    """`x` is all runs × the tested proteins, and `sides` has the runs of b, of a and of lenders."""
    y, columns = np.log1p(x / units[:, None]), []
    for side, members in enumerate(sides):
        members = np.asarray(members, int)[m.weights[members] > 0]
        for batch in np.unique(batches[members]):
            runs = members[batches[members] == batch]
            w, n = m.weights[runs], m.weights[runs].sum()
            k, gap = w @ (x[runs] > 0), w @ np.log1p(0.2 * m.limits[runs] / units[runs]) / n
            seen = w @ y[runs] / np.maximum(k, NONE)
            below = np.clip(seen - gap, 0, np.where(k / n > 0.6, m.miss, np.inf))
            full = np.where(x[runs] > 0, y[runs], np.where(k > 0, seen - below, gap))
            mean = w @ full / n
            own = side, batch, n, k, mean, w @ (full - mean) ** 2, gap * n, w @ (1 / units[runs])
            columns.append(np.broadcast_arrays(*own))
    side, batch, n, k, mean, within, gap, noise = np.array(columns).transpose(1, 0, 2)
    is_alike = batch[:, None, :1] == batch[:, :1]
    lowest = np.where(is_alike & (k > 0), mean, np.inf).min(axis=1)
    mean = np.where((k == 0) & (side < 2), np.minimum(mean, lowest), mean)
    used = np.isfinite(lowest) | m.counts | is_alike.all()
    fit = _least_squares(mean, n * used, side[:, 0].astype(int), batch[:, 0])
    effect, unscaled = fit[0][:, 0], fit[1][:, 0]
    squares, df = fit[2] + (used * within).sum(0), fit[3] + (used * np.maximum(n - 1, 0)).sum(0)
    n, k, level, within, gap, noise = (
        np.array([(of * used * (side == s)).sum(axis=0) for s in (0, 1)])
        for of in (n, k, n * mean, within, gap, noise)
    )
    n = np.where(n > 0, n, np.nan)
    middle, is_whole = (level / n).mean(axis=0), (k / n > 0.6).all(axis=0)
    low = np.maximum(middle - abs(effect) / 2, 0)
    a, b = low + np.maximum(effect, 0), low - np.minimum(effect, 0)

    (n_low, n_high), (_, k_high), (low, high) = (
        np.where(effect > 0, of, of[::-1]) for of in (n, k, within)
    )
    surplus = np.maximum(low - (high + 1) * np.maximum(n_low - 1, 0), 0)
    squares -= np.where(m.spares & (k_high > 2.5) & (k_high > n_high - NONE), surplus, 0)
    points = np.array([np.maximum(a, b), squares, df])
    if not (df >= 0.5).any():
        points[1:] = np.minimum(effect**2 / (unscaled + 1e-300), 1), df * 0 + 1
    teach = teach & (points[0] > NONE) & (points[2] > NONE)
    usual = _trend(points[:, teach], points[0])
    if not m.counts and (teach & is_whole).any():
        usual = np.where(is_whole, _trend(points[:, teach & is_whole], points[0]), usual)
    variance = unscaled * (squares + 2 * usual) / (df + 2)
    if m.counts:
        fixed = -np.expm1(-middle) * np.exp(-middle) * (noise / n**2).sum(axis=0)
    else:
        fixed = (2.5 * np.expm1(-gap / n) ** 2 / n * (k == 0)).sum(axis=0)
        variance += fixed
    scatter = np.sqrt(within[0] / n[0])
    return Test(a, b, np.maximum(variance, fixed) + NONE, fixed, variance, df, is_whole, scatter)


def _trend(points: Array, at: Array) -> Any:
    level, squares, df = points
    if not len(level):
        return 1.0
    count = np.clip(math.isqrt(len(level)) // 3, 1, 8)
    bins = np.searchsorted(np.quantile(level, np.arange(1, count) / count) + NONE, level)
    level, squares, df = (
        np.bincount(bins, of)[np.unique(bins)] for of in (df * level, squares, df)
    )
    return np.interp(at, level / df, squares / df)


def _excess(effects: Array, variances: Array, rank: int, expected: float) -> float:
    """The least further variance with which the protein of this rank has at most this score."""
    needed = (np.maximum(effects, 0) / expected) ** 2 - variances
    return float(np.sort(np.append(needed[needed > 0], [0] * rank))[-rank])


def _against(m: Measure, x: Array, units: Array, own: Any, pool: Any, rows: Any) -> Test:
    """Within batches, or as one if the pool shares none with the bait."""
    weights = np.bincount(m.batches[pool], m.weights[pool], m.batches.max() + 1)
    is_shared = np.isin(m.batches[pool], m.batches[own]) & (weights[m.batches[pool]] >= 0.5)
    if is_shared.any():
        return _test(m, x[:, rows], units, [pool[is_shared], own], m.batches)
    return _test(m, x[:, rows], units, [pool, own], 0 * m.batches)


def _mean_level(m: Measure, x: Array, units: Array, runs: Any) -> Any:
    w = m.weights[runs]
    return w @ np.log1p(x[runs] / units[runs, None]) / max(w.sum(), NONE)


def _common(m: Measure, x: Array, units: Array, pool: Any) -> Any:
    parts = (pool[m.batches[pool] == batch] for batch in np.unique(m.batches))
    return np.any([_mean_level(m, x, units, runs) >= 0.6 for runs in parts], axis=0)


def _log_scale(ratios: Array, as_measured: float) -> float:
    ratios = np.append(ratios[~np.isnan(ratios)], [as_measured] * 3)
    scale = np.clip(as_measured, *np.quantile(ratios, [0.1, 0.5]))
    while (median := np.median(ratios[ratios < scale + 1.1])) != scale:
        scale = median
    return float(scale)


def _sporadic(m: Measure, x: Array, controls: Any) -> float:
    full, common = controls[m.weights[controls] == 1], _common(m, x, m.units, controls)
    if len(full) < 3:
        return 0.0
    tests = [
        _against(m, x, m.units, [r], controls[controls != r], common | (x[r] > 0)) for r in full
    ]
    return float(np.median([_excess(test.a - test.b, test.variance, 2, 2.3) for test in tests]))


def _related(pairs: Pairs, sets: Any, effects: Array, has_controls: bool) -> tuple[Any, Any]:
    """Sets × sets, whether they may share partners; and a number for each set's bait protein."""
    bait, own = np.array(pairs.bait_of_set)[sets], np.array(pairs.own_of_set)[sets]
    best = effects.shape[1] - 1 - effects.astype(np.float32)[:, ::-1].argmax(axis=1)
    own = np.where(
        own >= 0, own, np.where((effects.max(axis=1) > 0.5) & has_controls, best, -1 - bait)
    )
    same = own[:, None] == own
    links = (effects[:, np.maximum(own, 0)] > 0.5) & (own >= 0) | (bait[:, None] == bait)
    return same @ (links | links.T) @ same, own


def enrich(m: Measure, pairs: Pairs, comparisons: Any, _job: object) -> tuple[Array, Array]:
    x, units, of_run = _values(m, pairs.preys.max() + 1), m.units, np.array(pairs.set_of_run)
    of_run[m.weights == 0] = -1
    is_pair = np.zeros((len(pairs.bait_of_set), x.shape[1]), bool)
    is_pair[np.repeat(np.arange(len(is_pair)), np.diff(pairs.starts).astype(int)), pairs.preys] = 1
    found, (scale, unrelated) = np.zeros((5, *is_pair.shape)), np.zeros((2, len(is_pair)))
    for sets, controls in comparisons:
        sets, controls = np.array(sets), np.array(controls, int)[m.weights[controls] > 0]
        members = {s: np.flatnonzero(of_run == s) for s in sets}
        everyone = np.concatenate(list(members.values()))
        for s, own in members.items():
            if len(own) and len(controls):
                logs = [np.average(np.log(units[r]), weights=m.weights[r]) for r in (controls, own)]
                first = _against(m, x, units, own, controls, is_pair[s])
                sums = np.array([m.weights[r] @ units[r] for r in (controls, own)])
                counted = sums @ np.expm1([first.b, first.a]) * sums.min() / sums.sum()
                ratios = first.ratios()[0][(counted > 3 + NONE) | (not m.counts)]
                scale[s] = _log_scale(ratios, logs[0] - logs[1])
                units[own] *= np.exp(scale[s])
        pool = controls if len(controls) else everyone
        levels = np.array([_mean_level(m, x, units, members[s]) for s in sets])
        effects = (levels - _mean_level(m, x, units, pool)) * is_pair[sets]
        related, protein = _related(pairs, sets, effects, len(controls) > 0)
        is_bait = np.isin(np.arange(x.shape[1]), np.array(pairs.own_of_set)[sets])
        common, sporadic = _common(m, x, units, pool), _sporadic(m, x, controls)
        n = np.array([m.weights[members[s]].sum() for s in sets])
        for place, (s, own) in enumerate(members.items()):
            rest, differs = (
                ~related[place],
                np.array(pairs.bait_of_set)[sets] != pairs.bait_of_set[s],
            )
            is_enough = len(controls) or n @ rest >= n @ differs / 4
            unrelated[s] = len(set(protein[rest])) * bool(is_enough)
            others = everyone[np.isin(of_run[everyone], sets[rest if is_enough else differs])]
            if not len(own) or not (len(controls) or len(others)):
                continue
            rows = is_pair[s] | common
            test = _against(m, x, units, own, controls if len(controls) else others, rows)
            mirror = _excess(test.b - test.a, test.variance, 12, 2.3)
            between = np.clip(mirror, 0.05**2, most := 0.1**2 * (1 + is_pair[s].sum() / 600))
            widening = 1 + 0.4 * (1 + between / most)
            between = max(between, sporadic * (n[place] < 1.5))
            if len(controls) and len(others) and unrelated[s] >= 3:
                second = _against(m, x, units, own, others, rows)
                raised = np.fmax(test.b, test.a - (second.a - second.b))
                test = test._replace(b=np.where(is_bait[rows], test.b, raised))
            scatter = test.scatter * bool(len(controls))
            scores = test.score(0), test.verdict(between, widening)
            columns = np.array([test.a, test.b, scatter, *scores])
            found[:, s, rows] = np.where(np.isnan(test.a), 0, columns)
    return np.ascontiguousarray(found[:, is_pair]), np.array([np.exp(scale), unrelated])


def rank_pairs(m: Measure, pairs: Pairs, proteins: int, *given: Any) -> Array:
    y, w = np.log1p(_values(m, proteins) / m.units[:, None]), m.weights
    own, bait = np.array(pairs.own_of_set), np.array(pairs.bait_of_set)
    pair = np.repeat(np.arange(len(own)), np.diff(pairs.starts).astype(int)), pairs.preys
    strength, e = np.full((2, len(own), proteins), -np.inf)
    strength[pair], e[pair] = given[:2]
    protein, scores = np.where(own < 0, -1 - bait, own), np.zeros(e.shape)
    for s in range(len(own)):
        family = protein == protein[s]
        outside = ~np.isin(pairs.set_of_run, np.flatnonzero(family))
        profile = y[:, own[s]] if own[s] >= 0 and y[:, own[s]].any() else 3.0 * ~outside
        cos, elsewhere = _likeness(profile, y, w, 0), _likeness(profile, y, w * outside, 1)
        r = np.zeros(proteins)
        np.maximum.at(r, own[own >= 0], e[own >= 0, own[s]] if own[s] >= 0 else 0)
        scores[s] = 0.25 * strength[s] + 0.75 * strength[family].max(axis=0)
        scores[s] += -0.6 * np.log(1 - cos) + 0.8 * elsewhere + 6 * r / (1 + r)
    return scores[pair]


def _likeness(x: Array, y: Array, w: Array, centred: int) -> Any:
    """The cosine of x and each column of y or, if `centred`, their correlation."""
    share = centred / max(w.sum(), 1)
    spreads = [1 + w @ z**2 - share * (w @ z) ** 2 for z in (x, y)]
    return ((w * x) @ y - share * (w @ x) * (w @ y)) / np.sqrt(spreads[0] * spreads[1])
