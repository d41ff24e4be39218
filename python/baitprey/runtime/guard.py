"""Keeps a command from replacing a file that it reads, whichever option or folder led to it.

Readers and writers announce their files. The clash is refused as soon as both are known, which is
before the long work if the output is checked first.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from baitprey.runtime.errors import BaitpreyError

PathLike = str | os.PathLike[str]
_Identity = tuple[int, int | str, int]

_FILES: ContextVar[dict[_Identity, str] | None] = ContextVar("files", default=None)
"""The files that are in use, each "read" or "written"."""


@contextmanager
def keeping_inputs() -> Iterator[None]:
    """Within this block or decorated function, no file that is read may be written."""
    token = _FILES.set({} if _FILES.get() is None else _FILES.get())
    try:
        yield
    finally:
        _FILES.reset(token)


def will_read(*paths: PathLike) -> None:
    for path in paths:
        _announce(path, "read")


def will_write(path: PathLike) -> None:
    _announce(path, "written")


def _announce(path: PathLike, use: str) -> None:
    files = _FILES.get()
    if files is not None and (file := _identity(path)) and files.setdefault(file, use) != use:
        raise BaitpreyError(f"{path} is an input. Write to another file.")


def _identity(path: PathLike) -> _Identity | None:
    """The same under any name, link or case. None for what is no file yet, a pipe or a device."""
    try:
        place = Path(path).expanduser()
        status = place.stat()
    except (OSError, RuntimeError, ValueError):
        return None
    # Some drives on Windows number no file, and others give a deleted file's number out again.
    number = status.st_ino or os.path.normcase(place.resolve())
    return (status.st_dev, number, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None
