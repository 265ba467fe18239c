"""Pressing Ctrl-C at each entry into C.

Python looks at the flag too, before each block of work. So that this cannot pass for C's answer,
the flag is set only as a C function is about to start, and the stop must come from its status.
"""

import inspect

import pytest

from pycredal._core import context
from pycredal._core.binding import Cancelled, check, ffi


class Watcher:
    """Stands in for `ffi`, to see which functions ask for a context and to interrupt one."""

    NULL = ffi.NULL

    def __init__(self, flag, interrupted):
        self.flag, self.interrupted, self.callers = flag, interrupted, []

    def new(self, c_type, *fields):
        if c_type == "credal_context *":
            self.callers.append(inspect.currentframe().f_back.f_back.f_code)
            if self.callers[-1] is self.interrupted:
                self.flag.set()
        return ffi.new(c_type, *fields)


def run_watched(call, interrupted=None):
    """Make the call, with Ctrl-C as `interrupted` first enters C. Return all that entered it."""
    watcher = Watcher(context.CancelFlag(), interrupted)
    with pytest.MonkeyPatch.context() as patch, watcher.flag.watched():
        patch.setattr(context, "ffi", watcher)
        call()
    return set(watcher.callers)


def assert_stops(call, rehearsal=None):
    callers = run_watched(rehearsal or call)
    assert callers
    for caller in callers:
        with pytest.raises(Cancelled) as stop:
            run_watched(call, caller)
        raised_in = [entry.frame.code.raw for entry in stop.traceback[-2:]]
        assert raised_in == [caller, check.__code__]
