"""Studies from and to what is in memory: DataFrames, NumPy and SciPy matrices, and AnnData."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from baitprey.io.design.plan import Design
from baitprey.io.layouts.long import ROLES
from baitprey.io.layouts.matrices import Axis, measure_anndata, measure_matrix
from baitprey.io.layouts.measurements import Measurements, Request
from baitprey.io.reading import measure, study_of
from baitprey.io.text import Source
from baitprey.io.text.typed import as_frame
from baitprey.model import Runs, Study
from baitprey.model.study import BESIDE
from baitprey.runtime import BaitpreyError, import_extra, some_of
from baitprey.runtime.memory import require_memory

_MOST_ROWS_SHOWN = 40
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
    options["columns"] = named | options.pop("columns", {})
    return _study(partial(measure, frame), design, **options)


def from_matrix(matrix: Any, design: Source | None, **options: Any) -> Study:
    _check_options("from_matrix", options, *_LABELS)
    labels = {name: given for name in _LABELS if (given := options.pop(name, None)) is not None}
    if design is not None and labels.keys() & {"baits", "is_control"}:
        raise BaitpreyError("Give either design=, or baits= and is_control=, but not both.")
    is_table = isinstance(design, pd.DataFrame) and set(design) <= {*_DESIGN_COLUMNS[:-1], "gene"}
    if is_table and Axis(design).is_numbered:
        labels["design"], design = design, None  # It names no runs, and goes by position.
    axes = list(map(Axis, matrix.axes)) if isinstance(matrix, pd.DataFrame) else None
    if axes and not labels and any(kind.kind not in "biuf" for kind in matrix.dtypes):
        return _study(partial(measure, matrix), design, **options)
    return _study(partial(measure_matrix, matrix, axes, labels=labels), design, **options)


def from_anndata(data: Any, design: Source | None, **options: Any) -> Study:
    _check_options("from_anndata", options, "layer", *_DESIGN_COLUMNS)
    if not hasattr(data, "obs_names"):
        raise BaitpreyError(f"from_anndata takes an AnnData, not a {type(data).__name__}.")
    runs, layer = _renamed(data.obs, _DESIGN_COLUMNS, options), options.pop("layer", None)
    return _study(partial(measure_anndata, data, runs=runs, layer=layer), design, **options)


def _check_options(function: str, options: dict[str, Any], *own: str) -> None:
    known = [*own, *_OF_READ, "controls"]
    if unknown := [name for name in options if name not in known]:
        raise BaitpreyError(f"{function} has no option {unknown[0]}, only {', '.join(known)}.")


def _renamed(frame: pd.DataFrame, headers: Sequence[str], options: dict[str, Any]) -> pd.DataFrame:
    """The columns that options name get the header that the reader knows."""
    renamed = {options.pop(name): name for name in headers if name in options}
    for name in renamed:
        if name not in frame.columns:
            listed = some_of(map(str, frame.columns), 30)
            raise BaitpreyError(f'There is no column "{name}", only {listed}.')
    replaced = [name for name in renamed.values() if name in frame.columns and name not in renamed]
    return frame.drop(columns=replaced).rename(columns=renamed)


def _study(measure: Callable[[Request], Measurements], design: Any, **options: Any) -> Study:
    """Scores of pairs need no design, so data in memory can do without."""
    controls = options.pop("controls", None)
    table = measure(request := Request.of(design, **options))
    if request.design is None and table.design is None:
        note = f"No design was given, so each run ({some_of(table.runs, 3)}) is a bait of its own."
        table = replace(table, design=Design(Runs.of(table.runs, table.runs), True, notes=[note]))
    return study_of(table, request, controls)


def to_frame(study: Study) -> pd.DataFrame:
    runs, proteins = study.shape
    what = f"A frame of {runs:,} runs × {proteins:,} proteins"
    require_memory(8 * runs * proteins, what, "Use to_sparse or to_anndata, or select a part.")
    index = pd.Index(study.runs.names.copy(), name="run")
    columns = pd.Index(study.proteins.ids.copy(), name="protein")
    return pd.DataFrame(study.to_dense(), index, columns, copy=False)


def to_anndata(study: Study) -> Any:
    anndata, sparse = (import_extra(name, "anndata") for name in ("anndata", "scipy.sparse"))
    beside = {name: cells for name in BESIDE if (cells := getattr(study, name)) is not None}
    return anndata.AnnData(
        sparse.csr_matrix(study.to_sparse()),
        obs=study.design.set_index("run"),
        var=pd.DataFrame(study.proteins.as_sheet()).set_index("protein"),
        uns={"quantity": study.quantity, "program": study.program},
        layers={n: sparse.csr_matrix(study.with_cells(c).to_sparse()) for n, c in beside.items()},
    )


def to_html(study: Study) -> str:
    runs = study.runs
    sets = np.append(study.replicates.names, "")[study.replicates.of_run]
    keys = [np.where(runs.is_control, "Control", "Bait"), np.where(sets == "", runs.baits, sets)]
    each = pd.DataFrame({"Runs": runs.names, "Proteins in a run": study.proteins_seen})
    rows = each.groupby(keys).agg({"Runs": some_of, "Proteins in a run": "median"})
    table = rows.to_html(max_rows=_MOST_ROWS_SHOWN, float_format="{:,.0f}".format)
    notes = "".join(f"<li>{escape(note)}</li>" for note in study.notes)
    return f"<p><b>{escape(repr(study))}</b></p>{table}<ul>{notes}</ul>"
