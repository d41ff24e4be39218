"""Design sheets: roles, matching, groups, samples, outside controls and drafts."""
# ruff: noqa: E501

import baitprey as bp
import openpyxl
import pandas as pd
import pytest
from baitprey.io.design.matching import match_runs
from support import run

TABLE = "protein~gene~a_1~a_2~gfp_1\nP1~ALPHA~9~4~0\nP2~G2~3~0~2"


@pytest.fixture
def read(save):
    return lambda design, table=TABLE, **options: bp.read(
        save(table), save(design, "design"), **options
    )


def sheet(header, *cells):
    rows = zip(("a_1~A", "a_2~A", "gfp_1~GFP"), cells, strict=True)
    return "\n".join([f"run~bait~{header}", *map("~".join, rows)])


@pytest.mark.parametrize(
    "design",
    [
        "a_1~A~T\na_2~A~T\ngfp_1~GFP~C",
        sheet("T/C", "test", "Test", "CTRL"),
        sheet("CONTROL", "T", "T", "C"),
        sheet("control", "F", "F", "T"),
        sheet("is_control", "FALSE", "FALSE", "TRUE"),
        sheet("is_test", "TRUE", "TRUE", "FALSE"),
        sheet("type~group", "T~A", "T~A", "C~negative"),
        "a_1 ~A  T\na_2~~A~T\ngfp_1 GFP C",
        "File name~Target~Role\na_1~A~T\na_2~A~T\ngfp_1~GFP~C",
        sheet("Control?", "", "", "yes"),
        sheet("control", "0.0", "0.0", "1.0"),
        sheet("control", "GFP", "GFP", ""),
        sheet("group", "Bait", "Bait", "Control"),
        sheet("status~control", "sample~0", "sample~0", "sample~1"),
        "Sample name,Condition\na_1,A\na_2,A\ngfp_1,Control",
        "Datei;Bait;Type\nC:\\A_1.RAW;A;T\nC:\\A_2.RAW;A;T\nC:\\GFP_1.RAW;;C",
        sheet("type~group", "T~IP", "T~IP", "C~beads"),
        sheet("type~group", "T~", "T~", "C~neg"),
        sheet("group", "IP", "IP", "control"),
        "Probe~Köder~Typ\na_1~A~T\na_2~A~T\ngfp_1~GFP~C",
        "Köder~Probe~Typ\nA~a_1~T\nA~a_2~T\nGFP~gfp_1~C",
        "Typ~Köder~Probe~Nr\nT~A~a_1~1\nT~A~a_2~2\nC~GFP~gfp_1~3",
        "MS file~Construct~Control\na_1~A~T\na_2~A~T\ngfp_1~GFP~C",
        "MS file~Construct~Control\na_1~A~no\na_2~A~no\ngfp_1~GFP~yes",
        "Plan of March\n\nMS file~Construct~Kind~Who\na_1~A~test~Jo\na_2~A~test~Al\ngfp_1~GFP~control~Jo",
        "run~construct~type~replicate\na_1~A~T~r1\na_2~A~T~r2\ngfp_1~GFP~C~r1",
        "Probe~Köder\na_1~A\na_2~A\ngfp_1~control",
        "Köder~Probe\nA~a_1\nA~a_2\ncontrol~gfp_1",
        "Probe~Köder~Nr\na_1~A~1\na_2~A~2\ngfp_1~control~1",
        "a_1.raw~a~1~DDA\na_2.raw~a~2~DDA\ngfp_1.raw~CONTROL~~DDA",
    ],
)
def test_roles(read, design):
    runs = read(design).runs
    assert list(runs.is_control) == [False, False, True]
    assert runs.baits[0] == runs.baits[1]
    assert set(runs.groups) == {""}


def test_a_column_of_comparisons_marks_no_controls(read):
    study = read("sample_name,condition,control\na_1,A,Control\na_2,A,Control", skip_unlisted=True)
    assert not study.runs.is_control.any()
    assert any("Skipped 1 run" in note for note in study.notes)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (sheet("control", "", "", "T"), "beyond doubt"),
        (sheet("control", "Control", "Control", ""), "beyond doubt"),
        (sheet("type", "T", "", "C"), "line 3: the type is missing"),
        (sheet("type", "", "", ""), "line 2: the type is missing"),
        (sheet("type", "TRUE", "TRUE", "FALSE"), "unknown"),
        ("a_1~A~T\na_2~A~T", "does not list 1 run .* gfp_1"),
        ("a_1~A~T\na_3~A~T\ngfp_1~GFP~C", "line 2: the run a_3 .* nearest are a_2"),
        ("a_1~A~T\na_2~a~T\ngfp_1~GFP~C", "differ only in case"),
        ("a_1~A~T\na_2~~T\ngfp_1~GFP~C", "line 2: the bait is missing"),
        ("run~type\na_1~T\na_2~T\ngfp_1~C", "no column names the baits"),
        ("a_1~A~1\na_2~A~2\ngfp_1~GFP~1", r"first row \(a_1, A, 1\) does not name the columns"),
        ("a_0~A\na_2~A\ngfp_1~GFP", "line 1: the run a_0"),
        ("x~y~z\na_1~A~p\na_2~A~p\ngfp_1~GFP~q", "no column names the baits"),
        (sheet("type~sample", "T~s", "T~s", "C~s"), "differ in their bait"),
    ],
)
def test_refusals(read, design, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        read(design)


def test_genes_tell_apart_baits_that_differ_only_in_case(read):
    design = "run~bait~type~gene\na_1~dl~T~dl\na_2~Dl~T~Dl\ngfp_1~GFP~C~"
    assert list(read(design).runs.baits) == ["dl", "Dl", "GFP"]


def test_control_baits(read):
    keys = "a_1~A\na_2~A\ngfp_1~GFP"
    assert list(read(keys, control_baits="gfp").runs.is_control) == [False, False, True]
    with pytest.raises(bp.BaitpreyError, match="No run has the bait YFP"):
        read(keys, control_baits=["YFP"])


@pytest.mark.parametrize(
    ("wanted", "runs", "expected"),
    [
        (["a", "A"], ["A", "a"], {"a": 1, "A": 0}),
        (["X1.h"], ["1 h", "2 h"], {"X1.h": 0}),
        (["wt.1"], ["wt 1", "wt-1"], {}),
        (["wt.1"], ["mut.wt.1"], {}),
        (["a"], ["x/a.raw", "y/a.raw"], {}),
        (["y\\a"], ["x/a.raw", "y/a.raw"], {"y\\a": 1}),
        (["D:/data/a-1.raw"], ["D..data.a.1.raw", "D..data.ba.1.raw"], {"D:/data/a-1.raw": 0}),
    ],
)
def test_runs_match_only_where_unique(wanted, runs, expected):
    assert match_runs(wanted, runs) == expected


def test_a_bait_merged_over_its_replicates(save, tmp_path):
    book = openpyxl.Workbook()
    for row in ("run bait type", "a_1 A T", "a_2 A T", "gfp_1 GFP C"):
        book.active.append(row.split())
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "design.xlsx")
    assert list(bp.read(save(TABLE), tmp_path / "design.xlsx").runs.baits) == ["A", "A", "GFP"]


def test_genes_and_groups(read):
    study = read(sheet("type~gene~group", "T~ALPHA~x", "T~ALPHA~y", "C~~"))
    assert list(study.runs.groups) == ["x", "y", ""]
    assert list(study.bait_proteins) == [0, 0, -1]


@pytest.mark.parametrize(("quantity", "merged"), [("counts", 13), ("intensities", 6.5)])
def test_repeat_injections_are_merged(read, values, quantity, merged):
    study = read(sheet("type~sample", "T~a", "T~a", "C~"), quantity=quantity)
    assert values(study) == {("a", "P1"): merged, ("a", "P2"): 3, ("gfp_1", "P2"): 2}


def test_a_design_as_a_frame_replaces_the_bait_file(read, tmp_path):
    read(sheet("type", "T", "T", "C")).write_saint(tmp_path / "triple")
    design = pd.DataFrame({"bait": ["B", "G"], "control": [False, True]}, index=["a_2", "gfp_1"])
    study = bp.read(tmp_path / "triple", design, skip_unlisted=True)
    assert study.to_dense().tolist() == [[4, 0], [0, 2]]
    assert list(study.runs.baits) == ["B", "G"]


def test_outside_controls(read, save, values):
    crapome = save(
        "PROTID~GENEID~FREQ~ALL_NUMSPECSTOT~CC1_NUMSPECSTOT\nNP_2~G2~1~6~6\nNP_7~G7~1~4~4", "cc"
    )
    study = read(sheet("type", "T", "T", "C"), controls=crapome)
    assert list(study.runs.is_control) == [False, False, True, True]
    assert {("CC1", "P2"): 6, ("CC1", "NP_7"): 4}.items() <= values(study).items()
    assert any("50% of the study's proteins" in note for note in study.notes)
    assert study.sources[-1] == str(crapome)
    with pytest.warns(bp.BaitpreyWarning, match="deeper"):
        read(sheet("type", "T", "T", "C"), controls=save("protein~c\nP2~90", "deep"))
    with pytest.raises(bp.BaitpreyError, match="same kind of names"):
        read(sheet("type", "T", "T", "C"), controls=save("protein~c\nYAL1~9", "yeast"))


def test_a_draft_is_unusable_until_its_types_are_filled_in(save, tmp_path):
    table, path = save(TABLE.replace("gfp", "control")), tmp_path / "design.tsv"
    assert "may be controls" in run("baitprey", "design", table, "-o", path).stderr
    with pytest.raises(bp.BaitpreyError, match="type is missing"):
        bp.read(table, path)
    assert "--force" in run("baitprey", "design", table, "-o", path).stderr
    study = bp.read(table, bp.draft_design(table, control_baits="control"))
    assert list(study.runs.baits) == ["a", "a", "control"]
    assert list(study.runs.is_control) == [False, False, True]


def test_a_draft_from_fragpipe_keeps_experiments_apart(save):
    rows = [("a", "EZH2_WT_1"), ("b", "EZH2_WT_1"), ("c", "EZH2_MUT_1")]
    text = "".join(f"{file}.raw~{sample}~{sample}~EZH2~1\n" for file, sample in rows)
    draft = bp.draft_design(save("file~sample~sample_name~condition~replicate\n" + text))
    assert draft.to_numpy().tolist() == [
        ["EZH2_WT_1", "EZH2_WT", "", ""],
        ["EZH2_MUT_1", "EZH2_MUT", "", ""],
    ]


def test_control_baits_can_be_an_array(read):
    study = read("a_1~A\na_2~A\ngfp_1~GFP", control_baits=pd.Series(["GFP", "GFP"]))
    assert list(study.runs.is_control) == [False, False, True]


def test_a_design_replaces_a_long_tables_own_however_bad(read):
    table = "run~bait~type~prey~count\na_1~~T~P1~4\na_2~A~?~P1~3\ngfp_1~G~T~P2~2"
    assert list(read(sheet("type", "T", "T", "C"), table).runs.baits) == ["A", "A", "GFP"]


def test_a_workbook_can_hold_its_design_and_hides_no_formula(tmp_path, values):
    book, path = openpyxl.Workbook(), tmp_path / "study.xlsx"
    for row in (["protein", "a", "c"], ["=P1", 4, 1]):
        book.active.append(row)
    design = book.create_sheet("Design")
    for row in (["run", "bait", "type"], ["a", "A", "T"], ["c", "G", "C"]):
        design.append(row)
    book.save(path)
    assert values(bp.read(path, path)) == {("a", "=P1"): 4, ("c", "=P1"): 1}
    book.active["B2"] = "=1+3"
    book.save(path)
    with pytest.raises(bp.BaitpreyError, match=r'row 2: "=1\+3" in column a'):
        bp.read(path, path)


def test_a_wide_design_over_endless_blank_lines_is_refused(read):
    with pytest.raises(bp.BaitpreyError, match="limit"):
        read(sheet("type" + "~" * 16_000, "T", "T", "C") + "\n" * 10**6)


@pytest.mark.parametrize(
    "table",
    [
        TABLE.replace("\n", "\n#!{Type}T~T~E~E~E\n", 1),
        "Accession~# PSMs~calc. pI~a_1~a_2~gfp_1\nP1~13~5.5~9~4~0\nP2~5~7.1~3~0~2",
        "ProteinName~Run~Count\nP1~a_1~9\nP1~a_2~4\nP2~a_1~3\nP2~gfp_1~2",
    ],
)
def test_tables_of_perseus_proteome_discoverer_and_msstats(read, table):
    study = read(sheet("type", "T", "T", "C"), table)
    assert study.to_dense().tolist() == [[9, 3], [4, 0], [0, 2]]
