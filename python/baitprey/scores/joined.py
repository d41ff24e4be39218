"""Several methods' scores side by side in one table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Labels
from baitprey.model.lists import Lists
from baitprey.model.schema import Field, Schema
from baitprey.model.table import Column, Table
from baitprey.scores.methods import KINDS, METHODS

_LAST = ("IsBait", "Group", "Description")


def join(tables: Mapping[str, Table]) -> Table:
    """All rows of the named methods' tables, in the order of the first."""
    first = next(iter(tables.values()))
    kind = KINDS[first.schema.kind]
    uses = Counter(name for table in tables.values() for name in table.columns)
    shared = [field.name for field in kind if uses[field.name]]
    rows, places = _union(list(tables.values()), kind, [n for n in shared if n != "IsBait"])
    columns = {name: rows.columns[name] for name in shared if name not in _LAST}
    decimals: dict[str, int] = {}
    fields: dict[str, list[Field]] = {}
    is_bait = np.zeros(len(rows), bool)
    for (method, table), place in zip(tables.items(), places, strict=True):
        labels = {
            n: f"{n}_{method}" if uses[n] > 1 else n for n in table.columns if n not in shared
        }
        columns |= {label: _spread(table.columns[name], place) for name, label in labels.items()}
        decimals |= {labels[name]: digits for name, digits in table.decimals.items()}
        fields[method] = [replace(f, name=labels[f.name]) for f in table.schema if f.name in labels]
        if "IsBait" in table.columns:
            is_bait |= np.append(table.numbers("IsBait").astype(bool), False)[place]
    last = {**rows.columns, "IsBait": is_bait}
    columns |= {name: last[name] for name in _LAST if name in shared}
    schema = kind.with_fields(field for name in METHODS for field in fields.get(name, ()))
    joined = replace(first, columns=columns, decimals=decimals).described_by(schema)
    return joined.with_notes(*(note for table in tables.values() for note in table.notes))


def _union(
    tables: list[Table], kind: Schema, naming: list[str]
) -> tuple[Table, list[NDArray[np.int32]]]:
    """The names of all rows, and for each table where it holds each of them, or −1.

    A table without groups lends its row of a pair to every group that has that pair.
    """
    grouped = ["Group" in table.columns for table in tables]
    stacked = Table.concatenate([_names(table, naming) for table in tables])
    keys = [field.name for field in kind.all("key") if field.name in naming]
    pair, *others = (_numbered(stacked.labels(name)) for name in keys if name != "Group")
    for other in others:
        pair = _combined(pair, other)
    row = _combined(pair, _numbered(stacked.labels("Group"))) if any(grouped) else pair
    size = int(max(pair.max(initial=0), row.max(initial=0))) + 1
    ends = np.cumsum([len(table) for table in tables])
    spans = [slice(end - len(table), end) for table, end in zip(tables, ends, strict=True)]

    seen_rows, seen_pairs = np.zeros((2, size), bool)
    kept = []
    for has_groups, span in sorted(
        zip(grouped, spans, strict=True), key=lambda entry: not entry[0]
    ):
        seen = seen_rows[row[span]] if has_groups else seen_pairs[pair[span]]
        kept.append(np.flatnonzero(~seen) + span.start)
        seen_rows[row[span]] = seen_pairs[pair[span]] = True
    union = np.concatenate(kept)

    places = []
    for has_groups, span in zip(grouped, spans, strict=True):
        key, place = row if has_groups else pair, np.full(size, -1, np.int32)
        place[key[span]] = np.arange(span.stop - span.start)
        places.append(place[key[union]])
    order = np.argsort(np.where(places[0] < 0, len(row), places[0]), kind="stable")
    return stacked.take(union[order]), [place[order] for place in places]


def _names(table: Table, naming: list[str]) -> Table:
    blank = Labels.repeated("", len(table))
    return Table({name: table.labels(name) if name in table.columns else blank for name in naming})


def _numbered(labels: Labels) -> NDArray[np.int64]:
    """Codes that are equal where the texts are."""
    return Labels.of(labels.names).codes.astype(np.int64).take(labels.codes)


def _combined(a: NDArray[np.int64], b: NDArray[np.int64]) -> NDArray[np.int64]:
    """Codes for pairs of codes, small enough to index an array. Sorting is the slow way there."""
    keys = a * (int(b.max(initial=0)) + 1) + b
    return keys if keys.max(initial=0) < 4 * len(keys) else np.unique(keys, return_inverse=True)[1]


def _spread(column: Column, place: NDArray[np.int32]) -> Column:
    """The cells at the given places, with an empty one for −1."""
    if (place >= 0).all():
        return column[place]
    if isinstance(column, Labels):
        codes = np.append(column.codes, len(column.names)).astype(np.uint32)
        return Labels(codes[place], np.append(column.names, ""))
    if isinstance(column, Lists):
        return Lists.concatenate([column, Lists.of(np.zeros((1, 0)))])[place]
    return np.append(column, False if column.dtype == bool else np.float32(np.nan))[place]
