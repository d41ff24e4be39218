"""Scores as a graph. A bait and its own protein are one node, so reciprocal edges meet."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.interactions import Interactions
from baitprey.model.arrays import Names, qualified
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError, import_extra

if TYPE_CHECKING:
    import networkx as nx

MOST_EDGES = 1_000_000
PAIR_NAMES = ("ProteinA", "ProteinB", "GeneA", "GeneB")


def hit_graph(found: Interactions, rows: NDArray[Any], baits: NDArray[Any]) -> nx.DiGraph[str]:
    """The baits, with an arrow to the prey of each row that carries the row's scores."""
    _check_size(len(rows))
    graph: nx.DiGraph[str] = import_extra("networkx", "network").DiGraph()
    node_of_prey, own_row = _merge_own_proteins(found)
    bait_names = set(found.bait.names)
    graph.add_nodes_from(found.bait.names[baits], IsBait=True)
    _, first = np.unique(found.prey.codes[rows], return_index=True)
    described = [(node_of_prey[found.prey.codes[row]], row) for row in rows[first].tolist()]
    described += [(bait, row) for bait, row in own_row.items() if bait in graph]
    for node, row in described:
        protein, gene = (labels.names[labels.codes[row]] for labels in (found.prey_id, found.gene))
        graph.add_node(node, IsBait=node in bait_names, Protein=protein, Gene=gene)
    controls = (field.name for field in found.table.schema.all("controls"))
    skipped = ("Bait", "Prey", "PreyGene", "IsBait", "Description", *controls)
    sources, targets = found.bait[rows].texts(), node_of_prey[found.prey.codes[rows]]
    scores = _attributes(found.table.take(rows), skipped)
    graph.add_edges_from(zip(sources, targets, scores, strict=True))
    return graph


def _merge_own_proteins(found: Interactions) -> tuple[Names, dict[str, int]]:
    """For each prey its node, and for each bait the row of its own protein.

    A protein that served as several baits, say in two cell lines, belongs to none of them.
    """
    own_row: dict[str, int] = {}
    owners = defaultdict(list)
    for row in found.best_first(np.flatnonzero(found.is_bait)).tolist():
        bait = found.bait.names[found.bait.codes[row]]
        if own_row.setdefault(bait, row) == row:
            owners[found.prey.codes[row]].append(bait)
    nodes = found.prey.names.copy()
    for prey, baits in owners.items():
        if len(baits) == 1:
            nodes[prey] = baits[0]
    return nodes, own_row


def pair_graph(pairs: Table) -> nx.Graph[str]:
    """An edge for each row of a pair table."""
    _check_size(len(pairs))
    graph: nx.Graph[str] = import_extra("networkx", "network").Graph()
    ends = [
        Table({"id": pairs.distinct(f"Protein{end}"), "gene": pairs.distinct(gene)})
        for end in "AB"
        for gene in [f"Gene{end}" if f"Gene{end}" in pairs.columns else f"Protein{end}"]
    ]
    both = Table.concatenate(ends)
    ids, genes = both.distinct("id"), both.distinct("gene")
    nodes = qualified(genes, ids).texts()
    for node, protein, gene in dict.fromkeys(zip(nodes, ids.texts(), genes.texts(), strict=True)):
        graph.add_node(node, Protein=protein, Gene=gene)
    graph.add_edges_from(zip(*np.split(nodes, 2), _attributes(pairs, PAIR_NAMES), strict=True))
    return graph


def _attributes(table: Table, skipped: tuple[str, ...]) -> Iterator[dict[str, Any]]:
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


def _check_size(edges: int) -> None:
    if edges > MOST_EDGES:
        raise BaitpreyError(
            f"The graph would have {edges:,} edges, and the limit is {MOST_EDGES:,}. "
            "Keep the best with top (--top), or choose a stricter threshold."
        )
