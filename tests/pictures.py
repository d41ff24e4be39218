"""Studies with awkward names and shapes, for the tests of pictures, pages and exports."""

import base64
import zlib
from dataclasses import replace

import baitprey as bp
import numpy as np
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.model.study import Study
from support import study_of

HOSTILE = {
    "CX1A": "</script><script>window.hacked=1</script>",
    "CX1B": '"><img src=x onerror=window.hacked=1>',
    "CX1C": "$\\alpha_{x$",
    "CX1D": "_under&<!--",
    "CX2A": "Größe-β-蛋白",
    "CX2B": "{{7*7}}",
    "CX2C": "a_very_long_name_" * 12,
    "CX2D": "$a$",
}


def renamed(study, names):
    """The study with other names for some genes, and for the baits and runs called after them."""
    runs, proteins = study.runs, study.proteins
    baits = [names.get(bait, bait) for bait in runs.baits]
    run_names = [n.replace(a, b) for n, a, b in zip(runs.names, runs.baits, baits, strict=True)]
    genes = [names.get(gene, gene) for gene in proteins.genes]
    return Study(
        Runs.of(run_names, baits, runs.is_control, conditions=runs.conditions),
        Proteins.of(proteins.ids, genes, proteins.lengths),
        study.cells,
        study.quantity,
    )


def hostile_study(baits=4):
    return renamed(bp.simulate(baits=baits, proteins=200), HOSTILE)


def relabelled(study, **takes_label_of):
    """The study in which each named run carries the label of another."""
    position = {name: run for run, name in enumerate(study.runs.names)}
    order = [position[takes_label_of.get(name, name)] for name in study.runs.names]
    return replace(study, runs=replace(study.runs[np.array(order)], names=study.runs.names))


def swapped(study, a, b):
    return relabelled(study, **{a: b, b: a})


def unpacked(arrays):
    """The arrays of a page's data."""
    return {
        name: np.frombuffer(planes.reshape(kind.itemsize, -1).T.tobytes(), kind)
        for name, array in arrays.items()
        for kind in [np.dtype(array["type"].removesuffix("Array").lower())]
        for planes in [np.frombuffer(zlib.decompress(base64.b64decode(array["bytes"])), np.uint8)]
    }


def scaled(study, factors):
    """The study with each run's values multiplied, and the counts that round to 0 gone."""
    values = study.cells.value * np.asarray(factors)[study.cells.run]
    values = values.round() if study.quantity == "counts" else values
    return replace(study, listed=replace(study.cells, value=values))


ODD_SHAPES = {
    "one run each": lambda: bp.simulate(baits=1, replicates=1, controls=1, proteins=60),
    "no controls": lambda: bp.simulate(baits=3, replicates=2, controls=0, proteins=60),
    "intensities": lambda: bp.simulate(baits=2, proteins=60, quantity="intensities"),
    "intensities alone": lambda: bp.simulate(
        baits=2, controls=0, proteins=60, quantity="intensities"
    ),
    "no hit": lambda: study_of(
        [[5, 3, 1], [4, 3, 0], [5, 4, 1], [6, 3, 1]], [*"AA", *["CTRL"] * 2]
    ),
    "one protein": lambda: study_of([[30], [0], [1]], ["A", "B", "CTRL"]),
    "only the bait": lambda: study_of([[30, 0], [0, 2]], ["P0", "CTRL"]),
}
