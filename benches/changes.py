"""Measures `contrast` on spike-ins, GFP runs and known biology, and beside limma: changes.py DATA

DATA is the folder of the public data, with truth/. The tables go into docs/methods/evidence.md.
The last needs R with limma.
"""

import shutil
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
from yardstick import load, study_of

SPLITS = 10
BIOLOGY = (
    ("mafg", "MAFG-mT", "CDDOme", "DMSO", "NFE2L2"),
    ("mafg", "mT-MAFG", "CDDOme", "DMSO", "NFE2L2"),
    ("cbl_spc", "Cbl", "120s", "0s", "PIK3R1 PIK3R2 PIK3CA PIK3CB PIK3CD CRKL"),
    ("tcr", "Lcp2", "30s", "0s", "LAT PLCG1 VAV1"),
    ("diubi", "UBC", "K63", "K48", "UIMC1"),
    ("diubi", "UBC", "linear", "K48", "IKBKG"),
)


def spike_ins(truth):
    limma = pd.read_csv(truth / "limma.tsv", sep="\t", index_col=0)
    for folder in sorted((truth / "spikeins").iterdir()):
        signs = pd.read_csv(folder / "truth.tsv", sep="\t", index_col="protein").sign
        table = bp.contrast(study_of(*load(folder)), "A", "B")
        is_true = signs[table.Prey].to_numpy() * table.Log2FoldChange.to_numpy() > 0
        called, so_far = is_true[table.FDR <= 0.05], is_true.cumsum()
        best = so_far[so_far >= 0.95 * np.arange(1, len(so_far) + 1)].max(initial=0)
        results = {"baitprey": (called.sum(), 1 - called.mean(), best)}
        for name in "limma", "limma imputed":
            results[name] = [limma[f"{name} {x}"][folder.name] for x in ("true", "false", "best")]
        for name, (true, false, best) in results.items():
            yield {
                "Spike-in": folder.name,
                "Changed": f"{np.count_nonzero(signs):,}",
                "Method": name,
                "True calls": f"{true:,.0f}",
                "False share": f"{false:.1%}",
                "Best list": f"{best:,.0f}",
            }


def gfp_splits(truth):
    random = np.random.default_rng(0)
    for folder in sorted((truth / "nulls").iterdir()):
        matrix, genes, lines, quantity = load(folder)
        calls = []
        for _, line in lines.groupby("line"):
            for _ in range(SPLITS):
                runs = random.permutation(line.run.to_numpy())[:6]
                sheet = {"run": runs, "bait": "line", "type": "T", "condition": list("AAABBB")}
                study = study_of(matrix, genes, pd.DataFrame(sheet), quantity)
                calls.append(bp.contrast(study).IsChanged.sum())
        yield {
            "GFP runs": folder.name,
            "Splits": len(calls),
            "With any call": np.count_nonzero(calls),
            "Calls in all": sum(calls),
        }


def biology(truth):
    for name, bait, a, b, genes in BIOLOGY:
        table = bp.contrast(study_of(*load(truth / "studies" / name)), a, b)
        changed = table[table.IsChanged & (table.Bait == bait)]
        gained = set(changed.PreyGene[changed.Log2FoldChange > 0])
        yield {
            "Study": name,
            "Contrast": f"{bait}, {a} vs {b}",
            "Found": ", ".join(gene for gene in genes.split() if gene in gained),
            "Missed": ", ".join(gene for gene in genes.split() if gene not in gained),
            "All changed": len(changed),
        }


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
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1]) / "truth"
    for measure in spike_ins, gfp_splits, biology, *[beside_limma] * bool(shutil.which("Rscript")):
        publish(measure.__name__.replace("_", "-"), list(measure(folder)))
