"""How soon the command answers, beside a bare ``import pycredal``."""

import subprocess
import sys
from collections.abc import Iterator

from validation.benchmarks._harness import Row, best_time


def _time(*arguments: str) -> float:
    return best_time(lambda: subprocess.check_output([sys.executable, *arguments]))


def rows() -> Iterator[Row]:
    bare = _time("-c", "import pycredal")
    for flag in ("--version", "--help"):
        ours = _time("-m", "pycredal", flag)
        yield Row(f"`pycredal {flag}`", "`import pycredal`", ours, bare, ours / bare, at_most=3)
