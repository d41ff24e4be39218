"""The columns of SAINTexpress's table that the core does not give as they stand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats, Labels, as_names
from baitprey.model.lists import Lists
from baitprey.model.table import Column, Table
from baitprey.scores.preys.spokes import Spokes


def measured(
    spokes: Spokes,
    design: NDArray[np.intp],
    background: Floats,
    scale: tuple[float, float, float] | None,
    top_controls: int,
    hidden: NDArray[np.bool_] | None,
) -> tuple[Lists, NDArray[Any], Lists, Floats]:
    """Each pair's values, their sum, its values in the controls, and its background.

    Lists follow the `design`'s order of runs; sums keep the fit's, which ignores it. Intensities
    have a `scale`: the mean and sd of their logs, and the stand-in for a missing one. Classic
    mode shows them as e to the standardised log, and the `hidden` pairs as absent.
    """
    replicates = spokes.replicates[spokes.bait]
    values, controls = spokes.replicate_values(design), spokes.control_values(design)
    decimals = None
    if hidden is None:
        summed = spokes.replicate_values()
        if controls.shape[1] > top_controls:
            controls = np.sort(controls)[:, ::-1][:, :top_controls]
    else:
        summed = values = values * ~np.repeat(hidden, replicates)
    if scale:
        mean, sd, missing = scale
        values, controls = (np.where(each > 0, each, np.nan) for each in (values, controls))
        if hidden is None:
            # The stand-in for a prey that no control saw is no higher than any value that it has.
            background = np.exp(background * sd + mean)
            unseen = spokes.cells[np.isnan(controls).all(axis=1)[spokes.cells.protein]]
            np.minimum.at(background, unseen.protein, unseen.value)
        else:
            values, controls = (np.exp((np.log(each) - mean) / sd) for each in (values, controls))
            summed = np.nan_to_num(values, nan=np.exp(missing))
            background, decimals = np.exp(background), 3
    total = np.add.reduceat(summed, np.cumsum(replicates) - replicates)
    return (
        Lists.of(values, replicates, decimals),
        total if scale else total.astype(np.int64),
        Lists.of(controls, None, decimals)[spokes.prey],
        background[spokes.prey],
    )


def topology(plain: Sequence[Floats], fits: dict[str, Any]) -> dict[str, Any]:
    """The columns that depend on the prior. Among several priors, each row takes its best."""
    rows, names = len(plain[0]), ("TopoAvgP", "TopoMaxP", "odds", "boosted_by")
    tables = [
        Table(dict(zip(names, [*scores, Labels(codes, as_names(texts))], strict=True)))
        for scores, (codes, texts) in fits.values() or [(plain, (np.zeros(rows, np.uint32), [""]))]
    ]
    if len(tables) == 1:
        return dict(tables[0].columns)
    stacked = Table.concatenate(tables)
    winner = stacked.numbers("TopoAvgP").reshape(len(fits), rows).argmax(axis=0)
    columns: dict[str, Column] = dict(stacked.take(winner * rows + np.arange(rows)).columns)
    for prior, table in zip(fits, tables, strict=True):
        columns |= {f"{name}_{prior}": table.columns[name] for name in names if name != "odds"}
    return columns
