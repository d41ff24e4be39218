"""What a method may need of a study. Each tells, as the end of a sentence, why it is lacking.

A method refuses a study only through these, so that the methods offered in its place do fit.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.model import Study
from baitprey.runtime import some_of

Options: TypeAlias = Mapping[str, Any]
Need: TypeAlias = Callable[[Study, Options], str | None]


def counts(study: Study, _: Options) -> str | None:
    if study.quantity == "counts":
        return None
    return "needs spectral counts, but this study holds intensities"


def controls(study: Study, _: Options) -> str | None:
    """Controls with values, for every set of replicates."""
    runs = study.runs
    if not runs.is_control.any():
        return "needs control runs, but no run of this study is marked as a control (C)"
    for comparison in study.replicates.comparisons:
        if not len(comparison.controls):
            group = comparison.group
            label = f"group {group!r} has" if group else "the test runs without a group have"
            return (
                f"needs controls, but {label} no control run. Give some controls that group in "
                "the design, or leave their group empty so that they serve every group"
            )
        if reason := _empty_controls(study, comparison.controls):
            return reason
    return None


def background(study: Study, _: Options) -> str | None:
    """For every set of replicates, controls with values, or in their place another bait."""
    sets, seen = study.replicates, study.proteins_seen
    for comparison in sets.comparisons:
        if reason := _empty_controls(study, comparison.controls):
            return reason
        if len(comparison.controls):
            continue
        runs = sets.runs_of(comparison.sets)
        if len(set(study.runs.baits[runs[seen[runs] > 0]])) < 2:
            within = f" in group {comparison.group!r}" if comparison.group else ""
            return (
                f"needs controls or a second bait to compare with, but "
                f"{some_of(sorted(set(sets.baits[comparison.sets])))} has neither{within}. Add "
                "control runs and mark them as C in the design, or add the runs of another bait"
                + ". To compare its conditions without them, use contrast"
                * (len(comparison.sets) > 1 and not study.runs.is_control.any())
            )
    return None


def _empty_controls(study: Study, controls: NDArray[np.intp]) -> str | None:
    if len(controls) and not study.proteins_seen[controls].any():
        return (
            "needs controls that show the background, but no protein was seen in "
            f"{some_of(study.runs.names[controls])}. Check that they were quantified"
        )
    return None


def lengths(study: Study, _: Options) -> str | None:
    if np.isnan(study.proteins.lengths).all():
        return "needs protein lengths, but this study has none"
    return None


def several_baits(study: Study, options: Options) -> str | None:
    if options.get("background") is None and len(set(study.replicates.baits)) < 2:
        return "compares baits with each other, but this study has only one"
    return None


def no_empty_runs(study: Study, options: Options) -> str | None:
    is_used = ~study.runs.is_control | options.get("use_controls", True)
    if (is_empty := (study.proteins_seen == 0) & is_used).any():
        return (
            "needs each protein's share of a run, but no protein was seen in "
            f"{some_of(study.runs.names[is_empty])}. Leave such runs out of the design"
        )
    return None
