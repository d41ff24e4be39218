"""Which known sets of genes the hits hold more of than chance would give.

The p-value is the upper tail of the hypergeometric distribution, which is Fisher's one-sided test.
The genes to draw from are the study's own: against the genome, every pull-down is rich in
ribosomes.
"""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.analysis.bait_preys import BaitPreys, one_gene, proteins_in
from baitprey.analysis.clustering import LEAST_MEMBERS, matches
from baitprey.analysis.interactions import Cutoff
from baitprey.io.known.priors import GroupSource, read_groups
from baitprey.model import Column, Groups, Labels, Proteins, Study, Table, as_names
from baitprey.model.arrays import combined, distinct_pairs, listed
from baitprey.model.groups import expand
from baitprey.model.schema import BAIT_PREY
from baitprey.model.study import require_study
from baitprey.runtime import BaitpreyError, Note, counted, some_of, warn, whole_number
from baitprey.scores.contrasts.schema import CONTRASTS
from baitprey.scores.preys.partners import partners
from baitprey.scores.public import public
from baitprey.scores.rates import CUTOFF, benjamini_hochberg
from baitprey.scores.results import GENE_SETS, Scores, load

Indices = NDArray[np.intp]

LEAST_OVERLAP = 2
ALIKE = 0.5
"""Two sets are much the same if they share this part of all that either has."""
KEYS = ("Bait", "Condition", "Contrast", "Direction", "Group")


@public
def gene_sets(
    hits: Scores | Iterable[str],
    sets: GroupSource,
    *,
    study: Study | None = None,
    max_size: int = 500,
    all_rows: bool = False,
) -> Table:
    """Test each bait's hits for sets of genes that are over-represented among them.

    Args:
        hits: Bait–prey scores, a contrast, a list of genes or ids, or a study's partners.
        sets: A GMT, GAF or complex file, or anything else that `read_groups` takes.
        study: Its proteins are the background. Without it, all preys of the table are.
        max_size: Leave out the sets that have more genes in the study.
        all_rows: Take every row of the table for a hit, not only those that it marks.

    Returns:
        A row for each list of hits and each set that holds two or more of them, best first.
        ``Like`` names the better set that a near-copy belongs to.

    >>> import baitprey as bp
    >>> study = bp.simulate(baits=2)
    >>> found = bp.gene_sets(bp.partners(study), bp.planted_complexes(study), study=study)
    >>> found.query("FDR <= 0.05")[["Bait", "Set"]].to_numpy().tolist()
    [['CX1A', 'CX1'], ['CX1B', 'CX1']]
    """
    max_size = whole_number("max_size", max_size, least=LEAST_OVERLAP)
    if study is not None:
        require_study(study, "gene_sets")
    if isinstance(hits, Study):
        study, hits = study or hits, partners.table(hits)
    table, proteins, notes = _hits(hits, study, all_rows)
    keys = {name: table.distinct(name) for name in KEYS if name in table.columns}
    lists = np.broadcast_to(combined(keys.values()), len(table))
    _, first_row, of_row = np.unique(lists, return_index=True, return_inverse=True)
    genes = Labels.of(proteins.genes.tolist()).distinct()
    row, protein = _among(proteins, table.distinct("Prey"), notes)
    of_hit, gene, _ = distinct_pairs(of_row[row], genes.codes[protein])

    # GO's terms have no limit but the one here, which counts the study's genes.
    groups = read_groups(sets, max_size=sys.maxsize)
    of_member, members, matched = groups.match(proteins)
    names = Labels(of_member, groups.group.names).distinct()
    member, group, _ = distinct_pairs(genes.codes[members], names.codes)
    sizes = np.bincount(group)
    is_tested = (sizes >= LEAST_OVERLAP) & (sizes <= max_size)
    if not is_tested.any():
        raise BaitpreyError(
            f"No set has {LEAST_OVERLAP} to {max_size:,} of the study's genes. {matched}"
        )
    member, group = member[is_tested[group]], group[is_tested[group]]

    row, at = matches(gene, member)
    of_test, group, test = distinct_pairs(of_hit[row], group[at])
    overlap, drawn = np.bincount(test, minlength=len(group)), np.bincount(of_hit)[of_test]
    cases = np.array([overlap, drawn, sizes[group]], float)
    p = _core.hypergeometric_tail(cases[0], cases[1], cases[2], len(genes.names))
    ranked, tests, fdr = np.lexsort((p, of_test)), int(is_tested.sum()), np.empty(len(p))
    for own in np.split(ranked, np.flatnonzero(np.diff(of_test)) + 1):
        fdr[own] = benjamini_hochberg(p[own], tests)

    shown, ends = ranked[overlap[ranked] >= LEAST_OVERLAP], np.cumsum(overlap)
    of_test, group, overlap, drawn = of_test[shown], group[shown], overlap[shown], drawn[shown]
    texts = as_names(map(one_gene, genes.names))[gene[row[np.argsort(test, kind="stable")]]]
    shared = [texts[end - size : end] for end, size in zip(ends[shown], overlap, strict=True)]
    like, sure = np.zeros(len(shown), np.intp), np.flatnonzero(fdr[shown] <= CUTOFF)
    like[sure] = [*_near_copies(of_test[sure], group[sure] + 1, (set(shared[at]) for at in sure))]
    columns: dict[str, Column] = {name: key[first_row[of_test]] for name, key in keys.items()}
    columns |= {
        "Set": Labels(group, names.names),
        "Overlap": overlap,
        "Hits": drawn,
        "SetSize": sizes[group],
        "Background": np.full(len(shown), len(genes.names)),
        "FoldEnrichment": overlap / drawn / (sizes[group] / len(genes.names)),
        "PValue": p[shown],
        "FDR": fdr[shown],
        "Genes": Labels(np.arange(len(shown)), as_names(map(", ".join, shared))),
        "Like": Labels(like, as_names(["", *names.names])),
    }
    method = (
        f"Each list of hits was tested for {counted(tests, 'set')} of {LEAST_OVERLAP} to "
        f"{max_size:,} genes by the hypergeometric test, against the {len(genes.names):,} genes "
        f"of the {'study' if study else 'table'}, with a Benjamini-Hochberg FDR for each list."
    )
    return Table(columns, (Note(method, "method"), matched, *notes)).described_by(GENE_SETS)


def _near_copies(lists: Indices, sets: Indices, hits: Iterable[set[str]]) -> Iterator[int]:
    """For each row, the first set of its list with much the same hits that is no copy, or 0."""
    originals = defaultdict[int, dict[int, set[str]]](dict)
    for number, name, own in zip(lists.tolist(), sets.tolist(), hits, strict=True):
        better = originals[number]
        alike = (at for at, its in better.items() if len(own & its) >= ALIKE * len(own | its))
        if not (like := next(alike, 0)):
            better[name] = own
        yield like


def with_known_names(members: Table, known: list[Groups]) -> Table:
    """A table of complexes, in which ``Name`` is that of a known group where one is much the same.

    The two must share three proteins. A group names only the complex that is most like it.
    """
    complexes, ids = members.distinct("Complex"), members.distinct("Protein")
    proteins = proteins_in(members, "")
    names = members.labels("Name" if "Name" in members.columns else "Complex").texts()
    matched: list[tuple[float, int, str]] = []
    for groups in known if len(members) else ():
        with suppress(BaitpreyError):  # None of its members is in a complex.
            group, protein, _ = groups.match(proteins)
            order = np.argsort(protein)
            row, at = matches(ids.codes, protein[order])
            ours, theirs, pair = distinct_pairs(complexes.codes[row], group[order][at])
            shared = np.bincount(pair)
            sizes = np.bincount(complexes.codes)[ours] + np.bincount(groups.group.codes)[theirs]
            likeness = shared / np.maximum(sizes - shared, shared) * (shared >= LEAST_MEMBERS)
            alike = zip(-likeness, ours, groups.group.names[theirs], strict=True)
            matched += compress(alike, likeness >= ALIKE)
    given: dict[int, str] = {}
    for _, number, name in sorted(matched):
        if name not in given.values():
            given.setdefault(number, name)
    return members.with_columns(Name=Labels.of(map(given.get, complexes.codes, names)))


def _hits(hits: Any, study: Study | None, all_rows: bool) -> tuple[Table, Proteins, list[str]]:
    """The rows that are hits, the background, and a note if the table's own rule left rows out."""
    is_table = isinstance(hits, Table | str | os.PathLike) or getattr(hits, "ndim", 1) == 2
    table = (
        load(hits, CONTRASTS, BAIT_PREY) if is_table else Table({"Prey": Labels.of(listed(hits))})
    )
    chosen, notes = np.ones(len(table), bool), []
    if not all_rows and table.schema.deciding:
        cutoff = Cutoff.of(table, None, None)
        if not (chosen := cutoff.passes(table)).all():
            notes.append(f"The hits are the {counted(int(chosen.sum()), 'row')} with {cutoff}.")
    if study is None and not notes:
        raise BaitpreyError(
            "These are only hits, so the background is unknown. Give the study that they came "
            "from (study=..., or as INPUT with --hits)."
        )
    if table.has_numbers("IsBait"):
        chosen &= table.numbers("IsBait") == 0
    if table.schema.kind == CONTRASTS.kind and table.has_numbers("Log2FoldChange"):
        is_up = (table.numbers("Log2FoldChange") > 0).astype(np.intp)
        table = table.with_columns(Direction=Labels(is_up, as_names(["down", "up"])))
    if study is None:
        return table.take(chosen), BaitPreys(table, None).preys, notes
    seen = np.flatnonzero(np.bincount(study.cells.protein))
    return table.take(chosen), study.proteins[seen], notes


def _among(proteins: Proteins, preys: Labels, notes: list[str]) -> tuple[Indices, Indices]:
    """Each row with each protein that it names. Those that name none are added to the notes."""
    found = [proteins.finder.named(name) for name in preys.names.tolist()]
    if strays := [name for name, own in zip(preys.names, found, strict=True) if not own]:
        if len(strays) == len(found):
            raise BaitpreyError(
                f"None of the hits ({some_of(strays, 3)}) is a protein or gene of the study "
                f"({some_of(proteins.genes, 3)}). Give the study that they came from."
            )
        text = f"Left out the hits that the study never saw: {some_of(strays)}."
        notes.append(Note(text, "dropped"))
        warn(notes[-1])
    return expand(preys.codes, found)
