"""Adds controls from outside the study, such as a CRAPome matrix, and says how well they fit."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.io.assembly import Choices, assemble
from baitprey.io.design.plan import Design
from baitprey.io.layouts.measurements import Measurements, positions
from baitprey.io.layouts.quantity import LARGEST_LOG2
from baitprey.model.baits import ProteinFinder, parts
from baitprey.model.cells import Cells, largest_of_each
from baitprey.model.groups import expand
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.model.study import Study
from baitprey.runtime.errors import BaitpreyError, warn
from baitprey.runtime.notes import Note
from baitprey.runtime.wording import counted, some_of

_LEAST_SHARED = 0.1
_DEPTH_FACTOR = 3
_OTHER_SCALE = 1000


def add_controls(study: Study, table: Measurements, choices: Choices) -> Study:
    outside = _control_runs(table, choices)
    if outside.quantity != study.quantity:
        raise BaitpreyError(
            f"{table.name} holds {outside.quantity}, but the study holds {study.quantity}. "
            "Controls must be of the same kind."
        )
    targets = _targets(study.proteins, outside.proteins)
    shared = np.zeros(len(study.proteins), bool)
    shared[[protein for proteins in targets for protein in proteins]] = True
    if shared.sum() < _LEAST_SHARED * min(len(study.proteins), len(outside.proteins)):
        raise BaitpreyError(
            f"Only {counted(int(shared.sum()), 'protein')} of {table.name} "
            f"({some_of(outside.proteins.ids, 3)}) match the study's by id "
            f"({some_of(study.proteins.ids, 3)}) or gene. Use controls with the same kind of names."
        )
    # The controls' other proteins come along, so that each run keeps its total.
    new = [at for at, proteins in enumerate(targets) if not proteins]
    places = positions(new, len(targets)) + len(study.proteins)
    targets = [
        proteins or [place] for proteins, place in zip(targets, places.tolist(), strict=True)
    ]
    taken = set(study.runs.names)
    names = [f"{name} ({table.name})" if name in taken else name for name in outside.runs.names]
    runs = Runs.of(names, outside.runs.baits, outside.runs.is_control)
    intensities, notes = None, []
    if study.intensities is not None and outside.intensities is not None:
        moved = _moved(outside.intensities, targets, len(study.runs))
        intensities = study.intensities.followed_by(moved)
    elif study.intensities is not None:
        notes.append(Note(f"Left out the intensities, since {table.name} has only counts."))
    return replace(
        study,
        intensities=intensities,
        runs=study.runs.followed_by(runs),
        proteins=study.proteins.followed_by(outside.proteins[new]),
        listed=study.listed.followed_by(_moved(outside.cells, targets, len(study.runs))),
        reading_notes=(
            *study.reading_notes,
            *outside.reading_notes,
            _fit(study, outside, shared, table.name),
            *notes,
        ),
        sources=study.sources + table.sources,
    )


def _control_runs(table: Measurements, choices: Choices) -> Study:
    """All the table's runs, unless it tells controls from tests, or has a bait named as one."""
    wanted = np.arange(len(table.runs))
    choices = replace(choices, is_borrowed=True)
    if table.design and (marked := choices.applied_to(table.design, True).runs.is_control).any():
        wanted = wanted[marked]
    if table.quantity == "log2" and table.cells.value.max(initial=0) > LARGEST_LOG2:
        table = replace(table, quantity="intensities")
    # A study needs a test run, so the runs are assembled as tests.
    runs = Runs.of(table.runs, ["outside control"] * len(table.runs), [False] * len(table.runs))
    choices = replace(choices, control_baits=())
    study = assemble(replace(table, design=Design(runs, marked=True)), None, choices)
    study = study.select_runs(wanted)
    return study.with_runs(replace(study.runs, is_control=np.ones(len(wanted), bool)))


def _targets(ours: Proteins, theirs: Proteins) -> list[list[int]]:
    """For each outside protein, those of the study that it stands for: by id, else by gene."""
    finder = ProteinFinder(theirs.ids.tolist(), theirs.genes.tolist())
    targets: list[list[int]] = [[] for _ in range(len(theirs))]
    for protein, (name, gene) in enumerate(zip(ours.ids, ours.genes, strict=True)):
        found = map(finder.named, (name, *parts(name), gene, *parts(gene)))
        for match in next(filter(None, found), []):
            targets[match].append(protein)
    return targets


def _moved(cells: Cells, targets: list[list[int]], first_run: int) -> Cells:
    """Where several outside proteins stand for one of the study's, the largest value counts."""
    rows, protein = expand(cells.protein, targets)
    return largest_of_each(Cells.of(cells.run[rows] + first_run, protein, cells.value[rows]))


def _totals(study: Study) -> NDArray[Any]:
    return np.bincount(study.cells.run, study.cells.value, len(study.runs))


def _fit(study: Study, outside: Study, shared: NDArray[np.bool_], name: str) -> str:
    ours = float(np.median(_totals(study)[~study.runs.is_control]))
    theirs = float(np.median(_totals(outside)))
    signal = study.cells.value[shared[study.cells.protein]].sum() / study.cells.value.sum()
    if not ours / _OTHER_SCALE <= theirs <= ours * _OTHER_SCALE:
        raise BaitpreyError(
            f"The controls of {name} total {theirs:,.0f} a run and the test runs {ours:,.0f}, so "
            "they are not on one scale. Use controls that were measured in the same way."
        )
    if not ours / _DEPTH_FACTOR <= theirs <= ours * _DEPTH_FACTOR:
        warn(
            f"The controls of {name} are much {'deeper' if theirs > ours else 'shallower'} than "
            f"the test runs, so scores will be too {'low' if theirs > ours else 'high'}."
        )
    return (
        f"Added {counted(len(outside.runs), 'control')} from {name}. They list {shared.mean():.0%} "
        f"of the study's proteins, which hold {signal:.0%} of its {study.quantity}. Their median "
        f"depth is {theirs:,.0f} a run, against {ours:,.0f} in the test runs."
    )
