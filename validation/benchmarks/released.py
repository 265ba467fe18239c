"""Timings of release 0.1.0. Runs in an environment that has that release, and not this checkout."""

import time
import timeit
from typing import Any

from pycredal import CopulaBayesClassifier


def one_row(X: Any, y: Any) -> float:
    """Return the copula classifier's least time. A given shrinkage spares the slow inner folds."""
    model = CopulaBayesClassifier(shrinkage=0.1).fit(X, y)
    timer = timeit.Timer(lambda: model.predict_proba(X[:1]), timer=time.process_time)
    return min(timer.repeat(number=1, repeat=10))
