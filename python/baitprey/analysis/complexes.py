"""Protein complexes, with a confidence for each member from sampled realisations of the data."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from baitprey.analysis.bait_preys import one_gene
from baitprey.analysis.clustering import Edges, Members, cluster, matches
from baitprey.analysis.complex_evidence import OfStudy, OfTable
from baitprey.model import Floats, Labels, Proteins, Study, Table, as_names
from baitprey.model.schema import PAIRS
from baitprey.runtime import BaitpreyError, real_number, track, whole_number
from baitprey.scores.methods import METHODS, Method, find_method, methods_of
from baitprey.scores.pairs.engine.purifications import pair_table
from baitprey.scores.public import public
from baitprey.scores.results import COMPLEXES, load

if TYPE_CHECKING:
    import pandas as pd

Clustering: TypeAlias = Callable[[Any], Iterable[Iterable[str]]]

METHOD = "coenrichment"
PAIRS_PER_PROTEIN = 6
ISOLATION = 0.3
NAMED = 3
"""A complex is named by so many of its most abundant members."""
TRIALS_AT_ONCE = 4
"""Each holds a copy of the cells, and waits for the others wherever it runs Python."""


@public
def complexes(
    source: Study | Table | pd.DataFrame | str | os.PathLike[str],
    *,
    method: str = METHOD,
    pairs_per_protein: float = PAIRS_PER_PROTEIN,
    isolation: float = ISOLATION,
    clustering: Clustering | None = None,
    trials: int = 20,
    seed: int = 0,
    threads: int | None = None,
) -> Table:
    """Group proteins into complexes, which may overlap. Background is left out.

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
        One row for each member: ``Complex``, ``Protein``, ``Gene``, ``Confidence``, the mean
        share of the other members that it stays with, and the complex's ``Name``. The complexes
        that the baits pull down most of come first, whatever ``trials`` and ``seed`` are.

    >>> import baitprey as bp
    >>> members = bp.complexes(bp.simulate(), trials=2)
    >>> members.query("Complex == 'C1'").Gene.str[:-1].nunique()
    1
    """
    pairs_per_protein = real_number("pairs_per_protein", pairs_per_protein, above=0, most=1000)
    isolation = real_number("isolation", isolation, most=1)
    trials, seed = whole_number("trials", trials, least=0), whole_number("seed", seed, least=0)
    threads = None if threads is None else whole_number("threads", threads)
    evidence = (
        OfStudy(source, _pair_method(method), pairs_per_protein, threads)
        if isinstance(source, Study)
        else OfTable(load(source, PAIRS), pairs_per_protein)
    )
    return _complexes(evidence, isolation, clustering, trials, seed, threads)


def pairs_and_complexes(
    study: Study, trials: int, seed: int, threads: int | None
) -> tuple[Table, Table]:
    """The best pairs, a dozen for each protein, and the default complexes, from one scoring."""
    evidence = OfStudy(study, METHODS[METHOD], PAIRS_PER_PROTEIN, threads)
    return evidence.pairs, _complexes(evidence, ISOLATION, None, trials, seed, threads)


def _pair_method(name: str) -> Method:
    method = find_method(name)
    if method.kind != "pairs":
        fitting = ", ".join(entry.name for entry in methods_of("pairs"))
        raise BaitpreyError(f"Complexes need a score of protein pairs, not {name}: {fitting}.")
    return method


def _complexes(
    evidence: OfStudy | OfTable,
    isolation: float,
    clustering: Clustering | None,
    trials: int,
    seed: int,
    threads: int | None,
) -> Table:
    def find(edges: Edges, ranking: Floats) -> Members:
        if clustering is not None:
            return _by_user(clustering, edges, evidence.considered, evidence.proteins)
        return evidence.reviewed(cluster(edges, ranking, evidence.considered, isolation)).tidy()

    found = find(evidence.edges, evidence.ranking)
    sizes = np.bincount(found.complex)

    def companions(number: int) -> Floats:
        return _companions(
            found, find(*evidence.realisation(np.random.default_rng([seed, number])))
        )

    with ThreadPoolExecutor(min(threads or os.cpu_count() or 1, TRIALS_AT_ONCE)) as pool:
        try:
            # A user's function may not be fit for threads.
            each = pool.map if clustering is None else map
            numbers = range(trials if len(sizes) else 0)
            together = sum(track(each(companions, numbers), "Confidence of complexes", trials))
        finally:
            pool.shutdown(cancel_futures=True)
    confidence = together / (sizes[found.complex] - 1) / (trials or np.nan)

    # A shared subunit is divided among its complexes, lest it lead and name them all.
    amounts = evidence.amounts[found.protein] / np.bincount(found.protein)[found.protein]
    place = np.argsort(np.argsort(-np.bincount(found.complex, amounts), kind="stable"))
    order = np.lexsort((-amounts, place[found.complex]))
    number, protein = (of[order].astype(np.uint32) for of in (place[found.complex], found.protein))
    members = np.split(evidence.proteins.genes[protein], np.flatnonzero(np.diff(number)) + 1)
    names = ("–".join(map(one_gene, genes[:NAMED])) for genes in members)
    columns: dict[str, Any] = {
        "Complex": Labels(number, as_names(f"C{at + 1}" for at in range(len(sizes)))),
        "Protein": Labels(protein, evidence.proteins.ids),
        "Gene": Labels(protein, evidence.proteins.genes),
        "Confidence": confidence[order],
        "Name": Labels(number, as_names(names)),
    }
    note = f"Found {len(sizes):,} complexes with {len(np.unique(protein)):,} proteins."
    return Table(columns, notes=(note, *evidence.notes), schema=COMPLEXES)


def _by_user(clustering: Clustering, edges: Edges, considered: int, proteins: Proteins) -> Members:
    best = edges.pick(np.argsort(-edges.score, kind="stable")[:considered])
    groups = clustering(pair_table(proteins, *best).to_frame())
    number = {name: place for place, name in enumerate(proteins.ids)}
    named = [set(map(str, group)) for group in groups]
    if strangers := set().union(*named) - number.keys():
        raise BaitpreyError(
            f"The clustering named {min(strangers)!r}, which is no protein id. "
            "It must return groups of ProteinA and ProteinB values."
        )
    distinct = {tuple(sorted(map(number.__getitem__, group))) for group in named if len(group) > 1}
    return Members.of(sorted(distinct, key=lambda group: (-len(group), group)))


def _companions(found: Members, again: Members) -> Floats:
    """For each member, the most of the others that are in one complex with it again."""
    again = again.pick(np.argsort(again.protein))
    member, home = matches(found.protein, again.protein)
    both = found.complex[member] << 32 | again.complex[home]
    _, of_member, counts = np.unique(both, return_inverse=True, return_counts=True)
    most = np.zeros(len(found.protein))
    np.maximum.at(most, member, counts[of_member] - 1.0)
    return most
