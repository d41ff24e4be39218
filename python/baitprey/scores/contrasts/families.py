"""Which sets of replicates are compared, and whether their design allows it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.model import Labels, Names
from baitprey.model.arrays import unknown_name
from baitprey.model.replicates import Replicates
from baitprey.runtime import BaitpreyError, some_of

By: TypeAlias = Literal["condition", "bait"]


@dataclass(frozen=True)
class Family:
    """Sets of replicates that share one linear model. The first is the reference."""

    sets: list[int]
    wanted: list[int]
    """Those to compare with it. The others only lend their replicates."""


@dataclass(frozen=True)
class Plan:
    replicates: Replicates
    by: By
    others: list[str]
    reference: str

    @classmethod
    def of(cls, replicates: Replicates, a: object, b: object, by: By) -> Self:
        if by not in ("condition", "bait"):
            raise BaitpreyError(f"by must be 'condition' or 'bait', not {by!r}.")
        sides = replicates.conditions if by == "condition" else replicates.baits
        names = [name for name in dict.fromkeys(sides) if name]
        if a is None and b is None and by == "condition":
            _require_conditions(replicates)
        if len(names) < 2:
            remedy = (
                "Give the design a condition column, or compare baits with by='bait' (--by bait)."
            )
            raise BaitpreyError(
                f"A contrast needs test runs of two {by}s, but this study has "
                + (f"only {names[0]}." if names else "none.")
                + f" {remedy}" * (by == "condition")
            )
        if a is None and b is None:
            return cls(replicates, by, sorted(names[1:]), names[0])
        if a is None or b is None or str(a) == str(b):
            raise BaitpreyError(
                f"Name two different {by}s ({some_of(names)}), or none to compare each with "
                f"{names[0]}."
            )
        for name in str(a), str(b):
            if name not in names and by == "condition" and name in replicates.baits:
                raise BaitpreyError(f"{name} is a bait. Compare baits with by='bait' (--by bait).")
            if name not in names:
                raise unknown_name(name, names, f"{by} of a test run")
        return cls(replicates, by, [str(a)], str(b))

    @property
    def sides(self) -> Names:
        """For each set, its name in a contrast."""
        return self.replicates.conditions if self.by == "condition" else self.replicates.baits

    def families(self, own: Sequence[int]) -> Iterator[Family | str]:
        """In name order. A text in place of one says what has nothing to be compared with.

        Two baits are joined by the others that have the reference's `own` protein.
        """
        sides, others = self.sides, set(self.others)
        for kin in self._kin():
            first = next((s for s in kin if sides[s] == self.reference), None)
            wanted = [s for s in kin if sides[s] in others]
            if first is None or not wanted:
                if alone := wanted if first is None else [first]:
                    lacking = self.reference if first is None else some_of(self.others)
                    yield f"{some_of(self.replicates.names[alone])} for lack of {lacking}"
            elif self.by == "condition":
                yield Family([first, *(s for s in kin if s != first)], wanted)
            else:
                alike = [s for s in kin if own[s] == own[first] >= 0 and s != first]
                yield from (Family([first, *sorted({s, *alike})], [s]) for s in wanted)

    def _kin(self) -> Iterator[list[int]]:
        """The sets of one bait, or of one condition: by group, if groups repeat a side."""
        sets, sides = self.replicates, self.sides
        shared = sets.baits if self.by == "condition" else sets.conditions
        of_name = defaultdict(list)
        for name, side, group, s in sorted(
            zip(shared, sides, sets.groups, range(len(sets)), strict=True)
        ):
            if side:
                of_name[name].append((group, s))
        for members in of_name.values():
            if len({sides[s] for _, s in members}) == len(members):
                yield [s for _, s in members]
            else:
                for group in sorted({group for group, _ in members}):
                    yield [s for own, s in members if own == group]


def _require_conditions(sets: Replicates) -> None:
    """Runs that were left blank are probably the untreated ones, and so the true reference."""
    treated = set(sets.baits[sets.conditions != ""])
    blank = [s for s, bait in enumerate(sets.baits) if bait in treated and not sets.conditions[s]]
    if blank:
        raise BaitpreyError(
            f"{some_of(sets.runs.names[sets.runs_of(blank)])}: no condition is given, though other "
            "runs of the same bait have one. Name it in the design, say 'untreated'."
        )


@dataclass(frozen=True)
class Layout:
    """The runs of one linear model, each with the number of its set and of its batch."""

    runs: NDArray[np.intp]
    sets: NDArray[np.uint32]
    batches: NDArray[np.uint32]

    @classmethod
    def of(cls, members: Sequence[NDArray[np.intp]], batches: Names) -> Self:
        runs = np.concatenate(members)
        sets = np.repeat(np.arange(len(members), dtype=np.uint32), list(map(len, members)))
        return cls(runs, sets, Labels.of(batches[runs]).codes.astype(np.uint32))

    def obstacle(self, place: int) -> str | None:
        """Why this set cannot be compared with the first, with the remedy."""
        # For each set, the lowest that shared batches link it with.
        clusters = np.arange(self.sets[-1] + 1)
        for batch in range(self.batches.max() + 1):
            linked = clusters[self.sets[self.batches == batch]]
            clusters[(clusters[:, None] == linked).any(axis=1)] = linked.min()
        if clusters[place]:
            return (
                "no batch holds runs of both, so a change cannot be told from a batch effect. "
                "If the batches do not matter, leave them out of the design"
            )
        spare = len(self.runs) - len(clusters)
        if not spare:
            return "there is one run of each, and a test needs replicates of at least one side"
        if spare + len(set(clusters.tolist())) <= len(set(self.batches.tolist())):
            return (
                "the batches leave no replicates to measure the scatter by. If the batches do not "
                "matter, leave them out of the design"
            )
        return None
