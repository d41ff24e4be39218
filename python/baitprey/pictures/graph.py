"""The network of hits. Preys of the same baits share a box, and one line from each of those."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.interactions import Interactions
from baitprey.analysis.known import read_each, with_known
from baitprey.analysis.network import Nodes, hit_graph, mark_complexes
from baitprey.io.known.priors import GroupSource
from baitprey.model import Floats
from baitprey.model.schema import PAIRS
from baitprey.pictures.canvas import BLUE, GREY, INK, ORANGE, WHITE, Look, Picture
from baitprey.pictures.grids import best_hits
from baitprey.pictures.lettering import short, text_width
from baitprey.runtime import BaitpreyError
from baitprey.scores.results import Results, Scores, load

FEW_BAITS, MOST_IN_ROWS = 8, 40
WIDTH, GAP, LINE, TURNS = 560.0, 22.0, 9.5, 100
TINTS = ("#99c7e0", "#f5d999", "#99d8c7", "#f3b3d7", "#f9f4b3", "#c3b2ec", "#bec3c8", "#eca699")
HIT, KNOWN, TOGETHER = Look(GREY), Look(BLUE, 1.2), Look(ORANGE, 0.6, "--")
OF_BAIT, OF_PREYS = Look(WHITE, 7, "s", INK, 1.1), Look(WHITE, 7, "s", GREY)
# A box's outline is a circle of 3 points, with its quarters moved to the corners.
_ANGLES = np.radians(np.add.outer([0, 90, 180, 270], [1, 30, 60, 89])).ravel()
_CIRCLE = 3 * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class _Box(NamedTuple):
    nodes: list[str]
    is_bait: bool
    cell: float
    """The width of a name's place."""
    offsets: Floats
    """Of each name from the centre."""

    @classmethod
    def of(cls, nodes: list[str], is_bait: bool) -> _Box:
        cell = max(text_width(short(node)) for node in nodes) * (1.06 if is_bait else 1) + 4
        rows = -(-len(nodes) // max(round((len(nodes) * LINE / cell) ** 0.5), 1))
        places = np.column_stack(np.divmod(np.arange(len(nodes)), rows)) * [cell, LINE]
        return cls(nodes, is_bait, cell, places - places.max(axis=0) / 2)

    @property
    def half(self) -> Floats:
        return np.asarray(self.offsets.max(axis=0) + np.array([self.cell, LINE]) / 2 + 1.5)


def network(
    scores: Scores | Interactions,
    *,
    baits: Iterable[str] | None = None,
    pairs: Scores | None = None,
    complexes: Results | None = None,
    known: GroupSource | None = None,
    score: str | None = None,
    threshold: float | None = None,
    min_fold: float | None = None,
    most_baits: int = 30,
    most_preys: int = 100,
) -> Picture:
    """The network of baits and their best hits.

    Args:
        scores, score, threshold, min_fold: As for `volcano`.
        baits: The baits to show; by default those with the most hits.
        pairs: A table of the best pair scores. Each box gets a dashed line for its best pair.
        complexes: The table of `baitprey.complexes`, whose members are coloured.
        known: Interactions or complexes, which mark edges as IsKnown does, and name complexes.
        most_baits: How many baits to choose at most.
        most_preys: How many preys to choose at most.

    Returns:
        The figure. A line to a box stands for a hit of each prey in it.

    >>> import baitprey as bp
    >>> figure = bp.plots.network(bp.simulate(baits=4), known={"a pair": ["CX1A", "CX1C"]})
    """
    found, groups = Interactions.of(scores, score, threshold, min_fold=min_fold), read_each(known)
    if groups:
        found = replace(found, table=with_known(found.table, groups, found.study))
    chosen, preys, note = best_hits(found, baits, None, most_baits, most_preys)
    rows = found.hits_in_turns(chosen)
    rows = rows[np.isin(found.prey.codes[rows], preys)]
    if not len(rows):
        return Picture.saying(f"No prey has {found.rule}.")
    nodes, edges = hit_graph(found, rows, found.bait.codes[rows])
    if complexes is not None:
        mark_complexes(nodes, complexes, groups)
    is_known = defaultdict[str, dict[str, bool]](dict)
    for (a, b), about in edges.items():
        is_known[a][b] = is_known[b][a] = about.get("IsKnown", False)
    # In a big study most preys were also a bait, but one whose hits are not shown.
    shown, alike = set(found.bait[rows].texts()), defaultdict(list)
    for node in sorted(nodes, key=lambda node: (nodes[node].get("Complex", "~"), node)):
        alike[node if node in shown else frozenset(is_known[node].items())].append(node)
    boxes = [_Box.of(own, own[0] in shown) for own in alike.values()]
    box_of = {node: at for at, box in enumerate(boxes) for node in box.nodes}
    joined = {(box_of[a], box_of[b]): is_known[a][b] for a, b in edges}
    hits, old = ([ends for ends in joined if joined[ends] == kind] for kind in (False, True))
    lines = [(found.rule, HIT, hits), *[("Known", KNOWN, old)] * bool(old)]
    if pairs is not None:
        lines.append(("Found together", TOGETHER, _links(nodes, box_of, is_known, pairs)))
    return _draw(nodes, boxes, lines, note)


def _links(nodes: Nodes, box_of: dict[str, int], hits: Any, pairs: Scores) -> list[tuple[int, int]]:
    """For each box, the other box that it has its best pair with, of those that are no hit."""
    table = load(pairs, PAIRS)
    score = table.schema.first("score")
    if score is None or "ProteinA" not in table.columns:
        raise BaitpreyError("pairs must be a pair table, with ProteinA, ProteinB and Score.")
    # A protein that is several baits goes by its node as a prey, which comes last.
    node_of = {about.get("Protein", ""): node for node, about in nodes.items()}
    ends = table.labels("ProteinA"), table.labels("ProteinB")
    is_shown = (np.array([name in node_of for name in end.names], bool)[end.codes] for end in ends)
    rows = np.flatnonzero(np.logical_and(*is_shown))
    rows = rows[np.argsort(score.costs(table.numbers(score.name)[rows]), kind="stable")]
    best: dict[int, tuple[int, int]] = {}
    for a, b in zip(*(map(node_of.__getitem__, end[rows].texts()) for end in ends), strict=True):
        if box_of[a] != box_of[b] and b not in hits[a]:
            best = dict.fromkeys(link := (box_of[a], box_of[b]), link) | best
    return sorted(set(best.values()))


def _arranged(boxes: list[_Box], edges: list[tuple[int, int]]) -> Floats:
    """Centres at which no boxes overlap. Each component is laid out alone, and they lie in rows."""
    halves, places = np.array([box.half for box in boxes]), np.zeros((len(boxes), 2))
    every, group = np.zeros((len(boxes), len(boxes))), np.arange(len(boxes))
    for a, b in edges:
        every[a, b] = every[b, a] = 1
        group[group == group[b]] = group[a]
    x = y = row_height = 0.0
    components = (np.flatnonzero(group == number) for number in np.unique(group))
    for own in sorted(components, key=lambda own: (-len(own), own[0])):
        joined, is_bait = every[np.ix_(own, own)], np.array([boxes[at].is_bait for at in own])
        is_plain = not joined[is_bait[:, None] == is_bait].any() and len(own) <= MOST_IN_ROWS
        if is_plain and is_bait.sum() <= FEW_BAITS:
            centres = _in_rows(joined, is_bait, halves[own])
        else:
            centres = _separated(_spread(joined, halves[own]), halves[own])
        centres -= (centres - halves[own]).min(axis=0)
        across, down = (centres + halves[own]).max(axis=0)
        if x and x + across > WIDTH:
            x, y, row_height = 0.0, y + row_height + GAP, 0.0
        places[own] = centres + np.array([x, y])
        x, row_height = x + across + GAP, max(row_height, down)
    return places


def _in_rows(joined: Floats, is_bait: NDArray[np.bool_], half: Floats) -> Floats:
    """The baits in a row, and the boxes above and below it, so that no line passes behind one."""
    rows: dict[int, list[Any]] = {0: list(np.flatnonzero(is_bait)), 1: [], -1: []}
    for box in sorted(np.flatnonzero(~is_bait), key=lambda box: -half[box, 0]):
        min(rows[1], rows[-1], key=lambda row: half[row, 0].sum()).append(box)
    centres, gap = np.zeros_like(half), 10 * joined.sum() ** 0.45 + half[is_bait, 0].sum() / 10
    for side, row in rows.items():
        row.sort(key=lambda box: joined[box] @ centres[:, 0] / max(joined[box].sum(), 1))
        widths = 2 * half[row, 0] + 10
        centres[row, 0] = np.cumsum(widths) - widths / 2 - widths.sum() / 2
        centres[row, 1] = side * (gap + half[row, 1])
    return centres


def _spread(joined: Floats, half: Floats) -> Floats:
    """By springs (Fruchterman and Reingold 1991), with the long side lying.

    The area grows with the boxes and the lines. NetworkX takes several times as long to import
    (benches/libraries.py).
    """
    # A box with few lines stays close to its baits.
    pulls, rest = 3 * joined / np.minimum.outer(*[joined.sum(axis=0)] * 2), len(half) ** -0.5
    start = np.linalg.eigh(np.diag(pulls.sum(axis=0)) - pulls)[1][:, np.arange(1, 3) % len(half)]
    at = start @ [1, 1j] / np.abs(start).max() + 1e-3 * np.exp(1j * np.arange(len(half)))
    for step in np.linspace(0.2, 0.002, TURNS):
        distances = np.abs(apart := at[:, None] - at).clip(0.01)
        forces = (apart * (rest**2 / distances**2 - pulls * distances / rest)).sum(axis=1)
        at += step * forces / np.abs(forces).clip(0.01)
    centres = np.column_stack([at.real, at.imag]) / np.abs(at - at.mean()).max()
    centres = centres @ np.linalg.svd(centres - centres.mean(axis=0))[2].T
    spans = np.maximum(np.ptp(centres, axis=0), 0.3)
    area = 8 * half.prod(axis=1).sum() + 500 * joined.sum()
    across = min(np.sqrt(area * max(spans[0] / spans[1], 1.3)), WIDTH)
    return np.asarray(centres / spans * [across, min(area / across, 0.85 * across)])


def _separated(centres: Floats, half: Floats) -> Floats:
    """Push boxes apart, each pair the way it overlaps least; widen all if they stay jammed."""
    needed, centres = half.T[:, None] + half.T[..., None] + 8, centres.T
    needed *= 1 - np.eye(len(half))
    for turn in itertools.count():
        apart = centres[..., None] - centres[:, None]
        overlap = needed - np.abs(apart)
        a, b = np.nonzero((overlap[0] > 0) & (overlap[1] > 0))
        if not len(a):
            break
        way, centres = overlap[:, a, b].argmin(axis=0), centres * (1.02 if turn > TURNS else 1)
        # Boxes on one spot part by their number.
        signs = np.sign(apart[way, a, b] + 1e-6 * (a - b))
        np.add.at(centres, (way, a), 0.5 * signs * (overlap[way, a, b] + 0.5))
    return centres.T


def _draw(nodes: Nodes, boxes: list[_Box], lines: list[Any], note: str) -> Picture:
    centres = _arranged(boxes, [edge for *_, edges in lines for edge in edges])
    names = [node for box in boxes for node in box.nodes]
    places = np.vstack([at + box.offsets for at, box in zip(centres, boxes, strict=True)])
    cells = np.array([box.cell for box in boxes for _ in box.nodes])
    homes = np.array([nodes[node].get("ComplexName", "") for node in names])
    # A colour that stood for two complexes would join them, so the smallest go without.
    shown = [name for name, size in Counter(sorted(homes[homes != ""])).most_common() if size > 1]
    tints = dict(zip(shown, TINTS, strict=False))
    picture, halves = Picture(), np.array([box.half for box in boxes])
    for _, look, ends in lines:
        # A line ends at the height in each box that is nearest to the other.
        at, reach = (of[np.reshape(ends, (-1, 2)).astype(int)] for of in (centres, halves * [0, 1]))
        picture.draw(np.clip(at[:, ::-1], at - reach, at + reach), look)
    outlines = centres[:, None] + np.sign(_CIRCLE) * (halves[:, None] - 3) + _CIRCLE
    is_bait = np.array([box.is_bait for box in boxes])
    for look, own in ((OF_BAIT, is_bait), (OF_PREYS, ~is_bait)):
        picture.draw(outlines[own], look._replace(shape="polygon"))
    sides = np.stack([places + np.outer(cells - 1, [way, 0]) for way in (-0.5, 0.5)], axis=1)
    for name, tint in tints.items():
        picture.draw(sides[homes == name], Look(tint, LINE - 1))
    baits = {box.nodes[0] for box in boxes if box.is_bait}
    for name, (x, y) in zip(names, places, strict=True):
        picture.write(x, y + 2.5, short(name), 0.5, is_bold=name in baits)
    picture.point_out(places, names, [nodes[node].get("Protein", "") for node in names], 10)
    keys = [(OF_BAIT, "Bait"), (OF_PREYS, "Preys of the same baits")]
    keys += [(look, name) for name, look, _ in lines]
    picture.key(keys + [(Look(tint, 7, "s"), short(name, 32)) for name, tint in tints.items()])
    return picture.noted(note)
