import baitprey as bp
import numpy as np
import pytest


@pytest.mark.parametrize("quantity", ["counts", "intensities"])
def test_the_planted_changes_are_in_the_values(quantity):
    study = bp.simulate(conditions=["DMSO", "drug"], replicates=20, baits=4, quantity=quantity)
    values, runs = study.to_dense(), study.runs
    changes = bp.planted_changes(study)
    assert len(changes) == 8
    for bait, prey, planted in zip(changes.Bait, changes.Prey, changes.Log2FoldChange, strict=True):
        of_prey = values[:, study.proteins.ids == prey]
        drug, dmso = (
            of_prey[(runs.baits == bait) & (runs.conditions == c)] for c in ("drug", "DMSO")
        )
        assert np.log2(drug.mean() / dmso.mean()) == pytest.approx(planted, abs=1)


def test_controls_are_dealt_among_the_conditions():
    runs = bp.simulate(conditions=["a", "b"], controls=4).runs
    assert runs.names[runs.is_control].tolist() == ["CTRL_a_1", "CTRL_b_1", "CTRL_a_2", "CTRL_b_2"]


def test_without_conditions_nothing_changes():
    assert not bp.simulate().runs.has_conditions
    assert bp.planted_changes(bp.simulate()).empty


def test_a_condition_named_twice_is_refused():
    with pytest.raises(bp.BaitpreyError, match="different names"):
        bp.simulate(conditions=["a", "a"])
