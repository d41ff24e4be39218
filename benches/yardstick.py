"""Measures `partners` against known partners, GFP runs and planted partners: yardstick.py DATA

DATA is the folder of the public data, with truth/. The tables go into docs/methods/evidence.md.
"""

import sys
import warnings
from pathlib import Path

import baitprey as bp
import numpy as np
import pandas as pd
from pages import publish

PLANTED, SPLITS = 60, 4
# The runs with the bait and the controls, drawn from the real controls of these studies.
DESIGNS = ((1, 6), (2, 2), (2, 6), (3, 1), (3, 3), (3, 6), (4, 4))
NOISY, DRAWS = ("cbl_spc", "hippo_spc", "tip49_spc", "mafg"), 10


def load(folder):
    """Proteins × runs, the proteins' genes, the design and the quantity."""
    options = {"sep": "\t", "keep_default_na": False}
    matrix = pd.read_csv(folder / "matrix.tsv.gz", na_values=[""], index_col="protein", **options)
    design = pd.read_csv(folder / "design.tsv", dtype=str, **options)
    genes = matrix.pop("gene").fillna("").astype(str).str.upper()
    quantity = "counts" if folder.name.endswith("_spc") else "intensities"
    return matrix.fillna(0), genes, design, quantity


def study_of(matrix, genes, design, quantity):
    values = matrix[design.run]
    values = values[values.any(axis=1)]
    return bp.Study.from_matrix(
        values.to_numpy().T,
        design,
        quantity=quantity,
        keep_contaminants=True,
        runs=list(design.run),
        proteins=list(values.index),
        genes=list(genes[values.index]),
    )


def saintexpress(study):
    """With the columns of `partners`. The fold change breaks the many ties."""
    table = bp.saintexpress(study)
    score = table.SaintScore.round(6) + 1e-8 * np.log1p(table.FoldChange)
    return table.assign(Score=score, FDR=table.BFDR, IsHit=table.BFDR <= 0.01)


SCORERS = {"Partners": bp.partners, "SAINTexpress": saintexpress}


def candidates(matrix, genes, design, known):
    """The preys seen with each bait that has a known partner among them, in a random order."""
    parts = []
    for bait, runs in design[design.type == "T"].groupby("bait"):
        gene = runs.gene.iloc[0].upper()
        preys = genes[matrix[runs.run].any(axis=1) & (genes != gene)]
        is_known = preys.isin(known.get(gene, ())).to_numpy()
        if is_known.any():
            parts.append(pd.DataFrame({"Bait": bait, "Prey": preys.index, "Known": is_known}))
    return pd.concat(parts).sample(frac=1, random_state=0)


def ranking(scorer, study, pairs):
    """The average precision, the known pairs among the hits, and the hits."""
    try:
        scores = scorer(study)[["Bait", "Prey", "Score", "IsHit"]]
    except bp.BaitpreyError:
        return np.nan, np.nan, np.nan
    pairs = pairs.merge(scores.astype({"Bait": str, "Prey": str}), how="left")
    known = pairs.sort_values("Score", ascending=False, kind="stable").Known.to_numpy()
    precision = (known.cumsum() / np.arange(1, len(known) + 1))[known].mean()
    hits = pairs[pairs.IsHit.eq(True)]
    return precision, hits.Known.sum(), len(hits)


def known_partners(data):
    edges = pd.read_csv(data / "known.tsv.gz", sep="\t", keep_default_na=False)
    edges = pd.concat([edges, edges.set_axis(["GeneB", "GeneA"], axis=1)])
    known = edges.groupby("GeneA").GeneB.agg(set).to_dict()
    peers = pd.read_csv(data / "peers.tsv", sep="\t", index_col=0)
    rows, ratios = [], []
    for name, theirs in peers.iterrows():
        matrix, genes, design, quantity = load(data / "studies" / name)
        if "condition" in design:
            # As for the peers, which know no conditions.
            design = design.assign(bait=design.bait + "@" + design.condition)
        design = design.drop(columns=["condition", "batch"], errors="ignore")
        study = study_of(matrix, genes, design, quantity)
        pairs = candidates(matrix, genes, design, known)
        ours, saint = (ranking(scorer, study, pairs) for scorer in SCORERS.values())
        ratios.append([ours[0] / saint[0], ours[0] / theirs.max(), (ours[1] + 1) / (saint[1] + 1)])
        row = {
            "Study": name,
            "Precision: Partners": f"{ours[0]:.3f}",
            "SAINTexpress": f"{saint[0]:.3f}",
            "Best peer": f"{theirs.max():.3f} ({theirs.idxmax()})",
            "Known / hits: Partners": f"{ours[1]:,} / {ours[2]:,}",
            "Known / hits: SAINTexpress": f"{saint[1]:,} / {saint[2]:,}",
        }
        rows.append({key: "–" if text.startswith("nan") else text for key, text in row.items()})
    publish("partners-known", rows)
    ratios = np.array(ratios).T
    over_saint, over_best = np.exp(np.nanmean(np.log(ratios[:2]), axis=1))
    return {
        "Average precision, over SAINTexpress's": f"{over_saint:.2f}×",
        "The same, over the best peer of each study": f"{over_best:.2f}×",
        "The same, on the worst study": f"{ratios[1].min():.2f}×",
        "Known partners among the hits, over SAINTexpress's, median study": (
            f"{np.nanmedian(ratios[2]):.2f}×"
        ),
    }


def first_against_rest(scorer, values, genes, quantity, tests=3, with_bait=True):
    """The bait X is given a protein of its own, as most baits have."""
    is_test = np.arange(values.shape[1]) < tests
    roles = {"bait": np.where(is_test, "X", "control"), "type": np.where(is_test, "T", "C")}
    design = pd.DataFrame({"run": values.columns, **roles})
    if with_bait:
        own = np.round(values.max().to_numpy() * is_test / 2)
        values = pd.concat([values, pd.DataFrame([own], ["X"], values.columns)])
        genes = pd.concat([genes, pd.Series({"X": "X"})])
    return scorer(study_of(values, genes, design, quantity)).query("Prey != 'X'")


def other_line(data):
    """The mean hits of one GFP preparation against another. All of them are false."""
    rows = {}
    for folder in sorted((data / "nulls").iterdir()):
        matrix, genes, design, quantity = load(folder)
        lines = [list(runs.run[:3]) for _, runs in design.groupby("line", sort=False)]
        neighbours = zip(lines, lines[1:] + lines[:1], strict=True)
        sixes = [matrix[runs] for a, b in neighbours for runs in (a + b, b + a)]
        rows[folder.name] = {
            name: np.mean([first_against_rest(f, s, genes, quantity).IsHit.sum() for s in sixes])
            for name, f in SCORERS.items()
        }
    hits = pd.DataFrame(rows).T
    publish("partners-gfp", hits.round().astype(int).reset_index(names="Runs").to_dict("records"))
    ratio = hits.Partners.sum() / hits.SAINTexpress.sum()
    return {"Hits of GFP against GFP, over SAINTexpress's": f"{ratio:.2f}×"}


def plant(values, quantity, tests, random):
    """Adds partners to the first runs, and returns their rows."""
    chosen = random.choice(len(values), PLANTED, replace=False)
    strength = np.exp(random.uniform(0, np.log(16), (PLANTED, 1)))
    strength = strength * random.lognormal(0, 0.2, (PLANTED, tests))
    level = values[chosen].mean(axis=1, keepdims=True)
    if quantity == "counts":
        values[chosen, :tests] += random.poisson(strength * (level + 2))
    else:
        values[chosen, :tests] += strength * (level + np.quantile(values[values > 0], 0.05))
    return chosen


def thinned(values, quantity, limit, random):
    """With a third of the signal."""
    if quantity == "counts":
        return random.binomial(values.astype(int), 1 / 3)
    return values / 3 * (values / 3 >= limit * random.lognormal(0, 0.5, values.shape))


def calls(scorer, runs, genes, quantity, random, *, tests=3, shallow=False, with_bait=True):
    """Of the calls at an FDR of 5%, those that were planted, and all."""
    values = runs.to_numpy(float, copy=True)
    limit = np.quantile(values[values > 0], 0.05)
    chosen = runs.index[plant(values, quantity, tests, random)]
    if shallow:
        values[:, tests:] = thinned(values[:, tests:], quantity, limit, random)
    values = pd.DataFrame(values, runs.index, runs.columns)
    table = first_against_rest(scorer, values, genes, quantity, tests, with_bait)
    is_true = table.query("FDR <= 0.05").Prey.isin(chosen)
    return is_true.sum(), len(is_true)


def shares(name, tally):
    true, called = np.sum(tally, axis=0)
    false = (called - true) / max(called, 1)
    return {f"{name}: found": true / PLANTED / len(tally), f"{name}: false": false}


def publish_shares(marker, heading, rows):
    table = pd.DataFrame(rows).T.map("{:.0%}".format)
    publish(marker, table.reset_index(names=heading).to_dict("records"))


def planted(data):
    """Partners planted in three runs of one preparation, against three others of it."""
    rows = {}
    for folder in sorted((data / "nulls").iterdir()):
        matrix, genes, design, quantity = load(folder)
        lines = [line.run.to_numpy() for _, line in design.groupby("line") if len(line) >= 6]
        for shallow in (False, True):
            row = rows[folder.name + ", shallow controls" * shallow] = {}
            for name, scorer in SCORERS.items():
                random, tally = np.random.default_rng(0), []
                for line, split in ((line, split) for line in lines for split in range(SPLITS)):
                    runs = matrix[random.permutation(line)[:6]]
                    options = {"shallow": shallow, "with_bait": split % 2}
                    tally.append(calls(scorer, runs, genes, quantity, random, **options))
                row |= shares(name, tally)
    publish_shares("partners-planted", "Runs", rows)
    table = pd.DataFrame(rows).T
    return {
        "Planted partners: false calls at an FDR of 5%, worst set": (
            f"{table['Partners: false'].max():.1%}"
        ),
        "Planted partners found": f"{table['Partners: found'].mean():.0%}",
    }


def other_designs(data):
    """The same in the controls of real studies, which differ more than one preparation's runs."""
    pools = []
    for name in NOISY:
        matrix, genes, design, quantity = load(data / "studies" / name)
        matrix = matrix[design.run[design.type == "C"]]
        pools += [(matrix[matrix.any(axis=1)], genes, quantity)] * DRAWS
    rows = {}
    for tests, controls in DESIGNS:
        row = rows[f"{tests} against {controls}"] = {}
        for name, scorer in SCORERS.items():
            random, tally = np.random.default_rng(0), []
            for matrix, genes, quantity in pools:
                runs = matrix[random.permutation(matrix.columns)[: tests + controls]]
                tally.append(calls(scorer, runs, genes, quantity, random, tests=tests))
            row |= shares(name, tally)
            true, called = np.transpose(tally)
            row[f"{name}: false, mean list"] = np.mean((called - true) / np.maximum(called, 1))
    publish_shares("partners-designs", "Runs", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", bp.BaitpreyWarning)
    truth = Path(sys.argv[1]) / "truth"
    summary = planted(truth) | other_line(truth) | known_partners(truth)
    publish("partners-summary", [{"Figure": k, "Partners": v} for k, v in summary.items()])
    other_designs(truth)
