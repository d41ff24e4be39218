"""Proteome Discoverer's table of proteins, with its usual headers or its R-friendly ones."""

from __future__ import annotations

from collections.abc import Mapping

from baitprey.io.columns import words
from baitprey.io.layouts.programs.layout import Header, Layout, LeftOut, where
from baitprey.model.arrays import Labels

# What stands between words: "Abundances (Normalized): F1: 126, Sample".
_GAP = r"[\W_]+"
_CHANNEL = rf"(?P<batch>F\d+){_GAP}(1[1-3]\d[NCD]*|Light|Medium|Heavy)"
_RUN = rf"(?P<name>(?P<alias>({_CHANNEL}|F\d+)(?![^\W_]))?.*)"
_NO_SAMPLE = rf"(?![\W_]|(Ratios?|Counts?|CV|Standard{_GAP}Error)(?![^\W_]))"
_FAMILIES = (
    "Abundance",
    "Area",
    *(f"Abundances{_GAP}{k}" for k in ("Normalized", "Scaled", "Grouped")),
)


class Proteins(Layout):
    name = program = "Proteome Discoverer"
    signs = ("abundance", "area", "psm")
    marks = words("master aas xaas numberofaas calcpi sumpepscore")
    runs = {
        "intensities": (
            *(rf"{family}{_GAP}{_NO_SAMPLE}{_RUN}" for family in _FAMILIES),
            rf"(?P<name>[A-Z]+\d+){_GAP}Area",
        ),
        "counts": (
            rf"(X?\W+|Number{_GAP}of{_GAP})PSMs?({_GAP}by{_GAP}Search{_GAP}Engine)?{_GAP}"
            r"(?P<name>(?P<alias>[A-Z]+\d+)(?![^\W_]).*)",
        ),
    }
    columns = {
        "prey": ("accession",),
        "length": words("aas xaas numberofaas"),
        "gene": words("genesymbol gene"),
        "master": ("master",),
        "confidence": words("proteinfdrconfidencecombined proteinfdrconfidence"),
    }

    def is_certain(self, header: Header) -> bool:
        runs = [run for kind in self.runs for runs in self.choices(header, kind) for run in runs]
        is_marked = not header.keys.isdisjoint(self.marks) or any(run.alias for run in runs)
        return bool(runs) and "accession" in header.keys and is_marked

    def fit(self, header: Header) -> int:
        return 0

    def left_out(self, texts: Mapping[str, Labels]) -> LeftOut:
        """The other members of a group share the master's peptides, and would count them again."""
        others = where(texts["master"], ".*(Candidate|Rejected)|None|False")
        # pandas reads None as an empty cell.
        others |= where(texts["master"], "") & any(texts["master"].names)
        yield others, "not the master of its protein group"
        yield where(texts["confidence"], "Low"), "of low confidence"
