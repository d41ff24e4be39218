"""A result as NumPy columns. It becomes a DataFrame only at the Python interface."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Labels, as_names

if TYPE_CHECKING:
    import pandas as pd

Arguments = ParamSpec("Arguments")

Column: TypeAlias = NDArray[Any] | Labels


@dataclass(frozen=True)
class Table:
    """Columns of equal length: floats, integers, booleans or `Labels`."""

    columns: Mapping[str, Column]
    notes: tuple[str, ...] = ()
    """What the user should be told about how the table was made, in sentences."""
    decimals: Mapping[str, int] = field(default_factory=dict)
    """Float columns that are printed with so many decimals; the others keep every digit."""
    categorical: bool = False
    """Whether text becomes pandas categoricals, as suits millions of rows."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def numbers(self, name: str) -> NDArray[Any]:
        column = self.columns[name]
        assert not isinstance(column, Labels)
        return column

    def labels(self, name: str) -> Labels:
        column = self.columns[name]
        assert isinstance(column, Labels)
        return column

    def take(self, rows: Any) -> Table:
        """The rows picked by a slice, a mask or an array of positions."""
        return replace(self, columns={name: cells[rows] for name, cells in self.columns.items()})

    def with_columns(self, **columns: Column) -> Table:
        return replace(self, columns={**self.columns, **columns})

    @staticmethod
    def concatenate(tables: Sequence[Table]) -> Table:
        first = tables[0]
        if len(tables) == 1:
            return first
        columns = {name: _stack([t.columns[name] for t in tables]) for name in first.columns}
        notes = dict.fromkeys(note for table in tables for note in table.notes)
        return replace(first, columns=columns, notes=tuple(notes))

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        def convert(column: Column) -> Any:
            if not isinstance(column, Labels):
                return column.astype(np.float64) if column.dtype == np.float32 else column
            if not self.categorical:
                return column.texts()
            distinct, categories = pd.factorize(column.names, sort=True)
            distinct = distinct.astype(np.min_scalar_type(-len(categories) - 1))
            is_in_order = (distinct == np.arange(len(distinct))).all()
            codes = (
                column.codes.astype(distinct.dtype) if is_in_order else distinct.take(column.codes)
            )
            return pd.Categorical.from_codes(codes, pd.Index(categories), validate=False)

        frame = pd.DataFrame({name: convert(c) for name, c in self.columns.items()}, copy=False)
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


def returns_frame(function: Callable[Arguments, Table]) -> Callable[Arguments, pd.DataFrame]:
    """Make a function public. `inspect.unwrap` gives the command line its `Table` as it is."""

    @functools.wraps(function)
    def public(*arguments: Arguments.args, **options: Arguments.kwargs) -> pd.DataFrame:
        return function(*arguments, **options).to_frame()

    signature = inspect.signature(function).replace(return_annotation="pandas.DataFrame")
    vars(public)["__signature__"] = signature
    return public


def _stack(parts: Sequence[Any]) -> Column:
    if not isinstance(parts[0], Labels):
        return np.concatenate(parts)
    if all(part.names is parts[0].names for part in parts):
        return Labels(np.concatenate([part.codes for part in parts]), parts[0].names)
    starts = np.cumsum([0, *(len(part.names) for part in parts[:-1])])
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=True)])
    return Labels(codes, np.concatenate([part.names for part in parts]))
