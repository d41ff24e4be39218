"""Purification enrichment (Collins et al., Mol Cell Proteomics 6:439, 2007), sampled."""

from __future__ import annotations

from concurrent.futures import Executor

from baitprey.model.schema import Field
from baitprey.model.study import Study
from baitprey.runtime.errors import real_number
from baitprey.scores import needs
from baitprey.scores.methods import method
from baitprey.scores.pairs.engine.purifications import PAIR_FDR, STANDARD_ERROR
from baitprey.scores.pairs.engine.ranking import PairRanking
from baitprey.scores.pairs.engine.request import PairScore
from baitprey.scores.pairs.engine.sampling import DEFAULT_P, DEFAULT_TRIALS, SAMPLED, Sampling


@method(
    "PE",
    Field("Score", "The log odds of an interaction, summed over the purifications.", "score"),
    STANDARD_ERROR,
    PAIR_FDR,
    kind="pairs",
    needs=(needs.counts,),
    citation=f"Collins et al., Mol Cell Proteomics 6:439 (2007), {SAMPLED}",
)
def pe(
    study: Study,
    *,
    p: float = DEFAULT_P,
    trials: int = DEFAULT_TRIALS,
    seed: int = 0,
    r: float = 0.3,
    pseudocounts: float = 10.0,
    standard_error: bool = False,
    fdr: bool = False,
    top: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> PairRanking:
    """Score protein pairs by the evidence, for and against, of every purification.

    Args:
        p: The chance that one spectrum is real; 1 gives the plain binary score.
        trials: How many binary studies are sampled from the counts.
        seed: The seed of the random draws.
        r: The chance that a true interaction survives a purification and is seen.
        pseudocounts: Detections added to every prey, so that rare ones are not overrated.
        standard_error: Add each score's standard error over the trials.
        fdr: Add each pair's false discovery rate, in which background counts as false.
        top: Keep only so many of the best pairs.
        threads: How many threads to use; all by default.
        executor: A `concurrent.futures` executor or Dask client to spread the work over.
    """
    r = real_number("r", r, above=0, most=0.999999)
    pseudocounts = real_number("pseudocounts", pseudocounts, most=1e6)
    sampling = Sampling.of(p, trials, seed, standard_error)
    score = PairScore("PE", {"r": r, "pseudocounts": pseudocounts}, threads, sampling)
    return PairRanking(score, study, top=top, fdr=fdr, seed=seed, executor=executor)
