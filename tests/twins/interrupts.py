"""Pressing Ctrl-C at each entry into C.

Python looks at the flag too, before each block of work. So that this cannot pass for C's answer,
the flag is set only as a C function is about to start, and the stop must come from its status. The
functions are known by their C types, so one that is called without the flag is caught as well.
"""

import importlib
import pkgutil

import pytest

from pycredal import _core
from pycredal._core import context
from pycredal._core.binding import Cancelled, check, ffi, lib

MODULES = [
    importlib.import_module(found.name)
    for found in pkgutil.iter_modules(_core.__path__, "pycredal._core.")
]
STOPPABLE = {
    name
    for name in dir(lib)
    if callable(function := getattr(lib, name))
    and ffi.typeof(function).args[:1] == (ffi.typeof("credal_context *"),)
}


class Watcher:
    """Stands in for `lib`, to see which functions are entered and to interrupt one."""

    def __init__(self, flag, interrupted):
        self.flag, self.interrupted, self.entered = flag, interrupted, set()

    def __getattr__(self, name):
        if name not in STOPPABLE:
            return getattr(lib, name)

        def enter(*arguments):
            self.entered.add(name)
            if name != self.interrupted:
                return getattr(lib, name)(*arguments)
            self.flag.set()
            status = getattr(lib, name)(*arguments)
            assert status == lib.CREDAL_ERR_CANCELLED, f"{name} ran on"
            return status

        return enter


def run_watched(call, interrupted=None):
    """Make the call, with Ctrl-C as it first enters `interrupted`. Return all that it entered."""
    watcher = Watcher(context.CancelFlag(), interrupted)
    with pytest.MonkeyPatch.context() as patch, watcher.flag.watched():
        for module in MODULES:
            if hasattr(module, "lib"):
                patch.setattr(module, "lib", watcher)
        call()
    return watcher.entered


def assert_stops(call, rehearsal=None):
    entered = run_watched(rehearsal or call)
    assert entered
    for name in entered:
        with pytest.raises(Cancelled) as stop:
            run_watched(call, name)
        assert stop.traceback[-1].frame.code.raw is check.__code__
