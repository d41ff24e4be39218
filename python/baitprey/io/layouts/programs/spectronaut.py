"""Spectronaut's pivot report. Its long report is a long table like any other."""

from __future__ import annotations

from baitprey.io.columns import words
from baitprey.io.layouts.programs.layout import Layout


def _ending_in(*endings: str) -> tuple[str, ...]:
    return tuple(rf"(X?[\[.]\d+[\].] )?(?P<name>.+) PG {ending}" for ending in endings)


class Pivot(Layout):
    name = program = "Spectronaut"
    signs = ("quantity", "ibaq")
    marks = words("pgproteingroups pgproteinaccessions")
    runs = {"intensities": _ending_in("Quantity", "MS2Quantity"), "ibaq": _ending_in("IBAQ")}
    repeats_protein_values = True
