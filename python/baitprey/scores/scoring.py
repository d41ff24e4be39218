"""The methods that were named, or else the default, with their options and in one table."""

from __future__ import annotations

import inspect
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from baitprey.model import Column, Field, Labels, Lists, Places, Schema, Study, Table
from baitprey.model.arrays import combined
from baitprey.model.study import require_study
from baitprey.runtime import BaitpreyError, warn, whole_number
from baitprey.runtime.errors import BaitpreyWarning
from baitprey.scores.methods import KINDS, METHODS, Method, find_method, methods_of
from baitprey.scores.public import Pending, finished, public

_LAST = ("IsBait", "Group", "Description")

# These say how to run, so they may be given whether or not a method has a use for them.
GENERAL_OPTIONS = ("seed", "threads", "top")


@public
def score(
    study: Study, methods: str | Iterable[str] | None = None, **options: Any
) -> Table | Pending:
    """Score a study by one method, or by several of one kind, in one table.

    Rows are those of any of the methods, in the order of the first. A column name that two methods
    share gets each method's name: ``Score_pe``, ``Score_hart``.

    Args:
        study: What `baitprey.read` returns.
        methods: Names from `METHODS`, as a list or joined by commas. By default `partners`, with
            the columns of `saintexpress` beside its own where that fits.
        options: Each goes to the methods that take it. ``seed`` and ``threads`` are always allowed,
            and ``top`` keeps the best rows of a bait–prey table too.

    Returns:
        A row for each pair, with the columns of every method.

    >>> import baitprey as bp
    >>> bp.score(bp.simulate(), "fold_changes,mist", pseudocount=2).columns[3:6].tolist()
    ['FC_A', 'FC_B', 'Abundance']
    """
    return Scoring.of(study, methods, **options).start(study)


@dataclass(frozen=True)
class Scoring:
    methods: tuple[Method, ...]
    options: Mapping[str, Any]
    unasked: Method | None = None
    """The one that only stands beside the default, and so keeps its remarks to itself."""

    @classmethod
    def of(cls, study: Study, methods: str | Iterable[str] | None = None, **given: Any) -> Scoring:
        require_study(study, "Scoring")
        chosen = _default(study, given) if methods is None else find_methods(methods)
        unasked = chosen[1] if methods is None and len(chosen) > 1 else None
        if unasked and (own := _only_of(unasked, chosen[0], given)):
            unasked = None
            warn(
                f"Only SAINTexpress's columns depend on {' and '.join(own)}; the hits are those of "
                "partners. Name the method saintexpress to let that decide them."
            )
        _check(chosen, given.keys() - set(GENERAL_OPTIONS))
        return cls(tuple(chosen), given, unasked)

    @classmethod
    def of_preys(cls, study: Study, methods: str | None = None, **given: Any) -> Scoring:
        """For work that needs baits with their preys."""
        scoring = cls.of(study, methods, **given)
        if scoring.method.kind != "bait-prey":
            names = ", ".join(m.name for m in methods_of("bait-prey") if not m.unmet_need(study))
            raise BaitpreyError(
                f"{scoring.method.title} scores pairs of preys. "
                f"This needs a bait–prey method: {names}."
            )
        return scoring

    @property
    def method(self) -> Method:
        """The one that decides the hits."""
        return next(METHODS[name] for name in METHODS if METHODS[name] in self.methods)

    def options_for(self, method: Method) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name in method.options}

    def settings(self, method: Method) -> dict[str, Any]:
        """Every option of a method that is in effect, the defaults too."""
        options = method.options.values()
        defaults = {o.name: o.default for o in options if o.default is not inspect.Parameter.empty}
        return defaults | self.options_for(method)

    def only(self, name: str) -> Scoring:
        return replace(self, methods=(METHODS[name],))

    def as_asked(self) -> Scoring:
        return replace(self, methods=tuple(m for m in self.methods if m is not self.unasked))

    def start(self, study: Study) -> Table | Pending:
        """The result of a single method may still be pending."""
        first, top = self.methods[0], self.options.get("top")
        cuts_itself = top is None or "top" in first.options
        if len(self.methods) == 1 and cuts_itself:
            return first.start(study, **self.options_for(first))
        top = None if top is None else whole_number("top", top)
        for method in self.methods:
            method.check(study, self.options_for(method))
        tables = {m.name: self.table_of(m, study) for m in self.methods}
        table = _join(tables) if len(tables) > 1 else tables[first.name]
        if cuts_itself:
            return table
        ranked_by = next(f for f in table.schema.all("score") if f.method == first.name)
        costs = ranked_by.costs(table.numbers(ranked_by.name))
        if "IsBait" in table.columns:
            costs[table.numbers("IsBait")] = np.nan
        return table.take(np.sort(np.argsort(costs, kind="stable")[:top]))

    def table_of(self, method: Method, study: Study) -> Table:
        if method is not self.unasked:
            return method.table(study, **self.options_for(method))
        with warnings.catch_warnings(action="ignore", category=BaitpreyWarning):
            return replace(method.table(study, **self.options_for(method)), notes=())

    def table(self, study: Study) -> Table:
        return finished(self.start(study))


def find_methods(methods: str | Iterable[str]) -> list[Method]:
    """The methods of a list, or of names joined by commas, each once."""
    names = methods.split(",") if isinstance(methods, str) else methods
    chosen = list(dict.fromkeys(find_method(name) for name in names if name.strip()))
    if not chosen:
        raise BaitpreyError(f"No method was named. Choose from: {', '.join(METHODS)}.")
    return chosen


def _default(study: Study, options: Mapping[str, Any]) -> list[Method]:
    """Our own score decides, and the one that reviewers ask for stands beside it."""
    ours, published = METHODS["partners"], METHODS["saintexpress"]
    if options.get("classic"):
        return [published]
    fits = _only_of(published, ours, options) or not published.unmet_need(study, options)
    return [ours, published] if fits else [ours]


def _only_of(method: Method, other: Method, options: Mapping[str, Any]) -> list[str]:
    return sorted(options.keys() & method.options.keys() - {*other.options, *GENERAL_OPTIONS})


def _check(chosen: list[Method], options: Iterable[str]) -> None:
    spokes, pairs = (", ".join(m.name for m in chosen if m.kind == kind) for kind in KINDS)
    if spokes and pairs:
        raise BaitpreyError(
            f"One table cannot hold both scores of baits with preys ({spokes}) and scores of any "
            f"two proteins ({pairs}). Ask for each kind on its own."
        )
    taken = dict.fromkeys(option for method in chosen for option in method.options)
    for option in sorted(set(options) - taken.keys()):
        owners = ", ".join(m.name for m in METHODS.values() if option in m.options)
        hint = f"It belongs to {owners}." if owners else f"Choose from: {', '.join(taken)}."
        names = ", ".join(method.name for method in chosen)
        raise BaitpreyError(f"{option} is no option of {names}. {hint}")


def _join(tables: Mapping[str, Table]) -> Table:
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
        labels = {n: n + f"_{method}" * (uses[n] > 1) for n in table.columns if n not in shared}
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
    found: dict[int, Places] = {turns[0]: np.arange(len(rows), dtype=np.int32)}
    for at in turns[1:]:
        table = _names(tables[at], naming)
        own = [key for key in keys if key != "Group" or key in tables[at].columns]
        place = _places(rows, table, own)
        is_new = np.ones(len(table) + 1, bool)
        is_new[place] = False
        if len(new := np.flatnonzero(is_new[:-1]).astype(np.int32)):
            rows, place = Table.concatenate([rows, table.take(new)]), np.append(place, new)
        found[at] = place
    held = (found[at] for at in range(len(tables)))
    places = [np.pad(own, (0, len(rows) - len(own)), constant_values=-1) for own in held]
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
