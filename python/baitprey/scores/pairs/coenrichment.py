"""Co-enrichment, our own pair score: do two proteins rise above their background in the same runs?

1. A cell's residual is ∛(n + 4) − ∛(μ + 4), with μ = run total × protein total / grand total.
2. The direction in which the controls differ most among themselves is damped.
3. S is the cosine of two proteins' residuals, shrunk for those with little evidence.
4. Score = S − the two proteins' mean S with their best neighbours + the neighbours that they share
   − their difference in abundance + a bonus if one is a hit of the other.
5. Above 0.2, a score counts for less if a protein is never enriched, and less still if it comes and
   goes between replicates.
"""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from baitprey.model import Cells, Field, Floats, Study
from baitprey.model.arrays import distinct_pairs
from baitprey.scores.methods import method
from baitprey.scores.pairs.engine.purifications import PAIR_FDR, Purifications
from baitprey.scores.pairs.engine.ranking import Formula, PairRanking, PairScore
from baitprey.scores.pairs.engine.residuals import Residuals
from baitprey.scores.pairs.engine.specificity import Specificity, count_like

LEAST_CONTROLS = 3
NEIGHBOURS = 25
KNEE = 0.2
LEAST_TOTAL = 5
# Differences and norms below these are rounding, or the error of the low rank.
TIE = 1e-7
LEAST_NORM = 1e-4


@dataclass(frozen=True)
class Model:
    """The constants, the same for all studies. A 0 for any but the first removes its part."""

    offset: float = 4
    damping: float = 0.7
    norm_shrinkage: float = 1 / 8
    runs_for_half_weight: float = 3
    hub_weight: float = 1
    shared_weight: float = 0.5
    abundance_weight: float = 0.015
    hit_bonus: float = 0.1
    bait_weight: float = 0
    background_loss: float = 0.35

    def ranking(
        self, study: Study, threads: int | None, known: Specificity | None = None, **options: Any
    ) -> PairRanking:
        """The options are those of `PairRanking`."""
        runs = Purifications.of(study)
        known = known or Specificity.of(study, runs, threads)
        cells, controls = (count_like(study, cells) for cells in (runs.cells, runs.controls))
        formula = self._formula(replace(runs, cells=cells, controls=controls), known, threads)
        score = PairScore("Co-enrichment", formula, runs, threads)
        return PairRanking(score, study, known=known, **options)

    def _formula(
        self, study: Purifications, specificity: Specificity, threads: int | None
    ) -> Formula:
        """The vectors whose inner products are the scores."""
        residuals = Residuals(study.cells, len(study.runs), len(study.proteins), self.offset)
        similarity = self._similarity(study, residuals)
        request = PairScore("Co-enrichment", similarity, study, threads)
        with request.job() as job:
            found = request.engine().best_partners(NEIGHBOURS + 1, job)
        partners, best = (array.reshape(-1, NEIGHBOURS + 1) for array in found)
        # All who tie for the last place are left out, so that no order decides between them.
        protein, place = np.nonzero(best > best[:, -1:] + TIE)
        weights = best[protein, place] * np.sqrt(self.shared_weight / NEIGHBOURS)
        totals = np.bincount(study.cells.protein, study.cells.value, len(best))
        level = np.sqrt(self.abundance_weight) * np.log(totals + LEAST_TOTAL)
        # −(x − y)² = 2xy − x² − y²
        own, ones = -self.hub_weight / 2 * best[:, :-1].mean(axis=1) - level**2, np.ones(len(best))
        left, right = (similarity[side].reshape(len(best), -1) for side in ("left", "right"))
        bonuses = self.hit_bonus * specificity.is_hit[: len(study.cells)].astype(float)
        if self.bait_weight:
            bonuses += self.bait_weight * _bait_evidence(study, residuals)
        faults = np.add(~specificity.is_steady, ~specificity.is_specific, dtype=float)
        return similarity | {
            "left": np.column_stack([left, own, ones, level]).ravel(),
            "right": np.column_stack([right, ones, own, 2 * level]).ravel(),
            "neighbours": Cells.of(partners[protein, place], protein, weights),
            "bonuses": bonuses,
            "shares": 1 - self.background_loss * faults,
        }

    def _similarity(self, study: Purifications, residuals: Residuals) -> dict[str, Any]:
        of_cells, left, right = residuals.as_inner_products()
        if (batch := self._batch(study, residuals)) is not None:
            along = residuals.by_protein(batch)
            left = np.column_stack([left, along])
            right = np.column_stack([right, -self.damping * (2 - self.damping) * along])

        protein, proteins = study.cells.protein, len(study.proteins)
        runs = np.bincount(protein, minlength=proteins)
        protein = protein[: len(of_cells)]
        norms = np.bincount(protein, of_cells**2, proteins) + (left * right).sum(axis=1)
        norms += self.norm_shrinkage * norms.sum() / max(np.count_nonzero(runs), 1) + LEAST_NORM
        scale = np.sqrt(runs / np.maximum(runs + self.runs_for_half_weight, 1) / norms)
        return {
            "weights": of_cells * scale[protein],
            "bonuses": np.zeros(len(study.cells)),
            "left": (left * scale[:, None]).ravel(),
            "right": (right * scale[:, None]).ravel(),
            "neighbours": Cells.of([], [], []),
            "knee": KNEE,
            "shares": np.ones(proteins),
        }

    def _batch(self, study: Purifications, residuals: Residuals) -> Floats | None:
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
        return np.asarray(batch / length) if length > LEAST_NORM else None


def _bait_evidence(study: Purifications, residuals: Residuals) -> Floats:
    """For each cell, its protein's residual over the bait's runs, as a share of the bait's best."""
    cells, proteins = study.cells, len(study.proteins)
    bait, prey, pair_of_cell = distinct_pairs(study.bait_of_run[cells.run], cells.protein)
    sums = np.bincount(pair_of_cell, residuals.of_cells).astype(float)
    for axis, of_empty in zip(residuals.basis.T, residuals.of_empty.T, strict=True):
        sums += np.bincount(study.bait_of_run, axis, proteins)[bait] * of_empty[prey]
    best = np.full(proteins, LEAST_NORM)
    np.maximum.at(best, bait, sums)
    return np.asarray(np.maximum(sums, 0) / best[bait]).take(pair_of_cell)


@method(
    "Co-enrichment",
    Field("Score", "How closely the two proteins rise and fall together over the runs.", "score"),
    PAIR_FDR,
    kind="pairs",
    citation="baitprey's own score",
)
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

    Args:
        study: Counts, intensities or mere presence. Controls, if it has any, mark the background.
        fdr, seed, top, threads, executor: As for `baitprey.pe`. Only the FDR uses the seed.

    Returns:
        The columns of `baitprey.pe`, best first.

    >>> import baitprey as bp
    >>> best = bp.coenrichment(bp.simulate(), top=10)
    >>> (best.GeneA.str[:-1] == best.GeneB.str[:-1]).all().item()
    True
    """
    return Model().ranking(study, threads, top=top, fdr=fdr, seed=seed, executor=executor)
