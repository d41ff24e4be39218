"""The published scores of protein pairs. Their formulas are in the core."""

import functools
import inspect
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, Concatenate

import numpy as np

from baitprey.model import Field, Study
from baitprey.runtime import real_number
from baitprey.scores import needs
from baitprey.scores.margins import notes_on_lengths, usable_lengths
from baitprey.scores.methods import method
from baitprey.scores.pairs.engine.purifications import PAIR_FDR, Purifications
from baitprey.scores.pairs.engine.ranking import Formula, PairRanking, PairScore, Sampling
from baitprey.scores.public import Arguments, Public

_SAMPLED = "sampled as in Tucker, Loh and Berger, BMC Bioinformatics 14:299 (2013)"
_STANDARD_ERROR = Field("StandardError", "The standard error of Score over the sampled trials.")
_SHARED_OPTIONS = """study: A study of spectral counts.
    p: The chance that one spectrum is real; 1 gives the plain binary score.
    trials: How many binary studies are sampled from the counts.
    seed: The seed of the random draws.
    standard_error: Add each score's standard error over the trials.
    fdr: Add each pair's false discovery rate, in which background counts as false.
    top: Keep only so many of the best pairs.
    threads: How many threads to use; all by default.
    executor: A `concurrent.futures` executor or Dask client to spread the work over.

Returns:
    ``ProteinA``, ``ProteinB``, their genes and ``Score`` of each pair that meets, best first."""


def _sample(
    title: str,
    formula: Callable[..., Formula],
    /,
    study: Study,
    *,
    p: float = Sampling.p,
    trials: int = Sampling.trials,
    seed: int = 0,
    standard_error: bool = False,
    fdr: bool = False,
    top: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    **own: float,
) -> PairRanking:
    sampling = Sampling.of(p, trials, seed, standard_error)
    score = PairScore(title, formula(**own), Purifications.of(study), threads, sampling)
    return PairRanking(score, study, top=top, fdr=fdr, seed=seed, executor=executor)


def _method_of(
    run: Callable[Concatenate[str, Any, Arguments], PairRanking], title: str, meaning: str, by: str
) -> Callable[[Callable[..., Formula]], Public[Arguments]]:
    """Make a method of a function that names a formula, with its options and those of `run`."""
    fields = Field("Score", meaning, "score"), _STANDARD_ERROR, PAIR_FDR
    cited = f"{by}, {_SAMPLED}"

    def declare(formula: Callable[..., Formula]) -> Any:
        score = functools.partial(run, title, formula)
        *shared, _ = inspect.signature(score).parameters.values()
        signature = inspect.Signature([*shared, *inspect.signature(formula).parameters.values()])
        vars(functools.update_wrapper(score, formula))["__signature__"] = signature
        score.__doc__ = (inspect.getdoc(formula) or "").replace("{shared}", _SHARED_OPTIONS)
        return method(title, *fields, kind="pairs", needs=[needs.counts], citation=cited)(score)

    return declare


@_method_of(
    _sample,
    "PE",
    "The log odds of an interaction, summed over the purifications.",
    "Collins et al., Mol Cell Proteomics 6:439 (2007)",
)
def pe(*, r: float = 0.3, pseudocounts: float = 10.0) -> Formula:
    """Score protein pairs by the evidence, for and against, of every purification.

    Args:
        r: The chance that a true interaction survives a purification and is seen.
        pseudocounts: Detections added to every prey, so that rare ones are not overrated.
        {shared}

    >>> import baitprey as bp
    >>> list(bp.pe(bp.simulate(), top=10, fdr=True))
    ['ProteinA', 'ProteinB', 'GeneA', 'GeneB', 'Score', 'FDR']
    """
    r = real_number("r", r, above=0, most=0.999999)
    return {"r": r, "pseudocounts": real_number("pseudocounts", pseudocounts, most=1e6)}


@_method_of(
    _sample,
    "Hart",
    "−ln P of meeting as often by chance.",
    "Hart, Lee and Marcotte, BMC Bioinformatics 8:236 (2007)",
)
def hart() -> Formula:
    """Score protein pairs by −ln P of meeting as often as they do by chance.

    Args:
        {shared}

    >>> import baitprey as bp
    >>> bp.hart(bp.simulate(), trials=500, top=10).shape
    (10, 5)
    """
    return "hart"


@_method_of(
    _sample,
    "SAI",
    "The log odds of finding each other as often as they do.",
    "Gavin et al., Nature 440:631 (2006)",
)
def sai() -> Formula:
    """Score protein pairs by the log odds of finding each other, floored at 0 in sampled trials.

    Args:
        {shared}

    >>> import baitprey as bp
    >>> float(bp.sai(bp.simulate()).Score.min())
    0.0
    """
    return "sai"


@method(
    "HGSCore",
    Field("Score", "−ln P of meeting as often by chance, weighted by counts.", "score"),
    PAIR_FDR,
    kind="pairs",
    needs=(needs.counts, needs.lengths),
    citation="Guruharsha et al., Cell 147:690 (2011)",
)
def hgscore(
    study: Study,
    *,
    fdr: bool = False,
    seed: int = 0,
    top: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> PairRanking:
    """Score protein pairs by Hart's test, with co-occurrences weighted by normalised counts.

    Args:
        study: A study of spectral counts, with the proteins' lengths.
        fdr, seed, top, threads, executor: As for `baitprey.pe`. Only the FDR uses the seed.

    Returns:
        The columns of `baitprey.pe`, best first.

    >>> import baitprey as bp
    >>> bp.hgscore(bp.simulate(), top=10).shape
    (10, 5)
    """
    runs = Purifications.of(study)
    per_length = runs.cells.value / usable_lengths(runs.proteins)[runs.cells.protein]
    nsaf = per_length / np.bincount(runs.cells.run, per_length)[runs.cells.run]
    # Ratios such as 25/4 are common, and rounding error must not decide that 2.5 goes up.
    weights = np.ceil(np.sqrt(nsaf / nsaf.min(initial=1)) - 0.5 - 1e-9)
    score, notes = PairScore("HGSCore", weights, runs, threads), notes_on_lengths(study, "HGSCore")
    return PairRanking(score, study, top=top, fdr=fdr, seed=seed, executor=executor, notes=notes)
