"""Writes tables as Parquet, through the extra."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from baitprey.model.arrays import Labels
from baitprey.model.table import Column, Table
from baitprey.runtime.errors import import_extra


def to_parquet(batches: Iterator[Table], path: Path) -> None:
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
