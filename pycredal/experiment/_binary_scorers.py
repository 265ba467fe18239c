"""scikit-learn's scorers of a positive class, on the targets that they stumble over.

They take 1 as the positive class, whatever the classes are, and they mistake a model of exactly
two labels for one of two classes.
"""

from dataclasses import dataclass
from typing import Any

from sklearn import metrics

from pycredal.metrics._scoring import label_scores

_OF_SCORES = {
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
}
_OF_CLASSES = {
    "f1": metrics.f1_score,
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "jaccard": metrics.jaccard_score,
}
NAMES = frozenset([*_OF_SCORES, *_OF_CLASSES])


@dataclass(frozen=True)
class BinaryScorer:
    """Of two classes, the positive one is 1, or failing that the later in sorted order."""

    name: str

    def __call__(self, model: Any, X: Any, y: Any) -> float:
        scorer = metrics.get_scorer(self.name)
        if y.ndim == 2:
            if self.name in _OF_CLASSES:
                raise ValueError(f"{self.name} is for two classes; use {self.name}_samples.")
            if y.shape[1] == 2:
                return float(_OF_SCORES[self.name](y, label_scores(model, X, 2)))
            return float(scorer(model, X, y))
        classes = sorted({*getattr(model, "classes_", ()), *y})
        if len(classes) > 2 and self.name != "average_precision":
            instead = "roc_auc_ovr" if self.name == "roc_auc" else f"{self.name}_macro"
            raise ValueError(f"{self.name} is for two classes, not {len(classes)}; use {instead}.")
        if len(classes) <= 2 and 1 not in classes and self.name != "roc_auc":
            is_of_scores = self.name in _OF_SCORES
            scorer = metrics.make_scorer(
                (_OF_SCORES | _OF_CLASSES)[self.name],
                response_method=("decision_function", "predict_proba")
                if is_of_scores
                else "predict",
                pos_label=classes[-1],
            )
        return float(scorer(model, X, y))
