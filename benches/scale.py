"""Times whole processes on large studies, with their peak memory: scale.py STUDY..."""

import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from timing import duration, execute, header, installed, peak_memory, row, seconds


def commands(folder):
    files = [folder / name for name in ("inter.dat", "prey.dat", "bait.dat", "prior.txt")]
    score = [installed("baitprey"), "score", folder, "-o", "out.tsv"]
    return {
        "SAINTexpress with its prior": [*score, "--prior", files[-1]],
        "`SAINTexpress-spc` with its prior": [installed("SAINTexpress-spc"), *files],
        "PE, `--top 1000000`": [*score, "-m", "pe", "--top", "1000000"],
        "PE, all pairs": [*score, "-m", "pe"],
        "co-enrichment, `--top 1000000`": [*score, "-m", "coenrichment", "--top", "1000000"],
    }


def slowest_stop(words, wall, scratch):
    """The longest wait after Ctrl-C, pressed at nine moments of the run."""
    waits = []
    for tenth in range(1, 10):
        with subprocess.Popen(
            words,
            cwd=scratch,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        ) as process:
            time.sleep(wall * tenth / 10)
            start = time.perf_counter()
            process.send_signal(signal.SIGINT)
        waits.append(time.perf_counter() - start)
    return max(waits)


def main():
    header("Study", "Work", "Time", "Peak memory", "Longest wait after Ctrl-C")
    for folder in (Path(name).resolve() for name in sys.argv[1:]):
        for label, words in commands(folder).items():
            with tempfile.TemporaryDirectory() as scratch:
                peak = peak_memory(*words, cwd=scratch)
                wall = seconds(partial(execute, *words, cwd=scratch))
                stop = slowest_stop(words, wall, scratch)
            row(folder.name, label, duration(wall), peak, duration(stop))


if __name__ == "__main__":
    main()
