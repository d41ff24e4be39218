"""Design sheets: each run's bait and role, and optionally its gene, control group and sample."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from baitprey.errors import BaitpreyError
from baitprey.io import columns
from baitprey.io.matching import match_runs, nearest, short_names
from baitprey.io.roles import answers, is_control_name, is_role, read_roles, role_of
from baitprey.io.rows import Row, Rows
from baitprey.io.sheet import Sheet, Source
from baitprey.study import Runs, some_of
from baitprey.table import Labels, Names, as_names

_KNOWN = (
    *columns.RUN,
    *columns.BAIT,
    *columns.CONDITION,
    *columns.BAIT_PROTEIN,
    *columns.ROLE,
    *columns.CONTROL,
)
_ROOM_FOR_NOTES = 20
_ANNOTATION = {"file", "sample", "samplename", "condition"}
_DATA_TYPES = ("DDA", "DDA+", "DIA", "DIA-Quant", "DIA-Lib", "GPF-DIA")


@dataclass(frozen=True)
class Design:
    runs: Runs
    marked: bool
    """Whether the roles were stated. If not, no run is a control yet."""
    samples: Names | None = None
    notes: list[str] = field(default_factory=list)
    places: list[int] | None = None
    """Where each run stands in the table. None for a table's own design: all, in order."""

    def with_controls(self, baits: Sequence[str], control_names: Sequence[str] = ()) -> Design:
        """Make controls of the baits that the user names, or else of those named as controls."""
        known = {bait.casefold() for bait in self.runs.baits}
        if strangers := [bait for bait in baits if bait.casefold() not in known]:
            raise BaitpreyError(
                f"No run has the bait {strangers[0]}, which was named as a control. "
                f"The baits are {some_of(dict.fromkeys(self.runs.baits), 20)}."
            )
        notes = list(self.notes)
        if not baits and not self.marked:
            distinct = dict.fromkeys(self.runs.baits)
            baits = [b for b in distinct if is_control_name(b) or b in control_names]
            notes.append(
                f"Took {some_of(baits)} for controls by name, as no column gives the runs' types."
                if baits
                else "No run is marked as a control. A type column (T or C) in the design sheet, "
                "or --control-bait NAME, marks them."
            )
        folded = {bait.casefold() for bait in baits}
        named = np.array([bait.casefold() in folded for bait in self.runs.baits], bool)
        runs = replace(self.runs, is_control=self.runs.is_control | named)
        return replace(self, runs=runs, marked=self.marked or bool(baits), notes=notes)


class DesignSheet:
    """A sheet whose rows have yet to be matched to the runs of a table."""

    def __init__(self, source: Source | Sheet) -> None:
        self.sheet = source if isinstance(source, Sheet) else Sheet.open(source, "design sheet")
        self._find_header()
        self._rows = self.sheet.read(range(len(self.sheet.header)))
        self.run_columns = [
            self._rows.texts[at] for at in columns.find(self.sheet.header, columns.RUN)
        ]
        self._experiments = self._fragpipe_experiments()

    def _find_header(self) -> None:
        """SAINT's bait file, MiST's keys and FragPipe's manifest have none, and get one."""
        sheet = self.sheet
        sheet.skip_numbered_header()
        at = sheet.header_row(_KNOWN, least=2)
        if at is None:
            at = sheet.header_row(columns.BAIT)
        if at is not None and not any(map(_has_flag, sheet.head[: at + 1])):
            return sheet.use_header(at)
        if sheet.head[-1].cell(3) in _DATA_TYPES:
            sheet.header = ["file", "experiment", "bioreplicate", "data type"]
            return None
        flagged = sheet.first_row(lambda row: any(map(is_role, row.cells[2:4])))
        sheet.start_at(flagged or sheet.first_row(lambda row: row.filled > 1) or 0)
        wanted = ["run", "bait", "type"][: 2 if flagged is None else 3]
        found = sheet.data_columns(2) if flagged is None else [sheet.margin(2, is_role)]
        if flagged is None and any(sheet.sample(at) for at in found[2:]):
            raise sheet.error(
                f"its first row ({some_of(sheet.head[0].cells, 8)}) does not name the columns of a "
                "design sheet. Name them run, bait and type (T or C)."
            )
        sheet.header = [""] * found[0] + wanted + [""] * _ROOM_FOR_NOTES
        return None

    def _column(self, names: Sequence[str], *taken: Labels | None) -> Labels | None:
        self.sheet.find(names)
        found = (self._rows.texts[at] for at in columns.find(self.sheet.header, names))
        return next((c for c in found if not any(c is other for other in taken)), None)

    def _fragpipe_experiments(self) -> Labels | None:
        """FragPipe cuts an experiment's name at its first underscore to make the condition."""
        keys = [columns.key(name) for name in self.sheet.header]
        texts = dict(zip(keys, self._rows.texts, strict=True))
        if keys[:4] == ["file", "experiment", "bioreplicate", "datatype"]:
            pairs = zip(texts["experiment"].texts(), texts["bioreplicate"].texts(), strict=True)
            self.run_columns = [Labels.of("_".join(filter(None, pair)) for pair in pairs)]
            self.run_columns.append(texts["file"])
            return texts["experiment"]
        if texts.keys() >= _ANNOTATION:
            self.run_columns = [texts["sample"], texts["file"], texts["samplename"]]
            pairs = zip(texts["samplename"].texts(), texts["condition"].texts(), strict=True)
            return Labels.of(
                re.sub(r"_\d+$", "", sample) if sample.startswith(f"{condition}_") else condition
                for sample, condition in pairs
            )
        return None

    @property
    def is_fragpipe(self) -> bool:
        return self._experiments is not None

    def matches(
        self, runs: Sequence[str], run_of: Callable[[str], str] = str
    ) -> tuple[Labels, dict[str, int]]:
        """The column that names most of the runs, and the position of each that it names."""

        def match(column: Labels) -> tuple[Labels, dict[str, int]]:
            found = match_runs(column.names.tolist(), runs)
            # The sheet may give a run's whole column header, such as "LFQ intensity GFP_1".
            headers = {run_of(name): name for name in column.names if name not in found}
            more, used = match_runs(list(headers), runs), set(found.values())
            return column, found | {
                headers[name]: at for name, at in more.items() if at not in used
            }

        for candidates in (self.run_columns, self._rows.texts):
            best = max(map(match, candidates), key=lambda result: len(result[1]), default=None)
            if best and best[1]:
                return best
        return (self.run_columns or self._rows.texts)[0], {}

    def design(self, runs: Sequence[str], table: str, run_of: Callable[[str], str] = str) -> Design:
        sheet, rows = self.sheet, self._rows
        run, found = self.matches(runs, run_of)
        sheet.require(rows, run, "run")
        if missing := [name for name in run.names if name not in found]:
            others = f" ({len(missing):,} such runs)" if len(missing) > 1 else ""
            free = np.delete(as_names(runs), list(found.values())).tolist()
            raise sheet.error(
                f"the run {missing[0]} matches no single run of {table}{others}. Correct its name; "
                f"the nearest are {nearest(missing[0], free or runs)}.",
                rows.lines[np.argmax(run.texts() == missing[0])],
            )
        bait = self._column(columns.BAIT) or self._experiments
        bait = bait or self._column((*columns.CONDITION, *columns.BAIT_PROTEIN, "experiment"), run)
        if bait is None:
            raise sheet.error(
                f"no column names the baits (it has {sheet.listed_columns()}). "
                "A design sheet has the columns run, bait and type (T or C)."
            )
        is_control, group = self._roles(bait)
        group = self._column(columns.CONTROL_GROUP, bait, *self._role_words()) or group
        gene = self._column(columns.BAIT_PROTEIN)
        sample = None if self.is_fragpipe else self._column(columns.SAMPLE, run)
        design = design_of(sheet, rows, run, bait, is_control, [gene, group, sample])
        names = [name if name == runs[found[name]] else run_of(name) for name in run.names]
        names = short_names(names if len(set(names)) == len(names) else run.names.tolist())
        named = replace(design.runs, names=as_names(names))
        return replace(design, runs=named, places=[found[name] for name in run.names])

    def _role_words(self) -> list[Labels]:
        """Columns of any name that hold nothing but words for test and for control."""
        return [c for c in self._rows.texts if set(map(role_of, c.names)) == {True, False}]

    def _roles(self, bait: Labels) -> tuple[NDArray[np.bool_] | None, Labels | None]:
        """Which rows are controls, if the sheet says so, and the groups that this implies."""
        typed = [self._rows.texts[at] for at in columns.find(self.sheet.header, columns.ROLE)]
        worded = [column for column in self._role_words() if column is not bait]
        asked = self._column(columns.CONTROL)
        flags = [column for column in typed if any(map(role_of, column.names))]
        if asked is not None and not flags and not any(column is asked for column in worded):
            is_control, groups = self._control_column(asked, bait)
            if is_control is not None:
                return is_control, groups
        flags += [column for column in worded if column is asked or len(worded) == 1]
        flags += [column for column in typed if False in map(role_of, column.names)]
        chosen = flags[0] if flags else self._column(columns.ROLE[:5])
        return None if chosen is None else read_roles(self.sheet, self._rows, chosen), None

    def _control_column(
        self, asked: Labels, bait: Labels
    ) -> tuple[NDArray[np.bool_] | None, Labels | None]:
        """A column named "control" says yes or no, or names what each run is compared with."""
        if not any(asked.names):
            return None, None
        if said := answers(asked.names.tolist()):
            return np.array(said)[asked.codes], None
        named, baits = set(asked.names) - {""}, bait.texts()
        if named <= set(bait.names):
            is_control = np.array([name in named for name in baits])
            groups = Labels.of(np.where(is_control, baits, asked.texts()))
            return is_control, groups if len(named) > 1 else None
        if len(asked.names) == 1 and len(asked.names[0]) > 1:
            return None, None
        raise self.sheet.error(
            f"the column control ({some_of(name or 'empty' for name in asked.names)}) does not say "
            "beyond doubt which runs are controls. Name it type, and write T for test and C for "
            "control."
        )


def is_fragpipe_design(sheet: Sheet) -> bool:
    """Whether this is FragPipe's experiment annotation or its manifest."""
    keys = set(map(columns.key, sheet.head[0].cells))
    return keys >= _ANNOTATION or sheet.head[-1].cell(3) in _DATA_TYPES


def _has_flag(row: Row) -> bool:
    return any(cell.upper() in ("T", "C") for cell in row.cells[2:4])


def design_of(
    sheet: Sheet,
    rows: Rows,
    run: Labels,
    bait: Labels,
    is_control: NDArray[np.bool_] | None,
    optional: Sequence[Labels | None] = (None, None, None),
) -> Design:
    """The design in the columns of a sheet or a long table. `optional` is gene, group, sample."""
    controls = np.zeros(len(run), bool) if is_control is None else is_control
    sheet.require(rows, bait, "bait", among=~controls)
    extras = zip(("gene", "group", "sample"), optional, strict=True)
    details = {what: column for what, column in extras if column is not None}
    first = sheet.first_of_each(rows, run, "run", {"bait": bait, "type": controls, **details})
    genes, groups, samples = (None if c is None else c[first].texts() for c in optional)
    baits = as_names(name or "control" for name in bait[first].texts())
    for names, what in ((baits[~controls[first]], "baits"), (groups, "groups")):
        _check_spelling(sheet, () if names is None else names, what)
    runs = Runs.of(run.names, baits, controls[first], genes, groups)
    return Design(runs, is_control is not None, samples)


def _check_spelling(sheet: Sheet, names: Iterable[str], what: str) -> None:
    """A slip of the shift key would split one bait's replicates in two."""
    seen: dict[str, str] = {}
    for name in names:
        spelling = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (other := seen.setdefault(spelling, name)) != name:
            raise sheet.error(
                f'the {what} "{other}" and "{name}" differ only in case or a full stop. Spell them '
                "alike if they are one, or further apart if they are two."
            )
