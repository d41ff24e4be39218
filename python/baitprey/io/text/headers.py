"""Compares the names of columns, however people spell them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

_NO_PART_OF_A_KEY = re.compile(r" [(\[]\w{1,4}[)\]]$|[\W_]")


@lru_cache(maxsize=1 << 14)
def key(name: str) -> str:
    """A name without case, punctuation or a unit.

    >>> key("MS/MS count") == key("MS.MS.Count"), key("Length (aa)")
    (True, 'length')
    """
    return _NO_PART_OF_A_KEY.sub("", name).casefold()


def find(header: Sequence[str], names: Iterable[str]) -> list[int]:
    """The positions of the columns that have one of the names, the preferred first."""
    rank = {name: rank for rank, name in enumerate(dict.fromkeys(names))}
    keys = enumerate(map(key, header))
    return [at for _, at in sorted((rank[name], at) for at, name in keys if name in rank)]
