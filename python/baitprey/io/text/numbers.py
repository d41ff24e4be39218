"""Numbers as people write them: missing values, decimal commas and thousands separators."""

import re
from collections.abc import Sequence

import numpy as np

from baitprey.model import Floats

MISSING = frozenset(
    {"", "na", "nan", "n/a", "n.a.", "#n/a", "<na>", "null", "none", "nd", "n.d.", "filtered"}
    | {"-", "--", "–", "—", ".", "n. def.", "-inf"}
)

_PATTERNS = {
    ".": re.compile(r"[+-]?([1-9]\d{0,2}([, '’]\d{3})+(\.\d*)?|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)"),
    ",": re.compile(r"[+-]?([1-9]\d{0,2}([. '’]\d{3})+(,\d*)?|(\d+,?\d*|,\d+)([eE][+-]?\d+)?)"),
}
_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_LONGEST = 400
_USUAL_COUNT = 100


def is_number(text: str) -> bool:
    if not text or text[0].isalpha() or len(text) > _LONGEST:
        return False
    return bool(_PATTERNS["."].fullmatch(text) or _PATTERNS[","].fullmatch(text))


def is_value(text: str) -> bool:
    """Whether the text is a number, or a way to say that there is none."""
    return text.casefold() in MISSING or is_number(text)


def _reading(text: str, decimal_mark: str) -> float | None:
    if len(text) > _LONGEST or not _PATTERNS[decimal_mark].fullmatch(text):
        return None
    return float(text.translate(_TO_PLAIN[decimal_mark]))


def interpret(texts: Sequence[str], plain: Floats, decimal_mark: str | None = None) -> list[float]:
    """The values of the texts that are no plain numbers, judged by the company that they keep.

    Raises a ValueError with the position of a text, and what is wrong with it.

    >>> interpret(["1,234", "2,5", "NA"], plain=np.array([7.0]))
    [1.234, 2.5, nan]
    >>> interpret(["1,234", "1,234,567"], plain=np.array([7.0]))
    [1234.0, 1234567.0]
    """
    values, shown, doubtful = [], set(), []
    for at, text in enumerate(texts):
        point, comma = _reading(text, "."), _reading(text, ",")
        if point is None and comma is None:
            if text.casefold() not in MISSING:
                raise ValueError(
                    at, "is not a number. Correct it, or leave the cell empty for a missing value"
                )
        elif point is None or comma is None:
            shown.add("," if point is None else ".")
        elif point != comma:
            doubtful.append(at)
        values.append(np.nan if point is None and comma is None else point or comma or 0.0)
    if doubtful:
        mark = decimal_mark or _decimal_mark([texts[at] for at in doubtful], shown, plain)
        if mark is None:
            raise ValueError(
                doubtful[0],
                "could hold a decimal mark or a thousands separator, and the other numbers do not "
                "tell which. Save the numbers without thousands separators, or with other than "
                "three decimals",
            )
        for at in doubtful:
            values[at] = _reading(texts[at], mark) or 0.0
    return values


def _decimal_mark(doubtful: list[str], shown: set[str], plain: Floats) -> str | None:
    """Which of point and comma is the decimal mark, for texts such as 1,234 and 1.234."""
    if (plain > np.floor(plain)).any():
        shown = shown | {"."}
    if shown:
        return shown.pop() if len(shown) == 1 else None
    plain = plain[np.isfinite(plain) & (plain != 0)]
    marks = {"," if "," in text else "." for text in doubtful}
    if len(marks) > 1:
        return None
    # A file that writes 1234 does not group thousands; one that writes 12.000 throughout has
    # fixed decimals.
    if (plain >= 1000).any() or (marks == {"."} and not len(plain)):
        return marks.pop()
    are_counts = len(plain) > len(doubtful) and np.median(plain) < _USUAL_COUNT
    return "." if are_counts and marks == {","} else None


def readings(text: str) -> list[float]:
    """What a text may stand for, other than zero, with a decimal point or with a decimal comma."""
    return list(filter(None, (_reading(text, mark) for mark in _PATTERNS)))
