"""Where SAINTexpress's numbers mislead, it says so, or makes them up from no stand-in."""

import warnings
from dataclasses import replace

import baitprey as bp
import numpy as np
import pytest
from support import run, study_of


def thinned(share, runs):
    """One bait over a rich background. `runs` picks those that keep only a share of it."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(2, 1.2, 600), (6, 600))
    counts[:3, :20] += rng.poisson(150, (3, 20))
    counts[runs] = rng.binomial(counts[runs], share)
    return study_of(counts, ["B"] * 3 + ["CTRL"] * 3)


def hits(study, **options):
    called = bp.saintexpress(study, **options).query("BFDR <= 0.05").Prey.str[1:].astype(int)
    return int((called < 20).sum()), int((called >= 20).sum())


@pytest.mark.parametrize("classic", [False, True])
def test_shallow_controls_are_noticed_and_normalize_mends_them(classic):
    study = thinned(1 / 3, slice(3, 6))
    with pytest.warns(bp.BaitpreyWarning, match=r"B \((3|2.9|3.1) times\).*BFDR is too low"):
        assert hits(study, classic=classic)[1] > 100
    with warnings.catch_warnings(action="error"):
        true, false = hits(study, classic=classic, normalize=True)
        assert true >= 17
        # A BFDR of 5% leaves room for one false row beside 20 sure ones. Classic mode does not
        # count a row and its ties against themselves, so the next tie gets in too, as in 3.6.
        assert false <= (3 if classic else 2)
        assert hits(thinned(1, []), classic=classic)[1] <= 2


def test_deep_controls_are_noticed():
    with pytest.warns(bp.BaitpreyWarning, match="misses partners"):
        bp.saintexpress(thinned(1 / 3, slice(0, 3)))


def test_the_drop_in_warns_too(tmp_path):
    thinned(1 / 3, slice(3, 6)).write_saint(tmp_path)
    done = run("SAINTexpress-spc", cwd=tmp_path)
    assert done.returncode == 0
    assert "BFDR is too low" in done.stderr


def test_a_nearly_empty_run_is_named_with_a_remedy_that_works():
    study = thinned(0.002, [1])
    with pytest.warns(bp.BaitpreyWarning, match="run1 saw far fewer.*partner of B.*best 2"):
        assert hits(study)[0] == 0
    with warnings.catch_warnings(action="error"):
        assert hits(study, best_replicates=2)[0] >= 17
        assert hits(study.drop(runs="run1"))[0] >= 17


def test_a_stand_in_makes_no_fold_change():
    values = np.random.default_rng(0).lognormal(12, 0.3, (8, 12))
    values[4, 2:8] = 0
    values[:, 0] = [0, 0, 0, 0.457, 0.60, 0.76, 0, 0]
    values[:, 1] = [3, 3, 3, 3, 0, 0, 0, 0]
    table = bp.saintexpress(study_of(values, ["B"] * 4 + ["CTRL"] * 4, "intensities"))
    rows = table.set_index("Prey")
    assert rows.AvgIntensity["P0"] == pytest.approx(0.457 / 4)
    assert rows.FoldChange["P0"] == pytest.approx(0.457 / 4 / (0.60 * 0.76) ** 0.5)
    assert rows.FoldChange["P1"] == pytest.approx(1)


def test_only_the_controls_in_use_are_listed():
    study = study_of([[9], [1], [4], [0], [2]], ["B", *["CTRL"] * 4])
    assert bp.saintexpress(study).ctrlCounts[0] == "1|4|0|2"
    assert bp.saintexpress(study, top_controls=2).ctrlCounts[0] == "4|2"
    assert bp.saintexpress(study, top_controls=2, classic=True).ctrlCounts[0] == "1|4|0|2"


def test_controls_without_any_value_are_refused():
    with pytest.raises(bp.BaitpreyError, match="no protein was seen in run1, run2"):
        bp.saintexpress(study_of([[5], [0], [0]], ["B", "CTRL", "CTRL"]))


def test_a_group_that_cannot_be_scored_is_named_and_the_other_is_scored():
    values = np.random.default_rng(0).lognormal(12, 1, (6, 5))
    study = study_of(values, ["A", "A", "CTRL", "CTRL", "B", "CTRL"], "intensities")
    study = study.with_runs(replace(study.runs, groups=np.array([*"xxxxyy"], object)))
    with pytest.warns(bp.BaitpreyWarning, match="Left out B of group y"):
        assert set(bp.saintexpress(study).Bait) == {"A"}
