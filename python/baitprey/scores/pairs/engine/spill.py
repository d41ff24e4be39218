"""Sorts more pairs than memory holds, by way of temporary files."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from baitprey.runtime import BaitpreyError

Keys: TypeAlias = NDArray[np.uint64]
"""Scored pairs as the core packs them: two words each, and ascending order is best first."""

KEY = np.dtype([("high", np.uint64), ("low", np.uint64)])
SAMPLES_IN_BATCH = 1024
LEAST_BYTES_OF_ROW = 8


def require_disk(scratch: Path, spilled: int, written: int) -> None:
    size = spilled * KEY.itemsize + written * LEAST_BYTES_OF_ROW
    if size > (free := shutil.disk_usage(scratch).free):
        raise BaitpreyError(
            f"Writing {written:,} pairs would need at least {size / 1e9:,.1f} GB of disk in "
            f"{scratch}, and {free / 1e9:,.1f} GB are free. Keep only the best with --top N."
        )


def merged_on_disk(blocks: Iterable[Keys], scratch: Path, batch: int) -> Iterator[list[Keys]]:
    """Cut sorted blocks at common keys into batches of about `batch` pairs, best first."""
    stride = max(batch // SAMPLES_IN_BATCH, 1)
    # The file has no name, so nothing is left behind however the process ends.
    with tempfile.TemporaryFile(dir=scratch) as file:
        spans, samples = [], []
        for keys in blocks:
            start = file.tell() // KEY.itemsize
            file.write(keys.data)
            spans.append((start, start + len(keys) // 2))
            samples.append(keys.view(KEY)[::stride].copy())
            del keys

        def read(start: int, stop: int) -> Keys:
            file.seek(start * KEY.itemsize)
            return np.frombuffer(file.read((stop - start) * KEY.itemsize), np.uint64)

        step = batch // stride
        done = [start for start, _ in spans]
        for cut in np.sort(np.concatenate(samples))[step::step]:
            parts = []
            for block, (start, stop) in enumerate(spans):
                reach = min(start + stride * int(np.searchsorted(samples[block], cut)), stop)
                keys = read(done[block], max(reach, done[block]))
                taken = int(np.searchsorted(keys.view(KEY), cut))
                parts.append(keys[: 2 * taken])
                done[block] += taken
            yield parts
        yield [read(start, stop) for start, (_, stop) in zip(done, spans, strict=True)]
