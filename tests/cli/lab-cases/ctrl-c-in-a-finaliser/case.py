"""Ctrl-C arrives within a callback of the garbage collector, as 1 in 20 do during a report."""

import gc
import runpy
import signal
import sys


def press(*_):
    gc.callbacks.remove(press)
    signal.raise_signal(signal.SIGINT)


def collect_once_the_page_is_begun(event, arguments):
    if event == "import" and arguments[0] == "baitprey.reporting.page":
        gc.callbacks.append(press)
        gc.collect()


signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(collect_once_the_page_is_begun)
sys.argv = ["baitprey", "report", "table.tsv", "--design", "design.tsv", "-o", "r.html"]
runpy.run_module("baitprey", run_name="__main__")
