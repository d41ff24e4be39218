"""Marks the bait–prey pairs that a database already knows."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import BaitPreys
from baitprey.io import read_groups
from baitprey.model.groups import Groups
from baitprey.model.proteins import Proteins
from baitprey.model.schema import BAIT_PREY
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.scores.contrasts.schema import CONTRASTS
from baitprey.scores.public import public
from baitprey.scores.results import Scores, load

if TYPE_CHECKING:
    from baitprey.io.known.priors import GroupSource

BLOCK = 1 << 22


@public
def mark_known(scores: Scores, known: GroupSource, *, study: Study | None = None) -> Table:
    """Add the column ``IsKnown``: whether a file has the bait and the prey as a pair or in a group.

    Args:
        scores: A table of scores or of contrasts, its path, or a study, which is scored first.
        known: Interactions or complexes, in any form that `baitprey.read_groups` takes, or a list
            of such.
        study: What the table came from. Its design names the genes of baits that were not seen.

    Returns:
        The table with that column.

    >>> import baitprey as bp
    >>> marked = bp.mark_known(bp.simulate(baits=1), {"a complex": ["CX1A", "CX1C"]})
    >>> marked.PreyGene[marked.IsKnown].tolist()
    ['CX1C']
    """
    table = load(scores, BAIT_PREY, CONTRASTS)
    return with_known(table, read_each(known), scores if isinstance(scores, Study) else study)


def read_each(sources: GroupSource | None, max_size: int | None = None) -> list[Groups]:
    """One source of groups, several, or none. A list of lists of members is one source."""
    if not isinstance(sources, list | tuple):
        sources = [] if sources is None else [sources]
    elif any(isinstance(item, list | tuple | set | frozenset) for item in sources):
        sources = [sources]
    return [read_groups(source, max_size=max_size) for source in sources]


def with_known(table: Table, known: list[Groups], study: Study | None) -> Table:
    found = BaitPreys(table, study)
    proteins, bait, prey = _numbered(found)
    is_known = np.zeros(len(table), bool)
    for groups in known:
        group, member, note = groups.match(proteins)
        is_known |= _share_a_group(group, member, bait, prey, len(proteins)) & ~found.is_bait
        table = table.with_notes(note)
    fields = [f for f in BAIT_PREY.of_columns(["IsKnown"]) if not table.schema.get(f.name)]
    return replace(table.with_columns(IsKnown=is_known), schema=table.schema.with_fields(fields))


def _numbered(found: BaitPreys) -> tuple[Proteins, NDArray[Any], NDArray[Any]]:
    """The preys and the baits that are none, and the numbers of each row's two among them."""
    baits = found.bait_proteins
    ids = np.where(baits.ids == "", baits.genes, baits.ids)
    genes = dict(zip(found.preys.ids, found.preys.genes, strict=True))
    genes = genes | dict(zip(ids, baits.genes, strict=True)) | genes
    number = {name: at for at, name in enumerate(genes)}
    bait, prey = (
        np.array([number[n] for n in names], np.int64) for names in (ids, found.preys.ids)
    )
    return Proteins.of(genes, genes.values()), bait[found.bait.codes], prey[found.prey.codes]


def _share_a_group(
    group: NDArray[Any], member: NDArray[Any], bait: NDArray[Any], prey: NDArray[Any], proteins: int
) -> NDArray[Any]:
    """`group` must be sorted."""
    wanted, place = np.unique(bait * proteins + prey, return_inverse=True)
    is_known = np.zeros(len(wanted), bool)
    homes = np.flatnonzero(np.isin(member, bait))
    starts = np.searchsorted(group, group[homes])
    sizes = np.searchsorted(group, group[homes], "right") - starts
    # A large group with many baits in it has millions of pairs.
    for block in np.array_split(np.arange(len(homes)), sizes.sum() // BLOCK + 1):
        size = sizes[block]
        fellows = np.arange(size.sum()) + np.repeat(starts[block] - np.cumsum(size) + size, size)
        pairs = np.repeat(member[homes[block]].astype(np.int64), size) * proteins + member[fellows]
        is_known |= np.isin(wanted, pairs)
    return is_known[place]
