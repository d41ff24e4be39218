"""What every command does to its process: plain errors, signals and messages."""

from __future__ import annotations

import atexit
import gc
import io
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

from baitprey.runtime import BaitpreyError
from baitprey.runtime.errors import causes
from baitprey.runtime.streams import tell

# What a job scheduler, a closed terminal and Windows' Ctrl-Break send.
_ENDING_SIGNALS = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


class _Ended(KeyboardInterrupt):
    """Unwinds as Ctrl-C does, so that temporary files go. Its argument is the signal."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """End a command with a message and an exit code, never with a traceback."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:
            # An import or a library may turn Ctrl-C into an error of its own.
            if stop := next((e for e in causes(error) if isinstance(e, KeyboardInterrupt)), None):
                say("Stopped.")
                sys.exit(128 + (stop.args[0] if isinstance(stop, _Ended) else signal.SIGINT))
            if isinstance(error, MemoryError):
                say("Error: out of memory.")
            elif not isinstance(error, BaitpreyError | OSError):
                raise
            elif not isinstance(error, BrokenPipeError):
                say(f"Error: {error}")
            sys.exit(1)
        finally:
            tell(sys.stdout)


def say(*lines: str) -> None:
    """Tell the user something, on standard error so that a table on standard output stays whole."""
    tell(sys.stderr, *lines)


def prepare_process() -> None:
    """What only a program may do to its process, and a library must not."""
    # Imports make many objects that live to the end, and looking through them is wasted time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # A Windows pipe has a code page that lacks most letters. Tables bypass it, as UTF-8.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.unraisablehook = _raise_again
    for number in _ENDING_SIGNALS:
        # Under nohup a hang-up stays ignored.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _end)


def _raise_again(lost: sys.UnraisableHookArgs) -> None:
    """Python drops what a finaliser raises. A stop is raised anew by the next call outside it."""
    if not isinstance(stop := lost.exc_value, KeyboardInterrupt):
        sys.__unraisablehook__(lost)
        return

    def interrupt(frame: FrameType, *_: object) -> None:
        if frame.f_code is not _raise_again.__code__:
            raise stop

    sys.setprofile(interrupt)


def _end(number: int, _: object) -> NoReturn:
    # A second signal must not cut the cleaning up short.
    for other in _ENDING_SIGNALS:
        signal.signal(other, lambda *_: None)
    raise _Ended(number)
