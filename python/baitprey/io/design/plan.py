"""A design: each run's bait and role, and optionally its gene, control group and sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from baitprey.io.design.roles import (
    named_as_controls,
    tells_roles_apart,
)
from baitprey.io.text.rows import Rows
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels, Names, as_names
from baitprey.model.runs import Runs
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of


@dataclass(frozen=True)
class Design:
    runs: Runs
    marked: bool
    """Whether the roles were stated. If not, no run is a control yet."""
    samples: Names | None = None
    notes: list[str] = field(default_factory=list)
    places: list[int] | None = None
    """Where each run stands in the table. None for a table's own design: all, in order."""

    def with_controls(self, baits: Sequence[str], own: bool = False) -> Design:
        """Make controls of the baits that the user names, or else of those named as controls.

        In a table's `own` design the bait C can be one; in a sheet it could be a capsid protein.
        """
        known = {bait.casefold() for bait in self.runs.baits}
        if strangers := [bait for bait in baits if bait.casefold() not in known]:
            raise BaitpreyError(
                f"No run has the bait {strangers[0]}, which was named as a control. "
                f"The baits are {some_of(dict.fromkeys(self.runs.baits), 20)}."
            )
        notes = list(self.notes)
        if not baits and not self.marked:
            baits = named_as_controls(self.runs.baits, letter=own)
            notes.append(
                f"Took {some_of(baits)} for controls by name, as no column gives the runs' types."
                if baits
                else "No run is marked as a control. A type column (T or C) in the design sheet, "
                "or --control-bait NAME, marks them."
            )
        folded = {bait.casefold() for bait in baits}
        named = np.array([bait.casefold() in folded for bait in self.runs.baits], bool)
        runs = replace(self.runs, is_control=self.runs.is_control | named)
        return replace(self, runs=runs, marked=self.marked or bool(baits), notes=notes)


def design_of(
    sheet: Sheet,
    rows: Rows,
    run: Labels,
    bait: Labels,
    is_control: NDArray[np.bool_] | None,
    optional: Sequence[Labels | None] = (None, None, None),
) -> Design:
    """The design in the columns of a sheet or a long table. `optional` is gene, group, sample."""
    controls = np.zeros(len(run), bool) if is_control is None else is_control
    sheet.require(rows, bait, "bait", among=~controls)
    extras = zip(("gene", "group", "sample"), optional, strict=True)
    details = {what: column for what, column in extras if column is not None}
    first = sheet.first_of_each(rows, run, "run", {"bait": bait, "type": controls, **details})
    genes, groups, samples = (None if c is None else c[first].texts() for c in optional)
    baits = as_names(name or "control" for name in bait[first].texts())
    runs, notes = Runs.of(run.names, baits, controls[first], genes, groups), []
    if _groups_replicates(runs):
        runs = Runs.of(run.names, baits, controls[first], genes)
        notes.append("Ignored the column of groups, which only repeats the baits or their types.")
    return Design(runs, is_control is not None, samples, notes)


def _groups_replicates(runs: Runs) -> bool:
    """Whether "group" is meant as in statistics, so that no test run shares one with a control."""
    tests = runs[~runs.is_control]
    apart = set(runs.groups[runs.is_control]).isdisjoint(tests.groups)
    repeats = (tests.groups == tests.baits).all() or tells_roles_apart(Labels.of(runs.groups))
    return bool(apart and repeats and len(tests))
