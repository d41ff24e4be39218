"""``baitprey design``: drafts a design sheet."""

from pathlib import Path
from typing import Any

import click

from baitprey.cli.inputs import INPUT, OPTIONS
from baitprey.cli.process import say
from baitprey.io import check_output, write
from baitprey.io.drafting import draft
from baitprey.io.output.files import is_stream
from baitprey.io.text import as_path
from baitprey.runtime import BaitpreyError, counted


@click.command()
@INPUT
@click.option(
    "-o",
    "--output",
    default="-",
    metavar="FILE",
    help="The sheet to write. [default: standard output]",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@OPTIONS["control_baits"]
@OPTIONS["quantity"]
@OPTIONS["columns"]
@OPTIONS["sheet"]
def command(path: Path, output: str, force: bool, **options: Any) -> None:
    """Draft a design sheet to fill in.

    INPUT is a table of measurements, FragPipe's experiment annotation or manifest, or an SDRF.
    """
    check_output(output)
    if as_path(output).is_file() and not is_stream(output) and not force:
        raise BaitpreyError(f"{output} exists, and may hold your edits. Replace it with --force.")
    table = draft(path, **options).table
    write(table, output)
    say(f"Drafted a design for {counted(len(table), 'run')}.", *table.notes)
