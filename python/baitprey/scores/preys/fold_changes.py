"""The CRAPome's fold changes (Mellacheruvu et al., Nat Methods 10:730, 2013).

F is a prey's share of a run's counts, and ε the share of one pseudocount in the mean control. Each
replicate has the fold (F + ε)/(B + ε) over the prey's background B in the controls.

    FC-A: B is the mean of F over all controls; the replicates' folds are averaged.
    FC-B: B is the mean of the three largest F; the replicates' geometric mean is taken.
"""

import numpy as np

from baitprey.model import Field, Floats, Study, Table
from baitprey.runtime import BaitpreyError, real_number
from baitprey.scores import needs
from baitprey.scores.margins import places_in
from baitprey.scores.methods import method
from baitprey.scores.spokes import Spokes, best_first, by_comparison

WORST_CONTROLS = 3


@method(
    "CRAPome fold change",
    Field("FC_A", "The mean fold change of the prey's share over all controls.", "score", cutoff=4),
    Field("FC_B", "The stricter fold change, over the three worst controls.", "fold", cutoff=4),
    needs=(needs.counts, needs.controls, needs.no_empty_runs),
    citation="Mellacheruvu et al., Nat Methods 10:730 (2013)",
)
def fold_changes(
    study: Study, *, pseudocount: float = 1.0, more_controls: Study | None = None
) -> Table:
    """Give each bait–prey pair's enrichment over the controls: FC_A, and the stricter FC_B.

    Args:
        pseudocount: The count that is added above and below the line.
        more_controls: A study whose runs all count as further controls, for FC_B alone.

    Returns:
        A row for each pair, by bait and highest ``FC_A`` first.

    >>> import baitprey as bp
    >>> folds = bp.fold_changes(bp.simulate())
    >>> (folds.FC_B <= folds.FC_A).all().item()
    True
    """
    pseudocount = real_number("pseudocount", pseudocount, above=0, most=1e6)
    study = study.in_name_order
    more = None if more_controls is None else _further_controls(more_controls, study)
    table = by_comparison(study, lambda part: _score(part, pseudocount, more))
    return best_first(table, "FC_A", "FC_B")


def _further_controls(controls: Study, study: Study) -> tuple[Floats, Floats]:
    """The counts of the study's proteins × the further runs, and those runs' full totals."""
    if not isinstance(controls, Study) or controls.quantity != "counts":
        raise BaitpreyError("more_controls must be a Study of counts. Make one with baitprey.read.")
    if reason := needs.no_empty_runs(controls, {}):
        raise BaitpreyError(f"more_controls does not fit: the fold change {reason}.")
    controls = controls.in_name_order
    place = places_in(controls, study)
    counts = controls.to_dense().T[place] * (place >= 0)[:, None]
    return counts, controls.cells.totals(len(controls.runs))


def _score(study: Study, pseudocount: float, more: tuple[Floats, Floats] | None) -> Table:
    spokes = Spokes.of(study)
    totals = study.cells.totals(len(study.runs))
    share = spokes.cells.value / totals[spokes.cells.run]

    counts, totals = spokes.control_values(), totals[study.runs.is_control]
    epsilon = pseudocount / totals.mean()
    background = (counts / totals).mean(axis=1)
    fc_a = (spokes.mean(share) + epsilon) / (background[spokes.prey] + epsilon)

    if more is not None:
        counts, totals = np.hstack([counts, more[0]]), np.append(totals, more[1])
    epsilon = pseudocount / totals.mean()
    background = np.sort(counts / totals)[:, -WORST_CONTROLS:].mean(axis=1)
    # Counted in units of ε, a replicate without the prey adds nothing to the sum of logarithms.
    mean_log = spokes.mean(np.log1p(share / epsilon))
    fc_b = np.exp(mean_log) / (1 + background[spokes.prey] / epsilon)
    # Where the two are equal, rounding is not to put FC-B above FC-A.
    return spokes.table(FC_A=fc_a, FC_B=np.minimum(fc_a, fc_b) if more is None else fc_b)
