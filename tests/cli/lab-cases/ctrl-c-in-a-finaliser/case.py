"""Ctrl-C arrives within a callback of the garbage collector, as 1 in 20 do during a report."""

import gc
import runpy
import signal
import sys


def press(*_):
    if "matplotlib" in sys.modules:
        gc.callbacks.remove(press)
        signal.raise_signal(signal.SIGINT)


signal.signal(signal.SIGINT, signal.default_int_handler)
gc.callbacks.append(press)
sys.argv = ["baitprey", "report", "table.tsv", "--design", "design.tsv", "-o", "r.html"]
runpy.run_module("baitprey", run_name="__main__")
