"""Lists and numbers as they stand in messages."""

from collections.abc import Iterable
from itertools import islice


def some_of(names: Iterable[str], most: int = 5) -> str:
    """The first few names, for a message.

    >>> some_of("ABCD", most=2)
    'A, B and 2 more'
    """
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(number: int, noun: str) -> str:
    """A number with its noun, for a message.

    >>> counted(1, "run"), counted(1200, "run")
    ('1 run', '1,200 runs')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def nearest_names(name: str, names: Iterable[str]) -> str:
    """The names most like a misspelt one.

    >>> nearest_names("ezh", ["GFP", "EZH2"])
    'EZH2, GFP'
    """
    import difflib

    folded = {known[:100].casefold(): known for known in islice(names, 20_000)}
    near = difflib.get_close_matches(name[:100].casefold(), folded, n=5, cutoff=0)
    return ", ".join(folded[found] for found in near) or "none"
