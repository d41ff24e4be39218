"""The cells of a Parquet file, of which only the columns that are asked for are read."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from baitprey.io.text.files import damage_reported
from baitprey.io.text.sheet import HEAD_ROWS, Rows
from baitprey.io.text.typed import Column, Typed, cell_text, coded
from baitprey.model import Labels, as_names
from baitprey.runtime import Job, import_extra

pa = import_extra("pyarrow", "parquet")

MOST_PARQUET_CELLS = 5 * 10**8
_ROWS_AT_ONCE = 1 << 19
_TEXT = ("string", "large_string", "string_view")


class Parquet(Typed):
    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """`content` is given where the file cannot be read in place."""
        parquet = import_extra("pyarrow.parquet", "parquet")
        super().__init__(str(path), (str(path),))
        with damage_reported(path, "Parquet"):
            source = str(path) if content is None else pa.BufferReader(content)
            options = {"buffer_size": 1 << 18, "pre_buffer": False}
            plain = parquet.ParquetFile(source, **options)
            schema = plain.schema_arrow
            texts = [field.name for field in schema if str(field.type) in _TEXT]
            self._file = parquet.ParquetFile(
                source, metadata=plain.metadata, read_dictionary=texts, **options
            )
            header = _header(schema)
            self._fields = list(header)
            first = next(plain.iter_batches(HEAD_ROWS), None)
            start = schema.empty_table() if first is None else pa.Table.from_batches([first])
            columns = [_ColumnReader()(start[name]) for name in header]
        self._begin(header.values(), columns)

    def _columns(self, positions: Sequence[int]) -> list[Column]:
        names = [self._fields[at] for at in positions]
        self._check_size(len(names))
        with damage_reported(self.name, "Parquet"):
            table = self._file.read(names)
            return [_ColumnReader()(table[name]) for name in names]

    def parts(self, texts: Sequence[int | None], numbers: Sequence[int]) -> Iterator[Rows]:
        """The next part is read while the caller works on the last."""
        if self._start.line != 1:
            yield from super().parts(texts, numbers)
            return
        self._check_size(1)
        readers = {at: _ColumnReader() for at in self._present(texts, numbers)}
        tables, done = self._tables([self._fields[at] for at in readers]), 0
        parts = ({at: read(t[self._fields[at]]) for at, read in readers.items()} for t in tables)
        with Job(f"Reading {self.name}") as job, ThreadPoolExecutor(1) as ahead:
            coming: Future[dict[int, Column]] = ahead.submit(next, parts, {})
            while True:
                with damage_reported(self.name, "Parquet"):
                    if not (part := coming.result()):
                        return
                coming = ahead.submit(next, parts, {})
                lines = np.arange(done, done := done + len(part[min(part)]), dtype=np.uint32) + 2
                yield self._rows(lines, part, texts, numbers)
                job.show(done / self._file.metadata.num_rows)

    def _tables(self, names: list[str]) -> Iterator[Any]:
        """Small groups of rows are joined, because each brings its own copy of the texts."""
        batches = []
        for batch in self._file.iter_batches(_ROWS_AT_ONCE, columns=names):
            batches.append(batch)
            if sum(map(len, batches)) >= _ROWS_AT_ONCE:
                yield pa.Table.from_batches(batches)
                batches = []
        if batches:
            yield pa.Table.from_batches(batches)

    def _check_size(self, width: int) -> None:
        if self._file.metadata.num_rows * width > MOST_PARQUET_CELLS:
            raise self.error(f"it is too large: the limit is {MOST_PARQUET_CELLS:,} cells.")


def _header(schema: Any) -> dict[str, str]:
    """Each column's name in the table. pandas stores its index last, and it belongs first."""
    stored = (schema.pandas_metadata or {}).get("index_columns", ())
    index = [name for name in stored if name in schema.names]
    header = {name: name for name in (*index, *schema.names)}
    for name in index:
        if name.startswith("__index_level_"):
            header[name] = ""
            if "int" in str(schema.field(name).type):
                del header[name]
    return header


class _ColumnReader:
    """Converts the parts of one column. A text becomes a Python string only when it is new."""

    def __init__(self) -> None:
        self._known, self._names = pa.array([""]), as_names([""])

    def __call__(self, chunks: Any) -> Column:
        kind = chunks.type
        if pa.types.is_floating(kind) or pa.types.is_integer(kind):
            return np.asarray(chunks.to_numpy())
        if not pa.types.is_dictionary(kind) or str(kind.value_type) not in _TEXT:
            return coded(np.arange(len(chunks)), chunks.to_pylist())
        kind = pa.dictionary(pa.int32(), pa.string())
        known = pa.DictionaryArray.from_arrays(pa.array([], pa.int32()), self._known)
        whole = pa.chunked_array([known, *chunks.cast(kind).chunks]).combine_chunks()
        new = whole.dictionary[len(self._known) :].to_pylist()
        self._known = whole.dictionary
        self._names = np.append(self._names, as_names(map(cell_text, new)))
        codes = whole.indices.fill_null(0) if whole.null_count else whole.indices
        return Labels(codes.to_numpy(), self._names)
