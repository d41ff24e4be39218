"""What a study knows of its proteins."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from baitprey.model.arrays import Columns, Floats, Names, as_names
from baitprey.model.baits import ProteinFinder


@dataclass(frozen=True, eq=False)
class Proteins(Columns):
    ids: Names
    genes: Names
    lengths: Floats
    """NaN where unknown."""
    descriptions: Names
    """``""`` where unknown."""
    peptides: Floats
    """How many unique peptides identify it in the whole study; NaN where unknown."""

    @classmethod
    def of(
        cls,
        ids: Iterable[str],
        genes: Iterable[str] | None = None,
        lengths: ArrayLike | None = None,
        descriptions: Iterable[str] | None = None,
        peptides: ArrayLike | None = None,
    ) -> Self:
        """A protein without a gene goes by its id."""
        names = as_names(ids)
        given = names if genes is None else as_names(genes)
        known = np.full(len(names), np.nan) if lengths is None else np.array(lengths, dtype=float)
        return cls(
            names,
            np.where(given == "", names, given),
            np.where(known > 0, known, np.nan),
            np.full(len(names), "", object) if descriptions is None else as_names(descriptions),
            np.full(len(names), np.nan) if peptides is None else np.array(peptides, dtype=float),
        )

    @cached_property
    def finder(self) -> ProteinFinder:
        return ProteinFinder(self.ids.tolist(), self.genes.tolist())

    def as_sheet(self) -> dict[str, Any]:
        """The columns of a table, without those of which nothing is known."""
        sheet: dict[str, Any] = {"protein": self.ids, "gene": self.genes}
        numbers = {"length": self.lengths, "unique peptides": self.peptides}
        sheet |= {header: column for header, column in numbers.items() if (column >= 0).any()}
        return sheet | ({"description": self.descriptions} if any(self.descriptions) else {})
