"""A design: each run's bait and role, and what else is known of it."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from baitprey.io import columns
from baitprey.io.design.matching import short_names
from baitprey.io.design.names import BASELINE, baits_and_conditions, samples_of, without_replicates
from baitprey.io.design.roles import named_as_controls, role_of
from baitprey.io.text import Rows, Sheet
from baitprey.model import Labels, Mask, Names, Runs, as_names
from baitprey.model.arrays import distinct_pairs
from baitprey.model.baits import parts
from baitprey.runtime import BaitpreyError, Note, counted, some_of, warn

DETAILS = {
    "gene": columns.BAIT_PROTEIN,
    "group": columns.CONTROL_GROUP,
    "sample": columns.SAMPLE,
    "condition": columns.words("condition conditions rcondition"),
    "batch": columns.words("batch batches batchid plex tmtplex"),
}
"""What a design may say besides run, bait and type, with the names of each column."""
TREATMENTS = columns.words("""
    treatment treatments treated trt drug compound inhibitor ligand dose concentration stimulus
    stimulation stimulated induction infection perturbation stress time timepoint timepoints
""")
_FACTORS = TREATMENTS + columns.words("""
    condition conditions genotype variant mutant mutation strain cellline celltype tissue
    compartment group
""")
# R and pandas fill an empty cell with these, and Spectronaut one that was not set.
_MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "<NA>", "Not Defined")


@dataclass(frozen=True)
class Design:
    runs: Runs
    marked: bool
    """Whether the roles were stated. If not, no run is a control yet."""
    samples: Names | None = None
    notes: list[str] = field(default_factory=list)
    places: list[int] | None = None
    """Where each run stands in the table. None for a table's own design: all, in order."""

    def with_controls(self, baits: Sequence[str], own: bool = False) -> Design:
        """Make controls of the baits that the user names, or else of those named as controls.

        In a table's `own` design the bait C can be one; in a sheet it could be a capsid protein.
        """
        runs, notes = self.runs, list(self.notes)
        if not baits and not self.marked:
            baits = named_as_controls(runs.baits, letter=own)
            text = (
                f"Took {some_of(baits)} for controls by name, as no column gives the runs' types."
                if baits
                else "No run is marked as a control. A type column (T or C) in the design sheet, "
                "or --control-bait NAME, marks them."
            )
            notes.append(Note(text, "guess"))
        for bait in baits:
            runs = replace(runs, is_control=runs.is_control | _runs_called(bait, runs))
        if baits and _groups_are_idle(runs):
            runs = _with_conditions(runs, notes)
        return replace(self, runs=runs, marked=self.marked or bool(baits), notes=notes)

    def with_batches(self, batches: Sequence[str] | None) -> Design:
        """Take the batch of each of the table's runs, such as its plex, unless there is one."""
        if batches is None or any(self.runs.batches):
            return self
        own = as_names(batches) if self.places is None else as_names(batches)[self.places]
        return replace(self, runs=replace(self.runs, batches=own))


def _runs_called(name: str, runs: Runs) -> Mask:
    """The user cannot know guessed baits, so the runs' name, with or without numbers, will do."""
    names = short_names(runs.names.tolist())
    for spell in (lambda _: runs.baits, list, without_replicates):
        if (found := np.array([text.casefold() == name.casefold() for text in spell(names)])).any():
            return found
    raise BaitpreyError(
        f"No run has the bait {name}, which was named as a control. "
        f"The baits are {some_of(dict.fromkeys(runs.baits), 20)}."
    )


def gene_words(genes: Iterable[str]) -> set[str]:
    return {part.casefold() for gene in genes for part in parts(gene)}


def guessed_design(
    runs: Sequence[str], genes: Iterable[str] = (), batches: Sequence[str] | None = None
) -> Design:
    """From the names of a table's runs, with a note on what was found."""
    # A channel's name ends in its plex, which is neither a condition nor a replicate.
    plexed = zip(short_names(runs), batches or [""] * len(runs), strict=True)
    names = [name.removesuffix(batch).rstrip(" ._") or name for name, batch in plexed]
    words = gene_words(genes)
    baits, conditions = baits_and_conditions(names, words)
    samples, sizes = samples_of(names, words), Counter(zip(baits, conditions, strict=True))
    single = [" ".join(key).strip() for key, size in sizes.items() if size == 1]
    if len(single) == len(runs):
        text = (
            "Found no replicates in the runs' names, so each run stands alone. Give replicates "
            "the same bait."
        )
    elif len(sizes) == 1:
        text = "The runs' names do not tell the baits apart. Fill in each run's bait."
    else:
        found = f"{counted(len(set(baits)), 'bait')} ({some_of(dict.fromkeys(baits))})"
        if named := dict.fromkeys(filter(None, conditions)):
            found += f" and {counted(len(named), 'condition')} ({some_of(named)})"
        text = f"Guessed {found} from the runs' names; replicates must share them. Check them."
        text += " Repeat injections are one sample." * bool(samples)
        text += f" Found no replicates of {some_of(single)}." * bool(single)
    design = Runs.of(runs, baits, conditions=conditions, batches=batches)
    return Design(design, False, as_names(samples) if samples else None, [Note(text, "guess")])


def design_of(
    sheet: Sheet,
    rows: Rows,
    run: Labels,
    bait: Labels,
    is_control: Mask | None,
    details: Mapping[str, Labels],
    others: Mapping[str, Labels] | None = None,
) -> Design:
    """The design in the columns of a sheet or a long table.

    `details` has any of the keys of `DETAILS`, and `others` the further columns by their headers.
    """
    controls = np.zeros(len(run), bool) if is_control is None else is_control
    sheet.require(rows, bait, "bait", among=~controls)
    # NA is also the gene of a neuraminidase.
    cells = {
        what: column if what == "gene" else column.mapped(lambda t: "" if t in _MISSING else t)
        for what, column in details.items()
    }
    agreeing = {what: column for what, column in cells.items() if what != "batch"}
    first = sheet.first_of_each(rows, run, "run", {"bait": bait, "type": controls, **agreeing})
    said = {what: column[first].texts() for what, column in agreeing.items()}
    further = {header: gathered(column, run) for header, column in (others or {}).items()}
    notes = [f"Kept the design's further columns: {some_of(further, 12)}."] * bool(further)
    runs = Runs.of(
        run.names,
        (name or "control" for name in bait[first].texts()),
        controls[first],
        said.get("gene"),
        said.get("group"),
        said.get("condition"),
        gathered(cells["batch"], run) if "batch" in cells else None,
        further | ({"sample": said["sample"]} if "sample" in said else {}),
    )
    runs = _with_conditions(runs, notes)
    check_spelling(sheet, "conditions", runs.conditions)
    return Design(runs, is_control is not None, said.get("sample"), notes)


def gathered(column: Labels, owner: Labels) -> Names:
    """For each owner what its rows hold, with semicolons between different texts."""
    owners, codes, _ = distinct_pairs(owner.codes, column.codes)
    texts: list[list[str]] = [[] for _ in owner.names]
    for at, text in zip(owners.tolist(), column.names[codes], strict=True):
        texts[at].append(text)
    return as_names(";".join(sorted(filter(None, found))) for found in texts)


def spelling(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def check_spelling(
    sheet: Sheet, what: str, names: Iterable[str], genes: Iterable[str] | None = None
) -> None:
    """A slip of the shift key would split replicates in two.

    A fly's dl and Dl are two genes, though: different `genes` tell such baits apart.
    """
    seen: dict[tuple[str, str], str] = {}
    pairs = ((name, "") for name in names) if genes is None else zip(names, genes, strict=True)
    for name, gene in dict.fromkeys(pairs):
        if (other := seen.setdefault((spelling(name), gene), name)) != name:
            remedy = "further apart" if genes is None else "give each its gene"
            raise sheet.error(
                f'the {what} "{other}" and "{name}" differ only in case or a full stop. Spell '
                f"them alike if they are one, or {remedy} if they are two."
            )


def property_of(header: str) -> str:
    """What a column is about, without SDRF's kinds of column.

    >>> property_of("factor value[cell line]"), property_of("Time (min)")
    ('cellline', 'time')
    """
    return columns.key(re.sub(r"(?i)^(factor ?value|characteristics|comment) *\[", "", header))


def splits(column: Iterable[object], sets: Sequence[object]) -> bool:
    """Whether runs of one set differ in a column."""
    return len(set(zip(sets, column, strict=True))) > len(set(sets))


def _groups_are_idle(runs: Runs) -> bool:
    """Whether "group" is meant as in statistics, so that no test run shares one with a control."""
    tests, of_controls = runs[~runs.is_control], set(runs.groups[runs.is_control])
    says_more = any(of_controls) or (tests.groups == tests.baits).all()
    return bool(len(tests) and says_more and of_controls.isdisjoint(set(tests.groups) - {""}))


def _with_conditions(runs: Runs, notes: list[str]) -> Runs:
    """Finds the columns that hold conditions, so that no two conditions are pooled unnoticed."""
    is_test, blank = ~runs.is_control, as_names([""] * len(runs))
    if _groups_are_idle(runs):
        runs = replace(runs, groups=blank, others={"group": runs.groups, **runs.others})
        notes.append("The column group pairs no pull-down with a control, so controls serve all.")
    says_types = list(map(role_of, runs.conditions)) == runs.is_control.tolist()
    if any(runs.conditions) and (says_types or (runs.conditions == runs.baits)[is_test].all()):
        runs = replace(runs, conditions=blank, others={"condition": runs.conditions, **runs.others})
        notes.append("Ignored the column of conditions, which only repeats the baits or types.")
    tests = runs[is_test]
    sets: list[object] = list(zip(tests.baits, tests.conditions, tests.groups, strict=True))
    splitting = {header: cells for header, cells in tests.others.items() if splits(cells, sets)}
    factors = [header for header, cells in splitting.items() if _is_factor(header, cells)]
    if factors and not runs.has_conditions:
        rows = zip(*(runs.others[header] for header in factors), strict=True)
        runs = replace(runs, conditions=as_names(" ".join(filter(None, row)) for row in rows))
        sets = list(zip(sets, runs.conditions[is_test], strict=True))
        text = (
            f"Took the conditions from the column {' and '.join(factors)}, since runs of one bait "
            "differ in it. If they are replicates all the same, remove the column."
        )
        notes.append(Note(text, "guess"))
    elif factors:
        warn(
            f"Runs with the same bait and condition differ in {' and '.join(factors)}, and are "
            "pooled as replicates. To keep them apart, give them different conditions."
        )
    if others := [h for h, c in splitting.items() if h not in factors and _sorts(h, c, sets)]:
        text = (
            f"Replicates differ in the column {some_of(others)}, and are pooled. If it holds "
            "conditions or batches, name it condition or batch."
        )
        notes.append(Note(text, "guess"))
    return runs


def _is_factor(header: str, cells: Names) -> bool:
    name = property_of(header)
    # A time can also be that of the clock, at which each run was measured.
    if any(re.search(r"\d:\d\d", text) for text in cells):
        return False
    return name in _FACTORS or (name not in columns.NOTES and any(map(BASELINE.fullmatch, cells)))


def _sorts(header: str, cells: Names, sets: Sequence[object]) -> bool:
    """Whether a column sorts replicates into groups, as a file's name or a number does not."""
    if property_of(header) in columns.NOTES + columns.REPLICATE + columns.SAMPLE:
        return False
    sizes = Counter(zip(sets, cells, strict=True))
    return splits(cells, sets) and 2 * sum(n for n in sizes.values() if n > 1) > len(cells)
