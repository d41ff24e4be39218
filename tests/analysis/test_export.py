import baitprey as bp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pictures import HOSTILE, hostile_study
from support import public_data, run

STUDY = bp.simulate(baits=4, proteins=200)


@pytest.fixture(scope="module")
def scores():
    return bp.saintexpress(STUDY)


def frame(*rows):
    return pd.DataFrame(rows, columns=["Bait", "Prey", "PreyGene", "AvgSpec", "BFDR"])


def test_the_graph_holds_the_hits_with_their_scores(scores):
    hits = scores[(scores.BFDR <= 0.01) & ~scores.IsBait]
    graph = bp.to_networkx(scores)
    assert set(graph.edges) == set(zip(hits.Bait, hits.PreyGene, strict=True))
    for row in hits.itertuples():
        edge = graph.edges[row.Bait, row.PreyGene]
        assert (edge["BFDR"], edge["SaintScore"], edge["Spec"]) == (
            row.BFDR,
            row.SaintScore,
            row.Spec,
        )
    assert {node for node in graph if graph.nodes[node]["IsBait"]} == set(scores.Bait)
    assert graph.nodes["CX1A"] == {"IsBait": True, "Protein": "P00001", "Gene": "CX1A"}


def test_a_bait_without_a_row_of_its_own_has_its_gene_and_protein():
    table = frame(("Lats2_HeLa", "p2", "STK3", 9, 0), ("STK3", "p1", "LATS2", 9, 0))
    graph = bp.to_networkx(table)
    assert graph.nodes["Lats2_HeLa"] == {"IsBait": True, "Protein": "p1", "Gene": "LATS2"}
    assert set(graph.edges) == {("Lats2_HeLa", "STK3"), ("STK3", "Lats2_HeLa")}


def test_every_matched_bait_of_a_real_study_has_its_protein():
    graph = bp.to_networkx(bp.saintexpress(bp.read(public_data("studies/hippo"))))
    assert [node for node, about in graph.nodes.items() if "Protein" not in about] == ["MOB1B"]


def test_conditions_and_complexes_are_carried(tmp_path):
    study = bp.simulate(baits=2, proteins=100, conditions=["DMSO", "drug"])
    members = pd.DataFrame({"Complex": [*"xy"], "Protein": "P00003", "Confidence": [0.2, 0.9]})
    bp.export(study, tmp_path / "out.graphml", complexes=members)
    graph = nx.read_graphml(tmp_path / "out.graphml")
    bait, prey = graph.nodes["CX1A (drug)"], graph.nodes["CX1C"]
    assert (bait["Condition"], bait["Gene"]) == ("drug", "CX1A")
    assert graph.edges["CX1A (drug)", "CX1C"]["Condition"] == "drug"
    assert (prey["Complex"], prey["Complexes"]) == ("y", "y|x")
    bp.export(study, tmp_path / "out.tsv")
    table = pd.read_csv(tmp_path / "out.tsv", sep="\t")
    assert (table.Bait == table.BaitGene + " (" + table.Condition + ")").all()


def test_other_cutoffs(scores):
    others = scores[~scores.IsBait]
    assert len(bp.to_networkx(scores, threshold=1).edges) == len(others)
    assert len(bp.to_networkx(scores, score="SaintScore").edges) == (others.SaintScore >= 0.8).sum()
    assert len(bp.to_networkx(scores, top=3).edges) == 3
    assert len(bp.to_networkx(scores.assign(BFDR=0.5)).edges) == 0


def test_a_bait_is_one_node_with_its_protein_unless_it_shares_it():
    graph = bp.to_networkx(
        frame(
            ("Lats2", "p1", "LATS2", 90, 0),
            ("Lats2", "p2", "STK3", 9, 0),
            ("STK3_HeLa", "p2", "STK3", 90, 0),
            ("STK3_HeLa", "p1", "LATS2", 9, 0),
            ("STK3_293", "p2", "STK3", 90, 0),
        )
    )
    assert set(graph.edges) == {("Lats2", "STK3"), ("STK3_HeLa", "Lats2")}
    assert graph.nodes["STK3_293"]["Protein"] == graph.nodes["STK3"]["Protein"] == "p2"


def test_isoforms_and_groups_stay_apart():
    table = frame(("A", 11, "G", 5, 0), ("A", 12, "G", 6, 0), ("A", 12, "G", 7, 0))
    graph = bp.to_networkx(table.assign(Group=["x", "x", "y"]))
    assert set(graph.edges) == {("A (x)", "G (11)"), ("A (x)", "G (12)"), ("A (y)", "G (12)")}


def test_a_pair_table_gives_an_undirected_graph():
    pairs = bp.pe(STUDY, top=30)
    graph = bp.to_networkx(pairs)
    assert not graph.is_directed()
    assert len(graph.edges) == 30
    assert [graph.edges[row.GeneB, row.GeneA]["Score"] for row in pairs.itertuples()] == [
        *pairs.Score
    ]
    assert len(bp.to_networkx(pairs, threshold=pairs.Score[9]).edges) == 10
    assert len(bp.to_networkx(pairs, top=4).edges) == 4


def test_graphml_keeps_names_and_types(tmp_path):
    scores = bp.saintexpress(hostile_study())
    bp.export(scores, tmp_path / "out.graphml")
    graph, expected = nx.read_graphml(tmp_path / "out.graphml"), bp.to_networkx(scores)
    assert nx.utils.edges_equal(graph.edges(data=True), expected.edges(data=True))
    assert set(HOSTILE.values()) <= {graph.nodes[node]["name"] for node in graph}


def test_graphml_leaves_out_what_cytoscape_cannot_read(tmp_path):
    bp.export(frame(("A", "p", "bell\a", np.inf, 0)), tmp_path / "out.graphml")
    assert list(nx.read_graphml(tmp_path / "out.graphml").edges(data=True)) == [
        ("A", "bell\ufffd", {"BFDR": 0})
    ]


def test_the_table_has_the_columns_that_prohits_preselects(scores, tmp_path):
    bp.export(scores, tmp_path / "out.txt")
    table, expected = pd.read_csv(tmp_path / "out.txt", sep="\t"), scores[~scores.IsBait]
    for column in ("Bait", "PreyGene", "ctrlCounts"):
        assert table[column].tolist() == expected[column].tolist()
    np.testing.assert_allclose(table[["AvgSpec", "BFDR"]], expected[["AvgSpec", "BFDR"]])


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
@pytest.mark.parametrize("methods", [None, "partners", "saintexpress,partners"])
def test_what_prohits_preselects_is_the_verdict(tmp_path, methods, quantity):
    study = bp.simulate(baits=2, proteins=100, quantity=quantity)
    scores = bp.score(study, methods)
    bp.export(scores, tmp_path / "out.tsv", study=study)
    table = pd.read_csv(tmp_path / "out.tsv", sep="\t")
    assert {"BFDR", "FDR", "SaintScore", "AvgP", "MaxP"} & set(table) == {"FDR"}
    np.testing.assert_allclose(table.FDR, scores.FDR[~scores.IsBait])
    assert table.columns[3] == ("AvgSpec" if quantity == "counts" else "AvgIntensity")
    assert ("BFDR_saintexpress" in table) == (methods != "partners")


def test_known_groups_mark_edges_and_name_complexes(scores):
    genes = ["CX1A", "CX1B", "CX1C"]
    members = pd.DataFrame({"Complex": "C1", "Protein": STUDY.proteins.ids[:3], "Gene": genes})
    known = {"Wider": [*genes, "CX1D"], "Same": genes}
    graph = bp.to_networkx(scores, complexes=members.assign(Confidence=1), known=known)
    assert graph.nodes["CX1C"]["ComplexName"] == "Same"
    assert [graph.edges["CX1A", prey]["IsKnown"] for prey in ("CX1C", "CX1E")] == [True, False]


@pytest.mark.parametrize("method", ["saint", "comppass"])
def test_other_methods_call_their_mean_count_avgspec(method, tmp_path):
    study = bp.simulate(baits=2, proteins=20, controls=2)
    bp.export(getattr(bp, method)(study), tmp_path / "out.tsv")
    table = pd.read_csv(tmp_path / "out.tsv", sep="\t").set_index(["Bait", "PreyGene"])
    assert table.AvgSpec["CX1A", "CX1C"] == pytest.approx(study.to_dense()[:3, 2].mean())


def test_the_originals_intensities_get_numbers_for_dots(tmp_path):
    bp.export(public_data("studies/mafg_int/expected/list.txt.gz"), tmp_path / "out.tsv")
    table = pd.read_csv(tmp_path / "out.tsv", sep="\t")
    assert table.ctrlIntensity.str.split("|").explode().astype(float).min() == 0
    assert not table.duplicated(["Bait", "PreyGene"]).any()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.gml", {}, "must end in .graphml"),
        ("out.tsv", {"threshold": 0.05}, "holds every prey"),
        ("out.graphml", {"score": "Bait"}, "no numbers called 'Bait'"),
        ("out.graphml", {"score": "AvgSpec"}, "Give a threshold"),
        ("out.graphml", {"threshold": float("nan")}, "must be a number"),
        ("missing/out.graphml", {}, "no folder"),
    ],
)
def test_refusals_leave_no_file(scores, tmp_path, name, options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.export(scores, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_the_command_takes_a_study_or_scores_and_spares_its_input(scores, tmp_path):
    STUDY.write_saint(tmp_path / "study")
    bp.write(scores, tmp_path / "scores.tsv")
    for source in ("study -m saintexpress", "scores.tsv"):
        done = run("baitprey", "export", *source.split(), "-o", "out.graphml", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        graph = nx.read_graphml(tmp_path / "out.graphml")
        assert set(graph.edges) == set(bp.to_networkx(scores).edges)
    before = (tmp_path / "scores.tsv").read_bytes()
    done = run("baitprey", "export", "scores.tsv", "-o", "./scores.tsv", cwd=tmp_path)
    assert (done.returncode, "is an input" in done.stderr) == (1, True)
    assert (tmp_path / "scores.tsv").read_bytes() == before
