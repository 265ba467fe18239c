"""Predictions kept on disk, so that a run that is stopped or repeated loses no fit."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numpy as np
import pooch

from validation.ensembles.tasks import Task

FOLDER = pooch.os_cache("pycredal") / "validation" / "ensembles"
_SOURCES = (
    *("csrc/tree/*", "pycredal/tree/*.py", "pycredal/multilabel/*.py", "pycredal/audit.py"),
    "validation/ensembles/ours.py",
)

Arrays = dict[str, Any]
Learner = Callable[[Task], Arrays]


def remembered(learner: Learner) -> Learner:
    """Keep a learner's results in a file for each task. Ours lapse when their sources change."""
    is_peer = learner.__module__.endswith(".peers")
    folder = FOLDER / ("peers" if is_peer else f"ours-{_digest()}") / learner.__name__

    @wraps(learner)
    def run(task: Task) -> Arrays:
        path = folder / f"{task}.npz"
        if not path.exists():
            print(f"running {learner.__name__} on {task}", file=sys.stderr)
            folder.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(f".{os.getpid()}.npz")
            np.savez_compressed(unfinished, **learner(task))
            unfinished.replace(path)
        with np.load(path) as arrays:
            return dict(arrays)

    return run


@cache
def _digest() -> str:
    root = Path(__file__).parents[2]
    paths = sorted(path for pattern in _SOURCES for path in root.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
