"""Fills the page's template with the findings, the pictures and the table."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from io import StringIO
from typing import Any, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from baitprey import plots
from baitprey._core import __version__
from baitprey.model.table import Table
from baitprey.plots.canvas import Picture, any_glyphs
from baitprey.reporting import provenance
from baitprey.reporting.contents import COMPLEX_TRIALS, LEAST_BAITS_FOR_PAIRS, Contents
from baitprey.reporting.findings import findings
from baitprey.reporting.rows import table_data
from baitprey.runtime.progress import track
from baitprey.runtime.wording import counted

MOST_BAIT_PLOTS = 80
FEW_BAIT_PLOTS = 30
MOST_COMPLEXES = 200
PIXELS_PER_POINT = 1.6
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class Drawing(NamedTuple):
    svg: Markup
    width: int


def render(contents: Contents, title: str | None) -> str:
    study, found, scoring = contents.study, contents.found, contents.scoring
    paths = provenance.input_paths(study, scoring)
    names = found.bait.names
    plotted = found.richest_baits(
        MOST_BAIT_PLOTS if len(names) <= MOST_BAIT_PLOTS else FEW_BAIT_PLOTS
    )
    done = {
        "mocks": bool(contents.hits.numbers("IsMock").any()),
        "dots": bool(found.is_hit.any()),
        "pairs": contents.pairs is not None,
        "complexes": contents.complexes is not None and len(contents.complexes) > 0,
    }
    script = _resource("page.js")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {
        "counted": counted,
        "private": partial(provenance.without_folders, paths=paths),
    }
    return environment.from_string(_resource("page.html")).render(
        title=title or "Pull-down report",
        version=__version__,
        method=scoring.method.title,
        quantity=study.quantity,
        found=found,
        done=done,
        totals=_totals(contents),
        findings=findings(contents.quality, found, contents.hits),
        notes=study.notes,
        scoring_notes=dict.fromkeys([*found.table.notes, *contents.warnings]),
        drawings=_drawings(contents, names[plotted].tolist()),
        plotted=list(zip(names[plotted], found.hits_per_bait[plotted].tolist(), strict=True)),
        first_plot=int(np.argmax(found.hits_per_bait[plotted] > 0)),
        mocks=_mock_rows(contents.hits),
        least_baits=LEAST_BAITS_FOR_PAIRS,
        complexes=_complex_rows(contents.complexes),
        trials=COMPLEX_TRIALS,
        most_complexes=MOST_COMPLEXES,
        data=table_data(found),
        paragraph=provenance.methods_paragraph(study, scoring, found.cutoff, done),
        settings=provenance.settings(scoring, hit=str(found.cutoff), seed=contents.seed),
        inputs=list(provenance.checksums(paths)),
        style=Markup(_resource("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _resource(name: str) -> str:
    return files("baitprey.reporting").joinpath(name).read_text("utf-8")


def _totals(contents: Contents) -> dict[str, int]:
    study, found = contents.study, contents.found
    controls = int(study.runs.is_control.sum())
    return {
        "hit": int(found.is_hit.sum()),
        "confident prey": len(np.unique(found.prey.codes[found.is_hit])),
        "bait": int((~contents.hits.numbers("IsMock")).sum()),
        "test run": len(study.runs) - controls,
        "control": controls,
        "protein": len(np.unique(study.cells.protein)),
    }


def _drawings(contents: Contents, baits: list[str]) -> dict[str, Drawing]:
    found = contents.found
    figures: dict[str, Callable[[], Figure]] = {
        "quality": partial(plots.quality, contents.quality),
        "map": partial(plots.run_map, contents.quality),
        "hits": partial(plots.mock_baits, contents.hits),
        "dots": partial(plots.dots, found),
        "network": partial(
            plots.network, found, pairs=contents.pairs, complexes=contents.complexes
        ),
    }
    figures |= {f"bait-{i}": partial(plots.bait, found, bait) for i, bait in enumerate(baits, 1)}
    steps = track(figures.items(), "Drawing", len(figures))
    return {name: _inline(draw(), name) for name, draw in steps}


def _inline(figure: Figure, name: str) -> Drawing:
    """The figure as an element of the page. Matplotlib has escaped its text."""
    assert isinstance(figure, Picture)
    figure.salt = name
    file = StringIO()
    with any_glyphs():
        figure.savefig(file, format="svg", dpi=200, metadata=_NO_METADATA)
    svg = file.getvalue()
    return Drawing(Markup(svg[svg.index("<svg") :]), round(figure.extent[0] * PIXELS_PER_POINT))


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
