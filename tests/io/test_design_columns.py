"""Conditions, batches and further columns; the sheets of other programs; reading back."""
# ruff: noqa: E501

import re

import baitprey as bp
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

RUNS = ["a", "b", "c", "d", "e", "f"]
TABLE = "protein~" + "~".join(RUNS) + "\nP1~1~2~3~4~5~6\nP2~9~0~9~0~9~1"
PLAIN = {"run": RUNS, "bait": list("KKKKGG"), "type": list("TTTTCC")}
TREATED = ["DMSO", "DMSO", "drug", "drug", "DMSO", "drug"]


@pytest.fixture
def read(save):
    def read(design, table=TABLE, **options):
        sheet = save(design, "design") if isinstance(design, str) else pd.DataFrame(design)
        return bp.read(save(table), sheet, **options)

    return read


def said(study, words):
    return any(words in note for note in study.notes)


def test_every_column_is_kept(read):
    study = read(PLAIN | {"Condition": TREATED, "Batch": [1, 2] * 3, "operator": list("xyzuvw")})
    assert list(study.runs.conditions) == TREATED
    assert list(study.runs.batches) == ["1", "2"] * 3
    assert list(study.runs.others["operator"]) == list("xyzuvw")
    assert said(study, "further columns: operator")


@pytest.mark.parametrize(
    "header", ["treatment", "Time point", "characteristics[compound]", "Zusatz"]
)
def test_conditions_under_another_name(read, header):
    study = read(PLAIN | {header: TREATED})
    assert list(study.runs.conditions) == TREATED
    assert said(study, f"conditions from the column {header}")


def test_two_factors_make_one_condition(read):
    study = read(PLAIN | {"drug": list("xxyyxy"), "time": [0, 5] * 3})
    assert list(study.runs.conditions[:4]) == ["x 0", "x 5", "y 0", "y 5"]


def test_what_is_pooled_is_named(read):
    assert said(read(PLAIN | {"lot": list("xxyyxy")}), "Replicates differ in the column lot")
    with pytest.warns(bp.BaitpreyWarning, match="differ in time"):
        read(PLAIN | {"condition": TREATED, "time": [0, 5] * 3})


@pytest.mark.parametrize(
    "more",
    [
        {"condition": ["K"] * 4 + ["beads"] * 2},
        {"condition": ["bait"] * 4 + ["control"] * 2},
        {"condition": ["NA"] * 6},
        {"treatment": ["drug"] * 6},
        {"time": [f"1{n}:30" for n in range(6)]},
    ],
)
def test_what_is_no_condition(read, more):
    assert not read(PLAIN | more).runs.has_conditions


def test_conditions_name_the_baits_unless_they_cross_targets(read):
    study = read({"label": RUNS, "condition": list("KKKKGG"), "treatment": TREATED})
    assert (list(study.runs.baits), list(study.runs.conditions)) == (list("KKKKGG"), TREATED)
    study = read({"run": RUNS, "target": list("KKKKGG"), "condition": TREATED})
    assert (list(study.runs.baits), list(study.runs.conditions)) == (list("KKKKGG"), TREATED)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"condition": ["DMSO", "dmso", *"xxxx"]}, 'conditions "DMSO" and "dmso" differ only in case'),
        ({"type": list("TTTCCC")}, r"K is marked both T \(a, b, c\) and C \(d\)"),
        ({"condition": TREATED, "sample": [*"ssss", "", ""]}, "differ in their condition"),
    ],
)  # fmt: skip
def test_slips(read, more, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        read(PLAIN | more)


@pytest.mark.filterwarnings("error")
def test_a_bait_can_be_its_own_control(read):
    own = PLAIN | {"type": list("TTCCCC")}
    with pytest.warns(bp.BaitpreyWarning, match="both T and C"):
        read(own)
    assert read(own | {"condition": ["+dox"] * 2 + ["-dox"] * 4}).runs.is_control.sum() == 4


def test_columns_survive_merging_and_outside_controls(read, save):
    more = {
        "sample": [*"sstt", "", ""],
        "condition": TREATED,
        "batch": list("121111"),
        "vial": RUNS,
    }
    runs = read(PLAIN | more, controls=save("protein~cc\nP1~9\nP2~9", "outside")).runs
    assert list(runs.conditions) == ["DMSO", "drug", "DMSO", "drug", ""]
    assert list(runs.batches) == ["1;2", "1", "1", "1", ""]
    assert list(runs.others["vial"]) == ["a;b", "c;d", "e", "f", ""]


def test_a_long_table_gives_conditions_and_batches(save):
    rows = "".join(f"{r}~K~{c}~p~P1~4\n" for r, c in zip(RUNS, TREATED, strict=True))
    runs = bp.read(save("run~bait~condition~batch~prey~count\n" + rows)).runs
    assert (list(runs.conditions), set(runs.batches)) == (TREATED, {"p"})


CELLS = st.sampled_from(
    ["", "x", "+dox", "-", "=1", "'@a", "007", "1.50", "a,b", 'q"', "Δ 1", "TRUE"]
)
HEADERS = ["condition", "batch", "gene", "bait id", "group", "replicate", "treatment", "file", "+x"]


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
@given(
    st.dictionaries(st.sampled_from(HEADERS), st.lists(CELLS, min_size=6, max_size=6), max_size=4),
    st.sampled_from(["tsv", "csv", "csv.gz", "xlsx", "parquet"]),
)
def test_a_design_reads_back(tmp_path_factory, more, ending):
    folder = tmp_path_factory.mktemp("back")
    (folder / "t").write_text(TABLE.replace("~", "\t"))
    sheet = bp.read(folder / "t", pd.DataFrame(PLAIN | more)).runs.as_sheet()
    bp.write(pd.DataFrame(sheet), folder / f"d.{ending}")
    again = bp.read(folder / "t", folder / f"d.{ending}").runs.as_sheet()
    assert {h: list(c) for h, c in again.items()} == {h: list(c) for h, c in sheet.items()}


def annotation(*rows):
    lines = (f"{n}.raw~{n}~{n}~{c}~{r}\n" for n, c, r in map(str.split, rows))
    return "file~sample~sample_name~condition~replicate\n" + "".join(lines)


@pytest.mark.parametrize(
    ("rows", "baits"),
    [
        (["K_x K 1", "K_y K 2", "K_z K 3"], "K K K"),
        (["K_a K 1", "K_b K 1", "K_rep3 K 1"], "K K K"),
        (["K_1 K 1", "K_2 K 1", "beads_1 control 1"], "K K control"),
        (["K_WT_1 K 1", "K_WT_2 K 2", "K_MUT_3 K 3"], "K_WT K_WT K_MUT"),
        (["K_WT K 1", "K_MUT K 1", "G G 1"], "K_WT K_MUT G"),
        (["K_WT_a K_WT 1", "K_WT_x K_WT 2", "K_MUT_a K_MUT 1"], "K_WT K_WT K_MUT"),
        (["A_WT_1 wt 1", "A_WT_2 WT 2", "B_WT_1 WT 1", "G_1 G 1"], "A_WT A_WT B_WT G"),
        (["A_WT_1 WT 1", "A_WT_2 WT 2", "B_WT_3 WT 3", "B_WT_4 WT 4"], "A_WT A_WT B_WT B_WT"),
        (["K_WT_1 WT 1", "K_WT_2 WT 2", "K_M_1 M 1", "G_1 G 1"], "K_WT K_WT K_M G"),
        (["HEK_K_1 K 1", "HEK_K_2 K 2", "HEK_G_1 G 1", "HEK_G_2 G 2"], "K K G G"),
        (["K_rep1 rep1 1", "K_rep2 rep2 1", "K_rep3 rep3 1", "G_rep1 rep1 1"], "K K K G"),
        (["K_a a 1", "K_b b 1", "G_a a 1", "G_b b 1"], "K K G G"),
        (["K-1 K-1 1", "K-2 K-2 1", "G-1 G-1 1"], "K K G"),
        (["240105_K_r1 240105 1", "240105_K_r2 240105 1", "240105_G_r1 240105 1"], "K K G"),
        (["jan_K_1 K 1", "feb_K_2 K 2", "G_1 G 1"], "K K G"),
    ],
)
def test_fragpipes_annotation_as_written_and_as_edited(read, rows, baits):
    table = "protein~" + "~".join(row.split()[0] for row in rows) + "\nP1" + "~2" * len(rows)
    of_dia = re.sub(r"(?m)^(\S+\.raw)~[^~]+", r"\1~\1", annotation(*rows))
    for sheet in (annotation(*rows), of_dia):
        runs = read(sheet, table).runs
        assert (list(runs.baits), runs.has_conditions) == (baits.split(), False)


@pytest.mark.parametrize(("word", "conditions"), [("rep", ["", ""]), ("day", ["day1", "day2"])])
def test_fragpipes_conditions_beside_the_users_baits(read, word, conditions):
    rows = "".join(f"\nK~a~K_{word}{n}~K_{word}{n}~{word}{n}~1" for n in "12")
    table = f"protein~K_{word}1~K_{word}2\nP1~1~2"
    runs = read("bait~file~sample~sample_name~condition~replicate" + rows, table).runs
    assert list(runs.conditions) == conditions


@pytest.mark.parametrize("types", [PLAIN, {"run": RUNS, "bait": PLAIN["bait"]}])
def test_a_group_that_pairs_nothing_leaves_the_controls_in_use(read, types):
    for groups, conditions in (("xxxxzz", ""), ("xxyyzz", "xxyyzz")):
        study = read(types | {"group": list(groups)}, control_baits="G")
        assert {len(each.controls) for each in study.replicates.comparisons} == {2}
        assert "".join(study.runs.conditions) == conditions


def test_controls_of_a_group_without_pull_downs_are_named(read):
    with pytest.warns(bp.BaitpreyWarning, match="group z go unused"):
        read(PLAIN | {"group": list("xxxxxz")})


def test_the_sample_column_is_not_questioned(read):
    assert not said(read(PLAIN | {"sample": list("ssttuu")}), "Replicates differ")


def test_fragpipes_annotation_of_plexes(read):
    rows = "".join(
        f"{plex}~12{n}~{bait}_{n}~{bait}~{bait}~{n}\n"
        for n, plex in enumerate("pq")
        for bait in "KG"
    )
    header = "plex~channel~sample~sample_name~condition~replicate\n"
    runs = read(header + rows, "protein~K_0~G_0~K_1~G_1\nP1~1~2~3~4").runs
    assert (list(runs.baits), list(runs.batches)) == (list("KGKG"), list("ppqq"))


def test_a_manifest_of_dia_runs(read, save):
    manifest = "x/a.raw~K~1~DIA\nx/b.raw~K~1~DIA\nx/c.raw~K~2~DIA-Quant\nx/d.raw~G~~DIA\nx/e.raw~G~~DIA\nl.raw~K~1~DDA\nm.raw~~~DIA-Lib"
    table = (
        "protein~" + "~".join(f"/y/{run}_uncalibrated.mzML" for run in "abcde") + "\nP1~1~2~4~8~16"
    )
    for design in (manifest, bp.draft_design(save(manifest, "m"), control_baits="G")):
        study = read(design, table, control_baits="G")
        assert list(study.runs.baits) == list("KKGG")
        assert study.to_dense().ravel().tolist() == [3, 4, 8, 16]
    assert said(read(manifest, table), "Left out 2 runs for the spectral library: l, m")


def sdrf(header, *rows):
    lines = (f"{row}~run {run}~{run}.raw\n" for run, row in zip(RUNS, rows, strict=True))
    return f"source name~{header}~assay name~comment[data file]\n" + "".join(lines)


def test_sdrf_with_a_bait_and_a_factor(read):
    baits = ["NT=K;AC=1"] * 4 + ["not applicable"] * 2
    kinds = ["single cell"] * 4 + ["negative control"] * 2
    rows = map("~".join, zip("ssssss", baits, TREATED, kinds, strict=True))
    runs = read(
        sdrf("Characteristics[bait]~Factor Value[compound]~characteristics[sample type]", *rows)
    ).runs
    assert list(runs.baits[:4]) == list("KKKK")
    assert (list(runs.conditions), list(runs.is_control)) == (TREATED, [False] * 4 + [True] * 2)


def test_sdrf_fractions_add_up_and_injections_are_averaged(read):
    header = "comment[fraction identifier]~comment[technical replicate]~factor value[x]"
    design = sdrf(header, "s~1~1~K", "s~1~2~K", "s~2~1~K", "s~2~2~K", "t~1~1~G", "u~1~1~G")
    study = read(design, quantity="intensities")
    assert study.to_dense().tolist() == [[1.5 + 3.5, 18], [5, 9], [6, 1]]


def test_sdrf_of_labelled_plexes(read):
    rows = "".join(
        f"{run}~TMT12{n % 3}~p{n // 3}_f{fraction}.raw~{bait}\n"
        for fraction in (1, 2)
        for n, (run, bait) in enumerate(zip(RUNS, "KKGKKG", strict=True))
    )
    runs = read("source name~comment[label]~comment[data file]~factor value[bait]\n" + rows).runs
    assert (list(runs.baits), list(runs.batches)) == (list("KKGKKG"), ["p0_f1"] * 3 + ["p1_f1"] * 3)


def test_sdrf_without_a_factor(read):
    with pytest.raises(bp.BaitpreyError, match=r"Add a column factor value\[bait\]"):
        read(sdrf("characteristics[organism]", *["s~human"] * 6))


def test_sdrf_for_maxquants_channels_with_two_factors(read):
    table = "Protein IDs~" + "~".join(f"Reporter intensity corrected {n}" for n in (1, 2, 3))
    rows = "c~TMT127C~p.raw~x~G\na~TMT126~p.raw~x~K\nb~TMT127N~p.raw~y~K"
    header = "source name~comment[label]~comment[data file]~factor value[time]~factor value[line]"
    study = read(f"{header}\n{rows}", table + "\nP1~1e6~2e6~3e6", control_baits="G")
    assert (list(study.runs.baits), list(study.runs.conditions)) == (list("GKK"), list("xxy"))
    assert study.to_dense().ravel().tolist() == [3e6, 1e6, 2e6]


def test_a_design_of_merged_samples_fits_the_runs_and_the_samples(read):
    study = read(PLAIN | {"sample": [*"sstt", "", ""], "batch": list("121111"), "vial": RUNS})
    for table in (TABLE, "protein~s~t~e~f\nP1~3~7~5~6\nP2~9~9~9~1"):
        again = read(study.design, table)
        pd.testing.assert_frame_equal(again.design, study.design)
        assert (again.to_dense() == study.to_dense()).all()
