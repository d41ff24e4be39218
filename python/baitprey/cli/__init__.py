"""The command line. Each command is the ``command`` of the module of its name."""

from __future__ import annotations

import atexit
import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from baitprey.runtime.errors import BaitpreyError

# NumPy's BLAS takes longer to start its threads than a small study takes to score.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def plain_errors() -> Iterator[None]:
    """End a command with a message and an exit code, never with a traceback."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
        try:
            yield
        except (BaitpreyError, OSError) as error:
            say(f"Error: {error}")
            sys.exit(1)
        except MemoryError:
            say("Error: out of memory.")
            sys.exit(1)
        except KeyboardInterrupt:
            say("Stopped.")
            sys.exit(128 + signal.SIGINT)


def say(*lines: str) -> None:
    """Tell the user something, on standard error so that a table on standard output stays whole."""
    for line in lines:
        print(line, file=sys.stderr, flush=True)


def collect_rarely() -> None:
    """Imports make many objects that live to the end, and looking through them is wasted time."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def main() -> None:
    collect_rarely()
    from baitprey.cli.commands import baitprey

    baitprey()
