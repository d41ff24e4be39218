"""The data model: its checks, its constructors, and how it finds the baits' proteins."""

import anndata
import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.model.cells import Cells
from baitprey.model.proteins import Proteins
from baitprey.model.runs import Runs
from baitprey.model.study import Study
from hypothesis import given
from scipy import sparse
from support import shuffled, studies

MATRIX = np.array([[5.0, 0, 2], [0, 7, 1]])
DESIGN = pd.DataFrame({"run": ["a", "c"], "bait": ["A", "GFP"], "type": ["T", "C"]})
FRAME = pd.DataFrame(MATRIX, index=["a", "c"], columns=["P1", "P2", "P3"])
LONG = FRAME.rename_axis("IP").reset_index().melt("IP", var_name="hit", value_name="n")
TIDY = LONG.set_axis(["run", "prey", "count"], axis=1)
FLAGGED = DESIGN.drop(columns="type").assign(x=[False, True])
BACKWARDS = DESIGN.set_index("run")[::-1]


def annotated(matrix=MATRIX):
    return anndata.AnnData(matrix, DESIGN.set_index("run"), pd.DataFrame(index=FRAME.columns))


@pytest.mark.parametrize(
    "make",
    [
        lambda: Study.from_matrix(FRAME, DESIGN),
        lambda: Study.from_matrix(FRAME.T, DESIGN),
        lambda: Study.from_matrix(FRAME[::-1].replace(0, np.nan).convert_dtypes(), DESIGN),
        lambda: Study.from_matrix(FRAME.T.rename_axis("protein").reset_index(), DESIGN),
        lambda: Study.from_matrix(FRAME, baits=["A", "GFP"], is_control=[False, True]),
        lambda: Study.from_matrix(MATRIX, DESIGN, proteins=FRAME.columns),
        lambda: Study.from_matrix(sparse.csc_array(MATRIX), DESIGN, proteins=FRAME.columns),
        lambda: Study.from_long(LONG, DESIGN, prey="hit", value="n"),
        lambda: Study.from_long(TIDY.merge(DESIGN)),
        lambda: Study.from_long(TIDY.to_dict("list"), DESIGN.to_dict("records")),
        lambda: Study.from_long(TIDY.set_index(["run", "prey"])["count"], DESIGN),
        lambda: Study.from_long(TIDY.rename(columns={"count": "abundance"}), DESIGN),
        lambda: Study.from_long(LONG, DESIGN, protein="hit", count="n"),
        lambda: Study.from_long(TIDY.merge(FLAGGED), control="x"),
        lambda: Study.from_long(TIDY.merge(FLAGGED).eval("is_test = not x").drop(columns="x")),
        lambda: Study.from_matrix(MATRIX.T, DESIGN, proteins=FRAME.columns),
        lambda: Study.from_matrix(MATRIX, runs=DESIGN, proteins=FRAME.columns),
        lambda: Study.from_matrix(FRAME, DESIGN.drop(columns="run")),
        lambda: Study.from_matrix(FRAME.T, baits=["A", "GFP"], is_control=[False, True]),
        lambda: Study.from_matrix(FRAME, baits=BACKWARDS.bait, is_control={"c": 1, "a": 0}),
        lambda: Study.from_matrix(FRAME.set_axis(pd.MultiIndex.from_frame(DESIGN))),
        lambda: Study.from_matrix(FRAME.join(BACKWARDS).rename_axis("run")),
        lambda: Study.from_matrix(TIDY.pivot_table(["count"], "prey", "run"), DESIGN),
        lambda: Study.from_anndata(annotated().T),
        lambda: Study.from_anndata(annotated().T, DESIGN),
        lambda: Study.from_anndata(annotated()),
        lambda: Study.from_anndata(annotated(sparse.csr_matrix(MATRIX)), DESIGN),
    ],
)
def test_constructors_agree(make):
    study = make()
    assert study.to_dense().tolist() == MATRIX.tolist()
    assert (list(study.runs.names), list(study.proteins.ids)) == (["a", "c"], ["P1", "P2", "P3"])
    assert (list(study.runs.is_control), study.quantity) == ([False, True], "counts")


def test_genes_are_matched_to_proteins_by_name():
    for genes in ({"P3": "C", "P1": "A"}, pd.Series({"P3": "C", "P2": None, "P1": "A"})):
        assert list(Study.from_matrix(FRAME, DESIGN, genes=genes).proteins.genes) == [
            "A",
            "P2",
            "C",
        ]
    indexed = FRAME.T.assign(gene=list("ABC")).set_index("gene", append=True)
    proteins = Study.from_matrix(indexed, DESIGN).proteins
    assert (list(proteins.ids), list(proteins.genes)) == (["P1", "P2", "P3"], list("ABC"))


def test_runs_that_are_numbers_are_matched_by_number():
    study = Study.from_matrix(pd.DataFrame(MATRIX), DESIGN.assign(run=[1, 0]))
    assert study.to_dense().tolist() == MATRIX[::-1].tolist()


def test_without_a_design_each_run_is_a_bait():
    for study in (Study.from_matrix(FRAME), Study.from_long(TIDY)):
        assert (list(study.runs.baits), study.runs.is_control.any()) == (["a", "c"], False)
        assert "No design was given" in " ".join(study.notes)


@pytest.mark.parametrize(("other", "is_control"), [("A", False), ("EZH2", True)])
def test_the_bait_c_is_no_control_among_letters(other, is_control):
    study = Study.from_long(TIDY.merge(pd.DataFrame({"run": ["a", "c"], "bait": [other, "C"]})))
    assert list(study.runs.is_control) == [False, is_control]


def test_a_long_table_can_hold_the_whole_design():
    runs = Study.from_long(TIDY.merge(DESIGN.assign(group="HeLa", bait_gene=["P3", ""]))).runs
    assert (list(runs.groups), list(runs.genes)) == (["HeLa", "HeLa"], ["P3", ""])


def test_anndata_on_disk_with_columns_of_its_own(tmp_path):
    data = annotated(sparse.csr_matrix(MATRIX))
    data.obs.columns = ["pulled", "kind"]
    data.write_h5ad(tmp_path / "study.h5ad")
    backed = anndata.read_h5ad(tmp_path / "study.h5ad", backed="r")
    study = Study.from_anndata(backed, bait="pulled", type="kind")
    assert (study.to_dense().tolist(), list(study.runs.baits)) == (MATRIX.tolist(), ["A", "GFP"])


def test_anndata_files_and_layers(tmp_path):
    data = annotated()
    data.layers["intensities"], data.var["gene"] = MATRIX * 1e6, ["A", "B", None]
    data.write_h5ad(tmp_path / "study.h5ad")
    study = bp.read(tmp_path / "study.h5ad", quantity="intensities")
    assert (study.to_dense().max(), list(study.proteins.genes)) == (7e6, ["A", "B", "P3"])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Study.from_matrix(MATRIX, DESIGN, baits="AB"), "not both"),
        (lambda: Study.from_matrix(np.ones((3, 4)), DESIGN), "2 runs in the design.* 3 × 4"),
        (lambda: Study.from_matrix(FRAME, baits={"a": "A"}), "no entry for c"),
        (lambda: Study.from_matrix(FRAME, baits="AB", roles="TC"), "no option roles.*is_control"),
        (lambda: Study.from_long(TIDY.merge(DESIGN), controls=["GFP"]), "control_baits="),
        (lambda: Study.from_long(TIDY.merge(FLAGGED).rename(columns={"x": "type"})), "unknown"),
        (lambda: Study.from_matrix(MATRIX[0], DESIGN), "shape"),
        (lambda: Study.from_matrix([["x"], ["y"]], DESIGN), "only numbers"),
        (lambda: Study.from_matrix(-MATRIX, DESIGN), "protein1 in run a .* negative"),
        (lambda: Study.from_matrix(MATRIX, DESIGN, proteins="ABA"), "protein A is listed twice"),
        (lambda: Study.from_long(LONG, DESIGN, prey="absent"), 'no column "absent"'),
        (lambda: Study.from_anndata(annotated(), layer="raw"), "no layer raw"),
    ],
)
def test_constructors_refuse(make, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        make()


def one_run(cells, bait="A", ids=("P1", "P2"), genes=None):
    return Study(
        Runs.of(["a"], [bait], [False]), Proteins.of(ids, genes), Cells.of(*cells), "counts"
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (([0, 0], [1, 1], [2, 3]), "P2 in run a has the value 3, but also 2"),
        (([0], [2], [1]), "outside"),
        (([0], [0, 1], [1]), "differ in shape"),
        (([0], [0], [np.nan]), "not finite"),
        (([], [], []), "no data"),
    ],
)
def test_validation(cells, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        one_run(cells)


def test_exact_repeats_are_dropped_and_the_order_is_kept():
    study = one_run(([0, 0, 0], [1, 0, 1], [2, 0, 2]))
    assert study.listed.protein.tolist() == [1, 0]
    with pytest.raises(ValueError, match="read-only"):
        study.listed.value[0] = 1


@pytest.mark.parametrize(
    ("bait", "protein"),
    [("Q1", 0), ("Lats2", 0), ("mT-LATS2_DMSO", 0), ("HLA-A_HeLa", 1), ("P02768", 2), ("ALB", 2),
     ("LATS2_ALB", -1), ("GFP", -1)],
)  # fmt: skip
def test_baits_find_their_protein(bait, protein):
    ids, genes = ["Q1", "Q2", "CON__P02768-1"], ["LATS2", "HLA-A", "ALB;ALB2"]
    assert one_run(([0], [0], [1]), bait, ids, genes).bait_proteins[0] == protein


@given(studies())
def test_name_order_undoes_any_shuffle(study):
    first, second = study.in_name_order, shuffled(study).in_name_order
    assert first.listed.value.tolist() == second.listed.value.tolist()
    assert first.bait_proteins.tolist() == second.bait_proteins.tolist()
