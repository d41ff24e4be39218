"""Times reading and writing: reading.py STUDY... [--table TABLE DESIGN]... [--diann-rows N]

Each STUDY is a folder with inter.dat, prey.dat and bait.dat. Each TABLE is the output of an
upstream program, and DESIGN its design sheet. A table in each program's layout is made up as well.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import baitprey as bp
import numpy as np
import pandas as pd
from baitprey.model.proteins import Proteins
from program_tables import DIANN_COLUMNS, wide_tables, write_diann
from timing import duration, execute, header, installed, row, seconds, time_and_memory

EDGES, GENES = 1_000_000, 20_000


def compare(label, ours, theirs, *more):
    fast, slow = seconds(ours, 9), seconds(theirs, 9)
    row(label, duration(fast), duration(slow), f"{slow / fast:.1f}×", *more)


def command_line(*words):
    """A whole process that does little but read its input."""
    return duration(seconds(partial(execute, installed("baitprey"), "design", *words)))


def reading(inputs):
    header("Input", "Size", "Values", "`bp.read`, validated", "`baitprey design`", name="reading")
    for label, path, design in inputs:
        read = partial(bp.read, path, design, skip_unlisted=True)
        size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
        times = duration(seconds(read, 9)), command_line(path)
        study = read()
        values = sum(len(cells or ()) for cells in (study.cells, study.intensities, study.ibaq))
        row(label, f"{size / 1e6:.3g} MB", f"{values:,}", *times)


def design_for(path):
    design = path.with_name(f"{path.name}.design.tsv")
    bp.write(bp.draft_design(path).assign(type="T"), design)
    return design


def made_up(folder, diann_rows):
    for name, text in wide_tables():
        (path := folder / f"{name}.txt").write_text(text)
        yield name, path, design_for(path)
    write_diann(path := folder / "report.tsv", diann_rows // 10)
    yield f"DIA-NN report as text, {diann_rows // 10:,} rows", path, design_for(path)


def diann_parquet(folder, rows):
    from pyarrow import parquet

    write_diann(path := folder / "report.parquet", rows)
    design = design_for(path)
    ours = seconds(partial(bp.read, path, design))
    theirs = seconds(partial(parquet.read_table, path, columns=list(DIANN_COLUMNS)))
    code = f"import baitprey; baitprey.read({str(path)!r}, {str(design)!r})"
    header(
        "DIA-NN report as Parquet",
        "`bp.read`",
        "pyarrow, the same columns",
        "Ratio",
        "Memory",
        name="diann",
    )
    times = duration(ours), duration(theirs), f"{ours / theirs:.2f}"
    row(f"{rows:,} rows", *times, time_and_memory(sys.executable, "-c", code)[1])


def prior(folder):
    genes = np.array([f"G{number}" for number in range(GENES)], object)
    ends = genes[np.random.default_rng(0).integers(0, GENES, (EDGES, 2))]
    path, proteins = folder / "edges.tsv", Proteins.of(genes)
    bp.write(pd.DataFrame(ends, columns=["GeneA", "GeneB"]), path)
    header("Prior", "Read and matched")
    row(f"{EDGES:,} edges", duration(seconds(lambda: bp.read_groups(path).match(proteins))))


def writing(study, folder):
    header("Output", "`bp.write`", "`DataFrame.to_csv`", "Ratio", name="writing")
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
    parser.add_argument("--diann-rows", type=int, default=20_000_000, metavar="N")
    arguments = parser.parse_args()
    given = [(study.name, study, None) for study in arguments.studies]
    given += [(table.name, table, design) for table, design in arguments.table]
    with tempfile.TemporaryDirectory() as folder:
        reading([*given, *made_up(Path(folder), arguments.diann_rows)])
        diann_parquet(Path(folder), arguments.diann_rows)
        prior(Path(folder))
        writing(bp.read(arguments.studies[0]), Path(folder))
    print(f"\nThe outputs are those of {arguments.studies[0].name}.")


if __name__ == "__main__":
    main()
