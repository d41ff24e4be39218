"""Everything that a report computes, before any of it is drawn or put in words."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from baitprey.analysis.checks.mock_baits import MOST_MOCKS, count_hits, draw_mocks
from baitprey.analysis.checks.quality import Quality
from baitprey.analysis.checks.swaps import Swap, find_swaps
from baitprey.analysis.gene_sets import gene_sets
from baitprey.analysis.interactions import Interactions
from baitprey.analysis.known import with_known
from baitprey.analysis.network import prey_evidence
from baitprey.model.arrays import as_names
from baitprey.model.grid import with_implied_conditions
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.reporting import provenance
from baitprey.runtime.errors import BaitpreyError, BaitpreyWarning, warn, whole_number
from baitprey.scores.contrasts.contrast import contrast
from baitprey.scores.methods import METHODS, Method
from baitprey.scores.scoring import Scoring

if TYPE_CHECKING:
    from baitprey.io.known.priors import GroupSource

NO_CONTRASTS = "The conditions could not be compared."


@dataclass(frozen=True)
class Request:
    """The choices of `baitprey.report` that bear on its numbers."""

    scoring: Scoring
    score: str | None
    threshold: float | None
    sets: GroupSource | None
    known: GroupSource | None
    mocks: int
    seed: int
    threads: int | None
    has_details: bool = True
    """Whether to keep every column of the scores, which only a workbook shows."""


@dataclass(frozen=True)
class Contents:
    study: Study
    request: Request
    found: Interactions
    scoring_notes: tuple[str, ...]
    quality: Quality
    hits: Table
    """The hits of each real and mock bait."""
    changes: Interactions | None
    """The contrasts, if the study has conditions."""
    gene_sets: Table | None
    pairs: Table | None
    complexes: Table | None
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, study: Study, request: Request) -> Contents:
        study = _with_plain_run_names(study)
        _require_values(study)
        mocks = whole_number("mocks", request.mocks, least=0, most=MOST_MOCKS)
        draws = draw_mocks(study, None, mocks, request.seed)
        with warnings.catch_warnings(record=True, action="always", category=BaitpreyWarning) as log:
            found = _scored(study, request)
            said = found.table.notes
            found = found if request.known is None else with_known(found, request.known)
            changes = _changes(study)
            sets = None if request.sets is None else _gene_sets(found, request.sets)
        # Whoever gets the page should hear of them too.
        messages = tuple(dict.fromkeys(str(entry.message) for entry in log or ()))
        for message in messages:
            warn(message)
        hits = count_hits(study, request.scoring, found, draws)
        pairs, members = prey_evidence(study, request.seed, request.threads)
        quality = Quality.of(study)
        return cls(
            study,
            request,
            found,
            said,
            quality,
            hits,
            changes,
            sets,
            pairs,
            members,
            messages,
        )

    @cached_property
    def swaps(self) -> list[Swap]:
        return find_swaps(self.quality)

    @cached_property
    def inputs(self) -> list[Path]:
        request = self.request
        files = *request.scoring.options.values(), request.sets, request.known
        return provenance.input_paths(self.study, *files)

    def private(self, text: str) -> str:
        return provenance.without_folders(text, self.inputs)

    @property
    def settings(self) -> dict[str, str]:
        request = self.request
        given = {"sets": request.sets, "known": request.known, "seed": request.seed}
        return provenance.settings(request.scoring, hit=str(self.found.cutoff), **given)

    @property
    def deciding(self) -> Method:
        """The method whose column says what a hit is."""
        scoring = self.request.scoring
        return METHODS.get(self.found.cutoff.field.method, scoring.method)

    @property
    def has_mocks(self) -> bool:
        return bool(self.hits.numbers("IsMock").any())

    @property
    def notes(self) -> tuple[str, ...]:
        """What the methods said of their work."""
        tables = self.found.table, self.changes.table if self.changes else None, self.gene_sets
        notes = [note for table in tables if table is not None for note in table.notes]
        return tuple(dict.fromkeys([*notes, *self.warnings]))


def _require_values(study: Study) -> None:
    if not study.proteins_seen[~study.runs.is_control].any():
        raise BaitpreyError(
            "No test run has a value above zero, so there is nothing to report. Check that the "
            "design's test runs (T) name the right columns."
        )


def _scored(study: Study, request: Request) -> Interactions:
    found = Interactions.of(request.scoring.table(study), request.score, request.threshold, study)
    if request.has_details:
        return found
    # In a large study they are a quarter of the report's memory.
    details = found.table.schema.all("detail", "list", "text")
    unused = {field.name for field in details if field.method} - {found.cutoff.column}
    columns = {name: cells for name, cells in found.table.columns.items() if name not in unused}
    table = replace(found.table, columns=columns).described_by(found.table.schema)
    return replace(found, table=table)


def _changes(study: Study) -> Interactions | None:
    """Each condition against the first."""
    if len(set(with_implied_conditions(study).replicates.conditions)) < 2:
        return None
    try:
        return Interactions.of(contrast.table(study), or_contrasts=True)
    except BaitpreyError as error:
        warn(f"{NO_CONTRASTS} {error}")
        return None


def _gene_sets(found: Interactions, sets: GroupSource) -> Table:
    return gene_sets.table(found.table.take(found.is_hit), sets, study=found.study, all_rows=True)


def _with_plain_run_names(study: Study) -> Study:
    """Some programs name a run by its raw file's full path, and a control's bait by its run."""
    names, baits = (
        as_names(map(provenance.without_folders, texts))
        for texts in (study.runs.names, study.runs.baits)
    )
    if len(set(names)) < len(names):
        names = as_names(f"{name} ({number})" for number, name in enumerate(names, 1))
    if len(set(baits)) < len(set(study.runs.baits)):
        baits = study.runs.baits
    return study.with_runs(replace(study.runs, names=names, baits=baits))
