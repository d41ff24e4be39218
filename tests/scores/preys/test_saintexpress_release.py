"""The drop-in commands against the tables of SAINTexpress 3.6 on five real studies."""

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from baitprey.scores.spokes import bayesian_fdr
from support import aligned, public_data, run

STUDIES = ["tip49", "hippo", "bioid", "dub", "mafg_int"]
TRIPLE = ["inter.dat", "prey.dat", "bait.dat"]


def as_text(path):
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)


@pytest.mark.parametrize("with_prior", [False, True], ids=["plain", "prior"])
@pytest.mark.parametrize("name", STUDIES)
def test_gives_the_table_of_the_release(name, with_prior, tmp_path):
    folder = public_data(f"studies/{name}")
    counts = not name.endswith("_int")
    files = [folder / file for file in TRIPLE + ["prior.txt"] * with_prior]
    options = (folder / "options.txt").read_text().split()
    done = run(f"SAINTexpress-{'spc' if counts else 'int'}", *options, *files, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    ours = as_text(tmp_path / "list.txt")
    theirs = as_text(folder / "expected" / f"list{'-prior' * with_prior}.txt.gz")

    def gap(column):
        expected = theirs[column].astype(float)
        return abs(ours[column].astype(float) - expected)[np.isfinite(expected)]

    assert list(ours.columns) == list(theirs.columns)
    pd.testing.assert_frame_equal(ours.iloc[:, :8], theirs.iloc[:, :8])
    last_digit = 0.011 if counts else 0.0011
    for column in ("AvgP", "MaxP", "FoldChange"):
        assert gap(column).max() <= last_digit, column
    assert gap("BFDR")[theirs.BFDR.astype(float) <= 0.5].max() <= last_digit
    assert gap("BFDR").max() <= 0.04
    odds, topology = theirs.columns[13], ("TopoAvgP", "TopoMaxP", "SaintScore")
    if with_prior:
        # The release's optimiser stops early, so a few borderline states end differently.
        for column in topology:
            assert (gap(column) <= 0.011).mean() >= 0.997, column
        assert (gap(odds) <= 0.1).mean() >= 0.995
        assert (ours.boosted_by == theirs.boosted_by).mean() >= 0.99
    else:
        for column in (*topology, odds):
            assert gap(column).max() <= last_digit, column


@pytest.mark.parametrize("name", ["tip49", "mafg_int"])
def test_the_releases_bfdr_lies_between_the_rates_above_and_below_a_tie(name):
    """Its own rounding errors order the rows of a tie, so no closer bound holds for all studies."""
    folder = public_data(f"studies/{name}")
    ours = bp.saintexpress(bp.read(folder), classic=True).AvgP.to_numpy()
    theirs = as_text(folder / "expected" / "list.txt.gz").BFDR.astype(float)
    tied, last_digit = ours.round(9), 0.0011 if name.endswith("_int") else 0.011
    assert (theirs >= bayesian_fdr(tied, inclusive=False) - last_digit).all()
    assert (theirs <= bayesian_fdr(tied) + last_digit).all()


def test_the_two_modes_share_their_plain_probabilities():
    study = bp.read(public_data("studies/tip49"))
    tables = (bp.saintexpress(study, classic=classic) for classic in (False, True))
    default, classic = aligned(*tables, keys=("Bait", "Prey"))
    np.testing.assert_allclose(default[["AvgP", "MaxP"]], classic[["AvgP", "MaxP"]], atol=1e-9)
