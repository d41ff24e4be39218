"""The false discovery rate of pairs. A pair is false if it is background, or meets by chance.

1. Two proteins are a candidate if both are steady, and are enriched in the same runs with a fair
   share of their amounts. Any other pair has the rate 1.
2. If both are hits of one bait, the pair is as sure as the weaker of those hits.
3. Else the two must follow each other over the runs more closely than in shuffled studies:
   FDR(r) = (1 + the shuffles' candidates with a correlation of r or more) / shuffles / the study's.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.arrays import Floats
from baitprey.runtime.progress import Job
from baitprey.runtime.wording import counted
from baitprey.scores.pairs.engine.purifications import pair_keys
from baitprey.scores.pairs.engine.specificity import Specificity

LEAST_OVERLAP = 0.15
"""Σ √(pq) over the runs that enrich both, for the shares p and q of each protein's amount."""
MOST_SHUFFLES = 10
CELLS_AND_PAIRS = 500_000
"""Shuffles stop at about so many in all: a large study has enough chance pairs in one."""
ROUNDING = 1e-9


def shuffled(known: Specificity, seed: int, number: int, job: Job) -> Specificity:
    """The proteins made independent. Each cell takes its value and its verdicts to a new run."""
    runs = _core.shuffle_runs(known.cells, known.bait_of_run, known.shape[1], seed, number, job)
    return replace(known, cells=replace(known.cells, run=runs))


def candidates(known: Specificity, job: Job) -> tuple[Any, Any, NDArray[np.float32]]:
    """In order, the pairs that are enriched together, and the FDR at which both are hits."""
    is_used = known.is_enriched & (known.cells.value > 0)
    cells = known.cells[is_used]
    roots = np.sqrt(cells.value / known.totals(known.cells.value)[cells.protein])
    return _core.overlapping_pairs(
        replace(cells, value=roots), known.hit_fdr[is_used], known.shape, LEAST_OVERLAP, job
    )


class FalseDiscoveryRates:
    def __init__(self, known: Specificity, seed: int, threads: int | None) -> None:
        known = known.pick(known.is_specific[known.cells.protein])
        with Job("The FDR of pairs", threads) as job:
            a, b, of_hits = candidates(known, job)
            size = len(known.cells) + len(a) + 1
            shuffles = min(max(CELLS_AND_PAIRS // size, 1), MOST_SHUFFLES)
            by_chance = []
            for number in range(shuffles):
                null = shuffled(known, seed, number, job)
                by_chance.append(null.correlations(*candidates(null, job)[:2], job))
            of_chance = _rates(known.correlations(a, b, job), by_chance)
        rates = np.minimum(of_hits, of_chance)
        # The last entry is what any other pair finds.
        self._keys = np.append(pair_keys(a, b), np.iinfo(np.int64).max)
        self._rates = np.append(rates, 1).astype(np.float32)
        note = (
            f"The FDR comes from the hits of Partners, and from {counted(shuffles, 'shuffle')} of "
            f"the study with seed {seed}. It is 1 for background, so filter by it: it does not "
            "rise steadily down the table."
        )
        self.notes = (note, *known.notes)

    def of(self, a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.float32]:
        """For pairs with a < b."""
        keys = pair_keys(a, b)
        places = np.searchsorted(self._keys, keys)
        return np.where(self._keys[places] == keys, self._rates[places], np.float32(1))


def _rates(found: Floats, by_chance: list[Floats]) -> Floats:
    """A pair gets the lowest rate of any cut that includes it."""
    order, null = np.argsort(found), np.sort(np.concatenate(by_chance))
    rising = found[order]
    false, called = (len(x) - np.searchsorted(x, rising - ROUNDING) for x in (null, rising))
    rates = np.empty(len(found))
    rates[order] = np.minimum.accumulate((1 + false) / len(by_chance) / called)
    return rates
