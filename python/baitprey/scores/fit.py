"""The model's view of a study's runs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats, name_order
from baitprey.model.study import Study
from baitprey.scores.depth import run_depths
from baitprey.scores.preys.partners_fit import _detection_limits, _run_weights


@dataclass(frozen=True)
class Fit:
    depths: Floats
    limits: Floats
    weights: Floats

    @property
    def has_failed(self) -> NDArray[np.bool_]:
        return self.weights < 0.5


def fitted(study: Study) -> Fit:
    ordered, back = study.in_name_order, np.argsort(name_order(study.runs.names))
    return Fit(*(of(ordered)[back] for of in (run_depths, _detection_limits, _run_weights)))
