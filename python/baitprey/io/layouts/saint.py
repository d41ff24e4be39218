"""SAINT's three files: interactions, preys and baits."""

from __future__ import annotations

from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from baitprey.io.design.matching import match_runs, nearest
from baitprey.io.layouts.peptides import check_repeats
from baitprey.io.layouts.quantity import check_choice, judge
from baitprey.io.layouts.saint_layout import check_order, read_baits, read_interactions, read_preys
from baitprey.io.text.numbers import is_number
from baitprey.io.text.rows import Rows
from baitprey.io.text.sheet import Sheet, Source
from baitprey.model.arrays import Labels, Names, name_order
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.model.study import Study
from baitprey.model.validation import repeats
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import counted, some_of

_BLOCK = 1 << 14


def read_saint(inter: Source, prey: Source, bait: Source, *, quantity: str | None = None) -> Study:
    """Read SAINT's three files. They are taken as given: no protein is dropped.

    Args:
        inter: Run, bait, prey and value.
        prey: Id, and length, gene or both.
        bait: Run, bait, and T for test or C for control.
        quantity: ``counts``, ``intensities`` or ``log2``. By default the values are judged by size.
    """
    check_choice(quantity)
    sheets = [
        Sheet.open(source, f"{kind} table", least=least)
        for source, kind, least in ((inter, "interaction", 4), (prey, "prey", 2), (bait, "bait", 3))
    ]
    check_order(sheets)
    interactions, preys, baits = sheets
    runs = read_baits(baits, {row.cell(0) for row in interactions.head if is_number(row.cell(3))})
    rows, used = read_interactions(interactions, set(runs.names), quantity)
    rows, notes = _without_empty_strangers(rows, runs, interactions, baits)
    run, named_bait, protein = rows.texts
    listed = read_preys(preys, set(protein.names))
    run_at = _run_positions(run, runs, baits, interactions, rows)
    _check_baits(run, named_bait, runs[run_at], baits, interactions, rows)
    proteins, protein_at = _with_unlisted(protein, listed, preys, interactions, rows)
    values, judged, more = judge(rows.values[:, 0], quantity, interactions.name)
    cells, notes = (
        Cells(_renumbered(run, run_at), _renumbered(protein, protein_at), values),
        notes + more,
    )
    if interactions.other_columns(used):
        later, earlier = repeats(cells, (len(runs), len(proteins)))
        check_repeats(interactions, rows.lines[later], rows.lines[earlier], used)
    if len(added := proteins.ids[len(listed) :]):
        notes.append(
            f"{preys.name} lacks {counted(len(added), 'prey')}, whose gene and length are "
            f"therefore unknown: {some_of(added)}."
        )
    if len(empty := np.delete(runs.names, run_at)):
        notes.append(f"{counted(len(empty), 'run')} without any interaction: {some_of(empty)}.")
    notes += [note for sheet in sheets for note in sheet.notes]
    sources = tuple(source for sheet in sheets for source in sheet.sources)
    return Study(
        runs, proteins, cells, judged, tuple(notes), sources,
        locate=lambda cell: interactions.where(rows.lines[cell]),
    )  # fmt: skip


def _without_empty_strangers(
    rows: Rows, runs: Runs, sheet: Sheet, listing: Sheet
) -> tuple[Rows, list[str]]:
    """A failed run is often taken out of the bait file only, and has nothing to lose."""
    run = rows.texts[0]
    strangers = _positions(run.names, runs.names) < 0
    if not strangers.any():
        return rows, []
    strangers &= np.bincount(run.codes, rows.values[:, 0] != 0) == 0
    dropped = strangers.take(run.codes)
    if dropped.all() or not dropped.any():
        return rows, []
    note = (
        f"Left out {counted(int(dropped.sum()), 'row')} of {sheet.name}, of runs that have no "
        f"value and are not in {listing.name}: {some_of(run.names[strangers])}."
    )
    return rows[~dropped], [note]


def _run_positions(
    run: Labels, runs: Runs, listing: Sheet, sheet: Sheet, rows: Rows
) -> NDArray[np.int64]:
    """Where in the bait file each run stands."""
    found = _positions(run.names, runs.names)
    if len(missing := np.flatnonzero(found < 0)):
        free = np.delete(np.arange(len(runs)), found[found >= 0])
        more = match_runs(run.names[missing].tolist(), runs.names[free].tolist())
        found[missing] = [free[more[name]] if name in more else -1 for name in run.names[missing]]
    if len(missing := np.flatnonzero(found < 0)):
        raise _not_listed(run, missing, runs.names, "run", listing, sheet, rows)
    return found


def _with_unlisted(
    prey: Labels, listed: Proteins, listing: Sheet, sheet: Sheet, rows: Rows
) -> tuple[Proteins, NDArray[np.int64]]:
    """The proteins, and where each prey stands among them.

    A prey needs no more than its id. Only a misspelt id or another study's file is refused.
    """
    found = _positions(prey.names, listed.ids)
    if not len(missing := np.flatnonzero(found < 0)):
        return listed, found
    known = {name.casefold() for name in (*listed.ids, *listed.genes)}
    misspelt = missing[[name.casefold() in known for name in prey.names[missing]]]
    if len(wrong := missing if 2 * len(missing) >= len(found) else misspelt):
        raise _not_listed(prey, wrong, listed.ids, "prey", listing, sheet, rows)
    missing = missing[name_order(prey.names[missing])]
    found[missing] = len(listed) + np.arange(len(missing))
    return listed.followed_by(Proteins.of(prey.names[missing])), found


def _positions(wanted: Names, listed: Names) -> NDArray[np.int64]:
    position = dict(zip(listed.tolist(), range(len(listed)), strict=True))
    return np.fromiter(map(position.get, wanted.tolist(), repeat(-1)), np.int64)


def _not_listed(
    labels: Labels,
    missing: NDArray[np.intp],
    listed: Names,
    what: str,
    listing: Sheet,
    sheet: Sheet,
    rows: Rows,
) -> BaitpreyError:
    name = labels.names[missing[0]]
    others = f" ({len(missing):,} such {what}s)" if len(missing) > 1 else ""
    return sheet.error(
        f"the {what} {name} is not in {listing.name}{others}. Add it there, or correct the "
        f"name (the nearest: {nearest(name, listed)}).",
        rows.lines[np.argmax(labels.codes == missing[0])],
    )


def _renumbered(labels: Labels, positions: NDArray[np.int64]) -> NDArray[np.uint32]:
    """Overwrites the codes, block by block, because fresh memory costs more than the look-up."""
    codes, places = np.asarray(labels.codes, np.uint32), positions.astype(np.uint32)
    if (places != np.arange(len(places))).any():
        for start in range(0, len(codes), _BLOCK):
            codes[start : start + _BLOCK] = places.take(codes[start : start + _BLOCK])
    return codes


def _check_baits(
    run: Labels, bait: Labels, runs: Runs, listing: Sheet, sheet: Sheet, rows: Rows
) -> None:
    """Both files name each run's bait, and must agree. `runs` are in the order of `run`."""
    changes = (run.codes[1:] != run.codes[:-1]) | (bait.codes[1:] != bait.codes[:-1])
    starts = np.append(0, np.flatnonzero(changes) + 1)
    pairs = run.codes[starts].astype(np.int64) << 32 | bait.codes[starts]
    starts = np.sort(starts[np.unique(pairs, return_index=True)[1]])
    differing = starts[runs.baits[run.codes[starts]] != bait[starts].texts()]
    baits = set(runs.baits[~runs.is_control]) if len(differing) else set()
    for row in differing:
        at, given = run.codes[row], bait.names[bait.codes[row]]
        # What a control is called makes no difference, unless it is called like a bait.
        harmless = runs.is_control[at] or given.casefold() == runs.baits[at].casefold()
        if given in baits or not harmless:
            raise sheet.error(
                f'run {runs.names[at]} has the bait "{given}" here, but "{runs.baits[at]}" in '
                f"{listing.name}. Make the two agree.",
                rows.lines[row],
            )
