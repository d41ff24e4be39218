"""SAINTexpress against `baitprey.reference`, and what must hold for any study."""

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.reference.field import _weights
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import aligned, shuffled, studies, study_of

KEYS = "Bait", "Prey"
SCORES = ["AvgP", "MaxP", "TopoAvgP", "TopoMaxP", "SaintScore"]
pytestmark = pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
limits = st.sampled_from([1, 2, 100])


@st.composite
def with_prior(draw, quantity, least_controls=1):
    study = draw(studies(quantity, least_controls, most_proteins=14))
    group = st.lists(st.sampled_from(list(study.proteins.ids)), min_size=1, max_size=5)
    return study, draw(st.lists(group, max_size=4))


def as_prior(groups):
    return {f"group{i}": members for i, members in enumerate(groups)} or None


def assert_agrees(study, groups, **options):
    ours = bp.saintexpress(study, prior=as_prior(groups), **options)
    ours = ours.rename(columns={"OddsScore": "logOddsScore"})
    ours, theirs = aligned(ours, bp.reference.saintexpress(study, prior=groups, **options), KEYS)
    for column in [*SCORES, "logOddsScore"]:
        np.testing.assert_allclose(ours[column], theirs[column], atol=1e-6, err_msg=column)
    return ours


@pytest.mark.parametrize("classic", [False, True])
@given(case=with_prior("counts"), top_controls=limits, best_replicates=limits)
def test_counts_equal_the_reference(classic, case, top_controls, best_replicates):
    options = {"top_controls": top_controls, "best_replicates": best_replicates}
    ours = assert_agrees(*case, classic=classic, **options)
    mean = ours.AvgP.to_numpy()
    better = mean > mean[:, None] if classic else mean >= mean[:, None]
    expected = better @ (1 - mean) / np.maximum(better.sum(axis=1), 1)
    np.testing.assert_allclose(ours.BFDR, expected, atol=1e-12)


@pytest.mark.parametrize("classic", [False, True])
@given(case=with_prior("intensities", least_controls=3), top_controls=st.sampled_from([3, 100]))
def test_intensities_equal_the_reference(classic, case, top_controls):
    study = case[0]
    top_controls = 100 if classic else top_controls
    present = np.minimum((study.to_dense()[study.runs.is_control] > 0).sum(axis=0), top_controls)
    complete = min(top_controls, study.runs.is_control.sum())
    assume(present.max() > 1 and ((present > 0) & (present < complete)).any())
    assert_agrees(*case, classic=classic, top_controls=top_controls)


def test_the_weight_of_support_reaches_its_bound_where_every_pair_is_on():
    on, support = np.ones(2), np.array([2.0, 0.0])
    assert _weights(on, support) == pytest.approx((15, 10))


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
@pytest.mark.parametrize(("classic", "fold"), [(True, 5), (False, 5), (False, 2.5)])
def test_a_whole_study_equals_the_reference(quantity, classic, fold):
    study = bp.simulate(baits=6, replicates=2, proteins=120, quantity=quantity)
    rng = np.random.default_rng(0)
    ids = study.proteins.ids
    groups = [ids[:8], ids[6:17], *(rng.choice(ids, 9) for _ in range(15))]
    ours = assert_agrees(study, groups, classic=classic, fold=fold)
    assert (ours.TopoAvgP != ours.AvgP).any()


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
@settings(max_examples=40)
@given(data=st.data(), threads=st.integers(1, 4))
def test_order_and_threads_change_no_score(quantity, data, threads):
    study, groups = data.draw(with_prior(quantity))
    try:
        expected = bp.saintexpress(study, prior=as_prior(groups), threads=1)
    except bp.BaitpreyError as error:
        assume("how much intensities vary" not in str(error))
        raise
    assert np.isfinite(expected.select_dtypes("number").to_numpy(float)).all()
    actual = bp.saintexpress(shuffled(study), prior=as_prior(groups), threads=threads)
    # These two list the runs in the design's order.
    lists = expected.columns[[3, 7]]
    pd.testing.assert_frame_equal(
        actual.drop(columns=lists), expected.drop(columns=lists), check_exact=True
    )


@pytest.mark.parametrize("classic", [False, True])
@pytest.mark.parametrize(
    ("counts", "baits", "rows"),
    [
        ([[5, 9], [1, 0]], ["B", "CTRL"], 2),
        ([[5], [7], [0], [1]], ["B", "B", "CTRL", "CTRL"], 1),
        ([[5, 9], [0, 0], [0, 0], [1, 0]], ["B", "B", "CTRL", "CTRL"], 2),
        ([[0, 0], [3, 1]], ["B", "CTRL"], 0),
    ],
    ids=["one run and one control", "one prey", "empty runs", "only controls have values"],
)
def test_degenerate_studies(classic, counts, baits, rows):
    table = bp.saintexpress(study_of(counts, baits), classic=classic)
    assert len(table) == rows
    assert np.isfinite(table.select_dtypes("number").to_numpy(float)).all()


def planted(table):
    return table.PreyGene.str[:-1] == table.Bait.str[:-1]


@pytest.mark.parametrize(("controls", "top_controls"), [(1, 100), (6, 1)])
def test_intensities_with_one_control_take_their_spread_from_replicates(controls, top_controls):
    study = bp.simulate(controls=controls, quantity="intensities")
    table = bp.saintexpress(study, top_controls=top_controls).query("not IsBait")
    assert table.AvgP[planted(table)].median() > 0.9
    assert table.AvgP[~planted(table)].median() < 0.1


def test_intensities_without_any_repeat_are_refused():
    with pytest.raises(bp.BaitpreyError, match="Add a second control"):
        bp.saintexpress(study_of([[5e6, 9e5], [1e5, 2e6]], ["B", "CTRL"], "intensities"))


def test_intensities_are_shown_as_measured():
    values = [[8e6, 1.5e5, 3e5], [6e6, 0, 2e5], [1e6, 1e5, 0], [4e6, 2e5, 1e5]]
    table = bp.saintexpress(study_of(values, ["B", "B", "CTRL", "CTRL"], "intensities"))
    rows = table.set_index("Prey")
    assert rows.Intensity.to_dict() == {
        "P0": "8000000|6000000",
        "P1": "150000|.",
        "P2": "300000|200000",
    }
    assert rows.FoldChange["P0"] == pytest.approx(7e6 / 2e6)
    assert rows.IntensitySum["P1"] == 1.5e5


def test_the_bait_is_marked_and_shown_but_no_hit():
    study = study_of([[90, 20], [80, 25], [0, 1]], ["p0_HeLa", "p0_HeLa", "CTRL"])
    own = bp.saintexpress(study).set_index("Prey").loc["P0"]
    assert (own.IsBait, own.Spec, own.SpecSum, own.SaintScore) == (True, "90|80", 170, 0)
    assert bp.saintexpress(study, classic=True).AvgP[0] > 0.9


def test_groups_are_fitted_apart_and_share_the_fdr():
    study = bp.simulate(baits=4, controls=6, proteins=200)
    groups = ["x"] * 6 + ["y"] * 6 + ["x", "x", "y", "y", "", ""]
    grouped = study_of(study.to_dense(), study.runs.baits, groups=groups)
    table = bp.saintexpress(grouped)
    for group in "xy":
        members = np.isin(groups, [group, ""])
        alone = bp.saintexpress(study_of(study.to_dense()[members], study.runs.baits[members]))
        ours, alone = aligned(table[table.Group == group], alone, KEYS)
        np.testing.assert_allclose(ours.AvgP, alone.AvgP, atol=1e-9)
    assert table.BFDR.max() == pytest.approx(1 - table.AvgP.mean())


def test_a_group_without_controls_is_named():
    study = study_of([[3], [4], [1]], ["A", "B", "CTRL"], groups=["x", "y", "x"])
    with pytest.raises(bp.BaitpreyError, match="group 'y' has no control"):
        bp.saintexpress(study)


def test_several_priors_are_fitted_apart():
    study = bp.simulate(baits=6, proteins=200)
    true = bp.planted_complexes(study)
    other = bp.Groups.of({"sticky": study.proteins.ids[60:100]}, "other")
    both = bp.saintexpress(study, prior=[true, other])
    for prior in (true, other):
        ours, alone = aligned(both, bp.saintexpress(study, prior=prior), KEYS)
        assert ours[f"TopoAvgP_{prior.name}"].equals(alone.TopoAvgP)
        assert ours[f"boosted_by_{prior.name}"].equals(alone.boosted_by)
    best = both[["AvgP", "TopoAvgP_planted", "TopoAvgP_other"]].max(axis=1)
    assert both.SaintScore.equals(best)


def test_boosted_by_names_the_confident_neighbours():
    study = study_of([[30, 20, 2, 9], [0, 0, 1, 9]], ["B", "CTRL"])
    table = bp.saintexpress(study, prior={"complex": ["P0", "P1", "P3"]})
    assert table.set_index("Prey").boosted_by.to_dict() == {
        "P0": "P1|",
        "P1": "P0|",
        "P2": "",
        "P3": "P0|P1|",
    }


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        (bp.simulate(baits=2, controls=0), {}, r"needs control runs.*fit it: .*mist"),
        (bp.simulate(baits=2), {"top_controls": 0}, r"top_controls \(L\) must be at least 1"),
        (bp.simulate(baits=2), {"fold": 1}, "fold must be above 1"),
        (bp.simulate(baits=2), {"fold": 3, "classic": True}, "fixed fold"),
        ("inter.dat", {}, "takes a Study"),
    ],
)
def test_what_cannot_be_scored_is_explained(study, options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.saintexpress(study, **options)
