"""Studies from what is already in memory: DataFrames, NumPy and SciPy matrices, and AnnData."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from baitprey.io.design.plan import Design
from baitprey.io.layouts.long import ROLES
from baitprey.io.layouts.matrices import Axis, measure_anndata, measure_matrix
from baitprey.io.layouts.measurements import Measurements, Request
from baitprey.io.reading import measure, request_of, study_of
from baitprey.io.text.sheet import Source
from baitprey.io.text.typed import as_frame
from baitprey.model.runs import Runs
from baitprey.model.study import Study
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of

_OF_READ = ("quantity", "control_baits", "skip_unlisted", "keep_contaminants", "keep_decoys")
_LABELS = ("runs", "proteins", "genes", "lengths", "baits", "is_control")
_DESIGN_COLUMNS = ("bait", "type", "control", "is_control", "condition", "batch", "group", "sample")


def from_long(frame: Any, design: Source | None, **options: Any) -> Study:
    by_header = ("count", "intensity", "control", "is_control")
    _check_options("from_long", options, "columns", *ROLES, "protein", *by_header)
    if "protein" in options:
        options["prey"] = options.pop("protein")
    for header in ("count", "intensity"):
        if header in options:
            options["value"] = header
    frame = _renamed(as_frame(frame), by_header, options)
    named = {role: str(options.pop(role)) for role in ROLES if role in options}
    request = _request(design, options, named | options.pop("columns", {}))
    return _study(measure(frame, request), request, options)


def from_matrix(matrix: Any, design: Source | None, **options: Any) -> Study:
    _check_options("from_matrix", options, *_LABELS)
    labels = {name: given for name in _LABELS if (given := options.pop(name, None)) is not None}
    if design is not None and labels.keys() & {"baits", "is_control"}:
        raise BaitpreyError("Give either design=, or baits= and is_control=, but not both.")
    if isinstance(design, pd.DataFrame) and _names_no_runs(design):
        labels["design"], design = design, None
    request = _request(design, options)
    if not isinstance(matrix, pd.DataFrame):
        return _study(measure_matrix(matrix, None, request, labels), request, options)
    if not labels and any(kind.kind not in "biuf" for kind in matrix.dtypes):
        return _study(measure(matrix, request), request, options)
    axes = [Axis.of(axis) for axis in matrix.axes]
    return _study(measure_matrix(matrix, axes, request, labels), request, options)


def from_anndata(data: Any, design: Source | None, **options: Any) -> Study:
    _check_options("from_anndata", options, "layer", *_DESIGN_COLUMNS)
    if not hasattr(data, "obs_names"):
        raise BaitpreyError(f"from_anndata takes an AnnData, not a {type(data).__name__}.")
    request, runs = _request(design, options), _renamed(data.obs, _DESIGN_COLUMNS, options)
    table = measure_anndata(data, request, runs, options.pop("layer", None))
    return _study(table, request, options)


def _request(design: Source | None, options: dict[str, Any], columns: Any = None) -> Request:
    """Takes its part out of the options."""
    chosen = {name: options.pop(name) for name in _OF_READ if name in options}
    return request_of(design, columns=columns, **chosen)


def _check_options(function: str, options: dict[str, Any], *own: str) -> None:
    known = [*own, *_OF_READ, "controls"]
    if unknown := [name for name in options if name not in known]:
        raise BaitpreyError(f"{function} has no option {unknown[0]}, only {', '.join(known)}.")


def _names_no_runs(design: pd.DataFrame) -> bool:
    return Axis.of(design).is_numbered and set(design.columns) <= {*_DESIGN_COLUMNS[:-1], "gene"}


def _renamed(frame: pd.DataFrame, headers: Sequence[str], options: dict[str, Any]) -> pd.DataFrame:
    """The columns that options name get the header that the reader knows."""
    renamed = {options.pop(name): name for name in headers if name in options}
    for name in renamed:
        if name not in frame.columns:
            listed = some_of(map(str, frame.columns), 30)
            raise BaitpreyError(f'There is no column "{name}", only {listed}.')
    replaced = [name for name in renamed.values() if name in frame.columns and name not in renamed]
    return frame.drop(columns=replaced).rename(columns=renamed)


def _study(table: Measurements, request: Request, options: dict[str, Any]) -> Study:
    """Scores of pairs need no design, so data in memory can do without."""
    if request.design is None and table.design is None:
        note = f"No design was given, so each run ({some_of(table.runs, 3)}) is a bait of its own."
        runs = Runs.of(table.runs, table.runs, [False] * len(table.runs))
        table = replace(table, design=Design(runs, marked=True, notes=[note]))
    return study_of(table, request, **options)
