"""How deep each run is, judged by the background that the runs share.

A run's total would do only if its bait and partners were a small part of it. The median ratio over
the commonest proteins (Anders and Huber, Genome Biol 11:R106, 2010) does not mind them.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats, name_order
from baitprey.model.cells import Cells
from baitprey.model.study import Study

COMMON_SHARE = 0.2
FEWEST_COMMON, MOST_COMMON = 30, 500
ROUNDS = 3


def run_depths(study: Study) -> Floats:
    """Each run's depth, in the study's order of runs. All are above 0, and the middle one is 1.

    Dividing a run's values by its depth makes it comparable with the others.

    >>> counts = [[10, 20, 30, 400], [10, 20, 30, 0], [5, 10, 15, 0]]
    >>> study = Study.from_matrix(
    ...     counts, runs=list("xyz"), proteins=list("ABCD"), baits=list("DGG"),
    ...     is_control=[False, True, True], quantity="intensities",
    ... )
    >>> run_depths(study).round(2).tolist()
    [1.0, 1.0, 0.5]
    """
    depths = np.empty(len(study.runs))
    depths[name_order(study.runs.names)] = _in_name_order(study.in_name_order)
    return depths


def _in_name_order(study: Study) -> Floats:
    runs, proteins = study.shape
    cells = _common_cells(study)
    logs, protein = np.log(cells.value), cells.protein.astype(np.intp)
    seen = np.maximum(np.bincount(protein, minlength=proteins), 1)
    widths = np.bincount(cells.run, minlength=runs)
    depth = np.zeros(runs)
    for _ in range(ROUNDS):
        usual = np.bincount(protein, logs - np.repeat(depth, widths), proteins) / seen
        depth = _medians(logs - usual[protein], widths)
    if study.quantity == "counts":
        # A count cannot fall below 1: a shallow run shows it by seeing fewer proteins instead.
        depth += np.log(np.maximum(widths, 0.5))
    return np.asarray(np.exp(depth - np.median(depth)))


def _common_cells(study: Study) -> Cells:
    """The cells of the proteins that most runs have; among equals, of the more abundant."""
    cells, proteins = study.cells, len(study.proteins)
    seen = np.bincount(cells.protein, minlength=proteins)
    # Rounded, so that the unit of the values cannot break a tie.
    level = np.bincount(cells.protein, np.log(cells.value / cells.value.max(initial=0)), proteins)
    wanted = np.clip(int(COMMON_SHARE * np.count_nonzero(seen)), FEWEST_COMMON, MOST_COMMON)
    is_common = np.zeros(proteins, bool)
    is_common[np.lexsort((-level.round(6), -seen))[:wanted]] = True
    return cells[is_common[cells.protein]]


def _medians(values: Floats, widths: NDArray[np.intp]) -> Floats:
    """The median of each stretch of consecutive values; 0 for an empty one."""
    rows = np.full((len(widths), max(widths.max(), 1)), np.inf)
    rows[np.arange(rows.shape[1]) < widths[:, None]] = values
    rows[widths == 0] = 0
    rows.sort()
    each = np.arange(len(widths))
    return np.asarray((rows[each, (widths - 1) // 2] + rows[each, widths // 2]) / 2)
