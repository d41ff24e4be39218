"""A false discovery rate for any pair score, from shuffled studies.

FDR(s) = (1 + the shuffles' pairs that score at least s) / shuffles / the study's pairs that do.
A pair gets the lowest rate of any cut that includes it. Only histograms of scores are kept.
"""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.cells import Cells
from baitprey.runtime.progress import Job, track
from baitprey.runtime.workers import results_in_order, threads_of_task
from baitprey.scores.pairs.engine.purifications import Purifications
from baitprey.scores.pairs.engine.request import PairScore

SHUFFLES = 10

# The cuts are 0.3% apart, for scores of either sign and of any size that the methods give.
_STEPS = np.geomspace(1e-4, 1e7, 8191)
CUTS = np.concatenate([-_STEPS[::-1], [0], _STEPS])


def shuffled(study: Purifications, seed: int, number: int) -> Purifications:
    """The study with its proteins made independent, and its margins kept."""
    with Job("Shuffling", threads=1) as job:
        proteins, values = _core.shuffle_study(study, seed, number, job)
    return replace(study, cells=Cells(study.cells.run, proteins, values))


def _histogram_of_shuffle(score: PairScore, seed: int, study: Purifications, number: int) -> Any:
    request = score.request(shuffled(study, seed, number))
    with request.job() as job:
        return request.engine().histogram(CUTS, job)


class FalseDiscoveryRates:
    def __init__(
        self,
        score: PairScore,
        study: Purifications,
        engine: _core.PairEngine,
        seed: int,
        executor: Executor | None,
    ) -> None:
        self.note = f"The FDR comes from {SHUFFLES} shuffled studies with seed {seed}."
        with Job(score.title, score.threads) as job:
            found = engine.histogram(CUTS, job)
        if executor is not None:
            score = replace(score, threads=threads_of_task(score.threads))
        task = partial(_histogram_of_shuffle, score, seed)
        shuffles = results_in_order(executor, task, study, range(SHUFFLES))
        by_chance = np.sum(list(track(shuffles, "Shuffled studies", SHUFFLES)), axis=0)
        found, by_chance = (np.cumsum(counts[::-1])[::-1] for counts in (found, by_chance))
        rates = (1 + by_chance) / SHUFFLES / np.maximum(found, 1)
        self._rates = np.minimum.accumulate(np.minimum(rates, 1)).astype(np.float32)

    def of(self, scores: NDArray[Any]) -> NDArray[np.float32]:
        return self._rates.take(np.searchsorted(CUTS, scores, side="right"))
