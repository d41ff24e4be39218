"""Where output goes: checked before the work, and written whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from baitprey.io.text.files import PathLike, as_path
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.guard import will_write


def check_writable(path: Path) -> None:
    cause = None
    if path.is_dir():
        cause = "it is a folder"
    elif not path.parent.is_dir():
        cause = f"there is no folder {path.parent}"
    elif not os.access(path if path.exists() else path.parent, os.W_OK):
        cause = "permission denied"
    if cause:
        raise BaitpreyError(f"Cannot write {path}: {cause}.")
    will_write(path)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same extension, which becomes `path` only on success."""
    path = as_path(path)
    check_writable(path)
    try:
        # Renaming would replace a device or a pipe instead of writing to it.
        if path.exists() and not path.is_file():
            yield path
            return
        target = path.resolve()
        temporary = target.with_name(f".{os.urandom(4).hex()}.{path.name[-60:]}")
        try:
            yield temporary
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise BaitpreyError(f"Cannot write {path}: {error.strerror or error}.") from error
