"""Measures `contrast` on pull-downs planted on real runs, on spike-ins, and on known biology."""

from dataclasses import dataclass
from functools import cache

import baitprey as bp
import numpy as np
import pandas as pd
from pages import formatted
from truth import load, pools, study_of, summary

PARTNERS, CHANGED, DRAWS = 40, 8, 24
NAMES = [*(f"PARTNER{number}" for number in range(PARTNERS)), "KIN"]
BIOLOGY = (
    ("mafg", "MAFG-mT", "CDDOme", "DMSO", "NFE2L2"),
    ("mafg", "mT-MAFG", "CDDOme", "DMSO", "NFE2L2"),
    ("cbl_spc", "Cbl", "120s", "0s", "PIK3R1 PIK3R2 PIK3CA PIK3CB PIK3CD CRKL"),
    ("tcr", "Lcp2", "30s", "0s", "LAT PLCG1 VAV1"),
    ("tcr", "Grb2", "30s", "0s", "SHC1"),
    ("tcr", "Grb2", "120s", "0s", "SHC1"),
    ("diubi", "UBC", "K63", "K48", "UIMC1"),
    ("diubi", "UBC", "linear", "K48", "IKBKG"),
)


@dataclass(frozen=True)
class Scenario:
    """A bait and its partners on the sides A and B, of which some change fourfold."""

    replicates: int = 3
    changed: int = CHANGED
    amount_in_b: float = 1
    bait_signal_in_b: float = 1
    has_failed_run: bool = False
    carry_over: float = 0
    has_variants: bool = False

    @property
    def design(self):
        n = self.replicates
        sides = ["A"] * n + ["B"] * n
        if self.has_variants:
            return pd.DataFrame({"bait": sides + ["C"] * n, "type": "T", "gene": "KIN"})
        tests = pd.DataFrame({"bait": "KIN", "type": "T", "condition": sides})
        of_controls = sides if self.carry_over else ["", ""]
        controls = pd.DataFrame({"bait": "GFP", "type": "C", "condition": of_controls})
        return pd.concat([tests, controls], ignore_index=True)

    @property
    def log2_changes(self):
        """Of B over A: the partners, then the bait."""
        steady = np.zeros(len(NAMES) - self.changed)
        return pd.Series(np.r_[2.0 * (-1) ** np.arange(self.changed), steady], NAMES)

    def planted_on(self, background, quantity, random):
        n, seen = self.replicates, background.to_numpy()[background.to_numpy() > 0]
        limit, top = (0.5, 200) if quantity == "counts" else np.quantile(seen, [0.05, 0.995])
        depth = (background.sum() / background.sum().mean()).to_numpy()
        is_b = np.arange(len(depth)) // n == 1
        levels = random.uniform(np.log(min(16 * limit, top / 4)), np.log(top / 2), PARTNERS)
        logs = np.outer(self.log2_changes, is_b) + random.normal(0, 0.25, len(depth))
        logs += random.normal(0, 0.25, logs.shape)
        mean = np.r_[np.exp(levels), top][:, None] * depth * 2**logs
        mean[:, is_b] *= self.amount_in_b
        mean[-1, is_b] *= self.bait_signal_in_b
        if not self.has_variants:
            mean[:, 2 * n :] = self.carry_over * mean[:, : len(depth) - 2 * n]
        if self.has_failed_run:
            mean[:, n] = 0
        if quantity == "counts":
            values = random.poisson(mean)
        else:
            values = mean * (random.random(mean.shape) * (mean**2 + limit**2) < mean**2)
        return pd.concat([pd.DataFrame(values, NAMES, background.columns), background])

    def calls(self, runs, quantity, random):
        """For each call, whether it is true."""
        design = self.design
        design["run"] = random.permutation(runs.columns)[: len(design)]
        background = runs[design.run]
        values = self.planted_on(background[background.any(axis=1)], quantity, random)
        study = study_of(values.astype(float), values.index.to_series(), design, quantity)
        table = bp.contrast(study, "B", "A", by="bait" if self.has_variants else "condition")
        table = table[table.IsChanged]
        true = self.log2_changes.reindex(table.Prey.astype(str)).to_numpy()
        return true * table.Log2FoldChange.to_numpy() > 0


SCENARIOS = {
    "2 against 2": Scenario(2),
    "3 against 3": Scenario(),
    "A fifth of the bait and its partners": Scenario(amount_in_b=0.2),
    "A shorter bait": Scenario(bait_signal_in_b=0.4),
    "A failed pull-down": Scenario(has_failed_run=True),
    "Carry-over into own controls, 2 against 2": Scenario(2, carry_over=0.02),
    "Three variants, no controls, 2 against 2": Scenario(2, has_variants=True),
    "No change, 2 against 2": Scenario(2, changed=0),
    "No change, 3 against 3": Scenario(changed=0),
    "No change, three variants": Scenario(2, changed=0, has_variants=True),
}


def pull_downs(truth):
    """A row for each list. Where nothing changes, any call makes its false share 1."""
    for _, matrix, _, quantity, lines in pools(truth):
        preparations = [matrix[lines[name]] for name in sorted(lines)]
        for label, scenario in SCENARIOS.items():
            random, needed = np.random.default_rng(0), len(scenario.design)
            for draw in range(DRAWS):
                runs = preparations[draw % len(preparations)]
                if runs.shape[1] >= needed:
                    is_true = scenario.calls(runs, quantity, random)
                    yield {
                        "Scenario": label,
                        "quantity": quantity.capitalize(),
                        "found": is_true.sum() / CHANGED if scenario.changed else np.nan,
                        "false": (~is_true).sum() / max(len(is_true), 1),
                    }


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
        cells = {name: "{:,.0f}; {:.1%}; {:,.0f}".format(*row) for name, row in results.items()}
        yield {"Spike-in": folder.name, "Changed": f"{np.count_nonzero(signs):,}", **cells}


def biology(truth):
    study = cache(lambda name: study_of(*load(truth / "studies" / name)))
    for name, bait, a, b, genes in BIOLOGY:
        table = bp.contrast(study(name), a, b)
        changed = table[table.IsChanged & (table.Bait == bait)]
        gained = set(changed.PreyGene[changed.Log2FoldChange > 0])
        yield {
            "Study": name,
            "Contrast": f"{bait}, {a} vs {b}",
            "Found": ", ".join(gene for gene in genes.split() if gene in gained),
            "Missed": ", ".join(gene for gene in genes.split() if gene not in gained),
            "All changed": len(changed),
        }


def without_controls(truth):
    for name in "cbl_spc", "mafg", "tcr":
        study = study_of(*load(truth / "studies" / name))
        blind = study.drop(runs=study.runs.names[study.runs.is_control])
        alone = [blind.select(baits=bait) for bait in dict.fromkeys(blind.runs.baits)]
        theirs, ours = (
            set(tables[["Bait", "Contrast", "Prey"]][tables.IsChanged].itertuples(index=False))
            for tables in (bp.contrast(study), pd.concat(map(bp.contrast, alone)))
        )
        counts = {"With controls": theirs, "Without": ours, "Both": theirs & ours}
        yield {"Study": name, **{title: len(calls) for title, calls in counts.items()}}


def tables(data):
    truth = data / "truth"
    lists = pd.DataFrame(pull_downs(truth))
    means = lists.groupby(["Scenario", "quantity"]).mean()
    wide = means.unstack().swaplevel(axis=1).loc[list(SCENARIOS)]
    wide.columns = wide.columns.map(": ".join)
    formats = dict.fromkeys(sorted(wide.columns, key=lambda head: head.split(":")[0]), "{:.0%}")
    yield "pull-downs", formatted(wide, formats)
    changing, steady = means.dropna(), lists[lists.found.isna()]
    figures = {
        "Planted changes found": f"{changing.found.mean():.0%}",
        "The same, in the worst scenario": f"{changing.found.min():.0%}",
        "False share of a list": f"{changing['false'].mean():.1%}",
        "False share in the worst scenario": f"{changing['false'].max():.1%}",
        "Lists with a call where nothing changed": f"{steady['false'].mean():.1%}",
    }
    yield "changes-summary", summary(figures)
    yield "spike-ins", list(spike_ins(truth))
    yield "biology", list(biology(truth))
    yield "without-controls", list(without_controls(truth))
