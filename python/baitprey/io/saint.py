"""SAINT's three files: interactions, preys and baits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from itertools import chain, count, repeat

import numpy as np
from numpy.typing import NDArray

from baitprey.errors import BaitpreyError
from baitprey.io import columns as names
from baitprey.io.files import PathLike, as_path, atomic
from baitprey.io.matching import nearest
from baitprey.io.numbers import is_number, lengths_of
from baitprey.io.quantity import check_choice, judge
from baitprey.io.roles import answers, is_role, read_roles
from baitprey.io.rows import Row, Rows
from baitprey.io.sheet import Sheet, Source
from baitprey.study import Cells, Proteins, Runs, Study, counted, some_of
from baitprey.table import Column, Labels, Names, Table, as_names

FILES = ("inter.dat", "prey.dat", "bait.dat")

_VALUES = names.COUNTS + names.INTENSITIES + names.LFQ + names.IBAQ + names.VALUE
_BAIT = names.BAIT + names.CONDITION + names.BAIT_PROTEIN[1:5]


def read_saint(inter: Source, prey: Source, bait: Source, *, quantity: str | None = None) -> Study:
    """Read SAINT's three files. They are taken as given: no protein is dropped.

    Args:
        inter: Run, bait, prey and value.
        prey: Id, and length, gene or both.
        bait: Run, bait, and T for test or C for control.
        quantity: ``counts`` or ``intensities``. By default the values are judged by their size.
    """
    check_choice(quantity)
    sheets = [
        Sheet.open(source, f"{kind} table", least=least)
        for source, kind, least in ((inter, "interaction", 4), (prey, "prey", 2), (bait, "bait", 3))
    ]
    _check_order(sheets)
    interactions, preys, baits = sheets
    runs = _read_baits(baits)
    rows = _read_interactions(interactions, set(runs.names), quantity)
    run, named_bait, protein = rows.texts
    proteins = _read_preys(preys, set(protein.names))
    values = rows.numbers[:, 0]
    values[np.isnan(values)] = 0
    cells = Cells(
        _positions(run, runs.names, "run", baits, interactions, rows),
        _positions(protein, proteins.ids, "prey", preys, interactions, rows),
        values,
    )
    _check_baits(run, named_bait, runs, baits, interactions, rows)
    judged, notes = judge(values, quantity, interactions.name)
    if empty := sorted(set(runs.names) - set(run.names)):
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
            return sheet.use_header(header)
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


def _read_baits(sheet: Sheet) -> Runs:
    roles = (names.RUN, _BAIT, names.ROLE + names.CONTROL)
    _skip_to_data(sheet, chain(*roles), lambda row: any(map(is_role, row.cells[2:])))
    columns = _columns(sheet, roles, sheet.margin(2, is_role))
    rows = sheet.read(columns)
    run, bait, flag = rows.texts
    sheet.require(rows, run, "run")
    sheet.require(rows, bait, "bait (the columns are run, bait and type)")
    asks = columns[2] in names.find(sheet.header, names.CONTROL)
    said = answers(list(flag.names)) if asks else None
    is_control = np.array(said)[flag.codes] if said else read_roles(sheet, rows, flag)
    first = sheet.first_of_each(rows, run, "run", {"bait": bait, "type": is_control})
    return Runs.of(run.names, bait[first].texts(), is_control[first])


def _read_interactions(sheet: Sheet, runs: set[str], quantity: str | None) -> Rows:
    def is_data(row: Row) -> bool:
        has_value = row.filled > 3 and any(map(is_number, row.cells[3:5]))
        return has_value or (row.filled > 1 and not runs.isdisjoint(row.cells[:2]))

    preferred = names.INTENSITIES if quantity == "intensities" else ()
    roles = (names.RUN, _BAIT, names.PROTEIN + names.GENE, preferred + _VALUES)
    _skip_to_data(sheet, chain(*roles), is_data)
    *texts, value = _columns(sheet, roles, sheet.margin(0, runs.__contains__))
    if sheet.head and sheet.width <= max(*texts, value):
        raise sheet.error("expected four columns: run, bait, prey and value.", sheet.head[0].line)
    rows = sheet.read(texts, [value])
    sheet.require(rows, rows.texts[2], "prey (the columns are run, bait, prey and value)")
    sheet.require(rows, rows.texts[0], "run")
    return rows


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
    rows = sheet.read(_prey_columns(sheet, seen))
    protein, length, gene = rows.texts
    sheet.require(rows, protein, "prey")
    first = sheet.first_of_each(rows, protein, "prey", {"gene": gene, "length": length})
    return Proteins.of(protein.names, gene[first].texts(), lengths_of(length[first]))


def _prey_columns(sheet: Sheet, seen: set[str]) -> list[int | None]:
    """Id, length and gene. Either of the last two can be absent, so content decides."""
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
    return [protein, length, gene]


def _positions(
    labels: Labels, listed: Names, what: str, listing: Sheet, sheet: Sheet, rows: Rows
) -> NDArray[np.uint32]:
    """Where in the prey or bait file each row's prey or run stands."""
    position = dict(zip(listed.tolist(), range(len(listed)), strict=True))
    found = np.fromiter(map(position.get, labels.names.tolist(), repeat(-1)), np.int64)
    missing = np.flatnonzero(found < 0)
    if len(missing):
        name = labels.names[missing[0]]
        others = f" ({len(missing):,} such {what}s)" if len(missing) > 1 else ""
        raise sheet.error(
            f"the {what} {name} is not in {listing.name}{others}. Add it there, or correct the "
            f"name (the nearest: {nearest(name, listed)}).",
            rows.lines[np.argmax(labels.codes == missing[0])],
        )
    return np.asarray(found.astype(np.uint32)[labels.codes])


def _check_baits(
    run: Labels, bait: Labels, runs: Runs, listing: Sheet, sheet: Sheet, rows: Rows
) -> None:
    """Both files name each run's bait, and must agree."""
    expected = dict(zip(runs.names.tolist(), runs.baits.tolist(), strict=True))
    changes = (run.codes[1:] != run.codes[:-1]) | (bait.codes[1:] != bait.codes[:-1])
    starts = np.append(0, np.flatnonzero(changes) + 1)
    pairs = run.codes[starts].astype(np.int64) << 32 | bait.codes[starts]
    starts = np.sort(starts[np.unique(pairs, return_index=True)[1]])
    names, named = run[starts].texts().tolist(), bait[starts].texts().tolist()
    if list(map(expected.get, names)) == named:
        return
    baits = set(expected.values())
    for row, name, given in zip(starts, names, named, strict=True):
        listed = expected[name]
        if given != listed and (given in baits or given.casefold() != listed.casefold()):
            raise sheet.error(
                f'run {name} has the bait "{given}" here, but "{listed}" in {listing.name}. '
                "Make the two agree.",
                rows.lines[row],
            )


def write_saint(study: Study, folder: PathLike) -> None:
    from baitprey.io.writer import delimited

    runs, proteins, cells = study.runs, study.proteins, study.cells
    whole = study.quantity == "counts" and (cells.value == np.floor(cells.value)).all()
    ids, run_names = _without_spaces(proteins.ids), _without_spaces(runs.names)
    baits = _without_spaces(runs.baits)
    each_run, each_protein = np.arange(len(runs)), np.arange(len(proteins))
    inter: list[Column] = [
        Labels(cells.run, run_names),
        Labels(cells.run, baits),
        Labels(cells.protein, ids),
        cells.value.astype(np.int64) if whole else cells.value,
    ]
    prey: list[Column] = [
        Labels(each_protein, ids),
        Labels(each_protein, _without_spaces(proteins.genes)),
    ]
    # FragPipe writes -1 for an unknown length too.
    if study.quantity == "counts" or not np.isnan(proteins.lengths).all():
        prey.insert(1, np.nan_to_num(proteins.lengths, nan=-1).round().astype(np.int64))
    flags = Labels(runs.is_control.astype(np.uint32), as_names("TC"))
    bait: list[Column] = [Labels(each_run, run_names), Labels(each_run, baits), flags]
    folder = as_path(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BaitpreyError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    with ExitStack() as stack:
        for name, columns in zip(FILES, (inter, prey, bait), strict=True):
            table = Table({str(at): column for at, column in enumerate(columns)})
            with stack.enter_context(atomic(folder / name)).open("wb") as file:
                file.writelines(delimited([table], "\t", header=[]))


def _without_spaces(names: Names) -> Names:
    """SAINT splits its lines at any space. Names stay as they are if two would become one."""
    joined = as_names("_".join(name.split()) for name in names)
    return joined if len(set(joined)) == len(set(names)) else names
