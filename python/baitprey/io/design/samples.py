"""Merges the runs of one sample: its repeat injections and its fractions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from baitprey.io.design.plan import gathered
from baitprey.model.arrays import Labels, Names, as_names
from baitprey.model.cells import Cells
from baitprey.model.study import Study
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import counted

_FRACTION = "comment[fraction identifier]"


def merge_samples(study: Study, samples: Names) -> Study:
    """Counts are summed. Intensities are averaged over the injections that saw the protein.

    The fractions that an SDRF names add up.
    """
    runs = study.runs
    # A run without a sample stays on its own, even if a sample has its name.
    merged = Labels.of(
        sample or f"\t{run}" for sample, run in zip(samples, runs.names, strict=True)
    )
    if len(merged.names) == len(runs):
        return study
    first = np.unique(merged.codes, return_index=True)[1]
    alike = {
        "bait": runs.baits,
        "type": runs.is_control,
        "group": runs.groups,
        "condition": runs.conditions,
    }
    for what, column in alike.items():
        if (differs := column != column[first][merged.codes]).any():
            raise BaitpreyError(
                f"The runs of the sample {samples[np.argmax(differs)]} differ in their {what}. The "
                "design's sample column merges repeat injections; rename it if it means otherwise."
            )
    fractions = next((c for h, c in runs.others.items() if h.casefold() == _FRACTION), None)
    cells, how = study.cells, "summing counts"
    if study.quantity != "counts":
        parts = np.zeros(len(runs), np.int64) if fractions is None else Labels.of(fractions).codes
        _, examples, injected = np.unique(
            merged.codes.astype(np.int64) << 32 | parts, return_index=True, return_inverse=True
        )
        cells = _pooled(cells, injected, average=True)
        cells = Cells.of(examples[cells.run], cells.protein, cells.value)
        how = "averaging intensities" + " and summing fractions" * (len(examples) > len(first))
    note = f"Merged {counted(len(runs), 'run')} into {counted(len(first), 'sample')}, {how}."
    runs = replace(
        runs[first],
        names=as_names(name.lstrip("\t") for name in merged.names),
        batches=gathered(Labels.of(runs.batches), merged),
        others={header: gathered(Labels.of(c), merged) for header, c in runs.others.items()},
    )
    listed = _pooled(cells, merged.codes, average=False)
    return replace(study, runs=runs, listed=listed, reading_notes=(*study.reading_notes, note))


def _pooled(cells: Cells, pool_of_run: NDArray[np.integer], average: bool) -> Cells:
    keys = pool_of_run[cells.run].astype(np.int64) << 32 | cells.protein
    order = np.lexsort((cells.value, keys))
    keys, starts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
    values = np.add.reduceat(cells.value[order], starts)
    return Cells.of(keys >> 32, keys & 0xFFFFFFFF, values / sizes if average else values)
