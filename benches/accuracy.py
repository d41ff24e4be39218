"""Measures co-enrichment, the FDR of pairs, complexes, and SAINT without controls."""

import sys
from dataclasses import replace
from pathlib import Path

import baitprey as bp
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from truth import geometric_mean, load, study_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import with_batch, with_travelling_background

COUNTS = ("tip49", "dub", "bioplex27", "hippo")
INTENSITIES = ("opencell_pilot", "tcr", "mafg", "diubi", "yeast_mito")
TOP, KEPT, SMALL = 2500, 5000, 20
RATES = (0.01, 0.05, 0.2)
SEEDS = range(10)


def from_truth(folder, arrange=lambda design: design):
    matrix, genes, design, quantity = load(folder)
    return study_of(matrix, genes, arrange(design), quantity)


def real_studies(data):
    corum, cyc = (bp.read_groups(data / f"gold/{n}.tsv") for n in ("corum_core_human", "cyc2008"))
    cases = {name: (bp.read(data / "studies" / name), corum) for name in COUNTS}
    for name in INTENSITIES:
        cases[name] = from_truth(data / "truth/studies" / name), cyc if "yeast" in name else corum
    return cases | {"Gavin": (bp.read(data / "gavin/gavin_raw.txt"), cyc)}


def known(pairs, gold, top, size=None):
    return round(bp.evaluate(pairs, gold, top=top, max_size=size).Known[0])


def pe(study):
    if study.quantity == "counts" and study.cells.value.max() > 1:
        return bp.pe(study, top=KEPT)
    ones = replace(study.cells, value=np.ones(len(study.cells)))
    return bp.pe(study.with_cells(ones, "counts"), p=1, top=KEPT)


def rankings(cases):
    def counts(score):
        tables = ((score(study), gold) for study, gold in cases.values())
        return np.array([[known(*table, TOP, size) for size in (None, SMALL)] for table in tables])

    theirs, ours = counts(pe), counts(lambda study: bp.coenrichment(study, top=KEPT))
    rows = [
        {"Study": name, "PE": "{:,} / {:,}".format(*a), "Co-enrichment": "{:,} / {:,}".format(*b)}
        for name, a, b in zip(cases, theirs, ours, strict=True)
    ]
    gain = "{:.2f} / {:.2f}".format(*geometric_mean(ours[: len(COUNTS)] / theirs[: len(COUNTS)]))
    return [*rows, {"Study": "Times PE, on the first four", "PE": "", "Co-enrichment": gain}]


def simulated_rates():
    cases = {
        "Counts": bp.simulate,
        "Intensities": lambda seed: bp.simulate(seed, quantity="intensities"),
        "No controls": lambda seed: bp.simulate(seed, controls=0),
        "No replicates": lambda seed: bp.simulate(seed, replicates=1),
        "A batch of background": lambda seed: with_batch(bp.simulate(seed), seed),
        "Travelling background, no replicates": lambda seed: with_travelling_background(
            bp.simulate(seed, replicates=1), seed
        ),
        "Background that travels together": lambda s: with_travelling_background(bp.simulate(s), s),
    }
    rows = []
    for label, simulate in cases.items():
        pairs = pd.concat(bp.coenrichment(simulate(s), fdr=True).query("FDR < 1") for s in SEEDS)
        a, b = pairs.GeneA.astype(str), pairs.GeneB.astype(str)
        is_false = ~(a.str.startswith("CX") & (a.str[:-1] == b.str[:-1]))
        rows.append({"Simulated study": label})
        for rate in RATES:
            false = is_false[pairs.FDR.to_numpy() <= rate]
            rows[-1][f"Stated {rate:.0%}"] = f"{false.mean():.1%} of {len(false) / len(SEEDS):.0f}"
    return rows


def real_calls(data, cases):
    def as_baits(design):
        return design.groupby("line").head(3).rename(columns={"line": "bait"}).assign(type="T")

    nulls = {f"GFP lines, {f.name}": f for f in sorted((data / "truth/nulls").iterdir())}
    cases = {name: cases[name] for name in (*COUNTS, "Gavin")}
    cases |= {name: (from_truth(folder, as_baits), None) for name, folder in nulls.items()}
    rows = []
    for name, (study, gold) in cases.items():
        pairs = bp.coenrichment.table(study, fdr=True)
        called = pairs.take(np.flatnonzero(pairs.numbers("FDR") <= 0.05))
        rows.append(
            {
                "Study": name,
                "Pairs at 5%": f"{len(called):,}",
                "Known among them": f"{known(called, gold, len(called)):,}" if gold else "",
                "Complexes": bp.complexes(study, trials=0).Complex.nunique(),
            }
        )
    return rows


def complexes(data, study):
    screen = {*study.proteins.ids, *study.runs.baits}

    def sets(table):
        table = pd.read_csv(table, sep="\t") if isinstance(table, Path) else table
        groups = table.rename(columns=str.lower).groupby("complex").gene
        return [found for _, genes in groups if len(found := set(genes.str.upper()) & screen) >= 3]

    def judge(found, gold):
        overlap = np.array([[len(a & b) ** 2 / len(a) / len(b) for b in gold] for a in found])
        ratio = overlap[linear_sum_assignment(-overlap)].sum() / len(gold)
        return f"{ratio:.3f}, {(overlap.max(axis=1) >= 0.25).mean():.0%}"

    golds = {name: sets(data / f"gold/{name.lower()}.tsv") for name in ("CYC2008", "MIPS")}
    candidates = {
        "Gavin's own cores": data / "gavin/gavin_core_complexes.tsv",
        "`bp.complexes(study)`": bp.complexes(study, trials=0),
        "with `isolation=0`": bp.complexes(study, trials=0, isolation=0),
        "from binary PE": bp.complexes(bp.pe(study, p=1), trials=0),
        "from binary SAI": bp.complexes(bp.sai(study, p=1), trials=0),
    }
    rows = []
    for label, table in candidates.items():
        found = sets(table)
        judged = {name: judge(found, gold) for name, gold in golds.items()}
        rows.append({"Complexes": label, "Number": len(found), **judged})
    return rows


def saint_without_controls():
    def true_of_best(table, score):
        best = table[~table.IsBait].nlargest(120, score)
        return (best.PreyGene.str[:-1] == best.Bait.str[:-1]).sum()

    sweeps = {"burn_in": 500, "iterations": 1000}
    scores = {
        "SAINT": lambda s: true_of_best(bp.saint(s, **sweeps), "AvgP"),
        "with the original's `rare_frequency=0.01`": lambda s: true_of_best(
            bp.saint(s, rare_frequency=0.01, **sweeps), "AvgP"
        ),
        "CompPASS": lambda s: true_of_best(bp.comppass(s), "NWD"),
        "Partners": lambda s: true_of_best(bp.partners(s), "Score"),
    }
    studies = [bp.simulate(seed, controls=0) for seed in range(5)]
    return [
        {"Score": name, "True among the best 120": ", ".join(str(score(s)) for s in studies)}
        for name, score in scores.items()
    ]


def tables(data):
    cases = real_studies(data)
    yield "pair-rankings", rankings(cases)
    yield "pair-fdr", simulated_rates()
    yield "pair-calls", real_calls(data, cases)
    yield "complexes", complexes(data, cases["Gavin"][0])
    yield "saint-without-controls", saint_without_controls(), "methods/saint.md"
