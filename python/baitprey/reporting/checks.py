"""What the runs say of an experiment before any score, in plain sentences."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.checks.likeness import unlike_controls
from baitprey.analysis.checks.quality import Quality
from baitprey.analysis.checks.swaps import Swap
from baitprey.runtime.wording import counted, some_of
from baitprey.scores.balance import NEARLY_EMPTY

Level: TypeAlias = Literal["problem", "caution", "note", "good"]

MOST_SWAPS = 8
SHALLOW = 1 / 3
POOR_AGREEMENT = 0.5


class Finding(NamedTuple):
    level: Level
    headline: str
    detail: str
    section: str
    """The id of the part of the page that shows it."""


def of_runs(quality: Quality, swaps: list[Swap]) -> Iterator[Finding]:
    yield from _labels(quality, swaps)
    for check in (_recovery, _depth, _replicates, _kinds_of_control):
        yield from check(quality)


def span(values: NDArray[Any], form: str = ",") -> str:
    low, high = format(values.min(), form), format(values.max(), form)
    return low if low == high else f"{low} to {high}"


def _labels(quality: Quality, swaps: list[Swap]) -> Iterator[Finding]:
    yield from (_suspicion(quality, swap) for swap in swaps[:MOST_SWAPS])
    if rest := [quality.study.runs.names[swap.run] for swap in swaps[MOST_SWAPS:]]:
        yield Finding("problem", "More labels are in doubt.", f"See {some_of(rest, 20)}.", "map")
    if swaps:
        return
    sizes = np.bincount(quality.samples.codes)
    if (sizes > 1).sum() > 1 or len(set(quality.study.bait_proteins[quality.bait_value > 0])) > 1:
        detail = "Swaps among closely related baits or conditions would not show."
        yield Finding("good", "No sign that samples changed places.", detail, "map")


def _suspicion(quality: Quality, swap: Swap) -> Finding:
    runs, samples = quality.study.runs, quality.samples
    run, other = runs.names[[swap.run, swap.other]]
    bait, others = samples.names[samples.codes[[swap.run, swap.other]]]
    if not swap.mutual:
        own, foreign = quality.matrix[[swap.run]].toarray()[
            0, quality.study.bait_proteins[[swap.run, swap.other]]
        ]
        form = _form(quality)
        detail = (
            f"Its {quality.study.quantity} are {foreign:{form}} for {others} and {own:{form}} for "
            f"{bait}, and it is more like the run {other} than like its replicates."
        )
        return Finding("caution", f"Run {run} holds {others} rather than its bait.", detail, "map")
    if swap.evidence == "profiles":
        detail = f"Each is far more like the other's replicates than its own ({bait}; {others})."
        rests = [quality.replicates_of(one) for one in (swap.run, swap.other)]
        if len(rests[0]) == len(rests[1]) == 1:
            detail += " It may equally be {} and {}.".format(*runs.names[np.concatenate(rests)])
    elif runs.is_control[swap.other]:
        detail = f"The control {other} holds the bait {bait}, and its run {run} has little or none."
    else:
        detail = f"Each holds the other's bait and little of its own ({bait}; {others})."
    detail += " Check the sample sheet before using their scores."
    return Finding("problem", f"Runs {run} and {other} may have been swapped.", detail, "map")


def _recovery(quality: Quality) -> Iterator[Finding]:
    runs, own = quality.study.runs, quality.bait_value
    known, missing = ~np.isnan(own), own == 0
    if missing.any():
        headline = (
            f"The bait was not detected in {missing.sum():,} of {counted(known.sum(), 'run')}."
        )
        detail = f"See {some_of(runs.names[missing], 8)}."
        if missing.sum() > max(known.sum() / 2, 3):
            detail += " With so many, the baits' own rows may have been removed from the input."
        yield Finding("caution", headline, detail, "runs")
    elif known.any():
        checked = "" if (known | runs.is_control).all() else " that could be checked"
        detail = f"Its {quality.study.quantity} range from {span(own[known], _form(quality))}."
        headline = f"The bait was detected in every run{checked}."
        yield Finding("good", headline, detail if np.ptp(own[known]) else "", "runs")
    if unknown := sorted(set(runs.baits[~known & ~runs.is_control])):
        detail = (
            f"No protein of the study matches {some_of(unknown)}. Either it was never detected, or "
            "it has another name, which a design sheet's gene column can give."
        )
        yield Finding(
            "note", f"The recovery of {counted(len(unknown), 'bait')} is unknown.", detail, "runs"
        )


def _form(quality: Quality) -> str:
    return ",.0f" if quality.study.quantity == "counts" else ".2g"


def _depth(quality: Quality) -> Iterator[Finding]:
    runs, proteins = quality.study.runs, quality.proteins
    # Controls are often cleaner than pull-downs, so each kind has its own yardstick.
    usual = np.zeros(len(runs))
    for kind in (runs.is_control, ~runs.is_control):
        usual[kind] = np.median(proteins[kind]) if kind.any() else 0
    is_empty = quality.balance.is_nearly_empty | (proteins <= NEARLY_EMPTY * usual / 2)
    is_shallow = (proteins < SHALLOW * usual) & ~is_empty
    detail = f"Runs hold {span(proteins)} proteins, with a median of {np.median(proteins):,.0f}."

    def listed(which: NDArray[np.bool_]) -> str:
        order = np.flatnonzero(which)[np.argsort(proteins[which], kind="stable")]
        return some_of(f"{runs.names[run]} ({proteins[run]:,})" for run in order)

    if is_empty.any():
        headline = f"{counted(is_empty.sum(), 'run')} saw next to nothing."
        advice = (
            "A nearly empty run can hide its bait's partners. If it failed, remove its row from "
            "the design sheet."
        )
        yield Finding("problem", headline, f"See {listed(is_empty)}. {detail} {advice}", "runs")
    if is_shallow.any():
        headline = (
            f"{counted(is_shallow.sum(), 'run')} saw under a third of the usual number of proteins."
        )
        yield Finding("caution", headline, f"See {listed(is_shallow)}. {detail}", "runs")


def _kinds_of_control(quality: Quality) -> Iterator[Finding]:
    splits = list(unlike_controls(quality))
    if not splits:
        return
    split, names = max(splits, key=lambda s: s.within - s.between), quality.study.runs.names
    kinds = " with ".join(
        f"{counted(len(c), 'control')} ({some_of(names[c], 3)})" for c in split.controls
    )
    baits = [sorted(set(quality.samples[tests].texts())) for tests in split.tests]
    if all(baits):
        first, second = (some_of(names, 3) for names in baits)
        nearer = f"Runs of {first} are more like the first, and of {second} the second."
    else:
        nearer = f"All their baits' runs are more like the {'first' if baits[0] else 'second'}."
    others = f" The controls of {counted(len(splits) - 1, 'more comparison')} are split too."
    detail = (
        f"Compare {kinds}: they correlate by {split.within:.2f} within a kind, and by "
        f"{split.between:.2f} between the two. {nearer}{others * (len(splits) > 1)} If they differ "
        "in tag, cell line or preparation, a group column in the design sheet gives each bait the "
        "controls of its own kind."
    )
    yield Finding("caution", "The controls are of unlike kinds.", detail, "pca")


def _replicates(quality: Quality) -> Iterator[Finding]:
    runs, agreement = quality.study.runs, quality.agreement
    sizes = np.bincount(quality.samples.codes[~runs.is_control])
    if single := int((sizes == 1).sum()):
        verb = "has" if single == 1 else "have"
        headline = f"{single:,} of {counted(len(sizes), quality.noun)} {verb} no replicate."
        headline = "No bait has a replicate." if single == len(sizes) else headline
        yield Finding(
            "note", headline, "A hit seen in one run only is less sure than its score says.", "runs"
        )
    known = agreement[~np.isnan(agreement)]
    if not len(known):
        return
    if (copies := agreement > 1 - 1e-9).any():
        detail = (
            f"See {some_of(runs.names[copies], 8)}. A run listed twice counts as evidence twice."
        )
        yield Finding("caution", "Some replicates look like copies of each other.", detail, "runs")
    detail = (
        f"A run's correlation with its closest replicate has a median of {np.median(known):.2f}"
    )
    poor = np.flatnonzero(agreement < POOR_AGREEMENT)
    if not len(poor):
        yield Finding(
            "good", "Replicates agree.", f"{detail}; the lowest is {known.min():.2f}.", "runs"
        )
        return
    poor = poor[np.argsort(agreement[poor], kind="stable")]
    listed = some_of(f"{runs.names[run]} ({agreement[run]:.2f})" for run in poor)
    headline = f"Replicates agree poorly for {len(poor):,} of {counted(len(known), 'run')}."
    yield Finding("caution", headline, f"See {listed}. {detail}.", "runs")
