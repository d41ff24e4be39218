"""Everything that a report computes, before any of it is drawn or put in words."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace

import numpy as np

from baitprey.analysis.complexes import complexes
from baitprey.analysis.interactions import Interactions
from baitprey.analysis.mock_baits import MOST_MOCKS, count_hits, draw_mocks
from baitprey.analysis.quality import Quality
from baitprey.model.arrays import as_names
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.reporting.provenance import without_folders
from baitprey.runtime.errors import BaitpreyWarning, warn, whole_number
from baitprey.scores.methods import METHODS
from baitprey.scores.scoring import Scoring

# With fewer baits, two preys are found together merely because they share one.
LEAST_BAITS_FOR_PAIRS = 8
# Each costs as much as scoring all pairs, and a few tell the sure members from the others.
COMPLEX_TRIALS = 5


@dataclass(frozen=True)
class Contents:
    study: Study
    scoring: Scoring
    seed: int
    found: Interactions
    quality: Quality
    hits: Table
    """The hits of each real and mock bait."""
    pairs: Table | None
    complexes: Table | None
    warnings: tuple[str, ...]

    @classmethod
    def of(
        cls,
        study: Study,
        scoring: Scoring,
        score: str | None,
        threshold: float | None,
        mocks: int,
        seed: int,
        threads: int | None,
    ) -> Contents:
        study = _with_plain_run_names(study)
        draws = draw_mocks(
            study, None, whole_number("mocks", mocks, least=0, most=MOST_MOCKS), seed
        )
        with warnings.catch_warnings(record=True, action="always", category=BaitpreyWarning) as log:
            found = Interactions.of(scoring.table(study), score, threshold)
        # Whoever gets the page should hear of them too.
        messages = tuple(dict.fromkeys(str(entry.message) for entry in log or ()))
        for message in messages:
            warn(message)
        hits = count_hits(study, scoring, found, draws)
        pairs, members = _prey_evidence(study, seed, threads)
        return cls(study, scoring, seed, found, Quality.of(study), hits, pairs, members, messages)


def _with_plain_run_names(study: Study) -> Study:
    """Some programs name a run by its raw file's full path, and a control's bait by its run."""
    names, baits = (
        as_names(map(without_folders, texts)) for texts in (study.runs.names, study.runs.baits)
    )
    if len(set(baits)) < len(set(study.runs.baits)):
        baits = study.runs.baits
    return study.with_runs(replace(study.runs, names=names, baits=baits))


def _prey_evidence(
    study: Study, seed: int, threads: int | None
) -> tuple[Table | None, Table | None]:
    """The best pairs of proteins and their complexes, if the study is large enough for them."""
    if len(set(study.runs.baits[~study.runs.is_control])) < LEAST_BAITS_FOR_PAIRS:
        return None, None
    top = len(np.unique(study.cells.protein))
    pairs = METHODS["coenrichment"].table(study, top=top, threads=threads)
    return pairs, complexes.table(study, trials=COMPLEX_TRIALS, seed=seed, threads=threads)
