"""How C calls run: the instruction set that they use and the flag that stops them."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from pycredal._core.binding import Cancelled, ffi, lib

_CPUS = {"portable": lib.CREDAL_CPU_PORTABLE, "avx2": lib.CREDAL_CPU_AVX2}

AVAILABLE_CPUS = tuple(name for name, cpu in _CPUS.items() if cpu <= lib.credal_best_cpu())


def _cpu_named(name: str) -> int:
    if name not in AVAILABLE_CPUS:
        raise ValueError(
            f"PYCREDAL_CPU must be one of {', '.join(AVAILABLE_CPUS)} on this machine, "
            f"got {name!r}; unset it to use the fastest."
        )
    return _CPUS[name]


_cpu = _cpu_named(os.environ.get("PYCREDAL_CPU") or AVAILABLE_CPUS[-1])


@contextmanager
def forced_cpu(name: str) -> Iterator[None]:
    """Make every thread use one of `AVAILABLE_CPUS`, so that tests can compare the paths."""
    global _cpu
    previous, _cpu = _cpu, _cpu_named(name)
    try:
        yield
    finally:
        _cpu = previous


class CancelFlag:
    """Stops the C calls made while it is watched, and those under flags created meanwhile."""

    def __init__(self) -> None:
        self.cell = ffi.new("int32_t *")
        self._lock = threading.Lock()
        self._nested: weakref.WeakSet[CancelFlag] = weakref.WeakSet()
        outer = _watched_flag.get()
        if outer is not None:
            with outer._lock:
                outer._nested.add(self)
                self.cell[0] = outer.cell[0]

    def set(self) -> None:
        with self._lock:
            self.cell[0] = 1
            for flag in self._nested:
                flag.set()

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Make this the flag of the calling thread."""
        token = _watched_flag.set(self)
        try:
            yield
        finally:
            _watched_flag.reset(token)


_watched_flag: ContextVar[CancelFlag | None] = ContextVar("watched_flag", default=None)


def raise_if_cancelled() -> None:
    """Let a long Python loop on a worker thread stop as C does."""
    flag = _watched_flag.get()
    if flag is not None and flag.cell[0]:
        raise Cancelled


def call_context() -> Any:
    """Return the ``credal_context *`` for a call from this thread."""
    flag = _watched_flag.get()
    return ffi.new("credal_context *", (_cpu, ffi.NULL if flag is None else flag.cell))
