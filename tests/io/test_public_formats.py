"""Real files, untouched, against pandas' own reading of them."""
# ruff: noqa: E501

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from support import public_data, run

EVERYTHING = {"keep_contaminants": True, "keep_decoys": True, "skip_unlisted": True}
MAFG = "diann_mafg/report.pg_matrix.tsv", "diann_mafg/293T_MAFG-mT_DMSO_CDDOme_Sulf.csv"
SPECTRAL = "{} Spectral Count"

# Table, design, further flags, and the header of a run's column.
FOLDERS = [
    ("fragpipe_wu293572/combined_protein.tsv.gz", "fragpipe_wu293572/dataset.csv", ["--skip-unlisted"], SPECTRAL),
    ("fragpipe_amica/combined_protein.tsv.gz", "fragpipe_amica/design.txt", ["--control-bait=MIAPACA"], SPECTRAL),
    ("fragpipe_proteogyver/Interactomics_data_file.tsv.gz", "fragpipe_proteogyver/Interactomics_sample_table.tsv", [], "{}.d Spectral Count"),
    ("maxquant_amica/proteinGroups.txt.gz", "maxquant_amica/design.txt", ["--control-bait=MIAPACA"], "MS/MS count {}"),
    ("maxquant_apostl/proteinGroups.txt", "maxquant_apostl/EGFR_MQ_bait.txt", [], "MS/MS Count {}"),
    (*MAFG, [], r".*\\{}.raw"),
    ("spectronaut_unc13a/APMS.csv", "Control", [], r".* {}.raw.PG.Quantity"),
    ("spectronaut_fus/20230301_FUS-Nhalo_d28_Report_Protein.csv", "ctrl", [], r".* {}.raw.PG.Quantity"),
    ("crapome_hdac5/userCase_3_HDAC5_mod.tsv", None, [], "{}_SPC"),
    ("mist_small/data.txt", "mist_small/keys.txt", ["--control-bait=GFP"], None),
]  # fmt: skip


def formats(name):
    return public_data(f"formats/{name}")


@pytest.mark.parametrize(
    ("table", "design", "flags", "header"), FOLDERS, ids=[f[0] for f in FOLDERS]
)
def test_one_command_scores_the_right_matrix(tmp_path, table, design, flags, header):
    table = formats(table)
    if design and "/" not in design:
        bp.write(bp.draft_design(table, control_baits=design), tmp_path / "design.tsv")
        design = tmp_path / "design.tsv"
    elif design:
        design = formats(design)
    given = ["--design", design] if design else []
    done = run("baitprey", "score", table, *given, *flags, "-o", tmp_path / "scores.tsv")
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(tmp_path / "scores.tsv", sep="\t").AvgP.max() > 0.8

    study = bp.read(table, design, **EVERYTHING)
    raw = pd.read_csv(
        table, sep="," if table.suffix == ".csv" else "\t", dtype=str, index_col=False
    )
    if header is None:
        counts = raw.ms_num_unique_peptide.astype(float).groupby([raw.id, raw.ms_uniprot_ac]).max()
        expected = counts.groupby("id").sum()[study.runs.names]
    else:
        columns = [
            raw.filter(regex=f"^{header.format(name)}$").squeeze() for name in study.runs.names
        ]
        expected = [pd.to_numeric(column, errors="coerce").sum() for column in columns]
    np.testing.assert_allclose(study.to_dense().sum(axis=1), expected, rtol=1e-12)


def test_diann_gives_the_scores_of_its_triple():
    ours = bp.saintexpress(bp.read(*map(formats, MAFG), keep_contaminants=True), classic=True)
    theirs = pd.read_csv(public_data("studies/mafg_int/expected/list.txt.gz"), sep="\t")
    both = theirs.merge(ours.assign(Bait=ours.Bait.str.replace(" ", "_")), on=["Bait", "Prey"])
    assert len(both) == len(theirs) == len(ours)
    np.testing.assert_allclose(both.AvgP_x, both.AvgP_y, atol=0.0011)


@pytest.mark.parametrize(
    ("path", "shape", "seen"),
    [
        ("gavin/gavin_raw.txt", (2166, 2671), 22_165),
        ("peers/comppass/bioplex27_input.tsv.gz", (54, 2355), 22_413),
        ("peers/mist/tip49_matrix.tsv.gz", (35, 1207), 6233),
        ("peers/saint2", (44, 1207), 7855),
        ("controls/gfp_bioid.tsv.gz", (89, 6489), 261_405),
    ],
)
def test_other_programs_inputs(path, shape, seen):
    study = bp.read(public_data(path), **EVERYTHING)
    assert (study.shape, len(study.cells)) == (shape, seen)


def columns_like(pattern, keep=lambda raw: raw, scale=lambda values: values, **reading):
    def totals(path):
        raw = keep(pd.read_csv(path, sep="," if path.suffix == ".csv" else "\t", **reading))
        return len(raw), scale(raw.filter(regex=pattern)).sum().tolist()

    return totals


def diann_report(value):
    def totals(path):
        raw = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path, sep="\t")
        strict = raw.filter(regex=r"^((Global|Lib)\.(PG\.)?)?Q\.Value$").max(axis=1) <= 0.01
        raw = raw[strict & (raw["PG.Q.Value"] <= 0.05) & (raw[value] > 0)]
        once = raw.drop_duplicates(["Run", "Protein.Group"]).astype({value: float})
        return raw["Protein.Group"].nunique(), once.groupby("Run")[value].sum().tolist()

    return totals


SAMPLES = {
    "crapome_yeast.txt": columns_like(r"^CC\d"),
    "diann19.report.tsv": diann_report("PG.Quantity"),
    "diann2.parquet": diann_report("PG.MaxLFQ"),
    "mq_emmott.txt": columns_like("^Reporter intensity corrected"),
    "mq_tmt.csv": columns_like(r"^Reporter.intensity.corrected.\d+.M"),
    "mq_ulrich.txt": columns_like("^Intensity [LMH] Exp"),
    "pd24_Proteins.txt": columns_like("^Abundance F"),
    "pd_tiny_Proteins.txt": columns_like("^Abundance S"),
    "scaffold_samples.txt": columns_like("^(WT|ER)_", lambda raw: raw[raw["Visible?"].notna()], skiprows=74),
    "tmt_abundance.tsv": columns_like("^C3", scale=np.exp2),
}  # fmt: skip


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_of_further_programs(name):
    path = public_data(f"samples/{name}")
    study = bp.read(path, bp.draft_design(path).assign(type="T"), **EVERYTHING)
    proteins, totals = SAMPLES[name](path)
    ours = study.to_frame().sum(axis=1)
    assert len(study.proteins) == proteins
    np.testing.assert_allclose(ours.sort_index() if "diann" in name else ours, totals, rtol=1e-12)
