"""A study as SAINT's three files, for other tools."""

from contextlib import ExitStack

import numpy as np

from baitprey.io.columns import SAINT_FILES
from baitprey.io.output.files import atomic
from baitprey.io.output.printing import delimited
from baitprey.io.text import PathLike, as_path
from baitprey.model import Column, Labels, Names, Study, Table, as_names
from baitprey.runtime import BaitpreyError
from baitprey.runtime.guard import keeping_inputs, will_read


@keeping_inputs()
def write_saint(study: Study, folder: PathLike) -> None:
    will_read(*study.sources)
    runs, proteins, cells = study.runs, study.proteins, study.cells
    whole = study.quantity == "counts" and (cells.value == np.floor(cells.value)).all()
    ids, run_names = _without_spaces(proteins.ids), _without_spaces(runs.names)
    # The files know replicates by their bait alone.
    is_split = (runs.conditions != "") & ~runs.is_control
    baits = _without_spaces(np.where(is_split, runs.baits + "_" + runs.conditions, runs.baits))
    inter: list[Column] = [
        Labels(cells.run, run_names),
        Labels(cells.run, baits),
        Labels(cells.protein, ids),
        cells.value.astype(np.int64) if whole else cells.value,
    ]
    prey: list[Column] = [Labels.of(ids), Labels.of(_without_spaces(proteins.genes))]
    # FragPipe writes -1 for an unknown length too.
    if study.quantity == "counts" or not np.isnan(proteins.lengths).all():
        prey.insert(1, np.nan_to_num(proteins.lengths, nan=-1).round().astype(np.int64))
    flags = Labels.of("C" if is_control else "T" for is_control in runs.is_control)
    bait: list[Column] = [Labels.of(run_names), Labels.of(baits), flags]
    folder = as_path(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BaitpreyError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    with ExitStack() as stack:
        for name, columns in zip(SAINT_FILES, (inter, prey, bait), strict=True):
            table = Table({str(at): column for at, column in enumerate(columns)})
            with stack.enter_context(atomic(folder / name)).open("wb") as file:
                file.writelines(delimited([table], "\t", has_header=False))


def _without_spaces(names: Names) -> Names:
    """SAINT splits its lines at any space. Names stay as they are if two would become one."""
    joined = as_names("_".join(name.split()) for name in names)
    return joined if len(set(joined)) == len(set(names)) else names
