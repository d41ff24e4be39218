"""A result says what its columns mean, in whatever form it comes back."""

from pathlib import Path

import baitprey as bp
import pandas as pd
import pytest
from baitprey.model.lists import Lists
from baitprey.scores.results import load

STORED = Path(__file__).parent / "stored"
"""Tables as release 0.1.0 wrote them."""
STUDY = bp.simulate(baits=4, proteins=60)
QUICK = {"saint": {"burn_in": 2, "iterations": 2}}
FOREIGN = pd.DataFrame({"Bait": "A", "Prey": ["sure", "doubtful"], "qvalue": [0.001, 0.9]})
pytestmark = pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")


def meanings(schema):
    return {field.name: (field.role, field.better, field.cutoff) for field in schema}


@pytest.mark.parametrize("names", [*bp.METHODS, "mist,saint,saintexpress", "hart,pe"])
def test_files_and_frames_come_back_with_the_meanings_that_were_declared(names, tmp_path):
    table = bp.score.table(STUDY, names, **QUICK["saint"] if "saint" in names.split(",") else {})
    bp.write(table, tmp_path / "scores.csv")
    for source in (tmp_path / "scores.csv", table.to_frame()):
        schema = load(source).schema
        assert meanings(schema) == meanings(table.schema)
        assert getattr(schema.deciding, "name", None) == getattr(
            table.schema.deciding, "name", None
        )


@pytest.mark.parametrize(
    ("name", "deciding", "scores"),
    [
        ("saintexpress", "BFDR", ["SaintScore"]),
        ("intensities", "BFDR", ["SaintScore"]),
        ("classic", "BFDR", ["SaintScore"]),
        ("saint", "FDR", ["AvgP"]),
        ("joined", "BFDR", ["SaintScore", "AvgP_saint", "NWD", "MiST", "FC_A"]),
        ("pairs", None, ["Score_pe", "Score_hart"]),
        ("complexes", None, ["Confidence"]),
    ],
)
def test_tables_of_the_first_release_open_whole(name, deciding, scores):
    table = bp.read_results(STORED / f"{name}.tsv")
    texts = [column for column in table.columns if not table.has_numbers(column)]
    expected = pd.read_csv(STORED / f"{name}.tsv", sep="\t", dtype=dict.fromkeys(texts, str))
    expected[texts] = expected[texts].fillna("")
    ours = table.to_frame().astype(dict.fromkeys(texts, str))
    pd.testing.assert_frame_equal(ours, expected, check_dtype=False)
    assert set(meanings(table.schema)) == set(expected)
    assert getattr(table.schema.deciding, "name", None) == deciding
    assert [field.name for field in table.schema.all("score")] == scores


def test_replicate_values_are_numbers_until_they_are_shown():
    table = bp.saintexpress.table(STUDY)
    assert isinstance(table.columns["Spec"], Lists)
    assert table.lists("Spec").means().tolist() == pytest.approx(table.numbers("AvgSpec"))
    again = load(table.to_frame())
    assert again.lists("Spec").flat()[0].tolist() == table.lists("Spec").flat()[0].tolist()


def test_a_foreign_column_needs_its_direction():
    gold = {"known": ["A", "sure"]}
    for use in (
        lambda score: bp.to_networkx(FOREIGN, score=score, threshold=0.05),
        lambda score: bp.evaluate(FOREIGN, gold, score=score),
    ):
        with pytest.raises(bp.BaitpreyError, match="qvalue:high or qvalue:low"):
            use("qvalue")
        with pytest.raises(bp.BaitpreyError, match=":high or :low"):
            use(None)
    assert list(bp.to_networkx(FOREIGN, score="qvalue:low", threshold=0.05).edges) == [
        ("A", "sure")
    ]
    assert bp.evaluate(FOREIGN, gold, score="qvalue:low", top=1).Known[0] == 1
    assert bp.evaluate(FOREIGN, gold, score="qvalue:high", top=1).Known[0] == 0


def test_an_error_rate_ranks_lowest_first():
    gold = bp.planted_complexes(STUDY)
    assert bp.evaluate(bp.saintexpress(STUDY), gold, score="BFDR", top=5).Precision[0] == 1
