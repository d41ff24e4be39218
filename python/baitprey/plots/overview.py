"""All runs at a glance: their principal components, and the spread of their values."""

from __future__ import annotations

import numpy as np

from baitprey.analysis.checks.likeness import principal_components
from baitprey.analysis.checks.quality import Quality
from baitprey.model.arrays import Floats
from baitprey.model.study import Study
from baitprey.plots import canvas
from baitprey.plots.canvas import INK, Picture, Spots, dot, short, short_runs, styled
from baitprey.plots.kinds import kinds_of
from baitprey.plots.labels import label_points
from baitprey.runtime.errors import whole_number

MARKERS = "os^DvPX*"
MOST_NAMED = 100
MOST_BOXES = 1000
FEW_RUNS = 24
MOST_JOINED = 12
SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)


@styled
def pca(study: Study | Quality, *, labels: int = 40) -> Picture:
    """The runs on their first two principal components, with replicates joined.

    Args:
        labels: How many names to give, room permitting. Runs far from their replicates come first;
            then, among more than 24 runs, a name stands for a whole set of replicates.
    """
    runs = Quality.of(study).by_condition
    names, conditions = runs.study.runs.names, runs.study.runs.conditions
    places, shares, proteins = principal_components(runs)
    if len(names) < 3 or proteins < 2:
        return canvas.message("Principal components need three runs, and two proteins that vary.")
    kinds = kinds_of(runs)
    shapes = dict(zip(runs.conditions, MARKERS, strict=False))
    shapes = shapes if 1 < len(runs.conditions) <= len(MARKERS) else {}
    keys = [kind.key for kind in kinds]
    keys += [(dot(INK, marker=m), short(name or "No condition")) for name, m in shapes.items()]

    note = f"On the {proteins:,} proteins that vary most, as logarithms at an even depth."
    width = 470 + canvas.widest(name for _, name in keys) + 30
    picture = Picture.sized(width, 364, note)
    axes = picture.panel(44, 10, 416, 320)
    low, high = places.min(axis=0), places.max(axis=0)
    margin = np.maximum(high - low, 1) * [0.14, 0.08]
    axes.set(xlim=(low[0] - margin[0], high[0] + margin[0]), xlabel=f"PC 1 ({shares[0]:.0%})")
    axes.set(ylim=(low[1] - margin[1], high[1] + margin[1]), ylabel=f"PC 2 ({shares[1]:.0%})")
    sets = runs.sets.codes
    sizes = np.bincount(sets)
    centres = np.column_stack([np.bincount(sets, side) / sizes for side in places.T])
    size = 4.6 if len(names) <= 3 * MOST_NAMED else 2.8
    markers = np.array([shapes.get(condition, "o") for condition in conditions])
    for kind in kinds:
        joined = kind.runs[np.isin(sizes[sets[kind.runs]], range(2, MOST_JOINED + 1))]
        spokes = np.stack([places[joined], centres[sets[joined]]], axis=1)
        canvas.strokes(axes, spokes, color=kind.colour, lw=0.5, alpha=0.35, zorder=1)
        for marker in np.unique(markers[kind.runs]):
            chosen = kind.runs[markers[kind.runs] == marker]
            axes.plot(*places[chosen].T, marker, ms=size, alpha=0.85, **kind.look)
    picture.key(470, 12, keys, ncols=1, labelspacing=0.6)
    points, texts = _worth_naming(runs, places, centres)
    label_points(axes, np.vstack([points, places]), texts, whole_number("labels", labels, least=0))
    picture.spots.append(Spots(axes, places, _described(runs)))
    return picture


def _worth_naming(runs: Quality, places: Floats, centres: Floats) -> tuple[Floats, list[str]]:
    names, sets = short_runs(runs.study.runs.names.tolist()), runs.sets
    astray = np.linalg.norm(places - centres[sets.codes], axis=1)
    order = np.argsort(-astray, kind="stable")
    if len(names) <= FEW_RUNS:
        return places[order], [names[run] for run in order]
    typical = np.median(astray[astray > 0]) if astray.any() else 0
    strays = order[:5][astray[order[:5]] > max(3 * typical, 0.1 * np.ptp(places[:, 0]))]
    # A set goes by the run nearest to its centre. Those at the edge are the most telling.
    central = np.zeros(len(sets.names), np.intp)
    central[sets.codes[order]] = order
    outward = np.argsort(-np.linalg.norm(centres, axis=1), kind="stable")
    texts = [*(names[run] for run in strays), *sets.names[outward]]
    return places[np.append(strays, central[outward])], texts


def _described(runs: Quality) -> list[str]:
    pairs = zip(runs.study.runs.names, runs.sets.texts(), strict=True)
    return [run if run == name else f"{run} · {name}" for run, name in pairs]


@styled
def distributions(study: Study | Quality) -> Picture:
    """The spread of each run's values as they were measured: median, quartiles, 5% and 95%.

    Past 100 runs they go unnamed and in order of their median, and past 1,000 evenly sampled.
    """
    runs = Quality.of(study).by_condition
    quantiles, total = runs.quantiles(SHARES), len(runs.study.runs)
    if np.isnan(quantiles).all():
        return canvas.message("No run has a value.")
    is_named = total <= MOST_NAMED
    order = np.lexsort((quantiles[:, 3], quantiles[:, 2], runs.study.runs.is_control))
    order = np.argsort(runs.sets.codes, kind="stable") if is_named else order
    order = order[np.unique(np.linspace(0, total - 1, MOST_BOXES).round().astype(np.intp))]
    place = np.full(total, -1)
    place[order] = np.arange(len(order))
    names = short_runs(runs.study.runs.names[order].tolist()) if is_named else []
    width = float(np.clip(14 * len(order), 120, max(520, 7.6 * len(names))))
    kinds = kinds_of(runs)
    keys = [kind.key for kind in kinds]

    sample = f"{len(order):,} of {total:,} runs, evenly sampled. " * (len(order) < total)
    note = f"{sample}Median, quartiles, 5% and 95% of the proteins that a run saw."
    height = 176 + (canvas.widest(names) if is_named else 14)
    picture = Picture.sized(width + 86 + canvas.widest(name for _, name in keys), height, note)
    axes = picture.panel(48, 10, width, 154)
    limits = np.nanmin(quantiles) / 1.4, np.nanmax(quantiles) * 1.4
    axes.set(yscale="log", ylim=limits, xlim=(-0.8, len(order) - 0.2), xticks=[])
    axes.set_ylabel("Spectral count" if runs.study.quantity == "counts" else "Intensity")
    axes.grid(axis="y")
    canvas.log_ticks(axes.yaxis)
    box = width / len(order) * (0.66 if is_named else 1)
    for kind in kinds:
        shown = kind.runs[place[kind.runs] >= 0]
        for ends, thick, alpha in (([0, 4], min(box, 0.7), 0.6), ([1, 3], min(box, 10), 0.75)):
            lines = np.stack([np.repeat(place[shown, None], 2, 1), quantiles[shown][:, ends]], 2)
            canvas.strokes(axes, lines, color=kind.colour, lw=thick, alpha=alpha)
    medians = np.column_stack([place[order], quantiles[order, 2]])
    axes.plot(*medians.T, "_", ms=float(np.clip(box, 1, 10)), mew=1.2, color=INK)
    canvas.name_columns(axes, range(len(names)), names, below=True)
    if not is_named:
        axes.set_xlabel("Runs, by their median")
    picture.key(width + 56, 12, [(dot(k.colour, marker="s"), k.key[1]) for k in kinds], ncols=1)
    described = _described(runs)
    picture.spots.append(Spots(axes, medians, [described[run] for run in order]))
    return picture
