"""Whether a bait's runs are as deep as each other and as their controls, and making them so."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from baitprey.model import Floats, Mask, Study
from baitprey.runtime import counted, some_of
from baitprey.scores.measure import FAILED_WEIGHT, middle, run_depths, run_weights

# With GFP runs thinned to these ratios, SAINTexpress's false share at a BFDR of 5% passes 8%,
# and it starts to lose planted partners.
TOO_DEEP, TOO_SHALLOW = 1.5, 1 / 2
# With fewer, a few partners would pass for depth.
LEAST_PROTEINS = 30


def doubts(study: Study, best_replicates: int, is_evened: bool) -> Iterator[str]:
    """What will mislead SAINTexpress: nearly empty runs, and depths unlike the controls'."""
    runs, sets = study.runs, study.replicates
    is_full = run_weights(study) >= FAILED_WEIGHT
    # An empty run adds a probability of 0 to each mean, which no partner then passes.
    empty = np.flatnonzero(~is_full & ~runs.is_control)
    full = sets.sizes - np.bincount(sets.of_run[empty], minlength=len(sets))
    if len(empty := empty[full[sets.of_run[empty]] < best_replicates]):
        yield (
            f"{some_of(runs.names[empty])} saw far fewer proteins than a replicate, so that "
            f"SAINTexpress may find no partner of {some_of(dict.fromkeys(runs.baits[empty]))}. "
            f"Leave such a run out, or average only the best {full[sets.of_run[empty]].min()} "
            "replicates (-R)."
        )
    if is_evened:
        return
    ratios = depth_ratios(study, run_depths(study), is_full)
    for is_off, fault in (
        (ratios >= TOO_DEEP, "calls background a hit, and its BFDR is too low"),
        (ratios <= TOO_SHALLOW, "misses partners"),
    ):
        if worst := sorted(np.flatnonzero(is_off), key=lambda at: -abs(np.log(ratios[at]))):
            names = sets.names
            listed = some_of((f"{names[at]} ({ratios[at]:.2g} times)" for at in worst), 3)
            yield (
                f"The depth of {counted(len(worst), 'bait')} is unlike that of the controls: "
                f"{listed}. There SAINTexpress {fault}. partners, the default of baitprey score, "
                "allows for depth, and so does SAINTexpress there with --normalize."
            )


def depth_ratios(study: Study, depths: Floats, is_sound: Mask) -> Floats:
    """For each set of replicates, its sound runs' depth over its controls'; NaN if unknown."""
    sets, logs = study.replicates, np.log(depths)
    is_used = is_sound & (sets.of_run >= 0)
    sums, sizes = (np.bincount(sets.of_run[is_used], w, len(sets)) for w in (logs[is_used], None))
    ratios = sums / np.where(sizes, sizes, np.nan)
    for comparison in sets.comparisons:
        controls = comparison.controls[is_sound[comparison.controls]]
        can_tell = len(controls) and study.proteins_seen.max() >= LEAST_PROTEINS
        ratios[comparison.sets] -= middle(logs[controls]) if can_tell else np.nan
    return np.asarray(np.exp(ratios))


def evened(study: Study) -> Study:
    """At the depth of the test runs or of the controls, whichever are shallower.

    Counts that were scaled up would claim a precision that they do not have.
    """
    depths, is_control = run_depths(study), study.runs.is_control
    level = min(middle(depths[kind]) for kind in (is_control, ~is_control))
    values = study.listed.value * (level / depths)[study.listed.run]
    values = np.round(values) if study.quantity == "counts" else values
    return study.with_cells(replace(study.listed, value=values))
