"""The entries of a sparse runs × proteins matrix."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from baitprey.model.arrays import Columns


@dataclass(frozen=True, eq=False)
class Cells(Columns):
    run: NDArray[np.uint32]
    protein: NDArray[np.uint32]
    value: NDArray[np.float64]

    @classmethod
    def of(cls, run: ArrayLike, protein: ArrayLike, value: ArrayLike) -> Self:
        return cls(np.array(run, np.uint32), np.array(protein, np.uint32), np.array(value, float))

    def above_zero(self) -> Cells:
        seen = self.value > 0
        return self if seen.all() else self[seen]

    def moved(
        self, run_at: NDArray[Any] | None = None, protein_at: NDArray[Any] | None = None
    ) -> Cells:
        """The cells with their runs or proteins renumbered, without those that move to -1."""
        run, protein = (
            old if new is None else new.astype(np.uint32).take(old)
            for old, new in ((self.run, run_at), (self.protein, protein_at))
        )
        cells, stays = Cells(run, protein, self.value), (run | protein) != np.iinfo(np.uint32).max
        return cells if stays.all() else cells[np.flatnonzero(stays)]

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


def largest_of_each(cells: Cells) -> Cells:
    """One cell for each run and protein, sorted, with the largest of its values."""
    keys, same = np.unique(cells.run.astype(np.int64) << 32 | cells.protein, return_inverse=True)
    values = np.zeros(len(keys))
    np.maximum.at(values, same, cells.value)
    return Cells.of(keys >> 32, keys & 0xFFFFFFFF, values)
