"""`baitprey score` and `baitprey demo`, as users run them."""

import os
import select
import signal
import subprocess
import sys

import baitprey as bp
import click
import numpy as np
import pandas as pd
import pytest
from baitprey.cli.commands import COMMANDS, baitprey
from click.testing import CliRunner
from support import run, script

STUDY = bp.simulate(baits=4, proteins=80)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    STUDY.write_saint(tmp_path / "study")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def invoke(*arguments):
    return CliRunner().invoke(baitprey, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("name", bp.METHODS)
def test_every_method_writes_what_its_function_returns(folder, name):
    options = {"burn_in": 20, "iterations": 50} if name == "saint" else {}
    flags = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
    done = invoke("score", "study", "--method", name, *flags)
    assert done.exit_code == 0, done.output
    written = pd.read_csv(f"baitprey-{name}.tsv", sep="\t")
    expected, score = getattr(bp, name)(STUDY, **options), bp.METHODS[name].score
    assert list(written.columns) == list(expected.columns)
    assert written.iloc[:, :2].to_numpy().tolist() == expected.iloc[:, :2].to_numpy().tolist()
    np.testing.assert_allclose(written[score], expected[score], rtol=1e-6, atol=1e-4)
    assert f"Wrote {len(expected):,} rows" in done.stderr


def test_flags_reach_the_method(folder):
    done = invoke("score", "study", "-o", "-", "-m", "pe", "--top", 5, "--p", 0.5, "--seed", 3)
    scores = [float(line.split("\t")[4]) for line in done.stdout.splitlines()[1:]]
    np.testing.assert_allclose(scores, bp.pe(STUDY, top=5, p=0.5, seed=3).Score, rtol=1e-6)
    assert "L = 2 of 8" in invoke("score", "study", "-L2").stderr


@pytest.mark.parametrize("name", ["saintexpress", "comppass", "mist,saint"])
def test_top_seed_and_threads_go_with_any_method(folder, name):
    flags = ["--top", 7, "--seed", 1, "--threads", 1, *["--iterations=9"] * ("," in name)]
    assert invoke("score", "study", "-m", name, "-o", "out.tsv", *flags).exit_code == 0
    first = bp.METHODS[name.split(",")[0]]
    expected = getattr(bp, first.name)(STUDY).query("not IsBait")[first.score].nlargest(7)
    written = pd.read_csv("out.tsv", sep="\t")[first.score]
    np.testing.assert_allclose(sorted(written), sorted(expected), atol=1e-4)


def test_the_summary_counts_the_hits(folder):
    table, said = bp.score(STUDY).query("not IsBait"), invoke("score", "study").stderr
    assert f"Found {table.IsHit.sum()} hits" in said
    assert f"SAINTexpress has {(table.BFDR <= 0.01).sum()} at BFDR ≤ 1%" in said
    assert pd.read_csv("baitprey-partners.tsv", sep="\t").IsHit.sum() == table.IsHit.sum()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "absent"),
        (["study", "-m", "pee"], "No method is called 'pee'"),
        (["study", "-m", "pe", "--p", "1.5"], "p must be above 0 and at most 1"),
        (["study", "--trials", "5"], "no option of partners, saintexpress"),
        (["study", "-m", "pe,mist"], "cannot hold both"),
        (["study", "--scheduler", "tcp://127.0.0.1:1"], "is for pair scores"),
        (["study", "-o", "nowhere/out.tsv"], "nowhere"),
        (["study", "-o", "study/inter.dat"], "is an input"),
    ],
)
def test_a_failure_is_one_message_and_no_file(folder, arguments, message):
    before = {path: path.stat().st_size for path in folder.rglob("*")}
    done = invoke("score", *arguments)
    assert done.exit_code == 1
    assert message in done.stderr.splitlines()[-1]
    assert {path: path.stat().st_size for path in folder.rglob("*")} == before


def test_an_input_is_kept_whatever_its_name_in_the_folder(folder):
    for old, new in (("inter", "interactions"), ("prey", "preys"), ("bait", "baits")):
        (folder / "study" / f"{old}.dat").rename(folder / "study" / f"x-saint-{new}.txt")
    target = folder / "study" / "x-saint-preys.txt"
    before = target.read_bytes()
    assert "is an input" in invoke("score", "study", "-o", target).stderr
    assert target.read_bytes() == before


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_has_help(name):
    command = baitprey.get_command(click.Context(baitprey), name)
    options = [option for option in command.params if isinstance(option, click.Option)]
    assert [option.name for option in options if not (option.help or "").split("[")[0]] == []
    assert invoke(name, "--help").exit_code == 0


def test_scoring_imports_no_slow_library(folder):
    code = (
        "import sys; from baitprey.cli.commands import baitprey\n"
        "for method in ('saintexpress', 'pe', 'coenrichment'):\n"
        "    baitprey(['score', 'study', '-m', method], standalone_mode=False)\n"
        "assert not {'pandas', 'scipy', 'matplotlib', 'tqdm'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_demo_never_replaces_a_real_study(folder):
    before = (folder / "study" / "inter.dat").read_bytes()
    assert "already holds inter.dat" in run("baitprey", "demo", "study").stderr
    assert (folder / "study" / "inter.dat").read_bytes() == before


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and terminals")
@pytest.mark.parametrize(
    "options", [["-m", "hart", "--trials", "10000"], ["-m", "saint", "--iterations", "90000000"]]
)
def test_long_work_shows_progress_and_stops_at_ctrl_c(tmp_path, options):
    bp.simulate(proteins=1500).write_saint(tmp_path / "study")
    screen, terminal = os.openpty()
    words = [script("baitprey"), "score", "study", "-o", "out.tsv", *options]
    with subprocess.Popen(
        words,
        cwd=tmp_path,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        os.close(terminal)
        try:
            shown = b""
            while b"%|" not in shown:
                assert select.select([screen], [], [], 60)[0], f"no progress after {shown}"
                shown += os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=30) == 130
        finally:
            process.kill()
            os.close(screen)
    assert [path.name for path in tmp_path.iterdir()] == ["study"]
