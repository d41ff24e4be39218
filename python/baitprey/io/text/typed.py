"""Tables with typed columns, such as DataFrames. Numbers stay numbers, and no row is a comment."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.io.text.files import tidy_name
from baitprey.io.text.rows import FOOT, HEAD_ROWS, Cut, Grid, Row, Rows, compact
from baitprey.model.arrays import Labels, as_names
from baitprey.runtime.errors import BaitpreyError

Column: TypeAlias = Labels | NDArray[Any]
"""An array holds numbers, and NaN for a missing one."""

_MOST_RAGGED_CELLS = 10**7


class Typed(Grid):
    """The names of the columns are row 1, as they would be in a file."""

    def __init__(self, name: str, header: Iterable[Any], first: Sequence[Column]) -> None:
        super().__init__(name)
        self._header = list(map(cell_text, header))
        self._check_width(len(self._header))
        self.head = self._as_rows(first)
        if not self.head:
            raise BaitpreyError(f"{name} is empty. Check the step that wrote it.")

    @abstractmethod
    def _columns(self, positions: Sequence[int]) -> list[Column]: ...

    def _parts(self, positions: Sequence[int]) -> Iterator[list[Column]]:
        yield self._columns(positions)

    def _as_rows(self, columns: Sequence[Column]) -> list[Row]:
        texts = [as_labels(column).texts().tolist() for column in columns]
        rows = enumerate([self._header, *map(list, zip(*texts, strict=True))], 1)
        return [Row(line, line, list(cells)) for line, cells in rows if any(cells)]

    def all_rows(self) -> list[Row]:
        columns = self._columns(range(len(self._header)))
        if sum(map(len, columns)) > _MOST_RAGGED_CELLS:
            raise self.error(f"it is over this format's limit of {_MOST_RAGGED_CELLS:,} cells.")
        return self._as_rows(columns)

    def cut(
        self, start: Row, header: Sequence[str], texts: Sequence[int | None], numbers: Sequence[int]
    ) -> Cut:
        positions = self._present(texts, numbers)
        columns = self._columns(positions)
        lines = np.arange(2, len(columns[0]) + 2, dtype=np.uint32)
        kept = ~self._are_no_data(columns) & (lines > start.line)
        if not kept.all():
            lines, columns = lines[kept], [column[kept] for column in columns]
        if not start.line and any(self._header):
            # A file without a header was loaded as if it had one.
            lines = np.insert(lines, 0, 1)
            pairs = zip(positions, columns, strict=True)
            columns = [Labels.of([self._header[at], *as_labels(c).texts()]) for at, c in pairs]
        cut = _cut(lines, dict(zip(positions, columns, strict=True)), texts, numbers)
        cut.rows.texts[:] = map(compact, cut.rows.texts)
        return cut

    def parts(
        self, start: Row, header: Sequence[str], texts: Sequence[int | None], numbers: Sequence[int]
    ) -> Iterator[Cut]:
        if start.line != 1:
            yield self.cut(start, header, texts, numbers)
            return
        positions, line = self._present(texts, numbers), 2
        for columns in self._parts(positions):
            lines = np.arange(line, line := line + len(columns[0]), dtype=np.uint32)
            yield _cut(lines, dict(zip(positions, columns, strict=True)), texts, numbers)

    def _present(self, texts: Sequence[int | None], numbers: Sequence[int]) -> list[int]:
        wanted = dict.fromkeys([*texts, *numbers])
        return [at for at in wanted if at is not None and at < len(self._header)] or [0]

    def _are_no_data(self, some: Sequence[Column]) -> NDArray[np.bool_]:
        """Blank rows, and a last one of totals. Only if `some` columns suggest any are all read."""
        blank = _blank(some)
        last = np.flatnonzero(~blank)[-1:]
        labels = [column[last].texts() for column in some if isinstance(column, Labels)]
        if not blank.any() and not any(FOOT.fullmatch(text) for t in labels for text in t):
            return blank
        columns = self._columns(range(len(self._header)))
        blank = _blank(columns)
        for row in np.flatnonzero(~blank)[-1:]:
            blank[row] = self._drops_foot([as_labels(c[[row]]).texts()[0] for c in columns])
        return blank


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
        return tidy_name(cell)
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(int(cell) if _is_whole(cell) else cell)
    if isinstance(cell, list | set | tuple | np.ndarray):
        return ";".join(map(cell_text, cell))
    return "" if cell is None else str(cell)


def _is_whole(number: Any) -> bool:
    return bool(abs(number) < 2**53 and number == int(number))


def coded(codes: NDArray[Any], cells: Iterable[Any]) -> Labels:
    """A column of text from the distinct cells. The code after their last is a missing cell."""
    return Labels(codes, as_names([*map(cell_text, cells), ""]))


def as_labels(column: Column) -> Labels:
    if isinstance(column, Labels):
        return column
    numbers, codes = np.unique(column, return_inverse=True)
    return coded(codes, numbers)


def _blank(columns: Sequence[Column]) -> NDArray[np.bool_]:
    blank = np.ones(len(columns[0]), bool)
    for column in columns:
        if isinstance(column, Labels):
            blank &= (column.names == "").take(column.codes)
        else:
            blank &= np.isnan(column)
        if not blank.any():
            break
    return blank


def _cut(
    lines: NDArray[np.uint32],
    columns: dict[int, Column],
    texts: Sequence[int | None],
    numbers: Sequence[int],
) -> Cut:
    empty = Labels.repeated("", len(lines))
    values = np.empty((len(lines), len(numbers)), order="F")
    places, codes = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
    names: list[str] = []
    for number, at in enumerate(numbers):
        if isinstance(column := columns.get(at, empty), Labels):
            column = compact(column)
            values[:, number] = np.nan
            places.append(np.arange(len(lines)) * len(numbers) + number)
            codes.append(column.codes.astype(np.intp) + len(names))
            names += column.names.tolist()
        else:
            values[:, number] = column
    labels = [empty if at is None else as_labels(columns.get(at, empty)) for at in texts]
    odd = Labels(np.concatenate(codes), as_names(names))
    return Cut(Rows(lines, labels, values), np.concatenate(places), odd)
