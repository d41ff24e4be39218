"""Runs tasks in other processes, so that they can be stopped and cannot end the server."""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

DIED = b'{"error": "The work stopped, perhaps for lack of memory. Your choices are kept."}\n'


class Workers:
    """One process waits between tasks, with its modules loaded and its last analysis at hand."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._started: list[Process] = []
        self._waiting: Process | None = None

    async def warm_up(self) -> None:
        self._waiting = self._waiting or await self._start()

    async def run(self, *task: object) -> AsyncIterator[bytes]:
        """Lines of JSON: any progress, then the answer. To stop reading is to stop the work."""
        worker, self._waiting = self._waiting, None
        if worker is None or worker.returncode is not None:
            worker = await self._start()
        assert worker.stdin and worker.stdout  # noqa: PT018
        spare: Process | None = worker
        try:
            worker.stdin.write(json.dumps(task).encode() + b"\n")
            while (line := await worker.stdout.readline()).startswith(b'{"step"'):
                yield line
            spare, self._waiting = (self._waiting, worker) if line else (worker, self._waiting)
            yield line or DIED
        finally:
            _kill(spare)

    async def close(self) -> None:
        for worker in self._started:
            _kill(worker)
            await worker.wait()

    async def _start(self) -> Process:
        # In a session of its own it leaves Ctrl-C to the server. A line may list every gene.
        worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "baitprey.app.tasks"),
            cwd=self._folder,
            stdin=PIPE,
            stdout=PIPE,
            limit=2**28,
            start_new_session=True,
        )
        self._started.append(worker)
        return worker


def _kill(worker: Process | None) -> None:
    if worker is not None:
        with suppress(ProcessLookupError):
            worker.kill()
