"""``baitprey sets``: which known sets of genes are over-represented among the hits."""

from pathlib import Path
from typing import Any

import click

from baitprey.analysis.gene_sets import gene_sets
from baitprey.cli.inputs import StudyInput, study_input
from baitprey.cli.options import Sectioned, flags, table_option
from baitprey.cli.score import write_scores
from baitprey.scores.options import options_of


@click.command(cls=Sectioned)
@study_input
@click.option("--sets", type=Path, metavar="FILE", required=True, help="GMT, GAF or complexes.")
@click.option(
    "--hits",
    type=Path,
    metavar="FILE",
    help="Scores or a contrast of INPUT. [default: its partners]",
)
@click.option("--genes", metavar="NAMES", help="Test these genes, joined by commas, instead.")
@table_option("baitprey-sets.tsv")
@flags(options_of(gene_sets), ("sets", "study"))
def command(
    source: StudyInput,
    sets: Path,
    hits: Path | None,
    genes: str | None,
    output: Path,
    choices: dict[str, Any],
) -> None:
    """Find the sets of genes that are over-represented among each bait's hits.

    INPUT is a study, or a whole table that `baitprey score` or `baitprey contrast` wrote. Its
    proteins are the background.
    """
    if hits and genes:
        raise click.UsageError("Give --hits or --genes, not both.")
    chosen = genes.replace(",", " ").split() if genes else hits
    study = source.read_runs() if chosen or not source.is_results() else None
    table = gene_sets.table(chosen or study or source.path, sets, study=study, **choices)
    write_scores(table, output)
