"""A result as NumPy columns. It becomes a DataFrame only at the Python interface."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Labels, as_names
from baitprey.model.lists import Lists
from baitprey.model.schema import Schema
from baitprey.runtime import BaitpreyError

if TYPE_CHECKING:
    import pandas as pd

Column: TypeAlias = NDArray[Any] | Labels | Lists


@dataclass(frozen=True)
class Table:
    """Columns of equal length: floats, integers, booleans, `Labels` or `Lists`."""

    columns: Mapping[str, Column]
    notes: tuple[str, ...] = ()
    """What the user should be told about how the table was made, in sentences."""
    decimals: Mapping[str, int] = field(default_factory=dict)
    """Float columns that are printed with so many decimals; the others keep every digit."""
    categorical: bool = False
    """Whether text becomes pandas categoricals, as suits millions of rows."""
    schema: Schema = field(default_factory=Schema)
    """What its columns mean, as far as that is known."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def has_numbers(self, name: str) -> bool:
        return isinstance(self.columns.get(name), np.ndarray)

    def numbers(self, name: str) -> NDArray[Any]:
        column = self.columns[name]
        assert isinstance(column, np.ndarray)
        return column

    def labels(self, name: str) -> Labels:
        """Any column as text. pandas reads ids such as 4506341 as numbers."""
        column = self.columns[name]
        if isinstance(column, np.ndarray):
            numbers, codes = np.unique(column, return_inverse=True)
            return Labels(codes, as_names(map(str, numbers.tolist())))
        return column.labels() if isinstance(column, Lists) else column

    def distinct(self, name: str) -> Labels:
        """A column as the distinct texts that its rows hold, numbered in name order."""
        return self.labels(name).distinct()

    def lists(self, name: str) -> Lists:
        """A column of lists, which is still text if it came from a file or a DataFrame."""
        column = self.columns[name]
        try:
            return column if isinstance(column, Lists) else Lists.parse(self.labels(name))
        except ValueError as error:
            raise BaitpreyError(f"{name} must hold numbers joined by |: {error}.") from None

    def take(self, rows: Any) -> Table:
        """The rows picked by a slice, a mask or an array of positions."""
        # Without a prior, several of SAINTexpress's columns are one array.
        distinct = {id(cells): cells for cells in self.columns.values()}
        picked = {key: cells[rows] for key, cells in distinct.items()}
        return replace(self, columns={name: picked[id(c)] for name, c in self.columns.items()})

    def with_columns(self, **columns: Column) -> Table:
        return replace(self, columns={**self.columns, **columns})

    def with_notes(self, *notes: str) -> Table:
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))

    def described_by(self, schema: Schema) -> Table:
        return replace(self, schema=schema.of_columns(self.columns))

    def printable(self) -> Table:
        """With its lists as text."""
        lists = {name: c for name, c in self.columns.items() if isinstance(c, Lists)}
        return self.with_columns(**{name: column.labels() for name, column in lists.items()})

    @staticmethod
    def concatenate(tables: Sequence[Table]) -> Table:
        first = tables[0]
        if len(tables) == 1:
            return first
        joins: dict[type, Any] = {Lists: Lists.concatenate, Labels: Labels.joined}
        columns = {
            name: joins.get(type(column), np.concatenate)([t.columns[name] for t in tables])
            for name, column in first.columns.items()
        }
        return replace(first, columns=columns).with_notes(*(n for t in tables for n in t.notes))

    def to_frame(self) -> pd.DataFrame:
        """The columns as a DataFrame, with the notes in ``attrs["notes"]``."""
        import pandas as pd

        # Columns such as ProteinA and ProteinB share their names.
        kinds: dict[int, tuple[Any, ...]] = {}

        def convert(name: str) -> Any:
            if isinstance(numbers := self.columns[name], np.ndarray):
                return numbers.astype(np.float64) if numbers.dtype == np.float32 else numbers
            column = self.labels(name)
            if not self.categorical:
                return column.texts()
            if id(column.names) not in kinds:
                ranks, categories = pd.factorize(column.names, sort=True)
                ranks = ranks.astype(np.min_scalar_type(-len(categories) - 1))
                kinds[id(column.names)] = ranks, pd.CategoricalDtype(pd.Index(categories)), column
            ranks, kind, _ = kinds[id(column.names)]
            is_in_order = (ranks == np.arange(len(ranks))).all()
            codes = column.codes.astype(ranks.dtype) if is_in_order else ranks.take(column.codes)
            return pd.Categorical.from_codes(codes, dtype=kind, validate=False)

        columns, seen = {}, set()
        for name in self.columns:
            # Columns may be one array, but a user who changes one must not change another.
            column = convert(name)
            columns[name] = column.copy() if id(column) in seen else column
            seen.add(id(column))
        frame = pd.DataFrame(columns, copy=False)
        frame.attrs["notes"] = self.notes
        return frame

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Table:
        import pandas as pd

        def convert(series: pd.Series[Any]) -> Column:
            if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
                return series.to_numpy()
            if pd.api.types.is_any_real_numeric_dtype(series):
                return series.to_numpy(np.float64, na_value=np.nan)
            codes, names = pd.factorize(series)
            # A missing text has code -1, and becomes the empty name at the end.
            return Labels(codes % (len(names) + 1), as_names([*map(str, names), ""]))

        columns = {str(name): convert(series) for name, series in frame.items()}
        return cls(columns, tuple(frame.attrs.get("notes", ())))
