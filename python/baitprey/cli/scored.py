"""What the commands that show scores share: their options, and an INPUT of either kind."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from baitprey.cli import say
from baitprey.cli.inputs import Command, StudyInput
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError
from baitprey.scores.methods import METHODS

BAIT_PREY = [method for method in METHODS.values() if method.kind == "bait-prey"]


def output_option(help_: str, default: str | None = None) -> Callable[[Command], Command]:
    given: dict[str, Any] = (
        {"default": default, "show_default": True} if default else {"required": True}
    )
    return click.option("-o", "--output", type=Path, metavar="FILE", help=help_, **given)


def hit_options(command: Command) -> Command:
    """Add ``--method``, ``--score`` and ``--threshold``."""
    names = ", ".join(method.name for method in BAIT_PREY)
    options = (
        click.option(
            "-m",
            "--method",
            metavar="NAME",
            help=f"How to score a study: {names}. [default: saintexpress, if there are controls]",
        ),
        click.option(
            "--score",
            metavar="COLUMN",
            help="The column that decides what a hit is. [default: the method's, such as BFDR]",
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


def read_study(source: StudyInput) -> Study:
    if source.is_results():
        raise BaitpreyError(
            f"{source.path} holds scores, but this needs the runs that they came from. Give the "
            "table of proteins × runs, or the folder with inter.dat, prey.dat and bait.dat."
        )
    return source.read()


def read_scores(source: StudyInput, method: str | None) -> Table:
    """INPUT's scores, computed if it is a study."""
    from baitprey.analysis.scoring import Scoring
    from baitprey.io import read_results

    if not source.is_results():
        study = source.read()
        table = Scoring.of(study, method).table(study)
        say(*table.notes)
        return table
    if method is not None:
        raise BaitpreyError(
            f"{source.path} is scored already, so --method does not apply. "
            "--score chooses among its columns."
        )
    return read_results(source.path)
