"""SAINT's three files: interactions, preys and baits."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count

import numpy as np

from baitprey.io import columns as names
from baitprey.io.design.matching import match_runs, nearest
from baitprey.io.design.roles import is_role, read_roles
from baitprey.io.layouts.identities import check_repeats, numbers_of
from baitprey.io.layouts.quantity import check_choice, judge
from baitprey.io.text import Row, Rows, Sheet, Source, is_number, open_sheet
from baitprey.model import Cells, Labels, Mask, Names, Places, Proteins, Runs, Study
from baitprey.model.arrays import name_order, pair_keys, places_among
from baitprey.runtime import BaitpreyError, Note, counted, some_of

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
    kinds = (inter, "interaction", 4), (prey, "prey", 2), (bait, "bait", 3)
    sheets = [open_sheet(source, f"{kind} table", least=least) for source, kind, least in kinds]
    _check_order(sheets)
    sheet, preys, baits = sheets
    runs = _read_baits(baits, {row.cell(0) for row in sheet.head if is_number(row.cell(3))})
    interactions = _Interactions(sheet, set(runs.names), quantity)
    notes = interactions.drop_empty_strangers(runs, baits)
    rows, (run, _, protein) = interactions.rows, interactions.rows.texts
    listed = _read_preys(preys, set(protein.names))
    run_at = interactions.place_runs(runs, baits)
    interactions.check_baits(runs[run_at], baits)
    proteins, protein_at = interactions.place_preys(listed, preys)
    values, judged, more = judge(rows.values[:, 0], quantity, sheet.name)
    cells = Cells(np.asarray(run.codes, np.uint32), np.asarray(protein.codes, np.uint32), values)
    cells = cells.moved(run_at, protein_at)
    notes += more
    if sheet.other_columns(interactions.columns):
        later, earlier = cells.repeats((len(runs), len(proteins)))
        check_repeats(sheet, rows.lines[later], rows.lines[earlier], interactions.columns)
    if len(added := proteins.ids[len(listed) :]):
        notes.append(
            f"{preys.name} lacks {counted(len(added), 'prey')}, whose gene and length are "
            f"therefore unknown: {some_of(added)}."
        )
    if len(empty := np.delete(runs.names, run_at)):
        notes.append(f"{counted(len(empty), 'run')} without any interaction: {some_of(empty)}.")
    notes += [note for each in sheets for note in each.notes]
    sources = tuple(source for each in sheets for source in each.sources)
    return Study(
        runs, proteins, cells, judged, tuple(notes), sources,
        locate=lambda cell: sheet.where(rows.lines[cell]),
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
    first = _first_of_each(sheet, rows, "run", bait=bait, type=is_control)
    return Runs.of(run.names, bait[first].texts(), is_control[first])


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
    first = _first_of_each(sheet, rows, "prey", gene=gene, length=length)
    genes, descriptions = gene[first].texts(), description[first].texts()
    return Proteins.of(protein.names, genes, numbers_of(length[first]), descriptions)


def _read(sheet: Sheet, texts: Sequence[int | None], numbers: Sequence[int] = ()) -> Rows:
    rows = sheet.read(texts, numbers)
    sheet.count_other_columns([*texts, *numbers])
    return rows


def _first_of_each(sheet: Sheet, rows: Rows, what: str, **details: Labels | Mask) -> Places:
    first = sheet.first_of_each(rows, rows.texts[0], what, details)
    if count := len(rows.lines) - len(first):
        sheet.notes.append(f"Left out {counted(count, 'row')} of {sheet.name}, each a repeat.")
    return first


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


class _Interactions:
    """The rows of the interaction file, to be matched with the other two."""

    def __init__(self, sheet: Sheet, runs: set[str], quantity: str | None) -> None:
        def is_data(row: Row) -> bool:
            has_value = row.filled > 3 and any(map(is_number, row.cells[3:5]))
            return has_value or (row.filled > 1 and not runs.isdisjoint(row.cells[:2]))

        preferred = names.INTENSITIES if quantity in ("intensities", "log2") else ()
        roles = (names.RUN, _BAIT, names.PROTEIN + names.GENE, preferred + _VALUES)
        _skip_to_data(sheet, chain(*roles), is_data)
        margin = sheet.margin(0, runs.__contains__)
        self.columns = _columns(sheet, roles, margin)
        if not sheet.header and margin == 1 and sheet.width == 4:
            self.columns = [1, 0, 2, 3]  # CRAPome's order, with the bait first
        if sheet.head and sheet.width <= max(self.columns):
            message = "expected four columns: run, bait, prey and value."
            raise sheet.error(message, sheet.head[0].line)
        self.sheet, self.rows = sheet, _read(sheet, self.columns[:3], self.columns[3:])
        run, _, prey = self.rows.texts
        sheet.require(self.rows, prey, "prey (the columns are run, bait, prey and value)")
        sheet.require(self.rows, run, "run")

    def drop_empty_strangers(self, runs: Runs, listing: Sheet) -> list[str]:
        """A failed run is often taken out of the bait file only, and has nothing to lose."""
        run = self.rows.texts[0]
        if (strangers := places_among(run.names, runs.names) < 0).any():
            strangers &= np.bincount(run.codes, self.rows.values[:, 0] != 0) == 0
        if strangers.all() or not strangers.any():
            return []
        self.rows = self.rows[~strangers.take(run.codes)]
        note = (
            f"Left out {counted(len(run) - len(self.rows.lines), 'row')} of {self.sheet.name}, of "
            f"runs that have no value and are not in {listing.name}: "
        )
        return [Note(f"{note}{some_of(run.names[strangers])}.", "dropped")]

    def place_runs(self, runs: Runs, listing: Sheet) -> Places:
        """Where in the bait file each run stands."""
        run = self.rows.texts[0]
        found = places_among(run.names, runs.names)
        wanted, free = run.names[found < 0], np.delete(np.arange(len(runs)), found[found >= 0])
        more = match_runs(wanted.tolist(), runs.names[free].tolist())
        found[found < 0] = [free[more[name]] if name in more else -1 for name in wanted]
        self._refuse(run, np.flatnonzero(found < 0), runs.names, "run", listing)
        return found

    def place_preys(self, listed: Proteins, listing: Sheet) -> tuple[Proteins, Places]:
        """The proteins, and where each prey stands among them.

        A prey needs no more than its id. Only a misspelt id or another study's file is refused.
        """
        prey = self.rows.texts[2]
        found = places_among(prey.names, listed.ids)
        if not len(missing := np.flatnonzero(found < 0)):
            return listed, found
        known = {name.casefold() for name in (*listed.ids, *listed.genes)}
        misspelt = missing[[name.casefold() in known for name in prey.names[missing]]]
        wrong = missing if 2 * len(missing) >= len(found) else misspelt
        self._refuse(prey, wrong, listed.ids, "prey", listing)
        missing = missing[name_order(prey.names[missing])]
        found[missing] = len(listed) + np.arange(len(missing))
        return listed.followed_by(Proteins.of(prey.names[missing])), found

    def _refuse(self, column: Labels, codes: Places, listed: Names, what: str, file: Sheet) -> None:
        if len(codes):
            name = column.names[codes[0]]
            others = f" ({len(codes):,} such {what}s)" if len(codes) > 1 else ""
            raise self.sheet.error(
                f"the {what} {name} is not in {file.name}{others}. Add it there, or correct the "
                f"name (the nearest: {nearest(name, listed)}).",
                self.rows.lines[np.argmax(column.codes == codes[0])],
            )

    def check_baits(self, runs: Runs, listing: Sheet) -> None:
        """Both files name each run's bait, and must agree. `runs` are in this file's order."""
        run, bait, _ = self.rows.texts
        changes = (run.codes[1:] != run.codes[:-1]) | (bait.codes[1:] != bait.codes[:-1])
        starts = np.append(0, np.flatnonzero(changes) + 1)
        pairs = pair_keys(run.codes[starts], bait.codes[starts])
        starts = np.sort(starts[np.unique(pairs, return_index=True)[1]])
        baits = set(runs.baits[~runs.is_control])
        for row in starts[runs.baits[run.codes[starts]] != bait[starts].texts()]:
            at, given = run.codes[row], bait.names[bait.codes[row]]
            # What a control is called makes no difference, unless it is called like a bait.
            harmless = runs.is_control[at] or given.casefold() == runs.baits[at].casefold()
            if given in baits or not harmless:
                raise self.sheet.error(
                    f'run {runs.names[at]} has the bait "{given}" here, but "{runs.baits[at]}" in '
                    f"{listing.name}. Make the two agree.",
                    self.rows.lines[row],
                )
