import baitprey as bp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from support import public_data, run, shuffled, study_of


def as_sets(table, group="Complex", member="Gene"):
    return [set(members) for _, members in table.groupby(group, sort=False)[member]]


def overlaps(found, known):
    return np.array([[len(a & b) ** 2 / len(a) / len(b) for b in known] for a in found])


def cliques(*groups):
    rows = [(a, b, 1.0) for group in groups for a in group for b in group if a < b]
    return pd.DataFrame(rows, columns=["ProteinA", "ProteinB", "Score"])


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
def test_planted_complexes_are_found_and_trusted_more(quantity):
    study = bp.simulate(seed=3, quantity=quantity)
    table = bp.complexes(study, trials=8)
    planted = bp.planted_complexes(study)
    planted = pd.DataFrame({"Complex": planted.group.texts(), "Gene": planted.member.texts()})
    assert (overlaps(as_sets(table), as_sets(planted)).max(axis=0) >= 0.6).all()
    assert table.Confidence.between(0, 1).all()
    is_planted = table.Gene.str.startswith("CX")
    assert table.Confidence[is_planted].mean() > table.Confidence[~is_planted].mean() + 0.2


def test_complexes_may_overlap():
    assert sorted(map(sorted, as_sets(bp.complexes(cliques("ABCDX", "EFGHX"))))) == [
        list("ABCDX"),
        list("EFGHX"),
    ]


def test_order_direction_and_repeats_of_a_table_do_not_matter():
    pairs = bp.coenrichment(bp.simulate(baits=6, proteins=150))
    swapped = pairs.set_axis(["ProteinB", "ProteinA", "GeneB", "GeneA", "Score"], axis=1)
    untidy = pd.concat([pairs, swapped]).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(bp.complexes(untidy), bp.complexes(pairs))


def test_a_study_and_its_pair_table_give_the_same_members():
    study = bp.simulate(baits=6, proteins=150)
    of_study, of_table = (bp.complexes(s, trials=0) for s in (study, bp.coenrichment(study)))
    assert of_study.Confidence.isna().all()
    pd.testing.assert_frame_equal(of_study, of_table)


def test_the_order_of_a_study_does_not_matter():
    study = bp.simulate(baits=4, proteins=80)
    expected = bp.complexes(study, trials=3)
    pd.testing.assert_frame_equal(bp.complexes(shuffled(study), trials=3), expected)


def test_a_users_clustering_gets_confidences_too():
    def components(pairs):
        graph = nx.from_pandas_edgelist(pairs.query("Score > 0.3"), "ProteinA", "ProteinB")
        return nx.connected_components(graph)

    study = bp.simulate(baits=8, proteins=200)
    table = bp.complexes(study, clustering=components, trials=5)
    expected = components(bp.coenrichment(study))
    assert sorted(map(sorted, as_sets(table, member="Protein"))) == sorted(map(sorted, expected))
    assert table.Confidence.median() > 0.7


def test_no_complex_is_an_empty_table():
    table = bp.complexes(study_of([[3, 1]], ["P0"]))
    assert (len(table), list(table)) == (0, ["Complex", "Protein", "Gene", "Confidence"])


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (pd.DataFrame({"Bait": ["A"], "Prey": ["B"]}), {}, "ProteinA(,| and) ProteinB"),
        (study_of([[3, 1]], ["P0"]), {"method": "mist"}, "score of protein pairs"),
        (cliques("ABC"), {"clustering": lambda pairs: [["A", "Z"]]}, "named 'Z'"),
    ],
)
def test_bad_input_is_explained(source, options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.complexes(source, **options)


def test_the_command_takes_a_study_or_its_pairs(tmp_path):
    study = bp.simulate(baits=6, proteins=150)
    study.write_saint(tmp_path / "study")
    bp.write(bp.coenrichment(study), tmp_path / "pairs.csv")
    expected = bp.complexes(study, trials=0)
    for source in ("study", "pairs.csv"):
        done = run("baitprey", "complexes", source, "-o", "out.tsv", "--trials", 0, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert as_sets(pd.read_csv(tmp_path / "out.tsv", sep="\t")) == as_sets(expected)


def test_gavins_screen_against_cyc2008():
    study = bp.read(public_data("gavin/gavin_raw.txt"))
    screen = {*study.proteins.ids, *study.runs.baits}
    gold = as_sets(pd.read_csv(public_data("gold/cyc2008.tsv"), sep="\t"), "complex", "gene")
    known = [members & screen for members in gold if len(members & screen) >= 3]
    overlap = overlaps(as_sets(bp.complexes(study, trials=0)), known)
    assert overlap[linear_sum_assignment(-overlap)].sum() / len(known) >= 0.42
    assert (overlap.max(axis=1) >= 0.25).mean() >= 0.6


def test_the_complexes_of_tip49():
    found = as_sets(bp.complexes(bp.read(public_data("studies/tip49")), trials=0))
    cores = [
        {"INO80B", "INO80C", "ACTR5", "ACTR8", "NFRKB"},
        {"SRCAP", "ZNHIT1", "ACTR6"},
        {"KAT5", "EPC1", "ING3", "BRD8"},
        {"PFDN2", "PFDN6", "UXT", "PDRG1"},
    ]
    homes = [[members for members in found if core <= members] for core in cores]
    assert [len(home) for home in homes] == [1, 1, 1, 1]
    assert len({frozenset(home[0]) for home in homes}) == 4
