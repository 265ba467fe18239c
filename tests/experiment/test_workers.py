import os
import subprocess
import sys
import threading
import time
import warnings
from unittest import mock

import joblib
import pandas as pd
import pytest
from sklearn.model_selection import ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_info, threadpool_limits

from pycredal.experiment import _fit_memory, _workers, compare

BAYES = {"bayes": GaussianNB()}


class Noisy(GaussianNB):
    def fit(self, X, y):
        warnings.warn("a doubt", stacklevel=1)
        return super().fit(X, y)


class CrashesOnWine(GaussianNB):
    def fit(self, X, y):
        if X.shape[1] == 13:
            os._exit(1)
        return super().fit(X, y)


@pytest.mark.filterwarnings("ignore:a doubt", "ignore:.*converge")
def test_processes_give_the_results_of_one_job_and_pass_warnings_on():
    learners = {"svm": LinearSVC(dual=True, max_iter=20), "own": Noisy()}
    experiment = {"datasets": ["iris"], "noise": [0, 0.1], "metrics": ["accuracy"]}
    with pytest.warns(UserWarning, match="own: a doubt"):
        parallel = compare(learners, **experiment, n_jobs=2)
    pd.testing.assert_frame_equal(parallel.scores, compare(learners, **experiment).scores)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_fit_has_one_blas_thread_however_many_jobs_run(n_jobs):
    def n_threads(*_):
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return max(blas, default=1)

    with threadpool_limits(2), joblib.parallel_config(backend="loky", inner_max_num_threads=2):
        before = n_threads()
        results = compare(BAYES, ["iris"], cv=2, metrics={"threads": n_threads}, n_jobs=n_jobs)
        assert n_threads() == before
    assert results.scores["value"].tolist() == [1, 1]


def test_a_learner_that_kills_its_process_costs_no_other_result():
    split = ShuffleSplit(1)
    with pytest.warns(UserWarning, match="crasher failed on wine: its process crashed"):
        results = compare(
            {"crasher": CrashesOnWine()} | BAYES, ["iris", "wine"], cv=split, n_jobs=2
        )
    assert results.table("accuracy").isna().to_numpy().tolist() == [[0, 0], [1, 0]]


class Machine:
    """Memory of which each running fit takes 100 bytes."""

    n_running = 0
    most_running = 0
    lock = threading.Lock()


class Hungry(GaussianNB):
    def fit(self, X, y):
        with Machine.lock:
            Machine.n_running += 1
            Machine.most_running = max(Machine.most_running, Machine.n_running)
        time.sleep(0.2)
        with Machine.lock:
            Machine.n_running -= 1
        return super().fit(X, y)


@pytest.mark.parametrize(("size", "expected"), [(150, 1), (260, 2)])
def test_no_more_fits_run_at_once_than_memory_holds(monkeypatch, size, expected):
    Machine.most_running = 0
    for module in (_fit_memory, _workers):
        monkeypatch.setattr(module, "available_memory", lambda: size - 100 * Machine.n_running)
    with joblib.parallel_config(backend="threading"):
        results = compare({"hungry": Hungry()}, ["iris"], n_jobs=4)
    assert (Machine.most_running, len(results.scores)) == (expected, 10)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_blas_limit_is_set_in_the_thread_that_fits(monkeypatch, n_jobs):
    class PerThread(threading.local):  # as MKL is
        n_threads = 4

        def select(self, user_api):
            return self

        def limit(self, limits):
            self.n_threads = limits
            return self

        def restore_original_limits(self):
            self.n_threads = 4

    blas = PerThread()
    monkeypatch.setattr(_workers, "ThreadpoolController", lambda: blas)
    with joblib.parallel_config(backend="threading"):
        results = compare(BAYES, ["iris"], metrics={"n": lambda *_: blas.n_threads}, n_jobs=n_jobs)
    assert (set(results.scores["value"]), blas.n_threads) == ({1}, 4)


def test_the_multiprocessing_backend_works():
    with joblib.parallel_config(backend="multiprocessing"):
        results = compare(BAYES, ["iris"], cv=2, n_jobs=2)
    pd.testing.assert_frame_equal(results.scores, compare(BAYES, ["iris"], cv=2).scores)


def test_a_worker_ends_with_its_parent_even_if_getppid_never_changes(monkeypatch):
    ended = threading.Event()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        monkeypatch.setattr(_workers, "signal", mock.Mock())
        as_on_windows = mock.Mock(getppid=lambda: parent.pid, _exit=lambda _: ended.set())
        monkeypatch.setattr(_workers, "os", as_on_windows)
        _workers._follow_parent.__wrapped__()
        assert not ended.wait(0.1)
        parent.kill()
    assert ended.wait(30)
