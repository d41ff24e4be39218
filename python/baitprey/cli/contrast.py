"""``baitprey contrast``: what changes between conditions, or between two baits."""

from pathlib import Path
from typing import Any

import click

from baitprey.cli.inputs import StudyInput, study_input
from baitprey.cli.options import Sectioned, flags, table_option
from baitprey.cli.process import say
from baitprey.io import write
from baitprey.scores.contrasts.contrast import contrast
from baitprey.scores.options import options_of


@click.command(cls=Sectioned)
@study_input
@click.argument("sides", nargs=-1, metavar="[A B]")
@table_option("baitprey-contrast.tsv")
@flags(options_of(contrast), ("a", "b"))
def command(
    source: StudyInput, sides: tuple[str, ...], output: Path, choices: dict[str, Any]
) -> None:
    """Test what changes between conditions, or between two baits.

    Fold changes are A over B. With neither, each condition is compared with the design's first.
    """
    if len(sides) > 2:
        raise click.UsageError("Name two conditions or none. Put a name with a space in quotes.")
    table = contrast.table(source.read_runs(), *sides, **choices)
    write(table, output)
    where = "the screen" if str(output) == "-" else output
    changed = table.numbers("IsChanged").sum()
    say(
        *table.notes,
        f"Found {changed:,} changed partners.",
        f"Wrote {len(table):,} rows to {where}.",
    )
