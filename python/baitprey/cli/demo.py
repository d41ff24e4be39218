"""``baitprey demo``: the whole way from a simulated study to its report."""

from __future__ import annotations

from pathlib import Path

import click

import baitprey
from baitprey.cli import say
from baitprey.cli.score import write_scores
from baitprey.io import read, write
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError
from baitprey.scores.methods import METHODS
from baitprey.simulation import planted_complexes, simulate

MARK = "README.txt"
HEADING = "A simulated study. `baitprey demo` overwrites these files when it is run again."
FILES = {
    "inter.dat": "the counts, as SAINTexpress reads them",
    "prey.dat": "the proteins",
    "bait.dat": "the runs",
    "complexes.tsv": "the complexes that were planted",
    "saintexpress.tsv": "bait-prey scores",
    "pairs.tsv": "the best protein pairs, by sampled PE",
    "report.html": "the report",
}


@click.command()
@click.argument("folder", type=Path, default="baitprey-demo")
def command(folder: Path) -> None:
    """Simulate a study, score it, and write the results and the report to FOLDER."""
    _claim(folder)
    simulated = simulate(seed=0)
    simulated.write_saint(folder)
    planted = planted_complexes(simulated)
    write(Table({"complex": planted.group, "gene": planted.member}), folder / "complexes.tsv")
    study = read(folder)
    say(f"Simulated {len(planted.group.names)} complexes in {folder}. {study}.")
    write_scores(METHODS["saintexpress"].start(study), folder / "saintexpress.tsv")
    write_scores(METHODS["pe"].start(study, top=2500), folder / "pairs.tsv")
    try:
        baitprey.report(study, folder / "report.html")
    except BaitpreyError as error:
        if not isinstance(error.__cause__, ModuleNotFoundError):
            raise
        say(f"Wrote no report. {error}")
    else:
        say(f"Open {folder / 'report.html'} in a browser.")


def _claim(folder: Path) -> None:
    """The demo's files are named as a real study's are, and must never replace those."""
    mark = folder / MARK
    is_ours = mark.is_file() and mark.read_bytes().startswith(HEADING.encode())
    if not is_ours and (taken := [name for name in (MARK, *FILES) if (folder / name).exists()]):
        raise BaitpreyError(f"{folder} already holds {taken[0]}. Give the demo another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    mark.write_text("\n".join([HEADING, "", *(f"{n:18}{what}" for n, what in FILES.items()), ""]))
