"""Results for other programs: GraphML for Cytoscape, NetworkX graphs, tables for ProHits-viz."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from baitprey import io
from baitprey.analysis.complexes import prey_evidence
from baitprey.analysis.interactions import Cutoff, Interactions
from baitprey.analysis.known import read_each, with_known
from baitprey.analysis.network import hit_graph, mark_complexes, pair_graph
from baitprey.io.output.graphml import graphml_lines
from baitprey.io.text import as_path
from baitprey.model import Column, Labels, Study, Table
from baitprey.model.schema import BAIT_PREY, PAIRS
from baitprey.runtime import BaitpreyError, import_extra, whole_number
from baitprey.runtime.guard import keeping_inputs, will_read, will_write
from baitprey.scores.results import Results, Scores, load

if TYPE_CHECKING:
    import networkx as nx

    from baitprey.io.known.priors import GroupSource

MOST_EDGES = 1_000_000
AMOUNTS = {"counts": "AvgSpec", "intensities": "AvgIntensity"}
PRESELECTED = ("BFDR", "FDR", "SaintScore", "AvgP", "MaxP")
"""ProHits-viz takes the first of these that a table has for its score."""


def to_networkx(
    scores: Scores,
    *,
    score: str | None = None,
    threshold: float | None = None,
    min_fold: float | None = None,
    top: int | None = None,
    complexes: Results | None = None,
    known: GroupSource | None = None,
    study: Study | None = None,
) -> nx.Graph[str]:
    """The hits as a NetworkX graph, with nodes named by gene and the scores on the edges.

    Args:
        scores: A bait–prey table, which gives arrows from bait to prey; a pair table, which gives
            an undirected graph; the path of either; or a study, which is scored first.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column. By default its usual one, such as 0.05 for FDR, and
            none for a pair table.
        min_fold: The least fold change of a hit.
        top: Keep only so many of the best edges.
        complexes: The table of complexes, or its path, to mark their members. A study of 8 baits
            or more gets those of its report.
        known: Interactions or complexes, which give edges IsKnown, and complexes their names.
        study: What the table came from, which knows the proteins of baits that have no row.

    Returns:
        The graph, of at most a million edges.

    >>> import baitprey as bp
    >>> graph = bp.to_networkx(bp.saintexpress(bp.simulate(baits=2)))
    >>> graph.has_edge("CX1A", "CX1C"), graph.nodes["CX1A"]["IsBait"]
    (True, True)
    """
    networkx = import_extra("networkx", "network")
    table, groups = load(scores, BAIT_PREY, PAIRS), read_each(known)
    study = scores if isinstance(scores, Study) else study
    best = slice(None if top is None else whole_number("top", top))
    if table.schema.kind == "bait-prey":
        table = with_known(table, groups, study) if groups else table
        found = Interactions.of(table, score, threshold, study, min_fold=min_fold)
        rows = found.best_first(np.flatnonzero(found.is_hit))[best]
        baits = np.arange(len(found.bait.names)) if top is None else found.bait.codes[rows]
        graph: nx.Graph[str] = networkx.DiGraph()
        nodes, edges = hit_graph(found, _within_limit(rows), baits)
    else:
        graph = networkx.Graph()
        nodes, edges = pair_graph(_within_limit(_best_pairs(table, score, threshold).take(best)))
    if complexes is None and study is not None:
        complexes = prey_evidence(study)[1]
    if complexes is not None:
        mark_complexes(nodes, complexes, groups)
    graph.add_nodes_from(nodes.items())
    graph.add_edges_from((*ends, about) for ends, about in edges.items())
    return graph


def _within_limit(edges: Any) -> Any:
    if len(edges) > MOST_EDGES:
        raise BaitpreyError(
            f"The graph would have {len(edges):,} edges, and the limit is {MOST_EDGES:,}. "
            "Keep the best with top (--top), or choose a stricter threshold."
        )
    return edges


def _best_pairs(table: Table, score: str | None, threshold: float | None) -> Table:
    usual = table.schema.first("score")
    if threshold is not None or score is not None or usual is None:
        cutoff = Cutoff.of(table, score or (usual.name if usual else None), threshold)
        table, usual = table.take(cutoff.passes(table)), usual or cutoff.field
    order = np.argsort(usual.costs(table.numbers(usual.name)), kind="stable")
    return table.take(order)


@keeping_inputs()
def export(
    scores: Scores, path: str | os.PathLike[str], *, study: Study | None = None, **choices: Any
) -> None:
    """Write scores for Cytoscape or for ProHits-viz.

    Args:
        scores, study: As for `to_networkx`.
        path: A ``.graphml`` gets its graph. A ``.tsv`` or ``.txt`` gets a table of every prey, in
            which the score that ProHits-viz preselects is the one that decides the hits.
        choices: For a graph, the other options of `to_networkx`.

    >>> import baitprey as bp, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bp.export(bp.simulate(baits=2), f"{folder}/network.graphml", threshold=0.01)
    """
    wants_graph = is_graph(path)
    will_write(path)
    study = scores if isinstance(scores, Study) else study
    will_read(*study.sources if study else ())
    if wants_graph:
        graph = to_networkx(scores, study=study, **choices)
        with io.atomic(path) as temporary, temporary.open("w", encoding="utf-8") as file:
            file.writelines(graphml_lines(graph))
    elif given := [name for name, choice in choices.items() if choice is not None]:
        raise BaitpreyError(
            "A table for ProHits-viz holds every prey, and the cutoffs are set there. "
            f"Leave out {' and '.join(given)}, or export to .graphml."
        )
    else:
        io.write(_for_prohits(Interactions.of(scores, study=study)), path)


def is_graph(path: str | os.PathLike[str]) -> bool:
    """Whether the name is a graph's or else a table's. Any other is refused."""
    if (ending := as_path(path).suffix.lower()) not in (".graphml", ".tsv", ".txt"):
        raise BaitpreyError(
            f"{path}: the name must end in .graphml for Cytoscape, "
            "or in .tsv or .txt for ProHits-viz, which takes only tabs."
        )
    return ending == ".graphml"


def _for_prohits(found: Interactions) -> Table:
    """The columns under the names that ProHits-viz preselects for a SAINT file."""
    table, own = found.table, found.bait_proteins
    columns: dict[str, Column] = {"Bait": found.bait, "Prey": found.prey_id, "PreyGene": found.prey}
    # ProHits-viz subtracts the controls, so the amount must be of the method that lists them.
    amount = AMOUNTS.get(found.unit, found.amount_field.name)
    columns[amount] = table.columns.get(amount, found.amount)
    if controls := found.field("controls"):
        lists = table.lists(controls.name)
        columns[controls.name] = replace(lists, values=np.nan_to_num(lists.values), decimals=None)
    rivals = {f.name: f.method for f in table.schema if f.method != found.cutoff.field.method}
    for name, column in table.columns.items():
        if (table.has_numbers(name) and name != "IsBait") or name in ("Condition", "Description"):
            is_rival = name in PRESELECTED and name in rivals
            columns.setdefault(f"{name}_{rivals[name]}" if is_rival else name, column)
    columns["BaitProtein"] = Labels(found.bait.codes, own.ids)
    columns["BaitGene"] = Labels(found.bait.codes, own.genes)
    # Unrounded, since two decimals would let a BFDR of 0.014 pass for 0.01.
    return Table(columns).take(~found.is_bait)
