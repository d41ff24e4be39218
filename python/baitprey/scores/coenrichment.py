"""Co-enrichment, our own pair score: do two proteins rise above their background in the same runs?

1. A cell's residual is ∛(n + 4) − ∛(μ + 4), with μ = run total × protein total / grand total.
2. The direction in which the controls differ most among themselves is damped.
3. S is the cosine of two proteins' residuals, shrunk for those with little evidence.
4. Score = S − the two proteins' mean S with their best neighbours + the neighbours that they share
   + how strongly one, as bait, pulled down the other.

The residuals are dense, as an empty cell has one too. But that part is smooth in the two totals and
so of low rank, and the engine needs only the cells and a few numbers for each protein.
"""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from baitprey.methods import method
from baitprey.scores.pairs.purifications import Purifications
from baitprey.scores.pairs.ranking import PairRanking
from baitprey.scores.pairs.request import Formula, PairScore
from baitprey.study import Cells, Study

Floats = NDArray[np.float64]

INTENSITY_POWER = 0.75
LEAST_CONTROLS = 3
NEIGHBOURS = 25
# Differences and norms below these are rounding, or the error of the low rank.
TIE = 1e-7
LEAST_NORM = 1e-4
NODES = 48
LEAST_LENGTH = 1e-8


@dataclass(frozen=True)
class Model:
    """The constants, the same for all studies. A 0 for any but the first removes its part."""

    offset: float = 4
    damping: float = 0.7
    norm_shrinkage: float = 1 / 8
    runs_for_half_weight: float = 2
    hub_weight: float = 1
    shared_weight: float = 0.5
    bait_weight: float = 0.25

    def __call__(self, study: Purifications, threads: int | None) -> Formula:
        """The vectors whose inner products are the scores."""
        residuals = _Residuals(study.cells, len(study.runs), len(study.proteins), self.offset)
        similarity = self._similarity(study, residuals)
        request = PairScore("Co-enrichment", similarity, threads).request(study)
        with request.job() as job:
            found = request.engine().best_partners(NEIGHBOURS + 1, job)
        partners, best = (array.reshape(-1, NEIGHBOURS + 1) for array in found)
        # All who tie for the last place are left out, so that no order decides between them.
        protein, place = np.nonzero(best > best[:, -1:] + TIE)
        weights = best[protein, place] * np.sqrt(self.shared_weight / NEIGHBOURS)
        order = np.lexsort((protein, partners[protein, place]))
        hub, ones = -self.hub_weight / 2 * best[:, :-1].mean(axis=1), np.ones(len(best))
        left, right = (similarity[side].reshape(len(best), -1) for side in ("left", "right"))
        return similarity | {
            "left": np.column_stack([left, hub, ones]).ravel(),
            "right": np.column_stack([right, ones, hub]).ravel(),
            "neighbours": Cells.of(partners[protein, place], protein, weights)[order],
            "bonuses": self.bait_weight * _bait_evidence(study, residuals),
        }

    def _similarity(self, study: Purifications, residuals: _Residuals) -> dict[str, Any]:
        # With r = D + UV' and p = D'U, the products of residuals are D'D + (p + V)(p + V)' − pp'.
        seen = np.zeros_like(residuals.of_empty)
        for column, axis in zip(seen.T, residuals.basis.T, strict=True):
            column[:] = residuals.of_cells_by_protein(axis)
        whole = seen + residuals.of_empty
        left, right = [whole, seen], [whole, -seen]
        if (batch := self._batch(study, residuals)) is not None:
            along = residuals.by_protein(batch)
            left, right = [*left, along], [*right, -self.damping * (2 - self.damping) * along]
        left_, right_ = np.column_stack(left), np.column_stack(right)

        protein, proteins = study.cells.protein, len(study.proteins)
        runs = np.bincount(protein, minlength=proteins)
        norms = np.bincount(protein, residuals.of_cells**2, proteins) + (left_ * right_).sum(axis=1)
        norms += self.norm_shrinkage * norms.sum() / max(np.count_nonzero(runs), 1) + LEAST_NORM
        scale = np.sqrt(runs / np.maximum(runs + self.runs_for_half_weight, 1) / norms)
        return {
            "weights": residuals.of_cells * scale[protein],
            "bonuses": np.zeros(len(protein)),
            "left": (left_ * scale[:, None]).ravel(),
            "right": (right_ * scale[:, None]).ravel(),
            "neighbours": Cells.of([], [], []),
        }

    def _batch(self, study: Purifications, residuals: _Residuals) -> Floats | None:
        """Where each test run lies along the controls' main axis, as a unit vector."""
        cells = study.controls[residuals.shares[study.controls.protein] > 0]
        runs, run = np.unique(cells.run, return_inverse=True)
        if len(runs) < LEAST_CONTROLS:
            return None
        proteins, protein = np.unique(cells.protein, return_inverse=True)
        counts = np.zeros((len(runs), len(proteins)))
        counts[run, protein] = cells.value
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
        controls = np.cbrt(counts + self.offset) - np.cbrt(expected + self.offset)
        axis = np.zeros(len(study.proteins))
        axis[proteins] = np.linalg.eigh(controls @ controls.T)[1][:, -1] @ controls
        batch = residuals.by_run(axis)
        length = np.linalg.norm(batch)
        return batch / length if length > LEAST_NORM else None


class _Residuals:
    """Runs × proteins, as `of_cells` (sparse) + `basis` (orthonormal) @ `of_empty`.T."""

    def __init__(self, cells: Cells, runs: int, proteins: int, offset: float) -> None:
        self._run, self._protein = cells.run.astype(np.intp), cells.protein.astype(np.intp)
        self.of_cells: Floats = np.cbrt(cells.value + offset) - np.cbrt(offset)
        self.shares = np.bincount(self._protein, cells.value / cells.value.sum(), proteins)
        totals, is_seen = np.bincount(self._run, cells.value, runs), self.shares > 0

        # An empty cell's residual is interpolated between a few protein totals, on a log scale.
        logs = np.log(self.shares[is_seen])
        low = logs.min(initial=-1)
        nodes = chebyshev.chebpts1(NODES)
        at_nodes = np.cbrt(offset) - np.cbrt(
            np.outer(totals, np.exp(low * (1 - nodes) / 2)) + offset
        )
        self.basis = _orthonormal_basis(at_nodes)
        # The polynomials are orthogonal over the nodes, so projecting on them interpolates.
        projection = (
            chebyshev.chebvander(nodes, NODES - 1) * np.append(1, [2] * (NODES - 1)) / NODES
        )
        series = _product(projection.T, _product(at_nodes.T, self.basis))
        self.of_empty = np.zeros((proteins, self.basis.shape[1]))
        self.of_empty[is_seen] = _product(
            chebyshev.chebvander(1 - 2 * logs / low, NODES - 1), series
        )

    def of_cells_by_protein(self, of_run: Floats) -> Any:
        return np.bincount(self._protein, self.of_cells * of_run[self._run], len(self.shares))

    def by_protein(self, of_run: Floats) -> Any:
        """Each protein's residuals, summed with a weight for each run."""
        of_empty = _product(self.of_empty, _product(self.basis.T, of_run))
        return self.of_cells_by_protein(of_run) + of_empty

    def by_run(self, of_protein: Floats) -> Any:
        of_cells = np.bincount(
            self._run, self.of_cells * of_protein[self._protein], len(self.basis)
        )
        return of_cells + _product(self.basis, _product(self.of_empty.T, of_protein))


def _product(left: Floats, right: Floats) -> Any:
    """Without BLAS, whose threads would go on spinning while the engine needs the cores."""
    return np.einsum("ij,j...->i...", left, right)


def _orthonormal_basis(matrix: Floats) -> Floats:
    """Of the columns, by Gram–Schmidt on the longest that is left."""
    rest, basis = matrix.T.copy(), np.zeros((0, len(matrix)))
    least = LEAST_LENGTH * np.linalg.norm(rest, axis=1).max()
    while (lengths := np.linalg.norm(rest, axis=1)).max() > least:
        axis = rest[lengths.argmax()]
        # Once more, as a short remainder has lost its orthogonality to rounding.
        axis = axis - _product(basis.T, _product(basis, axis))
        basis = np.vstack([basis, axis / np.sqrt((axis**2).sum())])
        rest -= np.outer(_product(rest, basis[-1]), basis[-1])
    return basis.T


def _bait_evidence(study: Purifications, residuals: _Residuals) -> Floats:
    """For each cell, its protein's residual over the bait's runs, as a share of the bait's best."""
    cells, proteins = study.cells, len(study.proteins)
    keys = study.bait_of_run[cells.run].astype(np.int64) * proteins + cells.protein
    keys, pair_of_cell = np.unique(keys, return_inverse=True)
    bait, prey = np.divmod(keys, proteins)
    sums = np.bincount(pair_of_cell, residuals.of_cells).astype(float)
    for axis, of_empty in zip(residuals.basis.T, residuals.of_empty.T, strict=True):
        sums += np.bincount(study.bait_of_run, axis, proteins)[bait] * of_empty[prey]
    best = np.full(proteins, LEAST_NORM)
    np.maximum.at(best, bait, sums)
    return (np.maximum(sums, 0) / best[bait]).take(pair_of_cell)


def count_like(study: Study) -> Purifications:
    """Intensities become (x / their median)^0.75, which behaves like counts and has no unit."""
    purifications = Purifications.of(study)
    if study.quantity == "counts":
        return purifications
    median = np.median(study.cells.value)
    cells, controls = (
        replace(cells, value=(cells.value / median) ** INTENSITY_POWER)
        for cells in (purifications.cells, purifications.controls)
    )
    return replace(purifications, cells=cells, controls=controls)


@method
def coenrichment(
    study: Study,
    *,
    fdr: bool = False,
    seed: int = 0,
    top: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> PairRanking:
    """Score protein pairs by being enriched in the same runs, from counts or intensities.

    The options are those of `baitprey.pe`; only the FDR uses the seed.
    """
    score = PairScore("Co-enrichment", Model(), threads)
    return PairRanking(score, count_like(study), top=top, fdr=fdr, seed=seed, executor=executor)
