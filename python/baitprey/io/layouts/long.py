"""Tables with one value a row: plain lists, CompPASS, MiST, MSstats, Spectronaut and DIA-NN."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.design.matching import match_runs
from baitprey.io.design.plan import DETAILS, Design, design_of
from baitprey.io.design.roles import answers, is_role, read_roles, tells_roles_apart
from baitprey.io.layouts import identities
from baitprey.io.layouts.diann import Report
from baitprey.io.layouts.identities import MARKS, NUMBERS, TEXTS, numbers_of, tagged
from baitprey.io.layouts.measurements import Layout, Measurements, Request, unrecognised
from baitprey.io.layouts.programs import Diann
from baitprey.io.text import Rows, Sheet, is_value
from baitprey.io.text.sheet import HEAD_ROWS
from baitprey.model import Cells, Labels, Mask, Names, Proteins, as_names
from baitprey.model.arrays import distinct_pairs, name_order
from baitprey.runtime import counted, some_of

VALUES = {
    "counts": columns.COUNTS,
    "intensities": columns.INTENSITIES,
    "lfq": columns.LFQ,
    "log2": columns.LOG2,
    "ibaq": columns.IBAQ,
    None: columns.VALUE,
}
ROLES = columns.words("run bait type replicate condition batch prey gene length description value")
"""What a user can name a column as."""

_DALTONS_A_RESIDUE = 110
_OF_RUNS = {"baitgene": columns.BAIT_PROTEIN[1:7]} | {
    what: names for what, names in DETAILS.items() if what != "gene"
}
_NEEDED = ("run", "replicate", "prey", "bait", "type")
_TEXTS = (*_NEEDED, *NUMBERS, *TEXTS, *MARKS, *_OF_RUNS)
_OF_PROTEINS = re.compile(r"pg((ms[12]|log2)?quantity|ibaq|maxlfq|normalised)$")

Found = dict[str, int | None]


def is_of_proteins(header: str) -> bool:
    """Whether a column gives a protein's value, even in the rows of its peptides."""
    return bool(_OF_PROTEINS.search(columns.key(header)))


def is_long(sheet: Sheet, request: Request, given: Mapping[str, int]) -> bool:
    found = _find_columns(sheet, request, given)
    names_runs = [at for at in (found["run"], found["bait"]) if at is not None]
    if found["prey"] is None or not names_runs:
        return False
    has_values = any(columns.find(sheet.header, names) for names in VALUES.values())
    return has_values or not all(map(sheet.is_numeric, names_runs))


def _find_columns(sheet: Sheet, request: Request, given: Mapping[str, int]) -> Found:
    def repeats_itself(at: int) -> bool:
        texts = sheet.sample(at)
        return columns.key(sheet.header[at]) != "id" or 2 * len(set(texts)) <= len(texts)

    def holds_roles(at: int) -> bool:
        texts = sheet.sample(at)
        header = sheet.header[at]
        # A type that is true or false does not say which is which, and is to be refused.
        is_flag = columns.key(header) in columns.ROLE and texts and answers(texts, "control")
        return any(map(is_role, texts)) or bool(answers(texts, header) or is_flag)

    # MSstats and prolfqua call the bait a group. Elsewhere a group says which controls to use.
    group = ("group",) * bool(columns.find(sheet.header, ("originalrun", "isotopelabel")))
    found: Found = dict(given)
    for role, names, fits in (
        ("prey", (*columns.PROTEIN, *columns.GENE, "proteinname"), None),
        ("run", ("originalrun", *(name for name in columns.RUN if name != "name")), repeats_itself),
        ("replicate", (*columns.REPLICATE, "channel"), None),
        ("bait", columns.BAIT + columns.CONDITION[:2] + group, None),
        ("type", columns.ROLE[:-2] + columns.CONTROL + columns.TEST[:2], holds_roles),
        ("length", (*columns.LENGTH, "msproteinmw"), None),
        *((role, names, None) for role, names in {**TEXTS, **NUMBERS}.items()),
        *((role, names, lambda at: identities.is_flag(sheet, at)) for role, names in MARKS.items()),
    ):
        if role not in found and role in ROLES and role != "description":
            sheet.find(names)  # Refuses two columns of one name.
        free = (at for at in columns.find(sheet.header, names) if at not in found.values())
        found.setdefault(role, next(filter(fits, free) if fits else free, None))
    if request.design and "run" not in given and sheet.head:
        found["run"] = _listed_runs(sheet, request.design.listed_runs, found)
    return found


def _listed_runs(sheet: Sheet, listed: list[str], found: Found) -> int | None:
    """The usual column of runs, unless only another one has the names of the design."""
    usual, first = found["run"], sheet.head[0]
    if not set(listed).isdisjoint(sheet.sample(usual)):
        return usual
    textual = (at for at, name in enumerate(sheet.header) if name and not is_value(first.cell(at)))
    taken = [at for role, at in found.items() if role != "replicate"]
    others = [at for at in (*columns.find(sheet.header, columns.RUN), *textual) if at not in taken]
    if not others or match_runs(sheet.sample(usual), listed):
        return usual
    for at in others:
        cells = sheet.sample(at)
        # The genes of a wide table can be named like its runs, but do not repeat.
        is_possible = usual is not None or len(set(cells)) < len(cells)
        if is_possible and 2 * len(match_runs(cells, listed)) > len(set(cells)):
            return at
    return usual


class Long(Layout):
    def __init__(
        self, sheet: Sheet, request: Request, given: Mapping[str, int], report: Report | None = None
    ) -> None:
        """DIA-NN's `report` is a long table too, once it is filtered and its repeats are gone."""
        self.sheet, self._request, self._given, self._report = sheet, request, given, report
        self._found = found = _find_columns(sheet, request, given)
        if found["prey"] is None or (found["run"] is None and found["bait"] is None):
            raise unrecognised(sheet, "the proteins" if found["prey"] is None else "the runs")
        if report:
            own = {**Diann.columns, "replicate": ("channel",), "decoy": ()}
            found |= {role: sheet.find(names) for role, names in own.items() if role not in given}
        elif found["entry"] is None and sheet.header:
            taken = (at for role, at in found.items() if role != "description")
            found["entry"] = identities.entry_column(sheet, taken)
        found["value"], self._quantity = self._values()
        self._has_design = request.design is None and found["bait"] is not None
        self._found = self._design_columns() | found
        # A list of the samples can name a protein and an amount too, but has one row for each.
        runs = sheet.sample(found["bait"] if found["run"] is None else found["run"])
        lists_proteins = len(set(runs)) < len(runs) or 2 * len(runs) > HEAD_ROWS
        self.fit = found["value"] is not None, lists_proteins

    def measurements(self) -> Measurements:
        sheet, found, report = self.sheet, self._found, self._report
        roles = [role for role in _TEXTS if role in _NEEDED or found.get(role) is not None]
        wanted, value = [found[role] for role in roles], found["value"]
        if value is None:
            rows = sheet.read(wanted)
        else:
            rows = report.read(wanted, value) if report else sheet.read(wanted, [value])
        texts = dict(zip(roles, rows.texts, strict=True))
        if not sheet.header and _baits_come_first(texts["run"], texts["bait"]):
            texts["run"], texts["bait"] = texts["bait"], texts["run"]
            found["run"], found["bait"] = found["bait"], found["run"]
        experiment, run = self._runs(rows, texts)
        design, further = None, {}
        if self._has_design:
            further = {} if report else self._further_columns(run)
            design = self._design(rows, texts, run, further)
            if run is not experiment and self._is("run", "experimentid"):
                design = _split_experiments(design, run, experiment)
        prey = texts["prey"]
        values = np.ones(len(run)) if value is None else rows.values[:, 0]
        cells = Cells.of(run.codes, prey.codes, values)
        if not is_of_proteins(sheet.title(value)):
            cells = self._with_repeats_settled(rows, cells, (len(run.names), len(prey.names)))
        beside, used = {}, [*found.values(), *further, *(report.filters if report else ())]
        for kind, at in self._further_quantities().items():
            if (more := self._further(kind, [at], rows.lines)) is not None:
                seen = np.flatnonzero(np.nan_to_num(more))
                beside[kind] = replace(cells, value=more[:, 0])[seen].largest_of_each()
                used.append(at)
        sheet.count_other_columns(used)
        proteins, flags = self._proteins(texts)
        runs = run.names.tolist()
        if report and design is None and run is experiment:
            runs += sorted(report.runs.difference(runs, [""]))
        is_spectronaut = columns.key(sheet.title(found["prey"])).startswith("pg")
        return Measurements(
            sheet.name, runs, proteins, cells, self._quantity, flags, design,
            locate=lambda cell: sheet.where(rows.lines[cell]),
            notes=[self._described(), *sheet.notes],
            sources=sheet.sources,
            program="DIA-NN" if report else "Spectronaut" if is_spectronaut else "",
            beside=beside,
        )  # fmt: skip

    def _is(self, role: str, name: str) -> bool:
        return self._found[role] in columns.find(self.sheet.header, [name])

    def _values(self) -> tuple[int | None, str | None]:
        """The column of values, and their quantity if the user or the header says so."""
        sheet, found, asked = self.sheet, self._found, self._request.quantity
        offered = {k: at[0] for k, n in VALUES.items() if (at := columns.find(sheet.header, n))}
        if (given := found.get("value")) is not None:
            return given, asked or next((k for k, at in offered.items() if at == given), None)
        fitting = (k for k in offered if k != "counts") if asked == "log2" else [None]
        for kind in (asked, *fitting) if asked else offered:
            if kind in offered:
                return sheet.find(VALUES[kind]), asked or kind
        if len(offered) == 1 and asked in ("counts", "intensities", "log2"):
            kind, only = offered.popitem()  # The values will show whether the user is right.
            return only, kind if (kind, asked) == ("log2", "intensities") else asked
        others = sheet.other_columns(at for role, at in found.items() if role != "peptides")
        others = [at for at in others if sheet.title(at) and sheet.sample(at)]
        if offered or asked not in (None, "counts") or any(map(sheet.is_numeric, others)):
            raise unrecognised(sheet, f"the {asked or 'values'}")
        return None, "counts"

    def _further_quantities(self) -> dict[str, int]:
        wanted = {"ibaq": columns.IBAQ}
        if self._quantity == "counts" and self._request.keeps_both and "value" not in self._given:
            wanted["intensities"] = columns.INTENSITIES + columns.LFQ
        found = {kind: columns.find(self.sheet.header, names) for kind, names in wanted.items()}
        return {kind: at[0] for kind, at in found.items() if at}

    def _design_columns(self) -> Found:
        """A table that gives the runs' types can hold the rest of a design sheet too."""
        found = self._found
        roles: Iterable[str] = ("condition", "batch") if found["type"] is None else _OF_RUNS
        if not self._has_design:
            roles = ("condition",) if found["run"] is None else ()
        more = {role: self.sheet.find(_OF_RUNS[role]) for role in roles}
        return {role: at for role, at in more.items() if at not in (None, *found.values())}

    def _further_columns(self, run: Labels) -> dict[int, Labels]:
        """The other columns that have one text for each run, such as a treatment."""
        sheet, found = self.sheet, self._found
        runs = [(row.cell(found["run"]), row.cell(found["bait"])) for row in sheet.head]

        def follows_runs(at: int) -> bool:
            cells = [row.cell(at) for row in sheet.head]
            return any(cells) and len(set(zip(runs, cells, strict=True))) == len(set(runs))

        values = [at for names in VALUES.values() for at in columns.find(sheet.header, names)]
        others = sheet.other_columns([*found.values(), *values])
        likely = [at for at in others if sheet.title(at) and follows_runs(at)]
        # Where each run has one row, any column would do.
        if not likely or len(run) == len(run.names):
            return {}
        first = run.first_rows().take(run.codes)
        read = zip(likely, sheet.read(likely).texts, strict=True)
        return {at: column for at, column in read if (column.codes[first] == column.codes).all()}

    def _runs(self, rows: Rows, texts: Mapping[str, Labels]) -> tuple[Labels, Labels]:
        """Each row's experiment and its run. Without a column of runs, the bait names them."""
        experiment = texts["bait" if self._found["run"] is None else "run"]
        self.sheet.require(rows, experiment, "run")
        self.sheet.require(rows, texts["prey"], "prey")
        if self._found["run"] is None and "condition" in texts:
            experiment = _with_replicates(experiment, texts["condition"])
        return experiment, _with_replicates(experiment, texts["replicate"])

    def _design(
        self, rows: Rows, texts: Mapping[str, Labels], run: Labels, others: Mapping[int, Labels]
    ) -> Design:
        sheet, found = self.sheet, self._found
        # With more values than there are runs, a column such as group describes the proteins.
        many = (role for role in texts.keys() & _OF_RUNS if len(texts[role].names) > len(run.names))
        found |= dict.fromkeys(role for role in many if role not in ("condition", *self._given))
        flags, header = texts["type"], sheet.title(found["type"])
        says_which = answers(flags.names.tolist(), header) or tells_roles_apart(flags)
        # A column named control can also name what each run is compared with.
        is_control = None
        if found["type"] is not None and (says_which or columns.key(header) not in columns.CONTROL):
            is_control = read_roles(sheet, rows, flags, header)
        details = {r.removeprefix("bait"): texts[r] for r in _OF_RUNS if found.get(r) is not None}
        further = {sheet.header[at]: column for at, column in others.items()}
        return design_of(sheet, rows, run, texts["bait"], is_control, details, further)

    def _described(self) -> str:
        roles = ((role, self._found.get(role)) for role in (*_TEXTS, "value"))
        used = ", ".join(f"{role} = {self.sheet.label(at)}" for role, at in roles if at is not None)
        ones = " It has no values, so each row counts as 1." if self._found["value"] is None else ""
        return f"Read {self.sheet.name} as one value a row ({used}).{ones}"

    def _with_repeats_settled(self, rows: Rows, cells: Cells, shape: tuple[int, int]) -> Cells:
        """The inputs of CompPASS and MiST can list a prey twice in a run, once for each isoform."""
        sheet, used = self.sheet, self._found.values()
        has_isoforms = self._is("run", "experimentid") or self._is("value", "msnumuniquepeptide")
        if not has_isoforms and not sheet.other_columns(used):
            return cells
        later, earlier = cells.repeats(shape)
        identities.check_repeats(sheet, rows.lines[later], rows.lines[earlier], used, has_isoforms)
        differing = int((cells.value[later] != cells.value[earlier]).sum())
        if not has_isoforms or not differing or cells.value.min() < 0:
            return cells
        *_, same = distinct_pairs(cells.run, cells.protein)
        count = counted(differing, "row")
        sheet.note(f"Kept the larger count where a run lists a prey again ({count}).")
        return replace(cells, value=cells.largest_of_each().value[same])

    def _proteins(self, texts: Mapping[str, Labels]) -> tuple[Proteins, Mask]:
        """Where a protein's rows disagree, the choice must not depend on their order."""
        prey = texts["prey"]

        def largest(numbers: NDArray[Any], least: Any) -> NDArray[Any]:
            most = np.full(len(prey.names), least)
            np.fmax.at(most, prey.codes, numbers)
            return most

        def last_by_name(column: Labels) -> Names:
            order = name_order(column.names)
            return column.names.take(order.take(largest(np.argsort(order)[column.codes], 0)))

        numbers = {r: largest(numbers_of(texts[r]), np.nan) for r in NUMBERS if r in texts}
        if self._is("length", "msproteinmw"):
            numbers["length"] //= _DALTONS_A_RESIDUE
        details = {role: last_by_name(texts[role]) for role in TEXTS if role in texts}
        flags = tagged(prey.names)
        if MARKS.keys() & texts.keys():
            flags |= [~largest(~rows, False) for rows in identities.marked(texts)]
        return identities.proteins_of(prey.names, details | numbers, self.sheet.notes), flags


def _baits_come_first(first: Labels, second: Labels) -> bool:
    """CRAPome's list starts with the bait, SAINT's with the run. There are fewer baits."""
    if len(first.names) != len(second.names):
        return len(first.names) < len(second.names)
    return not {"C", "CONTROL"}.isdisjoint(first.names)


def _with_replicates(experiment: Labels, replicate: Labels) -> Labels:
    """Where replicates share an id, a run is the pair of the two."""
    if len(replicate.names) == 1:
        return experiment
    left, right, codes = distinct_pairs(experiment.codes, replicate.codes)
    if len(left) == len(experiment.names):
        return experiment
    pairs = zip(experiment.names[left], replicate.names[right], strict=True)
    return Labels(codes, as_names("_".join(filter(None, pair)) for pair in pairs))


def _split_experiments(design: Design, run: Labels, experiment: Labels) -> Design:
    """For CompPASS, a bait that was purified in two experiments counts twice."""
    runs = design.runs
    ids = experiment[run.first_rows()].texts()
    times = Counter(bait for bait, _ in set(zip(runs.baits, ids, strict=True)))
    several = sorted(bait for bait, count in times.items() if count > 1)
    split = np.array([times[bait] > 1 for bait in runs.baits]) & ~runs.is_control
    if not split.any():
        return design
    baits = np.where(split, runs.baits + "_" + ids, runs.baits)
    runs = replace(runs, baits=baits, genes=np.where(split, runs.baits, runs.genes))
    note = f"Each experiment of {some_of(several)} counts as a bait, with its id in the name."
    return replace(design, runs=runs, notes=[*design.notes, note])
