"""The ``pycredal`` command.

Every public module of this package is a subcommand. It has ``add_parser(subparsers)``, which adds
a parser under the module's name, and ``run(args)``, which prints to standard output. It reports a
user's mistake by raising ValueError, TypeError or OSError, and a doubt with `warnings.warn`.
"""

import argparse
import importlib
import io
import os
import pkgutil
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

import pycredal

__all__ = ["main"]

_MISTAKES = (ValueError, TypeError, OSError, ImportError, MemoryError)
_EXIT_MISTAKE = 2
# What a shell reports for a program that SIGINT or SIGPIPE ended.
_EXIT_INTERRUPTED = 130
_EXIT_CLOSED_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with the arguments `argv`, or the program's, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names may not fit its encoding
    try:
        with _plain_warnings():
            args = _build_parser().parse_args(argv)
            importlib.import_module(f"{__name__}.{args.command}").run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        if argv is None:
            _exit_if_threads_linger()
        return _EXIT_INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _EXIT_CLOSED_PIPE
    except _MISTAKES as error:
        if sys.flags.dev_mode:  # python -X dev -m pycredal shows the traceback
            raise
        _say("error", _explain(error))
        return _EXIT_MISTAKE
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see '{self.prog} --help')")

    def format_help(self) -> str:
        if callable(self.epilog):  # one that lists the learners has to import them
            self.epilog = self.epilog()
        return super().format_help()


def _build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="pycredal", description=pycredal.__doc__)
    parser.add_argument("--version", action="version", version=f"pycredal {pycredal.__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{__name__}.{module.name}").add_parser(subparsers)
    return parser


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """Show each distinct warning once, as one line."""
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            _say("warning", str(message))

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


def _say(kind: str, message: str) -> None:
    sys.stderr.write(f"pycredal: {kind}: {' '.join(message.split())}\n")


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or ("out of memory" if isinstance(error, MemoryError) else repr(error))


def _exit_if_threads_linger() -> None:
    """Do not let Python wait, after Ctrl-C, for a foreign fit that cannot be stopped."""
    if any(not t.daemon and t is not threading.main_thread() for t in threading.enumerate()):
        sys.stderr.flush()
        os._exit(_EXIT_INTERRUPTED)
