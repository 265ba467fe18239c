"""Running fits on this machine's threads or processes, no more at once than memory holds."""

import contextlib
import functools
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from itertools import groupby

from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from pycredal._memory import available_memory
from pycredal._parallel import Job, interruptible, n_workers
from pycredal.datasets import Dataset
from pycredal.experiment._fit_memory import PeakMemory, guess_bytes
from pycredal.experiment._task import FitTask, Outcome, run_task

Consumer = Callable[[FitTask, Outcome], None]

_CRASH = "its process crashed, or was killed for want of memory"


def run_locally(
    tasks: Sequence[FitTask], datasets: dict[str, Dataset], consume: Consumer, n_jobs: int | None
) -> None:
    """Call ``consume(task, outcome)`` in this thread for each task, as soon as it is done."""
    width = n_workers(n_jobs)
    with _one_blas_thread():
        if width > 1:
            _run_at_once(tasks, datasets, consume, width)
            return
        for task in tasks:
            consume(task, interruptible(functools.partial(run_task, task, datasets[task.dataset])))


def _one_blas_thread() -> contextlib.AbstractContextManager[object]:
    """BLAS rounds differently on more threads, and joblib sets their number by that of the jobs."""
    return threadpool_limits(1, user_api="blas")


def _run_at_once(
    tasks: Sequence[FitTask], datasets: dict[str, Dataset], consume: Consumer, width: int
) -> None:
    pool = _Pool(datasets, consume, use_threads=all(task.is_thread_safe for task in tasks))
    room = available_memory()
    tight = {name for name, data in datasets.items() if width * guess_bytes(data) > room}
    pool.run([task for task in tasks if task.dataset not in tight], width)
    for name, group in groupby(tasks, key=lambda task: task.dataset):
        if name in tight:
            _run_measured(pool, list(group), width)


def _run_measured(pool: "_Pool", tasks: list[FitTask], width: int) -> None:
    """Run each learner's noisiest, and so largest, fit alone, to see how many memory holds."""
    pilots = {task.learner: task for task in sorted(tasks, key=lambda task: task.noise)}
    with PeakMemory() as peak:
        for pilot in pilots.values():
            pool.run([pilot], 1)
    rest = [task for task in tasks if task is not pilots[task.learner]]
    pool.run(rest, min(width, peak.times_that_fit()))


class _Pool:
    """Our estimators release the GIL, and share the data on threads.

    Foreign ones get processes: many hold the GIL, and some (libsvm, liblinear) have one random
    generator for all threads, which would make results depend on the number of jobs.
    """

    def __init__(self, datasets: dict[str, Dataset], consume: Consumer, use_threads: bool) -> None:
        self._datasets = datasets
        self._consume = consume
        self._prefer = "threads" if use_threads else "processes"

    def run(self, tasks: Sequence[FitTask], width: int) -> None:
        pending = dict(enumerate(tasks))
        while pending:
            if width > 1 and self._survives(pending, list(pending), width):
                return
            # Any running fit may have taken the workers down. Alone, only the culprit does.
            for index in list(pending)[: 2 * width]:
                if not self._survives(pending, [index], 2):  # with one job, joblib stays in-process
                    task = pending.pop(index)
                    self._consume(task, Outcome.failed(task, _CRASH))

    def _survives(self, pending: dict[int, FitTask], indices: list[int], width: int) -> bool:
        """Run some of the `pending` tasks and remove them; return False if a process died."""
        job = Job(functools.partial(_work, os.getpid()))
        calls = [(i, pending[i], self._datasets[pending[i].dataset]) for i in indices]
        parallel = Parallel(
            width, prefer=self._prefer, return_as="generator_unordered", batch_size=1
        )
        try:
            # Given the object itself, `delayed` would copy its locks into what gets pickled.
            with _ctrl_c_ignored() if self._prefer == "processes" else contextlib.nullcontext():
                outcomes = parallel(delayed(job.__call__)(call) for call in calls)
            try:
                for index, outcome in outcomes:
                    self._consume(pending.pop(index), outcome)
            except BaseException as error:
                outcomes.throw(error)  # joblib then stops its workers, without a warning
                raise
        except BrokenExecutor:
            return False
        finally:
            job.stop()
        return True


@contextlib.contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    """Processes started in this moment inherit the setting, and so leave Ctrl-C to their parent.

    A terminal sends it to all of them, and each would print a traceback.
    """
    previous = signal.getsignal(signal.SIGINT)
    if previous is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _work(caller: int, call: tuple[int, FitTask, Dataset]) -> tuple[int, Outcome]:
    index, task, dataset = call
    if os.getpid() == caller or threading.current_thread() is not threading.main_thread():
        return index, run_task(task, dataset)
    _follow_parent()
    with warnings.catch_warnings(record=True) as caught, _one_blas_thread():
        outcome = run_task(task, dataset)
    outcome.warnings = list(dict.fromkeys(str(warning.message) for warning in caught))
    return index, outcome


@functools.cache
def _follow_parent() -> None:
    """End this worker process when its parent is killed, and not before, at Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
