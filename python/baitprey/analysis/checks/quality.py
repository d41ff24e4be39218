"""What each run says about the experiment: its depth, its bait, and how like the others it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.analysis.provenance import without_folders
from baitprey.model import Cells, Floats, Labels, Names, Study, as_names
from baitprey.model.arrays import name_order, qualified
from baitprey.model.cells import positions
from baitprey.model.grid import with_implied_conditions
from baitprey.model.study import require_study
from baitprey.runtime import Job
from baitprey.scores.balance import LEAST_PROTEINS
from baitprey.scores.fit import Fit, fitted

CONTROLS = "Controls"
# A protein's mean is taken as if the study had this many more runs without it. Else, with one bait
# in half of all runs, its partners would pass for background.
EMPTY_RUNS = 6
NEIGHBOURS = 50
"""Of very many replicates, a run is compared with so many on either side by name."""
MOST_PROTEINS = 500
LEAST_OF_A_KIND = 2
# Two kinds of control are this many times as far apart as the runs within either, in 1 - r,
UNLIKE = 1.75
# and their correlation is this much lower.
LEAST_DROP = 0.25

T = TypeVar("T")


def remembered(work: Callable[[Any], T]) -> Callable[[Any], T]:
    """Keep each result for as long as its argument lives. It must not refer to that argument."""
    made = WeakKeyDictionary[Any, T]()
    return lambda key: made[key] if key in made else made.setdefault(key, work(key))


def product(left: Cells, right: Cells, rows: NDArray[Any], columns: NDArray[Any]) -> Floats:
    """These cells of the product of two matrices, whose runs are their rows."""
    return _core.cells_of_product(left, right, rows.astype(np.uint32), columns.astype(np.uint32))


@dataclass(frozen=True, eq=False)
class Quality:
    """Measures of each run of `study`: in name order, without folders, with implied conditions."""

    study: Study
    fit: Fit
    """The one source of depths, limits and failed runs. Its runs have their names as given."""
    order: NDArray[np.intp]
    """For each run, its place in the given study."""
    conditions: tuple[str, ...]
    """In the order of the design."""

    @staticmethod
    def of(study: Study) -> Quality:
        require_study(study, "A check of the runs")
        return _quality_of(study)

    @property
    def noun(self) -> str:
        """What messages call a set of replicates."""
        return "sample" if self.study.runs.has_conditions else "bait"

    def controls_of(self, tests: NDArray[Any]) -> NDArray[np.intp]:
        """The controls that any of these runs is compared with."""
        replicates = self.study.replicates
        sets = replicates.of_run[tests]
        own = [c.controls for c in replicates.comparisons if np.isin(c.sets, sets).any()]
        return np.unique(np.concatenate(own))

    @cached_property
    def kinds(self) -> Names:
        """For each run its bait, or its kind of control: a name that it shares, and its group."""
        runs = self.study.runs
        names, groups = runs.baits[runs.is_control], runs.groups[runs.is_control]
        uses = Counter(names)
        # Many sheets call each control by its run.
        shared = Labels.of(name if uses[name] > 1 else CONTROLS for name in names)
        kinds = runs.baits.copy()
        kinds[runs.is_control] = qualified(shared.distinct(), Labels.of(groups).distinct()).texts()
        return kinds

    @cached_property
    def sets(self) -> Labels:
        """For each run its set of replicates, bait by bait, and then the controls kind by kind."""
        runs, sets = self.study.runs, self.study.replicates
        turns = map(("", *self.conditions).index, runs.conditions)
        keys = list(zip(runs.is_control.tolist(), self.kinds, runs.groups, turns, strict=True))
        number = {key: at for at, key in enumerate(sorted(set(keys)))}
        codes = np.array([number[key] for key in keys])
        names = qualified(Labels.of(self.kinds), Labels.of(runs.conditions), always=True).texts()
        names[~runs.is_control] = sets.names[sets.of_run[~runs.is_control]]
        return Labels(codes, names[np.unique(codes, return_index=True)[1]])

    @cached_property
    def samples(self) -> Labels:
        """The same, with all controls as one."""
        count = len(self.study.replicates)
        return Labels(self.sets.codes.clip(0, count), np.append(self.sets.names[:count], CONTROLS))

    @cached_property
    def depths(self) -> Floats:
        return self.fit.depths[self.order]

    @property
    def depths_of(self) -> dict[str, Floats]:
        """Each quantity has depths of its own."""
        depths = (measure.depths for measure in self.fit.measures)
        return dict(zip(self.measured, depths, strict=True))

    @cached_property
    def has_failed(self) -> NDArray[np.bool_]:
        return self.fit.has_failed[self.order]

    @property
    def measured(self) -> dict[str, Cells]:
        """The cells of each quantity, the study's own first."""
        more = {} if self.study.intensities is None else {"intensities": self.study.intensities}
        return {self.study.quantity: self.study.cells, **more}

    @property
    def seen(self) -> Cells:
        """1 wherever a run has a protein, by either quantity."""
        cells, more = self.study.cells, self.study.intensities
        cells = cells if more is None else cells.followed_by(more).largest_of_each()
        return replace(cells, value=np.ones(len(cells)))

    @cached_property
    def runs_with(self) -> NDArray[np.intp]:
        """For each protein, how many runs saw it."""
        return np.bincount(self.seen.protein, minlength=len(self.study.proteins))

    @property
    def proteins_in_all(self) -> int:
        return int(np.count_nonzero(self.runs_with))

    def dense(self, cells: Cells, proteins: Any, runs: Any = slice(None)) -> Floats:
        """These runs × these proteins, which must be distinct."""
        rows, columns = map(positions, (runs, proteins), self.study.shape)
        part, matrix = cells.moved(rows, columns), np.zeros((rows.max() + 1, len(proteins)))
        matrix[part.run, part.protein] = part.value
        return matrix

    def evened(self, proteins: Any, runs: Any = slice(None)) -> Floats:
        """The same of the study's values, as if all runs were equally deep."""
        return np.asarray(self.dense(self.study.cells, proteins, runs) / self.depths[runs, None])

    def levels(self, evened: Floats) -> Floats:
        """log2(1 + value), with intensities measured in the usual run's limit of detection."""
        unit = 1.0 if self.study.quantity == "counts" else np.median(self.fit.limits)
        return np.asarray(np.log2(1 + evened / unit))

    def value(self, run: int, protein: int) -> float:
        cells = self.study.cells
        own = cells[slice(*np.searchsorted(cells.run, np.array([run, run + 1], np.uint32)))]
        return float(own.value[own.protein == protein].sum())

    def quantiles(self, shares: Sequence[float]) -> Floats:
        """Runs × shares: the values as they were measured. NaN for an empty run."""
        values = np.split(self.study.cells.value, np.cumsum(self.proteins)[:-1])
        places = np.outer(self.proteins - 1, shares).round().astype(np.intp)
        pairs = zip(values, places, strict=True)
        return np.array([np.sort(own)[at] if len(own) else at * np.nan for own, at in pairs])

    def replicates_of(self, run: int | np.intp) -> NDArray[np.intp]:
        members = np.flatnonzero(self.samples.codes == self.samples.codes[run])
        return np.asarray(members[members != run][: 2 * NEIGHBOURS])

    @property
    def proteins(self) -> NDArray[np.intp]:
        return self.study.proteins_seen

    @cached_property
    def total(self) -> Floats:
        return self.study.cells.totals(len(self.order))

    @cached_property
    def bait_value(self) -> NDArray[np.float64]:
        """The amount of the run's own bait; NaN for a control, or if its protein is unknown."""
        cells = self.study.cells
        amounts = np.zeros(len(self.study.runs))
        own = cells[self.study.is_own(cells.run, cells.protein)]
        np.maximum.at(amounts, own.run, own.value)
        return np.where(self.study.bait_proteins >= 0, amounts, np.nan)

    @cached_property
    def agreement(self) -> NDArray[np.float64]:
        """A test run's highest Pearson correlation with a replicate; NaN if it has none.

        It is taken over log(1 + value) of all the study's proteins. Intensities are measured in
        their run's median, so that a missing value is no outlier.
        """
        cells, count = self.study.cells, self.proteins_in_all
        unit = 1 if self.study.quantity == "counts" else self.quantiles([0.5])[cells.run, 0]
        logs = replace(cells, value=np.log1p(cells.value / unit))
        sums, squares = (logs.totals(len(self.order), power) for power in (1, 2))
        norms = np.sqrt(np.maximum(squares - sums**2 / count, 1e-18))
        a, b, products = self.with_replicates(
            logs, np.flatnonzero(self.study.replicates.of_run >= 0)
        )
        correlations = (products - sums[a] * sums[b] / count) / norms[a] / norms[b]
        can_tell = np.maximum(self.proteins[a], self.proteins[b]) > 2
        np.fmax.at(best := np.full(len(sums), np.nan), a[can_tell], correlations[can_tell])
        return best.clip(-1, 1)

    def with_replicates(self, cells: Cells, runs: NDArray[Any]) -> tuple[Any, Any, Floats]:
        """Each run with each of its replicates, and the sum of the products of their values."""
        sample = self.samples.codes
        order = runs[np.argsort(sample[runs], kind="stable")].astype(np.uint32)
        reach = min(np.bincount(sample[runs]).max(initial=1) - 1, NEIGHBOURS)
        near = np.arange(len(order))[:, None] + np.arange(-reach, reach + 1)
        a, b = np.broadcast_arrays(order[:, None], order[near.clip(0, len(order) - 1)])
        a, b = np.array([a, b])[:, (sample[a] == sample[b]) & (a != b)].copy()
        turned, shape = Cells(cells.protein, cells.run, cells.value), self.study.shape[::-1]
        with Job("Comparing replicates", threads=1) as job:
            return a, b, _core.pair_products(turned, shape, a, b, job)

    @cached_property
    def signatures(self) -> Cells:
        """What sets each run apart, as unit rows: √share beyond twice the protein's mean √share.

        Plain correlations are high between any two pull-downs, because most of each is background.
        """
        cells = self.study.cells
        roots = np.sqrt(cells.value / np.repeat(self.total, self.proteins))
        means = np.bincount(cells.protein, roots) / (len(self.order) + EMPTY_RUNS)
        roots -= (2 * means)[cells.protein]
        excess = replace(cells, value=roots).above_zero()
        del roots
        norms = np.sqrt(excess.totals(len(self.order), 2))
        return replace(excess, value=excess.value / norms[excess.run])

    def similarity(self, rows: NDArray[Any], columns: NDArray[Any]) -> Floats:
        """From 0 to 1, how much of their signatures runs share: the cosine."""
        own = self.signatures
        theirs = own.moved(positions(columns, len(self.order)))
        at = np.repeat(rows, len(columns)), np.tile(np.arange(len(columns)), len(rows))
        shared = product(own, Cells(theirs.protein, theirs.run, theirs.value), *at)
        return shared.reshape(len(rows), len(columns))


@remembered
def _quality_of(study: Study) -> Quality:
    """Some programs name a run by its raw file's full path, and a control's bait by its run."""
    shown = with_implied_conditions(study.in_name_order)
    runs, order = shown.runs, name_order(study.runs.names)
    names, baits = (as_names(map(without_folders, texts)) for texts in (runs.names, runs.baits))
    if len(set(names)) < len(names):
        names = as_names(f"{name} ({number})" for number, name in enumerate(names, 1))
    runs = replace(runs, names=names, baits=np.where(runs.is_control, baits, runs.baits))
    conditions = tuple(dict.fromkeys(runs.conditions[np.argsort(order)]))
    return Quality(shown.with_runs(runs), fitted(study), order, conditions)


def principal_components(quality: Quality) -> tuple[Floats, Floats, int]:
    """Runs × 2, those axes' shares of the variance, and how many of the most varied proteins."""
    cells, runs = quality.study.cells, len(quality.order)
    levels = quality.levels(cells.value / quality.depths[cells.run])
    means = np.bincount(cells.protein, levels) / runs
    spreads = np.bincount(cells.protein, levels**2) / runs - means**2
    varied = _highest(spreads)
    matrix = quality.dense(replace(cells, value=levels), varied)
    matrix -= means[varied]
    places, variances = _components(matrix, 2)
    return places, variances / max(runs * spreads[varied].sum(), 1e-300), len(varied)


def _highest(values: NDArray[Any]) -> NDArray[np.intp]:
    order = np.argsort(-values.round(9), kind="stable")[:MOST_PROTEINS]
    return order[values[order] > 1e-9]


def _components(centred: Floats, count: int) -> tuple[Floats, Floats]:
    """The rows' places on the first axes, each with its longer tail upward, and the variances."""
    is_wide = centred.shape[0] < centred.shape[1]
    variances, axes = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    variances, axes = variances[::-1][:count].clip(0), axes[:, ::-1][:, :count]
    places = axes * np.sqrt(variances) if is_wide else centred @ axes
    places *= np.where((places**3).sum(axis=0) < 0, -1, 1)
    missing = 0, count - len(variances)
    return np.pad(places, ((0, 0), missing)), np.pad(variances, missing)


def unlike_controls(quality: Quality) -> Iterator[tuple[float, float, Any, Any]]:
    """Controls that serve the same baits, and fall into two kinds by their values alone.

    Yields the mean correlations within a kind and between the two, the controls of each kind, and
    the test runs that are more like each.
    """
    replicates = quality.study.replicates
    for comparison in replicates.comparisons:
        controls = comparison.controls[quality.proteins[comparison.controls] > 0]
        if len(controls) < 2 * LEAST_OF_A_KIND:
            continue
        own = quality.study.cells[np.isin(quality.study.cells.run, controls)]
        levels = quality.levels(own.value / quality.depths[own.run])
        background = _highest(np.bincount(own.protein, levels))
        if len(background) < LEAST_PROTEINS:
            continue
        tests = replicates.runs_of(comparison.sets)
        units = _unit_levels(quality, background, controls)
        is_second = _components(units - units.mean(axis=0), 1)[0][:, 0] > 0
        sides = np.array([~is_second, is_second])
        if (sizes := sides.sum(axis=1)).min() < LEAST_OF_A_KIND:
            continue
        centres = sides @ units / sizes[:, None]
        # The mean of a kind's correlations, without those of a run with itself.
        means = (sizes * (centres**2).sum(axis=1) - 1) / (sizes - 1)
        within, between = np.average(means, weights=sizes), centres[0] @ centres[1]
        if 1 - between > UNLIKE * (1 - within) and within - between > LEAST_DROP:
            centres /= np.linalg.norm(centres, axis=1, keepdims=True)
            nearer = (_unit_levels(quality, background, tests) @ centres.T).argmax(axis=1)
            kinds = controls[~is_second], controls[is_second]
            yield within, between, kinds, (tests[nearer == 0], tests[nearer == 1])


def _unit_levels(quality: Quality, proteins: Any, runs: NDArray[np.intp]) -> Floats:
    matrix = quality.levels(quality.evened(proteins, runs))
    centred = matrix - matrix.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9))
