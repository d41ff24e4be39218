"""Matrices with their baits in a row of their own (REPRINT, MiST), and CRAPome's controls."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from baitprey.io import columns
from baitprey.io.design.plan import Design
from baitprey.io.layouts.programs.layout import Header, Layout
from baitprey.io.text.numbers import is_value
from baitprey.io.text.rows import Row
from baitprey.io.text.sheet import Sheet
from baitprey.model.runs import Runs
from baitprey.runtime.wording import counted, some_of

_CONTROL_RUN = re.compile(r"cc\d+")


class Reprint(Layout):
    name = "REPRINT"
    signs = ("_spc", "_numspecstot", "_int")
    marks = ("protid",)
    runs = {
        "counts": ("(?P<name>.+)_(SPC|(?<!^MAX_)(?<!^MIN_)NUMSPECSTOT)",),
        "intensities": ("(?P<name>.+)_INT",),
    }
    no_runs = "all|total|sum|mean|average|avg|ave|median"


class Crapome(Layout):
    """The repository's whole matrix: a gene, two of its accessions, and a column for each run."""

    name = "CRAPome"
    quantity = "counts"
    has_a_row_for_each_gene = True

    def is_certain(self, header: Header) -> bool:
        runs = sum(bool(_CONTROL_RUN.fullmatch(name)) for name in header.keys)
        return {"gene", "uniprot"} <= header.keys and 2 * runs > max(len(header.keys) - 3, 0)


def mist_baits(sheet: Sheet, above: Sequence[Row]) -> Row | None:
    """MiST's matrix has its runs and baits in two rows above the one that names the proteins."""
    if sheet.find(["pepatlas"]) is None or len(above) < 2:
        return None
    sheet.header[4:] = above[-2].cells[4:]
    sheet.start_at(0, above[-2:])
    return above[-1]


def second_row_baits(sheet: Sheet, protein: int) -> Row | None:
    if not sheet.head:
        return None
    row = sheet.head[0]
    leads = ("na", "", "bait", "baits", columns.key(sheet.header[protein]))
    if columns.key(row.cell(protein)) not in leads or all(
        map(is_value, row.cells[protein + 3 :] or row.cells[-1:])
    ):
        return None
    if not row.cell(protein) and sheet.find(["protid"]) is None:
        return None
    sheet.start_at(1, [row])
    return row


def design_in(sheet: Sheet, row: Row, runs: Mapping[str, int]) -> Design:
    """Philosopher sorts the row of baits apart from the runs, which can put them out of step."""
    if blank := [run for run, at in runs.items() if not row.cell(at)]:
        raise sheet.error(f"the run {blank[0]} has no bait in this row. Fill it in.", row.line)
    given = {run: row.cell(at) for run, at in runs.items()}
    named = _baits_by_name(given)
    notes = []
    if moved := [run for run in given if named[run] != given[run]]:
        strays = [run for run in moved if _words(given[run]) not in _words(run)]
        if Counter(named.values()) == Counter(given.values()):
            notes.append(
                f"The row of baits contradicts the names of {counted(len(moved), 'run')} "
                f"({some_of(moved)}), as if it was sorted apart from them. Went by the names."
            )
            given = named
        elif {given[run] for run in strays} & {named[run] for run in strays}:
            raise sheet.error(
                f"this row gives the run {strays[0]} the bait {given[strays[0]]}, and seems to be "
                "out of step with the runs. Correct it, or delete it and give a design sheet.",
                row.line,
            )
    return Design(Runs.of(given, given.values(), [False] * len(given)), marked=False, notes=notes)


def _baits_by_name(given: Mapping[str, str]) -> dict[str, str]:
    """For each run the longest of the baits that stands in its name, or else its own."""
    baits = {_words(bait): bait for bait in given.values()}

    def named(run: str) -> str:
        words, own = _words(run).split(), _words(given[run])
        spans = ((a, b) for a in range(len(words[:20])) for b in range(a + 1, len(words[:20]) + 1))
        found = [name for a, b in spans if (name := f" {' '.join(words[a:b])} ") in baits]
        if own in found:
            found = [name for name in found if own in name]
        best = max(found, key=len, default=own)
        return given[run] if best == own else baits[best]

    return {run: named(run) for run in given}


def _words(name: str) -> str:
    return f" {' '.join(re.findall(r'[a-z0-9]+', name.casefold())) or name} "
