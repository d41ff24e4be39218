"""From a study to one self-contained page, or to the workbook of a supplement."""

from __future__ import annotations

import importlib
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from baitprey.analysis.checks.mock_baits import MOCKS
from baitprey.io.output.files import atomic, check_writable
from baitprey.io.text.files import PathLike, as_path
from baitprey.model.study import Study
from baitprey.runtime.errors import BaitpreyError, import_extra
from baitprey.runtime.guard import keeping_inputs, will_read
from baitprey.scores.scoring import Scoring

if TYPE_CHECKING:
    from baitprey.io.known.priors import GroupSource

_WRITERS = {".html": "page", ".htm": "page", ".xlsx": "workbook"}


@keeping_inputs()
def report(
    study: Study,
    path: PathLike | list[PathLike] | tuple[PathLike, ...],
    *,
    method: str | None = None,
    score: str | None = None,
    threshold: float | None = None,
    sets: GroupSource | None = None,
    known: GroupSource | None = None,
    title: str | None = None,
    mocks: int = MOCKS,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> None:
    """Score a study, and write up its quality, its hits, their changes and the methods used.

    The page is one file that works offline and loads nothing.

    Args:
        study: What `baitprey.read` returns.
        path: A page, ending in ``.html``; a workbook, ending in ``.xlsx``; or a list with both.
        method: Bait–prey methods, joined by commas. By default those of `baitprey.score`.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column; its usual one by default, such as BFDR ≤ 0.01.
        sets: Gene sets to test the hits for, as `baitprey.gene_sets` takes them.
        known: Known interactions or complexes, to mark the hits that they hold.
        title: The page's heading.
        mocks: How many mock baits to score; 0 leaves the check out.
        seed: Seeds everything that is drawn at random.
        threads: How many threads to use; all by default.
        options: The method's options, such as ``top_controls`` or ``prior``.
    """
    paths = check_ready(path)
    from baitprey.reporting.contents import Contents, Request

    scoring = Scoring.of_preys(study, method, seed=seed, threads=threads, **options)
    will_read(*study.sources)
    has_details = any(_WRITERS[each.suffix.lower()] == "workbook" for each in paths)
    request = Request(scoring, score, threshold, sets, known, mocks, seed, threads, has_details)
    contents = Contents.of(study, request)
    # Either all files appear, or none.
    with ExitStack() as stack:
        for each in paths:
            writer = importlib.import_module(f"baitprey.reporting.{_WRITERS[each.suffix.lower()]}")
            writer.write(contents, title or "Pull-down report", stack.enter_context(atomic(each)))


def check_ready(path: PathLike | list[PathLike] | tuple[PathLike, ...]) -> list[Path]:
    """Refuse before any work what would fail after it, or would overwrite a table."""
    paths = list(map(as_path, path if isinstance(path, list | tuple) else [path]))
    for each in paths:
        if each.suffix.lower() not in _WRITERS:
            raise BaitpreyError(
                f"{each}: the name must end in .html for a web page, or in .xlsx for a workbook."
            )
        check_writable(each)
        is_page = _WRITERS[each.suffix.lower()] == "page"
        for module in ("scipy", *("matplotlib", "jinja2", "networkx") * is_page):
            import_extra(module, "report")
    return paths
