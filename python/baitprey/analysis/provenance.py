"""What was done: the inputs and options, without the folders that they lay in."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from baitprey.io.text import as_path
from baitprey.model import Groups, Study

# The folders of an absolute path: after a drive, a server, a tilde or a bare slash.
_FOLDERS = re.compile(
    r"""(?<![^\s("'=|])(?:[A-Za-z]:[\\/]|\\\\|~?/(?=[^\s/]))(?:[^\\/\n|:]*(?<!\s)[\\/])*"""
)


def files_of(value: object) -> list[Path]:
    """The files behind a study or an option, or a list of them."""
    if isinstance(value, list | tuple):
        return list(dict.fromkeys(path for item in value for path in files_of(item)))
    if isinstance(value, Study):
        return [*map(Path, value.sources)]
    # Path.is_file raises on text that is too long for a name.
    if isinstance(value, str | os.PathLike) and os.path.isfile(as_path(value)):  # noqa: PTH113
        return [as_path(value)]
    return []


def checksum(path: Path) -> str:
    if not path.is_file():
        return f"{path.name}, no longer there when the report was made"
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return f"{path.name}, {path.stat().st_size:,} bytes, SHA-256 {digest}"


def without_folders(text: str, paths: Iterable[Path] = ()) -> str:
    r"""The text with only the last part of each absolute path, which is nobody else's business.

    >>> without_folders(r"D:\Ann Lee\run_1.raw"), without_folders("MS/MS count, 1 / 2")
    ('run_1.raw', 'MS/MS count, 1 / 2')
    """
    if "/" not in text and "\\" not in text:
        return text
    for path in sorted(paths, key=lambda path: -len(str(path))):
        text = text.replace(str(path), path.name)
    return _FOLDERS.sub("", text)


def describe(value: object) -> str:
    """An option's value, briefly."""
    if isinstance(value, list | tuple):
        return ", ".join(map(describe, value)) or "none"
    if files := files_of(value):
        return ", ".join(path.name for path in files)
    if isinstance(value, Groups):
        return Path(value.name).name
    if value is None:
        return "none"
    return str(value) if np.isscalar(value) else f"a {type(value).__name__}"
