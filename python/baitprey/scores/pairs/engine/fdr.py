"""The false discovery rate of pairs. A pair is false if it is background, or meets by chance.

1. Two proteins are a candidate if both are steady, and are enriched in the same runs with a fair
   share of their amounts. Any other pair has the rate 1.
2. If both are hits of one bait, the pair is as sure as the weaker of those hits. Two preys that
   meet with only one bait have that rate times (its hits / `MANY_HITS`)², if that is higher.
3. Others must follow each other over the runs more closely than in shuffled studies:
   FDR(r) = (1 + the shuffles' candidates with a correlation of r or more) / shuffles / the study's.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model import Cells, Floats, Mask
from baitprey.model.arrays import pair_keys
from baitprey.runtime import Job, counted
from baitprey.scores.pairs.engine.specificity import Specificity
from baitprey.scores.rates import step_up

LEAST_OVERLAP = 0.05
"""Σ √(pq) over the runs that enrich both, for the shares p and q of each protein's amount."""
MANY_HITS = 20
"""What is special to one preparation passes for its hits, and each pairs with all the others."""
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


def is_repeated(known: Specificity, a: Any, b: Any, job: Job) -> Mask:
    """Whether two baits enrich both proteins, or one of them enriches the other."""
    if known.is_blind:
        return np.ones(len(a), bool)
    cells = known.baits_with(known.is_enriched)
    return _over_baits(known, cells, 1.0 + (cells.run == cells.protein), a, b, job) > 1


def _over_baits(
    known: Specificity, cells: Cells, values: Floats, a: Any, b: Any, job: Job
) -> Floats:
    return _core.pair_products(replace(cells, value=values), (known.shape[1],) * 2, a, b, job)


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
                ends = candidates(null, job)[:2]
                by_chance.append(null.correlations(*ends, job)[is_repeated(null, *ends, job)])
            again, hits = is_repeated(known, a, b, job), known.baits_with(known.is_hit)
            crowds = _over_baits(
                known, hits, np.bincount(hits.run)[hits.run] / MANY_HITS, a, b, job
            )
            found = known.correlations(a[again], b[again], job)
        chance = np.sort(np.concatenate(by_chance))
        false = len(chance) - np.searchsorted(chance, found - ROUNDING)
        rates = np.minimum(of_hits * np.maximum(crowds, 1), 1)
        rates[again] = np.minimum(of_hits[again], step_up((1 + false) / shuffles))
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
