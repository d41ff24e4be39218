"""What the columns of a result mean. Whatever uses a result asks this, and never a name."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats

Better: TypeAlias = Literal["high", "low"]
Role: TypeAlias = Literal[
    "key",  # Text that tells the rows apart.
    "text",
    "score",  # What the method ranks by. It has one.
    "rate",  # An error rate of calling all rows as good as this one.
    "hit",  # The method's verdict, true or false.
    "fold",  # The effect, as a ratio.
    "log2 fold",
    "amount",  # How much of the prey came with the bait.
    "background",  # The amount that it was compared with.
    "values",  # A list of the replicates' values.
    "controls",  # A list of the controls' values.
    "list",
    "detail",
]
Unit: TypeAlias = Literal["", "counts", "intensities", "share", "probability"]

_BETTER: dict[Role, Better] = {
    "score": "high",
    "rate": "low",
    "hit": "high",
    "fold": "high",
    "log2 fold": "high",
    "amount": "high",
}
_TEXT: tuple[Role, ...] = ("key", "text", "values", "controls", "list")
_DECIDING: tuple[Role, ...] = ("hit", "rate", "score")


@dataclass(frozen=True)
class Field:
    """One column of a result.

    Args:
        name: Its header.
        meaning: A sentence for the legend.
        role: What it is to plots, reports and evaluation.
        better: Which end speaks for an interaction. Low for a ``rate``; high for a ``score``, a
            ``hit``, a fold or an ``amount``, unless given.
        cutoff: The customary value for a hit, if there is one.
        unit: What its numbers are, for axes.

    >>> Field("BFDR", "The Bayesian false discovery rate.", "rate", cutoff=0.01).better
    'low'
    """

    name: str
    meaning: str
    role: Role = "detail"
    better: Better | None = None
    cutoff: float | None = None
    unit: Unit = ""
    method: str = ""
    """Whose column it is. The declaration of the method fills this in."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "better", self.better or _BETTER.get(self.role))

    def costs(self, values: NDArray[Any]) -> Floats:
        """The values, turned so that the best is the lowest."""
        return np.asarray(values, np.float64) * (1 if self.better == "low" else -1)

    @property
    def is_text(self) -> bool:
        """Whether a file's cells are text, even where they look like numbers."""
        return self.role in _TEXT


@dataclass(frozen=True)
class Schema:
    """The fields of a kind of table, or of one table. Earlier ones take precedence."""

    kind: str = ""
    required: tuple[str, ...] = ()
    """The columns that make a table one of this kind."""
    fields: tuple[Field, ...] = ()

    def __iter__(self) -> Iterator[Field]:
        return iter(self.fields)

    def get(self, name: str) -> Field | None:
        return next((field for field in self if field.name == name), None)

    def all(self, *roles: Role) -> list[Field]:
        return [field for field in self if field.role in roles]

    def first(self, *roles: Role) -> Field | None:
        return next(iter(self.all(*roles)), None)

    @property
    def deciding(self) -> Field | None:
        """The column that says what a hit is: a verdict, else an error rate, else a score."""
        fields = [field for field in self if field.role == "hit" or field.cutoff is not None]
        rank = {role: place for place, role in enumerate(_DECIDING)}
        return min(fields, key=lambda field: rank.get(field.role, len(rank)), default=None)

    @property
    def methods(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(field.method for field in self if field.method))

    def with_fields(self, fields: Iterable[Field]) -> Schema:
        return replace(self, fields=(*self.fields, *fields))

    def of_columns(self, names: Collection[str]) -> Schema:
        """The fields that a table has. ``TopoAvgP_CORUM`` is a further column like ``TopoAvgP``."""
        fields = [field for field in self if field.name in names]
        stems = sorted(self, key=lambda field: -len(field.name))
        for name in names:
            stem = next((field for field in stems if name.startswith(f"{field.name}_")), None)
            if stem is not None and self.get(name) is None:
                role: Role = "text" if stem.is_text else "detail"
                fields.append(replace(stem, name=name, role=role, cutoff=None))
        return replace(self, fields=tuple(fields))


BAIT_PREY = Schema(
    "bait-prey",
    ("Bait", "Prey"),
    (
        Field("Bait", "The bait, as the design names it.", "key"),
        Field("Condition", "The condition of the bait's runs.", "key"),
        Field("Prey", "The prey's protein id.", "key"),
        Field("PreyGene", "The prey's gene, or its id if it has none.", "text"),
        Field("IsBait", "Whether the prey is the bait's own protein, which is never a hit."),
        Field("IsKnown", "Whether the given database already has the bait with this prey."),
        Field("Group", "The group of controls that the bait was compared with.", "key"),
        Field("Description", "The prey's description in the search program's table.", "text"),
    ),
)
PAIRS = Schema(
    "pairs",
    ("ProteinA", "ProteinB"),
    (
        Field("ProteinA", "The id of one protein.", "key"),
        Field("ProteinB", "The id of the other.", "key"),
        Field("GeneA", "The gene of ProteinA.", "text"),
        Field("GeneB", "The gene of ProteinB.", "text"),
    ),
)
