"""The linear models of `contrast`. Which runs are compared, and the table, are shared with it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.reference.gaps import Detection, mean, scipy
from baitprey.scores.contrasts.contrast import compare
from baitprey.scores.contrasts.families import By
from baitprey.scores.contrasts.fitting import Found, Problem
from baitprey.scores.public import public

Mask = NDArray[np.bool_]
Trend = Callable[[Floats], list[Floats]]


@public
def contrast(
    study: Study,
    a: str | None = None,
    b: str | None = None,
    *,
    by: By = "condition",
    classic: bool = False,
) -> Table:
    """`baitprey.contrast`, with NumPy and SciPy in place of the core."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return compare(study, a, b, by, classic, _classic if classic else _moderated)


def _least_squares(problem: Problem, y: Floats, weights: Any = 1.0) -> tuple[Floats, ...]:
    """Each set's effects and unit variances, the residual squares, and their degrees of freedom."""
    sets, batches = (np.eye(n.max() + 1)[n] for n in (problem.sets, problem.batches))
    x, wanted = np.hstack([sets[:, 1:], batches]), slice(sets.shape[1] - 1)
    w, values = np.where(np.isnan(y), 0, weights), np.nan_to_num(y)
    normal = np.einsum("pr,ri,rj->pij", w, x, x)
    inverse = np.linalg.pinv(normal, 1e-11, hermitian=True)
    told = np.einsum("pij,pji->pi", inverse, normal)
    fitted = np.einsum("pij,pj->pi", inverse, (w * values) @ x)
    df = (w > 0).sum(axis=1) - told.sum(axis=1).round()
    if problem.counts:
        df -= (np.maximum((w > 0) @ sets - 1, 0) * (problem.values @ sets == 0)).sum(axis=1)
    squares = (w * (values - fitted @ x.T) ** 2).sum(axis=1) * (df > 0)
    effects = np.where(told > 1 - 1e-6, fitted, np.nan)[:, wanted]
    return effects.T, np.einsum("pii->ip", inverse)[wanted], squares, np.maximum(df, 0)


def _prior(variances: Floats, df: Floats, most_df: float) -> tuple[float, float]:
    """The scale and the degrees of freedom of an inverse χ², by the moments of the logs."""
    digamma, trigamma = scipy("special").digamma, partial(scipy("special").polygamma, 1)
    logs = np.log(variances) - digamma(df / 2) + np.log(df / 2)
    excess = max(
        logs.var(ddof=1) - trigamma(df / 2).mean() if len(df) > 1 else 0, trigamma(most_df / 2)
    )
    if excess <= 0:
        return variances.mean(), np.inf if len(df) > 1 else 0
    half = scipy("optimize").brentq(lambda x: trigamma(x) - excess, 1e-4, 1e12, xtol=1e-14)
    return np.exp(logs.mean() + digamma(half) - np.log(half)), 2 * half


def _classic(problem: Problem) -> list[Found]:
    logs = np.log2(np.where(problem.values > 0, problem.values, np.nan))
    effects, units, squares, df = _least_squares(problem, logs)
    own = (squares / df)[df > 0]
    scale, df0 = _prior(np.maximum(own, 1e-5 * (np.median(own) or 1)), df[df > 0], np.inf)
    variances = scale if np.isinf(df0) else (df0 * scale + squares) / (df0 + df)
    errors = np.where(np.isnan(effects), np.nan, np.sqrt(units * variances))
    p = 2 * scipy("stats").t.sf(abs(effects / errors), np.minimum(df0 + df, df.sum()))
    return [(d, se, tail, 0.0, 0.0) for d, se, tail in zip(effects, errors, p, strict=True)]


def _trend(levels: Floats, squares: Floats, df: Floats, among: Any = True) -> Trend:
    """The prior's scale and degrees of freedom as functions of the level."""
    used = (squares > 1e-12) & among
    used = used if used.sum() >= 30 else squares > 1e-12
    levels, variances, df = levels[used], (squares / df)[used], df[used]
    count = int(np.clip(np.sqrt(len(df)) // 4, 1, 20))
    bins = np.searchsorted(np.sort(levels)[np.arange(1, count) * len(df) // count] + 1e-9, levels)
    parts = [bins == k for k in np.unique(bins)]
    x = [levels[k].mean() for k in parts]
    priors = np.transpose(
        [_prior(variances[k], df[k], np.clip(k.sum() / 10, 10, 20)) for k in parts]
    )
    return lambda level: [np.interp(level, x, prior) for prior in priors]


def _biweight(z: Floats, reach: float) -> Floats:
    return np.maximum(1 - (z / reach) ** 2, 0) ** 2


def _centre(d: Floats, v: Floats) -> float:
    """The high peak of the ratios that is nearest to 0."""
    starts = np.sort(d)[np.arange(1, 80, 2) * len(d) // 80]
    heights = np.pad(_biweight((d - starts[:, None]) / np.sqrt(v), 2).sum(axis=1), 1)
    rivals = np.maximum(np.maximum(heights[2:], heights[:-2]), 0.4 * heights.max())
    centre: float = min(starts[heights[1:-1] + 1e-6 >= rivals], key=abs)
    for _ in range(15):
        centre = np.average(d, weights=_biweight((d - centre) / np.sqrt(v), 2) / v)
    return centre


def _excess(d: Floats, v: Floats) -> float:
    """What must be added to the variances for the ratios near 0 to look normal."""
    excess, expected = 0.0, 0.528827749234405  # The mean z² of a normal under this biweight.
    for _ in range(15):
        z = d / np.sqrt(v + excess)
        w = _biweight(z, 2.5) / (v + excess)
        excess = np.fmax(excess + (w * (z * z / expected - 1)).sum() / (w / (v + excess)).sum(), 0)
    return excess


def _crowd(problem: Problem, side: Mask, d: Floats, v: Floats) -> tuple[Floats, Floats]:
    """The ratios that are measured well enough to show where the unchanged lie."""
    means = np.array([problem.values[:, runs].mean(axis=1) for runs in (problem.sets == 0, side)])
    is_counted = means.min(axis=0) >= 2
    chosen = is_counted if problem.counts and is_counted.sum() >= 20 else means.any(axis=0)
    return d[chosen & ~np.isnan(d)], v[chosen & ~np.isnan(d)]


def _logs(problem: Problem, told: Mask, taken_off: Floats) -> Floats:
    y = np.log2(problem.values / np.exp2(taken_off) + problem.counts)
    return np.where(told & np.isfinite(y), y, np.nan)


def _rough_depths(problem: Problem, sides: list[Mask]) -> Floats:
    """By median ratios: between replicates, and then of each set to the reference."""
    values, counts = problem.values, problem.counts
    y = np.log2(values + 0.5 if counts else np.where(values > 0, values, np.nan))
    depths, levels = np.zeros(len(problem.sets)), []
    for side in sides:
        merits = (values if counts else values > 0)[:, side].sum(axis=1)
        ranked = np.sort(merits[merits > 0])[::-1]
        best = y[merits >= ranked[min(max(20, len(ranked) // 5), len(ranked) - 1)]][:, side]
        depths[side] = np.nan_to_num(np.nanmedian(best - mean(best)[:, None], axis=0))
        even = (y - depths)[:, side]
        counted = np.log2((merits + 0.5) / np.exp2(depths[side]).sum())
        levels.append(
            counted if counts else np.nan_to_num(mean(even), nan=np.nanquantile(even, 0.005))
        )
    for side, level in zip(sides, levels, strict=True):
        depths[side] += np.median((level - levels[0])[values[:, side | sides[0]].any(axis=1)])
    return depths - float(depths.mean())


def _normalised(problem: Problem, sides: list[Mask], told: Mask) -> tuple[Floats, Trend] | None:
    """The runs' depths in log2, and the trend of the variances."""
    depths = _rough_depths(problem, sides)
    for _ in range(3 if problem.counts else 1):
        y = _logs(problem, told, depths)
        effects, units, squares, df = _least_squares(problem, y)
        if not (squares > 1e-12).any():
            return None
        trend = _trend(mean(y), squares, df)
        for side, d, unit in zip(sides[1:], effects, units, strict=True):
            crowd = _crowd(problem, side, d, unit * trend(mean(y))[0])
            depths[side] += _centre(*crowd) if len(crowd[0]) else 0
        depths -= depths.mean()
    return depths, trend


def _score(d: Floats, v: Floats, df: Floats, added: float) -> Floats:
    """Wallace's normal score of Student's t."""
    df = df * (1 + added / v)
    size = (8 * df + 1) / (8 * df + 3) * np.sqrt(df * np.log1p(d * d / (v + added) / df))
    return np.asarray(np.copysign(size, d))


def _poisson(problem: Problem, sizes: Floats, pair: list[Mask]) -> Floats:
    """The variance of a difference of log2(count + 1), were the counts Poisson's."""
    rate = (problem.values * sum(pair)).sum(axis=1) / (sizes * sum(pair)).sum(axis=1)
    unit = sum((cells / sizes).sum(axis=1) / cells.sum(axis=1) ** 2 for cells in pair)
    return np.asarray(unit * rate / ((rate + 1) * np.log(2)) ** 2)


def _relabelled(y: Floats, pair: list[Mask]) -> Iterator[tuple[Floats, Any]]:
    """The difference and its unit variance: as labelled, then with half of the runs swapped."""
    b, a = map(np.flatnonzero, pair)
    half = np.arange(min(len(a), len(b)) // 2)
    starts = list(product(range(min(len(b), 4)), range(min(len(a), 4)))) if len(half) else []
    for swapped in [[], *([*b[(i + half) % len(b)], *a[(j + half) % len(a)]] for i, j in starts)]:
        low, high = (y[:, side ^ np.isin(np.arange(len(side)), swapped)] for side in pair)
        yield mean(high) - mean(low), sum(1 / (~np.isnan(x)).sum(axis=1) for x in (low, high))


def _moderated(problem: Problem) -> list[Found]:
    sets, seen = problem.sets, problem.values > 0
    sides = [sets == s for s in range(sets.max() + 1)]
    together = problem.batches[:, None] == problem.batches
    told = seen @ together | (together.sum(axis=0) <= 2)
    if not (normalised := _normalised(problem, sides, told)):
        return []
    depths, trend = normalised

    bait = np.log2(np.where(problem.bait > 0, problem.bait, np.nan)) - depths
    bait -= mean(bait[sides[0]])
    bait_changes = np.nan_to_num([mean(bait[side]) for side in sides])
    bait = np.where(np.isnan(bait), bait_changes[sets], bait)
    y = _logs(problem, told, depths + np.outer(problem.follows, bait))

    levels, means = mean(y), np.array([mean(y[:, side]) for side in sides])
    effects, units, squares, df = _least_squares(problem, y, 1 / trend(means[sets].T)[0])
    gappy = (np.isnan(y) & ~np.isnan(means[sets].T)).any(axis=1)
    priors = (_trend(levels, squares, df, kind)(levels) for kind in (gappy, ~gappy))
    prior, df0 = np.where(gappy, *priors)
    scale, df = (df0 * prior + squares) / (df0 + df), df0 + df
    limits = [np.nanquantile(_logs(problem, told, depths)[:, side], 0.005) for side in sides]
    detection = None if problem.counts else Detection(y, told, sets, limits)

    def against_first(s: int) -> Found:
        d, v, pair = effects[s - 1], units[s - 1] * scale, [sides[0], sides[s]]
        near, spread = _crowd(problem, sides[s], d, v * (1 + 1 / df))
        excess = min(_excess(near[half], spread[half]) for half in (near > 0, near < 0))
        added, lift = excess + min(4 * excess, 0.2**2), problem.follows * bait_changes[s]
        se, z, is_measured = np.sqrt(v + added + 0 * d), _score(d, v, df, added), ~np.isnan(d)
        if detection is None:
            sizes = np.exp2(depths + np.outer(lift, sides[s]))
            least = np.sqrt(_poisson(problem, sizes, [told & side for side in pair]) + added)
            z = z.clip(-abs(d) / least, abs(d) / least)
            return d, np.maximum(se, least), z, bait_changes[s], np.sqrt(added)

        of_gaps, weight, bias = detection.gaps(s, levels, levels + lift)
        d = d - bias * scale * trend(levels)[0]
        z = (_score(d, v, df, added) + of_gaps * weight) / np.hypot(1, weight)
        d = d + of_gaps * weight * se
        se, z = se * np.hypot(1, weight), z * (d * z > 0)

        alike = 1 / (1 + added / np.median(v[is_measured])) if is_measured.any() else 1
        lifts = {0: 0, s: lift}
        for present, absent, sign in (s, 0, 1), (0, s, -1):
            level = means[present]
            only = ~np.isnan(level) & np.isnan(means[absent])
            low = level - np.sqrt(scale * trend(level)[0] / seen[:, sides[present]].sum(axis=1))
            expected = {side: (low + lifts[side])[only] for side in (present, absent)}
            score = detection.absence(only, expected, alike)
            size = np.logaddexp2(0, level + lifts[absent] - limits[absent])[only]
            d[only], se[only], z[only] = sign * size, size / score, sign * score

        splits = [(x, unit * trend(levels)[0]) for x, unit in _relabelled(y, pair)]
        if splits[1:] and not problem.batches.any():
            x, unit = np.transpose(splits, (1, 0, 2))
            left = np.maximum(squares + x[0] ** 2 / unit[0] - x**2 / unit, 0)
            scores = abs(_score(x, unit * (df0 * prior + left) / df, df, added))[1:]
            far = np.sort(scores[(scores > 3) & (4 * squares > x[0] ** 2 / unit[0])])
            beyond = len(far) - np.searchsorted(far, abs(z) - 1e-9)
            share = beyond / len(scores) / np.count_nonzero(~np.isnan(z))
            z = np.copysign(np.minimum(abs(z), scipy("stats").norm.isf(share / 2)), z)
        return d, se, z, bait_changes[s], np.sqrt(added)

    return [against_first(s) for s in range(1, len(sides))]
