"""Design sheets as people write them: where the header is, and which run each row is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from baitprey.io import columns
from baitprey.io.design import fragpipe, sdrf
from baitprey.io.design.checks import check_roles, check_spelling
from baitprey.io.design.entries import RUN, Entries
from baitprey.io.design.fields import Fields
from baitprey.io.design.matching import match_runs, nearest, short_names
from baitprey.io.design.plan import Design
from baitprey.io.design.roles import is_role
from baitprey.io.design.samples import unmerged
from baitprey.io.text.rows import Row
from baitprey.io.text.sheet import Sheet, Source
from baitprey.model.arrays import Labels, as_names
from baitprey.runtime.wording import some_of

_KNOWN = (
    *RUN,
    *columns.BAIT,
    *columns.CONDITION,
    *columns.BAIT_PROTEIN,
    *columns.ROLE,
    *columns.CONTROL,
    *columns.TEST,
    *columns.REPLICATE,
    *sdrf.KNOWN,
)
_ROOM_FOR_NOTES = 20
_PROGRAMS = (
    (fragpipe.is_manifest, fragpipe.from_manifest),
    (fragpipe.is_annotation, fragpipe.from_annotation),
    (sdrf.is_sdrf, sdrf.from_sdrf),
)


class DesignSheet:
    """A sheet whose rows have yet to be matched to the runs of a table."""

    def __init__(self, source: Source | Sheet) -> None:
        self.sheet = source if isinstance(source, Sheet) else Sheet.open(source, "design sheet")
        _find_header(self.sheet)
        self.entries = Entries.read(self.sheet)
        # A study's own design keeps a program's columns beside these.
        if self.entries.has("run", "bait"):
            self.entries = unmerged(self.entries)
        else:
            found = (read for fits, read in _PROGRAMS if fits(self.sheet.header))
            self.entries = next(found, lambda entries: entries)(self.entries)

    @property
    def _first_choice(self) -> Labels:
        return (self.entries.runs or list(self.entries.columns.values()))[0]

    @property
    def listed_runs(self) -> list[str]:
        names: list[str] = self._first_choice.texts().tolist()
        return names

    def matches(
        self, runs: Sequence[str], run_of: Callable[[str], str] = str
    ) -> tuple[Labels, dict[str, int]]:
        """The column that names most of the runs, and the position of each that it names."""

        def match(column: Labels) -> tuple[Labels, dict[str, int]]:
            found = match_runs(column.names.tolist(), runs)
            # The sheet may give a run's whole column header, such as "LFQ intensity GFP_1".
            headers = {run_of(name): name for name in column.names if name not in found}
            more, used = match_runs(list(headers), runs), set(found.values())
            return column, found | {
                headers[name]: at for name, at in more.items() if at not in used
            }

        for candidates in (self.entries.runs, self.entries.columns.values()):
            best = max(map(match, candidates), key=lambda result: len(result[1]), default=None)
            if best and best[1]:
                return best
        return self._first_choice, {}

    def design(self, runs: Sequence[str], table: str, run_of: Callable[[str], str] = str) -> Design:
        sheet, rows = self.sheet, self.entries.rows
        run, found = self.matches(runs, run_of)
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
        check_roles(sheet, design.runs)
        names = [name if name == runs[found[name]] else run_of(name) for name in run.names]
        names = short_names(names if len(set(names)) == len(names) else run.names.tolist())
        return replace(
            design,
            runs=replace(design.runs, names=as_names(names)),
            notes=[*sheet.notes, *self.entries.notes, *design.notes],
            places=[found[name] for name in run.names],
        )


def is_programs_design(sheet: Sheet) -> bool:
    """Whether this is FragPipe's manifest or annotation, or an SDRF."""
    headers = [row.cells for row in sheet.head if not row.is_remark][:1]
    has_header = any(fits(header) for header in headers for fits, _ in _PROGRAMS)
    return has_header or fragpipe.is_manifest_row(sheet.head[-1])


def _find_header(sheet: Sheet) -> None:
    """SAINT's bait file, MiST's keys and FragPipe's manifest have none, and get one."""
    sheet.skip_numbered_header()
    at = sheet.header_row(_KNOWN, least=2)
    if at is None:
        at = sheet.header_row(columns.BAIT)
    is_manifest = fragpipe.is_manifest_row(sheet.head[at or 0])
    if at is not None and not is_manifest and not any(map(_has_flag, sheet.head[: at + 1])):
        sheet.use_header(at, columns.IDENTIFIERS)
    elif (first := sheet.first_row(fragpipe.is_manifest_row)) is not None:
        sheet.start_at(first if first and sheet.head[first - 1].filled < 2 else 0)
        sheet.header = [*fragpipe.MANIFEST, *[""] * _ROOM_FOR_NOTES]
    else:
        flagged = sheet.first_row(lambda row: any(map(is_role, row.cells[2:4])))
        sheet.start_at(flagged or sheet.first_row(lambda row: row.filled > 1) or 0)
        wanted = ["run", "bait", "type"][: 2 if flagged is None else 3]
        found = sheet.data_columns(2) if flagged is None else [sheet.margin(2, is_role)]
        if flagged is None and any(sheet.sample(at) for at in found[2:]):
            raise sheet.error(
                f"its first row ({some_of(sheet.head[0].cells, 8)}) does not name the columns of a "
                "design sheet. Name them run, bait and type (T or C)."
            )
        sheet.header = [""] * found[0] + wanted + [""] * _ROOM_FOR_NOTES


def _has_flag(row: Row) -> bool:
    return any(cell.upper() in ("T", "C") for cell in row.cells[2:4])
