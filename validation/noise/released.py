"""The ensembles and the audit of pycredal 0.1.0. Runs in an environment that holds that release."""

import time
from typing import Any

import numpy as np
import pandas as pd

import pycredal


def ensemble(X: Any, y: Any, X_test: Any, categorical: list[int]) -> dict[str, Any]:
    start, model = time.process_time(), _model(y, categorical)
    proba = model.fit(X, y).predict_proba(X_test)
    seconds = time.process_time() - start
    if y.ndim == 2:
        return {"scores": proba, "sets": proba > 0.5, "seconds": seconds}
    return {"proba": proba, "classes": model.classes_, "seconds": seconds}


def audit(X: Any, y: Any, X_test: Any, categorical: list[int]) -> dict[str, Any]:
    if categorical:
        X = pd.DataFrame(X).astype(dict.fromkeys(categorical, "category"))
    start = time.process_time()
    issues = pycredal.find_label_issues(X, y, random_state=0)
    suspicion = np.empty(y.shape)
    suspicion.reshape(len(y), -1)[issues["row"], issues["label"]] = issues["score"]
    return {"suspicion": suspicion, "seconds": time.process_time() - start}


def _model(y: Any, categorical: list[int]) -> Any:
    kind = pycredal.BaggedLabelRanking if y.ndim == 2 else pycredal.CredalForestClassifier
    return kind(categorical_features=categorical or "from_dtype", random_state=0, progress=False)
