"""All runs at a glance, coloured by bait and kind of control: their components and their values."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from baitprey.analysis.checks.likeness import principal_components
from baitprey.analysis.checks.quality import CONTROLS, Quality
from baitprey.model.arrays import Floats
from baitprey.model.study import Study
from baitprey.plots import canvas
from baitprey.plots.canvas import INK, PALETTE, Picture, dot, short, short_runs, styled
from baitprey.plots.cloud import label_points
from baitprey.runtime.errors import whole_number

NEUTRALS = ("#3b4652", "#98a2ac", "#a58860", "#8f86b3")
MARKERS = "os^DvPX*"
FEW_RUNS, MOST_NAMED, MOST_BOXES, MOST_JOINED = 24, 100, 1000, 12


class Kind(NamedTuple):
    """Runs that look alike. Controls are hollow."""

    name: str
    colour: str
    is_control: bool
    runs: NDArray[np.intp]

    @property
    def look(self) -> dict[str, Any]:
        return {"mec": self.colour, "mew": 0.9, "mfc": "white" if self.is_control else self.colour}

    def key(self, is_filled: bool = False) -> tuple[Line2D, str]:
        is_unsaid = self.is_control and not re.search("(?i)control|ctrl", self.name)
        mark = dot(self.colour, marker="s") if is_filled else dot(self.colour, 4.4, **self.look)
        return mark, short(self.name) + " (control)" * is_unsaid


def kinds_of(quality: Quality) -> list[Kind]:
    """Each bait and each kind of control, where they are few enough to tell apart."""
    kinds: list[Kind] = []
    for is_control, together in ((False, "Baits"), (True, CONTROLS)):
        colours = (*NEUTRALS * is_control, *PALETTE[len(kinds) :])
        runs = np.flatnonzero(quality.study.runs.is_control == is_control)
        names = quality.kinds[runs]
        if len(set(names)) > len(colours):
            names[:] = together
        for name, colour in zip(sorted(set(names)), colours, strict=False):
            kinds.append(Kind(name, colour, is_control, runs[names == name]))
    return kinds


@styled
def pca(study: Study | Quality, *, labels: int = 40) -> Picture:
    """The runs on their first two principal components.

    Args:
        study: The runs.
        labels: How many names to give, room permitting. Runs far from their replicates come first;
            then, among more than 24 runs, a name stands for a whole set of replicates.

    Returns:
        The figure, in which lines join replicates.

    >>> import baitprey as bp
    >>> figure = bp.plots.pca(bp.simulate(baits=2), labels=5)
    """
    runs = Quality.of(study).by_condition
    places, shares, proteins = principal_components(runs)
    if len(places) < 3 or proteins < 2:
        return canvas.message("Principal components need three runs, and two proteins that vary.")
    kinds, shapes = kinds_of(runs), dict(zip(runs.conditions, MARKERS, strict=False))
    shapes = shapes if 1 < len(runs.conditions) <= len(MARKERS) else {}
    keys = [kind.key() for kind in kinds]
    keys += [(dot(INK, marker=m), short(name or "No condition")) for name, m in shapes.items()]
    note = f"On the {proteins:,} proteins that vary most, as logarithms at an even depth."
    picture = Picture.keyed(410, 314, keys, note)
    axes = picture.panel(44, 10, 356, 270)
    margin = np.maximum(np.ptp(places, axis=0), 1) * [0.14, 0.08]
    across, up = zip(places.min(axis=0) - margin, places.max(axis=0) + margin, strict=True)
    axes.set(
        xlim=across, xlabel=f"PC 1 ({shares[0]:.0%})", ylim=up, ylabel=f"PC 2 ({shares[1]:.0%})"
    )
    sets, sizes = runs.sets.codes, np.bincount(runs.sets.codes)
    centres = np.column_stack([np.bincount(sets, side) / sizes for side in places.T])
    size = 4.6 if len(places) <= 3 * MOST_NAMED else 2.8
    markers = np.array([shapes.get(condition, "o") for condition in runs.study.runs.conditions])
    for kind in kinds:
        joined = kind.runs[np.isin(sizes[sets[kind.runs]], range(2, MOST_JOINED + 1))]
        spokes = np.stack([places[joined], centres[sets[joined]]], axis=1)
        canvas.strokes(axes, spokes, color=kind.colour, lw=0.5, alpha=0.35, zorder=1)
        for marker in np.unique(markers[kind.runs]):
            chosen = kind.runs[markers[kind.runs] == marker]
            axes.plot(*places[chosen].T, marker, ms=size, alpha=0.85, **kind.look)
    points, texts = _worth_naming(runs, places, centres)
    label_points(axes, np.vstack([points, places]), texts, whole_number("labels", labels, least=0))
    picture.point_out(axes, places, _described(runs))
    return picture


def _worth_naming(runs: Quality, places: Floats, centres: Floats) -> tuple[Floats, list[str]]:
    names, sets = short_runs(runs.study.runs.names.tolist()), runs.sets
    astray = np.linalg.norm(places - centres[sets.codes], axis=1)
    order = np.argsort(-astray, kind="stable")
    if len(names) <= FEW_RUNS:
        return places[order], [names[run] for run in order]
    typical = np.median(astray[astray > 0]) if astray.any() else 0
    strays = order[:5][astray[order[:5]] > max(3 * typical, 0.1 * np.ptp(places[:, 0]))]
    # The sets at the edge are the most telling.
    outward = np.argsort(-np.linalg.norm(centres, axis=1), kind="stable")
    texts = [*(names[run] for run in strays), *sets.names[outward]]
    return np.vstack([places[strays], centres[outward]]), texts


def _described(runs: Quality) -> NDArray[Any]:
    names, sets = runs.study.runs.names, runs.sets.texts()
    return np.where(names == sets, names, names + " · " + sets)


@styled
def distributions(study: Study | Quality) -> Picture:
    """The spread of each run's values, as they were measured.

    Args:
        study: The runs. Past 100 they go unnamed and by their median, and past 1,000 are sampled.

    Returns:
        The figure, with each run's median, quartiles, 5% and 95%.

    >>> import baitprey as bp
    >>> figure = bp.plots.distributions(bp.simulate(baits=2, quantity="intensities"))
    """
    runs = Quality.of(study).by_condition
    quantiles, total = runs.quantiles((0.05, 0.25, 0.5, 0.75, 0.95)), len(runs.study.runs)
    if np.isnan(quantiles).all():
        return canvas.message("No run has a value.")
    is_named, kinds = total <= MOST_NAMED, kinds_of(runs)
    order = np.lexsort([runs.sets.codes] if is_named else quantiles.T[[3, 2]])
    order = order[np.unique(np.linspace(0, total - 1, MOST_BOXES).round().astype(np.intp))]
    names = short_runs(runs.study.runs.names[order].tolist()) if is_named else []
    note = f"{len(order):,} of {total:,} runs, evenly sampled. " * (len(order) < total)
    note += "Median, quartiles, 5% and 95% of the proteins that a run saw."
    keys = [kind.key(is_filled=True) for kind in kinds]
    picture, axes, pitch = canvas.columns(len(order), names, "Runs, by their median", keys, note)
    axes.set(yscale="log", ylim=(np.nanmin(quantiles) / 1.4, np.nanmax(quantiles) * 1.4))
    axes.set_ylabel(canvas.VALUE_TITLES[runs.study.quantity])
    canvas.log_ticks(axes.yaxis)
    points = np.stack(np.broadcast_arrays(np.arange(len(order))[:, None], quantiles[order]), axis=2)
    for kind in kinds:
        own = points[np.isin(order, kind.runs)]
        canvas.strokes(axes, own[:, [0, 4]], color=kind.colour, lw=min(pitch, 0.7), alpha=0.6)
        canvas.strokes(axes, own[:, [1, 3]], color=kind.colour, lw=pitch, alpha=0.75)
    axes.plot(*points[:, 2].T, "_", ms=max(pitch, 1), mew=1.2, color=INK)
    picture.point_out(axes, points[:, 2], _described(runs)[order])
    return picture
