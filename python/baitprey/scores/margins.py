"""What bait–prey scores ask about a study's proteins and runs: lengths, controls, matches."""

import numpy as np
from numpy.typing import NDArray

from baitprey.model import Floats, Mask, Proteins, Study
from baitprey.model.arrays import places_among
from baitprey.runtime import BaitpreyError, some_of
from baitprey.scores.spokes import Spokes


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


def is_prey(spokes: Spokes) -> Mask:
    """For each pair. To CompPASS and SAINT a tag such as GFP is a prey like any other."""
    return ~spokes.is_bait | np.isin(spokes.prey, spokes.study.proteins.finder.tags)


def largest_controls(values: Floats, top: int) -> Floats:
    """Proteins × controls. Of more than `top`, each protein's largest, in falling order."""
    return np.sort(values)[:, : -top - 1 : -1].copy() if values.shape[1] > top else values


def places_in(other: Study, study: Study) -> NDArray[np.intp]:
    """For each protein of a study, its place in another study, or −1."""
    places = places_among(study.proteins.ids, other.proteins.ids)
    if (places < 0).all():
        raise BaitpreyError(
            f"The two studies share no protein id: one has {some_of(study.proteins.ids, 3)}, "
            f"the other {some_of(other.proteins.ids, 3)}. Give both the same kind of id."
        )
    return places
