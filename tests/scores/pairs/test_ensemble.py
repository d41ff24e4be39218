"""Any binary scorer in the ensemble, and the realisations that it sees."""

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy import sparse
from support import aligned, shuffled, studies, study_of

SMALL = study_of([[3, 1, 2, 0], [0, 5, 1, 2], [1, 0, 4, 1]], ["P0", "P1", "P0"])


@pytest.mark.parametrize(
    ("name", "transform"), [("hart", None), ("sai", lambda scores: np.maximum(scores, 0))]
)
@settings(max_examples=15)
@given(study=studies())
def test_a_plugged_in_score_equals_the_built_in_one(name, transform, study):
    score, options = getattr(bp, name), {"trials": 9, "seed": 4, "standard_error": True}
    plugged = bp.ensemble(study, lambda trial: score(trial, p=1), transform=transform, **options)
    plugged, built_in = aligned(plugged, score(study, **options))
    for column in ("Score", "StandardError"):
        np.testing.assert_allclose(plugged[column], built_in[column], rtol=2e-5, atol=2e-5)


def shared_runs(trial):
    return trial.to_sparse().T @ trial.to_sparse()


def as_table(trial):
    entries, ids = shared_runs(trial).tocoo(), trial.proteins.ids
    return pd.DataFrame({"one": ids[entries.row], "other": ids[entries.col], "runs": entries.data})


@pytest.mark.parametrize(
    "scorer",
    [
        shared_runs,
        lambda trial: sparse.triu(shared_runs(trial), 1),
        lambda trial: sparse.tril(shared_runs(trial), -1),
        lambda trial: shared_runs(trial).toarray(),
        as_table,
    ],
    ids=["symmetric", "upper", "lower", "dense", "table"],
)
def test_every_form_of_result_gives_the_mean(scorer):
    study = shuffled(SMALL)
    expected = bp.reference.ensemble(study, lambda x, baits: x.T @ x, trials=140)
    ours, expected = aligned(bp.ensemble(study, scorer, trials=140), expected)
    np.testing.assert_allclose(ours.Score, expected.Score)


def test_a_scorer_may_name_pairs_that_never_meet():
    study = study_of([[1, 1, 0, 0], [0, 0, 1, 1]], ["P0", "P2"])
    guess = pd.DataFrame({"ProteinA": ["P3"], "ProteinB": ["P0"], "Score": [2.0]})
    table = bp.ensemble(study, lambda trial: guess, trials=3)
    assert table[["ProteinA", "ProteinB", "Score"]].to_numpy().tolist() == [
        ["P0", "P3", 2],
        ["P0", "P1", 0],
        ["P2", "P3", 0],
    ]


def test_a_scorers_exception_arrives_intact():
    error = KeyError("mine")

    def scorer(trial):
        raise error

    with pytest.raises(KeyError) as caught:
        bp.ensemble(SMALL, scorer)
    assert caught.value is error


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (None, "pair table or a 4 × 4 matrix"),
        (np.ones((3, 3)), "pair table or a 4 × 4 matrix"),
        (np.arange(16.0).reshape(4, 4), "P0 and P1 two different scores"),
        (np.full((4, 4), -np.inf), "not finite"),
        (pd.DataFrame({"a": ["P0"], "b": ["Q"], "s": [1]}), "named 'Q'"),
        (pd.DataFrame({"a": ["P0"], "b": ["P1"]}), "needs the columns"),
    ],
)
def test_a_result_that_cannot_be_averaged_is_explained(result, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.ensemble(SMALL, lambda trial: result)


def test_cells_are_present_independently_at_the_stated_rate():
    trials = np.array([trial.to_dense() for trial in bp.realisations(SMALL, trials=4000)])
    counts = SMALL.to_dense()
    np.testing.assert_allclose(trials.mean(axis=0), 1 - 0.7**counts, atol=0.03)
    correlations = np.corrcoef(trials[:, counts > 0].T)
    assert abs(np.triu(correlations, 1)).max() < 0.07


def test_draws_depend_only_on_seed_trial_and_names():
    def cells(study, **options):
        return [
            {(t.runs.names[r], t.proteins.ids[p]) for r, p in np.argwhere(t.to_dense())}
            for t in bp.realisations(study, **options)
        ]

    drawn = cells(SMALL, trials=20)
    assert drawn == cells(shuffled(SMALL), trials=200)[:20]
    assert drawn != cells(SMALL, trials=20, seed=1)
    assert cells(SMALL.select_runs([1]), trials=20) == [
        {cell for cell in trial if cell[0] == "run1"} for trial in drawn
    ]


def test_a_seed_gives_the_same_draws_in_every_release():
    first = [int(trial.to_dense()[0, 1]) for trial in bp.realisations(SMALL, trials=24)]
    assert "".join(map(str, first)) == "000001000010000001000101"


def test_intensities_cannot_be_sampled():
    with pytest.raises(bp.BaitpreyError, match="needs spectral counts"):
        bp.realisations(bp.simulate(baits=2, quantity="intensities"))
