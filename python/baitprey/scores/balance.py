"""Whether a bait's runs are as deep as each other and as their controls, and making them so."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from baitprey.model import Floats, Study
from baitprey.scores.measure import FAILED_WEIGHT, middle, run_depths, run_weights

# With GFP runs thinned to these ratios, SAINTexpress's false share at a BFDR of 5% passes 8%,
# and it starts to lose planted partners.
TOO_DEEP, TOO_SHALLOW = 1.5, 1 / 2
# With fewer, a few partners would pass for depth.
LEAST_PROTEINS = 30


@dataclass(frozen=True)
class Balance:
    study: Study

    @cached_property
    def depths(self) -> Floats:
        return run_depths(self.study)

    @cached_property
    def ratios(self) -> Floats:
        """For each set of replicates, its depth over its controls'; NaN where that is unknown."""
        replicates, logs = self.study.replicates, np.log(self.depths)
        is_used = ~self.is_nearly_empty & ~self.study.runs.is_control
        sets, size = replicates.of_run[is_used], len(replicates)
        used = np.bincount(sets, minlength=size)
        ratios = np.bincount(sets, logs[is_used], size) / np.where(used, used, np.nan)
        for comparison in replicates.comparisons:
            controls = comparison.controls
            can_tell = len(controls) and self.study.proteins_seen.max() >= LEAST_PROTEINS
            ratios[comparison.sets] -= middle(logs[controls]) if can_tell else np.nan
        return np.asarray(np.exp(ratios))

    @cached_property
    def is_nearly_empty(self) -> NDArray[np.bool_]:
        """The test runs that saw a small part of the proteins that their replicates saw."""
        return ~self.study.runs.is_control & (run_weights(self.study) < FAILED_WEIGHT)

    def evened(self) -> Study:
        """At the depth of the test runs or of the controls, whichever are shallower.

        Counts that were scaled up would claim a precision that they do not have.
        """
        study, is_control = self.study, self.study.runs.is_control
        level = min(middle(self.depths[kind]) for kind in (is_control, ~is_control))
        values = study.listed.value * (level / self.depths)[study.listed.run]
        values = np.round(values) if study.quantity == "counts" else values
        return study.with_cells(replace(study.listed, value=values))
