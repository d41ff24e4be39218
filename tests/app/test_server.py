"""The app's guards and its processes, against servers that these tests start."""

import json
import os
import signal
import stat
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import baitprey as bp
import pytest
from serving import started
from support import ROOT, run

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes through /proc")
TABLE = b"gene\tKIN_1\tKIN_2\tGFP_1\tGFP_2\nKIN\t30\t35\t0\t0\nA\t9\t8\t1\t0\nB\t5\t6\t5\t7\n"


class App:
    def __init__(self, process, link, temporary):
        address = urlsplit(link)
        self.process, self.port, self.temporary = process, address.port, temporary
        [self.token] = parse_qs(address.query)["token"]

    def send(self, method, path, body=None, headers=(), **query):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        query = urlencode({"token": self.token} | query)
        connection.request(method, f"{path}?{query}", body, dict(headers))
        return connection

    def request(self, *arguments, **options):
        with closing(self.send(*arguments, **options)) as connection:
            response = connection.getresponse()
            return response.status, response.read().decode()

    def upload(self, name, content=TABLE):
        return json.loads(self.request("POST", "/inputs", content, name=name)[1])

    def ask(self, task, given):
        lines = self.request("POST", f"/tasks/{task}", json.dumps(given))[1].splitlines()
        return json.loads(lines[-1])

    def survey(self, table):
        return self.ask("survey", {"table": table, "design": None, "choices": {}})

    def files(self):
        return {
            Path(folder, name) for folder, _, names in os.walk(self.temporary) for name in names
        }

    def workers(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return {int(pid) for children in lists for pid in children.read_text().split()}

    def start_long_work(self):
        """The connection of a ZIP that is being made."""
        files = self.ask("example", {})["answer"]
        columns = self.ask("survey", files | {"choices": {}})["answer"]["columns"]
        cells = (
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        )
        work = files | {"choices": {}, "rows": [{"cells": c, "isLeftOut": False} for c in cells]}
        connection = self.send("POST", "/tasks/bundle", json.dumps(work))
        assert "step" in json.loads(connection.getresponse().readline())
        return connection


def serving(folder):
    with started(TMPDIR=str(folder)) as (process, link):
        yield App(process, link, folder)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    yield from serving(tmp_path_factory.mktemp("app"))


@pytest.fixture
def own_app(tmp_path):
    yield from serving(tmp_path)


def soon(is_true):
    deadline = time.monotonic() + 20
    while not is_true() and time.monotonic() < deadline:
        time.sleep(0.02)
    return is_true()


@pytest.mark.parametrize("path", ["/", "/inputs", "/results/1", "/tasks/example", "/other"])
@pytest.mark.parametrize("token", ["", "wrong", "ü"])
def test_nothing_is_served_without_the_token(app, path, token):
    for method in ("GET", "POST"):
        status, text = app.request(method, path, token=token)
        assert status == 403
        assert app.token not in text


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "localhost:{}", 200),
        ("Host", "foreign.test:{}", 403),
        ("Host", "127.0.0.1.foreign.test:{}", 403),
        ("Origin", "http://127.0.0.1:{}", 200),
        ("Origin", "http://foreign.test:{}", 403),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "null", 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(app, header, value, status):
    headers = {header: value.format(app.port)}
    assert app.request("GET", "/", headers=headers)[0] == status
    assert app.request("POST", "/inputs", TABLE, headers)[0] == status


@on_linux
def test_it_listens_on_the_loopback_address_alone_and_keeps_its_folder_private(app):
    sockets = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
    listening = [local for _, local, _, state, *_ in sockets if state == "0A"]
    ours = [local for local in listening if local.endswith(f":{app.port:04X}")]
    assert ours == [f"0100007F:{app.port:04X}"]
    [folder] = app.temporary.iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


@pytest.mark.parametrize("name", ["../../../up.tsv", "..\\..\\up.tsv", "..", "", "a\0b\n.tsv"])
def test_a_files_name_is_never_a_path(app, name):
    before = app.files()
    stored = app.upload(name)
    [path] = app.files() - before
    assert path.relative_to(app.temporary).parts[1:] == ("inputs", stored["key"], stored["name"])
    assert app.survey(stored)["answer"]["seen"] == [3, 3, 2, 1]


def test_a_key_is_never_a_path_and_an_upload_is_never_served(app):
    key = app.upload("page.html")["key"]
    for wrong in (f"../inputs/{key}", "*", str(app.temporary)):
        assert "no longer has that file" in app.survey({"key": wrong})["error"]
    for path in (f"/results/{key}", f"/results/..%2Finputs%2F{key}", f"/inputs/{key}"):
        assert app.request("GET", path)[0] in (400, 404)


def test_too_large_a_file_is_refused_before_any_of_it_is_sent(app):
    refusal = app.request("POST", "/inputs", headers={"Content-Length": str(4 * 10**9 + 1)})
    assert refusal == (413, "That is past the limit of 4 GB.")
    assert app.request("POST", "/inputs", headers={"Transfer-Encoding": "chunked"})[0] == 411


def test_an_upload_that_breaks_off_leaves_nothing(app):
    before = app.files()
    with closing(app.send("POST", "/inputs", TABLE, {"Content-Length": "9999"})):
        assert soon(lambda: app.files() != before)
    assert soon(lambda: app.files() == before)


def test_errors_name_the_users_file_and_end_nothing(app):
    assert app.survey(app.upload("notes.txt", b"Some words\n"))["error"].startswith("notes.txt")
    assert app.request("POST", "/tasks/survey", "{")[0] == 400
    assert "baitprey failed" in app.ask("survey", {})["error"]
    assert app.survey(app.upload("table.tsv"))["answer"]["controls"] == ["GFP_1", "GFP_2"]


def test_files_that_are_dropped_together_are_told_apart(app):
    sheet = app.upload("a.csv", b"run,bait,type\nKIN_1,KIN,T\nGFP_1,GFP,C\n")
    table, sets = app.upload("baitprey interactions.tsv"), app.upload("c.gmt.gz")
    found = app.ask("sort", {"files": [sets, sheet, table]})["answer"]
    assert (found["table"], found["design"], found["sets"]) == (table, sheet, [sets])
    assert "only one of" in app.ask("sort", {"files": [table, app.upload("b.tsv")]})["error"]


def test_saints_three_files_are_one_table(app):
    paths = (ROOT / "tests/io/cases/clean-spc").glob("*.dat")
    files = [app.upload(path.name, path.read_bytes()) for path in paths]
    table = app.ask("sort", {"files": files})["answer"]["table"]
    assert set(app.survey(table)["answer"]["columns"]["type"]) == {"T", "C"}


def test_the_grid_knows_each_run_by_the_name_that_a_remedy_will_use(app):
    folder = ROOT / "tests/cli/lab-cases/design-names-lfq-columns"
    paths = folder / "proteinGroups.txt", folder / "design.tsv"
    table, design = (app.upload(path.name, path.read_bytes()) for path in paths)
    grid = app.ask("survey", {"table": table, "design": design, "choices": {}})["answer"]
    assert grid["names"] == bp.read(*paths).design.run.tolist() != grid["columns"]["run"]


def test_a_taken_port_is_refused_with_a_remedy(app):
    done = run("baitprey", "app", "--no-browser", "--port", app.port)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Leave --port out" in done.stderr


@on_linux
def test_closing_a_request_ends_its_work(app):
    with closing(app.start_long_work()):
        before = app.workers()
    assert soon(lambda: len(before - app.workers()) == 1)
    assert not [path for path in app.files() if path.suffix == ".zip"]


@on_linux
def test_a_worker_that_dies_is_replaced(app):
    table = app.upload("table.tsv")
    for pid in app.workers():
        os.kill(pid, signal.SIGKILL)
    assert soon(lambda: not app.workers())
    assert "answer" in app.survey(table)


@on_linux
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_ending_it_leaves_no_file_and_no_process(own_app, app, name):
    assert own_app.token != app.token
    with closing(own_app.send("POST", "/tasks/example", "{}")):
        own_app.upload("table.tsv")
        workers = own_app.workers()
        own_app.process.send_signal(signal.Signals[name])
        said = own_app.process.communicate(timeout=20)[1]
    assert said.splitlines()[1:] == ["Stopped."]
    assert list(own_app.temporary.iterdir()) == []
    assert workers
    assert not any(Path(f"/proc/{pid}").exists() for pid in workers)
