"""Times `contrast` beside limma, on the spike-ins: beside_limma.py DATA

It needs R with limma. The table goes into docs/methods/evidence.md.
"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import baitprey as bp
import numpy as np
import pandas as pd
from pages import publish
from timing import duration, seconds
from truth import load, study_of


def beside_limma(truth):
    for folder in sorted((truth / "spikeins").iterdir()):
        with tempfile.TemporaryDirectory() as scratch:
            files = folder / "matrix.tsv.gz", folder / "design.tsv", Path(scratch) / "limma.tsv"
            words = ["Rscript", Path(__file__).with_name("limma.R"), *files]
            theirs = float(subprocess.check_output(words))
            limma = pd.read_csv(files[2], sep="\t", index_col="Prey").drop(columns="Contrast")
        data = load(folder)
        classic = bp.contrast(study_of(*data), classic=True).set_index("Prey")
        error = np.abs(classic.loc[limma.index, limma.columns] / limma - 1).max(axis=None)
        # A new study for each call, so that nothing is remembered.
        studies = [study_of(*data) for _ in range(20)]
        ours = seconds(lambda left=studies: bp.contrast(left.pop()), len(studies))
        yield {
            "Spike-in": folder.name,
            "limma": duration(theirs),
            "`bp.contrast`": duration(ours),
            "Ratio": f"{theirs / ours:.0f}×",
            "`classic` differs by": f"{error:.0e}",
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore", bp.BaitpreyWarning)
    publish("beside-limma", list(beside_limma(Path(sys.argv[1]) / "truth")))
