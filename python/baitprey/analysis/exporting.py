"""Results for other programs: GraphML for Cytoscape, NetworkX graphs, tables for ProHits-viz."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from baitprey import io
from baitprey.analysis.gene_sets import with_known_names
from baitprey.analysis.interactions import Cutoff, Interactions
from baitprey.analysis.network import add_complexes, hit_graph, pair_graph, prey_evidence
from baitprey.io.output.graphml import graphml_lines
from baitprey.io.text.files import as_path
from baitprey.model.arrays import Labels
from baitprey.model.groups import Groups
from baitprey.model.schema import BAIT_PREY, PAIRS
from baitprey.model.study import Study
from baitprey.model.table import Column, Table
from baitprey.runtime.errors import BaitpreyError, import_extra, whole_number
from baitprey.runtime.guard import keeping_inputs, will_read, will_write
from baitprey.scores.results import COMPLEXES, Results, Scores, load

if TYPE_CHECKING:
    import networkx as nx

PROHITS_ENDINGS = (".tsv", ".txt")


def to_networkx(
    scores: Scores,
    *,
    score: str | None = None,
    threshold: float | None = None,
    top: int | None = None,
    complexes: Results | None = None,
    study: Study | None = None,
) -> nx.Graph[str]:
    """The hits as a NetworkX graph, with nodes named by gene and the scores on the edges.

    Args:
        scores: A bait–prey table, which gives arrows from bait to prey; a pair table, which gives
            an undirected graph; the path of either; or a study, which is scored first.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column. By default its usual one, such as BFDR ≤ 0.01, and
            none for a pair table.
        top: Keep only so many of the best edges.
        complexes: The table of `baitprey.complexes`, or its path, to mark their members. A study
            of 8 baits or more gets those of its report.
        study: What the table came from, which knows the proteins of baits that have no row.

    >>> import baitprey as bp
    >>> graph = bp.to_networkx(bp.saintexpress(bp.simulate(baits=2)))
    >>> graph.has_edge("CX1A", "CX1C"), graph.nodes["CX1A"]["IsBait"]
    (True, True)
    """
    import_extra("networkx", "network")
    table = load(scores, BAIT_PREY, PAIRS)
    study = scores if isinstance(scores, Study) else study
    best = slice(None if top is None else whole_number("top", top))
    if table.schema.kind == "bait-prey":
        found = Interactions.of(table, score, threshold, study)
        rows = found.best_first(np.flatnonzero(found.is_hit))[best]
        baits = np.arange(len(found.bait.names)) if top is None else found.bait.codes[rows]
        graph: nx.Graph[str] = hit_graph(found, rows, baits)
    else:
        graph = pair_graph(_best_pairs(table, score, threshold).take(best))
    if complexes is None and study is not None:
        complexes = prey_evidence(study)[1]
    if complexes is not None:
        mark_complexes(graph, complexes, [])
    return graph


def mark_complexes(graph: nx.Graph[str], complexes: Results, known: list[Groups]) -> None:
    """Give members ``Complex`` and ``Complexes``, and the first one's ``ComplexName``."""
    members = with_known_names(load(complexes, COMPLEXES), known)
    add_complexes(graph, members)
    names = dict(zip(*(members.labels(c).texts() for c in ("Complex", "Name")), strict=True))
    for about in graph.nodes.values():
        if "Complex" in about:
            about["ComplexName"] = names[about["Complex"]]


def _best_pairs(table: Table, score: str | None, threshold: float | None) -> Table:
    usual = table.schema.first("score")
    if threshold is not None or score is not None or usual is None:
        cutoff = Cutoff.of(table, score or (usual.name if usual else None), threshold)
        table, usual = table.take(cutoff.passes(table)), usual or cutoff.field
    order = np.argsort(usual.costs(table.numbers(usual.name)), kind="stable")
    return table.take(order)


@keeping_inputs()
def export(
    scores: Scores,
    path: str | os.PathLike[str],
    *,
    score: str | None = None,
    threshold: float | None = None,
    top: int | None = None,
    complexes: Results | None = None,
    study: Study | None = None,
) -> None:
    """Write ``.graphml`` for Cytoscape, or ``.tsv`` or ``.txt`` for ProHits-viz.

    GraphML holds the graph of `to_networkx`, whose arguments these are. The table holds every
    prey, since ProHits-viz applies its own cutoffs.
    """
    check_export(path)
    will_write(path)
    study = scores if isinstance(scores, Study) else study
    will_read(*study.sources if study else ())
    if Path(path).suffix.lower() == ".graphml":
        graph = to_networkx(
            scores, score=score, threshold=threshold, top=top, complexes=complexes, study=study
        )
        with io.atomic(path) as temporary, temporary.open("w", encoding="utf-8") as file:
            file.writelines(graphml_lines(graph))
    elif any(choice is not None for choice in (score, threshold, top, complexes)):
        raise BaitpreyError(
            "A table for ProHits-viz holds every prey, and the cutoffs are set there. "
            "Leave out score, threshold, top and complexes, or export to .graphml."
        )
    else:
        io.write(_for_prohits(Interactions.of(scores, study=study)), path)


def check_export(path: str | os.PathLike[str]) -> None:
    """Refuse a name of no known format."""
    if as_path(path).suffix.lower() not in (".graphml", *PROHITS_ENDINGS):
        raise BaitpreyError(
            f"{path}: the name must end in .graphml for Cytoscape, "
            f"or in {' or '.join(PROHITS_ENDINGS)} for ProHits-viz, which takes only tabs."
        )


def _for_prohits(found: Interactions) -> Table:
    """The columns under the names that ProHits-viz preselects for a SAINT file."""
    table = found.table
    own = found.bait_proteins
    columns: dict[str, Column] = {"Bait": found.bait, "Prey": found.prey_id, "PreyGene": found.prey}
    # ProHits-viz subtracts the controls, so the amount must be of the method that lists them.
    amount = "AvgSpec" if found.holds_counts else found.amount_field.name
    columns[amount] = table.columns.get(amount, found.amount)
    if controls := found.field("controls"):
        lists = table.lists(controls.name)
        columns[controls.name] = replace(lists, values=np.nan_to_num(lists.values), decimals=None)
    for name, column in table.columns.items():
        if table.has_numbers(name) and name != "IsBait":
            columns.setdefault(name, column)
    columns |= {
        name: table.columns[name] for name in ("Condition", "Description") if name in table.columns
    }
    columns |= {
        "BaitProtein": Labels(found.bait.codes, own.ids),
        "BaitGene": Labels(found.bait.codes, own.genes),
    }
    # Unrounded, since two decimals would let a BFDR of 0.014 pass for 0.01.
    return Table(columns).take(~found.is_bait)
