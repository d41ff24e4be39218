"""Other programs' inputs and outputs, from the public data."""

import numpy as np
import pandas as pd
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.model.study import Study
from support import aligned, public_data


def peer_table(name, **options):
    path = public_data(f"peers/{name}.tsv.gz")
    return pd.read_csv(path, sep="\t", keep_default_na=False, **options)


def matrix_study(counts, baits, *, controls=(), genes=None, lengths=None):
    """A study from a frame of runs × preys."""
    values = counts.to_numpy(float)
    runs = Runs.of(counts.index, baits, np.isin(baits, controls), genes)
    cells = Cells.of(*values.nonzero(), values[values > 0])
    return Study(runs, Proteins.of(counts.columns, lengths=lengths), cells, "counts")


def by_pair(ours, theirs):
    return aligned(ours, theirs, ("Bait", "Prey"))
