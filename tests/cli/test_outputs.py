"""Commands harm no file, and end plainly wherever their output goes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import baitprey as bp
import pytest
from baitprey.cli.commands import baitprey
from click.testing import CliRunner
from support import script

STUDY = bp.simulate(baits=4, proteins=80)
posix = pytest.mark.skipif(os.name == "nt", reason="needs links, devices and signals")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    STUDY.write_saint(tmp_path / "study")
    monkeypatch.chdir(tmp_path)


def invoke(line):
    return CliRunner().invoke(baitprey, line.split(), catch_exceptions=False)


def shell(line):
    line = line.replace("baitprey", script("baitprey"))
    return subprocess.run(["sh", "-c", line], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("prior.txt", "score study -m saintexpress --prior prior.txt -o ./prior.txt"),
        ("baitprey-mist.tsv", "score study -m mist --design baitprey-mist.tsv"),
        ("study/prey.dat", "design study --force -o study/prey.dat"),
        ("other/bait.dat", "score study -m comppass --background other -o other/bait.dat"),
        ("report.html", "report study --design report.html"),
    ],
)
def test_no_file_that_is_read_is_replaced(name, line):
    STUDY.write_saint("other")
    if not Path(name).exists():
        is_prior = name == "prior.txt"
        Path(name).write_text("a\tCX1A CX1B" if is_prior else Path("study/bait.dat").read_text())
    before = Path(name).read_bytes()
    assert "is an input" in invoke(line).stderr
    assert Path(name).read_bytes() == before


def test_a_study_keeps_its_sources_in_python():
    Path("study/bait.dat").rename("design.html")
    study = bp.read_saint("study/inter.dat", "study/prey.dat", "design.html")
    for write in (lambda: bp.report(study, "design.html"), lambda: study.write_saint("study")):
        with pytest.raises(bp.BaitpreyError, match="is an input"):
            write()


@pytest.mark.parametrize("name", ["a.h5ad", "a.JSON", "a.json.gz", "a.feather", "a.rds", "a.html"])
def test_the_ending_of_another_format_is_refused(name):
    assert "Use .tsv" in invoke(f"score study -o {name}").stderr
    assert not Path(name).exists()


def test_prohits_takes_only_tabs():
    assert "only tabs" in invoke("export study -o a.csv").stderr


@posix
@pytest.mark.parametrize("name", ["loop", "loop/a.tsv", "astray", "x" * 300, "/dev/stderr"])
def test_a_path_that_leads_nowhere_is_refused_before_reading(name):
    Path("loop").symlink_to("loop")
    Path("astray").symlink_to("absent/a.tsv")
    assert invoke(f"score study -o {name}").stderr.startswith("Error: Cannot write")


@linux
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", ["a.tsv", "a.csv.gz", "a.xlsx", "a.parquet"])
def test_a_full_disk(name):
    Path(name).symlink_to("/dev/full")
    assert f"Cannot write {name}: " in invoke(f"score study -o {name}").stderr


@linux
@pytest.mark.parametrize(
    "line", ["plot heatmap study -o a.pdf", "plot heatmap study -o a.png", "report study -o a.xlsx"]
)
def test_a_disk_that_fills_up_midway(line):
    # Under the limit Python would leave its own compiled files cut short.
    done = shell(f"ulimit -f 2; PYTHONDONTWRITEBYTECODE=1 baitprey {line}")
    assert (
        done.stderr.splitlines()[-1] == f"Error: Cannot write {line[-6:].strip()}: File too large."
    )
    assert "Traceback" not in done.stderr
    assert [path.name for path in Path().iterdir()] == ["study"]


@posix
def test_open_files_are_added_to_and_get_no_notes():
    Path("link.csv").symlink_to("/dev/stdout")
    done = shell(
        "echo earlier > a; cp a b; baitprey design study -o link.csv >> a 2>&-;"
        "baitprey design study -o /dev/fd/3 3>> b"
    )
    tabs = Path("b").read_text()
    assert (done.returncode, tabs.count("\n")) == (0, len(STUDY.runs) + 2)
    assert tabs.startswith("earlier\nrun\tbait")
    assert Path("a").read_text() == tabs.replace("\t", ",")


@linux
@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
def test_standard_output_that_takes_nothing(redirection):
    done = shell(f"baitprey design study {redirection}")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith("Error: Cannot write to standard output")


@posix
def test_work_goes_on_when_nobody_reads_the_notes():
    reading, writing = os.pipe()
    os.close(reading)
    words = [script("SAINTexpress-spc")]
    done = subprocess.run(words, cwd="study", stdout=writing, stderr=writing, check=False)
    os.close(writing)
    assert (done.returncode, Path("study/list.txt").exists()) == (0, True)


def test_help_in_a_narrow_code_page():
    environment = os.environ | {"PYTHONIOENCODING": "cp437"}
    words = [script("baitprey"), "score", "--help"]
    assert b"INPUT" in subprocess.check_output(words, env=environment)


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize(
    "arrival",
    [
        "press()",
        "type('Finalised', (), {'__del__': press})()",
        "type('Wrapped', (), {'field': type('Field', (), {'__set_name__': press})()})",
    ],
    ids=["plainly", "in a finaliser", "as another error"],
)
def test_signals_stop_and_clean_up(name, arrival):
    handler = "default_int_handler" if name == "SIGINT" else "SIG_DFL"
    code = (
        "import signal; from baitprey import cli; from baitprey.io.output import writer\n"
        f"def press(*_): signal.raise_signal(signal.{name})\n"
        "def pieces(*_):\n"
        "    yield b'part'\n"
        f"    {arrival}\n"
        f"signal.signal(signal.{name}, signal.{handler}); writer.delimited = pieces; cli.main()"
    )
    words = [sys.executable, "-c", code, "design", "study", "-o", "out.tsv"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (128 + getattr(signal, name), "Stopped.\n")
    assert [path.name for path in Path().iterdir()] == ["study"]
