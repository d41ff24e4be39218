"""Runs the pair engine in blocks of protein rows, here or on workers, and ranks what it yields."""

from __future__ import annotations

import uuid
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.errors import whole_number
from baitprey.memory import fits_memory, require_memory
from baitprey.progress import Job, track
from baitprey.scores.pairs.purifications import Purifications, pair_table
from baitprey.scores.pairs.sampling import Sampling
from baitprey.scores.pairs.spill import Keys, merged_on_disk, require_disk
from baitprey.study import Study
from baitprey.table import Table
from baitprey.workers import results_in_order

ALL = 2**62
PAIRS_AT_ONCE = 6_000_000
BYTES_PER_PAIR_IN_FRAME = 56
BLOCKS_FOR_WORKERS = 32


@dataclass(frozen=True)
class Request:
    """All that a worker needs in order to score any block of rows."""

    title: str
    formula: str
    study: Purifications
    parameters: NDArray[np.float64]
    sampling: Sampling | None
    top: int
    threads: int | None
    identity: uuid.UUID = field(default_factory=uuid.uuid4, init=False)

    def job(self) -> Job:
        return Job(self.title, self.threads)

    def engine(self) -> _core.PairEngine:
        study = self.study
        sampling = None if self.sampling is None or self.sampling.is_binary else self.sampling
        if sampling is not None:
            # A mask for each cell, and up to three margins for each protein and one for each run.
            size = 16 * len(study.cells) + 512 * (3 * len(study.proteins) + len(study.runs))
            what = f"{sampling.trials:,} trials"
            require_memory(size * sampling.blocks, what, "Ask for fewer (trials, or --trials).")
        with self.job() as job:
            return _core.PairEngine(study, self.formula, self.parameters, sampling, job)

    def rank(self, engine: _core.PairEngine, rows: range) -> Keys:
        with self.job() as job:
            return engine.rank(rows.start, rows.stop, self.top, job)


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

    def __init__(self, request: Request, executor: Executor | None) -> None:
        self.request, self.executor = request, executor
        self._engine = request.engine()

    @classmethod
    def of(
        cls,
        title: str,
        study: Study | Purifications,
        parameters: Sequence[float] | NDArray[np.float64] = (),
        *,
        sampling: Sampling | None = None,
        top: int | None = None,
        threads: int | None = None,
        executor: Executor | None = None,
    ) -> PairRanking:
        request = Request(
            title,
            title.lower(),
            study if isinstance(study, Purifications) else Purifications.of(study),
            np.array(parameters, dtype=float),
            sampling,
            ALL if top is None else min(whole_number("top", top), ALL),
            threads,
        )
        return cls(request, executor)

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
        if self._at_most <= PAIRS_AT_ONCE or self._pairs <= PAIRS_AT_ONCE:
            yield self._to_table(self._best())
            return
        total = int(self._pairs_in_row.sum())
        require_disk(scratch, total, self._pairs)
        blocks = _even_blocks(self._pairs_in_row, -(-total // PAIRS_AT_ONCE))
        left, job = self._pairs, Job(f"Writing {self._pairs:,} pairs")
        with job:
            for parts in merged_on_disk(self._ranked(blocks), scratch, PAIRS_AT_ONCE // 2):
                table = self._to_table(self._merge(parts, left))
                yield table
                left -= len(table)
                job.show(1 - left / self._pairs)
                if not left:
                    return

    @cached_property
    def _at_most(self) -> int:
        return min(int(self._engine.most_pairs().sum()), self.request.top)

    @cached_property
    def _pairs_in_row(self) -> NDArray[np.uint64]:
        with self.request.job() as job:
            return self._engine.count_pairs(job)

    @property
    def _pairs(self) -> int:
        return min(int(self._pairs_in_row.sum()), self.request.top)

    def _best(self) -> Keys:
        if self.executor is None:
            return self.request.rank(self._engine, range(len(self.request.study.proteins)))
        parts: list[Keys] = []
        for keys in self._ranked(_even_blocks(self._engine.work(), BLOCKS_FOR_WORKERS)):
            parts.append(keys)
            if sum(map(len, parts)) > 4 * self.request.top:
                parts = [self._merge(parts, self.request.top)]
        return self._merge(parts, self.request.top)

    def _ranked(self, blocks: list[range]) -> Iterator[Keys]:
        request = self.request
        if self.executor is not None:
            # An executor has a slot for each core already.
            request = replace(request, threads=request.threads or 1)
        # Threads and forked workers find the engine here.
        _engine_of_worker[request.identity] = self._engine
        try:
            results = results_in_order(self.executor, _rank_on_worker, request, blocks)
            yield from track(results, request.title, len(blocks))
        finally:
            _engine_of_worker.pop(request.identity, None)

    def _merge(self, parts: list[Keys], top: int) -> Keys:
        with self.request.job() as job:
            return _core.merge_ranked(parts, top, job)

    def _to_table(self, keys: Keys) -> Table:
        sampling = self.request.sampling
        with self.request.job() as job:
            columns = self._engine.unpack(keys, bool(sampling and sampling.standard_error), job)
        table = pair_table(self.request.study.proteins, *columns)
        return replace(table, notes=(sampling.note,) if sampling else ())


def _even_blocks(weights: NDArray[Any], count: int) -> list[range]:
    """Up to `count` consecutive ranges of rows, of about equal weight."""
    sums = np.cumsum(weights, dtype=float)
    cuts = np.searchsorted(sums, np.linspace(0, sums[-1], count + 1)[1:-1]).tolist()
    return [range(start, stop) for start, stop in pairwise(sorted({0, *cuts, len(weights)}))]
