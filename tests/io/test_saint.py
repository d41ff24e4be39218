"""SAINT's three files, in every combination of the ways that people save them."""

import bz2
import gzip
import lzma

import baitprey as bp
import numpy as np
import pytest
from baitprey.io.layouts.quantity import refuse_counts
from hypothesis import given, settings
from hypothesis import strategies as st
from support import studies

INTER = [
    ["a1", "ALPHA", "P1", 1234],
    ["a1", "ALPHA", "NA", 7],
    ["a2", "ALPHA", "P1", 12],
    ["a2", "ALPHA", "P3", 0],
    ["c1", "GFP", "P3", 2],
    ["c1", "GFP", "NA", 3],
]
PREY = [["P9", 88, "UNSEEN"], ["P3", 1500, "Gβ"], ["P1", 300, "1-Mar"], ["NA", 45, "NULL"]]
BAIT = [["c1", "GFP", "C"], ["a2", "ALPHA", "T"], ["a1", "ALPHA", "T"]]
HEADERS = (
    ["IP name", "Bait", "Prey", "SpC"],
    ["Accession", "Length", "Gene"],
    ["run", "bait", "type"],
)


@st.composite
def saved(draw, rows, header):
    """The bytes of a table, with any number of habits at once."""
    separator = draw(st.sampled_from("\t,; "))
    habits = draw(st.sets(st.sampled_from(
        ["header", "reversed", "row names", "notes", "repeats", "quotes", "padding", "trailing",
         "title", "comments", "blanks", "points", "total"]
    )))  # fmt: skip
    if "points" in habits:
        rows = [[float(cell) if isinstance(cell, int) else cell for cell in row] for row in rows]
    rows = rows + rows[:2] * ("repeats" in habits)
    if "header" in habits:
        rows = [[name.replace(" ", ".") for name in header], *rows]
        rows = [row[::-1] for row in rows] if "reversed" in habits else rows
    if "notes" in habits:
        rows = [[*row, "remark"] for row in rows]
    if "row names" in habits:
        rows = [[str(n) if n else "", *row] for n, row in enumerate(rows, "header" not in habits)]
    elif "total" in habits and len(header) == 4 and "notes" not in habits:
        rows = [*rows, ["Total", "", "", 1258]]
    quote, pad = '"' * ("quotes" in habits), " " * ("padding" in habits)
    lines = [
        separator.join(
            f"{pad}{quote * isinstance(c, str)}{c}{quote * isinstance(c, str)}{pad}" for c in row
        )
        + separator * ("trailing" in habits)
        for row in rows
    ]
    lines.insert(2, "# checked, twice; fine" * ("comments" in habits))
    lines = (
        ["Pull-downs", ""] * ("title" in habits)
        + lines
        + ["", separator * 3] * ("blanks" in habits)
    )
    text = draw(st.sampled_from(["\n", "\r\n", "\r"])).join(lines)
    data = text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
    return draw(st.sampled_from([bytes, gzip.compress, bz2.compress, lzma.compress]))(data)


@settings(max_examples=150)
@given(st.tuples(*map(saved, (INTER, PREY, BAIT), HEADERS)))
def test_habits_combine(save, files):
    study = bp.read_saint(*map(save, files, "ipb"))
    assert list(study.runs.names) == ["c1", "a2", "a1"]
    assert list(study.runs.baits) == ["GFP", "ALPHA", "ALPHA"]
    assert list(study.runs.is_control) == [True, False, False]
    proteins = study.proteins
    assert list(map(list, zip(proteins.ids, proteins.lengths, proteins.genes, strict=True))) == PREY
    assert study.listed.value.tolist() == [row[3] for row in INTER]
    assert list(proteins.ids[study.listed.protein]) == [row[2] for row in INTER]


@pytest.fixture
def triple(save):
    def read(inter="a~A~P1~5\nc~G~P2~3", prey="P1~10~G1\nP2~20~G2", bait="a~A~T\nc~G~C", **options):
        return bp.read_saint(
            save(inter, "inter"), save(prey, "prey"), save(bait, "bait"), **options
        )

    return read


@pytest.mark.parametrize(
    ("prey", "genes", "lengths"),
    [
        ("P1~10\nP2~20", ["P1", "P2"], [10, 20]),
        ("P1~G1\nP2~G2", ["G1", "G2"], [np.nan] * 2),
        ("G1~P1\nG2~P2", ["G1", "G2"], [np.nan] * 2),
        ("P1\nP2", ["P1", "P2"], [np.nan] * 2),
        ("P1~G1~10\nP2~G2~1,200", ["G1", "G2"], [10, 1200]),
        ("P1~-1~G1\nP2~512.5~", ["G1", "P2"], [np.nan, 512.5]),
        ("prey~length~notes\nP1~10~fine\nP2~20~fine", ["P1", "P2"], [10, 20]),
        ("V1~V2\nP1~G1\nP2~G2", ["G1", "G2"], [np.nan] * 2),
    ],
)
def test_prey_layouts(triple, prey, genes, lengths):
    proteins = triple(prey=prey).proteins
    assert list(proteins.genes) == genes
    np.testing.assert_equal(proteins.lengths, lengths)


@pytest.mark.parametrize(
    "inter",
    [
        ",0,1,2,3\n0,a,A,P1,5\n1,c,G,P2,3",
        '"V1" "V2" "V3" "V4"\n"7" "a" "A" "P1" 5\n"3" "c" "G" "P2" 3',
        '"run"~"bait"~"prey"~"count"\n"1"~"a"~"A"~"P1"~5\n"2"~"c"~"G"~"P2"~3',
        "run~bait~prey~count\na~A~P1~5\nrun~bait~prey~count\nc~G~P2~3",
        "Lauf~Köder~Beute~Anzahl\na~A~P1~5\nc~G~P2~3",
        "sep=;\na;A;P1;5\nc;G;P2;3",
        "a   A~P1  5\nc G   P2 ~3",
        "a~a~P1~5\nc~G~P2~3",
    ],
)
def test_interaction_layouts(triple, values, inter):
    assert values(triple(inter)) == {("a", "P1"): 5, ("c", "P2"): 3}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"inter": "a~A~P1~many\nc~G~P2~3"}, 'line 1: "many" in column 4'),
        ({"inter": "a~A~P1~5\n\nc~G~P7~3"}, "line 3: the prey P7 is not in"),
        ({"inter": "a~A~P1~5\nc~G"}, "line 2: the row has fewer cells"),
        ({"inter": "a~A~P1~5\nc~G~~3"}, "line 2: the prey .* is missing"),
        ({"inter": "a~A~P1~5\nc~G~P2~3\na~A~P1~0"}, "line 3: P1 in run a .* also 5"),
        ({"inter": "a~A~P1~inf\nc~G~P2~3"}, "line 1: .* not finite"),
        ({"inter": "a~A~P1\nc~G~P2"}, "four columns"),
        ({"inter": "a,A,P1,1,234\nc,G,P2,3"}, "line 1: more digits follow"),
        ({"inter": "run,bait,prey,count\na,A,P1,1,234\nc,G,P2,3"}, "line 2: the row has 5 cells"),
        ({"inter": "run~bait~prey~count"}, "no rows"),
        ({"inter": "a~A~P1~0\nc~G~P2~NA"}, "every value is zero"),
        ({"prey": "P1~10~G1\nP2~20~G2\nP1~10~G3"}, 'line 3: the prey P1 .* gene \\("G3"'),
        ({"prey": "#only a comment"}, "P1 is not in"),
        ({"bait": "a~A~T\nc~G~maybe"}, 'line 2: the type "maybe"'),
        ({"bait": "a~A~X\nc~G~C"}, 'line 1: the type "X"'),
        ({"inter": "a~A~P1~5\nc~A~P2~3"}, 'run c has the bait "A" here'),
        ({"inter": "a~A~P1~5\nc~G~P2~3\nc~G~p1~3"}, "line 3: the prey p1 is not in"),
        ({"bait": "a~A\nc~G"}, "type is missing"),
        ({"quantity": "spectra"}, "quantity must be"),
    ],
)
def test_refusals(triple, files, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        triple(**files)


@pytest.mark.parametrize(
    "files",
    [
        {"inter": "A~a~P1~5\nG~c~P2~3"},
        {"inter": "a~A~P1~5\nc~GFP~P2~3"},
        {"inter": "A.raw~A~P1~5\nC.raw~G~P2~3"},
        {"inter": "a~~A P1~5\nc  G~P2 ~3", "bait": "a~A T\nc~~G~C"},
        {"bait": "run~bait~is_test\na~A~yes\nc~G~no"},
    ],
)
def test_files_that_disagree_harmlessly(triple, values, files):
    study = triple(**files)
    assert values(study) == {("a", "P1"): 5, ("c", "P2"): 3}
    assert list(study.runs.is_control) == [False, True]


def test_a_prey_needs_no_line_in_the_prey_file(triple, values):
    study = triple(inter="a~A~P7~4\na~A~P1~5\nc~G~P2~3")
    assert values(study) == {("a", "P7"): 4, ("a", "P1"): 5, ("c", "P2"): 3}
    assert list(study.proteins.genes) == ["G1", "G2", "P7"]
    assert "lacks 1 prey" in " ".join(study.notes)


def test_counts_are_told_from_intensities():
    counts = bp.simulate()
    with pytest.raises(bp.BaitpreyError, match="SAINTexpress-spc"):
        refuse_counts(counts.cells.value)
    refuse_counts((counts.cells.value * 1e4).round())


def test_runs_named_by_numbers_are_not_row_numbers(triple):
    study = triple("1~A~P1~5~9\n2~G~P2~3~9", bait="1~A~T~note\n2~G~C~note")
    assert list(study.runs.names) == ["1", "2"]


def test_an_empty_run_is_kept_and_reported(triple):
    study = triple(bait="a~A~T\nb~A~T\nc~G~C")
    assert len(study.runs) == 3
    assert "1 run without any interaction: b." in study.notes


def test_folders(save, tmp_path):
    with pytest.raises(bp.BaitpreyError, match=r"no inter\.dat"):
        bp.read(tmp_path)
    texts = {"interactions": "a~A~CON__P1~5", "preys": "CON__P1~10~G1", "baits": "a~A~T"}
    paths = [save(text, f"x-saint-{name}.txt") for name, text in texts.items()]
    study = bp.read(tmp_path)
    assert list(study.proteins.ids) == ["CON__P1"]
    assert study.sources == tuple(map(str, paths))


@given(st.one_of(studies("counts"), studies("intensities")))
def test_write_saint_reads_back(tmp_path, study):
    study.write_saint(tmp_path / "out")
    back = bp.read(tmp_path / "out", quantity=study.quantity)
    np.testing.assert_array_equal(back.to_dense(), study.to_dense())
    np.testing.assert_array_equal(back.proteins.lengths, study.proteins.lengths)
    assert list(back.runs.baits) == list(study.runs.baits)
    assert list(back.runs.is_control) == list(study.runs.is_control)
