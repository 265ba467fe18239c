"""The peers that pycredal does not depend on. Runs in their environment, without pycredal."""

import time
from typing import Any

import numpy as np
from scipy import sparse


def lightgbm(X: Any, Y: Any, X_test: Any) -> dict[str, Any]:
    from lightgbm import LGBMClassifier

    start = time.process_time()
    X, X_test = _compact(X), _compact(X_test)
    scores = np.tile(Y.mean(axis=0), (X_test.shape[0], 1))  # stands for a constant label
    for label in np.flatnonzero(np.ptp(Y, axis=0)):
        model = LGBMClassifier(n_jobs=1, random_state=0, verbose=-1).fit(X, Y[:, label])
        scores[:, label] = model.predict_proba(X_test)[:, 1]
    return {"scores": scores, "sets": scores > 0.5, "seconds": time.process_time() - start}


def boomer(X: Any, Y: Any, X_test: Any) -> dict[str, Any]:
    from mlrl.boosting import BoomerClassifier

    start = time.process_time()
    varies = np.ptp(X, axis=0) > 0  # it stops for good once a rule draws only constant columns
    X, X_test = _compact(X[:, varies]), _compact(X_test[:, varies])
    serial = dict.fromkeys(
        ("parallel_rule_refinement", "parallel_statistic_update", "parallel_prediction"), "false"
    )
    model = BoomerClassifier(random_state=1, **serial).fit(X, Y)
    # Its default rule is the scores' sign. Asked for that itself, 0.12.3 crashes on one thread.
    scores = model.predict(X_test, predict_scores=True)
    return {"scores": scores, "sets": scores > 0, "seconds": time.process_time() - start}


def cleanlab(Y: Any, proba: Any) -> dict[str, Any]:
    from cleanlab.multilabel_classification.rank import get_label_quality_scores_per_class

    labels = [np.flatnonzero(row).tolist() for row in Y]
    return {"suspicion": 1 - get_label_quality_scores_per_class(labels, proba)}


def _compact(X: Any) -> Any:
    return sparse.csr_matrix(X) if np.count_nonzero(X) < 0.1 * X.size else X
