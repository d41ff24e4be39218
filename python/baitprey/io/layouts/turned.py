"""Plain tables with a row for each run and a column for each protein."""

from __future__ import annotations

from baitprey.io import columns
from baitprey.io.design.plan import design_of
from baitprey.io.design.roles import read_roles
from baitprey.io.design.sheet import DesignSheet
from baitprey.io.layouts.identities import tagged
from baitprey.io.layouts.long import unrecognised
from baitprey.io.layouts.measurements import Measurements, cells_of
from baitprey.io.text.sheet import Sheet
from baitprey.model.proteins import Proteins


def run_rows(sheet: Sheet, design: DesignSheet | None) -> int | None:
    """The column that names the runs, if they are the rows."""
    if design is None:
        return (
            None
            if sheet.find(columns.PROTEIN + columns.GENE) is not None
            else sheet.find(columns.RUN[:-2])
        )
    named, across = design.matches(sheet.header)
    if 2 * len(across) > len(named.names):
        return None
    candidates = [*columns.find(sheet.header, columns.RUN), 0]
    down = {at: len(design.matches(sheet.sample(at))[1]) for at in candidates}
    best = max(down, key=down.__getitem__)
    return best if down[best] > len(across) else None


def read_turned(sheet: Sheet, quantity: str | None, run_at: int) -> Measurements:
    bait_at, type_at = sheet.find(columns.BAIT), sheet.find(columns.ROLE[:5] + columns.CONTROL[1:2])
    others = {run_at, bait_at, type_at, *columns.find(sheet.header, ("replicate", "total"))}
    found = [
        at
        for at, name in enumerate(sheet.header)
        if name and at not in others and sheet.is_numeric(at)
    ]
    if not found:
        raise unrecognised(sheet, "the proteins")
    rows = sheet.read([run_at, bait_at, type_at], found)
    run, bait, flag = rows.texts
    sheet.require(rows, run, "run")
    values = rows.values
    first = sheet.first_of_each(rows, run, "run", {"values": values})
    design = None
    if bait_at is not None:
        is_control = (
            None if type_at is None else read_roles(sheet, rows, flag, sheet.title(type_at))
        )
        design = design_of(sheet, rows, run, bait, is_control)
    proteins, cells = Proteins.of(sheet.header[at] for at in found), cells_of(values[first])
    return Measurements(
        sheet.name, run.names.tolist(), proteins, cells, quantity, *tagged(proteins.ids), design,
        locate=lambda cell: sheet.where(rows.lines[first[cells.run[cell]]]),
        notes=[f"Read {sheet.name} as a row for each run and a column for each protein."],
        sources=sheet.sources,
    )  # fmt: skip
