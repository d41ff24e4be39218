"""Times SAINT beside the original: saint.py STUDY...

Each STUDY is a folder with inter.dat, prey.dat and bait.dat, with counts and controls. The
original is SAINT 2.5.0 (Debian's package saint). It runs on the first study only, because its
set-up alone is quadratic.
"""

import argparse
import tempfile
import warnings
from functools import partial
from pathlib import Path

import baitprey as bp
from baitprey import _core
from timing import duration, execute, header, row, seconds

# The original's sweeps, from which ours are scaled to the size of a study.
SWEEPS = 1000
CELLS = 8000


def per_sweep(run, sweeps):
    """The set-up cancels in the difference between a long and a short chain."""
    long, short = (seconds(partial(run, n // 2), repeats=3) for n in (20 + sweeps, 20))
    return (long - short) / sweeps


def ours(study):
    def run(half):
        bp.saint(study, burn_in=half, iterations=half, chains=1, threads=1, normalize=True)

    return per_sweep(run, 2 * max(200, 2 * SWEEPS * CELLS // len(study.cells)))


def original(study, programs):
    with tempfile.TemporaryDirectory() as scratch:
        study.write_saint(scratch)
        execute(programs / "saint-reformat", "inter.dat", "prey.dat", "bait.dat", cwd=scratch)
        words = programs / "saint-spc-ctrl", "interaction.new", "prey.new", "bait.new"
        return per_sweep(lambda half: execute(*words, half, half, 0, 1, 1, cwd=scratch), SWEEPS)


def sweeps(studies, programs):
    header("Study", "Instructions", "SAINT, a sweep on one core", "Original", "Ratio", name="saint")
    (name, first), *others = studies.items()
    theirs = original(first, programs)
    for level in reversed(_core.vector_levels()):
        _core.use_vector_level(level)
        time = ours(first)
        row(name, level, duration(time), duration(theirs), f"{theirs / time:.0f}×")
    for name, study in others:
        row(name, level, duration(ours(study)), "", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", type=Path, metavar="STUDY")
    parser.add_argument("--programs", type=Path, default=Path("/usr/bin"), help="the original's")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", bp.BaitpreyWarning)
    studies = {folder.name: bp.read(folder) for folder in arguments.studies}
    sweeps(studies, arguments.programs)


if __name__ == "__main__":
    main()
