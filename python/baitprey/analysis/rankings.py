"""Any table of scores as a ranking of distinct pairs of genes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.interactions import distinct
from baitprey.analysis.support import Integers, pair_keys
from baitprey.io import read_results
from baitprey.model.arrays import Labels, as_names
from baitprey.model.baits import ProteinFinder
from baitprey.model.proteins import Proteins
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of
from baitprey.scores.joined import score_columns
from baitprey.scores.preys.spokes import Spokes

_NAMING = ("ProteinA", "ProteinB", "GeneA", "GeneB", "Bait", "Prey", "PreyGene", "IsBait")


class Genes:
    """Numbers genes, ignoring case, and remembers the ids that they came with."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._proteins: dict[tuple[str, str], int] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, ids: Labels, genes: Labels) -> Integers:
        """The gene of each row. A protein without one goes by its id."""
        numbers = np.zeros(len(ids.names), np.int64)
        for code, (name, gene) in enumerate(zip(ids.names, _genes_of(ids, genes), strict=True)):
            number = self._numbers.setdefault((gene or name).upper(), len(self._numbers))
            numbers[code] = self._proteins[name, gene] = number
        return numbers.take(ids.codes)

    def proteins(self) -> tuple[Proteins, Integers]:
        """All proteins that were met, and the gene of each."""
        ids, genes = ([protein[part] for protein in self._proteins] for part in (0, 1))
        return Proteins.of(ids, genes), np.fromiter(self._proteins.values(), np.int64)


def _genes_of(ids: Labels, genes: Labels) -> list[str]:
    """For each distinct id, its gene."""
    codes = np.zeros(len(ids.names), np.intp)
    codes[ids.codes] = genes.codes
    return list(genes.names[codes])


@dataclass(frozen=True)
class Ranking:
    name: str
    a: Integers
    b: Integers
    score: NDArray[Any]

    def best(self, top: int, genes: int) -> Integers:
        """The keys of the best distinct pairs of two different genes; ties keep their order."""
        rows = np.flatnonzero((self.a != self.b) & ~np.isnan(self.score))
        cost = -self.score[rows].astype(np.float64)
        enough = 2 * top
        while True:
            is_all = enough >= len(rows)
            cut = np.inf if is_all else np.partition(cost, enough)[enough]
            within = np.flatnonzero(cost <= cut)
            ranked = rows[within[np.argsort(cost[within], kind="stable")]]
            keys = pair_keys(self.a[ranked], self.b[ranked], genes)
            first = np.unique(keys, return_index=True)[1]
            if is_all or len(first) >= top:
                return keys[np.sort(first)[:top]]
            enough *= 4


def read_rankings(
    source: Any, score: str | None, study: Study | None, genes: Genes
) -> list[Ranking]:
    """One ranking for each score column of each table."""
    if isinstance(source, Mapping):
        named = [(str(name), table) for name, table in source.items()]
    else:
        tables = source if isinstance(source, list | tuple) else [source]
        named = list(zip(names_of(tables), tables, strict=True))
    rankings = []
    for name, given in named:
        table, columns = _with_scores(given, score, name or "The ranking")
        a, b = _ends(table, study, genes, name or "The ranking")
        for column in columns:
            label = f"{name}: {column}" if name and len(columns) > 1 else name or column
            rankings.append(Ranking(label, a, b, table.numbers(column)))
    return rankings


def raw_counts(study: Study, genes: Genes) -> Ranking:
    """Bait–prey pairs by their largest value in any replicate."""
    spokes = Spokes.of(study.in_name_order)
    largest = np.zeros(len(spokes))
    np.maximum.at(largest, spokes.pair_of_cell, spokes.cells.value)
    ends = _ends(spokes.table(), study, genes, "The study")
    return Ranking(f"raw {study.quantity}", *ends, largest)


def names_of(tables: Sequence[Any]) -> list[str]:
    """Files go by their names, or by their paths where names clash; other tables by number."""
    paths = [Path(table) if isinstance(table, str | os.PathLike) else None for table in tables]
    short = [path and path.name for path in paths]
    names = short if len(set(short)) == len(short) else paths
    return [str(name or (at if len(names) > 1 else "")) for at, name in enumerate(names, 1)]


def _with_scores(given: Any, score: str | None, name: str) -> tuple[Table, list[str]]:
    if isinstance(given, str | os.PathLike):
        given = read_results(given)
    if not hasattr(given, "columns"):
        raise BaitpreyError(f"{name} must be a table of scores or its path, not {given!r:.80}.")
    present = [str(column) for column in given.columns]
    columns = score_columns(present) if score is None else [score]
    if not columns or columns[0] not in present:
        raise BaitpreyError(
            f"{name} has no column {score or 'of a known score'}. Name the one to rank by as the "
            f"score: {some_of(present, 20)}."
        )
    if not isinstance(given, Table):
        given = Table.from_frame(given[[c for c in present if c in (*_NAMING, *columns)]])
    for column in columns:
        if isinstance(given.columns[column], Labels):
            raise BaitpreyError(f"{name} cannot be ranked by {column}, which holds text.")
    return given, columns


def _texts(table: Table, names: Iterable[str]) -> list[Labels]:
    return [distinct(table, name) for name in names if name in table.columns]


def _ends(table: Table, study: Study | None, genes: Genes, name: str) -> tuple[Integers, Integers]:
    """The two genes of each row."""
    a, b = (_texts(table, (f"Protein{end}", f"Gene{end}")) for end in "AB")
    if a and b:
        return genes.number(a[0], a[-1]), genes.number(b[0], b[-1])
    bait, prey = _texts(table, ["Bait"]), _texts(table, ("Prey", "PreyGene"))
    if not (bait and prey):
        raise BaitpreyError(
            f"{name} needs the columns Bait and Prey, ProteinA and ProteinB, or GeneA and GeneB."
        )
    is_bait = (
        table.numbers("IsBait") == 1 if "IsBait" in table.columns else np.zeros(len(table), bool)
    )
    own = _own_proteins(bait[0], prey[0], prey[-1], is_bait, study)
    baits = genes.number(
        *(Labels(bait[0].codes, as_names(p[part] for p in own)) for part in (0, 1))
    )
    return baits, np.where(is_bait, baits, genes.number(prey[0], prey[-1]))


def _own_proteins(
    baits: Labels, ids: Labels, genes: Labels, is_bait: NDArray[np.bool_], study: Study | None
) -> list[tuple[str, str]]:
    """For each bait name an id and a gene: the study's, else the marked row's, else by name."""
    known = list(ids.names), _genes_of(ids, genes)
    finder = ProteinFinder(*known)
    # Where several rows are marked, the first is the best, and is entered last.
    rows = np.flatnonzero(is_bait)[::-1]
    marked = zip(ids[rows].texts(), genes[rows].texts(), strict=True)
    own = dict(zip(baits[rows].texts(), marked, strict=True))
    if study is not None:
        runs, proteins = study.runs, study.proteins
        for bait, gene, protein in zip(runs.baits, runs.genes, study.bait_proteins, strict=True):
            if protein >= 0:
                own[bait] = proteins.ids[protein], proteins.genes[protein]
            elif gene:
                own[bait] = gene, gene

    def by_name(bait: str) -> tuple[str, str]:
        found = finder.find(bait).proteins
        return (known[0][found[0]], known[1][found[0]]) if found else (bait, bait)

    return [own.get(bait) or by_name(bait) for bait in baits.names]
