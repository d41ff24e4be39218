"""Evaluation curves: how many known pairs each ranking finds."""

from __future__ import annotations

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from baitprey.analysis.evaluation import EVALUATION
from baitprey.plots import canvas
from baitprey.plots.canvas import Picture, short, styled
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of
from baitprey.scores.results import Scores, load

LINE_COLOURS = (*canvas.PALETTE[:6], canvas.INK)
DASHES = ("-", "--", ":", "-.")


@styled
def evaluation(curves: Scores, *, support: int | None = None) -> Picture:
    """Known pairs among each ranking's best, and precision against recall.

    Args:
        curves: The table of `baitprey.evaluate` with ``top="curve"``, or its path.
        support: Count pairs known from so many sources; by default the fewest in the table.
    """
    table = load(curves, EVALUATION)
    if not len(table):
        raise BaitpreyError("The table of the evaluation has no rows.")
    levels = np.unique(table.numbers("Support")).tolist()
    if support is not None and support not in levels:
        raise BaitpreyError(f"support must be one of {some_of(map(canvas.number, levels), 10)}.")
    table = table.take(table.numbers("Support") == (support or levels[0]))
    rankings = table.distinct("Ranking")
    codes = list(dict.fromkeys(rankings.codes.tolist()))
    names = [short(name, 32) for name in rankings.names[codes]]
    note = f"Pairs known from at least {support} sources." if (support or 1) > 1 else ""
    picture = Picture.sized(500 + canvas.widest(names), max(210, 11 * len(names) + 20), note)
    found, trade = picture.panel(48, 12, 180, 164), picture.panel(276, 12, 180, 164)
    keys: list[tuple[Line2D, str]] = []
    looks = cycle((colour, dash) for dash in DASHES for colour in LINE_COLOURS)
    for code, name, (colour, dash) in zip(codes, names, looks, strict=False):
        curve = table.take(rankings.codes == code)
        curve = curve.take(np.argsort(curve.numbers("Top")))
        look: dict[str, Any] = {
            "color": colour,
            "ls": dash,
            "lw": 1.3,
            "marker": "o" * (len(curve) == 1),
        }
        look["clip_on"] = False
        keys.append((found.plot(curve.numbers("Top"), curve.numbers("Known"), **look)[0], name))
        trade.plot(curve.numbers("Recall"), curve.numbers("Precision"), **look)
    found.set(xlabel="Best pairs", ylabel="Known pairs among them", xscale="log", ylim=(0, None))
    trade.set(xlabel="Recall", ylabel="Precision", xlim=(0, None), ylim=(0, 1.02))
    for axis in (found.yaxis, trade.xaxis, trade.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    for axis in (found.xaxis, found.yaxis, trade.xaxis, trade.yaxis):
        axis.grid()
        canvas.plain_ticks(axis)
    picture.key(468, 12, keys, ncols=1, handletextpad=0.6)
    return picture
