"""The public data whose truth is known, in DATA/truth, and what is planted on them."""

import baitprey as bp
import numpy as np
import pandas as pd


def read_text(path):
    return pd.read_csv(path, sep="\t", keep_default_na=False, dtype=str)


def load(folder):
    """Proteins × runs, the proteins' genes, the design and the quantity."""
    options = {"sep": "\t", "keep_default_na": False, "na_values": [""], "index_col": "protein"}
    matrix = pd.read_csv(folder / "matrix.tsv.gz", **options)
    genes = matrix.pop("gene").fillna("").astype(str).str.upper()
    quantity = "counts" if folder.name.endswith("_spc") else "intensities"
    return matrix.fillna(0), genes, read_text(folder / "design.tsv"), quantity


def study_of(matrix, genes, design, quantity):
    values = matrix[design.run]
    values = values[values.any(axis=1)]
    return bp.Study.from_matrix(
        values.to_numpy().T,
        design,
        quantity=quantity,
        keep_contaminants=True,
        runs=design.run.tolist(),
        proteins=values.index.tolist(),
        genes=genes[values.index].tolist(),
    )


def known_partners(truth):
    """For each gene, the set of its known partners."""
    edges = read_text(truth / "known.tsv.gz")
    edges = pd.concat([edges, edges.set_axis(["GeneB", "GeneA"], axis=1)])
    return edges.groupby("GeneA").GeneB.agg(set).to_dict()


def pools(truth):
    """Real control runs: a pool's name, values, genes and quantity, and each preparation's runs."""
    for pool, listed in read_text(truth / "pools.tsv").groupby("pool"):
        matrix, genes, _, quantity = load(truth / pool)
        lines = {name: list(line.run) for name, line in listed.groupby("line", sort=False)}
        yield pool, matrix, genes, quantity, lines


def one_bait(runs, tests, bait="X"):
    """The design in which the first runs have the bait, and the others are its controls."""
    is_test = np.arange(len(runs)) < tests
    roles = {"bait": np.where(is_test, bait, "control"), "type": np.where(is_test, "T", "C")}
    return pd.DataFrame({"run": runs, **roles})


def neighbouring_lines(design):
    """Three runs of each preparation followed by three of the next, and the other way round."""
    lines = [list(runs.run[:3]) for _, runs in design.groupby("line", sort=False)]
    neighbours = zip(lines, lines[1:] + lines[:1], strict=True)
    return [runs for a, b in neighbours for runs in (a + b, b + a)]


def plant(runs, tests, partners, quantity, random):
    """The runs with some proteins 2 to 17 times as abundant in the first ones; those proteins."""
    values = runs.to_numpy(float, copy=True)
    chosen = random.choice(len(values), partners, replace=False)
    strength = np.exp(random.uniform(0, np.log(16), (partners, 1)))
    strength = strength * random.lognormal(0, 0.2, (partners, tests))
    level = values[chosen].mean(axis=1, keepdims=True)
    if quantity == "counts":
        values[chosen, :tests] += random.poisson(strength * (level + 2))
    else:
        values[chosen, :tests] += strength * (level + np.quantile(values[values > 0], 0.05))
    return pd.DataFrame(values, runs.index, runs.columns), runs.index[chosen]


def saintexpress(study):
    """With the columns of `partners`. The fold change breaks the many ties."""
    table = bp.saintexpress(study)
    score = table.SaintScore.round(6) + 1e-8 * np.log1p(table.FoldChange)
    return table.assign(Score=score, FDR=table.BFDR, IsHit=table.BFDR <= 0.01)


SCORERS = {"Partners": bp.partners, "SAINTexpress": saintexpress}


def for_each_scorer(formats):
    """The formats of figures, for the columns that are headed by a scorer and a figure."""
    return {f"{name}: {figure}": form for name in SCORERS for figure, form in formats.items()}


def geometric_mean(ratios):
    return np.exp(np.log(ratios).mean(axis=0))


def summary(figures):
    return [{"Figure": figure, "Measured": value} for figure, value in figures.items()]
