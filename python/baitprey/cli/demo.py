"""``baitprey demo``: two simulated studies, their scores and a report."""

from __future__ import annotations

from pathlib import Path

import click
import numpy as np

import baitprey
from baitprey.cli import say
from baitprey.io import read, write
from baitprey.model.arrays import Labels
from baitprey.model.study import Study
from baitprey.model.table import Table
from baitprey.runtime.errors import BaitpreyError
from baitprey.scores.methods import METHODS
from baitprey.scores.scoring import Scoring
from baitprey.simulation import planted_changes, planted_complexes, simulate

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
# What MaxQuant lists beside the sample's proteins: the column that marks each, and its ids' tag.
STRAYS = {"Reverse": "REV__", "Potential contaminant": "CON__"}
STRAYS_OF_A_KIND = 4


@click.command()
@click.argument("folder", type=Path, default="baitprey-demo")
def command(folder: Path) -> None:
    """Simulate two studies, and write them, their scores and a report to FOLDER."""
    _claim(folder)
    _write_screen(folder)
    _write_experiment(folder)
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
    simulated.write_saint(folder)
    planted = planted_complexes(simulated)
    write(Table({"complex": planted.group, "gene": planted.member}), folder / "complexes.tsv")
    study = read(folder)
    write(Scoring.of(study, None).table(study), folder / "scores.tsv")
    write(METHODS["saintexpress"].table(study), folder / "saintexpress.tsv")
    write(METHODS["pe"].table(study, top=2500), folder / "pairs.tsv")


def _write_experiment(folder: Path) -> None:
    # The screen's seed gives the screen's first complexes.
    study = simulate(
        seed=0,
        baits=4,
        replicates=4,
        controls=8,
        proteins=2000,
        quantity="intensities",
        conditions=["DMSO", "drug"],
    )
    runs = study.runs
    names = [f"20260114_QE{at + 4101}_{name}" for at, name in enumerate(runs.names)]
    design = {
        "run": Labels.of(names),
        "bait": Labels.of(runs.baits),
        "type": Labels.of("C" if is_control else "T" for is_control in runs.is_control),
        "condition": Labels.of(runs.conditions),
    }
    write(Table(design), folder / "design.tsv")
    write(_protein_groups(study, names), folder / "proteinGroups.txt")
    write(planted_changes.table(study), folder / "changes.tsv")


def _protein_groups(study: Study, runs: list[str]) -> Table:
    """The proteins that were seen, as MaxQuant lists them. The last few become its strays."""
    values = study.to_dense().astype(int)
    seen = values.any(axis=0)
    proteins = study.proteins[seen]
    kinds = np.repeat(list(STRAYS), STRAYS_OF_A_KIND).tolist()
    kinds = [""] * (len(proteins) - len(kinds)) + kinds
    ids = Labels.of(
        STRAYS.get(kind, "") + id_ for kind, id_ in zip(kinds, proteins.ids, strict=True)
    )
    columns = {
        "Protein IDs": ids,
        "Majority protein IDs": ids,
        "Protein names": Labels.of(map(_description, proteins.genes)),
        "Gene names": Labels.of(proteins.genes.tolist()),
        "Sequence length": proteins.lengths.astype(int),
        "Intensity": values.sum(axis=0)[seen],
        **{f"Intensity {run}": row[seen] for run, row in zip(runs, values, strict=True)},
        **{mark: Labels.of("+" * (kind == mark) for kind in kinds) for mark in STRAYS},
    }
    return Table(columns)


def _description(gene: str) -> str:
    if gene.startswith("CX"):
        return f"Complex {gene[2:-1]} subunit {gene[-1]}"
    return f"Background protein {gene[2:]}"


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
