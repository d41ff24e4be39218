"""The one table writer: TSV, CSV, gzip, xlsx or Parquet by extension, batch by batch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from baitprey.io.output.files import atomic, check_writable, write_bytes
from baitprey.io.output.printing import CELLS_AT_ONCE, delimited
from baitprey.io.text import PathLike, as_path
from baitprey.io.text.typed import with_index
from baitprey.model import Column, Labels, Table
from baitprey.runtime import BaitpreyError, Job, import_extra

if TYPE_CHECKING:
    import pandas as pd

Writable: TypeAlias = "Table | pd.DataFrame | Iterable[Table]"

_OTHER_FORMATS = """
    xls xlsm xlsb ods numbers doc docx pptx json jsonl ndjson yaml yml toml xml mztab gmt sif gml cx
    graphml xgmml html htm pdf png svg jpg jpeg tif tiff eps h5ad h5mu h5 hdf5 loom zarr feather
    arrow pq rds rda rdata mat pkl pickle npy npz mtx sav dta db sqlite zip tar tgz 7z bz2 xz zst
    lz4 xlsx.gz parquet.gz
"""
_NOT_WRITTEN = tuple(f".{ending}{gz}" for ending in _OTHER_FORMATS.split() for gz in ("", ".gz"))


def check_output(path: PathLike) -> None:
    """Refuse, before any work is done, a path that `write` could not write.

    Args:
        path: The file to be written. Nothing is made or changed.

    >>> check_output("scores.json")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    baitprey.runtime.errors.BaitpreyError: Cannot write scores.json in that format. Use .tsv, ...
    """
    check_writable(path)
    name = as_path(path).name.lower()
    if name.endswith(_NOT_WRITTEN):
        raise BaitpreyError(
            f"Cannot write {path} in that format. Use .tsv, .csv, .tsv.gz, .csv.gz, .xlsx or "
            ".parquet."
        )
    if name.endswith(".parquet"):
        import_extra("pyarrow", "parquet")


def write(table: Writable, path: PathLike) -> None:
    """Write a table in the format that the extension names, whole or not at all.

    Args:
        table: A DataFrame, a `Table`, or `Table` batches with the same columns.
        path: Ends in ``.csv``, ``.xlsx`` or ``.parquet``. The ending of another known format is
            refused, and any other gives tab-separated text. A further ``.gz`` compresses text,
            and ``-`` is standard output.

    >>> import pandas as pd
    >>> write(pd.DataFrame({"Prey": ["SUZ12"]}), "-")
    Prey
    SUZ12
    """
    check_output(path)
    name = as_path(path).name.lower()
    if name.endswith(".xlsx"):
        write_workbook({"baitprey": table}, path)
        return
    with Job(f"Writing {path}") as job:
        batches = _batches(table, job)
        if name.endswith(".parquet"):
            with atomic(path) as temporary:
                _to_parquet(batches, temporary)
        else:
            pieces = delimited(batches, "," if name.endswith((".csv", ".csv.gz")) else "\t")
            write_bytes(_gzipped(pieces) if name.endswith(".gz") else pieces, path)


def write_workbook(sheets: Mapping[str, Writable], path: PathLike) -> None:
    """Write an ``.xlsx`` file with a sheet for each table, whole or not at all.

    Headers are bold, frozen and have filters. Names stay text, and long sentences are wrapped.

    Args:
        sheets: The tables, by the names of their sheets. A name is cut to what Excel allows.
        path: Ends in ``.xlsx``.

    >>> import pandas as pd, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_workbook({"Hits": pd.DataFrame({"Prey": ["SUZ12"]})}, f"{folder}/hits.xlsx")
    """
    from baitprey.io.output.workbook import to_xlsx, within_limits

    check_writable(path)
    if not as_path(path).name.lower().endswith(".xlsx") or not sheets:
        raise BaitpreyError(f"{path}: a workbook needs a sheet, and a name that ends in .xlsx.")
    tables = {name: within_limits(_parts(table)) for name, table in sheets.items()}
    with atomic(path) as temporary, Job(f"Writing {path}") as job:
        to_xlsx(tables, temporary, job)


def _parts(table: Any) -> Iterator[Table]:
    """At least one table."""
    if hasattr(table, "iloc") and table.ndim == 2:
        if not table.columns.is_unique:
            raise BaitpreyError("Cannot write a table in which two columns have the same name.")
        table = Table.from_frame(with_index(table))
    if isinstance(table, Table):
        table = [table]
    parts = iter(table if isinstance(table, Iterable) else [])
    first = next(parts, None)
    if not isinstance(first, Table) or not first.columns:
        raise BaitpreyError("There is nothing to write: expected a DataFrame with columns.")
    return chain([first], parts)


def _batches(table: Any, job: Job) -> Iterator[Table]:
    """At least one batch, each small enough to print between two looks at Ctrl-C."""
    for part in map(Table.printable, _parts(table)):
        step = max(1, CELLS_AT_ONCE // len(part.columns))
        for start in range(0, max(len(part), 1), step):
            yield part.take(slice(start, start + step))
            # A stream shows its own progress.
            if not isinstance(table, Iterator):
                job.show((start + step) / max(len(part), 1))


def _to_parquet(batches: Iterator[Table], path: Path) -> None:
    arrow, parquet = (import_extra(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))

    def array(column: Column) -> Any:
        if not isinstance(column, Labels):
            return arrow.array(column)
        if len(column.names) > len(column):
            return arrow.array(column.texts(), arrow.string())
        return arrow.array(column.names, arrow.string()).take(column.codes)

    parts = (arrow.table({name: array(c) for name, c in t.columns.items()}) for t in batches)
    first = next(parts)
    with path.open("wb") as file, parquet.ParquetWriter(file, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def _gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The fastest level, and no name or time in the header: equal tables give equal files."""
    import zlib

    packer = zlib.compressobj(1, wbits=16 + zlib.MAX_WBITS)
    yield from map(packer.compress, pieces)
    yield packer.flush()
