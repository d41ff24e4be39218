import hashlib
import html
import json
import re
import subprocess
import sys
from dataclasses import replace

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.analysis.interactions import Interactions
from baitprey.model.arrays import as_names
from baitprey.reporting import rows
from baitprey.reporting.provenance import without_folders
from pictures import ODD_SHAPES, swapped
from support import run, shuffled, study_of

STUDY = bp.simulate(baits=3, proteins=120)


@pytest.fixture
def page_of(tmp_path):
    def make(study, **options):
        bp.report(study, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text("utf-8")

    return make


def words(page):
    """What a reader sees, without the pictures."""
    page = re.sub(r"<(svg|script|style)\b.*?</\1>", " ", page, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def test_a_clean_study(page_of):
    page = page_of(STUDY)
    scores = bp.saintexpress(STUDY)
    text = words(page)
    assert f" {((scores.BFDR <= 0.01) & ~scores.IsBait).sum()} hits " in text
    for finding in ("No sign that samples", "detected in every run", "Replicates agree.", "8 mock"):
        assert finding in text
    assert "Teo et al., J Proteomics 100:37, 2014" in text
    assert f"baitprey {bp.__version__}" in text
    assert json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["length"] == len(scores)
    assert page == page_of(STUDY, threads=1)
    assert text == words(page_of(shuffled(STUDY)))


def test_a_study_of_many_baits_lists_its_complexes(page_of):
    study = bp.simulate(baits=8, replicates=2, proteins=150, quantity="intensities")
    page = page_of(study, mocks=0)
    complexes = bp.complexes(study, trials=5)
    assert complexes.Complex.nunique() >= 4
    for name, members in complexes.groupby("Complex"):
        assert f"{name} {len(members)} {' , '.join(members.Gene)}" in words(page)
    assert ">Found together<" in page
    assert "clustered into complexes" in page
    assert "mock" not in words(page).lower()


def test_a_swap_is_the_first_finding(page_of):
    text = words(page_of(swapped(STUDY, "CX1A_2", "CX2A_1")))
    assert "experiment? Problem Runs CX1A_2 and CX2A_1 may have been swapped." in text
    assert "No sign that samples" not in text


def test_a_failed_run_and_a_copy_are_named(page_of):
    matrix = STUDY.to_dense()
    matrix[0, np.arange(120) < 100] = 0
    matrix[4] = matrix[3]
    text = words(page_of(study_of(matrix, [*["P0"] * 3, *["P1"] * 3, *"xyz", *["CTRL"] * 8])))
    assert "The bait was not detected in 1 of 6 runs. See run0." in text
    assert "1 run saw under a third of the usual number of proteins. See run0 " in text
    assert "Replicates agree poorly for 1 of 6 runs. See run0 " in text
    assert "copies of each other. See run3, run4." in text
    assert "The recovery of 3 baits is unknown." in text
    assert "3 of 5 baits have no replicate." in text


@pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")
@pytest.mark.parametrize(
    ("shape", "says"),
    [
        ("one run each", "The study has only one control."),
        ("no controls", "scored with CompPASS. A hit is a prey with NWD ≥ 1."),
        ("intensities", "Intensities scored with SAINTexpress."),
        ("intensities alone", "Intensities scored with MiST."),
        ("no hit", "No prey has BFDR ≤ 0.01."),
        ("one protein", " 1 protein "),
        ("only the bait", " 0 hits "),
    ],
)
def test_odd_shapes(page_of, shape, says):
    assert says in words(page_of(ODD_SHAPES[shape]()))


def test_classic_scores_and_a_second_study_are_reported(page_of, tmp_path):
    assert "classic = True" in words(page_of(STUDY, classic=True, mocks=1))
    bp.simulate(1, baits=3, proteins=120).write_saint(tmp_path / "other")
    text = words(page_of(STUDY, method="comppass", background=bp.read(tmp_path / "other"), mocks=1))
    assert hashlib.sha256((tmp_path / "other" / "inter.dat").read_bytes()).hexdigest() in text


def test_one_bait_without_controls_is_refused(page_of):
    with pytest.raises(bp.BaitpreyError, match="one bait and no controls"):
        page_of(bp.simulate(baits=1, controls=0))


@pytest.mark.parametrize("method", ["saint", "fold_changes"])
def test_other_methods(page_of, method):
    study = bp.simulate(baits=1, proteins=30, controls=4)
    assert f"with the {bp.METHODS[method].title} method" in words(
        page_of(study, method=method, mocks=1)
    )


def test_the_command_records_inputs_and_options_but_no_folder(tmp_path):
    folder = tmp_path / "Ann Lee" / "secret"
    folder.mkdir(parents=True)
    names = as_names(f"D:\\Ann Lee\\secret\\{name}.raw" for name in STUDY.runs.names)
    replace(STUDY, runs=replace(STUDY.runs, names=names)).write_saint(folder)
    (folder / "known.tsv").write_text("complex\tgene\nc\tCX1A\nc\tCX1C\n")
    options = ["-L", 4, "-R", 2, "--seed", 7, "--threads", 1, "--threshold", 0.05]
    done = run(
        "baitprey", "report", folder, "--prior", folder / "known.tsv", *options, cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "report.html").read_text("utf-8")
    assert not re.search(f"secret|Ann Lee|{tmp_path.name}", page)
    text = words(page)
    for name in ("inter.dat", "prey.dat", "bait.dat", "known.tsv"):
        content = (folder / name).read_bytes()
        assert f"{name} {len(content):,} {hashlib.sha256(content).hexdigest()}" in text
    for stated in ("4 highest control", "best 2 replicates", "known.tsv.", "seed 7", "BFDR ≤ 0.05"):
        assert stated in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/ann/run 1.raw", "run 1.raw"),
        ("Skipped \\\\server\\share\\a.raw.", "Skipped a.raw."),
        ("Skipped C:\\x y\\a.raw, C:\\x y\\b.raw and 2 more.", "Skipped a.raw, b.raw and 2 more."),
        ("Read MS/MS count of A/B.", "Read MS/MS count of A/B."),
        ("</script>", "</script>"),
    ],
)
def test_folders_are_cut_from_text(text, expected):
    assert without_folders(text) == expected


def test_a_long_table_keeps_its_best_rows_on_their_side_of_the_cutoff(monkeypatch):
    monkeypatch.setattr(rows, "MOST_ROWS", 3)
    rates = [0.9, 0.0100001, 0.0099999, 0.5, 0.95]
    frame = pd.DataFrame({"Bait": "e", "Prey": [*"abcde"], "AvgSpec": 3.0, "BFDR": rates})
    data = rows.table_data(Interactions.of(frame))
    assert data["columns"][-1] == {"title": "BFDR", "values": [0.01, 0.0100001, 0.95]}
    assert data["own"] == [2]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("scores.tsv", {}, "must end in .html"),
        ("missing/report.html", {}, "no folder"),
        ("report.html", {"method": "hart"}, "needs a bait–prey method"),
        ("report.html", {"score": "Nothing"}, "no numbers called"),
        ("report.html", {"mocks": -1}, "at least 0"),
    ],
)
def test_refusals_leave_no_file(tmp_path, name, options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.report(STUDY, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("missing", "arguments", "extra"),
    [
        ("jinja2", "report . -o out.html", "report"),
        ("matplotlib", "plot dots . -o out.pdf", "report"),
        ("networkx", "export . -o out.graphml", "network"),
    ],
)
def test_a_missing_extra_gives_the_install_command(tmp_path, missing, arguments, extra):
    STUDY.write_saint(tmp_path)
    code = f"import sys; sys.modules[{missing!r}] = None; from baitprey.cli import main; main()"
    command = [sys.executable, "-c", code, *arguments.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert f'pip install "baitprey[{extra}]"' in done.stderr
    assert "Traceback" not in done.stderr
