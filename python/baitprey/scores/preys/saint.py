"""SAINT v2 (Choi et al., Nat Methods 8:70, 2011): a mixture model for counts, fitted by MCMC.

A count is generalised Poisson with the mean exp(offset + β₁ + αᵢ) if the interaction is true, and
exp(offset + β₀ + μᵢ) if it is background. AvgP is the posterior probability of the first, averaged
over a pair's replicates. The sampler is in the core; this module makes SAINT's table of its means.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from baitprey import _core
from baitprey.model.arrays import Floats, Labels, as_names
from baitprey.model.study import Study
from baitprey.model.table import Column, Table
from baitprey.runtime.errors import BaitpreyError, real_number, warn, whole_number
from baitprey.runtime.progress import Job
from baitprey.runtime.wording import some_of
from baitprey.scores.margins import notes_on_lengths
from baitprey.scores.methods import method
from baitprey.scores.preys.saint_data import Observations
from baitprey.scores.preys.spokes import (
    Spokes,
    bayesian_fdr,
    best_first,
    by_control_group,
    joined_values,
)

MOST_SWEEPS = 10**9
MOST_CHAINS = 256
UNSETTLED_ERROR = 0.05
UNSETTLED_SHARE = 0.05
EXPERIMENTAL = (
    "The study has no controls, so SAINT ran its experimental variant, which takes what many "
    "baits pull down for background. Its scores are not checked against the original program's."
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


@method
def saint(
    study: Study,
    *,
    low_mode: bool = False,
    min_fold: bool = True,
    normalize: bool = False,
    top_controls: int = 100,
    max_frequency: float = 0.1,
    rare_frequency: float = 0.01,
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
        rare_frequency: Without controls, a prey seen in less than this share of the runs is rare.
        burn_in: How many sweeps each chain discards.
        iterations: How many sweeps each chain averages.
        chains: How many independent chains to average.
        seed: The seed of the random numbers.
        threads: How many threads to use; all by default.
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
        table = by_control_group(study, lambda part: _score(part, settings, threads))
    else:
        _check_baits_are_many(study, settings.max_frequency)
        warn(EXPERIMENTAL)
        notes += (EXPERIMENTAL,)
        table = _score(study, settings, threads)
    table = table.with_columns(FDR=bayesian_fdr(table.numbers("AvgP")))
    notes += (_convergence(table.numbers("AvgP_SE"), settings),)
    return best_first(replace(table, notes=notes), "AvgP", "SpecSum")


def _check_baits_are_many(study: Study, max_frequency: float) -> None:
    """A bait with that share of the runs would have all its partners called contaminants."""
    baits = Labels.of(study.runs.baits)
    shares = np.bincount(baits.codes) / len(baits)
    if shares.max() >= max_frequency:
        raise BaitpreyError(
            f"Without controls, SAINT needs many unrelated baits: it calls a prey a contaminant "
            f"if it binds in {max_frequency:.0%} of the runs, and the replicates of "
            f"{some_of(baits.names[shares >= max_frequency])} alone make up that share. Mark the "
            f"control runs, use comppass or mist, or set max_frequency above {shares.max():.2g}."
        )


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
        lists = (
            joined_values(data.tests.value, widths, job),
            joined_values(probability, widths, job, 2),
        )
        controls: dict[str, Column] = {}
        if has_controls:
            controls["ctrlCounts"] = joined_values(data.control_counts, None, job)[spokes.prey]

    starts = np.cumsum(widths) - widths
    estimates = np.add.reduceat(probabilities, starts, axis=1) / widths
    average = np.add.reduceat(probability, starts) / widths
    total = spokes.sum(spokes.cells.value)
    return spokes.table(
        IP=_run_lists(data, starts, widths),
        Spec=lists[0],
        SpecSum=total if (total % 1).any() else total.astype(np.int64),
        NumRep=widths,
        Prob=average if has_controls else states.mean(axis=0),
        iProb=lists[1],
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
    return note
