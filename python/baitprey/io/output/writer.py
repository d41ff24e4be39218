"""The one table writer: TSV, CSV, gzip, xlsx or Parquet by extension, batch by batch."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from baitprey import _core
from baitprey.io.output.files import atomic, check_writable
from baitprey.io.text.files import PathLike, as_path
from baitprey.io.text.frames import with_index
from baitprey.model.arrays import Labels, Names, as_names
from baitprey.model.table import Column, Table
from baitprey.runtime.errors import BaitpreyError, import_extra
from baitprey.runtime.progress import Job

if TYPE_CHECKING:
    import pandas as pd

Writable: TypeAlias = "Table | pd.DataFrame | Iterable[Table]"

_CELLS_AT_ONCE = 1 << 19
_EXTRAS = {".xlsx": ("xlsxwriter", "excel"), ".parquet": ("pyarrow", "parquet")}
_MISLEADING = (".xls", ".ods", ".zip", ".bz2", ".xz", ".zst", ".xlsx.gz", ".parquet.gz")
_BOOLEANS = as_names(["False", "True"])


def check_output(path: PathLike) -> None:
    """Refuse, before any work is done, a path that `write` could not write."""
    if str(path) == "-":
        return
    path = as_path(path)
    check_writable(path)
    if path.name.lower().endswith(_MISLEADING):
        raise BaitpreyError(
            f"Cannot write {path} in that format. Use .tsv, .csv, .tsv.gz, .csv.gz, .xlsx or "
            ".parquet."
        )
    if extra := _EXTRAS.get(path.suffix.lower()):
        import_extra(*extra)


def write(table: Writable, path: PathLike) -> None:
    """Write a table in the format that the extension names, whole or not at all.

    Args:
        table: A DataFrame, a `Table`, or `Table` batches with the same columns.
        path: Ends in ``.csv``, ``.xlsx`` or ``.parquet``; anything else gives tab-separated text.
            A further ``.gz`` compresses text, and ``-`` is standard output.
    """
    check_output(path)
    with Job(f"Writing {path}") as job:
        batches = _batches(table, job)
        if str(path) == "-":
            _to_standard_output(delimited(batches, "\t"))
        else:
            with atomic(path) as temporary:
                _to_file(batches, temporary, as_path(path).name.lower())


def _to_file(batches: Iterator[Table], path: Path, name: str) -> None:
    if name.endswith(tuple(_EXTRAS)):
        from baitprey.io.output.spreadsheets import to_parquet, to_xlsx

        (to_xlsx if name.endswith(".xlsx") else to_parquet)(batches, path)
    else:
        pieces = delimited(batches, "," if name.endswith((".csv", ".csv.gz")) else "\t")
        with path.open("wb") as file:
            file.writelines(_gzipped(pieces) if name.endswith(".gz") else pieces)


def _batches(table: Any, job: Job) -> Iterator[Table]:
    """At least one batch, each small enough to print between two looks at Ctrl-C."""
    if hasattr(table, "iloc") and table.ndim == 2:
        if not table.columns.is_unique:
            raise BaitpreyError("Cannot write a table in which two columns have the same name.")
        table = Table.from_frame(with_index(table))
    whole = isinstance(table, Table)
    parts = iter([table] if whole else table if isinstance(table, Iterable) else [])
    first = next(parts, None)
    if not isinstance(first, Table) or not first.columns:
        raise BaitpreyError("There is nothing to write: expected a DataFrame with columns.")
    step = max(1, _CELLS_AT_ONCE // len(first.columns))
    for part in map(Table.printable, chain([first], parts)):
        for start in range(0, max(len(part), 1), step):
            yield part.take(slice(start, start + step))
            if whole:
                job.show((start + step) / max(len(part), 1))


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
                floats = np.float32 if column.dtype == np.float32 else np.float64
                return np.ascontiguousarray(column, floats if column.dtype.kind == "f" else "i8")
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


def _gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The fastest level, and no name or time in the header: equal tables give equal files."""
    import zlib

    packer = zlib.compressobj(1, wbits=16 + zlib.MAX_WBITS)
    yield from map(packer.compress, pieces)
    yield packer.flush()


def _to_standard_output(pieces: Iterable[bytes]) -> None:
    try:
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.writelines(pieces)
        else:
            sys.stdout.writelines(piece.decode() for piece in pieces)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader (head, say) has all it wants. Keep Python's last flush from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
