"""Measures co-enrichment, the FDR of pairs, complexes and SAINT without controls: accuracy.py DATA

DATA is the folder of the public data, with studies/, truth/, gavin/ and gold/. The tables go into
docs/methods/evidence.md.
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path

import baitprey as bp
import numpy as np
import pandas as pd
from baitprey.scores.pairs.coenrichment import Model
from pages import publish
from scipy.optimize import linear_sum_assignment

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import with_travelling_background, with_values

COUNTS = ("tip49", "dub", "bioplex27", "hippo")
INTENSITIES = ("opencell_pilot", "tcr", "mafg", "diubi", "yeast_mito")
TOP, KEPT, SMALL = 2500, 5000, 20
WITHOUT = {
    "the controls' axis": {"damping": 0},
    "the weight for few runs": {"runs_for_half_weight": 0},
    "hubs": {"hub_weight": 0},
    "shared neighbours": {"shared_weight": 0},
    "abundance": {"abundance_weight": 0},
    "the bonus for hits": {"hit_bonus": 0},
    "holding back background": {"background_loss": 0},
}
GRID = [{"runs_for_half_weight": k, "abundance_weight": w} for k in (2, 3, 4) for w in (0, 0.015)]
RATES = (0.01, 0.05, 0.2)
SEEDS = range(10)


def from_truth(folder, arrange=lambda design: design):
    matrix = pd.read_csv(folder / "matrix.tsv.gz", sep="\t", index_col="protein")
    design = arrange(pd.read_csv(folder / "design.tsv", sep="\t", keep_default_na=False, dtype=str))
    matrix = matrix[matrix[design.run].fillna(0).any(axis=1)]
    return bp.Study.from_matrix(
        matrix[design.run].fillna(0),
        design,
        genes=matrix.gene.fillna("").str.upper(),
        quantity="counts" if folder.name.endswith("_spc") else "intensities",
        keep_contaminants=True,
    )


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
        cuts = (TOP, None), (TOP, SMALL), (100, None)
        return np.array([[known(pairs, gold, *cut) for cut in cuts] for pairs, gold in tables])

    def variant(changes):
        return counts(lambda study: Model(**changes).ranking(study, top=KEPT).table())

    def ratios(found, baseline):
        return np.exp(np.log(found.clip(1) / baseline.clip(1)).mean(axis=0))

    theirs, ours = counts(pe), variant({})
    rows = [
        {"Study": name, "PE": "{:,} / {:,}".format(*a), "Co-enrichment": "{:,} / {:,}".format(*b)}
        for name, a, b in zip(cases, theirs, ours, strict=True)
    ]
    gain = "{:.2f} / {:.2f}".format(*ratios(ours[: len(COUNTS)], theirs[: len(COUNTS)]))
    rows.append({"Study": "Times PE, on the first four", "PE": "", "Co-enrichment": gain})
    publish("pair-rankings", rows)
    variants = {f"Without {part}": variant(changes) for part, changes in WITHOUT.items()}
    grid = np.array([variant(changes) for changes in GRID])
    merit = np.log(grid[..., :2].clip(1)).sum(axis=2)
    chosen = (merit.sum(axis=1, keepdims=True) - merit).argmax(axis=0)
    variants["With each study held out"] = grid[chosen, np.arange(len(cases))]
    heads = "Best 2,500", "The same, small complexes", "Best 100"
    rows = []
    for label, found in variants.items():
        cells = map("{:.2f}".format, ratios(found, ours))
        rows.append({"Co-enrichment": label, **dict(zip(heads, cells, strict=True))})
    publish("pair-parts", rows)


def with_batch(study, seed):
    """As `with_travelling_background`, but in all runs of a third of the baits and controls."""
    rng, counts, sets = np.random.default_rng(seed), study.to_dense(), study.replicates.of_run
    runs = np.where(sets < 0, np.arange(len(sets)), sets) % 3 == 0
    counts[runs, -30:] += rng.poisson(6, (runs.sum(), 30))
    return with_values(study, counts)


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
    publish("pair-fdr", rows)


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
    publish("pair-calls", rows)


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
    publish("complexes", rows)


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
    rows = [
        {"Score": name, "True among the best 120": ", ".join(str(score(s)) for s in studies)}
        for name, score in scores.items()
    ]
    publish("saint-without-controls", rows, "methods/saint.md")


if __name__ == "__main__":
    warnings.simplefilter("ignore", bp.BaitpreyWarning)
    data = Path(sys.argv[1])
    cases = real_studies(data)
    rankings(cases)
    simulated_rates()
    real_calls(data, cases)
    complexes(data, cases["Gavin"][0])
    saint_without_controls()
