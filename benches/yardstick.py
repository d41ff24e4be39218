"""Measures `partners` on whole studies against known partners, and with shallow controls."""

import baitprey as bp
import numpy as np
import pandas as pd
from pages import formatted
from truth import (
    SCORERS,
    for_each_scorer,
    geometric_mean,
    known_partners,
    load,
    one_bait,
    plant,
    study_of,
    summary,
)

PLANTED, SPLITS = 60, 4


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
    """The average precision, the hits, and the known pairs among them; nothing if refused."""
    try:
        scores = scorer(study)[["Bait", "Prey", "Score", "IsHit"]]
    except bp.BaitpreyError:
        return {}
    pairs = pairs.merge(scores.astype({"Bait": str, "Prey": str}), how="left")
    known = pairs.sort_values("Score", ascending=False, kind="stable").Known.to_numpy()
    precision = (known.cumsum() / np.arange(1, len(known) + 1))[known].mean()
    hits = pairs[pairs.IsHit.eq(True)]
    return {"precision": precision, "hits": len(hits), "known": hits.Known.sum()}


def whole_studies(truth):
    known = known_partners(truth)
    for study_name, peers in pd.read_csv(truth / "peers.tsv", sep="\t", index_col=0).iterrows():
        matrix, genes, design, quantity = load(truth / "studies" / study_name)
        if "condition" in design:
            # As for the peers, which know no conditions.
            design = design.assign(bait=design.bait + "@" + design.condition)
        design = design.drop(columns=["condition", "batch"], errors="ignore")
        study = study_of(matrix, genes, design, quantity)
        pairs = candidates(matrix, genes, design, known)
        row = {"Study": study_name, "Best peer": peers.idxmax(), "Its precision": peers.max()}
        for name, scorer in SCORERS.items():
            row |= {f"{name}: {key}": x for key, x in ranking(scorer, study, pairs).items()}
        yield row


def thinned(values, quantity, limit, random):
    """With a third of the signal."""
    if quantity == "counts":
        return random.binomial(values.astype(int), 1 / 3)
    return values / 3 * (values / 3 >= limit * random.lognormal(0, 0.5, values.shape))


def three_against_three(runs, genes, quantity, random, *, is_shallow, has_bait):
    """A study with planted partners, and those. The bait X may have a protein of its own."""
    values, chosen = plant(runs, 3, PLANTED, quantity, random)
    if is_shallow:
        limit = np.quantile(runs.to_numpy()[runs.to_numpy() > 0], 0.05)
        values.iloc[:, 3:] = thinned(values.to_numpy()[:, 3:], quantity, limit, random)
    if has_bait:
        values.loc["X"] = np.round(values.max() * [0.5, 0.5, 0.5, 0, 0, 0])
        genes = pd.concat([genes, pd.Series({"X": "X"})])
    return study_of(values, genes, one_bait(values.columns, 3), quantity), chosen


def planted(truth):
    """Partners planted in three runs of one GFP preparation, against three others of it."""
    for folder in sorted((truth / "nulls").iterdir()):
        matrix, genes, design, quantity = load(folder)
        lines = [line.run.to_numpy() for _, line in design.groupby("line") if len(line) >= 6]
        for is_shallow in (False, True):
            random, calls = np.random.default_rng(0), {name: [] for name in SCORERS}
            for line, split in ((line, split) for line in lines for split in range(SPLITS)):
                runs = matrix[random.permutation(line)[:6]]
                study, chosen = three_against_three(
                    runs, genes, quantity, random, is_shallow=is_shallow, has_bait=split % 2
                )
                for name, scorer in SCORERS.items():
                    called = scorer(study).query("FDR <= 0.05 and Prey != 'X'")
                    calls[name].extend(called.Prey.isin(chosen))
            row = {"Runs": folder.name + ", shallow controls" * is_shallow}
            for name, is_true in calls.items():
                row[f"{name}: found"] = sum(is_true) / (PLANTED * SPLITS * len(lines))
                row[f"{name}: false"] = 1 - np.mean(is_true)
            yield row


def tables(data):
    studies = pd.DataFrame(whole_studies(data / "truth")).set_index("Study")
    formats = for_each_scorer({"precision": "{:.3f}", "hits": "{:,.0f}", "known": "{:,.0f}"})
    peer = {"Best peer": "{}", "Its precision": "{:.3f}"}
    yield "partners-known", formatted(studies, formats | peer)
    plants = pd.DataFrame(planted(data / "truth")).set_index("Runs")

    over_saint = geometric_mean(studies["Partners: precision"] / studies["SAINTexpress: precision"])
    over_best = studies["Partners: precision"] / studies["Its precision"]
    known = (studies["Partners: known"] + 1) / (studies["SAINTexpress: known"] + 1)
    figures = {
        "Average precision, over SAINTexpress's": f"{over_saint:.2f}×",
        "The same, over the best peer of each study": f"{geometric_mean(over_best):.2f}×",
        "The same, on the worst study": f"{over_best.min():.2f}×",
        "Known partners among the hits, over SAINTexpress's, median": f"{known.median():.2f}×",
        "Planted partners found in GFP runs": f"{plants['Partners: found'].mean():.0%}",
        "False share there, worst set": f"{plants['Partners: false'].max():.1%}",
        "The same, by SAINTexpress": f"{plants['SAINTexpress: false'].max():.0%}",
    }
    yield "partners-summary", summary(figures)
