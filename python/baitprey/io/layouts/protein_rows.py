"""The rows of a wide table as proteins: which are left out, what each is called, and its flags."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from baitprey.io import columns
from baitprey.io.layouts.identities import DETAILS, lengths_of, proteins_of, tagged
from baitprey.io.layouts.measurements import unrecognised
from baitprey.io.layouts.peptides import check_repeats
from baitprey.io.layouts.programs.layout import Layout, where
from baitprey.io.text.numbers import is_number
from baitprey.io.text.rows import Rows, first_rows_of
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels, Names
from baitprey.runtime.wording import counted, some_of

_USUAL = {**DETAILS, "length": columns.LENGTH, "name": ("protein",)}
_DECOY_FLAGS = columns.words("reverse decoy onlyidentifiedbysite")
_CONTAMINANT_FLAGS = columns.words("potentialcontaminant contaminant")
_FLAGGED = r"'?\+|true|wahr|1([.,]0)?|yes|x"


def describing_columns(
    sheet: Sheet, layout: Layout, given: Mapping[str, int], runs: Collection[int]
) -> dict[str, int | None]:
    """The column of each role, other than those known to be `runs`."""

    def is_flag(at: int) -> bool:
        numbers = set(filter(is_number, sheet.sample(at)))
        return at not in runs and numbers <= {"0", "1", "0.0", "1.0"}

    roles = {role: layout.find(sheet, role) for role in layout.columns} | dict(given)
    if roles.get("prey") is None:
        roles["prey"] = _protein_column(sheet)
    for role, names in _USUAL.items():
        if roles.get(role) is None:
            taken = {*runs, roles.get("entry")}
            found = sheet.find(names) if role in ("gene", "length") else None
            free = (at for at in (found, *columns.find(sheet.header, names)) if at not in taken)
            roles[role] = next((at for at in free if at is not None), None)
    for flag in (*_DECOY_FLAGS, *_CONTAMINANT_FLAGS):
        roles[flag] = next(filter(is_flag, columns.find(sheet.header, [flag])), None)
    return roles


def _protein_column(sheet: Sheet) -> int:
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
            return at
    raise unrecognised(sheet, "the proteins")


class ProteinRows:
    """One row for each protein. Every other row is counted in `notes`, or refused."""

    def __init__(
        self,
        sheet: Sheet,
        layout: Layout,
        roles: Mapping[str, int | None],
        rows: Rows,
        used: Sequence[int | None],
    ) -> None:
        self.notes: list[str] = []
        self._roles, self._rows = list(roles), rows
        self._leave_out(sheet, layout)
        texts = self._texts
        details = {role: texts[role].texts() for role in DETAILS if roles[role] is not None}
        accessions = layout.ids(texts["prey"])
        proteins = proteins_of(accessions.texts(), details, lengths_of(texts["length"]), self.notes)
        is_decoy, is_contaminant = self._flags()
        ids = self._ids(layout, accessions, proteins.genes, is_decoy, is_contaminant)
        first = self._without_repeats(sheet, layout, ids, used)
        self.proteins = replace(proteins[first], ids=ids.names)
        self.is_decoy, self.is_contaminant = is_decoy[first], is_contaminant[first]
        self.lines, self.values = self._rows.lines[first], self._rows.numbers[first]

    @property
    def _texts(self) -> dict[str, Labels]:
        return dict(zip(self._roles, self._rows.texts, strict=True))

    def _leave_out(self, sheet: Sheet, layout: Layout) -> None:
        """Programs gather the peptides that belong to no protein in a row without a name."""
        rows, texts = self._rows, self._texts
        nameless = (texts["prey"].names == "").take(texts["prey"].codes)
        if nameless.any():
            nameless &= where(texts["gene"], "")
            if not layout.program:
                has_values = rows.numbers.any(axis=1)
                sheet.require(rows, texts["prey"], "protein", among=nameless & has_values)
        kept = np.ones(len(rows.lines), bool)
        for these, kind in (*layout.left_out(texts), (nameless, "without a protein")):
            if count := np.count_nonzero(these & kept):
                first = sheet.where(rows.lines[np.argmax(these & kept)])
                self.notes.append(
                    f"Left out {counted(int(count), 'row')}, each {kind} (the first: {first})."
                )
                kept &= ~these
        if not kept.any():
            raise sheet.error(f"no protein is left. {' '.join(self.notes)}")
        self._rows = rows if kept.all() else rows[kept]

    def _flags(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which rows are decoys, and which contaminants, by a tag in a name or by a column."""
        texts = self._texts
        names = (texts["prey"], texts["name"])
        is_decoy, is_contaminant = np.logical_or(
            *(np.take(tagged(column.names), column.codes, axis=1) for column in names)
        )
        for flagged, flags in ((is_decoy, _DECOY_FLAGS), (is_contaminant, _CONTAMINANT_FLAGS)):
            for flag in flags:
                flagged |= where(texts[flag], _FLAGGED)
        return is_decoy, is_contaminant

    def _ids(
        self,
        layout: Layout,
        labels: Labels,
        genes: Names,
        is_decoy: NDArray[np.bool_],
        is_contaminant: NDArray[np.bool_],
    ) -> Labels:
        """The accession, unless a row has none or shares it with a different thing."""
        cells, ids = labels.texts(), labels.texts()
        shared = np.bincount(labels.codes)[labels.codes] > 1
        by_gene = (ids == "") | (ids == "-") | (shared & layout.has_a_row_for_each_gene)
        if (by_gene := by_gene & (genes != ids)).any():
            ids[by_gene] = genes[by_gene]
            self.notes.append(
                f"Named {counted(int(by_gene.sum()), 'protein')} by gene, for want of an accession "
                f"of its own: {some_of(genes[by_gene])}."
            )
        # FragPipe and Proteome Discoverer give a decoy or a contaminant the real one's accession.
        names = self._texts["name"].texts()
        has_name = (names != "") & (names != cells)
        renamed = (is_decoy | (is_contaminant & shared)) & has_name
        ids[renamed] = names[renamed]
        is_real = np.bincount(labels.codes, ~is_contaminant)[labels.codes] > 0
        doubles = is_contaminant & is_real & ~has_name
        ids[doubles] = "CON__" + ids[doubles]
        return labels if np.array_equal(ids, cells) else Labels.of(ids.tolist())

    def _without_repeats(
        self, sheet: Sheet, layout: Layout, ids: Labels, used: Sequence[int | None]
    ) -> NDArray[np.intp] | slice:
        rows = self._rows
        if len(ids.names) == len(ids):
            return slice(None)
        if not layout.repeats_protein_values:
            earlier = rows.lines[first_rows_of(ids)[ids.codes]]
            again = earlier != rows.lines
            check_repeats(sheet, rows.lines[again], earlier[again], used)
        first = sheet.first_of_each(rows, ids, "protein", {"values": rows.numbers})
        count = counted(len(ids) - len(first), "row")
        self.notes.append(f"Left out {count}, each a repeat of a protein and its values.")
        return first
