"""Counts, intensities and iBAQ of the same runs in one study."""

import baitprey as bp
import numpy as np
import pandas as pd
import pytest

RUNS = ["k2", "k1", "g1"]
DESIGN = pd.DataFrame({"run": RUNS, "bait": ["KINA", "KINA", "GFP"], "type": list("TTC")})
IDS = ["KINA", "CON__P1", "FAINT", "BG"]
COUNTS = np.array([[9, 4, 0, 2], [8, 4, 0, 0], [0, 5, 0, 3]])
INTENSITIES = np.array([[9e6, 4e6, 1e5, 2e6], [8e6, 4e6, 3e5, 0], [0, 5e6, 0, 3e6]])
REAL = [0, 2, 3]
HEADERS = {
    "MaxQuant": ("Majority protein IDs", "MS/MS count {}", "Intensity {}"),
    "FragPipe": ("Protein ID", "{} Spectral Count", "{} Intensity"),
    "MaxLFQ": ("Protein ID", "{} Spectral Count", "{} MaxLFQ Intensity"),
}


def wide(program="MaxQuant", intensities=INTENSITIES, **more):
    prey, *headers = HEADERS[program]
    table = {prey: IDS}
    for header, values in {
        **dict(zip(headers, (COUNTS, intensities), strict=True)),
        **more,
    }.items():
        table |= {header.format(run): row for run, row in zip(RUNS, values, strict=False)}
    return pd.DataFrame(table)


def long():
    cells = {"count": COUNTS.ravel(), "intensity": INTENSITIES.ravel()}
    return pd.DataFrame({"run": np.repeat(RUNS, 4), "prey": IDS * 3, **cells})


def frame(study, cells):
    return study.with_cells(cells, "intensities").to_frame()


@pytest.mark.parametrize("table", [*map(wide, HEADERS), long()])
def test_counts_bring_their_intensities(table):
    study = bp.read(table, DESIGN)
    assert study.quantity == "counts"
    assert study.to_dense().tolist() == COUNTS[:, REAL].tolist()
    assert frame(study, study.intensities).to_numpy().tolist() == INTENSITIES[:, REAL].tolist()
    assert study.intensities.value.min() > 0
    assert bp.read(table, DESIGN, quantity="counts").intensities is None


@pytest.mark.parametrize(
    "change",
    [
        lambda study: study.drop(runs="k2", proteins="KINA"),
        lambda study: study.select(proteins=["FAINT", "BG"]),
        lambda study: study.part(np.array([2, 1])),
        lambda study: study.in_name_order,
        lambda study: study.with_runs(study.runs),
    ],
)
def test_they_follow_the_runs_and_proteins(change):
    table = wide(**{"iBAQ {}": INTENSITIES / 10})
    study, alone = (change(bp.read(table, DESIGN, quantity=q)) for q in (None, "intensities"))
    pd.testing.assert_frame_equal(frame(study, study.intensities), alone.to_frame())
    pd.testing.assert_frame_equal(frame(study, study.ibaq), alone.to_frame() / 10)
    assert study.with_cells(study.cells).intensities is None


def test_repeat_injections_sum_counts_and_average_intensities():
    study = bp.read(wide(), DESIGN.assign(sample=["k", "k", "g"]))
    assert study.to_dense()[0].tolist() == [17, 0, 2]
    assert frame(study, study.intensities).loc["k"].tolist() == [8.5e6, 2e5, 2e6]


@pytest.mark.parametrize(
    "broken",
    [
        INTENSITIES * 0,
        -INTENSITIES,
        INTENSITIES[:2],
        np.where(INTENSITIES == 1e5, "#DIV/0!", INTENSITIES.astype(str)),
    ],
)
def test_broken_intensities_leave_the_counts(broken):
    study = bp.read(wide(intensities=broken), DESIGN)
    assert study.intensities is None
    assert study.to_dense().tolist() == COUNTS[:, REAL].tolist()
    assert any("Left out the intensities" in note for note in study.notes)


@pytest.mark.parametrize(("header", "first"), [("LFQ intensity ", 1.8e7), ("MS/MS count ", 9)])
def test_a_sheet_that_names_one_quantity_chooses_it(header, first):
    table = wide(**{"LFQ intensity {}": 2 * INTENSITIES})
    study = bp.read(table, DESIGN.assign(run=header + DESIGN.run))
    assert (study.to_dense()[0, 0], study.intensities) == (first, None)


def test_outside_controls_need_intensities_too():
    study = bp.read(wide(), DESIGN, controls=wide())
    assert frame(study, study.intensities).to_numpy()[3:].tolist() == INTENSITIES[:, REAL].tolist()
    study = bp.read(wide(), DESIGN, controls=wide().iloc[:, :4])
    assert study.intensities is None
    assert any("has only counts" in note for note in study.notes)


def test_anndata_keeps_them_as_layers():
    study = bp.read(wide(**{"iBAQ {}": INTENSITIES / 10}), DESIGN)
    back = bp.Study.from_anndata(study.to_anndata())
    pd.testing.assert_frame_equal(frame(back, back.intensities), frame(study, study.intensities))
    pd.testing.assert_frame_equal(frame(back, back.ibaq), frame(study, study.ibaq))
