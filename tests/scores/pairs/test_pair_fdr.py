"""The false discovery rate of pairs, and the shuffled studies behind it."""

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.runtime.progress import Job
from baitprey.scores.pairs.engine import fdr
from baitprey.scores.pairs.engine.purifications import Purifications
from baitprey.scores.pairs.engine.specificity import Specificity
from hypothesis import given, settings
from support import (
    public_data,
    shuffled,
    studies,
    study_of,
    with_batch,
    with_travelling_background,
    with_values,
)

PAIR_METHODS = [name for name, method in bp.METHODS.items() if method.kind == "pairs"]
JOB = Job("Test")


def specificity(study):
    return Specificity.of(study, Purifications.of(study), None)


def dense(known, values):
    matrix = np.zeros(known.shape)
    np.add.at(matrix, (known.cells.run, known.cells.protein), values)
    return matrix


def calls(pairs):
    """For each pair at 5%, whether it was planted."""
    called = pairs[pairs.FDR <= 0.05]
    a, b = called.GeneA.astype(str), called.GeneB.astype(str)
    return a.str.startswith("CX") & (a.str[:-1] == b.str[:-1])


@given(study=studies())
def test_a_shuffle_keeps_the_margins_and_the_baits(study):
    known = specificity(study)
    before, after = dense(known, 1), dense(fdr.shuffled(known, 0, 0, JOB), 1)
    assert after.max() <= 1
    for axis in (0, 1):
        assert (after.sum(axis=axis) == before.sum(axis=axis)).all()
    own = np.arange(len(before)), known.bait_of_run
    assert (after[own] == before[own]).all()


def test_a_shuffle_moves_the_cells():
    known = specificity(bp.simulate())
    before, after = dense(known, 1), dense(fdr.shuffled(known, 0, 0, JOB), 1)
    rare = before.sum(axis=0) < 8
    assert after[:, rare][before[:, rare] > 0].mean() < 0.2


def test_candidates_and_correlations_are_those_of_the_formulas():
    known = specificity(bp.simulate(baits=8, proteins=200))
    a, b, of_hits = fdr.candidates(known, JOB)
    amounts = dense(known, known.cells.value)
    roots = np.sqrt(amounts / amounts.sum(axis=0).clip(1e-9)) * dense(known, known.is_enriched)
    assert np.array_equal([a, b], np.nonzero(np.triu(roots.T @ roots >= fdr.LEAST_OVERLAP, 1)))
    rates = np.where(roots > 0, dense(known, known.hit_fdr), np.inf)
    np.testing.assert_allclose(of_hits, np.maximum(rates[:, a], rates[:, b]).min(axis=0), rtol=1e-6)
    levels = pd.DataFrame(np.cbrt(amounts + 4) - np.cbrt(4))
    runs = levels.sum() ** 2 / (levels**2).sum()
    weights = np.sqrt(runs / (runs + 3)).to_numpy()
    expected = levels.corr().to_numpy()[a, b] * weights[a] * weights[b]
    np.testing.assert_allclose(known.correlations(a, b, JOB), expected, atol=1e-6)


@pytest.mark.parametrize("name", PAIR_METHODS)
def test_background_that_travels_together_is_not_called(name):
    is_true = calls(getattr(bp, name)(with_travelling_background(bp.simulate(9), 9), fdr=True))
    assert len(is_true) > 250
    assert is_true.mean() >= 0.95


def test_a_batch_of_background_that_covers_whole_baits_is_not_called():
    studies = (with_batch(bp.simulate(seed), seed) for seed in range(10))
    is_true = pd.concat(calls(bp.coenrichment(study, fdr=True)) for study in studies)
    assert len(is_true) > 1000
    assert is_true.mean() >= 0.9


@pytest.mark.parametrize(
    "options", [{"quantity": "intensities"}, {"controls": 0}, {"replicates": 1}], ids=str
)
def test_the_rate_holds_in_other_designs(options):
    studies = (bp.simulate(seed, **options) for seed in range(3))
    is_true = calls(pd.concat(bp.coenrichment(study, top=5000, fdr=True) for study in studies))
    assert len(is_true) > (200 if "replicates" in options else 300)
    assert is_true.mean() >= 0.95


def test_a_prey_must_be_clear_of_the_controls():
    def is_enriched(in_control):
        counts = np.full((48, 40), 10.0)
        counts[:, 0] = [9, 9, 9, 9, *[0] * 41, *[in_control] * 3]
        known = specificity(study_of(counts, [f"B{i}" for i in range(40)] + ["CTRL"] * 8))
        return known.is_enriched[known.cells.value == 9]

    assert is_enriched(3).tolist() == [True] * 4
    assert is_enriched(4.5).tolist() == [False] * 4


def test_a_bait_with_many_slight_hits_makes_few_pairs_of_them():
    rng = np.random.default_rng(0)
    means = np.full((24, 2000), 10.0)
    means[:2, 100:400] *= 3
    means[np.arange(16), np.arange(16) // 2] = 200
    study = study_of(rng.poisson(means), [f"P{run // 2}" for run in range(16)] + ["CTRL"] * 8)
    slight = bp.partners(study).query("IsHit and Bait == 'P0' and FDR > 0.002").Prey
    ids, known = Purifications.of(study).ids, specificity(study)
    rates = fdr.FalseDiscoveryRates(known, 0, None)
    preys = np.flatnonzero(np.isin(ids, slight) & known.is_specific)
    assert len(preys) >= 10
    assert (rates.of(np.full_like(preys, ids.index("P0")), preys) <= 0.05).all()
    assert (rates.of(preys[:-1], preys[1:]) > 0.05).all()


def test_presence_alone_is_judged_by_chance_alone():
    study = bp.simulate(controls=0, proteins=400)
    pairs = bp.pe(with_values(study, 1.0 * (study.to_dense() > 0)), p=1, fdr=True)
    assert "only presence and absence" in pairs.attrs["notes"][-1]
    assert len(calls(pairs)) > 100
    assert calls(pairs).mean() >= 0.95


def test_nothing_is_called_where_nothing_shows_the_background():
    pairs = bp.coenrichment(study_of([[9, 5, 1], [8, 7, 2]], ["P0", "P0"]), fdr=True)
    assert (pairs.FDR == 1).all()
    assert "controls or a second bait" in pairs.attrs["notes"][-1]


@settings(max_examples=25)
@given(study=studies())
def test_any_study_gets_rates_and_complexes(study):
    assert bp.coenrichment(study, fdr=True).FDR.between(0, 1).all()
    assert bp.complexes(study, trials=2).Confidence.between(0, 1).all()


def test_the_rate_depends_on_neither_top_nor_order():
    study = bp.simulate(baits=6, proteins=150)
    whole = bp.coenrichment(study, fdr=True)
    head = bp.coenrichment(shuffled(study), fdr=True, top=50, threads=1)
    pd.testing.assert_frame_equal(head, whole.head(50), check_exact=True)


def test_lines_of_gfp_give_few_pairs():
    folder = public_data("truth/nulls/apms_spc")
    design = pd.read_csv(folder / "design.tsv", sep="\t").groupby("line").head(3)
    matrix = pd.read_csv(folder / "matrix.tsv.gz", sep="\t", index_col="protein")[design.run]
    design = design.rename(columns={"line": "bait"}).assign(type="T")
    study = bp.Study.from_matrix(matrix.fillna(0), design, quantity="counts")
    rates = fdr.FalseDiscoveryRates(specificity(study), 0, None)
    assert (rates.of(*fdr.candidates(specificity(study), JOB)[:2]) <= 0.05).sum() <= 250
    assert not len(bp.complexes(study, trials=0))
