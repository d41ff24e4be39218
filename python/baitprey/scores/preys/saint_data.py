"""The counts and offsets that enter SAINT's model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats, Names
from baitprey.model.cells import Cells
from baitprey.scores.margins import usable_lengths
from baitprey.scores.preys.spokes import Spokes

# The largest count that adds to a run's total; the core caps counts at the same values.
CAP_WITH_CONTROLS = 500
CAP_WITHOUT_CONTROLS = 1000


@dataclass(frozen=True)
class Observations:
    """Test runs, controls and preys are each numbered on their own, from 0."""

    tests: Cells
    """Pair after pair, a count for each replicate, zeros included."""
    pair: NDArray[np.uint32]
    controls: Cells
    """The counts above zero, after compression."""
    prey_offset: Floats
    test_offset: Floats
    control_offset: Floats
    run_names: Names
    proteins: NDArray[np.intp]
    """For each prey, its place in the study."""
    control_counts: Floats
    """The study's proteins × controls, after compression."""

    @classmethod
    def of(cls, spokes: Spokes, top_controls: int, normalize: bool) -> Observations:
        study = spokes.study
        control_counts = spokes.control_values()
        if control_counts.shape[1] > top_controls:
            control_counts = np.sort(control_counts)[:, ::-1][:, :top_controls].copy()
        proteins = np.flatnonzero(np.bincount(study.cells.protein))
        prey, control = np.nonzero(control_counts[proteins])
        controls = Cells.of(control, prey, control_counts[proteins[prey], control])

        runs = np.flatnonzero(~study.runs.is_control)
        runs = runs[np.argsort(spokes.sets.of_run[runs], kind="stable")]
        pair, run, count = _replicates(spokes)
        tests = Cells.of(run, np.searchsorted(proteins, spokes.prey)[pair], count)

        cap = CAP_WITH_CONTROLS if control_counts.size else CAP_WITHOUT_CONTROLS
        totals = np.append(
            np.bincount(run, count.clip(max=cap), len(runs)),
            control_counts.clip(max=cap).sum(axis=0),
        )
        run_offset = _centred_log(totals) * normalize
        return cls(
            tests,
            pair.astype(np.uint32),
            controls,
            _centred_log(usable_lengths(study.proteins)[proteins]),
            run_offset[: len(runs)],
            run_offset[len(runs) :],
            study.runs.names[runs],
            proteins,
            control_counts,
        )


def _replicates(spokes: Spokes) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Pair, run and count, with runs numbered bait after bait. The bait itself has no zeros."""
    widths = spokes.replicates[spokes.bait]
    pair = np.repeat(np.arange(len(spokes)), widths)
    shift = np.cumsum(spokes.replicates)[spokes.bait] - np.cumsum(widths)
    run = np.arange(len(pair)) + shift[pair]
    count = spokes.replicate_values()
    kept = (count > 0) | ~spokes.is_bait[pair]
    return pair[kept], run[kept], count[kept]


def _centred_log(values: Floats) -> Floats:
    logs: Floats = np.log1p(values)
    return logs - float(logs.sum()) / max(len(logs), 1)
