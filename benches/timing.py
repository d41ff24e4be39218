"""What the benchmarks share: clocks, and tables in Markdown.

With BAITPREY_PUBLISH set, a table that has a name also replaces its copy on the page on speed.
"""

import atexit
import os
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

from pages import publish

PATIENCE_SECONDS = 3.0
_tables = []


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


def time_and_memory(*words, cwd=None):
    """Of one run. A small process starts the command, since a child inherits its parent's peak."""
    code = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True)\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    kilobytes = subprocess.check_output([sys.executable, "-c", code, *map(str, words)], cwd=cwd)
    return time.perf_counter() - start, f"{int(kilobytes) / 1024:,.0f} MB"


def duration(value):
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def header(*titles, name=None):
    print()
    _tables.append((name, titles, []))
    for cells in (titles, ["---"] * len(titles)):
        _print(cells)


def row(*cells):
    _, titles, rows = _tables[-1]
    rows.append(dict(zip(titles, cells, strict=True)))
    _print(cells)


def _print(cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


@atexit.register
def _publish():
    # A run that failed has left its traceback, and perhaps half a table.
    if os.environ.get("BAITPREY_PUBLISH") and not hasattr(sys, "last_value"):
        for name, _, rows in _tables:
            if name and rows:
                publish(name, rows, "reference/speed.md")
