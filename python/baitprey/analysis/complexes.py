"""Protein complexes, with a confidence for each member from sampled realisations of the data."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import ends_of, one_gene, proteins_in
from baitprey.analysis.clustering import Edges, Members, cluster, matches
from baitprey.model import Floats, Labels, Mask, Proteins, Study, Table, as_names
from baitprey.model.arrays import distinct_pairs, pair_keys
from baitprey.model.schema import PAIRS
from baitprey.runtime import BaitpreyError, Job, real_number, track, whole_number
from baitprey.scores.methods import METHODS, Method, find_method, methods_of
from baitprey.scores.pairs.coenrichment import Model
from baitprey.scores.pairs.engine.purifications import Purifications, pair_table
from baitprey.scores.pairs.engine.specificity import INTENSITY_POWER, SURE, Specificity
from baitprey.scores.public import public
from baitprey.scores.results import COMPLEXES, chosen_field, load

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
# With fewer baits, two preys are found together merely because they share one.
LEAST_BAITS_FOR_PAIRS = 8
# A few tell the sure members from the others.
COMPLEX_TRIALS = 5
SPECTRA_KEPT = 0.5
"""The chance of a spectrum to be in a realisation. Halves differ as much as repeats would."""
KEPT = 0.8
"""The chance of a mere presence, or of a table's pair."""
INTENSITY_NOISE = 0.25
"""The standard deviation by which a realisation moves a log intensity."""
FAINT_CORRELATION = 0.05
FOR_PRESENCE = Model(runs_for_half_weight=2, abundance_weight=0, bait_weight=0.25)
"""By presence alone, the preys of one run look like a perfect complex. So baits count for more."""
LEAST_SHARE_OF_HITS = 0.5
LEAST_BAITS = 2
SHARE_OF_BAITS = 0.75
"""A shared subunit is enriched by so many of a complex's own baits."""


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
    evidence: OfStudy | OfTable
    if not isinstance(source, Study):
        evidence = OfTable(load(source, PAIRS), pairs_per_protein)
    elif (chosen := find_method(method)).kind == "pairs":
        evidence = OfStudy(source, chosen, pairs_per_protein, threads)
    else:
        fitting = ", ".join(entry.name for entry in methods_of("pairs"))
        raise BaitpreyError(f"Complexes need a score of protein pairs, not {method}: {fitting}.")
    return _complexes(evidence, isolation, clustering, trials, seed, threads)


def prey_evidence(
    study: Study, seed: int = 0, threads: int | None = None
) -> tuple[Table | None, Table | None]:
    """The best pairs of proteins and their complexes, if the study is large enough for them."""
    if len(set(study.replicates.baits)) < LEAST_BAITS_FOR_PAIRS:
        return None, None
    evidence = OfStudy(study, METHODS[METHOD], PAIRS_PER_PROTEIN, threads)
    pairs = evidence.pairs.take(slice(np.count_nonzero(np.bincount(study.cells.protein))))
    return pairs, _complexes(evidence, ISOLATION, None, COMPLEX_TRIALS, seed, threads)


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
    pair = distinct_pairs(found.complex[member], again.complex[home])[2]
    most = np.zeros(len(found.protein))
    np.maximum.at(most, member, np.bincount(pair)[pair] - 1.0)
    return most


class OfStudy:
    """The best pairs of a score, without those of the background."""

    def __init__(self, study: Study, method: Method, per_protein: float, threads: int | None):
        method.check(study)
        runs = Purifications.of(study)
        self.proteins = runs.proteins
        cells, baits = runs.cells, runs.bait_of_run
        is_prey = cells.protein != baits[cells.run]
        # The proteins that are in some pair, as in a whole pair table.
        in_pairs = np.zeros(len(self.proteins), bool)
        in_pairs[cells.protein[is_prey]] = in_pairs[baits[cells.run[is_prey]]] = True
        self.considered = _considered(per_protein, int(in_pairs.sum()))
        self._known = known = Specificity.of(study, runs, threads)
        self._is_counts, self.notes = study.quantity == "counts", known.notes

        # With room for the pairs that tie with the last one.
        top = 2 * self.considered
        if method.name == "coenrichment":
            model = FOR_PRESENCE if known.is_blind else Model()
            self.pairs = method.described(model.ranking(study, threads, known, top=top).table())
        else:
            wanted = {"top": top, "threads": threads}
            options = {name: wanted[name] for name in wanted if name in method.options}
            self.pairs = method.table(study, **options)
        best = _best_edges(self.pairs, self.proteins, top)
        self.ranking = np.sort(best.score)
        self.edges = best.pick(known.is_specific[best.a] | known.is_specific[best.b])

    def realisation(self, random: np.random.Generator) -> tuple[Edges, Floats]:
        """The values are sampled, and each score changes as the pair's correlation does."""
        known, edges, before = self._to_sample
        values = known.cells.value
        if self._is_counts:
            spectra = np.ceil(values)
            kept = KEPT if known.is_blind else SPECTRA_KEPT
            found = random.binomial(spectra.astype(np.int64), kept)
            factors = found / kept / np.maximum(spectra, 1)
        else:
            factors = random.lognormal(0, INTENSITY_POWER * INTENSITY_NOISE, len(values))
        sampled = replace(known, cells=replace(known.cells, value=values * factors))
        change = self._closeness(sampled, edges) / before
        return edges._replace(score=edges.score * change / np.median(change)), self.ranking

    @cached_property
    def _to_sample(self) -> tuple[Specificity, Edges, Floats]:
        edges = self.edges.pick(self.edges.score > 0)
        is_used = np.zeros(len(self.proteins), bool)
        is_used[edges.a] = is_used[edges.b] = True
        known = self._known.pick(is_used[self._known.cells.protein])
        return known, edges, self._closeness(known, edges)

    def _closeness(self, known: Specificity, edges: Edges) -> Floats:
        with Job("Sampling", threads=1) as job:
            return np.maximum(known.correlations(edges.a, edges.b, job), 0) + FAINT_CORRELATION

    def reviewed(self, members: Members) -> Members:
        """Without the groups that are mostly no hits, and with the subunits that groups share."""
        if self._known.is_blind:
            return members
        hits = np.bincount(members.complex, self._is_hit[members.protein])
        has_hits = hits >= LEAST_SHARE_OF_HITS * np.bincount(members.complex)
        members = members.pick(has_hits[members.complex])
        return Members(*map(np.append, members, self._shared_subunits(members)))

    def _shared_subunits(self, members: Members) -> Members:
        """A subunit of several complexes follows none closely, but the baits of each pull it down.

        As their hit, it must be as abundant as the complex's middle member.
        """
        bait, prey, amount = self._pulled
        member, hit = matches(members.protein, bait)
        baits = np.bincount(members.complex[np.unique(member)])
        *ends, of_hit = distinct_pairs(members.complex[member], prey[hit])
        found = Members(*ends)
        pulls, amounts = np.bincount(of_hit), np.bincount(of_hit, amount[hit])

        is_member = np.isin(pair_keys(*found), pair_keys(*members))
        homes, of_members = found.complex[is_member], amounts[is_member]
        sizes = np.bincount(homes, minlength=len(baits))
        rising = np.append(of_members[np.lexsort((of_members, homes))], np.inf)
        middle = rising[np.cumsum(sizes) - sizes + sizes // 2]
        needed = np.maximum(SHARE_OF_BAITS * baits, LEAST_BAITS)
        return found.pick((pulls >= needed[found.complex]) & (amounts >= middle[found.complex]))

    @property
    def amounts(self) -> Floats:
        """For each protein, how much of it the baits have as a hit."""
        return np.bincount(*self._pulled[1:], len(self.proteins)).astype(float)

    @cached_property
    def _is_hit(self) -> Mask:
        """A slight hit of one bait alone may be special to its cell line."""
        known = self._known
        baits = np.bincount(known.baits_with(known.is_enriched).protein, minlength=known.shape[1])
        counts = known.is_hit & ((known.hit_fdr <= SURE) | (baits > 1)[known.cells.protein])
        return (known.totals(counts) > 0) & known.is_steady

    @cached_property
    def _pulled(self) -> tuple[NDArray[Any], NDArray[Any], Floats]:
        """In order, each bait's protein with itself and what it enriches, and the hits' amounts."""
        known = self._known
        known = replace(known, cells=replace(known.cells, value=known.cells.value * known.is_hit))
        pulled = known.baits_with(known.is_enriched & self._is_hit[known.cells.protein])
        # A tagged protein is in excess, so its own amount says nothing of the complex.
        return pulled.run, pulled.protein, pulled.value * (pulled.run != pulled.protein)


class OfTable:
    """The best pairs of a table, without those that its FDR marks as background."""

    def __init__(self, table: Table, per_protein: float) -> None:
        if table.schema.first("score") is None or "ProteinA" not in table.columns:
            raise BaitpreyError(
                "Complexes come from a Study, or from a table with the columns ProteinA, ProteinB "
                "and a numeric Score, as the pair scores give it."
            )
        self.proteins = proteins = proteins_in(table, "A", "B")
        self.considered = _considered(per_protein, len(proteins))
        self.amounts = np.zeros(len(proteins))
        self._best = _best_edges(table, proteins, 2 * self.considered)
        self._is_specific = np.ones(len(self._best.a), bool)
        self.notes: tuple[str, ...] = ("The pairs have no FDR, so background can form complexes.",)
        if "FDR" in table.columns:
            ends = ends_of(table.take(np.flatnonzero(table.numbers("FDR") != 1)), proteins)
            self._is_specific = np.isin(self._best.a, ends) | np.isin(self._best.b, ends)
            self.notes = ()
        self.edges, self.ranking = self._best.pick(self._is_specific), np.sort(self._best.score)

    def realisation(self, random: np.random.Generator) -> tuple[Edges, Floats]:
        is_kept = random.random(len(self._is_specific)) < KEPT
        return self._best.pick(is_kept & self._is_specific), np.sort(self._best.score[is_kept])

    def reviewed(self, members: Members) -> Members:
        return members


def _considered(per_protein: float, proteins: int) -> int:
    return max(round(per_protein * proteins), 1)


def _best_edges(table: Table, proteins: Proteins, count: int) -> Edges:
    """At least the best `count` pairs. One that is listed both ways keeps its best score."""
    field = chosen_field(table, table.schema.all("score")[0].name)
    a, b = ends_of(table, proteins)
    # An infinite score is merely the best.
    scores = np.minimum(table.numbers(field.name), np.finfo(np.float32).max).astype(float)
    edges = Edges(np.minimum(a, b), np.maximum(a, b), scores).pick((a != b) & ~np.isnan(scores))
    if len(edges.score) > 2 * count:
        edges = edges.pick(edges.score >= np.partition(edges.score, -2 * count)[-2 * count])
    edges = edges.pick(np.argsort(-edges.score, kind="stable"))
    edges = edges.pick(np.unique(pair_keys(edges.a, edges.b), return_index=True)[1])
    return edges.pick(edges.score >= np.sort(edges.score)[-count:].min(initial=np.inf))
