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
OPTIONS = {"saint": {"burn_in": 100, "iterations": 400}}
WRITTEN = ("tsv", "csv", "tsv.gz", "parquet", "xlsx")
MOST_ROWS_READ_AS_EXCEL = 100_000
EXCEL_ROWS = 1_000_000
SETS, SET_SIZE, KNOWN_PAIRS = 2000, 30, 100_000
DIANN_ROWS = 5_000_000


def flags(options):
    return [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]


def fresh(function, study, *arguments, **options):
    """A copy of the study has to be put in order and fitted again, as on a first call."""
    return lambda: function(study.with_cells(study.cells), *arguments, **options)


def methods(study, source, scratch):
    out, prior = scratch / "out.tsv", source[0] / "prior.txt"
    for name, method in bp.METHODS.items():
        variants = [{"top": TOP}, {}] if method.kind == "pairs" else [OPTIONS.get(name, {})]
        if name == "saintexpress" and prior.exists():
            variants.append({"prior": prior})
        for options in variants if not method.unmet_need(study) else []:
            words = ["score", *source, "-m", name, "-o", out, *flags(options)]
            yield " ".join([name, *options]), fresh(getattr(bp, name), study, **options), words
    yield "complexes", fresh(bp.complexes, study), ["complexes", *source, "-o", out]


def contrasts(study, source, scratch):
    """Without conditions, every other bait stands for a second one of the bait before it."""
    design, sheet, out = study.design, scratch / "conditions.tsv", scratch / "out.tsv"
    is_test = design.type == "T"
    numbers, baits = design.bait[is_test].factorize()
    if len(baits) > 1:
        words = ["contrast", *source, *baits[:2], "--by=bait", "-o", out]
        yield "contrast by bait", fresh(bp.contrast, study, *baits[:2], by="bait"), words
    if "condition" not in design:
        design.loc[is_test, "bait"] = baits[numbers // 2 * 2]
        design.loc[is_test, "condition"] = np.where(numbers % 2, "drug", "DMSO")
    bp.write(design, sheet)
    words = ["contrast", source[0], "--design", sheet, "-o", out]
    yield "contrast", fresh(bp.contrast, bp.read(source[0], sheet)), words


def reports(study, source, scratch):
    sets, known, page = scratch / "sets.gmt", scratch / "known.tsv", scratch / "out.html"
    draw = partial(np.random.default_rng(0).choice, study.proteins.genes)
    lines = ("\t".join([f"set{n}", "na", *genes]) for n, genes in enumerate(draw((SETS, SET_SIZE))))
    sets.write_text("\n".join(lines))
    bp.write(pd.DataFrame(draw((KNOWN_PAIRS, 2)), columns=["a", "b"]), known)
    work = partial(bp.gene_sets, bp.partners(study), sets, study=study)
    yield "gene sets", work, ["sets", *source, "--sets", sets, "-o", scratch / "out.tsv"]
    for label, path, options in (
        ("report", page, {}),
        ("report", page, {"known": known, "sets": sets}),
        ("report", page, {"figures": scratch / "figures"}),
        ("workbook", scratch / "out.xlsx", {}),
    ):
        words = ["report", *source, "-o", path, *flags(options)]
        yield " ".join([label, *options]), fresh(bp.report, study, path, **options), words


def programs():
    header("Program's table", "Python", "Command line")
    with tempfile.TemporaryDirectory() as scratch:
        for name, path, design in made_up(Path(scratch), DIANN_ROWS):
            work = partial(bp.read, path, design)
            command = partial(execute, installed("baitprey"), "design", path)
            row(name, *(duration(seconds(way, repeats=3)) for way in (work, command)))


def readers(study, source, scratch):
    def reading(label, path, design=None):
        # The cheapest command that reads all of its input.
        words = ["score", path, "-m", "mist", "-o", scratch / "out.tsv"]
        words += ["--design", design] if design else []
        return f"read {label}", partial(bp.read, path, design), words

    yield reading("triple", source[0])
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


def writers(study, source, scratch):
    name = "mist" if bp.METHODS["saintexpress"].unmet_need(study) else "saintexpress"
    table = bp.METHODS[name].table(study)
    for extension in WRITTEN:
        if extension != "xlsx" or len(table) <= EXCEL_ROWS:
            path = scratch / f"out.{extension}"
            words = ["score", *source, "-m", name, "-o", path]
            yield f"write {extension}", partial(bp.write, table, path), words


def time_study(folder, only, design=None):
    """For each task its times in Python and as a command, in seconds."""
    study, times = bp.read(folder, design), {}
    source = [folder, "--design", design] if design else [folder]
    print(folder.name, study, file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        for tasks in (methods, contrasts, reports, readers, writers):
            for name, work, words in tasks(study, source, Path(scratch)):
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
            study, folder, design = SHAPES[shape](), Path(scratch, shape), None
            study.write_saint(folder)
            if "condition" in study.design:
                bp.write(study.design, design := Path(scratch, "design.tsv"))
            columns[shape] = time_study(folder, given.only, design)
    header("Work", *columns, name="shapes")
    for name in dict.fromkeys(name for times in columns.values() for name in times):
        row(name, *(times.get(name, "") for times in columns.values()))
    if not given.only or "read" in given.only:
        programs()


if __name__ == "__main__":
    main()
