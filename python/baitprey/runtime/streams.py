"""Standard output and error, which may be closed, full, or a pipe that nobody reads any more."""

import os
from contextlib import suppress
from typing import IO, Any


def abandon(stream: IO[Any]) -> None:
    """Let what still waits for a broken stream go nowhere, so that Python's last flush succeeds."""
    with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())


def tell(stream: IO[str] | None, *lines: str) -> None:
    """Work goes on when nobody listens. `print` would take a missing stream for standard output."""
    if stream is not None:
        try:
            stream.write("".join(f"{line}\n" for line in lines))
            stream.flush()
        except OSError:
            abandon(stream)
