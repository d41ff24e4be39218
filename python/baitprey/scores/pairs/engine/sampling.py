"""The settings of the ensemble (Tucker, Loh and Berger, BMC Bioinformatics 14:299, 2013)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.study import Study
from baitprey.runtime.errors import BaitpreyError, real_number, whole_number
from baitprey.runtime.progress import Job

SAMPLED = "sampled as in Tucker, Loh and Berger, BMC Bioinformatics 14:299 (2013)"
DEFAULT_P = 0.3
DEFAULT_TRIALS = 120
TRIALS_IN_BLOCK = 128


def checked_seed(seed: int) -> int:
    return whole_number("seed", seed, least=0, most=2**64 - 1)


@dataclass(frozen=True)
class Sampling:
    p: float
    trials: int
    seed: int
    standard_error: bool

    @classmethod
    def of(cls, p: float, trials: int, seed: int, standard_error: bool = False) -> Sampling:
        p = real_number("p", p, above=0, most=1)
        trials = whole_number("trials", trials, most=2**32)
        if standard_error and trials == 1 and p < 1:
            raise BaitpreyError("A standard error needs at least 2 trials.")
        return cls(p, 1 if p == 1 else trials, checked_seed(seed), bool(standard_error))

    @property
    def is_binary(self) -> bool:
        return self.p == 1

    @property
    def blocks(self) -> int:
        return -(-self.trials // TRIALS_IN_BLOCK)

    @property
    def note(self) -> str:
        if self.is_binary:
            return "Scored presence and absence, without sampling."
        return f"Averaged {self.trials:,} sampled trials with p = {self.p:g} and seed {self.seed}."

    def draw(self, study: Study, block: int) -> NDArray[np.uint64]:
        """For each of the study's cells, two words with a bit for each trial of the block."""
        names = list(study.runs.names), list(study.proteins.ids)
        with Job("Sampling") as job:
            return _core.draw_trials(study.cells, *names, self, block, job).reshape(-1, 2)
