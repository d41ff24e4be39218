"""The hits of real baits beside those of mock baits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from baitprey.analysis.checks.mock_baits import MOCK_BAITS
from baitprey.analysis.checks.mock_baits import mock_baits as check_mock_baits
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.plots import canvas
from baitprey.plots.canvas import BLUE, ORANGE, Picture, dot, short, styled
from baitprey.scores.results import load

if TYPE_CHECKING:
    import pandas as pd

MOST_NAMED = 90


@styled
def mock_baits(hits: Study | Table | pd.DataFrame) -> Picture:
    """The hits of each bait, real and mock, in falling order.

    Args:
        hits: The table of `baitprey.mock_baits`, or a study to make it from.
    """
    table = load(check_mock_baits.table(hits) if isinstance(hits, Study) else hits, MOCK_BAITS)
    table = table.take(np.argsort(-table.numbers("Hits"), kind="stable"))
    counts, is_mock = table.numbers("Hits"), table.numbers("IsMock").astype(bool)
    places = np.arange(len(table)) + 1
    named = len(table) <= MOST_NAMED
    names = [short(name) for name in table.distinct("Bait").texts()] if named else []
    width = float(np.clip(14 * len(table), 150, max(480, 7.6 * len(names))))
    picture = Picture.sized(width + 56, 170 + (canvas.widest(names) if named else 26))
    axes = picture.panel(44, 24, width, 134)
    if named:
        axes.bar(places, counts, 0.72, color=np.where(is_mock, ORANGE, BLUE).tolist())
        axes.set_xticks([])
        canvas.name_columns(axes, places, names, below=True)
    else:
        steps = np.flatnonzero(np.diff(counts, prepend=-1))
        axes.stairs(counts[steps], np.append(steps, len(counts)) + 0.5, fill=True, color=BLUE)
        axes.set_xlabel("Baits, by their number of hits")
        canvas.plain_ticks(axes.xaxis)
    # A mock bait without hits has no bar to show.
    look: dict[str, Any] = {
        "color": ORANGE,
        "mec": "white",
        "mew": 0.5,
        "clip_on": False,
        "zorder": 3,
    }
    axes.plot(places[is_mock], counts[is_mock], "D", ms=4.5, **look)
    axes.set(xlim=(0.3, len(table) + 0.7), ylim=(0, counts.max(initial=1) * 1.05), ylabel="Hits")
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    axes.grid(axis="y")
    if is_mock.any():
        keys = [
            (dot(BLUE, marker="s"), "Real bait"),
            (dot(ORANGE, 4.5, marker="D"), "Controls as a bait"),
        ]
        picture.key(40, 6, keys)
    return picture
