"""What the benchmarks share: clocks, and tables in Markdown."""

import os
import subprocess
import sysconfig
import time
from pathlib import Path

PATIENCE_SECONDS = 3.0


def seconds(work, repeats=5):
    """The best wall time of a few calls, or of fewer where they are slow."""
    times = []
    while len(times) < repeats and sum(times) < PATIENCE_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def installed(command):
    return Path(sysconfig.get_path("scripts")) / command


def execute(*words, cwd=None):
    """Runs a command quietly, and returns its peak memory in MB."""
    words = [str(word) for word in words]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, cwd=cwd, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words)
    return usage.ru_maxrss / 1024


def duration(value):
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
