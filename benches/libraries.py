"""Why three pieces are our own: times them against the libraries that have them.

GraphML is written by NetworkX too, and SciPy has average linkage, but only on dense distances.
NetworkX has a layout by springs, but a page would have to import it.
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import baitprey as bp
import networkx as nx
import numpy as np
from baitprey import _core
from baitprey.io.output.graphml import graphml_lines
from baitprey.pictures.graph import _spread
from scipy.cluster.hierarchy import linkage

EDGES, PROTEINS = 20_000, 4000


def measure(name, work):
    start = time.process_time()
    work()
    seconds = time.process_time() - start
    tracemalloc.start()
    work()
    print(f"{name}: {seconds:.3f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB in Python")
    tracemalloc.stop()


graph = bp.to_networkx(bp.score(bp.simulate(baits=100, proteins=2000)), threshold=1, top=EDGES)
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "network.graphml")
    with path.open("w", encoding="utf-8") as file:
        measure(f"GraphML of {graph.size():,} edges", lambda: file.writelines(graphml_lines(graph)))
    measure("By NetworkX", lambda: nx.write_graphml(graph, path))

rng = np.random.default_rng(0)
weights = rng.random(pairs := PROTEINS * (PROTEINS - 1) // 2) * (rng.random(pairs) < 0.003)
edges = [column[weights > 0] for column in (*np.uint32(np.triu_indices(PROTEINS, 1)), weights)]
measure(f"Linkage of {PROTEINS:,} proteins", lambda: _core.average_linkage(PROTEINS, *edges, 0.5))
measure("By SciPy", lambda: linkage(1 - weights, "average"))

boxes = nx.barabasi_albert_graph(100, 2, seed=0)
measure("Layout of 100 boxes", lambda: _spread(nx.to_numpy_array(boxes), np.ones((100, 2))))
measure("By NetworkX", lambda: nx.spring_layout(boxes, iterations=100, seed=0))
code = "from time import process_time as now; t = now(); import networkx; print(now() - t)"
print(f"Its import: {float(subprocess.check_output([sys.executable, '-c', code])):.3f} s")
