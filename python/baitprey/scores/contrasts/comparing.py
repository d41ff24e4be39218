"""One contrast on the fitted model: two sets of runs, and an offset for the amount of bait."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats
from baitprey.scores.fit import Fit, combined
from baitprey.scores.measure import Measure, Runs, middle
from baitprey.scores.rates import step_up

PSEUDOCOUNT, MISS = 0.1, 0.4
"""The hits are known by now, so that faint intensities and gaps need not be held back."""
SLACK = 0.4
"""The partners' offset may lie so far outside its span, whose ends are measured too."""
DOUBT = 16
"""How much the chance that a hit is background counts against its change."""
ENOUGH = 8
"""So many partners tell their own scatter, and how well each pull-down worked."""

Mask = NDArray[np.bool_]


class Tested(NamedTuple):
    """The core's answer for each row. Ratios are NaN unless most runs saw the protein."""

    a: Floats
    b: Floats
    error: Floats
    score: Floats
    ratio: Floats
    variance: Floats


class Changes(NamedTuple):
    """Natural logarithms of a over b, their errors and their normal scores."""

    fold: Floats
    error: Floats
    score: Floats
    floor: Floats
    """The least p-value: how often relabelled runs reach the score."""
    bait: float
    """The change of the bait's own protein; NaN if that is not known."""


@dataclass(frozen=True)
class Sides:
    """Two sets of replicates, the proteins that either saw, and what is known of those."""

    fit: Fit
    a: int
    b: int
    has_background: bool

    @cached_property
    def seen(self) -> list[Mask]:
        """For each quantity, whether either side saw each protein of the study."""
        runs, proteins = np.concatenate(self.members), len(self.fit.study.proteins)
        return [np.asarray(m.matrix(runs, proteins).any(axis=0)) for m in self.fit.first_measures]

    @cached_property
    def rows(self) -> NDArray[np.uint32]:
        return np.flatnonzero(self.seen[0] | self.seen[-1]).astype(np.uint32)

    @property
    def members(self) -> list[Runs]:
        return [self.fit.study.replicates.members[side] for side in (self.b, self.a)]

    def own(self, side: int) -> Mask:
        study = self.fit.study
        is_own = np.zeros(len(study.proteins), bool)
        is_own[list(study.bait_matches[study.replicates.members[side][0]].proteins)] = True
        return is_own.take(self.rows)

    @cached_property
    def is_bait(self) -> Mask:
        return self.own(self.a) | self.own(self.b)

    @cached_property
    def is_bound(self) -> Mask:
        """The hits of either side; none if there is no background to tell by."""
        sides = (self.a, self.b) if self.has_background else ()
        hits = [self._of_rows(side, self.fit.is_hit) for side in sides]
        return np.asarray(sum(hits, np.zeros(len(self.rows))) > 0)

    @property
    def is_partner(self) -> Mask:
        return (self.is_bound | (not self.has_background)) & ~self.is_bait

    def rates(self, p: Floats, folds: Floats) -> Floats:
        """Partners are counted apart, lest thousands of background proteins hide their changes.

        A prey that is a hit by chance also differs between the sides, so that chance is added, as
        far as one side holds only background. Among the others, gains do not carry losses along.
        """
        fdr, doubt = np.empty(len(p)), np.zeros(len(p))
        if self.has_background:
            chances = (self._of_rows(side, self.fit.by_chance, np.inf) for side in (self.a, self.b))
            doubt = np.where(self.is_bound, np.minimum(*chances), 0)
            both = (self._amounts(-1, side, 1) for side in (self.a, self.b))
            shares = (np.minimum(held / np.maximum(own, 1e-300), 1) for own, held in both)
            doubt *= DOUBT * np.maximum(*shares)
        rest, is_gain = ~self.is_bound, folds > 0
        for kind, part in (self.is_bound, True), (rest, is_gain), (rest, ~is_gain):
            tests, part = np.count_nonzero(kind & ~np.isnan(p)), kind & part
            fdr[part] = step_up(p[part] * tests + doubt[part])
        return fdr

    def _of_rows(self, side: int, of_pairs: NDArray[np.generic], unseen: float = 0) -> Floats:
        pairs = slice(*self.fit.pairs.starts[side : side + 2])
        values = np.full(len(self.rows), float(unseen))
        values[self._row_of_protein.take(self.fit.pairs.preys[pairs])] = of_pairs[pairs]
        return values

    @cached_property
    def _row_of_protein(self) -> NDArray[np.intp]:
        return np.cumsum(self.seen[0] | self.seen[-1]) - 1

    def changes(self, lenders: list[Runs], batches: NDArray[np.uint32]) -> Changes:
        """Of both quantities. The fold changes are the intensities', where these have one."""
        found = [
            self._changes(at, replace(m, batches=batches), [*self.members, *lenders])
            for at, m in enumerate(self.fit.measures)
        ]
        first, last = found[0], found[-1]
        is_last = self.seen[-1][self.rows]
        fold, error = (np.where(is_last, *pair) for pair in zip(last[:2], first[:2], strict=True))
        score = combined([np.nan_to_num(each.score) for each in found])
        score = np.where(np.isnan(fold), np.nan, score * (score * fold > 0))
        return Changes(
            fold,
            error,
            score,
            np.minimum(first.floor, last.floor),
            first.bait if np.isnan(last.bait) else last.bait,
        )

    def _changes(self, quantity: int, measure: Measure, sets: list[Runs]) -> Changes:
        pseudocount = measure.pseudocount if measure.counts else PSEUDOCOUNT
        measure = replace(measure, pseudocount=pseudocount, miss=MISS, spares=False)
        follows = self.is_bound
        others = ~follows | (np.count_nonzero(~follows) < ENOUGH)
        first = self._test(measure, sets, others)
        folds = _as_folds(measure, first, np.nan).fold[others & ~np.isnan(first.a)]
        centre = peak(*_ratios(first, others), near=middle(folds) if len(folds) else 0.0)
        measure = self._with_fair_gaps(self._shifted(measure, centre))
        tested = self._test(measure, sets, others)
        bait = self._bait_change(measure, tested)
        span = (0.0, 0.0) if np.isnan(bait) else (min(bait, 0), max(bait, 0))
        changes = _as_folds(measure, tested, bait)
        changes = changes._replace(floor=self._relabelled(measure, tested, others))
        if not self.has_background:
            # Any protein may follow the bait, or part of the way.
            return _less(changes, np.where(self.is_bait, 0, np.nan_to_num(bait)))

        offset = 0.0
        if follows.any():
            ratios, variances = _ratios(tested, follows)
            # The bait has a vote too, which decides if a mutant has lost all its partners.
            ratios = np.append(ratios, np.nan_to_num(bait))
            offset = peak(ratios, variances, (span[0] - SLACK, span[1] + SLACK))
            evened = self._shifted(self._evened(measure, follows), offset)
            teach = follows if follows.sum() >= ENOUGH else follows | others
            of_partners = _as_folds(evened, self._test(evened, sets, teach), bait)
            pairs = zip(of_partners[:4], changes[:4], strict=True)
            fold, error, score, floor = (np.where(follows, *pair) for pair in pairs)
            changes = Changes(fold, error, score, floor, bait)
        # What the background holds neither follows the bait, nor is it a change of binding.
        total, held = measure.amounts(tested.a) + measure.amounts(tested.b), self._held(quantity)
        half = np.exp(offset * follows / 2)
        bound = np.maximum(total - sum(held), 1e-9 * total) / (half + 1 / half)
        with np.errstate(invalid="ignore"):
            explained = np.log((bound + held[0] / half) / (bound + held[1] * half))
        return _less(changes, np.nan_to_num(explained))

    def _test(self, measure: Measure, sets: list[Runs], teach: Mask) -> Tested:
        return Tested(*self.fit.core.compare(measure, [s.tolist() for s in sets], self.rows, teach))

    def _relabelled(self, measure: Measure, tested: Tested, among: Mask) -> Floats:
        """For each protein, the share of all that would reach its score if the runs were shuffled.

        Some proteins jump between two levels, or come and go, and line up with the sides by chance.
        Only a protein's sharpest split can score high, and it is one of so many that are as likely.
        """
        # Depth, and neither a name nor the order of the sides, says which run gets which value.
        used = (runs[measure.weights[runs] > 0] for runs in self.members)
        sides = (runs[np.argsort(measure.depths[runs], kind="stable")] for runs in used)
        many, few = sorted(sides, key=lambda runs: (-len(runs), measure.depths[runs].sum()))
        runs = np.append(many, few)
        if len(few) < 2 or np.ptp(measure.batches[runs]):
            return np.zeros(len(among))
        values = self._values(measure, runs, among) / measure.depths[runs, None]
        a, b = values[: len(many)], values[len(many) :]
        is_mixed = (a.min(axis=0) <= b.max(axis=0)) & (b.min(axis=0) <= a.max(axis=0))
        # The decoys stand beside the real proteins, which teach the prior.
        both = np.hstack([values, np.sort(values.compress(is_mixed, axis=1), axis=0)])
        order = np.argsort(runs)
        split = measure.with_matrix(runs[order], both[order] * measure.depths[runs[order], None])
        rows = np.arange(both.shape[1], dtype=np.uint32)
        found = self.fit.core.compare(split, [many.tolist(), few.tolist()], rows, rows < len(a.T))
        decoys = Tested(*(column[len(a.T) :] for column in found))
        # A decoy may be the protein itself, and then reaches its score whatever the rounding.
        scores, reached = np.abs(tested.score) - 1e-9, np.zeros(len(among))
        # Gaps are no reason to doubt a protein that has none.
        has_gaps, whole = np.isnan(tested.ratio), decoys.score[~np.isnan(decoys.ratio)]
        for kind, null in (among & has_gaps, decoys.score), (among & ~has_gaps, whole):
            reached[kind] = len(null) - np.searchsorted(np.sort(null), scores[kind])
        chance = 2 / (math.comb(len(runs), len(few)) - 2)
        return chance * reached / len(a.T)

    def _values(self, measure: Measure, runs: Runs, among: Mask) -> Floats:
        return measure.matrix(runs, len(self.fit.study.proteins)).take(self.rows[among], axis=1)

    def _shifted(self, measure: Measure, log_ratio: float) -> Measure:
        """The two sides meet halfway, so that their order does not matter."""
        depths, (b, a) = measure.depths.copy(), self.members
        depths[a] *= np.exp(log_ratio / 2)
        depths[b] /= np.exp(log_ratio / 2)
        return replace(measure, depths=depths)

    def _with_fair_gaps(self, measure: Measure) -> Measure:
        """The side with the higher detection limit misses more, so its gaps are put less deep."""
        if measure.counts:
            return measure
        limits = measure.limits.copy()
        members = [runs[measure.weights[runs] > 0] for runs in self.members]
        even = [middle(limits[runs] / measure.depths[runs]) for runs in members]
        for runs, own in zip(members, even, strict=True):
            limits[runs] *= np.clip(own / max(min(even), 1e-300), 1, 2) ** 2
        return replace(measure, limits=limits)

    def _evened(self, measure: Measure, partners: Mask) -> Measure:
        """With each pull-down's yield among its replicates taken off, as the partners show it."""
        depths = measure.depths.copy()
        for runs in (runs[measure.weights[runs] == 1] for runs in self.members):
            values = self._values(measure, runs, partners)
            logs = np.log(values[:, values.all(axis=0)] / depths[runs, None])
            if len(runs) > 1 and logs.shape[1] >= ENOUGH:
                yields = np.median(logs - logs.mean(axis=0), axis=1)
                depths[runs] *= np.exp(yields - yields.mean())
        return replace(measure, depths=depths)

    def _bait_change(self, measure: Measure, tested: Tested) -> float:
        own = [self.fit.study.bait_proteins[runs[0]] for runs in reversed(self.members)]
        if not all(protein in self.rows for protein in own):
            return np.nan
        a, b = np.searchsorted(self.rows, own)
        amounts = measure.amounts(np.array([tested.a[a], tested.b[b]]))
        # A trace of the bait on both sides tells nothing.
        is_told = amounts.max() > (1 + 2 * measure.counts) * measure.least
        return float(np.log(amounts[0] / amounts[1])) if is_told else np.nan

    def _held(self, quantity: int) -> tuple[Floats, Floats]:
        """The backgrounds of a and of b. A side that did not see a protein has the other's."""
        a, b = (self._amounts(quantity, side, np.nan)[1] for side in (self.a, self.b))
        return np.where(np.isnan(a), b, a), np.where(np.isnan(b), a, b)

    def _amounts(self, quantity: int, side: int, unseen: float) -> list[Floats]:
        """Of each row, its value with the bait and without it."""
        measure, found = self.fit.first_measures[quantity], self.fit.enrichments[quantity]
        levels = found.level, found.background
        return [measure.amounts(self._of_rows(side, level, unseen)) for level in levels]


def peak(
    ratios: Floats,
    variances: Floats,
    span: tuple[float, float] = (-np.inf, np.inf),
    near: float | None = None,
) -> float:
    """The commonest of some log ratios within a span; of several high peaks, the one `near`.

    >>> round(peak(np.array([-3, 0.9, 1, 1.1, 3, 5, 7]), np.array([0.01])), 2)
    1.0
    """
    if not len(ratios):
        return 0.0
    reach = 4 * np.sqrt(middle(variances) + 0.01) if len(variances) else 1.0
    order = np.sort(ratios)
    # Samples are taken from both ends alike, so that the mirrored ratios give the mirrored peak.
    steps = len(order) // 250 + 1, len(order) // 16 + 1
    ratios, places = (np.sort(np.append(order[::step], order[::-step])) for step in steps)

    def weights(places: Floats) -> Floats:
        close = np.maximum(1 - np.square((ratios - places[:, None]) / reach), 0)
        return np.asarray(close * close * close)

    density = weights(places := np.clip(places, *span)).sum(axis=1)
    around = np.where(abs(places - places[:, None]) < reach / 2, density, 0).max(axis=1)
    least = np.maximum(around, density.max() / (1 if near is None else 2)) - 1e-9
    places = places[density >= least]
    if near is not None:
        places = places[abs(places - near) <= abs(places - near).min() + 1e-9]
    for _ in range(4):
        pull = weights(places)
        places = np.clip((pull @ ratios + 1e-12 * places) / (pull.sum(axis=1) + 1e-12), *span)
    return float(places.mean())


def _ratios(tested: Tested, among: Mask) -> tuple[Floats, Floats]:
    """The ratios of the proteins that both sides saw well, and their variances."""
    rows = among & ~np.isnan(tested.ratio)
    return tested.ratio[rows], tested.variance[rows]


def _as_folds(measure: Measure, tested: Tested, bait: float) -> Changes:
    a, b = measure.amounts(tested.a), measure.amounts(tested.b)
    with np.errstate(invalid="ignore", divide="ignore"):
        slope = measure.pseudocount * measure.least * np.sqrt(np.exp(tested.a + tested.b) / (a * b))
        return Changes(np.log(a / b), tested.error * slope, tested.score, np.zeros(len(a)), bait)


def _less(changes: Changes, explained: Floats) -> Changes:
    """Without the part of each change that is explained. That never makes or turns one."""
    fold = changes.fold
    left = fold - np.clip(explained, np.minimum(fold, 0), np.maximum(fold, 0))
    share = np.divide(left, fold, out=np.ones(len(fold)), where=fold != 0)
    return changes._replace(fold=left, score=changes.score * share)
