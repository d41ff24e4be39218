"""Tables as delimited text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model import Column, Labels, Names, Table, as_names
from baitprey.runtime import Job

CELLS_AT_ONCE = 1 << 19
"""So many are printed between two looks at Ctrl-C."""

_BOOLEANS = as_names(["False", "True"])


def plain_numbers(column: NDArray[Any]) -> NDArray[Any]:
    """Integers or floats in one of the types that the core prints."""
    floats = np.float32 if column.dtype == np.float32 else np.float64
    return np.ascontiguousarray(column, floats if column.dtype.kind == "f" else "i8")


def delimited(batches: Iterable[Table], separator: str, has_header: bool = True) -> Iterator[bytes]:
    escaped: dict[int, tuple[Names, _core.EscapedNames]] = {}

    def printable(at: int, column: Column, decimals: int | None) -> Any:
        if isinstance(column, np.ndarray):
            if column.dtype.kind == "f" and decimals is not None:
                return np.ascontiguousarray(column, np.float64), decimals
            if column.dtype.kind in "iuf":
                return plain_numbers(column)
            is_boolean = column.dtype.kind == "b"
            column = Labels(column, _BOOLEANS) if is_boolean else Labels.of(map(str, column))
        assert isinstance(column, Labels)
        # Batches share a column's names, which are escaped once.
        if at not in escaped or escaped[at][0] is not column.names:
            escaped[at] = column.names, _core.EscapedNames(column.names.tolist(), ord(separator))
        return np.ascontiguousarray(column.codes, np.uint32), escaped[at][1]

    def rows(table: Table) -> list[bytes]:
        named = enumerate(table.columns.items())
        columns = [printable(at, cells, table.decimals.get(name)) for at, (name, cells) in named]
        job = Job("Writing", threads=1 if len(table) < 10_000 else None)
        return _core.print_rows(columns, len(table), ord(separator), job)

    for number, batch in enumerate(batches):
        if number == 0 and has_header:
            yield from rows(Table({name: Labels.of([name]) for name in batch.columns}))
        yield from rows(batch)
