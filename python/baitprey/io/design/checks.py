"""Slips in a design that would give a wrong result without any error."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from baitprey.io.text.sheet import Sheet
from baitprey.model.runs import Runs
from baitprey.runtime.errors import warn
from baitprey.runtime.wording import some_of


def check_spelling(
    sheet: Sheet, what: str, names: Iterable[str], genes: Iterable[str] | None = None
) -> None:
    """A slip of the shift key would split replicates in two.

    A fly's dl and Dl are two genes, though: different `genes` tell such baits apart.
    """
    seen: dict[tuple[str, str], str] = {}
    pairs = ((name, "") for name in names) if genes is None else zip(names, genes, strict=True)
    for name, gene in dict.fromkeys(pairs):
        spelling = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (other := seen.setdefault((spelling, gene), name)) != name:
            remedy = "further apart" if genes is None else "give each its gene"
            raise sheet.error(
                f'the {what} "{other}" and "{name}" differ only in case or a full stop. Spell '
                f"them alike if they are one, or {remedy} if they are two."
            )


def check_roles(sheet: Sheet, runs: Runs) -> None:
    """Question a bait that is both test and control in one condition.

    Where every bait is, the controls are named after what they control. Otherwise a single run
    that differs from its replicates is taken for a slip.
    """
    sides: dict[tuple[str, str], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for name, bait, condition, is_control in zip(
        runs.names, runs.baits, runs.conditions, runs.is_control.tolist(), strict=True
    ):
        sides[bait, condition][is_control].append(name)
    mixed = {bait: both for (bait, _), both in sides.items() if all(both)}
    remedy = (
        "Correct the type, or, if it is meant, give the controls a bait name of their own, such "
        "as {}_control."
    )
    if not all(all(both) for both in sides.values()):
        for bait, (tests, controls) in mixed.items():
            if 1 in (len(tests), len(controls)):
                raise sheet.error(
                    f"the bait {bait} is marked both T ({some_of(tests, 3)}) and C "
                    f"({some_of(controls, 3)}). {remedy.format(bait)}"
                )
    if mixed:
        warn(
            f"{sheet.name} marks the bait {some_of(mixed)} both T and C, so it is compared with "
            f"runs of its own name. {remedy.format(next(iter(mixed)))}"
        )
