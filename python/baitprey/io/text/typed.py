"""Tables with typed columns, such as DataFrames. Numbers stay numbers, and no row is a comment."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.io.text.files import composed
from baitprey.io.text.sheet import FOOT, HEAD_ROWS, Row, Rows, Sheet
from baitprey.model import Labels, Mask, as_names
from baitprey.runtime import BaitpreyError

Column: TypeAlias = Labels | NDArray[Any]
"""An array holds numbers, and NaN for a missing one."""

_MOST_RAGGED_CELLS = 10**7


class Typed(Sheet):
    """The names of the columns are row 1, as they would be in a file."""

    def _begin(self, names: Iterable[Any], first: Sequence[Column]) -> None:
        self._names = list(map(cell_text, names))
        self._begin_with(self._as_rows(first))

    @abstractmethod
    def _columns(self, positions: Sequence[int]) -> list[Column]: ...

    def _as_rows(self, columns: Sequence[Column]) -> list[Row]:
        texts = [as_labels(column).texts().tolist() for column in columns]
        rows = enumerate([self._names, *map(list, zip(*texts, strict=True))], 1)
        return [Row(line, line, list(cells)) for line, cells in rows if any(cells)]

    def _every_row(self) -> list[Row]:
        columns = self._columns(range(len(self._names)))
        if sum(map(len, columns)) > _MOST_RAGGED_CELLS:
            raise self.error(f"it is over this format's limit of {_MOST_RAGGED_CELLS:,} cells.")
        return self._as_rows(columns)

    def _cut(self, texts: Sequence[int | None], numbers: Sequence[int]) -> Rows:
        positions = self._present(texts, numbers)
        columns = self._columns(positions)
        lines = np.arange(2, len(columns[0]) + 2, dtype=np.uint32)
        kept = ~self._are_no_data(columns) & (lines > self._start.line)
        if not kept.all():
            lines, columns = lines[kept], [column[kept] for column in columns]
        if not self._start.line and any(self._names):
            # A file without a header was loaded as if it had one.
            lines = np.insert(lines, 0, 1)
            pairs = zip(positions, columns, strict=True)
            columns = [Labels.of([self._names[at], *as_labels(c).texts()]) for at, c in pairs]
        rows = self._rows(lines, dict(zip(positions, columns, strict=True)), texts, numbers)
        return replace(rows, texts=[labels.compact() for labels in rows.texts])

    def _rows(
        self, lines: Any, columns: dict[int, Column], texts: Sequence[Any], numbers: Sequence[int]
    ) -> Rows:
        empty = Labels.repeated("", len(lines))
        labels = [as_labels(columns.get(at, empty)) for at in texts]
        rows = Rows(lines, labels, np.empty((len(lines), len(numbers)), order="F"))
        odd, places = [], []
        for number, at in enumerate(numbers):
            if isinstance(column := columns.get(at, empty), Labels):
                rows.numbers[:, number] = np.nan
                odd.append(column.compact())
                places.append(np.arange(len(lines)) * len(numbers) + number)
            else:
                rows.numbers[:, number] = column
        self._count_other_rows()
        if odd:
            self._fill_in(rows, numbers, Labels.joined(odd), np.concatenate(places))
        return rows

    def _present(self, texts: Sequence[int | None], numbers: Sequence[int]) -> list[int]:
        wanted = dict.fromkeys([*texts, *numbers])
        return [at for at in wanted if at is not None and at < len(self._names)] or [0]

    def _are_no_data(self, some: Sequence[Column]) -> Mask:
        """Blank rows, and a last one of totals. Only if `some` columns suggest any are all read."""
        blank = _blank(some)
        last = np.flatnonzero(~blank)[-1:]
        labels = [column[last].texts() for column in some if isinstance(column, Labels)]
        if not blank.any() and not any(FOOT.fullmatch(text) for t in labels for text in t):
            return blank
        columns = self._columns(range(len(self._names)))
        blank = _blank(columns)
        for row in np.flatnonzero(~blank)[-1:]:
            blank[row] = self._drops_foot([as_labels(c[[row]]).texts()[0] for c in columns])
        return blank


class Frame(Typed):
    def __init__(self, table: Any, name: str) -> None:
        super().__init__(name)
        frame = as_frame(table)
        if frame.columns.nlevels > 1:
            raise BaitpreyError("Expected a DataFrame with one row of column names.")
        self._frame = with_index(frame)
        first = [_column(series) for _, series in self._frame.head(HEAD_ROWS).items()]
        self._begin(self._frame.columns, first)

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

    series = series.infer_objects() if series.dtype == object else series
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


def cell_text(cell: Any) -> str:
    """Whole floats lose their point, because pandas and Excel make floats of ids.

    >>> cell_text(7157.0), cell_text(0.5), cell_text(" a "), cell_text(["A", "B"]), cell_text(None)
    ('7157', '0.5', 'a', 'A;B', '')
    """
    if isinstance(cell, str):
        return (cell if cell.isascii() else composed(cell)).strip()
    if isinstance(cell, float | np.floating):
        is_whole = abs(float(cell)) < 2**53 and cell == int(cell)
        return "" if cell != cell else str(int(cell) if is_whole else cell)
    if isinstance(cell, list | set | tuple | np.ndarray):
        return ";".join(map(cell_text, cell))
    return "" if cell is None else str(cell)


def coded(codes: NDArray[Any], cells: Iterable[Any]) -> Labels:
    """A column of text from the distinct cells. The code after their last is a missing cell."""
    return Labels(codes, as_names([*map(cell_text, cells), ""]))


def as_labels(column: Column) -> Labels:
    if isinstance(column, Labels):
        return column
    numbers, codes = np.unique(column, return_inverse=True)
    return coded(codes, numbers)


def _blank(columns: Sequence[Column]) -> Mask:
    blank = np.ones(len(columns[0]), bool)
    for column in columns:
        blank &= column.is_empty if isinstance(column, Labels) else np.isnan(column)
        if not blank.any():
            break
    return blank
