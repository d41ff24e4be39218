"""The pair scores against the tables that their authors published."""

from functools import partial

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from support import public_data


@pytest.fixture(scope="module")
def gavin():
    return bp.read(public_data("gavin/gavin_raw.txt"))


def by_pair(a, b, scores):
    a, b = (np.char.upper(np.asarray(side, dtype=str)) for side in (a, b))
    index = pd.MultiIndex.from_arrays([np.where(a < b, a, b), np.where(a < b, b, a)])
    return pd.Series(np.asarray(scores), index)[a != b]


def beside(table, published):
    frame = pd.read_csv(public_data(published), sep=r"\s+", header=None)
    theirs = by_pair(frame[0], frame[1], frame[2])
    return by_pair(table.ProteinA, table.ProteinB, table.Score).reindex(theirs.index), theirs


def test_pe_of_collins(gavin):
    ours, theirs = beside(bp.pe(gavin, p=1, r=0.62), "gavin/pe_gavin.txt.gz")
    # The table has 22 more pairs, all of a protein that the purifications do not name.
    assert all("YFL007W" in pair for pair in ours.index[ours.isna()])
    assert ours.notna().sum() == 68_416
    assert abs(ours - theirs).max() <= 1e-4


def test_sai_of_gavin(gavin):
    ours, theirs = beside(bp.sai(gavin, p=1), "gavin/socios.txt.gz")
    assert len(theirs) == 76_436
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4)


def test_hart_who_kept_the_best_of_three_screens(gavin):
    ours, theirs = beside(bp.hart(gavin, p=1), "gavin/hart_scores.txt.gz")
    excess = (theirs - ours[ours > 0].reindex(theirs.index)).dropna()
    assert len(excess) == 77_632
    assert round((abs(excess) <= 0.01).mean(), 2) >= 0.77
    assert round((excess >= -0.01).mean(), 2) >= 0.99


def test_hgscore_of_hyperspec():
    table = bp.hgscore(bp.read(public_data("studies/tip49")))
    ours, theirs = beside(table, "peers/hgscore/tip49.tsv.gz")
    assert len(theirs) == (table.Score > np.log(100)).sum() == 19_004
    # It prints five significant digits.
    np.testing.assert_allclose(ours, theirs, rtol=5e-5)


@pytest.mark.parametrize("name", ["hart", "pe", "sai"])
@pytest.mark.parametrize("folder", ["tip49", "dub"])
def test_sampling_finds_more_known_pairs_than_the_binary_score(folder, name):
    study = bp.read(public_data(f"studies/{folder}"))
    rankings = {p: getattr(bp, name)(study, p=p, top=10_000) for p in (1, 0.3)}
    gold = public_data("gold/corum_core_human.tsv")
    known = {
        p: bp.evaluate(ranking, gold, top=2500).Known.iloc[0] for p, ranking in rankings.items()
    }
    assert known[0.3] > 1.1 * known[1]


@pytest.mark.parametrize("name", ["hart", "sai"])
def test_single_precision_holds_on_a_real_study(vector_level, name):
    study, score = bp.read(public_data("studies/tip49")), getattr(bp, name)
    floor = partial(np.maximum, 0)
    exact = bp.ensemble(study, partial(score, p=1), trials=2, transform=floor)
    both = score(study, trials=2).merge(exact, on=["ProteinA", "ProteinB"])
    np.testing.assert_allclose(both.Score_x, both.Score_y, rtol=2e-5, atol=2e-5)
