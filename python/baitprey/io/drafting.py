"""Drafts a design sheet for the user to finish."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from baitprey.io.design.matching import short_names
from baitprey.io.design.names import BASELINE
from baitprey.io.design.plan import Design, gene_words, guessed_design
from baitprey.io.design.roles import likely_controls, named_as_controls
from baitprey.io.design.sheet import DesignSheet, is_programs_design
from baitprey.io.layouts.measurements import Measurements, Request
from baitprey.io.reading import measure
from baitprey.io.text import Sheet, Source, as_path, is_number, open_sheets
from baitprey.model import Labels, Table, as_names
from baitprey.model.arrays import listed
from baitprey.runtime import BaitpreyError, Note, some_of

if TYPE_CHECKING:
    import pandas as pd

_UNTREATED = re.compile(rf"(?i){BASELINE.pattern}|none|ut|wt|ctrl|control|mock")


@dataclass(frozen=True)
class Draft:
    table: Table
    """A row for every run. The note that asks for the types has the field ``controls``."""
    likely_controls: list[str]
    """The runs that are named like controls, where nothing marks any."""
    unlisted: list[str]
    """The runs that the user's sheet lacks. Their baits are guessed."""
    measurements: Measurements | None
    """None if the draft was made from a program's sheet alone."""
    places: list[int]
    """Where each row's run stands in the measurements."""


def draft_design(
    path: Source,
    *,
    control_baits: str | Sequence[str] = (),
    quantity: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Draft a design sheet, with baits and conditions suggested from the runs' names.

    Args:
        path: A table of measurements, FragPipe's annotation or manifest, or an SDRF.
        control_baits: The baits whose runs are controls.
        quantity: As for `baitprey.read`.
        columns: As for `baitprey.read`.
        sheet: As for `baitprey.read`.

    Returns:
        A row for each run. The type stays empty, and the sheet unusable until it is filled in,
        unless the table or `control_baits` marks the controls.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"gene": ["KIN"], "KIN_1": 9, "KIN_2": 7, "GFP_1": 1})
    >>> draft_design(table, control_baits="GFP").type.tolist()
    ['T', 'T', 'C']
    """
    made = draft(path, control_baits=control_baits, quantity=quantity, columns=columns, sheet=sheet)
    return made.table.to_frame()


def draft(
    path: Source, design: Source | None = None, *, control_baits: Any = (), **options: Any
) -> Draft:
    """What is known of each run from the user's `design`, else from the table, else by its name."""
    table, genes, unlisted = None, set[str](), list[str]()
    opened = next(_sheets(path, options.get("sheet")), None) if design is None else None
    if opened and is_programs_design(opened):
        listing = DesignSheet(opened)
        names = list(dict.fromkeys(listing.listed_runs))
        has_baits = listing.entries.has("bait")
        plan = listing.design(names, opened.name) if has_baits else guessed_design(names)
    else:
        request = Request.of(design, **options)
        table = measure(path, request)
        genes = gene_words(table.proteins.genes)
        plan = guessed_design(table.runs, genes, table.batches)
        if request.design:
            given = request.design.design(table.runs, table.name, table.run_of)
            # Named by their whole headers, the runs go on choosing the quantity.
            spelled = request.design.matches(table.runs, table.run_of)[0].names
            given = replace(given, runs=replace(given.runs, names=spelled))
            plan, unlisted = _completed(given.with_batches(table.batches), plan)
        elif table.design and _says_more(table.design, plan):
            plan = table.design.with_batches(table.batches)
            if not control_baits and named_as_controls(plan.runs.baits, letter=True):
                plan = plan.with_controls([], own=True)
    if controls := listed(control_baits):
        plan = plan.with_controls(controls)
    runs = replace(plan.runs, names=as_names(short_names(plan.runs.names.tolist())))
    cells = (replace(runs, others={}) if design is None else runs).as_sheet()
    cells.setdefault("gene", runs.genes)
    if plan.samples is not None and any(plan.samples):
        cells["sample"] = plan.samples
    notes, likely = list(plan.notes), []
    if not plan.marked:
        cells["type"] = as_names([""] * len(runs))
        likely = likely_controls(runs.baits, lambda word: word.casefold() in genes)
        text = "Fill in the type of each run: T for test, C for control."
        text += f" By name, {some_of(likely)} may be controls." * bool(likely)
        notes.append(Note(text, "guess", controls=tuple(likely)))
    rows = Table({header: Labels.of(column) for header, column in cells.items()}, tuple(notes))
    # Contrasts are against the sheet's first condition.
    is_later = [not _UNTREATED.fullmatch(condition) for condition in runs.conditions]
    is_sorted = design is not None or not is_later[np.argmax(runs.conditions != "")]
    order = np.arange(len(runs)) if is_sorted else np.argsort(is_later, kind="stable")
    places = np.array(plan.places or range(len(runs)))[order].tolist()
    suggested = [run for run, bait in zip(runs.names, runs.baits, strict=True) if bait in likely]
    return Draft(rows.take(order), suggested, unlisted, table, places)


def is_design_sheet(path: Source) -> bool:
    """Whether a file lists runs, and no measurements. Only its first rows are judged."""
    try:
        return {is_programs_design(s) or _lists_runs(s) for s in _sheets(path, None)} == {True}
    except BaitpreyError:
        return False


def _lists_runs(sheet: Sheet) -> bool:
    cells = [cell for row in sheet.head for cell in row.cells if cell]
    entries = DesignSheet(sheet).entries
    has_each_once = any(len(c.names) == len(c) for c in entries.runs or entries.columns.values())
    return has_each_once and 3 * sum(map(is_number, cells)) <= len(cells)


def _sheets(source: Source, tab: str | None) -> Iterator[Sheet]:
    """A pipe can be read only once, and a report in Parquet is too long to be read twice."""
    path = None if hasattr(source, "iloc") else as_path(source)
    if path is None or (path.is_file() and path.suffix.lower() not in (".h5ad", ".parquet")):
        yield from open_sheets(source, "", tab)


def _says_more(own: Design, guess: Design) -> bool:
    """Programs fill in a placeholder, or each run's own name, where the user named no baits."""
    sizes = np.unique(own.runs.baits, return_counts=True)[1]
    is_split = 2 * (sizes == 1).sum() > len(own.runs) and len(set(guess.runs.baits)) < len(sizes)
    is_echo = all(bait in run for bait, run in zip(own.runs.baits, own.runs.names, strict=True))
    return own.marked or not ("Not Defined" in own.runs.baits or (is_split and is_echo))


def _completed(given: Design, guess: Design) -> tuple[Design, list[str]]:
    """A sheet's design followed by the guess for the runs that it lacks, and their names."""
    places = given.places or []
    others = np.delete(np.arange(len(guess.runs)), places).tolist()
    rest = replace(guess.runs[others], names=as_names(short_names([*guess.runs.names[others]])))
    samples = None if given.samples is None else as_names([*given.samples, *[""] * len(rest)])
    whole = replace(given, runs=given.runs.followed_by(rest), samples=samples)
    return replace(whole, places=places + others), rest.names.tolist()
