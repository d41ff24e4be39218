"""Which rows of an interaction database claim a physical interaction."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from baitprey.io.columns import words
from baitprey.model.arrays import Labels
from baitprey.runtime.wording import counted, some_of

KIND = words("""
    experimentalsystemtype interactiontype interactiontypes type edgetype relation relationship
    interaction kind evidencetype experimentalsystem experimenttype evidence method detectionmethod
""")
"""The names of a column that tells the kind of an edge, the most telling first."""

# BioGRID's and PSI-MI's terms, the latter also by number, then Cytoscape's and Pathway Commons'.
_NOT_PHYSICAL = re.compile(
    r"genetic|synthetic|suppress|epistas|phenotyp|dosage|co-?locali[sz]|co-?express|functional"
    r"|causal|regulat|predicted|text.?mining|MI:(0208|0254|0403|079[4-9]|080[0-2]|1110|2233|2286)"
    r"|^(pd|pr|rc|cr|gl|gi|pm|mp)$|controls-|controlled-by|catalysis-precedes|chemical-affects"
    r"|neighbor-of|reacts-with|used-to-produce",
    re.IGNORECASE,
)
_PHYSICAL = re.compile(
    r"physical|^pp$|^ppi$|interact|in-complex-with|bind|associat|hybrid|affinity|pull.?down"
    r"|^(y2h|ap-?ms|co-?ip)$",
    re.IGNORECASE,
)


def is_physical(kind: str) -> bool:
    """Anything counts that does not say otherwise. Of several kinds, one is enough.

    >>> list(map(is_physical, ["Two-hybrid", "", "Synthetic Lethality", "genetic|physical"]))
    [True, True, False, True]
    """
    return not all(map(_NOT_PHYSICAL.search, unicodedata.normalize("NFKC", kind).split("|")))


def is_kind(text: str) -> bool:
    """Whether a cell tells a kind of interaction. Names in capitals are genes, as GI and PR."""
    is_gene = text.isupper() and text.isalpha() and text not in ("PPI", "GENETIC", "PHYSICAL")
    return not is_gene and bool(_PHYSICAL.search(text) or _NOT_PHYSICAL.search(text))


def is_affirmed(negative: str) -> bool:
    return negative.casefold() not in ("true", "yes", "1")


class Tally:
    """The rows that are still in use, and a note for each reason why others are not."""

    def __init__(self, rows: int) -> None:
        self.kept: NDArray[np.bool_] = np.ones(rows, bool)
        self.notes: list[str] = []

    def keep(self, wanted: NDArray[np.bool_], why_not: str) -> None:
        if dropped := np.count_nonzero(self.kept & ~wanted):
            self.notes.append(f"Left out {counted(int(dropped), 'row')} {why_not}.")
        self.kept &= wanted

    def keep_by(self, column: Labels, test: Callable[[str], bool], why_not: str) -> None:
        """The note names the texts that fail."""
        wanted = np.array([test(text) for text in column.names], bool)[column.codes]
        failing = column[self.kept & ~wanted].distinct().names
        self.keep(wanted, f"{why_not} ({some_of(failing, 3)})")

    def keep_physical(self, kinds: Labels) -> None:
        self.keep_by(kinds, is_physical, "that claim no physical interaction")
