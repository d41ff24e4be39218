"""A study in a notebook: its labelled views, and parts of it by name."""

import baitprey as bp
import numpy as np
import pandas as pd
import pytest

DESIGN = pd.DataFrame(
    {
        "run": [*"abcdefgh"],
        "bait": ["G0", "G0", "G0", "<B>", "GFP", "GFP", "IgG", "IgG"],
        "type": [*"TTTTCCCC"],
        "condition": ["DMSO", "DMSO", "drug", "drug", "DMSO", "DMSO", "drug", "drug"],
        "batch": [*"12121212"],
        "operator": [*"xxxxyyyy"],
    }
)
VALUES = np.arange(24.0).reshape(8, 3)


@pytest.fixture(scope="module")
def study():
    labels = {"proteins": ["P0", "P1", "P2"], "genes": ["G0", "G1", "G1"]}
    return bp.Study.from_matrix(VALUES, DESIGN, quantity="counts", **labels)


def names(study):
    return "".join(study.runs.names)


def test_the_views_are_labelled(study):
    pd.testing.assert_frame_equal(study.design, DESIGN, check_dtype=False)
    frame = study.to_frame()
    assert (frame.loc["b", "P2"], frame.to_numpy().tolist()) == (5, VALUES.tolist())
    data = study.to_anndata()
    assert (data["b", "P2"].X.sum(), data.obs.operator["h"], data.var.gene["P2"]) == (5, "y", "G1")


def test_changing_a_view_leaves_the_study_alone(study):
    design, frame = study.design, study.to_frame()
    design.loc[0, "bait"], frame.iloc[0, 1] = "other", -1
    assert (study.runs.baits[0], study.to_dense()[0, 1]) == ("G0", 1)


def test_a_notebook_gets_a_summary_in_which_names_stay_text(study):
    page = study._repr_html_()
    assert "G0 (DMSO)" in page
    assert "&lt;B&gt;" in page
    assert "<B>" not in page


@pytest.mark.parametrize(
    ("choice", "kept"),
    [
        ({"runs": ["a", "e"]}, "ae"),
        ({"baits": "G0"}, "abcefgh"),
        ({"baits": "<B>"}, "dgh"),
        ({"baits": ["G0", "GFP"]}, "abcef"),
        ({"conditions": "drug"}, "cdgh"),
        ({"baits": "G0", "conditions": ["drug"]}, "cgh"),
        ({}, "abcdefgh"),
    ],
)
def test_select_keeps_the_named_runs_with_their_controls(study, choice, kept):
    part = study.select(**choice)
    assert names(part) == kept
    assert part.to_frame().equals(study.to_frame().loc[list(kept)])
    assert part.design.operator.tolist() == DESIGN.set_index("run").operator[list(kept)].tolist()


def test_drop_removes_whatever_is_named_and_says_so(study):
    part = study.drop(runs="a", baits="IgG", proteins="G1")
    assert (names(part), part.proteins.ids.tolist()) == ("bcdef", ["P0"])
    assert part.to_dense()[:, 0].tolist() == VALUES[1:6, 0].tolist()
    assert "Left out 3 runs by choice: a, g, h." in part.notes
    assert "Left out 2 proteins by choice: G1, G1." in part.notes
    assert study.select(proteins=["P2"]).to_dense()[:, 0].tolist() == VALUES[:, 2].tolist()


@pytest.mark.parametrize(
    ("choose", "message"),
    [
        (lambda study: study.select(baits="g0"), "No bait is called 'g0'. Nearest: G0"),
        (lambda study: study.drop(conditions="Drug"), "No condition is called 'Drug'"),
        (lambda study: study.drop(proteins="P9"), "No protein is called 'P9'"),
        (lambda study: study.select(runs=["e", "f"]), "no test runs"),
        (lambda study: study.select(runs=[]), "selection is empty"),
        (lambda study: study.select(runs="a", proteins="P0"), "no data"),
        (lambda study: study.select_runs([0, 0]), "listed twice"),
        (lambda study: study.select_runs([9]), "mask of 8"),
        (lambda study: study.select_runs(np.array([True, False])), "mask of 8"),
        (lambda study: study.select_runs(["a"]), "by name with select"),
    ],
)
def test_a_selection_is_validated(study, choose, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        choose(study)
