"""Pictures of the runs: their depth, bait and agreement, and the map that exposes a swap."""

from __future__ import annotations

from itertools import compress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, MaxNLocator
from numpy.typing import NDArray

from baitprey.analysis.checks.quality import Quality, members_of
from baitprey.analysis.checks.swaps import Swap, find_swaps
from baitprey.model.study import Study
from baitprey.plots import canvas
from baitprey.plots.canvas import (
    BLUE,
    MUTED,
    ORANGE,
    RED,
    SMALL,
    Picture,
    Spots,
    dot,
    short,
    styled,
)

MOST_ROWS = 100
MOST_MAPPED = 160
FEW_CONTROLS = 4
PITCH, PANEL, GAP = 10.0, 100.0, 16.0


@styled
def quality(study: Study | Quality) -> Picture:
    """Each run's depth, the amount of its bait, and its agreement with its replicates.

    Each bait has a row, with a dot for each of its runs. Past 100 rows there are histograms.
    """
    runs = Quality.of(study).by_condition
    unit = "spectra" if runs.study.quantity == "counts" else "intensity"
    measures: list[tuple[str, NDArray[Any], bool]] = [
        ("Proteins seen", runs.proteins, False),
        ("Depth of the background", runs.depths, False),
        (f"Total {unit}", runs.total, True),
        (f"The bait's own {unit}", runs.bait_value, True),
        ("Correlation with a replicate", runs.agreement, False),
    ]
    measures = [measure for measure in measures if not np.isnan(measure[1]).all()]
    names = [short(name) for name in runs.sets.names]
    by_row = len(names) <= MOST_ROWS
    left, height = (canvas.widest(names) + 12, PITCH * len(names) + 4) if by_row else (44, 110)
    gap = GAP if by_row else 2 * GAP
    note = (
        "" if by_row else f"All {len(runs.study.runs):,} runs, as there are too many baits to list."
    )
    picture = Picture.sized(left + len(measures) * (PANEL + gap), height + 62, note)
    for i, (title, values, log) in enumerate(measures):
        axes = picture.panel(left + i * (PANEL + gap), 40, PANEL, height)
        axes.set_title(title, size=canvas.NORMAL, loc="left", pad=5)
        places = _scale(axes, values, log)
        if by_row:
            _strips(axes, runs, places, values == 0)
            known = ~np.isnan(places)
            named = zip(runs.study.runs.names[known], values[known], strict=True)
            texts = [f"{name}: {canvas.number(value)}" for name, value in named]
            points = np.column_stack([places, runs.sets.codes])[known]
            picture.spots.append(Spots(axes, points, texts))
        else:
            _histogram(axes, places, log)
    if by_row:
        canvas.name_rows(picture.axes[0], range(len(names)), names)
        keys = [
            (dot(BLUE), "Test run"),
            (dot(MUTED), "Control"),
            (dot(RED, 4, marker="x", mew=1), "None seen"),
        ]
        present = [True, runs.study.runs.is_control.any(), (runs.bait_value == 0).any()]
        picture.key(left - 4, 6, list(compress(keys, present)))
    else:
        picture.axes[0].set_ylabel("Runs")
    return picture


def _scale(axes: Axes, values: NDArray[Any], log: bool) -> NDArray[Any]:
    """Set the horizontal axis, and return where the values go on it."""
    known = values[~np.isnan(values)]
    if log:
        seen = known[known > 0] if known.any() else np.ones(1)
        low, high = 10 ** np.floor(np.log10(seen.min())), 10 ** np.ceil(np.log10(seen.max() * 1.01))
        margin = (high / low) ** 0.06
        none = low / margin**3 if (known == 0).any() else low
        axes.set(xscale="log", xlim=(none / margin, high * margin))
        ticks = LogLocator(numticks=5).tick_values(low, high)
        axes.set_xticks(ticks[(ticks > low * 0.99) & (ticks < high * 1.01)])
        values = np.where(values == 0, none, values)
    else:
        low, high = known.min(initial=0), known.max(initial=1)
        axes.set_xlim(low - 0.04 * (high - low), high + 0.05 * (high - low))
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], integer=high > 5))
    canvas.plain_ticks(axes.xaxis)
    return values


def _strips(axes: Axes, runs: Quality, places: NDArray[Any], is_none: NDArray[np.bool_]) -> None:
    rows, is_control = runs.sets.codes, runs.study.runs.is_control
    axes.set(ylim=(len(runs.sets.names) - 0.3, -0.7), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    rules = [[(x, row) for x in axes.get_xlim()] for row in range(len(runs.sets.names))]
    canvas.strokes(axes, rules, color=canvas.FAINT, lw=0.6, zorder=0)
    for colour, kind in ((BLUE, ~is_control & ~is_none), (MUTED, is_control & ~is_none)):
        axes.plot(places[kind], rows[kind], "o", ms=4.4, mew=0, color=colour, alpha=0.7)
    axes.plot(places[is_none], rows[is_none], "x", ms=4, mew=1, color=RED)


def _histogram(axes: Axes, places: NDArray[Any], log: bool) -> None:
    edges = (np.geomspace if log else np.linspace)(*axes.get_xlim(), 36)
    axes.stairs(np.histogram(places[~np.isnan(places)], edges)[0], edges, fill=True, color=BLUE)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    canvas.plain_ticks(axes.yaxis)


@styled
def run_map(study: Study | Quality) -> Picture:
    """How alike the runs are, background aside, with each bait's replicates side by side.

    A swapped run is pale inside its bait's box and dark beside another's. Suspects are marked.
    """
    runs = Quality.of(study)
    return map_with_swaps(runs, find_swaps(runs))


@styled
def map_with_swaps(quality: Quality, swaps: list[Swap]) -> Picture:
    runs = quality.by_condition
    blocks, note = _mapped(runs, swaps)
    order = np.concatenate(blocks)
    sizes = np.array([len(block) for block in blocks])
    starts = np.cumsum(sizes) - sizes
    pitch = float(np.clip(430 / len(order), 6.5 / sizes.min(), 16))
    side = pitch * len(order)
    names = [short(runs.sets.names[runs.sets.codes[block[0]]]) for block in blocks]
    size = min(SMALL, pitch * sizes.min() - 0.5)
    margin = canvas.widest(names, size) + 16

    picture = Picture.sized(margin + side + 76, margin + max(side, 90) + 8, note)
    axes = picture.panel(margin, margin, side, side)
    likeness = runs.similarity(order, order)
    np.fill_diagonal(likeness, np.nan)
    colours = canvas.BLUES.with_extremes(bad=canvas.FAINT)
    image = axes.imshow(likeness, colours, vmin=0, vmax=1, interpolation="none", aspect="auto")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=canvas.GREY)
    boxes = [Rectangle((start - 0.5,) * 2, n, n) for start, n in zip(starts, sizes, strict=True)]
    axes.add_collection(
        PatchCollection(boxes, facecolors="none", edgecolors=ORANGE, linewidths=0.8)
    )
    canvas.name_rows(axes, starts + (sizes - 1) / 2, names, size=size)
    canvas.name_columns(axes, starts + (sizes - 1) / 2, names, size=size)
    suspects = [run for swap in swaps if swap.mutual for run in (swap.run, swap.other)]
    marked = np.flatnonzero(np.isin(order, suspects))
    axes.plot(marked, marked, "X", ms=max(min(pitch, 9), 6), color=RED, mec="white", mew=0.4)

    bar = picture.panel(margin + side + 12, margin + 12, 7, 60)
    picture.colorbar(image, bar, ticks=[0, 0.5, 1], format="{x:g}").outline.set_linewidth(0.4)
    bar.set_title("Similarity", size=SMALL, loc="left")
    if len(marked):
        picture.key(
            margin + side + 8, margin + 82, [(dot(RED, 6, marker="X"), "Swapped?")], handlelength=1
        )
    return picture


def _mapped(runs: Quality, swaps: list[Swap]) -> tuple[list[NDArray[np.intp]], str]:
    """The runs to show, bait by bait: suspects first, then controls and baits with replicates."""
    total, codes = len(runs.study.runs), runs.sets.codes
    sizes, sets = np.bincount(codes), members_of(runs.sets)
    room = MOST_MAPPED if sizes.min() > 1 else MOST_MAPPED * 2 // 3
    if total <= room:
        return sets, ""
    suspects = [run for swap in swaps for run in (swap.run, swap.other)]
    first = np.isin(np.arange(len(sizes)), codes[suspects])
    is_control = np.bincount(codes, runs.study.runs.is_control) > 0
    share = max(room // len(sizes), 12)
    is_control &= np.cumsum(is_control) <= FEW_CONTROLS
    ranked = np.lexsort((-sizes, ~is_control, ~first))
    kept = ranked[np.cumsum(np.minimum(sizes[ranked], share)) <= room]
    blocks = [
        members[np.argsort(~np.isin(members, suspects), kind="stable")[:share]]
        for members in (sets[sample] for sample in np.sort(kept))
    ]
    shown = sum(map(len, blocks))
    return (
        blocks,
        f"{shown} of {total:,} runs: suspects, controls and the baits with the most replicates.",
    )
