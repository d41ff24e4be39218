"""What complexes are made from, a study or a table of pairs, and its sampled realisations."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.clustering import Edges, Members, matches
from baitprey.model import Floats, Mask, Proteins, Study, Table
from baitprey.runtime import BaitpreyError, Job
from baitprey.scores.methods import Method
from baitprey.scores.pairs.coenrichment import Model
from baitprey.scores.pairs.engine.purifications import Purifications, pair_keys
from baitprey.scores.pairs.engine.specificity import INTENSITY_POWER, SURE, Specificity
from baitprey.scores.results import chosen_field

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
        number = {name: place for place, name in enumerate(self.proteins.ids)}
        best = _best_edges(self.pairs, number, top)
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
        number = members.complex[member]
        baits = np.bincount(members.complex[np.unique(member)])
        keys, of_hit = np.unique(number << 32 | prey[hit], return_inverse=True)
        found = Members(*np.divmod(keys, 1 << 32))
        pulls, amounts = np.bincount(of_hit), np.bincount(of_hit, amount[hit])

        is_member = np.isin(keys, members.complex << 32 | members.protein)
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
        gene_of: dict[str, str] = {}
        for end in "AB":
            side = table.labels(f"Protein{end}")
            genes = table.labels(f"Gene{end}") if f"Gene{end}" in table.columns else side
            rows = side.compact().first_rows()
            gene_of |= zip(side[rows].texts(), genes[rows].texts(), strict=True)
        ids = sorted(gene_of)
        self.proteins = Proteins.of(ids, map(gene_of.__getitem__, ids))
        self.considered, self.amounts = _considered(per_protein, len(ids)), np.zeros(len(ids))
        number = {name: place for place, name in enumerate(ids)}
        self._best = _best_edges(table, number, 2 * self.considered)
        self._is_specific = np.ones(len(self._best.a), bool)
        self.notes: tuple[str, ...] = ("The pairs have no FDR, so background can form complexes.",)
        if "FDR" in table.columns:
            ends = _ends(table.take(np.flatnonzero(table.numbers("FDR") != 1)), number)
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


def _ends(table: Table, number: dict[str, int]) -> list[NDArray[np.uint32]]:
    ends = []
    for side in map(table.labels, ("ProteinA", "ProteinB")):
        end = np.array([number.get(name, -1) for name in side.names], np.int64)[side.codes]
        if (end < 0).any():
            stranger = side.names[side.codes[end.argmin()]]
            raise BaitpreyError(
                f"The pairs name {stranger!r}, which is no protein id of the study."
            )
        ends.append(end.astype(np.uint32))
    return ends


def _best_edges(table: Table, number: dict[str, int], count: int) -> Edges:
    """At least the best `count` pairs. One that is listed both ways keeps its best score."""
    field = chosen_field(table, table.schema.all("score")[0].name)
    a, b = _ends(table, number)
    # An infinite score is merely the best.
    scores = np.minimum(table.numbers(field.name), np.finfo(np.float32).max).astype(float)
    edges = Edges(np.minimum(a, b), np.maximum(a, b), scores).pick((a != b) & ~np.isnan(scores))
    if len(edges.score) > 2 * count:
        edges = edges.pick(edges.score >= np.partition(edges.score, -2 * count)[-2 * count])
    edges = edges.pick(np.argsort(-edges.score, kind="stable"))
    edges = edges.pick(np.unique(pair_keys(edges.a, edges.b), return_index=True)[1])
    return edges.pick(edges.score >= np.sort(edges.score)[-count:].min(initial=np.inf))
