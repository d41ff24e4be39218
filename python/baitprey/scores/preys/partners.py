"""The default bait–prey score: its columns, and what the user is told."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from baitprey import _core
from baitprey.model import Field, Floats, Study, Table
from baitprey.runtime import Job, Note, some_of, warn
from baitprey.scores import needs
from baitprey.scores.fit import Fit, fitted
from baitprey.scores.methods import method
from baitprey.scores.rates import CUTOFF
from baitprey.scores.spokes import best_first

RANKING_PSEUDOCOUNT = 2.0
"""A ranking makes no claim of significance, and so can listen to fainter preys than the test."""
STOICHIOMETRY, SCATTER = 0.2, 1.25
POOR_SHARE = 0.1
"""A warning names the runs with a smaller share of the usual run's proteins."""


@method(
    "Partners",
    Field(
        "Score",
        "The rank of the pair: its enrichment, and the support of the other pull-downs.",
        "score",
    ),
    Field(
        "FDR",
        "The share of this bait's preys, down to this one, that is expected to be background.",
        "rate",
        cutoff=CUTOFF,
    ),
    Field(
        "Log2FoldChange",
        "log2 of the prey's value with the bait over that without it. Where a table has counts "
        "and intensities, it comes from the intensities.",
        "log2 fold",
    ),
    Field(
        "Amount", "The prey's value with the bait, at even depth. Counts have 1 added.", "amount"
    ),
    Field("Background", "The value that it was compared with.", "background"),
    Field(
        "PValue",
        "The two-sided p-value of no difference, by the scatter of replicates alone.",
        better="low",
    ),
    Field("IsHit", "Whether the FDR is at most 5%. The bait's own protein is no hit.", "hit"),
    needs=(needs.background,),
)
def partners(study: Study, *, threads: int | None = None) -> Table:
    """Find each bait's partners, against the controls and the other baits.

    Args:
        study: Counts, intensities or both, as they were measured. Depth is evened out here.
        threads: How many threads to use; by default, all.

    Returns:
        A row for each prey that was seen with a bait, the best first. ``IsHit`` is the verdict:
        an ``FDR`` of at most 5%.

    >>> import baitprey as bp
    >>> hits = bp.partners(bp.simulate()).query("IsHit and Bait == 'CX1A'")
    >>> set(hits.PreyGene.str[:3])
    {'CX1'}
    """
    return partners_of(fitted(study, threads))


def partners_of(fit: Fit) -> Table:
    scores = _scores(fit)
    amounts = [fit.amounts(quantity) for quantity in range(len(fit.enrichments))]
    table = fit.spokes.table(
        Score=scores,
        FDR=fit.fdr,
        Log2FoldChange=_log2_folds(fit, amounts),
        Amount=amounts[0][0],
        Background=amounts[0][1],
        PValue=fit.p_values,
        IsHit=fit.is_hit,
    )
    cautions = [*fit.failures(), *_poor_runs(fit)]
    for caution in cautions:
        warn(caution)
    methods = (Note(text, "method") for text in (*fit.methods(), *_methods(fit)))
    return best_first(table.with_notes(*methods, *fit.spokes.sets.notes, *cautions), "Score")


def _scores(fit: Fit) -> Floats:
    """A pair's own strength is the mean over the quantities. The core adds the other pull-downs."""
    spokes, count = fit.spokes, len(fit.enrichments)
    enrichment, more = np.zeros((2, len(spokes)))
    for measure, found in zip(fit.first_measures, fit.enrichments, strict=True):
        factor = measure.pseudocount / RANKING_PSEUDOCOUNT
        levels = map(np.ascontiguousarray, (found.level, found.background))
        a, b = (np.log1p(factor * np.expm1(level)) for level in levels)
        bait = np.zeros(len(spokes.sets))
        np.maximum.at(bait, spokes.bait[spokes.is_bait], a[spokes.is_bait])
        bait[bait == 0] = np.median(bait[bait > 0]) if bait.any() else 0
        enrichment += (a - b) / count
        more += (STOICHIOMETRY * (a - bait[spokes.bait]) - SCATTER * found.scatter) / count
    del a, b
    more += enrichment
    measure = replace(fit.first_measures[0], pseudocount=RANKING_PSEUDOCOUNT)
    given = measure, fit.pairs, len(fit.study.proteins), more, enrichment
    with Job("Ranking", fit.threads) as job:
        return np.asarray(fit.core.rank_pairs(*given, job))


def _log2_folds(fit: Fit, amounts: list[tuple[Floats, Floats]]) -> Floats:
    """By the intensities if they saw the prey with the bait, as they resolve more than counts."""
    with np.errstate(invalid="ignore"):
        folds = [np.log2(amount / background) for amount, background in amounts]
    # The intensities' cells follow those of the counts, with the value 0.
    is_last = fit.spokes.sum(fit.spokes.cells.value == 0) > 0 if len(folds) > 1 else True
    return np.nan_to_num(np.where(is_last, folds[-1], folds[0]), copy=False)


def _methods(fit: Fit) -> Iterator[str]:
    sets = fit.spokes.sets
    lacking = [c.sets for c in sets.comparisons if not len(c.controls)]
    if len(lacking) < len(sets.comparisons):
        uses_others = fit.enrichments[0].unrelated.max() >= _core.ENOUGH_UNRELATED
        yield "The background of a prey was its mean in the controls" + (
            ", or that with the unrelated baits if this was higher." if uses_others else "."
        )
    if lacking:
        baits = some_of(sets.names[np.concatenate(lacking)])
        whose = "With no controls," if len(lacking) == len(sets.comparisons) else f"For {baits},"
        yield (
            f"{whose} the background of a prey was its mean with the other baits, leaving out "
            "those that pull the bait down or that it pulls down."
        )
    yield (
        "The false discovery rate (Benjamini-Hochberg, for each bait, weighted by abundance) also "
        "allows for differences between preparations, as estimated from the proteins that were "
        "higher in the background."
    )


def _poor_runs(fit: Fit) -> Iterator[Note]:
    study, seen = fit.study, fit.study.proteins_seen
    is_poor = ~study.runs.is_control & (seen < POOR_SHARE * np.median(seen))
    is_poor[fit.as_given[fit.has_failed]] = False
    if len(runs := study.runs.names[is_poor]):
        named = some_of(
            f"{run} ({count:,})" for run, count in zip(runs, seen[is_poor], strict=True)
        )
        text = (
            f"Few proteins were seen in {named}, against {np.median(seen):,.0f} in a usual run, "
            "and no replicate makes up for it. The bait's partners may be missing."
        )
        yield Note(text, "warning")
