"""CompPASS (Sowa et al., Cell 138:389, 2009): each bait judged against all the others.

For a pair, a is the mean count over the bait's replicates and n the number that saw the prey. For
a prey, f of the K baits saw it, and m and s are the mean and standard deviation of a over all K.

    Z = (a − m)/s    S = √(a·K/f)    D = √(a·(K/f)ⁿ)    WD = √(a·(s/m·K/f)ⁿ)    NWD = WD/t

t is a high quantile of WD. Where definitions differ, these are those of BioPlex's cRomppass: s/m
may be below 1, and a protein's counts as its own bait add nothing to m and s.
"""

import numpy as np

from baitprey.model import Field, Floats, Study, Table
from baitprey.runtime import BaitpreyError, Note, real_number, warn
from baitprey.scores import needs
from baitprey.scores.margins import is_prey, places_in
from baitprey.scores.methods import METHODS, method
from baitprey.scores.spokes import Spokes, best_first

# A standard deviation below this share of the mean is rounding error.
_NO_SPREAD = 1e-12


@method(
    "CompPASS",
    Field("AvePSM", "The mean count over the bait's replicates.", "amount", unit="counts"),
    Field("Z", "Standard deviations above the prey's mean over all baits.", better="high"),
    Field("S", "The count, weighted by how few baits saw the prey.", better="high"),
    Field("D", "S, weighted by how many replicates saw the prey.", better="high"),
    Field("WD", "D, weighted by how much the prey varies between baits.", better="high"),
    Field("NWD", "WD over a high quantile of all WD.", "score", cutoff=1),
    Field("Entropy", "How evenly the counts are spread over the replicates.", better="high"),
    needs=(needs.counts, needs.several_baits),
    citation="Sowa et al., Cell 138:389 (2009)",
)
def comppass(
    study: Study,
    *,
    quantile: float = 0.98,
    floor_weight: bool = False,
    background: Study | None = None,
) -> Table:
    """Score each bait–prey pair by how specific, abundant and reproducible it is among the baits.

    Controls are not used. The usual cut is NWD ≥ 1.

    Args:
        quantile: The quantile of WD that becomes NWD = 1.
        floor_weight: Hold the weight s/m at 1 or more, as the papers do.
        background: Another study, whose baits alone give the preys' statistics and the quantile.

    Returns:
        A row for each pair, by bait and highest ``WD`` first.

    >>> import baitprey as bp
    >>> bp.comppass(bp.simulate()).query("Bait == 'CX1A'").PreyGene[:4].str[:3].tolist()
    ['CX1', 'CX1', 'CX1', 'CX1']
    """
    quantile = real_number("quantile", quantile, above=0, most=1)
    spokes = _spokes(study)
    reference = spokes if background is None else _spokes(_checked(background))
    scores, log_wd = _scores(spokes, reference, floor_weight)
    ranked = log_wd if background is None else _scores(reference, reference, floor_weight)[1]
    log_threshold = _log_quantile(ranked, quantile)
    if log_threshold == -np.inf:
        warn("NWD is missing, because nearly all preys have the same count with every bait.")
        log_threshold = np.nan
    with np.errstate(over="ignore"):
        table = spokes.table(**scores, NWD=np.exp(log_wd - log_threshold), Entropy=_entropy(spokes))
        baits, threshold = len(reference.sets), np.exp(log_threshold)
    note = Note(f"CompPASS compared {baits:,} baits; NWD = WD / {threshold:.4g}.", "method")
    return best_first(table.with_notes(note), "WD")


def _spokes(study: Study) -> Spokes:
    return Spokes.of(study.in_name_order, across_groups=True)


def _checked(background: Study) -> Study:
    if not isinstance(background, Study):
        raise BaitpreyError("background must be a Study. Make one with baitprey.read.")
    if reason := METHODS["comppass"].unmet_need(background):
        raise BaitpreyError(f"The background does not fit: CompPASS {reason}.")
    return background


def _of_preys(spokes: Spokes) -> Floats:
    """f, m and s × the proteins and a last, unknown one. m = 0 where no other bait saw one."""
    baits, proteins = len(spokes.sets), len(spokes.study.proteins) + 1
    counted = is_prey(spokes)
    prey, a = spokes.prey[counted], spokes.mean(spokes.cells.value)[counted]
    f = np.bincount(spokes.prey, minlength=proteins)
    m = np.bincount(prey, a, proteins) / baits
    squares = np.bincount(prey, (a - m[prey]) ** 2, proteins) + (baits - f) * m**2
    s = np.sqrt(squares / (baits - 1))
    return np.array([f, m, np.where(s > _NO_SPREAD * m, s, 0.0)])


# With hundreds of replicates a score can pass the largest float, and is then infinite.
@np.errstate(over="ignore", divide="ignore")
def _scores(spokes: Spokes, others: Spokes, floor_weight: bool) -> tuple[dict[str, Floats], Floats]:
    """The columns up to WD, by the preys' statistics among the `others`; and ln WD."""
    a, baits = spokes.mean(spokes.cells.value), len(others.sets)
    n = np.bincount(spokes.pair_of_cell)
    f, m, s = _of_preys(others).take(places_in(others.study, spokes.study)[spokes.prey], axis=1)
    # A prey that no other bait saw is described by this pair alone.
    alone = m == 0
    f[alone], m[alone] = 1, a[alone] / baits
    s[alone] = np.sqrt(((a - m) ** 2 + baits * m**2)[alone] / (baits - 1))
    rarity, weight = baits / f, np.maximum(s / m, 1 if floor_weight else 0)
    z, d = (a - m) / np.where(s > 0, s, np.inf) + 0.0, np.sqrt(a) * rarity ** (n / 2)
    log_wd = (np.log(a) + n * np.log(weight * rarity)) / 2
    return {"AvePSM": a, "Z": z, "S": np.sqrt(a * rarity), "D": d, "WD": np.exp(log_wd)}, log_wd


def _log_quantile(logs: Floats, quantile: float) -> float:
    """ln of the linearly interpolated quantile of e^logs, which is exact on a tie."""
    if len(logs) == 0:
        return 0.0
    low, high = (float(np.quantile(logs, quantile, method=side)) for side in ("lower", "higher"))
    share = quantile * (len(logs) - 1) % 1
    return high if low == high else high + float(np.log(share + (1 - share) * np.exp(low - high)))


def _entropy(spokes: Spokes) -> Floats:
    """Of a pair's counts over its replicates, in bits, with one pseudocount shared among them."""
    replicates, pair = spokes.sets.sizes[spokes.bait], spokes.pair_of_cell
    total = 1 + spokes.sum(spokes.cells.value)
    seen, unseen = (spokes.cells.value + 1 / replicates[pair]) / total[pair], 1 / replicates / total
    absences = replicates - np.bincount(pair)
    entropy: Floats = 0.0 - spokes.sum(seen * np.log2(seen)) - absences * unseen * np.log2(unseen)
    return entropy
