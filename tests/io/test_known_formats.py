"""The databases' own files, and files without a header, give the groups that they state."""
# ruff: noqa: E501

import csv
import re
from itertools import combinations

import baitprey as bp
import pytest
from baitprey.model.proteins import Proteins
from hypothesis import given
from hypothesis import strategies as st
from support import public_data

GENES = [f"G{letter}" for letter in "ABCDEFGH"]
PROTEINS = Proteins.of([f"P{number}" for number in range(1, 9)], GENES)


def members(groups):
    found = {}
    for group, member in zip(groups.group.texts(), groups.member.texts(), strict=True):
        found.setdefault(group, []).append(member)
    return found


def pairs(groups):
    group, protein, _ = groups.match(PROTEINS)
    within = (combinations(sorted(protein[group == number] + 1), 2) for number in set(group))
    return {f"{a}{b}" for found in within for a, b in found}


def mitab(a, b, kind="MI:0915", negative="-", molecule="protein", method="MI:0018"):
    cells = ["-"] * 42
    cells[:2] = f"uniprotkb:{a}", b and f"uniprotkb:{b}"
    cells[6], cells[11] = f'psi-mi:"{method}"', f'psi-mi:"{kind}"'
    cells[21], cells[35] = f'psi-mi:"MI:0"({molecule})', negative
    return "~".join(cell or "-" for cell in cells) + "\n"


PORTAL = "#Complex ac~Recommended name~Identifiers (and stoichiometry) of molecules in complex~Description"
TRIO_AND_PAIR = {"12", "13", "23", "45"}


@pytest.mark.parametrize(
    "text",
    [
        "GA~GB~GC\nGD~GE",
        "GD GE\nGA GB GC",
        "GA,GB,GC\nGD,GE,",
        "GA; GB; GC\nGD; GE",
        "GA|GB|GC\nGD|GE",
        "GA~GB~GC~0.9\nGD~GE~0.8",
        "3~GA~GB~GC\n2~GD~GE\n2~GF~X",
        "My complexes\nfrom the lab book\nGA~GB~GC\nGD~GE",
        "GD~GE\n" + "".join(f"X{n}~Y{n}\n" for n in range(200)) + "GA~GB~GC",
        "SWI/SNF core~GA~GB~GC\nthe other~GD~GE",
        "GA~cluster1\nGB~cluster1\nGC~cluster1\nGD~cluster2\nGE~cluster2",
        "cpx1~GA~a kinase\ncpx1~GB~its partner\ncpx1~GC~\ncpx2~GD~x\ncpx2~GE~y",
        "GA~pp~GB~GC\nGB~pp~GC\nGD~pp~GE\nGF~pd~GG\nGH",
        "HuMAP2_ID,Confidence,Uniprot_ACCs,genenames\nH_0,3,Q1 Q2  Q3 ,GA GB GC\nH_1,4,P4 P5,GD",
        "acc~GO_name~systematic_id~symbol~source~assigned_by\n"
        + "".join(f"GO:{n // 3}~cpx {n // 3}~S{n}~{gene}~PMID:{n}~x\n" for n, gene in enumerate(GENES[:5])),
        f"{PORTAL}\nCPX-1~a b~P1(2)|P2-PRO_01(1)|P3-2(0)|CHEBI:5(1)~GH binds GG\nCPX-2~c~[P4,P5](1)|URS00000A1B2C_9606(1)~-",
        f"{PORTAL}~Expanded participant list\nCPX-1~a~CPX-7(1)|P3(1)~-~P1(1)|P2(1)|P3(1)\nCPX-2~c~P4(1)|P5(1)~-~P4(1)|P5(1)",
        "complex_id~complex_name~subunits_uniprot_id~subunits_gene_name\n1~x~Q1;Q2;Q3~GA;GB; GC\n2~x~Q4;Q5~GD;GE",
        "complex,members\na,\"['GA', 'GB', 'GC']\"\nb,\"['GD', 'GE']\"",
    ],
)  # fmt: skip
def test_complexes(save, text):
    assert pairs(bp.read_groups(save(text))) == TRIO_AND_PAIR


@given(
    st.lists(st.lists(st.integers(1, 8), min_size=2, max_size=5, unique=True), min_size=1, max_size=6),
    st.sampled_from("\t, ;"),
)  # fmt: skip
def test_a_complex_a_line_loses_no_pair_unless_it_is_refused(tmp_path_factory, lines, separator):
    path = tmp_path_factory.mktemp("gold") / "complexes.txt"
    path.write_text("\n".join(separator.join(f"P{n}" for n in line) for line in lines))
    try:
        found = pairs(bp.read_groups(path))
    except bp.BaitpreyError:
        assert len({len(line) for line in lines}) == 1
        assert len({line[0] for line in lines}) < len(lines)
    else:
        assert found == {f"{a}{b}" for line in lines for a, b in combinations(sorted(line), 2)}


@pytest.mark.parametrize(
    ("text", "dropped"),
    [
        ("Gene A~Gene B~Experimental System Type\nGA~GB~physical\nGC~GD~genetic\nGE~GF~genetic", "2 rows"),
        ("Gene A~Gene B~Experimental System\nGA~GB~Two-hybrid\nGC~GD~Dosage Rescue", "1 row"),
        ("protein1,protein2,what\nGA,GB,Physical\nGC,GD,Genetic", "1 row"),
        ("protein1,protein2,negative\nGA,GB,false\nGC,GD,true", "1 row"),
        ("GA~GB~physical\nGC~GD~genetic", "1 row"),
        ("GA~GB~BioGRID~Affinity Capture-MS\nGC~GD~BioGRID~Synthetic Lethality", "1 row"),
        ("GA~in-complex-with~GB\nGC~controls-expression-of~GD", "1 row"),
        (mitab("P1", "P2") + mitab("P3", "P4", "MI:0794") + mitab("P5", "P6", "MI:0403"), "2 rows"),
        (mitab("P3", "P4", negative="true") + mitab("P1", "P2"), "1 row"),
        (mitab("P1", "P2") + mitab("P3", "P4", molecule="gene"), "1 row"),
        (mitab("P1", "P2") + mitab("P3", "P4", "-", method="MI:0254"), "1 row"),
        (mitab("P3", "") + mitab("P1", "P2"), "1 row"),
    ],
)  # fmt: skip
def test_only_physical_interactions_count(save, text, dropped):
    groups = bp.read_groups(save(text))
    assert pairs(groups) == {"12"}
    assert f"Left out {dropped}" in groups.match(PROTEINS)[2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Id~Rank~Parts\nx1~3~GA GB GC\nx2~4~GD GE", "Add a header"),
        ("one~P1~GA\none~P2~GB\ntwo~P3~GC\ntwo~P4~GD", "Add a header"),
        ("Gene A~Gene B~type\nGA~GB~genetic", "empty.*no physical interaction"),
    ],
)
def test_refusals(save, text, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.read_groups(save(text))


def test_mitab_with_its_columns_moved_goes_by_its_header(save):
    cells = {
        "#ID(s) interactor A": "uniprotkb:X1",
        "ID(s) interactor B": "uniprotkb:X2",
        "Alias(es) interactor A": 'uniprotkb:"E(z)"(gene name)|uniprotkb:e(gene name synonym)',
        "Interaction type(s)": 'psi-mi:"MI:0915"(physical association)',
        "Taxid interactor A": "taxid:7227",
    }
    for order in (list(cells), list(cells)[::-1]):
        row = "~".join(map(cells.get, order))
        groups = bp.read_groups(save("~".join(order) + "\n" + row))
        assert (members(groups), groups.aliases) == ({"1": ["X1", "X2"]}, {"X1": ["E(z)"]})
        with pytest.raises(bp.BaitpreyError, match="columns moved"):
            bp.read_groups(save(row))


def test_groups_keep_their_readable_names(save):
    table = "complex id~complex name~members~remark\n1~Arp~A B~x\n2~Twin~C D~\n3~Twin~E F~"
    groups = bp.read_groups(save(table))
    assert list(members(groups)) == ["Arp", "Twin (2)", "Twin (3)"]
    assert f"Left out 1 column of {groups.name}: remark." in groups.notes
    sets = save("GO:01~cell cycle~A~B\nHALLMARK_X~http://x~C~D\nID~~SET~GENE", "sets.gmt")
    expected = {"cell cycle (GO:01)": ["A", "B"], "HALLMARK_X": ["C", "D"], "ID": ["SET", "GENE"]}
    assert members(bp.read_groups(sets)) == expected


@pytest.mark.parametrize(
    ("file", "separator", "name", "cell", "totals"),
    [
        ("complexportal_9606.tsv", "\t", "Recommended name", "Expanded participant list", (3, 7)),
        ("humap2.txt", ",", "HuMAP2_ID", "Uniprot_ACCs", (3, 18)),
        ("corum3_coreComplexes.txt", "\t", "ComplexName", "subunits(UniProt IDs)", None),
        ("pombase_complexes.tsv", "\t", "GO_name", "systematic_id", None),
    ],
)
def test_real_tables_of_complexes(file, separator, name, cell, totals):
    path, expected = public_data(f"samples/{file}"), {}
    with path.open(encoding="utf-8") as text:
        for row in csv.DictReader(text, delimiter=separator):
            expected.setdefault(row[name], []).extend(re.findall(r"[A-Z][\w.-]+", row[cell]))
    assert members(bp.read_groups(path)) == expected
    assert totals in (None, (len(expected), sum(map(len, expected.values()))))


@pytest.mark.parametrize(
    ("file", "ends", "kind", "count"),
    [
        ("biogrid_indra.txt", slice(7, 9), 12, 24),
        ("intact_10075675.txt", slice(2), 11, 3),
        ("mitab27.txt", slice(2), 11, 2),
    ],
)
def test_real_tables_of_pairs(file, ends, kind, count):
    path = public_data(f"samples/{file}")
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines() if line]
    expected = [
        [end.split(":")[-1] for end in row[ends]] for row in rows if "physical" in row[kind]
    ]
    assert list(members(bp.read_groups(path)).values()) == expected
    assert len(expected) == count
