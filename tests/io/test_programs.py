"""Each program's table as its other versions and settings write it."""
# ruff: noqa: E501

import io

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.io.text import parquet

MAXQUANT = "Majority protein IDs~"


@pytest.fixture
def read(save):
    """Reads a table with a design that lists the given runs, or else with its draft."""

    def study(table, *runs, **options):
        path = save(table) if isinstance(table, str) else table
        if not runs:
            drafting = {name: options[name] for name in options.keys() & {"quantity", "columns"}}
            runs = bp.draft_design(path, **drafting).run
        return bp.read(path, pd.DataFrame({"run": runs, "bait": "A", "type": "T"}), **options)

    return study


def first_protein(study):
    return dict(zip(study.runs.names, study.to_dense()[:, 0].tolist(), strict=True))


@pytest.mark.parametrize(
    ("table", "expected", "program"),
    [
        (MAXQUANT + "Intensity~Intensity MAX~Intensity Total~Intensity min\nP~6e3~1e3~2e3~3e3", {"MAX": 1e3, "Total": 2e3, "min": 3e3}, "MaxQuant"),
        (MAXQUANT + "Intensity L_1~Intensity H_1~Intensity GFP\nP~1e3~2e3~3e3", {"L_1": 1e3, "H_1": 2e3, "GFP": 3e3}, "MaxQuant"),
        (MAXQUANT + "MS/MS count a~Intensity a~Intensity L a~Intensity H a\nP~4~3e3~1e3~2e3", {"L a": 1e3, "H a": 2e3}, "MaxQuant"),
        ("Majority.protein.IDs~Intensity.L~Intensity.H~Intensity.L.a~Intensity.H.a\nP~1~1~1e3~2e3", {"L.a": 1e3, "H.a": 2e3}, "MaxQuant"),
        (MAXQUANT + "Ratio H/L~Intensity~Intensity L~Intensity H\nP~2~3e3~1e3~2e3", {"L": 1e3, "H": 2e3}, "MaxQuant"),
        (MAXQUANT + "Reporter intensity 0~Reporter intensity 1~Reporter intensity count 0~MS/MS count x\nP~1e3~2e3~4~4", {"Reporter intensity 0": 1e3, "Reporter intensity 1": 2e3}, "MaxQuant"),
        ("Protein ID~Entry Name~Combined Spectral Count~MAX Spectral Count~MAX Total Spectral Count\nP~X~5~5~9", {"MAX": 5}, "FragPipe"),
        ("PROTID~GENEID~MAX_SPC~MYC_SPC~ALL_NUMSPECSTOT~MAX_NUMSPECSTOT\nP~G~5~6~11~6", {"MAX": 5, "MYC": 6}, ""),
        ("gene~MYC~GFP~MAX\nP~4~1~9\nQ~4~5~3", {"MYC": 4, "GFP": 1, "MAX": 9}, ""),
        ("gene~MYC~GFP~Max~Min~Total~Unique peptides~Mascot score\nP~4~1~4~1~5~2~70\nQ~4~5~5~4~9~2~60", {"MYC": 4, "GFP": 1}, ""),
        ("gene~MYC~GFP~Total~Mean\nP~4~1~9~2.5\nQ~4~5~3~4.5", {"MYC": 4, "GFP": 1, "Total": 9}, ""),
        ("Protein ID~Entry Name~Combined Total Spectral Count~Total Spectral Count~Total Total Spectral Count\nP~X~9~5~9", {"Total": 5}, "FragPipe"),
        ("protein~Forward~Reverse\nP~4~1\nQ~4~5", {"Forward": 4, "Reverse": 1}, ""),
        ("Index~NumberPSM~Gene~MaxPepProb~Protein~Protein ID~ReferenceIntensity~RefInt_pool~a~b\nP~3~G~1~sp|P|X~P~9~9~10~NA", {"a": 1024, "b": 0}, "FragPipe"),
        ("Index~NumberPSM~Gene~MaxPepProb~ReferenceIntensity~a~b\nP~3~G~1~9e3~1e3~2e3", {"a": 1e3, "b": 2e3}, "FragPipe"),
        ("Accession~# AAs~Abundance Ratio: (a) / (b)~Abundances (Grouped): a~Abundances Count: F1: Sample~Abundance: F1: Sample, a\nP~9~2~7~3~1e3", {"F1: Sample, a": 1e3}, "Proteome Discoverer"),
        ("Accession~Abundances (Grouped) CV [%]: a~Abundances (Normalized): F1: Sample~Abundances (Scaled): F1: Sample\nP~7~1e3~100", {"F1: Sample": 1e3}, "Proteome Discoverer"),
        ("Accession~X..AAs~X..Protein.Groups~Abundance.Ratio..a....b.~Abundance..F1..Sample\nP~9~1~2~1e3", {"F1..Sample": 1e3}, "Proteome Discoverer"),
        ("Accession~# AAs~# PSMs~# PSMs (by Search Engine): A2 Mascot~# PSMs (by Search Engine): B2 Mascot\nP~9~7~3~4", {"A2 Mascot": 3, "B2 Mascot": 4}, "Proteome Discoverer"),
        ("Accession~# Proteins~# AAs~A4: Area~B4: Area~Score A2\nP~1~9~1e3~2e3~7", {"A4": 1e3, "B4": 2e3}, "Proteome Discoverer"),
        ("a~b~N: MS/MS count x~N: Score~C: Significant~T: Protein IDs\n1e4~2e4~3~7~~P", {"a": 1e4, "b": 2e4}, ""),
        ("LFQ intensity a~Intensity a~Majority protein IDs\n#!{Type}E~N~T\n#!{C:Group}x~~\n1e3~2e3~P", {"a": 1e3}, "MaxQuant"),
        ("x, Samples report\n" + "~Setting: 1\n" * 300 + "x~Displaying:Quantitative Value (Total Precursor Intensity)\n#~Bio View:Identified Proteins (1)~Accession Number~Alternate ID~T-Test (p-value): (p < 0.05)~Fold Change by Category~1~2\n1~One~P (+2)~G~0.5~2~1e3~2e3\n\nEND OF FILE", {"1": 1e3, "2": 2e3}, "Scaffold"),
    ],
)  # fmt: skip
def test_which_columns_are_runs(read, table, expected, program):
    study = read(table)
    assert (first_protein(study), study.proteins.ids[0], study.program) == (expected, "P", program)


PLEXES = MAXQUANT + "~".join(
    f"Reporter intensity {kind}{channel}{plex}"
    for kind in ("corrected ", "")
    for plex in ("", " x", " y")
    for channel in (1, 2)
)
PLEXES += "\nP~" + "~".join(str(1000 * number) for number in range(1, 13))


def test_a_plex_is_a_batch(read):
    study = read(PLEXES)
    assert study.to_dense()[:, 0].tolist() == [3000, 4000, 5000, 6000]
    assert list(study.runs.batches) == ["x", "x", "y", "y"]
    header = "~".join(f"Abundance: F{n}: {channel}, Sample" for n in "12" for channel in ("126", "127N"))  # fmt: skip
    study = read(f"Accession~{header}\nP~1e3~2e3~3e3~4e3", "F2 126", "F1_127N", skip_unlisted=True)
    assert study.to_dense()[:, 0].tolist() == [3000, 2000]
    assert list(study.runs.batches) == ["F2", "F1"]


@pytest.mark.parametrize(
    ("run", "value"), [("2_y", 6000), ("Reporter.intensity.corrected.2.y", 6000), ("Reporter intensity 2 y", 12000)]
)  # fmt: skip
def test_a_design_names_a_channel(read, run, value):
    assert read(PLEXES, run, skip_unlisted=True).cells.value.tolist() == [value]


def test_discoverers_rows(read):
    study = read(
        "Master~Protein FDR Confidence: Combined~Accession~Contaminant~Abundance: F1: Sample\n"
        "IsMasterProtein~High~P1~False~1e3\nIsMasterProteinCandidate~High~P2~False~1e3\n"
        "None~High~P3~False~1e3\nIsMasterProtein~Low~P4~False~1e3\nIsMasterProtein~High~P1~True~5e3"
    )
    assert (list(study.proteins.ids), study.cells.value.tolist()) == (["P1"], [1000])


def test_scaffolds_clusters_count_once(read):
    study = read(
        "#~Identified Proteins (4)~Accession Number~a\n1~Cluster of One (P1)~P1 [2]~9\n"
        "1.1~One OS=Mus GN=Aa~P1~7\n1.2~Two~P2~4\n2~Cluster of Three (P3)~P3 [2]~5\n3~Four~P4-DECOY~1\n4~Five~P5~2"
    )
    assert list(study.proteins.ids) == ["P1", "P2", "P3", "P5"]
    assert (study.proteins.genes[0], study.proteins.descriptions[0]) == ("Aa", "One")


def test_perseus_as_a_dataframe_and_by_quantity(read):
    text = (
        "a\tb\tMS/MS count x\tMS/MS count y\tProtein IDs\n#!{Type}E\tE\tN\tN\tT\n10\tNaN\t3\t4\tP"
    )
    frame = pd.read_csv(io.StringIO(text), sep="\t")
    assert first_protein(read(frame, quantity="log2")) == {"a": 1024, "b": 0}
    assert first_protein(read(text, quantity="counts")) == {"x": 3, "y": 4}


@pytest.mark.parametrize(
    "table",
    [
        "protein~a~b~c~d\nP~10~-1~0~-Inf",
        "run~protein~intensity\na~P~10\nb~P~-1\nc~P~0\nd~P~NA",
        MAXQUANT + "MS/MS count a~Intensity a~" + "~".join(f"LFQ intensity {run}" for run in "abcd") + "\nP~3~5e6~10~-1~0~",
        pd.DataFrame({"a": [10], "b": [-1], "c": [0], "d": [-np.inf]}, index=["P"]),
    ],
    ids=["wide", "long", "MaxQuant", "frame"],
)  # fmt: skip
def test_logarithms(read, table):
    study = read(table, quantity="log2")
    assert first_protein(study) == {"a": 1024, "b": 0.5, "c": 0, "d": 0}
    assert study.quantity == "intensities"


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("protein~a\nP~5e6", {"quantity": "log2"}, "too large to be a logarithm"),
        ("protein~a\n" + "".join(f"P{n}~2{n}.5\n" for n in range(10)), {}, "--quantity log2"),
        ("Index~NumberPSM~ProteinID~MaxPepProb~a\nG~3~P~1~-0.4\nH~3~Q~1~0.6", {}, "ratios.*abundance_"),
        ("x~Displaying:Protein Identification Probability\n#~Identified Proteins (1)~Accession Number~a\n1~One~P~100%", {}, "Total Spectrum Count"),
        (MAXQUANT + "Intensity~MS/MS count~Best MS/MS~Ratio H/L\nP~1e4~4~12~2", {}, "which column holds the values"),
        (MAXQUANT + "Intensity a~Reverse\nP~1e4~+", {}, "--keep-decoys"),
        ("Sequence~Proteins~Leading razor protein~Intensity a\nAAK~P~P~1e4", {}, "proteinGroups.txt"),
        ("Sequence~Proteins~Raw file~Intensity\nAAK~P~a~1e4", {}, "proteinGroups.txt"),
        ("Peptide Sequence~Charge~Protein~Protein ID~a Intensity\nAAK~2~P~P~1e4", {}, "combined_protein.tsv"),
        ("Index~Gene~ProteinID~Peptide~MaxPepProb~a\nP_1~G~P~AAK~1~20", {}, "abundance_protein"),
        ("Protein.Group~Genes~Stripped.Sequence~Precursor.Id~a\nP~G~AAK~AAK2~1e4", {}, "pg_matrix"),
        ("Annotated Sequence~Master Protein Accessions~Abundance: F1: Sample\nAAK~P~1e4", {}, "Proteins table"),
        ("Accession~# AAs~Abundance: F1: Sample\nP~9~1e4\n~Annotated Sequence~Abundance: F1: Sample\n~AAK~1e4", {}, "line 3: .* only the proteins"),
        ("R.FileName~PG.ProteinGroups~EG.PrecursorId~FG.Quantity\na~P~AAK2~1e4", {}, "PG.Quantity"),
        ("protein~Sequence~a\nP~AAK~1\nP~CCK~1", {}, "line 3: .* table of peptides"),
        ("ProteinName~PeptideSequence~Run~Intensity\nP~AAK~a~1e4\nP~CCK~a~2e4", {}, "table of peptides"),
        ("run~prey~slice~count\na~P~1~4\na~P~2~4", {}, r'differ in slice \("1" and "2"\)'),
    ],
)  # fmt: skip
def test_refusals(read, table, options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        read(table, "a", **options)


def test_a_column_that_is_not_used_is_not_blamed(read):
    table = MAXQUANT + "Score~Score~MS/MS count a~MS/MS count b~Intensity a\nP~1~2~3~failed~#REF!"
    assert first_protein(read(table, "a", skip_unlisted=True)) == {"a": 3}
    assert first_protein(read("run~prey~count~area~area\na~P~3~x~y", "a")) == {"a": 3}


@pytest.mark.parametrize(
    ("table", "gene", "description"),
    [
        (MAXQUANT + "Gene names~Fasta headers~Intensity a\nP;Q~~>sp|P|X_HUMAN One OS=Homo GN=G PE=1;>sp|Q|Y_HUMAN Two GN=H~1e4", "G;H", "One"),
        ("Protein~Protein ID~Entry Name~Gene~Description~a Intensity\nsp|P|X_MOUSE~P~X_MOUSE~~One~1e4", "X", "One"),
        ("Protein.Group~Protein.Names~Genes~First.Protein.Description~a\nP~X_HUMAN~~One~1e4", "X", "One"),
        ("R.FileName~PG.ProteinGroups~PG.Genes~PG.ProteinDescriptions~PG.Quantity\na~P~G~One~1e4", "G", "One"),
        ("run~prey~description~count\na~ENSP1~pep gene_symbol:G~4", "G", "pep gene_symbol:G"),
        ("run~tr|A0A024QZP7|X_HV1H2\na~4", "X", ""),
        ("protein~a\nHLA_DRB1~4", "HLA_DRB1", ""),
    ],
)  # fmt: skip
def test_genes_and_descriptions(read, table, gene, description):
    proteins = read(table, "a").proteins
    assert (proteins.genes[0], proteins.descriptions[0]) == (gene, description)


def test_a_lone_name_among_genes_is_no_entry_name(save):
    study = bp.read(save("run~bait~prey~count\na~GFP~GFP_AEQVI~4\na~GFP~MYC~5"))
    assert (list(study.proteins.genes), study.bait_proteins[0]) == (["GFP_AEQVI", "MYC"], -1)


def test_an_entry_name_does_not_take_another_proteins_gene(read):
    study = read("protein~gene~a\nP1~CASP~4\nsp|Q13948|CASP_HUMAN~~5", "a")
    assert list(study.proteins.genes) == ["CASP", "sp|Q13948|CASP_HUMAN"]


@pytest.mark.parametrize(
    ("bait", "protein", "found"),
    [
        ("At1g01010", "AT1G01010.2", True),
        ("AT1G01010.1", "AT1G01010.2", True),
        ("Solyc01g005000", "Solyc01g005000.3.1", True),
        ("Zm00001eb000010", "Zm00001eb000010_P002", True),
        ("FLAG-EGFR", "sp|P00533|EGFR_HUMAN", True),
        ("F54D5.1", "F54D5.2", False),
    ],
)
def test_a_triples_bait_finds_its_protein(save, bait, protein, found):
    files = f"a~{bait}~{protein}~4", f"{protein}~300", f"a~{bait}~T"
    study = bp.read_saint(*map(save, files, "ipb"))
    assert (study.bait_proteins[0] == 0, study.proteins.genes[0]) == (found, protein)


@pytest.mark.parametrize(
    ("runs", "row", "baits"),
    [
        ("B_1 B_10_1 control_1", "CONTROL B B_10", ["B", "B_10", "CONTROL"]),
        ("B_1 B_2 GFP_1", "B CONTROL CONTROL", ["B", "CONTROL", "CONTROL"]),
        ("B_1 B_x_1 B_control", "B B B_control", ["B", "B", "B_control"]),
        ("B_1 B_2 control_1", "CONTROL CONTROL B", None),
    ],
)
def test_reprints_row_of_baits_is_checked_against_the_names(save, runs, row, baits):
    header = "~".join(f"{run}_SPC" for run in runs.split())
    table = save(f"PROTID~GENEID~PROTLEN~{header}\nna~na~na~{row.replace(' ', '~')}\nP~G~9~1~2~3")
    if baits is None:
        with pytest.raises(bp.BaitpreyError, match=r"line 2: .* out of step"):
            bp.read(table)
    else:
        assert list(bp.read(table).runs.baits) == baits


def report(rows=400):
    rng = np.random.default_rng(1)
    run, channel, protein = (rng.integers(0, most, rows) for most in (3, 2, 30))
    return pd.DataFrame(
        {
            "Run": [f"r{number}" for number in run],
            "Channel": np.array(["L", "H"])[channel],
            "Protein.Group": [f"P{number}" if number else None for number in protein],
            "Precursor.Id": [f"AAK{number}" for number in range(rows)],
            "Decoy": (rng.random(rows) < 0.1).astype(int),
            "PG.MaxLFQ": (1000 * (run + 1) + 5000 * channel + protein).astype(np.float32),
            **{
                name: rng.choice([0.001, most, 0.2], rows, p=[0.5, 0.4, 0.1]).astype(np.float32)
                for name, most in LIMITS.items()
            },
        }
    )


LIMITS = {"Q.Value": 0.01, "Global.Q.Value": 0.01, "PG.Q.Value": 0.05, "Global.PG.Q.Value": 0.01, "Lib.PG.Q.Value": 0.01, "Channel.Q.Value": 0.05}  # fmt: skip


@pytest.mark.parametrize("form", ["tsv", "parquet", "categories", "frame"])
def test_dianns_report(read, values, tmp_path, monkeypatch, form):
    monkeypatch.setattr(parquet, "_ROWS_AT_ONCE", 64)
    source = frame = report()
    if form == "tsv":
        frame.to_csv(source := tmp_path / "report", sep="\t", index=False)
    elif form != "frame":
        typed = frame.astype({"Run": "category"}) if form == "categories" else frame
        typed.to_parquet(source := tmp_path / "report", row_group_size=50)
    passed = frame[(frame[list(LIMITS)] < 0.1).all(axis=1) & (frame.Decoy == 0)].dropna()
    keys = zip(passed.Run + "_" + passed.Channel, passed["Protein.Group"], strict=True)
    study = read(source)
    assert values(study) == dict(zip(keys, passed["PG.MaxLFQ"], strict=True))
    assert f"The other {len(passed)} rows give {len(study.cells)} values" in " ".join(study.notes)
    assert study.program == "DIA-NN"


def test_dianns_quantities_and_empty_runs(read):
    rows = "Run~Protein.Group~PG.Quantity~PG.MaxLFQ~Q.Value\na~P~1e3~2e3~0\nb~P~1e3~2e3~0.5"
    assert first_protein(read(rows)) == {"a": 1e3, "b": 0}
    assert first_protein(read(rows, quantity="lfq")) == {"a": 2e3, "b": 0}
    with pytest.raises(bp.BaitpreyError, match="P in run a has the value"):
        read(rows + "\na~P~5e3~2e3~0")
    with pytest.raises(bp.BaitpreyError, match="none of its 2 rows"):
        read(rows.replace("~0\n", "~1\n"))
