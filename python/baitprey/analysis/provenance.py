"""What was done: inputs with their checksums, and the options."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from baitprey.io.text.files import as_path
from baitprey.model.groups import Groups
from baitprey.model.study import Study
from baitprey.scores.scoring import Scoring

# The folders of an absolute path: after a drive, a server, a tilde or a bare slash.
_FOLDERS = re.compile(
    r"""(?<![^\s("'=|])(?:[A-Za-z]:[\\/]|\\\\|~?/(?=[^\s/]))(?:[^\\/\n|:]*(?<!\s)[\\/])*"""
)


class Input(NamedTuple):
    name: str
    size: str
    sha256: str


def input_paths(*inputs: object) -> list[Path]:
    """The files behind a study and its options."""
    return list(dict.fromkeys(_files_of(inputs)))


def _files_of(value: object) -> list[Path]:
    if isinstance(value, list | tuple):
        return [path for item in value for path in _files_of(item)]
    if isinstance(value, Study):
        return [*map(Path, value.sources)]
    # Path.is_file raises on text that is too long for a name.
    if isinstance(value, str | os.PathLike) and os.path.isfile(as_path(value)):  # noqa: PTH113
        return [as_path(value)]
    return []


def checksums(paths: Iterable[Path]) -> Iterator[Input]:
    for path in paths:
        if not path.is_file():
            yield Input(path.name, "", "no longer there when the report was made")
            continue
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        yield Input(path.name, f"{path.stat().st_size:,}", digest)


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
    if files := _files_of(value):
        return ", ".join(path.name for path in files)
    if isinstance(value, Groups):
        return Path(value.name).name
    if value is None:
        return "none"
    return str(value) if np.isscalar(value) else f"a {type(value).__name__}"


def settings(scoring: Scoring, **others: Any) -> dict[str, str]:
    """The options that bear on the result; the number of threads does not."""
    everything: dict[str, Any] = {"method": [method.name for method in scoring.methods]}
    for method in scoring.methods:
        everything |= scoring.settings(method)
    everything |= {name: value for name, value in others.items() if value is not None}
    return {name: describe(value) for name, value in everything.items() if name != "threads"}
