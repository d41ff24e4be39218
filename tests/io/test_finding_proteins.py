"""Which sheet, which columns and which rows are the proteins, the runs and the bait."""
# ruff: noqa: E501

import baitprey as bp
import numpy as np
import openpyxl
import pandas as pd
import pytest
from baitprey.io.text.workbooks import sheet_names

RUNS = ["KINA_1", "KINA_2", "GFP_1", "GFP_2"]
DESIGN = pd.DataFrame({"run": RUNS, "bait": ["KINA", "KINA", "GFP", "GFP"], "type": list("TTCC")})
GENES = ["KINA", "PALB", "BG1", "BG2", "BG3", "BG4"]
VALUES = np.arange(11, 35).reshape(4, 6)
RUN_COLUMNS = dict(zip(RUNS, VALUES * 1e6, strict=True))
PROTEINS = [["gene", *RUNS], *zip(GENES, *VALUES.tolist(), strict=True)]
OTHERS = {
    "Samples": [["Sample", "Tube", "Beads, uL", "Trypsin, ng"], *([run, 7, 30, 200] for run in RUNS)],
    "Proben": [["Probe", "Menge", "Ausbeute"], *([run, 7, 30] for run in RUNS)],
    "Steps": [["Step", *RUNS], ["uL of 10 mM DTT", 5, 5, 5, 5], ["Beads (ul)", 9, 9, 9, 9]],
    "Schritte": [["Schritt", *RUNS], ["Waschen", 5, 5, 5, 5], ["Verdau", 9, 9, 9, 9]],
    "Contents": [["Sheet", "Description", "Rows"], ["S1", "Spectra", 6], ["S2", "Enriched", 2]],
    "Legend": [["Column", "Meaning"], ["gene", "The gene"], ["KINA_1", "Spectra in this run"]],
    "Design": [["run", "bait", "type", "gene"], *([*row, "KINA"] for row in DESIGN.values)],
    "Assay": [["Sample", "Protein (ug)", "Value"], *([run, 70 + n, 3] for n, run in enumerate(RUNS))],
    "Lysates": [["Sample", "Protein", "Quantity"], *([run, run[:-2], 3] for run in RUNS)],
    "Primers": [["Gene", "Primer", "Tm"], ["KINA", "ACGT", 61], ["GFP", "TTGA", 59]],
    "SAINT": [["Bait", "Prey", "AvgP"], ["KINA", "PALB", 1]],
    "Volcano": [["gene", "logFC", "adj.P.Val"], ["PALB", 3.5, 0.01]],
    "Top hits": PROTEINS[:3],
    "Peptides": [["Sequence", "Proteins", *RUNS], ["AAK", "P1", 1, 2, 3, 4]],
}  # fmt: skip


@pytest.fixture
def workbook(tmp_path):
    def saved(**sheets):
        book = openpyxl.Workbook(write_only=True)
        for name, rows in sheets.items():
            list(map(book.create_sheet(name).append, rows))
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return saved


@pytest.mark.parametrize("first", OTHERS)
def test_a_workbooks_proteins_are_found(workbook, first):
    path = workbook(**{first: OTHERS[first]}, Data=PROTEINS, More=PROTEINS[:4])
    study = bp.read(path, DESIGN)
    assert study.to_dense().tolist() == VALUES.tolist()
    assert [note.fields["sheet"] for note in study.notes if "the sheet" in note] == ["Data"]
    assert list(bp.draft_design(path).run) == RUNS
    assert sheet_names(path) == [first, "Data", "More"]


def test_results_come_from_the_first_sheet_whatever_its_name(workbook):
    path = workbook(Hits=OTHERS["SAINT"], Data=PROTEINS)
    assert list(bp.read_results(path).columns) == ["Bait", "Prey", "AvgP"]


def test_the_design_tells_experiments_apart(workbook):
    path = workbook(Pilot=[["gene", "a", "b"], ["KINA", 1, 2]], Main=PROTEINS)
    assert bp.read(path, DESIGN).shape == VALUES.shape


def test_a_damaged_sheet_is_not_passed_over(workbook):
    path = workbook(Data=[*PROTEINS, ["BG5", 1, "oops", 2, 3]], Scaled=PROTEINS)
    with pytest.raises(bp.BaitpreyError, match=r'sheet Data\), row 8: "oops"'):
        bp.read(path, DESIGN)


def test_a_workbook_without_proteins_is_refused(workbook, save):
    with pytest.raises(bp.BaitpreyError, match=r"lists no proteins.*--sheet"):
        bp.read(workbook(Samples=OTHERS["Samples"], Steps=OTHERS["Steps"]), DESIGN)
    assert sheet_names(save("a~b")) == []


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (["File.Name", "Precursors.Identified", "Proteins.Identified"], "pg_matrix"),
        (["Raw file", "MS/MS submitted", "MS/MS identified"], "proteinGroups"),
        (["Run", "Precursors", "Peptides"], "lists no proteins"),
        (["Sample", "Volume (uL)", "Conc. [mg/ml]"], "lists no proteins"),
    ],
)
def test_statistics_of_runs_are_no_proteins(header, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.read(pd.DataFrame([[run, 90, 12] for run in RUNS], columns=header), DESIGN)


@pytest.mark.parametrize(
    "name",
    ["logFC", "log2FC_KINA_vs_GFP", "adj.P.Val", "KINA_vs_GFP_p.adj", "-Log p-value KINA_GFP",
     "Student's T-test Difference KINA_GFP", "max_pep", "max_PG.Q.val", "AveExpr", "KINA/GFP ratio",
     "Mean KINA", "GFP_avg", "KINA SD"],
)  # fmt: skip
def test_a_statistic_is_no_run_by_its_name(name):
    table = pd.DataFrame({"gene": GENES, name: range(2, 8), **dict(zip(RUNS, VALUES, strict=True))})
    assert list(bp.draft_design(table).run) == RUNS
    assert bp.read(table, DESIGN).shape == VALUES.shape


@pytest.mark.parametrize(("scale", "cells"), [(1, [-1.5, 2.5]), (1, [0.01, 0.5]), (1e6, [3, 70])])
def test_a_statistic_is_no_run_by_its_values(scale, cells):
    runs = dict(zip(RUNS, VALUES * scale, strict=True))
    table = pd.DataFrame({"gene": GENES, "Effekt": cells * 3, **runs})
    assert list(bp.draft_design(table).run) == RUNS


def test_runs_can_be_named_like_statistics():
    names = ["Fc_1", "PEP_2", "diff_3", "SD_1", "B", "empty"]
    table = pd.DataFrame({"gene": GENES, **dict.fromkeys(names, VALUES[0] * 1e6), "empty": 0})
    assert list(bp.draft_design(table).run) == names


def long(**columns):
    known = {"RUNS": np.repeat(RUNS, 6), "GENES": GENES * 4, "VALUES": VALUES.ravel() + 0.5}
    known |= {"NUMBERS": np.repeat([4, 3, 2, 1], 6), "BAITS": np.repeat(DESIGN.bait.values, 6)}
    return pd.DataFrame({header: known.get(cells, cells) for header, cells in columns.items()})


@pytest.mark.parametrize(
    "table",
    [
        long(RUN="NUMBERS", Protein="GENES", LogIntensities="VALUES", originalRUN="RUNS", GROUP="BAITS"),
        long(sampleName="RUNS", protein_Id="GENES", group_="BAITS", isotopeLabel="light", medpolish="VALUES"),
        long(Run="plex", Channel="NUMBERS", Protein="GENES", Abundance="VALUES", BioReplicate="RUNS"),
        long(Lauf="RUNS", Protein="GENES", Intensity="VALUES"),
        long(file="NUMBERS", Protein="GENES", Label="RUNS", log2Intensity="VALUES"),
        long(**{"R.FileName": "RUNS", "PG.ProteinGroups": "GENES", "PG.Quantity": 1e5, "PG.Log2Quantity": "VALUES"}),
    ],
)  # fmt: skip
def test_long_tables_of_other_tools(table):
    study = bp.read(table, DESIGN, quantity="log2")
    np.testing.assert_allclose(np.log2(study.to_dense()), VALUES + 0.5)


def test_msstats_names_its_baits():
    table = long(RUN="NUMBERS", Protein="GENES", LogIntensities="VALUES", originalRUN="RUNS", GROUP="BAITS")  # fmt: skip
    study = bp.read(table, control_baits="GFP", quantity="log2")
    assert study.design[DESIGN.columns].to_dict("list") == DESIGN.to_dict("list")


@pytest.mark.parametrize("run", ["RUNS", "NUMBERS"])
def test_rows_of_different_runs_are_not_to_be_added_up(run):
    with pytest.raises(bp.BaitpreyError, match="--column run=") as error:
        bp.draft_design(long(Lauf=run, Protein="GENES", Menge="VALUES"))
    assert "add" not in str(error.value).lower()


def pivot(more=(), **quantities):
    table = {"PG.ProteinGroups": GENES, **dict(more)}
    for name, values in quantities.items():
        table |= {f"[1] {run}.raw.PG.{name}": row for run, row in zip(RUNS, values, strict=True)}
    return pd.DataFrame(table)


@pytest.mark.parametrize("quantity", [None, "log2", "intensities"])
def test_spectronauts_logarithms_and_peptides(quantity):
    table = pivot(NrOfStrippedSequencesIdentified=VALUES, Log2Quantity=VALUES)
    study = bp.read(table, DESIGN, quantity=quantity)
    assert np.log2(study.to_dense()).tolist() == VALUES.tolist()
    assert study.proteins.peptides.tolist() == VALUES[-1].tolist()


def test_spectronaut_without_a_quantity():
    with pytest.raises(bp.BaitpreyError, match=r"with PG\.Quantity"):
        bp.read(pivot(NrOfPrecursorsIdentified=VALUES, Qvalue=VALUES), DESIGN)


def test_spectronauts_ibaq_is_that_of_a_groups_first_protein():
    lists = np.char.add((VALUES * 1000).astype(str), ",5;7,25")
    tidy = long(**{"R.FileName": "RUNS", "PG.ProteinGroups": "GENES", "PG.Quantity": 1e5})
    for table in (pivot(Quantity=VALUES * 1e6, IBAQ=lists), tidy.assign(**{"PG.IBAQ": lists.ravel()})):  # fmt: skip
        assert bp.read(table, DESIGN, quantity="ibaq").to_dense()[0, 0] == 11000.5
        assert bp.read(table, DESIGN).ibaq.value[0] == 11000.5


@pytest.mark.parametrize(
    ("header", "cells", "dropped"),
    [
        ("PG.FastaFiles", ["human", "human;contaminants", "MaxQuant Contaminants"], 1),
        ("PG.FASTAName", ["human", "human", "crap.fasta;Universal_Contaminants"], 1),
        ("PG.IsContaminant", ["False", "False", "True"], 1),
        ("Marked as", ["Human", "Human", "Contaminants"], 1),
        ("PG.FastaFiles", ["human_plus_contaminants"] * 3, 0),
    ],
)
def test_contaminants_by_their_file(header, cells, dropped):
    cells = [cells[0]] * 3 + cells
    tidy = long(**{"R.FileName": "RUNS", "PG.ProteinGroups": "GENES", "PG.Quantity": 1e5})
    for table in (
        pivot({header: cells}, Quantity=VALUES * 1e6),
        tidy.assign(**{header: cells * 4}),
    ):
        assert list(bp.read(table, DESIGN).proteins.ids) == GENES[: 6 - dropped]


def test_a_contaminants_tag_can_stand_in_its_entry_name():
    entries = [*(f"{gene}_HUMAN" for gene in GENES[:5]), "cRAP-ALBU_BOVIN"]
    assert list(proteins(**{"Protein.Names": entries}).proteins.genes) == GENES[:5]


@pytest.mark.parametrize("column", ["Lib.Q.Value", "Lib.PG.Q.Value"])
def test_dianns_library_q_values(column):
    table = long(**{"Run.Index": "NUMBERS", "Run": "RUNS", "Protein.Group": "GENES", "PG.MaxLFQ": 1e5})  # fmt: skip
    study = bp.read(table.assign(**{column: [0, 0, 0, 0, 0.01, 0.2] * 4}), DESIGN)
    assert list(study.proteins.ids) == GENES[:5]


def proteins(**columns):
    ids = {"protein": [f"Q1000{number}" for number in range(6)]}
    return bp.read(pd.DataFrame(ids | columns | RUN_COLUMNS), DESIGN)


@pytest.mark.parametrize("header", ["Protein.Names", "Entry", "UniProt name", "description"])
def test_genes_come_from_any_column_of_entry_names(header):
    entries = [f"{gene}_HUMAN" for gene in GENES]
    assert list(proteins(**{header: entries}).proteins.genes) == GENES
    table = long(run="RUNS", prey="GENES", count=3).assign(**{header: entries * 4})
    assert list(bp.read(table.assign(prey=table.prey + "x"), DESIGN).proteins.genes) == GENES


@pytest.mark.parametrize(
    ("genes", "kept"),
    [(["pep"] * 6, 0), (["KINA", *["cds"] * 5], 1), (["KINA", "A", "B", "NA", "NA", "NA"], 3),
     (["KINA", "KINA", "KINA", "B", "NA", "nan"], 6)],
)  # fmt: skip
def test_a_placeholder_is_no_gene(genes, kept):
    found = proteins(gene=genes).proteins
    assert list(found.genes) == [*genes[:kept], *found.ids[kept:]]


@pytest.mark.parametrize(
    ("name", "is_own"),
    [
        *((name, True) for name in ("KINA-BirA", "BirA*-KINA", "3xFLAG_KINA", "KINA-miniTurbo-HA", "EGFP-Kina", "KINAturboID", "KINA_APEX2", "myc-KINA", "KINA WT", "KINA-Nhalo")),
        *((name, True) for name in ("HALO", "HaloTag7", "birA", "eGFP", "mCherry", "TurboID-V5")),
        *((name, False) for name in ("KINA-AS1", "KINAB-GFP", "KINB-BirA", "GFPT1", "APEX2", "MBP", "MYC", "halo", "CFP", "HAX1", "N-GFP")),
    ],
)  # fmt: skip
@pytest.mark.parametrize("first", ["KINA", "other"])
def test_constructs_and_tags_belong_to_the_bait(name, is_own, first):
    genes = [first, name, *GENES[2:]]
    study = proteins(gene=genes)
    own = study.is_own(*np.indices(study.shape))
    assert own[0].tolist() == [first == "KINA", is_own, False, False, False, False]
    assert not own[2:].any()


def test_a_construct_is_found_by_its_id_and_spared_among_contaminants():
    ids = ["sp|CON__X1|KINA-BirA", *(f"Q{number}" for number in range(5))]
    assert proteins(protein=ids, gene=["birA", *GENES[1:]]).bait_proteins[0] == 0


@pytest.mark.parametrize("header", ["Fasta headers", "Protein Descriptions"])
def test_a_fasta_header_tells_the_gene_among_synonyms_and_a_baits_other_name(header):
    fasta = [">sp|P1|GRB2_HUMAN A GN=GRB2", ">sp|P2|P85B_HUMAN B GN=PIK3R2", ">sp|P3|X_HUMAN GN=Z"]
    genes = ["ASH;GRB2", "PIK3R2", "C;B"]
    table = pd.DataFrame({"protein": [*"PQR"], "gene": genes, header: fasta, "a": 9, "b": 1})
    design = pd.DataFrame({"run": [*"ab"], "bait": ["HCC827_P85B", "P85B_X"], "type": "T"})
    study = bp.read(table, design)
    assert list(study.proteins.genes) == ["GRB2;ASH", "PIK3R2", "C;B"]
    assert list(study.bait_proteins) == [1, -1]
    assert any("HCC827_P85B = PIK3R2" in note for note in study.notes)


def test_numbered_genes_are_no_constructs():
    study = bp.Study.from_matrix([[3, 4]], proteins=["his-1", "gst-1"], baits=["his-1"])
    assert study.bait_matches[0].proteins == (0,)


@pytest.mark.parametrize(
    "header", ["Unique peptides", "# Unique Peptides", "N.Proteotypic.Sequences", "PG.NrOfStrippedSequencesIdentified (Experiment-wide)"]
)  # fmt: skip
def test_unique_peptides(header):
    study = proteins(**{header: [9, 1, 0, None, 3, 4]})
    for same in (study, bp.Study.from_anndata(study.to_anndata())):
        np.testing.assert_equal(same.proteins.peptides, [9, 1, 0, np.nan, 3, 4])
    assert np.isnan(proteins(Peptides=range(6)).proteins.peptides).all()


def test_the_peptides_of_dianns_groups():
    counts = {"N.Sequences": 5, "N.Proteotypic.Sequences": [0, 0, 2, 2, 2, 2]}
    assert proteins(protein=["A;B", *"CDEFG"], **counts).proteins.peptides[:3].tolist() == [5, 0, 2]


def test_a_named_control_is_design_enough_for_clear_names():
    study = bp.read(pd.DataFrame({"gene": GENES, **RUN_COLUMNS}), control_baits="GFP")
    assert study.design.to_dict("list") == DESIGN.to_dict("list")
