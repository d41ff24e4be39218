import base64
import subprocess
import sys
from dataclasses import replace
from io import BytesIO
from itertools import combinations, groupby
from xml.etree import ElementTree

import baitprey as bp
import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from baitprey import _core
from baitprey.analysis.checks.quality import Quality
from baitprey.model.arrays import as_names
from baitprey.pictures import canvas, checks, grids, overview, preys
from baitprey.pictures.graph import network
from baitprey.pictures.grids import DIAMETER, EDGES
from baitprey.pictures.lettering import short
from baitprey.pictures.svg import to_svg
from baitprey.scores.fit import fitted
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.image import imread
from matplotlib.transforms import Bbox
from pictures import HOSTILE, hostile_study, swapped
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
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
    axes = bp.plots.dots(SMALL).axes[0]
    assert [text.get_text() for text in axes.texts] == ["X", "Y", "A", "B"]
    dots = axes.collections[-1]
    assert dots.get_offsets().tolist() == [[0, 0], [1, 0], [0, 1], [1, 1]]
    np.testing.assert_allclose(np.sqrt(dots.get_sizes()) / DIAMETER, [1, 0.25, 0.5, 1])
    blues = LinearSegmentedColormap.from_list("blues", canvas.BLUES)
    np.testing.assert_allclose(dots.get_facecolors(), blues([1.0, 0.5, 0.1, 0.2]), atol=0.01)
    assert [to_hex(edge) for edge in dots.get_edgecolors()] == EDGES[[0, 1, 2, 0]].tolist()


def test_chosen_baits_and_preys_keep_their_order():
    axes = bp.plots.dots(SMALL, baits=["B", "A"], preys=["Z", "X"]).axes[0]
    assert [text.get_text() for text in axes.texts] == ["Z", "X", "B", "A"]


def layers_of(figure):
    """The points under each entry of the legend."""
    layers = {}
    for dots in figure.axes[0].collections:
        if not dots.get_label().startswith("_"):
            layers.setdefault(dots.get_label(), []).extend(dots.get_offsets().round(6).tolist())
    return {name: sorted(points) for name, points in layers.items()}


def names_in(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def cutoff_of(figure):
    """The ends of its dashed lines."""
    [lines] = [one for one in figure.axes[0].collections if one.get_linestyle()[0][1]]
    return np.array(lines.get_segments())


def written_over(figure):
    """The title, the legend and the notes."""
    return [text.get_text() for text in figure.axes[-1].texts]


def changes(fold, height, is_hit):
    genes = [f"G{number}" for number in range(len(fold))]
    table = pd.DataFrame({"Bait": "A", "Contrast": "a vs b", "Prey": genes, "IsChanged": is_hit})
    fdr = np.where(is_hit, 0.01, 0.5)
    return table.assign(Log2FoldChange=fold, PValue=10.0 ** -np.array(height), FDR=fdr)


def test_a_volcano_tells_hits_from_the_rest():
    figure = bp.plots.volcano(SMALL, "A")
    assert layers_of(figure) == {
        "BFDR ≤ 0.01 (1)": [[round(np.log2(51), 6), 1]],
        "Other preys": [[0, 0], [round(np.log2(50), 6), 0.1]],
        "The bait itself": [[round(np.log2(5000), 6), 1]],
    }
    assert names_in(figure) == ["A", "X"]


def test_the_volcano_of_a_contrast():
    study = bp.simulate(baits=2, replicates=6, proteins=100, conditions=["DMSO", "drug"])
    figure = bp.plots.volcano(study, "CX1A", contrast="drug vs DMSO")
    table = bp.contrast(study)
    changed = table.query("IsChanged and Bait == 'CX1A'").sort_values("Log2FoldChange")
    expected = np.column_stack([changed.Log2FoldChange, -np.log10(changed.PValue)])
    layers = {name[:4]: points for name, points in layers_of(figure).items()}
    gained, lost = layers["Gain"], layers["Lost"]
    np.testing.assert_allclose(lost + gained, expected, atol=1e-6)
    assert max(lost)[0] < 0 < min(gained)[0]
    assert {"CX1A (drug vs DMSO)", *changed.PreyGene} <= set(texts_of(figure))
    assert svg_of(bp.plots.volcano(table, "CX1A")) == svg_of(figure)


def test_the_hits_that_stand_out_on_either_axis_and_wing_are_named_first():
    fold, height = [*np.linspace(2, 3, 60), 9, -1], [*np.linspace(10, 20, 60), 3, 3]
    figure = bp.plots.volcano(changes(fold, height, True), labels=3)
    assert set(names_in(figure)) == {"G59", "G60", "G61"}


def test_each_wing_has_a_cutoff_between_its_hits_and_the_rest():
    figure = bp.plots.volcano(changes([5, 1, -2, -1], [9, 2, 5, 4.5], [True, False] * 2))
    left, right = figure.axes[0].get_xlim()
    np.testing.assert_allclose(
        cutoff_of(figure), [[(0, 2.5), (right, 2.5)], [(0, 4.75), (left, 4.75)]]
    )
    assert "Cutoff" in written_over(figure)


def test_a_line_with_other_preys_above_it_is_not_called_a_cutoff():
    figure = bp.plots.volcano(changes([5, 4, 1, -2], [9, 3, 6, 1], [True, True, False, False]))
    np.testing.assert_allclose(cutoff_of(figure)[..., 1], [[3, 3]])
    assert {"Cutoff", "Weakest hit"} & set(written_over(figure)) == {"Weakest hit"}


def test_a_volcano_takes_a_title_a_size_limits_and_colours():
    table = changes([1, 9, -2, 0], [3, 40, 4, 0], [True, True, True, False])
    look = {"xlim": (-3, 3), "ylim": (0, 10), "colours": ["teal", "#123456"]}
    figure = bp.plots.volcano(table, title="Figure 2", size="single", **look)
    assert "Figure 2" in texts_of(figure)
    np.testing.assert_allclose(figure.get_size_inches() * 25.4, [85, 85])
    axes = figure.axes[0]
    assert (axes.get_xlim(), axes.get_ylim()) == (look["xlim"], look["ylim"])
    drawn = preys.volcano(table, **look).panels[0].marks
    marks = {tuple(points[0]): (own.colour, own.shape) for points, own, name in drawn if name}
    assert [marks[1, 3], marks[3, 10], marks[-2, 4]] == [
        ("teal", "o"),
        ("teal", "^"),
        ("#123456", "o"),
    ]
    for size in ("50x60", (50, 60)):
        figure = bp.plots.volcano(table, size=size)
        np.testing.assert_allclose(figure.get_size_inches() * 25.4, [50, 60])
        for text in figure.axes[-1].texts:
            box = text.get_window_extent(FigureCanvasAgg(figure).get_renderer())
            assert box.x1 < figure.bbox.x1
            assert box.y0 > figure.axes[0].bbox.y1


def test_a_long_title_takes_a_second_line():
    title = "Partners of the kinase in resting cells, against GFP"
    assert written_over(bp.plots.volcano(SMALL, "A", title=title, size="single"))[:2] == [
        "Partners of the kinase in resting cells,",
        "against GFP",
    ]


def test_marked_preys_are_named_besides_the_hits():
    assert names_in(bp.plots.volcano(SMALL, "A", marked=["p3", "absent"])) == ["Z", "A", "X"]


def test_a_protein_group_goes_by_its_first_gene():
    table = SMALL.replace({"X": "X;X2;X3", "Z": "X;Z", "p1": "p1;p9"})
    assert names_in(bp.plots.volcano(table, "A", labels="X2")) == ["X (p1)"]
    assert names_in(bp.plots.dots(SMALL.replace({"X": "X;X2"})))[:2] == ["X", "Y"]


def test_a_contrast_of_baits_has_a_volcano_for_each_condition():
    study = bp.simulate(baits=2, proteins=100, conditions=["DMSO", "drug"])
    table = bp.contrast(study, "CX1A", "CX1B", by="bait")
    alone = bp.plots.volcano(table[table.Condition == "drug"])
    assert layers_of(bp.plots.volcano(table, condition="drug")) == layers_of(alone)
    assert written_over(alone)[0].startswith("CX1A vs CX1B")


def test_a_crowded_dot_plot_has_its_dots_as_pixels_and_its_names_as_text(monkeypatch):
    assert svg_of(bp.plots.dots(SMALL)).count(b"<image") == 1
    monkeypatch.setattr(bp.plots, "MOST_VECTORS", 3)
    figure = bp.plots.dots(SMALL)
    assert svg_of(figure).count(b"<image") == 2
    assert len(figure.axes[0].collections[-1].get_offsets()) == 4
    assert {*"ABXY"} <= set(texts_of(figure))


@pytest.mark.parametrize("make", [grids.dots, network, overview.pca, checks.quality])
def test_the_svg_of_a_page_has_its_text_where_matplotlib_puts_it(make):
    svg = ElementTree.fromstring(to_svg(make(STUDY)))
    left, top = map(float, svg.get("viewBox").split()[:2])
    figure = getattr(bp.plots, make.__name__)(STUDY)
    figure.set_dpi(72)
    FigureCanvasAgg(figure).draw()
    drawn = [text for text in figure.findobj(mpl.text.Text) if text.get_visible()]
    texts = svg.findall("{*}text")
    assert len(texts) > 10
    for text in texts:
        x, y = float(text.get("x")) - left, figure.bbox.y1 - float(text.get("y")) + top
        boxes = [one.get_window_extent() for one in drawn if one.get_text() == text.text]
        assert any(box.padded(4).contains(x, y) for box in boxes), text.text


def test_the_svg_of_a_page_has_the_colours_of_the_figure():
    image = ElementTree.fromstring(to_svg(grids.heatmap(STUDY))).find("{*}image")
    png = base64.b64decode(image.get("{http://www.w3.org/1999/xlink}href").partition(",")[2])
    wanted = bp.plots.heatmap(STUDY).axes[0].images[0].get_array()
    cells = wanted.repeat(16, axis=0).repeat(16, axis=1)
    np.testing.assert_allclose(imread(BytesIO(png)), cells, atol=1e-6)


@pytest.mark.parametrize("metric", ["canberra", "euclidean"])
def test_the_tree_keeps_its_clusters_together(metric):
    values = np.random.default_rng(0).normal(size=(40, 12)).clip(0)
    order, forks = _core.ward_tree(values.tolist(), metric == "canberra")
    expected = hierarchy.linkage(pdist(values, metric), "ward")
    np.testing.assert_allclose(np.array(forks)[:, 1, 1], expected[:, 2] / expected[-1, 2])
    clusters = hierarchy.fcluster(expected, 6, "maxclust")
    assert len(list(groupby(clusters[order]))) == 6


def test_chosen_genes_are_named_beside_their_points():
    axes = bp.plots.volcano(SMALL, "A", labels=["z", "p2"]).axes[0]
    assert {text.get_text() for text in axes.texts} == {"Y", "Z"}
    for text in axes.texts:
        point = {"Y": (np.log2(50), 0.1), "Z": (0, 0)}[text.get_text()]
        apart = text.get_transform().transform(text.get_position())
        apart -= axes.transData.transform(point)
        assert np.hypot(*apart) * 72 / axes.figure.dpi < 12
    with pytest.warns(bp.BaitpreyWarning, match="no point to name for Z"):
        bp.plots.volcano(SMALL, "B", labels="Z")


def test_the_principal_components_are_those_of_the_levels():
    quality = Quality.of(STUDY)
    levels = quality.levels(quality.evened(np.arange(200)))
    u, s, _ = np.linalg.svd(levels - levels.mean(axis=0), full_matrices=False)
    figure = bp.plots.pca(STUDY)
    points = np.vstack([dots.get_offsets() for dots in figure.axes[0].collections[1::2]])
    np.testing.assert_allclose(np.sort(abs(points), 0), np.sort(abs(u * s)[:, :2], 0), atol=1e-8)
    assert figure.axes[0].get_xlabel() == f"PC 1 ({s[0] ** 2 / (s**2).sum():.0%})"


def test_runs_and_kinds_of_control_are_named():
    study = bp.simulate(baits=1, controls=4, proteins=100)
    study = study.with_runs(replace(study.runs, baits=as_names([*["CX1A"] * 3, *"GGEE"])))
    for draw in (bp.plots.pca, bp.plots.distributions, bp.plots.heatmap):
        assert {*study.runs.names, "G (control)", "E (control)"} <= set(texts_of(draw(study)))
    [panel] = overview.distributions(study).panels
    assert len(panel.spots) == len(study.runs)
    for _, y, _, text, _ in panel.spots:
        values = study.to_frame().loc[text.split()[0]]
        median = np.quantile(values[values > 0], 0.5, method="nearest")
        assert y == pytest.approx(panel.place([0, median])[1], abs=0.051)


def test_the_heatmap_keeps_replicates_together_and_shows_their_values():
    panel = grids.heatmap(STUDY, bp.saintexpress(STUDY)).panels[0]
    shown, names = panel.pixels.codes, [text.text for text in panel.texts]
    genes, runs = names[: len(shown)], names[len(shown) :]
    assert len(list(groupby(run.split("_")[0] for run in runs))) == 5
    even = STUDY.to_frame().div(fitted(STUDY).depths, axis=0).set_axis(STUDY.proteins.genes, axis=1)
    shares = (even / even.max()).loc[runs, genes].to_numpy().T
    steps = (1 + np.log2(shares.clip(1 / 64)) / 6) * (canvas.SHADES - 1)
    np.testing.assert_allclose(shown, np.where(shares, steps, canvas.SHADES), atol=0.501)


def test_a_method_without_control_groups_has_the_runs_of_all_of_a_baits_groups():
    groups = as_names("xy"[at % 2] for at in range(len(STUDY.runs)))
    study = STUDY.with_runs(replace(STUDY.runs, groups=groups))
    texts = texts_of(bp.plots.heatmap(study, bp.comppass(study), baits="CX1A"))
    assert {"CX1A_1", "CX1A_2", "CX1A_3"} <= set(texts)


def test_a_profile_follows_the_conditions_in_the_order_of_the_design():
    study = bp.simulate(baits=1, proteins=100, conditions=["none", "drug"])
    axes = bp.plots.profile(study, "CX1C").axes[0]
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["none", "drug"]
    even = study.to_dense()[:, 2] / fitted(study).depths
    means = [even[runs].mean() for runs in study.replicates.members]
    np.testing.assert_allclose(axes.collections[1].get_segments()[0][:, 1], means)


def test_no_colour_stands_for_two_complexes():
    genes = [f"G{number}" for number in range(30)]
    table = pd.DataFrame({"Bait": "A", "Prey": genes, "AvgSpec": 9.0, "BFDR": 0.0})
    names = [f"C{number // 2}" for number in range(30)]
    members = pd.DataFrame({"Complex": names, "Protein": genes, "Confidence": 1.0})
    marks = network(table, complexes=members).marks
    tinted = {look.colour: len(lines) for lines, look, _ in marks if look.size > 8}
    assert list(tinted.values()) == [2] * 8


def hits_of(**preys):
    rows = [(bait, prey) for bait, own in preys.items() for prey in own]
    return pd.DataFrame(rows, columns=["Bait", "Prey"]).assign(AvgSpec=9.0, BFDR=0.0)


def joined_in(picture, colour):
    """For each line of this colour, the names in the boxes at its ends."""
    outlines = np.vstack([points for points, look, _ in picture.marks if look.shape == "polygon"])
    boxes = [Bbox([one.min(axis=0), one.max(axis=0)]).padded(0.1) for one in outlines]
    held = [[text for x, y, _, text, _ in picture.spots if b.contains(x, y)] for b in boxes]
    ends = next(points for points, look, _ in picture.marks if look.colour == colour).reshape(-1, 2)
    names = ["".join(held[[box.contains(*end) for box in boxes].index(True)]) for end in ends]
    return sorted("-".join(sorted(pair)) for pair in zip(names[::2], names[1::2], strict=True))


def test_preys_of_the_same_baits_share_a_box_and_known_edges_stand_out():
    table = hits_of(A="uvwxy", B="uvwz")
    assert joined_in(network(table), canvas.GREY) == ["A-uvw", "A-xy", "B-uvw", "B-z"]
    figure = network(table, known={"pair": ["A", "u"]})
    assert joined_in(figure, canvas.BLUE) == ["A-u"]
    assert joined_in(figure, canvas.GREY) == ["A-vw", "A-xy", "B-u", "B-vw", "B-z"]


def test_a_network_shows_every_hit_between_the_baits_and_preys_that_it_holds():
    table = hits_of(A="xyz", B="zyx").assign(AvgSpec=[9, 8, 7] * 2, FoldChange=[9, 8, 7] * 2)
    assert joined_in(network(table, most_preys=2), canvas.GREY) == ["A-xz", "B-xz"]


def test_baits_that_pull_each_other_down_and_pairs_of_preys_are_joined():
    pairs = pd.DataFrame({"ProteinA": [*"xxx"], "ProteinB": [*"yzq"], "Score": [3.0, 2, 1]})
    figure = network(hits_of(A="Bxy", B="z"), pairs=pairs)
    assert joined_in(figure, canvas.GREY) == ["A-B", "A-xy", "B-z"]
    assert joined_in(figure, canvas.ORANGE) == ["xy-z"]


def test_a_complex_goes_by_its_name_or_by_a_known_one():
    members = pd.DataFrame({"Complex": [*"111222"], "Protein": [*"uvwxyz"], "Confidence": 1.0})
    members["Name"] = ["u, v"] * 3 + ["x, y"] * 3
    known = {"Ring": [*"uvwq"], "Too large": [*"xyzabcd"], "Pair": [*"xy"]}
    texts = texts_of(bp.plots.network(hits_of(A="uvwxyz"), complexes=members, known=known))
    assert {"Ring", "x, y"} == {"u, v", "x, y", *known} & set(texts)


def test_a_huge_picture_keeps_within_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(bp.plots, "MOST_PIXELS", 100_000)
    bp.plots.save(bp.plots.dots(SMALL), tmp_path / "dots.png")
    assert 90_000 < imread(tmp_path / "dots.png")[..., 0].size <= 100_000


def test_stoichiometry_is_the_amount_over_length_for_that_of_the_bait():
    values = STUDY.to_dense()
    even = values / fitted(STUDY).depths[:, None] / STUDY.proteins.lengths
    net = even[STUDY.runs.baits == "CX1A"].mean(axis=0) - even[STUDY.runs.is_control].mean(axis=0)
    ratios = pd.Series(net / net[0], STUDY.proteins.genes)
    hits = bp.partners(STUDY).query("IsHit and Bait == 'CX1A'")
    [points] = layers_of(bp.plots.stoichiometry(STUDY, "CX1A")).values()
    expected = np.column_stack([ratios[hits.PreyGene], 2**hits.Log2FoldChange])
    np.testing.assert_allclose(points, sorted(expected.tolist()), atol=1e-5)
    copies = pd.Series({"CX1A": 1000, "CX1C": 50, "elsewhere": 7})
    assert layers_of(bp.plots.stoichiometry(STUDY, "CX1A", abundances=copies)) == {
        f"FDR ≤ 0.05 (1 of {len(hits)})": [[round(ratios["CX1C"], 6), 0.05]]
    }


def test_stoichiometry_names_the_top_of_either_axis():
    hits = bp.analyse(STUDY, mocks=0).hits.query("Bait == 'CX1A'").set_index("PreyGene")
    copies = {"CX1A": 10, **(1 / hits.Stoichiometry)}
    figure = bp.plots.stoichiometry(STUDY, "CX1A", abundances=copies, labels=2)
    assert set(names_in(figure)) == {hits.Stoichiometry.idxmin(), hits.Stoichiometry.idxmax()}


def test_a_comparison_sorts_hits_by_their_bait():
    figure = bp.plots.compare(SMALL, "A", "B")
    axes = figure.axes[0]
    none = round(axes.get_yticks()[0], 6)
    assert layers_of(figure) == {
        "A only": [[102, 27]],
        "B only": [[5, 10]],
        "Neither": [[9, none]],
        "Bait": [[500, none]],
    }
    assert axes.get_yticklabels()[0].get_text() == "none"


def test_a_big_study_shows_its_best_part_and_says_so():
    study = bp.simulate(baits=100, replicates=2)
    scores = bp.saintexpress(study)
    assert "The 40 of 100 baits with the most hits." in " ".join(
        written_over(bp.plots.dots(scores))
    )
    assert "The 30 of 100 baits" in " ".join(written_over(bp.plots.network(scores)))
    assert "All 208 runs" in " ".join(written_over(bp.plots.quality(study)))
    figure = bp.plots.run_map(swapped(study, "CX9A_1", "CX8B_2"))
    assert " of 208 runs" in " ".join(written_over(figure))
    assert len(figure.axes[0].collections[-1].get_offsets()) == 2


@pytest.mark.filterwarnings("ignore:Glyph")
def test_names_stay_text():
    study = hostile_study()
    scores = bp.saintexpress(study)
    names = list(HOSTILE.values())
    assert {short(name) for name in names} <= set(texts_of(bp.plots.dots(scores)))
    assert {"$\\alpha_{x$", "_under&<!--"} <= set(texts_of(bp.plots.volcano(scores, names[0])))
    table = SMALL.assign(Bait=SMALL.Bait.map({"A": "_a", "B": "$b$"}))
    assert {"_a only", "$b$ only"} <= set(texts_of(bp.plots.compare(table, "_a", "$b$")))


def test_text_stays_editable_whatever_the_users_settings():
    theirs = {"svg.fonttype": "path", "pdf.fonttype": 3, "text.usetex": True, "font.size": 30}
    expected = svg_of(bp.plots.volcano(SMALL, "A"))
    with mpl.rc_context(theirs):
        before = dict(mpl.rcParams)
        figure = bp.plots.volcano(SMALL, "A")
        assert svg_of(figure) == expected
        pdf = BytesIO()
        figure.savefig(pdf, format="pdf")
        assert dict(mpl.rcParams) == before
    assert "log2 fold change over controls" in texts_of(figure)
    assert b"/FontFile2" in pdf.getvalue()
    assert b"/Type3" not in pdf.getvalue()


def test_pyplot_is_not_loaded():
    code = (
        "import sys, baitprey as bp; bp.plots.dots(bp.simulate(baits=2))._repr_png_();"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", ["dots", "network", "quality", "run_map", "pca", "heatmap"])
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
        bp.plots.volcano(scores, baits[0]),
    ):
        figure.set_dpi(200)
        agg = FigureCanvasAgg(figure)
        agg.draw()
        texts = [*figure.axes[-1].texts, *(figure.axes[0].texts if figure.axes[1:] else ())]
        boxes = [text.get_window_extent(agg.get_renderer()) for text in texts]
        assert len(boxes) >= 4
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
        assert not any(a.overlaps(b) for a, b in combinations([box.padded(-1) for box in boxes], 2))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: bp.plots.volcano(SMALL, "a"), "No bait is called 'a'. Nearest: A"),
        (lambda: bp.plots.volcano(SMALL), "Name one of the baits: A, B"),
        (lambda: bp.plots.compare(SMALL, "A", "A"), "two different baits"),
        (lambda: bp.plots.volcano(SMALL, "A", labels=["XX"]), "No prey is called 'XX'. Nearest: X"),
        (lambda: bp.plots.volcano(SMALL, "A", size="huge"), "size must be one of single"),
        (lambda: bp.plots.volcano(SMALL, "A", size=(4, 3)), "50 to 1,000 mm"),
        (lambda: bp.plots.volcano(SMALL, "A", xlim=(3, 1)), "the lower one first"),
        (lambda: bp.plots.volcano(SMALL, "A", ylim=5), "ylim must be two numbers"),
        (lambda: bp.plots.volcano(SMALL, "A", colours="bleu"), "up to 4 colours"),
        (lambda: bp.plots.stoichiometry(SMALL, "A"), "needs the study itself"),
        (lambda: bp.plots.stoichiometry(STUDY, "CX1A", abundances={}), "bait's gene, CX1A"),
        (lambda: bp.plots.profile(STUDY, "CX1Q"), "No protein is called"),
        (lambda: bp.plots.profile(STUDY, "CX1B", baits=["CTRL"]), "a bait that is no control"),
        (lambda: bp.plots.dots(SMALL.assign(Contrast="a vs b")), "table of contrasts can be"),
        (lambda: bp.plots.heatmap(STUDY, SMALL), "of another study"),
        (lambda: bp.plots.dots(SMALL, cap=0), "cap must be"),
        (lambda: bp.plots.dots(SMALL.drop(columns="Bait")), "columns Bait and Prey"),
        (lambda: bp.plots.dots(SMALL[["Bait", "Prey", "AvgSpec"]]), "no score that"),
        (lambda: bp.plots.dots([1]), "not a list"),
        (lambda: bp.plots.network(SMALL, pairs=SMALL), "no table of pairs"),
        (lambda: bp.plots.quality(SMALL), "takes a Study"),
        (lambda: bp.plots.evaluation(SMALL), "no table of evaluation"),
        (lambda: bp.plots.save(bp.plots.dots(SMALL), "dots.jpg"), "must end in"),
    ],
)
def test_refusals(draw, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        draw()


@pytest.mark.parametrize(("ending", "start"), [("pdf", b"%PDF"), ("PNG", b"\x89PNG")])
def test_formats(tmp_path, ending, start):
    bp.plots.save(bp.plots.dots(SMALL), tmp_path / f"out.{ending}")
    assert (tmp_path / f"out.{ending}").read_bytes().startswith(start)
