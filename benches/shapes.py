"""Synthetic studies of the shapes that labs have, to catch what is slow for its size."""

from dataclasses import replace

import baitprey as bp
import numpy as np
from baitprey.model import Cells, Study, as_names


def deep(quantity, baits, controls, proteins, seen):
    """Nearly every protein in every run."""
    design = bp.simulate(baits=baits, controls=controls, proteins=proteins)
    rng = np.random.default_rng(0)
    mean = rng.lognormal(1.5, 1.2, proteins) * rng.gamma(8, 1 / 8, design.shape) + design.to_dense()
    values = 1 + rng.poisson(mean) if quantity == "counts" else np.round(mean * 1e5, 1)
    values = values * (rng.random(design.shape) < seen)
    cells = Cells.of(*values.nonzero(), values[values > 0])
    return Study(design.runs, design.proteins, cells, quantity)


def time_course(baits, times, proteins):
    """Each time has three runs of each bait and three controls, one of each in each batch."""
    study = deep("counts", baits * times, 3 * times, proteins, seen=0.5)
    runs = study.runs
    tested = runs.baits[~runs.is_control]
    place = np.where(runs.is_control, runs.is_control.cumsum(), (~runs.is_control).cumsum()) - 1
    bait = np.where(runs.is_control, runs.baits, tested[place // 3 // times * 3])
    conditions = as_names(f"{time:02} h" for time in place // 3 % times)
    batches = as_names(f"day {batch}" for batch in place % 3)
    runs = replace(runs, baits=bait, conditions=conditions, batches=batches)
    return Study(runs, study.proteins, study.cells, "counts")


SHAPES = {
    "tiny": lambda: bp.simulate(baits=3, replicates=2, controls=3, proteins=60),
    "one bait": lambda: bp.simulate(baits=1, controls=3, proteins=6000),
    "500 controls": lambda: bp.simulate(baits=12, controls=500, proteins=8000),
    "BioID depth": lambda: deep("counts", baits=40, controls=12, proteins=3200, seen=0.94),
    "dense DIA": lambda: deep("intensities", baits=40, controls=24, proteins=7000, seen=0.9),
    "time course": lambda: time_course(baits=4, times=16, proteins=2500),
}
