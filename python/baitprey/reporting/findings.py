"""What the reader should know before anything else, in plain sentences."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.interactions import Interactions
from baitprey.analysis.quality import Quality
from baitprey.analysis.swaps import Swap, find_swaps
from baitprey.model.table import Table
from baitprey.runtime.wording import counted, some_of

LEVELS = ("problem", "caution", "note", "good")
MOST_SWAPS = 8
SHALLOW = 1 / 3
POOR_AGREEMENT = 0.5
MOCK_SHARE = 0.1


class Finding(NamedTuple):
    level: Literal["problem", "caution", "note", "good"]
    headline: str
    detail: str
    section: str
    """The id of the part of the page that shows it."""


def findings(quality: Quality, found: Interactions, hits: Table) -> list[Finding]:
    """The gravest first. `hits` is the table of the mock-bait check."""
    everything = [
        *_labels(quality),
        *_controls(quality, hits),
        *_recovery(quality),
        *_depth(quality),
        *_replicates(quality),
        *_barren_baits(found),
    ]
    return sorted(everything, key=lambda finding: LEVELS.index(finding.level))


def _span(values: NDArray[Any], form: str = ",") -> str:
    low, high = format(values.min(), form), format(values.max(), form)
    return low if low == high else f"{low} to {high}"


def _range_of(numbers: NDArray[Any], noun: str) -> str:
    return f"{_span(numbers)} {noun}s" if np.ptp(numbers) else counted(numbers[0], noun)


def _labels(quality: Quality) -> Iterator[Finding]:
    swaps = find_swaps(quality)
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


def _controls(quality: Quality, hits: Table) -> Iterator[Finding]:
    if not quality.study.runs.is_control.any():
        detail = (
            "Each bait is judged against the other baits, which works best if they are many "
            "and unrelated. Partners that most baits share are missed."
        )
        yield Finding("note", "The study has no controls.", detail, "methods")
    elif quality.study.runs.is_control.sum() == 1:
        detail = "It cannot show how much the background varies, and leaves none for a mock bait."
        yield Finding("caution", "The study has only one control.", detail, "hits")
    elif hits.numbers("IsMock").any():
        yield _mock_baits(hits)


def _mock_baits(hits: Table) -> Finding:
    is_mock, counts = hits.numbers("IsMock"), hits.numbers("Hits")
    sizes = np.array([runs.count("|") + 1 for runs in hits.labels("Runs").texts()])
    mock, real = counts[is_mock], counts[~is_mock]
    results = (
        f"{counted(len(found), 'mock bait')} of {counted(size, 'control')} gave "
        f"{_range_of(found, 'hit')}"
        for size in np.unique(sizes[is_mock])
        for found in [counts[is_mock & (sizes == size)]]
    )
    detail = f"{', and '.join(results)}. A real bait averages {_mean(real)}"
    if mock.mean() <= max(MOCK_SHARE * real.mean(), 0.5):
        few = "few" if mock.any() else "no"
        return Finding("good", f"Controls scored as a bait give {few} hits.", f"{detail}.", "hits")
    detail += f" and a mock bait {_mean(mock)}"
    headline = "Controls scored as a bait give hits too."
    if sizes[is_mock].max() < np.median(sizes[~is_mock]):
        detail += ". The controls are too few for a fair test: real baits have more runs."
        return Finding("note", headline, detail, "hits")
    detail += ", so more hits may be background than the scores say."
    return Finding("caution", headline, detail, "hits")


def _mean(counts: NDArray[Any]) -> str:
    return f"{counts.mean():,.{int(counts.mean() < 10)}f}"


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
        detail = f"Its {quality.study.quantity} range from {_span(own[known], _form(quality))}."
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
    shallow = np.flatnonzero((proteins < SHALLOW * usual) | (proteins == 0))
    detail = f"Runs hold {_span(proteins)} proteins, with a median of {np.median(proteins):,.0f}."
    if not len(shallow):
        yield Finding("good", "No run is unusually shallow.", detail, "runs")
        return
    shallow = shallow[np.argsort(proteins[shallow], kind="stable")]
    listed = some_of(f"{runs.names[run]} ({proteins[run]:,})" for run in shallow)
    headline = f"{counted(len(shallow), 'run')} saw under a third of the usual number of proteins."
    yield Finding("caution", headline, f"See {listed}. {detail}", "runs")


def _replicates(quality: Quality) -> Iterator[Finding]:
    runs, agreement = quality.study.runs, quality.agreement
    sizes = np.bincount(quality.samples.codes[~runs.is_control])
    if single := int((sizes == 1).sum()):
        verb = "has" if single == 1 else "have"
        headline = f"{single:,} of {counted(len(sizes), 'bait')} {verb} no replicate."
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


def _barren_baits(found: Interactions) -> Iterator[Finding]:
    barren = found.bait.names[found.hits_per_bait == 0]
    if not found.is_hit.any():
        detail = "The table still lists the preys, and its threshold can be changed."
        yield Finding("caution", f"No prey has {found.cutoff}.", detail, "table")
    elif len(barren):
        yield Finding(
            "note",
            f"{counted(len(barren), 'bait')} gave no hit.",
            f"See {some_of(barren, 8)}.",
            "hits",
        )
