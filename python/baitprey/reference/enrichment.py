"""Partners: each prey's enrichment over the background, its error rate, and the score."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from baitprey.model.study import Study
from baitprey.reference.matrices import Array


class Side(NamedTuple):
    """Some runs: their weight and depth, and each protein's mean level, its scatter and value."""

    n: float
    depth: float
    mean: Array
    squares: Array
    value: Array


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


def partners(study: Study) -> pd.DataFrame:
    """The columns of `baitprey.partners`."""
    x, sets, counts = study.to_dense(), study.replicates, study.quantity == "counts"
    d, w = run_depths(study), run_weights(study)
    limits = [np.quantile(run[run > 0], 0.05, method="lower") if run.any() else 0 for run in x]
    limit = np.array(limits) / d * (not counts)
    c = 2 if counts else 2 * np.median(limit[limit > 0])
    y = np.log1p(x / d[:, None] / c)
    own = study.bait_proteins[[runs[0] for runs in sets.members]]
    is_pair = np.array([x[runs].any(axis=0) for runs in sets.members])
    same_bait = sets.baits[:, None] == sets.baits
    family = np.where(own < 0, same_bait & (own < 0)[:, None], own[:, None] == own)

    a, b, scatter, p_value, fdr = np.ones((5, *is_pair.shape))
    for comparison in sets.comparisons:
        mine, controls = comparison.sets, comparison.controls
        pool = controls if len(controls) else sets.runs_of(mine)
        lowest = np.log1p(np.average(limit[pool], weights=w[pool]) / c)

        def side(runs: Any, lowest: float = lowest) -> Side:
            return _side(y[runs], d[runs], w[runs], lowest)

        live = mine[is_pair[mine].any(axis=1)]
        baits = [side(sets.members[s]) for s in live]
        if len(controls):
            others = [side(controls)] * len(live)
        else:
            differs = ~same_bait[np.ix_(live, live)]
            others = [side(sets.runs_of(live[row])) for row in differs]
            e = np.array([p.mean - np.log1p(q.value) for p, q in zip(baits, others, strict=True)])
            pulls = ((e > 0.5) & is_pair[live])[:, own[live]] & (own[live] >= 0)
            unrelated = differs & ~(pulls | pulls.T | family[np.ix_(live, live)])
            n = np.array([bait.n for bait in baits])
            chosen = np.where((unrelated @ n >= differs @ n / 4)[:, None], unrelated, differs)
            others = [side(sets.runs_of(live[row])) for row in chosen]
        trend = _trend(baits, others, is_pair[live])
        full = controls[w[controls] == 1]
        decoys = [
            _p_values(side([run]), side(controls[controls != run]), trend, c * counts)[x[run] > 0]
            for run in full
            if len(full) >= 3
        ]
        for s, p, q in zip(live, baits, others, strict=True):
            a[s], b[s] = p.mean, np.log1p(q.value)
            scatter[s] = np.sqrt(q.squares / q.n) if len(controls) else 0
            tested = is_pair[s] | x[pool].any(axis=0)
            p_value[s] = np.where(is_pair[s], _p_values(p, q, trend, c * counts), 1)
            fdr[s, tested] = _adjusted(p_value[s, tested], decoys if p.n < 1.5 else [])

    e = np.where(is_pair, a - b, -np.inf)
    strength = e + 0.2 * a - 1.25 * scatter
    frames = []
    for s, preys in enumerate(map(np.flatnonzero, is_pair)):
        outside = ~np.isin(sets.of_run, np.flatnonzero(family[s]))
        bait = y[:, own[s]] if own[s] >= 0 and y[:, own[s]].any() else 3.0 * ~outside
        cos, elsewhere = _likeness(bait, y, w, 0), _likeness(bait, y, w * outside, 1)
        r = np.zeros(x.shape[1])
        np.maximum.at(r, own[own >= 0], e[own >= 0, own[s]] if own[s] >= 0 else 0)
        score = 0.25 * strength[s] + 0.75 * strength[family[s]].max(axis=0)
        score += -0.6 * np.log(1 - cos) + 0.8 * elsewhere + 6 * r / (1 + r)
        is_bait = study.is_own(np.full(len(preys), sets.members[s][0]), preys)
        fold = max(2, 4 * (len(preys) / 1000) ** 0.4)
        columns = {
            "Bait": sets.baits[s],
            "Condition": sets.conditions[s],
            "Group": sets.groups[s],
            "Prey": study.proteins.ids[preys],
            "Score": score[preys],
            "FDR": fdr[s, preys],
            "Log2FoldChange": e[s, preys] / np.log(2),
            "Amount": c * np.exp(a[s, preys]),
            "Background": c * np.exp(b[s, preys]),
            "PValue": p_value[s, preys],
            "IsHit": (fdr[s, preys] <= 0.05) & (e[s, preys] >= np.log(fold)) & ~is_bait,
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)


def _likeness(x: Array, y: Array, w: Array, centred: int) -> Any:
    """The cosine of x and each column of y or, if `centred`, their correlation."""
    share = centred / max(w.sum(), 1)
    spreads = [1 + w @ z**2 - share * (w @ z) ** 2 for z in (x, y)]
    return ((w * x) @ y - share * (w @ x) * (w @ y)) / np.sqrt(spreads[0] * spreads[1])


def run_weights(study: Study) -> Any:
    seen, runs = study.proteins_seen, study.runs
    controls = [runs.is_control & (runs.groups == g) for g in set(runs.groups[runs.is_control])]
    weights = np.ones(len(seen))
    for alike in [*study.replicates.members, *controls]:
        usual = max(np.quantile(seen[alike], 0.75, method="higher"), 1)
        weights[alike] = np.minimum(3 * seen[alike] / usual, 1) ** 2
    return weights


def _side(y: Array, d: Array, w: Array, lowest: float) -> Side:
    seen = w @ (y > 0)
    gap = np.where(seen >= 0.66 * w.sum(), w @ y / np.maximum(seen, 1e-300) - 1.5, 0)
    y = np.where(y > 0, y, np.maximum(gap, lowest))
    mean = w @ y / w.sum()
    depth = float(w @ d)
    return Side(w.sum(), depth, mean, w @ (y - mean) ** 2, (w * d) @ np.expm1(y) / depth)


def _freedom(a: Side, b: Side) -> float:
    return max(a.n - 1, 0) + max(b.n - 1, 0)


def _trend(baits: list[Side], others: list[Side], is_pair: Array) -> Any:
    """The usual variance at the levels 0, 0.1, ..., 11.9."""
    has_replicates = any(f >= 0.5 for f in map(_freedom, baits, others))
    squares, freedom = np.zeros((2, 120))
    for a, b, preys in zip(baits, others, is_pair, strict=True):
        level = (a.n * a.mean + b.n * b.mean) / (a.n + b.n)
        step = np.minimum(level / 0.1 + 0.5, 119).astype(int)[preys]
        own = a.squares + b.squares if has_replicates else np.minimum((a.mean - b.mean) ** 2 / 2, 1)
        np.add.at(squares, step, own[preys])
        np.add.at(freedom, step, _freedom(a, b) if has_replicates else 1)
    say = np.exp(-np.abs(np.arange(120)[:, None] - np.arange(120)) / 1.5) + 1e-4
    return say @ squares / (say @ freedom + 1e-300)


def _p_values(a: Side, b: Side, trend: Array, counts_per_unit: float) -> Any:
    e, freedom = a.mean - np.log1p(b.value), _freedom(a, b) + 8
    usual = np.interp((a.mean + b.mean) / 2, np.arange(120) / 10, trend)
    most = max(b.n - 1, 0) * (a.squares + 8 * usual) / (a.n + 7) if a.n >= 2.5 else np.inf
    variance = (a.squares + np.minimum(b.squares, most) + 8 * usual) / freedom
    t = e / np.maximum(np.sqrt(variance / a.n + variance / b.n), 0.17)
    z = (8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log1p(t**2 / freedom))
    if counts_per_unit:
        pooled = (a.depth * a.value + b.depth * b.value) / (a.depth + b.depth) + 1e-300
        deviance = sum(s.depth * s.value * np.log(s.value / pooled + 1e-300) for s in (a, b))
        z = np.minimum(z, np.sqrt(2 * counts_per_unit * np.abs(deviance)) * (a.value > b.value))
    return np.where(e > 1e-6, np.vectorize(math.erfc)(z / np.sqrt(2)) / 2, 1)


def _adjusted(p: Array, decoys: list[Array]) -> Any:
    """Benjamini and Hochberg's rates, or those of the controls as baits if they are higher."""
    order = np.argsort(-p)
    by_decoys = sum(np.searchsorted(np.sort(run), p, "right") for run in decoys)
    by_chance = np.maximum(p * len(p), by_decoys / max(len(decoys), 1))
    rates = np.minimum.accumulate(by_chance[order] / np.arange(len(p), 0, -1))
    return np.minimum(rates, 1)[np.argsort(order)]
