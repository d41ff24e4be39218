"""One view of any bait–prey score table: its baits, preys, amounts, and which rows are hits."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Labels, Names, qualified, unknown_name
from baitprey.model.baits import ProteinFinder
from baitprey.model.replicates import set_labels
from baitprey.model.schema import BAIT_PREY, Field, Role
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError
from baitprey.scores.results import Scores, chosen_field, load

NEAR_MISS = 5


@dataclass(frozen=True)
class Cutoff:
    """What a hit is.

    >>> rate, score = Field("BFDR", "", "rate"), Field("MiST", "", "score")
    >>> print(Cutoff(rate, 0.01), "or", Cutoff(score, 0.75))
    BFDR ≤ 0.01 or MiST ≥ 0.75
    """

    field: Field
    value: float

    @classmethod
    def of(cls, table: Table, score: str | None, threshold: float | None) -> Cutoff:
        """A threshold without a score goes on the error rate of a method that gives a verdict."""
        field = table.schema.deciding if score is None else chosen_field(table, score)
        if field and field.role == "hit" and score is None and threshold is not None:
            field = table.schema.first("rate")
        if field is None:
            numeric = ", ".join(filter(table.has_numbers, table.columns))
            raise BaitpreyError(
                f"The table has no score that baitprey knows. Name one of these as the score, "
                f"with :high or :low after it for its better end: {numeric}."
            )
        value = 1 if field.role == "hit" else field.cutoff if threshold is None else threshold
        if value is None:
            raise BaitpreyError(f"{field.name} has no customary cutoff. Give a threshold.")
        if not isinstance(value, Real) or not math.isfinite(value):
            raise BaitpreyError(f"threshold must be a number, not {value!r}.")
        if field.role == "rate" and not 0 <= float(value) <= 1:
            raise BaitpreyError(f"A threshold on {field.name} lies between 0 and 1: 1% is 0.01.")
        return cls(chosen_field(table, field.name) if score is None else field, float(value))

    @property
    def column(self) -> str:
        return self.field.name

    @property
    def is_rate(self) -> bool:
        """Whether lower is better, as with an error rate."""
        return self.field.better == "low"

    @property
    def lenient(self) -> Cutoff | None:
        """The second cutoff by which an error rate marks near misses: 5% beside 1%."""
        value = round(self.value * NEAR_MISS, 12)
        return (
            Cutoff(self.field, value) if self.field.role == "rate" and 0 < value <= 0.25 else None
        )

    def passes(self, table: Table) -> NDArray[np.bool_]:
        values = table.numbers(self.column)
        return values <= self.value if self.is_rate else values >= self.value

    def __str__(self) -> str:
        if self.field.role == "hit":
            return self.column
        return f"{self.column} {'≤' if self.is_rate else '≥'} {self.value:g}"


@dataclass(frozen=True)
class Interactions:
    table: Table
    cutoff: Cutoff

    @classmethod
    def of(
        cls, scores: Scores | Interactions, score: str | None = None, threshold: float | None = None
    ) -> Interactions:
        if isinstance(scores, Interactions):
            return scores
        table = load(scores, BAIT_PREY)
        return cls(table, Cutoff.of(table, score, threshold))

    def field(self, *roles: Role) -> Field | None:
        """The column with such a role: that of the method that decides the hits, if it has one."""
        fields = self.table.schema.all(*roles)
        return min(fields, key=lambda f: f.method != self.cutoff.field.method, default=None)

    @cached_property
    def bait(self) -> Labels:
        """The sets of replicates, named as `Study.replicates` names them and in name order."""
        table = self.table
        parts = (table.distinct(n) if n in table.columns else None for n in ("Condition", "Group"))
        return set_labels(table.distinct("Bait"), *parts)

    @cached_property
    def prey_id(self) -> Labels:
        return self.table.distinct("Prey")

    @cached_property
    def gene(self) -> Labels:
        return self.table.distinct("PreyGene" if "PreyGene" in self.table.columns else "Prey")

    @cached_property
    def prey(self) -> Labels:
        """The preys by gene, numbered in name order, with the id where two share a gene."""
        return qualified(self.gene, self.prey_id)

    @cached_property
    def is_bait(self) -> NDArray[np.bool_]:
        """Whether the prey is the bait's own protein. The original program does not mark it."""
        if "IsBait" in self.table.columns:
            return self.table.numbers("IsBait").astype(bool)
        ids, baits = self.prey_id, self.table.distinct("Bait")
        genes = ids.names.copy()
        genes[ids.codes] = self.gene.texts()
        finder = ProteinFinder(list(ids.names), list(genes))
        own = [b << 32 | p for b, name in enumerate(baits.names) for p in finder.find(name)[0]]
        return np.isin(baits.codes.astype(np.int64) << 32 | ids.codes, own)

    @cached_property
    def is_hit(self) -> NDArray[np.bool_]:
        return self.cutoff.passes(self.table) & ~self.is_bait

    @cached_property
    def is_near_miss(self) -> NDArray[np.bool_]:
        lenient = self.cutoff.lenient or self.cutoff
        return lenient.passes(self.table) & ~self.is_bait & ~self.is_hit

    @cached_property
    def hits_per_bait(self) -> NDArray[np.intp]:
        return np.bincount(self.bait.codes[self.is_hit], minlength=len(self.bait.names))

    @property
    def confidence(self) -> Field:
        """A score that rises with confidence, to show beside the fold change."""
        field = self.cutoff.field
        is_unfit = field.role in ("hit", "rate", "fold", "log2 fold")
        return (self.field("score") if is_unfit else None) or field

    @property
    def amount_field(self) -> Field:
        """Without an amount, the mean of the replicates stands in, or else the score."""
        if field := self.field("amount"):
            return field
        if values := self.field("values"):
            return Field(
                f"Avg{values.name}", "The mean of the replicates.", "amount", unit=values.unit
            )
        return self.confidence

    @cached_property
    def amount(self) -> NDArray[np.float64]:
        if self.field("amount") or not (values := self.field("values")):
            amounts = self.table.numbers(self.amount_field.name).astype(np.float64)
            return np.where(np.isfinite(amounts), amounts, 0.0)
        return self.table.lists(values.name).means()

    def control_means(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        """The prey's level in the controls, or 0 where the table does not give it."""
        field = self.field("background", "controls")
        if field is None:
            return np.zeros(len(rows))
        if field.role == "background":
            return np.asarray(self.table.numbers(field.name)[rows], np.float64)
        return self.table.take(rows).lists(field.name).means()

    @cached_property
    def fold_change(self) -> NDArray[np.float64]:
        """Over the controls; over the mean of the other baits where the method gives none."""
        if field := self.field("fold", "log2 fold"):
            values = self.table.numbers(field.name).astype(float)
            return np.asarray(np.exp2(values) if field.role == "log2 fold" else values)
        amount, prey = self.amount, self.prey.codes
        floor = 0.1 if self.holds_counts else amount[amount > 0].min(initial=1.0)
        if self.field("background", "controls"):
            return amount / np.maximum(self.control_means(np.arange(len(prey))), floor)
        others = (np.bincount(prey, amount)[prey] - amount) / max(len(self.bait.names) - 1, 1)
        return np.asarray(amount / np.maximum(others, floor))

    @property
    def baseline(self) -> str:
        """What the fold change compares with."""
        has_controls = self.field("fold", "log2 fold", "background", "controls")
        return "controls" if has_controls else "other baits"

    @property
    def holds_counts(self) -> bool:
        return self.amount_field.unit == "counts"

    def best_first(self, rows: NDArray[Any]) -> NDArray[np.intp]:
        """Row numbers by falling confidence. Most hits tie at the top, so enrichment is next."""
        field = self.confidence if self.cutoff.field.role == "hit" else self.cutoff.field
        cost = field.costs(self.table.numbers(field.name)[rows])
        cost = np.round(cost, 2) if field.role == "rate" else cost
        ties = self.prey.codes[rows], self.bait.codes[rows]
        return rows.take(np.lexsort((*ties, -self.fold_change[rows], cost, ~self.is_hit[rows])))

    def find_baits(self, names: str | Iterable[str]) -> NDArray[np.intp]:
        return _find(names, self.bait.names, "bait")

    def find_preys(self, names: str | Iterable[str]) -> NDArray[np.intp]:
        return _find(names, self.prey.names, "prey")

    def richest_baits(self, most: int) -> NDArray[np.intp]:
        """The baits with the most hits, in name order."""
        return np.sort(np.argsort(-self.hits_per_bait, kind="stable")[:most])

    def hits_in_turns(self, baits: NDArray[Any]) -> NDArray[np.intp]:
        """The rows of each bait's best hit, then of each one's second best, and so on."""
        rows = self.best_first(np.flatnonzero(self.is_hit & np.isin(self.bait.codes, baits)))
        rows = rows[np.argsort(self.bait.codes[rows], kind="stable")]
        of_bait = self.bait.codes[rows]
        rank = np.arange(len(rows)) - np.searchsorted(of_bait, of_bait)
        return rows[np.argsort(rank, kind="stable")]


def _find(wanted: str | Iterable[str], names: Names, kind: str) -> NDArray[np.intp]:
    position = {name: i for i, name in enumerate(names)}
    wanted = [wanted] if isinstance(wanted, str) else list(dict.fromkeys(map(str, wanted)))
    for name in wanted:
        if name not in position:
            raise unknown_name(name, position, kind)
    return np.array([position[name] for name in wanted], np.intp)
