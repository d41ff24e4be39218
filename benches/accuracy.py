"""Measures our own methods: co-enrichment, the FDR of pairs, and complexes: accuracy.py DATA

DATA is the folder of the public data, with studies/, gavin/ and gold/.
"""

import sys
from dataclasses import replace
from pathlib import Path

import baitprey as bp
import numpy as np
import pandas as pd
from baitprey.scores.pairs.coenrichment import Model, count_like
from baitprey.scores.pairs.engine.ranking import PairRanking
from baitprey.scores.pairs.engine.request import PairScore
from scipy.optimize import linear_sum_assignment
from timing import header, row

CHOSEN_ON = ("tip49", "dub", "bioplex27", "hippo")
TOP, KEPT, SMALL = 2500, 20_000, 20
WITHOUT = {
    "the damping of the controls' axis": {"damping": 0},
    "the shrinkage of small norms": {"norm_shrinkage": 0},
    "the weight for few runs": {"runs_for_half_weight": 0},
    "the hub term": {"hub_weight": 0},
    "shared neighbours": {"shared_weight": 0},
    "both of these": {"hub_weight": 0, "shared_weight": 0},
    "the bait's evidence": {"bait_weight": 0},
}
RATES = (0.01, 0.05, 0.2)
SEEDS = range(10)


def known(ranking, gold):
    counts = (bp.evaluate(ranking, gold, top=TOP, max_size=size).Known[0] for size in (None, SMALL))
    return np.array(list(counts))


def coenrichment(data):
    corum = bp.read_groups(data / "gold/corum_core_human.tsv")
    cases = {n: (bp.read(data / "studies" / n), corum) for n in (*CHOSEN_ON, "bioid", "mafg_int")}
    cases["Gavin"] = bp.read(data / "gavin/gavin_raw.txt"), data / "gold/cyc2008.tsv"

    def counts(score):
        return np.array([known(score(study), gold) for study, gold in cases.values()])

    def pe(study):
        if study.quantity == "counts" and study.cells.value.max() > 1:
            return bp.pe(study, top=KEPT)
        ones = replace(study.cells, value=np.ones(len(study.cells)))
        return bp.pe(study.with_cells(ones, "counts"), p=1, top=KEPT)

    def variant(changes):
        score = PairScore("Co-enrichment", Model(**changes))
        return lambda study: PairRanking(score, count_like(study), top=KEPT).table()

    baseline = counts(pe)
    rows = {"PE": baseline, "Co-enrichment": counts(variant({}))}
    rows |= {f"without {part}": counts(variant(changes)) for part, changes in WITHOUT.items()}
    header("Ranking", *CHOSEN_ON, "× PE", *list(cases)[len(CHOSEN_ON) :])
    for label, found in rows.items():
        cells = [f"{every:,} / {small:,}" for every, small in found]
        gain = np.exp(np.log((found / baseline.clip(1))[: len(CHOSEN_ON)]).mean(axis=0))
        cells.insert(len(CHOSEN_ON), "{:.2f} / {:.2f}".format(*gain))
        row(label, *cells)


def with_travelling_background(study, seed):
    """Thirty background proteins rise together in a random third of the runs."""
    rng = np.random.default_rng(seed)
    counts = study.to_dense()
    runs = rng.random(len(counts)) < 1 / 3
    counts[runs, -30:] += rng.poisson(6, (runs.sum(), 30))
    return study.with_cells(type(study.cells).of(*counts.nonzero(), counts[counts > 0]))


def false_discoveries():
    pair_methods = [name for name, method in bp.METHODS.items() if method.kind == "pairs"]
    cases = {name: (name, bp.simulate) for name in pair_methods}
    cases["coenrichment, intensities"] = (
        "coenrichment",
        lambda seed: bp.simulate(seed, quantity="intensities"),
    )
    cases["coenrichment, background that travels together"] = (
        "coenrichment",
        lambda seed: with_travelling_background(bp.simulate(seed), seed),
    )
    header("Score", *(f"Stated {rate:.0%}" for rate in RATES))
    for label, (name, simulate) in cases.items():
        pairs = pd.concat(getattr(bp, name)(simulate(s), fdr=True, top=KEPT) for s in SEEDS)
        a, b = pairs.GeneA.astype(str), pairs.GeneB.astype(str)
        is_false = ~(a.str.startswith("CX") & (a.str[:-1] == b.str[:-1]))
        called = [is_false[pairs.FDR.to_numpy() <= rate] for rate in RATES]
        row(label, *(f"{false.mean():.1%} of {len(false) / len(SEEDS):.0f}" for false in called))


def complexes(data):
    study = bp.read(data / "gavin/gavin_raw.txt")
    screen = {*study.proteins.ids, *study.runs.baits}

    def sets(table):
        table = pd.read_csv(table, sep="\t") if isinstance(table, Path) else table
        groups = table.rename(columns=str.lower).groupby("complex").gene
        return [found for _, genes in groups if len(found := set(genes.str.upper()) & screen) >= 3]

    def judge(found, gold):
        overlap = np.array([[len(a & b) ** 2 / len(a) / len(b) for b in gold] for a in found])
        ratio = overlap[linear_sum_assignment(-overlap)].sum() / len(gold)
        return f"{ratio:.3f}, {(overlap.max(axis=1) >= 0.25).mean():.0%}"

    golds = [sets(data / "gold" / name) for name in ("cyc2008.tsv", "mips.tsv")]
    candidates = {
        "Gavin's own cores": data / "gavin/gavin_core_complexes.tsv",
        "`bp.complexes(study)`": bp.complexes(study, trials=0),
        "with `isolation=0`": bp.complexes(study, trials=0, isolation=0),
        "from binary PE": bp.complexes(bp.pe(study, p=1), trials=0),
        "from binary SAI": bp.complexes(bp.sai(study, p=1), trials=0),
    }
    header("Complexes", "Number", "CYC2008", "MIPS")
    for label, table in candidates.items():
        row(label, len(found := sets(table)), *(judge(found, gold) for gold in golds))


if __name__ == "__main__":
    coenrichment(Path(sys.argv[1]))
    false_discoveries()
    complexes(Path(sys.argv[1]))
