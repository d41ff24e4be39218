"""What differs between systems: code pages, file names, and files that other programs hold."""

import os
import subprocess

import baitprey as bp
import pandas as pd
import pytest
from baitprey.cli.commands import COMMANDS, baitprey
from click.testing import CliRunner
from support import script

STUDY = bp.simulate(baits=3, proteins=60)
GREEK = "IKKβ"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A study with a bait and an empty run whose names no Western code page can spell."""
    folder = tmp_path / "Müller's 实验 (2) [new]"
    STUDY.write_saint(folder)
    bait = STUDY.design.bait.iloc[0]
    for file in folder.iterdir():
        file.write_bytes(file.read_bytes().replace(bait.encode(), GREEK.encode()))
    with (folder / "bait.dat").open("a", encoding="utf-8") as file:
        file.write(f"{GREEK}_empty\t{GREEK}\tT\n")
    monkeypatch.chdir(folder)
    return folder


def piped(command, *arguments):
    """Runs a command in the code page that Windows gives a pipe or a redirection."""
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    return subprocess.run([script(command), *arguments], env=environment, capture_output=True)


def invoke(*arguments):
    return CliRunner().invoke(baitprey, list(map(str, arguments)), catch_exceptions=False)


def test_the_drop_in_reports_a_name_outside_the_code_page(folder):
    done = piped("SAINTexpress-spc", *(folder / f"{n}.dat" for n in ("inter", "prey", "bait")))
    assert done.returncode == 0, done.stderr
    assert b"_empty" in done.stdout
    assert GREEK in set(pd.read_csv("list.txt", sep="\t").Bait)


def test_standard_output_has_the_bytes_of_a_file_in_any_code_page(folder):
    done = piped("baitprey", "score", folder, "-m", "comppass", "-o", "-")
    assert done.returncode == 0, done.stderr
    invoke("score", folder, "-m", "comppass", "-o", folder / "β.tsv")
    assert done.stdout == (folder / "β.tsv").read_bytes()
    assert GREEK.encode() in done.stdout
    assert b"\r" not in done.stdout


@pytest.mark.parametrize("command", [*COMMANDS, "plot volcano"])
def test_help_can_be_redirected_on_windows(command):
    text = invoke(*command.split(), "--help").output
    assert text.encode("cp1252", "replace").decode("cp1252") == text


@pytest.mark.parametrize("name", ["β.csv.gz", "β.xlsx", "β.parquet"])
def test_every_format_replaces_a_file_under_any_name(folder, name):
    (folder / name).write_text("old")
    bp.write(pd.DataFrame({"Bait": [GREEK], "Prey": ["P1"], "Z": [1.5]}), folder / name)
    read = {"gz": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}
    assert read[name.split(".")[-1]](folder / name).Bait.tolist() == [GREEK]


def test_an_output_that_is_open_elsewhere_is_replaced_whole_or_kept(folder):
    output = folder / "out" / "scores.tsv"
    output.parent.mkdir()
    output.write_text("old")
    with output.open("rb"):
        done = invoke("score", folder, "-m", "comppass", "-o", output)
    if os.name == "nt":
        assert done.exit_code == 1
        assert "close" in done.stderr.lower()
        assert output.read_text() == "old"
    else:
        assert output.read_text("utf-8").startswith("Bait")
    assert list(output.parent.iterdir()) == [output]


def test_the_null_device_is_an_output(folder):
    before = set(folder.iterdir())
    assert invoke("score", folder, "-m", "comppass", "-o", os.devnull).exit_code == 0
    assert set(folder.iterdir()) == before


def test_a_reader_may_close_the_pipe_early(folder):
    words = [script("baitprey"), "score", folder, "-m", "comppass", "-o", "-"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        said = process.stderr.read()
    assert process.returncode == 0, said
