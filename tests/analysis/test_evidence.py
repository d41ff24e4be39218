import baitprey as bp
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::baitprey.BaitpreyWarning")

RUNS = ["bait_1", "bait_2", "bait_3", "gfp_1", "gfp_2", "gfp_3"]
DESIGN = pd.DataFrame({"run": RUNS, "bait": [*["BAIT"] * 3, *["GFP"] * 3], "type": [*"TTTCCC"]})
# Each protein's id, length, unique peptides and counts.
PROTEINS = {
    "BAIT": ("P04637", 400, 20, [200, 200, 200, 0, 0, 0]),
    "CORE": ("sp|Q9Y6K9-2|NEMO_HUMAN", 200, 12, [100, 100, 100, 0, 0, 0]),
    "STICKY": ("A0A024R161;P62258", 800, 1, [43, 43, 43, 9, 0, 0]),
    "PATCHY": ("construct", 400, 5, [90, 0, 60, 0, 0, 0]),
    **{f"BG{n}": (f"bg{n}", 500, 9, [20 + n] * 6) for n in range(60)},
}


def maxquant(ibaq=None):
    ids, lengths, peptides, counts = zip(*PROTEINS.values(), strict=True)
    about = {"Protein IDs": ids, "Majority protein IDs": ids, "Gene names": list(PROTEINS)}
    table = pd.DataFrame(about | {"Sequence length": lengths, "Unique peptides": peptides})
    table[[f"MS/MS count {run}" for run in RUNS]] = np.array(counts)
    if ibaq is not None:
        table[[f"iBAQ {run}" for run in RUNS]] = np.array(counts) * ibaq[:, None]
    return table


def evidence(table, **options):
    analysis = bp.analyse(table, DESIGN, method="fold_changes", threshold=2, mocks=0, **options)
    return analysis.hits.set_index("PreyGene").loc[["CORE", "STICKY", "PATCHY"]]


def test_the_evidence_is_what_a_reader_would_count():
    hits = evidence(maxquant())
    assert hits.Seen.tolist() == ["3/3", "3/3", "2/3"]
    assert hits.SeenInControls.tolist() == ["0/3", "1/3", "0/3"]
    assert hits.Peptides.tolist() == [12, 1, 5]
    assert hits.Caution.tolist() == ["", "one peptide", ""]
    np.testing.assert_allclose(hits.Stoichiometry, [1, 0.1, 0.25], rtol=0.02)
    assert [link.rpartition("/")[2] for link in hits.UniProt] == ["Q9Y6K9-2", "A0A024R161", ""]


def test_stoichiometry_comes_from_ibaq_where_there_is_any():
    hits = evidence(maxquant(ibaq=np.array([1e5, 4e4, *[1e5] * 62])))
    np.testing.assert_allclose(hits.Stoichiometry, [0.2, 0.2, 0.25], rtol=0.02)


def test_outside_controls_are_counted_apart():
    outside = pd.DataFrame({"Gene": list(PROTEINS)[2:], "a": 20, "b": 20})
    outside.loc[:1, ["a", "b"]] = [[1, 1], [0, 1]]
    hits = evidence(maxquant(), controls=outside)
    assert hits.SeenInControls.tolist() == ["0/3", "1/3", "0/3"]
    assert hits.SeenOutside.tolist() == ["0/2", "2/2", "1/2"]


def test_a_known_pair_names_its_files_and_papers(tmp_path):
    edges = "gene_a\tgene_b\tpubmed\nBAIT\tCORE\t111\nCORE\tBAIT\t222\nCORE\tPATCHY\t333\n"
    (tmp_path / "edges.tsv").write_text(edges)
    (tmp_path / "sets.gmt").write_text("IKK\tna\tBAIT\tCORE\tSTICKY\n")
    hits = evidence(maxquant(), known=[tmp_path / "edges.tsv", tmp_path / "sets.gmt"])
    assert hits.KnownFrom.tolist() == ["edges.tsv: 111, 222; sets.gmt: IKK", "sets.gmt: IKK", ""]


def test_a_bait_that_matches_nothing_has_no_count_of_known_hits_and_no_stoichiometry():
    design = DESIGN.replace("BAIT", "wt")
    analysis = bp.analyse(maxquant(), design, known={"x": ["BAIT", "CORE"]}, mocks=0)
    assert "known" not in repr(analysis)
    assert not {"Stoichiometry", "IsKnown"} & set(analysis.hits)
    assert ("wt",) in [note.fields["baits"] for note in analysis.notes if note.kind == "warning"]


def test_without_controls_the_other_runs_stand_in():
    study = bp.simulate(baits=10, controls=0, proteins=100)
    hits, seen = bp.analyse(study).hits, study.to_frame() > 0
    wanted = [f"{seen[r.Prey][study.runs.baits != r.Bait].sum()}/27" for r in hits.itertuples()]
    assert hits.SeenWithOthers.tolist() == wanted != []
