"""What a check found, and what to do about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

Level: TypeAlias = Literal["problem", "caution", "note", "good"]


@dataclass(frozen=True)
class Remedy:
    """Advice, and the change of the design that follows it, where there is one.

    Attributes:
        text: What to do, short enough for a button.
        drop: The runs to leave out, as `Study.drop` takes them.
        edits: For each run, its new cells in the design sheet, by column.
    """

    text: str
    drop: tuple[str, ...] = ()
    edits: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding:
    """One thing that a reader should know before trusting the hits.

    Attributes:
        kind: What was checked: ``labels``, ``failed runs``, ``recovery``, ``depth``,
            ``replicates``, ``controls``, ``mock baits``, ``hits``, ``contrast`` or ``warning``.
        level: ``problem``, ``caution``, ``note`` or ``good``.
        headline: One sentence.
        detail: The evidence.
        remedy: None only where all is well.
        fields: The ``runs`` or ``baits`` that it concerns.
    """

    kind: str
    level: Level
    headline: str
    detail: str = ""
    remedy: Remedy | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_doubt(self) -> bool:
        return self.level in ("problem", "caution")

    def __str__(self) -> str:
        advice = f"{self.remedy.text}." if self.remedy else ""
        return " ".join(filter(None, (self.headline, self.detail, advice)))
