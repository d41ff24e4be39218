"""Times the report, the plots and the exports: report.py STUDY...

Each STUDY is a folder with inter.dat, prey.dat and bait.dat.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import baitprey as bp
from timing import duration, execute, header, installed, row, seconds


def tasks(study, scores, baits):
    """For each output: its name, the call in Python, and the command's words."""
    plots = bp.plots

    def picture(draw, *arguments):
        return lambda path: plots.save(draw(*arguments), path)

    yield "report.html", partial(bp.report, study), ["report"]
    yield "results.xlsx", partial(bp.report, study), ["report"]
    yield "dots.pdf", picture(plots.dots, scores), ["plot", "dots"]
    most = {"most_baits": 600, "most_preys": 600}
    words = ["plot", "dots", "--most-baits", 600, "--most-preys", 600]
    yield "dots-at-limit.png", picture(partial(plots.dots, **most), scores), words
    words = ["plot", "volcano", "--bait", baits[0]]
    yield "volcano.pdf", picture(plots.volcano, scores, baits[0]), words
    if len(baits) > 1:
        words = ["plot", "compare", "--baits", *baits[:2]]
        yield "compare.pdf", picture(plots.compare, scores, *baits[:2]), words
    yield "network.pdf", picture(plots.network, scores), ["plot", "network"]
    yield "heatmap.pdf", picture(plots.heatmap, study, scores), ["plot", "heatmap"]
    prey = scores.Prey.iloc[0]
    yield "profile.pdf", picture(plots.profile, study, prey), ["plot", "profile", "--prey", prey]
    yield "pca.pdf", picture(plots.pca, study), ["plot", "pca"]
    yield "distributions.pdf", picture(plots.distributions, study), ["plot", "distributions"]
    yield "quality.pdf", picture(plots.quality, study), ["plot", "quality"]
    yield "run-map.pdf", picture(plots.run_map, study), ["plot", "run-map"]
    if study.runs.is_control.sum() > 1:
        yield "mock-baits.pdf", picture(plots.mock_baits, study), ["plot", "mock-baits"]
    yield "network.graphml", partial(bp.export, scores), ["export"]
    yield "prohits.tsv", partial(bp.export, scores), ["export"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", type=Path, metavar="STUDY")
    arguments = parser.parse_args()
    header("Study", "Output", "Python, from memory", "Command, from the study's files", "Size")
    for folder in arguments.studies:
        study = bp.read(folder)
        scores = bp.score(study)
        with tempfile.TemporaryDirectory() as scratch:
            for name, call, words in tasks(study, scores, scores.Bait.unique()):
                path = Path(scratch) / name
                command = partial(execute, installed("baitprey"), *words, folder, "-o", path)
                times = [
                    duration(seconds(work, repeats=2)) for work in (partial(call, path), command)
                ]
                row(folder.name, name, *times, f"{path.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
