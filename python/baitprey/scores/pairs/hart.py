"""The score of Hart, Lee and Marcotte (BMC Bioinformatics 8:236, 2007), sampled."""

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
    "Hart",
    Field("Score", "−ln P of meeting as often by chance.", "score"),
    STANDARD_ERROR,
    PAIR_FDR,
    kind="pairs",
    needs=(needs.counts,),
    citation=f"Hart, Lee and Marcotte, BMC Bioinformatics 8:236 (2007), {SAMPLED}",
)
def hart(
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
    """Score protein pairs by −ln P of meeting as often as they do by chance.

    The options are those of `baitprey.pe`.
    """
    sampling = Sampling.of(p, trials, seed, standard_error)
    score = PairScore("Hart", "hart", threads, sampling)
    return PairRanking(score, study, top=top, fdr=fdr, seed=seed, executor=executor)
