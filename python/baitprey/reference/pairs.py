"""The pair scores of a study, and their ensemble."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from baitprey.model.study import Study
from baitprey.reference import enrichment, matrices
from baitprey.reference.matrices import Array
from baitprey.scores import needs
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
    return ensemble(study, matrices.hart, **sampling)


def pe(study: Study, r: float = 0.3, pseudocounts: float = 10, **sampling: Any) -> pd.DataFrame:
    return ensemble(study, partial(matrices.pe, r=r, pseudocounts=pseudocounts), **sampling)


def sai(study: Study, **sampling: Any) -> pd.DataFrame:
    formula = matrices.sai if sampling.get("p") == 1 else matrices.floored_sai
    return ensemble(study, formula, **sampling)


def hgscore(study: Study) -> pd.DataFrame:
    counts, _, ids = dense(study)
    lengths = np.pad(study.proteins.lengths, (0, len(ids) - study.shape[1]), constant_values=1)
    return table(study, Score=matrices.hgscore(counts, lengths))


def coenrichment(study: Study) -> pd.DataFrame:
    values, baits, ids = dense(study)
    controls = np.pad(study.to_dense(), ((0, 0), (0, len(ids) - study.shape[1])))
    controls = controls[study.runs.is_control]
    if study.quantity == "intensities":
        values, controls = ((x / np.median(study.cells.value)) ** 0.75 for x in (values, controls))
    hits = _hits(study, values, baits, ids)
    score = matrices.coenrichment(values, baits, controls, _listed(values, baits), *hits)
    return table(study, Score=score)


def _hits(study: Study, values: Array, baits: Array, ids: list[str]) -> tuple[Array, Array]:
    """Which cells are the bait or its hits, and what share of each protein's amount they hold."""
    is_hit, is_blind = np.zeros(values.shape, bool), np.ptp(study.cells.value) == 0
    if is_blind or needs.background(study, {}):
        return is_hit, np.full(len(ids), float(is_blind))
    runs, hits = study.runs, enrichment.partners(study).query("IsHit")
    found = set(zip(hits.Bait, hits.Condition, hits.Group, hits.Prey, strict=True))
    tests = np.flatnonzero(~runs.is_control)
    for place, protein in zip(*np.nonzero(values), strict=True):
        run = tests[place]
        key = runs.baits[run], runs.conditions[run], runs.groups[run], ids[protein]
        is_hit[place, protein] = key in found or protein in study.bait_matches[run].proteins
    even = (enrichment.run_weights(study) / enrichment.run_depths(study))[tests, None]
    amounts = values * even ** (1 if study.quantity == "counts" else 0.75)
    is_unseen_bait = np.eye(len(ids), dtype=bool)[baits] & (values == 0)
    amounts += is_unseen_bait * amounts.max(axis=1, keepdims=True)
    as_hits = (amounts * (is_hit | is_unseen_bait)).sum(axis=0)
    return is_hit, as_hits / np.maximum(amounts.sum(axis=0), 1e-300)
