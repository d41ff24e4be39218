"""Finds what separates the cells of a text table."""

from __future__ import annotations

import io
import re
from collections import Counter
from itertools import islice

from baitprey import _core

MOST_COMMENTS = 10_000

_TWO_WORDS_AND_A_FLAG = re.compile(rb"([ \t]*([^\s,;]+[ \t]+){2}[TCtc][ \t]*\n)+")
_THREE_WORDS_AND_A_NUMBER = re.compile(rb"([ \t]*([^\s,;]+[ \t]+){3}\d[\d.]*[ \t]*\n)+")


def find_separator(text: bytes, least: int) -> str:
    """The separator that gives most rows enough cells: tab, else semicolon or comma, else space."""
    lines = (line for line in islice(io.BytesIO(text), MOST_COMMENTS) if line.strip(b"\t ,;\n"))
    data = islice((line for line in lines if not _is_comment(line)), 40)
    sample = b"".join(line[: 1 << 14].rstrip(b"\n") + b"\n" for line in data) or text[: 1 << 14]
    if _is_typed_by_hand(sample, least):
        return " "

    def fit(separator: str, least: int) -> tuple[float, int]:
        rows = [row[2] for row in _core.first_rows(sample, ord(separator), separator != "\t", 40)]
        widths = Counter(len(cells) for cells in rows if len(cells) >= least and any(cells[1:]))
        if 2 * widths.total() < len(rows) or not rows:
            return 0, 0
        width, count = widths.most_common(1)[0]
        return count / len(rows), width

    for needed in (least, 2):
        for candidates in ("\t", ";,", " "):
            fits = {separator: fit(separator, needed) for separator in candidates}
            best = max(fits, key=fits.__getitem__)
            if fits[best][0]:
                return best
    return "\t"


def _is_comment(line: bytes) -> bool:
    rows = [] if line[:1].isalnum() else _core.first_rows(line[: 1 << 14], ord("\t"), False, 1)
    return any(is_comment for *_, is_comment in rows)


def _is_typed_by_hand(sample: bytes, least: int) -> bool:
    """Lists without a header get lined up in editors, with any mix of tabs and spaces."""
    words = _THREE_WORDS_AND_A_NUMBER if least == 4 else _TWO_WORDS_AND_A_FLAG
    if not (b" " in sample or b"\t\t" in sample) or not words.fullmatch(sample):
        return False
    return any(
        line.split() != [cell.strip() for cell in line.strip().split(b"\t")]
        for line in sample.splitlines()
    )
