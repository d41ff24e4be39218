"""The pictures that have something to say of a study, as SVG for the page and for files."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from io import StringIO
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from baitprey import plots
from baitprey.analysis.contents import Contents, Scored
from baitprey.analysis.evidence import Evidence
from baitprey.plots.canvas import Picture, any_glyphs
from baitprey.plots.overview import MOST_NAMED
from baitprey.plots.runs import map_with_swaps
from baitprey.runtime.progress import track

PROFILES, PROFILED_BAITS = 6, 3
PIXELS_PER_POINT = 1.5
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


class Drawing(NamedTuple):
    svg: str
    width: int
    spots: list[list[Any]]
    """For each its place from the top left, its reach, its text and its prey."""


Wanted = dict[str, tuple[Any, Callable[[], Any]]]
"""For each picture whether it says something, and how to draw it."""

_DRAWN: WeakKeyDictionary[Scored | Contents, dict[str, Drawing]] = WeakKeyDictionary()


def drawings(contents: Contents) -> dict[str, Drawing]:
    """Each is drawn once, and those of the runs serve all cutoffs."""
    for owner, wanted in ((contents.scored, _of_runs), (contents, _of_hits)):
        if owner not in _DRAWN:
            steps = [(name, draw) for name, (says, draw) in wanted(contents).items() if says]
            _DRAWN[owner] = {n: _drawing(f(), n) for n, f in track(steps, "Drawing", len(steps))}
    return _DRAWN[contents.scored] | _DRAWN[contents]


def svg_files(contents: Contents, marked: list[str]) -> Iterator[tuple[str, str]]:
    """Each file's name and text."""
    for name, drawing in drawings(contents).items():
        yield from [(f"{name}.svg", drawing.svg)] * (name != "stoichiometry")
    found, changes, taken = contents.found, contents.changes, set()
    wanted: list[Any] = [("volcano", plots.volcano, found, bait) for bait in found.bait.names]
    wanted += (
        [("changes", plots.volcano, changes, x) for x in changes.bait.names] if changes else []
    )
    for bait in found.bait.names[_sized_hits(contents) > 0]:
        wanted.append(("stoichiometry", plots.stoichiometry, found, bait))
    for kind, draw, scores, bait in track(wanted, "Figures", len(wanted)):
        name = "-".join([kind, *re.findall(r"\w+", bait)])[:60]
        # Some disks take no notice of case.
        while name.casefold() in taken:
            name += "+"
        taken.add(name.casefold())
        yield f"{name}.svg", _drawing(draw(scores, bait, marked=marked), name).svg


def _sized_hits(contents: Contents) -> NDArray[np.intp]:
    """For each bait its hits with a stoichiometry, if they are enough for a picture."""
    found, rows = contents.found, contents.found.hits_by_bait
    rows = rows[Evidence(found, rows, contents.quality).stoichiometry > 0]
    counts = np.bincount(found.bait.codes[rows], minlength=len(found.bait.names))
    return counts * (counts > 2)


def _of_runs(contents: Contents) -> Wanted:
    quality = contents.quality
    runs, proteins = len(quality.study.runs), quality.proteins_in_all
    # Most counts are 1 or 2, which shows only where each run has a box to itself.
    has_spread = proteins > 4 and (quality.study.quantity != "counts" or runs <= MOST_NAMED)
    return {
        "quality": (True, partial(plots.quality, quality)),
        "distributions": (has_spread, partial(plots.distributions, quality)),
        "pca": (runs > 3 and proteins > 4, partial(plots.pca, quality)),
        "map": (runs > 2, partial(map_with_swaps, quality, contents.scored.swaps)),
    }


def _of_hits(contents: Contents) -> Wanted:
    found, quality, changes = contents.found, contents.quality, contents.changes
    preys = np.count_nonzero(np.bincount(found.prey.codes[found.is_hit]))
    has_baits = len(set(found.key_of_baits("Bait")[found.hits_per_bait > 0])) > 1
    pairs, complexes = contents.scored.pairs_and_complexes
    counts = contents.hit_counts
    sized = _sized_hits(contents)
    return {
        "stoichiometry": (
            sized.any(),
            lambda: plots.stoichiometry(found, found.bait.names[sized.argmax()]),
        ),
        "hits": (len(counts) > 1 and preys, partial(plots.mock_baits, counts)),
        "heatmap": (
            preys > 1 and len(quality.proteins) > 2,
            partial(plots.heatmap, quality, found),
        ),
        "dots": (np.count_nonzero(found.hits_per_bait) > 1, partial(plots.dots, found)),
        "network": (has_baits, partial(plots.network, found, pairs=pairs, complexes=complexes)),
        "profiles": (changes and changes.is_hit.any(), partial(_profiles, contents)),
    }


def _profiles(contents: Contents) -> Any:
    """Of the surest changes."""
    changes = contents.changes
    assert changes is not None
    rows = changes.best_first(np.flatnonzero(changes.is_hit))
    of_row = changes.table.labels("Bait")[rows].texts()
    baits = list(dict.fromkeys(of_row))[:PROFILED_BAITS]
    preys = list(dict.fromkeys(changes.prey_id[rows[np.isin(of_row, baits)]].texts()))[:PROFILES]
    is_by_bait = contents.choices["by"] == "bait"
    return plots.profile(contents.quality, preys, baits=None if is_by_bait else baits)


def _drawing(figure: Picture, name: str) -> Drawing:
    """Matplotlib has escaped its text."""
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
    return Drawing(svg[svg.index("<svg") :], round(width * PIXELS_PER_POINT), spots)
