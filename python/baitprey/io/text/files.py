"""Bytes from a file: size limits, decompression and decoding."""

import codecs
import importlib
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from baitprey.runtime import BaitpreyError
from baitprey.runtime.guard import PathLike, will_read

MOST_BYTES = 4 * 10**9
MOST_INFLATION = 100
"""Past `FREELY_UNPACKED` bytes, how many times its packed size a file may be. Tables reach 30."""
FREELY_UNPACKED = 10**8

PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How zip files and workbooks open."""

_BLOCK = 1 << 24
_PACKERS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ\x00": "lzma"}
# What copying from web pages and joining files leave in text, unseen.
_INVISIBLE = {"\u00a0": " ", "\u202f": " ", "\u2009": " ", "\u200b": "", "\ufeff": ""}


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise BaitpreyError(f"Expected the path of a file, not a {type(path).__name__}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111, as Path.expanduser fails on "~$lock"


def load(path: Path) -> bytes:
    """The content of a file, unpacked if it is compressed, whatever its name."""
    will_read(path)
    try:
        size = path.stat().st_size
        check_size(path, size, size)
        with path.open("rb") as file:
            # A pipe has no size to go by.
            data = file.read() if size else _read_within_limits(file, path, lambda: MOST_BYTES)
    except OSError as error:
        cause = "it is a folder" if path.is_dir() else error.strerror
        raise BaitpreyError(f"Cannot read {path}: {cause}.") from None
    for magic, module in _PACKERS.items():
        if data.startswith(magic):
            with damage_reported(path, module):
                packed = io.BytesIO(data)
                file = importlib.import_module(module).open(packed)
                return _read_within_limits(file, path, packed.tell)
    return data


def opens_with(path: Path, magic: bytes) -> bool:
    """Whether this is a plain file with such first bytes. A pipe would lose them, and is not."""
    try:
        if not path.is_file():
            return False
        will_read(path)
        with path.open("rb") as file:
            return file.read(len(magic)) == magic
    except OSError:
        return False  # `load` says why.


def _read_within_limits(file: io.BufferedIOBase, path: Path, packed: Callable[[], int]) -> bytes:
    """`packed` tells how many bytes have gone into what was read so far."""
    content = io.BytesIO()
    while block := file.read(_BLOCK):
        check_size(path, content.tell() + len(block), packed())
        content.write(block)
    return content.getvalue()


def check_size(path: Path, size: int, packed: int) -> None:
    if size > MOST_BYTES:
        raise BaitpreyError(
            f"{path} is too large: the limit is {MOST_BYTES // 10**9} GB. "
            "Export only the protein-level columns."
        )
    if size > max(FREELY_UNPACKED, MOST_INFLATION * packed):
        raise BaitpreyError(
            f"{path} is too large: it unpacks to over {FREELY_UNPACKED // 10**6} MB and over the "
            f"limit of {MOST_INFLATION} times its size. If it is a real table, unpack it first."
        )


@contextmanager
def damage_reported(path: PathLike, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a broken file into a message."""
    try:
        yield
    except (BaitpreyError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    # A library written in Rust can panic, which is no Exception.
    except BaseException as error:
        raise BaitpreyError(
            f"{path} is damaged or cut short, and cannot be read as {kind} ({error}). "
            "Save or copy it again."
        ) from error


def tidy_text(data: bytes, name: str) -> bytes:
    """UTF-8 in composed form, with every line ending in a line feed."""
    if not data.isascii():
        marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = data.decode("utf-16" if marked else "utf-8")
        except UnicodeDecodeError as error:
            raise _not_text(data, error.start, name) from None
        data = composed(text).encode()
    if b"\0" in data:
        raise _not_text(data, data.index(b"\0"), name)
    if b"\r" in data:
        # Replacing one byte is several times faster than replacing two.
        is_windows = not re.search(rb"\r(?!\n)", data)
        data = data.replace(b"\r", b"") if is_windows else re.sub(rb"\r\n?", b"\n", data)
    return data if data.endswith(b"\n") else data + b"\n"


def composed(text: str) -> str:
    """In one spelling, so that a file and a typed table give the same names."""
    import unicodedata

    for invisible, plain in _INVISIBLE.items():
        text = text.replace(invisible, plain)
    return unicodedata.normalize("NFC", text)


def _not_text(data: bytes, at: int, name: str) -> BaitpreyError:
    line = max(data.count(end, 0, at) for end in (b"\n", b"\r")) + 1
    return BaitpreyError(
        f"{name}, line {line}: the byte 0x{data[at]:02X} is not text in the UTF-8 encoding. "
        "Save the file as UTF-8 (in Excel: CSV UTF-8)."
    )
