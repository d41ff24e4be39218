"""Names and numbers as pictures show them, and the room that they take."""

import re
from collections.abc import Sequence
from itertools import takewhile
from string import ascii_uppercase

from baitprey.analysis.interactions import Interactions

SMALL, NORMAL = 7.0, 8.0
LONGEST_NAME = 26
VALUE_TITLES = {"counts": "Spectral count", "intensities": "Intensity"}
# For a size of 1. They err on the wide side of Arial, since a viewer may have only a wider font.
_CLASSES = {ascii_uppercase: 0.7, "fjrt()[]-/": 0.36, "ilI .,:;'|": 0.29, "mwMW%…≤≥": 0.9}
_WIDTHS = {letter: width for letters, width in _CLASSES.items() for letter in letters}


def text_width(text: str, size: float = SMALL) -> float:
    return size * sum(_WIDTHS.get(letter, 0.6 if letter < "\u2e80" else 1) for letter in text)


def short(name: str, most: int = LONGEST_NAME) -> str:
    """A long name loses its middle, because names differ at their ends.

    >>> short("20240131_HEK293_bait_replicate_2", 15)
    '2024013…icate_2'
    """
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"


def short_runs(names: Sequence[str], most: int = LONGEST_NAME) -> list[str]:
    """Where runs' names are too long, without the start and the end that they all share.

    >>> short_runs(["20240131_QE_GFP_1.raw", "20240131_QE_Fus_2.raw"], 12)
    ['GFP_1', 'Fus_2']
    """
    if len(names) > 1 and max(map(len, names)) > most:
        for between_words, way in ((r"(?<=[\W_])", 1), (r"(?=[\W_])", -1)):
            words = [re.split(between_words, name)[::way] for name in names]
            columns = zip(*(parts[:-1] for parts in words), strict=False)
            shared = sum(1 for _ in takewhile(lambda same: len(set(same)) == 1, columns))
            names = ["".join(parts[shared:][::way]) for parts in words]
    return [short(name, most) for name in names]


def number(value: float) -> str:
    """
    >>> [number(value) for value in (-0.25, 1200, 50_000, 2.5e9)]
    ['−0.25', '1,200', '50k', '2.5G']
    """
    if value < 0:
        return "−" + number(-value)
    for unit, size, least in (("T", 1e12, 1e12), ("G", 1e9, 1e9), ("M", 1e6, 1e6), ("k", 1e3, 1e4)):
        if least <= value < 1e15:
            return f"{value / size:.3g}{unit}"
    return f"{value:,.0f}" if 100 <= value < 1e15 else f"{value + 0:.4g}"


def amount_title(found: Interactions) -> str:
    titles = {unit: f"Mean {title.lower()}" for unit, title in VALUE_TITLES.items()}
    field = found.amount_field
    unit = field.unit or found.unit * (field.role == "amount")
    return (titles | {"share": "Share of the run"}).get(unit, field.name)
