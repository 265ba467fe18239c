"""YDF's random forest. Runs in an environment of its own, without pycredal."""

import time
import timeit
from typing import Any


def measure(X: Any, y: Any, weights: Any, X_test: Any, n_trees: int) -> tuple[float, float, Any]:
    """Return the CPU seconds to fit and to predict, and the predicted classes.

    The trees have YDF's default size, which is smaller than the other forests'. It is spared its
    out-of-bag estimate, which pycredal always makes.
    """
    import ydf

    ydf.verbose(0)
    train, test = ({f"x{j}": c.copy() for j, c in enumerate(part.T)} for part in (X, X_test))
    train["y"] = y
    if weights is not None:
        train["weight"] = weights
    learner = ydf.RandomForestLearner(
        label="y",
        weights=None if weights is None else "weight",
        num_trees=n_trees,
        compute_oob_performances=False,
        num_threads=1,
    )
    models = []
    fit = _shortest(lambda: models.append(learner.train(train)), 2)
    predict = _shortest(lambda: models[0].predict(test, num_threads=1), 5)
    return fit, predict, models[0].predict_class(test).astype(int)


def _shortest(work: Any, n_runs: int) -> float:
    return min(timeit.repeat(work, timer=time.process_time, repeat=n_runs, number=1))
