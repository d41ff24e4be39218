"""Which runs and proteins a choice by name stands for."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Mask, Names, listed, unknown_name
from baitprey.model.proteins import Proteins
from baitprey.model.replicates import Replicates
from baitprey.runtime import Note, counted, some_of

Choice: TypeAlias = str | Iterable[str] | None


def named_runs(replicates: Replicates, **choices: Choice) -> Mapping[str, Mask]:
    """For each of `run`, `bait` and `condition` that is given, the runs that have those names."""
    runs = replicates.runs
    columns = {"run": runs.names, "bait": runs.baits, "condition": runs.conditions}
    masks = {}
    for kind, choice in choices.items():
        if choice is not None:
            wanted, known = set(listed(choice)), set(columns[kind]) - {""}
            if unknown := wanted - known:
                raise unknown_name(min(unknown), known, kind)
            masks[kind] = np.array([name in wanted for name in columns[kind]], bool)
    return masks


def selected_runs(replicates: Replicates, masks: Mapping[str, Mask]) -> Mask:
    """Baits and conditions bring their controls along, unless controls are named among them."""
    is_control = replicates.runs.is_control
    kept: Mask = np.logical_and.reduce([np.ones(len(is_control), bool), *masks.values()])
    if "run" in masks or not masks:
        return kept
    kept[is_control] = False
    sets = replicates.of_run[kept]
    for comparison in replicates.comparisons:
        kept[comparison.controls] |= np.isin(comparison.sets, sets).any()
    if "bait" in masks and (masks["bait"] & is_control).any():
        kept &= masks["bait"]
    return kept


def named_proteins(proteins: Proteins, choice: Choice) -> Mask:
    """By id, else all with that gene."""
    mask = np.zeros(len(proteins), bool)
    for name in listed(choice):
        if not (found := proteins.finder.named(name)):
            raise unknown_name(name, (*proteins.genes, *proteins.ids), "protein")
        mask[found] = True
    return mask


def note_on(names: Names, kept: NDArray[Any], noun: str) -> list[str]:
    gone = np.delete(names, kept)
    text = f"Left out {counted(len(gone), noun)} by choice: {some_of(gone, 20)}."
    return [Note(text, "dropped", **{f"{noun}s": tuple(gone)})] if len(gone) else []
