"""Each row and column of a table is used, counted in a note, or refused."""

import re

import baitprey as bp
import numpy as np
import openpyxl
import pandas as pd
import pytest
from baitprey.io.reading import read_beside
from baitprey.model.study import Study
from hypothesis import event, given, settings
from hypothesis import strategies as st

RUNS = ["a", "MAX", "# 2", "#3", "Min", "Total", "Score", "x", "7", "Reverse", "! b", "n peptides"]
PROTEINS = ["P1", "P2", "# 5", "# gone", "!", "Total", "NA", "CON__P9", "rev_P9", "7157", "-", ""]
TEXTS = ["comment", "peptide", "organism"]
STRAYS = [["Exported today"], ["# checked"], ["## x", "1"], ["END OF FILE"], ["-", "-"]]
LEFT_OUT = r"(?:Left out|Skipped|Ignored|Dropped|site\) and) (\d+) "


def picks(pool, **sizes):
    return st.lists(st.sampled_from(pool), **sizes)


@st.composite
def tables(draw):
    """A header and rows in which no two values are alike, unless the row is a copy."""
    runs = draw(picks(RUNS, min_size=1, max_size=4, unique=True))
    proteins = ["P0", *draw(picks(PROTEINS, max_size=5, unique=True))]
    texts = draw(picks(TEXTS, max_size=2, unique=True))
    numbers = iter(draw(st.permutations(range(11, 50))))
    if draw(st.booleans()):
        header = ["protein", *texts, *runs]
        rows = [[name, *texts, *(next(numbers) for _ in runs)] for name in proteins]
    else:
        header = ["run", "protein", *texts, "count"]
        rows = [[run, name, *texts, next(numbers)] for run in runs for name in proteins]
    for row in draw(picks(rows, max_size=2)):
        changed = [f"{cell}2" if cell in texts else cell for cell in row]
        rows.append(draw(st.sampled_from([row, changed])))
    return header, rows, runs


def saved(form, folder, header, rows, above):
    if form in ("frame", "parquet"):
        frame = pd.DataFrame(rows, columns=header)
        if form == "frame":
            return frame
        frame.to_parquet(folder / "table")
    elif form == "xlsx":
        book = openpyxl.Workbook()
        for row in (*above, header, *rows):
            book.active.append(row)
        book.save(folder / "table")
    else:
        lines = (form.join(map(str, row)) for row in (*above, header, *rows))
        (folder / "table").write_text("\n".join(lines))
    return folder / "table"


def counted_in(notes, *things):
    found = re.findall(rf"{LEFT_OUT}(\w+)", " ".join(notes))
    return sum(int(count) for count, thing in found if thing.rstrip("s") in things)


@settings(max_examples=120)
@given(tables(), st.sampled_from(["\t", "\t", ",", "frame", "parquet", "xlsx"]), st.data())
def test_nothing_is_lost_in_silence(tmp_path, table, form, data):
    header, rows, runs = table
    above, others = [], []
    if form not in ("frame", "parquet"):
        above = data.draw(picks(STRAYS[:3], max_size=2))
        others = data.draw(picks([*STRAYS[1:3], header], max_size=2))
    mixed = [*rows[:1], *others, *rows[1:]]
    source = saved(form, tmp_path, header, mixed, above)
    is_long = header[0] == "run"
    listed = runs if is_long else data.draw(picks(runs, min_size=1, unique=True))
    design = pd.DataFrame({"run": [*listed], "bait": "A", "type": "T"})
    try:
        study = bp.read(
            source, design, skip_unlisted=True, keep_decoys=True, keep_contaminants=True
        )
    except bp.BaitpreyError:
        event("refused")
        return
    cells = study.cells
    names = zip(study.runs.names[cells.run], study.proteins.ids[cells.protein], strict=True)
    found = dict(zip(cells.value.tolist(), names, strict=True))
    truth = {
        cell: (row[0], row[1]) if is_long else (name, row[0])
        for row in rows
        for name, cell in zip(header, row, strict=True)
        if isinstance(cell, int) and (is_long or name in listed)
    }
    assert found.items() <= truth.items()
    used = {found[value] if is_long else found[value][1] for value in found}
    assert len(found) == len(used) * (1 if is_long else len(listed))
    assert len(used) + counted_in(study.notes, "row", "exact") == len(above) + len(mixed)
    kept = 3 + len(study.runs.others) if is_long else 1 + len(listed)
    assert kept + counted_in(study.notes, "column", "run") == len(header)
    # A row that differs from one in use is no repeat of it.
    in_use = [tuple(row) for row in rows if found.keys() & row]
    assert len(set(in_use)) == len(used)


def test_typed_cells_stay_as_they_are(tmp_path, values):
    frame = pd.DataFrame(
        {
            "run": ["# first", "## b", "c\td", None, "Total"],
            "prey": [7157.0, 1.0, 2.0, np.nan, np.nan],
            "intensity": [1.234, 1e4 / 3, 5e5, np.nan, 9],
            "members": [["a"], ["b"], [], None, None],
        }
    )
    frame.to_parquet(tmp_path / "table")
    design = pd.DataFrame({"run": frame.run[:3], "bait": "A", "type": "T"})
    for source in (frame, tmp_path / "table"):
        expected = {("# first", "7157"): 1.234, ("## b", "1"): 1e4 / 3, ("c\td", "2"): 5e5}
        assert values(bp.read(source, design)) == expected


@pytest.mark.parametrize("name", [None, "accession"])
def test_parquet_keeps_a_frames_index(tmp_path, values, name):
    pd.DataFrame({"a": [4, 5]}, pd.Index(["P1", "P2"], name=name)).to_parquet(tmp_path / "t")
    study = bp.read(tmp_path / "t", pd.DataFrame({"run": ["a"], "bait": "A", "type": "T"}))
    assert values(study) == {("a", "P1"): 4, ("a", "P2"): 5}


def test_a_frame_whose_first_row_was_taken_for_its_header(values):
    study = bp.read(pd.DataFrame([["a", "A", "P2", 7]], columns=["a", "A", "P1", "5"]))
    assert values(study) == {("a", "P1"): 5, ("a", "P2"): 7}


def test_a_wrong_design_turns_nothing(save):
    design = pd.DataFrame({"run": ["MYC", "MAX"], "bait": "A", "type": "T"})
    rows = "~r1~r2\nMYC~1~2\nMAX~3~4\nP3~5~6\nP4~7~8"
    for table in (rows, "Protein name" + rows.partition("\nP3")[0]):
        with pytest.raises(bp.BaitpreyError, match="MYC matches no single run"):
            bp.read(save(table), design, skip_unlisted=True)
    frame = pd.DataFrame([[1, 2], [3, 4]], pd.Index(["MYC", "MAX"], name="gene"), ["r1", "r2"])
    with pytest.raises(bp.BaitpreyError, match="MYC matches no single run"):
        Study.from_matrix(frame, design)


@pytest.mark.parametrize(
    "table",
    [
        "run~bait~condition~batch~prey~count\na~A~DMSO~1~P~4\nb~A~drug~2~P~5",
        "bait~condition~batch~prey~count\nA~DMSO~1~P~4\nA~drug~2~P~5",
        "run~bait~treatment~batch~prey~count\na~A~DMSO~1~P~4\na~A~DMSO~1~Q~4\nb~A~drug~2~P~5",
        "run~bait~condition~batch~P\na~A~DMSO~1~4\nb~A~drug~2~5",
    ],
)
def test_a_tables_own_conditions_and_batches(save, table):
    study = bp.read(save(table))
    assert (list(study.runs.conditions), list(study.runs.batches)) == (["DMSO", "drug"], ["1", "2"])
    assert study.to_dense()[:, 0].tolist() == [4, 5]


def test_anndata_gives_the_study_back(save, tmp_path):
    table = save(
        "Majority protein IDs~Gene names~Protein names~Sequence length~Intensity a~Intensity b"
        "~Intensity c\nP1~G~One~90~5~7~0\nCON__P2~~~~0~3~2"
    )
    design = "run~bait~type~condition~batch~gene~lane\na~A~T~x~1~G~3\nb~A~T~y~2~G~4\nc~GFP~C~~1~~5"
    study = bp.read(table, save(design, "design"), keep_contaminants=True)
    study.to_anndata().write_h5ad(tmp_path / "study.h5ad")
    for back in (Study.from_anndata(study.to_anndata()), bp.read(tmp_path / "study.h5ad")):
        pd.testing.assert_frame_equal(back.design, study.design)
        pd.testing.assert_frame_equal(back.to_frame(), study.to_frame())
        for ours, theirs in zip(study.proteins.arrays(), back.proteins.arrays(), strict=True):
            np.testing.assert_array_equal(theirs, ours)
        assert (back.quantity, back.program) == ("intensities", "MaxQuant")


def test_other_tables_are_read_with_the_same_options(save, values):
    options = {"quantity": "log2", "columns": {"prey": "hit"}, "control_baits": "GFP"}
    table = save("run~bait~hit~value\na~A~P~10\nc~GFP~P~9")
    outside = save("run~bait~hit~value\nx~X~P~12\ny~GFP~P~11", "outside")
    measured = save("protein~z\nP~1000", "measured")
    study = bp.read(table, controls=[outside, measured], **options)
    assert {run: value for (run, _), value in values(study).items()} == {
        "a": 1024,
        "c": 512,
        "y": 2048,
        "z": 1000,
    }
    beside = read_beside(outside, **options | {"control_baits": ["GFP", "IgG"]})
    assert (beside.cells.value.tolist(), list(beside.runs.is_control)) == ([4096, 2048], [0, 1])
    assert read_beside(measured, design=save("z~Z~T", "design")).runs.baits[0] == "Z"
    with pytest.raises(bp.BaitpreyError, match="column of baits"):
        read_beside(measured, design=save("a~A~T", "design"))


def test_rows_without_an_accession_of_their_own_go_by_gene(save):
    rows = ["Gene~SGD~UniProt~CC1", "A~S1~A_YEAST~1", "B~S2~~2", "C~S3~-~3", "D~S4~X~4", "E~S5~X~5"]
    study = bp.read(save("\n".join(rows)), save("CC1~A~T", "design"))
    assert list(study.proteins.ids) == ["A_YEAST", "B", "C", "D", "E"]


@pytest.mark.parametrize(
    "names",
    [
        ("InterFile.txt", "PreyFile.txt", "BaitFile.txt"),
        ("bait1_inter.txt", "bait1_prey.txt", "bait1_bait.txt"),
        ("inter_v2.tsv", "prey2.tsv", "x_baits_vs_IgG.tsv"),
    ],
)
def test_a_triples_names(save, tmp_path, values, names):
    for text, name in zip(("a~A~P~4\nfailed~A~P~0", "P~300", "a~A~T"), names, strict=True):
        save(text, name)
    study = bp.read(tmp_path)
    assert values(study) == {("a", "P"): 4}
    assert "Left out 1 row" in " ".join(study.notes)


def test_a_triples_rows_that_differ_are_no_repeats(save):
    files = "a~A~P~1~AAK\na~A~P~1~CCK", "P~300", "a~A~T"
    with pytest.raises(bp.BaitpreyError, match=r"line 2: .* differ in column 5"):
        bp.read_saint(*map(save, files, "ipb"))
