"""How deep each run is, judged by the background that the runs share.

A run's total would do only if its bait and partners were a small part of it. The median ratio over
the commonest proteins (Anders and Huber, Genome Biol 11:R106, 2010) does not mind them.
"""

from __future__ import annotations

from baitprey import _core
from baitprey.model.arrays import Floats
from baitprey.model.study import Study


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
    return _core.run_depths(study.cells, study.shape, study.quantity == "counts")
