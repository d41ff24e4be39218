"""Writes a graph as GraphML, line by line.

NetworkX's own writer first builds an element for every value, which for the hits of a large study
takes gigabytes and several times as long (benches/libraries.py).
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import networkx as nx

TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SPACES = {ord(space): f"&#{ord(space)};" for space in "\t\n\r"}


def graphml_lines(graph: nx.Graph[str]) -> Iterator[str]:
    """The document, for a graph whose attributes each have one of `TYPES`."""
    # Cytoscape labels a node by its column "name".
    nodes = {node: {"name": node, **about} for node, about in graph.nodes.items()}
    node_keys = _keys("n", nodes.values())
    edge_keys = _keys("e", (about for _, _, about in graph.edges(data=True)))
    yield '<?xml version="1.0" encoding="utf-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for scope, keys in (("node", node_keys), ("edge", edge_keys)):
        for name, (key, kind) in keys.items():
            yield f'<key id="{key}" for="{scope}" attr.name="{_text(name)}" attr.type="{kind}"/>\n'
    yield f'<graph edgedefault="{"directed" if graph.is_directed() else "undirected"}">\n'
    ids = {node: _text(node) for node in nodes}
    for node, about in nodes.items():
        yield f'<node id="{ids[node]}">{_data(about, node_keys)}</node>\n'
    for a, b, about in graph.edges(data=True):
        yield f'<edge source="{ids[a]}" target="{ids[b]}">{_data(about, edge_keys)}</edge>\n'
    yield "</graph>\n</graphml>\n"


def _keys(prefix: str, items: Iterable[Mapping[str, Any]]) -> dict[str, tuple[str, str]]:
    """For each attribute, its id and type."""
    examples: dict[str, Any] = {}
    for about in items:
        examples.update(about)
    numbered = enumerate(examples.items())
    return {name: (f"{prefix}{i}", TYPES[type(value)]) for i, (name, value) in numbered}


def _data(about: Mapping[str, Any], keys: Mapping[str, tuple[str, str]]) -> str:
    return "".join(
        f'<data key="{keys[name][0]}">{_text(v) if isinstance(v, str) else str(v).lower()}</data>'
        for name, v in about.items()
    )


def _text(text: str) -> str:
    """The text escaped, with a mark for each character that XML cannot hold."""
    return escape(_NOT_XML.sub("\ufffd", text)).translate(_SPACES)
