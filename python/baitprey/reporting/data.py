"""The numbers that the page holds, from which its script draws the tables and the volcanoes."""

from __future__ import annotations

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.checks.quality import Quality, members_of
from baitprey.analysis.contents import Contents
from baitprey.analysis.evidence import Evidence, links_of
from baitprey.analysis.interactions import HIT, NEAR, OTHER, Cutoff, Interactions
from baitprey.analysis.volcano import DOWN, LOOKS, border, naming_order
from baitprey.model.arrays import Labels
from baitprey.model.schema import Field
from baitprey.model.table import Table

MOST_ROWS = 250_000
MOST_VALUES = 1_500_000
LEAST_WHOLE = 30
FEW_BAITS = 100
"""So many are offered in the order of the design, and more by their hits."""
OF_PROTEINS = {"Prey": "ids", "Description": "descriptions", "UniProt": "links"}
SMALLEST_SINGLE = float(np.finfo(np.float32).tiny)

Json = dict[str, Any]


def page_data(contents: Contents, complexes: Table | None) -> Json:
    quality = contents.quality
    tables = {"scores": listing(contents.found, quality)}
    if contents.changes is not None:
        tables["changes"] = listing(contents.changes, quality)
    for name, table in (("sets", contents.gene_sets), ("complexes", complexes)):
        if table:
            tables[name] = _plain_listing(table)
    plotted = [run for bait in tables["scores"]["plotted"] for run in bait["runs"]]
    return {"tables": tables, "runs": _runs(quality, plotted), "looks": LOOKS, "down": DOWN}


def _packed(values: NDArray[Any]) -> Json:
    """An array for the script: the name of its type there, and its bytes deflated."""
    if values.dtype.kind == "f":
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        fits = ((sizes > SMALLEST_SINGLE) & (sizes < 1 / SMALLEST_SINGLE)).all()
        kind = np.dtype("<f4" if fits else "<f8")
    else:
        kind = np.min_scalar_type(int(values.max(initial=0))).newbyteorder("<")
    text = base64.b64encode(zlib.compress(values.astype(kind).tobytes(), 1)).decode()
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
    strong = np.flatnonzero(is_hit | (is_whole & (found.tiers == NEAR)))
    if len(strong) > 2 * MOST_ROWS:
        heights = found.height[1]
        least = np.partition(heights[strong], -MOST_ROWS)[-MOST_ROWS]
        strong = strong[is_whole[strong] | (heights[strong] >= least)]
    strong = found.best_first(strong)
    strong = strong[is_whole[strong] | (np.arange(len(strong)) < MOST_ROWS)]
    weak = np.flatnonzero(is_whole & ~is_hit & (found.tiers != NEAR))
    return np.append(strong, weak[np.argsort(-found.height[1][weak], kind="stable")]), whole


def listing(found: Interactions, quality: Quality) -> Json:
    """A table of scores or of contrasts, with what its volcanoes need."""
    rows, whole = _rows_held(found)
    bait, tiers = found.bait.codes[rows], found.tiers[rows]
    evidence = Evidence(found, rows, quality)
    table = evidence.table()
    # The texts of the baits share their numbers, and those of the proteins stand once in the page.
    keys = [field.name for field in table.schema.all("key") if field.name != "Prey"]
    shared = {name: Labels(bait, found.key_of_baits(name)) for name in keys}
    labels = np.full(len(quality.study.proteins), "", object)
    labels[evidence.protein] = found.prey[rows].texts()
    shared["PreyGene"] = Labels(evidence.protein, labels)
    points = np.column_stack([found.log2_fold[rows], found.height[1][rows]])
    named = np.flatnonzero(tiers >= HIT)
    turn = np.zeros(len(found.table), np.uint32)
    turn[naming_order(found, rows[named])] = np.arange(len(named))
    arrays: dict[str, NDArray[Any]] = {
        "bait": bait,
        "prey": evidence.protein,
        "tier": tiers,
        "turn": turn[rows],
    }
    arrays |= {"x": points[:, 0], "y": points[:, 1]}

    runs, hits = found.runs_of(quality.study, whole), found.hits_per_bait
    places = [quality.samples.codes[own].min() for own in runs]
    order = np.lexsort((found.row_of_bait[whole], places, -hits[whole] * (len(whole) > FEW_BAITS)))
    plotted, members = [], members_of(Labels(bait, found.bait.names))
    for at in order:
        own = members[whole[at]]
        line = _cutoff_line(found, points[own], tiers[own])
        plotted.append({"bait": int(whole[at]), "runs": runs[at].tolist(), "line": line})
    return _listed(table.with_columns(**shared), arrays, found.stated) | {
        "total": len(found.table),
        "baits": found.bait.names.tolist(),
        "hits": hits.tolist(),
        "plotted": plotted,
        "volcano": {
            "x": found.fold_title,
            "y": found.height[0],
            "tiers": found.tier_names,
            "isContrast": found.is_contrast,
            "isLevel": found.cutoff_height is not None,
        },
    }


def _cutoff_line(found: Interactions, points: NDArray[Any], tiers: NDArray[Any]) -> list[Any]:
    if found.cutoff_height is not None:
        return [[0, found.cutoff_height]]
    is_shown = np.isfinite(points).all(axis=1)
    is_other = tiers == OTHER if found.is_contrast else (tiers < HIT) & (points[:, 0] > 0)
    hits = points[is_shown & (tiers == HIT)]
    return list(border(hits, points[is_shown & is_other]).tolist()) if len(hits) else []


def _plain_listing(table: Table) -> Json:
    """Any table as it is, with its best rows first if it has an error rate."""
    total, rate, cutoff = len(table), table.schema.first("rate"), None
    if rate is not None:
        table = table.take(np.argsort(table.numbers(rate.name), kind="stable")[: MOST_ROWS // 10])
        cutoff = Cutoff(rate, rate.cutoff or 0.05)
    passes = cutoff.passes(table) if cutoff else np.ones(len(table), bool)
    if "Like" in table.columns:
        passes &= table.labels("Like").texts() == ""
    return _listed(table, {"tier": np.where(passes, HIT, OTHER)}, cutoff) | {"total": total}


def _listed(table: Table, arrays: dict[str, NDArray[Any]], cutoff: Cutoff | None) -> Json:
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
        "cutoff": cutoff
        and {"column": cutoff.column, "value": f"{cutoff.value:.12g}", "isRate": cutoff.is_rate},
    }


def _runs(quality: Quality, plotted: list[int]) -> Json:
    """Each protein's value in every run; in a huge study, in the controls and the plotted runs."""
    study = quality.study
    is_held = study.runs.is_control | (len(study.cells) <= MOST_VALUES)
    is_held[plotted] = True
    arrays: dict[str, NDArray[Any]] = {
        "set": quality.sets.codes,
        "isControl": study.runs.is_control,
        "isHeld": is_held,
    }
    for quantity, measured in quality.measured.items():
        cells = measured if is_held.all() else measured[is_held[measured.run]]
        arrays[f"{quantity} sizes"] = np.bincount(cells.run, minlength=len(study.runs))
        # Steps from one protein to the next are mostly 1, and shrink to next to nothing.
        steps = np.mod(np.diff(cells.protein.astype(np.int64), prepend=0), len(study.proteins))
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
