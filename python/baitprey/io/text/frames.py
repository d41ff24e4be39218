"""The cells of a DataFrame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from baitprey.io.text.rows import HEAD_ROWS
from baitprey.io.text.typed import Column, Typed, cell_text, coded
from baitprey.runtime.errors import BaitpreyError


class Frame(Typed):
    def __init__(self, table: Any, name: str) -> None:
        frame = as_frame(table)
        if frame.columns.nlevels > 1:
            raise BaitpreyError("Expected a DataFrame with one row of column names.")
        self._frame = with_index(frame)
        first = [_column(series) for _, series in self._frame.head(HEAD_ROWS).items()]
        super().__init__(name, self._frame.columns, first)

    def _columns(self, positions: Sequence[int]) -> list[Column]:
        return [_column(self._frame.iloc[:, at]) for at in positions]


def as_frame(table: Any) -> Any:
    """A DataFrame as it is; one made of a Series, a dict of columns or a list of records."""
    import pandas as pd

    try:
        return pd.DataFrame(table)
    except (TypeError, ValueError):
        raise BaitpreyError(f"Expected a table, but this {type(table).__name__} is none.") from None


def with_index(frame: Any) -> Any:
    """The index as columns, unless it only numbers the rows or repeats a column."""
    if not any(frame.index.names) and frame.index.dtype.kind in "iu":
        return frame
    names = [name or "" for name in frame.index.names]
    return frame.reset_index(
        names=names, drop=set(names) <= set(frame.columns), allow_duplicates=True
    )


def _column(series: Any) -> Column:
    import pandas as pd

    if pd.api.types.is_any_real_numeric_dtype(series):
        if isinstance(series.dtype, np.dtype):
            return np.asarray(series)
        return np.asarray(series.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, cells = pd.factorize(series)
    except (TypeError, NotImplementedError):  # Lists, such as the members of a complex
        codes, cells = pd.factorize(series.map(cell_text, na_action="ignore"))
    codes[codes < 0] = len(cells)
    return coded(codes, cells.tolist())
