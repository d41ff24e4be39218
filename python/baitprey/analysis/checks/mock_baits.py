"""The mock-bait check: controls scored as if they were a bait, so that every hit is a false one.

A mock bait is scored inside the whole study, against the remaining controls. It thereby meets the
same prior and the same false discovery rate as the real baits. Of a large study's baits, an
even sample stands for the whole.
"""

import warnings
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.interactions import Interactions
from baitprey.model import Column, Field, Labels, Schema, Study, Table
from baitprey.runtime import BaitpreyError, track, whole_number
from baitprey.runtime.errors import BaitpreyWarning
from baitprey.scores.methods import METHODS, Method
from baitprey.scores.public import public
from baitprey.scores.scoring import Scoring

MOCKS = 8
MOST_MOCKS = 1000
ATTEMPTS = 50
LEAST_COMPANY, MOST_COMPANY, COMPANY_VALUES = 6, 50, 100_000
"""A mock bait is scored with as many baits as have so many values, within those bounds."""
# Readers strip names, so no real bait has this one.
_MOCK = " mock bait "
MOCK_BAITS = Schema(
    "mock baits",
    ("Bait", "IsMock", "Hits"),
    (
        Field("Bait", "A real bait, or controls that were scored as one.", "key"),
        Field("IsMock", "Whether its runs are controls, so that all its hits are false."),
        Field("Runs", "Its runs.", "list"),
        Field("Hits", "Its number of hits."),
    ),
)


@public
def mock_baits(
    study: Study,
    *,
    method: str | None = None,
    score: str | None = None,
    threshold: float | None = None,
    replicates: int | None = None,
    mocks: int = MOCKS,
    seed: int = 0,
    **options: Any,
) -> Table:
    """Count the hits of controls that are scored as a bait, beside those of the real baits.

    Args:
        study: A study with at least two controls.
        method: A bait–prey method; `partners` by default.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column; its usual one by default.
        replicates: Controls in each mock bait; by default as many as the real baits have runs.
        mocks: How many mock baits to try, if the controls allow so many.
        seed: Picks the controls.
        options: The method's options.

    Returns:
        ``Bait, IsMock, Runs, Hits``, with a row for each mock bait and each real one.

    >>> import baitprey as bp
    >>> hits = bp.mock_baits(bp.simulate(baits=4), mocks=2)
    >>> hits.IsMock.tolist()
    [True, True, False, False, False, False]
    """
    scoring = Scoring.of_preys(study, method, seed=seed, **options)
    draws = draw_mocks(study, replicates, whole_number("mocks", mocks, most=MOST_MOCKS), seed)
    if not draws:
        raise BaitpreyError(
            "A mock bait needs control runs to play the bait and at least one more, of the same "
            f"group, to remain a control. This study has {study.runs.is_control.sum()} in all."
        )
    real = Interactions.of(scoring.table(study), score, threshold)
    deciding = METHODS.get(real.cutoff.field.method, scoring.method)
    return count_hits(study, real, draws, score_mocks(study, scoring, deciding, score, draws))


def draw_mocks(study: Study, replicates: int | None, mocks: int, seed: int) -> list[list[int]]:
    """Distinct sets of control runs, each of one group and condition, and of the least used."""
    runs = study.runs
    rng = np.random.default_rng(whole_number("seed", seed, least=0))
    groups: dict[tuple[str, str], list[int]] = {}
    own = {comparison.condition for comparison in study.replicates.comparisons}
    for run in sorted(np.flatnonzero(runs.is_control).tolist(), key=runs.names.__getitem__):
        condition = runs.conditions[run] if runs.conditions[run] in own else ""
        groups.setdefault((runs.groups[run], condition), []).append(run)
    least = 1 if replicates is None else whole_number("replicates", replicates)
    pools = [pool for pool in groups.values() if len(pool) > least]
    uses = np.zeros(len(runs), int)
    draws: list[list[int]] = []
    # One run gives far more false hits than two, so sizes are spread as the real baits' are.
    sizes = np.sort(study.replicates.sizes)
    for pool, place in zip(cycle(pools), range(mocks)):
        size = replicates or min(sizes[int((place + 0.5) / mocks * len(sizes))], len(pool) // 2)
        for attempt in range(ATTEMPTS):
            # Controls that share a bait name stay together, as a real bait's replicates would.
            shuffled = rng.permutation(pool)
            kinds = Labels.of(runs.baits[shuffled]).codes
            order = shuffled[np.argsort(kinds, kind="stable")].tolist()
            # Once the fair choice is taken, any other will do.
            draw = sorted((sorted(order, key=uses.__getitem__) if attempt < 5 else order)[:size])
            if draw not in draws:
                draws.append(draw)
                uses[draw] += 1
                break
    return draws


def score_mocks(
    study: Study, scoring: Scoring, deciding: Method, score: str | None, draws: list[list[int]]
) -> list[Table]:
    """Each mock bait's own rows."""
    scoring = scoring.only(deciding.name)
    if score is None:
        # A prior has no part in the usual cutoff, and a large one takes long to read and fit.
        options = {name: value for name, value in scoring.options.items() if name != "prior"}
        scoring = replace(scoring, options=options)
    kept, mocks = _company(study), []
    company = study if kept.all() else study.part(np.flatnonzero(kept))
    for draw in track(draws, "Mock baits", len(draws)):
        with warnings.catch_warnings(action="ignore", category=BaitpreyWarning):
            table = scoring.table(_with_mock(company, (np.cumsum(kept) - 1)[draw]))
        mocks.append(table.take(table.labels("Bait").where(_MOCK.__eq__)))
    return mocks


def count_hits(study: Study, real: Interactions, draws: list[Any], mocks: list[Table]) -> Table:
    """The table of `mock_baits`, at the real baits' cutoffs."""
    # Beside another method's, a column's name may have gained its own method's.
    field, sets = real.cutoff.field, study.replicates
    own = replace(field, name=field.name.removesuffix(f"_{field.method}"))
    cutoff = replace(real.cutoff, field=own)
    hits = [Interactions(table, None, cutoff).passes(cutoff).sum() for table in mocks]
    found = dict(zip(real.bait.names, real.hits_per_bait, strict=True))
    members = dict(sorted(zip(sets.names, sets.members, strict=True)))
    runs = *draws, *members.values()
    columns: dict[str, Column] = {
        "Bait": Labels.of([*(f"Mock {at + 1}" for at in range(len(mocks))), *members]),
        "IsMock": np.repeat([True, False], [len(mocks), len(members)]),
        "Runs": Labels.of("|".join(sorted(study.runs.names[own])) for own in runs),
        "Hits": np.array(hits + [found.get(bait, 0) for bait in members]),
    }
    return Table(columns, notes=(f"A hit has {real.rule}.",), schema=MOCK_BAITS)


def _company(study: Study) -> NDArray[np.bool_]:
    """The runs that a mock bait is scored with: the controls, and an even sample of the baits."""
    sets = study.replicates
    share = COMPANY_VALUES / max(study.proteins_seen[sets.of_run >= 0].sum(), 1)
    size = int(np.clip(share * len(sets), LEAST_COMPANY, MOST_COMPANY))
    ranks = np.linspace(0, len(sets) - 1, size).round()
    return study.runs.is_control | np.isin(sets.labels.codes, ranks)[sets.of_run]


def _with_mock(study: Study, draw: NDArray[np.intp]) -> Study:
    baits, is_control = study.runs.baits.copy(), study.runs.is_control.copy()
    baits[draw], is_control[draw] = _MOCK, False
    conditions = study.runs.conditions.copy()
    conditions[draw] = conditions[draw[0]] if len(set(conditions[draw])) == 1 else ""
    runs = replace(study.runs, baits=baits, is_control=is_control, conditions=conditions)
    return study.with_runs(runs)
