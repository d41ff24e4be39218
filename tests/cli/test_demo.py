"""`baitprey demo`: its files, and the truth that they hold."""

import baitprey as bp
import pandas as pd
import pytest
from baitprey.cli.commands import baitprey
from baitprey.cli.demo import FILES, MARK
from click.testing import CliRunner


@pytest.fixture(scope="module")
def study(demo):
    return bp.read(demo / "proteinGroups.txt", demo / "design.tsv")


def test_it_lists_what_it_writes(demo):
    assert {path.name for path in demo.iterdir()} == {MARK, *FILES}


def test_the_folder_reads_as_the_screen(demo):
    assert bp.read(demo).shape == bp.simulate().shape


def test_the_table_reads_as_maxquant_wrote_it(study):
    assert (study.program, study.quantity) == ("MaxQuant", "intensities")
    assert any("4 decoys" in note and "4 contaminants" in note for note in study.notes)


def test_the_draft_is_the_design(demo):
    draft = bp.draft_design(demo / "proteinGroups.txt", control_baits=["CTRL"])
    design = pd.read_csv(demo / "design.tsv", sep="\t")
    assert draft[design.columns].to_numpy().tolist() == design.to_numpy().tolist()


def test_the_planted_complexes_are_those_of_both_studies(demo, study):
    members = set(pd.read_csv(demo / "complexes.tsv", sep="\t").gene)
    planted = {gene for gene in study.proteins.genes if gene.startswith("CX")}
    assert planted == {gene for gene in members if gene[:-1] in ("CX1", "CX2")}


def test_the_listed_changes_are_in_the_table(demo, study):
    planted = pd.read_csv(demo / "changes.tsv", sep="\t")
    means = study.to_frame().groupby([study.runs.baits, study.runs.conditions]).mean()
    assert len(planted) == 8
    for change in planted.itertuples():
        before, after = means.loc[change.Bait, change.Prey][["DMSO", "drug"]]
        assert after > 2 * before if change.Log2FoldChange > 0 else before > 2 * after


def test_a_file_that_an_earlier_demo_did_not_write_is_kept(demo, tmp_path):
    lines = (demo / MARK).read_text("utf-8").splitlines()
    (tmp_path / MARK).write_text("\n".join(s for s in lines if "design.tsv" not in s), "utf-8")
    (tmp_path / "design.tsv").write_text("mine")
    assert (
        "already holds design.tsv" in CliRunner().invoke(baitprey, ["demo", str(tmp_path)]).stderr
    )
    assert (tmp_path / "design.tsv").read_text() == "mine"
