"""What a pair score asks of the engine. Both classes can be pickled and sent to workers."""

from __future__ import annotations

import uuid
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from numpy.typing import NDArray

from baitprey import _core
from baitprey.runtime.memory import require_memory
from baitprey.runtime.progress import Job
from baitprey.scores.pairs.engine.purifications import Purifications
from baitprey.scores.pairs.engine.sampling import Sampling
from baitprey.scores.pairs.engine.spill import Keys

ALL = 2**62

Formula: TypeAlias = str | NDArray[Any] | dict[str, Any]
"""As the core knows them: by name, by their cells' weights, or by their parameters."""


@dataclass(frozen=True)
class PairScore:
    """A score with its options."""

    title: str
    formula: Formula
    threads: int | None = None
    sampling: Sampling | None = None

    def request(self, study: Purifications, top: int = ALL) -> Request:
        return Request(self.title, self.formula, self.threads, self.sampling, study, top)


@dataclass(frozen=True)
class Request:
    """All that is needed to score any block of one study's rows."""

    title: str
    formula: Formula
    threads: int | None
    sampling: Sampling | None
    study: Purifications
    top: int
    identity: uuid.UUID = field(default_factory=uuid.uuid4)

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
            return _core.PairEngine(study, self.formula, sampling, job)

    def rank(self, engine: _core.PairEngine, rows: range) -> Keys:
        with self.job() as job:
            return engine.rank(rows.start, rows.stop, self.top, job)
