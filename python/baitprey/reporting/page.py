"""Fills the page's template with the findings, the pictures and the tables."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

from baitprey._core import __version__
from baitprey.analysis.checks.finding import Finding
from baitprey.analysis.contents import Contents
from baitprey.analysis.network import COMPLEX_TRIALS
from baitprey.analysis.volcano import LOOKS
from baitprey.model.table import Table
from baitprey.reporting.data import page_data
from baitprey.reporting.paragraph import methods_paragraph
from baitprey.runtime.wording import counted

MOST_COMPLEXES = 200
SCRIPTS = ("shared.js", "table.js", "volcano.js", "prey.js", "page.js")


def render(
    contents: Contents, findings: Sequence[Finding], title: str, marked: list[str], pictures: bool
) -> str:
    drawn = {}
    if pictures:
        from baitprey.reporting.pictures import drawings

        drawn = drawings(contents)
    spots = {name: drawing.spots for name, drawing in drawn.items()}
    script = "\n".join(map(_asset, SCRIPTS))
    return _template().render(
        title=title,
        version=__version__,
        contents=contents,
        found=contents.found,
        private=contents.scored.private,
        totals=_totals(contents),
        findings=findings,
        drawings=drawn,
        mocks=_mock_rows(contents.hit_counts),
        complexes=_complex_rows(contents.scored.pairs_and_complexes[1]),
        trials=COMPLEX_TRIALS,
        most_complexes=MOST_COMPLEXES,
        data=page_data(contents) | {"spots": spots, "looks": LOOKS, "marked": marked},
        paragraph=methods_paragraph(contents, "dots" in drawn),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["counted"] = counted
    return environment.from_string(_asset("page.html"))


def _asset(name: str) -> str:
    return files("baitprey.reporting").joinpath("assets", name).read_text("utf-8")


def _totals(contents: Contents) -> dict[str, int]:
    study, found, changes = contents.study, contents.found, contents.changes
    controls = int(study.runs.is_control.sum())
    totals = {
        "hit": int(found.is_hit.sum()),
        "confident prey": int(np.count_nonzero(np.bincount(found.prey.codes[found.is_hit]))),
    }
    if "IsKnown" in found.table.columns:
        totals["known hit"] = int(found.table.numbers("IsKnown")[found.is_hit].sum())
    if changes is not None:
        totals["change"] = int(changes.is_hit.sum())
    return totals | {
        "bait": len(set(study.replicates.baits)),
        "test run": len(study.runs) - controls,
        "control": controls,
        "protein": contents.quality.proteins_in_all,
    }


def _mock_rows(hits: Table) -> list[tuple[Any, ...]]:
    mocks = hits.take(hits.numbers("IsMock"))
    texts = (mocks.labels(name).texts() for name in ("Bait", "Runs"))
    return list(zip(*texts, mocks.numbers("Hits").tolist(), strict=True))


def _complex_rows(complexes: Table | None) -> list[tuple[str, list[tuple[str, float]]]]:
    """Each complex with its members' genes and confidence, in the table's order."""
    members: dict[str, list[tuple[str, float]]] = {}
    if complexes is not None:
        texts = (complexes.distinct(name).texts() for name in ("Complex", "Gene"))
        for name, gene, confidence in zip(*texts, complexes.numbers("Confidence"), strict=True):
            members.setdefault(name, []).append((gene, float(confidence)))
    return list(members.items())
