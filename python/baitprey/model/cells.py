"""The entries of a sparse runs × proteins matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from baitprey.model.arrays import Columns, Floats, Places, distinct_pairs


@dataclass(frozen=True, eq=False)
class Cells(Columns):
    run: NDArray[np.uint32]
    protein: NDArray[np.uint32]
    value: Floats

    @classmethod
    def of(cls, run: ArrayLike, protein: ArrayLike, value: ArrayLike) -> Self:
        return cls(np.array(run, np.uint32), np.array(protein, np.uint32), np.array(value, float))

    @classmethod
    def of_dense(cls, by_run: Floats) -> Self:
        """The cells of a runs × proteins matrix that are neither zero nor missing."""
        values, width = by_run.ravel(), max(by_run.shape[1], 1)
        seen = np.flatnonzero((values != 0) & ~np.isnan(values))
        run = seen // width
        return cls(run.astype(np.uint32), (seen - run * width).astype(np.uint32), values.take(seen))

    def above_zero(self) -> Cells:
        seen = self.value > 0
        return self if seen.all() else self[seen]

    def totals(self, runs: int, power: int = 1) -> Floats:
        # Unlike bincount, this makes no wider copy of the runs.
        np.add.at(totals := np.zeros(runs), self.run, self.value**power)
        return totals

    def moved(self, run_at: Places | None = None, protein_at: Places | None = None) -> Cells:
        """The cells with their runs or proteins renumbered, without those that move to -1."""

        def renumbered(old: Places, new: Places | None) -> Any:
            if new is None or (new == np.arange(len(new))).all():
                return old
            return new.astype(np.uint32).take(old)

        run, protein = renumbered(self.run, run_at), renumbered(self.protein, protein_at)
        cells, stays = Cells(run, protein, self.value), (run | protein) != np.iinfo(np.uint32).max
        return cells if stays.all() else cells[np.flatnonzero(stays)]

    def largest_of_each(self) -> Cells:
        """One cell for each run and protein, sorted, with the largest of its values."""
        run, protein, same = distinct_pairs(self.run, self.protein)
        values = np.full(len(run), -np.inf)
        np.maximum.at(values, same, self.value)
        return Cells(run, protein, values)

    def repeats(self, shape: tuple[int, int]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The cells whose run and protein came before, and for each the latest such cell."""
        keys: Any = self.run.astype(np.uint32 if shape[0] * shape[1] < 2**32 else np.uint64)
        keys *= shape[1]
        keys += self.protein
        if (keys[1:] > keys[:-1]).all() or ((k := np.sort(keys))[1:] > k[:-1]).all():
            return np.empty(0, np.intp), np.empty(0, np.intp)
        order = np.argsort(keys, kind="stable")
        again = np.flatnonzero(np.diff(keys[order]) == 0)
        return order[again + 1], order[again]

    def sorted_as(self, run_at: NDArray[np.uint32], protein_at: NDArray[np.uint32]) -> Cells:
        """The cells with their runs and proteins renumbered, by run and then by protein."""
        shift, spare = len(protein_at).bit_length(), len(self).bit_length()
        keys = (run_at.astype(np.int64) << shift).take(self.run)
        keys |= protein_at.take(self.protein)
        if len(run_at).bit_length() + shift + spare < 64:
            # Sorting keys that carry their position is several times faster than an argsort.
            keys <<= spare
            keys |= np.arange(len(self))
            keys.sort()
            order = keys & ((1 << spare) - 1)
            keys >>= spare
        else:
            keys = keys[order := np.argsort(keys)]
        protein = keys.astype(np.uint32)
        protein &= (1 << shift) - 1
        keys >>= shift
        return Cells(keys.astype(np.uint32), protein, self.value.take(order))


def positions(picked: Sequence[int] | NDArray[Any], size: int) -> NDArray[np.int64]:
    """For each of `size` things its place among those picked, by mask or position, or -1.

    >>> positions([2, 0], 3).tolist()
    [1, -1, 0]
    """
    places, order = np.full(size, -1), np.arange(size)[picked]
    places[order] = np.arange(len(order))
    return places
