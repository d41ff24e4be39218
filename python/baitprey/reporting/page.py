"""Fills the page's template with the findings, the pictures and the tables."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from baitprey import plots
from baitprey._core import __version__
from baitprey.analysis.network import COMPLEX_TRIALS
from baitprey.model.table import Table
from baitprey.plots.canvas import Picture, any_glyphs
from baitprey.plots.overview import MOST_NAMED
from baitprey.plots.runs import map_with_swaps
from baitprey.plots.volcanoes import LOOKS
from baitprey.reporting import provenance
from baitprey.reporting.contents import Contents
from baitprey.reporting.data import page_data
from baitprey.reporting.findings import findings
from baitprey.reporting.paragraph import methods_paragraph
from baitprey.runtime.progress import track
from baitprey.runtime.wording import counted

MOST_COMPLEXES = 200
PROFILES, PROFILED_BAITS = 6, 3
PIXELS_PER_POINT = 1.5
SCRIPTS = ("shared.js", "table.js", "volcano.js", "prey.js", "page.js")
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class Drawing(NamedTuple):
    svg: Markup
    width: int
    spots: list[list[Any]]
    """For each its place from the top left, its reach, its text and its prey."""


def write(contents: Contents, title: str, path: Path) -> None:
    figures = _figures(contents)
    steps = track(figures.items(), "Drawing", len(figures))
    drawings = {name: _inline(draw(), name) for name, draw in steps}
    spots = {name: drawing.spots for name, drawing in drawings.items()}
    script = "\n".join(map(_asset, SCRIPTS))
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {"counted": counted, "private": contents.private}
    page = environment.from_string(_asset("page.html")).render(
        title=title,
        version=__version__,
        contents=contents,
        found=contents.found,
        totals=_totals(contents),
        findings=findings(contents),
        drawings=drawings,
        mocks=_mock_rows(contents.hits),
        complexes=_complex_rows(contents.complexes),
        trials=COMPLEX_TRIALS,
        most_complexes=MOST_COMPLEXES,
        data=page_data(contents) | {"spots": spots, "looks": LOOKS},
        paragraph=methods_paragraph(contents, "dots" in drawings),
        inputs=list(provenance.checksums(contents.inputs)),
        style=Markup(_asset("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.write_bytes(page.encode("utf-8", "replace"))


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


def _figures(contents: Contents) -> dict[str, Callable[[], Figure]]:
    """The pictures that have something to say of this study."""
    found, quality, changes = contents.found, contents.quality, contents.changes
    runs, proteins = len(quality.study.runs), quality.proteins_in_all
    preys = np.count_nonzero(np.bincount(found.prey.codes[found.is_hit]))
    has_columns = np.count_nonzero(found.hits_per_bait) > 1
    has_baits = len(set(found.key_of_baits("Bait")[found.hits_per_bait > 0])) > 1
    # Most counts are 1 or 2, which shows only where each run has a box to itself.
    has_spread = proteins > 4 and (quality.study.quantity != "counts" or runs <= MOST_NAMED)
    evidence: dict[str, Any] = {"pairs": contents.pairs, "complexes": contents.complexes}
    figures = {
        "quality": (True, partial(plots.quality, quality)),
        "distributions": (has_spread, partial(plots.distributions, quality)),
        "pca": (runs > 3 and proteins > 4, partial(plots.pca, quality)),
        "map": (runs > 2, partial(map_with_swaps, quality, contents.swaps)),
        "hits": (len(contents.hits) > 1 and preys, partial(plots.mock_baits, contents.hits)),
        "heatmap": (preys > 1 and runs > 2, partial(plots.heatmap, quality, found)),
        "dots": (has_columns, partial(plots.dots, found)),
        "network": (has_baits, partial(plots.network, found, **evidence)),
        "profiles": (changes and changes.is_hit.any(), partial(_profiles, contents)),
    }
    return {name: draw for name, (says_something, draw) in figures.items() if says_something}


def _profiles(contents: Contents) -> Figure:
    """Of the surest changes."""
    changes = contents.changes
    assert changes is not None
    rows = changes.best_first(np.flatnonzero(changes.is_hit))
    of_row = changes.table.labels("Bait")[rows].texts()
    baits = list(dict.fromkeys(of_row))[:PROFILED_BAITS]
    preys = list(dict.fromkeys(changes.prey_id[rows[np.isin(of_row, baits)]].texts()))[:PROFILES]
    return plots.profile(contents.quality, preys, baits=baits)


def _inline(figure: Figure, name: str) -> Drawing:
    """The figure as an element of the page. Matplotlib has escaped its text."""
    assert isinstance(figure, Picture)
    figure.salt = name
    file = StringIO()
    with any_glyphs():
        figure.savefig(file, format="svg", dpi=200, metadata=_NO_METADATA)
    svg, (width, height) = file.getvalue(), figure.extent
    spots = []
    for axes, points, texts, preys, reach in figure.spots:
        places = axes.transData.transform(points) * (72 / figure.dpi) * [1, -1] + [0, height]
        about = zip(places.round(1).tolist(), texts, preys or [""] * len(texts), strict=True)
        spots += [[*at, reach, text, prey] for at, text, prey in about if np.isfinite(at).all()]
    return Drawing(Markup(svg[svg.index("<svg") :]), round(width * PIXELS_PER_POINT), spots)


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
