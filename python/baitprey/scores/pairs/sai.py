"""The socio-affinity index (Gavin et al., Nature 440:631, 2006), sampled."""

from __future__ import annotations

from concurrent.futures import Executor

from baitprey.model.schema import Field
from baitprey.model.study import Study
from baitprey.scores import needs
from baitprey.scores.methods import method
from baitprey.scores.pairs.engine.purifications import PAIR_FDR, STANDARD_ERROR
from baitprey.scores.pairs.engine.ranking import PairRanking
from baitprey.scores.pairs.engine.request import PairScore
from baitprey.scores.pairs.engine.sampling import DEFAULT_P, DEFAULT_TRIALS, SAMPLED, Sampling


@method(
    "SAI",
    Field("Score", "The log odds of finding each other as often as they do.", "score"),
    STANDARD_ERROR,
    PAIR_FDR,
    kind="pairs",
    needs=(needs.counts,),
    citation=f"Gavin et al., Nature 440:631 (2006), {SAMPLED}",
)
def sai(
    study: Study,
    *,
    p: float = DEFAULT_P,
    trials: int = DEFAULT_TRIALS,
    seed: int = 0,
    standard_error: bool = False,
    fdr: bool = False,
    top: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> PairRanking:
    """Score protein pairs by the log odds of finding each other, floored at 0 in sampled trials.

    The options are those of `baitprey.pe`.
    """
    sampling = Sampling.of(p, trials, seed, standard_error)
    score = PairScore("SAI", "sai", threads, sampling)
    return PairRanking(score, study, top=top, fdr=fdr, seed=seed, executor=executor)
