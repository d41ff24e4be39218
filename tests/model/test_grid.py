import baitprey as bp
import numpy as np
import pytest
from baitprey.model.grid import with_implied_conditions


def study_with(baits, controls=("GFP",)):
    names, is_control = [*baits, *controls], [False] * len(baits) + [True] * len(controls)
    values = np.ones((len(names), 2))
    return bp.Study.from_matrix(values, proteins=["A", "B"], baits=names, is_control=is_control)


def test_a_full_grid_is_split_and_noted():
    study = study_with(["N-A_0h", "N-A_2h", "B_0h", "B_2h"], ["GFP_2h", "beads_only"])
    split = with_implied_conditions(study)
    assert split.runs.baits.tolist() == ["N-A", "N-A", "B", "B", "GFP", "beads_only"]
    assert split.runs.conditions.tolist() == ["0h", "2h", "0h", "2h", "2h", ""]
    assert split.bait_proteins.tolist() == study.bait_proteins.tolist()
    assert any("(0h, 2h)" in note for note in split.notes)


@pytest.mark.parametrize(
    "baits",
    [
        ["A_1", "A_2"],
        ["GFP_A", "GFP_B"],
        ["A_x", "A_y", "B_x"],
        ["A_x", "B_x"],
        ["Q_x", "Q_y"],
        ["A", "B"],
    ],
    ids=["numbers", "a tag", "a gap", "one word", "no protein", "no words"],
)
def test_other_names_stay_as_they_are(baits):
    study = study_with(baits)
    assert with_implied_conditions(study) is study
