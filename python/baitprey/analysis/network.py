"""Scores as a graph. A bait and its own protein are one node, so reciprocal edges meet."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import ends_of, protein_labels, proteins_in
from baitprey.analysis.gene_sets import with_known_names
from baitprey.analysis.interactions import Interactions
from baitprey.model import Column, Groups, Labels, Names, Proteins, Table, as_names
from baitprey.scores.results import COMPLEXES, Results, load

Nodes: TypeAlias = dict[str, dict[str, Any]]
Graph: TypeAlias = tuple[Nodes, dict[tuple[str, str], dict[str, Any]]]
"""Nodes by their names and edges by their ends, each with its attributes."""

PAIR_NAMES = ("ProteinA", "ProteinB", "GeneA", "GeneB")


def hit_graph(found: Interactions, rows: NDArray[Any], baits: NDArray[Any]) -> Graph:
    """The baits, with an arrow to the prey of each row that carries the row's scores."""
    node_of_prey, preys = _nodes_of_preys(found), np.unique(found.prey.codes[rows])
    about = _described(found.preys[preys], IsBait=np.zeros(len(preys), bool))
    nodes = dict(zip(node_of_prey[preys], _attributes(about), strict=True))
    baits = np.union1d(baits, np.flatnonzero([name in nodes for name in found.bait.names]))
    keys = {name: Labels.of(found.key_of_baits(name)[baits]) for name in ("Condition", "Group")}
    about = _described(found.bait_proteins[baits], IsBait=np.ones(len(baits), bool), **keys)
    own = dict(zip(found.bait.names[baits], _attributes(about), strict=True))
    controls = (field.name for field in found.table.schema.all("controls"))
    skipped = ("Bait", "Prey", "PreyGene", "IsBait", "Description", *controls)
    ends = zip(found.bait[rows].texts(), node_of_prey[found.prey.codes[rows]], strict=True)
    edges = zip(ends, _attributes(found.table.take(rows), skipped), strict=True)
    return own | nodes | own, dict(edges)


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


def mark_complexes(nodes: Nodes, complexes: Results, known: list[Groups]) -> None:
    """Give members ``Complex``, the one that each most surely is in, its name, and all of them."""
    members = with_known_names(load(complexes, COMPLEXES), known)
    homes = defaultdict[Any, dict[str, str]](dict)
    members = members.take(np.argsort(-members.numbers("Confidence"), kind="stable"))
    texts = (members.labels(column).texts() for column in ("Protein", "Complex", "Name"))
    for protein, number, name in zip(*texts, strict=True):
        homes[protein][number] = name
    for about in nodes.values():
        if own := homes.get(about.get("Protein")):
            first = next(iter(own))
            about.update(Complex=first, Complexes="|".join(own), ComplexName=own[first])


def pair_graph(pairs: Table) -> Graph:
    """An edge for each row of a pair table."""
    proteins = proteins_in(pairs, "A", "B")
    names = protein_labels(proteins)
    ends = zip(*(names[end] for end in ends_of(pairs, proteins)), strict=True)
    nodes = dict(zip(names, _attributes(_described(proteins)), strict=True))
    return nodes, dict(zip(ends, _attributes(pairs, PAIR_NAMES), strict=True))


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
