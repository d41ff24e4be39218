"""Files in and out: `text` → `layouts` → `design` → a study; `known` pairs and sets; `output`."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from baitprey.io.drafting import draft_design as draft_design
    from baitprey.io.known.priors import read_groups as read_groups
    from baitprey.io.layouts.saint import read_saint as read_saint
    from baitprey.io.output.files import atomic as atomic
    from baitprey.io.output.writer import check_output as check_output
    from baitprey.io.output.writer import write as write
    from baitprey.io.output.writer import write_workbook as write_workbook
    from baitprey.io.reading import read as read

# Names load on first use, so that a command pays only for the formats that it meets.
# `read_results` is here for users only: our own code takes it from `scores`.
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
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'baitprey.io' has no attribute {name!r}")
    return getattr(importlib.import_module(f"baitprey.{_HOMES[name]}"), name)
