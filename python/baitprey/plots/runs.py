"""Pictures of the runs: their depth, bait and agreement, and the map that exposes a swap."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from baitprey.analysis.checks.quality import Quality, members_of
from baitprey.analysis.checks.swaps import Swap, find_swaps
from baitprey.model.arrays import Floats
from baitprey.model.study import Study
from baitprey.plots import canvas
from baitprey.plots.canvas import BLUE, MUTED, RED, SMALL, Picture, dot, styled

MOST_ROWS, MOST_MAPPED, FEW_CONTROLS = 100, 160, 4
PITCH, PANEL = 10.0, 100.0


@styled
def quality(study: Study | Quality) -> Picture:
    """Each run's depth, bait and agreement with its replicates.

    Args:
        study: The runs.

    Returns:
        The figure, with a row for each bait and a dot for each run. Past 100 rows, histograms.

    >>> import baitprey as bp
    >>> figure = bp.plots.quality(bp.simulate(baits=2))
    """
    runs = Quality.of(study).by_condition
    unit = "spectra" if runs.study.quantity == "counts" else "intensity"
    measures = [
        ("Proteins seen", runs.proteins, False),
        ("Depth of the background", runs.depths, False),
        (f"Total {unit}", runs.total, True),
        (f"The bait's own {unit}", runs.bait_value, True),
        ("Correlation with a replicate", runs.agreement, False),
    ]
    measures = [measure for measure in measures if not np.isnan(measure[1]).all()]
    names, is_control = runs.sets.names, runs.study.runs.is_control
    by_row = len(names) <= MOST_ROWS
    left, height, step = (44.0, 110.0, PANEL + 32)
    if by_row:
        left, height, step = canvas.widest(names) + 12, PITCH * len(names) + 4, PANEL + 16
    note = f"All {len(is_control):,} runs, as there are too many baits to list." * (not by_row)
    picture = Picture.sized(left + len(measures) * step, height + 62, note)
    kinds = [("Test run", BLUE, ~is_control), ("Control", MUTED, is_control)]
    kinds = [kind for kind in (*kinds, ("Failed", RED, runs.has_failed)) if kind[2].any()]
    for at, (title, values, log) in enumerate(measures):
        axes = picture.panel(left + at * step, 40, PANEL, height)
        canvas.name_at(axes, 0, 1 + 5 / height, title, canvas.NORMAL, transform=axes.transAxes)
        places = _scale(axes, np.asarray(values, float), log)
        if not by_row:
            edges = (np.geomspace if log else np.linspace)(*axes.get_xlim(), 36)
            axes.stairs(np.histogram(places, edges)[0], edges, fill=True, color=BLUE)
            canvas.round_ticks(axes.yaxis, integer=True)
            continue
        axes.set_ylim(len(names) - 0.3, -0.7)
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)
        rules = [[(x, row) for x in axes.get_xlim()] for row in range(len(names))]
        canvas.strokes(axes, rules, color=canvas.FAINT, lw=0.6, zorder=0)
        points = np.column_stack([places, runs.sets.codes])
        for _, colour, own in kinds:
            axes.plot(*points[own].T, "o", ms=4.4, mew=0, color=colour, alpha=0.8)
        named = zip(runs.study.runs.names, map(canvas.number, values), strict=True)
        picture.point_out(axes, points, map(": ".join, named))
    if by_row:
        canvas.name_rows(picture.axes[0], range(len(names)), names)
        picture.key(left - 4, 6, [(dot(colour), name) for name, colour, _ in kinds], len(kinds))
    else:
        picture.axes[0].set_ylabel("Runs")
    return picture


def _scale(axes: Axes, values: Floats, log: bool) -> Floats:
    """Set the horizontal axis, and return where the values go on it."""
    if log:
        return canvas.log_axis(axes.xaxis, values, most_ticks=3)
    low, high = np.nanmin(values, initial=0), np.nanmax(values, initial=1)
    axes.set_xlim(low - 0.04 * (high - low), high + 0.05 * (high - low))
    canvas.round_ticks(axes.xaxis, integer=bool(high > 5))
    return values


@styled
def run_map(study: Study | Quality) -> Picture:
    """How alike the runs are, which exposes a swap.

    Args:
        study: The runs.

    Returns:
        The figure. A swapped run is pale inside its bait's box, and dark beside another's.

    >>> import baitprey as bp
    >>> figure = bp.plots.run_map(bp.simulate(baits=2))
    """
    runs = Quality.of(study)
    return map_with_swaps(runs, find_swaps(runs))


@styled
def map_with_swaps(quality: Quality, swaps: list[Swap]) -> Picture:
    runs = quality.by_condition
    blocks = _mapped(runs, [run for swap in swaps for run in (swap.run, swap.other)])
    order, sizes = np.concatenate(blocks), np.array([len(block) for block in blocks])
    pitch = float(np.clip(430 / len(order), 6.5 / sizes.min(), 16))
    side, size, total = (
        pitch * len(order),
        min(SMALL, pitch * sizes.min() - 0.5),
        len(runs.proteins),
    )
    names = runs.sets[np.array([block[0] for block in blocks])].texts()
    margin = canvas.widest(names, size) + 16
    note = f"{len(order)} of {total:,} runs: suspects, controls and baits with many replicates."
    picture = Picture.sized(margin + side + 110, margin + side + 30, note * (len(order) < total))
    likeness = runs.similarity(order, order)
    np.fill_diagonal(likeness, np.nan)
    axes = picture.grid(margin, margin, side, side, likeness.shape)
    image = axes.imshow(likeness, canvas.BLUES.with_extremes(bad=canvas.FAINT), vmin=0, vmax=1)
    picture.colour_bar(margin + side + 14, margin + 8, image, "Similarity", {0: "0", 1: "1"})
    starts, square = np.cumsum(sizes) - sizes - 0.5, [[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]]
    boxes = starts[:, None, None] + np.multiply.outer(sizes, square)
    canvas.strokes(axes, boxes, color=canvas.ORANGE, lw=0.8)
    canvas.name_rows(axes, starts + sizes / 2, names, size)
    canvas.name_columns(axes, starts + sizes / 2, names, size)
    suspects = [run for swap in swaps if swap.mutual for run in (swap.run, swap.other)]
    if len(marked := np.flatnonzero(np.isin(order, suspects))):
        axes.plot(marked, marked, "X", ms=max(min(pitch, 9), 6), color=RED, mec="white", mew=0.4)
        picture.key(margin + side + 8, margin + 32, [(dot(RED, 6, marker="X"), "Swapped?")])
    return picture


def _mapped(runs: Quality, suspects: list[int]) -> list[NDArray[np.intp]]:
    """The runs to show, bait by bait: suspects first, then controls and baits with replicates."""
    codes, sizes, sets = runs.sets.codes, np.bincount(runs.sets.codes), members_of(runs.sets)
    room = MOST_MAPPED if sizes.min() > 1 else MOST_MAPPED * 2 // 3
    if len(codes) <= room:
        return sets
    is_control, share = (
        np.bincount(codes, runs.study.runs.is_control) > 0,
        max(room // len(sets), 12),
    )
    is_control &= np.cumsum(is_control) <= FEW_CONTROLS
    ranked = np.lexsort((-sizes, ~is_control, ~np.isin(range(len(sets)), codes[suspects])))
    kept = np.sort(ranked[np.cumsum(np.minimum(sizes[ranked], share)) <= room])
    return [
        sets[at][np.argsort(~np.isin(sets[at], suspects), kind="stable")[:share]] for at in kept
    ]
