"""One view of any bait–prey score table: its baits, preys, amounts, and which rows are hits."""

from __future__ import annotations

import difflib
import math
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.scoring import Scoring
from baitprey.model.arrays import Labels, Names, as_names
from baitprey.model.baits import ProteinFinder
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of

if TYPE_CHECKING:
    import pandas as pd

Scores: TypeAlias = "Study | Table | pd.DataFrame | str | os.PathLike[str]"

# In each of these, the first column that a table has is the one in use.
CUTOFFS = {"BFDR": 0.01, "FDR": 0.01, "SaintScore": 0.8, "AvgP": 0.8, "NWD": 1.0, "MiST": 0.75}
CUTOFFS |= {"FC_A": 4.0, "FC_B": 4.0}
CONFIDENCES = ("SaintScore", "AvgP", "NWD", "MiST", "FC_B")
FOLD_CHANGES = ("FoldChange", "FC_A")
AMOUNTS = ("AvgSpec", "AvgIntensity", "AvePSM", "Abundance", "FC_A")
CONTROLS = ("ctrlCounts", "ctrlIntensity")
NEAR_MISS = 5


@dataclass(frozen=True)
class Cutoff:
    """What a hit is.

    >>> print(Cutoff("BFDR", 0.01), "or", Cutoff("MiST", 0.75))
    BFDR ≤ 0.01 or MiST ≥ 0.75
    """

    column: str
    value: float

    @classmethod
    def of(cls, table: Table, score: str | None, threshold: float | None) -> Cutoff:
        column = score or next((name for name in CUTOFFS if name in table.columns), None)
        numeric = [name for name, cells in table.columns.items() if not isinstance(cells, Labels)]
        if column is None or column not in numeric:
            lacks = f"no numbers called {column!r}" if column else "no score that baitprey knows"
            raise BaitpreyError(
                f"The table has {lacks}. Name one of these as the score: {', '.join(numeric)}."
            )
        value = CUTOFFS.get(column) if threshold is None else threshold
        if value is None:
            raise BaitpreyError(f"{column} has no customary cutoff. Give a threshold.")
        if not isinstance(value, Real) or not math.isfinite(value):
            raise BaitpreyError(f"threshold must be a number, not {value!r}.")
        cutoff = cls(column, float(value))
        if cutoff.is_rate and not 0 <= cutoff.value <= 1:
            raise BaitpreyError(f"A threshold on {column} lies between 0 and 1: 1% is 0.01.")
        return cutoff

    @property
    def is_rate(self) -> bool:
        """Whether the score is an error rate, so that lower is better."""
        return self.column.endswith("FDR")

    @property
    def lenient(self) -> Cutoff | None:
        """The second cutoff by which an error rate marks near misses: 5% beside 1%."""
        value = round(self.value * NEAR_MISS, 12)
        return Cutoff(self.column, value) if self.is_rate and 0 < value <= 0.25 else None

    def passes(self, table: Table) -> NDArray[np.bool_]:
        values = table.numbers(self.column)
        return values <= self.value if self.is_rate else values >= self.value

    def __str__(self) -> str:
        return f"{self.column} {'≤' if self.is_rate else '≥'} {self.value:g}"


def as_table(scores: Scores) -> Table:
    """A result in any of its forms. A study is scored by the method that suits it."""
    if isinstance(scores, Table):
        return scores
    if isinstance(scores, Study):
        return Scoring.of(scores).table(scores)
    if isinstance(scores, str | os.PathLike):
        from baitprey.io import read_results

        return read_results(scores)
    import pandas as pd

    if not isinstance(scores, pd.DataFrame):
        raise BaitpreyError(
            f"Expected a table of scores, its path or a Study, not a {type(scores).__name__}."
        )
    return Table.from_frame(scores)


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
        table = as_table(scores)
        if not {"Bait", "Prey"} <= table.columns.keys():
            raise BaitpreyError(
                "This needs bait–prey scores, with the columns Bait and Prey, "
                f"but the table has {some_of(table.columns, 8)}."
            )
        if {"SpecSum", "NumRep"} <= table.columns.keys() and "AvgSpec" not in table.columns:
            table = table.with_columns(AvgSpec=table.numbers("SpecSum") / table.numbers("NumRep"))
        return cls(table, Cutoff.of(table, score, threshold))

    def first_of(self, columns: Iterable[str]) -> str | None:
        return next((name for name in columns if name in self.table.columns), None)

    @cached_property
    def bait(self) -> Labels:
        """The baits, numbered in name order. One that is in several groups is one in each."""
        baits = distinct(self.table, "Bait")
        if "Group" not in self.table.columns:
            return baits
        return qualified(baits, distinct(self.table, "Group"))

    @cached_property
    def prey_id(self) -> Labels:
        return distinct(self.table, "Prey")

    @cached_property
    def gene(self) -> Labels:
        return distinct(self.table, self.first_of(["PreyGene"]) or "Prey")

    @cached_property
    def prey(self) -> Labels:
        """The preys by gene, numbered in name order, with the id where two share a gene."""
        return qualified(self.gene, self.prey_id)

    @cached_property
    def is_bait(self) -> NDArray[np.bool_]:
        """Whether the prey is the bait's own protein. The original program does not mark it."""
        if "IsBait" in self.table.columns:
            return self.table.numbers("IsBait").astype(bool)
        ids, baits = self.prey_id, distinct(self.table, "Bait")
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
    def confidence_column(self) -> str:
        """A score that rises with confidence, to show beside the fold change."""
        column = self.cutoff.column
        is_unfit = self.cutoff.is_rate or column in FOLD_CHANGES
        return (self.first_of(CONFIDENCES) if is_unfit else None) or column

    @property
    def amount_column(self) -> str:
        column = self.first_of(AMOUNTS)
        if column is None:
            raise BaitpreyError(f"This needs one of the columns {', '.join(AMOUNTS)}.")
        return column

    @cached_property
    def amount(self) -> NDArray[np.float64]:
        amounts = self.table.numbers(self.amount_column).astype(np.float64)
        return np.where(np.isfinite(amounts), amounts, 0.0)

    def control_means(self, rows: NDArray[Any]) -> NDArray[np.float64]:
        """The prey's mean in the controls, or 0 where the table does not list them."""
        column = self.first_of(CONTROLS)
        if column is None:
            return np.zeros(len(rows))
        lists = distinct(self.table.take(rows), column)
        try:
            means = [np.mean([float(v) for v in control_values(text)]) for text in lists.names]
        except ValueError as error:
            raise BaitpreyError(f"{column} must hold numbers joined by |: {error}.") from None
        return np.asarray(np.array(means)[lists.codes], np.float64)

    @cached_property
    def fold_change(self) -> NDArray[np.float64]:
        """Over the controls; over the mean of the other baits where the method gives none."""
        if column := self.first_of(FOLD_CHANGES):
            return self.table.numbers(column).astype(float)
        amount, prey = self.amount, self.prey.codes
        floor = 0.1 if self.holds_counts else amount[amount > 0].min(initial=1.0)
        if self.first_of(CONTROLS):
            return amount / np.maximum(self.control_means(np.arange(len(prey))), floor)
        others = (np.bincount(prey, amount)[prey] - amount) / max(len(self.bait.names) - 1, 1)
        return np.asarray(amount / np.maximum(others, floor))

    @property
    def baseline(self) -> str:
        """What the fold change compares with."""
        return "controls" if self.first_of(FOLD_CHANGES + CONTROLS) else "other baits"

    @property
    def holds_counts(self) -> bool:
        return self.amount_column in ("AvgSpec", "AvePSM")

    def best_first(self, rows: NDArray[Any]) -> NDArray[np.intp]:
        """Row numbers by falling confidence. Most hits tie at the top, so enrichment is next."""
        score = self.table.numbers(self.cutoff.column)[rows].astype(float)
        score = np.round(score, 2) if self.cutoff.is_rate else -score
        enrichment = self.fold_change[rows] if self.first_of(AMOUNTS + FOLD_CHANGES) else score
        ties = self.prey.codes[rows], self.bait.codes[rows]
        return rows.take(np.lexsort((*ties, -enrichment, score, ~self.is_hit[rows])))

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


def control_values(text: str) -> list[str]:
    """The values of a list of controls, where a missing intensity is a dot.

    >>> control_values("1.5|.|2")
    ['1.5', '0', '2']
    """
    return ["0" if value in (".", "") else value for value in text.split("|")]


def distinct(table: Table, name: str) -> Labels:
    """A column as the distinct texts that its rows hold, numbered in name order."""
    column = table.columns[name]
    if not isinstance(column, Labels):
        # pandas reads ids such as 4506341 as numbers.
        numbers, codes = np.unique(column, return_inverse=True)
        column = Labels(codes, as_names(map(str, numbers.tolist())))
    used = np.flatnonzero(np.bincount(column.codes, minlength=len(column.names)))
    texts = column.names[used].tolist()
    position = {text: i for i, text in enumerate(sorted(set(texts)))}
    recode = np.zeros(len(column.names), np.intp)
    recode[used] = [position[text] for text in texts]
    return Labels(recode[column.codes], as_names(position))


def qualified(names: Labels, details: Labels) -> Labels:
    """The names, with the detail in brackets where one name goes with several."""
    width = len(details.names)
    keys, codes = np.unique(names.codes.astype(np.int64) * width + details.codes, False, True)
    pairs = list(zip(names.names[keys // width], details.names[keys % width], strict=True))
    shared = {name for name, count in Counter(name for name, _ in pairs).items() if count > 1}
    texts = (f"{a} ({b})" if a in shared and a and b else a or b for a, b in pairs)
    return Labels(codes, as_names(texts))


def _find(wanted: str | Iterable[str], names: Names, kind: str) -> NDArray[np.intp]:
    position = {name: i for i, name in enumerate(names)}
    wanted = [wanted] if isinstance(wanted, str) else list(dict.fromkeys(map(str, wanted)))
    for name in wanted:
        if name not in position:
            folded = {known.casefold(): known for known in position}
            near = difflib.get_close_matches(name.casefold(), folded, n=5, cutoff=0)
            raise BaitpreyError(
                f"No {kind} is called {name!r}. Nearest: {', '.join(folded[n] for n in near)}."
            )
    return np.array([position[name] for name in wanted], np.intp)
