"""DIA-NN's main report, which has a row for each precursor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from baitprey.io.columns import key, words
from baitprey.io.text import Rows, Sheet
from baitprey.model import Floats, Labels, Mask, Places
from baitprey.runtime import Note, counted

FILTERS = {
    "Decoy": 0,
    "Q.Value": 0.01,
    "Global.Q.Value": 0.01,
    "Lib.Q.Value": 0.01,
    "PG.Q.Value": 0.05,
    "Global.PG.Q.Value": 0.01,
    "Lib.PG.Q.Value": 0.01,
    "Channel.Q.Value": 0.05,
}
"""The most that a row may have, as DIA-NN's manual advises.

After matching between runs, the library's q-values are the ones that hold for the whole study.
"""
# Parquet holds q-values in single precision, where 0.05 is a little more than that.
_SLACK = 1 + 1e-6
_MOST_SLOTS = 1 << 26


def is_report(keys: set[str]) -> bool:
    groups = ("proteingroup", "run filename", "pgmaxlfq pgquantity pgnormalised")
    return not any(keys.isdisjoint(words(group)) for group in groups)


class Report:
    """Reads a row for each run and protein, without ever holding the rows of all precursors."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.runs: set[str] = set()
        """Those too of which no row passes."""
        found = {sheet.find([key(name)]): most for name, most in FILTERS.items()}
        self.filters = {at: most for at, most in found.items() if at is not None}

    def read(self, texts: Sequence[int | None], value: int) -> Rows:
        """`texts` start with the run, the channel and the protein."""
        parts, total, failed, empty = [], 0, 0, 0
        names = [at for at in texts[:3] if at is not None]
        wanted = [at for at in texts if at is not None]
        for rows in self.sheet.parts(wanted, [value, *self.filters]):
            fails = np.zeros(len(rows.lines), bool)
            for values, most in zip(rows.numbers.T[1:], self.filters.values(), strict=True):
                fails |= values > most * _SLACK
            run, *_, protein = rows.texts[: len(names)]
            values = rows.numbers[:, 0]
            is_empty = protein.is_empty | (values == 0) | np.isnan(values)
            kept = np.flatnonzero(~(fails | is_empty))
            total += len(fails)
            failed += int(np.count_nonzero(fails & ~is_empty))
            empty += int(np.count_nonzero(is_empty))
            self.runs.update(run.names[run.codes[np.diff(run.codes, prepend=-1) != 0]].tolist())
            kept = kept[_are_distinct(rows.texts[: len(names)], values, kept)]
            labels = [column[kept] for column in rows.texts]
            parts.append((rows.lines[kept], values[kept, None], *labels))
        limits = ", ".join(f"{self.sheet.title(at)} {most:g}" for at, most in self.filters.items())
        if total == failed + empty:
            raise self.sheet.error(
                f"none of its {counted(total, 'row')} has a protein's quantity and passes "
                f"DIA-NN's filters (at most {limits}). Check the search."
            )
        lines, numbers, *columns = zip(*parts, strict=True)
        rows = Rows(np.concatenate(lines), [*map(Labels.joined, columns)], np.concatenate(numbers))
        keys = list(map(Labels.compact, rows.texts[: len(names)]))
        rows = rows[_are_distinct(keys, rows.numbers[:, 0], slice(None))]
        filtered = f"Left out {counted(failed, 'row')} above DIA-NN's advised limits ({limits})."
        self.sheet.notes += [
            Note(filtered, "dropped")
            if limits
            else "The report has no q-values, so it is taken to be filtered already.",
            *[f"Left out {counted(empty, 'row')} without a protein or a quantity."] * bool(empty),
            f"The other {counted(total - failed - empty, 'row')} give "
            f"{counted(len(rows.lines), 'value')}, one for each run and protein.",
        ]
        found = dict(zip(wanted, rows.texts, strict=True))
        blank = Labels.repeated("", len(rows.lines))
        return replace(rows, texts=[blank if at is None else found[at] for at in texts])


def _are_distinct(names: Sequence[Labels], values: Floats, rows: Places | slice) -> Mask:
    """Of the rows that agree in names and value, all but one are false. Sorting would be slow."""
    values = values[rows]
    keys, size = np.zeros(len(values), np.int64), 1
    for labels in names:
        if len(labels.names) > 1:
            keys *= len(labels.names)
            keys += labels.codes[rows]
            size *= len(labels.names)
    # Keys that share a slot can leave a repeat, which the study then drops.
    slots = keys if size <= _MOST_SLOTS else keys % _MOST_SLOTS
    latest, own = np.empty(min(size, _MOST_SLOTS), np.uint32), np.arange(len(keys), dtype=np.uint32)
    latest[slots] = own
    other = latest.take(slots)
    distinct: Mask = (other == own) | (values.take(other) != values)
    return distinct if slots is keys else distinct | (keys.take(other) != keys)
