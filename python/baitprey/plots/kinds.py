"""A colour for each bait and each kind of control, where they are few enough to tell apart."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from baitprey.analysis.checks.quality import CONTROLS, Quality
from baitprey.plots.canvas import PALETTE, dot, short

NEUTRALS = ("#3b4652", "#98a2ac", "#a58860", "#8f86b3")


class Kind(NamedTuple):
    name: str
    colour: str
    is_control: bool
    runs: NDArray[np.intp]

    @property
    def look(self) -> dict[str, Any]:
        """Of its markers. Controls are hollow."""
        return {
            "color": self.colour,
            "mew": 0.9,
            "mfc": "white" if self.is_control else self.colour,
        }

    @property
    def key(self) -> tuple[Line2D, str]:
        is_plain = not self.is_control or re.search("(?i)control|ctrl", self.name)
        return dot(self.colour, 4.4, **self.look), short(self.name) + (
            "" if is_plain else " (control)"
        )


def kinds_of(quality: Quality) -> list[Kind]:
    kinds: list[Kind] = []
    for is_control, together in ((False, "Baits"), (True, CONTROLS)):
        colours = (*NEUTRALS * is_control, *PALETTE[len(kinds) :])
        runs = np.flatnonzero(quality.study.runs.is_control == is_control)
        names = quality.kinds[runs]
        if len(set(names)) > len(colours):
            names[:] = together
        for name, colour in zip(sorted(set(names)), colours, strict=False):
            kinds.append(Kind(name, colour, is_control, runs[names == name]))
    return kinds
