"""Reruns the comparisons of the two papers: findings.py DATA

DATA is the folder of the public data, with studies/ and gold/. The tables of
docs/methods/findings.md are rewritten in place, and so are its plots.
"""

import argparse
import re
import warnings
from functools import cache, partial
from pathlib import Path

import baitprey as bp
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pages import DOCS, publish

STUDIES = ("tip49", "dub", "hippo", "bioplex27", "bioid")
TOP = 2500
TOPS = (100, 250, 500, 1000, 1500, 2000, TOP, 3500, 5000)
SMALL = 20
P_VALUES = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1)
SEEDS = range(3)
SAMPLED = ("pe", "hart", "sai")
OUR_OWN = ("partners", "coenrichment")  # They are in neither paper, and evidence.md has them.


class Rerun:
    """One study, whose scores are each computed once."""

    def __init__(self, data, name):
        self.name, self.folder = name, data / "studies" / name
        self.study = bp.read(self.folder)
        gold = data / "gold" / "corum_core_human.tsv"
        self.golds = bp.read_groups(gold), bp.read_groups(gold, max_size=SMALL)
        flags = self.folder / "options.txt"
        limit = re.search(r"-L(\d+)", flags.read_text()) if flags.exists() else None
        self.usual = {"top_controls": int(limit[1]) if limit else 100, "top": 4 * TOPS[-1]}
        self.scores = cache(self._scores)

    def _scores(self, name, **options):
        method = bp.METHODS[name]
        usual = {key: value for key, value in self.usual.items() if key in method.options}
        return (
            None
            if method.unmet_need(self.study)
            else bp.score(self.study, name, **usual, **options)
        )

    def curves(self, table, score=None):
        """Known pairs by Top, in all and in small complexes; without a table, of raw counts."""
        rankings = {} if table is None else {"ours": table}
        evaluate = partial(bp.evaluate, rankings, top=TOPS, study=self.study, score=score)
        return np.array([evaluate(gold).Known[: len(TOPS)] for gold in self.golds])

    def known(self, table, score=None, top=TOP):
        return self.curves(table, score)[:, TOPS.index(top)]

    def known_by(self, name, **options):
        return self.known(self.scores(name, **options))


def both(counts):
    return "{:,.0f} / {:,.0f}".format(*counts)


def studies(reruns):
    def describe(rerun):
        runs = rerun.study.runs
        evaluate = partial(bp.evaluate, {}, study=rerun.study)
        return {
            "Study": rerun.name,
            "Baits": len(set(runs.baits[~runs.is_control])),
            "Test runs": (~runs.is_control).sum(),
            "Controls": runs.is_control.sum(),
            "Proteins": f"{len(rerun.study.proteins):,}",
            "Known pairs among them": both(evaluate(gold).Possible[0] for gold in rerun.golds),
        }

    return [describe(rerun) for rerun in reruns]


def methods(reruns):
    rows = [{"Ranking": "Raw counts"} | {r.name: both(r.known(None)) for r in reruns}]
    for name, method in bp.METHODS.items():
        if name in OUR_OWN:
            continue
        variants = {", binary": {"p": 1}, ", sampled": {}} if name in SAMPLED else {"": {}}
        for suffix, options in variants.items():
            tables = {rerun: rerun.scores(name, **options) for rerun in reruns}
            cells = {r.name: "" if t is None else both(r.known(t)) for r, t in tables.items()}
            rows.append({"Ranking": method.title + suffix} | cells)
    return rows


def sweep(reruns):
    return [
        {"Study": rerun.name, "Score": bp.METHODS[name].title}
        | {f"p = {p}": both(rerun.known_by(name, p=p)) for p in P_VALUES}
        for rerun in reruns
        for name in SAMPLED
    ]


def trials(reruns):
    def best(table):
        return set(zip(table.ProteinA[:TOP], table.ProteinB[:TOP], strict=True))

    def compare(rerun, name):
        few = np.array([rerun.known_by(name, seed=seed) for seed in SEEDS])
        ranges = zip(few.min(axis=0), few.max(axis=0), strict=True)
        shared = best(rerun.scores(name, seed=0)) & best(rerun.scores(name, trials=480))
        return {
            "Study": rerun.name,
            "Score": bp.METHODS[name].title,
            f"120 trials, {len(SEEDS)} seeds": " / ".join(f"{a:,.0f}–{b:,.0f}" for a, b in ranges),
            "480 trials": both(rerun.known_by(name, trials=480)),
            "Top pairs shared": f"{len(shared) / TOP:.1%}",
        }

    return [compare(rerun, name) for rerun in reruns for name in SAMPLED]


def with_controls(reruns):
    return [rerun for rerun in reruns if rerun.study.runs.is_control.any()]


def without_baits(table):
    return table[~table.IsBait]


def saints(reruns):
    def compare(rerun):
        express, saint = (rerun.scores(name) for name in ("saintexpress", "saint"))
        pairs = pd.merge(without_baits(express), saint, on=["Bait", "Prey"])
        first, second = pairs.AvgP_x >= 0.8, pairs.AvgP_y >= 0.8
        return {
            "Study": rerun.name,
            "r of AvgP": f"{pairs.AvgP_x.corr(pairs.AvgP_y):.2f}",
            "AvgP ≥ 0.8 in both": f"{(first & second).sum():,}",
            "In SAINTexpress only": f"{(first & ~second).sum():,}",
            "In SAINT only": f"{(~first & second).sum():,}",
            "Known, SAINTexpress": both(rerun.known(express)),
            "Known, SAINT": both(rerun.known(saint)),
        }

    return [compare(rerun) for rerun in with_controls(reruns)]


def topology(reruns):
    def compare(rerun):
        table = rerun.scores("saintexpress", prior=rerun.folder / "prior.txt")
        pairs = without_baits(table)
        boosted, hits = pairs[pairs.TopoAvgP - pairs.AvgP >= 0.2], pairs[pairs.AvgP >= 0.8]
        return {
            "Study": rerun.name,
            "Pairs": f"{len(pairs):,}",
            "Raised by 0.2 or more": f"{len(boosted):,}",
            "Their median count": f"{boosted.AvgSpec.median():g}" if len(boosted) else "",
            "That of AvgP ≥ 0.8": f"{hits.AvgSpec.median():g}",
            "Known, AvgP": both(rerun.known(rerun.scores("saintexpress"), "AvgP")),
            "Known, TopoAvgP": both(rerun.known(table, "TopoAvgP")),
        }

    return [compare(rerun) for rerun in with_controls(reruns)]


def plot(name, reruns, draw, x_label, y_label):
    """A panel for each study, in a row for all complexes and a row for the small ones."""
    figure = Figure(figsize=(2.1 * len(reruns) + 1.6, 4.2), layout="constrained")
    panels = figure.subplots(2, len(reruns), sharex=True)
    for column, rerun in zip(panels.T, reruns, strict=True):
        column[0].set_title(rerun.name)
        for label, x, curves, look in draw(rerun):
            for panel, y in zip(column, curves, strict=True):
                panel.plot(x, y, label=label, **look)
        for panel in column:
            panel.spines[["top", "right"]].set_visible(False)
            panel.set_ylim(bottom=0)
    panels[0, 0].set_ylabel("all complexes")
    panels[1, 0].set_ylabel(f"at most {SMALL} members")
    figure.supxlabel(x_label, size="medium")
    figure.supylabel(y_label, size="medium")
    keys = panels[0, 0].get_legend_handles_labels()
    figure.legend(*keys, loc="outside right upper", frameon=False)
    figure.savefig(DOCS / "images" / f"findings-{name}.png", dpi=75)


def along_the_ranking(rerun):
    for colour, name in enumerate([*SAMPLED, "hgscore", "saint"]):
        title, look = bp.METHODS[name].title, {"color": f"C{colour}"}
        yield title, TOPS, rerun.curves(rerun.scores(name)), look
        if name in SAMPLED:
            yield (
                f"{title}, binary",
                TOPS,
                rerun.curves(rerun.scores(name, p=1)),
                look | {"ls": "--"},
            )
    yield "Raw counts", TOPS, rerun.curves(None), {"color": "black", "ls": ":"}


def over_p(rerun):
    for name in SAMPLED:
        known = np.transpose([rerun.known_by(name, p=p) for p in P_VALUES])
        yield bp.METHODS[name].title, P_VALUES, known, {"marker": "."}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    warnings.simplefilter("ignore", bp.BaitpreyWarning)
    reruns = [Rerun(data, name) for name in STUDIES]
    for section in (studies, methods, sweep, trials, saints, topology):
        publish(section.__name__, section(reruns), "methods/findings.md")
    plot("rankings", reruns, along_the_ranking, "Best pairs", "Known pairs")
    plot("p", reruns, over_p, "p (1 is the binary score)", f"Known pairs in the top {TOP:,}")


if __name__ == "__main__":
    main()
