import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from peers import by_pair, matrix_study, peer_table
from support import shuffled, studies, study_of

OUR_NAMES = {"AvePSM": "AvePSM", "Z": "Z", "Entropy": "Entropy", "WD": "NWD", "WD_raw": "WD"}


def experiments(name):
    """Each experiment is a bait, whose protein is the one that the program calls its bait."""
    rows = peer_table(f"comppass/{name}_input", dtype={"Experiment.ID": str, "Replicate": str})
    runs = ["Experiment.ID", "Replicate", "Bait"]
    counts = rows.groupby([*runs, "Prey"])["Spectral.Count"].max().unstack(fill_value=0)
    experiment, replicate, bait = (counts.index.get_level_values(level) for level in runs)
    return matrix_study(counts.set_axis(experiment + "_" + replicate), experiment, genes=bait)


def assert_matches(ours, name):
    theirs = peer_table(f"comppass/{name}", dtype={"Experiment.ID": str})
    ours, theirs = by_pair(ours, theirs.assign(Bait=theirs["Experiment.ID"]))
    for column in OUR_NAMES.keys() & set(theirs):
        assert np.allclose(ours[OUR_NAMES[column]], theirs[column], rtol=1e-9, atol=1e-9), column
    assert np.array_equal(ours.NWD >= 1, theirs.WD >= 1 - 1e-12)


@pytest.mark.parametrize("name", ["bioplex27", "tip49"])
def test_equals_cromppass(name):
    assert_matches(bp.comppass(experiments(name)), f"{name}_expected")


def test_equals_cromppass_with_an_external_background():
    study = experiments("bioplex27")
    query = np.isin(study.runs.baits, ["14444", "14445", "14446"])
    ours = bp.comppass(study.select_runs(query), background=study.select_runs(~query))
    assert_matches(ours, "bioplex27_expected_external")

    one = bp.comppass(
        study.select_runs(study.runs.baits == "14444"), background=study.select_runs(~query)
    )
    pd.testing.assert_frame_equal(one, ours[ours.Bait == "14444"])


def test_s_and_d_equal_the_krogan_script_where_all_replicates_saw_the_prey():
    study, theirs = experiments("tip49"), peer_table("comppass/tip49_expected_krogan")
    ours, theirs = by_pair(bp.comppass(study), theirs)
    always = np.isclose(ours.AvePSM, theirs.Abundance)
    assert always.sum() == 3867
    assert np.allclose(ours[["S", "D"]][always], theirs[["S", "D"]][always], rtol=1e-9, atol=0)


def test_a_prey_with_one_mean_count_everywhere_scores_zero_despite_rounding():
    counts = np.tile([[1, 1], [0, 1], [0, 1]], (7, 1)) * np.c_[np.ones(21), np.arange(1, 22)]
    study = study_of(counts, np.repeat(list("ABCDEFG"), 3))
    assert (bp.comppass(study).query("Prey == 'P0'")[["Z", "WD", "NWD"]] == 0).all(axis=None)
    floored = bp.comppass(study, floor_weight=True)
    assert np.allclose(floored.WD, floored.D)


def test_nwd_is_missing_where_the_threshold_is_zero():
    with pytest.warns(bp.BaitpreyWarning, match="NWD is missing"):
        assert bp.comppass(study_of([[2], [2]], ["A", "B"])).NWD.isna().all()


def test_hundreds_of_replicates_leave_nwd_finite():
    counts = np.vstack([np.tile([4, 1, 0], (600, 1)), np.tile([0, 0, 1], (9, 1))])
    table = bp.comppass(study_of(counts, ["A"] * 600 + list("BCDEFGHIJ")), quantile=1)
    assert table.NWD[:2].tolist() == pytest.approx([1, 0.5])


@pytest.mark.filterwarnings("ignore:NWD is missing")
@given(studies())
def test_neither_controls_nor_the_order_of_the_input_matter(study):
    assume(not bp.METHODS["comppass"].unmet_need(study))
    table = bp.comppass(study)
    others = shuffled(study.select_runs(~study.runs.is_control))
    pd.testing.assert_frame_equal(table, bp.comppass(others), check_exact=True)
    assert np.isfinite(table[["Z", "S", "D", "WD"]]).all(axis=None)
    assert (table.Entropy >= 0).all()


def test_refuses_a_background_that_does_not_fit():
    study = bp.simulate()
    with pytest.raises(bp.BaitpreyError, match="share no protein id"):
        bp.comppass(study, background=study_of([[1], [2]], ["A", "B"]))
    with pytest.raises(bp.BaitpreyError, match=r"background.*only one"):
        bp.comppass(study, background=bp.simulate(baits=1))


def test_equals_a_calculation_by_hand():
    """P0 has the means 6, 0 and 3, so m = s = 3; P1 has 2, 2 and 8, so m = 4 and s = √12."""
    study = study_of([[4, 4], [8, 0], [0, 2], [3, 8]], list("AABC"))
    rows = bp.comppass(study, quantile=1).set_index(["Bait", "Prey"])
    entropy = -sum(q * np.log2(q) for q in (4.5 / 13, 8.5 / 13))
    wd = (6 * 1.5**2) ** 0.5
    expected = {"AvePSM": 6, "Z": 1, "S": 3, "D": wd, "WD": wd, "NWD": 1, "Entropy": entropy}
    assert rows.loc["A", "P0"][list(expected)].tolist() == pytest.approx(list(expected.values()))
    other = (2 * 12**0.5 / 4) ** 0.5
    assert rows.loc["A", "P1"][["Z", "D", "WD", "NWD"]].tolist() == pytest.approx(
        [-2 / 12**0.5, 2**0.5, other, other / wd]
    )
