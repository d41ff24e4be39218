"""What every `Study` is checked for, once, wherever it came from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Names
from baitprey.runtime.errors import BaitpreyError

if TYPE_CHECKING:
    from baitprey.model.cells import Cells
    from baitprey.model.study import Study

Locate = Callable[[int], str] | None


def validated_cells(study: Study, locate: Locate) -> Cells:
    """Refuse a contradictory study; otherwise give its cells, less the exact repeats."""
    _check_layout(study)
    check_names(study.runs.names, "run")
    check_names(study.proteins.ids, "protein")
    if len(study.runs) and study.runs.is_control.all():
        raise BaitpreyError(
            "The study has no test runs: all runs are controls. Mark the baits' runs with T."
        )
    values = study.listed.value
    if not len(values) or values.max() == 0:
        raise BaitpreyError("The study has no data: every value is zero or missing.")
    if not (values.min() >= 0 and values.max() < np.inf):
        cell = int(np.argmin((values >= 0) & (values < np.inf)))
        problem = "negative" if values[cell] < 0 else "not finite"
        raise BaitpreyError(
            f"{_describe(study, cell, locate)} has the value {values[cell]:g}, which is {problem}. "
            "Give counts or intensities as measured, or declare logarithms with --quantity log2."
        )
    return _without_repeats(study, locate)


def _check_layout(study: Study) -> None:
    if study.quantity not in ("counts", "intensities"):
        raise BaitpreyError(f"A study holds counts or intensities, not {study.quantity!r}.")
    for part in (study.runs, study.proteins, study.listed):
        shapes = {name: column.shape for name, column in part.arrays().items()}
        if set(shapes.values()) != {(len(part),)}:
            raise BaitpreyError(f"The columns of {type(part).__name__} differ in shape: {shapes}.")
    cells = study.listed
    if len(cells) and (cells.run.max() >= study.shape[0] or cells.protein.max() >= study.shape[1]):
        raise BaitpreyError("A cell lies outside the study's runs or proteins.")


def check_names(names: Names, what: str) -> None:
    distinct = set(names.tolist())
    if "" in distinct:
        raise BaitpreyError(f"A {what} has no name. Give every {what} one.")
    if len(distinct) < len(names):
        name = Counter(names.tolist()).most_common(1)[0][0]
        raise BaitpreyError(f"The {what} {name} is listed twice. Give every {what} its own name.")


def _without_repeats(study: Study, locate: Locate) -> Cells:
    cells = study.listed
    later, earlier = repeats(cells, study.shape)
    if not len(later):
        return cells
    differ = np.flatnonzero(cells.value[later] != cells.value[earlier])
    if len(differ):
        second, first = later[differ[0]], earlier[differ[0]]
        raise BaitpreyError(
            f"{_describe(study, second, locate)} has the value {cells.value[second]:.15g}, but "
            f"also {cells.value[first]:.15g}{f' ({locate(first)})' if locate else ''}. "
            "Keep one of the two, or add them up."
        )
    return cells[np.delete(np.arange(len(cells)), later)]


def repeats(cells: Cells, shape: tuple[int, int]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The cells whose run and protein came before, and for each the latest such cell."""
    keys: NDArray[Any] = cells.run.astype(np.uint32 if shape[0] * shape[1] < 2**32 else np.uint64)
    keys *= shape[1]
    keys += cells.protein
    if _increases(keys) or _increases(np.sort(keys)):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    order = np.argsort(keys, kind="stable")
    again = np.flatnonzero(np.diff(keys[order]) == 0)
    return order[again + 1], order[again]


def _increases(keys: NDArray[Any]) -> bool:
    return bool((keys[1:] > keys[:-1]).all())


def _describe(study: Study, cell: int, locate: Locate) -> str:
    protein = study.proteins.ids[study.listed.protein[cell]]
    run = study.runs.names[study.listed.run[cell]]
    return f"{locate(cell) + ': ' if locate else ''}{protein} in run {run}"
