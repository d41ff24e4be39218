"""Any table of scores as a ranking of distinct pairs of genes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from baitprey.analysis.bait_preys import BaitPreys
from baitprey.analysis.support import Integers, pair_keys
from baitprey.model import Floats, Labels, Proteins, Study, Table
from baitprey.model.schema import BAIT_PREY, PAIRS
from baitprey.runtime import BaitpreyError, some_of
from baitprey.scores.methods import Method
from baitprey.scores.results import chosen_field, load
from baitprey.scores.spokes import Spokes

_MOST_GENES = 2**31


class Genes:
    """Numbers genes, ignoring case, and remembers the ids that they came with."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._proteins: dict[tuple[str, str], int] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, ids: Labels, genes: Labels) -> Integers:
        """The gene of each row. A protein without one goes by its id."""
        numbers, gene_of_id = np.zeros((2, len(ids.names)), np.int64)
        gene_of_id[ids.codes] = genes.codes
        for code, (name, gene) in enumerate(zip(ids.names, genes.names[gene_of_id], strict=True)):
            number = self._numbers.setdefault((gene or name).upper(), len(self._numbers))
            numbers[code] = self._proteins[name, gene] = number
        return numbers.take(ids.codes)

    def proteins(self) -> tuple[Proteins, Integers]:
        """All proteins that were met, and the gene of each."""
        ids, genes = ([protein[part] for protein in self._proteins] for part in (0, 1))
        return Proteins.of(ids, genes), np.fromiter(self._proteins.values(), np.int64)


@dataclass(frozen=True)
class Ranking:
    """The best distinct pairs of two different genes, up to the end of the last tie."""

    name: str
    a: Integers
    b: Integers
    cost: Floats
    """Rising."""

    @classmethod
    def of(cls, name: str, a: Integers, b: Integers, cost: Floats, top: int) -> Ranking:
        rows = np.flatnonzero((a != b) & ~np.isnan(cost))
        costs, enough = cost[rows], 2 * top
        while True:
            is_all = enough >= len(rows)
            ranked = rows if is_all else rows[costs <= np.partition(costs, enough)[enough]]
            ranked = ranked[np.argsort(cost[ranked], kind="stable")]
            keys = pair_keys(a[ranked], b[ranked], _MOST_GENES)
            ranked = ranked[np.sort(np.unique(keys, return_index=True)[1])]
            if len(ranked) >= top:
                ranked = ranked[cost[ranked] <= cost[ranked[top - 1]]]
            if is_all or len(ranked) >= top:
                return cls(name, a[ranked], b[ranked], cost[ranked])
            enough *= 4


@dataclass(frozen=True)
class Rankings:
    """Keeps no more of each table than its best pairs, so that many fit in memory."""

    top: int
    score: str | None
    study: Study | None
    genes: Genes

    def read(self, source: Any) -> list[Ranking]:
        """One ranking for each score column of each table."""
        if isinstance(source, Mapping):
            named = [(str(name), table) for name, table in source.items()]
        else:
            tables = source if isinstance(source, list | tuple) else [source]
            named = list(zip(names_of(tables), tables, strict=True))
        return [
            ranking
            for name, given in named
            for ranking in (
                self._of_method(name, given)
                if isinstance(given, Method)
                else self._of_table(name, load(given, BAIT_PREY, PAIRS))
            )
        ]

    def _of_method(self, name: str, method: Method) -> list[Ranking]:
        """A pair score is asked for no more pairs than it takes to see the last tie end."""
        if self.study is None:
            raise BaitpreyError(f"Evaluating the method {method.name} needs the study.")
        wanted = 4 * self.top
        while "top" in method.options:
            table = method.table(self.study, top=wanted)
            [ranking] = self._of_table(name, table)
            [costs] = self._costs(table, name).values()
            if len(table) < wanted or (
                len(ranking.cost) >= self.top and ranking.cost[-1] < costs[-1]
            ):
                return [ranking]
            wanted *= 16
        return list(self._of_table(name, method.table(self.study)))

    def _of_table(self, name: str, table: Table) -> Iterator[Ranking]:
        costs = self._costs(table, name or "The ranking")
        a, b = _ends(table, self.study, self.genes)
        for column, cost in costs.items():
            label = f"{name}: {column}" if name and len(costs) > 1 else name or column
            yield Ranking.of(label, a, b, cost, self.top)

    def _costs(self, table: Table, name: str) -> dict[str, Floats]:
        """Each score, turned so that the lowest is the best."""
        declared = {field.name for field in table.schema.all("score")}
        scores = [column for column in table.columns if column in declared]
        if self.score is None and not scores:
            raise BaitpreyError(
                f"{name} has no column of a known score. Name the one to rank by as the score, "
                f"with :high or :low after it for its better end: {some_of(table.columns, 20)}."
            )
        fields = (chosen_field(table, score) for score in ([self.score] if self.score else scores))
        return {field.name: field.costs(table.numbers(field.name)) for field in fields}

    def raw_counts(self, study: Study) -> Ranking:
        """Bait–prey pairs by their largest value in any replicate."""
        spokes = Spokes.of(study.in_name_order)
        largest = np.zeros(len(spokes))
        np.maximum.at(largest, spokes.pair_of_cell, spokes.cells.value)
        ends = _ends(spokes.table(), study, self.genes)
        return Ranking.of(f"raw {study.quantity}", *ends, -largest, self.top)


def names_of(tables: Sequence[Any]) -> list[str]:
    """Files go by their names, or by their paths where names clash; other tables by number."""
    paths = [Path(table) if isinstance(table, str | os.PathLike) else None for table in tables]
    short = [path and path.name for path in paths]
    names = short if len(set(short)) == len(short) else paths
    return [str(name or (at if len(names) > 1 else "")) for at, name in enumerate(names, 1)]


def _texts(table: Table, names: Iterable[str]) -> list[Labels]:
    return [table.distinct(name) for name in names if name in table.columns]


def _ends(table: Table, study: Study | None, genes: Genes) -> tuple[Integers, Integers]:
    """The two genes of each row."""
    a, b = (_texts(table, (f"Protein{end}", f"Gene{end}")) for end in "AB")
    if "Prey" not in table.columns:
        return genes.number(a[0], a[-1]), genes.number(b[0], b[-1])
    names, prey = BaitPreys(table, study), _texts(table, ("Prey", "PreyGene"))
    own = names.bait_proteins
    ids = np.where(own.ids == "", own.genes, own.ids)
    baits = genes.number(Labels(names.bait.codes, ids), Labels(names.bait.codes, own.genes))
    return baits, np.where(names.is_bait, baits, genes.number(prey[0], prey[-1]))
