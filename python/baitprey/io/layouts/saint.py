"""SAINT's three files: interactions, preys and baits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, repeat

import numpy as np
from numpy.typing import NDArray

from baitprey.io import columns as names
from baitprey.io.design.matching import match_runs, nearest
from baitprey.io.design.roles import is_role, read_roles
from baitprey.io.layouts.identities import check_repeats, numbers_of
from baitprey.io.layouts.quantity import check_choice, judge
from baitprey.io.text import Row, Rows, Sheet, Source, is_number, open_sheet
from baitprey.model.arrays import Labels, Names, name_order
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.model.study import Study
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.notes import Note
from baitprey.runtime.wording import counted, some_of

_BLOCK = 1 << 14
_VALUES = names.COUNTS + names.INTENSITIES + names.LFQ + names.IBAQ + names.VALUE
_BAIT = names.BAIT + names.CONDITION + names.BAIT_PROTEIN[1:5]


def read_saint(inter: Source, prey: Source, bait: Source, *, quantity: str | None = None) -> Study:
    """Read SAINT's three files. They are taken as given: no protein is dropped.

    Args:
        inter: Run, bait, prey and value.
        prey: Id, and length, gene or both.
        bait: Run, bait, and T for test or C for control.
        quantity: ``counts``, ``intensities`` or ``log2``. By default the values are judged by size.

    Returns:
        The study.

    >>> read_saint([["a", "EZH2", "P1", 31]], [["P1", 739, "SUZ12"]], [["a", "EZH2", "T"]]).shape
    (1, 1)
    """
    check_choice(quantity)
    sheets = [
        open_sheet(source, f"{kind} table", least=least)
        for source, kind, least in ((inter, "interaction", 4), (prey, "prey", 2), (bait, "bait", 3))
    ]
    _check_order(sheets)
    interactions, preys, baits = sheets
    runs = _read_baits(baits, {row.cell(0) for row in interactions.head if is_number(row.cell(3))})
    rows, used = _read_interactions(interactions, set(runs.names), quantity)
    rows, notes = _without_empty_strangers(rows, runs, interactions, baits)
    run, named_bait, protein = rows.texts
    listed = _read_preys(preys, set(protein.names))
    run_at = _run_positions(run, runs, baits, interactions, rows)
    _check_baits(run, named_bait, runs[run_at], baits, interactions, rows)
    proteins, protein_at = _with_unlisted(protein, listed, preys, interactions, rows)
    values, judged, more = judge(rows.values[:, 0], quantity, interactions.name)
    cells = Cells(_renumbered(run, run_at), _renumbered(protein, protein_at), values)
    notes += more
    if interactions.other_columns(used):
        later, earlier = cells.repeats((len(runs), len(proteins)))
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


def _check_order(sheets: list[Sheet]) -> None:
    def most_rows(sheet: Sheet, test: Callable[[list[str]], bool]) -> bool:
        rows = sheet.head[:15]
        return 2 * sum(test([cell for cell in row.cells if cell]) for row in rows) > len(rows)

    def kind(sheet: Sheet) -> str:
        if most_rows(sheet, lambda cells: len(cells) == 3 and is_role(cells[2])):
            return "bait"
        if most_rows(sheet, lambda cells: len(cells) == 4 and is_number(cells[3])):
            return "interaction"
        return "prey" if most_rows(sheet, lambda cells: len(cells) < 4) else ""

    kinds, expected = [kind(sheet) for sheet in sheets], ["interaction", "prey", "bait"]
    wrong = [at for at in range(3) if kinds[at] not in ("", expected[at])]
    if len(wrong) > 1:
        at = wrong[0]
        raise BaitpreyError(
            f"{sheets[at].name} looks like the {kinds[at]} file, but stands where the "
            f"{expected[at]} file belongs. The order is interactions, preys, baits."
        )


def _skip_to_data(sheet: Sheet, known: Iterable[str], is_data: Callable[[Row], bool]) -> None:
    """Titles and a header are optional, and the header need not use names that we know."""
    sheet.skip_numbered_header()
    header = sheet.header_row(set(known), least=2)
    if header is not None and not any(map(is_data, sheet.head[:header])):
        cells = sheet.head[header].cells
        if not any(is_number(cell) or cell.upper() in ("T", "C") for cell in cells):
            return sheet.use_header(header, names.IDENTIFIERS)
    return sheet.start_at(sheet.first_row(is_data) or 0)


def _columns(sheet: Sheet, roles: Sequence[Sequence[str]], margin: int) -> list[int]:
    """A role takes the column that has its name, else the next that is free."""
    found: list[int | None] = []
    for role in roles:
        found.append(next((at for at in names.find(sheet.header, role) if at not in found), None))
    if sheet.header:
        margin = next(at for at, name in enumerate(sheet.header) if name)
    free = (at for at in count(margin) if at not in found)
    return [next(free) if at is None else at for at in found]


def _read_baits(sheet: Sheet, seen: set[str]) -> Runs:
    def is_data(row: Row) -> bool:
        return any(map(is_role, row.cells[2:])) or (row.filled > 1 and row.cell(0) in seen)

    roles = (names.RUN, _BAIT, names.ROLE + names.CONTROL + names.TEST)
    _skip_to_data(sheet, chain(*roles), is_data)
    columns = _columns(sheet, roles, sheet.margin(2, is_role))
    rows = _read(sheet, columns)
    run, bait, flag = rows.texts
    sheet.require(rows, run, "run")
    sheet.require(rows, bait, "bait (the columns are run, bait and type)")
    is_control = read_roles(sheet, rows, flag, sheet.title(columns[2]))
    first = sheet.first_of_each(rows, run, "run", {"bait": bait, "type": is_control})
    _count_repeats(sheet, len(run) - len(first))
    return Runs.of(run.names, bait[first].texts(), is_control[first])


def _read_interactions(
    sheet: Sheet, runs: set[str], quantity: str | None
) -> tuple[Rows, list[int]]:
    """The rows, and the columns that they come from."""

    def is_data(row: Row) -> bool:
        has_value = row.filled > 3 and any(map(is_number, row.cells[3:5]))
        return has_value or (row.filled > 1 and not runs.isdisjoint(row.cells[:2]))

    preferred = names.INTENSITIES if quantity in ("intensities", "log2") else ()
    roles = (names.RUN, _BAIT, names.PROTEIN + names.GENE, preferred + _VALUES)
    _skip_to_data(sheet, chain(*roles), is_data)
    margin = sheet.margin(0, runs.__contains__)
    *texts, value = _columns(sheet, roles, margin)
    if not sheet.header and margin == 1 and sheet.width == 4:
        texts, value = [1, 0, 2], 3  # CRAPome's order, with the bait first
    if sheet.head and sheet.width <= max(*texts, value):
        raise sheet.error("expected four columns: run, bait, prey and value.", sheet.head[0].line)
    rows = _read(sheet, texts, [value])
    sheet.require(rows, rows.texts[2], "prey (the columns are run, bait, prey and value)")
    sheet.require(rows, rows.texts[0], "run")
    return rows, [*texts, value]


def _read_preys(sheet: Sheet, seen: set[str]) -> Proteins:
    known = (*names.PROTEIN, "id", "name", *names.LENGTH, *names.GENE)
    has_lengths = any(sheet.sample(at) and sheet.is_numeric(at) for at in (1, 2))

    def is_data(row: Row) -> bool:
        if not seen.isdisjoint(row.cells[:2]):
            return True
        # A prey that was never seen is still a prey.
        if has_lengths:
            return row.filled > 1 and any(map(is_number, row.cells[1:3]))
        return row.filled > 1 and not any(names.key(cell) in known for cell in row.cells)

    _skip_to_data(sheet, known, is_data)
    rows = _read(sheet, _prey_columns(sheet, seen))
    protein, length, gene, description = rows.texts
    sheet.require(rows, protein, "prey")
    first = sheet.first_of_each(rows, protein, "prey", {"gene": gene, "length": length})
    _count_repeats(sheet, len(protein) - len(first))
    genes, descriptions = gene[first].texts(), description[first].texts()
    return Proteins.of(protein.names, genes, numbers_of(length[first]), descriptions)


def _read(sheet: Sheet, texts: Sequence[int | None], numbers: Sequence[int] = ()) -> Rows:
    rows = sheet.read(texts, numbers)
    sheet.count_other_columns([*texts, *numbers])
    return rows


def _count_repeats(sheet: Sheet, count: int) -> None:
    if count:
        sheet.notes.append(f"Left out {counted(count, 'row')} of {sheet.name}, each a repeat.")


def _prey_columns(sheet: Sheet, seen: set[str]) -> list[int | None]:
    """Id, length, gene and description. Length or gene can be absent, so content decides."""
    columns = list(range(min(max(sheet.width, 1), 50)))
    named = names.find(sheet.header, names.PROTEIN)
    protein = max([*named, *columns], key=lambda at: len(seen.intersection(sheet.sample(at))))
    length, gene = sheet.find(names.LENGTH), sheet.find(names.GENE)
    if gene is None:
        taken = [length, *names.find(sheet.header, names.NOTES)]
        rest = [at for at in columns[protein + 1 : protein + 3] if at not in taken]
        rest = rest or [
            at for at in columns[:protein] if at not in taken and not sheet.is_numeric(at)
        ]
        if length is None:
            length = next((at for at in rest if sheet.is_numeric(at)), None)
        gene = next((at for at in rest if at != length), None)
    described = next(iter(names.find(sheet.header, names.DESCRIPTION)), None)
    return [protein, length, gene, described]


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
    return rows[~dropped], [Note(note, "dropped")]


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
