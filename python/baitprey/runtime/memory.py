"""Refuses work that cannot fit, before it starts."""

import sys
from pathlib import Path

from baitprey import _core
from baitprey.runtime.errors import BaitpreyError

ALWAYS_FITS = 256 << 20


def available_memory() -> int:
    available = _core.available_memory()
    if sys.platform == "linux":
        import resource

        # What `ulimit` allows, less what the process has mapped already.
        for kind, field in ((resource.RLIMIT_AS, 0), (resource.RLIMIT_DATA, 5)):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                pages = int(Path("/proc/self/statm").read_text().split()[field])
                available = min(available, max(limit - pages * resource.getpagesize(), 0))
    return available


def fits_memory(size: float) -> bool:
    return size <= ALWAYS_FITS or size <= available_memory()


def require_memory(size: float, what: str, remedy: str) -> None:
    if not fits_memory(size):
        raise BaitpreyError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, "
            f"and {available_memory() / 1e9:,.1f} GB are free. {remedy}"
        )
