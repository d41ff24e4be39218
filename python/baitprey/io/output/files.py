"""Where output goes: checked before the work, and written whole or not at all."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from baitprey.io.text import PathLike, as_path
from baitprey.runtime import BaitpreyError
from baitprey.runtime.errors import causes
from baitprey.runtime.guard import will_write
from baitprey.runtime.streams import abandon

_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2
_NAMED = {"-": _STANDARD_OUTPUT, "/dev/stdout": _STANDARD_OUTPUT, "/dev/stderr": _STANDARD_ERROR}
_MOST_LINKS = 40
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
_UNFINISHED: set[Path] = set()


def _descriptor(path: PathLike) -> int | None:
    """The open file that a path or a link to it stands for. Opening it anew would empty it."""
    name = os.fspath(as_path(path))
    for _ in range(_MOST_LINKS):
        if number := re.fullmatch(rf"/(?:dev|proc/self|proc/{os.getpid()})/fd/(\d+)", name):
            return int(number[1])
        if name in _NAMED or not os.path.islink(name):  # noqa: PTH114, as Path's can raise
            break
        name = os.path.normpath(Path(name).absolute().parent / Path(name).readlink())
    return _NAMED.get(name)


def is_stream(path: PathLike) -> bool:
    """Whether output goes to a pipe, a device or an open file, and not to a file of its own."""
    target = as_path(path)
    return _descriptor(path) is not None or (target.exists() and not target.is_file())


@contextmanager
def _failure_reported(path: PathLike) -> Iterator[None]:
    try:
        yield
    except Exception as raised:
        # A library that meets a full disk can fail anew while it tidies up, as matplotlib does.
        full = (cause for cause in causes(raised) if getattr(cause, "errno", 0) in _NO_ROOM)
        error = next(full, raised)
        if isinstance(raised, BaitpreyError) or not isinstance(error, OSError):
            raise
        name = "to standard output" if str(path) == "-" else path
        is_held = os.name == "nt" and isinstance(error, PermissionError)
        remedy = " If it is open in Excel or another program, close it there." * is_held
        raise BaitpreyError(f"Cannot write {name}: {error.strerror or error}.{remedy}") from error


def check_writable(path: PathLike) -> None:
    with _failure_reported(path):
        if cause := _obstacle(as_path(path)):
            raise OSError(cause)
    will_write("/dev/stdout" if str(path) == "-" else path)


def _obstacle(path: Path) -> str | None:
    descriptor = _descriptor(path)
    if descriptor == _STANDARD_ERROR:
        return "the notes go there, and would land in the table. Use - for standard output"
    if descriptor is not None:
        return "it is closed" if descriptor == _STANDARD_OUTPUT and sys.stdout is None else None
    # This raises for a loop of links, and for a name that is too long.
    with suppress(FileNotFoundError, NotADirectoryError):
        path.stat()
    if path.is_dir():
        return "it is a folder"
    folder = (path.resolve() if path.is_symlink() else path).parent
    if not folder.is_dir():
        return f"there is no folder {folder}"
    needed = [path] * path.exists() + [folder] * (not is_stream(path))
    return None if all(os.access(one, os.W_OK) for one in needed) else "permission denied"


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Write a file of any kind whole or not at all.

    Args:
        path: The file to make or replace.

    Yields:
        A temporary path with the same extension, which becomes `path` only on success.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder, atomic(f"{folder}/notes.txt") as file:
    ...     file.write_text("done")
    4
    """
    path = as_path(path)
    # One writer may hand its path to another. Errors then name the user's file.
    if path in _UNFINISHED:
        yield path
        return
    check_writable(path)
    with _failure_reported(path), _temporary(path) as temporary:
        _UNFINISHED.add(temporary)
        try:
            yield temporary
        finally:
            _UNFINISHED.discard(temporary)


@contextmanager
def _temporary(path: Path) -> Iterator[Path]:
    if _descriptor(path) is not None:
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder, path.name)
            with Path(folder, path.name).open("rb") as file:
                write_bytes(iter(partial(file.read, 1 << 20), b""), path)
    elif is_stream(path):
        # Renaming would replace a device or a pipe instead of writing to it.
        yield path
    else:
        target = path.resolve()
        temporary = target.with_name(f".{os.urandom(4).hex()}.{path.name[-60:]}")
        try:
            yield temporary
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def write_bytes(pieces: Iterable[bytes], path: PathLike) -> None:
    """To a file whole or not at all; to a stream as they come, for as long as it is read."""
    if not is_stream(path):
        with atomic(path) as temporary, temporary.open("wb") as file:
            file.writelines(pieces)
        return
    descriptor = _descriptor(path)
    # The reader (head, say) has all that it wants.
    with _failure_reported(path), suppress(BrokenPipeError):
        if descriptor == _STANDARD_OUTPUT:
            _to_standard_output(pieces)
        else:
            target = as_path(path) if descriptor is None else os.dup(descriptor)
            with open(target, "wb") as file:  # noqa: PTH123
                file.writelines(pieces)


def _to_standard_output(pieces: Iterable[bytes]) -> None:
    try:
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.writelines(pieces)
        else:
            sys.stdout.writelines(piece.decode() for piece in pieces)
        sys.stdout.flush()
    except OSError as error:
        abandon(sys.stdout)
        # That is how Windows reports a closed pipe.
        if error.errno != errno.EINVAL:
            raise
