"""Times reading and writing against pandas: reading.py STUDY... [--table TABLE DESIGN]...

Each STUDY is a folder with inter.dat, prey.dat and bait.dat. Each TABLE is the output of an
upstream program, such as MaxQuant's proteinGroups.txt, and DESIGN its design sheet.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import baitprey as bp
import numpy as np
import pandas as pd
from baitprey.model.proteins import Proteins
from timing import duration, execute, header, installed, row, seconds

EDGES, GENES = 1_000_000, 20_000


def compare(label, ours, theirs, *more):
    fast, slow = seconds(ours, 9), seconds(theirs, 9)
    row(label, duration(fast), duration(slow), f"{slow / fast:.1f}×", *more)


def command_line(*words):
    """A whole process that does little but read its input."""
    return duration(seconds(partial(execute, installed("baitprey"), "design", *words)))


def reading(studies, tables):
    header("Input", "`bp.read`, validated", "`pandas.read_csv` alone", "Ratio", "`baitprey design`")
    for folder in studies:
        plain = partial(pd.read_csv, folder / "inter.dat", sep="\t", header=None)
        label = f"{folder.name}, {len(bp.read(folder).listed):,} rows"
        compare(label, partial(bp.read, folder), plain, command_line(folder))
    for table, design in tables:
        separator = "," if ".csv" in table.suffixes else "\t"
        plain = partial(pd.read_csv, table, sep=separator, low_memory=False)
        ours = partial(bp.read, table, design, skip_unlisted=True)
        compare(table.name, ours, plain, command_line(table))


def prior(folder):
    genes = np.array([f"G{number}" for number in range(GENES)], object)
    ends = genes[np.random.default_rng(0).integers(0, GENES, (EDGES, 2))]
    path, proteins = folder / "edges.tsv", Proteins.of(genes)
    bp.write(pd.DataFrame(ends, columns=["GeneA", "GeneB"]), path)
    header("Prior", "Read and matched")
    row(f"{EDGES:,} edges", duration(seconds(lambda: bp.read_groups(path).match(proteins))))


def writing(study, folder):
    header("Output", "`bp.write`", "`DataFrame.to_csv`", "Ratio")
    for method, decimals in (("saintexpress", "%.2f"), ("pe", None)):
        table = bp.METHODS[method].table(study)
        frame = table.to_frame()
        plain = partial(
            frame.to_csv, folder / "b.tsv", sep="\t", index=False, float_format=decimals
        )
        compare(f"{method}, {len(table):,} rows", partial(bp.write, table, folder / "a.tsv"), plain)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", type=Path, metavar="STUDY")
    parser.add_argument(
        "--table", nargs=2, type=Path, action="append", default=[], metavar=("TABLE", "DESIGN")
    )
    arguments = parser.parse_args()
    reading(arguments.studies, arguments.table)
    with tempfile.TemporaryDirectory() as folder:
        prior(Path(folder))
        writing(bp.read(arguments.studies[0]), Path(folder))
    print(f"\nThe outputs are those of {arguments.studies[0].name}.")


if __name__ == "__main__":
    main()
