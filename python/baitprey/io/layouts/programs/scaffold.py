"""Scaffold's Samples report, which holds whatever was on display when it was exported."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np

from baitprey.io.columns import key
from baitprey.io.layouts.programs.layout import Header, Layout, LeftOut, compiled, where
from baitprey.io.text.rows import Row
from baitprey.io.text.sheet import Sheet
from baitprey.model.arrays import Labels

_PROTEINS = "identifiedproteins"
_DISPLAYS = {
    None: "probability|percent|coverage|NSAF|emPAI",
    "intensities": r"intensity|\bTIC\b|iBAQ|area",
    "counts": "spectr|peptide",
}
# How many more accessions a protein has, or how many proteins a cluster.
_MORE = re.compile(r"( \(\+\d+\)| \[\d+\])+$")


class Samples(Layout):
    name = program = "Scaffold"
    no_runs = (
        "Visible.?|Starred.?|Protein Grouping Ambiguity|Quantitative (Variance|Profile)|Taxonomy"
        "|(T.?Test|ANOVA|Fisher.?s|Mann.Whitney|Kruskal.Wallis|Coefficient of|Fold Change)"
        "(?![a-z]).*"
    )
    columns = {"prey": ("accessionnumber",), "number": (), "description": ()}

    def is_certain(self, header: Header) -> bool:
        return "accessionnumber" in header.keys and any(_PROTEINS in name for name in header.keys)

    def find(self, sheet: Sheet, role: str) -> int | None:
        """The descriptions stand under "Identified Proteins (60)", and the numbers under "#"."""
        if role == "description":
            return next(at for at, name in enumerate(sheet.header) if _PROTEINS in key(name))
        if role == "number":
            return sheet.header.index("#") if "#" in sheet.header else None
        return super().find(sheet, role)

    def stated_quantity(self, sheet: Sheet, above: Sequence[Row]) -> str | None:
        cells = (cell.partition("Displaying:")[2] for row in above for cell in row.cells)
        shown = next(filter(None, cells), "").strip()
        kinds = [kind for kind, pattern in _DISPLAYS.items() if compiled(pattern).search(shown)]
        if None in kinds:
            raise sheet.error(
                f"it shows the {shown}, which is neither a count nor an intensity. In Scaffold, "
                "display the Total Spectrum Count and export the Samples report again."
            )
        return kinds[0] if kinds else None

    def left_out(self, texts: Mapping[str, Labels]) -> LeftOut:
        """Cluster 7 is followed by its proteins 7.1 and 7.2, unless it was folded up."""
        is_member = where(texts["number"], r"\d+[.,]\d+")
        is_cluster = where(texts["description"], "Cluster of .*") & ~is_member
        yield is_cluster & np.append(is_member[1:], False), "a cluster whose proteins follow it"

    def ids(self, cells: Labels) -> Labels:
        return Labels.of(_MORE.sub("", cell) for cell in cells.texts())
