"""The interface of SAINTexpress-spc and SAINTexpress-int."""

import os
import shutil
import subprocess

import baitprey as bp
import pandas as pd
import pytest
from support import run, script

SPC = "SAINTexpress-spc"
TRIPLE = ["inter.dat", "prey.dat", "bait.dat"]
STUDY = bp.simulate(baits=2, controls=5, proteins=60)


@pytest.fixture
def folder(tmp_path):
    STUDY.write_saint(tmp_path)
    return tmp_path


def assert_scored(folder, **options):
    written = pd.read_csv(folder / "list.txt", sep="\t", dtype=str)
    expected = bp.saintexpress(bp.read(folder), classic=True, **options)
    assert list(written.columns) == list(expected.columns)
    for column in ("AvgP", "TopoAvgP", "FoldChange"):
        assert written[column].tolist() == [f"{value:.2f}" for value in expected[column]]


@pytest.mark.parametrize(
    "arguments",
    [
        ["-L2", "-R1"],
        ["-L", "2", "-R", "1", *TRIPLE],
        [*TRIPLE, "--ncontrols", "2", "--ncounts=1", "-f", "0.3"],
        ["--ncon=2", "inter.dat", "-R1", "prey.dat", "bait.dat"],
        ["-R10", "-L100", "-L2 -R 1"],
        ["-R1", "-L2", ""],
    ],
)
def test_every_way_of_giving_options(folder, arguments):
    assert run(SPC, *arguments, cwd=folder).returncode == 0
    assert_scored(folder, top_controls=2, best_replicates=1)


@pytest.mark.parametrize(("name", "flag"), [("saintMRF.cfg", []), ("my.cfg", ["-c", "my.cfg"])])
def test_the_command_line_overrides_a_configuration_file(folder, name, flag):
    (folder / name).write_text("# ours\nncontrols = 2\nncounts=2 # for now\n\nfrequency=0.5\n")
    assert run(SPC, *flag, "-R1", cwd=folder).returncode == 0
    assert_scored(folder, top_controls=2, best_replicates=1)


def test_a_fourth_file_is_the_prior(folder):
    (folder / "go.txt").write_text("GOID\tmembers\nGO:1\t" + " ".join(STUDY.proteins.ids[:30]))
    assert run(SPC, *TRIPLE, "go.txt", cwd=folder).returncode == 0
    assert_scored(folder, prior=folder / "go.txt")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inter.dat", "prey.dat"], "Give no file"),
        (["-L0"], "at least 1"),
        (["-Lfour"], "invalid int"),
        (["--colour"], "unrecognized"),
        (["-c", "absent.cfg"], "absent.cfg"),
        (["absent.dat", "prey.dat", "bait.dat"], "absent.dat"),
    ],
)
def test_a_failure_leaves_no_result(folder, arguments, message):
    (folder / "list.txt").write_text("an earlier result")
    done = run(SPC, *arguments, cwd=folder)
    assert done.returncode != 0
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert sorted(path.name for path in folder.iterdir()) == sorted(TRIPLE)


def test_an_input_called_list_txt_is_kept(folder):
    (folder / "inter.dat").rename(folder / "list.txt")
    assert "Rename it" in run(SPC, "list.txt", *TRIPLE[1:], cwd=folder).stderr
    assert (folder / "list.txt").exists()


@pytest.mark.parametrize("command", [SPC, "SAINTexpress-int"])
def test_version_and_help_touch_nothing(folder, command):
    (folder / "list.txt").write_text("an earlier result")
    version = run(command, "-v", cwd=folder)
    assert version.returncode == 0
    assert any(
        "version 3.6.3" in line and "baitprey" in line for line in version.stdout.splitlines()
    )
    assert "--ncontrols" in run(command, "-h", cwd=folder).stdout
    assert (folder / "list.txt").exists()


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
@pytest.mark.parametrize("place", [shutil.copy, os.symlink])
def test_works_when_copied_or_linked(folder, place):
    place(script(SPC), folder / "renamed")
    subprocess.run([folder / "renamed"], cwd=folder, env={}, check=True)
    assert_scored(folder)


def test_l_is_ignored_for_intensities_with_a_warning(tmp_path):
    bp.simulate(baits=2, proteins=60, quantity="intensities").write_saint(tmp_path)
    assert not run("SAINTexpress-int", cwd=tmp_path).stderr
    expected = (tmp_path / "list.txt").read_text()
    assert "L is ignored" in run("SAINTexpress-int", "-L3", cwd=tmp_path).stderr
    assert (tmp_path / "list.txt").read_text() == expected


def test_counts_are_not_scored_as_intensities(folder):
    assert "Use SAINTexpress-spc" in run("SAINTexpress-int", cwd=folder).stderr
    assert not (folder / "list.txt").exists()
