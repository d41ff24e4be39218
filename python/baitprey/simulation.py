"""A synthetic study whose truth is known: planted complexes over a sticky background."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from baitprey.io import write
from baitprey.model import Cells, Groups, Labels, Proteins, Runs, Study, Table, as_names
from baitprey.model.arrays import listed
from baitprey.model.study import Quantity
from baitprey.runtime import BaitpreyError, whole_number
from baitprey.scores.public import public

GAINED, LOST = "C", "D"
"""The members of each complex that the conditions after the first gain and lose."""
LOG2_CHANGE = 3.0
# What MaxQuant lists beside the sample's proteins: the column that marks each, and its ids' tag.
STRAYS = {"Reverse": "REV__", "Potential contaminant": "CON__"}
STRAYS_OF_A_KIND = 4


def simulate(
    seed: int = 0,
    *,
    baits: int = 24,
    replicates: int = 3,
    controls: int = 8,
    proteins: int = 800,
    quantity: Quantity = "counts",
    conditions: Sequence[str] = (),
) -> Study:
    """Simulate pull-downs of two members each from planted complexes.

    Background proteins bind independently of each other, in proportion to the depth of a run.
    The genes tell the truth: ``CX3A`` and ``CX3B`` share complex 3, and ``BG17`` is background.
    `planted_complexes` lists them.

    Args:
        seed: The seed of the random draws.
        baits: How many baits there are.
        replicates: The runs of each bait in each condition.
        controls: How many control runs there are. They are dealt among the conditions.
        proteins: How many proteins there are, the planted ones included.
        quantity: ``counts`` or ``intensities``.
        conditions: Their names. After the first, member C of each complex binds 8 times more and
            member D 8 times less. `planted_changes` lists them.

    Returns:
        The study.

    >>> simulate(baits=2, replicates=2, controls=3, proteins=50).shape
    (7, 50)
    >>> simulate(baits=2, replicates=2, controls=4, conditions=["DMSO", "drug"]).shape
    (12, 800)
    """
    rng = np.random.default_rng(whole_number("seed", seed, least=0))
    baits, replicates = whole_number("baits", baits), whole_number("replicates", replicates)
    controls = whole_number("controls", controls, least=0)
    if quantity not in ("counts", "intensities"):
        raise BaitpreyError(f"quantity must be 'counts' or 'intensities', not {quantity!r}.")
    states = listed(conditions) or [""]
    if len(set(states)) < len(states) or (len(states) > 1 and not all(states)):
        raise BaitpreyError(f"conditions must be different names, not {conditions!r}.")
    sizes = rng.integers(4, 11, (baits + 1) // 2)
    planted = int(sizes.sum())
    proteins = whole_number(f"With {baits} baits, proteins", proteins, least=planted)
    genes = [f"CX{c + 1}{chr(ord('A') + m)}" for c, size in enumerate(sizes) for m in range(size)]
    genes += [f"BG{i + 1}" for i in range(proteins - planted)]
    stickiness = np.append(
        rng.lognormal(-4.0, 1.0, planted), rng.lognormal(-2.2, 2.0, proteins - planted).clip(max=80)
    )
    abundance = rng.lognormal(2.0, 0.8, planted)
    starts = np.cumsum(sizes) - sizes
    own = np.repeat(starts[np.arange(baits) // 2] + np.arange(baits) % 2, replicates * len(states))
    state = np.append(np.arange(len(own)) // replicates, np.arange(controls)) % len(states)

    rows = []
    for run in range(len(own) + controls):
        mean = stickiness * rng.gamma(4.0, 0.25, proteins)
        if run < len(own):
            complex_ = run // replicates // len(states) // 2
            members = np.arange(sizes[complex_]) + starts[complex_]
            bound = abundance[members] * rng.gamma(4.0, 0.25, len(members))
            if len(states) > 1:
                bound[ord(GAINED if state[run] else LOST) - ord("A")] *= 2**LOG2_CHANGE
            mean[members] += bound
            mean[own[run]] += rng.lognormal(3.7, 0.3)
        mean *= rng.lognormal(0.0, 0.25)
        counts = rng.poisson(mean)
        seen = np.flatnonzero(counts)
        values = counts[seen]
        if quantity == "intensities":
            values = np.round(1e6 * (mean[seen] + 0.3) * rng.lognormal(0.0, 0.3, len(seen)))
        rows.append((np.full(len(seen), run), seen, values))

    bait_of = [genes[bait] for bait in own] + ["CTRL"] * controls
    condition_of = [states[at] for at in state]
    numbers = np.append(np.arange(len(own)) % replicates, np.arange(controls) // len(states)) + 1
    parts = zip(bait_of, condition_of, map(str, numbers), strict=True)
    names = ["_".join(filter(None, name)) for name in parts]
    runs = Runs.of(names, bait_of, np.arange(len(rows)) >= len(own), conditions=condition_of)
    ids = [f"P{i + 1:05}" for i in range(proteins)]
    lengths = np.round(rng.lognormal(6.1, 0.5, proteins)) + 50
    cells = Cells.of(*(np.concatenate(column) for column in zip(*rows, strict=True)))
    return Study(runs, Proteins.of(ids, genes, lengths), cells, quantity)


def planted_complexes(study: Study) -> Groups:
    """List the true complexes of a simulated study.

    Args:
        study: From `simulate`.

    Returns:
        The complexes by gene, to give as a gold standard, a prior or gene sets.

    >>> planted_complexes(simulate(baits=4)).group.names.tolist()
    ['CX1', 'CX2']
    """
    complexes: dict[str, list[str]] = {}
    for gene in study.proteins.genes:
        if gene.startswith("CX"):
            complexes.setdefault(gene[:-1], []).append(gene)
    return Groups.of(complexes, "planted")


@public
def planted_changes(study: Study) -> Table:
    """List the true changes of a simulated study.

    Args:
        study: From `simulate`, with conditions.

    Returns:
        A row for each change, under the column names of `baitprey.contrast`.

    >>> study = simulate(baits=1, conditions=["DMSO", "drug"])
    >>> planted_changes(study)
       Bait      Contrast    Prey PreyGene  Log2FoldChange
    0  CX1A  drug vs DMSO  P00003     CX1C             3.0
    1  CX1A  drug vs DMSO  P00004     CX1D            -3.0
    """
    sets = study.replicates
    ids = dict(zip(study.proteins.genes, study.proteins.ids, strict=True))
    rows = [
        (bait, f"{condition} vs {sets.conditions[0]}", ids[gene], gene)
        for bait, condition in zip(sets.baits, sets.conditions, strict=True)
        if condition != sets.conditions[0]
        for gene in (bait[:-1] + GAINED, bait[:-1] + LOST)
    ]
    headers = enumerate(("Bait", "Contrast", "Prey", "PreyGene"))
    table = Table({header: Labels.of(row[at] for row in rows) for at, header in headers})
    return table.with_columns(Log2FoldChange=np.resize([LOG2_CHANGE, -LOG2_CHANGE], len(rows)))


def write_example(folder: Path) -> None:
    """The experiment of the demo and the app: proteinGroups.txt, design.tsv and changes.tsv."""
    # The same seed as the demo's screen gives that screen's first complexes.
    study = simulate(
        seed=0,
        baits=4,
        replicates=4,
        controls=8,
        proteins=2000,
        quantity="intensities",
        conditions=["DMSO", "drug"],
    )
    names = [f"20260114_QE{at + 4101}_{name}" for at, name in enumerate(study.runs.names)]
    design = study.runs.as_sheet() | {"run": as_names(names)}
    write(Table({name: Labels.of(cells) for name, cells in design.items()}), folder / "design.tsv")
    write(_protein_groups(study, names), folder / "proteinGroups.txt")
    write(planted_changes.table(study), folder / "changes.tsv")


def _protein_groups(study: Study, runs: list[str]) -> Table:
    """The proteins that were seen, as MaxQuant lists them. The last few become its strays."""
    values = study.to_dense().astype(int)
    seen = values.any(axis=0)
    proteins = study.proteins[seen]
    kinds = np.repeat(list(STRAYS), STRAYS_OF_A_KIND).tolist()
    kinds = [""] * (len(proteins) - len(kinds)) + kinds
    ids = Labels.of(
        STRAYS.get(kind, "") + id_ for kind, id_ in zip(kinds, proteins.ids, strict=True)
    )
    columns = {
        "Protein IDs": ids,
        "Majority protein IDs": ids,
        "Protein names": Labels.of(map(_description, proteins.genes)),
        "Gene names": Labels.of(proteins.genes.tolist()),
        "Sequence length": proteins.lengths.astype(int),
        "Intensity": values.sum(axis=0)[seen],
        **{f"Intensity {run}": row[seen] for run, row in zip(runs, values, strict=True)},
        **{mark: Labels.of("+" * (kind == mark) for kind in kinds) for mark in STRAYS},
    }
    return Table(columns)


def _description(gene: str) -> str:
    if gene.startswith("CX"):
        return f"Complex {gene[2:-1]} subunit {gene[-1]}"
    return f"Background protein {gene[2:]}"
