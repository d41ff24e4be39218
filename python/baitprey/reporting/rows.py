"""The rows of the page's table, column by column, as its script expects them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.analysis.interactions import Interactions
from baitprey.model.arrays import Labels
from baitprey.model.table import Table

MOST_ROWS = 200_000
DIGITS = 4


def table_data(found: Interactions) -> dict[str, Any]:
    """The best rows, best first. The baits' own rows come last, and are kept before weak ones."""
    order = found.best_first(np.arange(len(found.table)))
    need = np.where(found.is_hit, 0, np.where(found.is_bait, 1, 2))[order]
    rows = order[np.sort(np.argsort(need, kind="stable")[:MOST_ROWS])]
    table, cutoff = found.table, found.cutoff
    texts = {"Bait": found.bait, "Gene": found.gene}
    if (found.gene[rows].texts() != found.prey_id[rows].texts()).any():
        texts["Protein"] = found.prey_id
    numbers = {found.amount_field.name: found.amount[rows]}
    if found.field("background", "controls"):
        numbers["Control mean"] = found.control_means(rows)
    fold = found.field("fold")
    numbers[fold.name if fold else "Fold change"] = found.fold_change[rows]
    numbers |= {name: table.numbers(name)[rows] for name in (found.confidence.name, cutoff.column)}
    rounded = {name: _rounded(values) for name, values in numbers.items()}
    # Rounding must not carry a row across the cutoff.
    moved = cutoff.passes(Table(rounded)) != cutoff.passes(Table(numbers))
    rounded[cutoff.column][moved] = numbers[cutoff.column][moved]
    columns = [_text_column(name, labels[rows]) for name, labels in texts.items()]
    if (values := found.field("values")) and values.unit == "counts":
        listed = table.take(rows).labels(values.name)
        columns.append(_text_column(values.name, listed, searched=False))
    columns += [{"title": name, "values": _plain(values)} for name, values in rounded.items()]
    return {
        "columns": columns,
        "own": np.flatnonzero(found.is_bait[rows]).tolist(),
        "cutoff": {"column": cutoff.column, "value": cutoff.value, "isRate": cutoff.is_rate},
        "length": len(rows),
    }


def _text_column(title: str, labels: Labels, searched: bool = True) -> dict[str, Any]:
    used, codes = np.unique(labels.codes, return_inverse=True)
    names = labels.names[used].tolist()
    return {"title": title, "names": names, "values": codes.tolist(), "searched": searched}


def _rounded(values: NDArray[Any]) -> NDArray[np.float64]:
    distinct, codes = np.unique(values, return_inverse=True)
    return np.array([float(f"{value:.{DIGITS}g}") for value in distinct.tolist()])[codes]


def _plain(values: NDArray[np.float64]) -> list[float | None]:
    """JSON has no NaN or infinity, and is shorter without a whole number's point."""
    return [
        None if not math.isfinite(value) else int(value) if value.is_integer() else value
        for value in values.tolist()
    ]
