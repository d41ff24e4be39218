"""`contrast`: its table, and what the user is told."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey.model import Column, Floats, Labels, Study, Table
from baitprey.model.grid import with_implied_conditions
from baitprey.model.study import require_study
from baitprey.runtime import BaitpreyError, Note, counted, some_of, track, warn
from baitprey.scores import needs
from baitprey.scores.contrasts.comparing import BROAD, Sides
from baitprey.scores.contrasts.families import By, Family, Layout, Plan
from baitprey.scores.contrasts.schema import CONTRASTS
from baitprey.scores.fit import Fit, fitted
from baitprey.scores.measure import LOST_BAIT
from baitprey.scores.public import public
from baitprey.scores.rates import CUTOFF, benjamini_hochberg

CLASSIC = (
    "Changes were tested by the moderated t of limma (Smyth 2004; as in its releases up to "
    "late 2024, and with legacy=TRUE since) on the log2 intensities as they are, with any "
    "batches as a blocking factor. Depth was not evened out, missing values were left out, and "
    "neither the bait's amount nor the controls were allowed for."
)


class Rows(NamedTuple):
    """One contrast: the proteins that either side saw, the lowest p-value first."""

    set: int
    reference: int
    columns: list[NDArray[Any]]
    has_background: bool
    bait_change: float
    is_followed: bool


@public
def contrast(
    study: Study,
    a: str | None = None,
    b: str | None = None,
    *,
    by: By = "condition",
    classic: bool = False,
    threads: int | None = None,
) -> Table:
    """Test what changes with each bait between two conditions, or between two baits.

    Args:
        study: Counts, intensities or both, as they were measured. The design's ``batch`` is a
            blocking factor, which also serves paired runs and TMT plexes.
        a: The condition above the line: fold changes are ``a`` over ``b``.
        b: The one below it. With neither, each is compared with the design's first.
        by: Whether to compare conditions of each bait, or baits within each condition.
        classic: Give limma's moderated t on the log2 intensities as they are.
        threads: How many threads to use; by default, all.

    Returns:
        A row for each protein that either side saw, the lowest p-value first. ``IsChanged`` is
        the verdict: a partner with an ``FDR`` of at most 5%.

    >>> import baitprey as bp
    >>> study = bp.simulate(baits=2, replicates=6, conditions=["DMSO", "drug"])
    >>> changes = bp.contrast(study, "drug", "DMSO").query("IsChanged and Bait == 'CX1A'")
    >>> sorted(zip(changes.PreyGene, changes.Log2FoldChange > 0))
    [('CX1C', True), ('CX1D', False)]
    """
    return compare(study, a, b, by, classic, lambda study: fitted(study, threads))


def compare(study: Study, a: object, b: object, by: By, classic: bool, fit_of: Any) -> Table:
    require_study(study, "contrast")
    if classic and study.quantity == "counts":
        raise BaitpreyError(
            "classic is limma's test of log intensities, but this study holds counts. Read its "
            "intensities with quantity='intensities' (--quantity). Without classic, contrast "
            "takes counts."
        )
    as_given, study = study, with_implied_conditions(study) if by == "condition" else study
    plan, fit = Plan.of(study.replicates, a, b, by), fit_of(study)
    if study.runs.is_control.any() and (reason := needs.background(study, {})):
        raise BaitpreyError(f"To tell partners from background, contrast {reason}.")
    plan = replace(plan, replicates=fit.study.replicates)
    planned = list(plan.families([-1] * len(plan.replicates) if classic else fit.own_proteins))
    alone = [text for text in planned if isinstance(text, str)]
    families = [family for family in planned if not isinstance(family, str)]
    if not families:
        shared = "bait" if by == "condition" else "condition"
        raise BaitpreyError(f"No {shared} has both sides of the contrast: {some_of(alone, 3)}.")
    tracked = track(families, "Contrast", len(families))
    found = [rows for family in tracked for rows in _contrasts(fit, family, classic)]
    refusals = [f"Cannot test {text}." for text in found if isinstance(text, str)]
    contrasts = [rows for rows in found if isinstance(rows, Rows)]
    if not contrasts:
        raise BaitpreyError(refusals[0])
    cautions = list(_cautions(fit, contrasts, refusals, classic))
    for caution in cautions:
        warn(caution)
    methods = [CLASSIC] if classic else _methods(fit, contrasts)
    notes = (
        *study.reading_notes[len(as_given.reading_notes) :],
        *(Note(text, "method") for text in methods),
        *_remarks(contrasts, alone),
        *cautions,
    )
    return _table(fit.study, plan, contrasts).with_notes(*notes).described_by(CONTRASTS)


def _contrasts(fit: Fit, family: Family, classic: bool) -> Iterator[Rows | str]:
    """Each contrast of the family, or the reason why it cannot be estimated."""
    study, measure, first = fit.study, fit.first_measures[0], family.sets[0]
    is_used = study.proteins_seen > 0 if classic else measure.weights > 0
    members = {s: (runs := study.replicates.members[s])[is_used[runs]] for s in family.sets}
    sets = [s for s in family.sets if len(members[s]) or s == first]
    layout, by_limma = Layout.of([members[s] for s in sets], study.runs.batches), None
    for s in family.wanted:
        is_empty = not (len(members[s]) and len(members[first]))
        if reason := "one of them has no values" if is_empty else layout.obstacle(sets.index(s)):
            yield f"{study.replicates.names[s]} against {study.replicates.names[first]}: {reason}"
            continue
        others = [members[other] for other in sets if other not in (s, first)]
        sides = Sides(fit, s, first, _has_background(fit, s, first), others)
        if classic:
            by_limma = by_limma or _classic(fit, layout)
            folds, errors, p = (column[sides.rows] for column in by_limma[sets.index(s) - 1])
            fdr, bait, is_followed = benjamini_hochberg(p), np.nan, False
        else:
            changes = sides.changes()
            folds, errors, bait = changes.fold / np.log(2), changes.error / np.log(2), changes.bait
            (p, fdr), is_followed = sides.rates(changes), changes.is_followed
        order = np.argsort(p, kind="stable")
        columns = sides.rows, folds, errors, p, fdr, sides.is_partner, sides.is_bait
        ordered = [column[order] for column in columns]
        yield Rows(s, first, ordered, sides.has_background, bait, is_followed)


def _has_background(fit: Fit, a: int, b: int) -> bool:
    """Controls, or for each side a bait that is neither a variant of it nor one of its partners."""
    if not fit.has_background or fit.study.runs.is_control.any():
        return fit.has_background
    sets, own = fit.study.replicates, np.array(fit.own_proteins)
    is_third = ~np.isin(sets.baits, sets.baits[[a, b]]) & ~np.isin(own, own[[a, b]])
    is_other = is_third if own[[a, b]].max() >= 0 else sets.baits != sets.baits[a]
    can_tell = is_other.any() and (own[[a, b]].max() >= 0 or sets.baits[a] == sets.baits[b])
    return bool(can_tell and fit.enrichments[0].unrelated[[a, b]].all())


def _classic(fit: Fit, layout: Layout) -> list[list[Floats]]:
    """For each set after the first, limma's fold changes, errors and p-values of all proteins."""
    order = np.lexsort((layout.sets, layout.batches))
    values = fit.first_measures[0].matrix(layout.runs[order], len(fit.study.proteins))
    design = list(zip(layout.batches[order].tolist(), layout.sets[order].tolist(), strict=True))
    found: list[list[Floats]] = fit.core.moderated_t(values.T.ravel(), design)
    return found


def _table(study: Study, plan: Plan, contrasts: list[Rows]) -> Table:
    sets, proteins = study.replicates, study.proteins
    of_row = np.repeat(
        [rows.set for rows in contrasts], [len(rows.columns[0]) for rows in contrasts]
    )
    preys, effects, errors, p, fdr, is_partner, is_bait = map(
        np.concatenate, zip(*(rows.columns for rows in contrasts), strict=True)
    )
    columns: dict[str, Column] = {"Bait": Labels(of_row, sets.baits)}
    if plan.by == "bait" and any(sets.conditions):
        columns["Condition"] = Labels(of_row, sets.conditions)
    columns |= {
        "Contrast": Labels(of_row, plan.sides + f" vs {plan.reference}"),
        "Prey": Labels(preys, proteins.ids),
        "PreyGene": Labels(preys, proteins.genes),
        "Log2FoldChange": effects,
        "SE": errors,
        "PValue": p,
        "FDR": fdr,
        "IsPartner": is_partner,
        "IsChanged": is_partner & (fdr <= CUTOFF),
        "IsBait": is_bait,
    }
    if any(sets.groups):
        columns["Group"] = Labels(of_row, sets.groups)
    if any(proteins.descriptions):
        columns["Description"] = Labels(preys, proteins.descriptions)
    return Table(columns)


def _methods(fit: Fit, contrasts: list[Rows]) -> Iterator[str]:
    yield from fit.methods()
    if any(rows.has_background for rows in contrasts):
        yield (
            "Changes were judged among the hits of either side, relative to the commonest ratio "
            "of these between no change and that of the bait, and less what the background held."
        )
    if not all(rows.has_background for rows in contrasts):
        yield (
            "With no controls or unrelated baits to tell partners from background, every prey "
            "counts as a partner, and a change no larger than the bait's own was taken off."
        )
    if lacking := [rows.set for rows in contrasts if np.isnan(rows.bait_change)]:
        yield (
            "The bait's amount was not allowed for, as too little of its protein was seen, in the "
            f"contrasts of {some_of(fit.study.replicates.names[lacking])}."
        )
    yield "False discovery rates (Benjamini-Hochberg) were computed for gains and losses apart."
    if any(rows.is_followed for rows in contrasts):
        yield (
            "Where no background was at hand, they came from a mixture of background, partners "
            "that follow the bait from run to run, and changed partners; the t-test's own calls "
            f"were added if there were {BROAD} or more."
        )


def _remarks(contrasts: list[Rows], alone: list[str]) -> Iterator[str]:
    if untested := sum(int(np.isnan(rows.columns[3]).sum()) for rows in contrasts):
        yield f"No test in {counted(untested, 'row')}, where no batch has values of both sides."
    if alone:
        yield f"Not compared: {some_of(alone, 3)}."


def _cautions(
    fit: Fit, contrasts: list[Rows], refusals: list[str], classic: bool
) -> Iterator[Note]:
    texts, study = refusals[:3], fit.study
    if more := len(refusals[3:]):
        texts.append(f"{counted(more, 'further contrast')} cannot be tested either.")
    if len(empty := study.runs.names[study.proteins_seen == 0]):
        texts.append(f"Left out of the contrasts, having no values: {some_of(empty)}.")
    names = study.replicates.names
    gone = [
        f"{np.exp(abs(rows.bait_change)):,.0f} times less in "
        + " than in ".join(names[[rows.set, rows.reference]][:: 1 if rows.bait_change < 0 else -1])
        for rows in contrasts
        if abs(rows.bait_change) > -np.log(LOST_BAIT)
    ]
    if gone:
        texts.append(
            f"The bait itself is nearly gone, as after a degrader: there is {some_of(gone, 3)}. "
            "Partners that went with it do not count as changed."
        )
    yield from (Note(text, "warning") for text in texts)
    yield from () if classic else fit.failures()
