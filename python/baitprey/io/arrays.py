"""Studies from what is already in memory: DataFrames, NumPy and SciPy matrices, and AnnData."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.errors import BaitpreyError, import_extra
from baitprey.io import columns
from baitprey.io.design import DesignSheet
from baitprey.io.files import damage_reported
from baitprey.io.measurements import Measurements, cells_of, tagged
from baitprey.io.numbers import lengths_of
from baitprey.io.quantity import check_choice
from baitprey.io.reading import make_study, read
from baitprey.io.sheet import Source
from baitprey.io.tables import ROLES
from baitprey.study import Cells, Proteins, Study, some_of
from baitprey.table import Labels, as_names
from baitprey.validation import check_names


def from_long(frame: Any, design: Source | None, **options: Any) -> Study:
    if not hasattr(frame, "iloc"):
        raise BaitpreyError(f"from_long takes a DataFrame, not a {type(frame).__name__}.")
    if "protein" in options:
        options["prey"] = options.pop("protein")
    named = {role: str(options.pop(role)) for role in ROLES if role in options}
    return read(frame, design, columns=named | options.pop("columns", {}), **options)


def from_matrix(
    matrix: Any,
    design: Source | None,
    *,
    runs: Iterable[Any] | None = None,
    proteins: Iterable[Any] | None = None,
    genes: Iterable[Any] | None = None,
    lengths: Any = None,
    baits: Iterable[Any] | None = None,
    is_control: Iterable[Any] | None = None,
    quantity: str | None = None,
    **options: Any,
) -> Study:
    sheet = None if design is None else DesignSheet(design)
    if hasattr(matrix, "iloc") and matrix.ndim == 2:
        if sheet is not None and any(kind.kind not in "biuf" for kind in matrix.dtypes):
            return read(matrix, design, quantity=quantity, **options)
        if sheet is not None and runs is None:
            down, across = (len(sheet.matches(_texts(axis))[1]) for axis in matrix.axes)
            matrix = matrix.T if across > down else matrix
        numbered = type(matrix.index).__name__ == "RangeIndex"
        runs = matrix.index if runs is None and not numbered else runs
        proteins = matrix.columns if proteins is None else proteins
    if runs is None and sheet is not None and sheet.run_columns:
        runs = sheet.run_columns[0].texts()
    table = _measure(matrix, runs, proteins, genes, lengths, quantity)
    if baits is not None and sheet is None:
        sheet = _sheet_of(table.runs, baits, is_control)
    elif sheet is None or baits is not None or is_control is not None:
        raise BaitpreyError(
            "Say which bait each run has: give either design= (a sheet with the columns run, "
            "bait and type), or baits= and is_control=."
        )
    return make_study(table, sheet, **options)


def _sheet_of(
    runs: list[str], baits: Iterable[Any], is_control: Iterable[Any] | None
) -> DesignSheet:
    import pandas as pd

    given = {"run": runs, "bait": _labels(baits, len(runs), "baits", "rows")}
    if is_control is not None:
        given["control"] = _labels(is_control, len(runs), "is_control", "rows")
    return DesignSheet(pd.DataFrame(given))


def _texts(labels: Iterable[Any]) -> list[str]:
    import pandas as pd

    return ["" if pd.isna(label) is True else str(label).strip() for label in labels]


def _labels(labels: Iterable[Any], size: int, what: str, axis: str) -> list[str]:
    texts = _texts(labels)
    if len(texts) != size:
        raise BaitpreyError(
            f"There are {len(texts):,} {what}, but the matrix has {size:,} {axis}. "
            "It must have a row for each run and a column for each protein."
        )
    return texts


def _measure(
    matrix: Any, runs: Any, ids: Any, genes: Any, lengths: Any, quantity: str | None
) -> Measurements:
    check_choice(quantity)
    cells, (height, width) = _cells(matrix)
    if runs is None:
        runs = (f"run{number + 1}" for number in range(height))
    if ids is None:
        ids = (f"protein{number + 1}" for number in range(width)) if genes is None else genes
    names = _labels(runs, height, "runs", "rows")
    check_names(as_names(names), "run")
    proteins = Proteins.of(
        _labels(ids, width, "proteins", "columns"),
        None if genes is None else _labels(genes, width, "genes", "columns"),
        None
        if lengths is None
        else lengths_of(Labels.of(_labels(lengths, width, "lengths", "columns"))),
    )
    return Measurements("The matrix", names, proteins, cells, quantity, *tagged(proteins.ids))


def _cells(matrix: Any) -> tuple[Cells, Sequence[int]]:
    try:
        if hasattr(matrix, "tocsr"):
            # SciPy's convention is that repeated entries add up.
            entries = matrix.astype(float).tocsr(copy=True)
            entries.sum_duplicates()
            entries = entries.tocoo()
            seen = (entries.data != 0) & ~np.isnan(entries.data)
            return Cells.of(entries.row, entries.col, entries.data)[seen], matrix.shape
        if hasattr(matrix, "iloc"):
            matrix = matrix.to_numpy(float, na_value=np.nan)
        dense: NDArray[np.float64] = np.ma.filled(np.ma.asarray(matrix, float), np.nan)
    except (TypeError, ValueError) as error:
        raise BaitpreyError(f"The matrix must hold only numbers: {error}.") from None
    if dense.ndim != 2:
        raise BaitpreyError(f"The matrix must be runs × proteins, not of shape {dense.shape}.")
    return cells_of(dense), dense.shape


def from_anndata(
    data: Any,
    design: Source | None,
    *,
    layer: str | None = None,
    quantity: str | None = None,
    **options: Any,
) -> Study:
    sheet = None if design is None else DesignSheet(design)
    return make_study(_measure_anndata(data, layer, quantity, sheet is None), sheet, **options)


def measure_anndata_file(path: Path, quantity: str | None, own_design: bool) -> Measurements:
    anndata = import_extra("anndata", "anndata")
    if not path.is_file():
        raise BaitpreyError(f"Cannot read {path}: No such file.")
    with damage_reported(path, "AnnData"):
        data = anndata.read_h5ad(path)
    table = _measure_anndata(data, None, quantity, own_design)
    return replace(table, name=str(path), sources=(str(path),))


def _measure_anndata(
    data: Any, layer: str | None, quantity: str | None, own_design: bool
) -> Measurements:
    if not hasattr(data, "obs_names"):
        raise BaitpreyError(f"from_anndata takes an AnnData, not a {type(data).__name__}.")
    layers = [name for name in data.layers if name is not None]
    if layer is None and quantity in layers:
        layer = quantity
    if layer not in layers and (layer is not None or data.X is None):
        wanted = "X" if layer is None else f"layer {layer}"
        raise BaitpreyError(
            f"The AnnData has no {wanted}. Its layers: {some_of(layers) or 'none'}."
        )
    genes, lengths = (
        next((data.var.iloc[:, at] for at in columns.find(_texts(data.var.columns), names)), None)
        for names in (columns.GENE, columns.LENGTH)
    )
    matrix = data.X if layer is None else data.layers[layer]
    table = _measure(matrix, data.obs_names, data.var_names, genes, lengths, quantity)
    if own_design and columns.find(_texts(data.obs.columns), columns.BAIT + columns.CONDITION):
        sheet = DesignSheet(data.obs.reset_index(drop=True).assign(run=table.runs))
        return replace(table, design=sheet.design(table.runs, table.name))
    return table
