"""Tables with a row for each protein and a column for each run."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from baitprey.io import columns
from baitprey.io.design.plan import Design
from baitprey.io.layouts import identities, plain
from baitprey.io.layouts.identities import MARKS, NUMBERS, TEXTS, numbers_of, tagged
from baitprey.io.layouts.measurements import Layout, Measurements, Request
from baitprey.io.layouts.programs import Header, Program, RunColumn
from baitprey.io.layouts.quantity import LARGEST_LOG2
from baitprey.io.text import Row, Rows, Sheet, is_value
from baitprey.model import Cells, Floats, Labels, Mask, Names, Proteins, Runs
from baitprey.runtime import Note, counted, some_of

Columns = list[RunColumn]
Offered = dict[str | None, Columns]


class Wide(Layout):
    def __init__(
        self,
        sheet: Sheet,
        request: Request,
        given: Mapping[str, int],
        program: Program,
        header: Header,
        above: Sequence[Row],
    ) -> None:
        """`given` are the columns that the user names, and `above` the rows before the header."""
        self.sheet, self._request, self._program = sheet, request, program
        if baits := _mist_baits(sheet, above):
            header = Header(sheet.header)
        design = request.design
        listed = design.matches(header.names)[1] if design and not program.runs else {}
        self._listed = set(listed.values())
        self._roles = self._describing_columns(given)
        self._baits = baits or _second_row_baits(sheet, self._roles["prey"] or 0)
        if program.runs:
            self._offered, self._kinds, self._keeps_both = self._quantities(header)
        else:
            taken, stated = set(self._roles.values()), program.stated_quantity(sheet, above)
            runs = plain.run_columns(sheet, program, header, taken, self._listed)
            self._offered = {request.quantity or stated: runs}
            self._kinds, self._keeps_both = list(self._offered), False
        # Only among a workbook's sheets is there a choice to make.
        runs = self._offered[self._kinds[0]]
        has_runs = bool(self._listed_of(runs)) if sheet.tabs and design else len(runs) > 1
        self.fit = has_runs, bool(columns.find(sheet.header, columns.PROTEIN + columns.GENE))

    def measurements(self) -> Measurements:
        sheet, program = self.sheet, self._program
        kind, runs, wanted, rows = self._first_quantity_with_values()
        used = [*self._roles.values(), *(run.at for run in runs)]
        rows, proteins, flags = self._proteins(self._protein_rows(rows), used)
        kind = program.measured(sheet, rows.numbers, kind)
        wanted, values = _distinct_runs(sheet, wanted, rows.numbers)
        cells, beside = Cells.of_dense(values.T), {}
        for name, others in self._further_quantities(kind, proteins).items():
            of_run = {run.name: run.at for run in others}
            more = self._further(name, [of_run.get(run.name) for run in wanted], rows.lines)
            if more is not None and name == "peptides":
                proteins = replace(proteins, peptides=np.fmax.reduce(more, axis=1))
            elif more is not None:
                beside[name] = Cells.of_dense(more.T)
            used += () if more is None else of_run.values()
        sheet.count_other_columns(used)
        # The runs that the design skips come last, and stay empty.
        every = {run.name: run for run in (*wanted, *runs)}
        batches, own = [run.batch for run in every.values()], None
        if self._baits is not None and self._request.design is None:
            own = _design_in(sheet, self._baits, {run.name: run.at for run in wanted})
        what = {None: "values", "log2": "logarithms"}.get(kind, kind)
        read = f"Read {what} of {counted(len(every), 'run')} from {sheet.name}"
        return Measurements(
            sheet.name, list(every), proteins, cells, kind, flags, own,
            locate=lambda cell: sheet.where(rows.lines[cells.protein[cell]]),
            run_of=self._run_of(runs),
            notes=[f"{read} ({program.name} table).", *sheet.notes],
            sources=sheet.sources,
            batches=batches if len(set(batches)) > 1 else None,
            program=program.program,
            beside=beside,
        )  # fmt: skip

    def _describing_columns(self, given: Mapping[str, int]) -> dict[str, int | None]:
        """The column of each role, other than those that the design lists as runs."""
        sheet, program = self.sheet, self._program
        roles = {role: program.find(sheet, role) for role in program.columns} | dict(given)
        if roles.get("prey") is None:
            roles["prey"] = plain.protein_column(sheet)
        for role, names in {**TEXTS, **NUMBERS, **MARKS, "name": ("protein",)}.items():
            if roles.get(role) is None:
                if role in ("gene", "length"):
                    sheet.find(names)  # Refuses two columns of one name.
                taken = {*self._listed, roles.get("entry")}
                free = (at for at in columns.find(sheet.header, names) if at not in taken)
                fitting = (at for at in free if role not in MARKS or identities.is_flag(sheet, at))
                roles[role] = next(fitting, None)
        if roles["entry"] is None:
            roles["entry"] = identities.entry_column(sheet, [roles["prey"], roles["gene"]])
        return roles

    def _quantities(self, header: Header) -> tuple[Offered, list[str | None], bool]:
        """Each quantity's runs, those to try, and whether counts bring their intensities.

        A design that names the runs by whole headers chooses those columns.
        """
        request, program, asked = self._request, self._program, self._request.quantity
        listed = set(request.design.listed_runs if request.design else ())
        keys = set(map(columns.key, listed))

        def named(runs: Columns) -> int:
            return sum(columns.key(header.names[run.at]) in keys for run in runs)

        found = {kind: program.choices(header, [kind], listed) for kind in program.runs}
        offered: Offered = {kind: max(runs, key=named) for kind, runs in found.items() if runs}
        if not (present := [kind for kind in offered if kind != "peptides"]):
            raise self.sheet.error("it has no quantities. Export the report with PG.Quantity.")
        present.sort(key=lambda kind: -named(offered[kind]))
        kinds = [kind for kind in present if asked in (None, kind)]
        if asked == "log2" or (request.is_borrowed and asked != "counts"):
            kinds = kinds or [kind for kind in present if kind != "counts"]
        elif asked == "intensities":
            kinds = kinds or [kind for kind in present if kind == "log2"]
        if not kinds:
            raise self.sheet.error(
                f"this {program.name} table has no {asked}, only {' and '.join(map(str, present))}"
                ". Choose that with --quantity, or leave the option out."
            )
        return offered, kinds, request.keeps_both and not named(offered[kinds[0]])

    def _further_quantities(self, kind: str | None, proteins: Proteins) -> dict[str, Columns]:
        get, has_both = self._offered.get, kind == "counts" and self._keeps_both
        wanted = {
            "intensities": (get("intensities") or get("lfq")) if has_both else None,
            "ibaq": get("ibaq"),
            "peptides": get("peptides") if np.isnan(proteins.peptides).all() else None,
        }
        return {name: runs for name, runs in wanted.items() if runs}

    def _run_of(self, runs: Sequence[RunColumn]) -> Callable[[str], str]:
        """A design can name a run by its whole header, or by an alias that no other run has."""
        times, program = Counter(columns.key(run.alias) for run in runs if run.alias), self._program
        aliases = {key: run.name for run in runs if times[key := columns.key(run.alias)] == 1}
        return lambda name: aliases.get(columns.key(name)) or program.run_of(name)

    def _listed_of(self, runs: Columns) -> Columns:
        if not (design := self._request.design):
            return []
        found = design.matches([run.name for run in runs], self._run_of(runs))[1]
        names = {runs[at].name for at in found.values()}
        return [run for run in runs if run.name in names]

    def _first_quantity_with_values(self) -> tuple[str | None, Columns, Columns, Rows]:
        """A quantity, its runs, those of them that are to be used, and their cells."""
        sheet, asked = self.sheet, self._request.quantity
        for kind in self._kinds:
            runs = self._offered[kind]
            wanted = (self._request.skip_unlisted and self._listed_of(runs)) or runs
            rows = sheet.read(list(self._roles.values()), [run.at for run in wanted])
            values = rows.values
            if not self._program.runs and (odd := plain.statistics(wanted, values, self._listed)):
                plain.note_no_runs(sheet, [wanted[n].name for n in odd])
                gone, values = {wanted[n] for n in odd}, np.delete(values, odd, axis=1)
                runs, wanted = ([run for run in some if run not in gone] for some in (runs, wanted))
            is_other = asked == "log2" and kind != self._kinds[-1] and values.max() > LARGEST_LOG2
            if (values.any() and not is_other) or not self._program.runs:
                kind = asked if asked == "log2" else kind
                return kind, runs, wanted, replace(rows, numbers=values)
        remedy = "Leave out --quantity to read one that has values" if asked else ""
        raise sheet.error(
            f"its {asked or 'values'} are all zero or missing. "
            f"{remedy or 'Check the step that wrote it'}."
        )

    def _protein_rows(self, rows: Rows) -> Rows:
        """Programs gather the peptides that belong to no protein in a row without a name."""
        sheet, texts = self.sheet, dict(zip(self._roles, rows.texts, strict=True))
        nameless = texts["prey"].is_empty & texts["gene"].is_empty
        if nameless.any() and not self._program.program:
            sheet.require(rows, texts["prey"], "protein", among=nameless & rows.numbers.any(axis=1))
        kept, notes = np.ones(len(rows.lines), bool), []
        for these, kind in (*self._program.left_out(texts), (nameless, "without a protein")):
            if count := int(np.count_nonzero(these & kept)):
                first = sheet.where(rows.lines[np.argmax(these & kept)])
                text = f"Left out {counted(count, 'row')}, each {kind} (the first: {first})."
                notes.append(Note(text, "read" if these is nameless else "dropped"))
                kept &= ~these
        if not kept.any():
            raise sheet.error(f"no protein is left. {' '.join(notes)}")
        sheet.notes += notes
        return rows if kept.all() else rows[kept]

    def _proteins(self, rows: Rows, used: Sequence[int | None]) -> tuple[Rows, Proteins, Mask]:
        """One row for each protein, the proteins, and their flags."""
        sheet, texts = self.sheet, dict(zip(self._roles, rows.texts, strict=True))
        present = [role for role, at in self._roles.items() if at is not None]
        accessions = self._program.ids(texts["prey"])
        details = {role: texts[role].texts() for role in TEXTS if role in present}
        numbers = {role: numbers_of(texts[role]) for role in NUMBERS if role in present}
        proteins = identities.proteins_of(accessions.texts(), details | numbers, sheet.notes)
        flags = identities.marked(texts)
        for names in (texts["prey"], texts["name"], texts["entry"]):
            flags |= tagged(names.names).take(names.codes, axis=1)
        ids = self._ids(accessions, texts["name"].texts(), proteins.genes, flags)
        if len(ids.names) == len(ids):
            return rows, replace(proteins, ids=ids.names), flags
        if self._program.program != "Spectronaut":
            earlier = rows.lines[ids.first_rows()[ids.codes]]
            again = earlier != rows.lines
            identities.check_repeats(sheet, rows.lines[again], earlier[again], used)
        first = identities.without_repeats(sheet, rows, ids, "protein", identities.ONE_VALUE_A_ROW)
        return rows[first], replace(proteins[first], ids=ids.names), flags[:, first]

    def _ids(self, labels: Labels, names: Names, genes: Names, flags: Mask) -> Labels:
        """The accession, unless a row has none or shares it with a different thing."""
        cells, ids, (is_decoy, is_contaminant) = labels.texts(), labels.texts(), flags
        shared = np.bincount(labels.codes)[labels.codes] > 1
        by_gene = (ids == "") | (ids == "-") | (shared & self._program.has_a_row_for_each_gene)
        if (by_gene := by_gene & (genes != ids)).any():
            ids[by_gene] = genes[by_gene]
            self.sheet.note(
                f"Named {counted(int(by_gene.sum()), 'protein')} by gene, for want of an accession "
                f"of its own: {some_of(genes[by_gene])}."
            )
        # FragPipe and Proteome Discoverer give a decoy or a contaminant the real one's accession.
        has_name = (names != "") & (names != cells)
        renamed = (is_decoy | (is_contaminant & shared)) & has_name
        ids[renamed] = names[renamed]
        is_real = np.bincount(labels.codes, ~is_contaminant)[labels.codes] > 0
        doubles = is_contaminant & is_real & ~has_name
        ids[doubles] = "CON__" + ids[doubles]
        return labels if np.array_equal(ids, cells) else Labels.of(ids.tolist())


def _distinct_runs(sheet: Sheet, runs: Columns, values: Floats) -> tuple[Columns, Floats]:
    first: dict[str, int] = {}
    for number, run in enumerate(runs):
        earlier = first.setdefault(run.name, number)
        if earlier != number and not np.array_equal(values[:, earlier], values[:, number]):
            raise sheet.error(f'two columns are named "{run.name}". Give each run its own name.')
    if len(first) < len(runs):
        count = counted(len(runs) - len(first), "column")
        sheet.notes.append(f"Left out {count} of {sheet.name}: exact repeats of another.")
        values = values[:, list(first.values())]
    return [runs[at] for at in first.values()], values


def _mist_baits(sheet: Sheet, above: Sequence[Row]) -> Row | None:
    """MiST's matrix has its runs and baits in two rows above the one that names the proteins."""
    if sheet.find(["pepatlas"]) is None or len(above) < 2:
        return None
    sheet.header[4:] = above[-2].cells[4:]
    sheet.start_at(0, above[-2:])
    return above[-1]


def _second_row_baits(sheet: Sheet, protein: int) -> Row | None:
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


def _design_in(sheet: Sheet, row: Row, runs: Mapping[str, int]) -> Design:
    """Philosopher sorts the row of baits apart from the runs, which can put them out of step."""
    if blank := [run for run, at in runs.items() if not row.cell(at)]:
        raise sheet.error(f"the run {blank[0]} has no bait in this row. Fill it in.", row.line)
    given = {run: row.cell(at) for run, at in runs.items()}
    named = _baits_by_name(given)
    notes: list[str] = []
    if moved := [run for run in given if named[run] != given[run]]:
        strays = [run for run in moved if _words(given[run]) not in _words(run)]
        if Counter(named.values()) == Counter(given.values()):
            text = (
                f"The row of baits contradicts the names of {counted(len(moved), 'run')} "
                f"({some_of(moved)}), as if it was sorted apart from them. Went by the names."
            )
            notes.append(Note(text, "guess"))
            given = named
        elif {given[run] for run in strays} & {named[run] for run in strays}:
            raise sheet.error(
                f"this row gives the run {strays[0]} the bait {given[strays[0]]}, and seems to be "
                "out of step with the runs. Correct it, or delete it and give a design sheet.",
                row.line,
            )
    return Design(Runs.of(given, given.values()), marked=False, notes=notes)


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
