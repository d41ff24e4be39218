"""SAINT v2 (Choi et al., Nat Methods 8:70, 2011): a mixture model for counts, fitted by MCMC.

A count is generalised Poisson with the mean exp(offset + β₁ + αᵢ) if the interaction is true, and
exp(offset + β₀ + μᵢ) if it is background. AvgP is the posterior probability of the first, averaged
over a pair's replicates. The sampler is in the core; this module makes its input and SAINT's table.
"""

from types import SimpleNamespace

import numpy as np

from baitprey import _core
from baitprey.model import Cells, Field, Floats, Lists, Study, Table
from baitprey.model.arrays import ranges
from baitprey.runtime import Job, Note, real_number, some_of, warn, whole_number
from baitprey.scores import needs
from baitprey.scores.margins import is_prey, largest_controls, notes_on_lengths, usable_lengths
from baitprey.scores.methods import method
from baitprey.scores.spokes import Spokes, bayesian_fdr, best_first, by_comparison

MOST_SWEEPS = 10**9
MOST_CHAINS = 256
UNSETTLED_ERROR = 0.05
UNSETTLED_SHARE = 0.05
# The largest count that adds to a run's total; the core caps counts at the same values.
CAP_WITH_CONTROLS = 500
CAP_WITHOUT_CONTROLS = 1000
EXPERIMENTAL = (
    "The study has no controls, so SAINT ran its experimental variant, which takes what many "
    "baits pull down for background. Its scores are not checked against the original program's; "
    "partners is made for such studies."
)


def observations(spokes: Spokes, top_controls: int, normalize: bool) -> SimpleNamespace:
    """The core's input, in which test runs, controls and preys are each numbered from 0."""
    study, sizes, count = spokes.study, spokes.sets.sizes, spokes.replicate_values()
    proteins = np.flatnonzero(np.bincount(study.cells.protein))
    control_counts = largest_controls(spokes.control_values(), top_controls)
    prey, control = np.nonzero(control_counts[proteins])
    pair, run = ranges((np.cumsum(sizes) - sizes)[spokes.bait], sizes[spokes.bait])
    # Each replicate has a count, but a bait's own protein has no zeros.
    kept = (count > 0) | is_prey(spokes)[pair]
    pair, run, count = pair[kept], run[kept], count[kept]
    cap = CAP_WITH_CONTROLS if control_counts.size else CAP_WITHOUT_CONTROLS
    totals = np.bincount(run, count.clip(max=cap), sizes.sum())
    offsets = _centred_log(np.append(totals, control_counts.clip(max=cap).sum(axis=0))) * normalize
    return SimpleNamespace(
        tests=Cells.of(run, np.searchsorted(proteins, spokes.prey)[pair], count),
        pair=pair.astype(np.uint32),
        controls=Cells.of(control, prey, control_counts[proteins[prey], control]),
        prey_offset=_centred_log(usable_lengths(study.proteins)[proteins]),
        test_offset=offsets[: len(totals)],
        control_offset=offsets[len(totals) :],
        run_names=study.runs.names[np.concatenate(spokes.sets.members)],
        proteins=proteins,
        control_counts=control_counts,
    )


def _centred_log(values: Floats) -> Floats:
    logs: Floats = np.log1p(values)
    return logs - float(logs.sum()) / max(len(logs), 1)


def _controls_or_many_baits(study: Study, options: needs.Options) -> str | None:
    """A bait with that share of the runs would have all its partners called contaminants."""
    if study.runs.is_control.any():
        return needs.controls(study, options)
    max_frequency, sets = options.get("max_frequency", 0.1), study.replicates
    shares = sets.sizes / len(study.runs)
    if not isinstance(max_frequency, float) or not 0 < max_frequency <= shares.max():
        return None
    return (
        f"without controls needs many unrelated baits: it calls a prey a contaminant if it binds "
        f"in {max_frequency:.0%} of the runs, and the replicates of "
        f"{some_of(sets.names[shares >= max_frequency])} alone make up that share. Mark the "
        f"control runs, or set max_frequency above {shares.max():.2g}"
    )


@method(
    "SAINT",
    Field("IP", "The bait's runs.", "list"),
    Field("Spec", "The count in each replicate.", "values", unit="counts"),
    Field("SpecSum", "The sum of the counts.", better="high", unit="counts"),
    Field("NumRep", "The number of replicates."),
    Field("Prob", "The probability of an interaction.", better="high", unit="probability"),
    Field("iProb", "The probability in each replicate.", "list"),
    Field("ctrlCounts", "The count in each control.", "controls", unit="counts"),
    Field("AvgP", "The mean of iProb.", "score", cutoff=0.8, unit="probability"),
    Field("MaxP", "The highest of iProb.", better="high", unit="probability"),
    Field("FDR", "The expected false share of the pairs with such an AvgP.", "rate", cutoff=0.01),
    Field("AvgP_SE", "The standard error that sampling leaves in AvgP."),
    needs=(needs.counts, _controls_or_many_baits),
    citation="Choi et al., Nat Methods 8:70 (2011)",
    is_slow=True,
)
def saint(
    study: Study,
    *,
    low_mode: bool = False,
    min_fold: bool = True,
    normalize: bool = False,
    top_controls: int = 100,
    max_frequency: float = 0.1,
    rare_frequency: float = 1.0,
    burn_in: int = 2000,
    iterations: int = 10_000,
    chains: int = 2,
    seed: int = 0,
    threads: int | None = None,
) -> Table:
    """Score each bait–prey pair by SAINT's Bayesian model of spectral counts.

    Args:
        low_mode: Cap counts at 100, so that a huge count with one bait does not hide the others.
        min_fold: Hold a true interaction's mean at five times the background or more.
        normalize: Scale the means by each run's total count.
        top_controls: L, how many of a prey's largest control values describe its background.
        max_frequency: Without controls, a prey true in this share of the runs is a contaminant.
        rare_frequency: Without controls, the absences of a prey count as evidence if it is
            seen in less than this share of the runs. The original's is 0.01.
        burn_in: How many sweeps each chain discards.
        iterations: How many sweeps each chain averages.
        chains: How many independent chains to average.
        seed: The seed of the random numbers.
        threads: How many threads to use; all by default.

    Returns:
        A row for each pair, by bait and best first. The usual cut is ``AvgP`` ≥ 0.8.

    >>> import baitprey as bp
    >>> bp.saint(bp.simulate(baits=2), burn_in=200, iterations=400).PreyGene[0][:3]
    'CX1'
    """
    settings = SimpleNamespace(
        low_mode=bool(low_mode),
        min_fold=bool(min_fold),
        normalize=bool(normalize),
        top_controls=whole_number("top_controls (L)", top_controls),
        max_frequency=real_number("max_frequency", max_frequency, above=0, most=1),
        rare_frequency=real_number("rare_frequency", rare_frequency, most=1),
        burn_in=whole_number("burn_in", burn_in, least=0, most=MOST_SWEEPS),
        iterations=whole_number("iterations", iterations, least=2, most=MOST_SWEEPS),
        chains=whole_number("chains", chains, most=MOST_CHAINS),
        seed=whole_number("seed", seed, least=0),
    )
    notes = notes_on_lengths(study, "SAINT")
    study = study.in_name_order
    if study.runs.is_control.any():
        table = by_comparison(study, lambda part: _score(part, settings, threads))
    else:
        warn(EXPERIMENTAL)
        notes += (Note(EXPERIMENTAL, "method"),)
        table = _score(study, settings, threads)
    table = table.with_columns(FDR=bayesian_fdr(table.numbers("AvgP")))
    notes += (_convergence(table.numbers("AvgP_SE"), settings),)
    return best_first(table.with_notes(*notes), "AvgP", "SpecSum")


def _score(study: Study, settings: SimpleNamespace, threads: int | None) -> Table:
    """One control group's table, with the FDR still to be filled in."""
    spokes = Spokes.of(study)
    data = observations(spokes, settings.top_controls, settings.normalize)
    widths, has_controls = np.bincount(data.pair), len(data.control_offset) > 0
    with Job("SAINT", threads) as job:
        halves, states, _ = map(np.array, zip(*_core.saint(data, settings, job), strict=True))
    state, controls = states.mean(axis=0), {}
    if has_controls:
        controls["ctrlCounts"] = Lists.of(data.control_counts)[spokes.prey]
    else:
        shares = np.bincount(spokes.prey, state * widths) / len(study.runs)
        allowed = shares[spokes.prey] < settings.max_frequency
        halves, state = halves * allowed[data.pair], state * allowed
    probability, starts = halves.mean(axis=0), np.cumsum(widths) - widths
    estimates = np.add.reduceat(halves, starts, axis=1) / widths
    average, total = np.add.reduceat(probability, starts) / widths, spokes.sum(spokes.cells.value)
    runs = Lists.of(data.tests.run.astype(float), widths).labels()
    return spokes.table(
        IP=runs.mapped(lambda text: "|".join(data.run_names[list(map(int, text.split("|")))])),
        Spec=Lists.of(data.tests.value, widths),
        SpecSum=total if (total % 1).any() else total.astype(np.int64),
        NumRep=widths,
        Prob=average if has_controls else state,
        iProb=Lists.of(probability, widths, 2),
        **controls,
        AvgP=average,
        MaxP=np.maximum.reduceat(probability, starts),
        FDR=average,
        AvgP_SE=estimates.std(axis=0, ddof=1) / np.sqrt(len(estimates)),
    )


def _convergence(errors: Floats, settings: SimpleNamespace) -> str:
    unsettled = int((errors > UNSETTLED_ERROR).sum())
    note = (
        f"SAINT ran {settings.chains} × ({settings.burn_in:,} + {settings.iterations:,}) sweeps. "
        f"Convergence: AvgP has a standard error above {UNSETTLED_ERROR} for {unsettled:,} of "
        f"{len(errors):,} pairs."
    )
    if unsettled > UNSETTLED_SHARE * len(errors):
        warn(f"{note} More chains or more iterations would settle them.")
    return Note(note, "method")
