"""From a study and its families of sets to the rows of each contrast."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats, Names, name_order
from baitprey.model.study import Study
from baitprey.scores.contrasts.families import Family, Layout
from baitprey.scores.contrasts.fitting import Fit, Problem, Solver
from baitprey.scores.contrasts.rates import benjamini_hochberg
from baitprey.scores.preys.partners_fit import fit_partners

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Rows:
    """One contrast: the proteins that either side saw, the lowest p-value first."""

    set: int
    preys: Indices
    effects: Floats
    errors: Floats
    p: Floats
    fdr: Floats
    is_partner: NDArray[np.bool_]
    is_bait: NDArray[np.bool_]
    added_error: float
    floor: float
    has_batches: bool
    has_bait: bool
    has_controls: bool


class Partners:
    """What `partners` says of each set's preys. The study must be `in_name_order`."""

    def __init__(self, study: Study) -> None:
        self._fit, self._width = fit_partners(study), len(study.proteins)
        self._starts = np.searchsorted(self._fit.spokes.bait, np.arange(len(study.replicates) + 1))

    def hits(self, sets: list[int]) -> NDArray[np.bool_]:
        """Whether each protein is a hit of any of the sets."""
        is_hit = np.zeros(self._width, bool)
        for pairs in map(self._pairs, sets):
            is_hit[self._fit.spokes.prey[pairs]] |= self._fit.is_hit[pairs]
        return is_hit

    def background_shares(self, of_set: int) -> Floats:
        """Of each protein's amount in the set; 0 if it has none there."""
        fit, pairs, shares = self._fit, self._pairs(of_set), np.zeros(self._width)
        shares[fit.spokes.prey[pairs]] = np.minimum(fit.background[pairs] / fit.amount[pairs], 1)
        return shares

    def _pairs(self, of_set: int) -> slice:
        return slice(*self._starts[of_set : of_set + 2])


@dataclass(frozen=True)
class Comparer:
    study: Study
    partners: Partners | None
    classic: bool
    solve: Solver
    _control_fits: dict[tuple[bytes, ...], tuple[Fit, Indices] | None] = field(default_factory=dict)

    def compare(self, family: Family) -> Iterator[Rows | str]:
        """Each contrast of the family, or the reason why it cannot be estimated."""
        replicates, first = self.study.replicates, family.sets[0]
        members = {s: self._usable(replicates.members[s]) for s in family.sets}
        sets = [s for s in family.sets if len(members[s]) or s == first]
        layout = Layout.of([members[s] for s in sets], self.study.runs.batches)
        proteins, values = self._matrix(layout.runs)
        follows = self._are_partners(sets, proteins, otherwise=False)
        fits = None
        for s in family.wanted:
            title = f"{replicates.names[s]} against {replicates.names[first]}"
            if not (len(members[s]) and len(members[first])):
                yield f"{title}: one of them has no values"
                continue
            if reason := layout.obstacle(place := sets.index(s)):
                yield f"{title}: {reason}"
                continue
            bait = self._bait(layout, proteins, values)
            if not (fits := fits or self._fit(layout, values, follows, bait)):
                yield f"{title}: no protein has replicates that differ"
                continue
            sides = layout.sets == 0, layout.sets == place
            fit, rows = fits[place - 1], np.flatnonzero(values @ (1.0 * sides[0] + sides[1]))
            if fit.bait_change:
                fit = fit.less(self._by_bait(fit.bait_change, first, proteins, follows))
            fit = fit.of(rows) if len(rows) < len(proteins) else fit
            facts = bool(layout.batches.any()), all(bait[side].any() for side in sides)
            yield self._rows(s, first, proteins[rows], fit, *facts)

    def _rows(
        self, a: int, b: int, preys: Indices, fit: Fit, has_batches: bool, has_bait: bool
    ) -> Rows:
        if controls := None if self.classic else self._controls(a, b):
            fit = fit.less_controls(controls[0].of(controls[1][preys]))
        p, floor = (fit.evidence, 0.0) if self.classic else fit.tested()
        order = _lowest_first(p, preys, self.study.proteins.ids)
        preys, p, fdr = preys[order], p[order], np.empty(len(p))
        is_bait = np.isin(preys, self._own(a) + self._own(b))
        is_partner = self._are_partners([a, b], preys, otherwise=True) & ~is_bait
        for kind in (
            (is_partner, ~is_partner) if self.partners and not self.classic else [slice(None)]
        ):
            fdr[kind] = benjamini_hochberg(p[kind])
        errors = np.maximum(fit.errors[order], floor)
        columns = preys, fit.effects[order], errors, p, fdr, is_partner, is_bait
        return Rows(a, *columns, fit.added_error, floor, has_batches, has_bait, bool(controls))

    def _are_partners(self, sets: list[int], preys: Indices, otherwise: bool) -> NDArray[np.bool_]:
        return self.partners.hits(sets)[preys] if self.partners else np.full(len(preys), otherwise)

    def _own(self, of_set: int) -> tuple[int, ...]:
        return self.study.bait_matches[int(self.study.replicates.members[of_set][0])].proteins

    def _by_bait(
        self, change: float, reference: int, preys: Indices, follows: NDArray[np.bool_]
    ) -> Floats:
        """The changes that the bait's own may still explain."""
        if self.partners is None:
            return np.where(np.isin(preys, self._own(reference)), 0.0, change)
        # A partner was divided by the bait, though its background does not follow the bait.
        share = self.partners.background_shares(reference)[preys]
        return np.log2(1 - share + share * 2**-change) * follows

    def _fit(
        self, layout: Layout, values: Floats, follows: NDArray[np.bool_], bait: Floats
    ) -> list[Fit]:
        counts = self.study.quantity == "counts"
        problem = Problem(values, layout.sets, layout.batches, follows, bait, counts, self.classic)
        return [Fit(*found) for found in self.solve(problem)]

    def _bait(self, layout: Layout, proteins: Indices, values: Floats) -> Floats:
        """The bait's value in each run; 0 in a set where at most half of the runs have one."""
        own = self.study.bait_proteins[layout.runs]
        rows = np.minimum(np.searchsorted(proteins, own), len(proteins) - 1)
        bait = values[rows, np.arange(len(own))] * (proteins[rows] == own)
        is_steady = 2 * np.bincount(layout.sets, bait > 0) > np.bincount(layout.sets)
        return np.asarray(bait * (is_steady[layout.sets] & (not self.classic)))

    def _controls(self, a: int, b: int) -> tuple[Fit, Indices] | None:
        """The same contrast in the controls that only one side has, and each protein's row."""
        of_b, of_a = self._controls_of[b], self._controls_of[a]
        members = [self._usable(np.setdiff1d(*pair)) for pair in ((of_b, of_a), (of_a, of_b))]
        key = tuple(runs.tobytes() for runs in members)
        if key not in self._control_fits:
            self._control_fits[key] = self._fit_controls(members) if all(key) else None
        return self._control_fits[key]

    def _fit_controls(self, members: list[Indices]) -> tuple[Fit, Indices] | None:
        runs = self.study.runs
        # Each kind of control has a background of its own, as far as the design can tell.
        blockings: list[Names] = [runs.baits + "\n" + runs.batches, runs.batches, runs.baits * 0]
        layouts = (Layout.of(members, blocks) for blocks in blockings)
        layout = next((layout for layout in layouts if not layout.obstacle(1)), None)
        if layout is None:
            return None
        proteins, values = self._matrix(layout.runs)
        fits = self._fit(layout, values, np.zeros(len(proteins), bool), np.zeros(len(layout.runs)))
        row_of = np.full(len(self.study.proteins), -1)
        row_of[proteins] = np.arange(len(proteins))
        return (fits[0], row_of) if fits else None

    @cached_property
    def _controls_of(self) -> dict[int, Indices]:
        return {s: c.controls for c in self.study.replicates.comparisons for s in c.sets.tolist()}

    def _usable(self, runs: Indices) -> Indices:
        """Those that saw a protein, in name order."""
        runs = runs[self.study.proteins_seen[runs] > 0]
        return runs[name_order(self.study.runs.names[runs])]

    @cached_property
    def _cells_of_run(self) -> list[tuple[Indices, Floats]]:
        cells, ends = self.study.cells, np.cumsum(self.study.proteins_seen)
        if (cells.run[1:] < cells.run[:-1]).any():
            # The smallest integer type gets NumPy's radix sort.
            cells = cells[
                np.argsort(cells.run.astype(np.min_scalar_type(len(ends))), kind="stable")
            ]
        columns = cells.protein.astype(np.intp), cells.value
        return list(zip(*(np.split(column, ends) for column in columns), strict=True))

    def _matrix(self, runs: Indices) -> tuple[Indices, Floats]:
        """The proteins that these runs saw, and their values × runs."""
        values = np.zeros((len(self.study.proteins), len(runs)))
        for column, (proteins, seen) in zip(
            values.T, map(self._cells_of_run.__getitem__, runs), strict=True
        ):
            column[proteins] = seen
        proteins = np.flatnonzero(values @ np.ones(len(runs)))
        return proteins, values.take(proteins, axis=0)


def _lowest_first(p: Floats, preys: Indices, ids: Names) -> Indices:
    """Ties go by name. Sorting only their names is much the faster."""
    p = np.fmin(p, 2)
    order = np.argsort(p)
    same = np.diff(p[order]) == 0
    places = np.flatnonzero(np.append(same, False) | np.append(False, same))
    tied = order[places][name_order(ids[preys[order[places]]])]
    order[places] = tied[np.argsort(p[tied], kind="stable")]
    return order
