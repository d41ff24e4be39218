"""A prey's value in every run, over the conditions or over the baits."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import protein_labels
from baitprey.analysis.checks.quality import CONTROLS, Quality
from baitprey.model import selection
from baitprey.model.arrays import Floats, Labels, as_names, listed
from baitprey.model.study import Study
from baitprey.plots import canvas
from baitprey.plots.canvas import BLUE, PALETTE, Picture, short, styled
from baitprey.plots.overview import NEUTRALS, Kind
from baitprey.runtime.errors import BaitpreyError

MOST_PREYS, MOST_COLUMNS = 24, 30
PAGE, HEIGHT = 640.0, 104.0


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
