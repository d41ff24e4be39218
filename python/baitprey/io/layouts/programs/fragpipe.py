"""FragPipe's combined_protein.tsv, and the abundance tables of its TMT-Integrator."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from baitprey.io.columns import words
from baitprey.io.layouts.programs.layout import Header, Layout
from baitprey.io.layouts.quantity import LARGEST_LOG2
from baitprey.io.text.sheet import Sheet

_USUAL_RATIO = 4


def _ending_in(ending: str) -> tuple[str, ...]:
    """``A Unique Intensity`` is not the intensity of a run ``A Unique``; ``A_Total`` is a run."""
    kinds = "Unique|Total|Razor|MaxLFQ"
    plain = rf"(?!.*( )({kinds})(\1MaxLFQ)?\1{ending}$)(?P<name>.+) {ending}"
    return plain, *(rf"(?P<name>.+) {kind} {ending}" for kind in ("Razor", "Total"))


class LabelFree(Layout):
    name = program = "FragPipe"
    signs = ("count", "intensity")
    marks = ("entryname",)
    runs = {
        "counts": _ending_in("Spectral Count"),
        "intensities": _ending_in("Intensity"),
        "lfq": ("(?P<name>.+) MaxLFQ Intensity",),
    }
    no_runs = "combined|summarized"

    def fit(self, header: Header) -> int:
        """One experiment's protein.tsv has no runs, though "Total Intensity" looks like one."""
        is_of_one = not header.keys.isdisjoint(("uniquespectralcount", "uniqueintensity"))
        return 0 if is_of_one else super().fit(header)


class Tmt(Layout):
    """``Index`` is the gene in the table of genes, and the protein in that of proteins."""

    name, program = "FragPipe TMT", "FragPipe"
    marks = words("numberpsm maxpepprob referenceintensity")
    no_runs = "Number ?PSM|Max ?Pep ?Prob|Reference ?Intensity|Ref ?D?Int .*"
    quantity = "intensities"
    columns = {"prey": words("proteinid index"), "gene": words("gene index")}
    has_a_row_for_each_gene = True

    def is_certain(self, header: Header) -> bool:
        return "index" in header.keys and not header.keys.isdisjoint(self.marks)

    def measured(self, sheet: Sheet, values: NDArray[np.float64], kind: str | None) -> str | None:
        """Logarithms are the default. The table of ratios has the very same header."""
        seen = values[values != 0]
        if len(seen) and np.median(seen) < _USUAL_RATIO:
            raise sheet.error(
                "it holds ratios to a reference, which say nothing of how much there is of a "
                "protein. Give abundance_protein_*.tsv or abundance_gene_*.tsv of the same folder."
            )
        return "log2" if seen.max(initial=0) <= LARGEST_LOG2 else kind
