"""Finds runs that carry another sample's label.

Related baits and batches make runs of different baits alike, and baits do go undetected, so neither
sign alone raises an alarm. A run is named only on evidence from two sides:

- two runs each hold the other's bait, and little of their own;
- two runs each resemble the other's replicates far more than their own; or
- one run lacks its bait, holds another, and resembles that bait's runs.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.checks.quality import Quality, remembered
from baitprey.analysis.clustering import matches
from baitprey.model import Floats, Places

FAR_MORE = 4
NEXT_TO_NONE = 10
LEAST_COUNT = 8
LEAST_SHARE = 0.15
LEAST_RECOVERY = 0.8
LEAST_PULL = 0.2
MOST_STRAYS = 200
BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Swap:
    run: int
    other: int
    """The run it changed places with; or, if not `mutual`, a run of the bait it looks like."""
    evidence: Literal["baits", "profiles"]
    mutual: bool = True

    @property
    def runs(self) -> list[int]:
        """Those whose labels are wrong."""
        return [self.run, self.other] if self.mutual else [self.run]


@remembered
def find_swaps(quality: Quality) -> list[Swap]:
    """The likely swaps, the surest kind first. No two concern the same run or pair of samples."""
    holders = _Holders(quality)
    sample = quality.samples.codes
    swaps: list[Swap] = []
    named: set[int] = set()
    settled: set[frozenset[int]] = set()
    for swap in (*holders.exchanges(), *_by_profile(quality, holders), *holders.impostors()):
        runs = set(swap.runs)
        samples = frozenset(sample[[swap.run, swap.other]].tolist())
        # A swap leaves the rightly labelled replicates looking like strays too.
        if not runs & named and (swap.evidence == "baits" or samples not in settled):
            swaps.append(swap)
            named |= runs
            settled.add(samples)
    return swaps


class _Holders:
    """Which runs hold a run's bait while that run lacks it."""

    def __init__(self, quality: Quality) -> None:
        self._quality, self._protein = quality, quality.study.bait_proteins
        self._least = LEAST_COUNT if quality.study.quantity == "counts" else 0
        own, sample = quality.bait_value, quality.samples.codes
        np.fmax.at(best := np.zeros(sample.max() + 1), sample, own)
        # It has next to none of the bait that a replicate has plenty of.
        self._lacks_bait = best[sample] > np.maximum(NEXT_TO_NONE * own, self._least)
        # Some pipelines strip the baits' own rows, and then partners hold more than owners.
        are_kept = (own > 0).sum() >= LEAST_RECOVERY * (own >= 0).sum()
        asked = np.flatnonzero((own >= 0) & (are_kept | (best[sample] > FAR_MORE * own)))
        cells = quality.study.cells
        np.maximum.at(most := np.zeros(quality.study.shape[1]), cells.protein, cells.value)
        asked = asked[most[self._protein[asked]] >= FAR_MORE * own[asked]]
        rich = cells[cells.value >= np.maximum(most * LEAST_SHARE, self._least)[cells.protein]]
        rich = rich[np.isin(rich.protein, self._protein[asked])]
        rich = rich[self._protein[rich.run] != rich.protein]
        rich = rich[np.argsort(rich.protein, kind="stable")]
        run, at = matches(self._protein[asked], rich.protein)
        # For each run those of other baits that are rich in its own, and far richer than it is.
        self._rivals = defaultdict[int, list[int]](list)
        is_rival = rich.value[at] >= FAR_MORE * own[asked[run]]
        for one, rival in np.column_stack([asked[run], rich.run[at]])[is_rival].tolist():
            self._rivals[one].append(rival)

    def amount(self, run: int, bait_of: int) -> float:
        return self._quality.value(run, self._protein[bait_of])

    def exchanges(self) -> Iterator[Swap]:
        is_control = self._quality.study.runs.is_control
        for run, rivals in self._rivals.items():
            yield from (Swap(run, r, "baits") for r in rivals if run in self._rivals.get(r, ()))
            controls = [rival for rival in rivals if is_control[rival]]
            # A control that is rich in the bait may be carry-over, unless it has its partners too.
            if len(controls) == 1 and self._lacks_bait[run]:
                both, replicates = np.array([*controls, run]), self._quality.replicates_of(run)
                theirs, own = self._quality.similarity(both, replicates).max(axis=1)
                if theirs > own:
                    yield Swap(run, controls[0], "baits")

    def impostors(self) -> Iterator[Swap]:
        quality, own = self._quality, self._quality.bait_value
        tests = np.flatnonzero(own > 0)
        lacking = np.flatnonzero(self._lacks_bait)[:MOST_STRAYS]
        for run, likeness in _likenesses(quality, lacking, np.arange(len(own))):
            replicates = quality.replicates_of(run)
            pull = likeness[tests] - 2 * likeness[replicates].max()
            for other in tests[np.argsort(-pull)[: min((pull > LEAST_PULL).sum(), 5)]].tolist():
                usual = max(self.amount(replicate, other) for replicate in replicates.tolist())
                plenty = max(own[other] / 2, FAR_MORE * usual, self._least)
                if self.amount(run, other) >= plenty:
                    yield Swap(run, other, "baits", mutual=False)

    def clears(self, run: int, other: int) -> bool:
        """Whether the run holds its own bait as the other does not, so that its label is right."""
        amount = self.amount(run, run)
        return amount > max(2 * self.amount(other, run), self._least)


def _by_profile(quality: Quality, holders: _Holders) -> Iterator[Swap]:
    sample = quality.samples.codes
    runs = np.flatnonzero(np.bincount(sample)[sample] > 1)
    strays, at_home = _strays(quality, runs)
    # How much more each stray is like each run than like its replicates.
    pull = quality.similarity(strays, runs) - 2 * at_home[:, None]
    drawn_to = [set(sample[runs[row > LEAST_PULL]].tolist()) for row in pull]
    found = []
    for (i, run), (j, other) in combinations(enumerate(strays.tolist()), 2):
        if sample[other] in drawn_to[i] and sample[run] in drawn_to[j] - {sample[other]}:
            there = pull[i, (sample[runs] == sample[other]) & (runs != other)].max()
            back = pull[j, (sample[runs] == sample[run]) & (runs != run)].max()
            cleared = holders.clears(run, other) or holders.clears(other, run)
            if min(there, back) > LEAST_PULL and not cleared:
                found.append((-round(min(there, back), 9), run, other))
    yield from (Swap(run, other, "profiles") for _, run, other in sorted(found))


def _likenesses(quality: Quality, runs: Places, others: Places) -> Iterator[tuple[int, Floats]]:
    for block in np.array_split(runs, len(runs) * len(others) // BLOCK_CELLS + 1):
        yield from zip(block.tolist(), quality.similarity(block, others), strict=True)


def _strays(quality: Quality, runs: NDArray[np.intp]) -> tuple[NDArray[np.intp], Floats]:
    """The runs that are far more like another sample, and how like their replicates they are."""
    sample = quality.samples.codes
    a, _, likeness = quality.with_replicates(quality.signatures, runs)
    np.maximum.at(at_home := np.zeros(len(sample)), a, likeness)
    pull, loose = np.zeros(len(sample)), runs[2 * at_home[runs] + LEAST_PULL < 1]
    for run, likeness in _likenesses(quality, loose, runs):
        pull[run] = likeness.max(where=sample[runs] != sample[run], initial=0) - 2 * at_home[run]
    strays = np.sort(np.argsort(-pull)[: min((pull > LEAST_PULL).sum(), MOST_STRAYS)])
    return strays, at_home[strays]
