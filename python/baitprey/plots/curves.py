"""How well a scoring does: the hits of mock baits, and the known pairs along a ranking."""

from __future__ import annotations

from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from baitprey.analysis.checks import mock_baits as mocks
from baitprey.analysis.evaluation import EVALUATION
from baitprey.model.study import Study
from baitprey.plots import canvas
from baitprey.plots.canvas import BLUE, ORANGE, Picture, dot, short, styled
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of
from baitprey.scores.results import Scores, load

MOST_NAMED = 90


@styled
def mock_baits(hits: Scores) -> Picture:
    """The hits of real baits, and of controls scored as a bait.

    Args:
        hits: The table of `baitprey.mock_baits`, its path, or a study to make it from.

    Returns:
        The figure, with a bar for each bait in falling order.

    >>> import baitprey as bp
    >>> figure = bp.plots.mock_baits(bp.simulate(baits=2))
    """
    table = load(
        mocks.mock_baits.table(hits) if isinstance(hits, Study) else hits, mocks.MOCK_BAITS
    )
    table = table.take(np.argsort(-table.numbers("Hits"), kind="stable"))
    tops = np.column_stack([np.arange(len(table)), table.numbers("Hits")])
    is_mock = table.numbers("IsMock").astype(bool)
    names = list(table.labels("Bait").texts()) if len(table) <= MOST_NAMED else []
    keys = [(dot(BLUE, marker="s"), "Real bait"), (dot(ORANGE, marker="D"), "Controls as a bait")]
    picture, axes, pitch = canvas.columns(len(table), names, "Baits", keys * bool(is_mock.any()))
    for colour, own in ((BLUE, tops[~is_mock]), (ORANGE, tops[is_mock])):
        canvas.strokes(axes, np.stack([own * [1, 0], own], axis=1), color=colour, lw=pitch)
    # A mock bait without hits has no bar to show.
    axes.plot(*tops[is_mock].T, "D", ms=4.5, color=ORANGE, mec="white", mew=0.5, clip_on=False)
    axes.set(ylim=(0, tops[:, 1].max(initial=1) * 1.05), ylabel="Hits")
    canvas.round_ticks(axes.yaxis, integer=True)
    return picture


@styled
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
        raise BaitpreyError(f"support must be one of {some_of(map(canvas.number, levels), 10)}.")
    table = table.take(table.numbers("Support") == (support or levels[0]))
    rankings = table.labels("Ranking").texts()
    styles = cycle(product(("-", "--", ":", "-."), (*canvas.PALETTE[:6], canvas.INK)))
    looks: dict[str, dict[str, Any]] = {
        name: {"color": colour, "ls": dash, "lw": 1.3, "clip_on": False}
        for name, (dash, colour) in zip(dict.fromkeys(rankings), styles, strict=False)
    }
    keys = [(Line2D([], [], **look), short(name, 32)) for name, look in looks.items()]
    note = f"Pairs known from at least {support} sources." if (support or 1) > 1 else ""
    picture = Picture.keyed(468, 210, keys, note)
    found, trade = picture.panel(48, 12, 180, 164), picture.panel(276, 12, 180, 164)
    for name, look in looks.items():
        curve = table.take(rankings == name)
        curve = curve.take(np.argsort(curve.numbers("Top")))
        look["marker"] = "o" * (len(curve) == 1)
        found.plot(curve.numbers("Top"), curve.numbers("Known"), **look)
        trade.plot(curve.numbers("Recall"), curve.numbers("Precision"), **look)
    found.set(xlabel="Best pairs", ylabel="Known pairs among them", xscale="log", ylim=(0, None))
    trade.set(xlabel="Recall", ylabel="Precision", xlim=(0, None), ylim=(0, 1.02))
    canvas.log_ticks(found.xaxis)
    for axis in (found.yaxis, trade.xaxis, trade.yaxis):
        canvas.round_ticks(axis)
    return picture
