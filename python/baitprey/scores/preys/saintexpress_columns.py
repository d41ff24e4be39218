"""The columns of SAINTexpress's table that the core does not give as they stand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats, Labels, as_names
from baitprey.model.lists import Lists
from baitprey.model.table import Column, Table
from baitprey.scores.preys.spokes import Spokes

if TYPE_CHECKING:
    from baitprey.scores.preys.saintexpress import Problem


@dataclass(frozen=True)
class Units:
    """How intensities are shown: as measured, or as the release's e^x of the standardised log."""

    mean: float
    sd: float
    missing: float
    classic: bool

    def of_standard(self, x: Any) -> Any:
        return np.exp(x if self.classic else x * self.sd + self.mean)

    def shown(self, values: Floats) -> Floats:
        """NaN where missing."""
        values = np.where(values > 0, values, np.nan)
        return np.exp((np.log(values) - self.mean) / self.sd) if self.classic else values


@dataclass(frozen=True)
class Measured:
    replicates: Lists
    total: NDArray[Any]
    controls: Lists
    background: Floats
    """For each protein."""

    @classmethod
    def of(
        cls,
        spokes: Spokes,
        problem: Problem,
        design: NDArray[np.intp],
        units: Units | None,
        background: Floats,
    ) -> Measured:
        """Lists follow the design's order of runs; sums keep the fit's, which ignores it."""
        replicates = spokes.replicates[spokes.bait]
        values, controls = spokes.replicate_values(design), spokes.control_values(design)
        summed, decimals = problem.values, None
        if problem.classic:
            summed = values = values * ~np.repeat(problem.is_bait, replicates)
        elif controls.shape[1] > problem.top_controls:
            controls = np.sort(controls)[:, ::-1][:, : problem.top_controls]
        if units is not None:
            background = units.of_standard(background)
            if problem.classic:
                summed = np.nan_to_num(units.shown(summed), nan=units.of_standard(units.missing))
                decimals = 3
            else:
                background = _below_all_measured(background, spokes, controls.sum(axis=1) == 0)
            values, controls = units.shown(values), units.shown(controls)
        total = np.add.reduceat(summed, np.cumsum(replicates) - replicates)
        return cls(
            Lists.of(values, replicates, decimals),
            total if units else total.astype(np.int64),
            Lists.of(controls, None, decimals)[spokes.prey],
            background,
        )


def _below_all_measured(background: Floats, spokes: Spokes, is_unseen: NDArray[np.bool_]) -> Floats:
    """The stand-in for a prey that no control saw is no higher than any value that it has."""
    lowest = background.copy()
    np.minimum.at(lowest, spokes.cells.protein, spokes.cells.value)
    return np.where(is_unseen, lowest, background)


@dataclass(frozen=True)
class Topology:
    """The columns that depend on the prior. Among several priors, each row takes its best."""

    mean: Floats
    best: Floats
    log_odds: Floats
    boosted_by: Labels
    by_prior: dict[str, Column]

    @classmethod
    def of(cls, plain: Sequence[Floats], fits: dict[str, Any]) -> Topology:
        rows = len(plain[0])
        if not fits:
            mean, best, log_odds = plain
            return cls(mean, best, log_odds, Labels(np.zeros(rows, np.uint32), as_names([""])), {})
        by_prior: dict[str, Column] = {}
        tables = []
        for name, ((mean, best, log_odds), (codes, names)) in fits.items():
            columns: dict[str, Column] = {
                "TopoAvgP": mean,
                "TopoMaxP": best,
                "boosted_by": Labels(codes, as_names(names)),
            }
            tables.append(Table({**columns, "odds": log_odds}))
            if len(fits) > 1:
                by_prior |= {f"{column}_{name}": cells for column, cells in columns.items()}
        chosen = Table.concatenate(tables)
        if len(fits) > 1:
            winner = chosen.numbers("TopoAvgP").reshape(len(fits), rows).argmax(axis=0)
            chosen = chosen.take(winner * rows + np.arange(rows))
        mean, best, log_odds = map(chosen.numbers, ("TopoAvgP", "TopoMaxP", "odds"))
        return cls(mean, best, log_odds, chosen.labels("boosted_by"), by_prior)
