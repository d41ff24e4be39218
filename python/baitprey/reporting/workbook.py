"""The supplement: a workbook with the results, the design, a legend and the methods."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey._core import __version__
from baitprey.analysis.checks.finding import Finding
from baitprey.analysis.checks.quality import members_of
from baitprey.analysis.contents import Contents
from baitprey.analysis.interactions import Interactions
from baitprey.io import write_workbook
from baitprey.model.arrays import Floats, Labels
from baitprey.model.schema import Field, Role, Schema
from baitprey.model.table import Column, Table
from baitprey.reporting.paragraph import methods_paragraph
from baitprey.runtime.wording import counted
from baitprey.scores.methods import METHODS

MOST_ROWS = 1_000_000
MOST_RUN_COLUMNS = 1000
# Past this, a workbook takes minutes to open.
MOST_VALUES = 6_000_000

_ROUNDED: tuple[Role, ...] = ("score", "fold", "log2 fold")
_DESIGN = {
    "run": "The run's name.",
    "bait": "The bait, or the kind of control.",
    "type": "T for a test run, and C for a negative control.",
    "condition": "The condition. Runs with the same bait and condition are replicates.",
    "batch": "The batch, which contrasts allow for.",
    "gene": "The bait's protein.",
    "group": "The group of controls.",
    "Replicate number": "The run's place among its replicates.",
    "Proteins seen": "How many proteins have a value.",
    "Depth": "The amount of the common background, over that of the middle run.",
}


def write(contents: Contents, findings: Sequence[Finding], title: str, path: Path) -> None:
    found, changes = contents.found, contents.changes
    hits = found.best_first(np.flatnonzero(found.is_hit))
    sheets = {
        "Hits": _with_runs(contents, _by_bait(found, hits)),
        "All scores": _with_runs(contents, _best_rows(found)),
        "Contrasts": changes.judged.take(_best_rows(changes)) if changes else None,
        "Gene sets": contents.gene_sets,
        "Complexes": contents.scored.pairs_and_complexes[1],
        "Design": _design(contents),
    }
    tables = {name: _presentable(table) for name, table in sheets.items() if table is not None}
    wholes = {"Hits": len(hits), "All scores": len(found.table)}
    wholes |= {"Contrasts": len(changes.table)} if changes else {}
    cuts = [
        f"{name} holds the best {len(tables[name]):,} of {counted(rows, 'row')}."
        for name, rows in wholes.items()
        if len(tables[name]) < rows
    ]
    tables["Legend"] = _texts(("Sheet", "Column", "Meaning"), _legend(tables))
    tables["Methods"] = _texts(("Topic", "Text"), _about(contents, findings, title, cuts))
    write_workbook(tables, path)


def _presentable(table: Table) -> Table:
    """With the description beside the gene, no empty texts, and fewer decimals on show."""
    names = [
        name
        for name, column in table.columns.items()
        if not (isinstance(column, Labels) and len(table) and not any(column.distinct().names))
    ]
    if "PreyGene" in names:
        moved = [name for name in ("Description", "IsKnown") if name in names]
        names = [name for name in names if name not in moved]
        after = names.index("PreyGene") + 1
        names[after:after] = moved
    decimals = {f.name: 2 for f in table.schema.all(*_ROUNDED) if f.better != "low" and not f.unit}
    columns = {name: table.columns[name] for name in names}
    return replace(table, columns=columns, decimals={**decimals, **table.decimals})


def _by_bait(found: Interactions, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    rows = rows[:MOST_ROWS]
    return rows[np.argsort(found.bait.codes[rows], kind="stable")]


def _best_rows(found: Interactions) -> NDArray[np.intp]:
    """In the table's order."""
    if len(found.table) <= MOST_ROWS:
        return np.arange(len(found.table))
    return np.sort(np.lexsort((-found.height[1], ~found.is_hit))[:MOST_ROWS])


def _with_runs(contents: Contents, rows: NDArray[np.intp]) -> Table:
    """The rows with their prey's value in each run; if runs are too many, in the bait's own."""
    found, quality = contents.found, contents.quality
    study, table = quality.study, found.judged.take(rows)
    position = {name: at for at, name in enumerate(study.proteins.ids)}
    protein = np.array([position[name] for name in found.preys.ids])[found.prey.codes[rows]]
    is_counts = study.quantity == "counts"
    value = "spectral count" if is_counts else "intensity"
    unseen = "" if is_counts else " Blank where the run did not see it."
    most = min(MOST_RUN_COLUMNS, MOST_VALUES // max(len(rows), 1))
    columns: list[tuple[Field, Floats]] = []
    if len(study.runs) <= most:
        preys, place_of_prey = np.unique(protein, return_inverse=True)
        by_run = quality.dense(study.cells, preys)
        listed = table.schema.all("values", "controls")
        names = quality.sets.texts()
        for run in np.argsort(quality.sets.codes, kind="stable"):
            kind = "a control" if study.runs.is_control[run] else "a test"
            meaning = f"The prey's {value} in this run, {kind} ({names[run]}), as measured.{unseen}"
            columns.append((Field(study.runs.names[run], meaning), by_run[run, place_of_prey]))
    else:
        own = found.runs_of(study, np.arange(len(found.bait.names)))
        width = max(map(len, own))
        listed = table.schema.all("values") if width <= most else []
        for place in range(width if width <= most else 0):
            run = np.array([runs[place] if place < len(runs) else -1 for runs in own])
            run = run[found.bait.codes[rows]]
            meaning = f"The prey's {value} in the bait's run of this number in the design.{unseen}"
            values = np.where(run >= 0, quality.matrix[run, protein], np.nan)
            columns.append((Field(f"Replicate {place + 1}", meaning), values))
    return _extended(table, [field.name for field in listed], columns, is_counts)


def _extended(
    table: Table, replaced: list[str], columns: list[tuple[Field, Floats]], keeps_zeros: bool
) -> Table:
    kept = {name: column for name, column in table.columns.items() if name not in replaced}
    fields = []
    for field, values in columns:
        name = field.name
        # Excel takes no notice of case in a header.
        while name.casefold() in map(str.casefold, kept):
            name += " (run)"
        kept[name] = values if keeps_zeros else np.where(values > 0, values, np.nan)
        fields.append(replace(field, name=name))
    return replace(table, columns=kept, schema=table.schema.with_fields(fields))


def _design(contents: Contents) -> Table:
    quality = contents.quality
    order, numbers = np.argsort(quality.sets.codes, kind="stable"), np.zeros_like(quality.proteins)
    for runs in members_of(quality.sets):
        numbers[runs] = np.arange(len(runs)) + 1
    sheet = quality.study.runs.as_sheet()
    columns: dict[str, Column] = {
        name: Labels.of(map(contents.scored.private, sheet[name])) for name in sheet
    }
    columns |= {
        "Replicate number": numbers,
        "Proteins seen": quality.proteins,
        "Depth": quality.depths.round(3),
    }
    meanings = (Field(name, _DESIGN.get(name, "As the design sheet gave it.")) for name in columns)
    return Table(columns, schema=Schema(fields=tuple(meanings))).take(order)


def _legend(tables: dict[str, Table]) -> Iterator[tuple[str, str, str]]:
    sheets: dict[tuple[str, str], list[str]] = {}
    for sheet, table in tables.items():
        for name in table.columns:
            field = table.schema.get(name) or Field(name, "A column of the method.")
            method = METHODS[field.method].title if field.method in METHODS else ""
            sheets.setdefault((name, field.meaning + f" ({method})" * bool(method)), []).append(
                sheet
            )
    for (name, meaning), names in sheets.items():
        yield ", ".join(names), name, meaning


def _about(
    contents: Contents, findings: Sequence[Finding], title: str, cuts: list[str]
) -> Iterator[tuple[str, str]]:
    yield "Title", title
    yield "Methods", (paragraph := methods_paragraph(contents))
    for finding in findings:
        yield finding.level.capitalize(), str(finding)
    yield from (("Reading", contents.scored.private(note)) for note in contents.study.notes)
    yield from (
        ("Scoring", contents.scored.private(note))
        for note in contents.notes
        if note not in paragraph
    )
    yield from (("Limit", cut) for cut in cuts)
    yield "Version", f"baitprey {__version__}"
    yield from (("Option", f"{name}: {value}") for name, value in contents.settings.items())
    for name, size, sha256 in contents.scored.checksums:
        yield "Input", f"{name}, {size} bytes, SHA-256 {sha256}"


def _texts(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    return Table(dict(zip(headers, map(Labels.of, zip(*rows, strict=True)), strict=True)))
