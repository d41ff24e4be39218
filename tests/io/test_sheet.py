"""The one table reader: numbers, quotes, encodings, limits and damage."""

import gzip
import io
import zipfile

import baitprey as bp
import numpy as np
import openpyxl
import pytest
from baitprey.io.columns import words
from baitprey.io.text import Delimited, files
from hypothesis import given, settings
from hypothesis import strategies as st

LONG = "run~bait~prey~count\n"


def numbers(*cells):
    sheet = Delimited("".join(f"P\t{cell}\n" for cell in cells).encode(), "table")
    return sheet.read([], [1]).numbers[:, 0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "12", "3"], [1234, 12, 3]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1,234", "1,234,567.5"], [1234, 1234567.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234", "7,5"], [1234, 7.5]),
        (["1.234", "12.000"], [1.234, 12]),
        (["1.234", "5000"], [1.234, 5000]),
        (["1 234,5", "1'234.5", "1,5E+03", "0,125"], [1234.5, 1234.5, 1500, 0.125]),
        (["NA", "", "Filtered", "#N/A", "-", "NaN", "1"], [np.nan] * 6 + [1]),
    ],
)
def test_numbers(cells, expected):
    np.testing.assert_equal(numbers(*cells), expected)


@pytest.mark.parametrize(
    "cells", [["1.234", "12", "3"], ["123,456", "12,345"], ["1,234", "1.5", "2,5"]]
)
def test_ambiguous_numbers_are_refused(cells):
    with pytest.raises(bp.BaitpreyError, match=r"line 1: .* thousands separator"):
        numbers(*cells)


@given(st.lists(st.text("ab\x01é", min_size=1, max_size=20), min_size=1, max_size=40))
def test_names_of_any_length_stay_apart(names):
    text = "".join(f"{name}\t1\n" for name in names)
    assert list(Delimited(text.encode(), "table").read([0]).texts[0].texts()) == names


@pytest.mark.parametrize(
    ("separator", "cell", "expected"),
    [(",", "'+dox", "+dox"), (";", "'+dox", "+dox"), (",", "'a", "'a"), ("\t", "'+dox", "'+dox")],
)
def test_only_the_apostrophe_of_our_csv_comes_off(separator, cell, expected):
    assert Delimited(f"a{separator}b\n".encode(), "table").unguarded(cell) == expected


def test_a_lone_quote_swallows_no_rows(save):
    rows = ['a~A~P1~1~"5 prime', "a~A~P2~2~x", 'a~A~P3~3~3 prime"']
    text = "run~bait~prey~count~description\n" + "\n".join(rows)
    assert bp.read(save(text)).cells.value.tolist() == [1, 2, 3]
    with pytest.raises(bp.BaitpreyError, match="line 2: a quote opens"):
        bp.read(save(text.replace("~", ",")))


def test_a_quoted_cell_can_span_lines(save):
    text = 'run,bait,prey,count,note\na,A,P1,1,"one,\ntwo"\na,A,P2,x,\n'
    with pytest.raises(bp.BaitpreyError, match='line 4: "x" in column count'):
        bp.read(save(text))


def test_lines_are_counted_across_threads(save):
    rows = "".join(f"run{n % 7}~A~P{n}~{n % 9}\r\n\r\n" for n in range(40_000))
    with pytest.raises(bp.BaitpreyError, match="line 80002: P in run run1"):
        bp.read(save(LONG + rows + "run1~A~P~-1"))


def test_accents_and_spaces_are_spelled_one_way(save):
    study = bp.read(save(LONG + "é 1~A~P1~1\ne\u0301\u00a01~A~P2~1"))
    assert list(study.runs.names) == ["é 1"]


def test_short_rows(save):
    rows = "protein~a~b\n" + "".join(f"P{n}~1~2\n" for n in range(9))
    design = save("a~A~T\nb~B~C", "design")
    with pytest.raises(bp.BaitpreyError, match=r"line 11: .* cut short"):
        bp.read(save(rows + "P9~1"), design)
    with pytest.raises(bp.BaitpreyError, match=r"line 11: .*2 such rows"):
        bp.read(save(rows + "P9~1\nP10~1\nP11~1~2"), design)
    trimmed = rows + "P9~1\nP10~1\nP11~~2"
    assert bp.read(save(trimmed), design).to_dense().sum(axis=1).tolist() == [11, 20]
    with pytest.raises(bp.BaitpreyError, match=r"line 11: .* cut short"):
        bp.read(save(trimmed + "\nP12~1~"), design)


def test_a_header_among_the_rows_is_refused(save):
    with pytest.raises(bp.BaitpreyError):
        bp.read(save("a~A~P1~1\n" + LONG + "z~A~P2~2"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"run,bait,prey\na,\xb5,P", "line 2: .* UTF-8"),
        ("run,bait,prey".encode("utf-16-le"), "UTF-8"),
        (gzip.compress(b"a,b,c\n" * 99)[:-9], "cut short"),
        (b"PK\x03\x04 nothing", "damaged"),
        (b"PAR1 nothing", "damaged"),
        (b"\n \n\t\n", "empty"),
        (gzip.compress(bytes(10**7)) * 500, "too large"),
        (b"a\t" * 5 * 10**6, "longer than the limit"),
        (b"protein" + b"".join(b"\tr%d" % n for n in range(9000)) + b"\nP\t1" * 9000, "cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files(save, content, message):
    with pytest.raises(bp.BaitpreyError, match=message):
        bp.read(save(content))


def test_the_size_limit(save, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 10)
    with pytest.raises(bp.BaitpreyError, match="too large"):
        bp.read(save(LONG))


def test_a_missing_file(tmp_path):
    with pytest.raises(bp.BaitpreyError, match=r"Cannot read .*absent"):
        bp.read(tmp_path / "absent")


def test_a_zip_of_one_table(save):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", "run,bait,prey,count\na,A,P1,4")
    assert bp.read(save(packed.getvalue())).cells.value.tolist() == [4]


def test_excel(tmp_path, values):
    book, path = openpyxl.Workbook(), tmp_path / "study.xlsx"
    book.active.append(["Notes on this study"])
    for name, value in (("First", 1.234), ("Second", 7), ("Broken", "#DIV/0!")):
        sheet = book.create_sheet(name)
        for row in (["Title"], [], ["run", "bait", "prey", "count"], [1, "A", 7157, value]):
            sheet.append(row)
    book.save(path)
    assert values(bp.read(path, quantity="counts")) == {("1", "7157"): 1.234}
    assert values(bp.read(path, sheet="second")) == {("1", "7157"): 7}
    for name, message in (("Broken", 'row 4: "#DIV/0!"'), ("Third", "only Sheet, First")):
        with pytest.raises(bp.BaitpreyError, match=message):
            bp.read(path, sheet=name)
    sheet["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(bp.BaitpreyError, match="XFD1048576"):
        bp.read(path)


WORDS = [*words("run bait type prey gene count control complex PROTID a_SPC T C a 1 1,234 -1")]
WORDS += ["1e999", "²", "NA", "", '"', "#", "Total", "[x]"]


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=5), max_size=5), st.sampled_from("~, "))
def test_any_table_is_read_or_refused(save, rows, separator):
    path = save("\n".join(map(separator.join, rows)))
    table = save("protein~a~T\nP~1~2", "wide")
    for read in (
        bp.read,
        bp.read_groups,
        bp.draft_design,
        bp.io.read_results,
        lambda path: bp.read(table, path),
        lambda path: bp.read_saint(path, path, path),
    ):
        try:
            result = read(path)
        except bp.BaitpreyError as error:
            result = str(error)
        assert result is not None
