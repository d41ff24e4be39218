"""Evaluation curves: how many known pairs each ranking finds."""

from __future__ import annotations

import os
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from baitprey.analysis.interactions import Scores, as_table, distinct
from baitprey.io.text.sheet import Sheet
from baitprey.model.table import Table
from baitprey.plots import canvas
from baitprey.plots.canvas import Picture, short, styled
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of

COLUMNS = ("Ranking", "Support", "Top", "Known", "Precision", "Recall")
LINE_COLOURS = (*canvas.PALETTE[:6], canvas.INK)
DASHES = ("-", "--", ":", "-.")
_WRONG_TABLE = f"This needs the table of baitprey evaluate, with rows of {', '.join(COLUMNS)}."


@styled
def evaluation(curves: Scores, *, support: int | None = None) -> Figure:
    """Known pairs among each ranking's best, and precision against recall.

    Args:
        curves: The table of `baitprey.evaluate` with ``top="curve"``, or its path.
        support: Count pairs known from so many sources; by default the fewest in the table.
    """
    table = _read(curves) if isinstance(curves, str | os.PathLike) else as_table(curves)
    if not set(COLUMNS) <= table.columns.keys() or not len(table):
        raise BaitpreyError(_WRONG_TABLE)
    levels = np.unique(table.numbers("Support")).tolist()
    if support is not None and support not in levels:
        raise BaitpreyError(f"support must be one of {some_of(map(canvas.number, levels), 10)}.")
    table = table.take(table.numbers("Support") == (support or levels[0]))
    rankings = distinct(table, "Ranking")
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


def _read(path: str | os.PathLike[str]) -> Table:
    sheet = Sheet.open(path)
    header = sheet.header_row([name.lower() for name in COLUMNS], least=len(COLUMNS))
    if header is None:
        raise BaitpreyError(f"{path}: {_WRONG_TABLE}")
    sheet.use_header(header)
    ranking, *numbers = (sheet.find([name.lower()]) or 0 for name in COLUMNS)
    rows = sheet.read([ranking], numbers)
    return Table(dict(zip(COLUMNS, [*rows.texts, *rows.numbers.T], strict=True)))
