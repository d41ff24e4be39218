"""`read`: the one way in for every file and folder."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from baitprey.io.columns import SAINT_FILES
from baitprey.io.layouts.quantity import check_choice
from baitprey.io.layouts.saint import read_saint
from baitprey.io.text.files import as_path
from baitprey.io.text.sheet import Sheet, Source
from baitprey.model.arrays import listed
from baitprey.model.study import Study
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of

if TYPE_CHECKING:
    from baitprey.io.layouts.measurements import Measurements, Request

_TEXT = r"\.(dat|txt|tsv|csv|tab)(\.gz)?"
_STEMS = ("inter(actions?)?", "preys?", "baits?")
# From the strictest spelling on: prey.dat, x_prey.txt, x_prey_v2.txt, PreyFile.txt.
_SPELLINGS = (r"{}", r"(.*[-_. ])?{}", r"(.*[\W_])?{}([\W\d_].*)?", r".*{}.*")
_TABLES = (rf"combined_protein{_TEXT}", rf"proteinGroups{_TEXT}", rf".*pg_matrix{_TEXT}")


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
            of intensities. By default counts, if any.
        controls: One or more tables of outside controls to add, such as a CRAPome matrix.
        control_baits: Baits whose runs are controls, for tables that mark none.
        skip_unlisted: Leave out the runs that the design sheet lacks, instead of refusing.
        keep_contaminants: Keep the proteins that are tagged or flagged as contaminants.
        keep_decoys: Keep reversed sequences, and MaxQuant's matches only by site.
        columns: Names of columns that are not recognised, as in ``{"prey": "Accession"}``.
        sheet: The sheet of an Excel file. By default the first that holds a table.

    Returns:
        The study. Its ``notes`` say what was chosen and dropped.
    """
    control_baits = listed(control_baits)
    no_controls = controls is None or (isinstance(controls, list | tuple) and not controls)
    if design is None and no_controls and not control_baits and (triple := _triple(path)):
        return read_saint(*triple, quantity=quantity)
    request = request_of(design, quantity, columns, sheet, skip_unlisted)
    return make_study(
        measure(path, request),
        request,
        controls=controls,
        control_baits=control_baits,
        keep_contaminants=keep_contaminants,
        keep_decoys=keep_decoys,
    )


def read_beside(path: Source, **options: Any) -> Study:
    """Another study, with those of a study's options for `read` that apply to it."""
    choices = ("control_baits", "keep_contaminants", "keep_decoys")
    chosen = {name: options.pop(name) for name in choices if name in options}
    options.pop("controls", None)
    request = replace(request_of(**options), is_borrowed=True)
    table = measure(path, replace(request, design=None))
    if table.design is not None:
        request = replace(request, design=None)
    elif request.design and request.design.matches(table.runs, table.run_of)[1]:
        table = measure(path, request)
    else:
        raise BaitpreyError(
            f"{table.name} does not say which bait each run has, and the design sheet is not its "
            "own. Give it as a long table with a column of baits, or as SAINT's three files, "
            "which Study.write_saint writes."
        )
    return make_study(table, request, **chosen)


def request_of(
    design: Source | None = None,
    quantity: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    skip_unlisted: bool = False,
) -> Request:
    from baitprey.io.design.sheet import DesignSheet
    from baitprey.io.layouts.measurements import Request

    check_choice(quantity)
    design_sheet = None if design is None else DesignSheet(design)
    return Request(quantity, columns or {}, sheet, design_sheet, skip_unlisted, False, not quantity)


def make_study(
    table: Measurements,
    request: Request,
    *,
    controls: Any = None,
    control_baits: str | Sequence[str] = (),
    keep_contaminants: bool = False,
    keep_decoys: bool = False,
) -> Study:
    from baitprey.io.assembly import Choices, assemble
    from baitprey.io.controls import add_controls

    baits, skip = listed(control_baits), request.skip_unlisted
    choices = Choices(baits, skip, keep_contaminants, keep_decoys, request.is_borrowed)
    study = assemble(table, request.design, choices)
    # A program's logarithms are its own affair; those that the user declared may be all over.
    kind = request.quantity or (study.quantity if table.quantity == "log2" else table.quantity)
    alike = replace(request, quantity=kind or study.quantity, design=None, is_borrowed=True)
    alike = replace(alike, keeps_both=study.intensities is not None)
    several = isinstance(controls, list | tuple)
    for source in controls if several else [] if controls is None else [controls]:
        _check_is_table(source, study)
        study = add_controls(study, measure(source, alike), choices)
    return study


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


def measure(source: Source, request: Request) -> Measurements:
    """The measurements in a file, a folder or a DataFrame."""
    from baitprey.io.layouts.tables import read_table
    from baitprey.io.results import is_results

    if triple := _triple(source):
        return _measurements_of(read_saint(*triple, quantity=request.quantity), str(source))
    label, tab = "", request.tab
    if not hasattr(source, "iloc"):
        source = as_path(source)
        if source.is_dir():
            source = _table_in(source)
        elif source.suffix.lower() == ".h5ad":
            from baitprey.io.layouts.matrices import measure_file

            return measure_file(source, request)
        if request.is_borrowed:
            label, tab = tab or "", None
    table = Sheet.open(source, label, tab=tab)
    if is_results(table) and not request.columns:
        raise table.error("it holds scores, not measurements. Give the table that was scored.")
    return read_table(table, request)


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
    from baitprey.io.design.plan import Design
    from baitprey.io.layouts.measurements import Measurements

    none = np.zeros(len(study.proteins), bool)
    return Measurements(
        name, study.runs.names.tolist(), study.proteins, study.listed, study.quantity, none, none,
        Design(study.runs, marked=True),
        notes=list(study.reading_notes),
        sources=study.sources,
    )  # fmt: skip
