import subprocess
import sys
from io import BytesIO
from itertools import combinations
from xml.etree import ElementTree

import baitprey as bp
import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from baitprey.cli.commands import baitprey
from baitprey.plots.canvas import BLUES, short
from baitprey.plots.dot_plot import DIAMETER, EDGES
from click.testing import CliRunner
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from pictures import HOSTILE, hostile_study, swapped
from support import public_data, shuffled

STUDY = bp.simulate(baits=4, proteins=200)
SMALL = pd.DataFrame(
    [
        ("A", "p1", "X", 102.0, "1|3", 51.0, 1.0, 0.0),
        ("B", "p1", "X", 27.0, "1|3", 13.5, 0.7, 0.05),
        ("A", "p2", "Y", 5.0, "0|0", 50.0, 0.1, 0.4),
        ("B", "p2", "Y", 10.0, "0|0", 100.0, 0.99, 0.01),
        ("A", "p3", "Z", 9.0, "9|9", 1.0, 0.0, 0.6),
        ("A", "p4", "A", 500.0, "0|0", 5000.0, 1.0, 0.0),
    ],
    columns="Bait Prey PreyGene AvgSpec ctrlCounts FoldChange SaintScore BFDR".split(),  # noqa: SIM905
)


def svg_of(figure):
    file = BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()


def texts_of(figure):
    return [text.text for text in ElementTree.fromstring(svg_of(figure)).findall(".//{*}text")]


def test_the_dot_plot_follows_the_conventions():
    [axes, _] = bp.plots.dots(SMALL).axes
    assert [text.get_text() for text in axes.texts] == ["X", "Y", "A", "B"]
    dots = axes.collections[-1]
    assert dots.get_offsets().tolist() == [[0, 0], [1, 0], [0, 1], [1, 1]]
    np.testing.assert_allclose(np.sqrt(dots.get_sizes()) / DIAMETER, [1, 0.25, 0.5, 1])
    np.testing.assert_allclose(dots.get_facecolors(), BLUES([1.0, 0.5, 0.1, 0.2]))
    assert [to_hex(edge) for edge in dots.get_edgecolors()] == EDGES[[0, 1, 2, 0]].tolist()


def test_chosen_baits_and_preys_keep_their_order():
    axes = bp.plots.dots(SMALL, baits=["B", "A"], preys=["Z", "X"]).axes[0]
    assert [text.get_text() for text in axes.texts] == ["Z", "X", "B", "A"]


def test_a_bait_plot_tells_hits_from_the_rest():
    [axes] = bp.plots.bait(SMALL, "A").axes
    hits, near, others, own = (line.get_xydata().tolist() for line in axes.lines[-4:])
    assert (hits, near, others, own) == ([[51, 1]], [], [[1, 0], [50, 0.1]], [[5000, 1]])
    assert {text.get_text() for text in axes.texts} == {"X"}


def test_a_comparison_sorts_hits_by_their_bait():
    [axes] = bp.plots.compare(SMALL, "A", "B").axes
    first, second, both, neither = (line.get_xydata().tolist() for line in axes.lines[1:5])
    assert (first, second, both) == ([[102, 27]], [[5, 10]], [])
    assert neither == [[9, axes.get_yticks()[0]]]
    assert axes.get_yticklabels()[0].get_text() == "none"


def test_a_big_study_shows_its_best_part_and_says_so():
    study = bp.simulate(baits=90, replicates=2)
    scores = bp.saintexpress(study)
    assert "The 40 of 90 baits with the most hits." in bp.plots.dots(scores).texts[0].get_text()
    assert "The best hits of 30 baits" in bp.plots.network(scores).texts[0].get_text()
    assert "All 188 runs" in bp.plots.quality(study).texts[0].get_text()
    figure = bp.plots.run_map(swapped(study, "CX9A_1", "CX8B_2"))
    assert " of 188 runs" in figure.texts[0].get_text()
    assert len(figure.axes[0].lines[0].get_xdata()) == 2


@pytest.mark.filterwarnings("ignore:Glyph")
def test_names_stay_text():
    study = hostile_study()
    scores = bp.saintexpress(study)
    names = list(HOSTILE.values())
    assert {short(name) for name in names} <= set(texts_of(bp.plots.dots(scores)))
    assert {"$\\alpha_{x$", "_under&<!--"} <= set(texts_of(bp.plots.bait(scores, names[0])))
    table = SMALL.assign(Bait=SMALL.Bait.map({"A": "_a", "B": "$b$"}))
    assert {"_a", "$b$"} <= set(texts_of(bp.plots.compare(table, "_a", "$b$")))


def test_text_stays_editable_whatever_the_users_settings():
    theirs = {"svg.fonttype": "path", "pdf.fonttype": 3, "text.usetex": True, "font.size": 30}
    expected = svg_of(bp.plots.bait(SMALL, "A"))
    with mpl.rc_context(theirs):
        before = dict(mpl.rcParams)
        figure = bp.plots.bait(SMALL, "A")
        assert svg_of(figure) == expected
        pdf = BytesIO()
        figure.savefig(pdf, format="pdf")
        assert dict(mpl.rcParams) == before
    assert "Fold change over controls" in texts_of(figure)
    assert b"/FontFile2" in pdf.getvalue()
    assert b"/Type3" not in pdf.getvalue()


def test_pyplot_is_not_loaded():
    code = (
        "import sys, baitprey as bp; bp.plots.dots(bp.simulate(baits=2))._repr_png_();"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", ["dots", "network", "quality", "run_map"])
def test_a_picture_ignores_the_order_of_the_input(name):
    draw = getattr(bp.plots, name)
    assert svg_of(draw(STUDY)) == svg_of(draw(shuffled(STUDY)))


@pytest.mark.parametrize("name", ["tip49", "hippo", "mafg_int"])
def test_labels_neither_overlap_nor_leave_the_picture(name):
    scores = bp.io.read_results(public_data(f"studies/{name}/expected/list.txt.gz"))
    baits = scores.labels("Bait").names[:2]
    for figure in (
        bp.plots.dots(scores),
        bp.plots.network(scores),
        bp.plots.compare(scores, *baits),
    ):
        figure.set_dpi(200)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        boxes = [text.get_window_extent(canvas.get_renderer()) for text in figure.axes[0].texts]
        assert len(boxes) >= 10
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
        assert not any(a.overlaps(b) for a, b in combinations([box.padded(-1) for box in boxes], 2))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: bp.plots.bait(SMALL, "a"), "No bait is called 'a'. Nearest: A"),
        (lambda: bp.plots.bait(SMALL), "Name one of the baits: A, B"),
        (lambda: bp.plots.compare(SMALL, "A", "A"), "two different baits"),
        (lambda: bp.plots.dots(SMALL, cap=0), "cap must be"),
        (lambda: bp.plots.dots(SMALL.drop(columns="Bait")), "columns Bait and Prey"),
        (lambda: bp.plots.dots(SMALL[["Bait", "Prey", "AvgSpec"]]), "no score that"),
        (lambda: bp.plots.dots([1]), "not a list"),
        (lambda: bp.plots.network(SMALL, pairs=SMALL), "must be a pair table"),
        (lambda: bp.plots.quality(SMALL), "runs of a Study"),
        (lambda: bp.plots.evaluation(SMALL), "table of baitprey evaluate"),
        (lambda: bp.plots.save(bp.plots.dots(SMALL), "dots.jpg"), "must end in"),
    ],
)
def test_refusals(draw, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        draw()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plots")
    STUDY.write_saint(folder / "study")
    bp.write(bp.saintexpress(STUDY), folder / "scores.tsv")
    bp.write(bp.pe(STUDY, top=40), folder / "pairs.tsv")
    bp.write(
        bp.evaluate(bp.pe(STUDY), bp.planted_complexes(STUDY), top="curve"), folder / "curves.tsv"
    )
    return folder


@pytest.mark.parametrize(
    ("words", "shows"),
    [
        ("dots scores.tsv --bait CX1A --bait CX2A --threshold 0.02", "BFDR ≤ 0.1"),
        ("bait study --bait CX1A --method comppass", "Fold change over other baits"),
        ("bait scores.tsv --bait CX1A --labels 0", "CX1A"),
        ("compare scores.tsv --baits CX1A CX2A", "CX1A against CX2A"),
        ("network scores.tsv --pairs pairs.tsv", "Found together"),
        ("quality study", "Proteins seen"),
        ("run-map study", "Similarity"),
        ("mock-baits study -L 3", "Mock 8"),
        ("evaluation curves.tsv", "Precision"),
    ],
)
def test_commands(files, monkeypatch, words, shows):
    monkeypatch.chdir(files)
    done = CliRunner().invoke(baitprey, ["plot", *words.split(), "-o", "out.svg"])
    assert done.exit_code == 0, done.output
    assert shows in [text.text for text in ElementTree.parse("out.svg").findall(".//{*}text")]


@pytest.mark.parametrize(("ending", "start"), [("pdf", b"%PDF"), ("PNG", b"\x89PNG")])
def test_formats(tmp_path, ending, start):
    bp.plots.save(bp.plots.dots(SMALL), tmp_path / f"out.{ending}")
    assert (tmp_path / f"out.{ending}").read_bytes().startswith(start)
