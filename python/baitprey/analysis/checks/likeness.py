"""How the runs relate as wholes: their principal components, and controls that are of two kinds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.checks.quality import LEAST_PROTEINS, Quality
from baitprey.model import Floats

MOST_PROTEINS = 500
LEAST_OF_A_KIND = 2
# Two kinds of control are this many times as far apart as the runs within either, in 1 - r,
UNLIKE = 1.75
# and their correlation is this much lower.
LEAST_DROP = 0.25


def principal_components(quality: Quality) -> tuple[Floats, Floats, int]:
    """Runs × 2, those axes' shares of the variance, and how many of the most varied proteins."""
    cells, runs = quality.study.cells, len(quality.order)
    levels = quality.levels(cells.value / quality.depths[cells.run])
    means = np.bincount(cells.protein, levels) / runs
    spreads = np.bincount(cells.protein, levels**2) / runs - means**2
    varied = _highest(spreads)
    matrix = quality.dense(replace(cells, value=levels), varied)
    matrix -= means[varied]
    places, variances = _components(matrix, 2)
    return places, variances / max(runs * spreads[varied].sum(), 1e-300), len(varied)


def _highest(values: NDArray[Any]) -> NDArray[np.intp]:
    order = np.argsort(-values.round(9), kind="stable")[:MOST_PROTEINS]
    return order[values[order] > 1e-9]


def _components(centred: Floats, count: int) -> tuple[Floats, Floats]:
    """The rows' places on the first axes, each with its longer tail upward, and the variances."""
    is_wide = centred.shape[0] < centred.shape[1]
    variances, axes = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    variances, axes = variances[::-1][:count].clip(0), axes[:, ::-1][:, :count]
    places = axes * np.sqrt(variances) if is_wide else centred @ axes
    places *= np.where((places**3).sum(axis=0) < 0, -1, 1)
    missing = 0, count - len(variances)
    return np.pad(places, ((0, 0), missing)), np.pad(variances, missing)


def unlike_controls(quality: Quality) -> Iterator[tuple[float, float, Any, Any]]:
    """Controls that serve the same baits, and fall into two kinds by their values alone.

    Yields the mean correlations within a kind and between the two, the controls of each kind, and
    the test runs that are more like each.
    """
    replicates = quality.study.replicates
    for comparison in replicates.comparisons:
        controls = comparison.controls[quality.proteins[comparison.controls] > 0]
        if len(controls) < 2 * LEAST_OF_A_KIND:
            continue
        own = quality.study.cells[np.isin(quality.study.cells.run, controls)]
        levels = quality.levels(own.value / quality.depths[own.run])
        background = _highest(np.bincount(own.protein, levels))
        if len(background) < LEAST_PROTEINS:
            continue
        tests = replicates.runs_of(comparison.sets)
        units = _unit_levels(quality, background, controls)
        is_second = _components(units - units.mean(axis=0), 1)[0][:, 0] > 0
        sides = np.array([~is_second, is_second])
        if (sizes := sides.sum(axis=1)).min() < LEAST_OF_A_KIND:
            continue
        centres = sides @ units / sizes[:, None]
        # The mean of a kind's correlations, without those of a run with itself.
        means = (sizes * (centres**2).sum(axis=1) - 1) / (sizes - 1)
        within, between = np.average(means, weights=sizes), centres[0] @ centres[1]
        if 1 - between > UNLIKE * (1 - within) and within - between > LEAST_DROP:
            centres /= np.linalg.norm(centres, axis=1, keepdims=True)
            nearer = (_unit_levels(quality, background, tests) @ centres.T).argmax(axis=1)
            kinds = controls[~is_second], controls[is_second]
            yield within, between, kinds, (tests[nearer == 0], tests[nearer == 1])


def _unit_levels(quality: Quality, proteins: Any, runs: NDArray[np.intp]) -> Floats:
    matrix = quality.levels(quality.evened(proteins, runs))
    centred = matrix - matrix.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9))
