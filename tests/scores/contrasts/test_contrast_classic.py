from pathlib import Path

import baitprey as bp
import numpy as np
import pandas as pd
import pytest
from support import aligned

FOLDER = Path(__file__).parent / "limma"


@pytest.mark.parametrize("contrast", [bp.contrast, bp.reference.contrast], ids=["core", "twin"])
@pytest.mark.parametrize("case", ["plain", "batches", "paired", "three", "one-variance"])
def test_classic_gives_limmas_numbers(case, contrast):
    matrix = pd.read_csv(FOLDER / "matrix.tsv", sep="\t", index_col=0).fillna(0)
    design = pd.read_csv(FOLDER / f"{case}.design.tsv", sep="\t")
    study = bp.Study.from_matrix(matrix[design.run].T, design, quantity="intensities")
    ours = contrast(study, classic=True)
    theirs = pd.read_csv(FOLDER / f"{case}.tsv", sep="\t")
    ours, theirs = aligned(ours.dropna(subset="PValue"), theirs, ["Contrast", "Prey"])
    np.testing.assert_allclose(ours[theirs.columns], theirs, rtol=1e-6)


def test_classic_refuses_counts():
    with pytest.raises(bp.BaitpreyError, match="Without classic, contrast takes counts"):
        bp.contrast(bp.simulate(baits=1, conditions=["a", "b"]), classic=True)
