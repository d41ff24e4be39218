"""The web server: who may ask, the four things that may be asked for, and who does the work."""

import asyncio
import base64
import hashlib
import json
import secrets
import shutil
import socket
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from string import Template

import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    Response,
    StreamingResponse,
)
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from baitprey.app.store import INPUTS, RESULTS, entry, find, place
from baitprey.runtime import BaitpreyError

LOOPBACK = "127.0.0.1"
MOST_FILE_BYTES, MOST_TASK_BYTES = 4 * 10**9, 10**8
SCRIPTS = ("shared.js", "files.js", "grid.js", "result.js", "app.js")
DIED = b'{"error": "The work stopped, perhaps for lack of memory. Your choices are kept."}\n'
# These have their own process, so that a moved cutoff never waits for a picture.
DRAWING_TASKS = ("pictures", "bundle")
# The token is in the address, which no link may pass on.
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
}


def serve(port: int, announce: Callable[[str], object]) -> None:
    """Announce the link, serve until told to end, and remove all files. Port 0 is any free one."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise BaitpreyError(f"Port {port} is taken or not allowed. Leave --port out.") from error
    # Else the end of a short reply waits 40 ms for the browser to acknowledge its start.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    with listener, tempfile.TemporaryDirectory(prefix="baitprey-") as folder:
        server = _Server(Path(folder), port, token)
        announce(f"http://{LOOPBACK}:{port}/?token={token}")
        asyncio.run(server.serve([listener]))


class _Server(uvicorn.Server):
    def __init__(self, folder: Path, port: int, token: str) -> None:
        self.quick, self.drawing = Workers(folder), Workers(folder)
        app = Starlette(
            routes=[
                Route("/", _page),
                Route("/inputs", _upload, methods=["POST"]),
                Route("/results/{key}", _download),
                Route("/tasks/{name}", _task, methods=["POST"]),
            ],
            middleware=[Middleware(_guarded, port, token)],
            exception_handlers=dict.fromkeys([ValueError, OSError, ClientDisconnect], _refusal),
        )
        app.state.folder, app.state.quick, app.state.drawing = folder, self.quick, self.drawing
        config = uvicorn.Config(
            app, ws="none", lifespan="off", log_level="error", headers=list(HEADERS.items())
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await asyncio.gather(self.quick.warm_up(), self.drawing.warm_up())
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Neither long work nor a long upload is waited for."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.gather(self.quick.close(), self.drawing.close())
        await super().shutdown(sockets)


class Workers:
    """Runs tasks in other processes, so that they can be stopped and cannot end the server.

    One process waits between tasks, with its modules loaded and its last analysis at hand.
    """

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


def _guarded(app: ASGIApp, port: int, token: str) -> ASGIApp:
    """Any web page can send requests to this machine, and can point its own name at it."""
    hosts = {f"{name}:{port}" for name in (LOOPBACK, "localhost")}

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        host = request.headers.get("host")
        is_local = host in hosts and request.headers.get("origin") in (None, f"http://{host}")
        given = request.query_params.get("token", "")
        is_allowed = is_local and secrets.compare_digest(given.encode(), token.encode())
        refusal = PlainTextResponse("Open the link that baitprey printed when it started.", 403)
        await (app if is_allowed else refusal)(scope, receive, send)

    return guard


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, OSError):
        return PlainTextResponse(f"The file could not be stored: {error.strerror}.", 507)
    return PlainTextResponse(str(error), 400)


def _page(_: Request) -> Response:
    """One file, whose policy lets it run its own script and reach this server alone."""
    script = "\n".join(map(_asset, SCRIPTS))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data:; connect-src 'self'; frame-src 'self'; form-action 'none'; base-uri 'none'"
    )
    page = Template(_asset("app.html")).substitute(
        style=_asset("app.css"), script=script, most_bytes=MOST_FILE_BYTES
    )
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})


def _asset(name: str) -> str:
    return files("baitprey.app").joinpath("assets", name).read_text("utf-8")


async def _upload(request: Request) -> Response:
    _check_size(request, MOST_FILE_BYTES)
    path = place(request.app.state.folder / INPUTS, request.query_params.get("name", ""))
    try:
        with path.open("wb") as file:
            async for piece in request.stream():
                file.write(piece)
    except BaseException:
        shutil.rmtree(path.parent)
        raise
    return JSONResponse(entry(path))


def _download(request: Request) -> Response:
    """Once only, or a page would be left for each cutoff that was ever tried."""
    path = find(request.app.state.folder / RESULTS, request.path_params["key"])
    return FileResponse(path, background=BackgroundTask(shutil.rmtree, path.parent))


async def _task(request: Request) -> Response:
    _check_size(request, MOST_TASK_BYTES)
    name, state = request.path_params["name"], request.app.state
    workers = state.drawing if name in DRAWING_TASKS else state.quick
    lines = workers.run(name, await request.json())
    return StreamingResponse(lines, media_type="application/x-ndjson")


def _check_size(request: Request, most: int) -> None:
    """By the declared length, so that nothing has to arrive first. No more than that is read."""
    if "content-length" not in request.headers or "transfer-encoding" in request.headers:
        raise HTTPException(411)
    if int(request.headers["content-length"]) > most:
        raise HTTPException(413, f"That is past the limit of {most / 10**9:g} GB.")
