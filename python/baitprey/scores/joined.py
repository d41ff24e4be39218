"""Several methods' scores side by side in one table."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from baitprey.model import Column, Field, Labels, Lists, Schema, Table
from baitprey.model.arrays import combined
from baitprey.scores.methods import KINDS, METHODS

Places = NDArray[np.int32]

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
        spread = _spread(table, labels, place)
        columns |= {label: spread.columns[name] for name, label in labels.items()}
        decimals |= {labels[name]: digits for name, digits in table.decimals.items()}
        fields[method] = [replace(f, name=labels[f.name]) for f in table.schema if f.name in labels]
        if "IsBait" in table.columns:
            is_bait |= np.append(table.numbers("IsBait").astype(bool), False)[place]
    last = {**rows.columns, "IsBait": is_bait}
    columns |= {name: last[name] for name in _LAST if name in shared}
    schema = kind.with_fields(field for name in METHODS for field in fields.get(name, ()))
    joined = replace(first, columns=columns, decimals=decimals).described_by(schema)
    return joined.with_notes(*(note for table in tables.values() for note in table.notes))


def beside(table: Table, other: Table, fields: list[Field]) -> Table:
    """The table's own rows, with these columns of another's."""
    keys = [field.name for field in other.schema.all("key") if field.name in table.columns]
    spread = _spread(other, [field.name for field in fields], _places(table, other, keys))
    return replace(table.with_columns(**spread.columns), schema=table.schema.with_fields(fields))


def _union(tables: list[Table], kind: Schema, naming: list[str]) -> tuple[Table, list[Places]]:
    """The names of all rows, and for each table where it holds each of them, or −1.

    A table without groups lends its row of a pair to every group that has that pair.
    """
    keys = [field.name for field in kind.all("key") if field.name in naming]
    # Tables with groups go first, so that the others add only the pairs that no group has.
    turns = sorted(range(len(tables)), key=lambda at: "Group" not in tables[at].columns)
    rows = _names(tables[turns[0]], naming)
    found = {turns[0]: np.arange(len(rows), dtype=np.int32)}
    for at in turns[1:]:
        table = _names(tables[at], naming)
        own = [key for key in keys if key != "Group" or key in tables[at].columns]
        place = _places(rows, table, own)
        is_new = np.ones(len(table) + 1, bool)
        is_new[place] = False
        if len(new := np.flatnonzero(is_new[:-1]).astype(np.int32)):
            rows, place = Table.concatenate([rows, table.take(new)]), np.append(place, new)
        found[at] = place
    places = [
        np.pad(found[at], (0, len(rows) - len(found[at])), constant_values=-1)
        for at in range(len(tables))
    ]
    if turns[0] == 0:
        return rows, places
    order = np.argsort(np.where(places[0] < 0, len(rows), places[0]), kind="stable")
    return rows.take(order), [place[order] for place in places]


def _names(table: Table, naming: list[str]) -> Table:
    blank = Labels.repeated("", len(table))
    return Table({name: table.labels(name) if name in table.columns else blank for name in naming})


def _places(rows: Table, table: Table, keys: list[str]) -> Places:
    """Where the table has each of the rows, or −1."""
    both = Table.concatenate([_names(part, keys) for part in (rows, table)])
    wanted, held = np.split(combined(map(both.labels, keys)), [len(rows)])
    order = np.argsort(held).astype(np.int32)
    held = np.append(held[order], -1)
    at = np.searchsorted(held[:-1], wanted)
    return np.where(held[at] == wanted, np.append(order, np.int32(-1))[at], np.int32(-1))


def _spread(table: Table, names: Iterable[str], place: Places) -> Table:
    """Those columns at the given places, with an empty row for −1."""
    table = Table({name: table.columns[name] for name in names})
    if (place < 0).any():
        table = Table({name: _with_blank(column) for name, column in table.columns.items()})
    return table if np.array_equal(place, np.arange(len(table))) else table.take(place)


def _with_blank(column: Column) -> Column:
    if isinstance(column, Labels):
        codes = np.append(column.codes, len(column.names)).astype(np.uint32)
        return Labels(codes, np.append(column.names, ""))
    if isinstance(column, Lists):
        return Lists.concatenate([column, Lists.of(np.zeros((1, 0)))])
    return np.append(column, False if column.dtype == bool else np.float32(np.nan))
