"""Makes a study of measurements: matches the design, drops proteins, adds outside controls."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.io.design.matching import short_names
from baitprey.io.design.plan import Design, guessed_design
from baitprey.io.design.samples import merge_samples
from baitprey.io.layouts.identities import tagged
from baitprey.io.layouts.measurements import Measurements, Request
from baitprey.io.layouts.quantity import LARGEST_LOG2, judge
from baitprey.model import Cells, Mask, Places, Proteins, Runs, Study, as_names
from baitprey.model.baits import parts
from baitprey.model.cells import positions
from baitprey.model.groups import expand
from baitprey.model.runs import OUTSIDE
from baitprey.runtime import BaitpreyError, Note, counted, some_of, warn

_ENOUGH_SEEN = 10
_LEAST_SHARED = 0.1
_DEPTH_FACTOR = 3
_OTHER_SCALE = 1000


def match(table: Measurements, request: Request) -> Design:
    """Who each run is, by the design sheet or else by the table."""
    design: Design | None
    if request.design is not None:
        design = request.design.design(table.runs, table.name, table.run_of)
    elif (design := own_design(table, request.control_baits)) is None:
        raise BaitpreyError(
            f"{table.name} does not say which bait each run has, nor which runs are controls. "
            "Draft a design sheet with `baitprey design INPUT -o design.tsv`, fill it in, and give "
            "it as --design (in Python, design=). The runs were taken to be "
            f"{some_of(short_names(table.runs), 8)}; if they are not, name the columns, as in "
            "--column prey=NAME."
        )
    known = {bait.casefold() for bait in design.runs.baits}
    baits = [b for b in request.control_baits if b.casefold() in known or not request.is_borrowed]
    return design.with_controls(baits, request.design is None).with_batches(table.batches)


def own_design(table: Measurements, control_baits: Sequence[str] = ()) -> Design | None:
    """The table's own. Failing that, controls that the user names vouch for a clear guess."""
    if table.design is not None and "Not Defined" not in table.design.runs.baits:
        return table.design
    if not control_baits:
        return None
    guess = guessed_design(short_names(table.runs), table.proteins.genes, table.batches)
    sizes = Counter(zip(guess.runs.baits, guess.runs.conditions, strict=True))
    return guess if len(sizes) > 1 and min(sizes.values()) > 1 else None


def assemble(table: Measurements, design: Design, request: Request) -> Study:
    notes = table.notes + design.notes
    run_at = _place_runs(table, design, request, notes)
    kept = _kept_proteins(table, design.runs, request, notes)
    protein_at = positions(kept, len(kept))
    cells = table.cells.moved(run_at, protein_at)
    values, quantity, judged = judge(cells.value, table.quantity, table.name)
    notes += judged
    beside: dict[str, Any] = {}
    for kind, other in table.beside.items():
        other = other.moved(run_at, protein_at)
        if fault := _fault_of(other, cells, design.runs):
            notes.append(Note(f"Left out the {kind}. {fault}", "warning" if len(other) else "read"))
        else:
            beside[kind] = other

    def locate(cell: int) -> str:
        used = np.flatnonzero((run_at >= 0)[table.cells.run] & kept[table.cells.protein])
        return table.locate(used[cell]) if table.locate else table.name

    sources = table.sources + (request.design.sheet.sources if request.design else ())
    study = Study(
        design.runs, table.proteins[kept], replace(cells, value=values), quantity, tuple(notes),
        sources, table.program, locate=locate, **beside,
    )  # fmt: skip
    return study if design.samples is None else merge_samples(study, design.samples)


def _place_runs(table: Measurements, design: Design, request: Request, notes: list[str]) -> Places:
    """Each of the table's runs' place in the design, or -1."""
    places = positions(design.places or range(len(table.runs)), len(table.runs))
    has_values = _runs_with_values(table.cells, len(places))
    if (places >= 0).all() and has_values.all():
        return places
    names = as_names(short_names(table.runs))
    unlisted, empty = names[places < 0], names[(places >= 0) & ~has_values]
    if request.design is not None and len(unlisted):
        if len(filled := names[(places < 0) & has_values]) and not request.skip_unlisted:
            raise request.design.sheet.error(
                f"it does not list {counted(len(filled), 'run')} of {table.name}: "
                f"{some_of(filled, 10)}. Add a row for each, controls too, or leave them out with "
                "--skip-unlisted (in Python, skip_unlisted=True)."
            )
        runs = f"{counted(len(unlisted), 'run')} of {table.name}"
        text = f"Skipped {runs} that the design does not list: {some_of(unlisted)}."
        notes.append(Note(text, "dropped", runs=tuple(unlisted)))
    if len(empty):
        notes.append(f"{counted(len(empty), 'run')} without any value: {some_of(empty)}.")
    return places


def _runs_with_values(cells: Cells, runs: int) -> Mask:
    seen = cells.run if cells.value.all() else cells.run[cells.value != 0]
    # Cells mostly come run by run, so few are left to count.
    firsts = np.append(seen[:1], seen[1:][seen[1:] != seen[:-1]])
    return np.bincount(firsts, minlength=runs) > 0


def _kept_proteins(table: Measurements, runs: Runs, request: Request, notes: list[str]) -> Mask:
    is_decoy, is_contaminant = table.flags
    decoys = is_decoy & (not request.keep_decoys)
    contaminants = is_contaminant & ~is_decoy & (not request.keep_contaminants)
    flagged: Mask = decoys | contaminants
    if not flagged.any():
        return ~flagged
    own = _baits_among(table.proteins, runs, flagged)
    if len(spared := table.proteins.genes[own & flagged]):
        notes.append(f"Kept {some_of(spared)}: flagged to be dropped, but a bait's own protein.")
    text = (
        f"Dropped {counted(int((decoys & ~own).sum()), 'decoy')} (or matches only by site) and "
        f"{counted(int((contaminants & ~own).sum()), 'contaminant')}."
    )
    notes.append(Note(text, "dropped"))
    if (flagged & ~own).all():
        raise BaitpreyError(
            f"Every protein of {table.name} is marked as a contaminant or a decoy. "
            "--keep-contaminants and --keep-decoys (in Python, keep_contaminants=True) keep them."
        )
    return own | ~flagged


def _baits_among(proteins: Proteins, runs: Runs, flagged: Mask) -> Mask:
    """A bait can be a keratin, or be identified only by a modified site; it cannot be reversed."""
    baits = set(runs.bait_names) - {""}

    def found_in(candidates: NDArray[np.intp]) -> list[int]:
        real = candidates[~tagged(proteins.ids[candidates])[0]]
        finder = proteins[real].finder
        return [real[protein] for bait in baits for protein in finder.find(bait).proteins]

    own = np.zeros(len(proteins), bool)
    # The few flagged proteins rarely hold a match. If they do, another may still match better.
    if found_in(np.flatnonzero(flagged)):
        own[found_in(np.arange(len(proteins)))] = True
    return own


def _fault_of(other: Cells, own: Cells, runs: Runs) -> str:
    """Why a further quantity cannot stand beside the study's own, if it cannot."""
    if not len(other):
        return "They are all zero or missing."
    if not (other.value.min() > 0 and other.value.max() < np.inf):
        return "Some are negative or not finite."
    if (has_none := ~_runs_with_values(other, len(runs))).any():
        seen = np.bincount(own.run, own.value != 0, len(runs))
        if len(lacking := runs.names[has_none & (seen >= _ENOUGH_SEEN)]):
            return f"There are none for {some_of(lacking)}."
    try:
        return "They look like counts." if judge(other.value, "intensities", "")[2] else ""
    except BaitpreyError:
        return "They look like logarithms, or are too large."


def with_controls(study: Study, table: Measurements, request: Request) -> Study:
    """Add controls from outside the study, such as a CRAPome matrix, and say how well they fit."""
    outside = _control_runs(table, request)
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
    for place, at in enumerate(new, len(study.proteins)):
        targets[at].append(place)

    def joined(ours: Cells, theirs: Cells) -> Cells:
        """Where several outside proteins stand for one of the study's, the largest value counts."""
        rows, protein = expand(theirs.protein, targets)
        moved = Cells.of(theirs.run[rows] + len(study.runs), protein, theirs.value[rows])
        return ours.followed_by(moved.largest_of_each())

    notes = [*outside.reading_notes, _fit(study, outside, shared, table.name)]
    intensities = None
    if study.intensities is not None and outside.intensities is not None:
        intensities = joined(study.intensities, outside.intensities)
    elif study.intensities is not None:
        notes.append(f"Left out the intensities, since {table.name} has only counts.")
    taken = set(study.runs.names)
    names = [f"{name} ({table.name})" if name in taken else name for name in outside.runs.names]
    return replace(
        study,
        runs=study.runs.followed_by(Runs.of(names, outside.runs.baits, [True] * len(names))),
        proteins=study.proteins.followed_by(outside.proteins[new]),
        listed=joined(study.listed, outside.cells),
        intensities=intensities,
        reading_notes=(*study.reading_notes, *notes),
        sources=study.sources + table.sources,
    )


def _control_runs(table: Measurements, request: Request) -> Study:
    """All the table's runs, unless it tells controls from tests, or has a bait named as one."""
    marked = match(table, request).runs.is_control if own_design(table) else np.zeros(0, bool)
    if table.quantity == "log2" and table.cells.value.max(initial=0) > LARGEST_LOG2:
        table = replace(table, quantity="intensities")
    # A study needs a test run, so the runs are assembled as tests.
    runs = Runs.of(table.runs, [OUTSIDE] * len(table.runs))
    study = assemble(table, Design(runs, marked=True), request)
    return study.select_runs(marked) if marked.any() else study


def _targets(ours: Proteins, theirs: Proteins) -> list[list[int]]:
    """For each outside protein, those of the study that it stands for: by id, else by gene."""
    targets: list[list[int]] = [[] for _ in range(len(theirs))]
    for protein, (name, gene) in enumerate(zip(ours.ids, ours.genes, strict=True)):
        found = map(theirs.finder.named, (name, *parts(name), gene, *parts(gene)))
        for same in next(filter(None, found), []):
            targets[same].append(protein)
    return targets


def _fit(study: Study, outside: Study, shared: Mask, name: str) -> str:
    totals = [s.cells.totals(len(s.runs)) for s in (study, outside)]
    ours, theirs = np.median(totals[0][~study.runs.is_control]), np.median(totals[1])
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
