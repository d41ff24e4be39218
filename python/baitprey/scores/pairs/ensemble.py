"""The sampling ensemble over any binary scorer (Tucker, Loh and Berger 2013).

A cell with count n is present in a trial with probability 1 − (1 − p)ⁿ. Each trial is scored as a
binary study, and a pair gets its mean over all trials.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError, whole_number
from baitprey.runtime.progress import track
from baitprey.runtime.workers import results_in_order
from baitprey.scores.methods import METHODS
from baitprey.scores.pairs.engine.purifications import Purifications, pair_keys, pair_table
from baitprey.scores.pairs.engine.ranking import PairRanking
from baitprey.scores.pairs.engine.request import PairScore
from baitprey.scores.pairs.engine.sampling import (
    DEFAULT_P,
    DEFAULT_TRIALS,
    TRIALS_IN_BLOCK,
    Sampling,
)
from baitprey.scores.public import public

if TYPE_CHECKING:
    import pandas as pd


class Realisations:
    """The binary studies of an ensemble, drawn when they are asked for."""

    def __init__(self, study: Study, sampling: Sampling) -> None:
        replace(METHODS["pe"], name="ensemble", title="Sampling").check(study)
        self.study, self.sampling = study, sampling
        self._drawn: tuple[int, NDArray[np.uint64]] | None = None

    def __getitem__(self, trial: int) -> Study:
        block, bit = divmod(trial, TRIALS_IN_BLOCK)
        drawn = self._drawn
        if drawn is None or drawn[0] != block:
            drawn = self._drawn = block, self.sampling.draw(self.study, block)
        present = np.flatnonzero(drawn[1][:, bit // 64] & np.uint64(1 << bit % 64))
        cells = self.study.cells
        binary = Cells(cells.run[present], cells.protein[present], np.ones(len(present)))
        return self.study.with_cells(binary)


def realisations(
    study: Study, *, p: float = DEFAULT_P, trials: int = DEFAULT_TRIALS, seed: int = 0
) -> Iterator[Study]:
    """Yield the very binary studies that the built-in scores average over for this seed.

    Each has the runs and proteins of the study, in its order, and cells of 1. p = 1 yields one.
    """
    drawn = Realisations(study, Sampling.of(p, trials, seed))
    return (drawn[trial] for trial in range(drawn.sampling.trials))


@public
def ensemble(
    study: Study,
    scorer: Callable[[Study], Any],
    *,
    p: float = DEFAULT_P,
    trials: int = DEFAULT_TRIALS,
    seed: int = 0,
    transform: Callable[[Floats], Any] | None = None,
    standard_error: bool = False,
    top: int | None = None,
    executor: Executor | None = None,
) -> Table:
    """Average any binary scorer over sampled realisations of the counts.

    A pair that the scorer leaves out of a trial counts as 0 there.

    Args:
        scorer: Takes a binary `Study`, and returns a table with the columns ``ProteinA``,
            ``ProteinB`` and ``Score``, or a proteins × proteins matrix, sparse or dense. A pair may
            come in either order, or in both with one score. A protein with itself is ignored.
        transform: Applied to each trial's array of scores before the mean.

    The other options are those of `baitprey.pe`; an executor gets one trial for each task.
    """
    sampling = Sampling.of(p, trials, seed, standard_error)
    top = None if top is None else whole_number("top", top)
    drawn = Realisations(study, sampling)
    purifications = Purifications.of(study)
    listed = PairRanking(PairScore("Listing pairs", "sai"), study, purifications).table()
    moments = _Moments(np.sort(_keys(*(listed.labels(c).codes for c in ("ProteinA", "ProteinB")))))
    del listed

    plugged = _Plugged(drawn, scorer, transform, purifications.proteins)
    results = results_in_order(executor, _Plugged.score, plugged, range(sampling.trials))
    for scored in track(results, "Ensemble", sampling.trials):
        moments.add(scored)

    mean = moments.sums / sampling.trials
    best = np.argsort(-mean, kind="stable")[:top]
    keys = moments.keys[best]
    errors = moments.standard_errors(sampling.trials)[best] if standard_error else None
    table = pair_table(plugged.proteins, keys >> 32, keys & 0xFFFFFFFF, mean[best], errors)
    return replace(table, notes=(sampling.note,))


class _Scored(NamedTuple):
    keys: NDArray[np.int64]
    """Sorted and distinct."""
    scores: Floats


def _keys(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.int64]:
    return pair_keys(np.minimum(a, b), np.maximum(a, b))


@dataclass(frozen=True)
class _Plugged:
    """A user's scorer, with all that a worker needs in order to run one trial of it."""

    realisations: Realisations
    scorer: Callable[[Study], Any]
    transform: Callable[[Floats], Any] | None
    proteins: Proteins

    def score(self, trial: int) -> _Scored:
        result = self.scorer(self.realisations[trial])
        a, b, scores = (
            self._of_table(result) if hasattr(result, "columns") else self._of_matrix(result)
        )
        differ = a != b
        keys, scores = _keys(a, b)[differ], np.asarray(scores, dtype=float)[differ]
        order = np.argsort(keys)
        keys, scores = keys[order], scores[order]
        repeats = np.flatnonzero(keys[1:] == keys[:-1]) + 1
        clashes = ~np.isclose(scores[repeats], scores[repeats - 1], equal_nan=True)
        self._refuse(keys[repeats[clashes]], "two different scores; give each pair one")
        # Of two scores that differ only by rounding, which one comes first is left to chance.
        np.maximum.at(scores, np.searchsorted(keys, keys[repeats]), scores[repeats])
        keys, scores = np.delete(keys, repeats), np.delete(scores, repeats)
        if self.transform is not None:
            scores = np.asarray(self.transform(scores), dtype=float)
            if scores.shape != keys.shape:
                raise BaitpreyError("transform must return one number for each that it is given.")
        self._refuse(
            keys[~np.isfinite(scores)], "a score that is not finite; bound it by transform"
        )
        return _Scored(keys, scores)

    def _refuse(self, keys: NDArray[np.int64], fault: str) -> None:
        if len(keys):
            a, b = self.proteins.ids[[keys[0] >> 32, keys[0] & 0xFFFFFFFF]]
            raise BaitpreyError(f"The scorer gave {a} and {b} {fault}.")

    @cached_property
    def _number(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.proteins.ids)}

    def _numbers(self, names: Any) -> NDArray[np.int64]:
        try:
            return np.array([self._number[str(name)] for name in names], dtype=np.int64)
        except KeyError as name:
            raise BaitpreyError(
                f"The scorer named {name}, which is no protein id of the study."
            ) from None

    def _of_table(self, table: pd.DataFrame) -> tuple[NDArray[Any], NDArray[Any], Any]:
        columns: list[Any] = ["ProteinA", "ProteinB", "Score"]
        if not set(columns) <= set(table.columns):
            if len(table.columns) != len(columns):
                raise BaitpreyError(
                    f"The scorer's table needs the columns {', '.join(columns)}, "
                    f"but has {', '.join(map(str, table.columns))}."
                )
            columns = list(table.columns)
        sides = (table[column].factorize(use_na_sentinel=False) for column in columns[:2])
        a, b = (self._numbers(names)[codes] for codes, names in sides)
        return a, b, table[columns[2]]

    def _of_matrix(self, matrix: Any) -> tuple[NDArray[Any], NDArray[Any], Any]:
        ids = self.realisations.study.proteins.ids
        if getattr(matrix, "shape", None) != (len(ids), len(ids)):
            raise BaitpreyError(
                f"The scorer must return a pair table or a {len(ids)} × {len(ids)} matrix, "
                f"not {type(matrix).__name__} {getattr(matrix, 'shape', '')}".rstrip()
                + "."
            )
        if hasattr(matrix, "tocsr"):
            # Sparse formats may hold an entry in several parts, which this sums.
            entries = matrix.tocsr().tocoo()
            a, b, scores = entries.row, entries.col, entries.data
        else:
            a, b = np.nonzero(matrix)
            scores = np.asarray(matrix)[a, b]
        numbers, stated = self._numbers(ids), scores != 0
        return numbers[a[stated]], numbers[b[stated]], scores[stated]


class _Moments:
    """Each pair's sum of scores and of their squares. Trials are added in their order."""

    def __init__(self, keys: NDArray[np.int64]) -> None:
        self.keys, self.sums, self.squares = keys, np.zeros(len(keys)), np.zeros(len(keys))

    def add(self, scored: _Scored) -> None:
        places = np.searchsorted(self.keys, scored.keys)
        is_new = np.append(self.keys, -1)[places] != scored.keys
        if is_new.any():
            self.keys = np.insert(self.keys, places[is_new], scored.keys[is_new])
            self.sums = np.insert(self.sums, places[is_new], 0)
            self.squares = np.insert(self.squares, places[is_new], 0)
            places = np.searchsorted(self.keys, scored.keys)
        self.sums[places] += scored.scores
        self.squares[places] += scored.scores**2

    def standard_errors(self, trials: int) -> Floats:
        deviations = np.maximum(self.squares - self.sums**2 / trials, 0)
        return np.sqrt(deviations / max(trials - 1, 1) / trials)
