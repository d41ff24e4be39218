"""The one place that says which runs are replicates, and which controls they are compared with."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Labels, Names, as_names, qualified
from baitprey.model.runs import Runs
from baitprey.runtime import some_of

LEAST_OWN_CONTROLS = 2


@dataclass(frozen=True, eq=False)
class Comparison:
    """Sets of replicates that have the same controls."""

    group: str
    condition: str
    """The condition whose own controls these are, or ``""`` for all of the group's."""
    sets: NDArray[np.intp]
    controls: NDArray[np.intp]
    """The control runs, which may be none."""


@dataclass(frozen=True, eq=False)
class Replicates:
    """Test runs with the same bait and condition, within one control group, form a set.

    Sets are numbered by their first run.

    >>> runs = Runs.of("abcd", "XXXG", [0, 0, 0, 1], conditions=["drug", "drug", "DMSO", ""])
    >>> replicates = Replicates.of(runs)
    >>> replicates.of_run.tolist(), replicates.names.tolist()
    ([0, 0, 1, -1], ['X (drug)', 'X (DMSO)'])
    """

    runs: Runs
    of_run: NDArray[np.intp]
    """Each run's set; -1 for a control."""
    baits: Names
    conditions: Names
    groups: Names

    @classmethod
    def of(cls, runs: Runs, *, across_groups: bool = False) -> Replicates:
        """Methods that use no controls have no use for their groups, and pool `across_groups`."""
        tests = np.flatnonzero(~runs.is_control)
        groups = [""] * len(tests) if across_groups else runs.groups[tests].tolist()
        keys = zip(runs.baits[tests].tolist(), runs.conditions[tests].tolist(), groups, strict=True)
        sets: dict[tuple[str, str, str], int] = {}
        of_run = np.full(len(runs), -1, np.intp)
        of_run[tests] = [sets.setdefault(key, len(sets)) for key in keys]
        return cls(runs, of_run, *(as_names(key[part] for key in sets) for part in range(3)))

    def __len__(self) -> int:
        return len(self.baits)

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.of_run + 1, minlength=len(self) + 1)[1:]

    @cached_property
    def members(self) -> list[NDArray[np.intp]]:
        """For each set, its runs."""
        return Labels(self.of_run + 1, np.append("", self.baits)).members()[1:]

    @cached_property
    def labels(self) -> Labels:
        """For each set its name in pictures and messages, numbered in name order."""
        parts = self.baits, self.conditions, self.groups
        return set_labels(*(Labels.of(part).distinct() for part in parts))

    @property
    def names(self) -> Names:
        return self.labels.texts()

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Within its group, a set has the controls of its own condition if they are enough."""
        runs = self.runs
        controls = np.flatnonzero(runs.is_control)
        sets_of: dict[tuple[str, str], list[int]] = defaultdict(list)
        for number, key in enumerate(zip(self.groups, self.conditions, strict=True)):
            sets_of[key].append(number)
        sets: dict[tuple[str, str], list[int]] = defaultdict(list)
        chosen, groups = {}, runs.groups[controls]
        for (group, condition), numbers in sets_of.items():
            usable = controls[(groups == group) | (groups == "")]
            conditions = runs.conditions[usable]
            own = usable[(conditions == condition) | (conditions == "")]
            has_own = np.count_nonzero(conditions == condition) >= LEAST_OWN_CONTROLS
            key = (group, condition if has_own and condition else "")
            chosen[key] = own if key[1] else usable
            sets[key] += numbers
        return [Comparison(*key, np.sort(sets[key]), chosen[key]) for key in sorted(sets)]

    @property
    def notes(self) -> tuple[str, ...]:
        """Which controls each condition is compared with, if there is a choice to report."""
        if not (self.runs.has_conditions and self.runs.is_control.any()):
            return ()
        own, pooled = [], []
        for comparison in self.comparisons:
            within = f" in group {comparison.group}" if comparison.group else ""
            conditions = sorted(set(self.conditions[comparison.sets]))
            names = [f"{name or 'no condition'}{within}" for name in conditions]
            if comparison.condition:
                own += names
            elif len(comparison.controls):
                pooled += names
        sentences = (
            (own, "Compared with the controls of their own condition: {}."),
            (pooled, "Compared with all controls, having fewer than two of their own: {}."),
        )
        return tuple(text.format(some_of(names, 12)) for names, text in sentences if names)

    def runs_of(self, sets: Sequence[int] | NDArray[Any]) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(self.of_run, sets))


def set_labels(baits: Labels, conditions: Labels | None, groups: Labels | None) -> Labels:
    """A bait with its condition, and with its group if it is in several. All must be distinct."""
    names = baits if conditions is None else qualified(baits, conditions, always=True)
    return names if groups is None else qualified(names, groups)
