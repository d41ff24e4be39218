"""Tables with one value a row: plain lists, CRAPome, CompPASS, MiST, Spectronaut and DIA-NN."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from baitprey.io import columns
from baitprey.io.design.plan import DETAILS, Design, design_of
from baitprey.io.design.roles import answers, is_role, read_roles, tells_roles_apart
from baitprey.io.layouts.identities import lengths_of, tagged
from baitprey.io.layouts.measurements import Measurements
from baitprey.io.text.rows import Rows
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels, as_names, name_order
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.validation import repeats
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import counted, some_of

VALUES = {
    "counts": columns.COUNTS,
    "intensities": columns.INTENSITIES,
    "lfq": columns.LFQ,
    "ibaq": columns.IBAQ,
    None: columns.VALUE,
}
_DALTONS_A_RESIDUE = 110
_TEXTS = ("run", "replicate", "bait", "type", "prey", "gene", "length")
_OF_RUNS = {"baitgene": columns.BAIT_PROTEIN[1:7]} | {
    what: names for what, names in DETAILS.items() if what != "gene"
}

Found = dict[str, int | None]


def unrecognised(sheet: Sheet, missing: str) -> BaitpreyError:
    return sheet.error(
        f"cannot tell which column holds {missing}. The columns are {sheet.listed_columns()}. "
        "Name them run, bait, prey and count (or intensity) for one value a row, or protein and "
        "then one for each run; or say which is which, as in --column prey=NAME --column run=NAME "
        '--column value=NAME (in Python, columns={"prey": NAME}).'
    )


def is_long(sheet: Sheet, given: Mapping[str, int]) -> bool:
    found = _find_columns(sheet, given)
    names_runs = [at for at in (found["run"], found["bait"]) if at is not None]
    if found["prey"] is None or not names_runs:
        return False
    has_values = any(sheet.find(names) is not None for names in VALUES.values())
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
        ("gene", columns.GENE, None),
        ("length", (*columns.LENGTH, "msproteinmw"), None),
    ):
        sheet.find(names)
        free = (at for at in columns.find(sheet.header, names) if at not in found.values())
        found.setdefault(role, next(filter(fits, free) if fits else free, None))
    return found


def _find_values(sheet: Sheet, quantity: str | None, found: Found) -> tuple[int | None, str | None]:
    """The column of values, and their quantity if the user or the header says so."""
    offered = {kind: at for kind, names in VALUES.items() if (at := sheet.find(names)) is not None}
    if (given := found.get("value")) is not None:
        return given, quantity or next((k for k, at in offered.items() if at == given), None)
    for kind in (quantity, None) if quantity else offered:
        if kind in offered:
            return offered[kind], kind or quantity
    if len(offered) == 1 and quantity in ("counts", "intensities"):
        return offered.popitem()[1], quantity  # The values will show whether the user is right.
    others = [at for at in range(len(sheet.header)) if at not in found.values()]
    others = [at for at in others if sheet.header[at] and sheet.sample(at) and sheet.is_numeric(at)]
    if offered or quantity not in (None, "counts") or others:
        raise unrecognised(sheet, f"the {quantity or 'values'}")
    return None, "counts"


def read_long(
    sheet: Sheet, quantity: str | None, given: Mapping[str, int], own_design: bool
) -> Measurements:
    found = _find_columns(sheet, given)
    if found["prey"] is None or (found["run"] is None and found["bait"] is None):
        raise unrecognised(sheet, "the proteins" if found["prey"] is None else "the runs")
    value, quantity = _find_values(sheet, quantity, found)
    found |= _design_columns(sheet, found) if own_design else {}
    roles = [role for role in (*_TEXTS, *_OF_RUNS) if role in found]
    rows = sheet.read([found[role] for role in roles], [] if value is None else [value])
    texts = dict(zip(roles, rows.texts, strict=True))
    if not sheet.header and _baits_come_first(texts["run"], texts["bait"]):
        texts["run"], texts["bait"] = texts["bait"], texts["run"]
        found["run"], found["bait"] = found["bait"], found["run"]
    notes = [_describe(sheet, {**found, "value": value})]
    experiment = texts["bait" if found["run"] is None else "run"]
    sheet.require(rows, experiment, "run")
    sheet.require(rows, texts["prey"], "prey")
    run = _with_replicates(experiment, texts["replicate"])
    design = None
    if own_design and found["bait"] is not None:
        design = _design(sheet, rows, found, texts, run)
        if run is not experiment and _is(sheet, found["run"], "experimentid"):
            design = _split_experiments(design, run, experiment)
    values = np.ones(len(run)) if value is None else rows.values[:, 0]
    cells = Cells.of(run.codes, texts["prey"].codes, values)
    if _is(sheet, found["run"], "experimentid") or _is(sheet, value, "msnumuniquepeptide"):
        cells = _largest_of_repeats(cells, (len(run.names), len(texts["prey"].names)), notes)
    proteins = _proteins(texts, _is(sheet, found["length"], "msproteinmw"))
    return Measurements(
        sheet.name, run.names.tolist(), proteins, cells, quantity, *tagged(proteins.ids), design,
        locate=lambda cell: sheet.where(rows.lines[cell]),
        notes=notes + sheet.notes,
        sources=sheet.sources,
    )  # fmt: skip


def _design_columns(sheet: Sheet, found: Found) -> Found:
    """A table that gives the runs' types can hold the rest of a design sheet too."""
    if found["bait"] is None:
        return {}
    roles = ("condition", "batch") if found["type"] is None else _OF_RUNS
    more = {role: sheet.find(_OF_RUNS[role]) for role in roles}
    return {role: at for role, at in more.items() if at is not None and at not in found.values()}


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
    sheet: Sheet, rows: Rows, found: Found, texts: Mapping[str, Labels], run: Labels
) -> Design:
    flags, header = texts["type"], sheet.title(found["type"])
    says_which = answers(flags.names.tolist(), header) or tells_roles_apart(flags)
    # A column named control can also name what each run is compared with.
    marked = found["type"] is not None and (
        says_which or columns.key(header) not in columns.CONTROL
    )
    is_control = read_roles(sheet, rows, flags, header) if marked else None
    # With more values than there are runs, a column such as group describes the proteins.
    details = {
        role.removeprefix("bait"): column
        for role, column in texts.items()
        if role in _OF_RUNS and len(column.names) <= len(run.names)
    }
    return design_of(sheet, rows, run, texts["bait"], is_control, details)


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


def _largest_of_repeats(cells: Cells, shape: tuple[int, int], notes: list[str]) -> Cells:
    """The inputs of CompPASS and MiST can list a prey twice in a run, once for each isoform."""
    later, earlier = repeats(cells, shape)
    differing = int((cells.value[later] != cells.value[earlier]).sum())
    if not differing or cells.value.min() < 0:
        return cells
    _, same = np.unique(cells.run.astype(np.int64) << 32 | cells.protein, return_inverse=True)
    largest = np.zeros(len(cells))
    np.maximum.at(largest, same, cells.value)
    notes.append(
        f"Kept the larger count where a run lists a prey again ({counted(differing, 'row')})."
    )
    return replace(cells, value=largest[same])


def _proteins(texts: Mapping[str, Labels], by_mass: bool) -> Proteins:
    """Where a protein's rows disagree, the choice must not depend on their order."""
    prey, gene = texts["prey"], texts["gene"]
    lengths = np.full(len(prey.names), np.nan)
    if len(texts["length"].names) > 1 or texts["length"].names[0]:
        np.fmax.at(lengths, prey.codes, lengths_of(texts["length"]))
    order = name_order(gene.names)
    rank = np.zeros(len(prey.names), np.intp)
    np.maximum.at(rank, prey.codes, np.argsort(order)[gene.codes])
    lengths = lengths // _DALTONS_A_RESIDUE if by_mass else lengths
    return Proteins.of(prey.names, gene.names[order[rank]], lengths)
