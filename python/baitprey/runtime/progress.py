"""How long work runs: on how many threads, and with a bar when somebody is watching."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, Self, TypeVar

from baitprey.runtime.errors import whole_number

T = TypeVar("T")

QUIET_SECONDS = 0.5
MOST_THREADS = 1024

LISTENER: ContextVar[Callable[[str, float], object] | None] = ContextVar("listener", default=None)
"""If set, it hears each job's label and the fraction that is done, and no bar is drawn."""


class Job:
    """One piece of work, as the core's functions expect it: ``with Job("PE", threads) as job``."""

    def __init__(self, label: str, threads: int | None = None) -> None:
        self.label = label
        # The core reads 0 as "all that this process may use".
        self.threads = 0 if threads is None else whole_number("threads", threads, most=MOST_THREADS)
        self._start = time.monotonic()
        self._bar: Any = None
        self._listener = LISTENER.get()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def show(self, fraction: float) -> None:
        if self._listener:
            self._listener(self.label, min(fraction, 1.0))
            return
        if self._bar is None:
            if time.monotonic() - self._start < QUIET_SECONDS or not _is_watched():
                return
            import shutil

            from tqdm.auto import tqdm

            layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
            # tqdm draws nothing on a terminal that reports no size, as in some containers.
            columns, lines = shutil.get_terminal_size()
            size: dict[str, Any] = (
                {} if _in_notebook() else {"ncols": min(columns - 1, 79), "nrows": lines}
            )
            self._bar = tqdm(desc=self.label, total=1.0, bar_format=layout, leave=False, **size)
        self._bar.update(min(fraction, 1.0) - self._bar.n)


def track(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield the items of a Python loop, showing its progress."""
    with Job(label) as job:
        for done, item in enumerate(items, 1):
            yield item
            job.show(done / total)


def _is_watched() -> bool:
    return _in_notebook() or (sys.stderr is not None and sys.stderr.isatty())


def _in_notebook() -> bool:
    return "ipykernel" in sys.modules
