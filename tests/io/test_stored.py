"""Files as earlier releases wrote them, each named after its release, still open whole."""

from pathlib import Path

import baitprey as bp
import pandas as pd
import pytest

STORED = Path(__file__).parent / "stored"


def cells(path):
    options = {"dtype": str, "keep_default_na": False}
    if path.suffix == ".xlsx":
        return pd.read_excel(path, **options)
    sheet = pd.read_csv(path, sep="," if path.suffix == ".csv" else "\t", **options)
    return sheet.replace(r"^'\+", "+", regex=True)


@pytest.mark.parametrize("path", sorted(STORED.glob("designs/*")), ids=lambda path: path.name)
def test_design_sheets(path):
    design, stored = bp.read(STORED / "table.tsv", path).design, cells(path)
    filled = stored.loc[:, (stored != "").any()]
    assert design.to_dict("list") == filled.to_dict("list")


@pytest.mark.parametrize(
    ("name", "deciding"), [("score", "IsHit"), ("contrast", "IsChanged"), ("pairs", None)]
)
def test_results(name, deciding):
    path = STORED / "results" / f"0.2.0-{name}.tsv"
    table, stored = bp.read_results(path), pd.read_csv(path, sep="\t", keep_default_na=False)
    ours = table.to_frame().astype(stored.dtypes)
    pd.testing.assert_frame_equal(ours, stored)
    assert getattr(table.schema.deciding, "name", None) == deciding
    assert {field.name for field in table.schema} == set(stored)
