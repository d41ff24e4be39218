"""What bait–prey scores ask about a study's proteins and runs: lengths, totals and matches."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from baitprey.model.arrays import Floats
from baitprey.model.proteins import Proteins
from baitprey.model.study import Study
from baitprey.runtime.errors import BaitpreyError
from baitprey.runtime.wording import some_of


def usable_lengths(proteins: Proteins) -> Floats:
    """An unknown length is the median of the known ones; if none is known, all are equal."""
    lengths = proteins.lengths
    known = ~np.isnan(lengths)
    return np.where(known, lengths, np.median(lengths[known]) if known.any() else 1.0)


def notes_on_lengths(study: Study, title: str) -> tuple[str, ...]:
    unknown = np.isnan(study.proteins.lengths)
    if unknown.all():
        return (f"The study has no protein lengths, so {title} took them to be equal.",)
    if unknown.any():
        return (f"{title} used the median length for {unknown.sum():,} proteins that have none.",)
    return ()


def run_totals(study: Study, values: Floats) -> Floats:
    """For each run, the sum of a value of its cells."""
    return np.bincount(study.cells.run, values, len(study.runs)).astype(np.float64)


def places_in(other: Study, study: Study) -> NDArray[np.intp]:
    """For each protein of a study, its place in another study, or −1."""
    place = {name: i for i, name in enumerate(other.proteins.ids)}
    places = np.array([place.get(name, -1) for name in study.proteins.ids], np.intp)
    if (places < 0).all():
        raise BaitpreyError(
            f"The two studies share no protein id: one has {some_of(study.proteins.ids, 3)}, "
            f"the other {some_of(other.proteins.ids, 3)}. Give both the same kind of id."
        )
    return places
