"""A study's design: what is known of each run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from baitprey.model.arrays import Columns, Mask, Names, as_names

OUTSIDE = "outside control"
"""The bait of the controls that come from another table."""


@dataclass(frozen=True, eq=False)
class Runs(Columns):
    """A text that the design does not give is ``""``."""

    names: Names
    baits: Names
    is_control: Mask
    genes: Names
    """The bait's protein as the design names it."""
    groups: Names
    """The control group. A control without a group serves every group."""
    conditions: Names
    """A control without a condition serves every condition."""
    batches: Names
    others: Mapping[str, Names]
    """The sheet's further columns, under their own headers."""

    @classmethod
    def of(
        cls,
        names: Iterable[str],
        baits: Iterable[str],
        is_control: ArrayLike | None = None,
        genes: Iterable[str] | None = None,
        groups: Iterable[str] | None = None,
        conditions: Iterable[str] | None = None,
        batches: Iterable[str] | None = None,
        others: Mapping[str, Iterable[str]] | None = None,
    ) -> Self:
        """Unless `is_control` says otherwise, every run is a test."""
        blank = np.full(len(names := as_names(names)), "", object)
        controls = np.zeros(len(names), bool) if is_control is None else np.array(is_control, bool)
        genes, groups, conditions, batches = (
            blank if column is None else as_names(column)
            for column in (genes, groups, conditions, batches)
        )
        further = {header: as_names(column) for header, column in (others or {}).items()}
        return cls(names, as_names(baits), controls, genes, groups, conditions, batches, further)

    @property
    def has_conditions(self) -> bool:
        return any(self.conditions[~self.is_control])

    @property
    def is_outside(self) -> Mask:
        return np.asarray(self.is_control & (self.baits == OUTSIDE))

    @property
    def bait_names(self) -> Names:
        """What each run's protein is looked for by. A control has none."""
        return np.where(self.is_control, "", np.where(self.genes == "", self.baits, self.genes))

    def as_sheet(self) -> dict[str, Names]:
        """The columns of a design sheet, without the optional ones that are empty."""
        types = np.where(self.is_control, "C", "T").astype(object)
        optional = {
            "condition": self.conditions,
            "batch": self.batches,
            "gene": self.genes,
            "group": self.groups,
        }
        sheet = {"run": self.names, "bait": self.baits, "type": types}
        sheet |= {header: column for header, column in optional.items() if any(column)}
        for header, column in self.others.items():
            sheet[f"{header} (as given)" if header in sheet else header] = column
        return sheet
