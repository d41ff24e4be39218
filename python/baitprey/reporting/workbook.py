"""The supplement: a workbook with the results, the design, a legend and the methods."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from baitprey.analysis.checks.quality import Quality
from baitprey.analysis.contents import Contents
from baitprey.analysis.evidence import Evidence
from baitprey.analysis.findings import findings
from baitprey.analysis.interactions import Interactions
from baitprey.io.output.workbook import EXCEL_COLUMNS, EXCEL_ROWS, to_xlsx
from baitprey.model import Column, Field, Labels, Schema, Table
from baitprey.model.schema import BAIT_PREY
from baitprey.reporting.paragraph import methods_paragraph
from baitprey.runtime import Job, counted
from baitprey.scores.methods import METHODS
from baitprey.scores.scoring import beside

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


def write(contents: Contents, title: str, path: Path) -> None:
    scored, quality, cuts = contents.scored, contents.quality, list[str]()
    # Reviewers ask for SAINTexpress, so its score and its error rate stand beside ours.
    companion = None if scored.is_huge else scored.scoring.unasked
    with nullcontext() if scored.is_huge else scored.finding_complexes():
        checks = [(finding.level.capitalize(), str(finding)) for finding in findings(contents)]
        other = scored.scoring.table_of(companion, contents.study) if companion else None
        hits, scores = _sheets(contents.found, other, ("Hits", "All scores", "score"), cuts)
        changed = contrasts = values = None
        if contents.compared:
            names = "Changes", "Contrasts", "contrast"
            changed, contrasts = _sheets(contents.compared, None, names, cuts)
    complexes = None if scored.is_huge else scored.pairs_and_complexes[1]
    if scored.is_huge:
        cuts.append(
            "So large a study's complexes are left to baitprey complexes, and the scores of "
            "SAINTexpress to baitprey score."
        )
    width, seen = len(quality.order) * len(quality.measured), np.flatnonzero(quality.runs_with)
    if width > EXCEL_COLUMNS - 100 or width * min(len(seen), len(scores)) > MOST_VALUES:
        cuts.append("The runs' own values are too many for a supplement, and are left out.")
    elif width * len(scores) <= MOST_VALUES // 2 or len(seen) > len(scores):
        scores = _with_runs(scores, quality)
    else:
        genes, ids = quality.study.proteins.genes, quality.study.proteins.ids
        proteins = Table({"PreyGene": Labels(seen, genes), "Prey": Labels(seen, ids)})
        values = _with_runs(proteins.described_by(BAIT_PREY), quality)
    sheets = {"Hits": hits, "Changes": changed, "Gene sets": contents.gene_sets}
    sheets |= {"Complexes": complexes, "All scores": scores, "Values": values}
    sheets |= {"Contrasts": contrasts, "Design": _design(contents)}
    tables = {name: _tidy(table, name) for name, table in sheets.items() if table}
    tables["Legend"] = _texts(("Sheet", "Column", "Meaning"), _legend(tables))
    paragraph = methods_paragraph(contents, complexes, other=companion)
    notes = [note for note in map(scored.private, contents.notes) if note[1:] not in paragraph]
    about = [
        ("Title", title),
        *(("Result", f"{line}.") for line in contents.summary),
        ("Methods", paragraph),
        *checks,
        *(("Note", note) for note in notes),
        *(("Limit", cut) for cut in cuts),
        *(("Option", f"{name}: {value}") for name, value in contents.settings.items()),
        *(("Input", line) for line in scored.checksums),
    ]
    tables["Methods"] = _texts(("Topic", "Text"), about)
    with Job("Writing the supplement") as job:
        to_xlsx(tables, path, job)


def _sheets(
    found: Interactions, other: Table | None, names: tuple[str, str, str], cuts: list[str]
) -> tuple[Table, Table]:
    """The hits and the best rows. `names` are theirs, and that of the command for the rest."""
    hits = found.hits_by_bait[: EXCEL_ROWS - 1]
    best = np.sort(found.best_first(np.arange(len(found.table)), MOST_ROWS))
    wholes = found.is_hit.sum(), len(found.table)
    cuts += (
        f"{name} holds the best {len(rows):,} of {counted(whole, 'row')}; "
        f"baitprey {names[2]} writes them all."
        for name, rows, whole in zip(names, (hits, best), wholes, strict=False)
        if len(rows) < whole
    )
    table = Evidence(found, np.append(hits, best)).table()
    if other is not None:
        table = beside(table, other, [other.schema.all(role)[0] for role in ("score", "rate")])
    return table.take(slice(len(hits))), table.take(slice(len(hits), None))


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


def _with_runs(table: Table, quality: Quality) -> Table:
    """The rows with their protein's value in each run."""
    runs, sets = quality.study.runs, quality.sets.texts()
    preys, place = np.unique(table.labels("Prey").codes, return_inverse=True)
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
            meaning = f"{method}: " * bool(method) + field.meaning
            sheets.setdefault((name, meaning), []).append(sheet)
    for (name, meaning), names in sheets.items():
        yield ", ".join(names), name, meaning


def _texts(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    return Table(dict(zip(headers, map(Labels.of, zip(*rows, strict=True)), strict=True)))
