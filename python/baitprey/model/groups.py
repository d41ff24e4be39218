"""Named groups of proteins: a prior, a gold standard or a set of complexes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Labels, Places, distinct_pairs, ranges
from baitprey.model.proteins import Proteins
from baitprey.runtime import BaitpreyError, some_of


@dataclass(frozen=True)
class Groups:
    """One row for each member of each group. A known pair is a group of two."""

    group: Labels
    member: Labels
    """Protein ids or genes."""
    source: Labels | None = None
    """Who reported the group, where the file says so."""
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Other names of a member, which are tried in turn where its own matches nothing."""
    name: str = "prior"
    notes: tuple[str, ...] = ()
    """What was left out on reading, in sentences."""

    @classmethod
    def of(cls, groups: Mapping[str, Iterable[str]], name: str = "prior") -> Groups:
        """Make groups of a mapping.

        Args:
            groups: Each group's members, as a list or as one text with spaces between them.
            name: What messages call them.

        Returns:
            The groups, to give as a prior, a gold standard or gene sets.

        >>> Groups.of({"PRC2": "EZH2 SUZ12 EED"}).member.texts().tolist()
        ['EZH2', 'SUZ12', 'EED']
        """
        rows = [
            (str(group), str(member))
            for group, members in groups.items()
            for member in (members.split() if isinstance(members, str) else members)
        ]
        return cls(Labels.of(row[0] for row in rows), Labels.of(row[1] for row in rows), name=name)

    def match(self, proteins: Proteins) -> tuple[NDArray[np.uint32], NDArray[np.uint32], str]:
        """Group numbers and protein indices, no pair of them twice, and a note on the match.

        A member stands for the protein with its id, else for all with its gene.
        """
        used = np.flatnonzero(np.bincount(self.member.codes, minlength=len(self.member.names)))
        found: list[list[int]] = [[]] * len(self.member.names)
        for at, name in zip(used.tolist(), self.member.names[used], strict=True):
            matches = map(proteins.finder.named, (name, *self.aliases.get(name, ())))
            found[at] = next(filter(None, matches), [])
        sizes = np.array([len(matches) for matches in found], np.intp)
        if not sizes.any():
            raise BaitpreyError(
                f"None of the members of {self.name} ({some_of(self.member.names[used], 3)}) "
                f"matches a prey by id ({some_of(proteins.ids, 3)}) or by gene "
                f"({some_of(proteins.genes, 3)}). Use a file with the same kind of names."
            )
        rows, protein = expand(self.member.codes, found)
        group, protein, _ = distinct_pairs(self.group.codes[rows], protein)
        matched, covered = np.count_nonzero(sizes), np.count_nonzero(np.bincount(protein))
        note = (
            f"{self.name}: {matched:,} of its {len(used):,} members ({matched / len(used):.0%}) "
            f"match, and cover {covered:,} of the {len(proteins):,} proteins."
        )
        return group, protein, " ".join((note, *self.notes))


def expand(codes: Places, lists: Sequence[Sequence[int]]) -> tuple[NDArray[Any], NDArray[Any]]:
    """One row for each item of the list that each code picks: the code's position, and the item.

    >>> [part.tolist() for part in expand(np.array([1, 0, 1]), [[], [7, 8]])]
    [[0, 0, 2, 2], [7, 8, 7, 8]]
    """
    sizes = np.array([len(items) for items in lists], np.intp)
    items = np.fromiter(chain.from_iterable(lists), np.intp)
    rows, places = ranges((np.cumsum(sizes) - sizes)[codes], sizes[codes])
    return rows, items[places]
