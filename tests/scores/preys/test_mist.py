import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from peers import by_pair, matrix_study, peer_table
from support import shuffled, studies, study_of

FEATURES = ["Abundance", "Reproducibility", "Specificity"]
pytestmark = pytest.mark.filterwarnings("ignore:MiST cannot reach")


def peer_study(name, controls=()):
    rows = peer_table(f"mist/{name}_matrix", index_col=0)
    baits, excluded, counts = rows.iloc[0, 3:], rows.iloc[1, 3:], rows.iloc[2:, 3:].T
    study = matrix_study(counts, baits, controls=controls, lengths=rows.iloc[2:, 1])
    return study, dict(zip(baits, excluded, strict=True))


def detected(ours, theirs):
    """The Sali program also lists the pairs that were never seen."""
    return ours.merge(theirs, on=["Bait", "Prey"], how="left")


@pytest.mark.parametrize("name", ["vif", "tip49"])
def test_equals_the_krogan_program(name):
    study, exclusions = peer_study(name)
    theirs = peer_table(f"mist/{name}_expected_krogan")
    ours, theirs = by_pair(bp.mist(study, exclusions=exclusions), theirs)
    assert np.allclose(ours[[*FEATURES, "MiST"]], theirs[[*FEATURES, "MIST"]], rtol=0, atol=1e-9)


def test_standardized_specificity_equals_the_krogan_program():
    study, exclusions = peer_study("tip49")
    text = ",".join(f"{bait}={others}" for bait, others in exclusions.items())
    theirs = peer_table("mist/tip49_expected_krogan")
    ours, theirs = by_pair(bp.mist(study, exclusions=text, standardize_specificity=True), theirs)
    assert np.allclose(ours.Specificity, theirs.Specificity18, rtol=0, atol=1e-9)
    assert np.allclose(ours.MiST, theirs.MIST18, rtol=0, atol=1e-9)
    assert np.allclose(ours.FcVsBg, theirs.FcVsBg.astype(float), rtol=1e-9, atol=0)


@pytest.mark.parametrize("column", ["fixed", "fixed_filtered"])
def test_equals_the_sali_program(column):
    study, exclusions = peer_study("tip49")
    options = {"trust_single_runs": True, "filter_singletons": column == "fixed_filtered"}
    both = detected(
        bp.mist(study, exclusions=exclusions, **options), peer_table("mist/tip49_expected_sali")
    )
    assert np.allclose(both.MiST, both[column], rtol=0, atol=1e-5)


def test_pca_equals_the_sali_program_turned_the_right_way_up():
    ours = bp.mist(peer_study("vif")[0], weights="pca")
    both = detected(ours, peer_table("mist/vif_expected_sali_pca"))
    assert np.allclose(1 - both.MiST, both["MiST score"], rtol=0, atol=1e-5)
    assert "0.35282 × reproducibility" in ours.attrs["notes"][-1]

    study, exclusions = peer_study("tip49")
    with pytest.warns(bp.BaitpreyWarning, match="negative weight"):
        ours = bp.mist(study, exclusions=exclusions, weights="pca", trust_single_runs=True)
    both = detected(ours, peer_table("mist/tip49_expected_sali"))
    assert np.allclose(1 - both.MiST, both.pca, rtol=0, atol=1e-5)


def test_named_controls_are_further_baits_without_rows():
    ours = bp.mist(peer_study("vif", controls=["GFP", "vector"])[0])
    theirs = peer_table("mist/vif_expected_krogan").query("Bait == 'VIF_group'")
    ours, theirs = by_pair(ours, theirs)
    assert np.allclose(ours.MiST, theirs.MIST, rtol=0, atol=1e-9)


def test_controls_with_a_name_each_are_one_bait():
    counts = pd.DataFrame([[3, 1], [3, 1], [1, 3], [1, 3]], list("abcd"), ["x", "y"])
    study = matrix_study(counts, ["A", "A", "c1", "c2"], controls=["c1", "c2"])
    assert bp.mist(study).Specificity.tolist() == [0.75, 0.25]
    with pytest.raises(bp.BaitpreyError, match="here there are none"):
        bp.mist(study, use_controls=False)


def test_missing_lengths_are_filled_in_and_reported():
    counts, baits = [[5, 1, 2], [4, 0, 2], [1, 7, 0], [0, 6, 1]], list("AABB")
    for given_, taken in [(None, [9, 9, 9]), ([100, np.nan, 300], [100, 200, 300])]:
        table = bp.mist(study_of(counts, baits, lengths=given_))
        pd.testing.assert_frame_equal(table, bp.mist(study_of(counts, baits, lengths=taken)))
        assert "length" in table.attrs["notes"][0]


def test_warns_of_baits_without_replicates():
    with pytest.warns(bp.BaitpreyWarning, match="cannot reach its usual cut of 0.75 for B:"):
        bp.mist(study_of([[1, 2], [1, 2], [2, 1]], list("AAB")))


@given(studies("intensities"))
def test_features_are_shares_whatever_the_order_or_the_depth_of_runs(study):
    assume(len(set(study.runs.baits)) > 1 and study.to_dense().any(axis=1).all())
    table = bp.mist(study)
    assert ((table[FEATURES] >= 0) & (table[FEATURES] <= 1)).all(axis=None)
    assert np.allclose(table.groupby("Bait").Abundance.sum(), 1)
    deeper = study.to_dense() * 2.0 ** np.arange(len(study.runs))[:, None]
    other = study_of(deeper, study.runs.baits, "intensities", study.proteins.lengths)
    pd.testing.assert_frame_equal(table, bp.mist(shuffled(other)), check_exact=True)


def test_takes_exclusions_from_a_file(tmp_path):
    (tmp_path / "related.txt").write_text("CX1A\tCX1B|CX2A\nCX1B\tCX1A\nCX1B\tCX2B\n")
    exclusions = {"CX1A": ["CX1B", "CX2A"], "CX1B": ["CX1A", "CX2B"]}
    table = bp.mist(bp.simulate(), exclusions=tmp_path / "related.txt")
    assert table.equals(bp.mist(bp.simulate(), exclusions=exclusions))


def test_takes_weights_as_text_or_numbers():
    for weights in ("0, 0, 1", (0, 0, 1)):
        table = bp.mist(bp.simulate(), weights=weights)
        assert table.MiST.equals(table.Specificity)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "1,2"}, "three numbers"),
        ({"weights": "best"}, "three numbers"),
        ({"exclusions": {"CX1A": ["nobody"]}}, "name 'nobody'"),
        ({"exclusions": "CX1A=CX1B+CX2A"}, r"Join the baits"),
        ({"exclusions": ["CX1A"]}, "must map"),
    ],
)
def test_refuses_bad_options(options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.mist(bp.simulate(), **options)


def test_refuses_an_empty_run():
    with pytest.raises(bp.BaitpreyError, match="no protein was seen in run1"):
        bp.mist(study_of([[1], [0], [2]], list("AAB")))


def test_equals_a_calculation_by_hand():
    """By length, P0 has the shares 1/2 and 1/4 with A, and 1/4 and 0 with B."""
    study = study_of([[1, 2], [1, 6], [2, 12], [0, 5]], list("AABB"), lengths=[100, 200])
    row = bp.mist(study).set_index(["Bait", "Prey"]).loc["A", "P0"]
    reproducibility = -(2 / 3 * np.log2(2 / 3) + 1 / 3 * np.log2(1 / 3))
    assert row[[*FEATURES, "FcVsBg"]].tolist() == pytest.approx([3 / 8, reproducibility, 3 / 4, 3])
    expected = 0.30853 * reproducibility + 0.00596 * 3 / 8 + 0.68551 * 3 / 4
    assert row.MiST == pytest.approx(expected, abs=1e-12)
