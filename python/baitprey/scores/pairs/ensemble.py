"""The sampling ensemble over any binary scorer (Tucker, Loh and Berger 2013).

A cell with count n is present in a trial with probability 1 − (1 − p)ⁿ. Each trial is scored as a
binary study, and a pair gets its mean over all trials.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.arrays import Floats
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError, whole_number
from baitprey.runtime.progress import Job, track
from baitprey.runtime.workers import results_in_order
from baitprey.scores.methods import METHODS
from baitprey.scores.pairs.engine.purifications import Purifications, pair_keys, pair_table
from baitprey.scores.pairs.engine.ranking import TRIALS_IN_BLOCK, PairRanking, PairScore, Sampling
from baitprey.scores.public import public


class Realisations:
    """The binary studies of an ensemble, drawn when they are asked for."""

    def __init__(self, study: Study, sampling: Sampling) -> None:
        replace(METHODS["pe"], name="ensemble", title="Sampling").check(study)
        self.study, self.sampling = study, sampling
        self._drawn: tuple[int, NDArray[np.uint64]] | None = None

    def __getitem__(self, trial: int) -> Study:
        block, bit = divmod(trial, TRIALS_IN_BLOCK)
        drawn, cells = self._drawn, self.study.cells
        if drawn is None or drawn[0] != block:
            names = list(self.study.runs.names), list(self.study.proteins.ids)
            with Job("Sampling") as job:
                masks = _core.draw_trials(cells, *names, self.sampling, block, job)
            drawn = self._drawn = block, masks.reshape(-1, 2)
        present = np.flatnonzero(drawn[1][:, bit // 64] & np.uint64(1 << bit % 64))
        binary = Cells(cells.run[present], cells.protein[present], np.ones(len(present)))
        return self.study.with_cells(binary)


def realisations(
    study: Study, *, p: float = Sampling.p, trials: int = Sampling.trials, seed: int = 0
) -> Iterator[Study]:
    """Yield the very binary studies that the built-in scores average over for this seed.

    The options are those of `baitprey.pe`. Each study has the runs and proteins of this one, in
    its order, and cells of 1. p = 1 yields one.

    >>> import baitprey as bp
    >>> [float(trial.to_dense().max()) for trial in bp.realisations(bp.simulate(), trials=2)]
    [1.0, 1.0]
    """
    drawn = Realisations(study, Sampling.of(p, trials, seed))
    return (drawn[trial] for trial in range(drawn.sampling.trials))


@public
def ensemble(
    study: Study,
    scorer: Callable[[Study], Any],
    *,
    p: float = Sampling.p,
    trials: int = Sampling.trials,
    seed: int = 0,
    transform: Callable[[Floats], Any] | None = None,
    standard_error: bool = False,
    top: int | None = None,
    executor: Executor | None = None,
) -> Table:
    """Average any binary scorer over sampled realisations of the counts.

    A pair that the scorer leaves out of a trial counts as 0 there.

    Args:
        study: A study of spectral counts.
        scorer: Takes a binary `Study`, and returns a table with the columns ``ProteinA``,
            ``ProteinB`` and ``Score``, or a proteins × proteins matrix, sparse or dense. A pair may
            come in either order, or in both with one score. A protein with itself is ignored.
        transform: Applied to each trial's array of scores before the mean.

    The other options and the result are those of `baitprey.pe`. An executor's task is one trial.

    >>> import baitprey as bp
    >>> shared_runs = lambda trial: trial.to_dense().T @ trial.to_dense()
    >>> bp.ensemble(bp.simulate(), shared_runs, trials=5, top=10).shape
    (10, 5)
    """
    sampling = Sampling.of(p, trials, seed, standard_error)
    top = None if top is None else whole_number("top", top)
    drawn = Realisations(study, sampling)
    purifications = Purifications.of(study)
    listed = PairRanking(PairScore("Listing pairs", "sai", purifications), study).table()
    keys = np.sort(_keys(listed.labels("ProteinA").codes, listed.labels("ProteinB").codes))
    del listed

    plugged = _Plugged(drawn, scorer, transform, purifications.proteins)
    trials, sums, squares = sampling.trials, np.zeros(len(keys)), np.zeros(len(keys))
    results = results_in_order(executor, _Plugged.score, plugged, range(trials))
    for scored, scores in track(results, "Ensemble", trials):
        places = np.searchsorted(keys, scored)
        is_new = np.append(keys, -1)[places] != scored
        if is_new.any():
            keys = np.insert(keys, places[is_new], scored[is_new])
            sums, squares = (np.insert(moment, places[is_new], 0) for moment in (sums, squares))
            places = np.searchsorted(keys, scored)
        sums[places] += scores
        squares[places] += scores**2

    best = np.argsort(-(sums / trials), kind="stable")[:top]
    keys, mean = keys[best], sums[best] / trials
    errors = np.sqrt(np.maximum(squares[best] / trials - mean**2, 0) / max(trials - 1, 1))
    columns = [mean, errors] if standard_error else [mean]
    table = pair_table(plugged.proteins, keys >> 32, keys & 0xFFFFFFFF, *columns)
    return replace(table, notes=(sampling.note,))


def _keys(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.int64]:
    return pair_keys(np.minimum(a, b), np.maximum(a, b))


@dataclass(frozen=True)
class _Plugged:
    """A user's scorer, with all that a worker needs in order to run one trial of it."""

    realisations: Realisations
    scorer: Callable[[Study], Any]
    transform: Callable[[Floats], Any] | None
    proteins: Proteins

    def score(self, trial: int) -> tuple[NDArray[np.int64], Floats]:
        """The trial's distinct pairs in order, and their scores."""
        result = self.scorer(self.realisations[trial])
        read = self._of_table if hasattr(result, "columns") else self._of_matrix
        a, b, scores = read(result)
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
        return keys, scores

    def _refuse(self, keys: NDArray[np.int64], fault: str) -> None:
        if len(keys):
            a, b = self.proteins.ids[[keys[0] >> 32, keys[0] & 0xFFFFFFFF]]
            raise BaitpreyError(f"The scorer gave {a} and {b} {fault}.")

    def _numbers(self, names: Any) -> NDArray[np.intp]:
        places = pd.Index(self.proteins.ids).get_indexer(pd.Index(map(str, names)))
        if (places < 0).any():
            name = str(names[places.argmin()])
            raise BaitpreyError(f"The scorer named {name!r}, which is no protein id of the study.")
        return places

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
