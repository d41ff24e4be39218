"""Tables with one value a row: plain lists, CRAPome, CompPASS, MiST, Spectronaut and DIA-NN."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.design.plan import DETAILS, Design, design_of
from baitprey.io.design.roles import answers, is_role, read_roles, tells_roles_apart
from baitprey.io.layouts.identities import DETAILS as OF_PROTEINS
from baitprey.io.layouts.identities import lengths_of, proteins_of, tagged
from baitprey.io.layouts.measurements import Measurements, Request, read_beside, unrecognised
from baitprey.io.layouts.peptides import check_repeats, is_of_proteins
from baitprey.io.layouts.programs.diann import Matrix, Report
from baitprey.io.text.rows import Rows, first_rows_of
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels, Names, as_names, name_order
from baitprey.model.cells import Cells, largest_of_each
from baitprey.model.proteins import Proteins
from baitprey.model.validation import repeats
from baitprey.runtime.wording import counted, some_of

VALUES = {
    "counts": columns.COUNTS,
    "intensities": columns.INTENSITIES,
    "lfq": columns.LFQ,
    "ibaq": columns.IBAQ,
    None: columns.VALUE,
}
ROLES = columns.words("run bait type replicate condition batch prey gene length description value")
"""What a user can name a column as."""

_DALTONS_A_RESIDUE = 110
_TEXTS = ("run", "replicate", "prey", "bait", "type", "length", *OF_PROTEINS)
_OF_RUNS = {"baitgene": columns.BAIT_PROTEIN[1:7]} | {
    what: names for what, names in DETAILS.items() if what != "gene"
}

Found = dict[str, int | None]


def is_long(sheet: Sheet, given: Mapping[str, int]) -> bool:
    found = _find_columns(sheet, given)
    names_runs = [at for at in (found["run"], found["bait"]) if at is not None]
    if found["prey"] is None or not names_runs:
        return False
    has_values = any(columns.find(sheet.header, names) for names in VALUES.values())
    return has_values or not all(map(sheet.is_numeric, names_runs))


def _find_columns(sheet: Sheet, given: Mapping[str, int]) -> Found:
    def repeats_itself(at: int) -> bool:
        texts = sheet.sample(at)
        return columns.key(sheet.header[at]) != "id" or 2 * len(set(texts)) <= len(texts)

    def holds_roles(at: int) -> bool:
        texts = sheet.sample(at)
        header = sheet.header[at]
        # A type that is true or false does not say which is which, and is to be refused.
        is_flag = columns.key(header) in columns.ROLE and texts and answers(texts, "control")
        return any(map(is_role, texts)) or bool(answers(texts, header) or is_flag)

    found: Found = dict(given)
    for role, names, fits in (
        ("prey", (*columns.PROTEIN, *columns.GENE, "proteinname"), None),
        ("run", tuple(name for name in columns.RUN if name != "name"), repeats_itself),
        ("replicate", columns.REPLICATE, None),
        ("bait", columns.BAIT + columns.CONDITION[:2], None),
        ("type", columns.ROLE[:-2] + columns.CONTROL + columns.TEST[:2], holds_roles),
        ("length", (*columns.LENGTH, "msproteinmw"), None),
        *((role, names, None) for role, names in OF_PROTEINS.items()),
    ):
        if role not in found and role != "description":
            sheet.find(names)
        free = (at for at in columns.find(sheet.header, names) if at not in found.values())
        found.setdefault(role, next(filter(fits, free) if fits else free, None))
    return found


def _find_values(sheet: Sheet, quantity: str | None, found: Found) -> tuple[int | None, str | None]:
    """The column of values, and their quantity if the user or the header says so."""
    offered = {kind: at[0] for kind, n in VALUES.items() if (at := columns.find(sheet.header, n))}
    if (given := found.get("value")) is not None:
        return given, quantity or next((k for k, at in offered.items() if at == given), None)
    fitting = [k for k in offered if k != "counts"] if quantity == "log2" else [quantity, None]
    for kind in fitting if quantity else offered:
        if kind in offered:
            return sheet.find(VALUES[kind]), quantity or kind
    if len(offered) == 1 and quantity in ("counts", "intensities", "log2"):
        return offered.popitem()[1], quantity  # The values will show whether the user is right.
    others = [at for at in range(len(sheet.header)) if at not in found.values()]
    others = [at for at in others if sheet.header[at] and sheet.sample(at) and sheet.is_numeric(at)]
    if offered or quantity not in (None, "counts") or others:
        raise unrecognised(sheet, f"the {quantity or 'values'}")
    return None, "counts"


def read_long(
    sheet: Sheet, request: Request, given: Mapping[str, int], report: Report | None = None
) -> Measurements:
    """DIA-NN's `report` is a long table too, once it is filtered and its repeats are gone."""
    found, quantity = _roles(sheet, request, given, report is not None)
    roles = [role for role in (*_TEXTS, *_OF_RUNS) if role in found]
    wanted, value = [found[role] for role in roles], found["value"]
    if value is None:
        rows = sheet.read(wanted)
    else:
        rows = report.read(wanted, value) if report else sheet.read(wanted, [value])
    texts = dict(zip(roles, rows.texts, strict=True))
    if not sheet.header and _baits_come_first(texts["run"], texts["bait"]):
        texts["run"], texts["bait"] = texts["bait"], texts["run"]
        found["run"], found["bait"] = found["bait"], found["run"]
    experiment, run = _runs(sheet, rows, found, texts)
    design, further = None, {}
    if request.design is None and found["bait"] is not None:
        # With more values than there are runs, a column such as group describes the proteins.
        many = (role for role in texts.keys() & _OF_RUNS if len(texts[role].names) > len(run.names))
        found |= dict.fromkeys(role for role in many if role not in ("condition", *given))
        further = {} if report else _further_columns(sheet, found, run)
        design = _design(sheet, rows, found, texts, run, further)
        if run is not experiment and _is(sheet, found["run"], "experimentid"):
            design = _split_experiments(design, run, experiment)
    notes = [_describe(sheet, found), *(report.notes if report else ())]
    values = np.ones(len(run)) if value is None else rows.values[:, 0]
    cells = Cells.of(run.codes, texts["prey"].codes, values)
    if not is_of_proteins(sheet.title(value)):
        shape = len(run.names), len(texts["prey"].names)
        cells = _with_repeats_settled(sheet, rows, found, cells, shape, notes)
    beside, used = {}, [*found.values(), *further, *(report.filters if report else ())]
    others = {"ibaq": columns.IBAQ}
    if quantity == "counts" and request.keeps_both and "value" not in given:
        others["intensities"] = columns.INTENSITIES + columns.LFQ
    for kind, names in others.items():
        at = columns.find(sheet.header, names)[:1]
        if at and (more := read_beside(sheet, kind, at, rows.lines)) is not None:
            beside[kind] = largest_of_each(replace(cells, value=more[:, 0])).above_zero()
            used += at
    sheet.count_other_columns(used)
    proteins = _proteins(texts, _is(sheet, found["length"], "msproteinmw"), notes)
    runs = run.names.tolist()
    if report and design is None and run is experiment:
        runs += sorted(report.runs.difference(runs, [""]))
    is_spectronaut = columns.key(sheet.title(found["prey"])).startswith("pg")
    return Measurements(
        sheet.name, runs, proteins, cells, quantity, *tagged(proteins.ids), design,
        locate=lambda cell: sheet.where(rows.lines[cell]),
        notes=notes + sheet.notes,
        sources=sheet.sources,
        program="DIA-NN" if report else "Spectronaut" if is_spectronaut else "",
        beside=beside,
    )  # fmt: skip


def _roles(
    sheet: Sheet, request: Request, given: Mapping[str, int], is_report: bool
) -> tuple[Found, str | None]:
    """The column of each role, and the quantity of the values."""
    found = _find_columns(sheet, given)
    if found["prey"] is None or (found["run"] is None and found["bait"] is None):
        raise unrecognised(sheet, "the proteins" if found["prey"] is None else "the runs")
    if is_report:
        own = {**Matrix.columns, "replicate": ("channel",)}
        found |= {role: sheet.find(names) for role, names in own.items() if role not in given}
    found["value"], quantity = _find_values(sheet, request.quantity, found)
    has_design = request.design is None and found["bait"] is not None
    return _design_columns(sheet, found, has_design) | found, quantity


def _design_columns(sheet: Sheet, found: Found, has_design: bool) -> Found:
    """A table that gives the runs' types can hold the rest of a design sheet too."""
    roles: Iterable[str] = ("condition", "batch") if found["type"] is None else _OF_RUNS
    if not has_design:
        roles = ("condition",) if found["run"] is None else ()
    more = {role: sheet.find(_OF_RUNS[role]) for role in roles}
    return {role: at for role, at in more.items() if at is not None and at not in found.values()}


def _further_columns(sheet: Sheet, found: Found, run: Labels) -> dict[int, Labels]:
    """The other columns that have one text for each run, such as a treatment."""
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
    first = first_rows_of(run).take(run.codes)
    read = zip(likely, sheet.read(likely).texts, strict=True)
    return {at: column for at, column in read if (column.codes[first] == column.codes).all()}


def _runs(
    sheet: Sheet, rows: Rows, found: Found, texts: Mapping[str, Labels]
) -> tuple[Labels, Labels]:
    """Each row's experiment and its run. Without a column of runs, the bait names them."""
    experiment = texts["bait" if found["run"] is None else "run"]
    sheet.require(rows, experiment, "run")
    sheet.require(rows, texts["prey"], "prey")
    if found["run"] is None and "condition" in texts:
        experiment = _with_replicates(experiment, texts["condition"])
    return experiment, _with_replicates(experiment, texts["replicate"])


def _is(sheet: Sheet, at: int | None, name: str) -> bool:
    return at in columns.find(sheet.header, [name])


def _describe(sheet: Sheet, found: Found) -> str:
    used = (
        f"{role} = {sheet.header[at] if sheet.header else f'column {at + 1}'}"
        for role in (*_TEXTS, *_OF_RUNS, "value")
        if (at := found.get(role)) is not None
    )
    ones = " It has no values, so each row counts as 1." if found["value"] is None else ""
    return f"Read {sheet.name} as one value a row ({', '.join(used)}).{ones}"


def _baits_come_first(first: Labels, second: Labels) -> bool:
    """CRAPome's list starts with the bait, SAINT's with the run. There are fewer baits."""
    if len(first.names) != len(second.names):
        return len(first.names) < len(second.names)
    return not {"C", "CONTROL"}.isdisjoint(first.names)


def _with_replicates(experiment: Labels, replicate: Labels) -> Labels:
    """Where replicates share an id, a run is the pair of the two."""
    if len(replicate.names) == 1:
        return experiment
    keys = experiment.codes.astype(np.int64) << 32 | replicate.codes
    _, first, codes = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) == len(experiment.names):
        return experiment
    pairs = zip(experiment[first].texts(), replicate[first].texts(), strict=True)
    return Labels(codes, as_names("_".join(filter(None, pair)) for pair in pairs))


def _design(
    sheet: Sheet,
    rows: Rows,
    found: Found,
    texts: Mapping[str, Labels],
    run: Labels,
    others: Mapping[int, Labels],
) -> Design:
    flags, header = texts["type"], sheet.title(found["type"])
    says_which = answers(flags.names.tolist(), header) or tells_roles_apart(flags)
    # A column named control can also name what each run is compared with.
    marked = found["type"] is not None and (
        says_which or columns.key(header) not in columns.CONTROL
    )
    is_control = read_roles(sheet, rows, flags, header) if marked else None
    details = {r.removeprefix("bait"): texts[r] for r in _OF_RUNS if found.get(r) is not None}
    further = {sheet.header[at]: column for at, column in others.items()}
    return design_of(sheet, rows, run, texts["bait"], is_control, details, further)


def _split_experiments(design: Design, run: Labels, experiment: Labels) -> Design:
    """For CompPASS, a bait that was purified in two experiments counts twice."""
    runs = design.runs
    ids = np.empty(len(runs), object)
    ids[run.codes] = experiment.texts()
    times = Counter(bait for bait, _ in set(zip(runs.baits, ids, strict=True)))
    several = sorted(bait for bait, count in times.items() if count > 1)
    split = np.array([times[bait] > 1 for bait in runs.baits]) & ~runs.is_control
    if not split.any():
        return design
    baits = np.where(split, runs.baits + "_" + ids, runs.baits)
    runs = replace(runs, baits=baits, genes=np.where(split, runs.baits, runs.genes))
    note = f"Each experiment of {some_of(several)} counts as a bait, with its id in the name."
    return replace(design, runs=runs, notes=[*design.notes, note])


def _with_repeats_settled(
    sheet: Sheet, rows: Rows, found: Found, cells: Cells, shape: tuple[int, int], notes: list[str]
) -> Cells:
    """The inputs of CompPASS and MiST can list a prey twice in a run, once for each isoform."""
    has_isoforms = _is(sheet, found["run"], "experimentid") or _is(
        sheet, found["value"], "msnumuniquepeptide"
    )
    if not has_isoforms and not sheet.other_columns(found.values()):
        return cells
    later, earlier = repeats(cells, shape)
    check_repeats(sheet, rows.lines[later], rows.lines[earlier], found.values(), has_isoforms)
    differing = int((cells.value[later] != cells.value[earlier]).sum())
    if not has_isoforms or not differing or cells.value.min() < 0:
        return cells
    _, same = np.unique(cells.run.astype(np.int64) << 32 | cells.protein, return_inverse=True)
    largest = np.zeros(len(cells))
    np.maximum.at(largest, same, cells.value)
    notes.append(
        f"Kept the larger count where a run lists a prey again ({counted(differing, 'row')})."
    )
    return replace(cells, value=largest[same])


def _proteins(texts: Mapping[str, Labels], by_mass: bool, notes: list[str]) -> Proteins:
    """Where a protein's rows disagree, the choice must not depend on their order."""
    prey = texts["prey"]

    def last_by_name(column: Labels) -> Names:
        order = name_order(column.names)
        rank = np.zeros(len(prey.names), np.intp)
        np.maximum.at(rank, prey.codes, np.argsort(order)[column.codes])
        return column.names[order[rank]]

    lengths: NDArray[np.float64] = np.full(len(prey.names), np.nan)
    if any(texts["length"].names):
        np.fmax.at(lengths, prey.codes, lengths_of(texts["length"]))
    details = {role: last_by_name(texts[role]) for role in OF_PROTEINS if any(texts[role].names)}
    lengths = lengths // _DALTONS_A_RESIDUE if by_mass else lengths
    return proteins_of(prey.names, details, lengths, notes)
