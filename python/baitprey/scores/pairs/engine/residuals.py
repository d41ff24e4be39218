"""A study's residuals ∛(n + c) − ∛(μ + c), where μ = run total × protein total / grand total.

They are dense, as an empty cell has one too. But that part is smooth in the two totals and so of
low rank, and the engine needs only the cells and a few numbers for each protein.
"""

from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from baitprey.model import Cells, Floats

NODES = 48
# Where two proteins share this part of the runs on average, dense vectors are faster than cells.
DENSE_FROM = 1 / 6
LEAST_LENGTH = 1e-8


class Residuals:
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

    def as_inner_products(self) -> tuple[Floats, Floats, Floats]:
        """Cell weights D, and proteins × coordinates L and R, such that r'r = D'D + LR'."""
        sizes = np.bincount(self._run, minlength=len(self.basis)).astype(float)
        if (sizes**2).mean() > DENSE_FROM * np.count_nonzero(self.shares) ** 2:
            dense = np.einsum("pk,rk->pr", self.of_empty, self.basis)
            dense[self._protein, self._run] += self.of_cells
            return np.zeros(0), dense, dense
        # With r = D + UV' and p = D'U, the products are D'D + (p + V)(p + V)' − pp'.
        seen = np.zeros_like(self.of_empty)
        for column, axis in zip(seen.T, self.basis.T, strict=True):
            column[:] = self._of_cells_by_protein(axis)
        whole = seen + self.of_empty
        return self.of_cells, np.hstack([whole, seen]), np.hstack([whole, -seen])

    def _of_cells_by_protein(self, of_run: Floats) -> Any:
        return np.bincount(self._protein, self.of_cells * of_run[self._run], len(self.shares))

    def by_protein(self, of_run: Floats) -> Any:
        """Each protein's residuals, summed with a weight for each run."""
        of_empty = _product(self.of_empty, _product(self.basis.T, of_run))
        return self._of_cells_by_protein(of_run) + of_empty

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
