"""A worker, in the private folder: a line of JSON names a task, and others give its answer."""

import importlib
import json
import sys
import traceback
import warnings

from baitprey.app.store import without_folders
from baitprey.app.tasks import TASKS
from baitprey.runtime import BaitpreyError
from baitprey.runtime.errors import BaitpreyWarning
from baitprey.runtime.progress import LISTENER


def main(*modules: str) -> None:
    """Load the modules while nobody waits, then work until the server goes."""
    for module in modules:
        importlib.import_module(module)
    # The page shows them as notes.
    warnings.simplefilter("ignore", BaitpreyWarning)
    LISTENER.set(lambda step, share: _send(step=without_folders(step), share=share))
    for name, given in map(json.loads, sys.stdin.buffer):
        try:
            _send(answer=TASKS[name](given))
        except (BaitpreyError, OSError) as error:
            _send(error=without_folders(str(error)))
        except Exception as error:
            traceback.print_exc()
            _send(error=f"baitprey failed with {error!r}. Please report what its window shows.")


def _send(**message: object) -> None:
    print(json.dumps(message), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
