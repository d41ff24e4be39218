from dataclasses import replace

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.model.arrays import as_names
from baitprey.model.runs import Runs
from support import public_data, shuffled

STUDY = bp.simulate(baits=4, proteins=300)


def hits_by_bait(scores, threshold):
    return ((threshold >= scores.BFDR) & ~scores.IsBait).groupby(scores.Bait).sum()


def test_a_mock_bait_has_the_hits_of_the_relabelled_study():
    table = bp.mock_baits(STUDY, score="BFDR", threshold=0.2, replicates=1, top_controls=4)
    mocks, runs = table[table.IsMock], STUDY.runs
    assert mocks.Hits.sum() > 0
    for names, hits in zip(mocks.Runs, mocks.Hits, strict=True):
        acting = np.isin(runs.names, names.split("|"))
        design = Runs.of(runs.names, np.where(acting, "X", runs.baits), runs.is_control & ~acting)
        scores = bp.saintexpress(replace(STUDY, runs=design), top_controls=4)
        assert hits == hits_by_bait(scores, 0.2)["X"]
    real = table[~table.IsMock].set_index("Bait").Hits
    assert real.to_dict() == hits_by_bait(bp.saintexpress(STUDY, top_controls=4), 0.2).to_dict()


def test_mock_baits_are_distinct_sets_the_size_of_a_real_bait():
    table = bp.mock_baits(STUDY)
    sets = [frozenset(runs.split("|")) for runs in table.Runs[table.IsMock]]
    assert len(set(sets)) == len(sets) == 8
    assert {len(runs) for runs in sets} == {3}
    assert not sets[0] & sets[1]
    assert all(run.startswith("CTRL") for runs in sets for run in runs)


def test_baits_without_replicates_get_mock_baits_without():
    study = STUDY.select_runs(
        ~np.isin(STUDY.runs.names, [f"CX1{b}_{n}" for b in "AB" for n in "23"])
    )
    table = bp.mock_baits(study, mocks=4)
    assert (table.Runs[table.IsMock].str.count("CTRL")).tolist() == [1, 1, 3, 3]


def test_only_the_seed_changes_the_draw():
    table = bp.mock_baits(STUDY, mocks=3)
    pd.testing.assert_frame_equal(table, bp.mock_baits(shuffled(STUDY), mocks=3))
    assert table.Runs.tolist() != bp.mock_baits(STUDY, mocks=3, seed=1).Runs.tolist()


def test_a_mock_bait_stays_in_its_group():
    groups = as_names("ab"[run % 2] for run in range(len(STUDY.runs)))
    study = replace(STUDY, runs=replace(STUDY.runs, groups=groups))
    table = bp.mock_baits(study)
    group_of = dict(zip(study.runs.names, groups, strict=True))
    assert all(len({group_of[run] for run in runs.split("|")}) == 1 for runs in table.Runs)
    hits = bp.partners(study).groupby(["Bait", "Group"]).IsHit.sum()
    assert table.Hits[~table.IsMock].tolist() == hits.tolist()
    assert hits.any()


def test_two_controls_give_two_mock_baits():
    table = bp.mock_baits(bp.simulate(baits=2, controls=2, proteins=60))
    assert sorted(table.Runs[table.IsMock]) == ["CTRL_1", "CTRL_2"]


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        (bp.simulate(baits=2, controls=1), {}, "has 1 in all"),
        (bp.simulate(baits=2, controls=0), {}, "has 0 in all"),
        (STUDY, {"replicates": 8}, "remain a control"),
        (STUDY, {"method": "pe"}, "scores pairs"),
        (STUDY, {"trials": 3}, "trials is no option"),
        (STUDY, {"threshold": 5}, "between 0 and 1"),
        (pd.DataFrame(), {}, "takes a Study"),
    ],
)
def test_refusals(study, options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.mock_baits(study, **options)


def test_tip49_controls_give_hits_but_far_fewer_than_its_baits():
    table = bp.mock_baits(
        bp.read(public_data("studies/tip49")), replicates=2, method="saintexpress"
    )
    mock, real = table.Hits[table.IsMock], table.Hits[~table.IsMock]
    assert 1 < mock.mean() < real.mean() / 4
    assert 45 < real.mean() < 55
