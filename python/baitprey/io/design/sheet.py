"""Design sheets as people write them: where the header is, and which run each row is."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from baitprey.io import columns
from baitprey.io.design import programs
from baitprey.io.design.entries import RUN, Entries, Fields
from baitprey.io.design.matching import match_runs, nearest, short_names
from baitprey.io.design.plan import Design, check_spelling
from baitprey.io.design.roles import is_role
from baitprey.io.design.samples import unmerged
from baitprey.io.text import Row, Sheet, Source, open_sheet
from baitprey.model import Labels, Runs, as_names
from baitprey.runtime import some_of, warn

_KNOWN = (
    *RUN,
    *columns.BAIT,
    *columns.CONDITION,
    *columns.BAIT_PROTEIN,
    *columns.ROLE,
    *columns.CONTROL,
    *columns.TEST,
    *columns.REPLICATE,
    *programs.SDRF,
)
_ROOM_FOR_NOTES = 20


class DesignSheet:
    """A sheet whose rows have yet to be matched to the runs of a table."""

    def __init__(self, source: Source | Sheet) -> None:
        self.sheet = source if isinstance(source, Sheet) else open_sheet(source, "design sheet")
        heading = [row for row in self.sheet.head[:1] if row.cell(0).startswith("# ")]
        self._has_header = _find_header(self.sheet)
        self.sheet.start_at(0, heading)
        self.entries = Entries.read(self.sheet)
        # A study's own design keeps a program's columns beside these.
        if self.entries.has("run", "bait"):
            self.entries = unmerged(self.entries)
        elif translate := programs.translator(self.sheet.header):
            self.entries = translate(self.entries)
        self._likeliest = (self.entries.runs or list(self.entries.columns.values()))[0]
        self.listed_runs: list[str] = self._likeliest.texts().tolist()

    def matches(
        self, runs: Sequence[str], run_of: Callable[[str], str] = str
    ) -> tuple[Labels, dict[str, int]]:
        """The column that names most of the runs, and the position of each that it names."""

        def match(column: Labels) -> tuple[Labels, dict[str, int]]:
            found = match_runs(column.names.tolist(), runs)
            # The sheet may give a run's whole column header, such as "LFQ intensity GFP_1".
            headers = {run_of(name): name for name in column.names if name not in found}
            more, used = match_runs(list(headers), runs), set(found.values())
            return column, found | {headers[n]: at for n, at in more.items() if at not in used}

        for candidates in (self.entries.runs, self.entries.columns.values()):
            best = max(map(match, candidates), key=lambda result: len(result[1]), default=None)
            if best and best[1]:
                return best
        return self._likeliest, {}

    def design(self, runs: Sequence[str], table: str, run_of: Callable[[str], str] = str) -> Design:
        run, found = self.matches(runs, run_of)
        if not self._has_header and found:
            self._settle_first_row(run, found)
            run, found = self.matches(runs, run_of)
        sheet, rows = self.sheet, self.entries.rows
        title = next((h for h, cells in self.entries.columns.items() if cells is run), "")
        if found and title in set(runs) - set(found):
            raise sheet.error(
                f"its first row ({some_of(self.entries.columns, 8)}) does not name the columns of "
                "a design sheet. Name them run, bait and type (T or C)."
            )
        sheet.require(rows, run, "run")
        if missing := [name for name in run.names if name not in found]:
            others = f" ({len(missing):,} such runs)" if len(missing) > 1 else ""
            free = np.delete(as_names(runs), list(found.values())).tolist()
            raise sheet.error(
                f"the run {missing[0]} matches no single run of {table}{others}. Correct its name; "
                f"the nearest are {nearest(missing[0], free or runs)}.",
                rows.lines[np.argmax(run.texts() == missing[0])],
            )
        design = Fields(self.entries, run).design()
        tests = design.runs[~design.runs.is_control]
        check_spelling(sheet, "baits", tests.baits, tests.genes)
        check_spelling(sheet, "groups", design.runs.groups)
        _check_roles(sheet, design.runs)
        names = [name if name == runs[found[name]] else run_of(name) for name in run.names]
        names = short_names(names if len(set(names)) == len(names) else run.names.tolist())
        named, places = replace(design.runs, names=as_names(names)), [found[n] for n in run.names]
        return replace(design, runs=named, notes=[*sheet.notes, *design.notes], places=places)

    def _settle_first_row(self, run: Labels, found: dict[str, int]) -> None:
        """Only the table's runs show which of two columns is which, and whether they have heads."""
        entries, cells = self.entries, self.entries.columns
        if run is cells["bait"]:
            entries = replace(entries, columns={**cells, "run": run, "bait": cells["run"]})
        baits, is_run = entries.texts("bait"), [name in found for name in run.texts()]
        if not is_run[0] and all(is_run[1:]) and baits[0] not in baits[1:] and "type" not in cells:
            self.sheet.note(f"Took the first row of {self.sheet.name} for its header.")
            entries = entries.only(np.array(is_run))
        self.entries = replace(entries, runs=[entries.columns["run"]])


def is_programs_design(sheet: Sheet) -> bool:
    """Whether this is FragPipe's manifest or annotation, or an SDRF."""
    headers = [row.cells for row in sheet.head if not row.is_remark][:1]
    return any(map(programs.translator, headers)) or programs.is_manifest_row(sheet.head[-1])


def _find_header(sheet: Sheet) -> bool:
    """SAINT's bait file, MiST's keys and FragPipe's manifest have none, and get one.

    Returns whether it is known which column is which.
    """
    sheet.skip_numbered_header()
    at = sheet.header_row(_KNOWN, least=2)
    if at is None:
        at = sheet.header_row(columns.BAIT)
    is_manifest = programs.is_manifest_row(sheet.head[at or 0])
    if at is None or is_manifest or any(map(_has_flag, sheet.head[: at + 1])):
        if (first := sheet.first_row(programs.is_manifest_row)) is not None:
            sheet.start_at(first if first and sheet.head[first - 1].filled < 2 else 0)
            sheet.header = [*programs.MANIFEST, *[""] * _ROOM_FOR_NOTES]
            return True
        first = sheet.first_row(lambda row: row.filled >= max(sheet.usual_filled, 2)) or 0
        typed = _first_typed(sheet)
        if typed is None and any(map(sheet.sample, sheet.data_columns(2)[2:])):
            at = first
        elif typed and sheet.head[typed - 1].filled >= sheet.head[typed].filled:
            at = typed - 1
        else:
            sheet.start_at(first if typed is None else typed)
            margin = sheet.data_columns(2)[0] if typed is None else sheet.margin(2, is_role)
            wanted = ["run", "bait", "type"][: 2 if typed is None else 3]
            sheet.header = [""] * margin + wanted + [""] * _ROOM_FOR_NOTES
            return False
    sheet.use_header(at, columns.IDENTIFIERS)
    return True


def _has_flag(row: Row) -> bool:
    return any(cell.upper() in ("T", "C") for cell in row.cells[2:4])


def _first_typed(sheet: Sheet) -> int | None:
    """The first row with a type. A word such as Control heads the column, if no other has one."""
    typed = [at for at, row in enumerate(sheet.head) if any(map(is_role, row.cells[2:4]))]
    typed = [at for at in typed if not sheet.head[at].is_remark]
    if typed and not _has_flag(sheet.head[typed[0]]) and typed[0] < len(sheet.head) - 1:
        typed = typed[all(_has_flag(sheet.head[at]) for at in typed[1:]) :]
    return typed[0] if typed else None


def _check_roles(sheet: Sheet, runs: Runs) -> None:
    """Question controls that serve nothing, and a bait that is both test and control.

    Where every bait is, the controls are named after what they control. Otherwise a single run
    that differs from its replicates is taken for a slip.
    """
    idle = set(runs.groups[runs.is_control]) - set(runs.groups[~runs.is_control]) - {""}
    if idle:
        warn(
            f"The controls of the group {some_of(sorted(idle))} go unused, as it has no pull-down. "
            "Leave their group empty to let them serve all."
        )
    sides: dict[tuple[str, str], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for name, bait, condition, is_control in zip(
        runs.names, runs.baits, runs.conditions, runs.is_control.tolist(), strict=True
    ):
        sides[bait, condition][is_control].append(name)
    mixed = {bait: both for (bait, _), both in sides.items() if all(both)}
    remedy = (
        "Correct the type, or, if it is meant, give the controls a bait name of their own, such "
        "as {}_control."
    )
    if not all(all(both) for both in sides.values()):
        for bait, (tests, controls) in mixed.items():
            if 1 in (len(tests), len(controls)):
                raise sheet.error(
                    f"the bait {bait} is marked both T ({some_of(tests, 3)}) and C "
                    f"({some_of(controls, 3)}). {remedy.format(bait)}"
                )
    if mixed:
        warn(
            f"{sheet.name} marks the bait {some_of(mixed)} both T and C, so it is compared with "
            f"runs of its own name. {remedy.format(next(iter(mixed)))}"
        )
