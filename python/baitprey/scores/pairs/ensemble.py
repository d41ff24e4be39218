"""The sampling ensemble over any binary scorer (Tucker, Loh and Berger 2013).

A cell with count n is present in a trial with probability 1 − (1 − p)ⁿ. Each trial is scored as a
binary study, and a pair gets its mean over all trials.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model import Cells, Floats, Proteins, Study, Table, as_names
from baitprey.model.arrays import pair_keys, places_among
from baitprey.runtime import BaitpreyError, Job, track, whole_number
from baitprey.runtime.workers import results_in_order
from baitprey.scores.methods import METHODS
from baitprey.scores.pairs.engine.purifications import Purifications, pair_table
from baitprey.scores.pairs.engine.ranking import PairRanking, PairScore, Sampling
from baitprey.scores.public import public


def _realisation(study: Study, sampling: Sampling, trial: int) -> Study:
    cells, names = study.cells, (study.runs.names.tolist(), study.proteins.ids.tolist())
    with Job("Sampling") as job:
        present = np.flatnonzero(_core.draw_trial(cells, *names, sampling, trial, job))
    binary = Cells(cells.run[present], cells.protein[present], np.ones(len(present)))
    return study.with_cells(binary)


def _check(study: Study) -> None:
    replace(METHODS["pe"], name="ensemble", title="Sampling").check(study)


def realisations(
    study: Study, *, p: float = Sampling.p, trials: int = Sampling.trials, seed: int = 0
) -> Iterator[Study]:
    """Yield the very binary studies that the built-in scores average over for this seed.

    Args:
        study, p, trials, seed: As for `baitprey.pe`. p = 1 yields one study.

    Returns:
        Studies with the runs and proteins of this one, in its order, and cells of 1.

    >>> import baitprey as bp
    >>> [float(trial.to_dense().max()) for trial in bp.realisations(bp.simulate(), trials=2)]
    [1.0, 1.0]
    """
    sampling = Sampling.of(p, trials, seed)
    _check(study)
    return (_realisation(study, sampling, trial) for trial in range(sampling.trials))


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
        p, trials, seed, standard_error, top, executor: As for `baitprey.pe`. A task is one trial.

    Returns:
        The columns of `baitprey.pe`, best first.

    >>> import baitprey as bp
    >>> shared_runs = lambda trial: trial.to_dense().T @ trial.to_dense()
    >>> bp.ensemble(bp.simulate(), shared_runs, trials=5, top=10).shape
    (10, 5)
    """
    sampling = Sampling.of(p, trials, seed, standard_error)
    top = None if top is None else whole_number("top", top)
    _check(study)
    runs, trials = Purifications.of(study), sampling.trials
    plugged = _Plugged(study, sampling, scorer, transform, runs.proteins)
    # Every pair that meets gets a row, as with the built-in scores.
    listed = PairRanking(PairScore("Listing pairs", "sai", runs), study).table()
    keys = np.sort(_keys(listed.labels("ProteinA").codes, listed.labels("ProteinB").codes))
    del listed
    sums = np.zeros((2, len(keys)))
    results = results_in_order(executor, _Plugged.score, plugged, range(trials))
    for scored, scores in track(results, "Ensemble", trials):
        places = np.searchsorted(keys, scored)
        if (is_new := np.append(keys, -1)[places] != scored).any():
            sums = np.insert(sums, places[is_new], 0, axis=1)
            keys = np.insert(keys, places[is_new], scored[is_new])
        places += np.cumsum(is_new) - is_new
        sums[0][places] += scores
        sums[1][places] += scores**2

    best = np.argsort(-(sums[0] / trials), kind="stable")[:top]
    keys, (mean, square) = keys[best], sums[:, best] / trials
    errors = [np.sqrt(np.maximum(square - mean**2, 0) / max(trials - 1, 1))] * bool(standard_error)
    table = pair_table(runs.proteins, keys >> 32, keys & 0xFFFFFFFF, mean, *errors)
    return replace(table, notes=(sampling.note,))


def _keys(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.int64]:
    return pair_keys(np.minimum(a, b), np.maximum(a, b))


@dataclass(frozen=True)
class _Plugged:
    """A user's scorer, with all that a worker needs in order to run one trial of it."""

    study: Study
    sampling: Sampling
    scorer: Callable[[Study], Any]
    transform: Callable[[Floats], Any] | None
    proteins: Proteins

    def score(self, trial: int) -> tuple[NDArray[np.int64], Floats]:
        """The trial's distinct pairs in order, and their scores."""
        result = self.scorer(_realisation(self.study, self.sampling, trial))
        read = self._of_table if hasattr(result, "columns") else self._of_matrix
        a, b, scores = read(result)
        differ = a != b
        keys, scores = _keys(a, b)[differ], np.asarray(scores, dtype=float)[differ]
        order = np.argsort(keys)
        keys, scores = keys[order], scores[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        # Of two scores that differ only by rounding, which one comes first is left to chance.
        low, scores = np.minimum.reduceat(scores, starts), np.maximum.reduceat(scores, starts)
        keys, clashes = keys[starts], ~np.isclose(low, scores, equal_nan=True)
        self._refuse(keys[clashes], "two different scores; give each pair one")
        if self.transform is not None:
            scores = np.asarray(self.transform(scores), dtype=float)
            if scores.shape != keys.shape:
                raise BaitpreyError("transform must return one number for each that it is given.")
        is_wild = ~np.isfinite(scores)
        self._refuse(keys[is_wild], "a score that is not finite; bound it by transform")
        return keys, scores

    def _refuse(self, keys: NDArray[np.int64], fault: str) -> None:
        if len(keys):
            a, b = self.proteins.ids[[keys[0] >> 32, keys[0] & 0xFFFFFFFF]]
            raise BaitpreyError(f"The scorer gave {a} and {b} {fault}.")

    def _numbers(self, names: Any) -> NDArray[np.intp]:
        places = places_among(as_names(map(str, names)), self.proteins.ids)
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
        ids = self.study.proteins.ids
        if (shape := getattr(matrix, "shape", "")) != (len(ids), len(ids)):
            wanted = f"a pair table or a {len(ids)} × {len(ids)} matrix"
            given = f"{type(matrix).__name__} {shape}".rstrip()
            raise BaitpreyError(f"The scorer must return {wanted}, not {given}.")
        if hasattr(matrix, "tocsr"):
            # Sparse formats may hold an entry in several parts, which this sums.
            entries = matrix.tocsr().tocoo()
            a, b, scores = entries.row, entries.col, entries.data
        else:
            a, b = np.nonzero(matrix)
            scores = np.asarray(matrix)[a, b]
        numbers, stated = self._numbers(ids), scores != 0
        return numbers[a[stated]], numbers[b[stated]], scores[stated]
