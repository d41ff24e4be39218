from xml.etree import ElementTree

import baitprey as bp
import pytest
from baitprey.cli.commands import baitprey
from click.testing import CliRunner


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plots")
    study = bp.simulate(baits=4, proteins=200)
    study.write_saint(folder / "study")
    bp.write(bp.saintexpress(study), folder / "scores.tsv")
    bp.write(bp.pe(study, top=40), folder / "pairs.tsv")
    bp.write(
        bp.evaluate(bp.pe(study), bp.planted_complexes(study), top="curve"), folder / "curves.tsv"
    )
    return folder


@pytest.mark.parametrize(
    ("words", "shows"),
    [
        ("dots scores.tsv --bait CX1A --bait CX2A --threshold 0.02", "BFDR ≤ 0.1"),
        ("volcano study --bait CX1A --method comppass", "log2 fold change over other baits"),
        ("volcano scores.tsv --bait CX1A --labels 0", "CX1A"),
        ("volcano study --bait CX1A --title Fig --size 90x80 --xlim -7 7 --colours red", "Fig"),
        ("compare scores.tsv --baits CX1A CX2A", "CX1A against CX2A"),
        ("network scores.tsv --pairs pairs.tsv", "Found together"),
        ("volcano scores.tsv --bait CX1A --labels CX1C,CX1D", "CX1D"),
        ("heatmap study --bait CX1A --prey CX1C --prey CX1D", "CX1A_2"),
        ("profile study --prey CX1C", "Spectral count"),
        ("stoichiometry study --bait CX1A --marked CX1C", "Fold change over background"),
        ("dots study --min-fold 4", "FDR ≤ 0.05 and fold change ≥ 4"),
        ("pca study", "CX1A"),
        ("distributions study", "CX1A_2"),
        ("quality study", "Proteins seen"),
        ("run-map study", "Similarity"),
        ("mock-baits study -m saintexpress -L 3", "Mock 8"),
        ("evaluation curves.tsv", "Precision"),
    ],
)
def test_commands(files, monkeypatch, words, shows):
    monkeypatch.chdir(files)
    done = CliRunner().invoke(baitprey, ["plot", *words.split(), "-o", "out.svg"])
    assert done.exit_code == 0, done.output
    assert shows in [text.text for text in ElementTree.parse("out.svg").findall(".//{*}text")]


def test_the_command_offers_the_pictures_and_nothing_else():
    listed = CliRunner().invoke(baitprey, "plot --help").output.partition("Commands:")[2]
    names = {line.split()[0].replace("-", "_") for line in listed.strip().splitlines()}
    made = {name for name in dir(bp.plots) if hasattr(getattr(bp.plots, name), "__wrapped__")}
    assert names == made - {"atomic"}


def test_the_help_leaves_the_methods_options_to_score():
    for words in ("plot dots", "export"):
        help_ = CliRunner().invoke(baitprey, [*words.split(), "--help"]).output
        assert ("--min-fold FLOAT" in help_, "--top-controls" in help_) == (True, False)


def test_saints_switch_is_not_the_cutoff_of_the_same_name(files):
    words = ["plot", "dots", str(files / "study"), "--min-fold", "2", "--no-min-fold", "-m", "mist"]
    done = CliRunner().invoke(baitprey, [*words, "-o", str(files / "out.svg")])
    assert "min_fold is no option of mist. It belongs to saint." in done.output
