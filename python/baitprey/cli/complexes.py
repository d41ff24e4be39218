"""``baitprey complexes``: from a study or a pair table to complexes."""

from pathlib import Path
from typing import Any

import click

from baitprey.analysis.complexes import complexes
from baitprey.cli.inputs import StudyInput, study_input
from baitprey.cli.options import Sectioned, flags, table_option
from baitprey.cli.score import write_scores
from baitprey.scores.options import options_of


@click.command(cls=Sectioned)
@study_input
@table_option("baitprey-complexes.tsv")
@flags(options_of(complexes))
def command(source: StudyInput, output: Path, choices: dict[str, Any]) -> None:
    """Group proteins into complexes, with a confidence for each member.

    INPUT is a study, or a table of pair scores that `baitprey score` wrote.
    """
    evidence = source.path if source.is_results() else source.read()
    write_scores(complexes.table(evidence, **choices), output)
