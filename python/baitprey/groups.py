"""Named groups of proteins: a prior, a gold standard or a set of complexes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from baitprey.errors import BaitpreyError
from baitprey.study import Proteins, some_of
from baitprey.table import Labels


@dataclass(frozen=True)
class Groups:
    """One row for each member of each group. A known pair is a group of two."""

    name: str
    group: Labels
    member: Labels
    """Protein ids or genes."""
    source: Labels | None = None
    """Who reported the group, where the file says so."""

    @classmethod
    def of(cls, groups: Mapping[str, Iterable[str]], name: str = "prior") -> Groups:
        rows = [(group, str(member)) for group, members in groups.items() for member in members]
        return cls(name, Labels.of(row[0] for row in rows), Labels.of(row[1] for row in rows))

    def match(self, proteins: Proteins) -> tuple[NDArray[np.uint32], NDArray[np.uint32], str]:
        """Group numbers and protein indices, no pair of them twice, and a note on the match."""
        index = {name: i for i, name in enumerate(proteins.ids)}
        found = np.array([index.get(name, -1) for name in self.member.names])
        if (found < 0).all():
            raise BaitpreyError(
                f"None of the members of {self.name} ({some_of(self.member.names)}) matches a prey."
            )
        protein = found[self.member.codes]
        keys = np.unique((self.group.codes.astype(np.int64) << 32 | protein)[protein >= 0])
        note = f"{self.name}: {(found >= 0).mean():.0%} of its members match."
        return (keys >> 32).astype(np.uint32), keys.astype(np.uint32), note
