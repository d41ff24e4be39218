"""What the reader should know before anything else: the checks of the runs, and of the hits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from baitprey.reporting.checks import Finding, Level, of_runs, span
from baitprey.reporting.contents import NO_CONTRASTS, Contents
from baitprey.reporting.paragraph import evens_out_depth
from baitprey.runtime.wording import counted, some_of
from baitprey.scores.balance import TOO_DEEP, TOO_SHALLOW

MOCK_SHARE = 0.1
FEW_HITS = 5
FAR_APART = 4
# Most of a pull-down is background. A short list may have been filtered already.
DOUBTFUL_SHARE, INCREDIBLE_SHARE, LEAST_PREYS = 1 / 3, 1 / 2, 150


def findings(contents: Contents) -> list[Finding]:
    """The gravest first."""
    doubts = [*_balance(contents), *_share_of_hits(contents)]
    is_biased = any(finding.level in ("problem", "caution") for finding in doubts)
    found = [*of_runs(contents.quality, contents.swaps), *doubts, *_controls(contents, is_biased)]
    found += _barren_baits(contents)
    for text in contents.warnings:
        if text.startswith(NO_CONTRASTS):
            found.append(Finding("note", NO_CONTRASTS, text[len(NO_CONTRASTS) :], "methods"))
    return sorted(found, key=lambda finding: get_args(Level).index(finding.level))


def _balance(contents: Contents) -> Iterator[Finding]:
    ratios, names = contents.quality.balance.ratios, contents.quality.study.replicates.names
    known = ratios[~np.isnan(ratios)]
    if not len(known):
        return
    apart = np.flatnonzero((ratios > TOO_DEEP) | (ratios < TOO_SHALLOW))
    if not len(apart):
        detail = f"Judged by the background, a bait's depth is {span(known, '.2f')} of theirs."
        yield Finding("good", "Baits are about as deep as their controls.", detail, "runs")
        return
    apart = apart[np.argsort(-np.abs(np.log(ratios[apart])), kind="stable")]
    noun = contents.quality.noun
    headline = f"Depth is unequal between the controls and {counted(len(apart), noun)}."
    listed = some_of(f"{names[at]} ({ratios[at]:.2g}×)" for at in apart)
    detail, title = f"Background over that of the controls: {listed}.", contents.deciding.title
    if evens_out_depth(contents.request.scoring, contents.deciding):
        detail += " The hits allow for that."
        is_far = bool((np.abs(np.log(known)) > np.log(FAR_APART)).sum() >= len(ratios) / 4)
        detail += (
            " So large a gap may still mean that the controls were prepared otherwise." * is_far
        )
        yield Finding("caution" if is_far else "note", headline, detail, "runs")
        return
    detail += (
        f" {title} takes the values as they are, so background passes for partners of a deeper "
        "bait and partners of a shallower one are lost. The default method allows for depth."
    )
    is_grave = (ratios > TOO_DEEP).sum() >= len(ratios) / 4
    yield Finding("problem" if is_grave else "caution", headline, detail, "runs")


def _share_of_hits(contents: Contents) -> Iterator[Finding]:
    found = contents.found
    hits, preys = found.hits_per_bait, np.bincount(found.bait.codes)
    shares = np.where(preys >= LEAST_PREYS, hits / np.maximum(preys, 1), 0)
    if not len(doubtful := np.argsort(-shares, kind="stable")[: (shares > DOUBTFUL_SHARE).sum()]):
        return
    listed = some_of(f"{found.bait.names[at]} ({hits[at]:,} of {preys[at]:,})" for at in doubtful)
    detail = (
        f"Over a third of the preys are hits for {counted(len(doubtful), contents.quality.noun)}: "
        f"{listed}. Most of a pull-down is background, so the controls probably differ from the "
        "baits in more than the bait: in depth, cells, beads or tag."
    )
    is_grave = (shares > INCREDIBLE_SHARE).sum() >= len(shares) / 4
    headline = "So many hits are hardly credible."
    yield Finding("problem" if is_grave else "caution", headline, detail, "baits")


def _controls(contents: Contents, is_biased: bool) -> Iterator[Finding]:
    controls = contents.study.runs.is_control.sum()
    if not controls:
        detail = (
            "Each bait is judged against the other baits, which works best if they are many "
            "and unrelated. Partners that most baits share are missed."
        )
        yield Finding("note", "The study has no controls.", detail, "methods")
    elif controls == 1:
        detail = "It cannot show how much the background varies, and leaves none for a mock bait."
        yield Finding("caution", "The study has only one control.", detail, "methods")
    elif contents.has_mocks:
        yield _mock_baits(contents, is_biased)


def _mock_baits(contents: Contents, is_biased: bool) -> Finding:
    hits = contents.hits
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
            return Finding("good", headline, f"{detail}.", "hits")
        detail += ". That cannot show what sets all controls apart from the baits."
        return Finding("note", headline, detail, "hits")
    detail += f" and a mock bait {_mean(mock)}."
    headline = "Controls scored as a bait give hits too."
    if matched.any():
        headline = "A mock bait has as many hits as a real one."
        baits = hits.labels("Bait").texts()[matched][np.argsort(-counts[matched], kind="stable")]
        detail += f" The hits of {some_of(baits)} could all be background."
    elif is_fair:
        detail += " More hits may be background than the scores say."
    if not is_fair:
        detail += " The controls are too few for a fair test: real baits have more runs."
    return Finding("caution" if is_fair or matched.any() else "note", headline, detail, "hits")


def _mean(counts: NDArray[Any]) -> str:
    return f"{counts.mean():,.{int(counts.mean() < 10)}f}"


def _barren_baits(contents: Contents) -> Iterator[Finding]:
    found, hits = contents.found, contents.hits
    is_barren = (hits.numbers("Hits") == 0) & ~hits.numbers("IsMock")
    if not found.is_hit.any():
        detail = "The table still lists the preys, and its threshold can be changed."
        yield Finding("caution", f"No prey has {found.cutoff}.", detail, "table")
    elif len(barren := hits.labels("Bait").texts()[is_barren]):
        headline = f"{counted(len(barren), contents.quality.noun)} gave no hit."
        yield Finding("note", headline, f"See {some_of(barren, 8)}.", "baits")
