"""Writes measured figures into the docs, so that none is copied by hand."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def publish(name, rows, page="methods/evidence.md"):
    """Print a table, and put it in place of the one below `<!-- name -->` on the page.

    Rows are dictionaries with the same keys, which head the columns.
    """
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    table = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
    print(table, flush=True)
    path, marker = DOCS / page, f"<!-- {name} -->\n"
    old = path.read_text(encoding="utf-8")
    new, found = re.subn(rf"{re.escape(marker)}(\|.*\n)*", lambda _: marker + table, old)
    if found != 1:
        raise LookupError(f"{path} must have the line {marker.strip()} once.")
    path.write_text(new, encoding="utf-8", newline="")
