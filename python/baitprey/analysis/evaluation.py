"""Counts how many of a ranking's best pairs are in a gold standard.

As in Tucker, Loh and Berger (BMC Bioinformatics 14:299, 2013), the count is repeated for pairs with
more and more supporting sources, and set against ranking bait–prey pairs by their raw counts.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import BaitPreys
from baitprey.io import read_groups
from baitprey.model import Field, Floats, Groups, Labels, Proteins, Schema, Study, Table
from baitprey.model.arrays import ranges
from baitprey.model.groups import expand
from baitprey.model.schema import BAIT_PREY, PAIRS
from baitprey.runtime import BaitpreyError, some_of, track, whole_number
from baitprey.scores.methods import Method
from baitprey.scores.public import public
from baitprey.scores.results import chosen_field, load
from baitprey.scores.spokes import Spokes

Tops = int | Iterable[int] | Literal["curve"]
Integers: TypeAlias = NDArray[np.int64]

CURVE_POINTS = 60
MOST_TOP = 2**40
_MOST_GENES = 2**31
BLOCK = 1 << 20
"""About so many pairs are spelt out at a time: one complex can have many millions."""
EVALUATION = Schema(
    "evaluation",
    ("Ranking", "Support", "Top", "Known", "Precision", "Recall"),
    (
        Field("Ranking", "The table or method that ranked the pairs.", "key"),
        Field("Support", "Pairs count as known if so many sources report them."),
        Field("Top", "How many of the best pairs were asked for."),
        Field("Known", "How many of them are known; a tie counts with its share.", better="high"),
        Field("Precision", "Known over Pairs.", better="high", unit="share"),
        Field("Recall", "Known over Possible.", better="high", unit="share"),
        Field("Pairs", "How many pairs there were."),
        Field("Possible", "The known pairs whose two genes both occur."),
        Field("Gain", "Known, over that of ranking by raw counts.", better="high"),
    ),
)


@public
def evaluate(
    ranking: Any,
    gold: Any,
    *,
    top: Tops = 2500,
    max_size: int | None = None,
    max_support: int = 5,
    study: Study | None = None,
    score: str | None = None,
) -> Table:
    """Count the known pairs among the best distinct pairs of genes.

    Args:
        ranking: A table of pair or bait–prey scores, or its path; a list or a mapping of several.
        gold: Complexes, pairs, or pairs with their sources, in any form that `read_groups` takes.
        top: How many pairs to look at: a number, several, or "curve" for the whole range.
        max_size: Leave out the complexes that have more members.
        max_support: Count the pairs of at least 1, 2… sources, up to so many.
        study: The study that was scored, which adds the ranking by raw counts and the gain over it.
        score: The column to rank by; by default that of each method in the table. One of your own
            needs its better end after it, as in qvalue:low or mine:high.

    Returns:
        A row for each ``Ranking``, ``Support`` and ``Top``. ``Known`` of the ``Pairs`` that were
        looked at are among the ``Possible`` known pairs of the tables' genes, which gives
        ``Precision`` and ``Recall``. ``Gain`` is ``Known`` over the raw counts' ``Known``. Where
        ``Top`` ends inside a tie, ``Known`` is the mean over all orders of the tie.

    >>> import baitprey as bp
    >>> study = bp.simulate()
    >>> gold = bp.planted_complexes(study)
    >>> bp.evaluate(bp.comppass(study), gold, top=40)[["Ranking", "Top", "Known", "Precision"]]
      Ranking  Top  Known  Precision
    0     NWD   40     40        1.0
    """
    tops = _parse_tops(top)
    max_support = whole_number("max_support", max_support)
    if not isinstance(study, Study | None):
        raise BaitpreyError("study must be a Study. Make one with baitprey.read.")
    groups = read_groups(gold, max_size=max_size)
    genes = Genes()
    reader = Rankings(MOST_TOP if tops is None else int(tops[-1]), score, study, genes)
    rankings = reader.read(ranking)
    if study is not None:
        rankings.append(reader.raw_counts(study))
    if not len(genes):
        raise BaitpreyError("There is nothing to evaluate: no ranking has any rows.")
    memberships, note = _match(groups, genes)

    best = [pair_keys(r.a, r.b, len(genes)) for r in rankings]
    support, possible = memberships.support(np.concatenate(best))
    if not len(possible):
        raise BaitpreyError(f"No pair of {groups.name} has both its members in the ranking. {note}")
    supports = np.split(support, np.cumsum([len(keys) for keys in best])[:-1])
    if tops is None:
        depths = np.geomspace(1, max(1, *map(len, best)), CURVE_POINTS)
        tops = np.unique(depths.round().astype(np.int64))
    tables = [
        _count(r, s, possible[:max_support], tops) for r, s in zip(rankings, supports, strict=True)
    ]
    table = Table.concatenate(tables)
    if study is not None:
        baseline = np.tile(tables[-1].numbers("Known"), len(tables))
        table = table.with_columns(Gain=_share(table.numbers("Known"), baseline))
    known = table.numbers("Known")
    decimals = dict.fromkeys(("Known", "Precision", "Recall", "Gain"), 4)
    table = table if (known % 1).any() else table.with_columns(Known=known.astype(np.int64))
    return replace(table, notes=(note,), decimals=decimals).described_by(EVALUATION)


def _parse_tops(top: Tops) -> Integers | None:
    """Rising; None stands for a whole curve."""
    if isinstance(top, str) and top == "curve":
        return None
    tops = list(top) if isinstance(top, Iterable) and not isinstance(top, str) else [top]
    if not tops:
        raise BaitpreyError("top must hold at least one number.")
    return np.unique([whole_number("top", k, most=MOST_TOP) for k in tops])


def _match(groups: Groups, genes: Genes) -> tuple[Memberships, str]:
    proteins, gene_of_protein = genes.proteins()
    group, protein, note = groups.match(proteins)
    # For each group its entry in the column of sources, and for each entry the sources in it.
    cell, sources = np.zeros(len(groups.group.names), np.int64), [[0]]
    if groups.source is not None:
        cell[groups.group.codes] = groups.source.codes
        numbers: dict[str, int] = {}
        lists = map(_split_sources, groups.source.names)
        sources = [[numbers.setdefault(name, len(numbers)) for name in names] for names in lists]
    # A group that several sources report is one group for each of them.
    rows, source = expand(cell[group], sources)
    return Memberships.of(group[rows], source, gene_of_protein[protein[rows]], len(genes)), note


def _split_sources(text: str) -> list[str]:
    """In MITAB, a publication's other identifiers stand beside its PubMed number.

    >>> _split_sources("DroID; BioGRID"), _split_sources("imex:IM-1|pubmed:17")
    (['droid', 'biogrid'], ['pubmed:17'])
    """
    names = [name for part in re.split(r"[|;]", text.casefold()) if (name := part.strip())]
    return [name for name in names if name.startswith("pubmed:")] or names or [""]


def _count(ranking: Ranking, support: Integers, possible: Integers, tops: Integers) -> Table:
    """One ranking's rows, from the support of each of its pairs, best first."""
    levels = np.arange(1, len(possible) + 1)
    # Between the ends of two ties, the expected number of known pairs rises evenly.
    is_last = np.append(ranking.cost[1:] != ranking.cost[:-1], True)[: len(support)]
    ends = np.append(0, np.flatnonzero(is_last) + 1)
    so_far = (np.append(0, np.cumsum(support >= level))[ends] for level in levels)
    known = np.concatenate([np.interp(tops, ends, counts) for counts in so_far])
    pairs = np.tile(tops.clip(max=len(support)), len(levels))
    possible = np.repeat(possible, len(tops))
    return Table(
        {
            "Ranking": Labels.repeated(ranking.name, len(known)),
            "Support": np.repeat(levels, len(tops)),
            "Top": np.tile(tops, len(levels)),
            "Known": known,
            "Precision": _share(known, pairs),
            "Recall": known / possible,
            "Pairs": pairs,
            "Possible": possible,
        }
    )


def _share(part: Floats, whole: Integers | Floats) -> Any:
    return part / np.where(whole > 0, whole, np.nan)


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
        rankings: list[Ranking] = []
        for name, given in named:
            if isinstance(given, Method):
                rankings += self._of_method(name, given)
            else:
                rankings += self._of_table(name, load(given, BAIT_PREY, PAIRS))
        return rankings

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


def _ends(table: Table, study: Study | None, genes: Genes) -> tuple[Integers, Integers]:
    """The two genes of each row."""

    def numbered(*names: str) -> Integers:
        texts = [table.distinct(name) for name in names if name in table.columns]
        return genes.number(texts[0], texts[-1])

    if "Prey" not in table.columns:
        return numbered("ProteinA", "GeneA"), numbered("ProteinB", "GeneB")
    names = BaitPreys(table, study)
    own = names.bait_proteins
    ids = np.where(own.ids == "", own.genes, own.ids)
    baits = genes.number(Labels(names.bait.codes, ids), Labels(names.bait.codes, own.genes))
    return baits, np.where(names.is_bait, baits, numbered("Prey", "PreyGene"))


def pair_keys(a: Integers, b: Integers, genes: int) -> Integers:
    """One number for each unordered pair of numbered genes."""
    return np.asarray(np.minimum(a, b) * genes + np.maximum(a, b))


@dataclass(frozen=True)
class Memberships:
    """The groups of a gold standard. Any two genes of a group are a known pair."""

    genes: int
    members: Integers
    """The genes of all groups, group after group, each rising."""
    source: Integers
    later: Integers
    """For each member, how many of its group come after it."""

    @classmethod
    def of(cls, group: NDArray[Any], source: NDArray[Any], gene: Integers, genes: int) -> Self:
        sources = int(source.max()) + 1
        reports, report = np.unique(group.astype(np.int64) * sources + source, return_inverse=True)
        report, gene = np.divmod(_distinct(report * genes + gene)[0], genes)
        later = np.cumsum(np.bincount(report))[report] - np.arange(len(report)) - 1
        return cls(genes, gene, reports[report] % sources, later)

    def support(self, keys: Integers) -> tuple[Integers, Integers]:
        """The sources of each given pair, and for n = 1, 2… the known pairs with n or more."""
        wanted, place = np.unique(keys, return_inverse=True)
        found, tally = np.zeros(len(wanted), np.int64), np.zeros(self.source.max() + 2, np.int64)
        for pairs, sources in self._blocks():
            part = slice(*np.searchsorted(wanted, [pairs[0], pairs[-1] + 1]))
            at = np.searchsorted(pairs, wanted[part])
            found[part] = sources[at] * (pairs[at] == wanted[part])
            tally += np.bincount(sources, minlength=len(tally))
        at_least = np.cumsum(tally[:0:-1])[::-1]
        return found[place], at_least[at_least > 0]

    def _blocks(self) -> Iterator[tuple[Integers, Integers]]:
        """All known pairs, rising, with their numbers of sources."""
        order = np.flatnonzero(self.later)
        order = order[np.argsort(self.members[order])]
        sizes = np.bincount(self.members, self.later).astype(np.int64)
        block = ((np.cumsum(sizes) - sizes) // BLOCK)[self.members[order]]
        bounds = [*np.flatnonzero(np.diff(block, prepend=-1)), len(order)]
        sources = int(self.source.max()) + 1
        for start, end in track(pairwise(bounds), "Gold standard", len(bounds) - 1):
            first = order[start:end]
            of, second = ranges(first + 1, self.later[first])
            keys = (self.members[first] * self.genes * sources + self.source[first])[of]
            keys += self.members[second] * sources
            yield _distinct(_distinct(keys)[0] // sources)


def _distinct(keys: Integers) -> tuple[Integers, Integers]:
    # Asking for the counts also keeps NumPy from hashing, which is many times slower than sorting.
    return np.unique(keys, return_counts=True)
