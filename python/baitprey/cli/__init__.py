"""The command line. Each command is the ``command`` of the module of its name."""

import os

from baitprey.cli.process import plain_errors, prepare_process

# NumPy's BLAS takes longer to start its threads than a small study takes to score.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> None:
    with plain_errors():
        prepare_process()
        from baitprey.cli.commands import baitprey

        # On Windows click would expand * and %NAME% in the names of runs and columns too.
        baitprey(windows_expand_args=False)
