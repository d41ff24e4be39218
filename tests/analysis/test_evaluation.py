import io
from itertools import combinations

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.analysis import evaluation
from hypothesis import given
from hypothesis import strategies as st
from support import public_data, run, study_of

COMPLEXES = {"one": ["A", "B", "C"], "two": ["C", "D"], "far": ["X", "Y"]}


def ranking(*pairs):
    a, b = zip(*pairs, strict=True)
    return pd.DataFrame({"GeneA": a, "GeneB": b, "Score": -np.arange(len(pairs))})


def expected_known(table, top, is_known):
    """The definition: each pair counts with its chance to be among the best when ties are drawn."""
    best = {}
    for a, b, score in table.dropna()[["GeneA", "GeneB", "Score"]].itertuples(index=False):
        if len(pair := frozenset((a.upper(), b.upper()))) == 2:
            best[pair] = max(score, best.get(pair, score))
    scores = np.array(list(best.values()))
    known = (score for pair, score in best.items() if is_known(pair))
    return sum(np.clip((top - (scores > s).sum()) / (scores == s).sum(), 0, 1) for s in known)


def test_counts_distinct_pairs_of_different_genes():
    table = ranking("AB", "bA", "CC", "AD", "DC", "AE")
    result = bp.evaluate(table, COMPLEXES, top=[9, 1, 2, 3])
    assert list(result)[:6] == ["Ranking", "Support", "Top", "Known", "Precision", "Recall"]
    assert result.Top.tolist() == [1, 2, 3, 9]
    assert result.Pairs.tolist() == [1, 2, 3, 4]
    assert result.Known.tolist() == [1, 1, 2, 2]
    assert result.Precision.tolist() == [1, 1 / 2, 2 / 3, 1 / 2]
    assert result.Recall.tolist() == [1 / 4, 1 / 4, 1 / 2, 1 / 2]
    assert bp.evaluate(table, COMPLEXES, top=2, max_size=2).Known.tolist() == [0]


@given(st.integers(0, 2**32), st.integers(1, 30), st.sampled_from([1, 7, 1000]))
def test_equals_the_definition(monkeypatch, seed, top, block):
    monkeypatch.setattr(evaluation, "BLOCK", block)
    rng = np.random.default_rng(seed)
    genes = list("ABCDEFGHabc")
    table = ranking("AB", *rng.choice(genes, (150, 2)))
    table["Score"] = rng.choice([np.nan, -np.inf, np.inf, *range(20)], len(table))
    groups = [(["A", "B"], "s0")]
    groups += [(rng.choice(genes[:8], rng.integers(1, 6)), f"s{rng.integers(4)}") for _ in range(9)]
    rows = [(f"c{i}", gene, source) for i, (genes, source) in enumerate(groups) for gene in genes]
    sources = {}
    for members, source in groups:
        for pair in combinations(set(members), 2):
            sources.setdefault(frozenset(pair), set()).add(source)

    gold = pd.DataFrame(rows, columns=["complex", "gene", "source"])
    result = bp.evaluate(table, gold, top=top)
    assert result.Support.max() == max(map(len, sources.values()))
    for row in result.itertuples():
        known = {pair for pair, names in sources.items() if len(names) >= row.Support}
        assert row.Known == pytest.approx(expected_known(table, top, known.__contains__))
        assert row.Possible == len(known)


def test_a_source_counts_once_for_a_pair_and_a_cell_may_list_several():
    gold = pd.DataFrame(
        [("A", "B", "x"), ("B", "A", "y; z"), ("A", "C", "x"), ("C", "A", "X"), ("B", "C", "")],
        columns=["geneA", "geneB", "source"],
    )
    table = ranking("AB", "AC", "BC")
    assert bp.evaluate(table, gold).Known.tolist() == [3, 1, 1]
    assert bp.evaluate(table, gold, max_support=2).Support.tolist() == [1, 2]


def test_the_gold_standard_may_name_ids_or_genes():
    table = ranking("AB", "AC").assign(ProteinA=[1, 1], ProteinB=[2, 3])
    for members in (["1", "3"], ["a", "c"]):
        assert bp.evaluate(table, {"c": members}, top=[1, 2]).Known.tolist() == [0, 1]


@pytest.mark.parametrize("columns", [["IsBait"], []])
def test_a_bait_goes_by_its_gene_and_never_pairs_with_itself(columns):
    table = pd.DataFrame(
        {"Bait": "A_HeLa", "Prey": ["p1", "p2", "p4"], "PreyGene": list("ABD"), "AvgP": [1, 0.9, 0]}
    ).assign(IsBait=[True, False, False])
    result = bp.evaluate(table[["Bait", "Prey", "PreyGene", "AvgP", *columns]], COMPLEXES, top=1)
    assert result[["Ranking", "Known"]].to_numpy().tolist() == [["AvgP", 1]]


def test_the_baseline_ranks_by_the_largest_count_of_any_replicate():
    study = study_of([[99, 9, 6, 0], [99, 0, 6, 1], [0, 0, 50, 50]], ["P0", "P0", "CTRL"])
    table = ranking(("P0", "P3"), ("P0", "P1"))
    result = bp.evaluate({"ours": table}, {"c": ["P0", "P1", "P3"]}, top=[1, 2], study=study)
    assert result.Ranking.tolist() == ["ours"] * 2 + ["raw counts"] * 2
    assert result.Known.tolist() == [1, 2, 1, 1]
    assert result.Gain.tolist() == [1, 2, 1, 1]


def test_a_joined_table_gives_a_ranking_for_each_method(tmp_path):
    study = bp.simulate(baits=6, proteins=100)
    gold, table = bp.planted_complexes(study), bp.score(study, "saintexpress,mist")
    bp.write(table, tmp_path / "both.tsv")
    result = bp.evaluate(table, gold, top="curve")
    assert result.Ranking.unique().tolist() == ["SaintScore", "MiST"]
    assert (result.Top == result.Pairs).all()
    assert result.groupby("Ranking").Known.last().nunique() == 1
    from_file = bp.evaluate(tmp_path / "both.tsv", gold, top="curve")
    assert from_file.Ranking[0] == "both.tsv: SaintScore"
    assert from_file.Known.equals(result.Known)
    assert bp.evaluate(table, gold, score="FoldChange").Ranking.tolist() == ["FoldChange"]


def test_a_complex_of_thousands_is_counted_in_full():
    genes = [f"G{i}" for i in range(3000)]
    result = bp.evaluate(ranking(*zip(genes[1:], genes, strict=False)), {"all": genes})
    assert result[["Known", "Possible"]].to_numpy().tolist() == [[2500, 3000 * 2999 // 2]]


@pytest.mark.parametrize("largest", [None, 20])
def test_equals_the_definition_on_a_real_study(largest):
    path = public_data("gold/corum_core_human.tsv")
    table = bp.pe(bp.read(public_data("studies/tip49")), p=1)
    complexes = pd.read_csv(path, sep="\t").groupby("complex").gene.agg(lambda g: {*g.str.upper()})
    complexes = [genes for genes in complexes if len(genes) <= (largest or len(genes))]
    known = expected_known(table[:3000], 1000, lambda pair: any(pair <= c for c in complexes))
    assert bp.evaluate(table, path, top=1000, max_size=largest).Known[0] == pytest.approx(known)


def test_the_order_of_tied_rows_does_not_matter():
    table = ranking("AB", "AD", "AE", "DC").assign(Score=[2, 1, 1, 1])
    for rows in (table, table[::-1]):
        known = bp.evaluate(rows, COMPLEXES, top=[1, 2, 4]).Known
        assert known.tolist() == pytest.approx([1, 4 / 3, 2])


def test_a_method_gives_the_counts_of_its_whole_table():
    study = bp.simulate(baits=6, proteins=60)
    gold, tops = bp.planted_complexes(study), [1, 5, 40]
    whole = bp.evaluate({"x": bp.hart(study)}, gold, top=tops, study=study)
    assert whole.equals(bp.evaluate({"x": bp.METHODS["hart"]}, gold, top=tops, study=study))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (ranking("AB"), {"top": 0}, "top must be at least 1"),
        (ranking("AB"), {"top": "all"}, "top must be a whole number"),
        (ranking("AB"), {"score": "Best"}, "no numbers called 'Best'.*: Score"),
        (ranking("AB"), {"score": "GeneA"}, "no numbers called 'GeneA'"),
        (ranking("AB")[["GeneA", "Score"]], {}, "has the columns Bait and Prey"),
        (ranking("AB")[:0], {}, "no ranking has any rows"),
        (ranking("PQ"), {}, "None of the members"),
        (ranking("AD"), {}, "No pair of .* has both its members"),
        (3.5, {}, "Expected a table of scores"),
    ],
)
def test_refusals_name_the_cause(table, options, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.evaluate(table, COMPLEXES, **options)


def test_the_command_takes_scores_or_a_study(tmp_path):
    assert run("baitprey", "demo", "demo", cwd=tmp_path).returncode == 0

    def evaluate(*words):
        done = run("baitprey", "evaluate", *words, "--gold", "complexes.tsv", cwd=tmp_path / "demo")
        assert done.returncode == 0, done.stderr
        return pd.read_csv(io.StringIO(done.stdout), sep="\t")

    scores = evaluate("pairs.tsv", "saintexpress.tsv", "--top", "10,50")
    assert scores.Ranking.unique().tolist() == ["pairs.tsv", "saintexpress.tsv"]
    assert (scores.Precision > 0.9).all()
    study = evaluate(".", "pairs.tsv", "--method", "mist", "--top", "50").set_index("Ranking")
    assert study.index.tolist() == ["pairs.tsv", "mist", "raw counts"]
    assert study.Gain["pairs.tsv"] > 1
    assert set(evaluate(".").Ranking) == {*bp.METHODS, "raw counts"} - {"saint"}
