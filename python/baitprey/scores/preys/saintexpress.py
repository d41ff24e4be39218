"""SAINTexpress (Teo et al., J Proteomics 100:37, 2014): the probability that a prey is enriched.

The model is in the core. This module arranges its input and makes the table that users know.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model import Cells, Column, Field, Floats, Labels, Lists, Mask, Study, Table, as_names
from baitprey.model.arrays import pair_keys, places_among
from baitprey.runtime import BaitpreyError, Job, Note, real_number, warn, whole_number
from baitprey.scores import needs
from baitprey.scores.balance import doubts, evened
from baitprey.scores.margins import largest_controls
from baitprey.scores.methods import method
from baitprey.scores.needs import Options
from baitprey.scores.options import Priors
from baitprey.scores.spokes import Spokes, bayesian_fdr, best_first, by_comparison

DEFAULT_LIMIT = 100
DEFAULT_FOLD = 5.0

_NO_SPREAD = (
    "cannot tell how much intensities vary: no protein has two different values among the "
    "controls, or among the replicates of a bait. Add a second control"
)
_COUNT_NAMES = ("Spec", "SpecSum", "AvgSpec", "ctrlCounts", "logOddsScore")
_INTENSITY_NAMES = ("Intensity", "IntensitySum", "AvgIntensity", "ctrlIntensity", "OddsScore")


def _spread(study: Study, options: Options) -> str | None:
    if study.quantity == "counts":
        return None
    cells, sets = study.cells, study.replicates.of_run
    of_controls = (sets < 0)[cells.run]
    uses_controls = options.get("top_controls") != 1 or options.get("classic")
    if uses_controls and _varies(cells[of_controls], sets):
        return None
    of_preys = cells[~of_controls & ~study.is_own(cells.run, cells.protein)]
    return None if _varies(of_preys, sets) else _NO_SPREAD


def _varies(cells: Cells, set_of_run: NDArray[np.intp]) -> bool:
    keys = pair_keys(set_of_run[cells.run], cells.protein)
    order = np.argsort(keys)
    return bool(((np.diff(keys[order]) == 0) & (np.diff(cells.value[order]) != 0)).any())


def _spread_somewhere(study: Study, options: Options) -> str | None:
    if study.quantity != "counts" and all(_spread(part, options) for part in study.comparisons()):
        return _NO_SPREAD
    return None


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

    Returns:
        A row for each pair, by bait and best first. The usual cut is ``BFDR`` ≤ 0.01.

    >>> import baitprey as bp
    >>> hits = bp.saintexpress(bp.simulate()).query("Bait == 'CX1A' and BFDR <= 0.01")
    >>> hits.PreyGene.str[:3].unique().tolist()
    ['CX1']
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

    for doubt in doubts(study, best_replicates, normalize):
        warn(Note(doubt, "warning"))
    study = evened(study) if normalize else study
    ordered = study if classic else study.in_name_order
    priors: dict[str, Any] = {}
    notes = []
    for number, groups in enumerate(prior or [], 1):
        group, prey, note = groups.match(ordered.proteins)
        priors[f"{groups.name}_{number}" if groups.name in priors else groups.name] = group, prey
        notes.append(note)
    settings = {"top_controls": top_controls, "best_replicates": best_replicates, "fold": fold}
    settings |= {"classic": classic}

    def score(group: Study) -> Table:
        design = np.argsort(places_among(group.runs.names, study.runs.names))
        table, order = _score(group, settings, priors, design, threads)
        # Only now that the fit's arrays are gone is there room for a second copy.
        return table.take(order)

    table = by_comparison(ordered, score, lambda part: _spread(part, settings))
    table = table.with_columns(BFDR=bayesian_fdr(table.numbers("AvgP"), inclusive=not classic))

    replicates = study.replicates.sizes.max()
    used = (
        f"SAINTexpress used L = {min(top_controls, controls)} of {controls} controls and "
        f"R = {min(best_replicates, replicates)} of at most {replicates} replicates."
    )
    notes += ["SAINTexpress's values are evened out to one depth."] if normalize else []
    stated = (Note(text, "method") for text in (used, *notes))
    table = replace(table, notes=(*stated, *table.notes))
    if not classic:
        return best_first(table, "SaintScore", "FoldChange")
    floats = (n for n, c in table.columns.items() if isinstance(c, np.ndarray) and c.dtype == float)
    return replace(table, decimals=dict.fromkeys(floats, 2 if study.quantity == "counts" else 3))


class _ClassicSpokes(Spokes):
    @cached_property
    def is_bait(self) -> Mask:
        """By the release's rule: the prey's gene is exactly the bait's name."""
        names = Labels.of([*self.sets.baits, *self.study.proteins.genes]).codes
        return np.asarray(names[self.bait] == names[len(self.sets) :][self.prey])


def _score(
    study: Study, settings: Options, priors: Options, design: NDArray[np.intp], threads: int | None
) -> tuple[Table, Any]:
    """One control group's table, with BFDR still to be filled in, and the order of its rows."""
    classic = settings["classic"]
    cells = study.listed if classic else study.cells
    if study.quantity == "counts":
        cells = replace(cells, value=np.floor(cells.value))
    spokes = (_ClassicSpokes if classic else Spokes).of(study, cells)
    problem = SimpleNamespace(
        **settings,
        priors=priors,
        intensities=study.quantity != "counts",
        replicates=spokes.sets.sizes.astype(np.uint32),
        bait=spokes.bait,
        prey=spokes.prey,
        is_bait=spokes.is_bait,
        values=spokes.replicate_values(),
        controls=spokes.control_values(),
        prey_ids=study.proteins.ids.tolist() if priors else [],
    )
    with Job("SAINTexpress", threads) as job:
        eta, scale, plain, with_priors = _core.fit_saintexpress(problem, job)
    del problem
    values, total, controls, background = _measured(spokes, design, eta, scale, settings)
    listed, summed, mean, in_controls, odds = _INTENSITY_NAMES if scale else _COUNT_NAMES
    replicates = spokes.sets.sizes[spokes.bait]
    boosted = _topology(plain, dict(zip(priors, with_priors, strict=True)))
    columns: dict[str, Column] = {
        listed: values,
        summed: total,
        mean: total / replicates,
        "NumReplicates": replicates,
        in_controls: controls,
        "AvgP": plain[0],
        "MaxP": plain[1],
        "TopoAvgP": (topological := boosted.pop("TopoAvgP")),
        "TopoMaxP": boosted.pop("TopoMaxP"),
        "SaintScore": np.maximum(plain[0], topological) if priors else plain[0],
        odds: boosted.pop("odds"),
        "FoldChange": total / replicates / background,
        "BFDR": plain[0],
    }
    table = spokes.table(**columns, **boosted)
    if not classic:
        return table, slice(None)
    first_cells = np.full(len(spokes), len(spokes.cells))
    np.minimum.at(first_cells, spokes.pair_of_cell, np.arange(len(spokes.cells)))
    released = {n: c for n, c in table.columns.items() if n not in ("IsBait", "Description")}
    return Table(released), np.argsort(first_cells)


def _measured(
    spokes: Spokes,
    design: NDArray[np.intp],
    background: Floats,
    scale: tuple[float, float, float] | None,
    settings: Options,
) -> tuple[Lists, NDArray[Any], Lists, Floats]:
    """Each pair's values, their sum, its values in the controls, and its background.

    Lists follow the `design`'s order of runs; sums keep the fit's, which ignores it. Intensities
    have a `scale`: the mean and sd of their logs, and the stand-in for a missing one. Classic
    mode shows them as e to the standardised log, and a bait's own protein as absent.
    """
    replicates = spokes.sets.sizes[spokes.bait]
    values, controls = spokes.replicate_values(design), spokes.control_values(design)
    decimals = None
    if not settings["classic"]:
        summed = spokes.replicate_values()
        controls = largest_controls(controls, settings["top_controls"])
    else:
        summed = values = values * ~np.repeat(spokes.is_bait, replicates)
    if scale:
        mean, sd, missing = scale
        values, controls = (np.where(each > 0, each, np.nan) for each in (values, controls))
        if not settings["classic"]:
            # The stand-in for a prey that no control saw is no higher than any value that it has.
            background = np.exp(background * sd + mean)
            unseen = spokes.cells[np.nansum(controls, axis=1)[spokes.cells.protein] == 0]
            np.minimum.at(background, unseen.protein, unseen.value)
        else:
            values, controls = (np.exp((np.log(each) - mean) / sd) for each in (values, controls))
            summed = np.nan_to_num(values, nan=np.exp(missing))
            background, decimals = np.exp(background), 3
    total = np.add.reduceat(summed, np.cumsum(replicates) - replicates)
    listed, in_controls = Lists.of(values, replicates, decimals), Lists.of(controls, None, decimals)
    total = total if scale else total.astype(np.int64)
    return listed, total, in_controls[spokes.prey], background[spokes.prey]


def _topology(plain: Sequence[Floats], fits: dict[str, Any]) -> dict[str, Any]:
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
