"""A synthetic study whose truth is known: planted complexes over a sticky background."""

from __future__ import annotations

import numpy as np

from baitprey.model.cells import Cells
from baitprey.model.groups import Groups
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.model.study import Quantity, Study
from baitprey.runtime.errors import BaitpreyError, whole_number


def simulate(
    seed: int = 0,
    *,
    baits: int = 24,
    replicates: int = 3,
    controls: int = 8,
    proteins: int = 800,
    quantity: Quantity = "counts",
) -> Study:
    """Simulate pull-downs of two members each from planted complexes.

    Background proteins bind independently of each other, in proportion to the depth of a run.
    The genes tell the truth: ``CX3A`` and ``CX3B`` share complex 3, and ``BG17`` is background.
    `planted_complexes` lists them.

    >>> simulate(baits=2, replicates=2, controls=3, proteins=50).shape
    (7, 50)
    """
    rng = np.random.default_rng(whole_number("seed", seed, least=0))
    baits, replicates = whole_number("baits", baits), whole_number("replicates", replicates)
    controls = whole_number("controls", controls, least=0)
    if quantity not in ("counts", "intensities"):
        raise BaitpreyError(f"quantity must be 'counts' or 'intensities', not {quantity!r}.")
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
    own = np.repeat(starts[np.arange(baits) // 2] + np.arange(baits) % 2, replicates)

    rows = []
    for run in range(len(own) + controls):
        mean = stickiness * rng.gamma(4.0, 0.25, proteins)
        if run < len(own):
            complex_ = run // replicates // 2
            members = np.arange(sizes[complex_]) + starts[complex_]
            mean[members] += abundance[members] * rng.gamma(4.0, 0.25, len(members))
            mean[own[run]] += rng.lognormal(3.7, 0.3)
        mean *= rng.lognormal(0.0, 0.25)
        counts = rng.poisson(mean)
        seen = np.flatnonzero(counts)
        values = counts[seen]
        if quantity == "intensities":
            values = np.round(1e6 * (mean[seen] + 0.3) * rng.lognormal(0.0, 0.3, len(seen)))
        rows.append((np.full(len(seen), run), seen, values))

    names = [f"{genes[bait]}_{run % replicates + 1}" for run, bait in enumerate(own)]
    runs = Runs.of(
        names + [f"CTRL_{i + 1}" for i in range(controls)],
        [genes[bait] for bait in own] + ["CTRL"] * controls,
        np.arange(len(rows)) >= len(own),
    )
    ids = [f"P{i + 1:05}" for i in range(proteins)]
    lengths = np.round(rng.lognormal(6.1, 0.5, proteins)) + 50
    cells = Cells.of(*(np.concatenate(column) for column in zip(*rows, strict=True)))
    return Study(runs, Proteins.of(ids, genes, lengths), cells, quantity)


def planted_complexes(study: Study) -> Groups:
    """The true complexes of a study from `simulate`, by gene."""
    complexes: dict[str, list[str]] = {}
    for gene in study.proteins.genes:
        if gene.startswith("CX"):
            complexes.setdefault(gene[:-1], []).append(gene)
    return Groups.of(complexes, "planted")
