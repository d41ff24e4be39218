"""What the commands that show scores share: their options, and an INPUT of either kind."""

from __future__ import annotations

from typing import Any

import click

from baitprey.cli.inputs import Command, StudyInput, study_input
from baitprey.cli.options import method_options
from baitprey.cli.process import say
from baitprey.model import Study, Table
from baitprey.runtime import BaitpreyError
from baitprey.scores.methods import METHODS
from baitprey.scores.results import load
from baitprey.scores.scoring import Scoring

CUTOFFS = ("score", "threshold")


def hit_options(command: Command) -> Command:
    """Add ``--method``, ``--score`` and ``--threshold``."""
    names = ", ".join(method.name for method in METHODS.values() if method.kind == "bait-prey")
    options = (
        click.option(
            "-m",
            "--method",
            metavar="NAME",
            help=f"How to score a study: {names}. Each takes the options that it has in "
            "baitprey score. [default: partners]",
        ),
        click.option(
            "--score",
            metavar="COLUMN",
            help="The column that decides what a hit is; one of your own as NAME:high or NAME:low. "
            "[default: the method's]",
        ),
        click.option(
            "--threshold",
            type=float,
            help="The cutoff on that column. [default: the usual one, such as 0.01 for BFDR]",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def scored_input(command: Command) -> Command:
    """Add what a hit is, INPUT, and the methods' options, which the help leaves out."""
    return hit_options(study_input(method_options("bait-prey", hidden=True)(command)))


def read_study(source: StudyInput) -> Study:
    if source.is_results():
        raise BaitpreyError(
            f"{source.path} holds scores, but this needs the runs that they came from. Give the "
            "table of proteins × runs, or the folder with inter.dat, prey.dat and bait.dat."
        )
    return source.read()


def read_scores(
    source: StudyInput, method: str | None, options: dict[str, Any], needs_runs: bool = False
) -> tuple[Table, Study | None]:
    """INPUT's scores, and the study that they were computed from if it is one."""
    if needs_runs or not source.is_results():
        study = read_study(source)
        table = Scoring.of(study, method, **options).table(study)
        say(*table.notes)
        return table, study
    if method is not None or options:
        flag = "method" if method is not None else next(iter(options)).replace("_", "-")
        raise BaitpreyError(
            f"{source.path} is scored already, so --{flag} does not apply. "
            "--score chooses among its columns."
        )
    return load(source.path), None
