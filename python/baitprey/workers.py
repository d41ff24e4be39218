"""Spreads tasks over an executor, and takes their results in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any, TypeVar

from baitprey.errors import BaitpreyError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

# Finished results wait in memory for their turn, so not all tasks go out at once.
MOST_IN_FLIGHT = 64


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
    submit: Callable[..., Any] = executor.submit
    if hasattr(executor, "scatter"):
        # As a task of its own it is sent once and, unlike scattered data, outlives a worker.
        submit = partial(submit, pure=False)
        shared = submit(_unwrap, _Opaque(shared))
    futures: deque[Any] = deque()
    try:
        for task in tasks:
            futures.append(submit(function, shared, task))
            if len(futures) == MOST_IN_FLIGHT:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()


class _Opaque:
    """Keeps Dask from searching the value for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unwrap(opaque: _Opaque) -> Any:
    return opaque.value
