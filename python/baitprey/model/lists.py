"""A column whose cells are lists of numbers, such as a pair's replicates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.arrays import Floats, Labels, Places, as_names
from baitprey.runtime import Job


@dataclass(frozen=True, eq=False)
class Lists:
    """Row i holds list ``codes[i]``. As text it reads ``3|0|5``, with ``.`` for NaN.

    >>> lists = Lists.of(np.array([3, 0, 5, 1.5, np.nan]), np.array([3, 2]))
    >>> lists.labels().texts().tolist(), lists[[1]].means().tolist()
    (['3|0|5', '1.5|.'], [0.75])
    """

    codes: Places
    values: Floats
    """List after list."""
    widths: NDArray[np.intp]
    decimals: int | None = None

    @classmethod
    def of(
        cls, values: Floats, widths: NDArray[np.intp] | None = None, decimals: int | None = None
    ) -> Lists:
        """The rows of a matrix, or consecutive values of the given widths."""
        widths = np.full(*values.shape) if widths is None else widths
        return cls(np.arange(len(widths), dtype=np.uint32), values.ravel(), widths, decimals)

    @classmethod
    def parse(cls, texts: Labels) -> Lists:
        """Raises a ValueError for a text that is no such list."""
        texts = texts.distinct()
        cells: list[list[str]] = [text.split("|") if text else [] for text in texts.names]
        values = [np.nan if value in (".", "") else float(value) for row in cells for value in row]
        return cls(texts.codes, np.array(values), np.array(list(map(len, cells)), np.intp))

    @staticmethod
    def concatenate(parts: Sequence[Lists]) -> Lists:
        starts = np.cumsum([0, *(len(part.widths) for part in parts[:-1])]).astype(np.uint32)
        return Lists(
            np.concatenate([p.codes + start for p, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.widths for part in parts]),
            parts[0].decimals,
        )

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Lists:
        return replace(self, codes=self.codes[rows])

    def flat(self) -> tuple[Floats, NDArray[np.intp]]:
        """The values row after row, and how many each row has."""
        widths = self.widths[self.codes]
        shifts = np.cumsum(self.widths)[self.codes] - np.cumsum(widths)
        return self.values[np.arange(widths.sum()) + np.repeat(shifts, widths)], widths

    def _without_unused(self) -> Lists:
        if len(self.codes) >= len(self.widths):
            return self
        used, codes = np.unique(self.codes, return_inverse=True)
        return Lists(codes, *replace(self, codes=used).flat(), self.decimals)

    def means(self) -> Floats:
        """Each row's mean, with 0 for what is missing."""
        lists = self._without_unused()
        of_value = np.repeat(np.arange(len(lists.widths)), lists.widths)
        sums = np.bincount(of_value, np.nan_to_num(lists.values), len(lists.widths))
        return np.asarray(sums / np.maximum(lists.widths, 1)).take(lists.codes)

    def labels(self) -> Labels:
        lists = self._without_unused()
        ends = np.cumsum(lists.widths, dtype=np.uint64)
        with Job("Listing values") as job:
            codes, names = _core.join_values(lists.values, ends, lists.decimals, job)
        return Labels(codes.take(lists.codes), as_names(names))
