from dataclasses import replace

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.reporting import workbook
from pictures import renamed

STUDY = replace(
    renamed(
        bp.simulate(baits=2, proteins=100, quantity="intensities", conditions=["DMSO", "drug"]),
        {"CX1D": "=SEPT2"},
    ),
    program="DIA-NN",
).drop(proteins="CX1F")
SETS = {"planted": ["CX1B", "CX1C", "=SEPT2", "CX1E"], "other": list(STUDY.proteins.genes[50:70])}


def sheets_of(folder, study, **options):
    bp.report(study, folder / "results.xlsx", mocks=1, **options)
    return pd.read_excel(folder / "results.xlsx", sheet_name=None)


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    known = {"x": ["CX1A", "CX1C"]}
    return sheets_of(
        tmp_path_factory.mktemp("book"), STUDY, method="partners", sets=SETS, known=known
    )


def test_the_scores_have_a_column_for_each_run(sheets):
    scores, table = bp.partners(STUDY), sheets["All scores"]
    assert table.PreyGene.tolist() == scores.PreyGene.tolist()
    np.testing.assert_allclose(table[["Score", "FDR"]], scores[["Score", "FDR"]])
    values = STUDY.to_frame().T.loc[table.Prey]
    np.testing.assert_allclose(table[values.columns], values.replace(0, np.nan))
    hits = sheets["Hits"]
    assert (len(hits), hits.IsHit.all()) == (scores.IsHit.sum(), True)
    assert "=SEPT2" in set(hits.PreyGene)
    assert set(hits.PreyGene[hits.IsKnown]) == {"CX1C"}


def test_the_legend_explains_every_column(sheets):
    legend = sheets["Legend"].assign(Sheet=lambda table: table.Sheet.str.split(", "))
    explained = legend.explode("Sheet").dropna().set_index(["Sheet", "Column"]).Meaning
    data = {name: table for name, table in sheets.items() if name not in ("Legend", "Methods")}
    assert set(explained.index) == {(name, column) for name in data for column in data[name]}
    assert bp.METHODS["partners"].schema.get("FDR").meaning in explained["Hits", "FDR"]


def test_the_design_is_whole(sheets):
    design = sheets["Design"].set_index("run")
    pd.testing.assert_frame_equal(
        design.loc[STUDY.runs.names, ["bait", "type", "condition"]].reset_index(), STUDY.design
    )


def test_the_methods_say_what_was_done_to_the_data(sheets):
    [paragraph] = sheets["Methods"].query("Topic == 'Methods'").Text
    for words in (
        "by DIA-NN",
        "left out 1 protein by choice: CX1F",
        "depth",
        "missing",
        "own condition",
    ):
        assert words in paragraph


def test_a_large_study_has_columns_for_the_baits_own_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_RUN_COLUMNS", 4)
    monkeypatch.setattr(workbook, "MOST_ROWS", 50)
    sheets = sheets_of(tmp_path, STUDY, method="partners")
    table, values = sheets["All scores"], STUDY.to_frame()
    runs = sheets["Design"].set_index(["bait", "condition", "Replicate number"]).run
    expected = [values.loc[runs[r.Bait, r.Condition, 2], r.Prey] for r in table.itertuples()]
    np.testing.assert_allclose(table["Replicate 2"].fillna(0), expected)
    assert table.IsHit.sum() == len(sheets["Hits"])
    assert sheets["Methods"].Text.str.startswith("All scores holds the best 50 of").any()
