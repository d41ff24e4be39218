"""Workbooks, as another library reads them."""

import zipfile

import baitprey as bp
import numpy as np
import openpyxl
import pandas as pd
import pytest
from baitprey.io import write_workbook
from baitprey.model.arrays import Labels
from baitprey.model.table import Table
from baitprey.runtime.progress import Job
from openpyxl.utils.escape import unescape

SENTENCE = "Proteins were scored against the controls of their own condition. " * 9


def test_sheets_are_laid_out_for_reading(tmp_path):
    hits = Table(
        {
            "Gene": Labels.of(["MARCH1", "=A1", ""]),
            "FDR": np.array([0.01234, np.nan, 1234567890.5]),
            "Odds": np.array([-np.inf, 0.1, 1e-30], np.float32),
            "N": np.array([1, 2, 3], np.uint8),
            "Hit": np.array([True, False, True]),
        },
        decimals={"FDR": 3},
    )
    methods = pd.DataFrame({"Methods": [SENTENCE]})
    write_workbook({"Hits: A/B's": hits, "Methods & co": methods}, tmp_path / "a.xlsx")
    first, second = book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames == ["Hits  A B's", "Methods & co"]
    assert list(first.values) == [
        ("Gene", "FDR", "Odds", "N", "Hit"),
        ("MARCH1", 0.01234, "-inf", 1, True),
        ("=A1", None, 0.1, 2, False),
        (None, 1234567890.5, 1e-30, 3, True),
    ]
    assert (first.freeze_panes, first.auto_filter.ref, first["A1"].font.b) == ("A2", "A1:E4", True)
    assert (first["A3"].data_type, first["A3"].number_format) == ("s", "@")
    assert first["B2"].number_format == "0.000"
    assert first.column_dimensions["B"].width > len("1234567890.500")
    assert (second["A2"].value, second["A2"].alignment.wrap_text) == (SENTENCE, True)
    assert not first["A2"].alignment.wrap_text


def test_any_text_comes_back(tmp_path):
    texts = ["a<b>&\"c'", " padded ", "two\nlines", "bell\a", "_x0041_", "Δ🧬", "a\rb"]
    bp.write(pd.DataFrame({"<&>": texts}), tmp_path / "a.xlsx")
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active.values]
    assert list(map(unescape, cells)) == ["<&>", *texts]


def test_batches_follow_one_another_and_equal_tables_give_equal_files(tmp_path, monkeypatch):
    monkeypatch.setattr("baitprey.io.output.workbook.CELLS_AT_ONCE", 14)
    frame = pd.DataFrame({"n": np.arange(50), "name": [f"P{n % 7}" for n in range(50)]})
    bp.write(frame, tmp_path / "a.xlsx")
    bp.write(map(Table.from_frame, (frame[:20], frame[20:])), tmp_path / "b.xlsx")
    pd.testing.assert_frame_equal(pd.read_excel(tmp_path / "b.xlsx"), frame)
    assert (tmp_path / "a.xlsx").read_bytes() == (tmp_path / "b.xlsx").read_bytes()
    assert zipfile.ZipFile(tmp_path / "a.xlsx").testzip() is None


def test_ctrl_c_amid_a_sheet_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Job, "show", interrupt)
    with pytest.raises(KeyboardInterrupt):
        bp.write(pd.DataFrame({"n": [1]}), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("a.tsv", "x", "ends in .xlsx"), ("a.xlsx", "x" * 40_000, "limit")],
)
def test_refusals(tmp_path, name, text, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        write_workbook({"one": pd.DataFrame({"text": [text]})}, tmp_path / name)
