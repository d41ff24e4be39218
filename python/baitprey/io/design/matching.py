"""Matches the runs of a design sheet to those of a table, but only where the match is unique."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from baitprey.runtime.wording import nearest_names

_EXTENSION = re.compile(
    r"(\.(raw|d|wiff2?|mzml|mzxml|mgf|dia|htrms|zip|gz))+[\\/]?$", re.IGNORECASE
)
# FragPipe quantifies its own copy of a raw file.
_CONVERTED = re.compile(r"_((un)?calibrated|diatracer)$", re.IGNORECASE)


def stem(name: str) -> str:
    r"""A raw file's name without its folders and extensions.

    >>> stem(r"D:\data\GFP_1.raw"), stem("p1/GFP_2.d.zip"), stem("KO/WT 0.5")
    ('GFP_1', 'GFP_2', 'KO/WT 0.5')
    """
    if _EXTENSION.search(name) or re.match(r"([A-Za-z]:)?[\\/]", name):
        return re.split(r"[\\/]", _EXTENSION.sub("", name))[-1]
    return name


def short_names(names: Sequence[str]) -> list[str]:
    """The stems, unless two would be the same."""
    stems = [stem(name) for name in names]
    return stems if len(set(stems) - {""}) == len(set(names)) else list(names)


def _dotted(name: str) -> str:
    """As R's make.names spells it, where FragPipe's underscore counts as a dot too."""
    return re.sub(r"^X(?=[\d._])", "", re.sub(r"[\W_]", ".", name)).casefold()


_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    str.casefold,
    lambda name: _EXTENSION.sub("", name).replace("\\", "/").casefold(),
    stem,
    lambda name: stem(name).casefold(),
    _dotted,
    lambda name: _dotted(stem(name)),
    lambda name: _dotted(_CONVERTED.sub("", stem(name))),
)


def match_runs(wanted: Sequence[str], runs: Sequence[str]) -> dict[str, int]:
    """The position in `runs` of each wanted name that has one, by the strictest spelling.

    >>> match_runs(["wt...AG.1", "c:/ko_1.raw", "wt"], ["KO_1", "wt + AG 1"])
    {'c:/ko_1.raw': 0, 'wt...AG.1': 1}
    """
    found: dict[str, int] = {}
    names, free = list(dict.fromkeys(wanted)), dict(enumerate(runs))
    for spell in _SPELLINGS:
        alike: dict[str, tuple[list[str], list[int]]] = defaultdict(lambda: ([], []))
        for name in names:
            alike[spell(name)][0].append(name)
        for at, run in free.items():
            alike[spell(run)][1].append(at)
        for same_names, same_runs in alike.values():
            if len(same_names) == len(same_runs) == 1:
                found[same_names[0]] = same_runs[0]
                del free[same_runs[0]]
        names = [name for name in names if name not in found]
        if not names or not free:
            return found
    return found | _match_dotted_paths(names, free)


def _match_dotted_paths(names: list[str], free: dict[int, str]) -> dict[str, int]:
    """R turns a path's slashes into dots as well, so the file's name is only the end of it."""
    ends = defaultdict(list)
    for at, run in free.items():
        if _EXTENSION.search(run) and not re.search(r"[\\/ ]", run) and len(run) < 1000:
            path = _EXTENSION.sub("", run)
            for dot in re.finditer(r"\.", path):
                ends[_dotted(path[dot.end() :])].append(at)
    found = {name: ends[end][0] for name in names if len(ends[end := _dotted(stem(name))]) == 1}
    return found if len(set(found.values())) == len(found) else {}


def nearest(name: str, names: Iterable[str]) -> str:
    """The names most like this one, for a message."""
    return nearest_names(stem(name), map(stem, names))
