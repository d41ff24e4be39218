"""SAINTexpress (Teo et al., J Proteomics 100:37, 2014): the probability that a prey is enriched.

The model is in the core. This module arranges its input and makes the table that users know.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.arrays import Floats, Labels
from baitprey.model.cells import Cells
from baitprey.model.groups import Groups
from baitprey.model.schema import Field
from baitprey.model.study import Study
from baitprey.model.table import Column, Table
from baitprey.runtime.errors import BaitpreyError, real_number, warn, whole_number
from baitprey.runtime.progress import Job
from baitprey.runtime.wording import counted, some_of
from baitprey.scores import needs
from baitprey.scores.balance import TOO_DEEP, TOO_SHALLOW, Balance
from baitprey.scores.methods import method
from baitprey.scores.options import Priors
from baitprey.scores.preys.saintexpress_columns import Measured, Topology, Units
from baitprey.scores.preys.spokes import (
    Spokes,
    bayesian_fdr,
    best_first,
    by_comparison,
)

DEFAULT_LIMIT = 100
DEFAULT_FOLD = 5.0

_COUNT_NAMES = ("Spec", "SpecSum", "AvgSpec", "ctrlCounts", "logOddsScore")
_INTENSITY_NAMES = ("Intensity", "IntensitySum", "AvgIntensity", "ctrlIntensity", "OddsScore")


@dataclass(frozen=True)
class Settings:
    top_controls: int
    best_replicates: int
    fold: float
    classic: bool
    priors: dict[str, tuple[NDArray[np.uint32], NDArray[np.uint32]]]
    """For each prior's name, its memberships: groups and preys."""


@dataclass(frozen=True)
class Problem(Settings):
    """What the core fits; the fields are those of its `Data`."""

    intensities: bool
    replicates: NDArray[np.uint32]
    bait: NDArray[np.uint32]
    prey: NDArray[np.uint32]
    is_bait: NDArray[np.bool_]
    values: Floats
    controls: Floats
    prey_ids: list[str]


def _spread(study: Study, options: needs.Options) -> str | None:
    if study.quantity == "counts":
        return None
    cells, sets = study.cells, study.replicates.of_run
    of_controls = (sets < 0)[cells.run]
    uses_controls = options.get("top_controls") != 1 or options.get("classic")
    if uses_controls and _varies(cells[of_controls], sets):
        return None
    if _varies(cells[~of_controls & ~study.is_own(cells.run, cells.protein)], sets):
        return None
    return (
        "cannot tell how much intensities vary: no protein has two different values among the "
        "controls, or among the replicates of a bait. Add a second control"
    )


def _varies(cells: Cells, set_of_run: NDArray[np.intp]) -> bool:
    keys = set_of_run[cells.run].astype(np.int64) << 32 | cells.protein
    order = np.argsort(keys)
    return bool(((np.diff(keys[order]) == 0) & (np.diff(cells.value[order]) != 0)).any())


def _spread_somewhere(study: Study, options: needs.Options) -> str | None:
    if study.quantity == "counts":
        return None
    for part in study.comparisons():
        if not (reason := _spread(part, options)):
            break
    return reason


def _probability(name: str, meaning: str, cutoff: float | None = None) -> Field:
    return Field(name, meaning, better="high", cutoff=cutoff, unit="probability")


@method(
    "SAINTexpress",
    Field("Spec", "The count in each replicate.", "values", unit="counts"),
    Field("SpecSum", "The sum of the counts.", better="high", unit="counts"),
    Field("AvgSpec", "The mean count.", "amount", unit="counts"),
    Field("ctrlCounts", "The counts in the controls that were used.", "controls", unit="counts"),
    Field("Intensity", "The intensity in each replicate.", "values", unit="intensities"),
    Field("IntensitySum", "The sum of the intensities.", better="high", unit="intensities"),
    Field("AvgIntensity", "The mean intensity.", "amount", unit="intensities"),
    Field("ctrlIntensity", "The intensities in the controls used.", "controls", unit="intensities"),
    Field("NumReplicates", "The number of replicates."),
    _probability("AvgP", "The mean of the replicates' probabilities of an interaction.", 0.8),
    _probability("MaxP", "The highest of the replicates' probabilities."),
    _probability("TopoAvgP", "AvgP, with the support of the prior."),
    _probability("TopoMaxP", "MaxP, with the support of the prior."),
    Field("SaintScore", "The larger of AvgP and TopoAvgP.", "score", None, 0.8, "probability"),
    Field("logOddsScore", "The lowest log odds of a replicate.", better="high"),
    Field("OddsScore", "The lowest log odds of a replicate.", better="high"),
    Field("FoldChange", "SAINTexpress's mean with the bait over its background.", "fold"),
    Field("BFDR", "The expected false share of the pairs with such an AvgP.", "rate", cutoff=0.01),
    Field("boosted_by", "The neighbours in the prior that lent support.", "text"),
    needs=(needs.controls, _spread_somewhere),
    citation="Teo et al., J Proteomics 100:37 (2014)",
)
def saintexpress(
    study: Study,
    *,
    top_controls: int = DEFAULT_LIMIT,
    best_replicates: int = DEFAULT_LIMIT,
    prior: Priors = None,
    max_group_size: int | None = None,
    fold: float = DEFAULT_FOLD,
    normalize: bool = False,
    classic: bool = False,
    threads: int | None = None,
) -> Table:
    """Score each bait–prey pair against the controls, from counts or intensities.

    Args:
        top_controls: L, how many of a prey's largest control values describe its background.
        best_replicates: R, how many of a pair's best replicates are averaged.
        prior: Known interactions or complexes: a file, a table, a mapping, or a list of these.
        max_group_size: Leave out the prior's groups that have more members (GO terms: 20).
        fold: The factor between the means of a true and a false interaction.
        normalize: Even out the depth of the runs first.
        classic: Give the numbers, rows and columns of SAINTexpress 3.6, with its quirks.
        threads: How many threads to use; all by default.
    """
    top_controls = whole_number("top_controls (L)", top_controls)
    best_replicates = whole_number("best_replicates (R)", best_replicates)
    fold = real_number("fold", fold, above=1, most=1e6)
    if classic and fold != DEFAULT_FOLD:
        raise BaitpreyError("Classic mode has a fixed fold of 5. Leave out one of the two options.")
    controls = int(study.runs.is_control.sum())
    if classic and study.quantity == "intensities":
        if top_controls < controls:
            warn("L is ignored for intensities in classic mode, as in SAINTexpress 3.6.")
        top_controls = controls

    balance = Balance(study)
    doubts = [*_empty_runs(balance, best_replicates), *([] if normalize else _unequal(balance))]
    for doubt in doubts:
        warn(doubt)
    study = balance.evened() if normalize else study
    ordered = study if classic else study.in_name_order
    priors, notes = _match_priors(prior or [], ordered)
    settings = Settings(top_controls, best_replicates, fold, classic, priors)
    place_in_design = {name: place for place, name in enumerate(study.runs.names)}

    def score(group: Study) -> Table:
        with Job("SAINTexpress", threads) as job:
            table, order = _score(group, settings, place_in_design, job)
        # Only now that the fit's arrays are gone is there room for a second copy.
        return table.take(order)

    table = by_comparison(ordered, score, lambda part: _spread(part, vars(settings)))
    table = table.with_columns(BFDR=bayesian_fdr(table.numbers("AvgP"), inclusive=not classic))

    replicates = study.replicates.sizes.max()
    notes.insert(
        0,
        f"SAINTexpress used L = {min(top_controls, controls)} of {controls} controls and "
        f"R = {min(best_replicates, replicates)} of at most {replicates} replicates.",
    )
    if normalize:
        notes.append("SAINTexpress's values are evened out to one depth, by median ratios.")
    table = replace(table, notes=(*notes, *table.notes))
    if not classic:
        return best_first(table, "SaintScore", "FoldChange")
    floats = (name for name, column in table.columns.items() if _is_float(column))
    return replace(table, decimals=dict.fromkeys(floats, 2 if study.quantity == "counts" else 3))


def _unequal(balance: Balance) -> Iterator[str]:
    ratios, names = balance.ratios, balance.study.replicates.names
    for is_off, fault in (
        (ratios >= TOO_DEEP, "calls background a hit, and its BFDR is too low"),
        (ratios <= TOO_SHALLOW, "misses partners"),
    ):
        if is_off.any():
            worst = sorted(np.flatnonzero(is_off), key=lambda at: -abs(np.log(ratios[at])))
            listed = some_of((f"{names[at]} ({ratios[at]:.2g} times)" for at in worst), 3)
            yield (
                f"The depth of {counted(len(worst), 'bait')} is unlike that of the controls: "
                f"{listed}. There SAINTexpress {fault}. partners, the default of baitprey score, "
                "allows for depth, and so does SAINTexpress there with --normalize."
            )


def _empty_runs(balance: Balance, best_replicates: int) -> Iterator[str]:
    """Such a run adds a probability of 0 to each mean, which no partner then passes."""
    runs, sets = balance.study.runs, balance.study.replicates
    empty = np.flatnonzero(balance.is_nearly_empty)
    full = sets.sizes - np.bincount(sets.of_run[empty], minlength=len(sets))
    if len(empty := empty[full[sets.of_run[empty]] < best_replicates]):
        yield (
            f"{some_of(runs.names[empty])} saw far fewer proteins than a replicate, so that "
            f"SAINTexpress may find no partner of {some_of(dict.fromkeys(runs.baits[empty]))}. "
            f"Leave such a run out, or average only the best {full[sets.of_run[empty]].min()} "
            "replicates (-R)."
        )


def _is_float(column: Column) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind == "f"


def _match_priors(given: list[Groups], study: Study) -> tuple[dict[str, Any], list[str]]:
    priors: dict[str, Any] = {}
    notes = []
    for number, groups in enumerate(given, 1):
        group, prey, note = groups.match(study.proteins)
        priors[f"{groups.name}_{number}" if groups.name in priors else groups.name] = group, prey
        notes.append(note)
    return priors, notes


def _score(
    study: Study, settings: Settings, place_in_design: dict[str, int], job: Job
) -> tuple[Table, Any]:
    """One control group's table, with BFDR still to be filled in, and the order of its rows."""
    cells = study.listed if settings.classic else study.cells
    if study.quantity == "counts":
        cells = replace(cells, value=np.floor(cells.value))
    spokes = Spokes.of(study, cells)
    problem = Problem(
        **vars(settings),
        intensities=study.quantity != "counts",
        replicates=spokes.replicates.astype(np.uint32),
        bait=spokes.bait,
        prey=spokes.prey,
        is_bait=_named_as_bait(spokes) if settings.classic else spokes.is_bait,
        values=spokes.replicate_values(),
        controls=spokes.control_values(),
        prey_ids=study.proteins.ids.tolist() if settings.priors else [],
    )
    background, scale, plain, with_priors = _core.fit_saintexpress(problem, job)
    units = Units(*scale, settings.classic) if scale else None
    design = np.argsort([place_in_design[name] for name in study.runs.names])
    measured = Measured.of(spokes, problem, design, units, background)
    listed, total, mean, in_controls, odds = _INTENSITY_NAMES if units else _COUNT_NAMES
    replicates = spokes.replicates[spokes.bait]
    average = measured.total / replicates
    topology = Topology.of(plain, dict(zip(settings.priors, with_priors, strict=True)))
    columns: dict[str, Column] = {
        listed: measured.replicates,
        total: measured.total,
        mean: average,
        "NumReplicates": replicates,
        in_controls: measured.controls,
        "AvgP": plain[0],
        "MaxP": plain[1],
        "TopoAvgP": topology.mean,
        "TopoMaxP": topology.best,
        "SaintScore": np.maximum(plain[0], topology.mean) if with_priors else plain[0],
        odds: topology.log_odds,
        "FoldChange": average / measured.background[spokes.prey],
        "BFDR": plain[0],
        "boosted_by": topology.boosted_by,
        **topology.by_prior,
    }
    if not settings.classic:
        return spokes.table(**columns), slice(None)
    first_cell = np.full(len(spokes), len(spokes.pair_of_cell))
    np.minimum.at(first_cell, spokes.pair_of_cell, np.arange(len(spokes.pair_of_cell)))
    named = spokes.table(**columns).columns
    released = {name: c for name, c in named.items() if name not in ("IsBait", "Description")}
    return Table(released), np.argsort(first_cell)


def _named_as_bait(spokes: Spokes) -> NDArray[np.bool_]:
    """The release's rule: the prey's gene is exactly the bait's name."""
    genes, baits = spokes.study.proteins.genes, spokes.sets.baits
    codes = Labels.of([*genes.tolist(), *baits.tolist()]).codes
    return np.asarray(codes[spokes.prey] == codes[len(genes) :][spokes.bait])
