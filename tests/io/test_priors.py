"""Priors in every form give the same groups."""
# ruff: noqa: E501

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.model.proteins import Proteins

PROTEINS = Proteins.of(["P1", "P2", "P3", "P4"], ["GA", "GB", "GC", "GD"])
COMPLEXES, PAIRS = [[0, 1, 2], [2, 3]], [[0, 1], [1, 2], [2, 3]]


def matched(groups, proteins=PROTEINS):
    group, protein, _ = groups.match(proteins)
    return sorted(protein[group == number].tolist() for number in np.unique(group))


def gaf(*rows):
    line = (
        "UniProtKB~Q{0}~{0}~{1}~GO:{2}~PMID:1~IDA~~{3}~a name~~protein~taxon:9606~2020~UniProt~~\n"
    )
    return "!gaf-version: 2.2\n" + "! a, b; c\n" * 300 + "".join(line.format(*row) for row in rows)


def mitab(a, b, paper):
    ends = (
        f"intact:EBI-{a}~intact:EBI-{b}~-~-~uniprotkb:{a}(gene name)~x:GA(gene name synonym)|x:{b}"
    )
    return ends + f'~psi-mi:"MI:0018"(two hybrid)~-~pubmed:{paper}~-~-~-~-~-~-\n'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("GOID~EntrezGeneID\nGO:1~P1 P2 P3\nGO:2~P3 P4", COMPLEXES),
        ("one~GA GB GC\ntwo~gc gd", COMPLEXES),
        ("one P1 P2 P3\ntwo P3 P4", COMPLEXES),
        ("one,P1,P2,P3\ntwo,P3,P4,", COMPLEXES),
        ("one~P1;P2;P3\ntwo~P3;P4", COMPLEXES),
        ("one~P1, P2, P3~checked\ntwo~P3, P4~", COMPLEXES),
        ("one~http://x~GA~GB~GC\ntwo~http://y~GC~GD", COMPLEXES),
        ("one~the first~GA~GB~GC\ntwo~the second~GC~GD", COMPLEXES),
        ("gene,complex\nGA,1\nGB,1\nGC,1\nGC,1\nGC,2\nGD,2", COMPLEXES),
        ("set1~P1\nset1~P2\nset1~P3\nset2~P3\nset2~P4", COMPLEXES),
        ("ComplexID~ComplexName~subunits(UniProt IDs)~subunits(Gene name)\n1~x y~Q1;Q2;Q3~GA;GB;GC\n2~z~Q3;Q4~GC;GD", COMPLEXES),
        (gaf(*((g, "", 1, "P") for g in ("GA", "GB", "GC")), ("GD", "NOT|involved_in", 1, "P"),
             ("GC", "", 2, "P"), ("GD", "", 2, "P"), ("GA", "", 3, "C"), ("GD", "", 3, "C")), COMPLEXES),
        ("P1~P2\nP2~P3\nP3~P4", PAIRS),
        ("P1 P2 0.9\nP2 P3 0.5\nP3 P4 0.7", PAIRS),
        ("P1~P2~y2h\nP2~P3\nP3~P4~apms", PAIRS),
        ("P1~pp~P2\nP2~pp~P3\nP3~pp~P4", PAIRS),
        ("P1~P2\nP3~P4", [[0, 1], [2, 3]]),
        ("score,Gene A,Gene B\n1,GA,GB\n1,GB,GC\n1,GC,GD", PAIRS),
        ("#BioGRID Interaction ID~Systematic Name Interactor A~Systematic Name Interactor B~Official Symbol Interactor A~Official Symbol Interactor B\n"
         "1~P1~-~X~GB\n2~-~-~GB~GC\n3~-~-~GC~GD", PAIRS),
        ("#uidA~uidB\n" + mitab("GA", "GB", 1) + mitab("GB", "GC", 1) + mitab("GC", "GD", 2), PAIRS),
    ],
)  # fmt: skip
def test_forms(save, text, expected):
    assert matched(bp.read_groups(save(text))) == expected


def test_objects():
    frame = pd.DataFrame({"Complex": [1, 1, 1, 2, 2], "Protein": ["P1", "P2", "P3", "P3", "P4"]})
    for source in (frame, {"one": ["P1", "P2", "P3"], 2: "GC GD"}, bp.read_groups(frame)):
        assert matched(bp.read_groups(source)) == COMPLEXES


def test_sources(save):
    edges = bp.read_groups(save("proteinA,proteinB,PubMed ID\nP1,P2,11\nP1,P2,12"))
    assert list(edges.source.texts()) == ["11", "11", "12", "12"]
    assert list(bp.read_groups(save(mitab("GA", "GB", 7))).source.texts()) == ["pubmed:7"] * 2


def test_size_is_counted_before_matching(save):
    rows = [(f"G{n}", "", 1, "P") for n in range(20)] + [("GA", "", 1, "P"), ("GB", "", 2, "P")]
    assert matched(bp.read_groups(save(gaf(*rows)))) == [[1]]
    assert matched(bp.read_groups(save(gaf(*rows)), max_size=21)) == [[0], [1]]
    assert matched(bp.read_groups({"a": "P1 P2 X", "b": "P3 P4 P4"}, max_size=2)) == [[2, 3]]


def test_ids_come_before_genes_and_a_gene_takes_all_its_proteins():
    proteins = Proteins.of(["A", "sp|P12345-2|X", "Q1;Q2", "Q3"], ["G", "A", "H", "H;I"])
    groups = bp.read_groups({1: ["A"], 2: ["P12345"], 3: ["Q2", "I", "absent"], 4: ["H"]})
    assert matched(groups, proteins) == [[0], [1], [2, 3], [2, 3]]
    assert "5 of its 6 members (83%)" in groups.match(proteins)[2]


@pytest.mark.parametrize(
    ("text", "message"),
    [("P1~P2\nP1~P3\nP1~P4", "Add a header"), ("group~members", "no rows"), ("P1\nP2", "empty")],
)
def test_refusals(save, text, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.read_groups(save(text))


@pytest.mark.parametrize(
    "source",
    [
        [["P1", "P2", "P3"], ("P3", "P4")],
        pd.DataFrame({"complex": ["1", "2"], "members": [["P1", "P2", "P3"], ["P3", "P4"]]}),
    ],
)
def test_members_in_python_lists(source):
    groups = bp.read_groups(source)
    assert list(groups.group.texts()) == ["1", "1", "1", "2", "2"]
    assert list(groups.member.texts()) == ["P1", "P2", "P3", "P3", "P4"]
