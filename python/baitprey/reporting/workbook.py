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
from baitprey.analysis.checks.quality import Quality
from baitprey.analysis.contents import Contents
from baitprey.analysis.evidence import Evidence
from baitprey.analysis.interactions import Interactions
from baitprey.io.output.workbook import EXCEL_COLUMNS, EXCEL_ROWS, to_xlsx
from baitprey.model.arrays import Labels
from baitprey.model.schema import BAIT_PREY, Field, Schema
from baitprey.model.table import Column, Table
from baitprey.reporting.paragraph import methods_paragraph
from baitprey.runtime.progress import Job
from baitprey.runtime.wording import counted
from baitprey.scores.joined import beside
from baitprey.scores.methods import METHODS

# Journals take files of 20 to 30 MB, and a cell comes to about 8 bytes.
MOST_ROWS = 50_000
MOST_VALUES = 1_100_000

_DESIGN = {
    "run": "The run's name.",
    "bait": "The bait, or the kind of control.",
    "type": "T for a test run, and C for a negative control.",
    "condition": "The condition. Runs with the same bait and condition are replicates.",
    "batch": "The batch, which contrasts allow for.",
    "gene": "The bait's protein.",
    "group": "The group of controls.",
    "Proteins seen": "How many proteins have a value.",
    "Depth": "The amount of the common background, over that of the middle run.",
}


def write(contents: Contents, findings: Sequence[Finding], title: str, path: Path) -> None:
    found, changes, quality = contents.found, contents.changes, contents.quality
    cuts = list[str]()

    def rows_of(scores: Interactions, sheets: tuple[str, str], command: str) -> list[Any]:
        hits, best = scores.hits_by_bait[: EXCEL_ROWS - 1], _best_rows(scores)
        wholes = scores.is_hit.sum(), len(scores.table)
        cuts.extend(
            f"{name} holds the best {len(rows):,} of {counted(whole, 'row')}; "
            f"baitprey {command} writes them all."
            for name, rows, whole in zip(sheets, (hits, best), wholes, strict=True)
            if len(rows) < whole
        )
        return [Evidence(scores, rows, quality) for rows in (hits, best)]

    hits, scores = rows_of(found, ("Hits", "All scores"), "score")
    sheets: dict[str, Table | None] = {}
    sheets["Hits"], everything = _with_companion(contents, [hits.table(), scores.table()])
    if contents.scored.companion is not contents.scored.scoring.unasked:
        cuts.append("SAINTexpress's scores of so large a study are left to baitprey score.")
    if changes:
        changed, contrasts = rows_of(changes, ("Changes", "Contrasts"), "contrast")
        sheets["Changes"] = changed.table()
    sheets["Gene sets"] = contents.gene_sets
    sheets["Complexes"] = contents.scored.pairs_and_complexes[1]
    sheets["All scores"] = everything
    width = len(quality.study.runs) * len(quality.measured)
    seen = np.flatnonzero(np.bincount(quality.seen.protein))
    if width > EXCEL_COLUMNS - 100 or width * min(len(seen), len(everything)) > MOST_VALUES:
        cuts.append("The runs' own values are too many for a supplement, and are left out.")
    elif width * len(everything) <= MOST_VALUES // 2 or len(seen) > len(everything):
        sheets["All scores"] = _with_runs(everything, quality, scores.protein)
    else:
        sheets["Values"] = _with_runs(_proteins(quality, seen), quality, seen)
    if changes:
        sheets["Contrasts"] = contrasts.table()
    sheets["Design"] = _design(contents)
    tables = {name: _tidy(table, name) for name, table in sheets.items() if table}
    tables["Legend"] = _texts(("Sheet", "Column", "Meaning"), _legend(tables))
    tables["Methods"] = _texts(("Topic", "Text"), _about(contents, findings, title, cuts))
    with Job("Writing the supplement") as job:
        to_xlsx(tables, path, job)


def _best_rows(found: Interactions) -> NDArray[np.intp]:
    """In the table's order."""
    if len(found.table) <= MOST_ROWS:
        return np.arange(len(found.table))
    heights = np.nan_to_num(found.height[1]) * (found.is_contrast | (found.fold_change > 1))
    return np.sort(np.argpartition(-heights - 1e6 * found.is_hit, MOST_ROWS)[:MOST_ROWS])


def _with_companion(contents: Contents, tables: list[Table]) -> list[Table]:
    """Reviewers ask for SAINTexpress, so its score and its error rate stand beside ours."""
    scored = contents.scored
    if scored.companion is None:
        return tables
    other = scored.scoring.table_of(scored.companion, contents.study)
    return beside(tables, other, [other.schema.all(role)[0] for role in ("score", "rate")])


def _tidy(table: Table, sheet: str) -> Table:
    """Without columns that say nothing, and with the longest texts last."""
    idle = {"Hits": ["IsHit"], "Changes": ["IsPartner", "IsChanged"]}.get(sheet, ["UniProt"])
    names = [
        name
        for name, column in table.printable().columns.items()
        if name not in idle and (not isinstance(column, Labels) or any(column.distinct().names))
    ]
    names.sort(key=lambda name: name in ("KnownFrom", "Description", "UniProt"))
    return replace(table, columns={name: table.columns[name] for name in names})


def _proteins(quality: Quality, rows: NDArray[np.intp]) -> Table:
    proteins = quality.study.proteins
    columns = {"PreyGene": Labels(rows, proteins.genes), "Prey": Labels(rows, proteins.ids)}
    return Table(columns).described_by(BAIT_PREY)


def _with_runs(table: Table, quality: Quality, protein: NDArray[np.intp]) -> Table:
    """The rows with their protein's value in each run."""
    runs, sets = quality.study.runs, quality.sets.texts()
    preys, place = np.unique(protein, return_inverse=True)
    columns, fields = dict(table.columns), []
    # Excel takes no notice of case in a header.
    taken = set(map(str.casefold, columns))
    for number, (quantity, cells) in enumerate(quality.measured.items()):
        values, what = quality.dense(cells, preys), "spectral count"
        if quantity != "counts":
            values[values == 0], what = np.nan, "intensity, if it was seen,"
        for run in np.argsort(quality.sets.codes, kind="stable"):
            name = runs.names[run] + " intensity" * number
            while name.casefold() in taken:
                name += " (run)"
            taken.add(name.casefold())
            kind = "a control" if runs.is_control[run] else "a pull-down"
            fields.append(Field(name, f"The prey's {what} in this run, {kind} ({sets[run]})."))
            columns[name] = values[run, place]
    return replace(table, columns=columns, schema=table.schema.with_fields(fields))


def _design(contents: Contents) -> Table:
    quality, columns = contents.quality, dict[str, Column]()
    for name, texts in quality.study.runs.as_sheet().items():
        columns[name] = Labels.of(map(contents.scored.private, texts))
    columns |= {"Proteins seen": quality.proteins, "Depth": quality.depths.round(3)}
    meanings = (Field(name, _DESIGN.get(name, "As the design sheet gave it.")) for name in columns)
    order = np.argsort(quality.sets.codes, kind="stable")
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
    yield from (("Result", f"{line}.") for line in contents.summary)
    yield "Methods", (paragraph := methods_paragraph(contents))
    for finding in findings:
        yield finding.level.capitalize(), str(finding)
    notes = map(contents.scored.private, contents.notes)
    yield from (("Note", note) for note in notes if note[1:] not in paragraph)
    yield from (("Limit", cut) for cut in cuts)
    yield "Version", f"baitprey {__version__}"
    yield from (("Option", f"{name}: {value}") for name, value in contents.settings.items())
    for name, size, sha256 in contents.scored.checksums:
        yield "Input", f"{name}, {size} bytes, SHA-256 {sha256}"


def _texts(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    return Table(dict(zip(headers, map(Labels.of, zip(*rows, strict=True)), strict=True)))
