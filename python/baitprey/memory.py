"""Refuses work that cannot fit, before it starts."""

from __future__ import annotations

import sys

from baitprey import _core
from baitprey.errors import BaitpreyError

ALWAYS_FITS = 256 << 20


def available_memory() -> int:
    available = _core.available_memory()
    if sys.platform != "win32":
        import resource

        limits = (resource.getrlimit(r)[0] for r in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
        available = min([available, *(n for n in limits if n != resource.RLIM_INFINITY)])
    return available


def fits_memory(size: float) -> bool:
    return size <= ALWAYS_FITS or size <= available_memory()


def require_memory(size: float, what: str, remedy: str) -> None:
    if not fits_memory(size):
        raise BaitpreyError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, "
            f"and {available_memory() / 1e9:,.1f} GB are free. {remedy}"
        )
