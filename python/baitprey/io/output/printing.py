"""Tables as delimited text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.arrays import Labels, Names, as_names
from baitprey.model.table import Column, Table
from baitprey.runtime.progress import Job

CELLS_AT_ONCE = 1 << 19
"""So many are printed between two looks at Ctrl-C."""

_BOOLEANS = as_names(["False", "True"])


def plain_numbers(column: NDArray[Any]) -> NDArray[Any]:
    """Integers or floats in one of the types that the core prints."""
    floats = np.float32 if column.dtype == np.float32 else np.float64
    return np.ascontiguousarray(column, floats if column.dtype.kind == "f" else "i8")


def delimited(
    batches: Iterable[Table], separator: str, header: Sequence[str] | None = None
) -> Iterator[bytes]:
    """The text of the batches, under their own column names unless others (or none) are given."""
    printer = _Printer(separator)
    for number, batch in enumerate(batches):
        if number == 0 and (names := as_names(batch.columns if header is None else header)).size:
            cells = {str(at): Labels(np.array([at]), names) for at in range(len(names))}
            yield from printer.rows(Table(cells))
        yield from printer.rows(batch)


class _Printer:
    def __init__(self, separator: str) -> None:
        self._separator = ord(separator)
        self._escaped: dict[int, tuple[Names, _core.EscapedNames]] = {}

    def rows(self, table: Table) -> list[bytes]:
        earlier, self._escaped = self._escaped, {}
        columns = [
            self._column(column, table.decimals.get(name), earlier)
            for name, column in table.columns.items()
        ]
        job = Job("Writing", threads=1 if len(table) < 10_000 else None)
        return _core.print_rows(columns, len(table), self._separator, job)

    def _column(self, column: Column, decimals: int | None, earlier: dict[int, Any]) -> Any:
        if isinstance(column, np.ndarray):
            if column.dtype.kind == "f" and decimals is not None:
                return np.ascontiguousarray(column, np.float64), decimals
            if column.dtype.kind in "iuf":
                return plain_numbers(column)
            is_boolean = column.dtype.kind == "b"
            column = Labels(column, _BOOLEANS) if is_boolean else Labels.of(map(str, column))
        assert isinstance(column, Labels)
        # Batches share their names, which are escaped once. Holding them keeps their id unique.
        names = column.names
        if id(names) not in self._escaped:
            known = earlier.get(id(names))
            self._escaped[id(names)] = known or (
                names,
                _core.EscapedNames(names.tolist(), self._separator),
            )
        return np.ascontiguousarray(column.codes, np.uint32), self._escaped[id(names)][1]
