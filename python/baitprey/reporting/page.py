"""Fills the page's template with the findings, the pictures, and the numbers for its script."""

import base64
import hashlib
import zlib
from collections import defaultdict
from contextlib import nullcontext
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.bait_preys import KEYS, one_gene
from baitprey.analysis.checks.quality import Quality
from baitprey.analysis.complexes import COMPLEX_TRIALS
from baitprey.analysis.contents import Contents
from baitprey.analysis.evidence import Evidence, links_of
from baitprey.analysis.findings import findings
from baitprey.analysis.interactions import HIT, OTHER, Cutoff, Interactions
from baitprey.analysis.volcano import DOWN, LOOKS, cutoffs, naming_order
from baitprey.model import Field, Labels, Table
from baitprey.pictures.svg import to_svg
from baitprey.reporting.paragraph import methods_paragraph
from baitprey.reporting.pictures import network_of, pictures_of
from baitprey.runtime import counted

BEST = 5
SCRIPTS = ("shared.js", "table.js", "volcano.js", "prey.js", "page.js")
MOST_ROWS = 250_000
MOST_VALUES = 1_500_000
LEAST_WHOLE = 30
FEW_BAITS = 100
"""So many are offered in the order of the design, and more by their hits."""
OF_PROTEINS = {"Prey": "ids", "Description": "descriptions", "UniProt": "links"}
SMALLEST_SINGLE = float(np.finfo(np.float32).tiny)

Json = dict[str, Any]


def render(contents: Contents, title: str, marked: list[str], has_pictures: bool) -> str:
    with contents.scored.finding_complexes() if has_pictures else nullcontext():
        template, checks, data = _template(), findings(contents), page_data(contents)
        pictures = dict(pictures_of(contents) if has_pictures else ())
    pairs, complexes = contents.scored.pairs_and_complexes if has_pictures else (None, None)
    pictures |= network_of(contents) if has_pictures else {}
    data["tables"] |= {"complexes": listed(complexes, {})} if complexes else {}
    spots = {n: [s for one in (p, *p.panels) for s in one.spots] for n, p in pictures.items()}
    script = "\n".join(map(_asset, SCRIPTS))
    return template.render(
        title=title,
        contents=contents,
        best=_best(contents),
        has_pictures=has_pictures,
        has_pairs=pairs is not None,
        findings=checks,
        drawings={name: to_svg(picture) for name, picture in pictures.items()},
        complexes=complexes and list(_members(complexes).items()),
        trials=COMPLEX_TRIALS,
        data=data | {"spots": spots, "marked": marked},
        paragraph=methods_paragraph(contents, complexes, has_dots="dots" in pictures),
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


def _best(contents: Contents) -> list[str]:
    """The names of the best hits, for those who read the page without its script."""
    found = contents.found
    rows = found.best_first(np.flatnonzero(found.is_hit), 10 * BEST)
    names = found.prey[rows].texts()
    if len(set(contents.study.replicates.baits)) > 1:
        names = found.table.labels("Bait")[rows].texts() + "–" + names
    return list(dict.fromkeys(names))[:BEST]


def _members(complexes: Table) -> dict[str, list[tuple[str, float]]]:
    """Each complex with its members' genes and confidence, in the table's order."""
    members = defaultdict(list)
    texts = (complexes.labels(name).texts() for name in ("Complex", "Name", "Gene"))
    for number, name, gene, confidence in zip(*texts, complexes.numbers("Confidence"), strict=True):
        members[f"{number} {name}"].append((one_gene(gene), confidence))
    return members


def page_data(contents: Contents) -> Json:
    tables = {"scores": listing(contents.found)}
    if contents.compared is not None:
        tables["changes"] = listing(contents.compared)
    if contents.gene_sets:
        tables["sets"] = _gene_sets(contents.gene_sets)
    plotted = [run for bait in tables["scores"]["plotted"] for run in bait["runs"]]
    runs = _runs(contents.quality, plotted)
    return {"tables": tables, "runs": runs, "looks": LOOKS, "down": DOWN}


def _packed(values: NDArray[Any]) -> Json:
    """An array for the script: the name of its type there, and its bytes deflated."""
    if values.dtype.kind == "f":
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        fits = ((sizes > SMALLEST_SINGLE) & (sizes < 1 / SMALLEST_SINGLE)).all()
        kind = np.dtype("<f4" if fits else "<f8")
    else:
        kind = np.min_scalar_type(int(values.max(initial=0))).newbyteorder("<")
    # Byte by byte, like parts of the numbers lie together, and runs of them are found at once.
    planes = values.astype(kind)[:, None].view(np.uint8).T
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    text = base64.b64encode(packer.compress(planes.tobytes()) + packer.flush()).decode()
    return {"type": f"{kind.name.capitalize()}Array", "bytes": text}


def _rows_held(found: Interactions) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows, best first, and the baits whose rows are all among them.

    A large table keeps its hits, and all rows of as many of the richest baits as then have room.
    """
    bait, is_hit = found.bait.codes, found.is_hit
    richest = np.argsort(-found.hits_per_bait, kind="stable")
    needed = is_hit.sum() + np.cumsum((np.bincount(bait) - found.hits_per_bait)[richest])
    whole = np.sort(richest[: max(np.searchsorted(needed, MOST_ROWS, "right"), LEAST_WHOLE)])
    is_whole = np.isin(bait, whole)
    hits = found.best_first(np.flatnonzero(is_hit))
    rest = np.flatnonzero(is_whole & ~is_hit)
    rest = rest[np.argsort(-found.height[1][rest])]
    return np.append(hits[is_whole[hits] | (np.arange(len(hits)) < MOST_ROWS)], rest), whole


def listing(found: Interactions) -> Json:
    """A table of scores or of contrasts, with what its volcanoes need."""
    rows, whole = _rows_held(found)
    bait, tiers, evidence = found.bait.codes[rows], found.tiers[rows], Evidence(found, rows)
    table, quality = evidence.table(), evidence.quality
    # The texts of the baits share their numbers, and those of the proteins stand once in the page.
    shared = {key: Labels(bait, found.key_of_baits(key)) for key in KEYS if key in table.columns}
    labels = np.full(len(quality.study.proteins), "", object)
    labels[found.places_in(quality.study)] = found.prey.names
    shared["PreyGene"] = Labels(evidence.protein, labels)
    turn, named = np.zeros(len(found.table), np.uint32), rows[tiers >= HIT]
    turn[naming_order(found, named)] = np.arange(len(named))
    arrays: dict[str, NDArray[Any]] = {"bait": bait, "prey": evidence.protein, "tier": tiers}
    arrays |= {"turn": turn[rows], "x": found.log2_fold[rows], "y": found.height[1][rows]}

    hits, lines = found.hits_per_bait, cutoffs(found, rows)
    places = [quality.samples.codes[found.runs[at]].min() for at in whole]
    order = np.lexsort((found.row_of_bait[whole], places, -hits[whole] * (len(whole) > FEW_BAITS)))
    baits = whole[order].tolist()
    plotted = [{"bait": at, "runs": found.runs[at].tolist(), "cutoff": lines[at]} for at in baits]
    return listed(table.with_columns(**shared), arrays, found.stated) | {
        "total": len(found.table),
        "baits": found.bait.names.tolist(),
        "hits": hits.tolist(),
        "plotted": plotted,
        "volcano": {"x": found.fold_title, "y": found.height[0], "tiers": found.tier_names},
    }


def _gene_sets(table: Table) -> Json:
    """The best first. A near-copy of a better set is no hit."""
    cutoff = Cutoff.of(table, None, None)
    best = table.take(np.argsort(table.numbers("FDR"), kind="stable")[: MOST_ROWS // 10])
    passes = cutoff.passes(best) & best.labels("Like").is_empty
    return listed(best, {"tier": np.where(passes, HIT, OTHER)}, cutoff) | {"total": len(table)}


def listed(table: Table, arrays: dict[str, NDArray[Any]], cutoff: Cutoff | None = None) -> Json:
    """Any table as it is, with further arrays."""
    columns = []
    for name, column in table.printable().columns.items():
        field = table.schema.get(name) or Field(name, "")
        about: Json = {"title": name, "meaning": field.meaning}
        if isinstance(column, Labels):
            is_shared = any(column.codes is known for known in arrays.values())
            column = column if is_shared else column.distinct()
            about["names"], values = OF_PROTEINS.get(name) or column.names.tolist(), column.codes
        else:
            values = table.numbers(name)
            about |= {"isTruth": values.dtype == bool, "isLowBest": field.better == "low"}
        array = next((key for key, known in arrays.items() if known is values), name)
        arrays[array] = values
        if field.role != "hit" and any(about.get("names", [name])):
            columns.append(about | {"array": array})
    return {
        "length": len(table),
        "arrays": {name: _packed(values) for name, values in arrays.items()},
        "columns": columns,
        "cutoff": cutoff and [cutoff.field.name, f"{cutoff.value:.12g}", cutoff.is_rate],
    }


def _runs(quality: Quality, plotted: list[int]) -> Json:
    """Each protein's value in every run; in a huge study, in the controls and the plotted runs."""
    study, is_control = quality.study, quality.study.runs.is_control
    is_held = is_control | (len(study.cells) <= MOST_VALUES)
    is_held[plotted] = True
    arrays: Json = {"set": quality.sets.codes, "isControl": is_control, "isHeld": is_held}
    for quantity, measured in quality.measured.items():
        cells = measured if is_held.all() else measured[is_held[measured.run]]
        arrays[f"{quantity} sizes"] = np.bincount(cells.run, minlength=len(study.runs))
        # Steps from one protein to the next are mostly 1, and shrink to next to nothing.
        steps = np.mod(np.diff(cells.protein.astype(np.int32), prepend=0), len(study.proteins))
        arrays |= {f"{quantity} steps": steps, quantity: cells.value}
        arrays[f"{quantity} depths"] = quality.depths_of[quantity]
    return {
        "arrays": {name: _packed(values) for name, values in arrays.items()},
        "quantities": list(quality.measured),
        "names": study.runs.names.tolist(),
        "sets": quality.sets.names.tolist(),
        "ids": study.proteins.ids.tolist(),
        "genes": study.proteins.genes.tolist(),
        "links": links_of(study.proteins).tolist(),
        "descriptions": study.proteins.descriptions.tolist(),
    }
