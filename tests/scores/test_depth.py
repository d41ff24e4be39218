import baitprey as bp
import numpy as np
import pytest
from baitprey.scores.measure import run_depths

DEPTHS = np.array([1, 1, 1, 3, 1 / 3, 1 / 3, 1])


def study_of(values, quantity, runs=slice(None), proteins=slice(None)):
    return bp.Study.from_matrix(
        values[runs][:, proteins],
        runs=np.array(list("abcdefg"))[runs].tolist(),
        proteins=np.array([f"P{i}" for i in range(values.shape[1])])[proteins].tolist(),
        baits=np.array(list("XXXXGGG"))[runs].tolist(),
        is_control=(np.arange(7) > 3)[runs].tolist(),
        quantity=quantity,
    )


def counts(level):
    random = np.random.default_rng(0)
    means = DEPTHS[:, None] * random.lognormal(level, 1, 2000)
    means[:4, :50] *= 100
    return random.poisson(means).astype(float)


@pytest.mark.parametrize(("quantity", "level"), [("counts", 0), ("counts", 3), ("intensities", 3)])
def test_depth_is_found_although_partners_dominate_the_totals(quantity, level):
    assert run_depths(study_of(counts(level), quantity)) == pytest.approx(DEPTHS, rel=0.15)


def test_order_and_unit_do_not_matter():
    values, random = counts(2), np.random.default_rng(1)
    depths = run_depths(study_of(values, "intensities"))
    runs, proteins = random.permutation(7), random.permutation(2000)
    assert (run_depths(study_of(values, "intensities", runs, proteins)) == depths[runs]).all()
    assert run_depths(study_of(values * 1e6, "intensities")) == pytest.approx(depths)


def test_an_empty_run_has_a_small_positive_depth():
    values = counts(2)
    values[1] = 0
    assert 0 < run_depths(study_of(values, "counts"))[1] < 0.01


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
def test_the_core_equals_its_twin(quantity):
    study = study_of(counts(0), quantity)
    assert run_depths(study) == pytest.approx(bp.reference.run_depths(study), rel=1e-7)
