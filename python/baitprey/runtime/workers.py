"""Spreads tasks over an executor, and takes their results in order."""

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from baitprey.runtime.errors import BaitpreyError, import_extra, warn

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

# Finished results wait in memory for their turn, so not all tasks go out at once.
MOST_IN_FLIGHT = 64
CONNECT_SECONDS = 10
PATIENCE_SECONDS = 2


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
    if any(map(_is_of_dask, type(executor).__mro__)):
        results = _on_dask(executor, partial(function, shared), tasks)
    else:
        results = _in_order(lambda task: executor.submit(function, shared, task), tasks)
    try:
        yield from results
    except Exception as error:
        if not (isinstance(error, BrokenExecutor | CancelledError) or _is_of_dask(type(error))):
            raise
        raise BaitpreyError(
            f"The workers or their scheduler were lost ({type(error).__name__}). Check that they "
            "run and have enough memory, and start again."
        ) from error


def _is_of_dask(kind: type) -> bool:
    return kind.__module__.startswith("distributed.")


def _in_order(
    submit: Callable[[Task], Any],
    tasks: Sequence[Task],
    result_of: Callable[[Any], Any] = lambda future: future.result(),
) -> Iterator[Any]:
    futures: deque[Any] = deque()
    try:
        for task in tasks:
            futures.append(submit(task))
            if len(futures) == MOST_IN_FLIGHT:
                yield result_of(futures.popleft())
        while futures:
            yield result_of(futures.popleft())
    finally:
        for future in futures:
            # Telling a lost scheduler fails too, and must not hide the first error.
            with suppress(Exception):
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
    for result in _in_order(partial(submit, _run_sealed, sealed), tasks, partial(_awaited, client)):
        yield pickle.loads(result)


def _awaited(client: Any, future: Any) -> Any:
    """Dask waits for workers without a word and without end, as suits a cluster that grows."""
    while hasattr(client, "nthreads") and not future.done():
        with suppress(TimeoutError):
            return future.result(timeout=PATIENCE_SECONDS)
        if not future.done() and client.status == "running" and not client.nthreads():
            warn("The Dask cluster has no workers. Waiting for one to join; Ctrl-C stops.")
            break
    return future.result()


def _run_sealed(work: bytes, task: Any) -> bytes:
    return pickle.dumps(pickle.loads(work)(task), protocol=4)


@contextmanager
def cluster(address: str) -> Iterator[Any]:
    """A client of the Dask scheduler that the user named."""
    import logging

    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BaitpreyError(f"No Dask scheduler answers at {address}: {error}") from error
    # Dask logs a traceback for each try to reach a lost scheduler; the user gets one message.
    logging.disable(logging.CRITICAL)
    try:
        with client:
            yield client
    finally:
        logging.disable(logging.NOTSET)
