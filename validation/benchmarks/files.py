"""Reading CSV files of 95 MB beside pandas, each in a process of its own for its peak memory."""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from validation.benchmarks._harness import Row

_SIZE = 95_000_000
_BLOCK = 20_000  # rows
_REPEATS = 3


def numbers(rng: np.random.Generator, first: int) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(size=(_BLOCK, 20)).round(6)).add_prefix("x")
    return frame.assign(y=rng.choice(["yes", "no"], _BLOCK))


def mixed(rng: np.random.Generator, first: int) -> pd.DataFrame:
    """An export from a database: an identifier, gaps, counts, dates and quoted categories."""
    frame = pd.DataFrame(rng.lognormal(size=(_BLOCK, 8)).round(4)).add_prefix("x")
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    return frame.assign(
        id=first + np.arange(_BLOCK),
        age=rng.integers(18, 90, _BLOCK),
        visits=rng.poisson(2, _BLOCK),
        day=np.datetime64("2020-01-01") + rng.integers(0, 1500, _BLOCK),
        city=rng.choice([f"City {i}, North" for i in range(300)], _BLOCK),
        plan=rng.choice(["free", "basic", "plus"], _BLOCK),
        y=rng.integers(0, 3, _BLOCK),
    )


def write(path: Path, make: Callable[[np.random.Generator, int], pd.DataFrame]) -> None:
    rng, first = np.random.default_rng(0), 0
    with path.open("w", newline="") as stream:
        while stream.tell() < _SIZE:
            make(rng, first).to_csv(stream, index=False, header=not first)
            first += _BLOCK


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name, make in (("20 columns of numbers", numbers), ("15 mixed columns", mixed)):
            path = Path(folder, "data.csv")
            write(path, make)
            costs = [[_in_new_process(path, o) for o in (True, False)] for _ in range(_REPEATS)]
            (ours, our_memory), (theirs, their_memory) = np.min(costs, axis=0)
            work = f"reading 95 MB of CSV, {name}"
            yield Row(f"{work}: CPU time", "pandas", ours, theirs, ours / theirs, at_most=2)
            sizes = our_memory, their_memory, our_memory / their_memory
            yield Row(f"{work}: added memory", "pandas", *sizes, at_most=2, unit="MB")


def _in_new_process(path: Path, is_ours: bool) -> tuple[float, float]:
    # A fork server's children do not inherit this process's record of peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_measure, path, is_ours).result()


def _measure(path: Path, is_ours: bool) -> tuple[float, float]:
    from pycredal.datasets import read

    reader: Any = read if is_ours else pd.read_csv
    before, start = psutil.Process().memory_info().rss, time.process_time()
    reader(path)
    seconds = time.process_time() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit - before) / 1e6
