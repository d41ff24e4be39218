"""Contrasts of a bait that has no controls."""

from dataclasses import replace

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from support import aligned, shuffled, study_of

QUANTITIES = ["counts", "intensities"]
PLANTED = {f"P{i}" for i in range(1, 9)}


def means(seed, conditions="BBAACC", fold=4):
    """The bait P0 and 40 partners, of which 8 change in A.

    The background scatters in blocks, and some of its faint proteins jump.
    """
    rng, runs = np.random.default_rng(seed), len(conditions)
    levels, blocks = rng.lognormal(1.5, 1.2, 1000), rng.normal(size=(runs, 1))
    scatter = rng.normal(0, 0.4, (runs, 1000)) + rng.normal(0, 0.5, 1000) * blocks
    jumps = (rng.random((runs, 1000)) < 0.3) & (rng.random(1000) < 0.1) & (levels < 4)
    values = levels * np.exp(scatter) * 4**jumps
    yields = rng.lognormal(0, 0.2, (runs, 1)) * rng.lognormal(0, 0.15, (runs, 41))
    values[:, :41] = np.append(400, rng.uniform(40, 200, 40)) * yields
    values[np.array(list(conditions)) == "A", 1:9] *= [fold, 1 / fold] * 4
    return values


def study(values, quantity, conditions="BBAACC", bait="P0", **design):
    counts = quantity == "counts"
    values = np.random.default_rng(0).poisson(values) if counts else 1e5 * values * (values > 1)
    return study_of(values, [bait] * len(values), quantity, conditions=conditions, **design)


def calls(study):
    return set(bp.contrast(study, "A", "B").query("IsChanged").Prey)


def assert_found(studies):
    lists = list(map(calls, studies))
    assert np.mean([len(found & PLANTED) / len(PLANTED) for found in lists]) >= 0.7
    assert np.mean([len(found - PLANTED) / max(len(found), 1) for found in lists]) <= 0.1


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize("conditions", ["BBAACC", "BBBAAA"])
def test_partners_that_change_are_told_from_background_that_jumps(quantity, conditions):
    assert_found(study(means(seed, conditions), quantity, conditions) for seed in range(20))


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize("conditions", ["BBAACC", "BBBAAA"])
def test_background_that_jumps_is_seldom_called(quantity, conditions):
    lists = [calls(study(means(seed, conditions, 1), quantity, conditions)) for seed in range(60)]
    assert sum(map(bool, lists)) <= 6


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize("proteins", [1, 41], ids=["a shorter bait", "less bait"])
def test_less_of_the_bait_changes_no_partner(quantity, proteins):
    values = means(0, fold=1)
    values[2:4, :proteins] /= 3
    assert not calls(study(values, quantity))


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_a_third_variant_may_differ_in_its_own_way(quantity):
    third = np.ones((6, 1000))
    third[4:, 5:15] /= 8
    assert_found(study(means(seed) * third, quantity) for seed in range(20))


def test_both_quantities_have_a_say():
    def both(values):
        # P1 was counted, but never quantified.
        intensities = study(values * (np.arange(1000) != 1), "intensities").cells
        return replace(study(values, "counts"), intensities=intensities)

    studies = [both(means(seed)) for seed in range(20)]
    assert_found(studies)
    assert sum("P1" in calls(study) for study in studies) >= 14


def test_a_batch_is_no_profile():
    values = means(0, "BBBBAAAA")
    values[::2] *= np.random.default_rng(1).lognormal(0, 1, 1000)
    found = calls(study(values, "intensities", "BBBBAAAA", batches="xy" * 4))
    assert len(found ^ PLANTED) <= 1


def test_broad_changes_of_faint_proteins_stand():
    rng = np.random.default_rng(0)
    values = np.sort(rng.lognormal(4, 1, 2000))[::-1] * rng.lognormal(0, 0.1, (6, 2000))
    values[3:, 1500:1600] *= 1.8
    found = calls(study(values, "intensities", "BBBAAA"))
    assert len(found & {f"P{i}" for i in range(1500, 1600)}) >= 95
    assert len(found) <= 105


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize("side", ["A", "B"])
def test_partners_that_one_side_lacks_are_found(quantity, side):
    kept = np.ones((6, 1000))
    kept[np.array(list("BBAACC")) == side, 1:9] = 0
    assert_found(study(means(seed, fold=1) * kept, quantity) for seed in range(20))


@pytest.mark.parametrize(("protein", "fold"), [(1, 0), (1, 1 / 4), (1500, 8)])
def test_a_lone_change_is_found_where_nothing_jumps(protein, fold):
    rng = np.random.default_rng(0)
    values = np.sort(rng.lognormal(4, 1, 2000))[::-1] * rng.lognormal(0, 0.15, (6, 2000))
    values[2:4, protein] *= fold
    assert calls(study(values, "intensities")) == {f"P{protein}"}


def test_a_small_table_shows_its_changes():
    values = np.append(2000, np.linspace(500, 50, 11)) * np.random.default_rng(0).lognormal(
        0, 0.1, (6, 12)
    )
    values[3:, 1:4] *= [4, 1 / 4, 1 / 4]
    assert calls(study(values, "intensities", "BBBAAA")) == {"P1", "P2", "P3"}


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_no_order_and_no_name_matters(quantity):
    ours = study(means(0), quantity)
    table = bp.contrast(ours, "A", "B")
    pd.testing.assert_frame_equal(bp.contrast(shuffled(ours), "A", "B"), table)
    values = ours.to_dense()[::-1]
    renamed = study_of(values, ["P0"] * 6, quantity, conditions="XXYYZZ")
    table, other = aligned(table, bp.contrast(renamed, "Y", "Z"), ["Prey"])
    np.testing.assert_allclose(table.FDR, other.FDR, rtol=1e-6, atol=1e-9)


def test_the_methods_name_the_mixture_only_where_it_was_used():
    for bait, is_used in ("P0", True), ("mix", False):
        notes = bp.contrast(study(means(0), "counts", bait=bait), "A", "B").attrs["notes"]
        assert any("follow the bait from run to run" in note for note in notes) == is_used
