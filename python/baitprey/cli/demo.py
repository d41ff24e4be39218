"""``baitprey demo``: two simulated studies, their scores and a report."""

from pathlib import Path

import click

import baitprey
from baitprey.cli.process import say
from baitprey.io import read, write
from baitprey.io.output.saint import write_saint
from baitprey.model import Table
from baitprey.runtime import BaitpreyError
from baitprey.scores.methods import METHODS
from baitprey.scores.scoring import Scoring
from baitprey.simulation import planted_complexes, simulate, write_example

MARK = "README.txt"
HEADING = "A simulated study. `baitprey demo` overwrites these files when it is run again."
FILES = {
    "proteinGroups.txt": "four baits with and without a drug, as MaxQuant writes intensities",
    "design.tsv": "its design sheet",
    "changes.tsv": "the changes that were planted in it",
    "report.html": "its report",
    "inter.dat": "a screen of 24 baits, as SAINTexpress reads counts",
    "prey.dat": "its proteins",
    "bait.dat": "its runs",
    "scores.tsv": "its bait-prey scores",
    "saintexpress.tsv": "those of SAINTexpress alone",
    "pairs.tsv": "its best protein pairs, by sampled PE",
    "complexes.tsv": "the complexes that were planted in both",
}


@click.command()
@click.argument("folder", type=Path, default="baitprey-demo")
def command(folder: Path) -> None:
    """Simulate two studies, and write them, their scores and a report to FOLDER."""
    _claim(folder)
    _write_screen(folder)
    write_example(folder)
    say(f"Simulated two studies in {folder}. {MARK} there lists the files.")
    study = read(folder / "proteinGroups.txt", folder / "design.tsv")
    try:
        baitprey.report(study, folder / "report.html", sets=folder / "complexes.tsv")
    except BaitpreyError as error:
        if not isinstance(error.__cause__, ModuleNotFoundError):
            raise
        say(f"Wrote no report. {error}")
    else:
        say(f"Open {folder / 'report.html'} in a browser.")


def _write_screen(folder: Path) -> None:
    simulated = simulate(seed=0)
    write_saint(simulated, folder)
    planted = planted_complexes(simulated)
    write(Table({"complex": planted.group, "gene": planted.member}), folder / "complexes.tsv")
    study = read(folder)
    write(Scoring.of(study, None).table(study), folder / "scores.tsv")
    write(METHODS["saintexpress"].table(study), folder / "saintexpress.tsv")
    write(METHODS["pe"].table(study, top=2500), folder / "pairs.tsv")


def _claim(folder: Path) -> None:
    """The demo's files are named as a real study's are, and must never replace those."""
    mark = folder / MARK
    lines = mark.read_text("utf-8", "replace").splitlines() if mark.is_file() else []
    # An earlier demo vouches only for the files that it lists.
    ours = {MARK, *(line.partition(" ")[0] for line in lines)} if lines[:1] == [HEADING] else set()
    if taken := [name for name in (MARK, *FILES) if name not in ours and (folder / name).exists()]:
        raise BaitpreyError(f"{folder} already holds {taken[0]}. Give the demo another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    mark.write_text("\n".join([HEADING, "", *(f"{n:19}{what}" for n, what in FILES.items()), ""]))
