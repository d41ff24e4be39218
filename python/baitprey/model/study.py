"""The one data model: a sparse runs × proteins matrix with its design."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import InitVar, dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.model import selection, views
from baitprey.model.arrays import Labels, name_order
from baitprey.model.baits import Match, ProteinFinder
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.replicates import Replicates
from baitprey.model.runs import Runs
from baitprey.model.selection import Choice
from baitprey.model.validation import validated_cells
from baitprey.runtime.errors import BaitpreyError, import_extra
from baitprey.runtime.wording import counted, some_of

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array

    from baitprey.io.text.files import PathLike
    from baitprey.io.text.sheet import Source

Quantity: TypeAlias = Literal["counts", "intensities"]


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Runs × proteins, validated once and never changed. Everything keeps its input order."""

    runs: Runs
    proteins: Proteins
    listed: Cells
    """The cells that the input named, zeros included; no run and protein twice."""
    quantity: Quantity
    reading_notes: tuple[str, ...] = ()
    """What was chosen or dropped on reading, in sentences."""
    sources: tuple[str, ...] = ()
    """The files that it was read from."""
    program: str = ""
    """The search program that wrote its table, if that is known."""
    intensities: Cells | None = None
    """Beside counts, the same runs' intensities above zero, if the table has both."""
    ibaq: Cells | None = None
    """The same runs' iBAQ values above zero, if the table has them."""
    locate: InitVar[Callable[[int], str] | None] = None
    """Gives the file and line of a cell of `listed`, for messages."""

    def __post_init__(self, locate: Callable[[int], str] | None) -> None:
        cells = validated_cells(self, locate)
        if repeats := len(self.listed) - len(cells):
            note = f"Ignored {counted(repeats, 'exact repeat')} of a run, protein and value."
            self.__dict__.update(listed=cells, reading_notes=(*self.reading_notes, note))

    @staticmethod
    def from_long(frame: pd.DataFrame, design: Source | None = None, **options: Any) -> Study:
        """A study from a DataFrame with one value a row.

        The columns are found by their usual names (run, bait, type, prey, gene, length, count or
        intensity), or named as in ``from_long(frame, run="IP", prey="Accession", count="PSMs")``.
        ``control`` names a column that is true for controls.
        The other options are those of `baitprey.read`.
        """
        from baitprey.io.arrays import from_long

        return from_long(frame, design, **options)

    @staticmethod
    def from_matrix(matrix: Any, design: Source | None = None, **options: Any) -> Study:
        """A study from a DataFrame, a NumPy array or a SciPy sparse matrix.

        Args:
            matrix: Runs × proteins, or the other way round if the design or the labels show it.
            design: A design sheet, as a path or a DataFrame.
            **options: ``runs``, ``proteins``, ``genes`` and ``lengths`` label the matrix;
                ``baits`` and ``is_control``, one for each run, stand in for the design sheet.
                A dict or a Series is matched by name, a list by position.
                The other options are those of `baitprey.read`.
        """
        from baitprey.io.arrays import from_matrix

        return from_matrix(matrix, design, **options)

    @staticmethod
    def from_anndata(data: Any, design: Source | None = None, **options: Any) -> Study:
        """A study from an AnnData of runs × proteins, whose ``obs`` is the design if none is given.

        ``layer`` names a layer to use instead of ``X``; ``bait``, ``type``, ``control``,
        ``condition``, ``batch``, ``group`` and ``sample`` name columns of ``obs``. The other
        options are those of `baitprey.read`.
        """
        from baitprey.io.arrays import from_anndata

        return from_anndata(data, design, **options)

    def write_saint(self, folder: PathLike) -> None:
        """Write ``inter.dat``, ``prey.dat`` and ``bait.dat``, for tools that want the triple."""
        from baitprey.io.output.saint import write_saint

        write_saint(self, folder)

    @cached_property
    def cells(self) -> Cells:
        """The cells with a value above zero."""
        return self.listed.above_zero()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.runs), len(self.proteins)

    @cached_property
    def proteins_seen(self) -> NDArray[np.intp]:
        """For each run, how many proteins have a value."""
        return np.bincount(self.cells.run, minlength=len(self.runs))

    @cached_property
    def replicates(self) -> Replicates:
        return Replicates.of(self.runs)

    @cached_property
    def bait_matches(self) -> tuple[Match, ...]:
        """For each run, the proteins that are its bait, the most abundant first."""
        finder = ProteinFinder(self.proteins.ids.tolist(), self.proteins.genes.tolist())
        wanted = np.where(self.runs.genes == "", self.runs.baits, self.runs.genes)
        # Looking for a control's protein in vain would take longer than finding all the others.
        names = Labels.of(np.where(self.runs.is_control, "", wanted).tolist())
        matches = [finder.find(name) if name else Match(()) for name in names.names.tolist()]
        if any(len(match.proteins) > 1 for match in matches):
            matches = self._most_abundant_first(matches, names.codes)
        return tuple(map(matches.__getitem__, names.codes.tolist()))

    def _most_abundant_first(self, matches: list[Match], name_of_run: NDArray[Any]) -> list[Match]:
        cells, width = self.cells, len(self.proteins)
        keys = name_of_run[cells.run].astype(np.int64) * width + cells.protein
        wanted = [n * width + p for n, match in enumerate(matches) for p in match.proteins]
        peak = dict.fromkeys(wanted, 0.0)
        own = np.isin(keys, wanted)
        for key, value in zip(keys[own].tolist(), cells.value[own].tolist(), strict=True):
            peak[key] = max(peak[key], value)

        def ranked(name: int, match: Match) -> Match:
            rank = {p: (-peak[name * width + p], self.proteins.ids[p]) for p in match.proteins}
            return Match(tuple(sorted(rank, key=rank.__getitem__)), match.guessed)

        return [ranked(name, match) for name, match in enumerate(matches)]

    @cached_property
    def bait_proteins(self) -> NDArray[np.int64]:
        """For each run, the index of its bait's protein; -1 for controls and unmatched baits."""
        return np.array(
            [match.proteins[0] if match.proteins else -1 for match in self.bait_matches]
        )

    def is_own(self, run: NDArray[Any], protein: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether each protein is the bait of the run beside it, or an isoform of the bait."""
        own: NDArray[np.bool_] = self.bait_proteins[run] == protein
        width = len(self.proteins)
        matches = enumerate(self.bait_matches)
        if isoforms := [r * width + p for r, match in matches for p in match.proteins[1:]]:
            own |= np.isin(run.astype(np.int64) * width + protein, isoforms)
        return own

    @property
    def notes(self) -> tuple[str, ...]:
        """What was chosen, dropped or guessed in making the study, in sentences."""
        tests = np.flatnonzero(~self.runs.is_control)
        matches = {self.runs.baits[run]: self.bait_matches[run] for run in tests}
        genes = self.proteins.genes
        guessed = [f"{bait} = {genes[m.proteins[0]]}" for bait, m in matches.items() if m.guessed]
        unmatched = [bait for bait, match in matches.items() if not match.proteins]
        notes = list(self.reading_notes)
        if guessed:
            notes.append(f"Guessed the protein of a bait from its name: {some_of(guessed)}.")
        if unmatched:
            notes.append(
                f"No protein of the study matches the bait {some_of(unmatched)}; "
                "a design sheet's gene column can name it."
            )
        return tuple(notes)

    def __repr__(self) -> str:
        controls = int(self.runs.is_control.sum())
        baits = counted(len(set(self.replicates.baits)), "bait")
        if self.runs.has_conditions:
            baits += f" in {counted(len(set(self.replicates.conditions)), 'condition')}"
        return (
            f"Study of {self.quantity}{'' if self.intensities is None else ' and intensities'}: "
            f"{counted(len(self.runs) - controls, 'test run')} of "
            f"{baits}, {counted(controls, 'control')}, "
            f"{counted(len(self.proteins), 'protein')}, {counted(len(self.cells), 'value')}"
        )

    def _repr_html_(self) -> str:
        return views.html_of(self)

    def _derive(self, **changes: Any) -> Study:
        """A trusted variant, which skips validation and keeps the baits' proteins as found."""
        study = object.__new__(Study)
        kept = {column.name: getattr(self, column.name) for column in fields(self)}
        study.__dict__.update(kept | {"bait_matches": self.bait_matches} | changes)
        return study

    def with_cells(self, cells: Cells, quantity: Quantity | None = None) -> Study:
        """The same runs and proteins with other values, which the caller vouches for."""
        quantity = quantity or self.quantity
        return self._derive(listed=cells, quantity=quantity, intensities=None, ibaq=None)

    def _changed_cells(self, change: Callable[[Cells], Cells]) -> dict[str, Any]:
        """Every matrix that the study has, after the same change."""
        matrices = {"listed": self.listed, "intensities": self.intensities, "ibaq": self.ibaq}
        return {name: change(cells) for name, cells in matrices.items() if cells is not None}

    def with_runs(self, runs: Runs, *notes: str) -> Study:
        """The same values under other names or roles. The baits' proteins stay as found."""
        return self._derive(runs=runs, reading_notes=(*self.reading_notes, *notes))

    def select(
        self,
        *,
        runs: Choice = None,
        baits: Choice = None,
        conditions: Choice = None,
        proteins: Choice = None,
    ) -> Study:
        """The part that has all the given names. Its notes say what was left out.

        Baits and conditions keep the controls that they are compared with; to keep only some, name
        those among the baits. Proteins go by id or by gene.

        >>> import baitprey as bp
        >>> bp.simulate(controls=4).select(baits="CX1A", proteins=["CX1A", "CX1B"]).shape
        (7, 2)
        """
        masks = selection.named_runs(self.replicates, run=runs, bait=baits, condition=conditions)
        kept = None if proteins is None else selection.named_proteins(self.proteins, proteins)
        return self._selected(selection.selected_runs(self.replicates, masks), kept)

    def drop(
        self,
        *,
        runs: Choice = None,
        baits: Choice = None,
        conditions: Choice = None,
        proteins: Choice = None,
    ) -> Study:
        """The study without whatever has one of the given names. Its notes say what that was.

        >>> import baitprey as bp
        >>> bp.simulate().drop(runs="CTRL_2").notes
        ('Left out 1 run by choice: CTRL_2.',)
        """
        masks = selection.named_runs(self.replicates, run=runs, bait=baits, condition=conditions)
        gone = np.logical_or.reduce([np.zeros(len(self.runs), bool), *masks.values()])
        return self._selected(~gone, ~selection.named_proteins(self.proteins, proteins))

    def select_runs(self, which: Any) -> Study:
        """The runs picked by a mask or by positions, with all the proteins."""
        return self._selected(which, None)

    def _selected(self, runs: Any, proteins: NDArray[np.bool_] | None) -> Study:
        picked = selection.positions_of(runs, len(self.runs))
        kept = np.ones(len(self.proteins), bool) if proteins is None else proteins
        if not len(picked) or not kept.any():
            raise BaitpreyError("The selection is empty: no run or no protein is left.")
        notes = selection.note_on(self.runs.names, picked, "run")
        notes += selection.note_on(self.proteins.genes, kept, "protein")
        part = self.part(picked)
        place = np.where(kept, np.cumsum(kept) - 1, -1)
        return replace(
            part,
            proteins=self.proteins[kept],
            reading_notes=(*self.reading_notes, *notes),
            **part._changed_cells(lambda cells: cells.moved(protein_at=place)),
        )

    def comparisons(self) -> Iterator[Study]:
        """For each of `replicates.comparisons`, its test runs and its controls."""
        for comparison in self.replicates.comparisons:
            runs = np.union1d(self.replicates.runs_of(comparison.sets), comparison.controls)
            yield self if len(runs) == len(self.runs) else self.part(runs)

    def part(self, picked: NDArray[np.intp]) -> Study:
        """Distinct runs by position, which the caller vouches for."""
        position = np.full(len(self.runs), -1)
        position[picked] = np.arange(len(picked))
        return self._derive(
            runs=self.runs[picked],
            bait_matches=tuple(self.bait_matches[run] for run in picked.tolist()),
            **self._changed_cells(lambda cells: cells.moved(run_at=position)),
        )

    @cached_property
    def in_name_order(self) -> Study:
        """Runs, proteins and cells sorted by name, so that no sum depends on the input's order."""
        runs, proteins = name_order(self.runs.names), name_order(self.proteins.ids)
        run_at, protein_at = (np.argsort(order).astype(np.uint32) for order in (runs, proteins))
        moved = protein_at.tolist()
        matches = (self.bait_matches[run] for run in runs.tolist())
        return self._derive(
            runs=self.runs[runs],
            proteins=self.proteins[proteins],
            bait_matches=tuple(Match(tuple(map(moved.__getitem__, own)), g) for own, g in matches),
            **self._changed_cells(lambda cells: cells.above_zero().sorted_as(run_at, protein_at)),
        )

    @property
    def design(self) -> pd.DataFrame:
        """The design sheet, with every column that it was given. `baitprey.read` takes it back."""
        return views.design_frame(self)

    def to_frame(self) -> pd.DataFrame:
        """Runs × proteins, labelled by name and id, with 0 for what was not seen."""
        return views.values_frame(self)

    def to_anndata(self) -> Any:
        """Runs × proteins, with the design in ``obs`` and the genes in ``var``."""
        return views.anndata_of(self)

    def to_sparse(self) -> csr_array[np.float64]:
        """The runs × proteins matrix for SciPy."""
        cells = self.cells
        sparse = import_extra("scipy.sparse", "network")
        matrix: csr_array[np.float64] = sparse.csr_array(
            (cells.value, (cells.run, cells.protein)), shape=self.shape
        )
        return matrix

    def to_dense(self) -> NDArray[np.float64]:
        """The runs × proteins matrix, with 0 for what was not seen."""
        matrix = np.zeros(self.shape)
        matrix[self.cells.run, self.cells.protein] = self.cells.value
        return matrix


def require_study(study: object, user: str) -> None:
    if not isinstance(study, Study):
        raise BaitpreyError(
            f"{user} takes a Study, not a {type(study).__name__}. "
            "Make one with baitprey.read, Study.from_long or Study.from_matrix."
        )
