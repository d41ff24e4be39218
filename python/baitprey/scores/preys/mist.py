"""MiST (Jäger et al., Nature 481:365, 2012): reproducibility, abundance and specificity, weighted.

Q is a prey's share of a run, after each value is divided by its protein's length. For a bait:

    A = the mean of Q over its R replicates
    P = the entropy of Q over the replicates, divided by ln R
    S = A, as a share of the prey's A with all baits
    MiST = 0.30853·P + 0.00596·A + 0.68551·S

MiST has no notion of a control, so the controls act as further baits that get no rows.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baitprey.model import Field, Floats, Study, Table
from baitprey.runtime import BaitpreyError, Note, some_of, warn
from baitprey.scores import needs
from baitprey.scores.margins import notes_on_lengths, usable_lengths
from baitprey.scores.methods import method
from baitprey.scores.options import Exclusions
from baitprey.scores.spokes import Spokes, best_first

HIV_WEIGHTS = (0.30853, 0.00596, 0.68551)
HIV_OTHER_BAITS = 18
_UNREPRODUCED = 1e-6


def _something_to_compare(study: Study, options: needs.Options) -> str | None:
    if study.runs.is_control.any() and options.get("use_controls", True):
        return None
    if needs.several_baits(study, {}):
        return "compares a bait with other baits or with controls, and here there are none"
    return None


@method(
    "MiST",
    Field("Abundance", "The prey's mean share of a run.", "amount", unit="share"),
    Field("Reproducibility", "How evenly the replicates saw it, from 0 to 1.", better="high"),
    Field("Specificity", "This bait's share of the prey's abundance with all.", better="high"),
    Field("FcVsBg", "The abundance over its mean with the other baits.", better="high"),
    Field("MiST", "The weighted sum of the three.", "score", cutoff=0.75, unit="probability"),
    needs=(_something_to_compare, needs.no_empty_runs),
    citation="Jäger et al., Nature 481:365 (2012)",
)
def mist(
    study: Study,
    *,
    weights: str | Sequence[float] = "fixed",
    exclusions: Exclusions = None,
    use_controls: bool = True,
    standardize_specificity: bool = False,
    filter_singletons: bool = False,
    trust_single_runs: bool = False,
) -> Table:
    """Score each bait–prey pair by MiST, from counts or intensities. The usual cut is 0.75.

    Args:
        weights: "fixed", "pca", or those of reproducibility, abundance and specificity: 0.3,0,0.7.
        exclusions: For each bait, the baits that its specificity ignores: A=B|C,B=A, or a file
            with a bait and its list on each line.
        use_controls: Let the controls lower a prey's specificity, as further baits would.
        standardize_specificity: Rescale specificity to that of a study of 19 baits.
        filter_singletons: Give specificity 0 to a prey that was seen in one run only.
        trust_single_runs: Give reproducibility 1, not 0, to a bait without replicates.

    Returns:
        A row for each pair, by bait and best first, with ``MiST`` and its three features.

    >>> import baitprey as bp
    >>> table = bp.mist(bp.simulate(), exclusions={"CX1A": ["CX1B"]})
    >>> table.query("Bait == 'CX1A' and MiST >= 0.75").PreyGene.str[:3].unique().tolist()
    ['CX1']
    """
    fixed_weights = _parse_weights(weights)
    tested = set(study.runs.baits[~study.runs.is_control])
    spokes = Spokes.of(_with_baits_only(study.in_name_order, use_controls), across_groups=True)
    baits = spokes.sets.baits
    is_tested = np.array([bait in tested for bait in baits])
    is_single = spokes.sets.sizes == 1
    if (is_single & is_tested).any() and not trust_single_runs:
        singles = some_of(spokes.sets.names[is_single & is_tested])
        warn(
            f"MiST cannot reach its usual cut of 0.75 for {singles}:"
            " a bait without replicates has reproducibility 0."
        )

    abundance, reproducibility = _abundance_and_reproducibility(spokes)
    reproducibility[is_single[spokes.bait]] = trust_single_runs
    specificity, others = _specificity(spokes, abundance, _excluded(exclusions, baits.tolist()))
    shared = specificity < 1
    fold = np.full(len(spokes), np.inf)
    fold[shared] = (others * specificity)[shared] / (1 - specificity[shared])
    if standardize_specificity:
        specificity[shared] = fold[shared] / (fold[shared] + HIV_OTHER_BAITS)
    if filter_singletons:
        specificity[~shared & (reproducibility < _UNREPRODUCED)] = 0

    features = np.array([reproducibility, abundance, specificity])
    if fixed_weights is None:
        score, used = _by_principal_component(features, spokes, is_single & trust_single_runs)
    else:
        score, used = _weighted(features, fixed_weights), fixed_weights
    table = spokes.table(
        Abundance=abundance,
        Reproducibility=reproducibility,
        Specificity=specificity,
        FcVsBg=fold,
        MiST=score,
    )
    terms = "{:.5g} × reproducibility + {:.5g} × abundance + {:.5g} × specificity".format(*used)
    note = f"MiST = {terms}{', rescaled to run from 0 to 1' * (fixed_weights is None)}."
    table = table.with_notes(*notes_on_lengths(study, "MiST"), Note(note, "method"))
    return best_first(table.take(is_tested[spokes.bait]), "MiST")


def _with_baits_only(study: Study, use_controls: bool) -> Study:
    """Controls that share a bait name become one bait, and all the others one more."""
    runs = study.runs
    if not (use_controls and runs.is_control.any()):
        return study.part(np.flatnonzero(~runs.is_control))
    sizes, tested = Counter(runs.baits[runs.is_control]), set(runs.baits[~runs.is_control])
    baits = runs.baits.copy()
    for run in np.flatnonzero(runs.is_control):
        name = baits[run] if sizes[baits[run]] > 1 else "controls"
        baits[run] = f"{name} (control)" if name in tested else name
    conditions = np.where(runs.is_control, "", runs.conditions)
    is_control = np.zeros(len(runs), bool)
    return study.with_runs(replace(runs, baits=baits, is_control=is_control, conditions=conditions))


def _abundance_and_reproducibility(spokes: Spokes) -> tuple[Floats, Floats]:
    cells, replicates = spokes.cells, spokes.sets.sizes[spokes.bait]
    amount = cells.value / usable_lengths(spokes.study.proteins)[cells.protein]
    share = amount / np.bincount(cells.run, amount)[cells.run]
    total = spokes.sum(share)
    part = share / total[spokes.pair_of_cell]
    entropy = 0.0 - spokes.sum(part * np.log(part))
    return total / replicates, np.minimum(entropy / np.log(replicates.clip(min=2)), 1)


def _specificity(
    spokes: Spokes, abundance: Floats, excluded: dict[int, set[int]]
) -> tuple[Floats, NDArray[np.intp]]:
    """For each pair S, and the number of other baits that it is compared with."""
    baits, proteins = len(spokes.sets), len(spokes.study.proteins)
    total = np.bincount(spokes.prey, abundance, proteins)[spokes.prey]
    finders = np.bincount(spokes.prey)[spokes.prey]
    others = np.full(baits, baits - 1)
    starts = np.searchsorted(spokes.bait, np.arange(baits + 1))
    for bait, ignored in excluded.items():
        own = slice(starts[bait], starts[bait + 1])
        rows = np.concatenate([np.arange(starts[b], starts[b + 1]) for b in sorted(ignored)])
        total[own] -= np.bincount(spokes.prey[rows], abundance[rows], proteins)[spokes.prey[own]]
        finders[own] -= np.bincount(spokes.prey[rows], minlength=proteins)[spokes.prey[own]]
        others[bait] -= len(ignored)
    # Subtraction leaves rounding errors, so that S = 1 is decided by counting.
    return np.where(finders == 1, 1, abundance / np.maximum(total, abundance)), others[spokes.bait]


def _excluded(exclusions: Any, baits: list[str]) -> dict[int, set[int]]:
    """For each set of replicates that has any, the others that it ignores, all by number.

    A bait's other conditions are among them: a partner is no less specific for staying bound.
    """
    sets: dict[str, list[int]] = {}
    for number, name in enumerate(baits):
        sets.setdefault(name, []).append(number)
    exclusions = exclusions or {}
    names = (name for bait, ignored in exclusions.items() for name in (bait, *ignored))
    if unknown := [repr(name) for name in names if name not in sets]:
        raise BaitpreyError(
            f"The exclusions name {some_of(unknown)}, but the baits are {some_of(sets)}. "
            "Join the baits of a list with |."
        )
    ignored = ({n for name in (b, *exclusions.get(b, ())) for n in sets[name]} for b in baits)
    return {number: found - {number} for number, found in enumerate(ignored) if len(found) > 1}


def _parse_weights(weights: str | Sequence[float]) -> Floats | None:
    """None stands for weights from the principal component."""
    if isinstance(weights, str) and weights.lower() in ("fixed", "pca"):
        return np.array(HIV_WEIGHTS) if weights.lower() == "fixed" else None
    try:
        numbers = np.array(weights.split(",") if isinstance(weights, str) else weights, float)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.shape != (3,) or not np.isfinite(numbers).all():
        raise BaitpreyError(
            "weights must be 'fixed', 'pca', or three numbers for reproducibility, abundance and "
            f"specificity, not {weights!r}."
        )
    return numbers


def _weighted(features: Floats, weights: Floats) -> Floats:
    # A matrix product would round equal rows differently, depending on where they stand.
    score: Floats = (features * weights[:, None]).sum(axis=0)
    return score


def _by_principal_component(
    features: Floats, spokes: Spokes, is_trusted: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Scores and weights. Undetected pairs take part: (0, 0, 0), or (1, 0, 0) if trusted."""
    undetected = np.count_nonzero(np.bincount(spokes.prey)) - np.bincount(spokes.bait)
    counts = np.append(np.ones(len(spokes)), np.bincount(is_trusted, undetected, 2)).astype(int)
    rows = np.hstack([features, [[0, 1], [0, 0], [0, 0]]])[:, counts > 0]
    axis = np.linalg.eigh(np.cov(rows, fweights=counts[counts > 0])).eigenvectors[:, -1]
    axis = -axis if axis.sum() < 0 else axis
    along = _weighted(rows, axis)
    if np.ptp(along) < 1e-12 or axis.sum() < 1e-12:
        raise BaitpreyError(
            "These data give no principal component to weigh by. Use fixed weights."
        )
    if (axis < 0).any():
        warn("PCA gave one of MiST's features a negative weight. The fixed weights are safer.")
    return (along[: len(spokes)] - along.min()) / np.ptp(along), axis / axis.sum()
