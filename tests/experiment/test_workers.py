import os
import threading
import time
import warnings

import joblib
import pandas as pd
import pytest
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
    split = [(range(0, 150, 2), range(1, 150, 2))]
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
