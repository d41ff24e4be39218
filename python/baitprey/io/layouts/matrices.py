"""A matrix or an AnnData as measurements: which way round it is, and what its sides are called."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.design.plan import Design
from baitprey.io.design.sheet import DesignSheet
from baitprey.io.layouts.identities import NUMBERS, TEXTS, numbers_of, proteins_of, tagged
from baitprey.io.layouts.measurements import Measurements, Request
from baitprey.io.text.files import damage_reported
from baitprey.model.arrays import Labels, as_names
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.study import BESIDE
from baitprey.model.validation import check_names
from baitprey.runtime.errors import BaitpreyError, import_extra
from baitprey.runtime.guard import will_read
from baitprey.runtime.wording import counted, some_of

_NAME = "The matrix"
_BAIT = columns.BAIT + columns.CONDITION


def texts(labels: Iterable[Any]) -> list[str]:
    return ["" if pd.isna(label) is True else str(label).strip() for label in labels]


@dataclass(frozen=True)
class Axis:
    """The runs or the proteins: their names as the index, and what else is known as columns."""

    table: pd.DataFrame

    @classmethod
    def of(cls, labels: Any) -> Axis:
        """From a size, a list, an index of any depth, or a table such as AnnData's ``obs``."""
        if isinstance(labels, pd.DataFrame):
            return cls(labels)
        if isinstance(labels, int):
            return cls(pd.DataFrame(index=pd.RangeIndex(labels)))
        return cls(pd.DataFrame(index=labels if isinstance(labels, pd.Index) else list(labels)))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def details(self) -> pd.DataFrame:
        """The levels of the index, then the columns."""
        index = self.table.index
        levels = pd.DataFrame({at: index.get_level_values(at) for at in range(index.nlevels)})
        levels.columns = pd.Index([name or "" for name in index.names])
        return pd.concat([levels, self.table.reset_index(drop=True)], axis=1)

    def column(self, names: Sequence[str]) -> list[str] | None:
        found = columns.find(texts([*self.table.index.names, *self.table.columns]), names)
        return texts(self.details.iloc[:, found[0]]) if found else None

    def names(self, known: Sequence[str]) -> list[str]:
        """The index, unless it only counts or has several levels and a column names them better."""
        index = self.table.index
        if index.nlevels == 1 and not self.is_numbered:
            return texts(index)
        levels = [texts(index.get_level_values(level)) for level in range(index.nlevels)]
        for names in (self.column(known), *levels):
            if names is not None and len(set(names)) == len(names):
                return names
        return ["_".join(parts) for parts in zip(*levels, strict=True)]

    @property
    def is_numbered(self) -> bool:
        return all(str(label) == str(number) for number, label in enumerate(self.table.index))


def _aligned(values: Any, names: list[str], what: str, along: str) -> list[str]:
    """One text for each name: by name from a mapping or a Series indexed by them, else in order."""
    if isinstance(values, Mapping | pd.Series):
        by_name = {str(name).strip(): value for name, value in values.items()}
        if by_name.keys() >= set(names):
            return texts(by_name[name] for name in names)
        if isinstance(values, Mapping) or not Axis.of(values.index).is_numbered:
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
    matrix, axes = _layer(data, layer, request.quantity), [Axis.of(runs), Axis.of(data.var)]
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
    proteins, notes = _proteins(given["proteins"], not axes and "proteins" not in labels, labels)
    design = None if sheet else _own_design(given["runs"], runs, labels)
    flags = tagged(proteins.ids)
    return Measurements(_NAME, runs, proteins, cells, request.quantity, flags, design, notes=notes)


def _has_runs_across(
    down: Axis, across: Axis, sheet: DesignSheet | None, labels: Mapping[str, Any]
) -> bool:
    """By an index named for proteins, the design's runs, the number of labels, or the titles."""
    listed = (
        sheet.listed_runs
        if sheet
        else next((labels[name] for name in ("runs", "baits", "design") if name in labels), ())
    )

    def evidence(runs: Axis, proteins: Axis) -> tuple[int, ...]:
        names = [] if runs.is_numbered or "runs" in labels else runs.names(columns.RUN)
        return (
            bool(columns.find(texts(proteins.table.index.names), columns.PROTEIN + columns.GENE))
            and proteins.table.index.nlevels == 1,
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


def _proteins(axis: Axis, unnamed: bool, labels: Mapping[str, Any]) -> tuple[Proteins, list[str]]:
    ids = [f"protein{n + 1}" for n in range(len(axis))] if unnamed else axis.names(columns.PROTEIN)
    said = {role: axis.column(names) for role, names in {**TEXTS, **NUMBERS}.items()}
    for name in labels.keys() & {"genes", "lengths"}:
        said[name.removesuffix("s")] = _aligned(labels[name], ids, name, "proteins")
    details = {role: as_names(column) for role in TEXTS if (column := said[role])}
    numbers = {role: numbers_of(Labels.of(column)) for role in NUMBERS if (column := said[role])}
    known = {*columns.PROTEIN}.union(*TEXTS.values(), *NUMBERS.values())
    notes = []
    if others := [name for name in texts(axis.table.columns) if columns.key(name) not in known]:
        notes.append(f"Left out {counted(len(others), 'column')} on proteins: {some_of(others)}.")
    names = as_names((unnamed and said["gene"]) or ids)
    return proteins_of(names, details, numbers, notes), notes


def _own_design(axis: Axis, runs: list[str], labels: Mapping[str, Any]) -> Design | None:
    """From `baits` and `is_control`, a design that goes by position, or the axis's own columns."""
    if "design" in labels:
        axis = Axis.of(labels["design"])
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
        dense: NDArray[np.float64] = np.asarray(np.ma.filled(np.ma.asarray(matrix, float), np.nan))
    except (TypeError, ValueError) as error:
        raise BaitpreyError(f"The matrix must hold only numbers: {error}.") from None
    if dense.ndim != 2:
        raise BaitpreyError(f"The matrix must be runs × proteins, not of shape {dense.shape}.")
    return Cells.of_dense(dense), dense.shape
