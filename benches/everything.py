"""Times every method, reader and writer, through Python and the command line.

It runs on the synthetic shapes of shapes.py, on each STUDY (a SAINT triple) that is given, and on a
made-up table of each search program.
"""

import argparse
import sys
import tempfile
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path

import baitprey as bp
import numpy as np
import pandas as pd
from reading import made_up
from shapes import SHAPES
from timing import duration, execute, header, installed, row, seconds

TOP = 25_000
SWEEPS = {"burn_in": 100, "iterations": 400}
WRITTEN = ("tsv", "csv", "tsv.gz", "parquet", "xlsx")
MOST_ROWS_READ_AS_EXCEL = 100_000
EXCEL_ROWS = 1_000_000
SETS, SET_SIZE = 2000, 30
DIANN_ROWS = 5_000_000


def methods(study, folder, scratch):
    for name, method in bp.METHODS.items():
        variants = (
            [{"top": TOP}, {}] if method.kind == "pairs" else [SWEEPS if name == "saint" else {}]
        )
        if name == "saintexpress" and (folder / "prior.txt").exists():
            variants.append({"prior": folder / "prior.txt"})
        for options in variants if not method.unmet_need(study) else []:
            # A copy of the study has to be put in order again, as on a first call.
            work = lambda: getattr(bp, name)(study.with_cells(study.cells), **options)  # noqa: B023, E731
            flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
            words = ["score", folder, "-m", name, "-o", scratch / "out.tsv", *flags]
            yield " ".join([name, *options]), work, words
    yield (
        "complexes",
        partial(bp.complexes, study),
        ["complexes", folder, "-o", scratch / "out.tsv"],
    )


def analyses(study, folder, scratch):
    """Every other bait stands for a second condition of the one before it."""
    design, sheet, out = study.design, scratch / "conditions.tsv", scratch / "out.tsv"
    is_test = design.type == "T"
    numbers, baits = design.bait[is_test].factorize()
    design.loc[is_test, "bait"] = baits[numbers // 2 * 2]
    design.loc[is_test, "condition"] = np.where(numbers % 2, "drug", "DMSO")
    bp.write(design, sheet)
    words = ["contrast", folder, "--design", sheet, "-o", out]
    yield "contrast", partial(bp.contrast, bp.read(folder, sheet)), words

    genes, sets = study.proteins.genes, scratch / "sets.gmt"
    members = np.random.default_rng(0).choice(genes, (SETS, SET_SIZE))
    sets.write_text("".join("\t".join([f"set{n}", "na", *m]) + "\n" for n, m in enumerate(members)))
    work = partial(bp.gene_sets, bp.partners(study), sets, study=study)
    yield "gene sets", work, ["sets", folder, "--sets", sets, "-o", out]
    for label, path in (("report", scratch / "out.html"), ("workbook", scratch / "out.xlsx")):
        yield label, partial(bp.report, study, path), ["report", folder, "-o", path]


def programs():
    header("Program's table", "Python", "Command line")
    with tempfile.TemporaryDirectory() as scratch:
        for name, path, design in made_up(Path(scratch), DIANN_ROWS):
            work = partial(bp.read, path, design)
            command = partial(execute, installed("baitprey"), "design", path)
            row(name, *(duration(seconds(way, repeats=3)) for way in (work, command)))


def readers(study, folder, scratch):
    def reading(label, *source):
        flags = ["--design", source[1]] if source[1:] else []
        # The cheapest command that reads all of its input.
        words = ["score", source[0], *flags, "-m", "mist", "-o", scratch / "out.tsv"]
        return f"read {label}", partial(bp.read, *source), words

    yield reading("triple", folder)
    runs, ids, cells = study.runs, study.proteins.ids, study.cells
    design = scratch / "design.tsv"
    roles = np.where(runs.is_control, "C", "T")
    bp.write(pd.DataFrame({"run": runs.names, "bait": runs.baits, "type": roles}), design)
    named = {"run": runs.names[cells.run], "prey": ids[cells.protein], "value": cells.value}
    tables = {"long": pd.DataFrame(named)}
    if np.prod(study.shape) < 5e7:
        tables["wide"] = pd.DataFrame(study.to_dense().T, ids, runs.names).reset_index(names="prey")
    for layout, table in tables.items():
        for extension in WRITTEN if layout == "long" else ("tsv",):
            if extension != "xlsx" or len(table) <= MOST_ROWS_READ_AS_EXCEL:
                bp.write(table, scratch / f"{layout}.{extension}")
                yield reading(f"{layout} {extension}", scratch / f"{layout}.{extension}", design)


def writers(study, folder, scratch):
    name = "mist" if bp.METHODS["saintexpress"].unmet_need(study) else "saintexpress"
    table = bp.METHODS[name].table(study)
    for extension in WRITTEN:
        if extension != "xlsx" or len(table) <= EXCEL_ROWS:
            path = scratch / f"out.{extension}"
            words = ["score", folder, "-m", name, "-o", path]
            yield f"write {extension}", partial(bp.write, table, path), words


def time_study(folder, only):
    """For each task its times in Python and as a command, in seconds."""
    study, times = bp.read(folder), {}
    print(folder.name, study, file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        for tasks in (methods, analyses, readers, writers):
            for name, work, words in tasks(study, folder, Path(scratch)):
                if not only or name.startswith(tuple(only)):
                    ways = work, partial(execute, installed("baitprey"), *words)
                    with suppress(bp.BaitpreyError):
                        times[name] = " / ".join(f"{seconds(way, repeats=2):.2g}" for way in ways)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", type=Path, metavar="STUDY")
    parser.add_argument("--shapes", nargs="*", choices=SHAPES, default=SHAPES)
    parser.add_argument("--only", nargs="*", help="time only the rows that start with these words")
    given = parser.parse_args()
    warnings.simplefilter("ignore", bp.BaitpreyWarning)
    columns = {folder.name: time_study(folder, given.only) for folder in given.studies}
    for shape in given.shapes:
        with tempfile.TemporaryDirectory() as scratch:
            SHAPES[shape]().write_saint(folder := Path(scratch, shape))
            columns[shape] = time_study(folder, given.only)
    header("Work", *columns, name="shapes")
    for name in dict.fromkeys(name for times in columns.values() for name in times):
        row(name, *(times.get(name, "") for times in columns.values()))
    if not given.only or "read" in given.only:
        programs()


if __name__ == "__main__":
    main()
