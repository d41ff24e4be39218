"""The cells of a design sheet, and which of its columns says what."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from baitprey.io import columns
from baitprey.io.design.plan import DETAILS, Design, design_of, splits
from baitprey.io.design.roles import answers, read_roles, role_of, tells_roles_apart
from baitprey.io.text import Rows, Sheet
from baitprey.model import Labels, Mask
from baitprey.runtime import Note, some_of

RUN = (*columns.RUN, "label")

_NAMES_BAITS = (*columns.CONDITION, *columns.BAIT_PROTEIN, "experiment")
_IS_PULLED_DOWN = ("target", "antibody", *columns.BAIT_PROTEIN)
_NO_BAITS = (*columns.NOTES, *columns.REPLICATE, *DETAILS["batch"], *columns.SAMPLE)


@dataclass(frozen=True)
class Entries:
    sheet: Sheet
    rows: Rows
    columns: Mapping[str, Labels]
    """Under distinct headers."""
    runs: Sequence[Labels]
    """What may name the runs, the likeliest first."""

    @classmethod
    def read(cls, sheet: Sheet) -> Entries:
        rows = sheet.read(range(len(sheet.header)))
        found: dict[str, Labels] = {}
        for number, (header, cells) in enumerate(zip(sheet.header, rows.texts, strict=True), 1):
            if header or any(cells.names):
                name = sheet.unguarded(header) or f"column {number}"
                name += f" ({number})" * (name in found)
                found[name] = cells.mapped(sheet.unguarded)
        entries = cls(sheet, rows, found, [])
        return replace(entries, runs=[found[header] for header in entries.headers(RUN)])

    def headers(self, names: Iterable[str]) -> list[str]:
        """The columns that have one of the names, the preferred first."""
        headers = list(self.columns)
        return [headers[at] for at in columns.find(headers, names)]

    def has(self, *names: str) -> bool:
        return all(self.headers([name]) for name in names)

    def texts(self, name: str) -> list[str]:
        """The cells of the column of this name; empty ones if there is none."""
        found = self.headers([name])
        return self.columns[found[0]].texts().tolist() if found else [""] * len(self.rows.lines)

    def only(self, kept: Mask) -> Entries:
        """Some of the rows. `runs` is for the caller to choose again."""
        cells = {header: Labels.of(cells[kept].texts()) for header, cells in self.columns.items()}
        return Entries(self.sheet, replace(self.rows, lines=self.rows.lines[kept]), cells, [])

    def with_columns(self, **derived: Iterable[str]) -> Entries:
        """A program's sheet with plain columns added. Those that the user added count first."""
        added = {name: Labels.of(cells) for name, cells in derived.items() if not self.has(name)}
        useful = {name: cells for name, cells in added.items() if any(cells.names)}
        return replace(self, columns={**useful, **self.columns})

    def set_aside(self, name: str) -> Entries:
        """Keep a column that means something else here than in a plain sheet, but only as text."""
        aside = self.headers([name])
        renamed = {f"{h} (as given)" if h in aside else h: c for h, c in self.columns.items()}
        return replace(self, columns=renamed)


class Fields:
    """Gives each column one meaning at most. What has none is kept as it is."""

    def __init__(self, entries: Entries, run: Labels) -> None:
        self._entries, self._run = entries, run
        self._free = {h: cells for h, cells in entries.columns.items() if cells is not run}

    def design(self) -> Design:
        entries = self._entries
        header = self._bait_header()
        # A column of genes that names the baits still names their genes.
        if header not in entries.headers(columns.BAIT_PROTEIN):
            self._free.pop(header, None)
        is_control, implied_groups = self._roles(entries.columns.get(header, self._run))
        if not header:
            self._free.pop(header := self._unnamed_baits(is_control))
            entries.sheet.note(Note(f"Took the baits from the column {header}.", "guess"))
        details = {} if implied_groups is None else {"group": implied_groups}
        for what, names in DETAILS.items():
            # Empty columns say nothing, and are not kept.
            for column in map(self._free.pop, self._headers(names)):
                if any(column.names):
                    details[what] = column
                    break
        run, bait = self._run, entries.columns[header]
        return design_of(entries.sheet, entries.rows, run, bait, is_control, details, self._free)

    def _headers(self, names: Sequence[str]) -> list[str]:
        self._entries.sheet.find(names)
        return [header for header in self._entries.headers(names) if header in self._free]

    def _bait_header(self) -> str:
        entries = self._entries
        entries.sheet.find(columns.BAIT)
        if named := entries.headers(columns.BAIT):
            return named[0]
        if not (headers := self._headers(_NAMES_BAITS)):
            return ""
        # Where several targets each meet several conditions, the conditions cannot be the baits.
        first = self._free[headers[0]]
        for header in self._headers(_IS_PULLED_DOWN):
            filled = self._free[header].texts() != ""
            targets, conditions = self._free[header][filled].texts(), first[filled].texts()
            if splits(targets, list(conditions)) and splits(conditions, list(targets)):
                return header
        return headers[0]

    def _unnamed_baits(self, is_control: Mask | None) -> str:
        """The one column of words that sorts runs into replicates, and controls apart.

        Of several, it is the one after the runs', as in SAINT's bait file.
        """
        entries, found = self._entries, []
        for header, cells in self._free.items():
            is_text = any(name[:1].isalpha() or "_" in name for name in cells.names)
            is_shared = is_control is not None and splits(is_control, cells.codes.tolist())
            if is_text and not is_shared and header not in entries.headers(_NO_BAITS):
                found.append(header)
        found = [h for h in found if 1 < len(self._free[h].names) < len(self._run)] or found
        after = [b for a, b in pairwise(entries.columns) if entries.columns[a] is self._run]
        if len(found) == 1 or (found and found[:1] == after and is_control is not None):
            return found[0]
        raise entries.sheet.error(
            f"no column names the baits (it has {some_of(entries.columns, 30)}). "
            "A design sheet has the columns run, bait and type (T or C)."
        )

    def _roles(self, bait: Labels) -> tuple[Mask | None, Labels | None]:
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

    def _control_column(self, header: str, bait: Labels) -> tuple[Mask | None, Labels | None]:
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
