"""Runs the pair engine in blocks of protein rows, here or on workers, and ranks what it yields."""

import shutil
import tempfile
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model import Study, Table
from baitprey.runtime import BaitpreyError, Job, Note, real_number, track, whole_number
from baitprey.runtime.memory import fits_memory, require_memory
from baitprey.runtime.workers import results_in_order
from baitprey.scores.pairs.engine.fdr import FalseDiscoveryRates
from baitprey.scores.pairs.engine.purifications import Purifications, pair_table
from baitprey.scores.pairs.engine.specificity import Specificity
from baitprey.scores.public import Pending

ALL = 2**62
TRIALS_IN_BLOCK = 128
PAIRS_AT_ONCE = 20_000_000
PAIRS_IN_BATCH = 1_000_000
BYTES_PER_PAIR_IN_FRAME = 56
BLOCKS_FOR_WORKERS = 32
KEY = np.dtype([("high", np.uint64), ("low", np.uint64)])
SAMPLES_IN_BATCH = 1024
LEAST_BYTES_OF_ROW = 8

Keys: TypeAlias = NDArray[np.uint64]
"""Scored pairs as the core packs them: two words each, and ascending order is best first."""
Formula: TypeAlias = str | NDArray[Any] | dict[str, Any]
"""As the core knows them: by name, by their cells' weights, or by their parameters."""


def _checked_seed(seed: int) -> int:
    return whole_number("seed", seed, least=0, most=2**64 - 1)


@dataclass(frozen=True)
class Sampling:
    """The settings of the ensemble."""

    p: float = 0.3
    trials: int = 120
    seed: int = 0
    standard_error: bool = False

    @classmethod
    def of(cls, p: float, trials: int, seed: int, standard_error: bool = False) -> Self:
        p = real_number("p", p, above=0, most=1)
        trials = whole_number("trials", trials, most=2**32)
        if standard_error and trials == 1 and p < 1:
            raise BaitpreyError("A standard error needs at least 2 trials.")
        return cls(p, 1 if p == 1 else trials, _checked_seed(seed), bool(standard_error))

    @property
    def note(self) -> Note:
        if self.p == 1:
            return Note("Scored presence and absence, without sampling.", "method")
        settings = f"p = {self.p:g} and seed {self.seed}"
        return Note(f"Averaged {self.trials:,} sampled trials with {settings}.", "method")


@dataclass(frozen=True)
class PairScore:
    """All that is needed to score any block of one study's rows, here or on a worker."""

    title: str
    formula: Formula
    study: Purifications
    threads: int | None = None
    sampling: Sampling | None = None
    top: int = ALL
    floor: float | None = None
    """Pairs that score lower may be left out."""
    identity: uuid.UUID = field(default_factory=uuid.uuid4)

    def job(self) -> Job:
        return Job(self.title, self.threads)

    def engine(self) -> _core.PairEngine:
        study, sampling = self.study, self.sampling
        sampling = sampling if sampling and sampling.p < 1 else None
        if sampling:
            # A mask for each cell, and up to three margins for each protein and one for each run.
            size = 16 * len(study.cells) + 576 * (3 * len(study.proteins) + len(study.runs))
            size *= -(-sampling.trials // TRIALS_IN_BLOCK)
            advice = "Ask for fewer (trials, or --trials)."
            require_memory(size, f"{sampling.trials:,} trials", advice)
        with self.job() as job:
            return _core.PairEngine(study, self.formula, sampling, job)

    def rank(self, engine: _core.PairEngine, rows: range, pairs: int) -> Keys:
        """The best of some rows, which have at most so many pairs."""
        span = rows.start, rows.stop, rows.step
        return self._kept(pairs, partial(engine.rank, span, self.top, self.floor))

    def merged(self, parts: list[Keys]) -> Keys:
        return self._kept(sum(map(len, parts)) // 2, partial(_core.merge_ranked, parts, self.top))

    def _kept(self, pairs: int, fill: Callable[[Keys, Job], int]) -> Keys:
        # Room for a third more. NumPy's huge pages are quicker to fill than the core's.
        keys = np.empty(2 * min(pairs, self.top + self.top // 3 + 1), np.uint64)
        with self.job() as job:
            keys.resize(2 * fill(keys, job), refcheck=False)
        return keys


# A worker gets many blocks of one request, and prepares its engine only for the first.
_engine_of_worker: dict[uuid.UUID, _core.PairEngine] = {}


def _rank_on_worker(score: PairScore, block: tuple[range, int]) -> Keys:
    if (engine := _engine_of_worker.get(score.identity)) is None:
        _engine_of_worker.clear()
        engine = _engine_of_worker[score.identity] = score.engine()
    return score.rank(engine, *block)


class PairRanking(Pending):
    """A pair score that is computed when it is asked for: as one table, or in batches."""

    def __init__(
        self,
        score: PairScore,
        study: Study,
        *,
        top: int | None = None,
        fdr: bool = False,
        seed: int = 0,
        executor: Executor | None = None,
        notes: tuple[str, ...] = (),
        known: Specificity | None = None,
    ) -> None:
        top = ALL if top is None else min(whole_number("top", top), ALL)
        self._fdr_seed = _checked_seed(seed) if fdr else None
        self._study, self._executor, self._notes, self._known = study, executor, notes, known
        self._score = replace(score, top=top)
        self._engine = self._score.engine()

    def table(self) -> Table:
        require_memory(
            self._pairs * BYTES_PER_PAIR_IN_FRAME,
            f"A table of {self._pairs:,} pairs",
            "Keep only the best (top=N, or --top N), or let `baitprey score` write "
            "one method's pairs to a file, which needs little memory.",
        )
        return self._to_table(self._best())

    def batches(self, scratch: Path) -> Generator[Table]:
        """The table in pieces of bounded size, sorted through temporary files in `scratch`."""
        is_small = self._pairs <= PAIRS_AT_ONCE
        for keys in [self._best()] if is_small else self._by_way_of_disk(scratch):
            for start in range(0, max(len(keys), 1), 2 * PAIRS_IN_BATCH):
                yield self._to_table(keys[start : start + 2 * PAIRS_IN_BATCH])

    def _by_way_of_disk(self, scratch: Path) -> Iterator[Keys]:
        total, left = int(self._pairs_in_row.sum()), self._pairs
        needed = total * KEY.itemsize + left * LEAST_BYTES_OF_ROW
        if needed > (free := shutil.disk_usage(scratch).free):
            raise BaitpreyError(
                f"Writing {left:,} pairs would need at least {needed / 1e9:,.1f} GB of disk in "
                f"{scratch}, and {free / 1e9:,.1f} GB are free. Keep only the best with --top N."
            )
        # Many blocks of an executor can be waiting in memory at once.
        size = PAIRS_AT_ONCE if self._executor is None else PAIRS_IN_BATCH
        blocks = _even_blocks(self._pairs_in_row, -(-total // size))
        with Job(f"Writing {left:,} pairs") as job:
            for parts in merged_on_disk(self._ranked(self._score, blocks), scratch, PAIRS_IN_BATCH):
                keys = replace(self._score, top=left).merged(parts)
                yield keys
                left -= len(keys) // 2
                job.show(1 - left / self._pairs)
                if not left:
                    return

    @cached_property
    def _pairs_in_row(self) -> NDArray[np.uint64]:
        """Only a bound, as long as that is no burden."""
        bounds = self._engine.most_pairs()
        kept = min(int(bounds.sum()), self._score.top)
        if kept <= PAIRS_AT_ONCE and fits_memory(kept * BYTES_PER_PAIR_IN_FRAME):
            return bounds
        with self._score.job() as job:
            return self._engine.count_pairs(job)

    @property
    def _pairs(self) -> int:
        return min(int(self._pairs_in_row.sum()), self._score.top)

    def _best(self) -> Keys:
        """A sample of the rows tells about where the top ends, which lets bounds work at once."""
        score, pairs = self._score, int(self._pairs_in_row.sum())
        stride = min(score.top // 500, 32)
        if stride >= 8 and 4 * score.top < pairs:
            sample = replace(score, top=3 * score.top // (2 * stride))
            keys = sample.rank(self._engine, range(0, len(self._pairs_in_row), stride), pairs)
            if len(keys) == 2 * sample.top:
                guess = float(self._columns(keys[-2:])[2][0])
                keys = self._best_of(replace(score, floor=guess))
                if len(keys) == 2 * score.top and self._columns(keys[-2:])[2][0] >= guess:
                    return keys
        return self._best_of(score)

    def _columns(self, keys: Keys, with_errors: bool = False) -> list[NDArray[Any]]:
        with self._score.job() as job:
            return self._engine.unpack(keys, with_errors, job)

    def _best_of(self, score: PairScore) -> Keys:
        if self._executor is None:
            pairs = self._pairs_in_row
            return score.rank(self._engine, range(len(pairs)), int(pairs.sum()))
        parts: list[Keys] = []
        for keys in self._ranked(score, _even_blocks(self._engine.work(), BLOCKS_FOR_WORKERS)):
            parts.append(keys)
            if sum(map(len, parts)) > 4 * score.top:
                parts = [score.merged(parts)]
        return score.merged(parts)

    def _ranked(self, score: PairScore, blocks: list[range]) -> Iterator[Keys]:
        tasks = [(rows, int(self._pairs_in_row[rows].sum())) for rows in blocks]
        if self._executor is not None:
            # It has a slot for each core already, so a task takes one unless asked otherwise.
            score = replace(score, threads=score.threads or 1)
        # Threads and forked workers find the engine here.
        _engine_of_worker[score.identity] = self._engine
        try:
            results = results_in_order(self._executor, _rank_on_worker, score, tasks)
            yield from track(results, score.title, len(blocks))
        finally:
            _engine_of_worker.pop(score.identity, None)

    def _to_table(self, keys: Keys) -> Table:
        sampling = self._score.sampling
        columns = self._columns(keys, bool(sampling and sampling.standard_error))
        table = pair_table(self._score.study.proteins, *columns)
        notes = [*self._notes, sampling.note] if sampling else [*self._notes]
        if self._rates is not None:
            table = table.with_columns(FDR=self._rates.of(columns[0], columns[1]))
            notes += self._rates.notes
        return replace(table, notes=tuple(notes)).described_by(self.schema)

    @cached_property
    def _rates(self) -> FalseDiscoveryRates | None:
        if self._fdr_seed is None:
            return None
        score = self._score
        specificity = self._known or Specificity.of(self._study, score.study, score.threads)
        return FalseDiscoveryRates(specificity, self._fdr_seed, score.threads)


def merged_on_disk(blocks: Iterable[Keys], scratch: Path, batch: int) -> Iterator[list[Keys]]:
    """Cut sorted blocks at common keys into batches of about `batch` pairs, best first."""
    stride = max(batch // SAMPLES_IN_BATCH, 1)
    # The file has no name, so nothing is left behind however the process ends.
    with tempfile.TemporaryFile(dir=scratch) as file:
        spans, samples = [], []
        for keys in blocks:
            start = file.tell() // KEY.itemsize
            file.write(keys.data)
            spans.append((start, start + len(keys) // 2))
            samples.append(keys.view(KEY)[::stride].copy())
            del keys

        def read(start: int, stop: int) -> Keys:
            file.seek(start * KEY.itemsize)
            return np.frombuffer(file.read((stop - start) * KEY.itemsize), np.uint64)

        step = batch // stride
        done = [start for start, _ in spans]
        for cut in np.sort(np.concatenate(samples))[step::step]:
            parts = []
            for block, (start, stop) in enumerate(spans):
                reach = min(start + stride * int(np.searchsorted(samples[block], cut)), stop)
                keys = read(done[block], max(reach, done[block]))
                taken = int(np.searchsorted(keys.view(KEY), cut))
                parts.append(keys[: 2 * taken])
                done[block] += taken
            yield parts
        yield [read(start, stop) for start, (_, stop) in zip(done, spans, strict=True)]


def _even_blocks(weights: NDArray[Any], count: int) -> list[range]:
    """Up to `count` consecutive ranges of rows, of about equal weight."""
    sums = np.cumsum(weights, dtype=float)
    cuts = np.searchsorted(sums, np.linspace(0, sums[-1], count + 1)[1:-1]).tolist()
    return [range(start, stop) for start, stop in pairwise(sorted({0, *cuts, len(weights)}))]
