"""Values run by run, coloured by bait and kind of control: of all proteins, or of a few preys."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import protein_labels
from baitprey.analysis.checks.likeness import principal_components
from baitprey.analysis.checks.quality import CONTROLS, Quality
from baitprey.model import selection
from baitprey.model.arrays import Floats, Labels, as_names, listed
from baitprey.model.study import Study
from baitprey.plots import canvas
from baitprey.plots.canvas import BLUE, INK, PALETTE, Picture, dot, short, short_runs, styled
from baitprey.plots.cloud import label_points
from baitprey.runtime.errors import BaitpreyError, whole_number

MOST_PREYS, MOST_COLUMNS = 24, 30
PAGE, HEIGHT = 640.0, 104.0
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


@styled
def profile(
    study: Study | Quality, preys: str | Iterable[str], *, baits: Iterable[str] | None = None
) -> Picture:
    """A prey's value in every run, over the conditions or else the baits.

    Args:
        study: The runs.
        preys: Genes or protein ids, up to 24.
        baits: The baits to show; by default those with the most of these preys.

    Returns:
        The figure, with a panel for each prey. Lines join each bait's means over the conditions.

    >>> import baitprey as bp
    >>> figure = bp.plots.profile(bp.simulate(baits=2, conditions=["DMSO", "drug"]), "CX1C")
    """
    quality = Quality.of(study).by_condition
    proteins, runs = quality.study.proteins, quality.study.runs
    found = (selection.named_proteins(proteins, name).nonzero()[0] for name in listed(preys))
    chosen = np.array(list(dict.fromkeys(p for some in found for p in some.tolist())), np.intp)
    if not 0 < len(chosen) <= MOST_PREYS:
        raise BaitpreyError(f"Name between 1 and {MOST_PREYS} preys, not {len(chosen)}.")
    values, ids = quality.dense(quality.evened, chosen), proteins.ids[chosen]
    tests, note = _tests(quality, values, baits)
    lines, columns = [Kind("Test runs", BLUE, False, tests)], quality.sets
    if runs.has_conditions:
        own = zip(sorted(set(runs.baits[tests])), PALETTE, strict=False)
        lines = [
            Kind(bait, colour, False, tests[runs.baits[tests] == bait]) for bait, colour in own
        ]
        places = np.array([quality.conditions.index(name) for name in runs.conditions])
        columns = Labels(places, as_names(name or "No condition" for name in quality.conditions))
    if len(controls := quality.controls_of(tests)):
        lines.append(Kind(CONTROLS, NEUTRALS[1], True, controls))
    shown = np.concatenate([line.runs for line in lines])
    used, column = np.unique(columns.codes[shown], return_inverse=True)
    names = [short(name) for name in columns.names[used]]

    width = float(np.clip(len(names) * (4 + 7 * len(lines)), 160, 480))
    is_upright = canvas.widest(names) + 4 > width / len(names)
    step = width + 50, HEIGHT + 30 + (canvas.widest(names) if is_upright else 10)
    across = int(np.clip(PAGE // step[0], 1, len(chosen)))
    size = 12 + across * step[0], 4 + -(-len(chosen) // across) * step[1]
    note += "Each dot is a run, at an even depth."
    picture = Picture.keyed(*size, [line.key() for line in lines], note)
    for at, gene in enumerate(
        protein_labels(Labels.of(proteins.genes[chosen]), Labels.of(ids)).texts()
    ):
        axes = picture.panel(52 + at % across * step[0], 20 + at // across * step[1], width, HEIGHT)
        axes.set_title(short(gene), size=9, weight="bold", loc="left", pad=4)
        axes.set_ylabel(canvas.VALUE_TITLES[quality.study.quantity] * (at % across == 0))
        axes.set_xlim(-0.5, len(names) - 0.5)
        axes.set_xticks(range(len(names)), names, rotation=90 * is_upright)
        points = _panel(axes, quality.study, lines, column, values[shown, at])
        picture.point_out(axes, points, runs.names[shown], [ids[at]] * len(shown))
    return picture


def _tests(
    quality: Quality, values: Floats, baits: Iterable[str] | None
) -> tuple[NDArray[np.intp], str]:
    """The runs of the named baits, or else of the richest, with a note if some are left out."""
    runs, note = quality.study.runs, ""
    most = len(PALETTE) if runs.has_conditions else MOST_COLUMNS
    if baits is None:
        share = (values / np.maximum(values.max(axis=0), 1e-300)).sum(axis=1)
        richest = np.argsort(-share, kind="stable")
        names = list(dict.fromkeys(runs.baits[richest[~runs.is_control[richest]]]))
        baits = names[:most]
        note = f"The {most} of {len(names):,} baits with the most. " * (len(names) > most)
    if len(baits := listed(baits)) > most:
        raise BaitpreyError(f"A profile of this study holds at most {most} baits. Choose fewer.")
    is_test = selection.named_runs(quality.study.replicates, bait=baits)["bait"] & ~runs.is_control
    if not is_test.any():
        raise BaitpreyError("Name a bait that is no control. Its controls are shown beside it.")
    return np.flatnonzero(is_test), note


def _panel(
    axes: Axes, study: Study, lines: list[Kind], column: NDArray[np.intp], values: Floats
) -> Floats:
    """Draw one prey, from the column and the value of each line's runs, and return their points."""
    if is_log := study.quantity != "counts":
        values = canvas.log_axis(axes.yaxis, values)
    else:
        axes.set_ylim(np.array([-0.05, 1.08]) * values.max(initial=1))
        canvas.round_ticks(axes.yaxis)
    lanes = len(lines) if study.runs.has_conditions else 1
    points = np.column_stack([column, values]).astype(float)
    parts = np.split(points, np.cumsum([len(line.runs) for line in lines]))
    for at, (line, own) in enumerate(zip(lines, parts, strict=False)):
        means, shift = [], 0.6 * ((at % lanes + 0.5) / lanes - 0.5)
        for x in np.unique(own[:, 0]):
            heights = own[together := own[:, 0] == x, 1]
            own[together, 0] += shift + np.linspace(-0.3, 0.3, len(heights) + 2)[1:-1] / lanes
            # On a logarithmic axis, the mean that the eye expects.
            means.append((x + shift, np.exp(np.log(heights).mean()) if is_log else heights.mean()))
        axes.plot(*own.T, "o", ms=3.4, alpha=0.85, **line.look)
        shape = "-" if study.runs.has_conditions else "_"
        axes.plot(*np.transpose(means), shape, color=line.colour, lw=1.1, ms=9)
    return points
