"""Spreads tasks over an executor, and takes their results in order."""

from __future__ import annotations

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from baitprey.runtime.errors import BaitpreyError, import_extra

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

# Finished results wait in memory for their turn, so not all tasks go out at once.
MOST_IN_FLIGHT = 64
CONNECT_SECONDS = 10


def threads_of_task(threads: int | None) -> int:
    """An executor has a slot for each core already, so a task takes one unless asked otherwise."""
    return threads or 1


def results_in_order(
    executor: Executor | None,
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
) -> Iterator[Result]:
    """``function(shared, task)`` for each task: here, on an executor, or on a Dask client."""
    if executor is None:
        yield from (function(shared, task) for task in tasks)
        return
    if not hasattr(executor, "submit"):
        raise BaitpreyError(
            f"executor must be a concurrent.futures executor or a Dask client, not {executor!r}."
        )
    if type(executor).__module__.startswith("distributed."):
        yield from _on_dask(executor, partial(function, shared), tasks)
    else:
        yield from _in_order(lambda task: executor.submit(function, shared, task), tasks)


def _in_order(submit: Callable[[Task], Any], tasks: Sequence[Task]) -> Iterator[Any]:
    futures: deque[Any] = deque()
    try:
        for task in tasks:
            futures.append(submit(task))
            if len(futures) == MOST_IN_FLIGHT:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()


def _on_dask(
    client: Any, work: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    """Work and results travel as bytes: Dask's own transport leaves arrays misaligned."""
    sealed, submit = import_extra("cloudpickle", "cluster").dumps(work, protocol=4), client.submit
    if hasattr(client, "scatter"):
        # As a task of its own it is sent once and, unlike scattered data, outlives a worker.
        submit = partial(submit, pure=False)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            sealed = submit(bytes, sealed)
    for result in _in_order(partial(submit, _run_sealed, sealed), tasks):
        yield pickle.loads(result)


def _run_sealed(work: bytes, task: Any) -> bytes:
    return pickle.dumps(pickle.loads(work)(task), protocol=4)


@contextmanager
def cluster(address: str) -> Iterator[Any]:
    """A client of the Dask scheduler that the user named."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BaitpreyError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        yield client
