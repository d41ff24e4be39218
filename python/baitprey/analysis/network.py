"""Scores as a graph. A bait and its own protein are one node, so reciprocal edges meet."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import protein_labels
from baitprey.analysis.complexes import pairs_and_complexes
from baitprey.analysis.gene_sets import with_known_names
from baitprey.analysis.interactions import Interactions
from baitprey.model import Column, Groups, Labels, Names, Proteins, Study, Table, as_names
from baitprey.runtime import BaitpreyError, import_extra
from baitprey.scores.results import COMPLEXES, Results, load

if TYPE_CHECKING:
    import networkx as nx

# With fewer baits, two preys are found together merely because they share one.
LEAST_BAITS_FOR_PAIRS = 8
# A few tell the sure members from the others.
COMPLEX_TRIALS = 5
MOST_EDGES = 1_000_000
PAIR_NAMES = ("ProteinA", "ProteinB", "GeneA", "GeneB")


def prey_evidence(
    study: Study, seed: int = 0, threads: int | None = None
) -> tuple[Table | None, Table | None]:
    """The best pairs of proteins and their complexes, if the study is large enough for them."""
    if len(set(study.replicates.baits)) < LEAST_BAITS_FOR_PAIRS:
        return None, None
    pairs, members = pairs_and_complexes(study, COMPLEX_TRIALS, seed, threads)
    return pairs.take(slice(np.count_nonzero(np.bincount(study.cells.protein)))), members


def hit_graph(found: Interactions, rows: NDArray[Any], baits: NDArray[Any]) -> nx.Graph[str]:
    """The baits, with an arrow to the prey of each row that carries the row's scores."""
    graph = _empty("DiGraph", len(rows))
    node_of_prey, preys = _nodes_of_preys(found), np.unique(found.prey.codes[rows])
    bait_of_node = {name: code for code, name in enumerate(found.bait.names)}
    pulled = [bait_of_node[node] for node in node_of_prey[preys] if node in bait_of_node]
    baits = np.union1d(baits, np.array(pulled, np.intp))
    own = found.bait_proteins
    keys = {name: Labels.of(found.key_of_baits(name)) for name in ("Condition", "Group")}
    about = _described(own, IsBait=np.ones(len(own), bool), **keys)
    graph.add_nodes_from(zip(found.bait.names[baits], _attributes(about.take(baits)), strict=True))
    preys = preys[np.array([node not in graph for node in node_of_prey[preys]], bool)]
    about = _described(found.preys[preys], IsBait=np.zeros(len(preys), bool))
    graph.add_nodes_from(zip(node_of_prey[preys], _attributes(about), strict=True))
    controls = (field.name for field in found.table.schema.all("controls"))
    skipped = ("Bait", "Prey", "PreyGene", "IsBait", "Description", *controls)
    sources, targets = found.bait[rows].texts(), node_of_prey[found.prey.codes[rows]]
    scores = _attributes(found.table.take(rows), skipped)
    graph.add_edges_from(zip(sources, targets, scores, strict=True))
    return graph


def _described(proteins: Proteins, **columns: Column) -> Table:
    genes = np.where(proteins.ids == "", "", proteins.genes)
    texts = {"Protein": proteins.ids, "Gene": genes, "Description": proteins.descriptions}
    return Table(columns | {name: Labels.of(column) for name, column in texts.items()})


def _nodes_of_preys(found: Interactions) -> Names:
    """A protein that served as several baits, say in two cell lines, belongs to none of them."""
    ids = found.bait_proteins.ids
    uses = Counter(ids)
    owner = {own: bait for own, bait in zip(ids, found.bait.names, strict=True) if uses[own] == 1}
    return as_names(map(owner.get, found.preys.ids, found.prey.names))


def mark_complexes(graph: nx.Graph[str], complexes: Results, known: list[Groups]) -> None:
    """Give members ``Complex``, the one that each most surely is in, its name, and all of them."""
    members = with_known_names(load(complexes, COMPLEXES), known)
    homes = defaultdict[Any, dict[str, str]](dict)
    members = members.take(np.argsort(-members.numbers("Confidence"), kind="stable"))
    texts = (members.labels(column).texts() for column in ("Protein", "Complex", "Name"))
    for protein, number, name in zip(*texts, strict=True):
        homes[protein][number] = name
    for about in graph.nodes.values():
        if own := homes.get(about.get("Protein")):
            first = next(iter(own))
            about.update(Complex=first, Complexes="|".join(own), ComplexName=own[first])


def pair_graph(pairs: Table) -> nx.Graph[str]:
    """An edge for each row of a pair table."""
    graph = _empty("Graph", len(pairs))
    named = PAIR_NAMES[2:] if pairs.columns.keys() >= set(PAIR_NAMES) else PAIR_NAMES[:2]
    ids, genes = (Labels.joined([*map(pairs.labels, ends)]) for ends in (PAIR_NAMES[:2], named))
    ids = ids.distinct()
    proteins = Proteins.of(ids.names, genes[ids.first_rows()].texts())
    nodes = protein_labels(proteins)
    graph.add_nodes_from(zip(nodes, _attributes(_described(proteins)), strict=True))
    ends = np.split(nodes[ids.codes], 2)
    graph.add_edges_from(zip(*ends, _attributes(pairs, PAIR_NAMES), strict=True))
    return graph


def _attributes(table: Table, skipped: tuple[str, ...] = ()) -> Iterator[dict[str, Any]]:
    """Each row in Python's own types, without NaN and infinity, which Cytoscape cannot read."""
    columns = {
        name: (column if isinstance(column, np.ndarray) else table.labels(name).texts()).tolist()
        for name, column in table.columns.items()
        if name not in skipped
    }
    for row in zip(*columns.values(), strict=True):
        yield {
            name: value
            for name, value in zip(columns, row, strict=True)
            if (value != "" if isinstance(value, str) else math.isfinite(value))
        }


def _empty(kind: str, edges: int) -> nx.Graph[str]:
    if edges > MOST_EDGES:
        raise BaitpreyError(
            f"The graph would have {edges:,} edges, and the limit is {MOST_EDGES:,}. "
            "Keep the best with top (--top), or choose a stricter threshold."
        )
    graph: nx.Graph[str] = getattr(import_extra("networkx", "network"), kind)()
    return graph
