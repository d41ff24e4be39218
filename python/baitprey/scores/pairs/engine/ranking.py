"""Runs the pair engine in blocks of protein rows, here or on workers, and ranks what it yields."""

from __future__ import annotations

import uuid
from collections.abc import Generator, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.runtime.errors import whole_number
from baitprey.runtime.memory import fits_memory, require_memory
from baitprey.runtime.progress import Job, track
from baitprey.runtime.workers import results_in_order, threads_of_task
from baitprey.scores.pairs.engine.fdr import FalseDiscoveryRates
from baitprey.scores.pairs.engine.purifications import Purifications, pair_table
from baitprey.scores.pairs.engine.request import ALL, PairScore, Request
from baitprey.scores.pairs.engine.sampling import checked_seed
from baitprey.scores.pairs.engine.specificity import Specificity
from baitprey.scores.pairs.engine.spill import Keys, merged_on_disk, require_disk

PAIRS_AT_ONCE = 20_000_000
PAIRS_IN_BATCH = 1_000_000
BYTES_PER_PAIR_IN_FRAME = 56
BLOCKS_FOR_WORKERS = 32

# A worker gets many blocks of one request, and prepares its engine only for the first.
_engine_of_worker: dict[uuid.UUID, _core.PairEngine] = {}


def _rank_on_worker(request: Request, rows: range) -> Keys:
    engine = _engine_of_worker.get(request.identity)
    if engine is None:
        _engine_of_worker.clear()
        engine = _engine_of_worker[request.identity] = request.engine()
    return request.rank(engine, rows)


class PairRanking:
    """A pair score that is computed when it is asked for: as one table, or in batches."""

    def __init__(
        self,
        score: PairScore,
        study: Study,
        purifications: Purifications | None = None,
        *,
        top: int | None = None,
        fdr: bool = False,
        seed: int = 0,
        executor: Executor | None = None,
        notes: tuple[str, ...] = (),
    ) -> None:
        top = ALL if top is None else min(whole_number("top", top), ALL)
        self._fdr_seed = checked_seed(seed) if fdr else None
        self._study, self._executor, self._notes = study, executor, notes
        self._request = score.request(purifications or Purifications.of(study), top)
        self._engine = self._request.engine()

    def table(self) -> Table:
        if not fits_memory(self._at_most * BYTES_PER_PAIR_IN_FRAME):
            require_memory(
                self._pairs * BYTES_PER_PAIR_IN_FRAME,
                f"A table of {self._pairs:,} pairs",
                "Keep only the best (top=N, or --top N), or let `baitprey score` write "
                "one method's pairs to a file, which needs little memory.",
            )
        return self._to_table(self._best())

    def batches(self, scratch: Path) -> Generator[Table]:
        """The table in pieces of bounded size, sorted through temporary files in `scratch`."""
        in_memory = self._at_most <= PAIRS_AT_ONCE or self._pairs <= PAIRS_AT_ONCE
        for keys in [self._best()] if in_memory else self._by_way_of_disk(scratch):
            for start in range(0, max(len(keys), 1), 2 * PAIRS_IN_BATCH):
                yield self._to_table(keys[start : start + 2 * PAIRS_IN_BATCH])

    def _by_way_of_disk(self, scratch: Path) -> Iterator[Keys]:
        total, left = int(self._pairs_in_row.sum()), self._pairs
        require_disk(scratch, total, left)
        # Many blocks of an executor can be waiting in memory at once.
        size = PAIRS_AT_ONCE if self._executor is None else PAIRS_IN_BATCH
        blocks = _even_blocks(self._pairs_in_row, -(-total // size))
        with Job(f"Writing {left:,} pairs") as job:
            for parts in merged_on_disk(self._ranked(blocks), scratch, PAIRS_IN_BATCH):
                keys = self._merge(parts, left)
                yield keys
                left -= len(keys) // 2
                job.show(1 - left / self._pairs)
                if not left:
                    return

    @cached_property
    def _at_most(self) -> int:
        return min(int(self._engine.most_pairs().sum()), self._request.top)

    @cached_property
    def _pairs_in_row(self) -> NDArray[np.uint64]:
        with self._request.job() as job:
            return self._engine.count_pairs(job)

    @property
    def _pairs(self) -> int:
        return min(int(self._pairs_in_row.sum()), self._request.top)

    def _best(self) -> Keys:
        if self._executor is None:
            return self._request.rank(self._engine, range(len(self._request.study.proteins)))
        parts: list[Keys] = []
        for keys in self._ranked(_even_blocks(self._engine.work(), BLOCKS_FOR_WORKERS)):
            parts.append(keys)
            if sum(map(len, parts)) > 4 * self._request.top:
                parts = [self._merge(parts, self._request.top)]
        return self._merge(parts, self._request.top)

    def _ranked(self, blocks: list[range]) -> Iterator[Keys]:
        request = self._request
        if self._executor is not None:
            request = replace(request, threads=threads_of_task(request.threads))
        # Threads and forked workers find the engine here.
        _engine_of_worker[request.identity] = self._engine
        try:
            results = results_in_order(self._executor, _rank_on_worker, request, blocks)
            yield from track(results, request.title, len(blocks))
        finally:
            _engine_of_worker.pop(request.identity, None)

    def _merge(self, parts: list[Keys], top: int) -> Keys:
        with self._request.job() as job:
            return _core.merge_ranked(parts, top, job)

    def _to_table(self, keys: Keys) -> Table:
        sampling = self._request.sampling
        with self._request.job() as job:
            columns = self._engine.unpack(keys, bool(sampling and sampling.standard_error), job)
        table = pair_table(self._request.study.proteins, *columns)
        notes = [*self._notes, sampling.note] if sampling else [*self._notes]
        if self._rates is not None:
            table = table.with_columns(FDR=self._rates.of(columns[0], columns[1]))
            notes += self._rates.notes
        return replace(table, notes=tuple(notes))

    @cached_property
    def _rates(self) -> FalseDiscoveryRates | None:
        if self._fdr_seed is None:
            return None
        request = self._request
        specificity = Specificity.of(self._study, request.study, request.threads)
        return FalseDiscoveryRates(specificity, self._fdr_seed, request.threads)


def _even_blocks(weights: NDArray[Any], count: int) -> list[range]:
    """Up to `count` consecutive ranges of rows, of about equal weight."""
    sums = np.cumsum(weights, dtype=float)
    cuts = np.searchsorted(sums, np.linspace(0, sums[-1], count + 1)[1:-1]).tolist()
    return [range(start, stop) for start, stop in pairwise(sorted({0, *cuts, len(weights)}))]
