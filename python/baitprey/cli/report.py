"""``baitprey report``: from a study to a page or a workbook."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from baitprey.analysis.checks.mock_baits import MOCKS
from baitprey.cli.inputs import StudyInput, study_input
from baitprey.cli.options import Sectioned, method_options
from baitprey.cli.process import say
from baitprey.cli.scored import hit_options, read_study
from baitprey.reporting.analysis import analyse, check_ready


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
@click.option("--figures", type=Path, metavar="FOLDER", help="Also write each picture as SVG.")
@study_input
@click.option(
    "--contrast",
    nargs=2,
    metavar="A B",
    help="Compare A with B. [default: each condition with the first]",
)
@click.option(
    "--by",
    type=click.Choice(["condition", "bait"]),
    default="condition",
    help="What A and B are. [default: condition]",
)
@click.option(
    "--min-fold", type=float, metavar="F", help="The least fold change of a hit or a change."
)
@click.option(
    "--sets",
    type=Path,
    metavar="FILE",
    multiple=True,
    help="Gene sets (GMT, GAF, complexes) to test the hits for. Repeatable.",
)
@click.option(
    "--known",
    type=Path,
    metavar="FILE",
    multiple=True,
    help="Known interactions or complexes, to mark the hits. Repeatable.",
)
@click.option(
    "--label",
    "labels",
    metavar="GENE",
    multiple=True,
    help="Mark and name this prey in the volcanoes. Repeatable.",
)
@click.option("--title", metavar="TEXT", help="The page's heading.")
@click.option("--mocks", default=MOCKS, show_default=True, help="Mock baits to score; 0 for none.")
@hit_options
@method_options("bait-prey")
def command(
    source: StudyInput,
    paths: tuple[Path, ...],
    figures: Path | None,
    title: str | None,
    min_fold: float | None,
    labels: tuple[str, ...],
    options: dict[str, Any],
    **choices: Any,
) -> None:
    """Write a report on a study's quality, hits and changes.

    INPUT is a table of proteins × runs, or a folder with inter.dat, prey.dat and bait.dat.
    The report is one page that works offline, or a workbook for a supplement.
    """
    check_ready(paths, figures)
    # SAINT's --no-min-fold is among the options, under the same name.
    analysis = analyse(read_study(source), **choices, **options).at(min_fold=min_fold)
    say(*(f"Found {line}." for line in analysis.contents.summary))
    analysis.write(paths, title=title, labels=labels, figures=figures)
    say(*(f"{one.level.capitalize()}: {one}" for one in analysis.findings if one.is_doubt))
    for path in filter(None, (*paths, figures)):
        say(f"Wrote {path}." + " Open it in a browser." * (path.suffix.lower() == ".html"))
