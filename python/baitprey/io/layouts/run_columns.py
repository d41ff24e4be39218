"""Which columns are runs, where no program's description says so."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from baitprey.io import columns
from baitprey.io.layouts.programs.layout import Header, Layout, RunColumn
from baitprey.io.text.rows import Rows
from baitprey.io.text.sheet import Sheet
from baitprey.runtime.wording import some_of

_SUMMARIES: dict[str, Callable[..., Any]] = {
    "max": np.max,
    "min": np.min,
    "median": np.median,
    **dict.fromkeys(("total", "sum", "all"), np.sum),
    **dict.fromkeys(("mean", "average", "avg", "ave"), np.mean),
}
_KINDS = "combined|unique|razor|summarized"
_WHOLE_KEY = re.compile(
    rf"({'|'.join(_SUMMARIES)}|{_KINDS})?"
    r"(spc|(spectral|msms)?counts?|intensity|sc|numspecstot|ibaq)"
    rf"|{_KINDS}|mw|mass|molweight|molecularweight|(calc)?pi|pep|freq|numexpt|pepatlas|index|rank"
    r"|bestmsms|peptidecounts.*|sequencelengths|ratio[hm][ml].*|notes?|comments?|remarks?"
    r"|unnamed0|x|id"
)
_ENDING = re.compile(
    r"(peptides|proteins|sequences|psms|score|coverage|[pq]value|probability|fdr|foldchange)"
    r"(inpercent|percent|pct)?$|(inkda|(weight|mass|mw)kda)$"
)
_NAMES_PROTEINS = {*columns.PROTEIN, *columns.GENE, *columns.LENGTH, *columns.DESCRIPTION}


def plain_runs(
    sheet: Sheet,
    layout: Layout,
    header: Header,
    taken: Collection[int | None],
    listed: Collection[int],
) -> list[RunColumn]:
    """The columns that the design lists, and those of numbers that do not describe the proteins."""
    runs, described = [], []
    for at, name in enumerate(header.names):
        if at in taken or not (key := columns.key(name)):
            continue
        if at not in listed and (layout.is_no_run(name) or not sheet.is_numeric(at)):
            continue
        # A total can be that of some runs only. MAX is a gene, and a design may have forgotten it.
        is_summary = bool(listed) and key in _SUMMARIES and key not in ("max", "min")
        if at in listed or not (is_summary or _describes_proteins(key)):
            runs.append(RunColumn(name, at))
        elif sheet.sample(at):
            described.append(name)
    _note_no_runs(sheet, described)
    return runs


def _describes_proteins(key: str) -> bool:
    return key in _NAMES_PROTEINS or bool(_WHOLE_KEY.fullmatch(key) or _ENDING.search(key))


def without_summaries(
    sheet: Sheet,
    runs: list[RunColumn],
    wanted: list[RunColumn],
    rows: Rows,
    listed: Collection[int],
) -> tuple[list[RunColumn], list[RunColumn], Rows]:
    """A column named Max or Total is a run, unless each of its rows is that of the other runs."""
    keys = [columns.key(run.name) for run in wanted]
    doubtful = [n for n, key in enumerate(keys) if key in _SUMMARIES and wanted[n].at not in listed]
    if not doubtful or len(wanted) - len(doubtful) < 2:
        return runs, wanted, rows
    others = np.delete(rows.numbers, doubtful, axis=1)
    found = [
        n
        for n in doubtful
        if np.allclose(_SUMMARIES[keys[n]](others, axis=1), rows.numbers[:, n], 1e-3, 0.05)
    ]
    summaries = [wanted[n] for n in found]
    _note_no_runs(sheet, [run.name for run in summaries])
    runs, wanted = ([run for run in some if run not in summaries] for some in (runs, wanted))
    return runs, wanted, Rows(rows.lines, rows.texts, np.delete(rows.numbers, found, axis=1))


def _note_no_runs(sheet: Sheet, names: list[str]) -> None:
    if names:
        sheet.notes.append(
            f"Took {some_of(names, 12)} to describe the proteins. If one is a run, list it in the "
            "design sheet."
        )
