import warnings
from dataclasses import replace

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.runtime.errors import BaitpreyWarning
from baitprey.scores import needs
from baitprey.scores.fit import fitted
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import aligned, public_data, shuffled, studies, study_of

NUMBERS = ["Score", "FDR", "Log2FoldChange", "Amount", "Background", "PValue"]
PLANTED = 40
both_quantities = pytest.mark.parametrize("quantity", ["counts", "intensities"])
any_study = st.sampled_from(["counts", "intensities"]).flatmap(studies)


def quietly(study, **options):
    with warnings.catch_warnings(action="ignore", category=BaitpreyWarning):
        return bp.partners(study, **options)


def pull_downs(quantity, tests, controls, *, depth=1.0, fold=8, seed=0):
    """Runs × proteins, in which the first proteins are partners and the controls have `depth`."""
    random = np.random.default_rng(seed)
    means = random.lognormal(1.5, 1.3, 800) * random.lognormal(0, 0.25, (tests + controls, 800))
    means[:tests, :PLANTED] = fold * (means[:tests, :PLANTED] + 2)
    means[tests:] *= depth
    if quantity == "counts":
        return random.poisson(means).astype(float)
    return 1e5 * means * (means > random.lognormal(0, 0.3, means.shape))


def scored(values, quantity, tests):
    baits = ["X"] * tests + ["CTRL"] * (len(values) - tests)
    table = bp.partners(study_of(values, baits, quantity))
    return table.set_index(table.Prey.str[1:].astype(int))


def assert_equals_twin(study):
    ours = quietly(study)
    keys = [key for key in ("Bait", "Condition", "Group", "Prey") if key in ours]
    ours, twin = aligned(ours, bp.reference.partners(study), keys)
    np.testing.assert_allclose(ours[NUMBERS], twin[NUMBERS].astype(float), rtol=1e-5, atol=1e-5)
    assert ours.IsHit.tolist() == twin.IsHit.tolist()


@settings(max_examples=60)
@given(any_study)
def test_any_small_study_gives_the_twins_numbers_in_any_order(study):
    assume(needs.background(study, {}) is None)
    assert_equals_twin(study)
    table = quietly(study, threads=1)
    assert np.isfinite(table[NUMBERS]).all(axis=None)
    assert table.FDR.between(table.PValue, 1).all()
    pd.testing.assert_frame_equal(table, quietly(shuffled(study), threads=3), check_exact=True)


@both_quantities
def test_conditions_groups_and_no_controls_give_the_twins_numbers(quantity):
    values = pull_downs(quantity, 4, 12)
    baits = ["P0", "P0", "P0", "P0", "CTRL", "CTRL", "CTRL", "CTRL"]
    baits += ["P1", "P1", "P2", "P2", "P3", "P3", "Y", "Y"]
    values[8:12, 1:9] *= 30
    design = {"conditions": [*"aabbaabb", *[""] * 8], "groups": [*"g" * 8, *"h" * 8]}
    assert_equals_twin(study_of(values, baits, quantity, **design))


@both_quantities
@pytest.mark.parametrize("depth", [1 / 3, 1, 3])
@pytest.mark.parametrize(("tests", "controls"), [(1, 6), (2, 2), (3, 1), (3, 3), (5, 12)])
def test_clean_runs_give_their_partners_at_the_stated_fdr(quantity, tests, controls, depth):
    values = (pull_downs(quantity, tests, controls, depth=depth, seed=seed) for seed in range(4))
    calls = np.concatenate([scored(v, quantity, tests).query("FDR <= 0.05").index for v in values])
    assert (calls >= PLANTED).mean() <= 0.08
    assert (calls < PLANTED).sum() >= 0.8 * 4 * PLANTED


def noisy_runs(quantity, tests, controls, seed):
    """As real controls are: some proteins scatter widely, and faint ones come and go."""
    random, shape = np.random.default_rng(seed), (tests + controls, 1500)
    spreads = 0.5 / np.sqrt(random.chisquare(5, 1500) / 5)
    means = random.lognormal(0.5, 1.5, 1500) * random.lognormal(0, spreads, shape)
    is_sporadic = random.random(1500) < 1 / (1 + means.mean(axis=0))
    means *= np.where(is_sporadic, random.gamma(0.3, 1 / 0.3, shape), 1)
    folds = np.exp(random.uniform(0, np.log(16), PLANTED))
    means[:tests, :PLANTED] += folds * (means[:, :PLANTED].mean(axis=0) + 2)
    means *= random.lognormal(0, 0.4, (len(means), 1))
    if quantity == "counts":
        return random.poisson(means).astype(float)
    return 1e5 * means * (means > random.lognormal(0, 0.5, shape))


@both_quantities
@pytest.mark.parametrize(
    ("tests", "controls", "found"), [(1, 3, 0), (2, 2, 0.3), (3, 3, 0.55), (4, 4, 0.65)]
)
def test_the_fdr_holds_in_runs_as_noisy_as_real_ones(quantity, tests, controls, found):
    values = (noisy_runs(quantity, tests, controls, seed) for seed in range(12))
    lists = [scored(v, quantity, tests).query("IsHit").index for v in values]
    assert np.mean([(hits >= PLANTED).sum() / max(len(hits), 1) for hits in lists]) <= 0.1
    assert np.mean([(hits < PLANTED).sum() for hits in lists]) >= found * PLANTED


def test_faint_preys_are_no_hits_in_their_hundreds_beside_a_poor_control():
    random = np.random.default_rng(0)
    means = np.r_[np.full(30, 40), np.full(800, 0.5)] * np.repeat([[1], [0.1]], 3, axis=0)
    means[3:, :30] = 40
    assert not scored(random.poisson(means), "counts", 3).IsHit.any()


@both_quantities
def test_a_row_explains_itself(quantity):
    values = pull_downs(quantity, 3, 3)
    table = bp.partners(study_of(values, ["P0"] * 3 + ["CTRL"] * 3, quantity))
    assert len(table) == values[:3].any(axis=0).sum()
    assert table.Score.is_monotonic_decreasing
    np.testing.assert_allclose(2**table.Log2FoldChange, table.Amount / table.Background)
    assert table.query("IsBait")[["Prey", "IsHit"]].to_numpy().tolist() == [["P0", False]]
    assert table.IsHit.equals((table.FDR <= 0.05) & ~table.IsBait)
    assert table.IsHit.sum() >= 0.9 * PLANTED


def test_a_case_worked_by_hand():
    values = np.full((4, 40), 10)
    values[:, 0] = 14, 30, 0, 4
    row = scored(values, "counts", 2).loc[0]
    # Levels are averaged with a pseudocount of 7, and amounts shown with one of 1.
    assert row.Amount == pytest.approx(np.sqrt(21 * 37) - 6, rel=0.01)
    assert row.Background == pytest.approx(np.sqrt(7 * 11) - 6, rel=0.01)


def test_preparations_that_differ_pass_the_plain_test_but_not_the_fdr():
    random = np.random.default_rng(0)
    means = random.lognormal(3, 1, 2000) * random.lognormal(0, 0.3, (2, 2000))
    table = scored(random.poisson(np.repeat(means, 3, axis=0)), "counts", 3)
    assert (table.PValue <= 0.001).sum() > 50
    assert (table.FDR <= 0.05).sum() <= 1


@both_quantities
@pytest.mark.parametrize(
    ("level", "proteins", "planted", "depth"),
    [
        pytest.param(3.5, 90, 60, 1, id="partners outnumber the background"),
        pytest.param(3.5, 90, 60, 1 / 3, id="they outnumber it over shallow controls"),
        pytest.param(5.5, 500, 20, 1 / 10, id="controls have a tenth of the signal"),
    ],
)
def test_enrichment_is_told_from_depth(quantity, level, proteins, planted, depth):
    random = np.random.default_rng(0)
    means = random.lognormal(level, 0.5, proteins) * random.lognormal(0, 0.1, (6, proteins))
    means[:3, :planted] *= 20
    means[3:] *= depth
    hits = scored(random.poisson(means), quantity, 3).query("IsHit").index
    assert set(range(planted)) <= set(hits)
    assert (hits >= planted).mean() <= 0.05


def test_one_wide_cloud_over_shallow_controls_is_mostly_depth():
    random = np.random.default_rng(0)
    means = random.lognormal(12, 1.5, 2000) * random.lognormal(0, 0.15, (6, 2000))
    means[:3] *= random.lognormal(np.log(12), 1, 2000)
    assert scored(means, "intensities", 3).IsHit.mean() < 0.3


@both_quantities
def test_what_unrelated_baits_share_is_of_their_cell_line(quantity):
    random = np.random.default_rng(0)
    means = random.lognormal(2.5, 1, 400) * random.lognormal(0, 0.15, (13, 400))
    means[:10, 100:110] = 20 * (means[:10, 100:110] + 5)
    for bait in range(5):
        means[2 * bait : 2 * bait + 2, [bait, 10 + bait]] = 500
    baits = [f"P{bait}" for bait in range(5) for _ in range(2)] + ["CTRL"] * 3
    study = study_of(random.poisson(means), baits, quantity)
    hits = bp.partners(study).query("IsHit")
    assert sorted(hits.Prey) == [f"P1{bait}" for bait in range(5)]
    assert bp.partners(study.select(baits="P0")).IsHit.sum() == 11
    assert_equals_twin(study)


def test_plexes_are_compared_within_themselves():
    random = np.random.default_rng(0)
    logs = random.normal(15, 1, 600) + random.normal(0, 0.1, (8, 600))
    logs += np.tile(random.normal(0, 1.5, (2, 600)), (4, 1))
    logs[:4, :PLANTED] += 2
    baits = ["X"] * 4 + ["CTRL"] * 4
    study = study_of(np.exp(logs), baits, "intensities", batches="ab" * 4)
    hits = bp.partners(study).query("IsHit").Prey.str[1:].astype(int)
    assert (hits < PLANTED).sum() >= 0.9 * PLANTED
    assert (hits >= PLANTED).sum() <= 2
    assert bp.partners(study_of(np.exp(logs), baits, "intensities")).IsHit.sum() < PLANTED / 2
    assert_equals_twin(study)


def test_intensities_find_the_partners_that_have_few_spectra():
    intensities = pull_downs("intensities", 3, 3, fold=30)
    counts = np.random.default_rng(1).poisson(intensities / 2e7)
    baits = ["X"] * 3 + ["CTRL"] * 3
    alone = study_of(counts, baits)
    both = replace(alone, intensities=study_of(intensities, baits, "intensities").cells)
    hits = bp.partners(both).query("IsHit").Prey.str[1:].astype(int)
    assert (hits < PLANTED).sum() >= 0.9 * PLANTED > bp.partners(alone).IsHit.sum()
    assert (hits >= PLANTED).sum() <= 2
    assert_equals_twin(both)


@both_quantities
@pytest.mark.parametrize(("lost", "has_failed"), [(PLANTED, True), (1, False)])
def test_a_run_has_failed_if_it_lacks_both_the_bait_and_its_partners(quantity, lost, has_failed):
    values = pull_downs(quantity, 3, 3, fold=40)
    values[1, :lost] = 0
    study = study_of(values, ["P0"] * 3 + ["CTRL"] * 3, quantity)
    table = quietly(study)
    assert fitted(study).has_failed.tolist() == [False, has_failed, *[False] * 4]
    assert any("failed in run1" in note for note in table.attrs["notes"]) == has_failed
    assert table.IsHit.sum() >= PLANTED - 1


def test_intensities_that_the_controls_lack_altogether_are_not_used():
    values, baits = pull_downs("counts", 3, 3), ["X"] * 3 + ["CTRL"] * 3
    alone = study_of(values, baits)
    values[3:] = 0
    both = replace(alone, intensities=study_of(1e5 * values, baits, "intensities").cells)
    pd.testing.assert_frame_equal(bp.partners(both), bp.partners(alone))


def test_the_unit_of_intensities_does_not_matter():
    values = pull_downs("intensities", 3, 3)
    table, small = (scored(values * unit, "intensities", 3).sort_index() for unit in (1, 1e-9))
    small[["Amount", "Background"]] *= 1e9
    pd.testing.assert_frame_equal(table, small, rtol=1e-6, atol=1e-7)


@both_quantities
@pytest.mark.parametrize("run", [0, 4])
def test_one_missing_value_does_not_lose_a_strong_partner(quantity, run):
    values = pull_downs(quantity, 3, 3, fold=40)
    values[run, :PLANTED:4] = 0
    assert scored(values, quantity, 3).IsHit[range(PLANTED)].all()


@both_quantities
@pytest.mark.parametrize(("tests", "run", "left"), [(3, 0, 0), (3, 1, 15), (2, 0, 15), (3, 4, 15)])
def test_a_nearly_empty_run_is_named_and_erases_nothing(quantity, tests, run, left):
    values = pull_downs(quantity, tests, 4)
    values[run, : 800 - left] = 0
    with pytest.warns(BaitpreyWarning, match=f"Far fewer proteins were seen in run{run} "):
        hits = scored(values, quantity, tests).query("IsHit").index
    assert (hits >= PLANTED).mean() <= 0.05
    assert (hits < PLANTED).sum() >= 0.9 * PLANTED


def test_a_bait_whose_only_run_is_nearly_empty_is_named():
    values = pull_downs("counts", 1, 4)
    values[0, 15:] = 0
    with pytest.warns(BaitpreyWarning, match=r"run0 \(15\).*partners may be missing"):
        scored(values, "counts", 1)


def test_carry_over_into_one_control_does_not_lose_a_partner():
    random = np.random.default_rng(0)
    values = random.lognormal(3, 2, 1000) * random.lognormal(0, 0.4, (6, 1000))
    values[:, 0] = 1000, 1500, 1200, 200, 0, 0
    assert scored(values, "intensities", 3).IsHit[0]


def test_single_runs_are_not_fooled_by_a_sporadic_background():
    fooled = []
    for random in map(np.random.default_rng, range(8)):
        means = random.lognormal(-1.5, 1, 1500) * random.gamma(0.07, 14, (60, 1500))
        values = random.poisson(means)
        table = bp.partners(study_of(values, [f"B{i}" for i in range(40)] + ["CTRL"] * 20))
        fooled.append(table.query("FDR <= 0.05").Bait.nunique())
    assert np.mean(fooled) <= 3
    assert_equals_twin(study_of(values[35:], [f"B{i}" for i in range(5)] + ["CTRL"] * 20))


def test_one_dirty_control_does_not_empty_the_list_of_a_single_run():
    values = pull_downs("counts", 1, 3)
    values[1, 400:408] += 300
    assert (scored(values, "counts", 1).query("IsHit").index < PLANTED).sum() >= PLANTED / 2


def test_an_empty_bait_lends_no_replicates_to_the_others():
    assert_equals_twin(study_of([[3, 5], [0, 0], [7, 90]], list("ABC"), "intensities"))


def test_without_controls_the_baits_of_one_complex_are_not_each_others_background():
    baits = [f"P{i}" for i in (0, 1, 2, 100, 101, 102) for _ in range(2)]
    table = bp.partners(study_of(pull_downs("counts", 6, 6), baits))
    hits = table[table.IsHit].groupby("Bait").size()
    assert hits.index.tolist() == ["P0", "P1", "P2"]
    assert hits.min() >= 0.9 * PLANTED
    assert "with the other baits" in " ".join(table.attrs["notes"])


def test_a_prey_that_pulls_the_bait_down_in_turn_ranks_higher():
    values = np.full((6, 50), 5)
    values[:2, :3] = values[2:4, :2] = values[2:4, 3] = 50
    table = bp.partners(study_of(values, ["P0", "P0", "P1", "P1", "CTRL", "CTRL"]))
    unnamed = bp.partners(study_of(values, ["P0", "P0", "Y", "Y", "CTRL", "CTRL"]))
    named, unnamed = (t.query("Bait == 'P0'").set_index("Prey") for t in (table, unnamed))
    gain = named.Score - unnamed.Score
    assert gain["P1"] > 2
    assert gain["P2"] == 0


@pytest.mark.parametrize("design", [{}, {"conditions": ["a", "b"]}])
def test_one_bait_without_controls_is_refused(design):
    with pytest.raises(bp.BaitpreyError, match=r"X has neither\. Add control runs"):
        bp.partners(study_of([[1, 2], [3, 4]], ["X", "X"], **design))


def test_fus_comes_down_with_its_tag():
    path = public_data("formats/spectronaut_fus/20230301_FUS-Nhalo_d28_Report_Protein.csv")
    table = bp.partners(bp.read(path, bp.draft_design(path, control_baits="ctrl")))
    assert set(table.query("IsHit or IsBait").PreyGene) == {"HALO", "FUS"}
    assert {"ELAVL4", "ELAVL2"} <= set(
        table.query("PValue <= 0.001 and Log2FoldChange > 0").PreyGene
    )


def test_a_clean_pull_down_gives_its_known_partners_from_counts_alone():
    folder = public_data("truth/both/egfr")
    options = {"quantity": "counts", "skip_unlisted": True}
    study = bp.read(folder / "proteinGroups.txt.gz", folder / "design.tsv", **options)
    hits = quietly(study).query("IsHit")
    pairs = set(zip(hits.Bait, hits.PreyGene, strict=True))
    assert {("GRB2", "EGFR"), ("PIK3R2", "PIK3CA")} <= pairs
