"""The one writer, and reading its results back."""

import os
from pathlib import Path

import baitprey as bp
import numpy as np
import openpyxl
import pandas as pd
import pytest
from baitprey.io import atomic, check_output, read_results
from baitprey.model.arrays import Labels
from baitprey.model.table import Table
from hypothesis import given
from hypothesis import strategies as st

NAMES = [
    "=A1",
    "'=A1",
    "+1",
    "-",
    "@x",
    "MARCH1",
    "NA",
    "007",
    "1E5",
    'a"b',
    '"q"',
    "a,b",
    "a\tb",
    "Gβ",
    "#1",
]


def results():
    size = len(NAMES)
    return Table({
        "Bait": Labels.of(NAMES),
        "Prey": Labels.of(NAMES[::-1]),
        "Spec": Labels.of(["12"] * size),
        "SpecSum": np.arange(size),
        "AvgP": np.array([np.nan, -np.inf, 1.234, *np.linspace(0.125, 1, size - 3).round(3)]),
        "IsBait": np.arange(size) % 2 == 0,
    })  # fmt: skip


@pytest.mark.parametrize(
    "name", ["list.txt", "a.tsv.gz", "a.CSV", "a.csv.gz", "a.xlsx", "a.parquet"]
)
def test_results_read_back(tmp_path, name):
    bp.write(results(), tmp_path / name)
    pd.testing.assert_frame_equal(read_results(tmp_path / name).to_frame(), results().to_frame())
    assert [path.name for path in tmp_path.iterdir()] == [name]


@given(
    st.lists(
        st.floats(allow_nan=False) | st.integers(-9999, 9999).map(lambda n: n / 16), min_size=1
    )
)
def test_numbers_are_printed_exactly(tmp_path, numbers):
    column = np.array(numbers)
    bp.write(Table(dict.fromkeys("abc", column), decimals={"a": 2, "b": 3}), tmp_path / "out")
    rows = [line.split("\t") for line in (tmp_path / "out").read_text().splitlines()[1:]]
    assert [(a, b, float(c)) for a, b, c in rows] == [(f"{x:.2f}", f"{x:.3f}", x) for x in numbers]


@pytest.mark.parametrize("dash", ["-", Path("-")])
def test_batches_and_standard_output(capsys, dash):
    batch = Table({"name": Labels.of(['5"-x']), "score": np.array([0.1], np.float32)})
    bp.write((batch for _ in range(2)), dash)
    assert capsys.readouterr().out == 'name\tscore\n5"-x\t0.1\n5"-x\t0.1\n'


def test_many_rows_keep_their_order(tmp_path):
    frame = pd.DataFrame(
        {"n": np.arange(300_000), "name": pd.Categorical(["a", "b", None] * 100_000)}
    )
    bp.write(frame, tmp_path / "out.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "out.csv", dtype={"name": "category"}), frame
    )


def test_an_index_of_names_is_written(capsys):
    bp.write(pd.DataFrame({"n": [1]}, index=["P1"]), "-")
    assert capsys.readouterr().out == "\tn\nP1\t1\n"


def test_names_stay_text_in_spreadsheets(tmp_path):
    bp.write(results(), tmp_path / "a.xlsx")
    cells = next(openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_cols(min_row=2))
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in NAMES]
    bp.write(results(), tmp_path / "a.csv")
    assert list(pd.read_csv(tmp_path / "a.csv").Bait[:5]) == ["'=A1", "''=A1", "'+1", "-", "'@x"]


def test_a_table_without_rows(tmp_path):
    for name in ("a.tsv", "a.xlsx", "a.parquet"):
        bp.write(results().take(slice(0)), tmp_path / name)
        assert list(read_results(tmp_path / name).columns) == list(results().columns)


@pytest.mark.parametrize("name", ["a.tsv", "a.xlsx", "a.parquet"])
def test_an_interrupted_write_leaves_the_old_file(tmp_path, name):
    def batches():
        yield results()
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        bp.write(batches(), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_too_many_rows_for_excel(tmp_path):
    with pytest.raises(bp.BaitpreyError, match="Excel's limit"):
        bp.write(Table({"n": np.arange(1_048_576)}), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "message"), [("no/a.tsv", "no folder"), ("", "a folder"), ("a.xls", "xlsx")]
)
def test_outputs_are_checked_beforehand(tmp_path, name, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        check_output(tmp_path / name)


@pytest.mark.skipif(os.name == "nt", reason="needs links and named pipes")
def test_links_and_pipes_are_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    bp.write(results(), tmp_path / "link")
    assert (tmp_path / "target").read_text("utf-8").startswith("Bait")
    os.mkfifo(tmp_path / "pipe")
    with atomic(tmp_path / "pipe") as path:
        assert path.is_fifo()


def test_lists_of_several_methods_read_back_as_text(tmp_path):
    columns = {
        "Spec_saint": ["3", "4|5"],
        "ctrlCounts_saintexpress": ["0", "1"],
        "SpecSum_saint": [3, 9],
    }
    bp.write(pd.DataFrame({"Bait": "A", "Prey": ["P1", "P2"], **columns}), tmp_path / "both.tsv")
    frame = bp.io.read_results(tmp_path / "both.tsv").to_frame()
    assert frame[list(columns)].to_dict("list") == columns
