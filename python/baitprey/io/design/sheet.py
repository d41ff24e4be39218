"""Design sheets as people write them: which column says what, and which run each row is."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.design.matching import match_runs, nearest, short_names
from baitprey.io.design.plan import Design, design_of
from baitprey.io.design.roles import (
    answers,
    is_role,
    read_roles,
    role_of,
    tells_roles_apart,
)
from baitprey.io.text.rows import Row
from baitprey.io.text.sheet import DESIGN, Sheet, Source
from baitprey.model.arrays import Labels, as_names
from baitprey.model.runs import Runs
from baitprey.runtime.wording import some_of

_KNOWN = (
    *columns.RUN,
    *columns.BAIT,
    *columns.CONDITION,
    *columns.BAIT_PROTEIN,
    *columns.ROLE,
    *columns.CONTROL,
    *columns.TEST,
)
_ROOM_FOR_NOTES = 20
_ANNOTATION = {"file", "sample", "samplename", "condition"}
_DATA_TYPES = ("DDA", "DDA+", "DIA", "DIA-Quant", "DIA-Lib", "GPF-DIA")


class DesignSheet:
    """A sheet whose rows have yet to be matched to the runs of a table."""

    def __init__(self, source: Source | Sheet) -> None:
        self.sheet = source if isinstance(source, Sheet) else Sheet.open(source, DESIGN)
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

    @property
    def listed_runs(self) -> list[str]:
        names: list[str] = (self.run_columns or self._rows.texts)[0].texts().tolist()
        return names

    def _title(self, column: Labels) -> str:
        return next(
            h for h, c in zip(self.sheet.header, self._rows.texts, strict=True) if c is column
        )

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
        _check_spelling(sheet, design.runs)
        names = [name if name == runs[found[name]] else run_of(name) for name in run.names]
        names = short_names(names if len(set(names)) == len(names) else run.names.tolist())
        named = replace(design.runs, names=as_names(names))
        return replace(design, runs=named, places=[found[name] for name in run.names])

    def _role_words(self) -> list[Labels]:
        """Columns of any name that hold nothing but words for test and for control."""
        return list(filter(tells_roles_apart, self._rows.texts))

    def _roles(self, bait: Labels) -> tuple[NDArray[np.bool_] | None, Labels | None]:
        """Which rows are controls, if the sheet says so, and the groups that this implies."""
        typed = [self._rows.texts[at] for at in columns.find(self.sheet.header, columns.ROLE)]
        worded = [column for column in self._role_words() if column is not bait]
        asked = self._column(columns.CONTROL + columns.TEST[:1])
        flags = [column for column in typed if any(map(role_of, column.names))]
        if asked is not None and not flags and not any(column is asked for column in worded):
            is_control, groups = self._control_column(asked, bait)
            if is_control is not None:
                return is_control, groups
        flags += [column for column in worded if column is asked or len(worded) == 1]
        flags += [column for column in typed if False in map(role_of, column.names)]
        chosen = flags[0] if flags else self._column(columns.ROLE[:5])
        if chosen is None:
            return None, None
        return read_roles(self.sheet, self._rows, chosen, self._title(chosen)), None

    def _control_column(
        self, asked: Labels, bait: Labels
    ) -> tuple[NDArray[np.bool_] | None, Labels | None]:
        """A column named "control" says yes or no, or names what each run is compared with."""
        if not any(asked.names):
            return None, None
        if said := answers(asked.names.tolist(), self._title(asked)):
            return np.array(said)[asked.codes], None
        named, baits = set(asked.names) - {""}, bait.texts()
        if named <= set(bait.names):
            is_control = np.array([name in named for name in baits])
            groups = Labels.of(np.where(is_control, baits, asked.texts()))
            return is_control, groups if len(named) > 1 else None
        if len(asked.names) == 1 and len(asked.names[0]) > 1:
            return None, None
        raise self.sheet.error(
            f"the column {self._title(asked)} ({some_of(name or 'empty' for name in asked.names)}) "
            "does not say beyond doubt which runs are controls. Name it type, and write T for test "
            "and C for control."
        )


def is_fragpipe_design(sheet: Sheet) -> bool:
    """Whether this is FragPipe's experiment annotation or its manifest."""
    keys = set(map(columns.key, sheet.head[0].cells))
    return keys >= _ANNOTATION or sheet.head[-1].cell(3) in _DATA_TYPES


def _has_flag(row: Row) -> bool:
    return any(cell.upper() in ("T", "C") for cell in row.cells[2:4])


def _check_spelling(sheet: Sheet, runs: Runs) -> None:
    """A slip of the shift key would split one bait's replicates in two.

    A fly's dl and Dl are two genes, though: different genes in the sheet tell such baits apart.
    """
    tests = runs[~runs.is_control]
    for what, names, genes in (
        ("baits", tests.baits, tests.genes),
        ("groups", runs.groups, [""] * len(runs)),
    ):
        seen: dict[tuple[str, str], str] = {}
        for name, gene in zip(names, genes, strict=True):
            spelling = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
            if (other := seen.setdefault((spelling, gene), name)) != name:
                remedy = "give each its gene" if what == "baits" else "further apart"
                raise sheet.error(
                    f'the {what} "{other}" and "{name}" differ only in case or a full stop. Spell '
                    f"them alike if they are one, or {remedy} if they are two."
                )
