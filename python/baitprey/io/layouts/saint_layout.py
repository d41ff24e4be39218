"""Where the data stand in each of SAINT's three files, with or without titles and headers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count

from baitprey.io import columns as names
from baitprey.io.design.roles import is_role, read_roles
from baitprey.io.layouts.identities import lengths_of
from baitprey.io.text.numbers import is_number
from baitprey.io.text.rows import Row, Rows
from baitprey.io.text.sheet import Sheet
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import counted

_VALUES = names.COUNTS + names.INTENSITIES + names.LFQ + names.IBAQ + names.VALUE
_BAIT = names.BAIT + names.CONDITION + names.BAIT_PROTEIN[1:5]


def check_order(sheets: list[Sheet]) -> None:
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


def read_baits(sheet: Sheet, seen: set[str]) -> Runs:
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


def read_interactions(sheet: Sheet, runs: set[str], quantity: str | None) -> tuple[Rows, list[int]]:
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


def read_preys(sheet: Sheet, seen: set[str]) -> Proteins:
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
    return Proteins.of(protein.names, genes, lengths_of(length[first]), descriptions)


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
