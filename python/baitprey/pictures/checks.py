"""Pictures of the checks: of the runs, of mock baits, and of rankings against known pairs."""

from itertools import cycle, product

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.checks import mock_baits as mocks
from baitprey.analysis.checks.quality import Quality
from baitprey.analysis.checks.swaps import find_swaps
from baitprey.analysis.evaluation import EVALUATION
from baitprey.model import Study
from baitprey.pictures import canvas
from baitprey.pictures.canvas import BLUE, FAINT, ORANGE, RED, WHITE, Axis, Look, Picture
from baitprey.pictures.lettering import NORMAL, SMALL, number, short
from baitprey.pictures.overview import MOST_NAMED, columns
from baitprey.runtime import BaitpreyError, some_of
from baitprey.scores.results import Scores, load

MOST_MAPPED, FEW_CONTROLS = 160, 4
PITCH, PANEL, BINS = 10.0, 100.0, 35


def quality(study: Study) -> Picture:
    """Each run's depth, bait and agreement with its replicates.

    Args:
        study: The runs.

    Returns:
        The figure, with a row for each bait and a dot for each run. Past 100 rows, histograms.

    >>> import baitprey as bp
    >>> figure = bp.plots.quality(bp.simulate(baits=2))
    """
    runs = Quality.of(study)
    unit = "spectra" if runs.study.quantity == "counts" else "intensity"
    measures = [
        ("Proteins seen", runs.proteins.astype(float), False),
        ("Depth of the background", runs.depths, False),
        (f"Total {unit}", runs.total, True),
        (f"The bait's own {unit}", runs.bait_value, True),
        ("Correlation with a replicate", runs.agreement, False),
    ]
    measures = [measure for measure in measures if not np.isnan(measure[1]).all()]
    names, is_control = runs.sets.names, runs.study.runs.is_control
    kinds = [("Test run", BLUE, ~is_control), ("Control", canvas.MUTED, is_control)]
    kinds = [kind for kind in (*kinds, ("Failed", RED, runs.has_failed)) if kind[2].any()]
    picture, by_row = Picture(), len(names) <= MOST_NAMED
    for at, (title, values, is_log) in enumerate(measures):
        low, high = np.nanmin(values, initial=0), np.nanmax(values, initial=1)
        margin = 0.05 * (high - low)
        x = Axis.log(values, most=3) if is_log else Axis.linear(low - margin, high + margin, most=4)
        points = np.column_stack([x.shown(values), runs.sets.codes])
        if by_row:
            y = Axis(len(names) - 0.3, -0.7)
            panel = picture.panel(at * (PANEL + 16), 0, PANEL, PITCH * len(names) + 4, x, y)
            panel.rule(Look(FAINT), ys=range(len(names)))
            for _, colour, own in kinds:
                panel.draw(points[own & ~np.isnan(values)], Look(colour, 4.4, "o", alpha=0.8))
            named = zip(runs.study.runs.names, map(number, values), strict=True)
            panel.point_out(points, map(": ".join, named))
        else:
            edges = (np.geomspace if is_log else np.linspace)(x.low, x.high, 2 * BINS + 1)
            tops = np.column_stack([edges[1::2], np.histogram(points[:, 0], edges[::2])[0]])
            y = Axis.linear(0, max(1.05 * tops[:, 1].max(), 5), "Runs" * (at == 0))
            panel = picture.panel(at * (PANEL + 32), 0, PANEL, PANEL, x, y)
            panel.draw(np.stack([tops * [1, 0], tops], axis=1), Look(BLUE, PANEL / BINS))
        panel.write(panel.left, -5, title, size=NORMAL)
    if not by_row:
        return picture.noted(f"All {len(is_control):,} runs, as there are too many baits to list.")
    picture.panels[0].name_rows(names)
    picture.key([(Look(colour, 5, "o"), name) for name, colour, _ in kinds], -4, -32, 3 * PANEL)
    return picture


def run_map(study: Study) -> Picture:
    """How alike the runs are, which exposes a swap.

    Args:
        study: The runs.

    Returns:
        The figure. A swapped run is pale inside its bait's box, and dark beside another's.

    >>> import baitprey as bp
    >>> figure = bp.plots.run_map(bp.simulate(baits=2))
    """
    runs = Quality.of(study)
    swaps = find_swaps(runs)
    blocks = _mapped(runs, [run for swap in swaps for run in (swap.run, swap.other)])
    order, sizes = np.concatenate(blocks), np.array([len(block) for block in blocks])
    pitch = float(np.clip(430 / len(order), 6.5 / sizes.min(), 16))
    side, size = pitch * len(order), min(SMALL, pitch * sizes.min() - 0.5)
    likeness = runs.similarity(order, order)
    np.fill_diagonal(likeness, np.nan)
    panel = (picture := Picture()).grid(0, side, side, *likeness.shape)
    panel.pixels = canvas.shaded(canvas.BLUES, likeness, FAINT)
    starts, square = np.cumsum(sizes) - sizes - 0.5, [[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]]
    panel.draw(starts[:, None, None] + np.multiply.outer(sizes, square), Look(ORANGE, 0.8))
    for name in (panel.name_rows, panel.name_columns):
        name(runs.sets[order[np.cumsum(sizes) - 1]].texts(), starts + sizes / 2, size)
    left = picture.colour_bar(0, canvas.BLUES, "Similarity", {0: "0", 1: "1"})
    suspects = [run for swap in swaps if swap.mutual for run in swap.runs]
    if len(marked := np.flatnonzero(np.isin(order, suspects))):
        cross = Look(RED, max(min(pitch, 9), 6), "X", WHITE, 0.4)
        panel.draw(np.column_stack([marked, marked]), cross)
        picture.key([(cross, "Swapped?")], left, 40)
    total = len(runs.proteins)
    note = f"{len(order)} of {total:,} runs: suspects, controls and baits with many replicates."
    return picture.noted(note * (len(order) < total))


def _mapped(runs: Quality, suspects: list[int]) -> list[NDArray[np.intp]]:
    """The runs to show, bait by bait: suspects first, then controls and baits with replicates."""
    codes, sizes, sets = runs.sets.codes, np.bincount(runs.sets.codes), runs.sets.members()
    room = MOST_MAPPED if sizes.min() > 1 else MOST_MAPPED * 2 // 3
    if len(codes) <= room:
        return sets
    is_control = np.bincount(codes, runs.study.runs.is_control) > 0
    share = max(room // len(sets), 12)
    is_control &= np.cumsum(is_control) <= FEW_CONTROLS
    ranked = np.lexsort((-sizes, ~is_control, ~np.isin(range(len(sets)), codes[suspects])))
    kept = np.sort(ranked[np.cumsum(np.minimum(sizes[ranked], share)) <= room])
    return [
        sets[at][np.argsort(~np.isin(sets[at], suspects), kind="stable")[:share]] for at in kept
    ]


def mock_baits(hits: Scores) -> Picture:
    """The hits of real baits, and of controls scored as a bait.

    Args:
        hits: The table of `baitprey.mock_baits`, its path, or a study to make it from.

    Returns:
        The figure, with a bar for each bait in falling order.

    >>> import baitprey as bp
    >>> figure = bp.plots.mock_baits(bp.simulate(baits=2))
    """
    hits = mocks.mock_baits.table(hits) if isinstance(hits, Study) else hits
    table = load(hits, mocks.MOCK_BAITS)
    table = table.take(np.argsort(-table.numbers("Hits"), kind="stable"))
    tops = np.column_stack([np.arange(len(table)), table.numbers("Hits")])
    is_mock = table.numbers("IsMock").astype(bool)
    names = list(table.labels("Bait").texts()) if len(table) <= MOST_NAMED else []
    y = Axis.linear(0, 1.05 * tops[:, 1].max(initial=5), "Hits")
    picture, panel, pitch = columns(len(table), names, "Baits", y)
    for colour, own in ((BLUE, tops[~is_mock]), (ORANGE, tops[is_mock])):
        panel.draw(np.stack([own * [1, 0], own], axis=1), Look(colour, pitch))
    # A mock bait without hits has no bar to show.
    panel.draw(tops[is_mock], mock := Look(ORANGE, 4.5, "D", WHITE, 0.5))
    if is_mock.any():
        picture.key([(Look(BLUE, 5, "s"), "Real bait"), (mock, "Controls as a bait")])
    return picture


def evaluation(curves: Scores, *, support: int | None = None) -> Picture:
    """The known pairs among each ranking's best, and precision against recall.

    Args:
        curves: The table of `baitprey.evaluate` with ``top="curve"``, or its path.
        support: Count pairs known from so many sources; by default the fewest in the table.

    Returns:
        The figure, with a line for each ranking in both panels.

    >>> import baitprey as bp
    >>> study = bp.simulate(baits=4, proteins=60)
    >>> curves = bp.evaluate(bp.pe(study), bp.planted_complexes(study), top="curve")
    >>> figure = bp.plots.evaluation(curves)
    """
    table = load(curves, EVALUATION)
    if not len(table):
        raise BaitpreyError("The table of the evaluation has no rows.")
    levels = np.unique(table.numbers("Support")).tolist()
    if support is not None and support not in levels:
        raise BaitpreyError(f"support must be one of {some_of(map(number, levels), 10)}.")
    table = table.take(table.numbers("Support") == (support or levels[0]))
    rankings = table.labels("Ranking").texts()
    colours = *canvas.PALETTE[:6], canvas.INK
    styles = zip(dict.fromkeys(rankings), cycle(product(canvas.DASHES, colours)))
    looks = {name: Look(colour, 1.3, dashes) for name, (dashes, colour) in styles}
    top, known, recall, precision = map(table.numbers, ("Top", "Known", "Recall", "Precision"))
    picture, most = Picture(), 1.05 * known.max(initial=1)
    found = Axis.log(top, "Best pairs"), Axis.linear(0, most, "Known pairs among them")
    trade = Axis.linear(0, 1.05 * recall.max() or 1, "Recall"), Axis.linear(0, 1.02, "Precision")
    for left, (x, y), values in ((0, found, (top, known)), (228, trade, (recall, precision))):
        panel = picture.panel(left, 0, 180, 164, x, y)
        for name, look in looks.items():
            curve = np.column_stack(values)[rankings == name][np.argsort(top[rankings == name])]
            panel.draw(*([curve], look) if len(curve) > 1 else (curve, Look(look.colour, 5, "o")))
    picture.key([(look, short(name, 32)) for name, look in looks.items()])
    return picture.noted(f"Pairs known from at least {support} sources." * ((support or 1) > 1))
