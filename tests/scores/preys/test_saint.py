import functools
from types import SimpleNamespace

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey import _core
from baitprey.runtime.progress import Job
from baitprey.scores.preys.saint import observations
from baitprey.scores.spokes import Spokes, bayesian_fdr
from hypothesis import given
from peers import by_pair, peer_table
from scipy.stats import poisson
from support import public_data, shuffled, studies, study_of

SHORT = {"burn_in": 100, "iterations": 200}
AS_THE_REFERENCE = {"burn_in": 500, "iterations": 2000, "chains": 1, "normalize": True}
pytestmark = pytest.mark.filterwarnings("ignore:.*Convergence")


@functools.cache
def tip49():
    return bp.read(public_data("studies/tip49"))


def assert_agrees(ours, name, least_r, most_difference, most_crossings):
    ours, theirs = (table.AvgP for table in by_pair(ours, peer_table(f"saint2/{name}")))
    assert ours.corr(theirs) >= least_r
    assert (ours - theirs).abs().mean() <= most_difference
    assert ((ours >= 0.8) != (theirs >= 0.8)).sum() <= most_crossings


def test_agrees_with_the_mean_of_six_runs_of_the_original(vector_level):
    assert_agrees(bp.saint(tip49(), **AS_THE_REFERENCE), "avgp_mean_of_six", 0.995, 0.012, 45)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("seed1", {}),
        ("low1_fold0_norm0_seed1", {"low_mode": True, "min_fold": False, "normalize": False}),
        ("3controls_seed1", {"top_controls": 3}),
    ],
)
def test_agrees_with_the_original_under_each_option(name, options):
    ours = bp.saint(tip49(), **AS_THE_REFERENCE | options)
    assert_agrees(ours, f"unique_interactions_{name}", 0.985, 0.025, 100)


@pytest.mark.parametrize(("suffix", "top_controls"), [("", 100), ("_3controls", 3)])
def test_prepares_the_observations_of_the_original(suffix, top_controls):
    theirs = peer_table(f"saint2/prepared_interactions{suffix}", header=None, dtype={0: str})
    data = observations(Spokes.of(tip49()), top_controls, normalize=False)
    preys, tests = tip49().proteins.ids[data.proteins], data.tests
    is_test = theirs[0].isin(data.run_names)
    ours = zip(data.run_names[tests.run], preys[tests.protein], tests.value, strict=True)
    assert sorted(ours) == sorted(theirs.loc[is_test, [0, 2, 3]].itertuples(index=False))
    controls = theirs[~is_test].pivot(index=2, columns=0, values=3).loc[preys]
    assert np.array_equal(np.sort(controls), np.sort(data.control_counts[data.proteins]))


def test_has_the_columns_and_lists_of_the_original():
    theirs = peer_table("saint2/unique_interactions_3controls_seed1", dtype={"Spec": str})
    ours, theirs = by_pair(bp.saint(tip49(), top_controls=3, **SHORT), theirs)
    assert list(ours) == [*theirs, "AvgP_SE", "IsBait"]
    for column in ("IP", "Spec", "SpecSum", "NumRep", "ctrlCounts"):
        assert ours[column].tolist() == theirs[column].tolist()
    faint = ours.Spec.str.fullmatch(r"[01](\|[01])*")
    assert faint.sum() == 1316
    assert (ours.AvgP[faint] == 0).all()
    fdr = bayesian_fdr(theirs.AvgP.to_numpy())
    assert (fdr - theirs.FDR)[theirs.AvgP > 0].abs().max() <= 0.003


def test_without_controls_the_background_effects_are_the_originals():
    study = tip49().select_runs(~tip49().runs.is_control)
    data = observations(Spokes.of(study), 100, normalize=True)
    model = {"low_mode": False, "min_fold": True, "max_frequency": 0.2, "rare_frequency": 0.1}
    settings = SimpleNamespace(**model, **AS_THE_REFERENCE, seed=0)
    ours = np.mean([half[2] for half in _core.saint(data, settings, Job("SAINT"))], axis=0)
    theirs = peer_table("saint2/nocontrol_prey_effects", index_col="Prey")
    theirs = theirs.loc[study.proteins.ids[data.proteins]]
    assert np.corrcoef(ours, theirs.mu_seed1)[0, 1] >= 0.99
    assert np.corrcoef(ours, theirs.mu_seed2)[0, 1] >= 0.99


def precision_and_recall(table):
    table = table[~table.IsBait]
    true, hit = table.PreyGene.str[:-1] == table.Bait.str[:-1], table.AvgP >= 0.8
    return true[hit].mean(), hit[true].mean()


def test_finds_planted_complexes():
    table = bp.saint(bp.simulate(), **SHORT)
    precision, recall = precision_and_recall(table)
    assert precision > 0.9
    # The model itself misses two kinds of partner, so that the original finds 0.57 here: one weak
    # replicate of three holds AvgP at 2/3, and a bait's own counts set its true mean as a prey.
    assert recall > 0.5
    is_steady = table.Spec.map(lambda counts: min(map(int, counts.split("|"))) >= 4)
    assert precision_and_recall(table[is_steady & ~table.PreyGene.isin(table.Bait)])[1] > 0.95
    assert (table.AvgP[table.IsBait] > 0.99).all()
    assert "Convergence" in table.attrs["notes"][-1]


def test_the_probabilities_are_the_exact_posterior_where_the_means_are_plain():
    """Hundreds of preys share two means, which leaves the sampler little to be unsure of."""
    rng = np.random.default_rng(0)
    is_true = rng.random((12, 300)) < 0.25
    counts = rng.poisson(np.vstack([np.where(is_true, 15, 2), np.full((12, 300), 2)]))
    study = study_of(counts, [f"B{n}" for n in range(12)] + ["CTRL"] * 12, lengths=[500] * 300)
    table = bp.saint(study, **SHORT)
    odds = poisson.pmf(table.SpecSum, 15) / poisson.pmf(table.SpecSum, 2) / 3
    assert (table.AvgP - odds / (1 + odds)).abs().mean() < 0.02


def test_without_controls_it_says_so_and_finds_planted_complexes():
    with pytest.warns(bp.BaitpreyWarning, match="experimental"):
        table = bp.saint(bp.simulate(controls=0), **SHORT)
    assert any("experimental" in note for note in table.attrs["notes"])
    assert "ctrlCounts" not in table
    precision, recall = precision_and_recall(table)
    assert precision > 0.9
    assert recall > 0.4
    best = table[~table.IsBait].nlargest(120, "AvgP")
    assert (best.PreyGene.str[:-1] == best.Bait.str[:-1]).sum() >= 100


def test_without_controls_it_refuses_few_baits():
    with pytest.raises(bp.BaitpreyError, match=r"many unrelated baits.*above 0\.25"):
        bp.saint(bp.simulate(baits=4, controls=0))


@pytest.mark.filterwarnings("ignore:.*experimental")
@pytest.mark.parametrize("controls", [0, 5])
def test_only_the_seed_changes_the_result(controls):
    study = bp.simulate(baits=12, proteins=200, controls=controls)
    options = {"chains": 3, "top_controls": 3, "normalize": True, **SHORT}
    table = bp.saint(study, threads=1, **options)
    again = bp.saint(shuffled(study), threads=3, **options)
    pd.testing.assert_frame_equal(table, again, check_exact=True)
    assert not table.equals(bp.saint(study, seed=1, **options))


def test_the_standard_error_foretells_the_difference_between_seeds():
    study = bp.simulate(baits=8, proteins=300)
    first, second = (bp.saint(study, seed=s, burn_in=300, iterations=1000) for s in (1, 2))
    first, second = by_pair(first, second)
    expected = np.hypot(first.AvgP_SE, second.AvgP_SE).mean()
    assert 0.4 < (first.AvgP - second.AvgP).abs().mean() / expected < 2


@pytest.mark.filterwarnings("ignore:.*experimental")
@given(studies())
def test_any_study_gets_probabilities(study):
    if len(set(study.runs.baits)) == 1:
        return
    table = bp.saint(study, burn_in=10, iterations=10, max_frequency=1, rare_frequency=0.5)
    assert len(table) == len(Spokes.of(study))
    scores = table[["Prob", "AvgP", "MaxP", "FDR", "AvgP_SE"]]
    assert ((scores >= 0) & (scores <= 1)).all(axis=None)
    assert (table.AvgP <= table.MaxP + 1e-12).all()


def test_counts_far_above_the_cap_are_still_judged_against_the_controls():
    counts = [[2e9, 3, 60000], [1e9, 0, 70000], [0, 2, 65000], [0, 3, 68000]]
    table = bp.saint(study_of(counts, ["A", "A", "CTRL", "CTRL"]), **SHORT).set_index("Prey")
    assert table.AvgP["P0"] > 0.99
    assert table.AvgP["P1"] < 0.2
    assert table.AvgP["P2"] < 0.2


def test_each_group_has_its_own_controls():
    counts = [[30, 30], [30, 30], [30, 0], [0, 30]]
    study = study_of(counts, ["A", "B", "CTRL", "CTRL"], groups=["x", "y", "x", "y"])
    table = bp.saint(study, **SHORT)
    assert table.query("AvgP > 0.5")[["Group", "Prey"]].to_numpy().tolist() == [
        ["x", "P1"],
        ["y", "P0"],
    ]
    assert np.array_equal(table.FDR, bayesian_fdr(table.AvgP.to_numpy()))


def test_empty_test_runs_give_an_empty_table():
    assert bp.saint(study_of([[0, 0], [1, 2]], ["A", "CTRL"]), **SHORT).empty


@pytest.mark.parametrize(
    "options",
    [
        {"iterations": 1},
        {"chains": 0},
        {"seed": -1},
        {"max_frequency": 0},
        {"rare_frequency": None},
    ],
)
def test_refuses_bad_options(options):
    with pytest.raises(bp.BaitpreyError, match=next(iter(options))):
        bp.saint(bp.simulate(), **options)
