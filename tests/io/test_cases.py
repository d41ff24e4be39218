"""Every untidy or contradictory triple has the outcome in its manifest, through the commands."""

import csv
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from baitprey.cli import dropin

CASES = Path(__file__).parent / "cases"
SCORES = ("AvgP", "MaxP", "TopoAvgP", "TopoMaxP", "SaintScore", "FoldChange", "BFDR")


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"))


@pytest.fixture
def command(tmp_path_factory, monkeypatch, capsys):
    """Runs a case, and gives the exit code, the message and the scores."""

    def run(base, case):
        folder = tmp_path_factory.mktemp("study")
        for part in (base, case):
            shutil.copytree(CASES / part, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        monkeypatch.chdir(folder)
        monkeypatch.setattr(
            sys, "argv", ["SAINTexpress", "inter.dat", "prey.dat", "bait.dat", "prior.txt"]
        )
        code = 0
        try:
            (dropin.counts if base == "clean-spc" else dropin.intensities)()
        except SystemExit as stop:
            code = stop.code
        rows = rows_of(folder / "list.txt") if (folder / "list.txt").exists() else None
        scores = rows and {(r["Bait"], r["Prey"]): [float(r[s]) for s in SCORES] for r in rows}
        return code, capsys.readouterr().err.lower(), scores

    return run


@pytest.mark.parametrize("case", rows_of(CASES / "manifest.tsv"), ids=lambda case: case["case"])
def test_manifest(case, command):
    code, message, scores = command(case["base"], case["case"])
    if case["expect"] == "refuse":
        assert code
        assert scores is None
        assert any(word in message for word in case["must_mention"].split("|"))
        return
    assert not code
    assert np.isfinite(list(scores.values())).all()
    if case["expect"] == "same":
        for pair, expected in command(case["base"], case["base"])[2].items():
            assert scores.pop(pair) == expected
        assert all(added[0] == 0 for added in scores.values())


def test_counts_above_65535_score_high(command):
    assert command("clean-spc", "count-above-65535")[2]["ALPHA", "PX0013"][0] == 1
