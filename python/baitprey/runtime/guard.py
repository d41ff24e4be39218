"""Keeps a command from replacing a file that it reads, whichever option or folder led to it.

Readers and writers announce their files. The clash is refused as soon as both are known, which is
before the long work if the output is checked first.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from baitprey.runtime.errors import BaitpreyError

_Path = str | os.PathLike[str]
_Identity = tuple[int, int | str, int]


@dataclass
class _Files:
    read: set[_Identity] = field(default_factory=set)
    written: dict[_Identity, _Path] = field(default_factory=dict)


_FILES: ContextVar[_Files | None] = ContextVar("files", default=None)


@contextmanager
def keeping_inputs() -> Iterator[None]:
    """Within this block or decorated function, no file that is read may be written."""
    token = _FILES.set(_FILES.get() or _Files())
    try:
        yield
    finally:
        _FILES.reset(token)


def will_read(*paths: _Path) -> None:
    if files := _FILES.get():
        for identity in filter(None, map(_identity, paths)):
            files.read.add(identity)
            _refuse_clash(files, identity)


def will_write(path: _Path) -> None:
    if (files := _FILES.get()) and (identity := _identity(path)):
        files.written[identity] = path
        _refuse_clash(files, identity)


def _refuse_clash(files: _Files, identity: _Identity) -> None:
    if identity in files.read and identity in files.written:
        raise BaitpreyError(f"{files.written[identity]} is an input. Write to another file.")


def _identity(path: _Path) -> _Identity | None:
    """The same under any name, link or case. None for what is no file yet, a pipe or a device."""
    try:
        place = Path(path).expanduser()
        status = place.stat()
    except (OSError, RuntimeError, ValueError):
        return None
    # Some drives on Windows number no file, and others give a deleted file's number out again.
    number = status.st_ino or os.path.normcase(place.resolve())
    return (status.st_dev, number, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None
