"""The labels along one side of a matrix in memory, in whichever shape pandas holds them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from baitprey.io import columns
from baitprey.runtime.errors import BaitpreyError


def texts(labels: Iterable[Any]) -> list[str]:
    return ["" if pd.isna(label) is True else str(label).strip() for label in labels]


@dataclass(frozen=True)
class Axis:
    """The runs or the proteins: their names as the index, and what else is known as columns."""

    table: pd.DataFrame

    @classmethod
    def of(cls, labels: Any) -> Axis:
        """From a size, a list, an index of any depth, or a table such as AnnData's ``obs``."""
        if isinstance(labels, pd.DataFrame):
            return cls(labels)
        if isinstance(labels, int):
            return cls(pd.DataFrame(index=pd.RangeIndex(labels)))
        return cls(pd.DataFrame(index=labels if isinstance(labels, pd.Index) else list(labels)))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def details(self) -> pd.DataFrame:
        """The levels of the index, then the columns."""
        index = self.table.index
        levels = pd.DataFrame({at: index.get_level_values(at) for at in range(index.nlevels)})
        levels.columns = pd.Index([name or "" for name in index.names])
        return pd.concat([levels, self.table.reset_index(drop=True)], axis=1)

    def column(self, names: Sequence[str]) -> list[str] | None:
        found = columns.find(texts([*self.table.index.names, *self.table.columns]), names)
        return texts(self.details.iloc[:, found[0]]) if found else None

    def names(self, known: Sequence[str]) -> list[str]:
        """The index, unless it only counts or has several levels and a column names them better."""
        index = self.table.index
        if index.nlevels == 1 and not self.is_numbered:
            return texts(index)
        levels = [texts(index.get_level_values(level)) for level in range(index.nlevels)]
        for names in (self.column(known), *levels):
            if names is not None and len(set(names)) == len(names):
                return names
        return ["_".join(parts) for parts in zip(*levels, strict=True)]

    @property
    def is_numbered(self) -> bool:
        return all(str(label) == str(number) for number, label in enumerate(self.table.index))


def aligned(values: Any, names: list[str], what: str, along: str) -> list[str]:
    """One text for each name: by name from a mapping or a Series indexed by them, else in order."""
    if isinstance(values, Mapping | pd.Series):
        by_name = {str(name).strip(): value for name, value in values.items()}
        if by_name.keys() >= set(names):
            return texts(by_name[name] for name in names)
        if isinstance(values, Mapping) or not Axis.of(values.index).is_numbered:
            known = [name for name in names if name in by_name]
            if known and along == "proteins":
                return texts(map(by_name.get, names))
            if known or isinstance(values, Mapping):
                missing = next(name for name in names if name not in by_name)
                raise BaitpreyError(f"{what}= has no entry for {missing}. Add one, or give a list.")
    listed = texts(values if isinstance(values, Iterable) else [values])
    if len(listed) != len(names):
        raise BaitpreyError(
            f"{what}= needs an entry for each of the {len(names):,} {along}, not {len(listed):,}."
        )
    return listed
