"""Tables with a row for each protein and a column for each run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.design.plan import Design
from baitprey.io.design.sheet import DesignSheet
from baitprey.io.layouts.formats import ANNOTATION, CONTAMINANT_FLAGS, DECOY_FLAGS, Format
from baitprey.io.layouts.identities import lengths_of, tagged
from baitprey.io.layouts.long import unrecognised
from baitprey.io.layouts.measurements import Measurements, cells_of
from baitprey.io.text.numbers import is_value
from baitprey.io.text.rows import Row, Rows
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.runtime.wording import counted

RunColumns = list[tuple[str, int]]

_FLAGGED = ("+", "true", "1", "yes", "x", "'+")


def read_wide(
    sheet: Sheet,
    quantity: str | None,
    given: Mapping[str, int],
    program: Format | None,
    design: DesignSheet | None,
    above: Sequence[Row],
) -> Measurements:
    """`above` are the rows before the header."""
    baits = _mist_baits(sheet, above)
    protein = given["prey"] if "prey" in given else _protein_column(sheet)
    baits = baits or _bait_row(sheet, protein)
    gene = given.get("gene", sheet.find(columns.GENE))
    length = given.get("length", sheet.find(columns.LENGTH))
    flags = [columns.find(sheet.header, names) for names in (DECOY_FLAGS, CONTAMINANT_FLAGS)]
    texts = [protein, gene, length, sheet.find(["protein"]), *flags[0], *flags[1]]
    origin = program.name if program else "DIA-NN" if _is_diann(sheet) else "plain"
    if program is None:
        kind, runs = (
            quantity or ("intensities" if origin == "DIA-NN" else None),
            _plain_runs(sheet, texts, design),
        )
        rows = sheet.read(texts, [at for _, at in runs])
    else:
        kind, runs, rows = _read_quantity(sheet, program, texts, quantity)
    found = f"{kind or 'values'} of {counted(len(runs), 'run')}"
    notes = [f"Read {found} from {sheet.name} ({origin} table)."]
    if origin != "plain":
        rows = _without_nameless(rows, notes)
    sheet.require(rows, rows.texts[0], "protein")
    ids, is_decoy, is_contaminant = _identify(rows, len(flags[0]))
    values = rows.values
    first = sheet.first_of_each(rows, ids, "protein", {"values": values})
    if len(first) < len(ids):
        notes.append(
            f"Ignored {counted(len(ids) - len(first), 'exact repeat')} of a protein's row."
        )
    names, values = _distinct_runs(sheet, runs, values if len(first) == len(ids) else values[first])
    proteins = Proteins.of(
        ids.names, rows.texts[1][first].texts(), lengths_of(rows.texts[2][first])
    )
    cells, lines = cells_of(values.T), rows.lines[first]
    return Measurements(
        sheet.name, names, proteins, cells, kind, is_decoy[first], is_contaminant[first],
        _own_design(sheet, dict(runs), baits),
        locate=lambda cell: sheet.where(lines[cells.protein[cell]]),
        run_of=program.run_of if program else str,
        notes=notes + sheet.notes,
        sources=sheet.sources,
    )  # fmt: skip


def _protein_column(sheet: Sheet) -> int:
    """By name; else row names, an id or a gene; else the first text that does not repeat itself."""
    if (at := sheet.find(columns.PROTEIN)) is not None:
        return at
    textual = [at for at in range(len(sheet.header)) if not sheet.is_numeric(at)]
    ids = columns.find(sheet.header, ("id", "", "x", "unnamed0", "name"))
    if (gene := sheet.find(columns.GENE)) is not None:
        textual = [at for at in ids if at in textual and at < gene] or [gene]
    for at in [at for at in ids if at in textual] or textual[:1] or ids:
        if at == gene or len(set(sheet.sample(at))) > 0.9 * len(sheet.sample(at)):
            return at
    raise unrecognised(sheet, "the proteins")


def _mist_baits(sheet: Sheet, above: Sequence[Row]) -> Row | None:
    """MiST's matrix has its runs and baits in two rows above the one that names the proteins."""
    if sheet.find(["pepatlas"]) is None or len(above) < 2:
        return None
    sheet.header[4:] = above[-2].cells[4:]
    return above[-1]


def _bait_row(sheet: Sheet, protein: int) -> Row | None:
    """REPRINT's second row gives the baits."""
    if not sheet.head:
        return None
    row = sheet.head[0]
    leads = ("na", "", "bait", "baits", columns.key(sheet.header[protein]))
    if columns.key(row.cell(protein)) not in leads or all(
        map(is_value, row.cells[protein + 3 :] or row.cells[-1:])
    ):
        return None
    if not row.cell(protein) and sheet.find(["protid"]) is None:
        return None
    sheet.start_at(1)
    return row


def _own_design(sheet: Sheet, runs: Mapping[str, int], baits: Row | None) -> Design | None:
    if baits is None:
        return None
    if blank := [run for run, at in runs.items() if not baits.cell(at)]:
        raise sheet.error(f"the run {blank[0]} has no bait in this row. Fill it in.", baits.line)
    return Design(Runs.of(runs, map(baits.cell, runs.values()), [False] * len(runs)), marked=False)


def _is_diann(sheet: Sheet) -> bool:
    return {"proteingroup", "genes"} <= set(map(columns.key, sheet.header))


def _plain_runs(
    sheet: Sheet, taken: Sequence[int | None], design: DesignSheet | None
) -> RunColumns:
    """The columns that the design names, and those with numbers that are not known to be more."""
    described = {*columns.PROTEIN, *columns.GENE, *columns.LENGTH}
    listed = set(design.matches(sheet.header)[1].values()) if design else set()

    def is_run(at: int) -> bool:
        key = columns.key(sheet.header[at])
        if at in taken or not key:
            return False
        return at in listed or (
            key not in described and not ANNOTATION.fullmatch(key) and sheet.is_numeric(at)
        )

    runs = [(name, at) for at, name in enumerate(sheet.header) if is_run(at)]
    if not runs:
        raise unrecognised(sheet, "the values")
    return runs


def _read_quantity(
    sheet: Sheet, program: Format, texts: Sequence[int | None], quantity: str | None
) -> tuple[str, RunColumns, Rows]:
    """The quantity that was asked for, else the first that is not all zeros."""
    offered = {kind: runs for kind in program.runs if (runs := program.columns(sheet.header, kind))}
    if quantity is not None and quantity not in offered:
        raise sheet.error(
            f"this {program.name} table has no {quantity}, only {' and '.join(offered)}. "
            "Choose that with --quantity, or leave the option out."
        )
    for kind in [quantity] if quantity else offered:
        rows = sheet.read(texts, [at for _, at in offered[kind]])
        if rows.values.any():
            return kind, offered[kind], rows
    raise sheet.error(
        f"its {quantity or 'values'} are all zero or missing. "
        f"It has columns for {' and '.join(offered)}; --quantity chooses."
    )


def _without_nameless(rows: Rows, notes: list[str]) -> Rows:
    """Programs gather the peptides that belong to no protein in a row without an id."""
    ids = rows.texts[0]
    named = (ids.names != "")[ids.codes]
    if named.all() or np.count_nonzero(~named) > 1:
        return rows
    notes.append("Left out a row that names no protein.")
    return Rows(rows.lines[named], [labels[named] for labels in rows.texts], rows.numbers[named])


def _identify(rows: Rows, decoy_flags: int) -> tuple[Labels, NDArray[np.bool_], NDArray[np.bool_]]:
    """Each row's id, and whether it is a decoy or a contaminant."""
    ids, fasta_names = rows.texts[0], rows.texts[3]
    is_decoy, is_contaminant = np.logical_or(
        *(np.take(tagged(column.names), column.codes, axis=1) for column in (ids, fasta_names))
    )
    # FragPipe gives a decoy or a contaminant the bare accession, which the real protein has too.
    shared = np.bincount(ids.codes)[ids.codes] > 1
    renamed = (is_decoy | (is_contaminant & shared)) & (fasta_names.names != "")[fasta_names.codes]
    # The empty name of a row that was left out has to go too.
    if renamed.any() or "" in ids.names:
        ids = Labels.of(np.where(renamed, fasta_names.texts(), ids.texts()))
    for number, flag in enumerate(rows.texts[4:]):
        marked = np.array([text.casefold() in _FLAGGED for text in flag.names])[flag.codes]
        (is_decoy if number < decoy_flags else is_contaminant)[marked] = True
    return ids, is_decoy, is_contaminant


def _distinct_runs(
    sheet: Sheet, runs: RunColumns, values: NDArray[np.float64]
) -> tuple[list[str], NDArray[np.float64]]:
    first: dict[str, int] = {}
    for number, (name, _) in enumerate(runs):
        earlier = first.setdefault(name, number)
        if earlier != number and not np.array_equal(values[:, earlier], values[:, number]):
            raise sheet.error(f'two columns are named "{name}". Give each run its own name.')
    return list(first), values if len(first) == len(runs) else values[:, list(first.values())]
