"""What the core does for `baitprey.contrast`, in plain NumPy."""

from __future__ import annotations

import math
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from baitprey.model.study import Study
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


def compare(m: Measure, sets: list[list[int]], rows: Any, teach: Any) -> list[Array]:
    test = _test(m, _values(m, rows.max() + 1)[:, rows], m.units, sets, m.batches, teach)
    rank = math.ceil(0.16 * (count := max(teach.sum(), 10)) + math.sqrt(count))
    effects, variances = (test.a - test.b)[teach], test.variance[teach]
    flanks = (_excess(side * effects, variances, rank, 1.0) for side in (1, -1))
    between = min(0.31**2, *flanks) + 0.01
    return [test.a, test.b, np.sqrt(test.variance + between), test.score(between), *test.ratios()]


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
