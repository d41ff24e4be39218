"""The INPUT argument and the reading options that all commands share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from baitprey.cli.process import say
from baitprey.io.layouts.quantity import QUANTITIES
from baitprey.io.reading import read, read_beside
from baitprey.io.text import open_sheet
from baitprey.model import Study, Table
from baitprey.runtime import BaitpreyError

Command = Callable[..., Any]

_FILE = click.Path(path_type=Path)


def _named_columns(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write ROLE=NAME, as in --column prey=Accession")
    return {role.strip().lower(): name for role, _, name in (pair.partition("=") for pair in pairs)}


# By the keyword of `baitprey.read` that each one sets.
OPTIONS = {
    "design": click.option(
        "--design", type=_FILE, help="Design sheet with the columns run, bait and type (T or C)."
    ),
    "quantity": click.option(
        "--quantity",
        type=click.Choice(QUANTITIES, case_sensitive=False),
        help="What to read; log2 declares logarithms. [default: counts with their intensities]",
    ),
    "controls": click.option(
        "--controls",
        type=_FILE,
        multiple=True,
        help="Add outside controls, such as a CRAPome matrix. Repeatable.",
    ),
    "control_baits": click.option(
        "--control-bait",
        "control_baits",
        metavar="NAME",
        multiple=True,
        help="Take this bait's runs as controls. Repeatable.",
    ),
    "skip_unlisted": click.option(
        "--skip-unlisted", is_flag=True, help="Leave out the runs that the design sheet lacks."
    ),
    "keep_contaminants": click.option(
        "--keep-contaminants", is_flag=True, help="Keep the proteins marked as contaminants."
    ),
    "keep_decoys": click.option(
        "--keep-decoys", is_flag=True, help="Keep decoys, and matches only by site."
    ),
    "columns": click.option(
        "--column",
        "columns",
        metavar="ROLE=NAME",
        multiple=True,
        callback=_named_columns,
        help="Name the column for run, bait, type, replicate, condition, batch, prey, gene, "
        "length, description or value.",
    ),
    "sheet": click.option(
        "--sheet", metavar="NAME", help="Sheet of an Excel file. [default: the first with proteins]"
    ),
}
INPUT = click.argument("path", metavar="INPUT", type=_FILE)


@dataclass(frozen=True)
class StudyInput:
    path: Path
    options: dict[str, Any]

    def read_beside(self, path: Path) -> Study:
        """Another study, with those of the options that apply to it."""
        study = read_beside(path, **self.options)
        say(*study.reading_notes)
        return study

    def read(self) -> Study:
        """Read the study, and tell the user what was read."""
        study = read(self.path, **self.options)
        say(repr(study), *study.notes)
        return study

    def read_runs(self) -> Study:
        """The same, for a command that could be mistaken for one that takes scores."""
        if self.is_results():
            raise BaitpreyError(
                f"{self.path} holds scores, but this needs the runs that they came from. Give the "
                "table of proteins × runs, or the folder with inter.dat, prey.dat and bait.dat."
            )
        return self.read()

    def read_scores(
        self, method: str | None, options: dict[str, Any], needs_runs: bool = False
    ) -> tuple[Table, Study | None]:
        """INPUT's scores, and the study that they were computed from if it is one."""
        from baitprey.scores.results import load
        from baitprey.scores.scoring import Scoring

        if needs_runs or not self.is_results():
            study = self.read_runs()
            table = Scoring.of(study, method, **options).table(study)
            say(*table.notes)
            return table, study
        if method is not None or options:
            flag = "method" if method is not None else next(iter(options)).replace("_", "-")
            raise BaitpreyError(
                f"{self.path} is scored already, so --{flag} does not apply. "
                "--score chooses among its columns."
            )
        return load(self.path), None

    def is_results(self) -> bool:
        """Whether INPUT is a table of scores, not a study."""
        from baitprey.io.layouts.recognition import is_results

        if not self.path.is_file() or self.path.suffix.lower() == ".h5ad":
            return False
        return is_results(open_sheet(self.path, tab=self.options["sheet"]))


def study_input(command: Command) -> Command:
    """Add INPUT and the reading options to a command, which gets them as one ``source``."""

    @functools.wraps(command)
    def with_source(*arguments: Any, path: Path, **options: Any) -> Any:
        source = StudyInput(path, {name: options.pop(name) for name in OPTIONS})
        return command(*arguments, source=source, **options)

    for option in reversed((INPUT, *OPTIONS.values())):
        option(with_source)
    return with_source
