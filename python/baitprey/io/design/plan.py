"""A design: each run's bait and role, and what else is known of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.design.checks import check_spelling
from baitprey.io.design.conditions import with_conditions
from baitprey.io.design.roles import named_as_controls, tells_roles_apart
from baitprey.io.text.rows import Rows
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels, Names, as_names
from baitprey.model.runs import Runs
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of

DETAILS = {
    "gene": columns.BAIT_PROTEIN,
    "group": columns.CONTROL_GROUP,
    "sample": columns.SAMPLE,
    "condition": columns.words("condition conditions rcondition"),
    "batch": columns.words("batch batches batchid plex tmtplex"),
}
"""What a design may say besides run, bait and type, with the names of each column."""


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

    def with_batches(self, batches: Sequence[str] | None) -> Design:
        """Take the batch of each of the table's runs, such as its plex, unless there is one."""
        if batches is None or any(self.runs.batches):
            return self
        own = as_names(batches) if self.places is None else as_names(batches)[self.places]
        return replace(self, runs=replace(self.runs, batches=own))


def design_of(
    sheet: Sheet,
    rows: Rows,
    run: Labels,
    bait: Labels,
    is_control: NDArray[np.bool_] | None,
    details: Mapping[str, Labels] | None = None,
    others: Mapping[str, Labels] | None = None,
) -> Design:
    """The design in the columns of a sheet or a long table.

    `details` has any of the keys of `DETAILS`, and `others` the further columns by their headers.
    """
    controls = np.zeros(len(run), bool) if is_control is None else is_control
    sheet.require(rows, bait, "bait", among=~controls)
    cells = {what: _without_missing(what, column) for what, column in (details or {}).items()}
    agreeing = {what: column for what, column in cells.items() if what != "batch"}
    first = sheet.first_of_each(rows, run, "run", {"bait": bait, "type": controls, **agreeing})
    said = {what: column[first].texts() for what, column in agreeing.items()}
    further = {header: gathered(column, run) for header, column in (others or {}).items()}
    notes = [f"Kept the design's further columns: {some_of(further, 12)}."] * bool(further)
    runs = Runs.of(
        run.names,
        (name or "control" for name in bait[first].texts()),
        controls[first],
        said.get("gene"),
        said.get("group"),
        said.get("condition"),
        gathered(cells["batch"], run) if "batch" in cells else None,
        further | ({"sample": said["sample"]} if "sample" in said else {}),
    )
    if _groups_replicates(runs):
        ignored = {"group": runs.groups, **runs.others}
        runs = replace(runs, groups=as_names([""] * len(runs)), others=ignored)
        notes.append("Ignored the column of groups, which only repeats the baits or their types.")
    runs, more = with_conditions(runs)
    check_spelling(sheet, "conditions", runs.conditions)
    return Design(runs, is_control is not None, said.get("sample"), notes + more)


def gathered(column: Labels, owner: Labels) -> Names:
    """For each owner what its rows hold, with semicolons between different texts."""
    pairs = np.unique(owner.codes.astype(np.int64) << 32 | column.codes)
    texts: list[list[str]] = [[] for _ in owner.names]
    for at, text in zip((pairs >> 32).tolist(), column.names[pairs & 0xFFFFFFFF], strict=True):
        texts[at].append(text)
    return as_names(";".join(sorted(filter(None, found))) for found in texts)


def _without_missing(what: str, column: Labels) -> Labels:
    """R and pandas fill an empty cell with these. NA is also the gene of a neuraminidase."""
    missing = () if what == "gene" else ("NA", "N/A", "n/a", "NaN", "nan", "<NA>")
    return Labels.of("" if text in missing else text for text in column.names)[column.codes]


def _groups_replicates(runs: Runs) -> bool:
    """Whether "group" is meant as in statistics, so that no test run shares one with a control."""
    tests = runs[~runs.is_control]
    apart = set(runs.groups[runs.is_control]).isdisjoint(tests.groups)
    repeats = (tests.groups == tests.baits).all() or tells_roles_apart(Labels.of(runs.groups))
    return bool(apart and repeats and len(tests))
