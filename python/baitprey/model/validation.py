"""What every `Study` is checked for, once, wherever it came from."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from baitprey.model.arrays import Names
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.runtime import BaitpreyError


def validated_cells(
    runs: Runs, proteins: Proteins, cells: Cells, locate: Callable[[int], str] | None
) -> Cells:
    """Refuse a contradictory study; otherwise give its cells, less the exact repeats."""

    def described(cell: int) -> str:
        names = f"{proteins.ids[cells.protein[cell]]} in run {runs.names[cells.run[cell]]}"
        return f"{locate(cell) + ': ' if locate else ''}{names} has the value {values[cell]:.15g}"

    for part in (runs, proteins, cells):
        if (shapes := {column.shape for column in part.arrays()}) != {(len(part),)}:
            raise BaitpreyError(f"The columns of {type(part).__name__} differ in shape: {shapes}.")
    if len(cells) and (cells.run.max() >= len(runs) or cells.protein.max() >= len(proteins)):
        raise BaitpreyError("A cell lies outside the study's runs or proteins.")
    check_names(runs.names, "run")
    check_names(proteins.ids, "protein")
    if len(runs) and runs.is_control.all():
        raise BaitpreyError(
            "The study has no test runs: all runs are controls. Mark the baits' runs with T."
        )
    values = cells.value
    if not len(values) or (largest := values.max()) == 0:
        raise BaitpreyError("The study has no data: every value is zero or missing.")
    if not (values.min() >= 0 and largest < np.inf):
        cell = int(np.argmin((values >= 0) & (values < np.inf)))
        raise BaitpreyError(
            f"{described(cell)}, which is {'negative' if values[cell] < 0 else 'not finite'}. "
            "Give counts or intensities as measured, or declare logarithms with --quantity log2."
        )
    later, earlier = cells.repeats((len(runs), len(proteins)))
    if len(differ := np.flatnonzero(values[later] != values[earlier])):
        first = earlier[differ[0]]
        raise BaitpreyError(
            f"{described(later[differ[0]])}, but also {values[first]:.15g}"
            f"{f' ({locate(first)})' if locate else ''}. Keep one of the two, or add them up."
        )
    return cells[np.delete(np.arange(len(cells)), later)] if len(later) else cells


def check_names(names: Names, what: str) -> None:
    distinct = set(names.tolist())
    if "" in distinct:
        raise BaitpreyError(f"A {what} has no name. Give every {what} one.")
    if len(distinct) < len(names):
        name = Counter(names.tolist()).most_common(1)[0][0]
        raise BaitpreyError(f"The {what} {name} is listed twice. Give every {what} its own name.")
