import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from support import shuffled, studies, study_of

TESTS = [[10, 90], [0, 200]]
CONTROLS = [[2, 98], [0, 200], [1, 99], [12, 388]]


def folds_of_first_prey(study, **options):
    return bp.fold_changes(study, **options).query("Prey == 'P0'")[["FC_A", "FC_B"]].to_numpy()


def test_equals_a_calculation_by_hand():
    study = study_of(TESTS + CONTROLS, ["A"] * 2 + ["CTRL"] * 4)
    assert np.allclose(folds_of_first_prey(study), [[2.75, 0.84**0.5]], rtol=1e-12)
    assert folds_of_first_prey(study, pseudocount=3)[0, 0] == pytest.approx(0.065 / 0.03)


def test_further_controls_count_for_fc_b_alone():
    study = study_of(TESTS + CONTROLS[:1], ["A", "A", "CTRL"])
    more = shuffled(study_of([[0, 150, 50], [1, 0, 99], [12, 88, 300]], ["GFP"] * 3))
    assert np.allclose(folds_of_first_prey(study, more_controls=more), [[2, 0.84**0.5]])


def test_each_group_has_its_own_controls():
    counts = [[9, 91], [9, 91], [9, 91], [0, 100]]
    study = study_of(counts, ["A", "B", "CTRL", "CTRL"], groups=["x", "y", "x", "y"])
    assert np.allclose(folds_of_first_prey(study), [[1, 1], [10, 10]])


@given(studies(least_controls=1))
def test_fc_b_is_the_stricter_and_the_order_of_the_input_does_not_matter(study):
    assume(study.to_dense().any(axis=1).all())
    table = bp.fold_changes(study)
    pd.testing.assert_frame_equal(table, bp.fold_changes(shuffled(study)), check_exact=True)
    assert ((table.FC_B > 0) & (table.FC_B <= table.FC_A)).all()
    if study.runs.is_control.sum() <= 3:
        single = table[table.Bait.map(pd.Series(study.runs.baits).value_counts()) == 1]
        assert np.allclose(single.FC_A, single.FC_B, rtol=1e-12)


def test_refuses_an_empty_run():
    with pytest.raises(bp.BaitpreyError, match="no protein was seen in run2"):
        bp.fold_changes(study_of([[1], [1], [0]], ["A", "CTRL", "CTRL"]))
