"""Every method takes its replicates and its controls from the one place that defines them."""

import warnings

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.model.replicates import Replicates
from baitprey.model.runs import Runs
from support import study_of

QUICK = {"saint": {"burn_in": 20, "iterations": 20}}
BAIT_PREY = [name for name, method in bp.METHODS.items() if method.kind == "bait-prey"]
pytestmark = pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")


def treated(control_conditions=("DMSO", "DMSO", "drug", "drug")):
    """P1 binds A with DMSO only, and the drug makes P2 stick to the beads."""
    counts = [[40, 30, 0, 5], [44, 28, 0, 4], [41, 0, 25, 5], [39, 0, 27, 6]]
    counts += [[1, 0, 1, 5], [2, 0, 0, 5], [0, 0, 1, 5], [0, 0, 0, 4], [0, 0, 26, 5], [0, 0, 24, 6]]
    conditions = [*["DMSO"] * 2, *["drug"] * 2, *["DMSO"] * 2, *control_conditions]
    return study_of(counts, [*"AAAABB", *["CTRL"] * 4], conditions=conditions)


@pytest.mark.parametrize("name", BAIT_PREY)
def test_a_table_has_conditions_if_and_only_if_the_study_has(name):
    table = bp.score(treated(), name, **QUICK.get(name, {}))
    assert list(table)[:3] == ["Bait", "Condition", "Prey"]
    assert table.query("Bait == 'A' and Prey == 'P1'").Condition.tolist() == ["DMSO"]
    plain = bp.simulate(baits=4, proteins=60)
    assert "Condition" not in bp.score(plain, name, **QUICK.get(name, {}))


def test_a_bait_is_compared_with_the_controls_of_its_condition():
    table = bp.saintexpress(treated())
    rows = table.set_index(["Bait", "Condition", "Prey"])
    assert rows.Spec["A", "DMSO", "P1"] == "30|28"
    assert rows.BFDR["A", "DMSO", "P1"] <= 0.01
    assert rows.ctrlCounts["A", "drug", "P2"] == "26|24"
    assert rows.AvgP["A", "drug", "P2"] < 0.1
    assert "controls of their own condition: DMSO, drug." in table.attrs["notes"][-1]


def test_with_one_control_of_its_own_a_bait_is_compared_with_all():
    table = bp.saintexpress(treated(("DMSO", "DMSO", "DMSO", "drug")))
    rows = table.set_index(["Bait", "Condition", "Prey"])
    assert rows.ctrlCounts["A", "drug", "P2"] == "1|0|26|24"
    assert rows.ctrlCounts["A", "DMSO", "P3"] == "5|4|5"
    assert "all controls, having fewer than two of their own: drug." in table.attrs["notes"][-1]


def test_groups_come_first_and_a_control_without_a_label_serves_all():
    is_control = [0, 0, 1, 1, 1, 1, 1]
    groups, conditions = ["x", "y", "x", "x", "x", "y", ""], [*"aaaaba", ""]
    runs = Runs.of("0123456", "AAGGGGG", is_control, groups=groups, conditions=conditions)
    found = [(c.group, c.condition, c.controls.tolist()) for c in Replicates.of(runs).comparisons]
    assert found == [("x", "a", [2, 3, 6]), ("y", "", [5, 6])]


def test_runs_without_a_condition_or_a_group_stand_beside_those_with_one():
    counts = np.arange(1, 13).reshape(6, 2)
    labels = {"conditions": ["", "a", "", "a", "a", ""], "groups": ["", "g", "", "g", "g", ""]}
    table = bp.fold_changes(study_of(counts, ["A", "B", *["CTRL"] * 4], **labels))
    assert list(table) == [
        "Bait",
        "Condition",
        "Prey",
        "PreyGene",
        "FC_A",
        "FC_B",
        "IsBait",
        "Group",
    ]
    assert table.Condition.tolist() == ["", "", "a", "a"]


def test_joined_methods_keep_conditions_apart():
    study = treated()
    joined = bp.score(study, "saintexpress,comppass")
    single = bp.comppass(study)
    pd.testing.assert_frame_equal(
        single[["Bait", "Condition", "Prey"]].merge(joined)[list(single)], single
    )


def test_mist_does_not_hold_a_baits_other_conditions_against_a_partner():
    rows = bp.mist(treated(), use_controls=False).query("Bait == 'A' and Prey == 'P0'")
    study = treated().drop(conditions="drug")
    alone = bp.mist(study, use_controls=False).query("Bait == 'A' and Prey == 'P0'")
    assert rows.Specificity.iloc[0] == pytest.approx(alone.Specificity.iloc[0])


def test_mock_baits_come_from_one_condition_and_real_ones_are_named_with_theirs():
    with warnings.catch_warnings(action="ignore"):
        table = bp.mock_baits(treated(), method="saintexpress")
    assert table.Bait[~table.IsMock].tolist() == ["A (DMSO)", "A (drug)", "B (DMSO)"]
    assert table.Hits[table.IsMock].max() == 0


def test_saints_three_files_keep_conditions_apart(tmp_path):
    treated().write_saint(tmp_path)
    assert bp.read(tmp_path).replicates.names.tolist() == ["A_DMSO", "A_drug", "B_DMSO"]
