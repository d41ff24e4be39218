"""The dot plot, by the conventions of ProHits-viz (Knight et al., Nat Methods 14:645, 2017).

Baits are columns and preys are rows. The fill is a prey's amount beyond its mean in the controls,
the diameter is that amount relative to the prey's largest, and the edge is the confidence.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator
from numpy.typing import NDArray

from baitprey.analysis.interactions import HIT, NEAR, Interactions
from baitprey.plots import canvas
from baitprey.plots.canvas import BLUES, INK, SMALL, Picture, Spots, dot, short, styled
from baitprey.plots.ordering import canberra, clustered
from baitprey.runtime.errors import BaitpreyError, whole_number
from baitprey.scores.results import Scores

PITCH = 11.0
DIAMETER = 9.0
COUNT_CAP = 50.0
MOST_BAITS, MOST_PREYS = 40, 80
LIMIT = 600
MOST_EXACT, STEPS = 10_000, 18
EDGES = np.array(["#071b3a", "#2f86cf", "#b9d9f2"])
KEY_WIDTH, KEY_HEIGHT = 118, 178


@styled
def dots(
    scores: Scores | Interactions,
    *,
    baits: Iterable[str] | None = None,
    preys: Iterable[str] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    most_baits: int = MOST_BAITS,
    most_preys: int = MOST_PREYS,
    cap: float | None = None,
) -> Figure:
    """The dot plot of the preys that are a hit of at least one bait.

    Args:
        scores: A bait–prey table, its path, or a study, which is scored first.
        baits: The columns, in order. By default those with the most hits, clustered.
        preys: The rows, by gene and in order. By default each bait's best hits, clustered.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column; its usual one by default, such as BFDR ≤ 0.01.
        most_baits: How many baits to choose at most.
        most_preys: How many preys to choose at most.
        cap: The amount that gets the darkest fill: 50 for counts, else the largest.
    """
    found = Interactions.of(scores, score, threshold)
    if cap is not None and not 0 < cap < np.inf:
        raise BaitpreyError(f"cap must be a number above 0, not {cap}.")
    most_baits, most_preys = (
        whole_number("most_baits", most_baits),
        whole_number("most_preys", most_preys),
    )
    columns = found.richest_baits(most_baits) if baits is None else found.find_baits(baits)
    confident = list(dict.fromkeys(found.prey.codes[found.hits_in_turns(columns)].tolist()))
    rows = np.array(sorted(confident[:most_preys]), np.intp)
    notes = []
    if baits is None and len(columns) < len(found.bait.names):
        notes.append(f"The {len(columns)} of {len(found.bait.names):,} baits with the most hits.")
    if preys is not None:
        rows = found.find_preys(preys)
    elif len(rows) < len(confident):
        notes.append(f"Each bait's best hits: {len(rows)} of {len(confident):,} confident preys.")
    if not len(rows) or not len(columns):
        return canvas.message(f"No prey has {found.cutoff}.")
    if max(len(rows), len(columns)) > LIMIT:
        raise BaitpreyError(
            f"A dot plot holds at most {LIMIT} baits and {LIMIT} preys. Choose fewer."
        )
    amounts, levels = _grid(found, rows, columns)
    down = clustered(canberra(amounts)).order if preys is None else np.arange(len(rows))
    across = clustered(canberra(amounts.T)).order if baits is None else np.arange(len(columns))
    order = np.ix_(down, across)
    return _draw(
        found, amounts[order], levels[order], rows[down], columns[across], cap, " ".join(notes)
    )


def _grid(
    found: Interactions, preys: NDArray[Any], baits: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Preys × baits: the amounts, and the confidence from 0 (a hit) to 2."""
    row_of, column_of = np.full(len(found.prey.names), -1), np.full(len(found.bait.names), -1)
    row_of[preys], column_of[baits] = np.arange(len(preys)), np.arange(len(baits))
    row, column = row_of[found.prey.codes], column_of[found.bait.codes]
    # A bait's own protein would dwarf its amounts as a prey of the others.
    cells = np.flatnonzero((row >= 0) & (column >= 0) & ~found.is_bait)
    amounts, levels = np.zeros((len(preys), len(baits))), np.full((len(preys), len(baits)), 2)
    where = row[cells], column[cells]
    amounts[where] = np.maximum(found.amount[cells] - found.background[cells], 0)
    levels[where] = HIT - found.tiers[cells]
    return amounts, levels


def _draw(
    found: Interactions,
    amounts: NDArray[np.float64],
    levels: NDArray[np.intp],
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    cap: float | None,
    note: str,
) -> Picture:
    names = found.prey.names[rows], found.bait.names[columns]
    preys, baits = ([short(name) for name in side] for side in names)
    left, top = canvas.widest(preys) + 12, canvas.widest(baits) + 12
    width, height = PITCH * len(baits), PITCH * len(preys)
    picture = Picture.sized(left + width + KEY_WIDTH, top + max(height, KEY_HEIGHT) + 6, note)
    axes = picture.panel(left, top, width, height)
    axes.set(xlim=(-0.5, len(baits) - 0.5), ylim=(len(preys) - 0.5, -0.5), xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=canvas.GREY)
    canvas.name_rows(axes, range(len(preys)), preys)
    canvas.name_columns(axes, range(len(baits)), baits)
    across = [[(-0.5, y), (len(baits) - 0.5, y)] for y in range(len(preys))]
    down = [[(x, -0.5), (x, len(preys) - 0.5)] for x in range(len(baits))]
    canvas.strokes(axes, across + down, color="#f0f3f5", lw=0.5, zorder=0)

    row, column = amounts.nonzero()
    values = amounts[row, column]
    scale = ScalarMappable(_fill_scale(found, values, cap), BLUES)
    diameters = DIAMETER * values / amounts.max(axis=1)[row]
    if len(row) > MOST_EXACT:
        _crowd(
            axes, np.column_stack([column, row]), diameters, scale.norm(values), levels[row, column]
        )
    else:
        edges = EDGES[levels[row, column]].tolist()
        axes.scatter(column, row, diameters**2, scale.to_rgba(values), edgecolors=edges, lw=1)
        texts = [f"{names[0][r]} with {names[1][c]}" for r, c in zip(row, column, strict=True)]
        ids = found.preys.ids[rows[row]].tolist()
        picture.spots.append(Spots(axes, np.column_stack([column, row]), texts, ids))
    _keys(picture, found, scale, left + width + 14, top)
    return picture


def _crowd(
    axes: Axes, points: NDArray[Any], diameters: NDArray[Any], fills: Any, levels: NDArray[np.intp]
) -> None:
    """With sizes and fills in steps, since equal markers are drawn many times faster."""
    steps = np.round(STEPS * np.clip([diameters / DIAMETER, fills], 0, 1)).astype(np.intp)
    shape = STEPS + 1, STEPS + 1, len(EDGES)
    looks = np.ravel_multi_index((*steps, levels), shape)
    for look in np.unique(looks):
        size, fill, level = np.unravel_index(look, shape)
        marks = {
            "ms": DIAMETER * max(size, 0.2) / STEPS,
            "mfc": BLUES(fill / STEPS),
            "mec": EDGES[level],
        }
        axes.add_line(Line2D(*points[looks == look].T, ls="", marker="o", mew=1, **marks))


def _fill_scale(found: Interactions, values: NDArray[np.float64], cap: float | None) -> Normalize:
    if found.holds_counts or not len(values):
        return Normalize(0, cap or COUNT_CAP)
    # Intensities span orders of magnitude.
    top = cap or values.max()
    return LogNorm(np.clip(values.min(), top / 1e4, top / 10), top, clip=True)


def _keys(
    picture: Picture, found: Interactions, scale: ScalarMappable, left: float, top: float
) -> None:
    bar = picture.panel(left, top + 22, 84, 7)
    picture.colorbar(scale, bar, orientation="horizontal").outline.set_linewidth(0.4)
    title = canvas.AMOUNT_TITLES.get(found.amount_field.unit, found.amount_field.name)
    bar.set_title(
        title + "\nabove background" * bool(found.field("background", "controls")),
        size=SMALL,
        loc="left",
        pad=4,
    )
    if isinstance(scale.norm, LogNorm):
        bar.xaxis.set_major_locator(LogLocator(numticks=4))
        canvas.plain_ticks(bar.xaxis)
    else:
        cap = scale.get_clim()[1]
        bar.set_xticks([0, cap / 2, cap], ["0", canvas.number(cap / 2), f"≥{canvas.number(cap)}"])
    sizes = [(dot(INK, DIAMETER * share), f"{share:.0%}") for share in (1, 0.5, 0.25)]
    picture.key(left, top + 58, sizes, ncols=1, title="Of the prey's largest", labelspacing=0.7)
    steps = [found.tier_names[HIT], found.tier_names[NEAR], "Less confident"]
    rings = [
        (dot("white", 8, mec=edge, mew=1.2), step)
        for edge, step in zip(EDGES, steps, strict=True)
        if step
    ]
    picture.key(left, top + 124, rings, ncols=1, title="Confidence", labelspacing=0.7)
