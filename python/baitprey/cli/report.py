"""``baitprey report``: from a study to a page or a workbook."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from baitprey.analysis.checks.mock_baits import MOCKS
from baitprey.cli import say
from baitprey.cli.inputs import StudyInput, study_input
from baitprey.cli.options import Sectioned, method_options
from baitprey.cli.scored import hit_options, read_study
from baitprey.reporting import check_ready, report


@click.command(cls=Sectioned)
@click.option(
    "-o",
    "--output",
    "paths",
    type=Path,
    metavar="FILE",
    multiple=True,
    default=["report.html"],
    show_default=True,
    help="A page (.html) or a workbook (.xlsx). Give it twice for both.",
)
@study_input
@click.option(
    "--sets",
    type=Path,
    metavar="FILE",
    help="Gene sets (GMT, GAF, complexes) to test the hits for.",
)
@click.option(
    "--known", type=Path, metavar="FILE", help="Known interactions or complexes, to mark the hits."
)
@click.option("--title", metavar="TEXT", help="The page's heading.")
@click.option("--mocks", default=MOCKS, show_default=True, help="Mock baits to score; 0 for none.")
@hit_options
@method_options("bait-prey")
def command(
    source: StudyInput, paths: tuple[Path, ...], options: dict[str, Any], **choices: Any
) -> None:
    """Write a report on a study's quality, hits and changes.

    INPUT is a table of proteins × runs, or a folder with inter.dat, prey.dat and bait.dat.
    The report is one page that works offline, or a workbook for a supplement.
    """
    check_ready(paths)
    report(read_study(source), paths, **choices, **options)
    for path in paths:
        say(f"Wrote {path}." + " Open it in a browser." * (path.suffix.lower() != ".xlsx"))
