"""Conditions that a design spells into its baits' names, as ``MAFG DMSO`` and ``MAFG drug``."""

import re
from dataclasses import replace

from baitprey.model.arrays import as_names
from baitprey.model.study import Study
from baitprey.runtime import some_of

_LAST_WORD = re.compile(r"(.+)[ _@](?!\d+$)([^ _@]+)")


def with_implied_conditions(study: Study) -> Study:
    """The study with such names split, for comparing conditions; any other study as it is.

    Names are split only if each bait comes with each last word, and has one protein with all.

    >>> import baitprey as bp
    >>> study = bp.Study.from_matrix(
    ...     [[9], [8], [1]], proteins=["MAFG"], baits=["MAFG DMSO", "MAFG drug", "GFP DMSO"],
    ...     is_control=[False, False, True],
    ... )
    >>> with_implied_conditions(study).design[["bait", "condition"]].to_numpy().tolist()
    [['MAFG', 'DMSO'], ['MAFG', 'drug'], ['GFP', 'DMSO']]
    """
    runs = study.runs
    if any(runs.conditions):
        return study
    parts = [(m[1], m[2]) if (m := _LAST_WORD.fullmatch(b)) else (b, "") for b in runs.baits]
    tests = [
        (*parts[run], protein)
        for run, protein in enumerate(study.bait_proteins.tolist())
        if not runs.is_control[run]
    ]
    baits, conditions, proteins = (dict.fromkeys(test[at] for test in tests) for at in range(3))
    is_grid = len({test[:2] for test in tests}) == len(baits) * len(conditions)
    is_one_protein = len({(bait, protein) for bait, _, protein in tests}) == len(baits)
    if (
        not (is_grid and is_one_protein)
        or len(conditions) < 2
        or "" in conditions
        or -1 in proteins
    ):
        return study
    split = [p if p[1] in conditions else (b, "") for p, b in zip(parts, runs.baits, strict=True)]
    bait, condition = (as_names(part[at] for part in split) for at in range(2))
    note = (
        f"To compare conditions, the last word of each bait's name was taken for one "
        f"({some_of(conditions)}). A condition column in the design says so outright."
    )
    return study.with_runs(replace(runs, baits=bait, conditions=condition), note)
