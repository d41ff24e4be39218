"""The pair engine against `baitprey.reference`, and what must hold for any study."""

from dataclasses import replace

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.scores.pairs.engine import residuals
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom
from support import aligned, shuffled, studies, study_of, with_travelling_background

SAMPLED = ["hart", "pe", "sai"]
PAIR_METHODS = [name for name, method in bp.METHODS.items() if method.kind == "pairs"]
SINGLE_PRECISION = {"rtol": 2e-5, "atol": 2e-5}


def assert_agrees(name, study, tolerance, columns=("Score",), **options):
    extra = {"standard_error": True} if "StandardError" in columns else {}
    ours = getattr(bp, name)(study, **options, **extra)
    ours, theirs = aligned(ours, getattr(bp.reference, name)(study, **options))
    for column in columns:
        np.testing.assert_allclose(ours[column], theirs[column], **tolerance)


@pytest.mark.parametrize("name", SAMPLED)
@given(study=studies())
def test_the_binary_score_equals_the_reference(name, study):
    assert_agrees(name, study, {"rtol": 1e-10, "atol": 1e-10}, p=1)


@given(study=studies())
def test_hgscore_equals_the_reference(study):
    if not study.runs.is_control[study.cells.run].all():
        assert_agrees("hgscore", study, {"rtol": 1e-9, "atol": 1e-9})


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
@settings(max_examples=20)
@given(data=st.data())
def test_coenrichment_equals_the_reference(vector_level, monkeypatch, quantity, data):
    monkeypatch.setattr(residuals, "DENSE_FROM", data.draw(st.sampled_from([0, 2])))
    study = data.draw(studies(quantity, most_runs=12, most_proteins=60))
    if not study.runs.is_control[study.cells.run].all():
        assert_agrees("coenrichment", study, {"rtol": 0, "atol": 1e-6})


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
def test_coenrichment_equals_the_reference_where_there_are_hits(quantity):
    study = bp.simulate(baits=6, proteins=120, quantity=quantity)
    assert_agrees("coenrichment", study, {"rtol": 0, "atol": 1e-6})


def test_coenrichment_ranks_planted_pairs_above_background_that_travels_together():
    pairs = bp.coenrichment(with_travelling_background(bp.simulate(), 0), top=100)
    assert (pairs.GeneA.str[:-1] == pairs.GeneB.str[:-1]).all()
    assert pairs.GeneA.str.startswith("CX").all()


def test_hgscore_is_scipys_hypergeometric_tail_of_the_papers_weights():
    # With equal lengths and run totals, the weights are √(count / 1): 1, 2, 3 and 4.
    counts = np.array([[16, 9, 4, 1, 0], [9, 16, 0, 4, 1], [1, 0, 4, 9, 16]])
    pairs = bp.hgscore(study_of(counts, ["P0", "P1", "P4"], lengths=[100] * 5))
    weights = np.sqrt(counts)
    k = np.minimum(weights[:, :, None], weights[:, None]).sum(axis=0) * (1 - np.eye(5))
    a, b = (pairs[end].str[1:].astype(int) for end in ("ProteinA", "ProteinB"))
    tails = hypergeom.sf(k[a, b] - 1, k.sum() / 2, k.sum(axis=0)[a], k.sum(axis=0)[b])
    assert len(pairs) == 10
    np.testing.assert_allclose(pairs.Score, -np.log(tails), atol=1e-9)


def test_coenrichment_ignores_the_unit_of_intensities():
    study = bp.simulate(baits=6, proteins=150, quantity="intensities")
    scaled = study.with_cells(replace(study.cells, value=study.cells.value * 1e-9))
    ours, theirs = aligned(bp.coenrichment(study), bp.coenrichment(scaled))
    np.testing.assert_allclose(ours.Score, theirs.Score, atol=1e-9)


@pytest.mark.parametrize("name", SAMPLED)
@settings(max_examples=20)
@given(
    study=studies(),
    p=st.sampled_from([0.05, 0.3, 0.9]),
    trials=st.sampled_from([2, 17, 128, 131]),
    seed=st.integers(0, 2**64 - 1),
)
def test_the_ensemble_equals_the_reference(vector_level, name, study, p, trials, seed):
    columns = "Score", "StandardError"
    assert_agrees(name, study, SINGLE_PRECISION, columns, p=p, trials=trials, seed=seed)


@given(study=studies(), r=st.floats(0.01, 0.99), pseudocounts=st.sampled_from([0, 0.5, 30]))
def test_pe_follows_its_parameters(study, r, pseudocounts):
    assert_agrees("pe", study, SINGLE_PRECISION, r=r, pseudocounts=pseudocounts, trials=3)


@pytest.mark.parametrize("name", SAMPLED)
def test_a_protein_in_more_runs_than_a_byte_counts(vector_level, name):
    rng = np.random.default_rng(0)
    counts = rng.poisson([30, 9, 2, 1, 0.3, 0.1, 0.1], (700, 7))
    study = study_of(counts, [f"P{i % 9}" for i in range(700)])
    assert_agrees(name, study, {"rtol": 1e-4, "atol": 1e-4}, trials=5)


@pytest.mark.parametrize("name", SAMPLED)
def test_counts_stay_right_past_65535_runs(name):
    rng = np.random.default_rng(0)
    counts = 100 * (rng.random((70_000, 4)) < [1, 0.99, 0.5, 0.01])
    study = study_of(counts, ["P3", "stranger"] * 35_000)
    binary = getattr(bp, name)(study, p=1)
    ours, theirs = aligned(binary, getattr(bp.reference, name)(study, p=1))
    np.testing.assert_allclose(ours.Score, theirs.Score, rtol=1e-8, atol=1e-7)
    # Counts of 100 are present in every trial.
    sampled, ours = aligned(getattr(bp, name)(study, trials=3), binary)
    expected = ours.Score.clip(lower=0) if name == "sai" else ours.Score
    np.testing.assert_allclose(sampled.Score, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("name", SAMPLED)
@given(study=studies())
def test_the_binary_score_ignores_counts_trials_and_seed(name, study):
    cells = study.cells
    ones = study.with_cells(replace(cells, value=np.ones(len(cells))))
    score = getattr(bp, name)
    pd.testing.assert_frame_equal(score(study, p=1, trials=7, seed=3), score(ones, p=1))


@pytest.mark.parametrize("name", PAIR_METHODS)
@settings(max_examples=25)
@given(study=studies(), threads=st.integers(1, 5))
def test_order_and_threads_change_no_bit(name, study, threads):
    score = getattr(bp, name)
    expected = score(study, threads=1)
    assert np.isfinite(expected.Score).all()
    pd.testing.assert_frame_equal(
        score(shuffled(study), threads=threads), expected, check_exact=True
    )


@pytest.mark.parametrize("name", PAIR_METHODS)
@pytest.mark.parametrize("top", [1, 700, 10**9])
def test_top_is_the_head_of_the_whole_ranking(name, top):
    study, score = bp.simulate(baits=8, proteins=300), getattr(bp, name)
    pd.testing.assert_frame_equal(score(study, top=top), score(study).head(top), check_exact=True)


@given(
    study=studies(most_runs=12, most_proteins=30),
    top=st.integers(1, 40),
    p=st.sampled_from([0.05, 0.3, 1]),
    r=st.floats(0.01, 0.99),
    pseudocounts=st.sampled_from([0, 10]),
)
def test_pe_skips_only_pairs_that_miss_the_top(study, top, p, r, pseudocounts):
    options = {"p": p, "r": r, "pseudocounts": pseudocounts}
    expected = bp.pe(study, **options).head(top)
    pd.testing.assert_frame_equal(bp.pe(study, top=top, **options), expected, check_exact=True)


@pytest.mark.parametrize("name", [*SAMPLED, "hgscore"])
@settings(max_examples=25)
@given(
    study=studies(most_runs=20, most_proteins=40),
    top=st.integers(1, 150),
    p=st.sampled_from([0.05, 0.3, 0.9, 1]),
    trials=st.sampled_from([2, 120, 300]),
)
def test_the_bounds_skip_only_pairs_that_miss_the_top(vector_level, name, study, top, p, trials):
    options = {"p": p, "trials": trials, "standard_error": True} if name in SAMPLED else {}
    score = getattr(bp, name)
    expected = score(study, **options).head(top)
    pd.testing.assert_frame_equal(score(study, top=top, **options), expected, check_exact=True)


def screen(runs, proteins, depth):
    """Proteins from rare to everywhere, and enough of them for the shortcuts of large studies."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(depth * rng.lognormal(0, 1.5, proteins), (runs, proteins))
    counts[: runs // 2, :4] += 5
    return study_of(counts, [f"P{bait}" for bait in rng.integers(0, proteins // 4, runs)])


@pytest.mark.parametrize("name", SAMPLED)
@pytest.mark.parametrize("shape", [(300, 200, 0.05), (16, 90, 5)], ids=["sparse", "deep"])
def test_the_shortcuts_of_large_studies_equal_the_reference(vector_level, name, shape):
    assert_agrees(name, screen(*shape), SINGLE_PRECISION, ("Score", "StandardError"), trials=4)


@pytest.mark.parametrize("name", SAMPLED)
@pytest.mark.parametrize("shape", [(400, 400, 0.05), (90, 400, 5)], ids=["sparse", "deep"])
def test_a_guessed_floor_leaves_the_top_exact(name, shape):
    study, score = screen(*shape), getattr(bp, name)
    whole = score(study, trials=130)
    for top in (50, 4000, 9000):
        best = score(study, trials=130, top=top, standard_error=True)
        pd.testing.assert_frame_equal(best[whole.columns], whole.head(top), check_exact=True)


def test_a_guess_that_is_too_high_is_taken_back():
    # Only the rarest protein has good pairs, and a sample of every eighth row ends on it.
    counts = np.ones((40, 1001), int)
    counts[1:, -1] = 0
    study = study_of(counts, ["P0"] * 40)
    expected = bp.pe(study, p=1, pseudocounts=0).head(4000)
    pd.testing.assert_frame_equal(bp.pe(study, p=1, pseudocounts=0, top=4000), expected)


@pytest.mark.parametrize("name", PAIR_METHODS)
def test_pairs_come_best_first_and_ties_by_name(name):
    pairs = getattr(bp, name)(bp.simulate(baits=4, proteins=200))
    assert list(pairs.columns) == ["ProteinA", "ProteinB", "GeneA", "GeneB", "Score"]
    assert all(isinstance(kind, pd.CategoricalDtype) for kind in pairs.dtypes.iloc[:4])
    rows = list(zip(-pairs.Score, pairs.ProteinA, pairs.ProteinB, strict=True))
    assert rows == sorted(rows)


@pytest.mark.parametrize(
    ("name", "formula"), [("hart", "hart"), ("pe", "pe"), ("sai", "floored_sai")]
)
def test_the_ensemble_approaches_the_exact_expectation(name, formula):
    study = study_of([[3, 1, 2, 0], [0, 5, 1, 2], [1, 0, 4, 1]], ["P0", "P1", "P0"])
    exact = bp.reference.expectation(study, getattr(bp.reference.matrices, formula))
    ours, exact = aligned(getattr(bp, name)(study, trials=200_000, standard_error=True), exact)
    assert (ours.StandardError < 0.003).all()
    assert (abs(ours.Score - exact.Score) <= 4 * ours.StandardError).all()


@pytest.mark.parametrize("name", PAIR_METHODS)
@pytest.mark.parametrize(
    ("counts", "baits", "pairs"),
    [
        ([[1, 2, 3]], ["P0"], 3),
        ([[4], [2]], ["P0", "P0"], 0),
        ([[4], [2]], ["stranger", "P0"], 1),
        ([[0, 0], [3, 9]], ["P0", "P1"], 1),
        ([[0, 0], [3, 9]], ["P0", "CTRL"], 0),
    ],
    ids=["one run", "one prey", "unmatched bait", "an empty run", "only controls have values"],
)
def test_degenerate_studies(name, counts, baits, pairs):
    table = getattr(bp, name)(study_of(counts, baits, lengths=[100] * len(counts[0])))
    assert len(table) == pairs
    assert np.isfinite(table.Score).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p": 0}, "p must be above 0 and at most 1"),
        ({"p": 1.01}, "p must be above 0 and at most 1"),
        ({"p": float("nan")}, "p must be above 0 and at most 1"),
        ({"trials": 0}, "trials must be at least 1"),
        ({"trials": 1, "standard_error": True}, "at least 2 trials"),
        ({"trials": 10**9}, "Ask for fewer"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"top": 2.5}, "top must be a whole number"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"r": 1}, "r must be above 0"),
        ({"executor": 4}, "executor must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.pe(bp.simulate(baits=2, proteins=500), **options)


@pytest.mark.parametrize("name", [*SAMPLED, "hgscore"])
def test_intensities_are_refused_with_a_method_that_fits(name):
    with pytest.raises(bp.BaitpreyError, match=r"needs spectral counts.*coenrichment"):
        getattr(bp, name)(bp.simulate(baits=2, proteins=50, quantity="intensities"))


def test_hgscore_takes_the_median_for_an_unknown_length():
    counts, baits = [[9, 2, 30], [1, 20, 4], [0, 3, 1]], ["P0", "P1", "P2"]
    guessed = bp.hgscore(study_of(counts, baits, lengths=[100, np.nan, 900]))
    assert guessed.Score.equals(bp.hgscore(study_of(counts, baits, lengths=[100, 500, 900])).Score)
    assert "median length for 1 " in guessed.attrs["notes"][0]
