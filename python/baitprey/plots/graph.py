"""The network of hits, with evidence between preys and complexes if they are given."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch
from numpy.typing import NDArray

from baitprey.analysis.interactions import HIT, Interactions
from baitprey.analysis.network import add_complexes, hit_graph
from baitprey.model.schema import PAIRS
from baitprey.plots import canvas
from baitprey.plots.canvas import GREY, INK, MUTED, ORANGE, SMALL, Picture, Spots, short, styled
from baitprey.plots.layout import arrange
from baitprey.runtime.errors import BaitpreyError, whole_number
from baitprey.runtime.wording import counted
from baitprey.scores.results import COMPLEXES, load

if TYPE_CHECKING:
    from baitprey.scores.results import Scores

MOST_BAITS, MOST_PREYS = 30, 100
LIMIT = 400
WIDTH = 640.0
LONGEST_NAME = 22
# These stay apart when they are pale.
HUES = (canvas.BLUE, ORANGE, "#009e73", "#e0409a", "#f0e442", "#6a3fd0", "#5c6875", "#d02000")


@styled
def network(
    scores: Scores | Interactions,
    *,
    baits: Iterable[str] | None = None,
    pairs: Scores | None = None,
    complexes: Scores | None = None,
    score: str | None = None,
    threshold: float | None = None,
    most_baits: int = MOST_BAITS,
    most_preys: int = MOST_PREYS,
) -> Figure:
    """The baits and their best hits.

    Args:
        scores: A bait–prey table, its path, or a study, which is scored first.
        baits: The baits to show; by default those with the most hits.
        pairs: A pair table, cut to the pairs worth showing. The best of those between shown
            proteins are drawn, at most one for each protein shown.
        complexes: The table of `baitprey.complexes`. Members are marked and coloured.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column; its usual one by default, such as BFDR ≤ 0.01.
        most_baits: How many baits to choose at most.
        most_preys: How many preys to choose at most.
    """
    found = Interactions.of(scores, score, threshold)
    most_baits, most_preys = (
        whole_number("most_baits", most_baits),
        whole_number("most_preys", most_preys),
    )
    chosen = found.richest_baits(most_baits) if baits is None else found.find_baits(baits)
    rows = found.hits_in_turns(chosen)
    firsts = np.sort(np.unique(found.prey.codes[rows], return_index=True)[1])
    rows = rows[: firsts[most_preys] if len(firsts) > most_preys else None]
    if not len(rows):
        return canvas.message(f"No prey has {found.cutoff}.")
    graph = hit_graph(found, rows, found.bait.codes[rows]).to_undirected()
    # In a big study most preys were also a bait, but one whose hits are not shown.
    shown = set(found.bait[rows].texts())
    nx.set_node_attributes(graph, {node: node in shown for node in graph}, "IsBait")
    if len(graph) > LIMIT:
        raise BaitpreyError(
            f"A picture holds at most {LIMIT} proteins, not {len(graph):,}. "
            "Choose fewer, or export the network to Cytoscape."
        )
    hits = int(found.is_hit.sum())
    note = f"The best hits of {counted(len(shown), 'bait')}: {len(rows):,} of all {hits:,}."
    links = [] if pairs is None else _links(graph, pairs)
    member_of = {} if complexes is None else _membership(graph, complexes)
    return _draw(graph, links, member_of, found.tier_names[HIT], note if len(rows) < hits else "")


def _nodes_by_protein(graph: nx.Graph[str]) -> dict[str, str]:
    """A protein that is several baits goes by its node as a prey, if it has one."""
    proteins = nx.get_node_attributes(graph, "Protein")
    baits_first = sorted(proteins, key=lambda node: not graph.nodes[node]["IsBait"])
    return {proteins[node]: node for node in baits_first}


def _links(graph: nx.Graph[str], pairs: Scores) -> list[tuple[str, str]]:
    table = load(pairs, PAIRS)
    score = table.schema.first("score")
    if score is None or "ProteinA" not in table.columns:
        raise BaitpreyError("pairs must be a pair table, with ProteinA, ProteinB and Score.")
    node_of = _nodes_by_protein(graph)
    a, b = table.distinct("ProteinA"), table.distinct("ProteinB")
    in_a, in_b = (
        np.array([name in node_of for name in end.names], bool)[end.codes] for end in (a, b)
    )
    rows = np.flatnonzero(in_a & in_b)
    rows = rows[np.argsort(score.costs(table.numbers(score.name)[rows]), kind="stable")]
    ends = ((node_of[x], node_of[y]) for x, y in zip(a[rows].texts(), b[rows].texts(), strict=True))
    return [link for link in ends if not graph.has_edge(*link)][: len(graph)]


def _membership(graph: nx.Graph[str], complexes: Scores) -> dict[str, str]:
    """For each node the complex it most surely belongs to, if another member is shown too."""
    add_complexes(graph, load(complexes, COMPLEXES))
    homes = nx.get_node_attributes(graph, "Complex")
    shown = Counter({graph.nodes[node]["Protein"]: home for node, home in homes.items()}.values())
    return {node: home for node, home in homes.items() if shown[home] > 1}


def _draw(
    graph: nx.Graph[str],
    links: list[tuple[str, str]],
    member_of: dict[str, str],
    hit: str,
    note: str,
) -> Picture:
    halves = {node: _half_size(graph, node, member_of.get(node, "")) for node in graph}
    places = arrange(nx.compose(graph, nx.Graph(links)), halves, WIDTH)
    width, height = np.max([places[node] + halves[node] for node in graph], axis=0) + 10
    width = max(width, 370 if links or member_of else 200)
    picture = Picture.sized(width + 10, height + 32, note)
    axes = picture.panel(0, 22, width + 10, height + 10)
    axes.set(xlim=(-10, width), ylim=(height, -10))
    axes.set_axis_off()
    looks: list[dict[str, Any]] = [
        {"color": GREY, "linewidth": 0.7 if len(graph.edges) < 300 else 0.45},
        {"color": ORANGE, "linewidth": 0.8, "linestyle": (0, (2.5, 1.5))},
    ]
    for edges, look in zip((graph.edges, links), looks, strict=True):
        canvas.strokes(axes, [[places[a], places[b]] for a, b in edges], zorder=1, **look)
    if proteins := nx.get_node_attributes(graph, "Protein"):
        points = np.array([places[node] for node in proteins])
        picture.spots.append(Spots(axes, points, list(proteins), list(proteins.values()), 10))
    _nodes(axes, graph, places, halves, member_of)
    keys = [
        (Patch(fc="white", ec=INK, lw=1.1), "Bait"),
        (Patch(fc="white", ec=GREY, lw=0.6), "Prey"),
        (Line2D([], [], **looks[0]), hit),
        *[(Line2D([], [], **looks[1]), "Found together")] * bool(links),
        *[(Patch(fc=_tint(canvas.BLUE), ec=GREY, lw=0.6), "Complex, with its name")]
        * bool(member_of),
    ]
    picture.key(10, 8, keys, handletextpad=0.5)
    return picture


def _weight(graph: nx.Graph[str], node: str) -> str:
    return "bold" if graph.nodes[node]["IsBait"] else "normal"


def _half_size(graph: nx.Graph[str], node: str, complex_: str) -> NDArray[np.float64]:
    width = canvas.text_width(short(node, LONGEST_NAME), SMALL, _weight(graph, node))
    return np.array([(width + _badge_width(complex_)) / 2 + 4, 6.0])


def _badge_width(complex_: str) -> float:
    return canvas.text_width(short(complex_, 8), 5.5) + 2.5 if complex_ else 0.0


def _nodes(
    axes: Axes,
    graph: nx.Graph[str],
    places: dict[str, NDArray[Any]],
    halves: dict[str, NDArray[Any]],
    member_of: dict[str, str],
) -> None:
    by_size = Counter(sorted(member_of.values())).most_common()
    # A colour that stood for two complexes would join them, so the smallest go without.
    fills = {name: _tint(hue) for (name, _), hue in zip(by_size, HUES, strict=False)}
    boxes = []
    for node in graph:
        is_bait = graph.nodes[node]["IsBait"]
        (x, y), half, complex_ = places[node], halves[node], member_of.get(node, "")
        look: dict[str, Any] = {"ec": INK, "lw": 1.1} if is_bait else {"ec": GREY, "lw": 0.6}
        shape = "round,pad=0,rounding_size=" + ("2" if is_bait else "6")
        corner = x - half[0], y - half[1]
        boxes.append(
            FancyBboxPatch(
                corner, 2 * half[0], 2 * half[1], shape, fc=fills.get(complex_, "white"), **look
            )
        )
        name, centre = short(node, LONGEST_NAME), x - _badge_width(complex_) / 2
        canvas.name_at(
            axes, centre, y + 2.5, name, size=SMALL, ha="center", weight=_weight(graph, node)
        )
        if complex_:
            canvas.name_at(
                axes,
                x + half[0] - 3.5,
                y + 2.5,
                short(complex_, 8),
                size=5.5,
                ha="right",
                color=MUTED,
            )
    axes.add_collection(PatchCollection(boxes, match_original=True, zorder=2))


def _tint(colour: str) -> tuple[float, ...]:
    return tuple(0.6 + 0.4 * channel for channel in to_rgb(colour))
