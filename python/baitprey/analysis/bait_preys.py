"""Who is who in any table of baits and preys: their names, and their proteins."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model import Labels, Names, Proteins, Study, Table, as_names
from baitprey.model.arrays import listed, places_among, qualified, unknown_name
from baitprey.model.cells import positions
from baitprey.model.grid import with_implied_conditions
from baitprey.model.replicates import Replicates, set_labels
from baitprey.runtime import BaitpreyError, some_of
from baitprey.scores.contrasts.schema import CONTRASTS

KEYS = ("Bait", "Condition", "Contrast", "Group")
"""The columns that tell one list of preys from another."""


@dataclass(frozen=True, eq=False)
class BaitPreys:
    table: Table
    study: Study | None
    """What the table came from, which knows the baits' proteins even where they have no row."""

    @property
    def is_contrast(self) -> bool:
        return self.table.schema.kind == CONTRASTS.kind

    @property
    def unit(self) -> str:
        """What the amounts are, if the table or the study says."""
        units = (field.unit for field in self.table.schema.all("amount", "values"))
        return next(filter(None, units), self.study.quantity if self.study else "")

    @cached_property
    def bait(self) -> Labels:
        """The sets of replicates, named as `Study.replicates` names them and in name order."""
        keys, baits = self._keys, self._keys["Bait"]
        if "Contrast" in keys:
            baits = qualified(baits, keys["Contrast"], always=True)
        return set_labels(baits, keys.get("Condition"), keys.get("Group"))

    def _distinct(self, column: str) -> Labels:
        labels = self.table.distinct(column)
        return Labels(labels.codes.astype(np.int32), labels.names)

    @cached_property
    def _keys(self) -> dict[str, Labels]:
        return {name: self._distinct(name) for name in KEYS if name in self.table.columns}

    @cached_property
    def row_of_bait(self) -> NDArray[np.intp]:
        """One row of each of the baits."""
        return self.bait.first_rows()

    def key_of_baits(self, column: str) -> Names:
        """For each of the baits, its ``Bait``, ``Condition``, ``Contrast`` or ``Group``."""
        if column not in self._keys:
            return np.full(len(self.bait.names), "", object)
        return self._keys[column][self.row_of_bait].texts()

    @cached_property
    def prey_id(self) -> Labels:
        return self._distinct("Prey")

    @cached_property
    def preys(self) -> Proteins:
        """The protein of each of `prey_id`."""
        first = self.table.take(self.prey_id.first_rows())
        genes, texts = (
            first.labels(name).texts() if name in first.columns else None
            for name in ("PreyGene", "Description")
        )
        return Proteins.of(self.prey_id.names, genes, None, texts)

    @cached_property
    def prey(self) -> Labels:
        """The same by their labels."""
        return Labels(self.prey_id.codes, protein_labels(self.preys))

    def places_in(self, study: Study) -> NDArray[np.intp]:
        """Each of the preys among a study's proteins."""
        places = places_among(self.preys.ids, study.proteins.ids)
        if len(strangers := self.preys.ids[places < 0]):
            raise BaitpreyError(
                f"The scores are of another study: Prey holds {some_of(strangers)}, which is no id "
                "of this one."
            )
        return places

    @cached_property
    def bait_proteins(self) -> Proteins:
        """The protein of each of the baits. One that nothing matches has no id, and a name."""
        names = self.key_of_baits("Bait").tolist()
        # Where several rows are marked, the first is the best, and is entered last.
        rows = np.flatnonzero(self.is_bait)[::-1]
        proteins = self.preys
        found = dict(zip(self._keys["Bait"][rows].texts(), self.prey.codes[rows], strict=True))
        genes: dict[str, str] = {}
        if self.study is not None:
            runs, shift = self.study.runs, len(proteins)
            proteins = proteins.followed_by(self.study.proteins)
            matches = zip(runs.baits, self.study.bait_proteins.tolist(), strict=True)
            found |= {bait: shift + protein for bait, protein in matches if protein >= 0}
            genes = {bait: gene for bait, gene in zip(runs.baits, runs.genes, strict=True) if gene}
        for name in set(names) - found.keys() - genes.keys():
            if own := self.preys.finder.find(name).proteins:
                found[name] = own[0]
        unmatched = Proteins.of([""] * len(names), [genes.get(name, name) for name in names])
        places = [found.get(name, len(proteins) + at) for at, name in enumerate(names)]
        return proteins.followed_by(unmatched)[np.array(places, np.intp)]

    @cached_property
    def is_bait(self) -> NDArray[np.bool_]:
        """Whether the prey is the bait's own protein. The original program does not mark it."""
        if "IsBait" in self.table.columns:
            return self.table.numbers("IsBait").astype(bool)
        baits, finder = self._keys["Bait"], self.preys.finder
        own = [b << 32 | p for b, name in enumerate(baits.names) for p in finder.find(name)[0]]
        return np.isin(baits.codes.astype(np.int64) << 32 | self.prey.codes, own)

    def find_baits(self, names: str | Iterable[str]) -> NDArray[np.intp]:
        """``X`` stands for that bait in all its conditions, and ``X (drug)`` for one."""
        full, plain = self.bait.names, self.key_of_baits("Bait")
        return _find(names, lambda name: _places(full, name) or _places(plain, name), full, "bait")

    def find_bait(self, name: str | None, **keys: str | None) -> int:
        """The one bait with this name and these keys, all of which may be left out."""
        baits = np.arange(len(self.bait.names)) if name is None else self.find_baits(name)
        for column, wanted in keys.items():
            if wanted is not None:
                own = self.key_of_baits(column)[baits]
                baits = baits[_find(wanted, partial(_places, own), own, column.lower())]
        if not len(baits):
            raise BaitpreyError("The table has no rows.")
        if len(baits) > 1:
            raise BaitpreyError(f"Name one of the baits: {some_of(self.bait.names[baits], 10)}.")
        return int(baits[0])

    def find_preys(self, names: str | Iterable[str]) -> NDArray[np.intp]:
        """By gene, or by id."""
        return _find(names, self.named, self.prey.names, "prey")

    def named(self, name: str) -> list[int]:
        """The preys that have this label, gene or id, if any."""
        return _places(self.prey.names, name) or self.preys.finder.named(name)

    def grid(self, values: NDArray[Any], preys: NDArray[Any], baits: Any) -> NDArray[Any]:
        """A value for each row, as these preys × these baits. What has no row is 0."""
        row_of = positions(preys, len(self.prey.names))
        column_of = positions(baits, len(self.bait.names))
        # All others fall into a last row or column.
        grid = np.zeros((len(preys) + 1, len(baits) + 1), values.dtype)
        grid[row_of[self.prey.codes], column_of[self.bait.codes]] = values
        return grid[:-1, :-1]

    @cached_property
    def replicates(self) -> Replicates:
        """In name order, and named as here: a contrast may have split conditions off the baits."""
        assert self.study is not None
        study = self.study.in_name_order
        is_split = self.is_contrast and not set(self.key_of_baits("Bait")) <= set(study.runs.baits)
        return (with_implied_conditions(study) if is_split else study).replicates

    @cached_property
    def runs(self) -> list[NDArray[np.intp]]:
        """Each bait's test runs in name order; of a contrast, those of all conditions."""
        sets = self.replicates
        theirs = {"Bait": sets.baits, "Condition": sets.conditions, "Group": sets.groups}
        columns = ["Bait"] if self.is_contrast else [name for name in theirs if name in self._keys]
        runs: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for at, members in enumerate(sets.members):
            runs[tuple(theirs[name][at] for name in columns)] += members.tolist()
        wanted = zip(*(self.key_of_baits(name) for name in columns), strict=True)
        return [np.array(runs[key], np.intp) for key in wanted]


def one_gene(names: str) -> str:
    """What a protein group goes by in a picture: the first of its genes, or of its ids.

    >>> one_gene("DLX2;DLX5"), one_gene(";TUBB; TUBB2A")
    ('DLX2', 'TUBB')
    """
    return names.lstrip("; ").partition(";")[0].rstrip() or names


def protein_labels(proteins: Proteins) -> Names:
    """For each its leading gene, with its id where two share one."""
    genes, ids = (as_names(map(one_gene, names)) for names in (proteins.genes, proteins.ids))
    ids = ids if len(set(ids)) == len(ids) else proteins.ids
    return qualified(Labels.of(genes), Labels.of(ids)).texts()


def proteins_in(table: Table, *ends: str) -> Proteins:
    """In name order, those of the columns ``Protein`` and ``Gene`` with these endings."""
    gene_of: dict[str, str] = {}
    for end in ends:
        side = table.labels(f"Protein{end}")
        genes = table.labels(f"Gene{end}") if f"Gene{end}" in table.columns else side
        rows = side.compact().first_rows()
        gene_of |= zip(side[rows].texts(), genes[rows].texts(), strict=True)
    return Proteins.of(ids := sorted(gene_of), map(gene_of.__getitem__, ids))


def ends_of(pairs: Table, proteins: Proteins) -> list[NDArray[np.uint32]]:
    """The two proteins of each row, by their places among these."""
    ends = []
    for side in map(pairs.labels, ("ProteinA", "ProteinB")):
        if ((end := places_among(side.names, proteins.ids)[side.codes]) < 0).any():
            name = side.names[side.codes[end.argmin()]]
            raise BaitpreyError(f"The pairs name {name!r}, which is no protein id of the study.")
        ends.append(end.astype(np.uint32))
    return ends


def _places(names: Names, name: str) -> list[int]:
    return list(np.flatnonzero(names == name))


def _find(
    wanted: str | Iterable[str], look_up: Callable[[str], list[int]], names: Names, kind: str
) -> NDArray[np.intp]:
    found: list[int] = []
    for name in listed(wanted):
        if not (places := look_up(name)):
            raise unknown_name(name, names, kind)
        found += places
    return np.array(list(dict.fromkeys(found)), np.intp)
