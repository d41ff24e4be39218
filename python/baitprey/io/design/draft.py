"""Drafts a design sheet for the user to finish."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from baitprey.io.design.matching import short_names
from baitprey.io.design.plan import Design
from baitprey.io.design.roles import named_as_controls
from baitprey.io.design.sheet import DesignSheet, is_fragpipe_design
from baitprey.io.reading import measure
from baitprey.io.text.sheet import Sheet, Source
from baitprey.model.arrays import Labels, listed
from baitprey.model.runs import Runs
from baitprey.model.table import Table
from baitprey.runtime.wording import some_of

if TYPE_CHECKING:
    import pandas as pd

_REPLICATE = re.compile(r"(?<=.)[-_. ]+((bio)?rep(licate)?|r|run)?[-_. ]?\d{1,3}$", re.IGNORECASE)


def draft_design(
    path: Source,
    *,
    control_baits: str | Sequence[str] = (),
    quantity: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """A design sheet for a table, or for FragPipe's annotation or manifest.

    Baits are suggested from the runs' names. The type stays empty, and the sheet unusable until it
    is filled in, unless the table marks its controls or `control_baits` names them. The other
    options are those of `baitprey.read`.
    """
    return draft_table(path, control_baits, quantity, columns, sheet).to_frame()


def draft_table(
    path: Source,
    control_baits: str | Sequence[str],
    quantity: str | None,
    columns: Mapping[str, str] | None,
    sheet: str | None,
) -> Table:
    design, control_baits = _fragpipe_design(path, sheet), listed(control_baits)
    if design is None:
        table = measure(path, quantity, columns, sheet)
        design = _from_names(table.runs) if table.design is None else table.design
        if table.design is not None and not control_baits:
            design = (
                design.with_controls([], own=True)
                if named_as_controls(design.runs.baits, True)
                else design
            )
    if control_baits:
        design = design.with_controls(control_baits)
    runs, notes = design.runs, list(design.notes)
    types = np.where(runs.is_control, "C", "T") if design.marked else [""] * len(runs)
    if not design.marked:
        likely = some_of(named_as_controls(runs.baits, False))
        notes.append(
            "Fill in the type of each run: T for test, C for control."
            + (f" By name, {likely} may be controls." if likely else "")
        )
    texts: dict[str, Iterable[str]] = {
        "run": short_names(runs.names.tolist()),
        "bait": runs.baits,
        "type": map(str, types),
        "gene": runs.genes,
    }
    return Table({name: Labels.of(column) for name, column in texts.items()}, tuple(notes))


def _fragpipe_design(path: Source, tab: str | None) -> Design | None:
    if not hasattr(path, "iloc") and (Path(path).is_dir() or str(path).lower().endswith(".h5ad")):
        return None
    sheet = Sheet.open(path, tab=tab)
    if not is_fragpipe_design(sheet):
        return None
    annotation = DesignSheet(sheet)
    return annotation.design(annotation.run_columns[0].names.tolist(), sheet.name)


def _from_names(runs: list[str]) -> Design:
    baits = [_REPLICATE.sub("", name) for name in short_names(runs)]
    note = "The baits are guessed from the runs' names; replicates must share one. Check them."
    return Design(Runs.of(runs, baits, [False] * len(runs)), marked=False, notes=[note])
