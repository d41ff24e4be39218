"""What the runs say of an experiment, whatever a hit is, as findings with their remedies."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.checks.quality import Quality, remembered, unlike_controls
from baitprey.analysis.checks.swaps import Swap, find_swaps
from baitprey.runtime import counted, some_of

MOST_SWAPS = 8
POOR_AGREEMENT = 0.5
_LABEL = ("bait", "type", "condition", "gene", "group")
Level: TypeAlias = Literal["problem", "caution", "note", "good"]


@dataclass(frozen=True)
class Remedy:
    """Advice, and the change of the design that follows it, where there is one.

    Attributes:
        text: What to do, short enough for a button.
        drop: The runs to leave out, as `Study.drop` takes them.
        edits: For each run, its new cells in the design sheet, by column.
    """

    text: str
    drop: tuple[str, ...] = ()
    edits: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding:
    """One thing that a reader should know before trusting the hits.

    Attributes:
        kind: What was checked: ``labels``, ``failed runs``, ``recovery``, ``depth``,
            ``replicates``, ``controls``, ``mock baits``, ``hits``, ``contrast`` or ``warning``.
        level: ``problem``, ``caution``, ``note`` or ``good``.
        headline: One sentence.
        detail: The evidence.
        remedy: None only where all is well.
        fields: The ``runs`` or ``baits`` that it concerns.
    """

    kind: str
    level: Level
    headline: str
    detail: str = ""
    remedy: Remedy | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_doubt(self) -> bool:
        return self.level in ("problem", "caution")

    def __str__(self) -> str:
        advice = f"{self.remedy.text}." if self.remedy else ""
        return " ".join(filter(None, (self.headline, self.detail, advice)))


@remembered
def of_runs(quality: Quality) -> list[Finding]:
    found = list(_labels(quality, swaps := find_swaps(quality)))
    # A run under the wrong label looks failed too, but needs its label back and not leaving out.
    is_sound = np.ones(len(quality.proteins), bool)
    is_sound[[run for swap in swaps for run in swap.runs]] = False
    failed = np.flatnonzero(quality.has_failed & is_sound)
    is_sound[failed] = False
    found += *_failures(quality, failed), *_recovery(quality, is_sound)
    return [*found, *_replicates(quality, is_sound), *_kinds_of_control(quality)]


def span(values: NDArray[Any], form: str = ",") -> str:
    low, high = format(values.min(), form), format(values.max(), form)
    return low if low == high else f"{low} to {high}"


def _about(quality: Quality, runs: Any) -> dict[str, tuple[str, ...]]:
    return {"runs": tuple(quality.fit.study.runs.names[runs])}


def _leaving_out(quality: Quality, runs: NDArray[np.intp]) -> Remedy:
    names = some_of(quality.study.runs.names[runs], 3)
    return Remedy(f"Leave out {names}", tuple(quality.fit.study.runs.names[runs]))


def _labels(quality: Quality, swaps: list[Swap]) -> Iterator[Finding]:
    yield from (_suspicion(quality, swap) for swap in swaps[:MOST_SWAPS])
    if rest := [swap.run for swap in swaps[MOST_SWAPS:]]:
        detail = f"See {some_of(quality.study.runs.names[rest], 20)}."
        remedy = Remedy("Check the design against the lab's records")
        headline = "More labels are in doubt."
        yield Finding("labels", "problem", headline, detail, remedy, _about(quality, rest))
    if swaps:
        return
    sizes = np.bincount(quality.samples.codes)
    if (sizes > 1).sum() > 1 or len(set(quality.study.bait_proteins[quality.bait_value > 0])) > 1:
        detail = "Swaps among closely related baits or conditions would not show."
        yield Finding("labels", "good", "No sign that samples changed places.", detail)


def _suspicion(quality: Quality, swap: Swap) -> Finding:
    runs, samples, pair = quality.study.runs, quality.samples, [swap.run, swap.other]
    run, other = runs.names[pair]
    bait, others = samples.names[samples.codes[pair]]
    sheet, about = quality.fit.study.runs.as_sheet(), _about(quality, swap.runs)
    edits = {
        sheet["run"][one]: {c: sheet[c][like] for c in _LABEL if c in sheet}
        for one, like in zip(swap.runs, pair[::-1], strict=False)
    }
    if not swap.mutual:
        own, foreign = (quality.value(swap.run, p) for p in quality.study.bait_proteins[pair])
        form = _form(quality)
        headline = f"Run {run} holds {others} rather than its bait."
        detail = (
            f"Its {quality.study.quantity} are {foreign:{form}} for {others} and {own:{form}} for "
            f"{bait}, and it is more like the run {other} than like its replicates."
        )
        remedy = Remedy(f"Make {run} a run of {others}", edits=edits)
        return Finding("labels", "caution", headline, detail, remedy, about)
    if swap.evidence == "profiles":
        detail = f"Each is far more like the other's replicates than its own ({bait}; {others})."
        rests = [quality.replicates_of(one) for one in pair]
        if len(rests[0]) == len(rests[1]) == 1:
            detail += " It may equally be {} and {}.".format(*runs.names[np.concatenate(rests)])
    elif runs.is_control[swap.other]:
        detail = f"The control {other} holds the bait {bait}, and its run {run} has little or none."
    else:
        detail = f"Each holds the other's bait and little of its own ({bait}; {others})."
    detail += " Check the lab's records."
    headline = f"Runs {run} and {other} may have been swapped."
    remedy = Remedy(f"Swap the labels of {run} and {other}", edits=edits)
    return Finding("labels", "problem", headline, detail, remedy, about)


def _failures(quality: Quality, failed: NDArray[np.intp]) -> Iterator[Finding]:
    if not len(failed):
        return
    proteins, names = quality.proteins, quality.study.runs.names
    failed = failed[np.argsort(proteins[failed], kind="stable")]
    listed = some_of(
        f"{names[run]} ({counted(proteins[run], 'protein')}{', no bait' * lacks_bait})"
        for run, lacks_bait in zip(failed, (quality.bait_value[failed] == 0).tolist(), strict=True)
    )
    detail = (
        f"See {listed}. A usual run has {np.median(proteins):,.0f} proteins. Such a run lacks most "
        "of what its replicates hold, and can hide a bait's partners."
    )
    headline = f"{counted(len(failed), 'run')} probably failed."
    remedy = _leaving_out(quality, failed)
    yield Finding("failed runs", "problem", headline, detail, remedy, _about(quality, failed))


def _recovery(quality: Quality, is_sound: NDArray[np.bool_]) -> Iterator[Finding]:
    runs, own = quality.study.runs, quality.bait_value
    known, missing = ~np.isnan(own), np.flatnonzero((own == 0) & is_sound)
    if len(missing):
        headline = (
            f"The bait was not detected in {len(missing):,} of {counted(known.sum(), 'run')}."
        )
        detail = f"See {some_of(runs.names[missing], 8)}."
        remedy = Remedy("Check that the bait was expressed, and that the design names its gene")
        level: Level = "caution"
        if len(missing) > known.sum() / 2 and len(set(runs.baits[missing])) > 3:
            detail += " With so many, the baits' own rows were probably removed from the input."
            level = "note"
        elif all((own[quality.replicates_of(run)] > 0).any() for run in missing):
            remedy = _leaving_out(quality, missing)
        yield Finding("recovery", level, headline, detail, remedy, _about(quality, missing))
    elif known.any() and own[known].all():
        checked = "" if (known | runs.is_control).all() else " that could be checked"
        detail = f"Its {quality.study.quantity} range from {span(own[known], _form(quality))}."
        headline = f"The bait was detected in every run{checked}."
        yield Finding("recovery", "good", headline, detail if np.ptp(own[known]) else "")
    if unknown := sorted(set(runs.baits[~known & ~runs.is_control])):
        headline = f"No protein of the table is called {some_of(unknown)}."
        detail = (
            "Either the bait was never detected, or it has another name and may be listed among "
            "its own hits."
        )
        remedy = Remedy("Give the bait's gene in the design")
        yield Finding("recovery", "note", headline, detail, remedy, {"baits": tuple(unknown)})


def _form(quality: Quality) -> str:
    return ",.0f" if quality.study.quantity == "counts" else ".2g"


def _kinds_of_control(quality: Quality) -> Iterator[Finding]:
    splits = list(unlike_controls(quality))
    if not splits:
        return
    within, between, controls, tests = max(splits, key=lambda split: split[0] - split[1])
    runs = quality.study.runs
    kinds = (f"{counted(len(c), 'control')} ({some_of(runs.names[c], 3)})" for c in controls)
    baits = [sorted(set(quality.samples[own].texts())) for own in tests]
    if all(baits):
        first, second = (some_of(names, 3) for names in baits)
        nearer = f"Runs of {first} are more like the first, and of {second} the second."
    else:
        nearer = f"All their baits' runs are more like the {'first' if baits[0] else 'second'}."
    others = f" The controls of {counted(len(splits) - 1, 'more comparison')} are split too."
    detail = (
        f"Compare {' with '.join(kinds)}: they correlate by {within:.2f} within a kind, and by "
        f"{between:.2f} between the two. {nearer}{others * (len(splits) > 1)} They may "
        "differ in tag, cell line or preparation."
    )
    edits = {
        str(quality.fit.study.runs.names[run]): {"group": f"{runs.groups[run]} kind {kind}".strip()}
        for kind, members in enumerate(zip(controls, tests, strict=True), 1)
        for run in np.concatenate(members)
    }
    remedy = Remedy("Give each bait its own kind of control, in a group column", edits=edits)
    about = _about(quality, np.concatenate(controls))
    yield Finding("controls", "caution", "The controls are of unlike kinds.", detail, remedy, about)


def _replicates(quality: Quality, is_sound: NDArray[np.bool_]) -> Iterator[Finding]:
    runs, agreement = quality.study.runs, quality.agreement
    sizes = np.bincount(quality.samples.codes[~runs.is_control])
    if single := tuple(quality.samples.names[: len(sizes)][sizes == 1]):
        verb = "has" if len(single) == 1 else "have"
        headline = f"{len(single):,} of {counted(len(sizes), quality.noun)} {verb} no replicate."
        headline = "No bait has a replicate." if len(single) == len(sizes) else headline
        detail = "A hit seen in one run only is less sure than its score says."
        remedy = Remedy("Repeat the pull-down")
        yield Finding("replicates", "note", headline, detail, remedy, {"baits": single})
    known = agreement[~np.isnan(agreement) & is_sound]
    if not len(known):
        return
    if len(copies := np.flatnonzero(agreement > 1 - 1e-9)):
        headline = "Some replicates look like copies of each other."
        detail = f"See {some_of(runs.names[copies], 8)}. A run listed twice counts twice."
        alike = np.column_stack([quality.samples.codes[copies], quality.proteins[copies]])
        spare = np.delete(copies, np.unique(alike, axis=0, return_index=True)[1])
        remedy = _leaving_out(quality, spare)
        yield Finding("replicates", "caution", headline, detail, remedy, _about(quality, copies))
    detail = (
        f"A run's correlation with its closest replicate has a median of {np.median(known):.2f}"
    )
    poor = np.flatnonzero((agreement < POOR_AGREEMENT) & is_sound)
    if not len(poor):
        detail += f"; the lowest is {known.min():.2f}."
        yield Finding("replicates", "good", "Replicates agree.", detail)
        return
    poor = poor[np.argsort(agreement[poor], kind="stable")]
    listed = some_of(f"{runs.names[run]} ({agreement[run]:.2f})" for run in poor)
    headline = f"Replicates agree poorly for {len(poor):,} of {counted(len(known), 'run')}."
    # Only replicates that agree with each other show which run is the odd one.
    odd = poor[[(agreement[quality.replicates_of(run)] >= POOR_AGREEMENT).any() for run in poor]]
    remedy = _leaving_out(quality, odd) if len(odd) else Remedy("Repeat these pull-downs")
    detail = f"See {listed}. {detail}."
    yield Finding("replicates", "caution", headline, detail, remedy, _about(quality, poor))
