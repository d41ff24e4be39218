"""Drafts a design sheet for the user to finish."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from baitprey.io.design.conditions import BASELINE
from baitprey.io.design.endings import without_replicate_endings
from baitprey.io.design.matching import short_names
from baitprey.io.design.names import baits_and_conditions
from baitprey.io.design.plan import Design
from baitprey.io.design.roles import is_usual_control, named_as_controls
from baitprey.io.design.sheet import DesignSheet, is_programs_design
from baitprey.io.reading import measure, request_of
from baitprey.io.text.files import as_path
from baitprey.io.text.sheet import Sheet, Source
from baitprey.model.arrays import Labels, as_names, listed
from baitprey.model.baits import parts
from baitprey.model.runs import Runs
from baitprey.model.table import Table
from baitprey.runtime.wording import counted, some_of

if TYPE_CHECKING:
    import pandas as pd


def draft_design(
    path: Source,
    *,
    control_baits: str | Sequence[str] = (),
    quantity: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """A design sheet for a table, for FragPipe's annotation or manifest, or for an SDRF.

    Baits and conditions are suggested from the runs' names. The type stays empty, and the sheet
    unusable until it is filled in, unless the table marks its controls or `control_baits` names
    them. The other options are those of `baitprey.read`.
    """
    return draft_table(path, control_baits, quantity, columns, sheet).to_frame()


def draft_table(
    path: Source,
    control_baits: str | Sequence[str],
    quantity: str | None,
    columns: Mapping[str, str] | None,
    sheet: str | None,
) -> Table:
    controls = listed(control_baits)
    if listing := _programs_sheet(path, sheet):
        names = list(dict.fromkeys(listing.listed_runs))
        has_baits = listing.entries.has("bait")
        design = listing.design(names, listing.sheet.name) if has_baits else _guessed(names, ())
    else:
        table = measure(path, request_of(None, quantity, columns, sheet))
        genes = {part.casefold() for gene in table.proteins.genes for part in parts(gene)}
        design = (table.design or _guessed(table.runs, genes, table.batches)).with_batches(
            table.batches
        )
        if table.design and not controls and named_as_controls(design.runs.baits, True):
            design = design.with_controls([], own=True)
    return _as_table(_with_controls(design, controls) if controls else design)


def _programs_sheet(path: Source, tab: str | None) -> DesignSheet | None:
    if not hasattr(path, "iloc") and _holds_no_sheet(as_path(path)):
        return None
    sheet = Sheet.open(path, tab=tab)
    return DesignSheet(sheet) if is_programs_design(sheet) else None


def _holds_no_sheet(path: Path) -> bool:
    """A pipe can be read only once, and a report in Parquet is too long to be read twice."""
    return not path.is_file() or path.suffix.lower() in (".h5ad", ".parquet")


def _guessed(names: list[str], genes: Collection[str], batches: list[str] | None = None) -> Design:
    # A channel's name ends in its plex, which is neither a condition nor a replicate.
    plexed = zip(short_names(names), batches or [""] * len(names), strict=True)
    bare = [name.removesuffix(batch).rstrip(" ._") or name for name, batch in plexed]
    baits, conditions = baits_and_conditions(bare, genes)
    sizes = Counter(zip(baits, conditions, strict=True))
    single = [" ".join(key).strip() for key, size in sizes.items() if size == 1]
    if len(single) == len(names):
        notes = [
            "Found no replicates in the runs' names, so each run stands alone. Give replicates "
            "the same bait."
        ]
    elif len(sizes) == 1:
        notes = ["The runs' names do not tell the baits apart. Fill in each run's bait."]
    else:
        found = counted(len(set(baits)), "bait")
        if named := dict.fromkeys(filter(None, conditions)):
            found += f" and {counted(len(named), 'condition')} ({some_of(named)})"
        notes = [f"Guessed {found} from the runs' names; replicates must share them. Check them."]
        notes += [f"Found no replicates of {some_of(single)}."] * bool(single)
    runs = Runs.of(names, baits, [False] * len(names), conditions=conditions)
    return Design(runs, marked=False, notes=notes)


def _with_controls(design: Design, wanted: list[str]) -> Design:
    """The user cannot know the guessed baits yet, so a run's name without its number will do."""
    runs = design.runs
    names = [name.casefold() for name in short_names(runs.names.tolist())]
    spellings = list(zip(names, without_replicate_endings(names), strict=True))
    by_name = {name.casefold() for name in wanted} - {bait.casefold() for bait in runs.baits}
    by_name &= {name for both in spellings for name in both}
    named = np.array([not by_name.isdisjoint(both) for both in spellings])
    design = replace(design, runs=replace(runs, is_control=runs.is_control | named), marked=True)
    return design.with_controls([name for name in wanted if name.casefold() not in by_name])


def _as_table(design: Design) -> Table:
    runs, notes = design.runs, list(design.notes)
    names = as_names(short_names(runs.names.tolist()))
    sheet = replace(runs, names=names, others={}).as_sheet()
    sheet.setdefault("gene", runs.genes)
    if design.samples is not None and any(design.samples):
        sheet["sample"] = design.samples
    if not design.marked:
        sheet["type"] = as_names([""] * len(runs))
        likely = some_of(filter(is_usual_control, dict.fromkeys(runs.baits)))
        notes.append(
            "Fill in the type of each run: T for test, C for control."
            + (f" By name, {likely} may be controls." if likely else "")
        )
    table = Table({header: Labels.of(column) for header, column in sheet.items()}, tuple(notes))
    # Contrasts are against the sheet's first condition.
    is_baseline = np.array([c == "none" or bool(BASELINE.fullmatch(c)) for c in runs.conditions])
    first = np.argmax(runs.conditions != "")
    return table if is_baseline[first] else table.take(np.argsort(~is_baseline, kind="stable"))
