"""What the core does for `baitprey.contrast`, in plain NumPy."""

import math
from functools import partial
from statistics import NormalDist
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from baitprey.model import Study
from baitprey.reference import model
from baitprey.reference.matrices import Array
from baitprey.reference.model import _excess, _least_squares, _test, _values
from baitprey.scores.contrasts import contrast as contrasts
from baitprey.scores.contrasts.families import By
from baitprey.scores.fit import Fit
from baitprey.scores.measure import Measure


def contrast(
    study: Study,
    a: str | None = None,
    b: str | None = None,
    *,
    by: By = "condition",
    classic: bool = False,
) -> pd.DataFrame:
    """The table of `baitprey.contrast`. `classic` needs SciPy."""
    core = SimpleNamespace(enrich=model.enrich, compare=compare, moderated_t=moderated_t)
    return contrasts.compare(study, a, b, by, classic, partial(Fit.of, core=core)).to_frame()


def compare(m: Measure, sets: list[list[int]], rows: Any, teach: Any, shuffles: bool) -> list[Any]:
    x, n, taught = _values(m, rows.max() + 1)[:, rows], len(rows), max(teach.sum(), 2)
    decoys, chance = _decoys(m, x[:, teach], sets) if shuffles else (x[:, :0], 0)
    teach = np.pad(teach, (0, decoys.shape[1]))
    test = _test(m, np.hstack([x, decoys]), m.units, sets, m.batches, teach)
    e, v, has_ratio = test.a - test.b, test.variance, ~np.isnan(test.ratios()[0])

    whole = teach & has_ratio
    flank, margin = 0.16 * whole.sum(), math.sqrt(whole.sum()) / 2
    rank = max(math.ceil(flank + margin), 1)
    beyond = min(0.31**2, *(_excess(s * e[whole], v[whole], rank, 1.0) for s in (1, -1)))
    if flank > margin:
        ts = np.outer([1, -1], (e / np.sqrt(v))[whole])
        width = min(np.quantile(ts, 1 - (flank - margin) / whole.sum(), axis=1).max(), 1)
        v = np.maximum(v * width**2, np.maximum(test.fixed, 1e-9))
    clear, least = -NormalDist().inv_cdf(0.5 / taught), 0.25 / taught**0.25
    is_clear = teach & (abs(e) > clear * np.sqrt(v + beyond + least**2))
    between = beyond + max(least, np.median(abs(e[is_clear])) / 12 if is_clear.any() else 0) ** 2

    stretch = (1 + 1.5 * chance) ** -2
    z, stretched = (test._replace(variance=v * s).score(between * s) for s in (1, stretch))
    null = abs(np.where(abs(z) > clear, stretched, z))[n:, None] + 1e-9
    reaches = (null >= abs(z)) & (has_ratio[n:, None] | ~has_ratio)
    luck = chance * reaches.sum(axis=0) / taught
    most = [-NormalDist().inv_cdf(p / 2) if p else np.inf for p in luck]
    z = np.sign(z) * np.minimum(abs(z), most)
    ratios = test._replace(variance=v).ratios()
    return [column[:n] for column in (test.a, test.b, np.sqrt(v + between), z, *ratios)]


def _decoys(m: Measure, x: Array, sets: list[list[int]]) -> tuple[Array, float]:
    """The proteins whose widest step is not between the sides but could be, lined up; the odds."""
    sides = (sorted((r for r in s if m.weights[r]), key=m.units.__getitem__) for s in sets[:2])
    many, few = sorted(sides, key=lambda runs: (-len(runs), m.units[runs].sum()))
    if len(few) < 2 or np.ptp(m.batches[many + few]):
        return x[:, :0], 0
    a, b = (x[runs] / m.units[runs, None] for runs in (many, few))
    lined, decoys = np.sort(np.vstack([a, b]), axis=0), x.copy()
    decoys[many + few] = lined * m.units[many + few, None]
    steps = (1 + lined[1:]) / (1 + lined[:-1])
    jumps = (steps >= steps[len(many) - 1]).sum(axis=0) == 1
    is_mixed = (a.min(axis=0) <= b.max(axis=0)) & (b.min(axis=0) <= a.max(axis=0))
    return decoys[:, jumps & is_mixed], 2 / (math.comb(len(lined), len(few)) - 2)


def moderated_t(values: Array, design: list[tuple[int, int]]) -> list[list[Array]]:
    """limma's test, by the formulas of Smyth (2004)."""
    from scipy import optimize, special, stats

    x, (batches, sets) = values.reshape(-1, len(design)).T, np.array(design).T
    effects, unscaled, squares, df = _least_squares(
        np.log2(x + (x == 0)), 1.0 * (x > 0), sets, batches
    )
    variances, half = squares[df > 0] / df[df > 0], df[df > 0] / 2
    variances = np.maximum(variances, 1e-5 * (np.median(variances) or 1))
    logs = np.log(variances) - special.digamma(half) + np.log(half)
    prior, prior_df = variances.mean(), 1e12
    if (excess := logs.var(ddof=1) - special.polygamma(1, half).mean()) > 0:
        d = optimize.brentq(lambda d: special.polygamma(1, d) - excess, 1e-9, 1e12, xtol=1e-14)
        prior, prior_df = np.exp(logs.mean() + special.digamma(d) - np.log(d)), 2 * d
    errors = np.sqrt(unscaled.T * (prior_df * prior + squares) / (prior_df + df)) + 0 * effects.T
    p = 2 * stats.t.sf(abs(effects.T / errors), np.minimum(prior_df + df, df.sum()))
    return [list(columns) for columns in zip(effects.T, errors, p, strict=True)]
