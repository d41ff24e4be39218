"""Times the report, the plots and the exports: report.py STUDY...

Each STUDY is a folder with inter.dat, prey.dat and bait.dat, or a shape of shapes.py. With
--beside, it times only the page and the supplement, in turns with another installation.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import baitprey as bp
from shapes import SHAPES
from timing import duration, execute, header, installed, row, seconds, time_and_memory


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


def time_outputs(folder, scratch):
    study = bp.read(folder)
    scores = bp.score(study)
    for name, call, words in tasks(study, scores, scores.Bait.unique()):
        path = scratch / name
        command = partial(execute, installed("baitprey"), *words, folder, "-o", path)
        times = [duration(seconds(work, repeats=2)) for work in (partial(call, path), command)]
        row(folder.name, name, *times, megabytes(path))


def time_beside(other, repeats, folder, scratch):
    # Isolated, so that the other installation does not load this one's source.
    pythons = {"ours": [sys.executable], "other": [other, "-I"]}
    for output, ending in (("Page", "html"), ("Supplement", "xlsx")):
        paths = {name: scratch / f"{name}.{ending}" for name in pythons}
        runs = {name: [] for name in pythons}
        for name in [*pythons] * repeats:
            words = *pythons[name], "-m", "baitprey", "report", folder, "-o", paths[name]
            runs[name].append(time_and_memory(*words))
        best = {name: min(runs[name]) for name in pythons}
        cells = (
            f"{duration(t)}, {memory}, {megabytes(paths[n])}" for n, (t, memory) in best.items()
        )
        row(folder.name, output, *cells, f"{best['other'][0] / best['ours'][0]:.1f}×")


def megabytes(path):
    return f"{path.stat().st_size / 1e6:.2f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", type=Path, metavar="STUDY")
    parser.add_argument("--beside", metavar="PYTHON", help="the other installation's interpreter")
    parser.add_argument("--repeats", type=int, default=3, help="turns with --beside")
    given = parser.parse_args()
    if given.beside:
        header("Study", "Output", "Time, memory, file", "The other's", "Faster", name="report")
        measure = partial(time_beside, given.beside, given.repeats)
    else:
        header("Study", "Output", "Python, from memory", "Command, from the study's files", "Size")
        measure = time_outputs
    for folder in given.studies:
        with tempfile.TemporaryDirectory() as scratch:
            if str(folder) in SHAPES:
                SHAPES[str(folder)]().write_saint(Path(scratch, folder))
            measure(Path(scratch, folder) if str(folder) in SHAPES else folder, Path(scratch))


if __name__ == "__main__":
    main()
