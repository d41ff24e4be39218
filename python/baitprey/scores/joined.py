"""Several methods in one call, and their scores side by side in one table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Labels
from baitprey.model.study import Study
from baitprey.model.table import Column, Table, returns_frame
from baitprey.runtime.errors import BaitpreyError, whole_number
from baitprey.scores.methods import METHODS, Method, Pending, find_method

_NAMING = {
    "bait-prey": ("Bait", "Prey", "PreyGene"),
    "pairs": ("ProteinA", "ProteinB", "GeneA", "GeneB"),
}
_FOR_ALL = {"seed", "threads", "top"}
_MARKS = ("IsBait", "Group")


@returns_frame
def score(study: Study, methods: str | Iterable[str] = "saintexpress", **options: Any) -> Table:
    """Score a study by one method, or by several of one kind, in one table.

    Rows are those of any of the methods, in the order of the first. A column name that two methods
    share gets each method's name: ``Score_pe``, ``Score_hart``.

    Args:
        methods: Names from `METHODS`, as a list or joined by commas.
        options: Each goes to the methods that take it. ``seed`` and ``threads`` are always allowed,
            and ``top`` keeps the best rows of a bait–prey table too.

    >>> import baitprey as bp
    >>> bp.score(bp.simulate(), "fold_changes,mist", pseudocount=2).columns[3:6].tolist()
    ['FC_A', 'FC_B', 'Abundance']
    """
    result = start_joined(study, methods, **options)
    return result if isinstance(result, Table) else result.table()


def start_joined(study: Study, methods: str | Iterable[str], **options: Any) -> Table | Pending:
    """Like `score`, but the result of a single method may still be pending."""
    chosen = find_methods(methods)
    _check(chosen, options.keys() - _FOR_ALL)
    first, top = chosen[0], options.get("top")
    own = {m: {name: options[name] for name in options if name in m.options} for m in chosen}
    if len(chosen) == 1 and (top is None or "top" in own[first]):
        return first.start(study, **own[first])
    top = None if top is None else whole_number("top", top)
    for method in chosen:
        method.check(study, own[method])
    tables = {m.name: m.table(study, **own[m]) for m in chosen}
    table = tables[first.name] if len(chosen) == 1 else _join(tables, first)
    if top is None or "top" in own[first]:
        return table
    ranked_by = first.score if first.score in table.columns else f"{first.score}_{first.name}"
    is_bait = table.numbers("IsBait") if "IsBait" in table.columns else False
    scores = np.where(is_bait, np.nan, table.numbers(ranked_by))
    return table.take(np.sort(np.argsort(-scores, kind="stable")[:top]))


def find_methods(methods: str | Iterable[str]) -> list[Method]:
    """The methods of a list, or of names joined by commas, each once."""
    names = methods.split(",") if isinstance(methods, str) else methods
    chosen = list(dict.fromkeys(find_method(name) for name in names if name.strip()))
    if not chosen:
        raise BaitpreyError(f"No method was named. Choose from: {', '.join(METHODS)}.")
    return chosen


def score_columns(columns: Iterable[str]) -> list[str]:
    """The columns to rank a table by: one for each method that it holds.

    >>> score_columns(["Bait", "Prey", "AvgP", "SaintScore", "WD", "NWD"])
    ['SaintScore', 'NWD']
    """
    columns = list(columns)
    known = {name for m in METHODS.values() for name in (m.score, f"{m.score}_{m.name}")}
    if "SaintScore" in columns:
        # A plain AvgP is then SAINTexpress's own, and not SAINT's.
        known.remove("AvgP")
    return [name for name in columns if name in known]


def _check(chosen: Sequence[Method], options: Iterable[str]) -> None:
    spokes, pairs = (", ".join(m.name for m in chosen if m.kind == kind) for kind in _NAMING)
    if spokes and pairs:
        raise BaitpreyError(
            f"One table cannot hold both scores of baits with preys ({spokes}) and scores of any "
            f"two proteins ({pairs}). Ask for each kind on its own."
        )
    taken = dict.fromkeys(option for method in chosen for option in method.options)
    for option in options:
        if option not in taken:
            owners = ", ".join(m.name for m in METHODS.values() if option in m.options)
            hint = f"It belongs to {owners}." if owners else f"Choose from: {', '.join(taken)}."
            raise BaitpreyError(f"{option} is no option of {spokes or pairs}. {hint}")


def _join(tables: dict[str, Table], first: Method) -> Table:
    naming = _NAMING[first.kind]
    rows, places = _union(list(tables.values()), naming)
    uses = Counter(name for table in tables.values() for name in table.columns)
    columns = {name: rows.columns[name] for name in naming}
    decimals = {}
    for (method, table), place in zip(tables.items(), places, strict=True):
        for name, column in table.columns.items():
            if name not in naming + _MARKS:
                label = f"{name}_{method}" if uses[name] > 1 else name
                columns[label] = _spread(column, place)
                if name in table.decimals:
                    decimals[label] = table.decimals[name]
    marked = [
        (t, at) for t, at in zip(tables.values(), places, strict=True) if "IsBait" in t.columns
    ]
    if marked:
        columns["IsBait"] = np.any(
            [np.append(t.numbers("IsBait"), False)[at] for t, at in marked], axis=0
        )
    if uses["Group"]:
        columns["Group"] = rows.columns["Group"]
    notes = dict.fromkeys(note for table in tables.values() for note in table.notes)
    return replace(tables[first.name], columns=columns, notes=tuple(notes), decimals=decimals)


def _union(tables: list[Table], naming: tuple[str, ...]) -> tuple[Table, list[NDArray[np.int32]]]:
    """The names of all rows, and for each table where it holds each of them, or −1.

    A table without groups lends its row of a pair to every group that has that pair.
    """
    grouped = ["Group" in table.columns for table in tables]
    stacked = Table.concatenate([_names(table, naming) for table in tables])
    a, b, group = (_numbered(stacked.labels(name)) for name in (*naming[:2], "Group"))
    pair = _combined(a, b)
    row = _combined(pair, group) if any(grouped) else pair
    keys = int(max(pair.max(initial=0), row.max(initial=0))) + 1
    ends = np.cumsum([len(table) for table in tables])
    spans = [slice(end - len(table), end) for table, end in zip(tables, ends, strict=True)]

    seen_rows, seen_pairs = np.zeros((2, keys), bool)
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
        key, place = row if has_groups else pair, np.full(keys, -1, np.int32)
        place[key[span]] = np.arange(span.stop - span.start)
        places.append(place[key[union]])
    order = np.argsort(np.where(places[0] < 0, len(row), places[0]), kind="stable")
    return stacked.take(union[order]), [place[order] for place in places]


def _names(table: Table, naming: tuple[str, ...]) -> Table:
    no_group = Labels(np.zeros(len(table), np.uint32), np.array([""], dtype=object))
    columns = {name: table.columns[name] for name in naming}
    return Table(columns | {"Group": table.columns.get("Group", no_group)})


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
    return np.append(column, np.float32(np.nan))[place]
