"""One view of any bait–prey score table: its baits, preys, amounts, and which rows are hits."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import BaitPreys
from baitprey.model import Field, Floats, Study, Table
from baitprey.model.arrays import pair_keys
from baitprey.model.schema import BAIT_PREY, Role
from baitprey.runtime import BaitpreyError, real_number
from baitprey.scores.contrasts.schema import CONTRASTS
from baitprey.scores.results import Scores, chosen_field, load

NEAR_MISS = 5
OTHER, NEAR, HIT, OWN = range(4)


@dataclass(frozen=True)
class Cutoff:
    """What a hit is.

    >>> rate, score = Field("BFDR", "", "rate"), Field("MiST", "", "score")
    >>> print(Cutoff(rate, 0.01), "or", Cutoff(score, 0.75))
    BFDR ≤ 0.01 or MiST ≥ 0.75
    """

    field: Field
    value: float
    min_fold: float = 1
    """The least fold change, in a contrast either way. 1 asks for none."""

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
    def is_rate(self) -> bool:
        """Whether lower is better, as with an error rate."""
        return self.field.better == "low"

    def passes(self, table: Table) -> NDArray[np.bool_]:
        values = table.numbers(self.field.name)
        return values <= self.value if self.is_rate else values >= self.value

    def __str__(self) -> str:
        if self.field.role == "hit":
            return f"{self.field.name} = true"
        return f"{self.field.name} {'≤' if self.is_rate else '≥'} {self.value:g}"


@dataclass(frozen=True, eq=False)
class Interactions(BaitPreys):
    """A table of contrasts is one too: its hits are the changes, and a bait has a contrast."""

    cutoff: Cutoff

    @classmethod
    def of(
        cls,
        scores: Scores | Interactions,
        score: str | None = None,
        threshold: float | None = None,
        study: Study | None = None,
        or_contrasts: bool = False,
        min_fold: float | None = None,
    ) -> Interactions:
        if isinstance(scores, Interactions):
            return scores
        table = load(scores, BAIT_PREY, CONTRASTS)
        if table.schema.kind == CONTRASTS.kind and not or_contrasts:
            raise BaitpreyError(
                "This needs the scores of baits and preys. A table of contrasts can be drawn as a "
                "volcano or a heatmap."
            )
        source = scores if isinstance(scores, Study) else study
        fold = 1 if min_fold is None else real_number("min_fold", min_fold, most=math.inf)
        if fold < 1:
            raise BaitpreyError(f"min_fold is a ratio of at least 1, such as 2, not {fold:g}.")
        return cls(table, source, replace(Cutoff.of(table, score, threshold), min_fold=fold))

    def field(self, *roles: Role) -> Field | None:
        """The column with such a role: that of the method that decides the hits, if it has one."""
        fields = self.table.schema.all(*roles)
        return min(fields, key=lambda f: f.method != self.cutoff.field.method, default=None)

    def passes(self, cutoff: Cutoff) -> NDArray[np.bool_]:
        """Whether each row meets this cutoff and the least fold change, whoever its prey is."""
        passes, least = cutoff.passes(self.table), self.cutoff.min_fold
        if least > 1:
            fold = self.fold_change
            passes &= (fold >= least) | (self.is_contrast & (fold <= 1 / least))
        return passes

    @cached_property
    def _is_eligible(self) -> NDArray[np.bool_]:
        if self.is_contrast and self.table.has_numbers("IsPartner"):
            return np.asarray(~self.is_bait & (self.table.numbers("IsPartner") != 0))
        return ~self.is_bait

    @cached_property
    def is_hit(self) -> NDArray[np.bool_]:
        return self.passes(self.cutoff) & self._is_eligible

    @cached_property
    def judged(self) -> Table:
        """The table, with a verdict that follows the cutoffs in force."""
        name, noun = ("IsChanged", "partner") if self.is_contrast else ("IsHit", "prey")
        meaning = f"Whether this is a {noun} with {self.rule}, and not the bait."
        fields = (Field(name, meaning, "hit"), *(f for f in self.table.schema if f.name != name))
        table = self.table.with_columns(**{name: self.is_hit})
        return replace(table, schema=replace(table.schema, fields=fields))

    @cached_property
    def stated(self) -> Cutoff:
        """A verdict is stated by its error rate, unless it was made at other cutoffs."""
        rate = self.field("rate")
        if self.cutoff.field.role == "hit" and rate and rate.cutoff is not None:
            usual = Cutoff(rate, rate.cutoff)
            if np.array_equal(self.passes(usual) & self._is_eligible, self.is_hit):
                return usual
        return self.cutoff

    @property
    def rule(self) -> str:
        """The cutoffs in force, as in ``FDR ≤ 0.05 and fold change ≥ 4``."""
        fold = self.cutoff.min_fold
        return str(self.stated) + f" and fold change ≥ {fold:g}" * (fold > 1)

    @cached_property
    def second_tier(self) -> Cutoff | None:
        """What near misses pass: 5% beside 1%, or in a contrast the same as partners."""
        if self.is_contrast:
            return self.stated
        field, wider = self.cutoff.field, round(self.cutoff.value * NEAR_MISS, 12)
        has_verdict = field.method in (verdict.method for verdict in self.table.schema.all("hit"))
        has_tier = field.role == "rate" and not has_verdict and 0 < wider <= 0.25
        return Cutoff(field, wider) if has_tier else None

    @cached_property
    def tiers(self) -> NDArray[np.uint8]:
        """For each row `HIT`, `NEAR` for the second tier, `OWN` for the bait, or `OTHER`."""
        is_near = self.passes(self.second_tier or self.cutoff)
        tiers = np.select([self.is_bait, self.is_hit, is_near], [OWN, HIT, NEAR], OTHER)
        return tiers.astype(np.uint8)

    @property
    def tier_names(self) -> tuple[str, ...]:
        """For legends, in the order of the tiers' numbers."""
        near = "Changed, but no partner" if self.is_contrast else str(self.second_tier or "")
        return "Other preys", near, self.rule, "The bait itself"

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
    def p_value(self) -> Field | None:
        """That of the method that decides the hits."""
        field = self.table.schema.get("PValue")
        return field if field and field.method == self.cutoff.field.method else None

    @cached_property
    def height(self) -> tuple[str, Floats]:
        """The title and the values of a volcano's upright axis: the p-value, where there is one.

        An error rate that comes from probabilities is 0 for most hits, and has no logarithm.
        """
        field, rate = self.confidence, self.field("rate")
        if self.p_value:
            field = self.p_value
        elif rate and rate.method == self.cutoff.field.method and not field.unit:
            field = rate
        values = np.asarray(self.table.numbers(field.name), float)
        if field.better != "low" or (values < 0).any():
            return field.name, values
        least = values.min(where=values > 0, initial=0.001)
        return f"−log10 {'p' if self.p_value else field.name}", 0 - np.log10(values.clip(least))

    @property
    def cutoff_height(self) -> float | None:
        """Where the cutoff lies on that axis, if it is one of it."""
        cutoff, title = self.stated, self.height[0]
        if cutoff.value > 0 and title == f"−log10 {cutoff.field.name}":
            return -math.log10(cutoff.value)
        return cutoff.value if title == cutoff.field.name else None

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

    @cached_property
    def background(self) -> Floats:
        """The prey's level in the controls, or 0 where the table does not give it."""
        field = self.field("background", "controls")
        if field is None:
            return np.zeros(len(self.table))
        if field.role == "background":
            return np.asarray(np.nan_to_num(self.table.numbers(field.name)), np.float64)
        return self.table.lists(field.name).means()

    @cached_property
    def fold_change(self) -> NDArray[np.float64]:
        """Over the controls; over the mean of the other baits where the method gives none."""
        if field := self.field("fold", "log2 fold"):
            values = np.asarray(self.table.numbers(field.name), float)
            return np.asarray(np.exp2(values) if field.role == "log2 fold" else values)
        amount, prey = self.amount, self.prey.codes
        floor = 0.1 if self.unit == "counts" else amount[amount > 0].min(initial=1.0)
        if self.field("background", "controls"):
            return np.asarray(amount / np.maximum(self.background, floor))
        others = (np.bincount(prey, amount)[prey] - amount) / max(len(self.bait.names) - 1, 1)
        return np.asarray(amount / np.maximum(others, floor))

    @cached_property
    def log2_fold(self) -> Floats:
        """NaN where the fold change is 0 or infinite."""
        fold = self.fold_change
        return np.asarray(np.log2(np.where((fold > 0) & np.isfinite(fold), fold, np.nan)))

    @property
    def fold_title(self) -> str:
        if self.is_contrast:
            return "log2 fold change"
        field = self.field("fold", "log2 fold", "background", "controls")
        if (base := self.field("background", "controls")) and base.role == "background":
            return "log2 fold change over background"
        return f"log2 fold change over {'controls' if field else 'other baits'}"

    def best_first(self, rows: NDArray[Any], most: int | None = None) -> NDArray[np.intp]:
        """Row numbers by falling confidence. Most hits tie at the top, so enrichment is next."""
        field = self.confidence if self.field("hit") and self.p_value else self.cutoff.field
        cost = field.costs(self.table.numbers(field.name)[rows])
        cost = np.round(cost, 2) if field.role == "rate" else cost
        if most is not None and len(rows) > most:
            # Singles take half the memory, and can only let a few more rows through.
            rank = np.where(self.is_hit[rows], -np.inf, cost.astype(np.float32))
            is_kept = ~(rank > np.partition(rank, most)[most])
            rows, cost = rows[is_kept], cost[is_kept]
        ties = pair_keys(self.bait.codes[rows], self.prey.codes[rows])
        order = np.lexsort((ties, -self.fold_change[rows], cost, ~self.is_hit[rows]))
        return rows.take(order[:most])

    @cached_property
    def hits_by_bait(self) -> NDArray[np.intp]:
        """The rows of each bait's hits, the best first."""
        rows = self.best_first(np.flatnonzero(self.is_hit))
        return rows[np.argsort(self.bait.codes[rows], kind="stable")]

    def hits_in_turns(self, baits: NDArray[Any]) -> NDArray[np.intp]:
        """The rows of each bait's best hit, then of each one's second best, and so on."""
        rows = self.hits_by_bait[np.isin(self.bait.codes[self.hits_by_bait], baits)]
        of_bait = self.bait.codes[rows]
        rank = np.arange(len(rows)) - np.searchsorted(of_bait, of_bait)
        return rows[np.argsort(rank, kind="stable")]
