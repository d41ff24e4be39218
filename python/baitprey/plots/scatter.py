"""One bait's preys, by fold change and confidence; and two baits' preys against each other."""

from __future__ import annotations

from itertools import compress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator
from numpy.typing import NDArray

from baitprey.analysis.interactions import Interactions
from baitprey.plots import canvas
from baitprey.plots.canvas import BLUE, GREY, INK, MUTED, ORANGE, SKY, Picture, short, styled
from baitprey.plots.labels import label_above, label_points
from baitprey.runtime.errors import BaitpreyError, whole_number
from baitprey.runtime.wording import some_of
from baitprey.scores.results import Scores

LABELS = 25
MOST_SLANTED, LONGEST_SLANTED = 40, 14
SPOT = 0.8
AMOUNT_TITLES = {
    "counts": "Mean spectral count",
    "intensities": "Mean intensity",
    "share": "Share of the run",
}


@styled
def bait(
    scores: Scores | Interactions,
    name: str | None = None,
    *,
    score: str | None = None,
    threshold: float | None = None,
    labels: int = LABELS,
) -> Figure:
    """Fold change against confidence for the preys of one bait, with its best hits named.

    Args:
        scores: A bait–prey table, its path, or a study, which is scored first.
        name: The bait. It may be left out where there is only one.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column; its usual one by default, such as BFDR ≤ 0.01.
        labels: How many hits to name, room permitting.
    """
    found = Interactions.of(scores, score, threshold)
    if name is None and len(found.bait.names) != 1:
        raise BaitpreyError(f"Name one of the baits: {some_of(found.bait.names, 10)}.")
    [code] = found.find_baits(found.bait.names[0] if name is None else name)
    rows = found.best_first(np.flatnonzero(found.bait.codes == code))
    fold, confidence = found.fold_change[rows], found.table.numbers(found.confidence.name)[rows]
    shown = (fold > 0) & np.isfinite(fold) & np.isfinite(confidence)
    rows, points = rows[shown], np.column_stack([fold, confidence])[shown]
    hit, near, own = found.is_hit[rows], found.is_near_miss[rows], found.is_bait[rows]

    most = whole_number("labels", labels, least=0)
    named = np.flatnonzero(hit)
    names = found.prey[rows[named]].texts().tolist()
    # The hits of a probability crowd along its top, so their names go above the axes.
    is_probability = found.confidence.unit == "probability"

    picture = Picture.sized(430, 340)
    slanted = [short(name, LONGEST_SLANTED) for name in names[: min(most, MOST_SLANTED)]]
    room = 24 + 0.87 * canvas.widest(slanted) if is_probability and slanted else 0
    axes = picture.panel(46, 44 + room, 346, 262 - room)
    _title(picture, short(found.bait.names[code], 50))
    axes.set(xlabel=f"Fold change over {found.baseline}", ylabel=found.confidence.name)
    axes.set(xscale="log", xlim=_log_limits(np.append(points[:, 0], [0.8, 5])))
    _log_ticks(axes.xaxis)
    axes.axvline(1, color=canvas.FAINT, lw=0.8, zorder=0)
    _confidence_axis(axes, found, points[:, 1])
    keys = [
        _points(axes, points[hit], BLUE, f"{found.cutoff} ({found.hits_per_bait[code]:,})"),
        _points(axes, points[near], SKY, f"{found.cutoff.lenient}", size=3.8),
        _points(axes, points[~(hit | near | own)], GREY, "Other preys", size=2.6),
        _points(axes, points[own], ORANGE, "The bait itself, never a hit", marker="D"),
    ]
    picture.key(7, 23, list(compress(keys, [True, near.any(), True, own.any()])))
    if is_probability:
        label_above(axes, points[named[: len(slanted)]], slanted)
    else:
        label_points(axes, points[named], names, most)
    return picture


def _confidence_axis(axes: Axes, found: Interactions, values: NDArray[Any]) -> None:
    cutoff = found.cutoff
    if cutoff.column == found.confidence.name:
        axes.axhline(cutoff.value, color=MUTED, lw=0.6, ls=(0, (4, 3)), zorder=0)
        values = np.append(values, cutoff.value)
    low, high = values.min(initial=0), values.max(initial=1)
    if found.confidence.unit == "probability":
        axes.set_ylim(-0.04, 1.04)
    elif low == 0:
        axes.set_yscale("symlog", linthresh=0.1, linscale=0.5)
        axes.set_ylim(-0.012, high * 2.5)
    else:
        axes.set_ylim(low - 0.04 * (high - low), high + 0.12 * (high - low))
    canvas.plain_ticks(axes.yaxis)


@styled
def compare(
    scores: Scores | Interactions,
    first: str,
    second: str,
    *,
    score: str | None = None,
    threshold: float | None = None,
    labels: int = LABELS,
) -> Figure:
    """Each prey's amount with one bait against its amount with another.

    The hits that differ most are named. The other arguments are those of `bait`.
    """
    found = Interactions.of(scores, score, threshold)
    if first == second:
        raise BaitpreyError(f"Name two different baits to compare, not {first!r} twice.")
    amounts, hits = np.zeros((len(found.prey.names), 2)), np.zeros((len(found.prey.names), 2), bool)
    own = np.zeros(len(amounts), bool)
    for side, code in enumerate(found.find_baits([first, second])):
        rows = np.flatnonzero(found.bait.codes == code)
        preys = found.prey.codes[rows]
        amounts[preys, side], hits[preys, side] = found.amount[rows], found.is_hit[rows]
        own[preys] |= found.is_bait[rows]
    seen = np.flatnonzero(amounts.any(axis=1))
    amounts, hits, own = amounts[seen], hits[seen] & ~own[seen, None], own[seen]
    least = amounts[amounts > 0].min() if len(seen) else 1.0
    points = np.where(amounts > 0, amounts, least / 3)

    picture = Picture.sized(400, 412)
    axes = picture.panel(50, 42, 336, 336)
    _title(picture, f"{short(first)} against {short(second)}")
    title = AMOUNT_TITLES.get(found.amount_field.unit, found.amount_field.name)
    axes.set(xlabel=f"{title}, {short(first)}", ylabel=f"{title}, {short(second)}")
    _square_axes(axes, least, points.max(initial=least * 10))
    a, b = hits.T
    keys = [
        _points(axes, points[a & ~b], BLUE, short(first, 14)),
        _points(axes, points[b & ~a], ORANGE, short(second, 14), marker="s", size=4.2),
        _points(axes, points[a & b], INK, "Both", marker="^", size=5.2),
        _points(axes, points[~(a | b | own)], GREY, "Neither", size=2.6),
    ]
    picture.key(0, 24, [(Line2D([], [], ls=""), f"{found.cutoff} with:"), *keys])
    _points(axes, points[own], canvas.RED, "", marker="D")
    contrast = np.abs(np.log(points[:, 0] / points[:, 1])) + 0.25 * np.log(points.max(axis=1))
    named = np.lexsort((-contrast, ~own))
    named = named[(a | b | own)[named]]
    names = [f"{found.prey.names[seen[i]]}{' (bait)' if own[i] else ''}" for i in named]
    label_points(axes, points[named], names, whole_number("labels", labels, least=0))
    return picture


def _square_axes(axes: Axes, least: float, most: float) -> None:
    """Equal logarithmic axes, with a lane of their own for preys that were not seen."""
    limits = least / 4.5, most * 2
    axes.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
    axes.plot(limits, limits, color=GREY, lw=0.6, zorder=0)
    for axis, lane in ((axes.xaxis, axes.axvspan), (axes.yaxis, axes.axhspan)):
        _log_ticks(axis)
        ticks = [tick for tick in axis.get_ticklocs() if least * 0.99 <= tick <= limits[1]]
        axis.set_ticks([least / 3, *ticks], ["none", *map(canvas.number, ticks)])
        lane(limits[0], least / 2, color="#f4f6f8", lw=0, zorder=-1)


def _title(picture: Picture, text: str) -> None:
    across, down = picture.extent
    picture.text(12 / across, 1 - 15 / down, text, size=10, weight="bold")


def _points(
    axes: Axes, points: NDArray[Any], colour: str, label: str, size: float = 4.8, marker: str = "o"
) -> tuple[Line2D, str]:
    """Draw points, the larger kinds on top, and return their entry for a legend.

    Of those that fall on one spot only one is drawn, which keeps files small and editors quick.
    """
    spots = np.round(axes.transData.transform(points) * 72 / axes.figure.dpi / SPOT)
    points = points[np.unique(spots, axis=0, return_index=True)[1]]
    [line] = axes.plot(*points.T, marker, ms=size, mew=0, color=colour, alpha=0.85, zorder=size)
    return line, label


def _log_limits(values: NDArray[Any]) -> tuple[float, float]:
    low, high = values.min(), values.max()
    return low / (high / low) ** 0.04, high * (high / low) ** 0.1


def _log_ticks(axis: Any) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,), numticks=12))
    canvas.plain_ticks(axis)
