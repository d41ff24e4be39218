"""A matrix or an AnnData as measurements: which way round it is, and what its sides are called."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baitprey.io import columns
from baitprey.io.design.plan import Design
from baitprey.io.design.sheet import DesignSheet
from baitprey.io.layouts.identities import NUMBERS, TEXTS, numbers_of, proteins_of, tagged
from baitprey.io.layouts.measurements import Measurements, Request
from baitprey.io.text.files import damage_reported
from baitprey.model import Cells, Floats, Labels, Proteins, as_names
from baitprey.model.study import BESIDE
from baitprey.model.validation import check_names
from baitprey.runtime import BaitpreyError, counted, import_extra, some_of
from baitprey.runtime.guard import will_read

_NAME = "The matrix"
_BAIT = columns.BAIT + columns.CONDITION


def texts(labels: Iterable[Any]) -> list[str]:
    return ["" if pd.isna(label) is True else str(label).strip() for label in labels]


class Axis:
    """The runs or the proteins, from a list, an index of any depth, or a table such as ``obs``."""

    def __init__(self, labels: Any) -> None:
        if not isinstance(labels, pd.DataFrame):
            labels = pd.DataFrame(index=labels if isinstance(labels, pd.Index) else list(labels))
        self.index, self.headers = labels.index, texts(labels.columns)
        self.is_numbered = all(str(label) == str(at) for at, label in enumerate(self.index))
        levels = [name or "" for name in self.index.names]
        self.details = labels.reset_index(names=levels, allow_duplicates=True)
        """The levels of the index, then the columns."""

    def __len__(self) -> int:
        return len(self.index)

    def column(self, names: Sequence[str]) -> list[str] | None:
        found = columns.find(texts(self.details.columns), names)
        return texts(self.details.iloc[:, found[0]]) if found else None

    def names(self, known: Sequence[str]) -> list[str]:
        """The index, unless it only counts or has several levels and a column names them better."""
        index = self.index
        if index.nlevels == 1 and not self.is_numbered:
            return texts(index)
        levels = [texts(index.get_level_values(level)) for level in range(index.nlevels)]
        for names in (self.column(known), *levels):
            if names is not None and len(set(names)) == len(names):
                return names
        return ["_".join(parts) for parts in zip(*levels, strict=True)]


def _aligned(values: Any, names: list[str], what: str, along: str) -> list[str]:
    """One text for each name: by name from a mapping or a Series indexed by them, else in order."""
    if isinstance(values, Mapping | pd.Series):
        by_name = {str(name).strip(): value for name, value in values.items()}
        if by_name.keys() >= set(names):
            return texts(by_name[name] for name in names)
        if isinstance(values, Mapping) or not Axis(values.index).is_numbered:
            known = [name for name in names if name in by_name]
            if known and along == "proteins":
                return texts(map(by_name.get, names))
            if known or isinstance(values, Mapping):
                missing = next(name for name in names if name not in by_name)
                raise BaitpreyError(f"{what}= has no entry for {missing}. Add one, or give a list.")
    listed = texts(values if isinstance(values, Iterable) else [values])
    if len(listed) != len(names):
        raise BaitpreyError(
            f"{what}= needs an entry for each of the {len(names):,} {along}, not {len(listed):,}."
        )
    return listed


def measure_file(path: Path, request: Request) -> Measurements:
    anndata = import_extra("anndata", "anndata")
    if not path.is_file():
        raise BaitpreyError(f"Cannot read {path}: No such file.")
    will_read(path)
    with damage_reported(path, "AnnData"):
        data = anndata.read_h5ad(path)
    return replace(measure_anndata(data, request, data.obs), name=str(path), sources=(str(path),))


def measure_anndata(
    data: Any, request: Request, runs: pd.DataFrame, layer: str | None = None
) -> Measurements:
    """One that states its quantity was a study before, so its proteins are not flagged again."""
    matrix, axes = _layer(data, layer, request.quantity), [Axis(runs), Axis(data.var)]
    table = measure_matrix(matrix, axes, request, {})
    if (stated := str(data.uns.get("quantity"))) not in ("counts", "intensities"):
        return table
    is_whole = layer is None and request.keeps_both and table.runs == texts(data.obs_names)
    return replace(
        table,
        quantity=request.quantity or (stated if layer is None else None),
        flags=np.zeros_like(table.flags),
        beside={k: _cells(data.layers[k])[0] for k in BESIDE if is_whole and k in data.layers},
        program=str(data.uns.get("program", "")),
    )


def _layer(data: Any, layer: str | None, quantity: str | None) -> Any:
    layers = [name for name in data.layers if name is not None]
    if layer is None and quantity in layers:
        layer = quantity
    if layer not in layers and (layer is not None or data.X is None):
        wanted = "X" if layer is None else f"layer {layer}"
        raise BaitpreyError(
            f"The AnnData has no {wanted}. Choose one with layer=: {some_of(layers) or 'none'}."
        )
    matrix = data.X if layer is None else data.layers[layer]
    return matrix.to_memory() if hasattr(matrix, "to_memory") else matrix


def measure_matrix(
    matrix: Any, axes: Sequence[Axis] | None, request: Request, labels: Mapping[str, Any]
) -> Measurements:
    """`axes` are the matrix's own labels, and `labels` those that `from_matrix` was given."""
    cells, shape = _cells(matrix)
    sheet = request.design
    down, across = axes or (Axis(range(size)) for size in shape)
    given = {name: Axis(labels[name]) for name in ("runs", "proteins") if name in labels}
    if _has_runs_across(down, across, sheet, {**labels, **given}):
        down, across, cells = across, down, Cells(cells.protein, cells.run, cells.value)
    for name, own in (("runs", down), ("proteins", across)):
        if len(given.setdefault(name, own)) != len(own):
            raise _wrong_size(len(given[name]), name, shape)
    runs = given["runs"].names(columns.RUN)
    if "runs" not in labels and runs == texts(range(len(runs))):
        # Rows that are only counted follow the design, unless that names them by these numbers.
        if sheet is None:
            runs = [f"run{number + 1}" for number in range(len(runs))]
        elif axes is None or not set(sheet.listed_runs) <= set(runs):
            if len(sheet.listed_runs) != len(runs):
                raise _wrong_size(len(sheet.listed_runs), "runs in the design", shape)
            runs = sheet.listed_runs
    check_names(as_names(runs), "run")
    proteins, notes = _proteins(given["proteins"], not axes and "proteins" not in labels, labels)
    design = None if sheet else _own_design(given["runs"], runs, labels)
    flags = tagged(proteins.ids)
    return Measurements(_NAME, runs, proteins, cells, request.quantity, flags, design, notes=notes)


def _has_runs_across(down: Axis, across: Axis, sheet: DesignSheet | None, labels: Any) -> bool:
    """By an index named for proteins, the design's runs, the number of labels, or the titles."""
    of_runs = (labels[name] for name in ("runs", "baits", "design") if name in labels)
    listed: Any = sheet.listed_runs if sheet else next(of_runs, ())
    keys = set(texts(listed.keys()) if hasattr(listed, "keys") else ())

    def evidence(runs: Axis, proteins: Axis) -> tuple[int, ...]:
        names = [] if runs.is_numbered or "runs" in labels else runs.names(columns.RUN)
        return (
            bool(columns.find(texts(proteins.index.names), columns.PROTEIN + columns.GENE))
            and proteins.index.nlevels == 1,
            len(sheet.matches(names)[1]) if sheet else len(keys.intersection(names)),
            ("proteins" in labels and len(labels["proteins"]) == len(proteins))
            + (hasattr(listed, "__len__") and len(listed) == len(runs)),
            (runs.column(columns.RUN[:-2] + _BAIT) is not None)
            + (proteins.column(columns.PROTEIN + columns.GENE) is not None),
        )

    return evidence(across, down) > evidence(down, across)


def _wrong_size(size: int, what: str, shape: Sequence[int]) -> BaitpreyError:
    return BaitpreyError(
        f"There are {size:,} {what}, but the matrix is {shape[0]:,} × {shape[1]:,}. "
        "It must have a row for each run and a column for each protein."
    )


def _proteins(axis: Axis, unnamed: bool, labels: Mapping[str, Any]) -> tuple[Proteins, list[str]]:
    ids = [f"protein{n + 1}" for n in range(len(axis))] if unnamed else axis.names(columns.PROTEIN)
    said = {role: axis.column(names) for role, names in {**TEXTS, **NUMBERS}.items()}
    for name in labels.keys() & {"genes", "lengths"}:
        said[name.removesuffix("s")] = _aligned(labels[name], ids, name, "proteins")
    details = {role: as_names(column) for role in TEXTS if (column := said[role])}
    numbers = {role: numbers_of(Labels.of(column)) for role in NUMBERS if (column := said[role])}
    known = {*columns.PROTEIN}.union(*TEXTS.values(), *NUMBERS.values())
    notes = []
    if others := [name for name in axis.headers if columns.key(name) not in known]:
        notes.append(f"Left out {counted(len(others), 'column')} on proteins: {some_of(others)}.")
    names = as_names((unnamed and said["gene"]) or ids)
    return proteins_of(names, details | numbers, notes), notes


def _own_design(axis: Axis, runs: list[str], labels: Mapping[str, Any]) -> Design | None:
    """From `baits` and `is_control`, a design that goes by position, or the axis's own columns."""
    if "design" in labels:
        axis = Axis(labels["design"])
        if len(axis) != len(runs):
            raise BaitpreyError(f"The design has {len(axis):,} rows for {len(runs):,} runs.")
    given = {
        name: _aligned(labels[name], runs, name, "runs")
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
        dense: Floats = np.asarray(np.ma.filled(np.ma.asarray(matrix, float), np.nan))
    except (TypeError, ValueError) as error:
        raise BaitpreyError(f"The matrix must hold only numbers: {error}.") from None
    if dense.ndim != 2:
        raise BaitpreyError(f"The matrix must be runs × proteins, not of shape {dense.shape}.")
    return Cells.of_dense(dense), dense.shape
