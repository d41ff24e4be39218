"""The pictures that have something to say of a study, for the page and for files."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.contents import Contents
from baitprey.analysis.evidence import stoichiometry_of_hits
from baitprey.analysis.interactions import Interactions
from baitprey.pictures import checks, graph, grids, overview, preys
from baitprey.pictures.canvas import Picture
from baitprey.pictures.svg import to_svg
from baitprey.runtime import track

PROFILES, PROFILED_BAITS = 6, 3


def pictures_of(contents: Contents) -> Iterator[tuple[str, Picture]]:
    """All but the network, which has to wait for the complexes."""
    study, found, changes = contents.study, contents.found, contents.compared
    count, proteins = len(study.runs), contents.quality.proteins_in_all
    hits = np.count_nonzero(np.bincount(found.prey.codes[found.is_hit]))
    yield "quality", checks.quality(study)
    # Most counts are 1 or 2, which shows only where each run has a box to itself.
    if proteins > 4 and (study.quantity != "counts" or count <= overview.MOST_NAMED):
        yield "distributions", overview.distributions(study)
    if count > 3 and proteins > 4:
        yield "pca", overview.pca(study)
    if count > 2:
        yield "map", checks.run_map(study)
    if (sized := _sized_hits(found)).any():
        yield "stoichiometry", preys.stoichiometry(found, found.bait.names[sized.argmax()])
    if len(contents.hit_counts) > 1 and hits:
        yield "hits", checks.mock_baits(contents.hit_counts)
    if hits > 1 and count > 2:
        yield "heatmap", grids.heatmap(study, found)
    if np.count_nonzero(found.hits_per_bait) > 1:
        yield "dots", grids.dots(found)
    if changes and changes.is_hit.any():
        rows = changes.best_first(np.flatnonzero(changes.is_hit))
        of_row = changes.table.labels("Bait")[rows].texts()
        baits = list(dict.fromkeys(of_row))[:PROFILED_BAITS]
        surest = list(dict.fromkeys(changes.prey_id[rows[np.isin(of_row, baits)]].texts()))
        chosen = None if contents.choices["by"] == "bait" else baits
        yield "profiles", overview.profile(study, surest[:PROFILES], baits=chosen)


def network_of(contents: Contents) -> Iterator[tuple[str, Picture]]:
    found, (pairs, complexes) = contents.found, contents.scored.pairs_and_complexes
    if len(set(found.key_of_baits("Bait")[found.hits_per_bait > 0])) > 1:
        yield "network", graph.network(found, pairs=pairs, complexes=complexes)


def svg_files(contents: Contents, marked: list[str]) -> Iterator[tuple[str, str]]:
    """Each file's name and text."""
    for name, picture in (*pictures_of(contents), *network_of(contents)):
        if name != "stoichiometry":
            yield f"{name}.svg", to_svg(picture)
    found, taken = contents.found, set()
    wanted: list[Any] = [
        (kind, preys.volcano, scores, bait)
        for kind, scores in (("volcano", found), ("changes", contents.compared))
        for bait in (scores.bait.names if scores else ())
    ]
    for bait in found.bait.names[_sized_hits(found) > 0]:
        wanted.append(("stoichiometry", preys.stoichiometry, found, bait))
    for kind, draw, scores, bait in track(wanted, "Figures", len(wanted)):
        name = "-".join([kind, *re.findall(r"\w+", bait)])[:60]
        # Some disks take no notice of case.
        while name.casefold() in taken:
            name += "+"
        taken.add(name.casefold())
        yield f"{name}.svg", to_svg(draw(scores, bait, marked=marked))


def _sized_hits(found: Interactions) -> NDArray[np.intp]:
    """For each bait its hits with a stoichiometry, if they are enough for a picture."""
    sized = found.bait.codes[stoichiometry_of_hits(found) > 0]
    counts = np.bincount(sized, minlength=len(found.bait.names))
    return counts * (counts > 2)
