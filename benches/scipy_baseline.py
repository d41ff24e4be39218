"""The sampled scores as a competent user would write them with SciPy: the baseline for speed.

It merges proteins by gene. `score("pe", *load(folder)[1:])` is the sampled PE of a study.
"""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import gammaln


def load(folder):
    """The proteins' names, the test runs × proteins counts, and each run's bait."""

    def read(n):
        return pd.read_csv(f"{folder}/{n}", sep="\t", header=None, dtype=str, keep_default_na=False)

    inter, prey, bait = read("inter.dat"), read("prey.dat"), read("bait.dat")
    bait = bait[bait[2] == "T"]
    inter = inter[inter[0].isin(bait[0])]
    gene = inter[2].map(dict(zip(prey[0], prey[prey.columns[-1]], strict=False)))
    names = pd.Index(sorted(set(gene) | set(bait[1])))
    cells = pd.Index(bait[0]).get_indexer(inter[0]), names.get_indexer(gene)
    counts = sp.csr_matrix((inter[3].astype(float), cells), shape=(len(bait), len(names)))
    counts.eliminate_zeros()
    return names, counts, names.get_indexer(bait[1])


def hyper_tail(k, a, b, n):
    """-ln P(X >= k), X hypergeometric: a marked of n, b drawn."""

    def choose(n, k):
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    def pmf(x, i):
        return choose(a[i], x) + choose(n - a[i], b[i] - x) - choose(n, b[i])

    upper = k > a * b / n
    x = np.where(upper, k, k - 1)
    head = pmf(x, slice(None))
    total, term, live = np.ones(len(k)), np.ones(len(k)), np.arange(len(k))
    while len(live):
        xi, ai, bi, up = x[live], a[live], b[live], upper[live]
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.where(
                up,
                (ai - xi) * (bi - xi) / ((xi + 1) * (n - ai - bi + xi + 1)),
                xi * (n - ai - bi + xi) / ((ai - xi + 1) * (bi - xi + 1)),
            )
        term[live] *= np.nan_to_num(ratio)
        total[live] += term[live]
        x[live] += np.where(up, 1, -1)
        live = live[term[live] > 1e-12 * total[live]]
    log_sum = head + np.log(total)
    with np.errstate(all="ignore"):
        return np.nan_to_num(
            np.where(upper, -log_sum, -np.log1p(-np.exp(np.minimum(log_sum, 0)))), posinf=0
        )


def pair_test(k):
    k = sp.triu(k, 1).tocoo()
    margin = np.asarray(k.sum(0)).ravel() + np.asarray(k.sum(1)).ravel()
    values = hyper_tail(k.data, margin[k.row], margin[k.col], k.data.sum())
    return sp.csr_matrix((values, (k.row, k.col)), shape=k.shape)


def split(x, baits):
    """Preys without each run's own bait, and the runs x proteins bait indicator."""
    own = sp.csr_matrix((np.ones(len(baits)), (np.arange(len(baits)), baits)), shape=x.shape)
    preys = (x - x.multiply(own)).tocsr()
    preys.eliminate_zeros()
    return preys, own, np.asarray(preys.sum(1)).ravel(), np.asarray(preys.sum(0)).ravel()


def pe_hits(x, baits, r, q):
    """What each pair gains over missing every time, each bait's tries, and the preys seen."""
    preys, _own, size, seen = split(x, baits)
    f = (seen + q) / (seen.sum() + (seen > 0).sum() * q)

    def gain(lam):
        return np.log10(r / -np.expm1(-lam) + 1 - r)

    k = sp.triu(preys.T @ preys, 1).tocoo()
    matrix = k.data * gain(f[k.row] * f[k.col] * (size * (size - 1) / 2).sum())
    cells, runs_of = preys.tocoo(), np.bincount(baits, minlength=x.shape[1])
    hit = gain(f[cells.col] * size[cells.row] * runs_of[baits[cells.row]]) - np.log10(1 - r)
    spoke = sp.csr_matrix((hit, (baits[cells.row], cells.col)), shape=k.shape)
    hits = sp.csr_matrix((matrix, (k.row, k.col)), shape=k.shape) + sp.triu(spoke + spoke.T, 1)
    return hits, np.bincount(baits, size > 0, x.shape[1]), seen > 0


def pe(trials, baits, r=0.3, q=10):
    """Mean PE over an iterable of binary matrices."""
    total, tries, seen = 0, [], []
    for x in trials:
        hits, t, s = pe_hits(x, baits, r, q)
        total, tries, seen = total + hits, [*tries, t], [*seen, s]
    total, misses = total.tocoo(), np.array(tries).T @ np.array(seen)
    total.data += np.log10(1 - r) * (misses[total.row, total.col] + misses[total.col, total.row])
    return total.tocsr() / len(tries)


def sai(x, baits):
    preys, own, size, _ = split(x, baits)
    f = np.asarray(x.sum(0)).ravel() / x.sum()
    pulled = np.bincount(baits, np.asarray(x.sum(1)).ravel()) * np.bincount(baits)
    k = sp.triu(preys.T @ preys, 1).tocoo()
    matrix = np.log(k.data / (f[k.row] * f[k.col] * (size * (size - 1) / 2).sum()))
    o = (own.T @ preys).tocoo()
    spoke = np.log(o.data / (pulled[o.row] * f[o.col]))
    spoke = sp.csr_matrix((spoke, (o.row, o.col)), shape=k.shape)
    return sp.csr_matrix((matrix, (k.row, k.col)), shape=k.shape) + sp.triu(spoke + spoke.T, 1)


def realisations(counts, trials, p, seed):
    rng, keep = np.random.default_rng(seed), 1 - (1 - p) ** counts.data
    for _ in range(trials):
        x = counts.copy()
        x.data = (rng.random(len(keep)) < keep).astype(float)
        x.eliminate_zeros()
        yield x


def score(method, counts, baits, trials=120, p=0.3, seed=0):
    """p=1 gives the plain binary score."""
    trials = 1 if p == 1 else trials
    draws = realisations(counts, trials, p, seed)
    if method == "pe":
        return pe(draws, baits)
    if method == "sai":
        return sum(sai(x, baits) if p == 1 else sai(x, baits).maximum(0) for x in draws) / trials
    return sum(pair_test(x.T @ x) for x in draws) / trials
