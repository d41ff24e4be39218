"""The wide tables of upstream programs, each described by how it names its columns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from baitprey.io.columns import key, words

CONTAMINANT_FLAGS = words("potentialcontaminant contaminant")
DECOY_FLAGS = words("reverse decoy onlyidentifiedbysite")

_SUMMARY = "combined|all|total|sum|mean|average|avg|ave|median|max|min|unique|razor|summarized"
ANNOTATION = re.compile(
    rf"({_SUMMARY})?(spc|spectralcounts?|counts?|intensity|sc|numspecstot|)"
    r"|n(proteotypic)?sequences|(razor)?(unique)?peptides|(sequence)?coverage|mw|mass|molweight"
    r"|molecularweight|(calc)?pi|psms|(sumpep)?score|qvalue|pep|(protein)?probability|freq"
    r"|numexpt|pepatlas|index|rank"
    r"|notes?|comments?|remarks?|(firstprotein)?description|proteinnames?|unnamed0|x|id"
)
"""The keys of columns that hold numbers or nothing, and yet are no runs."""


@dataclass(frozen=True)
class Format:
    name: str
    ids: tuple[str, ...]
    """Keys of columns that give the format away."""
    runs: Mapping[str, tuple[str, ...]]
    """For each quantity, patterns for a run's header, to try in turn. A space is any of `` ._``"""

    def columns(self, header: Sequence[str], quantity: str) -> list[tuple[str, int]]:
        """The name and the position of each run."""
        for pattern in self.runs.get(quantity, ()):
            matches = map(_compiled(pattern).fullmatch, header)
            found = [(match["run"], at) for at, match in enumerate(matches) if match]
            if found := [(run, at) for run, at in found if not _NO_RUN.fullmatch(run)]:
                return found
        return []

    def run_of(self, header: str) -> str:
        runs = (run for quantity in self.runs for run, _ in self.columns([header], quantity))
        return next(runs, header)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", "[ ._]"), re.IGNORECASE)


_NO_RUN = _compiled(rf"(combined )?({_SUMMARY})|peptides")


def _fragpipe(ending: str) -> tuple[str, ...]:
    """``A Unique Intensity`` is not the intensity of a run ``A Unique``; ``A_Total`` is a run."""
    kinds = "Unique|Total|Razor|MaxLFQ"
    plain = rf"(?!.*( )({kinds})(\1MaxLFQ)?\1{ending}$)(?P<run>.+) {ending}"
    return plain, *(rf"(?P<run>.+) {kind} {ending}" for kind in ("Razor", "Total"))


def _spectronaut(*endings: str) -> tuple[str, ...]:
    return tuple(rf"(X?[\[.]\d+[\].] )?(?P<run>.+) PG {ending}" for ending in endings)


FORMATS = (
    Format(
        "MaxQuant",
        words("majorityproteinids"),
        {
            "counts": ("MS.?MS count (?P<run>.+)",),
            "intensities": ("Intensity (?P<run>.+)",),
            "lfq": ("LFQ intensity (?P<run>.+)",),
            "ibaq": ("iBAQ (?P<run>.+)",),
        },
    ),
    Format(
        "FragPipe",
        words("entryname"),
        {
            "counts": _fragpipe("Spectral Count"),
            "intensities": _fragpipe("Intensity"),
            "lfq": ("(?P<run>.+) MaxLFQ Intensity",),
        },
    ),
    Format(
        "Spectronaut",
        words("pgproteingroups pgproteinaccessions"),
        {"intensities": _spectronaut("Quantity", "MS2Quantity"), "ibaq": _spectronaut("IBAQ")},
    ),
    Format(
        "REPRINT",
        words("protid"),
        {"counts": ("(?P<run>.+)_(SPC|NUMSPECSTOT)",), "intensities": ("(?P<run>.+)_INT",)},
    ),
)


def recognise(header: Sequence[str]) -> Format | None:
    """The format that accounts for most columns: one if its id is there too, else two at least."""
    keys = set(map(key, header))

    def fit(candidate: Format) -> int:
        runs = max(len(candidate.columns(header, quantity)) for quantity in candidate.runs)
        return runs and runs + 2 * (not keys.isdisjoint(candidate.ids))

    best = max(FORMATS, key=fit)
    return best if fit(best) > 1 else None
