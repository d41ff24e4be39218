"""Which column of a design sheet says what."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.design.conditions import splits
from baitprey.io.design.entries import Entries
from baitprey.io.design.plan import DETAILS, Design, design_of
from baitprey.io.design.roles import answers, read_roles, role_of, tells_roles_apart
from baitprey.model.arrays import Labels
from baitprey.runtime.wording import some_of

_NAMES_BAITS = (*columns.CONDITION, *columns.BAIT_PROTEIN, "experiment")
_IS_PULLED_DOWN = ("target", "antibody", *columns.BAIT_PROTEIN)


class Fields:
    """Gives each column one meaning at most. What has none is kept as it is."""

    def __init__(self, entries: Entries, run: Labels) -> None:
        self._entries, self._run = entries, run
        self._free = {h: cells for h, cells in entries.columns.items() if cells is not run}

    def design(self) -> Design:
        entries = self._entries
        bait_header = self._bait_header()
        bait = entries.columns[bait_header]
        # A column of genes that names the baits still names their genes.
        if bait_header not in entries.headers(columns.BAIT_PROTEIN):
            self._free.pop(bait_header, None)
        is_control, implied_groups = self._roles(bait)
        details = {} if implied_groups is None else {"group": implied_groups}
        for what, names in DETAILS.items():
            if (column := self._take(names)) is not None:
                details[what] = column
        return design_of(
            entries.sheet, entries.rows, self._run, bait, is_control, details, self._free
        )

    def _headers(self, names: Sequence[str]) -> list[str]:
        self._entries.sheet.find(names)
        return [header for header in self._entries.headers(names) if header in self._free]

    def _take(self, names: Sequence[str]) -> Labels | None:
        """The first such column that is filled in. Empty ones say nothing, and are not kept."""
        for header in self._headers(names):
            if any((column := self._free.pop(header)).names):
                return column
        return None

    def _bait_header(self) -> str:
        entries = self._entries
        entries.sheet.find(columns.BAIT)
        if named := entries.headers(columns.BAIT):
            return named[0]
        if not (headers := self._headers(_NAMES_BAITS)):
            raise entries.sheet.error(
                f"no column names the baits (it has {some_of(entries.columns, 30)}). "
                "A design sheet has the columns run, bait and type (T or C)."
            )
        # Where several targets each meet several conditions, the conditions cannot be the baits.
        first = self._free[headers[0]]
        for header in self._headers(_IS_PULLED_DOWN):
            filled = self._free[header].texts() != ""
            targets, conditions = self._free[header][filled].texts(), first[filled].texts()
            if splits(targets, list(conditions)) and splits(conditions, list(targets)):
                return header
        return headers[0]

    def _roles(self, bait: Labels) -> tuple[NDArray[np.bool_] | None, Labels | None]:
        """Which rows are controls, if the sheet says so, and the groups that this implies."""
        entries = self._entries
        cells = entries.columns
        typed = entries.headers(columns.ROLE)
        worded = [header for header, column in self._free.items() if tells_roles_apart(column)]
        asked = next(iter(self._headers(columns.CONTROL + columns.TEST[:1])), None)
        flags = [header for header in typed if any(map(role_of, cells[header].names))]
        if asked is not None and not flags and asked not in worded:
            is_control, groups = self._control_column(asked, bait)
            if is_control is not None:
                del self._free[asked]
                return is_control, groups
        flags += [header for header in worded if header == asked or len(worded) == 1]
        flags += [header for header in typed if False in map(role_of, cells[header].names)]
        if not (flags := flags or self._headers(columns.ROLE[:5])):
            return None, None
        self._free.pop(flags[0], None)
        return read_roles(entries.sheet, entries.rows, cells[flags[0]], flags[0]), None

    def _control_column(
        self, header: str, bait: Labels
    ) -> tuple[NDArray[np.bool_] | None, Labels | None]:
        """A column named "control" says yes or no, or names what each run is compared with."""
        asked = self._free[header]
        if not any(asked.names):
            return None, None
        if said := answers(asked.names.tolist(), header):
            return np.array(said)[asked.codes], None
        named, baits = set(asked.names) - {""}, bait.texts()
        if named <= set(bait.names):
            is_control = np.array([name in named for name in baits])
            groups = Labels.of(np.where(is_control, baits, asked.texts()))
            return is_control, groups if len(named) > 1 else None
        if len(asked.names) == 1 and len(asked.names[0]) > 1:
            return None, None
        raise self._entries.sheet.error(
            f"the column {header} ({some_of(name or 'empty' for name in asked.names)}) does not "
            "say beyond doubt which runs are controls. Name it type, and write T for test and C "
            "for control."
        )
