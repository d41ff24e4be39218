"""Workers that are missing or lost give a message."""

import os
import sys
import threading
import warnings
from concurrent.futures import ProcessPoolExecutor

import baitprey as bp
import pytest
from baitprey.runtime import workers

distributed = pytest.importorskip("distributed")


class LabClient(distributed.Client):
    pass


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with distributed.LocalCluster(n_workers=0, processes=False, silence_logs=50, **options) as one:
        yield one


def on_waiting(monkeypatch, action):
    def heard(message, *_, **__):
        if "no workers. Waiting" in str(message):
            threading.Thread(target=action).start()

    monkeypatch.setattr(workers, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(warnings, "showwarning", heard)


def test_a_subclass_of_the_client_waits_aloud_for_a_worker(cluster, monkeypatch):
    on_waiting(monkeypatch, lambda: cluster.scale(1))
    study = bp.simulate(baits=4, proteins=60)
    with LabClient(cluster, set_as_default=False) as client:
        assert bp.pe(study, trials=8, executor=client).equals(bp.pe(study, trials=8))


def test_a_lost_scheduler(cluster, monkeypatch):
    on_waiting(monkeypatch, cluster.close)
    with (
        workers.cluster(cluster.scheduler_address) as client,
        pytest.raises(bp.BaitpreyError, match="scheduler were lost"),
    ):
        list(workers.results_in_order(client, max, 1, [2]))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_killed_process():
    with ProcessPoolExecutor(1) as pool, pytest.raises(bp.BaitpreyError, match="were lost"):
        list(workers.results_in_order(pool, os.kill, pool.submit(os.getpid).result(), [9]))
