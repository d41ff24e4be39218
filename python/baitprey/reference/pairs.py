"""The pair scores of a study, and their ensemble."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from baitprey.model import Study
from baitprey.model.arrays import name_order
from baitprey.reference import matrices, model
from baitprey.reference.matrices import Array
from baitprey.scores import needs
from baitprey.scores.fit import Fit
from baitprey.scores.pairs.ensemble import realisations

Formula = Callable[[Array, Array], Array]


def dense(study: Study) -> tuple[Array, Array, list[str]]:
    """Test runs × proteins, each run's bait, and the proteins' ids. Unmatched baits are added."""
    tests = np.flatnonzero(~study.runs.is_control)
    ids, runs = list(study.proteins.ids), study.runs
    found = study.bait_proteins
    baits = [ids[found[t]] if found[t] >= 0 else runs.genes[t] or runs.baits[t] for t in tests]
    added = sorted(set(baits) - set(ids))
    values = np.pad(study.to_dense()[tests], ((0, 0), (0, len(added))))
    return values, np.array([(ids + added).index(bait) for bait in baits]), ids + added


def _listed(values: Array, baits: Array) -> Any:
    members = (values > 0) + np.eye(values.shape[1])[baits]
    return members.T @ members > 0


def table(study: Study, **columns: Array) -> pd.DataFrame:
    """The pairs that share a run, or are a bait and its prey, best first."""
    values, baits, ids = dense(study)
    names = np.array(ids, dtype=object)
    a, b = np.nonzero(_listed(values, baits) & (names[:, None] < names))
    cells = {name: matrix[a, b] for name, matrix in columns.items()}
    frame = pd.DataFrame({"ProteinA": names[a], "ProteinB": names[b], **cells})
    return frame.sort_values("Score", ascending=False, ignore_index=True)


def ensemble(study: Study, formula: Formula, **sampling: Any) -> pd.DataFrame:
    """The mean of a formula over `baitprey.realisations`, and its standard error."""
    scores = np.array([formula(*dense(trial)[:2]) for trial in realisations(study, **sampling)])
    error = scores.std(axis=0) / np.sqrt(max(len(scores) - 1, 1))
    return table(study, Score=scores.mean(axis=0), StandardError=error)


def expectation(study: Study, formula: Formula, p: float = 0.3) -> pd.DataFrame:
    """What the ensemble tends to: a sum over all 2^cells binary studies."""
    counts, baits, ids = dense(study)
    chance = 1 - (1 - p) ** counts[counts > 0]
    mean, x = np.zeros((len(ids), len(ids))), np.zeros(counts.shape)
    for present in itertools.product((0, 1), repeat=len(chance)):
        x[counts > 0] = present
        mean += np.where(present, chance, 1 - chance).prod() * formula(x, baits)
    return table(study, Score=mean)


def hart(study: Study, **sampling: Any) -> pd.DataFrame:
    """The pairs and scores of `baitprey.hart`, for its `p`, `trials` and `seed`."""
    return ensemble(study, matrices.hart, **sampling)


def pe(study: Study, r: float = 0.3, pseudocounts: float = 10, **sampling: Any) -> pd.DataFrame:
    """The pairs and scores of `baitprey.pe`, also for its `p`, `trials` and `seed`."""
    return ensemble(study, partial(matrices.pe, r=r, pseudocounts=pseudocounts), **sampling)


def sai(study: Study, **sampling: Any) -> pd.DataFrame:
    """The pairs and scores of `baitprey.sai`, for its `p`, `trials` and `seed`."""
    formula = matrices.sai if sampling.get("p") == 1 else matrices.floored_sai
    return ensemble(study, formula, **sampling)


def hgscore(study: Study) -> pd.DataFrame:
    """The pairs and scores of `baitprey.hgscore`."""
    counts, _, ids = dense(study)
    lengths = np.pad(study.proteins.lengths, (0, len(ids) - study.shape[1]), constant_values=1)
    return table(study, Score=matrices.hgscore(counts, lengths))


def coenrichment(study: Study) -> pd.DataFrame:
    """The pairs and scores of `baitprey.coenrichment`."""
    values, baits, ids = dense(study)
    controls = np.pad(study.to_dense(), ((0, 0), (0, len(ids) - study.shape[1])))
    controls = controls[study.runs.is_control]
    if study.quantity == "intensities":
        values, controls = ((x / np.median(study.cells.value)) ** 0.75 for x in (values, controls))
    is_hit, is_enriched, is_steady = specificity(study)
    kept = np.where(is_steady, np.where(is_enriched, 1, 0.65), 0.3)
    score = matrices.coenrichment(values, baits, controls, _listed(values, baits), is_hit, kept)
    return table(study, Score=score)


def specificity(study: Study) -> tuple[Array, Array, Array]:
    """The cells of `dense` that are hits, the proteins that are ever enriched, and the steady."""
    values, baits, ids = dense(study)
    everyone, is_blind = np.ones(len(ids), bool), np.ptp(study.cells.value) == 0
    if is_blind or needs.background(study, {}):
        return np.zeros(values.shape, bool), everyone & is_blind, everyone
    fit, sets, is_control = Fit.of(study, core=model), study.replicates, study.runs.is_control
    w, x = fit.weights, np.pad(study.to_dense(), ((0, 0), (0, len(ids) - study.shape[1])))
    x = x * (w / model.run_depths(study))[:, None]
    x = x if study.quantity == "counts" else (x / np.median(study.cells.value)) ** 0.75
    # The fit has its runs and proteins in name order.
    found, fdr = np.ones((len(sets), study.shape[1])), np.ones((len(sets), len(ids)))
    found[fit.spokes.bait, fit.spokes.prey] = np.where(fit.spokes.is_bait, -1, fit.fdr)
    theirs = fit.study.replicates.of_run[fit.as_given]
    y, within = np.cbrt(x + 4) - np.cbrt(4), np.zeros(len(ids))
    for s, runs in enumerate(sets.members):
        fdr[s, name_order(study.proteins.ids)] = found[theirs[runs[0]]]
        if (n := w[runs].sum()) > 1.5:
            within += (n * (y[runs] ** 2).sum(axis=0) - y[runs].sum(axis=0) ** 2) / max(n - 1, 1)
    means, usual = np.array([x[runs].mean(axis=0) for runs in sets.members]), x[~is_control].mean(0)
    controls = x[is_control] if is_control.any() else 0 * x[:1]
    often = np.quantile(controls, 0.75, axis=0, method="higher")
    is_clear = means > often + 2.5 * np.sqrt(often) + 1e-9
    is_sure = (is_clear & (fdr <= 1e-4) | (fdr < 0)).any(axis=0)
    is_clear &= (sets.sizes > 1)[:, None] | is_sure | (means > 8 * usual + 1e-9)
    least = 1.5 * (controls.mean(axis=0) + 2) if controls.any() else 2 * (usual + 2)
    is_hit, is_up = is_clear & (fdr <= 0.05) | (fdr < 0), is_clear & (means + 2 > least + 1e-9)
    n, m = max(w[~is_control].sum(), 1), w[is_control].sum()
    mean, in_controls = y[~is_control].sum(axis=0) / n, y[is_control].sum(axis=0) / max(m, 1)
    total = (y[~is_control] ** 2).sum(axis=0) - n * mean**2
    total += n * m / (n + max(m, 1)) * (mean - in_controls) ** 2

    hits = is_hit[sets.of_run[~is_control]] & (values > 0)
    is_enriched = hits.any(axis=0) | (is_up.sum(axis=0) > 1)
    is_enriched[baits[x[~is_control].any(axis=1)]] = True
    return hits, is_enriched, within <= 0.7 * total + 1e-9
