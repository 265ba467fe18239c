"""Timing beside a peer, and the rows of the benchmark table.

A benchmark module has a function ``rows() -> Iterator[Row]``.
"""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

_BUDGET = 2.0  # seconds of repeats for one measurement
_MAX_REPEATS = 25


@dataclass(frozen=True)
class Row:
    """One measurement. A row without bounds is detail, and has no verdict."""

    work: str
    peer: str
    ours: float | None  # in `unit`, like `theirs`
    theirs: float | None
    figure: float  # what the bounds apply to: usually theirs / ours
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "s"

    @property
    def is_met(self) -> bool:
        return (self.at_least is None or self.figure >= self.at_least) and (
            self.at_most is None or self.figure <= self.at_most
        )


def best_time(call: Callable[[], object]) -> float:
    """Return the shortest of as many runs as fit the budget, with BLAS on one thread."""
    times: list[float] = []
    with threadpool_limits(1):
        while sum(times) < _BUDGET and len(times) < _MAX_REPEATS:
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
    return min(times)


def speed_row(
    work: str, peer: str, ours: float, theirs: float, at_least: float | None = None
) -> Row:
    """Return the row that says how many times as fast as the peer we are."""
    return Row(work, peer, ours, theirs, theirs / ours, at_least)


def mean_row(work: str, rows: Iterable[Row], at_least: float) -> Row:
    """Return the geometric mean of rows that share a peer."""
    rows = list(rows)
    mean = statistics.geometric_mean(row.figure for row in rows)
    return Row(f"{work}, geometric mean", rows[0].peer, None, None, mean, at_least)
