"""Measures `partners` on one bait with one to four runs a side, and on both quantities."""

from itertools import product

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
    neighbouring_lines,
    one_bait,
    plant,
    pools,
    read_text,
    study_of,
    summary,
)

# The numbers of runs with the bait, and of controls.
DESIGNS = (1, 3), (2, 2), (2, 4), (3, 1), (3, 3), (4, 4)
CUT_DOWN = (1, 3), (2, 2), (3, 3)
PLANTED, DRAWS, BAITS_A_STUDY, LEAST_KNOWN = (0, 15, 60), 4, 12, 3
REPEAT_INJECTION = r"_Ech\d_R[23]$"
QUANTITIES = {"Both": None, "Counts": "counts", "Intensities": "intensities"}


def hits(values, genes, tests, quantity, bait="X"):
    """Each scorer's name, and its hits when the first runs are scored against the rest."""
    study = study_of(values, genes, one_bait(values.columns, tests, bait), quantity)
    for name, scorer in SCORERS.items():
        table = scorer(study)
        yield name, table.Prey[table.IsHit].astype(str)


def draw(lines, tests, controls, is_one_line, random):
    """Runs from one preparation or from two neighbouring ones, and all runs of those."""
    least = tests + controls if is_one_line else max(tests, controls)
    lines = [line for line in lines if len(line) >= least]
    if len(lines) < 2 - is_one_line:
        return None, None
    line = lines[at := random.integers(len(lines))]
    if is_one_line:
        return list(random.permutation(line)[:least]), line
    other = lines[(at + random.choice([-1, 1])) % len(lines)]
    return [*random.permutation(line)[:tests], *random.permutation(other)[:controls]], line + other


def planted(truth):
    """A row for each list: of one preparation, with partners planted or none, or of two."""
    random = np.random.default_rng(0)
    for pool, matrix, genes, quantity, lines in pools(truth):
        kinds = (True, False) if pool.startswith("nulls") else (True,)
        for (n, m), is_one_line, partners, _ in product(DESIGNS, kinds, PLANTED, range(DRAWS)):
            runs, prepared = draw(lines.values(), n, m, is_one_line, random)
            if not runs:
                continue
            seen = matrix.loc[matrix[prepared].any(axis=1), runs]
            values, true = plant(seen, n, partners, quantity, random)
            # Two preparations are scored only as a mock bait.
            if partners and not is_one_line:
                continue
            row = {"Runs": f"{n} against {m}"}
            for name, called in hits(values, genes, n, quantity):
                found = called.isin(true).sum()
                if partners:
                    row[f"{name}: found"] = found / partners
                    row[f"{name}: false"] = (len(called) - found) / max(len(called), 1)
                else:
                    row[f"{name}: {'none planted' if is_one_line else 'mock'}"] = len(called)
            yield row


def experiments(matrix, genes, design, known):
    """The gene, runs and controls of each bait whose runs hold some known partners."""
    columns = ["run", "bait", "type", "gene", "condition", "group"]
    design = design.reindex(columns=columns, fill_value="")
    design = design[~design.run.str.contains(REPEAT_INJECTION)]
    baits = design[design.type == "T"].groupby(["bait", "condition", "group"])
    for (_, condition, group), runs in baits:
        controls = design[(design.type == "C") & design.group.isin(["", group])]
        if (controls.condition == condition).sum() >= 2:
            controls = controls[controls.condition == condition]
        bait = runs.gene.iloc[0].upper()
        if genes[matrix[runs.run].any(axis=1)].isin(known.get(bait, ())).sum() >= LEAST_KNOWN:
            yield bait, list(runs.run), list(controls.run)


def cut_down(truth, known):
    """A row for each real bait, cut down to a small experiment of its own."""
    random = np.random.default_rng(0)
    for folder in sorted((truth / "studies").iterdir()):
        matrix, genes, design, quantity = load(folder)
        baits = list(experiments(matrix, genes, design, known))
        for at, (n, m) in product(random.permutation(len(baits))[:BAITS_A_STUDY], CUT_DOWN):
            bait, tests, controls = baits[at]
            if len(tests) < n or len(controls) < m:
                continue
            runs = [*random.permutation(tests)[:n], *random.permutation(controls)[:m]]
            row = {"Study": folder.name, "Runs": f"{n} against {m}"}
            for name, called in hits(matrix[runs], genes, n, quantity, bait):
                preys = genes[called]
                is_known = preys[preys != bait].isin(known[bait])
                row[f"{name}: hits"], row[f"{name}: known"] = len(is_known), is_known.sum()
                row[f"{name}: none known"] = not is_known.any()
            yield row


def two_quantities(truth, known):
    def called(folder, design, quantity):
        table = folder / "proteinGroups.txt.gz"
        study = bp.read(table, design=design, quantity=quantity, skip_unlisted=True)
        return bp.partners(study).query("IsHit")

    def cell(folder, design, quantity):
        if "line" in design:
            mocks = [one_bait(runs, 3) for runs in neighbouring_lines(design)]
            return f"{np.mean([len(called(folder, mock, quantity)) for mock in mocks]):.1f}"
        table = called(folder, design, quantity)
        pairs = zip(table.Bait, table.PreyGene, strict=True)
        return f"{sum(prey in known.get(bait, ()) for bait, prey in pairs)} / {len(table)}"

    for folder in sorted((truth / "both").iterdir()):
        design = read_text(folder / "design.tsv")
        cells = {name: cell(folder, design, quantity) for name, quantity in QUANTITIES.items()}
        yield {"Table": folder.name, **cells}


def tables(data):
    truth = data / "truth"
    known = known_partners(truth)
    lists, baits = pd.DataFrame(planted(truth)), pd.DataFrame(cut_down(truth, known))
    designs = lists.groupby("Runs").mean()
    studies = baits.groupby("Study").mean(numeric_only=True)
    formats = {"found": "{:.0%}", "false": "{:.0%}", "none planted": "{:.1f}", "mock": "{:.1f}"}
    yield "small-designs", formatted(designs, for_each_scorer(formats))
    counts = {"hits": "{:.0f}", "known": "{:.1f}", "none known": "{:.0%}"}
    yield "small-baits", formatted(studies, for_each_scorer(counts))
    yield "two-quantities", list(two_quantities(truth, known))

    mean = designs.mean()
    mocks = mean["Partners: mock"] / mean["SAINTexpress: mock"]
    ratios = (studies["Partners: known"] + 1) / (studies["SAINTexpress: known"] + 1)
    figures = {
        "Planted partners found": f"{mean['Partners: found']:.0%}",
        "False share of a list": f"{mean['Partners: false']:.1%}",
        "The same, in the worst design": f"{designs['Partners: false'].max():.1%}",
        "The same, by SAINTexpress, over all designs": f"{mean['SAINTexpress: false']:.0%}",
        "Hits of a mock bait, over SAINTexpress's": f"{mocks:.2f}×",
        "Known partners of real baits, over SAINTexpress's": f"{geometric_mean(ratios):.2f}×",
        "The same, on the worst study": f"{ratios.min():.2f}×",
    }
    by_size = baits.groupby("Runs").mean(numeric_only=True).mean()
    for name in SCORERS:
        figures[f"Real baits with no known partner, by {name}"] = (
            f"{by_size[f'{name}: none known']:.0%}"
        )
    yield "small-summary", summary(figures)
