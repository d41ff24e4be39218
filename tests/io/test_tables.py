"""The layouts of upstream programs, and plain long and wide tables."""
# ruff: noqa: E501

import baitprey as bp
import pandas as pd
import pytest

DESIGN = "run~bait~type\nA_1~ALPHA~T\nGFP_1~GFP~C"
EXPECTED = {("A_1", "P1"): 5, ("A_1", "P2"): 7, ("GFP_1", "P2"): 2}

LAYOUTS = {
    "FragPipe": """Protein~Protein ID~Gene~Combined Spectral Count~A_1 Spectral Count~GFP_1 Spectral Count~A_1 Unique Spectral Count~A_1 Total Spectral Count~A_1 Intensity
        sp|P1|X~P1~G1~5~5~0~1~9~0~
        sp|P2|X~P2~G2~9~7~2~1~9~0~
        rev_sp|P2|X~P2~G2~9~1~1~1~9~0~
        contam_sp|P3|X~P3~K1~9~1~1~1~9~0~""",
    "MaxQuant through R": """"","Majority.protein.IDs","Gene.names","MS.MS.count","MS.MS.count.A_1","MS.MS.count.GFP_1","Reverse","Potential.contaminant"
        "1","P1","G1",5,5,0,"",NA
        "2","P2","G2",9,7,2,"",NA
        "3","P3","K1",9,7,2,"","+"
        "4","P4","G4",9,7,2,"+",NA""",
    "DIA-NN": r"""Protein.Group~Genes~N.Sequences~D:\raw\A_1.raw~/data/GFP_1.d
        P1~G1~3~5~
        P2~G2~4~7~2
        cRAP-P3~K1~4~7~2
        ~~1~8~8""",
    "Spectronaut pivot": """PG.ProteinGroups;PG.Genes;[1] A_1.raw.PG.Qvalue;[1] A_1.raw.PG.Quantity;GFP_1.raw.PG.Quantity
        P1;G1;0,01;5,0;Filtered
        P2;G2;0,01;7,0;2,0""",
    "Spectronaut long": """R.Condition~R.FileName~R.Replicate~PG.ProteinGroups~PG.Genes~PG.Quantity~EG.PrecursorId
        x~A_1~1~P1~G1~5~AAK
        x~A_1~1~P1~G1~5~CCK
        x~A_1~1~P2~G2~7~DDK
        y~GFP_1~1~P2~G2~2~DDK""",
    "plain wide": """Exported 2026~~~~
        Accession~Gene symbol~Description~MW [kDa]~A_1~GFP_1~Total
        P1~G1~one~50.5~5~~5
        P2~G2~two~20~7~2~9
        P2~G2~two~20~7~2~9
        Total~~~~12~2~14""",
    "DIA-NN 1.8": "Protein.Group~Protein.Ids~Genes~A_1.raw~GFP_1.raw\nP1~P1;P8~G1~5~0\nP2~P2;P9~G2~7~2",
    "row names and genes": ",gene,A_1,GFP_1\nP1,G,5,0\nP2,G,7,2",
    "R matrix": '"A_1" "GFP_1"\n"P1" 5 0\n"P2" 7 2',
    "runs as rows": ",P1,P2\nA_1,5,7\nGFP_1,0,2",
    "SAINT's list": "A_1~ALPHA~P1~5\nA_1~ALPHA~P2~7\nGFP_1~GFP~P2~2",
}  # fmt: skip
OWN_DESIGN = {
    "REPRINT": "PROTID~GENEID~PROTLEN~A_1_SPC~GFP_1_SPC~\nna~na~na~ALPHA~CONTROL_1~\nP1~G1~9~5~0~\nP2~G2~9~7~2~",
    "CRAPome list": "ALPHA,A_1,P1,5\nALPHA,A_1,P2,7\nC,GFP_1,P2,2",
    "CRAPome list with header": "Bait Name,AP Name,Prey Name,SPC\nALPHA,A_1,P1,5\nALPHA,A_1,P2,7\nCONTROL,GFP_1,P2,2",
    "CompPASS": "Experiment ID~Replicate~Bait~Prey~Spectral Count\nA~1~ALPHA~P1~5\nA~2~ALPHA~P1~0\nA~1~ALPHA~P2~3\nA~1~ALPHA~P2~7\nGFP~1~Control~P2~2",
    "plain long": "id,count,protein,type,bait,sample\n1,5,P1,test,ALPHA,A_1\n2,7,P2,test,ALPHA,A_1\n3,2,P2,control,GFP,GFP_1",
    "runs as rows": "run,bait,type,P1,P2\nA_1,ALPHA,T,5,7\nGFP_1,GFP,C,0,2",
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(save, values, layout):
    study = bp.read(save(LAYOUTS[layout].replace("\n        ", "\n")), save(DESIGN, "design"))
    assert values(study) == EXPECTED
    assert list(study.runs.is_control) == [False, True]
    assert study.quantity == ("intensities" if layout[:3] in ("DIA", "Spe") else "counts")


@pytest.mark.parametrize("layout", OWN_DESIGN)
def test_tables_with_their_own_design(save, values, layout):
    study = bp.read(save(OWN_DESIGN[layout]))
    assert values(study) == EXPECTED
    assert list(study.runs.names[study.runs.is_control]) == ["GFP_1"]


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "csv.gz"])
def test_containers(save, values, tmp_path, ending):
    frame = pd.DataFrame({"Protein": ["P1", "P2"], "A_1": [5, 7], "GFP_1": [None, 2]})
    bp.write(frame, tmp_path / f"table.{ending}")
    assert values(bp.read(tmp_path / f"table.{ending}", save(DESIGN, "design"))) == EXPECTED


@pytest.mark.parametrize(
    ("quantity", "value"), [(None, 2000), ("intensities", 2000), ("lfq", 3000), ("ibaq", 4000)]
)
def test_choice_of_quantity(save, quantity, value):
    header = "Majority protein IDs~MS/MS count a~Intensity~Intensity a~LFQ intensity a~iBAQ peptides~iBAQ a"
    table = save(header + "\nP1~0~1~2000~3000~5~4000")
    study = bp.read(table, save("a~A~T", "design"), quantity=quantity)
    assert (study.quantity, study.cells.value.tolist()) == ("intensities", [value])


def test_contaminants_are_counted_and_a_bait_is_spared(save):
    table, design = save(LAYOUTS["FragPipe"]), save(DESIGN, "design")
    assert (
        "Dropped 1 decoy (or matches only by site) and 1 contaminant."
        in bp.read(table, design).notes
    )
    everything = bp.read(table, design, keep_contaminants=True, keep_decoys=True)
    assert list(everything.proteins.ids) == ["P1", "P2", "rev_sp|P2|X", "P3"]
    keratin = bp.read(table, save(DESIGN.replace("ALPHA", "FLAG-K1"), "design"))
    assert keratin.proteins.ids[keratin.bait_proteins[0]] == "P3"


def test_a_run_can_be_named_like_an_annotation(save, values):
    study = bp.read(save("gene~MAX~Score\nMYC~4~99"), save("MAX~MAX~T", "design"))
    assert values(study) == {("MAX", "MYC"): 4}


def test_row_names_can_be_numbers(save, values):
    study = bp.read(save('"","a"\n"7157",4'), save("a~A~T", "design"))
    assert values(study) == {("a", "7157"): 4}


def test_a_list_without_values_counts_ones(save, values):
    study = bp.read(save("# purification_name~bait~prey~score\nS1~A~A~\nS1~A~B~"))
    assert values(study) == {("S1", "A"): 1, ("S1", "B"): 1}


def test_unknown_columns_are_listed_and_can_be_named(save, values):
    table = save("Lauf~Köder~Beute~Menge\nr~A~P1~5\nr~A~P2~7")
    with pytest.raises(bp.BaitpreyError, match=r"Lauf, Köder, Beute, Menge.*--column"):
        bp.read(table)
    names = {"run": "Lauf", "bait": "köder", "prey": "Beute", "value": "Menge"}
    assert values(bp.read(table, columns=names)) == {("r", "P1"): 5, ("r", "P2"): 7}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("protein~A_1~GFP_1\nP1~5~0\nP1~0~3", {}, "line 3: the protein P1 is also in line 2"),
        ("protein~A_1~GFP_1\nP1~5~0\n~1~3", {}, "line 3: the protein is missing"),
        ("protein~A_1~GFP_1\nP1~5~0\nP2~1~-3", {}, "line 3: P2 in run GFP_1 .* negative"),
        ("protein~A_1~GFP_1\nP1~5~high\nP2~1~low", {}, 'line 2: "high" in column GFP_1'),
        ("protein~A_1~GFP_1\nP1~0.5~2.5", {}, "counts or intensities"),
        (LAYOUTS["Spectronaut pivot"], {"quantity": "counts"}, "no counts, only intensities"),
        (LAYOUTS["FragPipe"], {"quantity": "intensities"}, "all zero"),
        ("run~prey~NSAF\nA_1~P1~0.5", {}, "which column holds the values"),
        ("Bait~Prey~AvgP\nA~P1~0.5", {}, "holds scores"),
    ],
)
def test_refusals(save, table, options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.read(save(table), save(DESIGN, "design"), **options)


def test_a_table_without_a_design_points_to_the_draft(save):
    with pytest.raises(bp.BaitpreyError, match="baitprey design"):
        bp.read(save(LAYOUTS["DIA-NN"]))
