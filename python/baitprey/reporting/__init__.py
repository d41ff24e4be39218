"""From a study to one self-contained page."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from baitprey.analysis.mock_baits import MOCKS
from baitprey.model.study import Study
from baitprey.runtime.errors import BaitpreyError, import_extra
from baitprey.runtime.guard import keeping_inputs, will_read, will_write
from baitprey.scores.scoring import Scoring


@keeping_inputs()
def report(
    study: Study,
    path: str | os.PathLike[str],
    *,
    method: str | None = None,
    score: str | None = None,
    threshold: float | None = None,
    title: str | None = None,
    mocks: int = MOCKS,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> None:
    """Score a study, and write a page on its quality, its hits and the methods used.

    The page is one file that works offline and loads nothing.

    Args:
        study: What `baitprey.read` returns.
        path: The page to write, ending in ``.html``.
        method: A bait–prey method. By default SAINTexpress; without controls CompPASS, or MiST
            where that does not fit.
        score: The column that decides what a hit is; the method's usual one by default.
        threshold: The cutoff on that column; its usual one by default, such as BFDR ≤ 0.01.
        title: The page's heading.
        mocks: How many mock baits to score; 0 leaves the check out.
        seed: Seeds everything that is drawn at random.
        threads: How many threads to use; all by default.
        options: The method's options, such as ``top_controls`` or ``prior``.
    """
    check_ready(path)
    will_write(path)
    will_read(*study.sources)
    from baitprey.io import atomic
    from baitprey.reporting.contents import Contents
    from baitprey.reporting.page import render

    scoring = Scoring.of_preys(study, method, seed=seed, threads=threads, **options)
    with atomic(path) as temporary:
        contents = Contents.of(study, scoring, score, threshold, mocks, seed, threads)
        temporary.write_bytes(render(contents, title).encode("utf-8", "replace"))


def check_ready(path: str | os.PathLike[str]) -> None:
    """Refuse before any work what would fail after it, or would overwrite a table."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise BaitpreyError(f"{path}: a report is a web page, so its name must end in .html.")
    for module in ("matplotlib", "jinja2", "scipy", "networkx"):
        import_extra(module, "report")
