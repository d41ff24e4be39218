"""The endings that number replicates, as in GFP_1, GFP rep2, GFP_IP04 and GFP_B."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

MARKS = r"(?:bio|biol|tech)?[-_. ]?(?:rep|repl|replicate)|[bt]?r|bio|run|inj|ip|ap|pd|exp|ech|[sn]"
"""What stands before the number of a replicate."""

_NUMBERED = re.compile(
    rf"(?<=[^-_. ])([-_. ]+(({MARKS})\d\d?|((bio)?rep(licate)?|r|run)[-_. ]\d\d?|\d{{1,3}})"
    r"|(?<![a-z])rep\d\d?)$",
    re.IGNORECASE,
)
_LETTERED = re.compile(r"(.*[^-_. ])[-_. ]+(?:rep[-_. ]?)?([a-z]|[iv]+)", re.IGNORECASE)
_SERIES = (tuple("abcdefghijkl"), ("i", "ii", "iii", "iv", "v", "vi"))


def without_replicate_endings(names: Sequence[str]) -> list[str]:
    """Letters count only as a series from the start, since N and C are the ends of a protein.

    >>> without_replicate_endings(["A_IP04", "B bR01", "C_a", "C_b", "D_N", "D_C", "E_R273"])
    ['A', 'B', 'C', 'C', 'D_N', 'D_C', 'E_R273']
    """
    lettered = {name: match for name in names if (match := _LETTERED.fullmatch(name))}
    letters = defaultdict(set)
    for match in lettered.values():
        letters[match[1]].add(match[2].casefold())
    series = {
        start
        for start, found in letters.items()
        if len(found) > 1 and any(found == set(series[: len(found)]) for series in _SERIES)
    }
    return [
        lettered[name][1]
        if name in lettered and lettered[name][1] in series
        else _NUMBERED.sub("", name)
        for name in names
    ]
