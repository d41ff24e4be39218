"""What a draft finds in the names of runs."""
# ruff: noqa: E501

import baitprey as bp
import pandas as pd
import pytest
from baitprey.io.design.names import baits_and_conditions
from baitprey.io.drafting import draft, is_design_sheet
from hypothesis import example, given
from hypothesis import strategies as st
from support import public_data


@pytest.fixture
def table(save):
    def table(names, genes=("HDAC1", "HDAC2", "KIN")):
        rows = "".join(f"\nP{gene}~{gene}" + "~3" * len(names) for gene in genes)
        return save("protein~gene~" + "~".join(names) + rows)

    return table


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("KIN_IP04|KIN_IP11|GFP1|GFP2|GFP4", "KIN|KIN|GFP|GFP|GFP"),
        ("HDAC1|HDAC2|K48|K63|IgG-a|IgG-b", "HDAC1|HDAC2|K48|K63|IgG|IgG"),
        ("KIN_N|KIN_C|KIN_R273|KIN_R175", "KIN_N|KIN_C|KIN_R273|KIN_R175"),
        ("20240105_QE0412_KIN_rep1|20240105_QE0413_GFP_rep1|20240106_QE0419_KIN_rep2", "KIN|GFP|KIN"),
        ("01_KIN|02_GFP|03_KIN|04_GFP", "KIN|GFP|KIN|GFP"),
        ("KIN_1_S1-A1_1_3601|KIN_2_S1-A2_1_3602|GFP_1_S1-B1_1_3603", "KIN|KIN|GFP"),
        ("KIN_1_DIA|KIN_2_DIA|GFP_1_DIA", "KIN|KIN|GFP"),
        ("KIN_rep1_DMSO|KIN_rep2_DMSO|KIN_rep1_MG132|GFP_rep1", "KIN/DMSO|KIN/DMSO|KIN/MG132|GFP"),
        ("DMSO-KIN-1|drug-KIN-1|DMSO-GFP-1|drug-GFP-1", "KIN/DMSO|KIN/drug|GFP/DMSO|GFP/drug"),
        ("A_x_1|A_y_1|B_x_1|B_y_1", "A/x|A/y|B/x|B/y"),
        ("KIN_0min_1|KIN_5min_1|FLAG_GFP_1", "KIN/0min|KIN/5min|FLAG_GFP"),
        ("A_IP_1|A_IgG_1|B_IP_1|B_IgG_1", "IP/A|IgG/A|IP/B|IgG/B"),
        ("+dox_1|+dox_2|-dox_1", "+dox|+dox|-dox"),
        ("Mut1_1|Mut1_2|Mut2_1|Mut2_2|WT_1|WT_2", "Mut1|Mut1|Mut2|Mut2|WT|WT"),
        ("Mut1_rep1|Mut1_rep2|Mut2_rep1|WT_rep1", "Mut1|Mut1|Mut2|WT"),
        ("HDAC1_1|HDAC1_2|HDAC2_1|HDAC2_2", "HDAC1|HDAC1|HDAC2|HDAC2"),
        ("HDAC11|HDAC12|HDAC21|HDAC22", "HDAC1|HDAC1|HDAC2|HDAC2"),
        ("14469_A|14469_B|14470_A|14470_B|14471_A|14471_B", "14469|14469|14470|14470|14471|14471"),
        ("KIN_R273_1|KIN_R175_1|KIN_R248_1|GFP_1", "KIN_R273|KIN_R175|KIN_R248|GFP"),
        ("KIN_100_1|KIN_100_2|KIN_500_1|KIN_500_2|GFP_200_1|GFP_200_2", "KIN_100|KIN_100|KIN_500|KIN_500|GFP_200|GFP_200"),
        ("KIN_1_30|KIN_2_30|KIN_1_60|KIN_2_60|GFP_1_30|GFP_1_60|GFP_2_30|GFP_2_60", "KIN/30|KIN/30|KIN/60|KIN/60|GFP/30|GFP/60|GFP/30|GFP/60"),
        ("KIN_1_DMSO|KIN_2_DMSO|KIN_1_drug|KIN_2_drug|GFP_1|GFP_2", "KIN/DMSO|KIN/DMSO|KIN/drug|KIN/drug|GFP|GFP"),
        ("KIN_ctrl_1|KIN_heat_1|GFP_ctrl_1|GFP_heat_1", "KIN/ctrl|KIN/heat|GFP/ctrl|GFP/heat"),
        ("KIN_day1_1|KIN_day1_2|KIN_day2_1|KIN_day2_2|GFP_day1_1|GFP_day2_1", "KIN/day1|KIN/day1|KIN/day2|KIN/day2|GFP/day1|GFP/day2"),
        ("KIN_1h_1|KIN_1h_2|KIN_2h_1|KIN_2h_2|GFP_1h_1|GFP_2h_1", "KIN/1h|KIN/1h|KIN/2h|KIN/2h|GFP/1h|GFP/2h"),
        ("KIN_WT_1|KIN_WT_2|KIN_K72R_1|KIN_K72R_2", "KIN_WT|KIN_WT|KIN_K72R|KIN_K72R"),
        ("p53_WT_1|p53_WT_2|p53_R175H_1|p53_R175H_2", "p53_WT|p53_WT|p53_R175H|p53_R175H"),
        ("KIN_S21_1|KIN_S21_2|KIN_S76_1|KIN_S76_2|GFP_1", "KIN_S21|KIN_S21|KIN_S76|KIN_S76|GFP"),
        ("11_KIN_1|12_KIN_2|13_GFP_1|14_GFP_2|15_Pool_1|15_Pool_2", "KIN|KIN|GFP|GFP|Pool|Pool"),
        ("390338_KIN_1|390345_KIN_2|390352_GFP_1|390359_GFP_2", "KIN|KIN|GFP|GFP"),
        ("KIN+1|KIN+2|GFP1|GFP2", "KIN+|KIN+|GFP|GFP"),
        ("kin_1|KIN_2|KIN-3|GFP 1|gfp_2", "kin|kin|kin|GFP|GFP"),
        ("dl_1|dl_2|Dl_1|Dl_2", "dl|dl|Dl|Dl"),
        ("5101 KIN 1|5102 KIN 2|5104 GFP 1|5105 GFP 2|5107 Pool 1|5107 Pool 2", "KIN|KIN|GFP|GFP|Pool|Pool"),
        ("S5101_KIN_1|S5102_KIN_2|S5104_GFP_1|S5105_GFP_2|blank", "KIN|KIN|GFP|GFP|blank"),
        ("KIN_1|KIN_2_20240105123456|KIN_3_rerun|GFP_1|GFP_2", "KIN|KIN|KIN|GFP|GFP"),
        ("F1: Sample, KIN, DMSO, 1|F2: Sample, KIN, DMSO, 2|F3: Sample, KIN, drug, 1|F4: Control, GFP, n/a, 1", "KIN/DMSO|KIN/DMSO|KIN/drug|GFP"),
        ("F1: Sample|F2: Sample|F3: Control|F4: Control", "Sample|Sample|Control|Control"),
        ("F1: 126, Sample, KIN|F1: 127N, Sample, KIN|F1: 127C, Control, GFP|F1: 128N, Control, GFP", "KIN|KIN|GFP|GFP"),
    ],
)  # fmt: skip
def test_names(table, names, expected):
    sheet = bp.draft_design(table(names.split("|"))).set_index("run").loc[names.split("|")]
    found = sheet.bait + "/" + sheet.get("condition", "")
    assert "|".join(found.str.rstrip("/")) == expected


# b is the bait, r the replicate, n the run's number, a and w the replicate as a letter and a well.
HABITS = """
    {b}_{r}_e1  {b}_{r}_DIA_60min  {b}{r}_DIA  {b}_{r}_1  {b}-{r}-IP  {b}.{r}.  {b}_{a}_MS2  {b}_{r}{a}  {r}_{b}  {r}-{b}
    {b}rep{r}  {b}_Rep_{a}  {b}~replicate~{r}  rep{r}_{b}  R{r}_{b}  {b}_BR{r}_TR1  {b}_exp{r}  {b}_e{r}  {b}_no{r}  {b}~({r})
    {b}~#{r}  {b}_{n}  {b}{n}  {b}_0{n}_lumos  {n}_{b}_{r}  {n}_{b}  510{n}~{b}~{r}  {b}_{r}_510{n}  S{n}_{b}_{r}  Sample{n}_{b}
    {b}_{r}_S{n}  {w}_{b}_{r}  {b}_{r}_{w}  {b}_{w}  JS240{n}_{b}_{a}  {s}_{b}_{r}  P123-{n}_{b}_{r}  Ex{s}_{n}_{b}_{r}
    20240105_{b}_{r}  2024-01-0{r}_{b}  2024_01_05_00{n}_{b}_{r}  24010{r}_{b}_{r}  05Jan2024_{b}_{r}  {b}_{r}_05012024
    20240105_QE_JS_HEK_{b}_{r}  20240105_00{n}_S39650{n}_{b}_{r}  {b}_{r}_Slot1-{n}_1_25{n}  {b}_{r}_BA{n}_01_123{n}
    F{n}:~Sample,~{b}  F{n}~Sample~{b}~{r}  F{n}.Sample.{b}  [{n}]~{b}_{r}  TMT12{c}_{b}  {b}_{i}  HEK293_{b}_IP_{r}
    {b}_{a}_01  {b}{a}  {b}_B{r}T1  F24010{r}_0{n}_{b}_{r}
"""


@pytest.mark.parametrize("habit", HABITS.split())
@pytest.mark.parametrize("replicates", [2, 3])
def test_naming_habits(habit, replicates):
    baits = [bait for bait in ("KINA", "GFP") for _ in range(replicates)]
    names = [
        habit.replace("~", " ").format(
            b=bait, r=r + 1, n=n + 1, a="abc"[r], i="I" * (r + 1), w=f"{'AB'[n // replicates]}{r + 1}",
            s=n * 7919 % 9000 + 1000, c=("6", "7N", "7C", "8N", "8C", "9N")[n],
        )
        for n, bait in enumerate(baits)
        for r in [n % replicates]
    ]  # fmt: skip
    assert baits_and_conditions(names, {"kina"}) == (baits, [""] * len(baits))


@pytest.mark.parametrize(
    ("baits", "controls"),
    [
        ("KIN GFP beads", "GFP beads"), ("GFP-KIN GFP-only", "GFP-only"), ("KIN_IP KIN_IgG", "KIN_IgG"),
        ("GFP IgG", "IgG"), ("GFP_p53 GFP", "GFP"), ("KIN WT", ""), ("KIN_WT KIN_mut", ""), ("KIN NESTIN", ""),
    ],
)  # fmt: skip
def test_likely_controls(table, baits, controls):
    made = draft(table([f"{bait}_{n}" for bait in baits.split() for n in "12"]))
    assert made.likely_controls == [f"{bait}_{n}" for bait in controls.split() for n in "12"]


def test_repeat_injections_are_drafted_as_samples(table):
    path = table([f"{bait}_{n}_inj{k}" for bait in ("KIN", "GFP") for n in "12" for k in "12"])
    study = bp.read(path, bp.draft_design(path, control_baits="GFP"))
    assert list(study.runs.names) == ["KIN_1", "KIN_2", "GFP_1", "GFP_2"]
    for sets in (["KIN", "GFP"], ["KIN_30", "KIN_60", "GFP_30"], ["HDAC1", "HDAC2"]):
        assert "sample" not in bp.draft_design(table([f"{s}_run{n}" for s in sets for n in "12"]))


def test_a_draft_completes_the_users_sheet(table, save):
    path = table(["KIN_1", "KIN_2", "GFP_1", "GFP_2"])
    sheet = save("# cutoffs: a=1, b=2\nrun~bait~lot\nKIN_2~K~x\nKIN_1~K~y", "design")
    made = draft(path, sheet)
    rows = made.table.to_frame()[["run", "bait", "lot"]].agg(" ".join, axis=1)
    assert rows.tolist() == ["KIN_2 K x", "KIN_1 K y", "GFP_1 GFP ", "GFP_2 GFP "]
    assert made.unlisted == made.likely_controls == ["GFP_1", "GFP_2"]
    assert set(made.measurements.cells.run) == {0, 1, 2, 3}
    assert made.places == [1, 0, 2, 3]
    assert not any("Left out" in note for note in made.table.notes)
    assert (is_design_sheet(sheet), is_design_sheet(path)) == (True, False)


def test_a_draft_keeps_the_quantity_that_a_sheet_chose(save):
    header = "Protein IDs~MS/MS count K~MS/MS count G~LFQ intensity K~LFQ intensity G"
    path = save(header + "\nP1~3~1~3e6~1e6")
    sheet = save("run~bait~type\nLFQ intensity K~K~T\nLFQ intensity G~G~C", "design")
    assert bp.read(path, draft(path, sheet).table.to_frame()).quantity == "intensities"


def test_a_workbook_with_measurements_on_any_sheet_is_no_design_sheet(tmp_path):
    sheets = {"Log": pd.DataFrame({"Step": ["lyse", "wash"], "By": "Jo"}), "P": table_of("xyz")}
    bp.io.write_workbook(sheets, tmp_path / "both.xlsx")
    assert not is_design_sheet(tmp_path / "both.xlsx")


@given(st.lists(st.text("aAr12_- .+", min_size=1, max_size=9), min_size=1, max_size=6, unique=True))
@example(["1_"])
def test_every_name_gets_a_bait(names):
    assert all(baits_and_conditions(names, ())[0])


@pytest.mark.parametrize(
    ("names", "note"),
    [
        ("red blue green", "Found no replicates in the runs' names"),
        ("run_1 run_2 run_3", "do not tell the baits apart"),
        ("KIN_1 KIN_2 GFP", "Found no replicates of GFP"),
    ],
)
def test_what_is_not_found_is_said(table, names, note):
    assert note in " ".join(draft(table(names.split())).table.notes)


@pytest.mark.parametrize(("control", "types"), [("gfp", "TTCC"), ("GFP_DMSO", "TTCT")])
def test_controls_go_by_bait_or_by_name(table, control, types):
    path = table(["KIN_DMSO_1", "KIN_drug_1", "GFP_DMSO_1", "GFP_drug_1"])
    assert "".join(bp.draft_design(path, control_baits=control).type) == types
    with pytest.raises(bp.BaitpreyError, match="No run has the bait DMSO"):
        bp.draft_design(path, control_baits="DMSO")


@pytest.mark.parametrize(
    "study",
    ["cbl_spc", "diubi", "dub_spc", "mafg", "opencell_pilot", "rime", "swath", "tcr", "tip49_spc", "yeast_mito"],
)  # fmt: skip
def test_the_replicates_of_public_studies(study):
    path = public_data(f"truth/studies/{study}/design.tsv")
    design = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    drafted = list(zip(*baits_and_conditions(design.run.tolist(), ()), strict=True))
    stated = design.groupby([c for c in ("bait", "condition", "group") if c in design]).ngroup()
    assert len(set(zip(drafted, stated, strict=True))) == len(set(drafted)) == stated.nunique()


def test_a_draft_keeps_the_plexes_as_batches(save):
    runs = "~".join(f"Reporter intensity corrected {n} {plex}" for plex in "pq" for n in (1, 2))
    sheet = bp.draft_design(save(f"Protein IDs~{runs}\nP1~1e6~2e6~3e6~4e6"))
    assert list(sheet.batch) == list("ppqq")
    assert "condition" not in sheet


def table_of(runs, genes=("A", "B")):
    return pd.DataFrame({"gene": genes, **dict.fromkeys(runs, 5)})


def test_the_untreated_condition_comes_first_as_contrasts_are_against_it():
    runs = [
        f"{bait}_{drug}_{n}" for bait in ("KIN", "GFP") for drug in ("drug", "DMSO") for n in "12"
    ]
    design = bp.draft_design(table_of(runs))
    assert design.condition.tolist() == ["DMSO"] * 4 + ["drug"] * 4
    assert all(
        f"{bait}_{drug}" in run
        for run, bait, drug in design[["run", "bait", "condition"]].to_numpy()
    )


def test_a_running_number_of_three_digits_is_dropped_unless_it_makes_a_gene():
    runs = [
        f"QE{101 + n}_{bait}_{n % 2 + 1}" for n, bait in enumerate(["KIN", "KIN", "GFP", "GFP"])
    ]
    assert bp.draft_design(table_of(runs)).bait.tolist() == ["KIN", "KIN", "GFP", "GFP"]
    fingers = table_of(["ZNF148_IP", "ZNF384_IP"], ["ZNF148", "ZNF384"])
    assert bp.draft_design(fingers).bait.tolist() == ["ZNF148", "ZNF384"]
