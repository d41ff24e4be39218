"""Protein complexes, with a confidence for each member from sampled realisations of the data."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from baitprey.analysis.clustering import Edges, cluster
from baitprey.model.arrays import Labels, as_names
from baitprey.model.proteins import Proteins
from baitprey.model.schema import PAIRS
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError, real_number, whole_number
from baitprey.runtime.progress import track
from baitprey.scores.methods import METHODS, Method, find_method
from baitprey.scores.pairs.engine.purifications import Purifications, pair_table
from baitprey.scores.public import public
from baitprey.scores.results import COMPLEXES, chosen_field, load

if TYPE_CHECKING:
    import pandas as pd

Complexes: TypeAlias = list[tuple[int, ...]]
Clustering: TypeAlias = Callable[[Any], Iterable[Iterable[str]]]

KEPT = 0.8
"""The chance of a spectrum, or of a table's pair, to be in a realisation."""
INTENSITY_NOISE = 0.25
"""The standard deviation by which a realisation moves a log intensity."""


@public
def complexes(
    source: Study | Table | pd.DataFrame | str | os.PathLike[str],
    *,
    method: str = "coenrichment",
    pairs_per_protein: float = 6,
    isolation: float = 0.3,
    clustering: Clustering | None = None,
    trials: int = 20,
    seed: int = 0,
    threads: int | None = None,
) -> Table:
    """Group proteins into complexes, which may overlap.

    Args:
        source: A study, or a pair table (``ProteinA``, ``ProteinB``, ``Score``) or its file.
        method: The pair score for a study.
        pairs_per_protein: How many of the best pairs are clustered, for each protein.
        isolation: The share of its members' weight that a complex must hold inside.
            0 gives more complexes, and less sure ones.
        clustering: Your own function, in place of ours. It takes the table of those best pairs and
            returns groups of protein ids.
        trials: How many realisations the confidences come from; 0 leaves them missing.
        seed: The seed of the realisations.
        threads: How many threads to use; all by default.

    Returns:
        One row for each member: ``Complex``, ``Protein``, ``Gene`` and ``Confidence``, the mean
        share of the other members that it stays with. The surest complexes come first.
    """
    pairs_per_protein = real_number("pairs_per_protein", pairs_per_protein, above=0, most=1000)
    isolation = real_number("isolation", isolation, most=1)
    trials, seed = whole_number("trials", trials, least=0), whole_number("seed", seed, least=0)
    evidence: _OfStudy | _OfTable
    if isinstance(source, Study):
        evidence = _OfStudy(source.in_name_order, _pair_method(method), threads)
    else:
        evidence = _OfTable(load(source, PAIRS))
    considered = max(round(pairs_per_protein * evidence.count), 1)

    def find(random: np.random.Generator | None) -> Complexes:
        edges = evidence.edges(considered, random)
        if clustering is None:
            return cluster(edges, considered, isolation)
        return _by_user(clustering, edges, considered, evidence.proteins)

    found = find(None)
    numbers = track(range(trials if found else 0), "Confidence of complexes", trials)
    confidences = _confidences(found, (find(np.random.default_rng([seed, n])) for n in numbers))
    table = _to_table(found, confidences, evidence.proteins)
    note = f"Found {len(found):,} complexes with {len(set().union(*found)):,} proteins."
    return replace(table, notes=(note,), schema=COMPLEXES)


def _pair_method(name: str) -> Method:
    method = find_method(name)
    if method.kind != "pairs":
        fitting = ", ".join(entry.name for entry in METHODS.values() if entry.kind == "pairs")
        raise BaitpreyError(f"Complexes need a score of protein pairs, not {name}: {fitting}.")
    return method


@dataclass
class _OfStudy:
    study: Study
    method: Method
    threads: int | None

    def __post_init__(self) -> None:
        purifications = Purifications.of(self.study)
        self.proteins = purifications.proteins
        cells, baits = purifications.cells, purifications.bait_of_run
        preys = cells[cells.protein != baits[cells.run]]
        # The proteins that are in some pair, as in a whole pair table.
        self.count = len(np.union1d(preys.protein, baits[preys.run]))

    def edges(self, considered: int, random: np.random.Generator | None) -> Edges:
        study = self.study if random is None else self._realisation(random)
        # With room for the pairs that tie with the last one.
        pairs = self.method.table(study, top=2 * considered, threads=self.threads)
        a, b = pairs.labels("ProteinA"), pairs.labels("ProteinB")
        return Edges(a.codes, b.codes, pairs.numbers("Score"))

    def _realisation(self, random: np.random.Generator) -> Study:
        """As in the ensemble, each spectrum is real with some chance, but counts stay counts."""
        cells = self.study.cells
        if self.study.quantity == "counts":
            spectra = np.ceil(cells.value)
            factors = random.binomial(spectra.astype(np.int64), KEPT) / spectra
        else:
            factors = random.lognormal(0, INTENSITY_NOISE, len(cells))
        return self.study.with_cells(replace(cells, value=cells.value * factors))


class _OfTable:
    def __init__(self, table: Table) -> None:
        score = table.schema.first("score")
        if score is None or "ProteinA" not in table.columns:
            raise BaitpreyError(
                "Complexes come from a Study, or from a table with the columns ProteinA, ProteinB "
                "and a numeric Score, as the pair scores give it."
            )
        sides = [table.labels(name) for name in ("ProteinA", "ProteinB")]
        gene_of: dict[str, str] = {}
        for side, name in zip(sides, ("GeneA", "GeneB"), strict=True):
            genes = table.labels(name) if name in table.columns else side
            row_of = np.full(len(side.names), -1)
            row_of[side.codes] = np.arange(len(side))
            rows = row_of[row_of >= 0]
            gene_of |= zip(side[rows].texts(), genes[rows].texts(), strict=True)
        ids = sorted(gene_of)
        self.proteins, self.count = Proteins.of(ids, map(gene_of.__getitem__, ids)), len(ids)
        number = {name: place for place, name in enumerate(ids)}
        a, b = (np.array([number.get(n, 0) for n in s.names], np.int64)[s.codes] for s in sides)
        # An infinite score is merely the best.
        scores = np.minimum(
            table.numbers(chosen_field(table, score.name).name), np.finfo(np.float32).max
        )
        self._all = Edges(a, b, scores).pick((a != b) & ~np.isnan(scores))
        self._best: Edges | None = None

    def edges(self, considered: int, random: np.random.Generator | None) -> Edges:
        if self._best is None:
            self._best = _best_distinct(self._all, 2 * considered, self.count)
        best = self._best
        return best if random is None else best.pick(random.random(len(best.score)) < KEPT)


def _best_distinct(edges: Edges, count: int, proteins: int) -> Edges:
    """About the best `count` pairs in a fixed order. One listed both ways keeps its best score."""
    if len(edges.score) > 2 * count:
        edges = edges.pick(edges.score >= np.partition(edges.score, -2 * count)[-2 * count])
    edges = Edges(np.minimum(edges.a, edges.b), np.maximum(edges.a, edges.b), edges.score)
    edges = edges.pick(np.lexsort((edges.b, edges.a, -edges.score)))
    return edges.pick(np.sort(np.unique(edges.a * proteins + edges.b, return_index=True)[1]))


def _by_user(
    clustering: Clustering, edges: Edges, considered: int, proteins: Proteins
) -> Complexes:
    groups = clustering(pair_table(proteins, *edges).take(slice(considered)).to_frame())
    number = {name: place for place, name in enumerate(proteins.ids)}
    named = [set(map(str, group)) for group in groups]
    if strangers := set().union(*named) - number.keys():
        raise BaitpreyError(
            f"The clustering named {min(strangers)!r}, which is no protein id. "
            "It must return groups of ProteinA and ProteinB values."
        )
    return sorted({tuple(sorted(map(number.__getitem__, g))) for g in named if len(g) > 1})


def _confidences(found: Complexes, realisations: Iterable[Complexes]) -> list[Any]:
    """For each member, the mean share of the others that are in one complex with it."""
    sums, trials = [np.zeros(len(members)) for members in found], 0
    for again in realisations:
        trials += 1
        homes = defaultdict(list)
        for home, members in enumerate(again):
            for protein in members:
                homes[protein].append(home)
        for members, total in zip(found, sums, strict=True):
            together = Counter(home for protein in members for home in homes[protein])
            total += [max((together[h] - 1 for h in homes[p]), default=0) for p in members]
    return [total / (len(total) - 1) / (trials or np.nan) for total in sums]


def _to_table(found: Complexes, confidences: list[Any], proteins: Proteins) -> Table:
    sure = [np.nan_to_num(of_members) for of_members in confidences]
    order = sorted(range(len(found)), key=lambda at: (-sure[at].mean(), -len(found[at])))
    rows = [
        (number, found[at][member], confidences[at][member])
        for number, at in enumerate(order)
        for member in np.argsort(-sure[at], kind="stable")
    ]
    number, protein, confidence = np.array(rows, dtype=float).reshape(-1, 3).T
    names = as_names(f"C{at + 1}" for at in range(len(found)))
    return Table(
        {
            "Complex": Labels(number.astype(np.uint32), names),
            "Protein": Labels(protein.astype(np.uint32), proteins.ids),
            "Gene": Labels(protein.astype(np.uint32), proteins.genes),
            "Confidence": np.ascontiguousarray(confidence),
        }
    )
