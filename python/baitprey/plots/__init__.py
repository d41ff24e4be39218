"""Pictures for papers. Each function returns a matplotlib figure, which `save` writes to a file.

>>> import baitprey as bp
>>> figure = bp.plots.volcano(bp.saintexpress(bp.simulate(baits=2)), "CX1A")
>>> figure.axes[0].get_xlabel()
'log2 fold change over controls'
"""

# ruff: noqa: E402
from baitprey.runtime.errors import import_extra

import_extra("matplotlib", "report")
import_extra("scipy", "report")

from baitprey.plots.canvas import save
from baitprey.plots.curves import evaluation, mock_baits
from baitprey.plots.graph import network
from baitprey.plots.grids import dots, heatmap
from baitprey.plots.overview import distributions, pca, profile
from baitprey.plots.preys import compare, stoichiometry, volcano
from baitprey.plots.runs import quality, run_map

__all__ = [
    "compare",
    "distributions",
    "dots",
    "evaluation",
    "heatmap",
    "mock_baits",
    "network",
    "pca",
    "profile",
    "quality",
    "run_map",
    "save",
    "stoichiometry",
    "volcano",
]
