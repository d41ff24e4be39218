"""The numbers behind `contrast`: the core fits the model, and here the rest is taken off."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.arrays import Floats
from baitprey.scores.contrasts.rates import benjamini_hochberg
from baitprey.scores.contrasts.schema import CUTOFF

SHOWN = 1.645
"""Controls show a change if their own score reaches this: one-sided, p = 0.05."""
FLOOR_SHARE, HIGHEST_FLOOR = 1 / 6, 0.4
TAIL_SHARES = (0.1, 0.6)
"""The least and the most of a p-value's two tails that one direction may have."""


@dataclass(frozen=True)
class Problem:
    """What the core is given. `rust/core/src/contrast/mod.rs` explains it."""

    values: Floats
    sets: NDArray[np.uint32]
    batches: NDArray[np.uint32]
    follows: NDArray[np.bool_]
    bait: Floats
    counts: bool
    classic: bool


Found: TypeAlias = tuple[Floats, Floats, Floats, float, float]
"""The fields of a `Fit`."""
Solver: TypeAlias = Callable[[Problem], list[Found]]


@dataclass(frozen=True)
class Fit:
    """One set against the reference. NaN where a protein's values allow no test."""

    effects: Floats
    errors: Floats
    evidence: Floats
    """Normal scores; in classic mode, p-values."""
    bait_change: float = 0.0
    added_error: float = 0.0

    def of(self, rows: NDArray[np.intp]) -> Fit:
        """These rows, of which -1 is one without a test."""
        effects, errors, evidence = (
            np.append(column, np.nan).take(rows)
            for column in (self.effects, self.errors, self.evidence)
        )
        return replace(self, effects=effects, errors=errors, evidence=evidence)

    def less(self, explained: Floats, doubt: Floats | float = 0.0) -> Fit:
        """Without the part of each change that is explained. That never makes or turns one."""
        taken = np.clip(explained, np.minimum(self.effects, 0), np.maximum(self.effects, 0))
        effects, doubt = self.effects - taken, np.where(taken == 0, 0, doubt)
        # Effect over score is the error, widened for the doubt that there is about it.
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = effects / np.hypot(self.effects / self.evidence, doubt)
        evidence = np.where(taken == 0, self.evidence, scores)
        return replace(
            self, effects=effects, errors=np.hypot(self.errors, doubt), evidence=evidence
        )

    def less_controls(self, controls: Fit) -> Fit:
        """Without what the controls, row for row, clearly show too."""
        shown = np.abs(controls.evidence) >= SHOWN
        explained = np.where(shown, controls.effects, 0)
        return self.less(explained, explained / np.where(shown, controls.evidence, 1))

    def tested(self) -> tuple[Floats, float]:
        """The p-values in the light of the changes that a first test finds, and a least error.

        A few proteins differ between any two samples, in every replicate but slightly, and either
        way. Where the real changes are large or go one way, those are so kept from their ranks.
        """
        scores, sizes = np.abs(self.evidence), np.abs(self.effects)
        # No lower score has a p-value of 5%.
        best, tests = -np.sort(-scores[scores > 1.9]), np.count_nonzero(scores >= 0)
        called = best[benjamini_hochberg(_core.normal_tails(best), int(tests)) <= CUTOFF]
        if not len(called):
            return _core.normal_tails(scores), 0.0
        found = self.effects[scores >= called[-1]]
        floor = min(FLOOR_SHARE * float(np.median(np.abs(found))), HIGHEST_FLOOR)
        rising = (np.count_nonzero(found > 0) + 2) / (len(found) + 4)
        up, down = np.clip([rising, 1 - rising], *TAIL_SHARES)
        tail = _core.normal_tails(np.minimum(scores, sizes / floor)) / 2
        above = np.where(self.effects > 0, tail, 1 - tail)
        below = np.where(self.effects > 0, 1 - tail, tail)
        return np.minimum(np.minimum(above / up, below / down), 1), floor
