"""What the reader should know before anything else: the checks of the runs, and of the hits."""

from collections.abc import Iterator
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.checks.runs import Finding, Level, Remedy, of_runs, span
from baitprey.analysis.contents import Contents, Scored
from baitprey.runtime import counted, some_of
from baitprey.scores.balance import TOO_DEEP, TOO_SHALLOW, depth_ratios

MOCK_SHARE = 0.1
FEW_HITS = 5
FAR_APART = 4
# Most of a pull-down is background. A short list may have been filtered already.
DOUBTFUL_SHARE, INCREDIBLE_SHARE, LEAST_PREYS = 1 / 3, 1 / 2, 150
_LIKE_CONTROLS = Remedy("Check that the controls were prepared as the pull-downs were")
_MORE_CONTROLS = Remedy("Add control runs")


def findings(contents: Contents) -> list[Finding]:
    """The gravest first."""
    doubts = [*_balance(contents), *_share_of_hits(contents)]
    is_biased = any(finding.is_doubt for finding in doubts)
    found = [*of_runs(contents.quality), *doubts, *_controls(contents, is_biased)]
    found += _barren_baits(contents)
    # Runs and baits have findings of their own, and so has the depth that other methods warn of.
    level: Level = "caution" if evens_out_depth(contents.scored) else "note"
    for note in contents.notes:
        if note.kind == "warning" and not note.fields.keys() & {"runs", "baits"}:
            remedy = Remedy("Check the table and the design")
            found.append(Finding("warning", level, contents.scored.private(note), "", remedy))
    if contents.obstacle:
        headline = "The conditions could not be compared."
        remedy = Remedy("Check the design's conditions and replicates")
        found.append(Finding("contrast", "note", headline, contents.obstacle, remedy))
    return sorted(found, key=lambda finding: get_args(Level).index(finding.level))


def evens_out_depth(scored: Scored) -> bool:
    method = scored.deciding
    is_asked = scored.scoring.settings(method).get("normalize", False)
    return is_asked or method.name in ("partners", "mist", "fold_changes")


def _balance(contents: Contents) -> Iterator[Finding]:
    scored, quality = contents.scored, contents.quality
    # The usual protein's depth, before the fit puts a part of it down to enrichment.
    ratios = depth_ratios(quality.study, quality.fit.first_measures[0].depths, ~quality.has_failed)
    names = quality.study.replicates.names
    known = ratios[~np.isnan(ratios)]
    if not len(known):
        return
    apart = np.flatnonzero((ratios > TOO_DEEP) | (ratios < TOO_SHALLOW))
    if not len(apart):
        detail = f"A pull-down has {span(known, '.2f')} times their amount."
        yield Finding("depth", "good", "Pull-downs and controls have like backgrounds.", detail)
        return
    apart = apart[np.argsort(-np.abs(np.log(ratios[apart])), kind="stable")]
    headline = (
        "The amount of background differs between the controls and "
        f"{counted(len(apart), quality.noun)}."
    )
    listed = some_of(f"{names[at]} ({ratios[at]:.2g} times theirs)" for at in apart)
    level: Level
    if evens_out_depth(scored):
        is_far = (np.abs(np.log(known)) > np.log(FAR_APART)).sum() >= len(ratios) / 4
        level, remedy = "caution" if is_far else "note", _LIKE_CONTROLS
        detail = f"See {listed}. The hits allow for that."
    else:
        is_grave = (ratios > TOO_DEEP).sum() >= len(ratios) / 4
        level, remedy = "problem" if is_grave else "caution", Remedy("Use the default method")
        detail = (
            f"See {listed}. {scored.deciding.title} takes the values as they are, so background "
            "passes for partners of a bait that has more, and those of one that has less are lost."
        )
    yield Finding("depth", level, headline, detail, remedy, {"baits": tuple(names[apart])})


def _share_of_hits(contents: Contents) -> Iterator[Finding]:
    found = contents.found
    hits, preys = found.hits_per_bait, np.bincount(found.bait.codes)
    shares = np.where(preys >= LEAST_PREYS, hits / np.maximum(preys, 1), 0)
    if not len(doubtful := np.argsort(-shares, kind="stable")[: (shares > DOUBTFUL_SHARE).sum()]):
        return
    listed = some_of(f"{found.bait.names[at]} ({hits[at]:,} of {preys[at]:,})" for at in doubtful)
    detail = (
        f"Over a third of the preys are hits for {counted(len(doubtful), contents.quality.noun)}: "
        f"{listed}. Most of a pull-down is usually background, so the controls may differ from the "
        "baits in more than the bait: in cells, beads, tag or amount loaded."
    )
    level: Level = "problem" if (shares > INCREDIBLE_SHARE).sum() >= len(shares) / 4 else "caution"
    about = {"baits": tuple(found.bait.names[doubtful])}
    yield Finding("hits", level, "So many hits are hardly credible.", detail, _LIKE_CONTROLS, about)


def _controls(contents: Contents, is_biased: bool) -> Iterator[Finding]:
    controls = contents.study.runs.is_control.sum()
    if not controls:
        detail = (
            "Each bait is judged against the other baits, which works best if they are many "
            "and unrelated. Partners that most baits share are missed."
        )
        yield Finding("controls", "note", "The study has no controls.", detail, _MORE_CONTROLS)
    elif controls == 1:
        headline = "The study has only one control."
        detail = "It cannot show how much the background varies."
        yield Finding("controls", "caution", headline, detail, _MORE_CONTROLS)
    elif contents.scored.draws:
        yield _mock_baits(contents, is_biased)


def _mock_baits(contents: Contents, is_biased: bool) -> Finding:
    hits = contents.hit_counts
    is_mock, counts = hits.numbers("IsMock"), hits.numbers("Hits")
    sizes = np.array([runs.count("|") + 1 for runs in hits.labels("Runs").texts()])
    mock, real = counts[is_mock], counts[~is_mock]
    results = (
        f"{counted(len(found), 'mock bait')} of {counted(size, 'control')} gave "
        + (f"{span(found)} hits" if np.ptp(found) else counted(found[0], "hit"))
        for size in np.unique(sizes[is_mock])
        for found in [counts[is_mock & (sizes == size)]]
    )
    detail = f"{', and '.join(results)}. A real bait averages {_mean(real)}"
    is_fair = sizes[is_mock].max() >= np.median(sizes[~is_mock])
    is_often = mock.mean() > max(MOCK_SHARE * real.mean(), min(real.mean(), 1) / 2)
    matched = ~is_mock & (counts > 0) & (counts <= mock.max()) & (mock.max() >= FEW_HITS)
    if not is_often and not matched.any():
        headline = f"Controls scored as a bait give {'few' if mock.any() else 'no'} hits."
        if not is_biased:
            return Finding("mock baits", "good", headline, f"{detail}.")
        detail += ". That cannot show what sets all controls apart from the baits."
        return Finding("mock baits", "note", headline, detail, _LIKE_CONTROLS)
    detail += f" and a mock bait {_mean(mock)}."
    headline = "Controls scored as a bait give hits too."
    baits = tuple(hits.labels("Bait").texts()[matched][np.argsort(-counts[matched], kind="stable")])
    if baits:
        headline = "A mock bait has as many hits as a real one."
        detail += f" The hits of {some_of(baits)} could all be background."
    elif is_fair:
        detail += " More hits may be background than the scores say."
    if not is_fair:
        detail += " The controls are too few for a fair test: real baits have more runs."
    remedy = Remedy("Choose stricter cutoffs") if is_fair else _MORE_CONTROLS
    level: Level = "caution" if is_fair or baits else "note"
    return Finding("mock baits", level, headline, detail, remedy, {"baits": baits})


def _mean(counts: NDArray[Any]) -> str:
    return f"{counts.mean():,.{int(counts.mean() < 10)}f}"


def _barren_baits(contents: Contents) -> Iterator[Finding]:
    found, hits = contents.found, contents.hit_counts
    is_barren = (hits.numbers("Hits") == 0) & ~hits.numbers("IsMock")
    barren = tuple(hits.labels("Bait").texts()[is_barren])
    remedy, about = Remedy("Look at the best of the other preys in the table"), {"baits": barren}
    if not found.is_hit.any():
        yield Finding("hits", "caution", f"No prey has {found.rule}.", "", remedy, about)
    elif barren:
        headline = f"{counted(len(barren), contents.quality.noun)} gave no hit."
        yield Finding("hits", "note", headline, f"See {some_of(barren, 8)}.", remedy, about)
