"""The check of the evidence page allows for another processor, and for nothing more."""

import runpy

import pytest
from support import ROOT

agree = runpy.run_path(ROOT / "benches/pages.py")["agree"]
ROW = "| tip49 | 2,157 / 8 | 4.7% | 1.83× | LAT |"


@pytest.mark.parametrize(("old", "new"), [("2,157", "2,180"), ("/ 8", "/ 9"), ("4.7", "4.6")])
def test_a_last_digit_may_differ(old, new):
    assert agree(ROW, ROW.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2,157", "2,257"),
        ("/ 8", "/ 10"),
        ("4.7", "47"),
        ("1.83", "1.9"),
        ("LAT", ""),
        ("49", "48"),
    ],
)
def test_another_figure_or_word_may_not(old, new):
    assert not agree(ROW, ROW.replace(old, new))


def test_nor_may_the_number_of_rows():
    assert not agree(ROW, f"{ROW}\n{ROW}")
