"""SAINT v2 (Choi et al., Nat Methods 8:70, 2011): a mixture model for counts, fitted by MCMC.

A count is generalised Poisson with the mean exp(offset + β₁ + αᵢ) if the interaction is true, and
exp(offset + β₀ + μᵢ) if it is background. AvgP is the posterior probability of the first, averaged
over a pair's replicates. The sampler is in the core; this module makes its input and SAINT's table.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.arrays import Floats, Labels, Names, as_names
from baitprey.model.cells import Cells
from baitprey.model.lists import Lists
from baitprey.model.schema import Field
from baitprey.model.study import Study
from baitprey.model.table import Column, Table
from baitprey.runtime.errors import real_number, warn, whole_number
from baitprey.runtime.notes import Note
from baitprey.runtime.progress import Job
from baitprey.runtime.wording import some_of
from baitprey.scores import needs
from baitprey.scores.margins import notes_on_lengths, usable_lengths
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


@dataclass(frozen=True)
class Settings:
    low_mode: bool
    min_fold: bool
    normalize: bool
    top_controls: int
    max_frequency: float
    rare_frequency: float
    burn_in: int
    iterations: int
    chains: int
    seed: int


@dataclass(frozen=True)
class Observations:
    """Test runs, controls and preys are each numbered on their own, from 0."""

    tests: Cells
    """Pair after pair, a count for each replicate, zeros included."""
    pair: NDArray[np.uint32]
    controls: Cells
    """The counts above zero, after compression."""
    prey_offset: Floats
    test_offset: Floats
    control_offset: Floats
    run_names: Names
    proteins: NDArray[np.intp]
    """For each prey, its place in the study."""
    control_counts: Floats
    """The study's proteins × controls, after compression."""

    @classmethod
    def of(cls, spokes: Spokes, top_controls: int, normalize: bool) -> Observations:
        study = spokes.study
        control_counts = spokes.control_values()
        if control_counts.shape[1] > top_controls:
            control_counts = np.sort(control_counts)[:, ::-1][:, :top_controls].copy()
        proteins = np.flatnonzero(np.bincount(study.cells.protein))
        prey, control = np.nonzero(control_counts[proteins])
        controls = Cells.of(control, prey, control_counts[proteins[prey], control])

        runs = np.flatnonzero(~study.runs.is_control)
        runs = runs[np.argsort(spokes.sets.of_run[runs], kind="stable")]
        pair, run, count = _replicates(spokes)
        tests = Cells.of(run, np.searchsorted(proteins, spokes.prey)[pair], count)

        cap = CAP_WITH_CONTROLS if control_counts.size else CAP_WITHOUT_CONTROLS
        totals = np.append(
            np.bincount(run, count.clip(max=cap), len(runs)),
            control_counts.clip(max=cap).sum(axis=0),
        )
        run_offset = _centred_log(totals) * normalize
        return cls(
            tests,
            pair.astype(np.uint32),
            controls,
            _centred_log(usable_lengths(study.proteins)[proteins]),
            run_offset[: len(runs)],
            run_offset[len(runs) :],
            study.runs.names[runs],
            proteins,
            control_counts,
        )


def _replicates(spokes: Spokes) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Pair, run and count, with runs numbered bait after bait. A bait, but no tag, lacks zeros."""
    widths = spokes.replicates[spokes.bait]
    pair = np.repeat(np.arange(len(spokes)), widths)
    shift = np.cumsum(spokes.replicates)[spokes.bait] - np.cumsum(widths)
    run = np.arange(len(pair)) + shift[pair]
    count = spokes.replicate_values()
    is_prey = ~spokes.is_bait | np.isin(spokes.prey, spokes.study.proteins.finder.tags)
    kept = (count > 0) | is_prey[pair]
    return pair[kept], run[kept], count[kept]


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
    settings = Settings(
        bool(low_mode),
        bool(min_fold),
        bool(normalize),
        whole_number("top_controls (L)", top_controls),
        real_number("max_frequency", max_frequency, above=0, most=1),
        real_number("rare_frequency", rare_frequency, most=1),
        whole_number("burn_in", burn_in, least=0, most=MOST_SWEEPS),
        whole_number("iterations", iterations, least=2, most=MOST_SWEEPS),
        whole_number("chains", chains, most=MOST_CHAINS),
        whole_number("seed", seed, least=0),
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


def _score(study: Study, settings: Settings, threads: int | None) -> Table:
    """One control group's table, with the FDR still to be filled in."""
    spokes = Spokes.of(study)
    data = Observations.of(spokes, settings.top_controls, settings.normalize)
    widths = np.bincount(data.pair)
    with Job("SAINT", threads) as job:
        halves = _core.saint(data, settings, job)
        probabilities, states, _ = (np.array(means) for means in zip(*halves, strict=True))
        has_controls = len(data.control_offset) > 0
        if not has_controls:
            true_runs = np.bincount(spokes.prey, states.mean(axis=0) * widths)
            allowed = (true_runs / len(study.runs) < settings.max_frequency)[spokes.prey]
            probabilities, states = probabilities * allowed[data.pair], states * allowed
    probability = probabilities.mean(axis=0)
    controls: dict[str, Column] = {}
    if has_controls:
        controls["ctrlCounts"] = Lists.of(data.control_counts)[spokes.prey]

    starts = np.cumsum(widths) - widths
    estimates = np.add.reduceat(probabilities, starts, axis=1) / widths
    average = np.add.reduceat(probability, starts) / widths
    total = spokes.sum(spokes.cells.value)
    return spokes.table(
        IP=_run_lists(data, starts, widths),
        Spec=Lists.of(data.tests.value, widths),
        SpecSum=total if (total % 1).any() else total.astype(np.int64),
        NumRep=widths,
        Prob=average if has_controls else states.mean(axis=0),
        iProb=Lists.of(probability, widths, 2),
        **controls,
        AvgP=average,
        MaxP=np.maximum.reduceat(probability, starts),
        FDR=average,
        AvgP_SE=estimates.std(axis=0, ddof=1) / np.sqrt(len(estimates)),
    )


def _run_lists(data: Observations, starts: NDArray[np.intp], widths: NDArray[np.intp]) -> Labels:
    """Lists such as ``run1|run2``, of which a study has few."""
    runs = data.tests.run.tolist()
    spans = zip(starts.tolist(), (starts + widths).tolist(), strict=True)
    seen: dict[tuple[int, ...], int] = {}
    codes = [seen.setdefault(tuple(runs[start:end]), len(seen)) for start, end in spans]
    names = as_names("|".join(data.run_names[list(runs)]) for runs in seen)
    return Labels(np.array(codes, np.uint32), names)


def _convergence(errors: Floats, settings: Settings) -> str:
    unsettled = int((errors > UNSETTLED_ERROR).sum())
    note = (
        f"SAINT ran {settings.chains} × ({settings.burn_in:,} + {settings.iterations:,}) sweeps. "
        f"Convergence: AvgP has a standard error above {UNSETTLED_ERROR} for {unsettled:,} of "
        f"{len(errors):,} pairs."
    )
    if unsettled > UNSETTLED_SHARE * len(errors):
        warn(f"{note} More chains or more iterations would settle them.")
    return Note(note, "method")
