"""Times baitprey beside the programs that it replaces. Each comparison needs its peer's option."""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import baitprey as bp
import numpy as np
import scipy_baseline as baseline
from baitprey import _core
from shapes import SHAPES
from timing import duration, execute, header, installed, row, seconds

TRIPLE = ["inter.dat", "prey.dat", "bait.dat"]
SAMPLED = "pe", "sai", "hart"
LEVELS = _core.vector_levels()[:2]
TOP = 25_000


def saintexpress(release, studies):
    header("Study, whole process", "baitprey", "SAINTexpress 3.6", "Ratio", name="saintexpress")
    for folder in studies:
        name = "SAINTexpress-" + ("spc" if bp.read(folder).quantity == "counts" else "int")
        options = folder / "options.txt"
        flags = options.read_text().split() if options.exists() else []
        for prior in ([], ["prior.txt"])[: 1 + (folder / "prior.txt").exists()]:
            with tempfile.TemporaryDirectory() as scratch:
                for file in TRIPLE + prior:
                    shutil.copy(folder / file, scratch)
                ours, theirs = (
                    seconds(partial(execute, program, *flags, *TRIPLE, *prior, cwd=scratch), 9)
                    for program in (installed(name), release / name)
                )
            label = folder.name + " with its prior" * len(prior)
            row(label, duration(ours), duration(theirs), f"{theirs / ours:.1f}×")


PAIR_SCORE = """
import ast, sys
import baitprey as bp
from baitprey import _core
from timing import seconds
folder, name, level, options = ast.literal_eval(sys.argv[1])
study, score = bp.read(folder), getattr(bp, name)
_core.use_vector_level(level)
# A copy of the study has to be put in order again, as on a first call.
print(seconds(lambda: score(study.with_cells(study.cells), **options), 9))
"""


def pair_seconds(folder, name, level=LEVELS[0], python=None, **options):
    """From a Study to the sorted DataFrame, here or in another Python's installation."""
    case = repr((str(Path(folder).resolve()), name, level, options))
    words = [python, "-E"] if python else [sys.executable]
    printed = subprocess.check_output([*words, "-c", PAIR_SCORE, case], cwd=Path(__file__).parent)
    return float(printed)


def beside_scipy(folder):
    _, counts, baits = baseline.load(folder)
    titles = "All pairs", "`top=25000`", "`top=25000`, one thread"
    header("120 trials", "Instructions", "SciPy", *titles, name="scipy")
    for name in SAMPLED:
        theirs = seconds(partial(baseline.score, name, counts, baits))
        for level in LEVELS:
            cases = {}, {"top": TOP}, {"top": TOP, "threads": 1}
            times = [pair_seconds(folder, name, level, **options) for options in cases]
            ratios = (f"{duration(ours)}, {theirs / ours:.0f}×" for ours in times)
            row(name, level, duration(theirs), *ratios)


def by_trials(folder):
    header("`top=25000`", "120 trials", "480 trials", "1,200 trials", name="trials")
    for name, errors in product(SAMPLED, (False, True)):
        first, *more = (
            pair_seconds(folder, name, top=TOP, trials=trials, standard_error=errors)
            for trials in (120, 480, 1200)
        )
        growth = (f"{duration(time)}, {time / first:.1f}×" for time in more)
        row(name + " with `standard_error`" * errors, duration(first), *growth)


def beside_earlier(python, folder):
    header("Work", "Instructions", "Now", "Earlier", "Ratio")
    with tempfile.TemporaryDirectory() as deep:
        SHAPES["BioID depth"]().write_saint(deep)
        cases = [(f"{name}, all pairs", folder, name, None) for name in SAMPLED]
        cases += [(f"{name} top", folder, name, TOP) for name in SAMPLED]
        cases += [("pe top, BioID depth", deep, "pe", TOP)]
        for (label, study, name, top), level in product(cases, LEVELS):
            now, then = (pair_seconds(study, name, level, its, top=top) for its in (None, python))
            row(label, level, duration(now), duration(then), f"{then / now:.2f}×")


def hgscore(hyperspec, folder):
    def clocks(*words):
        def cpu():
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

        spent = []

        def once():
            before = cpu()
            execute(*words)
            spent.append(cpu() - before)

        return np.array([seconds(once), min(spent)])

    study = bp.read(folder)
    cells = study.cells[~study.runs.is_control[study.cells.run]]
    with tempfile.TemporaryDirectory() as scratch:
        table, lengths, out = (
            Path(scratch) / name for name in ("in.dp4", "lengths.tsv", "out.tsv")
        )
        rows = zip(
            cells.run, study.bait_proteins[cells.run], cells.protein, cells.value, strict=True
        )
        lines = (f"{r}\tP{b}\tP{p}\t{n:.0f}\t2010-01-01\t{r}\n" for r, b, p, n in rows)
        table.write_text("".join(lines))
        lines = (f"P{p}\t{n:.0f}\t{n:.0f}\n" for p, n in enumerate(study.proteins.lengths))
        lengths.write_text("".join(lines))
        theirs = clocks(hyperspec, "--in", table, "--protlen", lengths, "--out", out)
        ours = clocks(installed("baitprey"), "score", folder, "-m", "hgscore", "-o", out)
    header("HGSCore, file to file", "baitprey", "hyperspec", "Ratio", name="hyperspec")
    for label, fast, slow in zip(("wall", "CPU"), ours, theirs, strict=True):
        row(label, duration(fast), duration(slow), f"{slow / fast:.1f}×")


WHISPER = """
import sys, time
import pandas as pd
from whisper.protein_features import feature_engineering_protein
from whisper.protein_train import train_and_score_protein
table = pd.read_csv(sys.argv[1])
start = time.perf_counter()
train_and_score_protein(feature_engineering_protein(table, ["CONTROL"]))
print(time.perf_counter() - start)
"""


def whisper(python, studies):
    """`python` has whisper-ppi, which wants columns named BAIT_1, BAIT_2 and so on."""
    header("Study, table to table", "`partners`", "whisper-ppi", "Ratio")
    for folder in studies:
        study = bp.read(folder)
        sets = ["CONTROL" if s < 0 else f"B{s:04}" for s in study.replicates.of_run]
        table = study.to_frame().T
        table.columns = [f"{name}_{sets[:run].count(name) + 1}" for run, name in enumerate(sets)]
        with tempfile.TemporaryDirectory() as scratch:
            table.to_csv(Path(scratch) / "in.csv", index_label="Protein")
            printed = subprocess.check_output([python, "-c", WHISPER, "in.csv"], cwd=scratch)
        theirs = float(printed.split()[-1])
        ours = seconds(lambda study=study: bp.partners(study.with_cells(study.cells)))
        row(folder.name, duration(ours), duration(theirs), f"{theirs / ours:,.0f}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", type=Path, help="SAINT triples, for the next two")
    parser.add_argument("--release", type=Path, help="folder with SAINTexpress-spc and -int")
    parser.add_argument("--whisper", type=Path, help="a Python that has whisper-ppi")
    parser.add_argument("--large", type=Path, help="a SAINT triple, for the options below")
    parser.add_argument("--scipy", action="store_true", help="time the SciPy baseline")
    parser.add_argument("--trials", action="store_true", help="time more trials")
    parser.add_argument("--earlier", type=Path, help="a Python that has another baitprey")
    parser.add_argument("--hyperspec", type=Path, help="the program of HGSCore's authors")
    given = parser.parse_args()
    if given.release:
        saintexpress(given.release.resolve(), given.studies)
    if given.whisper:
        whisper(given.whisper.absolute(), given.studies)
    if given.scipy:
        beside_scipy(given.large)
    if given.trials:
        by_trials(given.large)
    if given.earlier:
        beside_earlier(given.earlier.absolute(), given.large)
    if given.hyperspec:
        hgscore(given.hyperspec, given.large)


if __name__ == "__main__":
    main()
