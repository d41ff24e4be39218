"""One contrast on the fitted model: two sets of runs, and an offset for the amount of bait."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model import Floats, Mask
from baitprey.scores.contrasts.families import Layout
from baitprey.scores.contrasts.following import Profiles
from baitprey.scores.fit import Fit, combined
from baitprey.scores.measure import FAILED_WEIGHT, LOST_BAIT, Measure, Runs, middle
from baitprey.scores.rates import CUTOFF, from_odds, step_up

PSEUDOCOUNT, MISS = 0.25, 0.4
"""The hits are known by now, so that faint intensities and gaps need not be held back."""
DOUBT = 60
"""The chance that a hit is background counts (DOUBT / runs)² times against its change."""
ENOUGH = 6
"""So many runs or partners tell their own scatter. Fewer borrow that of others."""
BROAD = 20
"""With so many changes by the test alone, the sides differ broadly, and not by a few jumps."""
REACH = 4
"""Ratios within so many errors of each other belong to one peak."""
SAMPLE = 500
"""A peak is sought among about so many ratios, to save time."""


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
    plain: Floats
    """The score as one of the background, with no offset taken off."""
    level: Floats
    """The sum of the two sides' levels."""
    bait: float
    """The change of the bait's own protein; NaN if that is not known."""
    odds: Floats
    """The log odds of being a changed partner, where following the bait tells them; else NaN."""

    @property
    def is_followed(self) -> bool:
        return not np.isnan(self.odds).all()


@dataclass(frozen=True)
class Sides:
    """Two sets of replicates, the proteins that either saw, and what is known of those."""

    fit: Fit
    a: int
    b: int
    has_background: bool
    others: list[Runs]
    """The further conditions or variants of the bait."""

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

    @cached_property
    def is_bait(self) -> Mask:
        study = self.fit.study
        is_own = np.zeros(len(study.proteins), bool)
        is_own[[p for runs in self.members for p in study.bait_matches[runs[0]].proteins]] = True
        return is_own.take(self.rows)

    @cached_property
    def hit_sides(self) -> Floats:
        """Of how many sides each protein is a hit; 0 if there is no background to tell by."""
        sides = (self.a, self.b) if self.has_background else ()
        return sum((self._of_rows(s, self.fit.is_hit) for s in sides), np.zeros(len(self.rows)))

    @cached_property
    def is_bound(self) -> Mask:
        return self.hit_sides > 0

    @property
    def is_partner(self) -> Mask:
        return (self.is_bound | (not self.has_background)) & ~self.is_bait

    def rates(self, changes: Changes) -> tuple[Floats, Floats]:
        """The p-values and the FDR. Hits are counted apart, lest the background hide them."""
        p = _core.normal_tails(changes.score)
        hits, rest = (kind & ~np.isnan(p) for kind in (self.is_bound, ~self.is_bound))
        if hits.any():
            p[hits] = np.minimum(p[hits] + self._doubt(changes.plain)[hits] / hits.sum(), 1)
        # Gains do not carry losses along.
        gains, losses = (rest & (sign * changes.fold > 1e-9) for sign in (1, -1))
        lists = [np.flatnonzero(part) for part in (hits, gains, losses)]
        order, bounds = np.concatenate(lists), [0, *accumulate(map(len, lists))]
        fdr, false = p.copy(), p * np.where(hits, hits.sum(), rest.sum())
        fdr[order] = step_up(false[order], bounds)
        if self.fit.measures[-1].counts and rest.any():
            # Proteins with a few spectra can show little, and must not hide the others.
            weights = changes.level**2 + 1e-9
            false *= np.where(rest, weights[rest].mean() / weights, 1)
            fdr[order] = np.clip(step_up(false[order], bounds), p[order], fdr[order])
        if changes.is_followed:
            can_change = (abs(changes.score) > 1e-9) & ~self.is_bait & ~np.isnan(changes.odds)
            followed = from_odds(np.where(can_change, changes.odds, -np.inf))
            stands = self.is_bait | np.isnan(p) | (np.count_nonzero(fdr <= CUTOFF) >= BROAD)
            fdr = np.where(stands, np.minimum(fdr, followed), followed)
            p = np.minimum(p, fdr)
        return p, fdr

    def _doubt(self, plain: Floats) -> Floats:
        """As far as one side holds only background, a hit may be background that differs."""
        chances = (self._of_rows(side, self.fit.by_chance, np.inf) for side in (self.a, self.b))
        both = (self._amounts(-1, side, 1) for side in (self.a, self.b))
        share = np.maximum(*(np.minimum(held / own, 1) for own, held in both))
        # The more runs, the less often does a batch of background line up with them.
        as_hit = np.minimum(*chances) * (DOUBT / sum(map(len, self.members))) ** 2
        return np.asarray((as_hit + 2 * len(plain) * _core.normal_tails(plain)) * share**3)

    def _of_rows(self, side: int, of_pairs: NDArray[np.generic], unseen: float = 0) -> Floats:
        pairs = slice(*self.fit.pairs.starts[side : side + 2])
        values = np.full(len(self.rows), float(unseen))
        values[self._row_of_protein.take(self.fit.pairs.preys[pairs])] = of_pairs[pairs]
        return values

    @cached_property
    def _row_of_protein(self) -> NDArray[np.intp]:
        return np.cumsum(self.seen[0] | self.seen[-1]) - 1

    @cached_property
    def _used(self) -> list[Runs]:
        """The members that were not left out as failed."""
        weights = self.fit.first_measures[0].weights
        return [runs[weights[runs] > 0] for runs in self.members]

    @cached_property
    def _lenders(self) -> list[Runs]:
        """The best of the others, if the sides have too few runs to tell their own scatter."""
        if sum(map(len, self._used)) >= ENOUGH:
            return []
        seen = self.fit.study.proteins_seen
        return sorted(self.others, key=lambda runs: -seen[runs].sum())[:ENOUGH]

    def changes(self) -> Changes:
        """Of both quantities. The fold changes are the intensities', where these have one."""
        lenders, batches = self.others, self.fit.first_measures[0].batches.copy()
        if lenders and not Layout.of(self._used, self.fit.study.runs.batches).obstacle(1):
            # In batches of their own they add to the scatter alone, and cost no further equation.
            for runs in self._lenders:
                batches[runs] += batches.max() + 1
            lenders = [np.concatenate(self._lenders)] if self._lenders else []
        found = [
            self._changes(at, replace(m, batches=batches), [*self.members, *lenders])
            for at, m in enumerate(self.fit.measures)
        ]
        first, last = found[0], found[-1]
        if first is last:
            return first
        is_last = self.seen[-1][self.rows]
        fold, error = (np.where(is_last, *pair) for pair in zip(last[:2], first[:2], strict=True))
        score, plain = (
            combined([*np.nan_to_num(both)]) for both in zip(first[2:4], last[2:4], strict=True)
        )
        score = np.where(np.isnan(fold), np.nan, score * (np.sign(score) * fold > 1e-9))
        bait = first.bait if np.isnan(last.bait) else last.bait
        odds = (np.fmin(first.odds, last.odds) + np.fmax(first.odds, last.odds)) / 2
        return Changes(fold, error, score, plain, first.level, bait, odds)

    def _changes(self, quantity: int, measure: Measure, sets: list[Runs]) -> Changes:
        pseudocount = measure.pseudocount if measure.counts else PSEUDOCOUNT
        measure = replace(measure, pseudocount=pseudocount, miss=MISS, spares=False)
        everything = np.ones(len(self.rows), bool)
        others = _first_enough(~self.is_bound, everything)
        sample = np.flatnonzero(others)
        first = self._test(measure, sets, sample[:: len(sample) // (4 * SAMPLE) + 1])
        folds = _as_folds(measure, first).fold
        measure = self._shifted(measure, peak(*_ratios(first), near=folds[~np.isnan(folds)]))
        measure = self._with_fair_gaps(measure)
        # Counts do not jump between two levels, as an intensity does when a peptide is missed.
        tested = self._test(measure, sets, everything, others, shuffles=not measure.counts)
        bait, error = self._bait_change(measure, tested)
        changes, known = _as_folds(measure, tested, bait), np.nan_to_num(bait)
        if not self.has_background:
            return self._followed(quantity, measure, changes)

        offset = 0.0
        if self.is_bound.any():
            ratios, variances = _ratios(tested, self.is_bound)
            # The bait has a vote too, which decides if a mutant has lost all its partners.
            span = min(known, 0) - 2 * error, max(known, 0) + 2 * error
            offset = peak(np.append(ratios, known), variances, span)
            # A hit of one side alone is often background, or has changed.
            teach = _first_enough(self.hit_sides == 2, self.is_bound, everything)
            evened = self._shifted(self._evened(measure, teach & self.is_bound), offset)
            rows = teach | self.is_bound
            again = _as_folds(evened, self._test(evened, sets, rows, teach[rows]))
            for column, of_hits in zip(changes[:3], again[:3], strict=True):
                column[self.is_bound] = of_hits[self.is_bound[rows]]
        # What the background holds neither follows the bait, nor is it a change of binding.
        total, held = measure.amounts(tested.a) + measure.amounts(tested.b), self._held(quantity)
        half = np.exp(offset * self.is_bound / 2)
        bound = np.maximum(total - sum(held), 1e-9 * total) / (half + 1 / half)
        explained = np.log((bound + held[0] / half) / (bound + held[1] * half))
        return _less(changes, np.nan_to_num(explained))

    def _followed(self, quantity: int, measure: Measure, changes: Changes) -> Changes:
        """With no background, any protein may go with the bait, or part of the way."""
        study, weights = self.fit.study, measure.weights
        plain = _less(changes, np.nan_to_num(changes.bait) * ~self.is_bait)
        own, other = (study.bait_proteins[runs[0]] for runs in self.members)
        if own != other or not abs(changes.bait) < -np.log(LOST_BAIT):
            return plain
        sets = [*self.members, *self._lenders]
        sets = [runs[weights[runs] >= FAILED_WEIGHT * weights[runs].max()] for runs in sets]
        if Layout.of(sets, study.runs.batches).obstacle(1):
            return plain
        is_seen, odds = self.seen[quantity], changes.odds.copy()
        measure = replace(measure, batches=self.fit.first_measures[0].batches)
        profiles = Profiles.of(measure, sets, is_seen)
        rows, is_clear = is_seen[self.rows], self.rates(plain)[1] <= CUTOFF
        odds[rows] = profiles.odds(is_seen[:own].sum(), changes.bait, is_clear[rows])
        return plain._replace(odds=odds)

    def _test(
        self,
        measure: Measure,
        sets: list[Runs],
        among: NDArray[Any],
        teach: Mask | None = None,
        shuffles: bool = False,
    ) -> Tested:
        rows, runs = self.rows[among], [members.tolist() for members in sets]
        teach = np.ones(len(rows), bool) if teach is None else teach
        return Tested(*self.fit.core.compare(measure, runs, rows, teach, shuffles))

    def _shifted(self, measure: Measure, log_ratio: float) -> Measure:
        """The two sides meet halfway, so that their order does not matter."""
        depths, (b, a) = measure.depths.copy(), self.members
        depths[a] *= np.exp(log_ratio / 2)
        depths[b] /= np.exp(log_ratio / 2)
        return replace(measure, depths=depths)

    def _with_fair_gaps(self, measure: Measure) -> Measure:
        """The side with the higher detection limit misses more, so its gaps are put less deep."""
        limits = measure.limits.copy()
        members = [runs[measure.weights[runs] > 0] for runs in self.members]
        even = [middle(limits[runs] / measure.depths[runs]) for runs in members]
        for runs, own in zip(members, even, strict=True):
            limits[runs] *= np.clip((own / max(min(even), 1e-100)) ** 2, 1, 3)
        return replace(measure, limits=limits)

    def _evened(self, measure: Measure, partners: Mask) -> Measure:
        """With each pull-down's yield among its replicates taken off, as the partners show it."""
        depths = measure.depths.copy()
        for runs in (runs[measure.weights[runs] == 1] for runs in self.members):
            values = measure.matrix(runs, len(self.fit.study.proteins))[:, self.rows[partners]]
            logs = np.log(values[:, values.all(axis=0)] / depths[runs, None])
            if len(runs) > 1 and logs.shape[1] >= ENOUGH:
                yields = np.median(logs - logs.mean(axis=0), axis=1)
                depths[runs] *= np.exp(yields - yields.mean())
        return replace(measure, depths=depths)

    def _bait_change(self, measure: Measure, tested: Tested) -> tuple[float, float]:
        """With its error. If it is not known, it is NaN, and the error that of any protein."""
        own = [self.fit.study.bait_proteins[runs[0]] for runs in reversed(self.members)]
        if all(protein in self.rows for protein in own):
            a, b = np.searchsorted(self.rows, own)
            amounts = measure.amounts(np.array([tested.a[a], tested.b[b]]))
            # A trace of the bait on both sides tells nothing.
            if amounts.max() > (1 + 2 * measure.counts) * measure.least:
                return float(np.log(amounts[0] / amounts[1])), tested.error[[a, b]].mean()
        return np.nan, middle(np.nan_to_num(tested.error))

    def _held(self, quantity: int) -> tuple[Floats, Floats]:
        """The backgrounds of a and of b. A side that did not see a protein has the other's."""
        a, b = (self._amounts(quantity, side, np.nan)[1] for side in (self.a, self.b))
        return np.where(np.isnan(a), b, a), np.where(np.isnan(b), a, b)

    def _amounts(self, quantity: int, side: int, unseen: float) -> list[Floats]:
        """Of each row, its value with the bait and without it. Counts have ½ added, not 1."""
        measure, found = self.fit.first_measures[quantity], self.fit.enrichments[quantity]
        levels = (self._of_rows(side, level, unseen) for level in (found.level, found.background))
        return [measure.amounts(level) - measure.counts / 2 for level in levels]


def peak(
    ratios: Floats,
    variances: Floats,
    span: tuple[float, float] = (-np.inf, np.inf),
    near: Floats | None = None,
) -> float:
    """The commonest of some log ratios in a span; of high peaks, that nearest `near`'s median.

    >>> round(peak(np.array([-3, 0.9, 1, 1.1, 3, 5, 7]), np.array([0.01])), 2)
    1.0
    """
    if not len(ratios):
        return 0.0
    reach = REACH * np.sqrt(middle(variances) + 0.01) if len(variances) else 1.0
    order = np.sort(ratios)
    # Samples are taken from both ends alike, so that the mirrored ratios give the mirrored peak.
    steps = 2 * len(order) // SAMPLE + 1, len(order) // 16 + 1
    ratios, places = (np.sort(np.append(order[::step], order[::-step])) for step in steps)

    def weights(places: Floats) -> Floats:
        close = np.maximum(1 - np.square((ratios - places[:, None]) / reach), 0)
        return np.asarray(close * close * close)

    density = weights(places := np.clip(places, *span)).sum(axis=1)
    around = np.where(abs(places - places[:, None]) < reach / 2, density, 0).max(axis=1)
    least = np.maximum(around, density.max() / (1 if near is None else 2)) - 1e-9
    places = places[density >= least]
    if near is not None:
        distances = abs(places - middle(near))
        places = places[distances <= distances.min() + 1e-9]
    for _ in range(4):
        pull = weights(places)
        places = np.clip((pull @ ratios + 1e-12 * places) / (pull.sum(axis=1) + 1e-12), *span)
    return float(places.mean())


def _first_enough(*choices: Mask) -> Mask:
    return next((mask for mask in choices if np.count_nonzero(mask) >= ENOUGH), choices[-1])


def _ratios(tested: Tested, among: Mask | bool = True) -> tuple[Floats, Floats]:
    """The ratios of the proteins that both sides saw well, and their variances."""
    rows = among & ~np.isnan(tested.ratio)
    return tested.ratio[rows], tested.variance[rows]


def _as_folds(measure: Measure, tested: Tested, bait: float = np.nan) -> Changes:
    a, b, level = measure.amounts(tested.a), measure.amounts(tested.b), tested.a + tested.b
    error = tested.error * measure.pseudocount * measure.least * np.sqrt(np.exp(level) / (a * b))
    odds = np.full(len(a), np.nan)
    return Changes(np.log(a / b), error, tested.score.copy(), tested.score, level, bait, odds)


def _less(changes: Changes, explained: Floats) -> Changes:
    """Without the part of each change that is explained. That never makes or turns one."""
    fold = changes.fold
    left = fold - np.clip(explained, np.minimum(fold, 0), np.maximum(fold, 0))
    share = np.divide(left, fold, out=np.ones(len(fold)), where=fold != 0)
    return changes._replace(fold=left, score=changes.score * share)
