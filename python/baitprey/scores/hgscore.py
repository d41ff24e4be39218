"""HGSCore (Guruharsha et al., Cell 147:690, 2011)."""

from __future__ import annotations

from concurrent.futures import Executor

import numpy as np

from baitprey.errors import BaitpreyError
from baitprey.methods import method
from baitprey.scores.pairs.purifications import Purifications
from baitprey.scores.pairs.ranking import PairRanking
from baitprey.scores.pairs.request import PairScore
from baitprey.study import Study, some_of


@method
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

    The options are those of `baitprey.pe`.
    """
    purifications = Purifications.of(study)
    proteins, cells = purifications.proteins, purifications.cells
    unknown = np.unique(cells.protein[np.isnan(proteins.lengths)[cells.protein]])
    if len(unknown):
        raise BaitpreyError(
            f"HGSCore needs every protein's length, and {some_of(proteins.ids[unknown])} has none. "
            "Add the lengths, or use pe or coenrichment, which need none."
        )
    score = PairScore("HGSCore", {"lengths": proteins.lengths}, threads)
    return PairRanking(score, purifications, top=top, fdr=fdr, seed=seed, executor=executor)
