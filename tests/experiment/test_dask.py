"""A real scheduler and two worker processes, all on the loopback interface."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import pandas as pd
import pytest
import sklearn
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from pycredal.cli import main
from pycredal.datasets import load
from pycredal.experiment import compare

distributed = pytest.importorskip("distributed")

WORKER = """
import asyncio, sys
from distributed import Worker

async def serve():
    options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with Worker(sys.argv[1], nthreads=1, **options) as worker:
        await worker.finished()

asyncio.run(serve())
"""


def log(folder, name):
    with open(Path(folder) / name, "a") as file:
        file.write(f"{os.getpid()}\n")


def read_log(folder, name):
    return [int(pid) for pid in (folder / name).read_text().split()]


class Logged(GaussianNB):
    """Workers cannot import this class. While the file "hold" exists, late fits wait."""

    def __init__(self, folder=None):
        super().__init__()
        self.folder = folder

    def fit(self, X, y):
        log(self.folder, "fits")
        while (self.folder / "hold").exists() and len(read_log(self.folder, "fits")) > 10:
            time.sleep(0.02)
        return super().fit(X, y)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, scheduler_kwargs=scheduler, **options) as local:
        command = [sys.executable, "-c", WORKER, local.scheduler_address]
        folder = tmp_path_factory.mktemp("workers")
        workers = [subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) for _ in "ab"]
        try:
            local.wait_for_workers(2, timeout=120)
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def on_cluster(address, *arguments, **options):
    with distributed.Client(address), joblib.parallel_config(backend="dask"):
        return compare(*arguments, **options)


def test_the_command_prints_what_it_prints_locally(cluster, capsys):
    command = ["compare", "iris", "wine", "--learners", "sklearn.tree.DecisionTreeClassifier"]
    assert main([*command, "--folds", "2", "--scheduler", cluster[0]]) == 0
    remote = capsys.readouterr().out
    assert main([*command, "--folds", "2", "--jobs", "1"]) == 0
    assert remote == capsys.readouterr().out


def test_scikit_learns_settings_reach_the_workers(cluster):
    def is_set(*_):
        return sklearn.get_config()["transform_output"] == "pandas"

    with sklearn.config_context(transform_output="pandas"):
        results = on_cluster(cluster[0], {"b": GaussianNB()}, ["iris"], metrics={"set": is_set})
    assert set(results.scores["value"]) == {1}


def test_data_go_to_a_worker_once(cluster, tmp_path):
    address, workers = cluster

    def arrivals(dask_worker):
        """The data sets that a worker unpacked or fetched from another, with repetitions."""
        events = dask_worker.state.log
        return [e[0] for e in events if e[1:2] == ("put-in-memory",) and e[0].startswith("data-")]

    on_cluster(address, {"logged": Logged(tmp_path)}, ["digits"], cv=10, noise=[0, 0.1])
    assert set(read_log(tmp_path, "fits")) == {worker.pid for worker in workers}
    with distributed.Client(address) as client:
        for keys in client.run(arrivals).values():
            assert len(keys) == len(set(keys)) > 0


def test_a_worker_killed_halfway_changes_nothing(cluster, tmp_path):
    address, workers = cluster
    learners = {"logged": Logged(tmp_path), "tree": DecisionTreeClassifier()}
    experiment = {"datasets": [load("iris"), load("wine")], "noise": [0, 0.1]}
    (tmp_path / "hold").touch()
    (tmp_path / "fits").touch()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(on_cluster, address, learners, **experiment)
        while len(fits := read_log(tmp_path, "fits")) <= 10 and not running.done():
            time.sleep(0.02)
        next(worker for worker in workers if worker.pid == fits[10]).kill()
        (tmp_path / "hold").unlink()
        remote = running.result(timeout=120)
    assert len(read_log(tmp_path, "fits")) > 20  # the held fit ran again
    pd.testing.assert_frame_equal(remote.scores, compare(learners, **experiment).scores)
