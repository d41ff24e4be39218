"""`analyse`, and the `Analysis` of which the page, the supplement and the app are views."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from baitprey.analysis.checks.mock_baits import MOCKS, MOST_MOCKS, draw_mocks
from baitprey.analysis.checks.runs import Finding
from baitprey.analysis.contents import Contents, Scored
from baitprey.analysis.evidence import Evidence
from baitprey.analysis.findings import findings
from baitprey.analysis.known import read_each
from baitprey.analysis.provenance import files_of
from baitprey.io import read
from baitprey.io.output.files import atomic, check_writable
from baitprey.io.text import PathLike, as_path
from baitprey.model import Study
from baitprey.model.arrays import listed
from baitprey.model.grid import with_implied_conditions
from baitprey.model.selection import named_proteins
from baitprey.runtime import BaitpreyError, import_extra, whole_number
from baitprey.runtime.guard import keeping_inputs, will_read
from baitprey.scores import needs
from baitprey.scores.scoring import Scoring

if TYPE_CHECKING:
    import pandas as pd

    from baitprey.io.known.priors import GroupSource
    from baitprey.io.text import Source

Paths: TypeAlias = PathLike | list[PathLike] | tuple[PathLike, ...]

TITLE = "Pull-down report"


def analyse(
    source: Study | Source,
    design: Source | None = None,
    *,
    contrast: Sequence[str] | None = None,
    by: str = "condition",
    threshold: float | None = None,
    min_fold: float | None = None,
    known: GroupSource | None = None,
    sets: GroupSource | None = None,
    method: str | None = None,
    score: str | None = None,
    mocks: int = MOCKS,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> Analysis:
    """Find a study's hits and their changes, and check whether they can be trusted.

    Args:
        source: A study, or anything that `baitprey.read` takes.
        design: The design sheet, for a table.
        contrast: Two conditions A and B, to compare A with B. By default each with the first.
        by: What A and B are: condition or bait.
        threshold: The highest FDR of a hit or a change; 0.05 by default. With another
            ``method`` or ``score``, the cutoff on its column.
        min_fold: The least fold change of a hit or a change, such as 2. By default any.
        known: Known interactions or complexes to mark the hits with, in one file or several.
        sets: Gene sets to test the hits for, in one file or several.
        method: Bait–prey methods, joined by commas. By default those of `baitprey.score`.
        score: The column that decides what a hit is; the method's usual one by default.
        mocks: How many sets of controls to score as a bait; 0 leaves that check out.
        seed: Seeds everything that is drawn at random.
        threads: How many threads to use; all by default.
        options: Those of `baitprey.read`, for a table, and the method's.

    Returns:
        The analysis.

    >>> import baitprey as bp
    >>> analysis = bp.analyse(bp.simulate(baits=2), min_fold=2)
    >>> "CX1C" in set(analysis.hits.PreyGene), analysis.findings[0].level
    (True, 'good')
    """
    if isinstance(min_fold, bool):  # SAINT has a switch of that name.
        options["min_fold"], min_fold = min_fold, None
    reading: dict[str, Any] = {} if design is None else {"design": design}
    reading |= {n: options.pop(n) for n in inspect.signature(read).parameters if n in options}
    if isinstance(source, Study) and reading:
        raise BaitpreyError(f"{min(reading)} is for reading a table, but this is a Study already.")
    study = source if isinstance(source, Study) else read(source, **reading)
    split = with_implied_conditions(study)
    # Variants stay baits if they are asked for by name, or are each other's only background.
    is_named = by == "bait" and set(listed(contrast)) <= set(study.runs.baits)
    study = study if is_named or needs.background(split, {}) else split
    if not study.proteins_seen[~study.runs.is_control].any():
        raise BaitpreyError(
            "No test run has a value above zero, so there is nothing to report. Check that the "
            "design's test runs (T) name the right columns."
        )
    scored = Scored(
        study,
        Scoring.of_preys(study, method, seed=seed, threads=threads, **options),
        score,
        read_each(known),
        # GO's terms have no limit but that of `gene_sets`, which counts the study's genes.
        read_each(sets, max_size=np.iinfo(np.int32).max),
        draw_mocks(study, None, whole_number("mocks", mocks, least=0, most=MOST_MOCKS), seed),
        files_of([study, *options.values(), sets, known]),
    )
    return Analysis.of(scored, threshold, min_fold, contrast, by)


class Analysis(Contents):
    """What `analyse` returns. In a notebook it shows its best hits and its doubts.

    Attributes:
        study: What was analysed. Conditions that were spelt into the baits' names are split off.
        notes: What was read, dropped, guessed and done, as sentences that have a ``kind``.
    """

    @property
    def threshold(self) -> float:
        """The cutoff in force, which is on the FDR unless another method or score was named."""
        return self.found.stated.value

    @property
    def min_fold(self) -> float:
        """The least fold change in force; 1 is none."""
        return self.found.cutoff.min_fold

    @cached_property
    def hits(self) -> pd.DataFrame:
        """Each bait's hits, the best first, with the evidence for each."""
        return Evidence(self.found, self.found.hits_by_bait).table().to_frame()

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Every bait and prey, with all the method's columns. ``IsHit`` follows the cutoffs."""
        return self.found.judged.to_frame()

    @cached_property
    def changes(self) -> pd.DataFrame | None:
        """The partners that change; None if nothing was compared."""
        changes = self.compared
        return Evidence(changes, changes.hits_by_bait).table().to_frame() if changes else None

    @cached_property
    def contrasts(self) -> pd.DataFrame | None:
        """Every prey, as from `baitprey.contrast`. ``IsChanged`` follows the cutoffs."""
        return self.compared.judged.to_frame() if self.compared else None

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """What the checks found, the gravest first."""
        return tuple(findings(self))

    def at(self, **choices: Any) -> Analysis:
        """The same analysis at other cutoffs or with another contrast, without a new fit.

        Args:
            choices: Any of ``threshold``, ``min_fold``, ``contrast`` and ``by``, as for `analyse`.

        Returns:
            A new analysis.

        >>> import baitprey as bp
        >>> bool(bp.analyse(bp.simulate()).at(min_fold=16).hits.Log2FoldChange.min() >= 4)
        True
        """
        if unknown := choices.keys() - self.choices.keys():
            raise BaitpreyError(f"Another {min(unknown)} needs a new call of analyse.")
        return Analysis.of(self.scored, **self.choices | choices)

    def page(
        self, *, title: str | None = None, labels: Iterable[str] = (), pictures: bool = True
    ) -> str:
        """The report as one web page, which works offline and loads nothing.

        Args:
            title: Its heading.
            labels: Genes or ids to mark and name in the volcanoes.
            pictures: False keeps only the volcanoes, which is quicker.

        Returns:
            The HTML.

        >>> import baitprey as bp
        >>> "<h1>CX1A</h1>" in bp.analyse(bp.simulate(baits=1)).page(title="CX1A", pictures=False)
        True
        """
        import_extra("jinja2", "report")
        from baitprey.reporting.page import render

        return render(self, title or TITLE, self._ids(labels), pictures)

    @keeping_inputs()
    def write(
        self,
        path: Paths,
        *,
        title: str | None = None,
        labels: Iterable[str] = (),
        figures: PathLike | None = None,
    ) -> None:
        """Write the page, the supplement or both. Either all files appear, or none.

        Args:
            path: A page, ending in ``.html``; a workbook, ending in ``.xlsx``; or a list of them.
            title: The heading.
            labels: Genes or ids to mark and name in the volcanoes.
            figures: A folder, which gets each volcano and each picture of the page as SVG.

        >>> import baitprey as bp, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     bp.analyse(bp.simulate(baits=1)).write(f"{folder}/supplement.xlsx")
        """
        paths, marked = check_ready(path, figures), self._ids(labels)
        will_read(*self.scored.files)
        with ExitStack() as stack:
            for each in paths:
                file = stack.enter_context(atomic(each))
                if each.suffix.lower() == ".xlsx":
                    from baitprey.reporting import workbook

                    workbook.write(self, title or TITLE, file)
                else:
                    page = self.page(title=title, labels=marked)
                    file.write_bytes(page.encode("utf-8", "replace"))
            if figures is not None:
                from baitprey.reporting.pictures import svg_files

                as_path(figures).mkdir(exist_ok=True)
                for name, svg in svg_files(self, marked):
                    file = stack.enter_context(atomic(as_path(figures) / name))
                    file.write_bytes(svg.encode("utf-8", "replace"))

    def _ids(self, labels: Iterable[str]) -> list[str]:
        proteins, names = self.study.proteins, listed(labels)
        return sorted(proteins.ids[named_proteins(proteins, names)]) if names else []

    def __repr__(self) -> str:
        doubts = (str(finding) for finding in self.findings if finding.is_doubt)
        return "\n".join([repr(self.study), *(f"{line}." for line in self.summary), *doubts])

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in repr(self).splitlines())
        return lines + self.hits.head(10).to_html(index=False, float_format="{:.3g}".format)


@keeping_inputs()
def report(
    study: Study | Source,
    path: Paths,
    *,
    title: str | None = None,
    labels: Iterable[str] = (),
    figures: PathLike | None = None,
    **options: Any,
) -> None:
    """Analyse a study and write it up, in one call.

    Args:
        study: A study, or anything that `baitprey.read` takes.
        path, title, labels, figures: As for `Analysis.write`.
        options: Those of `analyse`.

    >>> import baitprey as bp, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bp.report(bp.simulate(baits=1), f"{folder}/supplement.xlsx", threshold=0.01)
    """
    check_ready(path, figures)
    analyse(study, **options).write(path, title=title, labels=labels, figures=figures)


def check_ready(path: Paths, figures: PathLike | None) -> list[Path]:
    """Refuse before any work what would fail after it, or would overwrite a table."""
    paths = list(map(as_path, path if isinstance(path, list | tuple) else [path]))
    for each in paths:
        if each.suffix.lower() not in (".html", ".htm", ".xlsx"):
            raise BaitpreyError(
                f"{each}: the name must end in .html for a web page, or in .xlsx for a workbook."
            )
        check_writable(each)
    if figures is not None:
        folder = as_path(figures)
        check_writable(folder / "volcano.svg" if folder.exists() else folder)
    if any(each.suffix.lower() != ".xlsx" for each in paths):
        import_extra("jinja2", "report")
    return paths
