"""MiST's exclusions: for each bait, the baits that it is not compared with."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from baitprey.io.text.sheet import Sheet
from baitprey.runtime.errors import BaitpreyError


def read_exclusions(source: object) -> dict[str, list[str]]:
    """From a mapping, a text such as ``A=B|C,B=A``, or a file with a bait and its list a line.

    >>> read_exclusions("A=B|C, B=A")
    {'A': ['B', 'C'], 'B': ['A']}
    """
    entries: Iterable[tuple[str, Iterable[str]]]
    if isinstance(source, Mapping):
        entries = source.items()
    elif isinstance(source, str) and "=" in source:
        entries = (entry.partition("=")[::2] for entry in source.split(",") if entry.strip())
    elif isinstance(source, str | os.PathLike):
        rows = Sheet.open(source).all_rows()
        entries = ((row.cells[0], "|".join(row.cells[1:])) for row in rows if row.filled)
    else:
        raise BaitpreyError("exclusions must map each bait to a list of baits, or name a file.")
    excluded: dict[str, list[str]] = {}
    for bait, ignored in entries:
        names = map(str.strip, ignored.split("|")) if isinstance(ignored, str) else ignored
        excluded.setdefault(str(bait).strip(), []).extend(filter(None, names))
    return excluded
