"""Files in and out: one table reader (`sheet`), one writer (`writer`), and the formats on top."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from baitprey.io.draft import draft_design
    from baitprey.io.files import atomic
    from baitprey.io.priors import read_groups
    from baitprey.io.reading import read
    from baitprey.io.results import read_results
    from baitprey.io.saint import read_saint
    from baitprey.io.writer import check_output, write

# Names load on first use, so that a command pays only for the formats that it meets.
_HOMES = {
    "atomic": "files",
    "check_output": "writer",
    "draft_design": "draft",
    "read": "reading",
    "read_groups": "priors",
    "read_results": "results",
    "read_saint": "saint",
    "write": "writer",
}

__all__ = [
    "atomic",
    "check_output",
    "draft_design",
    "read",
    "read_groups",
    "read_results",
    "read_saint",
    "write",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'baitprey.io' has no attribute {name!r}")
    return getattr(importlib.import_module(f"baitprey.io.{_HOMES[name]}"), name)
