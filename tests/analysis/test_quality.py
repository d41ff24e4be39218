import baitprey as bp
import numpy as np
import pytest
from baitprey.analysis.checks.quality import Quality
from baitprey.analysis.checks.swaps import find_swaps
from hypothesis import given
from pictures import relabelled, swapped
from support import public_data, shuffled, studies, study_of

REAL = ["tip49", "hippo", "bioid", "dub", "bioplex27", "mafg_int"]


def suspects(study, mutual=True):
    quality = Quality.of(study)
    names = quality.study.runs.names
    swaps = [swap for swap in find_swaps(quality) if swap.mutual == mutual]
    return [{names[swap.run], names[swap.other]} if mutual else names[swap.run] for swap in swaps]


def test_measures_of_runs():
    matrix = np.array([[9, 3, 0, 1], [0, 4, 1, 2], [2, 0, 0, 0], [0, 1, 1, 0]])
    quality = Quality.of(study_of(matrix, ["P0", "P0", "stranger", "CTRL"]))
    assert quality.proteins.tolist() == [3, 3, 1, 2]
    assert quality.total.tolist() == [13, 7, 2, 2]
    np.testing.assert_equal(quality.bait_value, [9, 0, np.nan, np.nan])
    pearson = np.corrcoef(np.log1p(matrix[:2]))[0, 1]
    np.testing.assert_allclose(quality.agreement, [pearson, pearson, np.nan, np.nan])
    assert quality.samples.texts().tolist() == ["P0", "P0", "stranger", "Controls"]


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
def test_measures_ignore_the_order_of_the_input(quantity):
    @given(studies(quantity))
    def check(study):
        one, other = Quality.of(study), Quality.of(shuffled(study))
        runs = np.arange(len(study.runs))
        np.testing.assert_equal(one.agreement, other.agreement)
        np.testing.assert_equal(one.similarity(runs, runs), other.similarity(runs, runs))
        assert ((one.similarity(runs, runs) >= 0) & (one.similarity(runs, runs) < 1 + 1e-9)).all()
        assert find_swaps(one) == find_swaps(other)

    check()


@pytest.mark.parametrize("name", REAL)
def test_no_swap_in_a_published_study(name):
    assert suspects(bp.read(public_data(f"studies/{name}"))) == []


def test_no_alarm_in_simulated_studies():
    for seed in range(24):
        study = bp.simulate(seed, baits=1 + seed, replicates=1 + seed % 3, controls=seed % 5)
        assert find_swaps(Quality.of(study)) == []


@pytest.mark.parametrize(
    ("name", "a", "b"),
    [
        ("tip49", "ARP8_1", "MRGBP_2"),
        ("tip49", "ARP5", "FLJ20643"),
        ("bioplex27", "14444_A", "14447_B"),
        ("mafg_int", "MA7010_mt-MAFG_dmso_3", "MA6978_nls_dmso_1"),
    ],
)
def test_a_swap_is_found_by_its_baits(name, a, b):
    assert suspects(swapped(bp.read(public_data(f"studies/{name}")), a, b)) == [{a, b}]


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("hippo", ["MOB1A_1", "SLMAP_2", "MOB1A_2", "SLMAP_1"]),
        ("dub", ["USP7__0", "BRCC3__0", "USP7__1", "BRCC3__1"]),
    ],
)
def test_a_swap_is_found_where_the_baits_rows_were_removed(name, runs):
    [found] = suspects(swapped(bp.read(public_data(f"studies/{name}")), *runs[:2]))
    # Between duplicates, swapping the other two runs would look the same.
    assert found in ({*runs[:2]}, {*runs[2:]})


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
@pytest.mark.parametrize(
    ("shape", "a", "b"),
    [
        ({}, "CX1A_2", "CX5B_3"),
        ({"replicates": 1}, "CX1A_1", "CX5B_1"),
        ({"baits": 1, "controls": 3}, "CX1A_1", "CTRL_2"),
    ],
)
def test_a_simulated_swap_is_found(quantity, shape, a, b):
    assert suspects(swapped(bp.simulate(quantity=quantity, **shape), a, b)) == [{a, b}]


def test_a_swap_is_found_among_hundreds_of_replicates():
    study = swapped(bp.simulate(baits=3, replicates=250, proteins=100), "CX1A_102", "CX2A_7")
    assert suspects(study) == [{"CX1A_102", "CX2A_7"}]


def test_one_wrong_label_names_one_run():
    study = relabelled(bp.simulate(), CX1A_2="CX5B_1")
    assert (suspects(study), suspects(study, mutual=False)) == ([], ["CX1A_2"])
