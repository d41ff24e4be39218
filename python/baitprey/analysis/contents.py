"""Everything that an analysis computes, before any of it is drawn or put in words.

`Scored` holds what no cutoff bears on, and `Contents` one choice of cutoffs and contrast.
"""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from threading import Event
from typing import Any, Self

import numpy as np

from baitprey._core import __version__
from baitprey.analysis.checks.mock_baits import count_hits, score_mocks
from baitprey.analysis.checks.quality import Quality
from baitprey.analysis.complexes import prey_evidence
from baitprey.analysis.evidence import with_partners
from baitprey.analysis.gene_sets import gene_sets, with_known_names
from baitprey.analysis.interactions import Interactions
from baitprey.analysis.known import with_known
from baitprey.analysis.provenance import checksum, describe, without_folders
from baitprey.model import Groups, Study, Table
from baitprey.model.grid import with_implied_conditions
from baitprey.runtime import BaitpreyError, Note, counted, warn
from baitprey.runtime.errors import BaitpreyWarning
from baitprey.runtime.progress import LISTENER
from baitprey.scores.contrasts.contrast import contrast
from baitprey.scores.methods import METHODS, Method
from baitprey.scores.scoring import Scoring

MANY_PAIRS = 2_000_000


def _heard(make: Callable[..., Table], *arguments: Any, **options: Any) -> Table:
    """With its warnings among its notes, since whoever gets the page should hear of them too."""
    with warnings.catch_warnings(record=True, action="always", category=BaitpreyWarning) as log:
        table = make(*arguments, **options)
    texts = dict.fromkeys(str(entry.message) for entry in log or ())
    for text in texts:
        warn(text)
    return table.with_notes(*(Note(text, "warning") for text in texts))


@dataclass(frozen=True, eq=False)
class Scored:
    """Each part is computed when it is first asked for, and always from this one `study`."""

    study: Study
    scoring: Scoring
    score: str | None
    known: list[Groups]
    sets: list[Groups]
    draws: list[list[int]]
    """The controls of each mock bait."""
    files: list[Path]
    _contrasts: dict[tuple[Any, ...], Table] = field(default_factory=dict)

    @cached_property
    def table(self) -> Table:
        table = _heard(self.scoring.as_asked().table, self.study)
        return with_known(table, self.known, self.study) if self.known else table

    def contrast(self, sides: tuple[str, ...], by: str) -> Table:
        if (sides, by) not in self._contrasts:
            options = {"by": by, "threads": self.scoring.options["threads"]}
            self._contrasts[sides, by] = _heard(contrast.table, self.study, *sides, **options)
        return self._contrasts[sides, by]

    @cached_property
    def deciding(self) -> Method:
        """The method whose column says what a hit is."""
        named = self.score and self.table.schema.get(self.score.rsplit(":", 1)[0])
        return METHODS.get(named.method if named else "", self.scoring.method)

    @cached_property
    def mocks(self) -> list[Table]:
        return score_mocks(self.study, self.scoring, self.deciding, self.score, self.draws)

    @cached_property
    def pairs_and_complexes(self) -> tuple[Table | None, Table | None]:
        options = self.scoring.options
        pairs, complexes = prey_evidence(self.study, options["seed"], options["threads"])
        return pairs, complexes and with_known_names(complexes, self.known + self.sets)

    @cached_property
    def checksums(self) -> list[str]:
        return list(map(checksum, self.files))

    @contextmanager
    def finding_complexes(self) -> Iterator[None]:
        """In a second thread, as the core needs as long for them as Python does for all else."""
        has_left = Event()

        def listen(*_: object) -> None:
            if has_left.is_set():
                raise CancelledError

        if self.is_huge or self.scoring.options["threads"] == 1:
            _ = self.pairs_and_complexes  # Before all else takes its share of the memory.
        with ThreadPoolExecutor(1, initializer=LISTENER.set, initargs=(listen,)) as pool:
            work = pool.submit(lambda: self.pairs_and_complexes)
            try:
                yield
                work.result()
            finally:
                has_left.set()

    @property
    def is_huge(self) -> bool:
        """Whether memory is the limit."""
        return len(self.table) > MANY_PAIRS

    def private(self, text: str) -> str:
        return without_folders(text, self.files)


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    scored: Scored
    choices: dict[str, Any]
    """The arguments of `of`."""
    found: Interactions
    compared: Interactions | None
    """The contrasts, if there are any."""
    obstacle: str
    """Why the study's conditions could not be compared."""

    @classmethod
    def of(
        cls, scored: Scored, threshold: float | None, min_fold: float | None, contrast: Any, by: str
    ) -> Self:
        study, changes, obstacle = scored.study, None, ""
        if contrast is not None and (isinstance(contrast, str) or len(contrast) != 2):
            raise BaitpreyError(f'contrast takes two names, as ("drug", "DMSO"), not {contrast!r}.')
        found = Interactions.of(scored.table, scored.score, threshold, study, min_fold=min_fold)
        is_asked = contrast is not None or by != "condition"
        if is_asked or len(set(with_implied_conditions(study).replicates.conditions)) > 1:
            try:
                table = scored.contrast(tuple(contrast or ()), by)
            except BaitpreyError as error:
                if is_asked:
                    raise
                obstacle = str(error)
            else:
                rate = threshold if found.cutoff.field.role == "rate" else None
                changes = Interactions.of(table, None, rate, study, True, min_fold=min_fold)
                if found.cutoff.field.role != "hit" or found.cutoff.min_fold > 1:
                    changes = replace(changes, table=with_partners(changes, found))
        choices = {"threshold": threshold, "min_fold": min_fold, "contrast": contrast, "by": by}
        return cls(scored, choices, found, changes, obstacle)

    @property
    def study(self) -> Study:
        return self.scored.study

    @property
    def quality(self) -> Quality:
        return Quality.of(self.study)

    @property
    def runs_in_words(self) -> str:
        sets, controls = self.study.replicates, int(self.study.runs.is_control.sum())
        baits, conditions = sorted(set(sets.baits)), len(set(sets.conditions))
        return (
            f"{counted(len(self.study.runs) - controls, 'pull-down')} of "
            f"{', '.join(baits) if len(baits) <= 3 else counted(len(baits), 'bait')}"
            f"{f' in {conditions} conditions' * (conditions > 1)} and "
            f"{counted(controls, 'negative control') if controls else 'no controls'}"
        )

    @property
    def summary(self) -> list[str]:
        """What was found, at which cutoffs."""
        found, changes = self.found, self.compared
        lines = [f"{counted(int(found.is_hit.sum()), 'hit')} at {found.rule}"]
        if self.scored.known and (known := found.table.numbers("IsKnown")[found.is_hit].sum()):
            lines[0] += f", {known:,} of them known"
        if changes:
            lines.append(f"{counted(int(changes.is_hit.sum()), 'change')} at {changes.rule}")
        return lines

    @property
    def settings(self) -> dict[str, str]:
        """What bears on the result; the number of threads does not."""
        scored, scoring = self.scored, self.scored.scoring.as_asked()
        given: dict[str, Any] = {"baitprey": __version__}
        given["method"] = [method.name for method in scoring.methods]
        for method in scoring.methods:
            given |= scoring.settings(method)
        given |= {"seed": scoring.options["seed"], "hit": self.found.rule}
        more = {"change": self.compared and self.compared.rule, "sets": scored.sets}
        given |= {name: own for name, own in (*more.items(), ("known", scored.known)) if own}
        return {name: describe(value) for name, value in given.items() if name != "threads"}

    @cached_property
    def hit_counts(self) -> Table:
        """Of each real and mock bait."""
        return count_hits(self.study, self.found, self.scored.draws, self.scored.mocks)

    @cached_property
    def gene_sets(self) -> Table | None:
        """Each file's sets are tested on their own."""
        hits = self.found.table.take(np.flatnonzero(self.found.is_hit))
        test = partial(gene_sets.table, hits, study=self.study, all_rows=True)
        tables = list(map(test, self.scored.sets))
        return Table.concatenate(tables) if tables else None

    @property
    def notes(self) -> tuple[Note, ...]:
        """What the reader and the methods said of their work."""
        tables = self.found.table, self.compared.table if self.compared else None, self.gene_sets
        said = [note for table in tables if table is not None for note in table.notes]
        return tuple(map(Note.of, dict.fromkeys([*self.study.notes, *said])))
