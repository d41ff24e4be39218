"""Makes a study of measurements and a design: picks runs, drops proteins, merges samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.io.design.matching import short_names
from baitprey.io.design.plan import Design
from baitprey.io.design.samples import merge_samples
from baitprey.io.design.sheet import DesignSheet
from baitprey.io.layouts.identities import tagged
from baitprey.io.layouts.measurements import Measurements, positions
from baitprey.io.layouts.quantity import judge
from baitprey.model.arrays import as_names
from baitprey.model.baits import ProteinFinder
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.model.study import Study
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.notes import Note
from baitprey.runtime.wording import counted, some_of

_ENOUGH_SEEN = 10


@dataclass(frozen=True)
class Choices:
    control_baits: Sequence[str] = ()
    skip_unlisted: bool = False
    keep_contaminants: bool = False
    keep_decoys: bool = False
    is_borrowed: bool = False
    """Whether they were made for another table, whose control baits this one need not have."""

    def applied_to(self, design: Design, own: bool) -> Design:
        known = {bait.casefold() for bait in design.runs.baits}
        baits = [b for b in self.control_baits if b.casefold() in known or not self.is_borrowed]
        return design.with_controls(baits, own)


def assemble(table: Measurements, sheet: DesignSheet | None, choices: Choices) -> Study:
    design = _design(table, sheet, choices).with_batches(table.batches)
    notes = table.notes + design.notes
    run_at = _place_runs(table, design, sheet, choices, notes)
    kept = _kept_proteins(table, design.runs, choices, notes)
    protein_at = positions(np.flatnonzero(kept), len(kept))
    used = np.flatnonzero((run_at >= 0).take(table.cells.run) & kept.take(table.cells.protein))
    cells = table.cells if len(used) == len(table.cells) else table.cells[used]
    values, quantity, judged = judge(cells.value, table.quantity, table.name)
    locate = table.locate
    study = Study(
        design.runs,
        table.proteins[kept],
        Cells(
            run_at.astype(np.uint32).take(cells.run),
            protein_at.astype(np.uint32).take(cells.protein),
            values,
        ),
        quantity,
        (*notes, *judged),
        table.sources + (sheet.sheet.sources if sheet else ()),
        table.program,
        locate=locate and (lambda cell: locate(used[cell])),
    )
    beside: dict[str, Any] = {}
    for kind, other in table.beside.items():
        other = other.moved(run_at, protein_at)
        if fault := _fault_of(other, study, table.name):
            note = Note(f"Left out the {kind}. {fault}", "warning" if len(other) else "read")
            study = study.with_runs(study.runs, note)
        elif design.samples is None:
            beside[kind] = other
        else:
            beside[kind] = merge_samples(
                study.with_cells(other, "intensities"), design.samples
            ).cells
    merged = study if design.samples is None else merge_samples(study, design.samples)
    return replace(merged, **beside) if beside else merged


def _fault_of(other: Cells, study: Study, name: str) -> str:
    """Why a further quantity cannot stand beside the study's own, if it cannot."""
    if not len(other):
        return "They are all zero or missing."
    if not (other.value.min() > 0 and other.value.max() < np.inf):
        return "Some are negative or not finite."
    has_none = np.bincount(other.run, minlength=len(study.runs)) == 0
    if len(lacking := study.runs.names[has_none & (study.proteins_seen >= _ENOUGH_SEEN)]):
        return f"There are none for {some_of(lacking)}."
    try:
        looks_like_counts = judge(other.value, "intensities", name).notes
    except BaitpreyError:
        return "They look like logarithms, or are too large."
    return "They look like counts." if looks_like_counts else ""


def _design(table: Measurements, sheet: DesignSheet | None, choices: Choices) -> Design:
    if sheet is not None:
        return choices.applied_to(sheet.design(table.runs, table.name, table.run_of), own=False)
    if table.design is None:
        raise BaitpreyError(
            f"{table.name} does not say which bait each run has, nor which runs are controls. "
            "Draft a design sheet with `baitprey design INPUT -o design.tsv`, fill it in, and give "
            "it as --design (in Python, design=). The runs were taken to be "
            f"{some_of(short_names(table.runs), 8)}; if they are not, name the columns, as in "
            "--column prey=NAME."
        )
    return choices.applied_to(table.design, own=True)


def _place_runs(
    table: Measurements,
    design: Design,
    sheet: DesignSheet | None,
    choices: Choices,
    notes: list[str],
) -> NDArray[np.int64]:
    """Each of the table's runs' place in the design, or -1."""
    places = positions(design.places or range(len(table.runs)), len(table.runs))
    has_values = np.bincount(table.cells.run[table.cells.value != 0], minlength=len(places)) > 0
    if (places >= 0).all() and has_values.all():
        return places
    names = as_names(short_names(table.runs))
    unlisted, empty = names[places < 0], names[(places >= 0) & ~has_values]
    if sheet is not None and len(unlisted):
        if len(filled := names[(places < 0) & has_values]) and not choices.skip_unlisted:
            raise sheet.sheet.error(
                f"it does not list {counted(len(filled), 'run')} of {table.name}: "
                f"{some_of(filled, 10)}. Add a row for each, controls too, or leave them out with "
                "--skip-unlisted (in Python, skip_unlisted=True)."
            )
        runs = f"{counted(len(unlisted), 'run')} of {table.name}"
        notes.append(f"Skipped {runs} that the design does not list: {some_of(unlisted)}.")
    if len(empty):
        notes.append(f"{counted(len(empty), 'run')} without any value: {some_of(empty)}.")
    return places


def _kept_proteins(
    table: Measurements, runs: Runs, choices: Choices, notes: list[str]
) -> NDArray[np.bool_]:
    decoys = table.is_decoy & (not choices.keep_decoys)
    contaminants = table.is_contaminant & ~table.is_decoy & (not choices.keep_contaminants)
    if not (decoys | contaminants).any():
        return ~decoys
    own = _baits_among(table.proteins, runs, decoys | contaminants)
    if len(spared := table.proteins.genes[own & (contaminants | decoys)]):
        notes.append(f"Kept {some_of(spared)}: flagged to be dropped, but a bait's own protein.")
    notes.append(
        f"Dropped {counted(int((decoys & ~own).sum()), 'decoy')} (or matches only by site) and "
        f"{counted(int((contaminants & ~own).sum()), 'contaminant')}."
    )
    kept: NDArray[np.bool_] = own | ~(decoys | contaminants)
    if not kept.any():
        raise BaitpreyError(
            f"Every protein of {table.name} is marked as a contaminant or a decoy. "
            "--keep-contaminants and --keep-decoys (in Python, keep_contaminants=True) keep them."
        )
    return kept


def _baits_among(proteins: Proteins, runs: Runs, flagged: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A bait can be a keratin, or be identified only by a modified site; it cannot be reversed."""
    baits = set(np.where(runs.genes == "", runs.baits, runs.genes)[~runs.is_control])

    def found_in(candidates: NDArray[np.intp]) -> NDArray[np.intp]:
        real = candidates[~tagged(proteins.ids[candidates])[0]]
        finder = ProteinFinder(proteins.ids[real].tolist(), proteins.genes[real].tolist())
        return real[[protein for bait in baits for protein in finder.find(bait).proteins]]

    own = np.zeros(len(proteins), bool)
    # The few flagged proteins rarely hold a match. If they do, another may still match better.
    if len(found_in(np.flatnonzero(flagged))):
        own[found_in(np.arange(len(proteins)))] = True
    return own
