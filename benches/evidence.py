"""Rewrites the tables of docs/methods/evidence.md, or checks that they are still true.

DATA is the folder of the public data, with truth/, studies/, gavin/ and gold/.
"""

import argparse
import sys
import warnings
from pathlib import Path

import accuracy
import baitprey as bp
import changes
import small
import yardstick
from pages import is_published, publish

# Each yields its tables, as the arguments of `publish`.
PARTS = {
    "small": small.tables,
    "partners": yardstick.tables,
    "changes": changes.tables,
    "pairs": accuracy.tables,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    given = parser.parse_args()
    warnings.simplefilter("ignore", bp.BaitpreyWarning)
    tables = (table for part in given.only for table in PARTS[part](given.data))
    if not given.check:
        for table in tables:
            publish(*table)
    elif stale := [table[0] for table in tables if not is_published(*table)]:
        sys.exit(f"No longer true: {', '.join(stale)}. Rerun without --check, and reread the page.")


if __name__ == "__main__":
    main()
