"""Files in the private folder, which the browser knows only by a random key.

Each has a folder to itself, named by the key, so that it can keep its own name.
"""

import re
import secrets
from pathlib import Path

from baitprey.runtime import BaitpreyError

# Inputs are never served, so none can run as a page of the app.
INPUTS, RESULTS = Path("inputs"), Path("results")


def place(store: Path, name: str) -> Path:
    """For a new file. What could make a path of its name is replaced."""
    (folder := store / secrets.token_hex(8)).mkdir(parents=True)
    return folder / (re.sub(r'[\x00-\x1f<>:"/\\|?*]|\.$', "_", name) or "table")


def entry(path: Path) -> dict[str, str]:
    """What the browser is told of a file."""
    return {"key": path.parent.name, "name": path.name}


def find(store: Path, key: str) -> Path:
    """The key is compared with those that exist, and never joined to a path."""
    if found := [path for path in store.glob("*/*") if path.parent.name == key]:
        return found[0]
    raise BaitpreyError("The app no longer has that file. Drop it again.")


def without_folders(message: str) -> str:
    return re.sub(rf"({INPUTS}|{RESULTS})[/\\]\w{{16}}[/\\]", "", message)
