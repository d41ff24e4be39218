"""A pair as its reader weighs it: one fold change, its error rate, and the evidence behind them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import KEYS
from baitprey.analysis.checks.quality import Quality, product, remembered
from baitprey.analysis.interactions import Interactions
from baitprey.model import Cells, Column, Field, Proteins, Study, Table
from baitprey.model.arrays import Floats, Labels, Names, as_names, distinct_pairs, pair_keys
from baitprey.model.baits import parts

Indices = NDArray[np.intp]

UNIPROT = "https://www.uniprot.org/uniprotkb/"
_ACCESSION = re.compile(r"(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(?:-\d+)?")
_MEANINGS = {
    "FoldChange": "The prey's amount with the bait, over that in the controls or other baits.",
    "Seen": "In how many of the bait's runs the prey was seen, out of all.",
    "SeenInControls": "In how many of the bait's controls it was seen. With none, its fold change "
    "is only a lower bound.",
    "SeenWithOthers": "In how many of the study's other runs it was seen.",
    "SeenOutside": "In how many controls from outside the study, such as CRAPome's, it was seen.",
    "SeenInA": "In how many runs of A the prey was seen, out of all.",
    "SeenInB": "In how many runs of B it was seen.",
    "Peptides": "The protein's unique peptides, in the whole search.",
    "Caution": "Says so if the protein rests on one unique peptide, or on none.",
    "Stoichiometry": "Copies of the prey for each copy of the bait, from iBAQ or else from amount "
    "over length, less the controls (after Hein et al. 2015). Near 1 for a core subunit.",
    "UniProt": "The prey's entry in UniProt.",
}


class Runs(NamedTuple):
    """For each of some rows, a list of runs."""

    lists: Sequence[Indices]
    of_row: NDArray[Any]

    def sums(self, cells: Cells, protein: Indices, per_run: NDArray[Any]) -> tuple[Floats, Floats]:
        """For each row, the sum of its protein's values × `per_run`, and the runs that count."""
        runs = np.concatenate([np.zeros(0, np.intp), *self.lists])
        owner = np.repeat(np.arange(len(self.lists)), list(map(len, self.lists)))
        weights = Cells.of(owner, runs, per_run[runs]).above_zero()
        sizes = np.bincount(weights.run, minlength=len(self.lists)).astype(float)
        return product(weights, cells, self.of_row, protein), sizes[self.of_row]


@dataclass(frozen=True)
class Evidence:
    """What the runs say of some rows of a table of scores or of contrasts."""

    found: Interactions
    rows: Indices

    @property
    def quality(self) -> Quality:
        assert self.found.study is not None
        return Quality.of(self.found.study)

    def table(self) -> Table:
        """Without the columns of which the input says nothing."""
        found, judged = self.found, self.found.judged
        names = [name for name in judged.columns if name in KEYS]
        fold = found.field("fold", "log2 fold")
        rate, verdict = found.field("rate"), judged.schema.deciding
        # A method that gives a verdict has its amounts behind the fold change.
        amount = None if found.field("hit") else found.field("amount")
        others = [] if found.is_contrast else judged.schema.all("score", "rate")
        fields = [amount, fold, found.p_value, rate, found.cutoff.field, *others]
        numbers = [field.name for field in fields if field and field.role != "hit"]
        knows_any = "IsKnown" in judged.columns and judged.numbers("IsKnown").any()
        known = ("IsKnown", "KnownFrom") * bool(knows_any)

        def taken(*wanted: str) -> dict[str, Column]:
            return {n: judged.columns[n][self.rows] for n in wanted if n in judged.columns}

        proteins = self.quality.study.proteins
        columns = taken(*names) | {"PreyGene": Labels(self.protein, proteins.genes)}
        columns["Prey"] = Labels(self.protein, proteins.ids)
        if fold is None:
            columns["FoldChange"] = found.fold_change[self.rows]
        columns |= taken(*numbers, "IsPartner", verdict.name if verdict else "")
        columns |= dict(self._columns()) | taken(*known)
        texts = {"Description": proteins.descriptions, "UniProt": links_of(proteins)}
        columns |= {name: Labels(self.protein, own) for name, own in texts.items() if any(own)}
        schema = judged.schema.with_fields(Field(*entry) for entry in _MEANINGS.items())
        return Table(columns, judged.notes).described_by(schema)

    def _columns(self) -> Iterator[tuple[str, Column]]:
        study, seen = self.quality.study, self.quality.seen
        is_outside, peptides = study.runs.is_outside, study.proteins.peptides
        every = np.ones(len(study.runs), bool)
        if self.found.is_contrast:
            for name, runs in zip(("SeenInA", "SeenInB"), self.sides, strict=True):
                yield name, _fractions(*runs.sums(seen, self.protein, every))
        else:
            yield "Seen", _fractions(*(own := self.own.sums(seen, self.protein, every)))
            for name, among in (("SeenInControls", ~is_outside), ("SeenOutside", is_outside)):
                if (study.runs.is_control & among).any():
                    yield name, _fractions(*self._controls.sums(seen, self.protein, among))
            if not study.runs.is_control.any():
                others = self.quality.runs_with[self.protein] - own[0]
                yield "SeenWithOthers", _fractions(others, len(every) - own[1])
        if not np.isnan(peptides).all():
            yield "Peptides", peptides[self.protein]
            level = np.fmin(peptides[self.protein], 2).astype(np.intp)
            yield "Caution", Labels(level, as_names(["no unique peptide", "one peptide", ""]))
        if not self.found.is_contrast and can_tell_stoichiometry(study):
            yield "Stoichiometry", self.stoichiometry

    @cached_property
    def protein(self) -> Indices:
        """Each row's prey among the study's proteins."""
        return self.found.places_in(self.quality.study).take(self.found.prey.codes[self.rows])

    @cached_property
    def own(self) -> Runs:
        return Runs(self.found.runs, self.found.bait.codes[self.rows])

    @cached_property
    def _controls(self) -> Runs:
        sets = self.quality.study.replicates
        of_set = np.zeros(len(sets), np.intp)
        for number, comparison in enumerate(sets.comparisons):
            of_set[comparison.sets] = number
        of_bait = of_set[[sets.of_run[runs].max(initial=0) for runs in self.own.lists]]
        return Runs([c.controls for c in sets.comparisons], of_bait[self.own.of_row])

    @cached_property
    def sides(self) -> tuple[Runs, Runs]:
        """The runs of A and of B in each row's contrast."""
        sets, found = self.found.replicates, self.found
        members: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for *key, runs in zip(sets.baits, sets.conditions, sets.groups, sets.members, strict=True):
            members[tuple(key)] += runs.tolist()
            members[tuple(key[:2])] += runs.tolist()
        lists: tuple[list[Indices], list[Indices]] = [], []
        keys = map(found.key_of_baits, ("Bait", "Condition", "Group", "Contrast"))
        for bait, condition, group, text in zip(*keys, strict=True):
            # The sides are conditions or baits, whose names may hold " vs " too.
            splits = [(text[: at.start()], text[at.end() :]) for at in re.finditer(" vs ", text)]
            readings = [[(bait, name) for name in names] for names in splits]
            readings += [[(name, condition) for name in names] for names in splits]
            pair = next(pair for pair in readings if all(one in members for one in pair))
            for side, one in zip(lists, pair, strict=True):
                side.append(np.array(members.get((*one, group), members[one])))
        of_row = found.bait.codes[self.rows]
        return Runs(lists[0], of_row), Runs(lists[1], of_row)

    @cached_property
    def stoichiometry(self) -> Floats:
        """NaN where the prey or the bait has no more than in the controls, or no length."""
        quality, study, own = self.quality, self.quality.study, self.own
        cells = next(c for c in (study.ibaq, study.intensities, study.cells) if c is not None)
        weights = ~quality.has_failed / quality.depths_of.get("intensities", quality.depths)
        # Each bait's own protein is one more row.
        _, first, of_row = np.unique(own.of_row, return_index=True, return_inverse=True)
        baits = [study.bait_proteins[own.lists[at]].max(initial=-1) for at in own.of_row[first]]
        protein, means = np.append(self.protein, np.array(baits, np.intp)), []
        for lists, numbers in (own, self._controls):
            runs = Runs(lists, np.append(numbers, numbers[first]))
            sums, sizes = runs.sums(cells, protein.clip(0), weights)
            means.append(sums / np.maximum(sizes, 1))
        net = np.where((means[0] > means[1]) & (protein >= 0), means[0] - means[1], np.nan)
        net /= study.proteins.lengths[protein] if study.ibaq is None else 1
        return np.asarray(net[: len(of_row)] / net[len(of_row) :][of_row])


def with_partners(changes: Interactions, found: Interactions) -> Table:
    """The contrasts, in which a partner is one of these hits on either side."""
    ours = Evidence(found, np.flatnonzero(found.is_hit))
    theirs = Evidence(changes, np.arange(len(changes.table)))

    def keys(runs: Runs, protein: Indices) -> NDArray[np.int64]:
        sets = [ours.quality.study.replicates.of_run[own].max(initial=-1) for own in runs.lists]
        return pair_keys(np.array(sets)[runs.of_row], protein)

    hits = keys(ours.own, ours.protein)
    a, b = (np.isin(keys(side, theirs.protein), hits) for side in theirs.sides)
    # With no background to tell by, all preys of a contrast are partners, and stay so.
    was, contrast = changes.table.numbers("IsPartner"), changes.bait.codes
    is_blind = np.bincount(contrast, ~was & ~changes.is_bait) == 0
    return changes.table.with_columns(IsPartner=(a | b | is_blind[contrast]) & ~changes.is_bait)


def can_tell_stoichiometry(study: Study) -> bool:
    has_sizes = study.ibaq is not None or not np.isnan(study.proteins.lengths).all()
    return has_sizes and bool((study.bait_proteins >= 0).any())


@remembered
def stoichiometry_of_hits(found: Interactions) -> Floats:
    """For each row, with NaN for those that are no hits."""
    ratios = np.full(len(found.table), np.nan)
    ratios[found.is_hit] = Evidence(found, np.flatnonzero(found.is_hit)).stoichiometry
    return ratios


def _fractions(seen: Floats, runs: Floats) -> Labels:
    runs, seen, codes = distinct_pairs(runs.astype(np.intp), seen.astype(np.intp))
    return Labels(codes, as_names(map("{}/{}".format, seen, runs)))


@remembered
def links_of(proteins: Proteins) -> Names:
    """Each protein's page in UniProt, if its id holds an accession."""
    accessions = (next(filter(_ACCESSION.fullmatch, parts(name)), "") for name in proteins.ids)
    return as_names(accession and UNIPROT + accession for accession in accessions)
