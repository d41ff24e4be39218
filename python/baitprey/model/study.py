"""The one data model: a sparse runs × proteins matrix with its design."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import InitVar, dataclass, fields, replace
from functools import cached_property
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats, Mask, Places, name_order
from baitprey.model.baits import Match
from baitprey.model.cells import Cells, positions
from baitprey.model.proteins import Proteins
from baitprey.model.replicates import Replicates
from baitprey.model.runs import Runs
from baitprey.model.selection import Choice, named_proteins, named_runs, note_on, selected_runs
from baitprey.model.validation import validated_cells
from baitprey.runtime import BaitpreyError, Note, counted, import_extra

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array

Quantity: TypeAlias = Literal["counts", "intensities"]
Source: TypeAlias = "str | PathLike[str] | pd.DataFrame"

BESIDE = ("intensities", "ibaq")
"""The matrices that a study can have beside its own."""


def _io(module: str) -> Any:
    """Users find some of `io` on `Study`. Our own code calls `io` itself, and never these."""
    return import_module(f"baitprey.io.{module}")


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Runs × proteins, validated once and never changed. Everything keeps its input order.

    `baitprey.read` makes one of a file, and `from_long`, `from_matrix` and `from_anndata` of
    what is in memory.
    """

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
        if self.quantity not in ("counts", "intensities"):
            raise BaitpreyError(f"A study holds counts or intensities, not {self.quantity!r}.")
        cells = validated_cells(self.runs, self.proteins, self.listed, locate)
        if repeats := len(self.listed) - len(cells):
            note = f"Ignored {counted(repeats, 'exact repeat')} of a run, protein and value."
            self.__dict__.update(listed=cells, reading_notes=(*self.reading_notes, Note(note)))

    @staticmethod
    def from_long(frame: pd.DataFrame, design: Source | None = None, **options: Any) -> Study:
        """Make a study of a DataFrame with one value a row.

        Args:
            frame: Its columns are found by their usual names: run, bait, type, prey, gene, length,
                and count or intensity.
            design: A design sheet, as a path or a DataFrame, unless the frame has the baits.
            **options: Other names of those columns, as in ``prey="Accession"``; ``control``
                names one that is true for controls. Also those of `baitprey.read`.

        Returns:
            The study.

        >>> import pandas as pd
        >>> frame = pd.DataFrame({"run": ["a", "b"], "hit": "SUZ12", "count": [31, 2]})
        >>> Study.from_long(frame, prey="hit").shape
        (2, 1)
        """
        return cast(Study, _io("arrays").from_long(frame, design, **options))

    @staticmethod
    def from_matrix(matrix: Any, design: Source | None = None, **options: Any) -> Study:
        """Make a study of a DataFrame, a NumPy array or a SciPy sparse matrix.

        Args:
            matrix: Runs × proteins, or the other way round if the design or the labels show it.
            design: A design sheet, as a path or a DataFrame.
            **options: ``runs``, ``proteins``, ``genes`` and ``lengths`` label the matrix;
                ``baits`` and ``is_control``, one for each run, stand in for the design sheet.
                A dict or a Series is matched by name, a list by position.
                Also those of `baitprey.read`.

        Returns:
            The study.

        >>> Study.from_matrix([[31, 8], [0, 9]], baits=["EZH2", "GFP"], is_control=[False, True])
        Study of counts: 1 test run of 1 bait, 1 control, 2 proteins, 3 values
        """
        return cast(Study, _io("arrays").from_matrix(matrix, design, **options))

    @staticmethod
    def from_anndata(data: Any, design: Source | None = None, **options: Any) -> Study:
        """Make a study of an AnnData.

        Args:
            data: Runs × proteins.
            design: A design sheet, as a path or a DataFrame. By default ``obs``.
            **options: ``layer`` names a layer to use instead of ``X``; ``bait``, ``type``,
                ``control``, ``condition``, ``batch``, ``group`` and ``sample`` name columns of
                ``obs``. Also those of `baitprey.read`.

        Returns:
            The study.

        >>> Study.from_anndata(Study.from_matrix([[31, 8]]).to_anndata()).shape
        (1, 2)
        """
        return cast(Study, _io("arrays").from_anndata(data, design, **options))

    def write_saint(self, folder: str | PathLike[str]) -> None:
        """Write ``inter.dat``, ``prey.dat`` and ``bait.dat``, for tools that want the triple.

        Args:
            folder: Where they go. It is made if need be.

        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     Study.from_matrix([[31, 8]]).write_saint(folder)
        """
        _io("output.saint").write_saint(self, folder)

    @cached_property
    def cells(self) -> Cells:
        """The cells with a value above zero."""
        return self.listed.above_zero()

    @property
    def shape(self) -> tuple[int, int]:
        """How many runs and how many proteins there are."""
        return len(self.runs), len(self.proteins)

    @cached_property
    def proteins_seen(self) -> NDArray[np.intp]:
        """For each run, how many proteins have a value."""
        return np.bincount(self.cells.run, minlength=len(self.runs))

    @cached_property
    def replicates(self) -> Replicates:
        """Which runs are replicates, and which controls each such set is compared with."""
        return Replicates.of(self.runs)

    @cached_property
    def bait_matches(self) -> tuple[Match, ...]:
        """For each run, the proteins that are its bait, the most abundant first."""
        return self.proteins.of_baits(self.runs, self.cells)

    @cached_property
    def bait_proteins(self) -> NDArray[np.int64]:
        """For each run, the index of its bait's protein; -1 for controls and unmatched baits."""
        return np.array([own[0] if own else -1 for own, _ in self.bait_matches])

    def is_own(self, run: NDArray[Any], protein: NDArray[Any]) -> Mask:
        """Whether each protein is the bait of the run beside it, an isoform of it, or a tag."""
        own: Mask = self.bait_proteins[run] == protein
        width = len(self.proteins)
        matches = enumerate(self.bait_matches)
        if isoforms := [r * width + p for r, match in matches for p in match.proteins[1:]]:
            own |= np.isin(run.astype(np.int64) * width + protein, isoforms)
        if tags := self.proteins.finder.tags:
            own |= np.isin(protein, tags) & ~self.runs.is_control[run]
        return own

    @property
    def notes(self) -> tuple[str, ...]:
        """What was chosen, dropped or guessed in making the study, in sentences."""
        return (*self.reading_notes, *self.proteins.notes_on_baits(self.runs, self.bait_matches))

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
        """A row for each set of replicates and each kind of control, and the notes."""
        return cast(str, _io("arrays").to_html(self))

    def _derive(self, **changes: Any) -> Study:
        """A trusted variant, which skips validation and keeps the baits' proteins as found."""
        study = object.__new__(Study)
        kept = {column.name: getattr(self, column.name) for column in fields(self)}
        study.__dict__.update(kept | {"bait_matches": self.bait_matches} | changes)
        return study

    def _changed_cells(self, change: Callable[[Cells], Cells]) -> dict[str, Any]:
        """Every matrix that the study has, after the same change."""
        matrices = {name: getattr(self, name) for name in ("listed", *BESIDE)}
        return {name: change(cells) for name, cells in matrices.items() if cells is not None}

    def with_cells(self, cells: Cells, quantity: Quantity | None = None) -> Study:
        """The same runs and proteins with only these values, which the caller vouches for."""
        quantity = quantity or self.quantity
        return self._derive(listed=cells, quantity=quantity, **dict.fromkeys(BESIDE))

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
        """Keep the part that has all the given names. Each option takes one name or several.

        Args:
            runs: Runs by name.
            baits: They keep the controls that they are compared with; to keep only some, name
                those among the baits.
            conditions: They keep their controls too.
            proteins: By id or by gene.

        Returns:
            A new study, whose notes say what was left out.

        >>> import baitprey as bp
        >>> bp.simulate(controls=4).select(baits="CX1A", proteins=["CX1A", "CX1B"]).shape
        (7, 2)
        """
        masks = named_runs(self.replicates, run=runs, bait=baits, condition=conditions)
        kept = named_proteins(self.proteins, proteins) | (proteins is None)
        return self._selected(np.flatnonzero(selected_runs(self.replicates, masks)), kept)

    def drop(
        self,
        *,
        runs: Choice = None,
        baits: Choice = None,
        conditions: Choice = None,
        proteins: Choice = None,
    ) -> Study:
        """Leave out whatever has one of the given names. Each option takes one name or several.

        Args:
            runs: Runs by name.
            baits: All the runs of these baits.
            conditions: All the runs in these conditions.
            proteins: By id or by gene.

        Returns:
            A new study, whose notes say what was left out.

        >>> import baitprey as bp
        >>> bp.simulate().drop(runs="CTRL_2").notes
        ('Left out 1 run by choice: CTRL_2.',)
        """
        masks = named_runs(self.replicates, run=runs, bait=baits, condition=conditions)
        gone = np.logical_or.reduce([np.zeros(len(self.runs), bool), *masks.values()])
        return self._selected(np.flatnonzero(~gone), ~named_proteins(self.proteins, proteins))

    def select_runs(self, which: Any) -> Study:
        """Keep some runs, with all the proteins.

        Args:
            which: A mask, or the runs' positions.

        Returns:
            A new study, whose notes say what was left out.

        >>> Study.from_matrix([[31, 8], [0, 9]]).select_runs([1]).shape
        (1, 2)
        """
        try:
            picked = np.atleast_1d(np.arange(len(self.runs))[which])
        except (IndexError, TypeError):
            raise BaitpreyError(
                f"Pick runs by a mask of {len(self.runs):,} truth values or by their positions, or "
                "by name with select(runs=...)."
            ) from None
        return self._selected(picked, np.ones(len(self.proteins), bool))

    def _selected(self, picked: Places, kept: Mask) -> Study:
        if not len(picked) or not kept.any():
            raise BaitpreyError("The selection is empty: no run or no protein is left.")
        notes = note_on(self.runs.names, picked, "run")
        notes += note_on(self.proteins.genes, kept, "protein")
        places = positions(picked, len(self.runs)), positions(kept, len(kept))
        return replace(
            self,
            runs=self.runs[picked],
            proteins=self.proteins[kept],
            reading_notes=(*self.reading_notes, *notes),
            **self._changed_cells(lambda cells: cells.moved(*places)),
        )

    def comparisons(self) -> Iterator[Study]:
        """For each of `replicates.comparisons`, its test runs and its controls."""
        for comparison in self.replicates.comparisons:
            runs = np.sort(np.append(self.replicates.runs_of(comparison.sets), comparison.controls))
            yield self if len(runs) == len(self.runs) else self.part(runs)

    def part(self, picked: NDArray[np.intp]) -> Study:
        """Distinct runs by position, which the caller vouches for."""
        return self._derive(
            runs=self.runs[picked],
            bait_matches=tuple(self.bait_matches[run] for run in picked.tolist()),
            **self._changed_cells(lambda cells: cells.moved(positions(picked, len(self.runs)))),
        )

    @cached_property
    def in_name_order(self) -> Study:
        """Runs, proteins and cells sorted by name, so that no sum depends on the input's order."""
        runs, proteins = name_order(self.runs.names), name_order(self.proteins.ids)
        run_at, protein_at = (np.argsort(order).astype(np.uint32) for order in (runs, proteins))
        moved = protein_at.tolist()
        matches = self.bait_matches
        new = {m: Match(tuple(map(moved.__getitem__, m.proteins)), m.guessed) for m in set(matches)}
        return self._derive(
            runs=self.runs[runs],
            proteins=self.proteins[proteins],
            bait_matches=tuple(new[matches[run]] for run in runs.tolist()),
            **self._changed_cells(lambda cells: cells.above_zero().sorted_as(run_at, protein_at)),
        )

    @property
    def design(self) -> pd.DataFrame:
        """The design sheet, with every column that it was given. `baitprey.read` takes it back."""
        import pandas as pd

        return pd.DataFrame(self.runs.as_sheet())

    def to_frame(self) -> pd.DataFrame:
        """Give runs × proteins as a DataFrame, labelled by name and id, with 0 for the unseen.

        Returns:
            A new frame. One that would not fit the memory is refused.

        >>> Study.from_matrix([[31, 0]], proteins=["SUZ12", "KRT1"]).to_frame().SUZ12.tolist()
        [31.0]
        """
        return cast("pd.DataFrame", _io("arrays").to_frame(self))

    def to_anndata(self) -> Any:
        """Give runs × proteins as an AnnData, which `from_anndata` takes back.

        Returns:
            One with the design in ``obs`` and the genes in ``var``. Intensities and iBAQ beside
            the study's own values are layers.

        >>> Study.from_matrix([[31, 8]], baits=["EZH2"]).to_anndata().obs.bait.tolist()
        ['EZH2']
        """
        return _io("arrays").to_anndata(self)

    def to_sparse(self) -> csr_array[np.float64]:
        """Give runs × proteins as a SciPy sparse array.

        Returns:
            The values above zero, in the order of ``runs`` and ``proteins``.

        >>> Study.from_matrix([[31, 0]]).to_sparse().nnz
        1
        """
        cells, sparse = self.cells, import_extra("scipy.sparse", "network")
        entries = (cells.value, (cells.run, cells.protein))
        return cast("csr_array[np.float64]", sparse.csr_array(entries, shape=self.shape))

    def to_dense(self) -> Floats:
        """Give runs × proteins as a NumPy array.

        Returns:
            The values in the order of ``runs`` and ``proteins``, with 0 for what was not seen.

        >>> Study.from_matrix([[31, 0]]).to_dense().tolist()
        [[31.0, 0.0]]
        """
        matrix = np.zeros(self.shape)
        matrix[self.cells.run, self.cells.protein] = self.cells.value
        return matrix


def require_study(study: object, user: str) -> None:
    if not isinstance(study, Study):
        raise BaitpreyError(
            f"{user} takes a Study, not a {type(study).__name__}. "
            "Make one with baitprey.read, Study.from_long or Study.from_matrix."
        )
