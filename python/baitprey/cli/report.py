"""``baitprey report``: from a study to a page or a workbook."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from baitprey.cli.inputs import StudyInput
from baitprey.cli.options import USUAL, Sectioned, flags, scored_input
from baitprey.cli.process import say
from baitprey.reporting.analysis import Analysis, analyse, check_ready
from baitprey.scores.options import options_of

FLAGS: dict[str, Any] = USUAL | {
    "figures": {"type": Path, "metavar": "FOLDER"},
    "labels": {"flag": "label", "metavar": "GENE", "multiple": True},
    "contrast": {"nargs": 2, "metavar": "A B"},
    "by": {"type": click.Choice(["condition", "bait"])},
}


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
@flags(options_of(Analysis.write), ["path"], "output", **FLAGS)
@flags(options_of(analyse), ("design", "method", "seed", "threads"), **FLAGS)
@partial(scored_input, hidden=False)
def command(
    source: StudyInput,
    paths: tuple[Path, ...],
    method: str | None,
    options: dict[str, Any],
    choices: dict[str, Any],
    output: dict[str, Any],
) -> None:
    """Write a report on a study's quality, hits and changes.

    INPUT is a table of proteins × runs, or a folder with inter.dat, prey.dat and bait.dat.
    The report is one page that works offline, or a workbook for a supplement.
    """
    check_ready(paths, figures := output.get("figures"))
    # SAINT's --no-min-fold is among the options, under the same name.
    study, min_fold = source.read_runs(), choices.pop("min_fold", None)
    analysis = analyse(study, method=method, **choices, **options).at(min_fold=min_fold)
    say(*(f"Found {line}." for line in analysis.summary))
    analysis.write(paths, **output)
    say(*(f"{one.level.capitalize()}: {one}" for one in analysis.findings if one.is_doubt))
    for path in filter(None, (*paths, figures)):
        say(f"Wrote {path}." + " Open it in a browser." * (path.suffix.lower() == ".html"))
