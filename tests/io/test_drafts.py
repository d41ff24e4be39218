"""What a draft finds in the names of runs."""
# ruff: noqa: E501

import baitprey as bp
import pandas as pd
import pytest
from baitprey.io.design.names import baits_and_conditions
from baitprey.io.drafting import draft_table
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
    ],
)  # fmt: skip
def test_names(table, names, expected):
    draft = bp.draft_design(table(names.split("|")))
    found = draft.bait + "/" + draft.get("condition", "")
    assert "|".join(found.str.rstrip("/")) == expected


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
    assert note in " ".join(draft_table(table(names.split()), (), None, None, None).notes)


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
    draft = bp.draft_design(save(f"Protein IDs~{runs}\nP1~1e6~2e6~3e6~4e6"))
    assert list(draft.batch) == list("ppqq")
    assert "condition" not in draft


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
