"""Plain tables with a row for each run and a column for each protein."""

from __future__ import annotations

from baitprey.io import columns
from baitprey.io.design.plan import DETAILS, design_of
from baitprey.io.design.roles import read_roles
from baitprey.io.layouts.identities import proteins_of, tagged
from baitprey.io.layouts.measurements import Measurements, Request, cells_of, unrecognised
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import as_names
from baitprey.runtime.wording import counted

_NAMES_PROTEINS = (*columns.PROTEIN, *columns.GENE, *columns.DESCRIPTION)


def run_rows(sheet: Sheet, request: Request) -> int | None:
    """The column that names the runs, if they are the rows."""
    design = request.design
    if design is None:
        has_proteins = columns.find(sheet.header, columns.PROTEIN + columns.GENE)
        return None if has_proteins else sheet.find(columns.RUN[:-2])
    named, across = design.matches(sheet.header)
    if 2 * len(across) > len(named.names):
        return None
    candidates = columns.find(sheet.header, columns.RUN)
    if not columns.find(sheet.header[:1], _NAMES_PROTEINS):
        candidates.append(0)
    down = {at: len(design.matches(sheet.sample(at))[1]) for at in candidates}
    best = max(down, key=down.__getitem__, default=None)
    if best is None or down[best] <= len(across):
        return None
    # Runs are often named like their bait's protein, so a few such rows prove nothing.
    is_titled = best in columns.find(sheet.header, columns.RUN[:-2])
    return best if is_titled or 2 * down[best] > len(sheet.sample(best)) else None


def read_turned(sheet: Sheet, quantity: str | None, run_at: int) -> Measurements:
    bait_at, type_at = sheet.find(columns.BAIT), sheet.find(columns.ROLE[:5] + columns.CONTROL[1:2])
    named = {what: sheet.find(names) for what, names in DETAILS.items()}
    details = {what: at for what, at in named.items() if at not in (None, run_at)}
    design_at = [bait_at, type_at, *details.values()]
    others = {run_at, *design_at, *columns.find(sheet.header, ("replicate", "total"))}
    found = [
        at
        for at, name in enumerate(sheet.header)
        if name and at not in others and sheet.is_numeric(at)
    ]
    if not found:
        raise unrecognised(sheet, "the proteins")
    rows = sheet.read([run_at, *design_at], found)
    run, bait, flag, *more = rows.texts
    sheet.require(rows, run, "run")
    values = rows.values
    first = sheet.first_of_each(rows, run, "run", {"values": values})
    sheet.count_other_columns([run_at, *found, *design_at * (bait_at is not None)])
    notes = [f"Read {sheet.name} as a row for each run and a column for each protein."]
    notes += sheet.notes
    if repeats := len(run) - len(first):
        notes.append(f"Left out {counted(repeats, 'row')}, each a repeat of a run and its values.")
    design = None
    if bait_at is not None:
        is_control = (
            None if type_at is None else read_roles(sheet, rows, flag, sheet.title(type_at))
        )
        said = dict(zip(details, more, strict=True))
        design = design_of(sheet, rows, run, bait, is_control, said)
    proteins = proteins_of(as_names(sheet.header[at] for at in found), {}, None, notes)
    cells = cells_of(values[first])
    return Measurements(
        sheet.name, run.names.tolist(), proteins, cells, quantity, *tagged(proteins.ids), design,
        locate=lambda cell: sheet.where(rows.lines[first[cells.run[cell]]]),
        notes=notes,
        sources=sheet.sources,
    )  # fmt: skip
