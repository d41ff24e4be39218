"""Tables that no program's description fits: which columns are runs, and which are proteins."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from baitprey.io import columns
from baitprey.io.design.plan import DETAILS, design_of
from baitprey.io.design.roles import read_roles
from baitprey.io.layouts.identities import proteins_of, tagged, without_repeats
from baitprey.io.layouts.measurements import Layout, Measurements, Request, unrecognised
from baitprey.io.layouts.programs import Header, Program, RunColumn
from baitprey.io.text import Sheet
from baitprey.model import Cells, Floats, as_names
from baitprey.runtime import some_of

_SUMMARIES: dict[str, Callable[..., Any]] = {
    "max": np.max,
    "min": np.min,
    "median": np.median,
    **dict.fromkeys(("total", "sum", "all"), np.sum),
    **dict.fromkeys(("mean", "average", "avg", "ave"), np.mean),
}
_KINDS = "combined|unique|razor|summarized"
_DESCRIBING_KEY = re.compile(
    rf"({'|'.join(_SUMMARIES)}|{_KINDS})?(spc|(spectral|msms)?counts?|intensity|sc|numspecstot|ibaq)"
    rf"|{_KINDS}|mw|mass|molweight|molecularweight|(calc)?pi|pep|freq|numexpt|pepatlas|index|rank"
    r"|bestmsms|peptidecounts.*|sequencelengths|ratio[hm][ml].*|notes?|comments?|remarks?"
    r"|unnamed0|x|id|aveexpr|basemean|stat|fc|sd|cv|se|df|significant"
    r"|.*(peptides|proteins|sequences|psms|score|coverage|probability|fdr)(inpercent|percent|pct)?"
    r"|.*(inkda|(weight|mass|mw)kda)"
    r"|.*([pq]value|foldchange|log(2|10)?(fc|ratio)|padj|adjp).*"
)
# With a replicate's number after them, these words can name a run: diff_1, PEP_2.
_STATISTIC = re.compile(
    r"(.*[\W_])?([pq][\W_]?val|fdr|ratio|diff(erence)?|vs|peps?|stdev|t.?test)([\W_](.*\D)?)?"
    r"|.+[\W_](mean|avg|average|median|sd|sem|cv)|(mean|avg|average|median|cv|lfc)[\W_].*\D",
    re.IGNORECASE,
)
_LIMMAS = ("t", "B", "F")
_NAMES_PROTEINS = (*columns.PROTEIN, *columns.GENE, *columns.DESCRIPTION)
_OF_THE_BENCH = columns.words("""
    ul µl μl ml ng ug µg μg mg mm min volume vol conc concentration amount yield tube vial well
    plate position lane order date time temperature injected injection digest buffer beads
    identified submitted quantity signal scans rt tic ms ms1 ms2 precursors peptides proteins
    spectra psms total median mean average
""")
_USUAL_INTENSITY = 1000


def protein_column(sheet: Sheet) -> int:
    """By name; else row names, an id or a gene; else the first text that does not repeat itself."""
    for at in columns.find(sheet.header, columns.PROTEIN):
        # "# Protein Groups" counts them.
        if not (sheet.header[at].startswith("#") and sheet.is_numeric(at)):
            sheet.find([columns.key(sheet.header[at])])
            return at
    ids = columns.find(sheet.header, ("id", "", "x", "unnamed0", "name"))
    gene = sheet.find(columns.GENE)
    textual = [at for at in range(len(sheet.header))[:gene] if not sheet.is_numeric(at)]
    if gene is not None:
        textual = [at for at in ids if at in textual] or [gene]
    for at in [at for at in ids if at in textual] or textual[:1] or ids:
        if at == gene or len(set(sheet.sample(at))) > 0.9 * len(sheet.sample(at)):
            _check_are_proteins(sheet, sheet.sample(at) if gene is None else [])
            return at
    raise unrecognised(sheet, "the proteins")


def _check_are_proteins(sheet: Sheet, names: Sequence[str]) -> None:
    """A bench record or a table of the runs' statistics has numbers for each run too."""
    bench = set(_OF_THE_BENCH)
    others = [name for name in names if bench.intersection(re.split(r"[\W_]", name.lower()))]
    if others and len(others) >= min(len(names), max(2, len(names) / 4)):
        raise sheet.error(
            f"it describes the runs ({some_of(others, 3)}), and lists no proteins. Give the table "
            "that has a value for each protein and run."
        )


def run_columns(
    sheet: Sheet, program: Program, header: Header, taken: Collection[Any], listed: Collection[int]
) -> list[RunColumn]:
    """The columns that the design lists, and those of numbers that do not describe the proteins."""

    def describes(name: str, key: str) -> bool:
        # A total can be that of some runs only. MAX is a gene, and a design may have forgotten it.
        return bool(
            (listed and key in _SUMMARIES and key not in ("max", "min"))
            or key in _NAMES_PROTEINS + columns.LENGTH
            or (name in _LIMMAS and "logfc" in header.keys)
            or _DESCRIBING_KEY.fullmatch(key)
            or _STATISTIC.fullmatch(name)
        )

    runs, described = [], []
    for at, name in enumerate(header.names):
        if at in taken or not (key := columns.key(name)):
            continue
        if at not in listed and (program.is_no_run(name) or not sheet.is_numeric(at)):
            continue
        if at in listed or not describes(name, key):
            runs.append(RunColumn(name, at))
        elif sheet.sample(at):
            described.append(name)
    note_no_runs(sheet, described)
    if not runs:
        raise unrecognised(sheet, "the values")
    return runs


def statistics(runs: Sequence[RunColumn], values: Floats, listed: Collection[int]) -> list[int]:
    """Which of the columns are no runs by their values, unless the design lists them.

    Such are the mean of the others under that name, and what is on another scale than most: signed
    fractions, shares, or small numbers among intensities.
    """
    free = [n for n, run in enumerate(runs) if run.at not in listed]
    if not free or len(runs) < 3:
        return []
    most, least = values.max(axis=0), values.min(axis=0)
    is_small = (most > 0) & (most < _USUAL_INTENSITY)
    is_odd = is_small & ((most < 1) | (least < 0) & (least != np.floor(least)))
    if 2 * np.count_nonzero(most > _USUAL_INTENSITY**2) > len(runs):
        is_odd = is_small
    odd = [n for n in free if is_odd[n]] if 2 * np.count_nonzero(is_odd) < len(runs) else []
    named = {n: _SUMMARIES[key] for n in free if (key := columns.key(runs[n].name)) in _SUMMARIES}
    if named and (others := np.delete(values, [*named, *odd], axis=1)).shape[1] > 1:
        odd += [n for n in named if np.allclose(named[n](others, 1), values[:, n], 1e-3, 0.05)]
    return sorted(set(odd))


def note_no_runs(sheet: Sheet, names: list[str]) -> None:
    if names:
        sheet.notes.append(
            f"Took {some_of(names, 12)} to describe the proteins. If one is a run, list it in the "
            "design sheet."
        )


def run_rows(sheet: Sheet, request: Request) -> int | None:
    """The column that names the runs, if they are the rows."""
    design = request.design
    if design is None:
        has_proteins = columns.find(sheet.header, columns.PROTEIN + columns.GENE)
        return None if has_proteins else sheet.find(columns.RUN[:-2])
    named, across = design.matches(sheet.header)
    if 2 * len(across) > len(named.names):
        return None
    candidates = columns.find(sheet.header, columns.RUN)
    if not columns.find(sheet.header[:1], _NAMES_PROTEINS):
        candidates.append(0)
    down = {at: len(design.matches(sheet.sample(at))[1]) for at in candidates}
    best = max(down, key=down.__getitem__, default=None)
    if best is None or down[best] <= len(across):
        return None
    # Runs are often named like their bait's protein, so a few such rows prove nothing.
    is_titled = best in columns.find(sheet.header, columns.RUN[:-2])
    return best if is_titled or 2 * down[best] > len(sheet.sample(best)) else None


class Turned(Layout):
    """A row for each run and a column for each protein."""

    fit = (True, False)

    def __init__(self, sheet: Sheet, request: Request, run: int) -> None:
        self.sheet, self._quantity, self._run = sheet, request.quantity, run
        names = {"bait": columns.BAIT, "type": columns.ROLE[:5] + columns.CONTROL[1:2], **DETAILS}
        self._roles = {r: at for r in names if (at := sheet.find(names[r])) not in (None, run)}
        others = {run, *self._roles.values(), *columns.find(sheet.header, ("replicate", "total"))}
        free = (at for at, name in enumerate(sheet.header) if name and at not in others)
        self._proteins = list(filter(sheet.is_numeric, free))
        if not self._proteins:
            raise unrecognised(sheet, "the proteins")
        _check_are_proteins(sheet, [sheet.header[at] for at in self._proteins[:100]])

    def measurements(self) -> Measurements:
        sheet, roles = self.sheet, self._roles if "bait" in self._roles else {}
        rows = sheet.read([self._run, *roles.values()], self._proteins)
        run, said = rows.texts[0], dict(zip(roles, rows.texts[1:], strict=True))
        sheet.require(rows, run, "run")
        first = without_repeats(sheet, rows, run, "run")
        sheet.count_other_columns([self._run, *roles.values(), *self._proteins])
        notes = [f"Read {sheet.name} as a row for each run and a column for each protein."]
        notes += sheet.notes
        design = is_control = None
        if "type" in said:
            is_control = read_roles(sheet, rows, said.pop("type"), sheet.title(roles["type"]))
        if "bait" in said:
            design = design_of(sheet, rows, run, said.pop("bait"), is_control, said)
        proteins = proteins_of(as_names(sheet.header[at] for at in self._proteins), {}, notes)
        cells, flags = Cells.of_dense(rows.numbers[first]), tagged(proteins.ids)
        return Measurements(
            sheet.name, run.names.tolist(), proteins, cells, self._quantity, flags, design,
            locate=lambda cell: sheet.where(rows.lines[first[cells.run[cell]]]),
            notes=notes,
            sources=sheet.sources,
        )  # fmt: skip
