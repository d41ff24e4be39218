"""`read`: the one way in for every file and folder."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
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
    from baitprey.io.design.sheet import DesignSheet
    from baitprey.io.layouts.measurements import Measurements

_TEXT = r"\.(dat|txt|tsv|csv)(\.gz)?"
_TRIPLE = tuple(rf"(.*[-_.])?{stem}{_TEXT}" for stem in ("inter(actions?)?", "preys?", "baits?"))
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
        quantity: ``counts``, ``intensities``, ``lfq`` or ``ibaq``. By default counts, if any.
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
    check_choice(quantity)
    control_baits = listed(control_baits)
    no_controls = controls is None or (isinstance(controls, list | tuple) and not controls)
    if design is None and no_controls and not control_baits and (triple := _triple(path)):
        return read_saint(*triple, quantity=quantity)
    from baitprey.io.design.sheet import DesignSheet

    design_sheet = None if design is None else DesignSheet(design)
    table = measure(path, quantity, columns, sheet, design_sheet)
    return make_study(
        table,
        design_sheet,
        controls=controls,
        control_baits=control_baits,
        skip_unlisted=skip_unlisted,
        keep_contaminants=keep_contaminants,
        keep_decoys=keep_decoys,
    )


def make_study(
    table: Measurements,
    design: DesignSheet | None,
    *,
    controls: Any = None,
    control_baits: str | Sequence[str] = (),
    skip_unlisted: bool = False,
    keep_contaminants: bool = False,
    keep_decoys: bool = False,
) -> Study:
    from baitprey.io.assembly import Choices, assemble
    from baitprey.io.controls import add_controls

    choices = Choices(listed(control_baits), skip_unlisted, keep_contaminants, keep_decoys)
    study = assemble(table, design, choices)
    several = isinstance(controls, list | tuple)
    for source in controls if several else [] if controls is None else [controls]:
        _check_is_table(source, study)
        study = add_controls(study, measure(source, table.quantity or study.quantity), choices)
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


def measure(
    source: Source,
    quantity: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    design: DesignSheet | None = None,
) -> Measurements:
    """The measurements in a file, a folder or a DataFrame."""
    from baitprey.io.layouts.tables import read_table
    from baitprey.io.results import is_results

    if triple := _triple(source):
        return _measurements_of(read_saint(*triple, quantity=quantity), str(source))
    if not hasattr(source, "iloc"):
        source = as_path(source)
        if source.is_dir():
            source = _table_in(source)
        elif source.suffix.lower() == ".h5ad":
            from baitprey.io.arrays import measure_anndata_file

            return measure_anndata_file(source, quantity, design)
    table = Sheet.open(source, tab=sheet)
    if is_results(table) and not columns:
        raise table.error("it holds scores, not measurements. Give the table that was scored.")
    return read_table(table, quantity, columns, design)


def _files(folder: Path, pattern: str) -> list[Path]:
    try:
        names = sorted(path.name for path in folder.iterdir())
    except OSError as error:
        raise BaitpreyError(f"Cannot read {folder}: {error.strerror}.") from None
    return [folder / n for n in names if re.fullmatch(pattern, n, re.IGNORECASE) and n[0] != "."]


def _triple(source: Source) -> list[Path] | None:
    if hasattr(source, "iloc") or not (folder := as_path(source)).is_dir():
        return None
    found = [
        _files(folder, name) or _files(folder, f"{name}.gz") or _files(folder, pattern)
        for name, pattern in zip(SAINT_FILES, _TRIPLE, strict=True)
    ]
    return [paths[0] for paths in found] if all(len(paths) == 1 for paths in found) else None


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
