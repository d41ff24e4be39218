"""Marks the bait–prey pairs that a database already knows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import BaitPreys
from baitprey.io.known.priors import GroupSource, read_groups
from baitprey.model import Field, Groups, Labels, Names, Places, Proteins, Study, Table, as_names
from baitprey.model.arrays import places_among, ranges
from baitprey.model.schema import BAIT_PREY
from baitprey.runtime import Note, some_of
from baitprey.scores.contrasts.schema import CONTRASTS
from baitprey.scores.public import public
from baitprey.scores.results import Scores, load

BLOCK = 1 << 22
MOST_CITED = 8
_FROM = Field("KnownFrom", "The known complexes, papers or files that have the pair.", "text")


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
    marked = with_known(table, read_each(known), scores if isinstance(scores, Study) else study)
    columns = {name: column for name, column in marked.columns.items() if name != "KnownFrom"}
    return replace(marked, columns=columns).described_by(marked.schema)


def read_each(sources: GroupSource | None, max_size: int | None = None) -> list[Groups]:
    """One source of groups, several, or none. A list of lists of members is one source."""
    if not isinstance(sources, list | tuple):
        sources = [] if sources is None else [sources]
    elif any(isinstance(item, list | tuple | set | frozenset) for item in sources):
        sources = [sources]
    return [read_groups(source, max_size=max_size) for source in sources]


def with_known(table: Table, known: list[Groups], study: Study | None) -> Table:
    """With ``IsKnown``, and ``KnownFrom`` to say by whom."""
    found = BaitPreys(table, study)
    proteins, bait, prey = _numbered(found)
    pairs = bait[found.bait.codes] * len(proteins) + prey[found.prey.codes]
    wanted, place = np.unique(pairs, return_inverse=True)
    sources: dict[int, list[str]] = defaultdict(list)
    is_listed = np.zeros(len(proteins), bool)
    for groups in known:
        group, member, note = groups.match(proteins)
        is_listed[member] = True
        table = table.with_notes(note)
        cited: dict[int, dict[str, None]] = defaultdict(dict)
        citations, title = _citations(groups), groups.name * (len(known) > 1)
        for pair, home in _shared_groups(group, member, wanted, len(proteins)):
            cited[pair] |= dict.fromkeys(citations[home].split("|"))
        for pair, names in cited.items():
            listed = some_of(sorted(names.keys() - {"", "-"}), MOST_CITED)
            sources[pair].append(": ".join(filter(None, (title, listed))) or groups.name)
    if unlisted := sorted(set(found.key_of_baits("Bait")[~is_listed[bait]])):
        text = (
            f"The known interactions do not name the bait {some_of(unlisted)}, so they cannot "
            "tell which of its hits are new. A design sheet's gene column can give its name."
        )
        table = table.with_notes(Note(text, "warning", baits=tuple(unlisted)))
    codes = np.zeros(len(wanted), np.uint32)
    codes[list(sources)] = np.arange(len(sources)) + 1
    texts = Labels(codes[place] * ~found.is_bait, as_names(["", *map("; ".join, sources.values())]))
    fields = [
        f for f in (*BAIT_PREY.of_columns(["IsKnown"]), _FROM) if not table.schema.get(f.name)
    ]
    table = table.with_columns(IsKnown=texts.codes > 0, KnownFrom=texts)
    return replace(table, schema=table.schema.with_fields(fields))


def _citations(groups: Groups) -> Names:
    """For each group its name, unless that is a mere number, and its publications."""
    texts = as_names("" if name.isdigit() else name for name in groups.group.names)
    if groups.source is not None:
        sources = np.full(len(texts), "", object)
        sources[groups.group.codes] = groups.source.texts()
        texts = texts + "|" + sources
    return texts


def _numbered(found: BaitPreys) -> tuple[Proteins, NDArray[Any], NDArray[Any]]:
    """The preys and the baits that are none, and the numbers of both among them."""
    baits = found.bait_proteins
    ids = np.where(baits.ids == "", baits.genes, baits.ids)
    genes = dict(zip(found.preys.ids, found.preys.genes, strict=True))
    genes = genes | dict(zip(ids, baits.genes, strict=True)) | genes
    proteins = Proteins.of(genes, genes.values())
    return proteins, places_among(ids, proteins.ids), places_among(found.preys.ids, proteins.ids)


def _shared_groups(group: Places, member: Places, wanted: Places, proteins: int) -> Iterator[Any]:
    """The place of each wanted pair with each group that holds it. `group` must be sorted."""
    homes = np.flatnonzero(np.isin(member, wanted // proteins))
    starts = np.searchsorted(group, group[homes])
    sizes = np.searchsorted(group, group[homes], "right") - starts
    ends = np.append(wanted, -1)
    # A large group with many baits in it has millions of pairs.
    for block in np.array_split(np.arange(len(homes)), sizes.sum() // BLOCK + 1):
        home, fellow = ranges(starts[block], sizes[block])
        pairs = member[homes[block][home]].astype(np.int64) * proteins + member[fellow]
        at = np.searchsorted(wanted, pairs)
        is_wanted = ends[at] == pairs
        yield from zip(at[is_wanted].tolist(), group[fellow[is_wanted]].tolist(), strict=True)
