import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey._core import hypergeometric_tail
from baitprey.cli.commands import baitprey as command
from click.testing import CliRunner
from scipy import stats
from support import shuffled

STUDY = bp.simulate(baits=4, conditions=["DMSO", "drug"], replicates=5, proteins=300)
GENES = sorted(STUDY.proteins.genes[STUDY.to_dense().any(axis=0)])
RNG = np.random.default_rng(0)
SETS = {f"random{i}": RNG.choice(GENES, RNG.integers(2, 90), False).tolist() for i in range(60)}
SETS |= {name: [gene for gene in GENES if gene.startswith(name)] for name in ("CX1", "CX2")}
SCORES = bp.partners(STUDY)


@pytest.mark.parametrize("total", [5, 300, 20_000])
def test_the_tail_is_scipys(total):
    rng = np.random.default_rng(total)
    drawn, marked = rng.integers(1, total + 1, (2, 200))
    overlap = rng.integers(np.maximum(drawn + marked - total, 1), np.minimum(drawn, marked) + 1)
    exact = stats.hypergeom.sf(overlap - 1, total, marked, drawn)
    ours = hypergeometric_tail(*np.float64([overlap, drawn, marked]), total)
    np.testing.assert_allclose(ours, exact, rtol=1e-7, atol=1e-300)


def test_every_list_agrees_with_scipy():
    found = bp.gene_sets(SCORES, SETS, study=STUDY)
    assert set(found.query("FDR <= 0.001").Set) == {"CX1", "CX2"}
    for (bait, condition), hits in SCORES.query("IsHit").groupby(["Bait", "Condition"]):
        shared = {name: sorted(set(own) & set(hits.PreyGene)) for name, own in SETS.items()}
        overlap, size = (pd.Series({n: len(x[n]) for n in SETS}) for x in (shared, SETS))
        p = stats.hypergeom.sf(overlap - 1, len(GENES), size, len(hits))
        exact = pd.DataFrame({"Overlap": overlap, "SetSize": size, "PValue": p})
        exact = exact.assign(FDR=stats.false_discovery_control(p)).query("Overlap >= 2")
        ours = found[(found.Bait == bait) & (found.Condition == condition)].set_index("Set")
        assert ours.PValue.is_monotonic_increasing
        assert sorted(ours.index) == sorted(exact.index)
        np.testing.assert_allclose(ours.loc[exact.index, exact.columns], exact, rtol=1e-9)
        assert ours.Genes.tolist() == [", ".join(shared[name]) for name in ours.index]


def test_a_study_stands_for_its_partners_in_any_order():
    expected = bp.gene_sets(SCORES, SETS, study=STUDY)
    turned = {name: SETS[name][::-1] for name in reversed(SETS)}
    pd.testing.assert_frame_equal(bp.gene_sets(shuffled(STUDY), turned), expected, check_exact=True)


def test_all_rows_overrides_the_tables_verdict():
    rows = SCORES.query("Bait == 'CX1A' and Condition == 'drug' and not IsBait").head(30)
    assert set(bp.gene_sets(rows, SETS, study=STUDY).Hits) == {rows.IsHit.sum()}
    assert set(bp.gene_sets(rows, SETS, study=STUDY, all_rows=True).Hits) == {30}


def test_a_contrast_has_a_list_for_each_direction():
    study = bp.simulate(baits=4, replicates=6, conditions=["DMSO", "drug"])
    changes = bp.contrast(study).assign(Bait="all")
    found = bp.gene_sets(
        changes, {"gained": ["CX1C", "CX2C"], "lost": ["CX1D", "CX2D"]}, study=study
    )
    assert found[["Contrast", "Direction", "Set"]].to_numpy().tolist() == [
        ["drug vs DMSO", "down", "lost"],
        ["drug vs DMSO", "up", "gained"],
    ]


def test_a_list_of_genes_or_ids():
    with pytest.warns(bp.BaitpreyWarning, match="never saw: NOSUCH"):
        found = bp.gene_sets(["cx1a", "CX1B", "P00003", "CX1B", "NOSUCH"], SETS, study=STUDY)
    assert found.iloc[0][["Set", "Hits", "Genes"]].tolist() == ["CX1", 3, "CX1A, CX1B, CX1C"]


def test_near_copies_point_to_the_best_set_with_much_the_same_hits():
    hits = GENES[:12]
    sets = {
        "best": hits[:6],
        "copy": [*hits[1:6], GENES[99]],
        "part": hits[:2],
        "other": hits[6:11],
    }
    found = bp.gene_sets(hits, sets, study=STUDY)
    assert dict(zip(found.Set, found.Like, strict=True)) == dict.fromkeys(sets, "") | {
        "copy": "best"
    }
    found = bp.gene_sets(SCORES, {"one": SETS["CX1"], "two": SETS["CX1"]}, study=STUDY)
    assert len(found) >= 8
    assert found.Like.tolist() == ["", "one"] * (len(found) // 2)


def test_isoforms_count_once():
    labels = {
        "proteins": list("abcde"),
        "genes": list("AABCD"),
        "baits": ["X"],
        "is_control": [False],
    }
    study = bp.Study.from_matrix([[1] * 5], **labels)
    row = bp.gene_sets(list("abc"), {"set": list("ABZ")}, study=study).iloc[0]
    assert row[["Overlap", "Hits", "SetSize", "Background"]].tolist() == [2, 2, 2, 4]
    assert row.PValue == pytest.approx(1 / 6)


def test_go_terms_may_have_more_than_twenty_genes(tmp_path):
    line = "UniProtKB\tX{0}\t{1}\tinvolved_in\tGO:0000001\tPMID:1\tIDA\t\tP\t\t\tprotein\n"
    lines = (line.format(*named) for named in enumerate(GENES[:40]))
    (tmp_path / "go.gaf").write_text("!gaf-version: 2.2\n" + "".join(lines))
    assert bp.gene_sets(GENES[:5], tmp_path / "go.gaf", study=STUDY).SetSize.tolist() == [40]
    with pytest.raises(bp.BaitpreyError, match="No set has 2 to 30"):
        bp.gene_sets(GENES[:5], tmp_path / "go.gaf", study=STUDY, max_size=30)


@pytest.mark.parametrize("hits", [[], SCORES.query("not IsHit"), SCORES.head(0)], ids=len)
def test_no_hits_give_no_rows(hits):
    assert bp.gene_sets(hits, SETS, study=STUDY).empty


@pytest.mark.parametrize("hits", [["CX1A", "CX1B"], SCORES.query("IsHit")], ids=len)
def test_hits_alone_have_no_background(hits):
    with pytest.raises(bp.BaitpreyError, match="background is unknown"):
        bp.gene_sets(hits, SETS)


def test_the_command_takes_a_study_or_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = bp.simulate(baits=4, proteins=200)
    study.write_saint("study")
    bp.write(bp.partners(study), "scores.tsv")
    (tmp_path / "sets.gmt").write_text("".join("\t".join([n, "", *SETS[n]]) + "\n" for n in SETS))
    for words in "study", "study --hits scores.tsv", "scores.tsv", "study --genes CX1A,CX1B,CX1C":
        done = CliRunner().invoke(command, f"sets {words} --sets sets.gmt -o out.tsv".split())
        assert done.exit_code == 0, done.output
        table = bp.read_results("out.tsv")
        assert table.schema.kind == "gene sets"
        assert {field.name for field in table.schema} == set(table.columns)
        assert table.labels("Set").texts()[0] == "CX1"


def test_a_protein_group_is_listed_by_one_gene():
    genes = ["A;A2", "B", *(f"G{number}" for number in range(8))]
    table = pd.DataFrame({"Bait": "X", "Prey": [*"abcdefghij"], "PreyGene": genes})
    table["BFDR"] = [0.0] * 2 + [1.0] * 8
    assert bp.gene_sets(table, {"pair": ["A2", "B"]}).Genes.tolist() == ["A, B"]
