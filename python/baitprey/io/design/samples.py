"""Merges the runs of one sample: its repeat injections and its fractions."""

from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from baitprey.io.columns import key
from baitprey.io.design.entries import Entries
from baitprey.io.design.plan import gathered
from baitprey.model import Cells, Labels, Names, Study, as_names
from baitprey.model.arrays import distinct_pairs
from baitprey.runtime import BaitpreyError, Note, counted

MERGED = "merged runs"
_FRACTION = "comment[fraction identifier]"


def merge_samples(study: Study, samples: Names) -> Study:
    """Counts are summed. Intensities are averaged over the injections that saw the protein.

    The fractions that an SDRF names add up.
    """
    runs = study.runs
    # A run without a sample stays on its own, even if a sample has its name.
    merged = Labels.of(np.where(samples == "", "\t" + runs.names, samples))
    if len(merged.names) == len(runs):
        return study
    first = merged.first_rows()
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
    parts = np.zeros(len(runs), np.int64) if fractions is None else Labels.of(fractions).codes
    sample_of, _, injected = distinct_pairs(merged.codes, parts)

    def pooled(cells: Cells, are_counts: bool = False) -> Cells:
        if are_counts:
            return _pooled(cells, merged.codes, average=False)
        return _pooled(_pooled(cells, injected, average=True), sample_of, average=False)

    are_counts = study.quantity == "counts"
    steps = {
        "summing counts": are_counts,
        "averaging intensities": not are_counts or study.intensities is not None,
        "summing fractions": not are_counts and len(sample_of) > len(first),
    }
    how = " and ".join(step for step, is_taken in steps.items() if is_taken)
    text = f"Merged {counted(len(runs), 'run')} into {counted(len(first), 'sample')}, {how}."
    note = Note(text, "method")
    others = {MERGED: runs.names} | {h: c for h, c in runs.others.items() if h != MERGED}
    runs = replace(
        runs[first],
        names=as_names(name.lstrip("\t") for name in merged.names),
        batches=gathered(Labels.of(runs.batches), merged),
        others={header: gathered(Labels.of(c), merged) for header, c in others.items()},
    )
    return replace(
        study,
        runs=runs,
        listed=pooled(study.cells, are_counts),
        intensities=study.intensities and pooled(study.intensities),
        ibaq=study.ibaq and pooled(study.ibaq),
        reading_notes=(*study.reading_notes, note),
    )


def unmerged(entries: Entries) -> Entries:
    """A study's own design with a row for each merged run, so that it fits the study's table too.

    It does not tell which run was which fraction.
    """
    fractions = entries.texts(key(_FRACTION))
    if MERGED not in entries.columns or any(";" in text for text in fractions):
        return entries
    names = [text.split(";") for text in entries.columns[MERGED].texts()]
    row = np.repeat(np.arange(len(names)), list(map(len, names)))
    cells = {header: column[row] for header, column in entries.columns.items()}
    runs = [cells.pop(entries.headers(["run"])[0]), Labels.of(chain.from_iterable(names))]
    rows = replace(entries.rows, lines=entries.rows.lines[row])
    return replace(entries, rows=rows, columns=cells, runs=runs)


def _pooled(cells: Cells, pool_of_run: NDArray[np.integer], average: bool) -> Cells:
    cells = cells[np.argsort(cells.value)]  # Sums must not depend on the order of the runs.
    pool, protein, same = distinct_pairs(pool_of_run[cells.run], cells.protein)
    return Cells(pool, protein, np.bincount(same, cells.value) / np.bincount(same) ** average)
