"""What the tests share: the public data, small studies, and the commands."""

import os
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.model.study import Study
from hypothesis import strategies as st

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("BAITPREY_DATA", ROOT.parent / "shared" / "data"))


def public_data(relative):
    """A path in the public data, which are not part of the repository."""
    if not (DATA / relative).exists():
        pytest.skip(f"needs the public data set {relative}; point BAITPREY_DATA at its folder")
    return DATA / relative


def script(name):
    return str(Path(sysconfig.get_path("scripts")) / name)


def run(command, *arguments, cwd=None):
    """Runs an installed command as a user would."""
    words = [script(command), *map(str, arguments)]
    return subprocess.run(words, cwd=cwd, capture_output=True, text=True, check=False)


def study_of(matrix, baits, quantity="counts", lengths=None, **design):
    """A study from runs × proteins. Proteins are P0, P1...; runs of the bait CTRL are controls."""
    matrix = np.asarray(matrix, float)
    names = [f"run{i}" for i in range(len(matrix))]
    runs = Runs.of(names, baits, [bait == "CTRL" for bait in baits], **design)
    proteins = Proteins.of([f"P{i}" for i in range(matrix.shape[1])], lengths=lengths)
    return Study(runs, proteins, Cells.of(*matrix.nonzero(), matrix[matrix > 0]), quantity)


@st.composite
def studies(draw, quantity="counts", least_controls=0, most_runs=7, most_proteins=9):
    """Small studies with replicates, empty runs, and baits that are undetected or no protein."""
    proteins = draw(st.integers(1, most_proteins))
    bait = st.sampled_from([f"P{i}" for i in range(min(proteins, 4))] + ["stranger"])
    baits = draw(st.lists(bait, min_size=1, max_size=most_runs))
    baits += ["CTRL"] * draw(st.integers(least_controls, 4))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = len(baits), proteins
    seen = rng.random(shape) < draw(st.sampled_from([0.3, 0.6, 1.0]))
    seen[0, 0] = seen[-1, -1] = True
    if quantity == "counts":
        values = rng.geometric(draw(st.sampled_from([0.7, 0.3, 0.05])), shape)
    else:
        values = rng.lognormal(14, 2, shape)
    return study_of(values * seen, baits, quantity, rng.integers(50, 2000, proteins))


def shuffled(study, seed=0):
    """The same study with its runs, proteins and cells in another order."""
    rng = np.random.default_rng(seed)
    runs, proteins = (rng.permutation(size) for size in study.shape)
    cells = study.cells[rng.permutation(len(study.cells))]
    moved = Cells.of(np.argsort(runs)[cells.run], np.argsort(proteins)[cells.protein], cells.value)
    return Study(study.runs[runs], study.proteins[proteins], moved, study.quantity)


def aligned(ours, theirs, keys=("ProteinA", "ProteinB")):
    """Two tables of the same rows, in one order."""
    ours, theirs = (
        frame.astype(dict.fromkeys(keys, str)).set_index(list(keys)).sort_index()
        for frame in (ours, theirs)
    )
    assert list(ours.index) == list(theirs.index)
    return ours, theirs


def with_values(study, matrix):
    return study.with_cells(type(study.cells).of(*matrix.nonzero(), matrix[matrix > 0]))


def with_travelling_background(study, seed):
    """Thirty background proteins rise together in a random third of the runs."""
    rng, counts = np.random.default_rng(seed), study.to_dense()
    runs = rng.random(len(counts)) < 1 / 3
    counts[runs, -30:] += rng.poisson(6, (runs.sum(), 30))
    return with_values(study, counts)


def with_batch(study, seed):
    """As `with_travelling_background`, but in all runs of a third of the baits and controls."""
    rng, counts, sets = np.random.default_rng(seed), study.to_dense(), study.replicates.of_run
    runs = np.where(sets < 0, np.arange(len(sets)), sets) % 3 == 0
    counts[runs, -30:] += rng.poisson(6, (runs.sum(), 30))
    return with_values(study, counts)
