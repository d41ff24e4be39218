import baitprey as bp
import pandas as pd
import pytest
from baitprey.scores.results import load
from support import study_of

STUDY = bp.simulate(baits=6, proteins=120)


def assert_holds(joined, single, keys, renamed=()):
    single = single.rename(columns=dict(renamed))
    rows = single[keys].astype(str).merge(joined.astype(dict.fromkeys(keys, str)), how="left")
    for column in single:
        assert rows[column].tolist() == single[column].tolist(), column


def test_one_method_gives_its_own_table():
    pd.testing.assert_frame_equal(bp.score(STUDY, "MiST, mist"), bp.mist(STUDY))


def test_bait_prey_scores_stand_side_by_side_in_the_order_of_the_first():
    table = bp.score(STUDY, "saintexpress,comppass,mist", quantile=0.9, top_controls=3)
    first = bp.saintexpress(STUDY, top_controls=3)
    pd.testing.assert_frame_equal(table[first.columns], first)
    assert_holds(table, bp.comppass(STUDY, quantile=0.9), ["Bait", "Prey"])
    assert_holds(table, bp.mist(STUDY), ["Bait", "Prey"])
    assert [field.name for field in load(table).schema.all("score")] == [
        "SaintScore",
        "NWD",
        "MiST",
    ]
    assert len(table.attrs["notes"]) == len(first.attrs["notes"]) + 2


@pytest.mark.filterwarnings("ignore:.*Convergence")
def test_shared_column_names_get_the_name_of_their_method():
    table = bp.score(STUDY, ["saint", "saintexpress"], burn_in=10, iterations=10)
    assert {"AvgP_saint", "AvgP_saintexpress", "FDR", "BFDR", "IsBait"} <= set(table)
    assert [field.name for field in load(table).schema.all("score")] == ["SaintScore", "AvgP_saint"]


def test_pair_scores_are_joined_with_gaps_where_a_method_has_no_row():
    table = bp.score(STUDY, "pe,hart", top=200, seed=3)
    for name in ("pe", "hart"):
        single = bp.score(STUDY, name, top=200, seed=3)
        assert_holds(table, single, ["ProteinA", "ProteinB"], {"Score": f"Score_{name}"})
        assert table[f"Score_{name}"].count() == 200
    assert 200 < len(table) < 400
    assert table.Score_pe[:200].is_monotonic_decreasing


@pytest.mark.parametrize("methods", ["comppass,fold_changes", "fold_changes,comppass"])
def test_a_method_without_groups_serves_each_group(methods):
    counts = [[9, 1], [8, 0], [1, 5], [1, 1], [4, 1]]
    study = study_of(counts, ["A", "A", "B", "CTRL", "CTRL"], groups=list("xyxxy"))
    table = bp.score(study, methods)
    assert len(table) == 5
    assert_holds(table, bp.fold_changes(study), ["Bait", "Prey", "Group"])
    expected = table[["Bait", "Prey"]].merge(bp.comppass(study), how="left")
    assert table.WD.tolist() == expected.WD.tolist()


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        ("mist,pe", {}, r"baits with preys \(mist\).*two proteins \(pe\)"),
        (
            "mist,comppass",
            {"chains": 1},
            "chains is no option of mist, comppass. It belongs to saint",
        ),
        ("comppass", {"quantil": 1}, "Choose from: quantile"),
        ("mist,mystery", {}, "No method is called 'mystery'"),
        (" , ", {}, "No method was named"),
    ],
)
def test_refusals_name_the_cause(methods, options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.score(STUDY, methods, **options)


def test_by_default_partners_decides_and_saintexpress_stands_beside_it():
    with pytest.warns(bp.BaitpreyWarning) as said:
        table = bp.score(STUDY, top_controls=3)
    assert "columns depend on top_controls; the hits are those of partners" in str(said[0].message)
    ours = bp.partners(STUDY)
    pd.testing.assert_frame_equal(table[ours.columns], ours)
    assert_holds(table, bp.saintexpress(STUDY, top_controls=3), ["Bait", "Prey"])
    assert load(table).schema.deciding.name == "IsHit"
    assert bp.to_networkx(STUDY).number_of_edges() == ours.IsHit.sum()


def test_the_default_does_without_saintexpress_where_that_does_not_fit():
    study = STUDY.drop(baits="CTRL")
    pd.testing.assert_frame_equal(bp.score(study), bp.partners(study))
    with pytest.raises(bp.BaitpreyError, match="SAINTexpress needs control runs"):
        bp.score(study, top_controls=3)


def test_classic_gives_the_published_table_alone():
    assert bp.score(STUDY, classic=True).equals(bp.saintexpress(STUDY, classic=True))
