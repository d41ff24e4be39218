"""HGSCore (Guruharsha et al., Cell 147:690, 2011)."""

from __future__ import annotations

from concurrent.futures import Executor

import numpy as np

from baitprey.model.arrays import Floats
from baitprey.model.schema import Field
from baitprey.model.study import Study
from baitprey.scores import needs
from baitprey.scores.margins import notes_on_lengths, usable_lengths
from baitprey.scores.methods import method
from baitprey.scores.pairs.engine.purifications import PAIR_FDR, Purifications
from baitprey.scores.pairs.engine.ranking import PairRanking
from baitprey.scores.pairs.engine.request import PairScore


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

    The options are those of `baitprey.pe`.
    """
    purifications = Purifications.of(study)
    score = PairScore("HGSCore", _weights(purifications), threads)
    notes = notes_on_lengths(study, "HGSCore")
    return PairRanking(
        score, study, purifications, top=top, fdr=fdr, seed=seed, executor=executor, notes=notes
    )


def _weights(study: Purifications) -> Floats:
    """√(a cell's NSAF / the smallest), where NSAF is count / length as a share of its run."""
    cells = study.cells
    per_length = cells.value / usable_lengths(study.proteins)[cells.protein]
    nsaf = per_length / np.bincount(cells.run, per_length)[cells.run]
    # Ratios such as 25/4 are common, and rounding error must not decide that 2.5 goes up.
    return np.asarray(np.ceil(np.sqrt(nsaf / nsaf.min(initial=1)) - 0.5 - 1e-9))
