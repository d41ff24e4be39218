"""Times whole processes on a large study and on one ten times its size, with their peak memory.

simulate_large.py writes both. With --beside, another installation is timed on the first instead.
"""

import argparse
import signal
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from timing import duration, execute, header, installed, row, seconds, time_and_memory


def commands(folder):
    prior = folder / "prior.txt"
    triple = [folder / name for name in ("inter.dat", "prey.dat", "bait.dat")]

    def score(*words, output="out.tsv"):
        return ["baitprey", "score", folder, "-o", output, *words]

    return {
        "`score`: partners, with SAINTexpress's columns": score(),
        "partners": score("-m", "partners"),
        "SAINTexpress": score("-m", "saintexpress"),
        "SAINTexpress with a prior": score("-m", "saintexpress", "--prior", prior),
        "`SAINTexpress-spc` with a prior": ["SAINTexpress-spc", *triple, prior],
        "CompPASS": score("-m", "comppass"),
        "MiST": score("-m", "mist"),
        "Fold changes": score("-m", "fold_changes"),
        "PE, `--top 1000000`": score("-m", "pe", "--top", 1_000_000),
        "PE, all pairs": score("-m", "pe"),
        "Hart, `--top 25000`": score("-m", "hart", "--top", 25_000),
        "Co-enrichment, `--top 1000000`": score("-m", "coenrichment", "--top", 1_000_000),
        "Co-enrichment, `--top 25000 --fdr`": score("-m", "coenrichment", "--top", 25_000, "--fdr"),
        "xlsx, 450,000 rows": score("-m", "saintexpress", "--top", 450_000, output="out.xlsx"),
        "`complexes`": ["baitprey", "complexes", folder, "-o", "out.tsv"],
        "`evaluate`, every method": ["baitprey", "evaluate", folder, "--gold", prior],
        "`report`": ["baitprey", "report", folder, "-o", "out.html"],
        "`report`, the supplement": ["baitprey", "report", folder, "-o", "out.xlsx"],
    }


def slowest_stop(words, wall, scratch):
    """The longest wait after Ctrl-C, pressed at four moments of the run."""
    waits = []
    for fifth in range(1, 5):
        with subprocess.Popen(
            list(map(str, words)),
            cwd=scratch,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as process:
            time.sleep(wall * fifth / 5)
            start = time.perf_counter()
            process.send_signal(signal.SIGINT)
        waits.append(time.perf_counter() - start)
    return max(waits)


def growth(label, folders, scratch, with_stops):
    small, large = ([installed(w[0]), *w[1:]] for w in (commands(f)[label] for f in folders))
    (_, peak), (wall, large_peak) = (
        time_and_memory(*words, cwd=scratch) for words in (small, large)
    )
    first = seconds(partial(execute, *small, cwd=scratch))
    stop = [duration(slowest_stop(large, wall, scratch))] if with_stops else []
    times = f"{duration(first)}, {peak}", f"{duration(wall)}, {large_peak}"
    row(label, *times, f"{wall / first:.1f}×", *stop)


def beside(label, folder, other, scratch):
    program, *words = commands(folder)[label]
    try:
        theirs = seconds(partial(execute, other / program, *words, cwd=scratch))
    except subprocess.CalledProcessError:
        return
    ours = seconds(partial(execute, installed(program), *words, cwd=scratch))
    row(label, duration(ours), duration(theirs), f"{theirs / ours:.2f}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", type=lambda name: Path(name).resolve())
    parser.add_argument("--beside", type=Path, help="the folder of another baitprey's commands")
    parser.add_argument("--stops", action="store_true", help="also time the wait after Ctrl-C")
    parser.add_argument("--only", nargs="*", default=[""], help="the rows with one of these words")
    given = parser.parse_args()
    if given.beside:
        header("Work", "Ours", "The other", "Ratio")
    else:
        header(
            "Work",
            "Large",
            "Tenfold",
            "Growth",
            *["Wait after Ctrl-C"] * given.stops,
            name="growth",
        )
    for label in commands(given.studies[0]):
        with tempfile.TemporaryDirectory() as scratch:
            if not any(word in label for word in given.only):
                continue
            if given.beside:
                beside(label, given.studies[0], given.beside.resolve(), scratch)
            else:
                growth(label, given.studies, scratch, given.stops)


if __name__ == "__main__":
    main()
