from dataclasses import replace

import baitprey as bp
import numpy as np
import openpyxl
import pandas as pd
import pytest
from baitprey.analysis import contents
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
    assert sorted(hits.PreyGene) == sorted(scores.PreyGene[scores.IsHit])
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


def test_the_hits_are_brief_and_have_two_columns_of_saintexpress(tmp_path):
    hits = sheets_of(tmp_path, STUDY)["Hits"]
    theirs = hits[["Bait", "Condition", "Prey"]].merge(bp.saintexpress(STUDY))
    assert set(hits) & set(theirs) - {"Bait", "Condition", "Prey", "PreyGene"} == {
        "SaintScore",
        "BFDR",
    }
    np.testing.assert_allclose(hits[["SaintScore", "BFDR"]], theirs[["SaintScore", "BFDR"]])
    assert len(hits.columns) <= 15
    cells = {
        cell.value: below
        for cell, below, *_ in openpyxl.load_workbook(tmp_path / "results.xlsx")["Hits"].columns
    }
    assert cells["UniProt"].hyperlink.target == f"https://www.uniprot.org/uniprotkb/{hits.Prey[0]}"
    assert cells["Log2FoldChange"].number_format == "0.00"
    assert cells["Seen"].data_type == "s"


def test_the_legend_wraps_whichever_meaning_is_the_longest(tmp_path):
    unsized = replace(STUDY.proteins, lengths=STUDY.proteins.lengths * np.nan)
    sheets_of(tmp_path, replace(STUDY, proteins=unsized).select(conditions="drug"))
    assert openpyxl.load_workbook(tmp_path / "results.xlsx")["Legend"]["C2"].alignment.wrap_text


def test_no_sheet_is_empty(tmp_path):
    sheets = sheets_of(tmp_path, STUDY, min_fold=1e9, sets=SETS)
    assert list(sheets) == ["All scores", "Contrasts", "Design", "Legend", "Methods"]


def test_a_larger_study_has_its_values_once(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_VALUES", int(np.prod(STUDY.shape)))
    sheets = sheets_of(tmp_path, STUDY, method="partners")
    values = sheets["Values"].set_index("Prey")[STUDY.runs.names].fillna(0)
    np.testing.assert_allclose(values, STUDY.to_frame().T.loc[values.index])
    assert set(sheets["All scores"].Prey) <= set(values.index)


def test_a_huge_study_keeps_its_hits_and_says_what_it_leaves_out(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_VALUES", 100)
    monkeypatch.setattr(workbook, "MOST_ROWS", 50)
    monkeypatch.setattr(contents, "MANY_PAIRS", 50)
    sheets = sheets_of(tmp_path, STUDY)
    assert "BFDR" not in sheets["Hits"]
    assert sheets["Methods"].Topic[sheets["Methods"].Text.str.contains("SAINT")].tolist() == [
        "Limit"
    ]
    assert (len(sheets["All scores"]), sheets["All scores"].IsHit.sum()) == (
        50,
        len(sheets["Hits"]),
    )
    limits = " ".join(sheets["Methods"].query("Topic == 'Limit'").Text)
    assert "All scores holds the best 50 of" in limits
    assert "values are too many" in limits
