"""Files in and out: one table reader (`sheet`), one writer (`writer`), and the formats on top."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from baitprey.io.drafting import draft_design
    from baitprey.io.known.priors import read_groups
    from baitprey.io.layouts.saint import read_saint
    from baitprey.io.output.files import atomic
    from baitprey.io.output.writer import check_output, write, write_workbook
    from baitprey.io.reading import read
    from baitprey.scores.results import read_results

# Names load on first use, so that a command pays only for the formats that it meets.
_HOMES = {
    "atomic": "io.output.files",
    "check_output": "io.output.writer",
    "draft_design": "io.drafting",
    "read": "io.reading",
    "read_groups": "io.known.priors",
    "read_results": "scores.results",
    "read_saint": "io.layouts.saint",
    "write": "io.output.writer",
    "write_workbook": "io.output.writer",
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
    "write_workbook",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'baitprey.io' has no attribute {name!r}")
    return getattr(importlib.import_module(f"baitprey.{_HOMES[name]}"), name)
