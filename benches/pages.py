"""Writes measured figures into the docs, so that none is copied by hand, and checks them."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
EVIDENCE = "methods/evidence.md"
NUMBER = re.compile(r"(?<![\w.])(\d+(?:,\d{3})*(?:\.\d+)?)")
# Processors round differently, which can move a protein across a cutoff.
TOLERANCE = 0.02


def publish(name, rows, page=EVIDENCE):
    """Print a table, and put it in place of the one below `<!-- name -->` on the page.

    Rows are dictionaries with the same keys, which head the columns.
    """
    table = _markdown(rows)
    print(table, flush=True)
    before, _, after = _around(name, page)
    (DOCS / page).write_text(before + table + after, encoding="utf-8", newline="")


def is_published(name, rows, page=EVIDENCE):
    """Whether the page has this table, within the tolerance. If not, print both."""
    table, old = _markdown(rows), _around(name, page)[1]
    if not (is_same := agree(old, table)):
        print(f"{page} has as {name}:\n{old}but it measures:\n{table}", flush=True)
    return is_same


def agree(old, new):
    """The same words, and numbers that differ by 1 in the last digit or the tolerance at most."""

    def is_close(*numbers):
        a, b = (int(re.sub(r"\D", "", number)) for number in numbers)
        decimals = {len(number.partition(".")[2]) for number in numbers}
        return len(decimals) == 1 and abs(a - b) <= max(1, TOLERANCE * a)

    old, new = NUMBER.split(old), NUMBER.split(new)
    return old[::2] == new[::2] and all(map(is_close, old[1::2], new[1::2]))


def formatted(table, formats):
    """The rows of a DataFrame, its index first. `formats` has a format for each column to show."""
    cells = {
        column: table[column].map(form.format, na_action="ignore").fillna("–")
        for column, form in formats.items()
    }
    return table[[]].assign(**cells).reset_index().to_dict("records")


def _markdown(rows):
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _around(name, page):
    """The page's text before the table, the table, and the text after it."""
    marker, text = f"<!-- {name} -->\n", (DOCS / page).read_text(encoding="utf-8")
    if text.count(marker) != 1:
        raise LookupError(f"{page} must have the line {marker.strip()} once.")
    before, _, rest = text.partition(marker)
    table = re.match(r"(\|.*\n)*", rest)[0]
    return before + marker, table, rest[len(table) :]
