"""Where the nodes of a network go, given the size of each one's label."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

# The share of a component's area that its labels fill.
FILL = 0.17
GAP = 22.0
PATIENCE = 100
ROUNDS = 80
ROOMY_BELOW = 25


def arrange(
    graph: nx.Graph[str], halves: Mapping[str, NDArray[Any]], width: float
) -> dict[str, NDArray[Any]]:
    """Centres for boxes of these half sizes, none overlapping. Components lie in rows."""
    components = sorted(map(sorted, nx.connected_components(graph)), key=lambda c: (-len(c), c))
    places: dict[str, NDArray[Any]] = {}
    x = y = row_height = 0.0
    for nodes in components:
        half = np.array([halves[node] for node in nodes])
        centres = _separate(_spread(graph, nodes, half, width), half)
        centres -= (centres - half).min(axis=0)
        across, down = (centres + half).max(axis=0)
        if x and x + across > width:
            x, y, row_height = 0.0, y + row_height + GAP, 0.0
        places |= dict(zip(nodes, centres + np.array([x, y]), strict=True))
        x, row_height = x + across + GAP, max(row_height, down)
    return places


def _spread(
    graph: nx.Graph[str], nodes: list[str], half: NDArray[Any], width: float
) -> NDArray[Any]:
    """Distances like those along the edges, with the long side lying, on an area that fits."""
    if len(nodes) < 3:
        return np.array([[0.0, 0.0], [0.0, 34.0]])[: len(nodes)]
    centres = _least_stress(_hops(nx.to_numpy_array(graph, nodes)))
    centres -= centres.mean(axis=0)
    centres = centres @ np.linalg.svd(centres, full_matrices=False)[2].T
    spans = np.maximum(np.ptp(centres, axis=0), 0.3)
    # The area is that between the outermost centres, which few nodes overhang by much.
    area = 4 * half.prod(axis=1).sum() / FILL * len(nodes) / (len(nodes) + 6)
    across = min(np.sqrt(area * max(spans[0] / spans[1], 1.3)), width - 2 * half[:, 0].max())
    scaled: NDArray[Any] = centres / spans * [across, area / across]
    return scaled


def _hops(adjacent: NDArray[Any]) -> NDArray[Any]:
    hops, reached = np.zeros_like(adjacent), np.eye(len(adjacent))
    while not reached.all():
        hops += 1 - reached
        reached = np.minimum(reached + reached @ adjacent, 1)
    return hops


def _least_stress(hops: NDArray[Any]) -> NDArray[Any]:
    """Stress majorisation (Gansner et al., Graph Drawing 2004): Kamada and Kawai's aim, sooner."""
    weights = np.divide(1, hops**2, np.zeros_like(hops), where=hops > 0)
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1)
    squares = hops**2 - (hops**2).mean(axis=0)
    spreads, axes = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)
    start = axes[:, -2:] * np.sqrt(spreads[-2:].clip(0) / 2)
    # Preys of the same baits start on one spot, and part by their number.
    places = start @ [1, 1j] + 0.3 * np.exp(2.4j * np.arange(len(hops)))
    for _ in range(ROUNDS):
        pulls = weights * hops / np.maximum(np.abs(places[:, None] - places), 1e-9)
        places = solver @ (pulls.sum(axis=1) * places - pulls @ places)
    centres = np.column_stack([places.real, places.imag])
    return np.asarray(2 * centres / np.ptp(centres, axis=0).max())


def _separate(centres: NDArray[Any], half: NDArray[Any]) -> NDArray[Any]:
    """Push boxes apart, each pair the way it overlaps least; widen all if they stay jammed."""
    needed = half[:, None] + half + (9.0 if len(half) < ROOMY_BELOW else 3.0)
    # Boxes on one spot part by their number.
    nudge = 1e-6 * np.subtract.outer(*[np.arange(len(half))] * 2)[..., None]
    for turn in itertools.count():
        apart = centres[:, None] - centres + nudge
        overlap = needed - np.abs(apart)
        touching = (overlap > 0).all(axis=2) & ~np.eye(len(half), dtype=bool)
        if not touching.any():
            break
        shorter = (overlap / needed).argmin(axis=2)[..., None] == np.arange(2)
        pushes = np.sign(apart) * (overlap + 0.5) * (shorter & touching[..., None])
        centres = (centres + 0.5 * pushes.sum(axis=1)) * (1.02 if turn > PATIENCE else 1)
    return centres
