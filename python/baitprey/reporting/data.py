"""The numbers that the page holds, from which its script draws the tables and the volcanoes."""

from __future__ import annotations

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.checks.quality import Quality
from baitprey.analysis.contents import Contents
from baitprey.analysis.interactions import HIT, NEAR, OTHER, Cutoff, Interactions
from baitprey.model.schema import Field
from baitprey.model.table import Table

MOST_ROWS = 250_000
MOST_VALUES = 1_500_000
LEAST_WHOLE = 30
FEW_BAITS = 100
"""So many are offered in the order of the design, and more by their hits."""
SMALLEST_SINGLE = float(np.finfo(np.float32).tiny)

Json = dict[str, Any]


def page_data(contents: Contents) -> Json:
    quality = contents.quality
    tables = {"scores": listing(contents.found, quality)}
    if contents.changes is not None:
        tables["changes"] = listing(contents.changes, quality)
    for name, table in (
        ("sets", contents.gene_sets),
        ("complexes", contents.scored.pairs_and_complexes[1]),
    ):
        if table is not None:
            tables[name] = _plain_listing(table)
    plotted = [run for bait in tables["scores"]["plotted"] for run in bait["runs"]]
    return {"tables": tables, "runs": _runs(quality, plotted)}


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
    title, heights = found.height
    arrays = {
        "bait": found.bait.codes[rows],
        "prey": found.prey.codes[rows],
        "tier": found.tiers[rows],
        "x": found.log2_fold[rows],
        "y": heights[rows],
    }
    schema, preys = found.table.schema, found.preys
    keys = [schema.get(name) for name in found.table.columns if name != "Prey"]
    columns = [
        _text(key.name, "bait", found.key_of_baits(key.name), key.meaning)
        for key in keys
        if key and key.role == "key"
    ]
    columns[1:] = (column for column in columns[1:] if column["names"] != columns[0]["names"])
    columns.append(_text("Gene", "prey", preys.genes))
    if (preys.genes != preys.ids).any():
        columns.append(_text("Protein", "prey", preys.ids))
    for field, values in _numbers(found):
        name = "x" if field.role == "log2 fold" else f"column {len(columns)}"
        arrays.setdefault(name, values[rows])
        columns.append(_number(field, name, values))
    if any(preys.descriptions):
        columns.append(_text("Description", "prey", preys.descriptions))
    runs, hits = found.runs_of(quality.study, whole), found.hits_per_bait
    places = [quality.samples.codes[own].min() for own in runs]
    order = np.lexsort((found.row_of_bait[whole], places, -hits[whole] * (len(whole) > FEW_BAITS)))
    plotted = [
        {"bait": int(whole[at]), "hits": int(hits[whole[at]]), "runs": runs[at].tolist()}
        for at in order
    ]
    adjustable = found.second_tier if found.cutoff.is_verdict else found.cutoff
    return {
        "length": len(rows),
        "total": len(found.table),
        "arrays": {name: _packed(values) for name, values in arrays.items()},
        "columns": columns,
        "baits": found.bait.names.tolist(),
        "genes": found.prey.names.tolist(),
        "ids": preys.ids.tolist(),
        "cutoff": _cutoff(adjustable, is_preset=not found.cutoff.is_verdict),
        "plotted": plotted,
        "volcano": {
            "x": found.fold_title,
            "y": title,
            "line": found.cutoff_height,
            "tiers": found.tier_names,
            "isSymmetric": found.is_contrast,
        },
    }


def _numbers(found: Interactions) -> list[tuple[Field, NDArray[Any]]]:
    """The columns worth a reader's while. The amount over the background is the fold change."""
    table, schema = found.table, found.table.schema
    fields = [f for f in schema if table.has_numbers(f.name) and f.name != "IsBait"]
    shown: dict[str, tuple[Field, NDArray[Any]]] = {}
    if not found.is_contrast:
        amount, fold = found.amount_field, found.field("fold", "log2 fold")
        if amount.role == "amount":
            shown[amount.name] = amount, found.amount
            # A method's stand-in for missing values makes its background differ from the mean.
            implied = found.amount / np.exp2(found.log2_fold)
            meaning = "What the fold change compares the amount with."
            background = found.field("background")
            if background is None or background.method != amount.method:
                background = Field("Background", meaning)
            shown[background.name] = background, implied
        if fold is None:
            shown["FoldChange"] = Field("FoldChange", "The ratio of the two."), found.fold_change
        deciding = [fold, found.confidence, found.field("rate"), found.cutoff.field]
        others = [*schema.all("score", "rate"), schema.get("IsKnown")]
        fields = [field for field in (*deciding, *others) if field]
    for field in fields:
        shown.setdefault(field.name, (field, table.numbers(field.name)))
    return list(shown.values())


def _text(title: str, array: str, names: NDArray[Any], meaning: str = "") -> Json:
    return {"title": title, "meaning": meaning, "array": array, "names": names.tolist()}


def _number(field: Field, array: str, values: NDArray[Any]) -> Json:
    about = {"title": field.name, "meaning": field.meaning, "array": array}
    return about | {"isTruth": values.dtype == bool, "isLowBest": field.better == "low"}


def _cutoff(cutoff: Cutoff | None, is_preset: bool) -> Json | None:
    if cutoff is None:
        return None
    return {
        "column": cutoff.column,
        "value": f"{cutoff.value:.12g}" if is_preset else "",
        "isRate": cutoff.is_rate,
    }


def _plain_listing(table: Table) -> Json:
    """Any table as it is, with its best rows first if it has an error rate."""
    total, rate, cutoff = len(table), table.schema.first("rate"), None
    if rate is not None:
        table = table.take(np.argsort(table.numbers(rate.name), kind="stable")[: MOST_ROWS // 10])
        cutoff = Cutoff(rate, rate.cutoff or 0.05)
    passes = cutoff.passes(table) if cutoff else np.ones(len(table), bool)
    arrays = {"tier": np.where(passes, HIT, OTHER)}
    columns: list[Json] = []
    for name in table.columns:
        field, array = table.schema.get(name) or Field(name, ""), f"column {len(columns)}"
        if table.has_numbers(name):
            arrays[array] = table.numbers(name)
            columns.append(_number(field, array, arrays[array]))
        else:
            labels = table.distinct(name)
            arrays[array] = labels.codes
            columns.append(_text(name, array, labels.names, field.meaning))
    return {
        "length": len(table),
        "total": total,
        "arrays": {name: _packed(values) for name, values in arrays.items()},
        "columns": columns,
        "cutoff": _cutoff(cutoff, is_preset=True),
    }


def _runs(quality: Quality, plotted: list[int]) -> Json:
    """Each protein's value in every run; in a huge study, in the controls and the plotted runs."""
    study, cells = quality.study, quality.study.cells
    is_held = study.runs.is_control | (len(cells) <= MOST_VALUES)
    is_held[plotted] = True
    cells = cells[is_held[cells.run]]
    arrays: dict[str, NDArray[Any]] = {
        "sizes": np.bincount(cells.run, minlength=len(study.runs)),
        "protein": cells.protein,
        "value": cells.value,
        "depth": quality.depths,
        "set": quality.sets.codes,
        "isControl": study.runs.is_control,
        "isHeld": is_held,
    }
    return {
        "arrays": {name: _packed(values) for name, values in arrays.items()},
        "names": study.runs.names.tolist(),
        "sets": quality.sets.names.tolist(),
        "isCounts": study.quantity == "counts",
        "ids": study.proteins.ids.tolist(),
        "genes": study.proteins.genes.tolist(),
        "descriptions": study.proteins.descriptions.tolist(),
    }
