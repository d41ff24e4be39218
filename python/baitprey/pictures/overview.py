"""Values run by run, coloured by bait and kind of control: of all proteins, or of a few preys."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import protein_labels
from baitprey.analysis.checks.quality import CONTROLS, Quality, principal_components
from baitprey.model import Floats, Labels, Study, as_names, selection
from baitprey.model.arrays import listed
from baitprey.pictures.canvas import BLUE, FAINT, INK, PALETTE, WHITE, Axis, Look, Panel, Picture
from baitprey.pictures.cloud import label_points
from baitprey.pictures.lettering import VALUE_TITLES, short, short_runs, text_width
from baitprey.runtime import BaitpreyError, whole_number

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

    def look(self, size: float = 4.4, shape: str = "o") -> Look:
        return Look(WHITE if self.is_control else self.colour, size, shape, self.colour, alpha=0.85)

    def key(self, is_filled: bool = False) -> tuple[Look, str]:
        is_unsaid = self.is_control and not re.search("(?i)control|ctrl", self.name)
        look = Look(self.colour, 5, "s") if is_filled else self.look()
        return look, short(self.name) + " (control)" * is_unsaid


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


def columns(count: int, names: Sequence[str], noun: str, y: Axis) -> tuple[Picture, Panel, float]:
    """A picture of so many columns, with their names or else one title, and a bar's width in it."""
    width = float(np.clip(14 * count, 120, max(480, 7.6 * len(names))))
    x = Axis(-0.8, count - 0.2, "" if names else f"{noun} ({count:,})", {})
    panel = (picture := Picture()).panel(0, 0, width, 154, x, y)
    panel.rule(Look(FAINT), ys=y.ticks or ())
    panel.name_columns(names, below=True)
    return picture, panel, min(width / max(count, 1) * (0.66 if names else 1), 10)


def pca(study: Study, *, labels: int = 40) -> Picture:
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
    runs = Quality.of(study)
    places, shares, proteins = principal_components(runs)
    if len(places) < 3 or proteins < 2:
        return Picture.saying("Principal components need three runs, and two proteins that vary.")
    kinds, shapes = kinds_of(runs), dict(zip(runs.conditions, MARKERS, strict=False))
    shapes = shapes if 1 < len(runs.conditions) <= len(MARKERS) else {}
    margin = np.maximum(np.ptp(places, axis=0), 1) * [0.14, 0.08]
    low, high = places.min(axis=0) - margin, places.max(axis=0) + margin
    x, y = (Axis.linear(low[n], high[n], f"PC {n + 1} ({shares[n]:.0%})", 8) for n in (0, 1))
    panel = (picture := Picture()).panel(0, 0, 356, 270, x, y)
    sets, sizes = runs.sets.codes, np.bincount(runs.sets.codes)
    centres = np.column_stack([np.bincount(sets, side) / sizes for side in places.T])
    size = 4.6 if len(places) <= 3 * MOST_NAMED else 2.8
    markers = np.array([shapes.get(condition, "o") for condition in runs.study.runs.conditions])
    for kind in kinds:
        joined = kind.runs[np.isin(sizes[sets[kind.runs]], range(2, MOST_JOINED + 1))]
        spokes = np.stack([places[joined], centres[sets[joined]]], axis=1)
        panel.draw(spokes, Look(kind.colour, 0.5, alpha=0.35))
        for marker in np.unique(markers[kind.runs]):
            panel.draw(places[kind.runs[markers[kind.runs] == marker]], kind.look(size, marker))
    points, texts = _worth_naming(runs, places, centres)
    most = whole_number("labels", labels, least=0)
    label_points(picture, np.vstack([points, places]), texts, most)
    panel.point_out(places, _described(runs))
    keys = [(Look(INK, 5, shape), short(name or "No condition")) for name, shape in shapes.items()]
    picture.key([kind.key() for kind in kinds] + keys)
    return picture.noted(f"On the {proteins:,} proteins that vary most, as logs at an even depth.")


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


def distributions(study: Study) -> Picture:
    """The spread of each run's values, as they were measured.

    Args:
        study: The runs. Past 100 they go unnamed and by their median, and past 1,000 are sampled.

    Returns:
        The figure, with each run's median, quartiles, 5% and 95%.

    >>> import baitprey as bp
    >>> figure = bp.plots.distributions(bp.simulate(baits=2, quantity="intensities"))
    """
    runs = Quality.of(study)
    quantiles, total = runs.quantiles((0.05, 0.25, 0.5, 0.75, 0.95)), len(runs.study.runs)
    if np.isnan(quantiles).all():
        return Picture.saying("No run has a value.")
    is_named, kinds = total <= MOST_NAMED, kinds_of(runs)
    order = np.lexsort([runs.sets.codes] if is_named else quantiles.T[[3, 2]])
    order = order[np.unique(np.linspace(0, total - 1, MOST_BOXES).round().astype(np.intp))]
    names = short_runs(runs.study.runs.names[order].tolist()) if is_named else []
    note = f"{len(order):,} of {total:,} runs, evenly sampled. " * (len(order) < total)
    note += "Median, quartiles, 5% and 95% of the proteins that a run saw."
    y = Axis.log(quantiles, VALUE_TITLES[study.quantity])
    picture, panel, pitch = columns(len(order), names, "Runs, by their median", y)
    points = np.stack(np.broadcast_arrays(np.arange(len(order))[:, None], quantiles[order]), axis=2)
    for kind in kinds:
        own = points[np.isin(order, kind.runs) & (runs.proteins[order] > 0)]
        panel.draw(own[:, [0, 4]], Look(kind.colour, min(pitch, 0.7), alpha=0.6))
        panel.draw(own[:, [1, 3]], Look(kind.colour, pitch, alpha=0.75))
        panel.draw(own[:, [2]] + [(-0.35, 0), (0.35, 0)], Look(INK, 1.2))
    panel.point_out(points[:, 2], _described(runs)[order])
    picture.key([kind.key(is_filled=True) for kind in kinds])
    return picture.noted(note)


def profile(
    study: Study, preys: str | Iterable[str], *, baits: Iterable[str] | None = None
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
    quality = Quality.of(study)
    proteins, runs = quality.study.proteins, quality.study.runs
    found = (selection.named_proteins(proteins, name).nonzero()[0] for name in listed(preys))
    chosen = np.array(list(dict.fromkeys(p for some in found for p in some.tolist())), np.intp)
    if not 0 < len(chosen) <= MOST_PREYS:
        raise BaitpreyError(f"Name between 1 and {MOST_PREYS} preys, not {len(chosen)}.")
    values, ids = quality.evened(chosen), proteins.ids[chosen]
    tests, note = _tests(quality, values, baits)
    lines, sets = [Kind("Test runs", BLUE, False, tests)], quality.sets
    if runs.has_conditions:
        own = zip(sorted(set(runs.baits[tests])), PALETTE, strict=False)
        lines = [
            Kind(bait, colour, False, tests[runs.baits[tests] == bait]) for bait, colour in own
        ]
        places = np.array([quality.conditions.index(name) for name in runs.conditions])
        sets = Labels(places, as_names(name or "No condition" for name in quality.conditions))
    if len(controls := quality.controls_of(tests)):
        lines.append(Kind(CONTROLS, NEUTRALS[1], True, controls))
    shown = np.concatenate([line.runs for line in lines])
    used, column = np.unique(sets.codes[shown], return_inverse=True)
    names = [short(name) for name in sets.names[used]]

    width = float(np.clip(len(names) * (4 + 7 * len(lines)), 160, 480))
    widest, picture = max(map(text_width, names)), Picture()
    is_upright = widest + 4 > width / len(names)
    x = Axis(-0.5, len(names) - 0.5, "", {} if is_upright else dict(enumerate(names)))
    step = np.array([width + 50, HEIGHT + 30 + (widest if is_upright else 10)])
    genes = protein_labels(proteins[chosen])
    for at, (gene, own) in enumerate(zip(genes, values[shown].T, strict=True)):
        top, left = step[::-1] * divmod(at, max(PAGE // step[0], 1))
        title, most = VALUE_TITLES[study.quantity] * (not left), own.max(initial=5)
        is_counts = study.quantity == "counts"
        y = Axis.linear(-0.05 * most, 1.08 * most, title) if is_counts else Axis.log(own, title)
        panel = picture.panel(left, top, width, HEIGHT, x, y)
        panel.write(left, top - 4, short(gene), size=9, is_bold=True)
        panel.name_columns(names * is_upright, below=True)
        points = np.column_stack([column, y.shown(own)])
        _draw_runs(panel, lines, points, runs.has_conditions)
        panel.point_out(points, runs.names[shown], [ids[at]] * len(shown))
    picture.key([line.key() for line in lines])
    return picture.noted(note + "Each dot is a run, at an even depth.")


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


def _draw_runs(panel: Panel, lines: list[Kind], points: Floats, is_joined: bool) -> None:
    """Spread the points of each line's runs in their columns, and draw them with their means."""
    lanes, is_log = len(lines) if is_joined else 1, panel.y.is_log
    parts = np.split(points, np.cumsum([len(line.runs) for line in lines]))
    for at, (line, own) in enumerate(zip(lines, parts, strict=False)):
        means, shift = [], 0.6 * ((at % lanes + 0.5) / lanes - 0.5)
        for x in np.unique(own[:, 0]):
            heights = own[together := own[:, 0] == x, 1]
            own[together, 0] += shift + np.linspace(-0.3, 0.3, len(heights) + 2)[1:-1] / lanes
            # On a logarithmic axis, the mean that the eye expects.
            means.append((x + shift, np.exp(np.log(heights).mean()) if is_log else heights.mean()))
        panel.draw(own, line.look(3.4))
        dashes = np.array(means)[:, None] + [(-0.25, 0), (0.25, 0)]
        panel.draw([means] if is_joined else dashes, Look(line.colour, 1.1))
