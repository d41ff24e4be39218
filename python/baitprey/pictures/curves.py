"""How well rankings do: the known pairs along each."""

from __future__ import annotations

from itertools import cycle, product

import numpy as np

from baitprey.analysis.evaluation import EVALUATION
from baitprey.pictures.canvas import DASHES, INK, PALETTE, Axis, Look, Picture
from baitprey.pictures.lettering import number, short
from baitprey.runtime import BaitpreyError, some_of
from baitprey.scores.results import Scores, load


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
    styles = zip(dict.fromkeys(rankings), cycle(product(DASHES, (*PALETTE[:6], INK))))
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
