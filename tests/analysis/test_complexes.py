import baitprey as bp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from baitprey import _core
from baitprey.analysis.complexes import prey_evidence
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from support import public_data, run, shuffled, study_of, with_travelling_background, with_values


def as_sets(table, group="Complex", member="Gene"):
    return [set(members) for _, members in table.groupby(group, sort=False)[member]]


def overlaps(found, known):
    return np.array([[len(a & b) ** 2 / len(a) / len(b) for b in known] for a in found])


def cliques(*groups):
    rows = [(a, b, 1.0) for group in groups for a in group for b in group if a < b]
    return pd.DataFrame(rows, columns=["ProteinA", "ProteinB", "Score"])


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
def test_planted_complexes_are_found(quantity):
    study = bp.simulate(seed=3, quantity=quantity)
    table = bp.complexes(study, trials=8)
    planted = bp.planted_complexes(study)
    planted = pd.DataFrame({"Complex": planted.group.texts(), "Gene": planted.member.texts()})
    assert (overlaps(as_sets(table), as_sets(planted)).max(axis=0) >= 0.6).all()
    assert table.Confidence.between(0, 1).all()
    assert table.Gene.str.startswith("CX").mean() > 0.97


def test_a_planted_member_is_surer_than_one_that_joined_by_chance():
    table = pd.concat(bp.complexes(bp.simulate(seed, replicates=1), trials=8) for seed in range(3))
    is_planted = table.Gene.str.startswith("CX")
    assert table.Confidence[is_planted].mean() > table.Confidence[~is_planted].mean() + 0.2


def test_background_that_travels_together_is_no_complex():
    study = with_travelling_background(bp.simulate(9), 9)
    for source in (study, bp.coenrichment(study, fdr=True)):
        assert bp.complexes(source, trials=0).Gene.str.startswith("CX").mean() > 0.97
    unjudged = bp.complexes(bp.coenrichment(study), trials=0)
    assert unjudged.Gene.str.startswith("BG").sum() >= 25
    assert "no FDR" in unjudged.attrs["notes"][-1]


def test_a_subunit_of_several_complexes_is_in_each():
    study = bp.simulate(seed=1)
    counts, genes = study.to_dense(), study.proteins.genes.tolist()
    shared = int(np.argmin(counts.sum(axis=0)))
    homes = ["CX1", "CX2", "CX3", "CX4", "CX5", "CX6"]
    counts[[bait[:-1] in homes for bait in study.runs.baits], shared] += 40
    table = bp.complexes(with_values(study, counts), trials=0)
    found = [members for members in as_sets(table) if genes[shared] in members]
    assert sorted(max(members)[:-1] for members in found) == homes


def test_a_complex_has_one_name_whatever_the_trials_and_the_seed():
    study = bp.simulate(seed=2, replicates=1)
    tables = [bp.complexes(study, trials=n, seed=n) for n in (0, 5, 20)]
    tables.append(prey_evidence(study)[1].to_frame())
    assert len({frozenset(zip(t.Complex, t.Protein, strict=True)) for t in tables}) == 1
    for table in tables:
        names = table.Complex.unique().tolist()
        assert names == [f"C{number + 1}" for number in range(len(names))]
        first = table.query("Complex == 'C1'")
        assert set(first.Name) == {"–".join(first.Gene[:3])}


def test_the_linkage_is_scipys():
    rng = np.random.default_rng(0)
    a, b = (ends.astype(np.uint32) for ends in np.triu_indices(60, 1))
    weights = rng.random(len(a)) * (rng.random(len(a)) < np.where(a % 5 == b % 5, 0.95, 0.2))
    ours = _core.average_linkage(60, *(x[weights > 0] for x in (a, b, weights)), 0.4)
    theirs = fcluster(linkage(1 - weights, "average"), 0.6, "distance")
    assert ((ours[a] == ours[b]) == (theirs[a] == theirs[b])).all()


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
    pairs = bp.coenrichment(study, fdr=True)
    of_study, of_table = (bp.complexes(source, trials=0) for source in (study, pairs))
    assert of_study.Confidence.isna().all()
    # A table of pairs has no amounts to order the complexes by.
    assert sorted(map(sorted, as_sets(of_study))) == sorted(map(sorted, as_sets(of_table)))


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
    expected = components(bp.coenrichment(study, fdr=True).query("FDR < 1"))
    assert sorted(map(sorted, as_sets(table, member="Protein"))) == sorted(map(sorted, expected))
    assert table.Confidence.median() > 0.7


@pytest.mark.parametrize("method", ["pe", "hgscore"])
def test_a_published_score_gives_complexes_too(method):
    table = bp.complexes(bp.simulate(baits=8, proteins=200), method=method, trials=3)
    assert table.Complex.nunique() == 4
    assert table.Gene.str.startswith("CX").mean() > 0.8


def test_no_complex_is_an_empty_table():
    table = bp.complexes(study_of([[3, 1]], ["P0"]))
    assert (len(table), list(table)) == (0, ["Complex", "Protein", "Gene", "Confidence", "Name"])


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
    bp.write(bp.coenrichment(study, fdr=True), tmp_path / "pairs.csv")
    expected = bp.complexes(study, trials=0)
    for source in ("study", "pairs.csv"):
        done = run("baitprey", "complexes", source, "-o", "out.tsv", "--trials", 0, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        found = as_sets(pd.read_csv(tmp_path / "out.tsv", sep="\t"))
        assert sorted(map(sorted, found)) == sorted(map(sorted, as_sets(expected)))


def test_gavins_screen_against_cyc2008():
    study = bp.read(public_data("gavin/gavin_raw.txt"))
    screen = {*study.proteins.ids, *study.runs.baits}
    gold = as_sets(pd.read_csv(public_data("gold/cyc2008.tsv"), sep="\t"), "complex", "gene")
    known = [members & screen for members in gold if len(members & screen) >= 3]
    overlap = overlaps(as_sets(bp.complexes(study, trials=0)), known)
    assert overlap[linear_sum_assignment(-overlap)].sum() / len(known) >= 0.445
    assert (overlap.max(axis=1) >= 0.25).mean() >= 0.645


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
    assert all({"RUVBL1", "RUVBL2"} <= home[0] for home in homes[:3])
    assert "KAT5" not in homes[1][0]


def test_hippo_leads_with_stripak_and_pp6_and_has_no_cell_lines_background():
    table = bp.complexes(bp.read(public_data("studies/hippo")), trials=0)
    best = table[table.Complex.isin([f"C{number}" for number in range(1, 9)])]
    assert {"STRN", "STRN3", "PPP6C", "PPP6R1"} <= set(best.Gene)
    assert not {"ASS1", "CPS1", "HSPB1"} & set(table.Gene)


def test_the_complexes_of_hippo_hold_hits_and_no_keratins():
    study = bp.read(public_data("studies/hippo"))
    hits = set(bp.partners(study).query("IsHit or IsBait").PreyGene)
    for members in as_sets(bp.complexes(study, trials=0)):
        assert members & hits
        assert sum(gene.startswith("KRT") for gene in members) < 3
