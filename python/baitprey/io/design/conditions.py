"""Which columns of a sheet hold conditions, so that no two conditions are pooled unnoticed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from baitprey.io.columns import NOTES, REPLICATE, key, words
from baitprey.io.design.roles import role_of
from baitprey.model.arrays import Names, as_names
from baitprey.model.runs import Runs
from baitprey.runtime.errors import warn
from baitprey.runtime.wording import some_of

TREATMENTS = words("""
    treatment treatments treated trt drug compound inhibitor ligand dose concentration stimulus
    stimulation stimulated induction infection perturbation stress time timepoint timepoints
""")
_FACTORS = TREATMENTS + words("""
    condition conditions genotype variant mutant mutation strain cellline celltype tissue
    compartment
""")
BASELINE = re.compile(r"dmso|veh(icle)?|un(treated|stim(ulated)?|induced|infected)", re.IGNORECASE)


def property_of(header: str) -> str:
    """What a column is about, without SDRF's kinds of column.

    >>> property_of("factor value[cell line]"), property_of("Time (min)")
    ('cellline', 'time')
    """
    return key(re.sub(r"(?i)^(factor ?value|characteristics|comment) *\[", "", header))


def splits(column: Names, sets: list[object]) -> bool:
    """Whether runs of one set differ in a column."""
    return len(set(zip(sets, column, strict=True))) > len(set(sets))


def with_conditions(runs: Runs) -> tuple[Runs, list[str]]:
    """The runs with what their columns say of conditions, and notes on what was made of them."""
    notes = []
    if any(runs.conditions) and _repeats_baits_or_types(runs):
        others = {"condition": runs.conditions, **runs.others}
        runs = replace(runs, conditions=as_names([""] * len(runs)), others=others)
        notes.append("Ignored the column of conditions, which only repeats the baits or types.")
    factors = [h for h, column in _splitting(runs).items() if _is_factor(h, column)]
    if factors and not runs.has_conditions:
        rows = zip(*(runs.others[header] for header in factors), strict=True)
        runs = replace(runs, conditions=as_names(" ".join(filter(None, row)) for row in rows))
        notes.append(
            f"Took the conditions from the column {' and '.join(factors)}, since runs of one bait "
            "differ in it. If they are replicates all the same, remove the column."
        )
    elif factors:
        warn(
            f"Runs with the same bait and condition differ in {' and '.join(factors)}, and are "
            "pooled as replicates. To keep them apart, give them different conditions."
        )
    grouping = [h for h, c in _splitting(runs).items() if h not in factors and _groups(runs, h, c)]
    if grouping:
        notes.append(
            f"Replicates differ in the column {some_of(grouping)}, and are pooled. If it holds "
            "conditions or batches, name it condition or batch."
        )
    return runs, notes


def _repeats_baits_or_types(runs: Runs) -> bool:
    tests = runs[~runs.is_control]
    says_types = list(map(role_of, runs.conditions)) == runs.is_control.tolist()
    return says_types or bool(len(tests) and (tests.conditions == tests.baits).all())


def _sets(runs: Runs) -> list[object]:
    tests = runs[~runs.is_control]
    return list(zip(tests.baits, tests.conditions, tests.groups, strict=True))


def _splitting(runs: Runs) -> Mapping[str, Names]:
    """The further columns in which replicates differ, with their test runs' cells."""
    sets = _sets(runs)
    tests = {header: column[~runs.is_control] for header, column in runs.others.items()}
    return {header: column for header, column in tests.items() if splits(column, sets)}


def _is_factor(header: str, column: Names) -> bool:
    name = property_of(header)
    # A time can also be that of the clock, at which each run was measured.
    if any(re.search(r"\d:\d\d", text) for text in column):
        return False
    return name in _FACTORS or (name not in NOTES and any(map(BASELINE.fullmatch, column)))


def _groups(runs: Runs, header: str, column: Names) -> bool:
    """Whether replicates share values of a column, as they do not of a file's name or a number."""
    if property_of(header) in NOTES + REPLICATE:
        return False
    sizes = Counter(zip(_sets(runs), column, strict=True))
    return 2 * sum(size for size in sizes.values() if size > 1) > len(column)
