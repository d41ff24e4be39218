"""A matrix in memory as measurements: which way round it is, and what its sides are called."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.design.plan import Design
from baitprey.io.design.sheet import DesignSheet
from baitprey.io.layouts.axes import Axis, aligned, texts
from baitprey.io.layouts.identities import lengths_of, tagged
from baitprey.io.layouts.measurements import Measurements, cells_of
from baitprey.model.arrays import Labels, as_names
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.validation import check_names
from baitprey.runtime.errors import BaitpreyError

_NAME = "The matrix"
_BAIT = columns.BAIT + columns.CONDITION


def measure_matrix(
    matrix: Any,
    axes: Sequence[Axis] | None,
    sheet: DesignSheet | None,
    quantity: str | None,
    labels: Mapping[str, Any],
) -> Measurements:
    """`axes` are the matrix's own labels, and `labels` those that `from_matrix` was given."""
    cells, shape = _cells(matrix)
    down, across = axes or map(Axis.of, shape)
    given = {name: Axis.of(labels[name]) for name in ("runs", "proteins") if name in labels}
    if _has_runs_across(down, across, sheet, {**labels, **given}):
        down, across, cells = across, down, Cells(cells.protein, cells.run, cells.value)
    for name, own in (("runs", down), ("proteins", across)):
        if len(given.setdefault(name, own)) != len(own):
            raise _wrong_size(len(given[name]), name, shape)
    runs = given["runs"].names(columns.RUN)
    if "runs" not in labels and runs == texts(range(len(runs))):
        runs = _unnamed_runs(runs, sheet, shape, labelled=axes is not None)
    check_names(as_names(runs), "run")
    proteins = _proteins(given["proteins"], axes is None and "proteins" not in labels, labels)
    design = None if sheet else _own_design(given["runs"], runs, labels)
    return Measurements(_NAME, runs, proteins, cells, quantity, *tagged(proteins.ids), design)


def _has_runs_across(
    down: Axis, across: Axis, sheet: DesignSheet | None, labels: Mapping[str, Any]
) -> bool:
    """By the runs that the design names, else by the number of labels, else by their titles."""
    listed = (
        sheet.listed_runs
        if sheet
        else next((labels[name] for name in ("runs", "baits", "design") if name in labels), ())
    )

    def evidence(runs: Axis, proteins: Axis) -> tuple[int, ...]:
        names = [] if runs.is_numbered or "runs" in labels else runs.names(columns.RUN)
        return (
            len(sheet.matches(names)[1]) if sheet else len(set(names) & set(_keys(listed))),
            ("proteins" in labels and len(labels["proteins"]) == len(proteins))
            + (hasattr(listed, "__len__") and len(listed) == len(runs)),
            (runs.column(columns.RUN[:-2] + _BAIT) is not None)
            + (proteins.column(columns.PROTEIN + columns.GENE) is not None),
        )

    return evidence(across, down) > evidence(down, across)


def _keys(values: Any) -> list[str]:
    return texts(values.keys()) if hasattr(values, "keys") else []


def _wrong_size(size: int, what: str, shape: Sequence[int]) -> BaitpreyError:
    return BaitpreyError(
        f"There are {size:,} {what}, but the matrix is {shape[0]:,} × {shape[1]:,}. "
        "It must have a row for each run and a column for each protein."
    )


def _unnamed_runs(
    numbers: list[str], sheet: DesignSheet | None, shape: Sequence[int], labelled: bool
) -> list[str]:
    """Rows that are only counted follow the design, unless that names its runs by these numbers."""
    if sheet is None:
        return [f"run{number + 1}" for number in range(len(numbers))]
    if labelled and set(sheet.listed_runs) <= set(numbers):
        return numbers
    if len(sheet.listed_runs) != len(numbers):
        raise _wrong_size(len(sheet.listed_runs), "runs in the design", shape)
    return sheet.listed_runs


def _proteins(axis: Axis, unnamed: bool, labels: Mapping[str, Any]) -> Proteins:
    ids = [f"protein{n + 1}" for n in range(len(axis))] if unnamed else axis.names(columns.PROTEIN)
    genes, lengths = (
        aligned(labels[name], ids, name, "proteins") if name in labels else axis.column(headers)
        for name, headers in (("genes", columns.GENE), ("lengths", columns.LENGTH))
    )
    return Proteins.of(
        genes if genes and unnamed else ids, genes, lengths and lengths_of(Labels.of(lengths))
    )


def _own_design(axis: Axis, runs: list[str], labels: Mapping[str, Any]) -> Design | None:
    """From `baits` and `is_control`, a design that goes by position, or the axis's own columns."""
    if "design" in labels:
        axis = Axis.of(labels["design"])
        if len(axis) != len(runs):
            raise BaitpreyError(f"The design has {len(axis):,} rows for {len(runs):,} runs.")
    given = {
        name: aligned(labels[name], runs, name, "runs")
        for name in ("baits", "is_control")
        if name in labels
    }
    if "baits" not in given and axis.column(_BAIT) is None:
        if not given:
            return None
        given["baits"] = runs
    details = axis.details
    # What was given takes the place of the columns that would say the same.
    said = {"run", "runs", ""}.union(
        columns.BAIT if "baits" in given else (),
        columns.ROLE + columns.CONTROL if "is_control" in given else (),
    )
    kept = [columns.key(name) not in said for name in texts(details.columns)]
    table = pd.concat([pd.DataFrame({"run": runs, **given}), details.loc[:, kept]], axis=1)
    return DesignSheet(table).design(runs, _NAME)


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
        dense: NDArray[np.float64] = np.asarray(np.ma.filled(np.ma.asarray(matrix, float), np.nan))
    except (TypeError, ValueError) as error:
        raise BaitpreyError(f"The matrix must hold only numbers: {error}.") from None
    if dense.ndim != 2:
        raise BaitpreyError(f"The matrix must be runs × proteins, not of shape {dense.shape}.")
    return cells_of(dense), dense.shape
