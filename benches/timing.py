"""What the benchmarks share: clocks, and tables in Markdown."""

import subprocess
import sys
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
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run([str(word) for word in words], cwd=cwd, check=True, **quiet)


def peak_memory(*words, cwd=None):
    """Of a command. A small process starts it, since a child inherits its parent's peak."""
    code = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True)\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    kilobytes = subprocess.check_output([sys.executable, "-c", code, *map(str, words)], cwd=cwd)
    return f"{int(kilobytes) / 1024:,.0f} MB"


def duration(value):
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
