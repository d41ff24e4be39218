"""Tables with a row for each protein and a column for each run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.layouts.measurements import (
    Measurements,
    Request,
    cells_of,
    read_beside,
    unrecognised,
)
from baitprey.io.layouts.programs.layout import Header, Layout, RunColumn
from baitprey.io.layouts.programs.reprint import design_in, mist_baits, second_row_baits
from baitprey.io.layouts.protein_rows import ProteinRows, describing_columns
from baitprey.io.layouts.quantity import LARGEST_LOG2
from baitprey.io.layouts.run_columns import plain_runs, without_summaries
from baitprey.io.text.rows import Row, Rows
from baitprey.io.text.sheet import Sheet
from baitprey.runtime.wording import counted

Choice = tuple[str | None, list[RunColumn]]


def read_wide(
    sheet: Sheet,
    request: Request,
    given: Mapping[str, int],
    layout: Layout,
    header: Header,
    above: Sequence[Row],
) -> Measurements:
    """`above` are the rows before the header."""
    if baits := mist_baits(sheet, above):
        header = Header(sheet.header)
    design = request.design
    listed = set(design.matches(header.names)[1].values()) if design and not layout.runs else set()
    roles = describing_columns(sheet, layout, given, listed)
    baits = baits or second_row_baits(sheet, roles["prey"] or 0)
    if layout.runs:
        offered, named = _offered(sheet, request, layout, header)
        choices = _by_pattern(sheet, request, layout, offered, named)
    else:
        runs = plain_runs(sheet, layout, header, set(roles.values()), listed)
        if not runs:
            raise unrecognised(sheet, "the values")
        stated = layout.stated_quantity(sheet, above)
        choices = [(request.quantity or stated, runs)]
    kind, runs, wanted, rows = _read_first_with_values(sheet, request, layout, roles, choices)
    if not layout.runs:
        runs, wanted, rows = without_summaries(sheet, runs, wanted, rows, listed)
    used = [*roles.values(), *(run.at for run in runs)]
    found = ProteinRows(sheet, layout, roles, rows, used)
    kind = layout.measured(sheet, found.values, kind)
    distinct, values = _distinct_runs(sheet, runs, wanted, found.values)
    beside = {}
    if layout.runs:
        both = kind == "counts" and request.keeps_both and named != "counts"
        for other in offered.keys() & ({"intensities", "lfq", "ibaq"} if both else {"ibaq"}):
            if other != "lfq" or "intensities" not in offered:
                at = {run.name: run.at for run in offered[other]}
                same = [at.get(run.name) for run in distinct[: values.shape[1]]]
                if (more := read_beside(sheet, other, same, found.lines)) is not None:
                    beside["ibaq" if other == "ibaq" else "intensities"] = cells_of(more.T)
                    used += same
    sheet.count_other_columns(used)
    cells, batches = cells_of(values.T), [run.batch for run in distinct]
    own = None
    if baits is not None and design is None:
        own = design_in(sheet, baits, {run.name: run.at for run in distinct})
    what = {None: "values", "log2": "logarithms"}.get(kind, kind)
    read = (
        f"Read {what} of {counted(len(distinct), 'run')} from {sheet.name} ({layout.name} table)."
    )
    return Measurements(
        sheet.name, [run.name for run in distinct], found.proteins, cells, kind,
        found.is_decoy, found.is_contaminant, own,
        locate=lambda cell: sheet.where(found.lines[cells.protein[cell]]),
        run_of=_run_of(layout, runs),
        notes=[read, *sheet.notes, *found.notes],
        sources=sheet.sources,
        batches=batches if len(set(batches)) > 1 else None,
        program=layout.program,
        beside=beside,
    )  # fmt: skip


def _offered(
    sheet: Sheet, request: Request, layout: Layout, header: Header
) -> tuple[dict[str, list[RunColumn]], str | None]:
    """The runs of each quantity, and the quantity whose headers the design names, if any."""
    listed = set(request.design.listed_runs if request.design else ())
    keys = set(map(columns.key, listed))

    def named(runs: list[RunColumn]) -> int:
        return sum(columns.key(sheet.header[run.at]) in keys for run in runs)

    found = {kind: layout.choices(header, kind, listed) for kind in layout.runs}
    offered = {kind: max(choices, key=named) for kind, choices in found.items() if choices}
    best = max(offered, key=lambda kind: named(offered[kind]), default=None)
    return offered, best if best and named(offered[best]) else None


def _by_pattern(
    sheet: Sheet,
    request: Request,
    layout: Layout,
    offered: Mapping[str, list[RunColumn]],
    named: str | None,
) -> list[Choice]:
    """The quantities to try."""
    if request.quantity is None:
        return sorted(offered.items(), key=lambda choice: choice[0] != named)
    kinds = [kind for kind in offered if kind == request.quantity]
    if request.quantity == "log2" or (request.is_borrowed and request.quantity != "counts"):
        kinds = kinds or [kind for kind in offered if kind != "counts"]
    if not kinds:
        raise sheet.error(
            f"this {layout.name} table has no {request.quantity}, only {' and '.join(offered)}. "
            "Choose that with --quantity, or leave the option out."
        )
    return [("log2" if request.quantity == "log2" else kind, offered[kind]) for kind in kinds]


def _read_first_with_values(
    sheet: Sheet,
    request: Request,
    layout: Layout,
    roles: Mapping[str, int | None],
    choices: Sequence[Choice],
) -> tuple[str | None, list[RunColumn], list[RunColumn], Rows]:
    """A quantity, its runs, those of them that are to be used, and their cells."""
    for number, (kind, runs) in enumerate(choices, 1):
        wanted = runs
        if request.design and request.skip_unlisted:
            found = request.design.matches([run.name for run in runs], _run_of(layout, runs))[1]
            names = {runs[at].name for at in found.values()}
            wanted = [run for run in runs if run.name in names] or runs
        rows = sheet.read(list(roles.values()), [run.at for run in wanted])
        values = rows.values
        is_other = kind == "log2" and number < len(choices) and values.max() > LARGEST_LOG2
        if (values.any() and not is_other) or not layout.runs:
            return kind, runs, wanted, Rows(rows.lines, rows.texts, values)
    remedy = "Leave out --quantity to read one that has values" if request.quantity else ""
    raise sheet.error(
        f"its {request.quantity or 'values'} are all zero or missing. "
        f"{remedy or 'Check the step that wrote it'}."
    )


def _run_of(layout: Layout, runs: Sequence[RunColumn]) -> Callable[[str], str]:
    """A design can name a run by its whole header, or by an alias that no other run has."""
    times = Counter(columns.key(run.alias) for run in runs if run.alias)
    aliases = {k: run.name for run in runs if run.alias and times[k := columns.key(run.alias)] == 1}
    return lambda name: aliases.get(columns.key(name)) or layout.run_of(name)


def _distinct_runs(
    sheet: Sheet,
    runs: Sequence[RunColumn],
    wanted: Sequence[RunColumn],
    values: NDArray[np.float64],
) -> tuple[list[RunColumn], NDArray[np.float64]]:
    """Each run once, with the values of the `wanted` ones; the others stay empty."""
    first: dict[str, int] = {}
    for number, run in enumerate(wanted):
        earlier = first.setdefault(run.name, number)
        if earlier != number and not np.array_equal(values[:, earlier], values[:, number]):
            raise sheet.error(f'two columns are named "{run.name}". Give each run its own name.')
    if len(first) < len(wanted):
        count = counted(len(wanted) - len(first), "column")
        sheet.notes.append(f"Left out {count} of {sheet.name}: exact repeats of another.")
        values = values[:, list(first.values())]
    skipped = {run.name: run for run in runs if run.name not in first}
    return [*(wanted[at] for at in first.values()), *skipped.values()], values
