"""A prey's value in every run, over the conditions or over the baits."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from baitprey.analysis.checks.quality import CONTROLS, Quality
from baitprey.model import selection
from baitprey.model.arrays import Floats, listed
from baitprey.model.study import Study
from baitprey.plots import canvas
from baitprey.plots.canvas import BLUE, PALETTE, Picture, Spots, short, styled
from baitprey.plots.kinds import NEUTRALS, Kind
from baitprey.runtime.errors import BaitpreyError

MOST_PREYS, MOST_COLUMNS = 24, 30
FEW_LINES = 6
PAGE, HEIGHT = 640.0, 104.0


class _Layout(NamedTuple):
    columns: list[str]
    column: NDArray[np.intp]
    """Of each run."""
    lines: list[Kind]
    note: str


@styled
def profile(
    study: Study | Quality, preys: str | Iterable[str], *, baits: Iterable[str] | None = None
) -> Picture:
    """A panel for each prey, with its value in each run at an even depth.

    With conditions, a line for each bait and one for the controls joins their means. Without, each
    bait and each kind of control has a column.

    Args:
        preys: Genes or protein ids, up to 24.
        baits: The baits to show; by default those with the most of these preys.
    """
    quality = Quality.of(study).by_condition
    proteins = quality.study.proteins
    found = (selection.named_proteins(proteins, name).nonzero()[0] for name in listed(preys))
    chosen = np.array(list(dict.fromkeys(p for some in found for p in some.tolist())), np.intp)
    if not 0 < len(chosen) <= MOST_PREYS:
        raise BaitpreyError(f"Name between 1 and {MOST_PREYS} preys, not {len(chosen)}.")
    values = quality.dense(quality.evened, chosen)
    layout = _layout(quality, values, baits)

    names = [short(name) for name in layout.columns]
    width = float(np.clip(len(names) * (4 + 7 * len(layout.lines)), 160, 480))
    is_upright = canvas.widest(names) + 4 > width / len(names)
    step = width + 50, HEIGHT + 30 + (canvas.widest(names) if is_upright else 10)
    across = int(np.clip(PAGE // step[0], 1, len(chosen)))
    keys = [line.key for line in layout.lines]
    size = 24 + across * step[0] + canvas.widest(name for _, name in keys) + 20
    picture = Picture.sized(size, 4 + -(-len(chosen) // across) * step[1], layout.note)
    genes = proteins.genes[chosen].tolist()
    for at, protein in enumerate(chosen):
        row, column = divmod(at, across)
        axes = picture.panel(52 + column * step[0], 20 + row * step[1], width, HEIGHT)
        detail = f" ({proteins.ids[protein]})" * (genes.count(genes[at]) > 1)
        axes.set_title(short(genes[at] + detail), size=9, weight="bold", loc="left", pad=4)
        if not column:
            axes.set_ylabel("Spectral count" if quality.study.quantity == "counts" else "Intensity")
        axes.set(xlim=(-0.5, len(names) - 0.5), xticks=[])
        if is_upright:
            canvas.name_columns(axes, range(len(names)), names, below=True)
        else:
            axes.set_xticks(range(len(names)), names)
        runs, points = _panel(axes, quality, layout, values[:, at])
        ids = [proteins.ids[protein]] * len(runs)
        picture.spots.append(Spots(axes, points, quality.study.runs.names[runs].tolist(), ids))
    picture.key(12 + across * step[0], 20, keys, ncols=1)
    return picture


def _layout(quality: Quality, values: Floats, baits: Iterable[str] | None) -> _Layout:
    runs, replicates = quality.study.runs, quality.study.replicates
    most = len(PALETTE) if runs.has_conditions else MOST_COLUMNS
    if baits is None:
        share = (values / np.maximum(values.max(axis=0), 1e-300)).sum(axis=1)
        richest = np.argsort(-share, kind="stable")
        names = list(dict.fromkeys(runs.baits[richest[~runs.is_control[richest]]]))
        baits = names if len(names) <= most else names[: FEW_LINES if runs.has_conditions else most]
        note = f"The {len(baits)} of {len(names):,} baits with the most. " * (len(names) > most)
    elif len(baits := listed(baits)) > most:
        raise BaitpreyError(f"A profile of this study holds at most {most} baits. Choose fewer.")
    else:
        note = ""
    is_test = selection.named_runs(replicates, bait=baits)["bait"] & ~runs.is_control
    tests = np.flatnonzero(is_test)
    if not len(tests):
        raise BaitpreyError("Name a bait that is no control. Its controls are shown beside it.")
    controls = quality.controls_of(tests)
    if runs.has_conditions:
        used = set(runs.conditions[np.append(tests, controls)])
        order = [name for name in quality.conditions if name in used]
        column = np.array([order.index(c) if c in used else -1 for c in runs.conditions], np.intp)
        columns = [name or "No condition" for name in order]
        lines = [
            Kind(name, colour, False, tests[runs.baits[tests] == name])
            for name, colour in zip(sorted(set(runs.baits[tests])), PALETTE, strict=False)
        ]
    else:
        sets = np.unique(quality.sets.codes[np.append(tests, controls)])
        column, columns = np.searchsorted(sets, quality.sets.codes), list(quality.sets.names[sets])
        lines = [Kind("Test runs", BLUE, False, tests)]
    lines += [Kind(CONTROLS, NEUTRALS[1], True, controls)] * bool(len(controls))
    return _Layout(columns, column, lines, f"{note}Each dot is a run, at an even depth.")


def _panel(
    axes: Axes, quality: Quality, layout: _Layout, values: Floats
) -> tuple[NDArray[np.intp], Floats]:
    """Draw one prey, and return the runs with their points."""
    runs = np.concatenate([line.runs for line in layout.lines])
    is_counts, has_conditions = (
        quality.study.quantity == "counts",
        quality.study.runs.has_conditions,
    )
    seen = values[runs][values[runs] > 0]
    if is_counts or not len(seen):
        axes.set_ylim(np.array([-0.05, 1.08]) * seen.max(initial=1))
        canvas.plain_ticks(axes.yaxis)
        none = 0.0
    else:
        none = canvas.log_axis_with_none(axes.yaxis, seen.min(), max(seen.max(), 4 * seen.min()))
    points = []
    for at, line in enumerate(layout.lines):
        column, heights = layout.column[line.runs], np.maximum(values[line.runs], none)
        shift = 0.6 * ((at + 0.5) / len(layout.lines) - 0.5) * has_conditions
        used, of_run = np.unique(column, return_inverse=True)
        spread = 0.4 / len(layout.lines) if has_conditions else 0.5
        x = column + shift + spread * _side_by_side(of_run)
        axes.plot(x, heights, "o", ms=3.4, alpha=0.85, **line.look)
        # On a logarithmic axis, the mean that the eye expects.
        scaled = np.log(heights) if none else heights
        means = np.bincount(of_run, scaled) / np.bincount(of_run)
        look: dict[str, Any] = (
            {"ls": "-", "lw": 1.1} if has_conditions else {"ls": "", "marker": "_"}
        )
        axes.plot(used + shift, np.exp(means) if none else means, color=line.colour, ms=9, **look)
        points.append(np.column_stack([x, heights]))
    return runs, np.vstack(points)


def _side_by_side(of_run: NDArray[np.intp]) -> Floats:
    """From -0.5 to 0.5 among the runs of one column."""
    sizes = np.bincount(of_run)
    rank = np.argsort(np.argsort(of_run, kind="stable")) - (np.cumsum(sizes) - sizes)[of_run]
    return np.asarray((rank + 0.5) / sizes[of_run] - 0.5)
