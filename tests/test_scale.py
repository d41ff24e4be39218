"""Results that do not fit in memory, and work that is spread over workers."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import baitprey as bp
import pandas as pd
import pytest
from baitprey.model.table import Table
from baitprey.runtime import memory
from baitprey.scores.pairs.engine import ranking
from support import run

STUDY = bp.simulate(baits=8, proteins=300)
PAIR_METHODS = [name for name, method in bp.METHODS.items() if method.kind == "pairs"]


def assert_identical(actual, expected):
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


@pytest.mark.parametrize(
    "options", [{"p": 1}, {"standard_error": True, "fdr": True}, {"top": 7777}], ids=str
)
@pytest.mark.parametrize("at_once", [700, 5000, 10**6])
def test_batches_are_the_table_in_bounded_pieces(monkeypatch, tmp_path, options, at_once):
    monkeypatch.setattr(ranking, "PAIRS_AT_ONCE", at_once)
    monkeypatch.setattr(ranking, "PAIRS_IN_BATCH", 400)
    batches = list(bp.METHODS["sai"].start(STUDY, **options).batches(tmp_path))
    assert len(batches) > 1
    assert max(map(len, batches)) <= 400
    assert_identical(Table.concatenate(batches).to_frame(), bp.sai(STUDY, **options))
    assert not list(tmp_path.iterdir())


def test_a_table_that_cannot_fit_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setattr(memory, "ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "available_memory", lambda: 500_000)
    with pytest.raises(bp.BaitpreyError, match=r"pairs would need .* --top N"):
        bp.pe(STUDY, p=1)
    assert len(bp.pe(STUDY, p=1, top=1000)) == 1000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_ulimit_leaves_only_what_is_not_yet_in_use():
    code = (
        "import mmap, resource; from baitprey.runtime.memory import available_memory\n"
        "resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))\n"
        "taken = mmap.mmap(-1, 2**30)\n"
        "assert 0 < available_memory() < 2**30"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        yield executor


@pytest.mark.parametrize("name", PAIR_METHODS)
@pytest.mark.parametrize("options", [{}, {"top": 100, "fdr": True}], ids=["all", "top"])
def test_an_executor_changes_nothing(processes, name, options):
    score = getattr(bp, name)
    expected = score(STUDY, **options)
    assert_identical(score(STUDY, executor=processes, **options), expected)
    with ThreadPoolExecutor(3) as threads:
        assert_identical(score(STUDY, executor=threads, **options), expected)


def test_an_executor_feeds_a_stream(processes, monkeypatch, tmp_path):
    monkeypatch.setattr(ranking, "PAIRS_AT_ONCE", 700)
    monkeypatch.setattr(ranking, "PAIRS_IN_BATCH", 200)
    batches = list(bp.METHODS["pe"].start(STUDY, executor=processes).batches(tmp_path))
    assert_identical(Table.concatenate(batches).to_frame(), bp.pe(STUDY))


def test_a_users_scorer_runs_on_an_executor(processes):
    scorer, options = partial(bp.hart, p=1), {"trials": 6, "standard_error": True}
    expected = bp.ensemble(STUDY, scorer, **options)
    assert_identical(bp.ensemble(STUDY, scorer, executor=processes, **options), expected)
    with pytest.raises(TypeError, match="has no len"):
        bp.ensemble(STUDY, len, executor=processes)


def test_calls_from_several_threads():
    calls = [bp.pe, bp.saintexpress, bp.coenrichment, bp.hart] * 2
    fresh = bp.simulate(baits=8, proteins=300)
    with ThreadPoolExecutor(len(calls)) as threads:
        results = list(threads.map(lambda score: score(fresh), calls))
    for score, result in zip(calls, results, strict=True):
        assert_identical(result, score(STUDY))


@pytest.mark.skipif(os.name == "nt", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("name", ["pe", "coenrichment", "saintexpress"])
def test_a_forked_child_can_score_after_its_parent(name):
    expected = bp.score(STUDY, name)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_identical(pool.apply_async(bp.score, (STUDY, name)).get(timeout=60), expected)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_the_command_uses_a_dask_scheduler(client, tmp_path):
    STUDY.write_saint(tmp_path)
    local = run("baitprey", "score", tmp_path, "-m", "pe", "-o", "-")
    before = client.cluster.scheduler.n_tasks
    address = client.scheduler.address
    spread = run("baitprey", "score", tmp_path, "-m", "pe", "-o", "-", "--scheduler", address)
    assert local.stdout.startswith("ProteinA")
    assert (spread.returncode, spread.stdout) == (0, local.stdout)
    assert client.cluster.scheduler.n_tasks > before


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
@pytest.mark.parametrize("as_executor", [False, True], ids=["client", "executor"])
def test_a_dask_worker_may_die_mid_run(client, as_executor):
    client.wait_for_workers(2)
    pids, scheduler = client.run(os.getpid), client.cluster.scheduler
    finished, killed = threading.Event(), []

    def kill_a_busy_worker():
        while not killed and not finished.wait(0.002):
            for address, worker in list(scheduler.workers.items()):
                if not killed and worker.processing and worker.has_what:
                    os.kill(pids[address], signal.SIGKILL)
                    killed.append(address)

    executor = client.get_executor(pure=False) if as_executor else client
    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    try:
        spread = bp.hart(STUDY, trials=5000, executor=executor)
    finally:
        finished.set()
        killer.join()
    assert killed
    assert_identical(spread, bp.hart(STUDY, trials=5000))
