"""What a study knows of its proteins, and which of them are its baits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from baitprey.model.arrays import Columns, Floats, Labels, Names, as_names
from baitprey.model.baits import Match, ProteinFinder
from baitprey.model.cells import Cells
from baitprey.model.runs import Runs
from baitprey.runtime import Note, some_of


@dataclass(frozen=True, eq=False)
class Proteins(Columns):
    ids: Names
    genes: Names
    lengths: Floats
    """NaN where unknown."""
    descriptions: Names
    """``""`` where unknown."""
    peptides: Floats
    """How many unique peptides identify it in the whole study; NaN where unknown."""
    entries: Names
    """UniProt's entry names, or the FASTA headers that hold them. A bait may be named by one."""

    @classmethod
    def of(
        cls,
        ids: Iterable[str],
        genes: Iterable[str] | None = None,
        lengths: ArrayLike | None = None,
        descriptions: Iterable[str] | None = None,
        peptides: ArrayLike | None = None,
        entries: Names | None = None,
    ) -> Self:
        """A protein without a gene goes by its id."""
        names = as_names(ids)
        given = names if genes is None else as_names(genes)
        blank, unknown = np.full(len(names), "", object), np.full(len(names), np.nan)
        known = unknown if lengths is None else np.array(lengths, dtype=float)
        return cls(
            names,
            np.where(given == "", names, given),
            np.where(known > 0, known, np.nan),
            blank if descriptions is None else as_names(descriptions),
            unknown if peptides is None else np.array(peptides, dtype=float),
            blank if entries is None else entries,
        )

    @cached_property
    def finder(self) -> ProteinFinder:
        return ProteinFinder(self.ids.tolist(), self.genes.tolist(), self.entries.tolist())

    def of_baits(self, runs: Runs, cells: Cells) -> tuple[Match, ...]:
        """For each run, the proteins that are its bait, the most abundant first."""
        names = Labels.of(runs.bait_names.tolist())
        matches = [self.finder.find(name) if name else Match(()) for name in names.names.tolist()]
        if several := [at for at, match in enumerate(matches) if len(match.proteins) > 1]:
            wanted = [protein for at in several for protein in matches[at].proteins]
            peaks = cells[np.isin(cells.protein, wanted)].moved(names.codes).largest_of_each()
            keys = zip(peaks.run.tolist(), peaks.protein.tolist(), strict=True)
            peak = dict(zip(keys, peaks.value.tolist(), strict=True))
            for at in several:
                ranks = ((-peak.get((at, p), 0), self.ids[p], p) for p in matches[at].proteins)
                matches[at] = Match(tuple(p for *_, p in sorted(ranks)), matches[at].guessed)
        return tuple(map(matches.__getitem__, names.codes.tolist()))

    def notes_on_baits(self, runs: Runs, of_runs: Sequence[Match]) -> Iterator[Note]:
        matches = dict(compress(zip(runs.baits, of_runs, strict=True), ~runs.is_control))
        if guessed := {b: self.genes[m.proteins[0]] for b, m in matches.items() if m.guessed}:
            pairs = some_of(map(" = ".join, guessed.items()))
            text = f"Guessed the protein of a bait from its name: {pairs}."
            yield Note(text, "guess", baits=tuple(guessed))
        if unmatched := tuple(bait for bait, match in matches.items() if not match.proteins):
            text = (
                f"No protein of the study matches the bait {some_of(unmatched)}; "
                "a design sheet's gene column can name it."
            )
            yield Note(text, "guess", baits=unmatched)
        if tags := self.finder.tags:
            yield Note(f"Took {some_of(self.genes[tags])} for a tag, and so for part of the bait.")

    def as_sheet(self) -> dict[str, Any]:
        """The columns of a table, without those of which nothing is known."""
        sheet: dict[str, Any] = {"protein": self.ids, "gene": self.genes}
        numbers = {"length": self.lengths, "unique peptides": self.peptides}
        sheet |= {header: column for header, column in numbers.items() if (column >= 0).any()}
        return sheet | ({"description": self.descriptions} if any(self.descriptions) else {})
