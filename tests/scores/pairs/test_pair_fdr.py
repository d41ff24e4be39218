"""The false discovery rate of pair scores, and the shuffled studies behind it."""

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.scores.pairs.engine.fdr import shuffled as null_study
from baitprey.scores.pairs.engine.purifications import Purifications
from hypothesis import given
from support import shuffled, studies

PAIR_METHODS = [name for name, method in bp.METHODS.items() if method.kind == "pairs"]


def dense(study):
    matrix = np.zeros((len(study.runs), len(study.proteins)))
    np.add.at(matrix, (study.cells.run, study.cells.protein), study.cells.value)
    return matrix


@given(study=studies())
def test_a_shuffle_keeps_the_margins_and_the_baits(study):
    study = Purifications.of(study)
    before, after = dense(study), dense(null_study(study, 0, 0))
    for axis in (0, 1):
        assert (np.count_nonzero(after, axis=axis) == np.count_nonzero(before, axis=axis)).all()
    np.testing.assert_allclose(after.sum(axis=0), before.sum(axis=0))
    own = np.arange(len(before)), study.bait_of_run
    assert (after[own] == before[own]).all()


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
def test_a_shuffle_moves_the_cells_and_keeps_the_run_totals(quantity):
    study = Purifications.of(bp.simulate(quantity=quantity))
    before, after = dense(study), dense(null_study(study, 0, 0))
    np.testing.assert_allclose(after.sum(axis=1), before.sum(axis=1), rtol=2e-3)
    rare = np.count_nonzero(before, axis=0) < 8
    assert (after[:, rare][before[:, rare] > 0] > 0).mean() < 0.2


@pytest.mark.parametrize("name", PAIR_METHODS)
def test_the_stated_rate_is_not_below_the_true_one(name):
    pairs = getattr(bp, name)(bp.simulate(seed=7, proteins=400), fdr=True)
    assert pairs.FDR.is_monotonic_increasing
    assert pairs.FDR.between(0, 1).all()
    called = pairs[pairs.FDR <= 0.05]
    a, b = called.GeneA.astype(str), called.GeneB.astype(str)
    is_true = a.str.startswith("CX") & (a.str[:-1] == b.str[:-1])
    assert len(called) > 100
    assert 1 - is_true.mean() <= 0.05


def test_the_rate_depends_on_neither_top_nor_order():
    study = bp.simulate(baits=6, proteins=150)
    whole = bp.coenrichment(study, fdr=True)
    head = bp.coenrichment(shuffled(study), fdr=True, top=50, threads=1)
    pd.testing.assert_frame_equal(head, whole.head(50), check_exact=True)
