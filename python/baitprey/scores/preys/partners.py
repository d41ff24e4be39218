"""The default bait–prey score: its columns, and what the user is told."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from baitprey.model.schema import Field
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.runtime.errors import warn
from baitprey.runtime.wording import some_of
from baitprey.scores import needs
from baitprey.scores.methods import method
from baitprey.scores.preys.partners_fit import PartnersFit, fit_partners
from baitprey.scores.preys.spokes import best_first

LOW_WEIGHT = 0.5
POOR_SHARE = 0.1
"""A warning names the runs with a lower weight, or a smaller share of the usual run's proteins."""


@method(
    "Partners",
    Field(
        "Score",
        "The rank of the pair: its enrichment, and the support of the other pull-downs.",
        "score",
    ),
    Field(
        "FDR",
        "The false discovery rate of enrichment among replicates, within this bait's list.",
        "rate",
        cutoff=0.05,
    ),
    Field("Log2FoldChange", "log2(Amount / Background).", "log2 fold"),
    Field("Amount", "The prey's level with the bait at even depth, plus a pseudocount.", "amount"),
    Field("Background", "The level that it was compared with, plus the same.", "background"),
    Field("PValue", "The one-sided p-value behind the FDR; 1 if not enriched.", better="low"),
    Field(
        "IsHit",
        "Whether the FDR is at most 5% and the fold change is more than preparations differ by.",
        "hit",
    ),
    needs=(needs.background,),
)
def partners(study: Study, *, threads: int | None = None) -> Table:
    """Find each bait's partners, against the controls or else the other baits.

    It takes counts or intensities as they were measured, and evens out depth itself.

    Args:
        threads: How many threads to use; by default, all.

    >>> import baitprey as bp
    >>> hits = bp.partners(bp.simulate()).query("IsHit")
    >>> bool(len(hits) and hits.FDR.max() <= 0.05 and hits.Log2FoldChange.min() >= 1)
    True
    """
    fit = fit_partners(study.in_name_order, threads, ranks=True)
    table = fit.spokes.table(
        Score=fit.score,
        FDR=fit.fdr,
        Log2FoldChange=fit.log2_fold,
        Amount=fit.amount,
        Background=fit.background,
        PValue=fit.p_value,
        IsHit=fit.is_hit,
    )
    cautions = list(_cautions(fit))
    for caution in cautions:
        warn(caution)
    notes = *_methods(fit), *fit.spokes.sets.notes, *cautions
    return best_first(table.with_notes(*notes), "Score")


def _methods(fit: PartnersFit) -> Iterator[str]:
    problem, sets = fit.problem, fit.spokes.sets
    yield (
        "The runs' depths were evened out by their median ratios over the commonest proteins, and "
        f"a pseudocount of {_rounded(problem.pseudocount)} was added"
        + ("." if problem.counts else ", twice the usual detection limit.")
    )
    yield (
        f"A missing value counted as {'0' if problem.counts else 'the detection limit'}; "
        "if two thirds of the replicates had the protein, as at most 4.5-fold below them."
    )
    lacking = [c.sets for c in sets.comparisons if not len(c.controls)]
    if not lacking:
        yield "The background of a prey was its mean in the controls."
    else:
        baits = some_of(sets.names[np.concatenate(lacking)])
        whose = "With no controls," if len(lacking) == len(sets.comparisons) else f"For {baits},"
        yield (
            f"{whose} the background of a prey was its mean with the other baits, leaving out "
            "those that pull the bait down or that it pulls down."
        )
    yield (
        "A hit has an FDR of at most 5% in a moderated t-test, and a fold change of at least "
        "4 × (N / 1,000)^0.4 and at least 2, where N is the number of preys seen with the bait."
    )
    if len(single := sets.names[sets.sizes == 1]):
        yield (
            f"There is only one run of {some_of(single)}, which cannot tell a partner from a "
            "protein that turns up now and then. The FDR allows for that only if there are three "
            "controls or more."
        )


def _rounded(value: float) -> str:
    """To three digits, as 11,300 or 0.25."""
    return f"{float(f'{value:.3g}'):,.12g}"


def _cautions(fit: PartnersFit) -> Iterator[str]:
    study, sets = fit.spokes.study, fit.spokes.sets
    seen = study.proteins_seen

    def named(runs: NDArray[np.bool_]) -> str:
        return some_of(f"{study.runs.names[run]} ({seen[run]:,})" for run in np.flatnonzero(runs))

    is_discounted = fit.problem.weights < LOW_WEIGHT
    if is_discounted.any():
        yield (
            f"Far fewer proteins were seen in {named(is_discounted)} than in comparable runs, so "
            "Partners gave little or no weight to what is there. Check whether the run failed."
        )
    is_poor = (sets.of_run >= 0) & ~is_discounted & (seen < POOR_SHARE * np.median(seen))
    if is_poor.any():
        yield (
            f"Few proteins were seen in {named(is_poor)}, against {np.median(seen):,.0f} in a "
            "usual run, and no replicate makes up for it. The bait's partners may be missing."
        )
