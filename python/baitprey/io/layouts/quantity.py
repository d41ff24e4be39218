"""Tells counts from intensities, and both from logarithms, which are undone if declared."""

from collections.abc import Callable

import numpy as np

from baitprey.model import Floats, Mask
from baitprey.model.study import Quantity
from baitprey.runtime import BaitpreyError, Note

QUANTITIES = ("counts", "intensities", "lfq", "ibaq", "log2")
LARGEST_LOG2 = 100

_ENOUGH = 10
_LIKE_COUNTS = Note(
    "The values are small whole numbers, like counts, but are used as intensities.", "warning"
)
_BLOCK = 1 << 15
_MOST = {"counts": 1e9, "intensities": 1e30}


def check_choice(quantity: str | None) -> None:
    if quantity is not None and quantity not in QUANTITIES:
        raise BaitpreyError(f"quantity must be one of {', '.join(QUANTITIES)}, not {quantity!r}.")


def refuse_counts(values: Floats) -> None:
    """For SAINTexpress-int, where a slip in the command's name is what chooses intensities."""
    if len(values) >= _ENOUGH and _LIKE_COUNTS in judge(values, "intensities", "The study")[2]:
        raise BaitpreyError(
            f"The values look like spectral counts, not intensities (whole numbers, with a median "
            f"of {np.median(values):g}). Use SAINTexpress-spc or, if they are intensities, "
            "baitprey score --quantity intensities."
        )


def judge(values: Floats, claimed: str | None, name: str) -> tuple[Floats, Quantity, list[str]]:
    """The values as measured, what they are, and notes, given what the user or header claims."""
    if claimed == "log2":
        if (largest := values.max(initial=0)) > LARGEST_LOG2:
            raise BaitpreyError(
                f"{name}: the value {largest:g} is too large to be a logarithm. Leave out "
                "--quantity log2 (in Python, quantity=)."
            )
        # A 0 is what tables of logarithms have for a missing value, and is no intensity of 1.
        note = "Took 2 to the power of each value for its intensity, and 0 for not seen."
        return np.where(values == 0, 0, np.exp2(values)), "intensities", [note]
    quantity: Quantity = "counts" if claimed in (None, "counts") else "intensities"
    if not len(values) or values.min() < 0 or not 0 < (largest := values.max()) < np.inf:
        return values, quantity, []  # The study's own checks say where the fault lies.

    def count(test: Callable[[Floats], Mask]) -> int:
        # In blocks, which stay in the cache.
        blocks = (values[start : start + _BLOCK] for start in range(0, len(values), _BLOCK))
        return sum(int(np.count_nonzero(test(block))) for block in blocks)

    def most(test: Callable[[Floats], Mask], share: float = 0.5) -> bool:
        return count(test) > share * total

    total = count(lambda v: v > 0)
    fractional = most(lambda v: v != np.floor(v))
    large = largest > 100 and most(lambda v: v > (100 if fractional else 1000))
    # Measured values span orders of magnitude; their logarithms lie close together.
    could_be_logarithms = fractional and total >= _ENOUGH and 4 < largest < 50
    if could_be_logarithms and most(lambda v: v > largest / 4, 0.8):
        raise BaitpreyError(
            f"{name}: the values look like logarithms (fractions, none above {largest:.3g}), and "
            "their base cannot be known. If it is 2, say so with --quantity log2 (in Python, "
            "quantity=); otherwise give them as measured."
        )
    notes = []
    if claimed is None:
        if not large and (fractional or (total >= _ENOUGH and most(lambda v: v > 100))):
            raise BaitpreyError(
                f"{name}: the values could be counts or intensities, by their size. "
                "Say which with --quantity counts, intensities or log2 (in Python, quantity=)."
            )
        quantity = "intensities" if large else "counts"
        notes.append(f"Took the values for {quantity}, judging by their size.")
    elif quantity == "counts" and (largest < 1 or (large and (fractional or total >= _ENOUGH))):
        raise BaitpreyError(
            f"{name}: the values look like intensities or ratios, not spectral counts (their "
            f"median is {np.median(values[values > 0]):,.10g}). "
            "Use --quantity intensities, or SAINTexpress-int."
        )
    elif quantity == "intensities" and not fractional and not most(lambda v: v > 100):
        notes.append(_LIKE_COUNTS)
    if largest > _MOST[quantity]:
        raise BaitpreyError(
            f"{name}: the value {largest:g} is above the limit for {quantity}, "
            f"{_MOST[quantity]:g}. Check that the column holds {quantity}."
        )
    return values, quantity, notes
