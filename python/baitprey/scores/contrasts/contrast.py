"""`contrast`: its table, and what the user is told."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from baitprey import _core
from baitprey.model.arrays import Labels
from baitprey.model.grid import with_implied_conditions
from baitprey.model.study import Study, require_study
from baitprey.model.table import Column, Table
from baitprey.runtime.errors import BaitpreyError, warn
from baitprey.runtime.progress import track
from baitprey.runtime.wording import counted, some_of
from baitprey.scores import needs
from baitprey.scores.contrasts.comparing import Comparer, Partners, Rows
from baitprey.scores.contrasts.families import By, Plan
from baitprey.scores.contrasts.fitting import Solver
from baitprey.scores.contrasts.schema import CONTRASTS, CUTOFF
from baitprey.scores.public import public


@public
def contrast(
    study: Study,
    a: str | None = None,
    b: str | None = None,
    *,
    by: By = "condition",
    classic: bool = False,
) -> Table:
    """Test what changes with each bait between two conditions, or between two baits.

    It takes counts or intensities as they were measured. The design's ``batch`` is a blocking
    factor, which also serves paired runs and TMT plexes.

    Args:
        a: The condition above the line: fold changes are ``a`` over ``b``.
        b: The one below it. With neither, each is compared with the design's first.
        by: Whether to compare conditions of each bait, or baits within each condition.
        classic: Give limma's moderated t on the log2 intensities as they are.

    >>> import baitprey as bp
    >>> study = bp.simulate(baits=2, replicates=6, conditions=["DMSO", "drug"])
    >>> changes = bp.contrast(study, "drug", "DMSO").query("IsChanged and Bait == 'CX1A'")
    >>> sorted(zip(changes.PreyGene, changes.Log2FoldChange > 0))
    [('CX1C', True), ('CX1D', False)]
    """
    return compare(study, a, b, by, classic, _core.fit_contrasts)


def compare(study: Study, a: object, b: object, by: By, classic: bool, solve: Solver) -> Table:
    require_study(study, "contrast")
    if classic and study.quantity == "counts":
        raise BaitpreyError(
            "classic is limma's test of log intensities, but this study holds counts. Without "
            "classic, contrast takes counts."
        )
    as_given, study = study, with_implied_conditions(study) if by == "condition" else study
    plan = Plan.of(study.replicates, a, b, by)
    if has_background := _has_background(study, by):
        study = study.in_name_order
        plan = replace(plan, replicates=study.replicates)
    planned = list(plan.families())
    alone = [text for text in planned if isinstance(text, str)]
    families = [family for family in planned if not isinstance(family, str)]
    if not families:
        shared = "bait" if by == "condition" else "condition"
        raise BaitpreyError(f"No {shared} has both sides of the contrast: {some_of(alone, 3)}.")
    partners = Partners(study) if has_background else None
    comparer = Comparer(study, partners, classic, solve)
    found = [x for f in track(families, "Contrast", len(families)) for x in comparer.compare(f)]
    refusals = [f"Cannot test {text}." for text in found if isinstance(text, str)]
    contrasts = [rows for rows in found if isinstance(rows, Rows)]
    if not contrasts:
        raise BaitpreyError(refusals[0])
    cautions = _cautions(study, refusals)
    for caution in cautions:
        warn(caution)
    notes = (
        *study.reading_notes[len(as_given.reading_notes) :],
        *(_classic_methods() if classic else _methods(study, contrasts, has_background)),
        *_design_notes(contrasts, alone, has_background),
        *cautions,
    )
    return _table(study, plan, contrasts).with_notes(*notes).described_by(CONTRASTS)


def _has_background(study: Study, by: By) -> bool:
    """Controls, or baits besides those that are compared."""
    has_others = len(set(study.replicates.baits)) > (1 if by == "condition" else 2)
    reason = needs.background(study, {})
    if reason and study.runs.is_control.any():
        raise BaitpreyError(f"To tell partners from background, contrast {reason}.")
    return not reason and bool(study.runs.is_control.any() or has_others)


def _table(study: Study, plan: Plan, contrasts: list[Rows]) -> Table:
    sets, proteins = study.replicates, study.proteins
    of_row = np.repeat([rows.set for rows in contrasts], [len(rows.preys) for rows in contrasts])
    parts = ((r.preys, r.effects, r.errors, r.p, r.fdr, r.is_partner, r.is_bait) for r in contrasts)
    preys, effects, errors, p, fdr, is_partner, is_bait = map(
        np.concatenate, zip(*parts, strict=True)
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


def _classic_methods() -> Iterator[str]:
    yield (
        "Changes were tested by limma's moderated t (Smyth 2004) on the log2 intensities as they "
        "are: depth was not evened out, missing values were left out, and neither the bait's "
        "amount nor the controls were allowed for."
    )


def _methods(study: Study, contrasts: list[Rows], has_partners: bool) -> Iterator[str]:
    is_counts = study.quantity == "counts"
    logs = "log2(count + 1)" if is_counts else "the log2 intensities"
    yield (
        f"Changes were tested by a linear model of {logs}, with each protein's variance moderated "
        "towards that of proteins of its level."
    )
    yield (
        "Depth was evened out by median ratios between replicates, and between the sides of a "
        "contrast by the commonest ratio, which is that of the proteins that do not change."
    )
    if lopsided := [rows.set for rows in contrasts if _is_lopsided(rows)]:
        yield (
            "Over a quarter of the proteins change one way in "
            f"{some_of(study.replicates.names[lopsided])}. The others were taken as unchanged, "
            "because they are more."
        )
    yield (
        "A protein that a run did not see counted as 0."
        if is_counts
        else "Missing values were not imputed, but taken as evidence of a low level; a protein "
        "seen on one side only was tested by the chance of missing it at its level."
    )
    if any(rows.added_error or rows.floor for rows in contrasts):
        yield (
            "For errors between samples that replicates do not show, "
            f"{_span(rows.added_error for rows in contrasts)} log2 was added to the standard "
            f"errors in quadrature, and they had a floor of "
            f"{_span(rows.floor for rows in contrasts)}; both were estimated from the data."
        )
    if any(rows.has_bait for rows in contrasts):
        yield (
            "Partners were judged for each amount of the bait's own protein."
            if has_partners
            else "A change no larger than that of the bait's own protein was taken off."
        )
    if lacking := [rows.set for rows in contrasts if not rows.has_bait]:
        yield (
            "The bait's amount was not allowed for, as its protein was not seen in most runs of "
            f"both sides, in the contrasts of {some_of(study.replicates.names[lacking])}."
        )
    if any(rows.has_controls for rows in contrasts):
        yield "Where both sides have their own controls, a change that these show was taken off."


def _span(numbers: Iterable[float]) -> str:
    ordered = sorted(numbers)
    return " to ".join(dict.fromkeys(f"{x:.2f}" for x in (ordered[0], ordered[-1])))


def _design_notes(contrasts: list[Rows], alone: list[str], has_partners: bool) -> Iterator[str]:
    if any(rows.has_batches for rows in contrasts):
        yield "Batch was a blocking factor."
    yield (
        "A partner is a hit of the partners score on either side, and has changed if its "
        "Benjamini-Hochberg FDR is at most 5%."
        if has_partners
        else "With no controls or other baits to tell partners from background, every prey counts "
        "as a partner, and has changed if its Benjamini-Hochberg FDR is at most 5%."
    )
    if untested := sum(int(np.isnan(rows.p).sum()) for rows in contrasts):
        yield f"No test in {counted(untested, 'row')}, where no batch has values of both sides."
    if alone:
        yield f"Not compared: {some_of(alone, 3)}."


def _is_lopsided(rows: Rows) -> bool:
    signs = np.sign(rows.effects[rows.fdr <= CUTOFF])
    return bool(abs(signs.sum()) > max(len(rows.p) / 4, 20))


def _cautions(study: Study, refusals: list[str]) -> list[str]:
    cautions = refusals[:3]
    if more := len(refusals[3:]):
        cautions.append(f"{counted(more, 'further contrast')} cannot be tested either.")
    if len(empty := study.runs.names[study.proteins_seen == 0]):
        cautions.append(f"Left out of the contrasts, having no values: {some_of(sorted(empty))}.")
    return cautions
