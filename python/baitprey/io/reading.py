"""`read`: the one way in for every file and folder."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from baitprey.io.assembly import assemble, match, own_design, with_controls
from baitprey.io.columns import SAINT_FILES
from baitprey.io.design.plan import Design
from baitprey.io.layouts.measurements import Measurements, Request
from baitprey.io.layouts.saint import read_saint
from baitprey.io.text import Source, as_path, open_sheets
from baitprey.model import Study
from baitprey.runtime import BaitpreyError, some_of

_TEXT = r"\.(dat|txt|tsv|csv|tab)(\.gz)?"
_STEMS = ("inter(actions?)?", "preys?", "baits?")
# From the strictest spelling on: prey.dat, x_prey.txt, x_prey_v2.txt, PreyFile.txt.
_SPELLINGS = (r"{}", r"(.*[-_. ])?{}", r"(.*[\W_])?{}([\W\d_].*)?", r".*{}.*")
_TABLES = (rf"combined_protein{_TEXT}", rf"proteinGroups{_TEXT}", rf".*pg_matrix{_TEXT}")
# A sheet of this name has the runs too, but only some of the proteins, or values that are made up.
_EXCERPTS = r"\bhits?\b|signif|\btop\b|candidat|summar|imput"


def read(
    path: Source,
    design: Source | None = None,
    *,
    quantity: str | None = None,
    controls: Source | Sequence[Source] | None = None,
    control_baits: str | Sequence[str] = (),
    skip_unlisted: bool = False,
    keep_contaminants: bool = False,
    keep_decoys: bool = False,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
) -> Study:
    """Read a study from any supported table, or from a folder with SAINT's three files.

    Args:
        path: A table as text, Excel, Parquet or AnnData, a DataFrame, or a folder.
        design: The design sheet, with the columns run, bait and type, unless the table has its own.
        quantity: ``counts``, ``intensities``, ``lfq``, ``ibaq``, or ``log2`` for logarithms
            of intensities. By default counts, with the same runs' intensities if there are both.
        controls: One or more tables of outside controls to add, such as a CRAPome matrix.
        control_baits: Baits whose runs are controls, for tables that mark none.
        skip_unlisted: Leave out the runs that the design sheet lacks, instead of refusing.
        keep_contaminants: Keep the proteins that are tagged or flagged as contaminants.
        keep_decoys: Keep reversed sequences, and MaxQuant's matches only by site.
        columns: Names of columns that are not recognised, as in ``{"prey": "Accession"}``.
        sheet: The sheet of an Excel file. By default the first that holds the proteins.

    Returns:
        The study. Its ``notes`` say what was chosen and dropped.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"gene": ["EZH2", "SUZ12"], "IP": [90, 31], "mock": [0, 1]})
    >>> read(table, pd.DataFrame({"run": ["IP", "mock"], "bait": ["EZH2", "GFP"], "type": [*"TC"]}))
    Study of counts: 1 test run of 1 bait, 1 control, 2 proteins, 3 values
    """
    request = Request.of(
        design, control_baits, columns, quantity=quantity, sheet=sheet,
        skip_unlisted=skip_unlisted, keep_contaminants=keep_contaminants, keep_decoys=keep_decoys,
    )  # fmt: skip
    is_as_given = not (request.design or request.control_baits or _each(controls))
    if is_as_given and (triple := _triple(path)):
        return read_saint(*triple, quantity=quantity)
    return study_of(measure(path, request), request, controls)


def measure(source: Source, request: Request) -> Measurements:
    """Open a file, a folder or a DataFrame, recognise its layout, and take its measurements."""
    if triple := _triple(source):
        return _measurements_of(read_saint(*triple, quantity=request.quantity), str(source))
    # Loading the layouts takes longer than reading a small triple.
    from baitprey.io.layouts.recognition import recognise

    if not hasattr(source, "iloc"):
        source = _table_in(path) if (path := as_path(source)).is_dir() else path
        if source.suffix.lower() == ".h5ad":
            from baitprey.io.layouts.matrices import measure_file

            return measure_file(source, request)
    # Another table need not have the sheet that was named for the study.
    label, tab = (request.sheet or "", None) if request.is_borrowed else ("", request.sheet)
    return recognise(open_sheets(source, label, tab, last=_EXCERPTS), request).measurements()


def study_of(table: Measurements, request: Request, controls: Any = None) -> Study:
    """Match the design, build the study, and add each table of outside controls."""
    study = assemble(table, match(table, request), request)
    # A program's logarithms are its own affair; those that the user declared may be all over.
    kind = request.quantity or (table.quantity != "log2" and table.quantity) or study.quantity
    for source in _each(controls):
        _check_is_table(source, study)
        both = study.intensities is not None
        alike = replace(request, design=None, quantity=kind, keeps_both=both, is_borrowed=True)
        study = with_controls(study, measure(source, alike), alike)
    return study


def read_beside(path: Source, design: Source | None = None, **options: Any) -> Study:
    """Another study, with those of a study's options for `read` that apply to it."""
    options.pop("controls", None)
    request = Request.of(design, **options, is_borrowed=True)
    table = measure(path, alone := replace(request, design=None))
    if own_design(table) is not None:
        return study_of(table, alone)
    if request.design and request.design.matches(table.runs, table.run_of)[1]:
        return study_of(measure(path, request), request)
    raise BaitpreyError(
        f"{table.name} does not say which bait each run has, and the design sheet is not its "
        "own. Give it as a long table with a column of baits, or as SAINT's three files, "
        "which Study.write_saint writes."
    )


def _each(given: Any) -> Sequence[Any]:
    return [] if given is None else given if isinstance(given, list | tuple) else [given]


def _check_is_table(controls: Any, study: Study) -> None:
    """It is natural to try this option for saying which of the study's own runs are controls."""
    if isinstance(controls, str | PathLike):
        if str(controls) not in {*study.runs.baits, *study.runs.names} or Path(controls).exists():
            return
    elif hasattr(controls, "columns"):
        return
    raise BaitpreyError(
        "--controls (in Python, controls=) adds tables of outside controls. Mark the study's own "
        "with C in the design's type column, or name them with --control-bait (control_baits=)."
    )


def _files(folder: Path, pattern: str) -> list[Path]:
    try:
        names = sorted(path.name for path in folder.iterdir())
    except OSError as error:
        raise BaitpreyError(f"Cannot read {folder}: {error.strerror}.") from None
    return [folder / n for n in names if re.fullmatch(pattern, n, re.IGNORECASE) and n[0] != "."]


def _triple(source: Source) -> list[Path] | None:
    if hasattr(source, "iloc") or not (folder := as_path(source)).is_dir():
        return None
    found: dict[str, list[Path]] = {}
    for stem, name in zip(_STEMS, SAINT_FILES, strict=True):
        found[stem] = _files(folder, name) or _files(folder, f"{name}.gz")
    for spelling in _SPELLINGS:
        taken = [path for paths in found.values() for path in paths]
        for stem in (stem for stem in _STEMS if not found[stem]):
            found[stem] = [
                p for p in _files(folder, spelling.format(stem) + _TEXT) if p not in taken
            ]
    triple = [paths[0] for paths in found.values() if len(paths) == 1]
    return triple if len(set(triple)) == len(_STEMS) else None


def _table_in(folder: Path) -> Path:
    tables = _files(folder, "|".join(_TABLES))
    if len(tables) == 1:
        return tables[0]
    missing = [name for name in SAINT_FILES if not (folder / name).exists()]
    present = [path.name for path in tables or _files(folder, ".*")]
    raise BaitpreyError(
        f"The folder {folder} has no {' or '.join(missing)}; it holds "
        f"{some_of(present, 10) or 'nothing'}. Give a folder with SAINT's three files, or a table."
    )


def _measurements_of(study: Study, name: str) -> Measurements:
    """A triple is taken as given, with nothing flagged."""
    return Measurements(
        name, study.runs.names.tolist(), study.proteins, study.listed, study.quantity,
        np.zeros((2, len(study.proteins)), bool), Design(study.runs, marked=True),
        notes=list(study.reading_notes),
        sources=study.sources,
    )  # fmt: skip
