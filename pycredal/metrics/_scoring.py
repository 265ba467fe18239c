"""The table of metrics, and how a fitted model is asked for what each of them needs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from pycredal._foreign import label_probabilities
from pycredal.metrics import _labels, _ranking
from pycredal.metrics._matrices import as_indicators, check_label_order


@dataclass(frozen=True)
class Metric:
    function: Callable[..., float]
    higher_is_better: bool
    needs_scores: bool


METRICS = {
    metric.function.__name__: metric
    for metric in (
        Metric(_labels.hamming_loss, higher_is_better=False, needs_scores=False),
        Metric(_labels.subset_accuracy, higher_is_better=True, needs_scores=False),
        Metric(_labels.jaccard, higher_is_better=True, needs_scores=False),
        Metric(_labels.f1, higher_is_better=True, needs_scores=False),
        Metric(_ranking.one_error, higher_is_better=False, needs_scores=True),
        Metric(_ranking.coverage, higher_is_better=False, needs_scores=True),
        Metric(_ranking.ranking_loss, higher_is_better=False, needs_scores=True),
        Metric(_ranking.ranking_average_precision, higher_is_better=True, needs_scores=True),
    )
}


def evaluate(model: Any, X: Any, Y: Any, *, ties: str = "neutral") -> dict[str, float]:
    """All eight multi-label metrics of a fitted model.

    Parameters
    ----------
    model : fitted multi-label classifier
        Its labels are ranked by ``predict_scores``, which is also found inside a pipeline or a
        search; failing that by ``predict_proba``, then by ``decision_function``.
    X : array, data frame or sparse matrix of shape (n_rows, n_features)
    Y : array, data frame or sparse matrix of shape (n_rows, n_labels)
        True labels, as 0/1 or bools.
    ties : {"neutral", "mulan", "sklearn"}, default="neutral"
        How the ranking metrics treat equal scores.

    Returns
    -------
    dict
        Each metric's value under its function's name. Losses are not negated.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, Y = [[0], [1], [2]], [[1, 0], [1, 1], [0, 1]]
    >>> evaluate(KNeighborsClassifier(1).fit(X, Y), X, Y)["f1"]
    1.0
    """
    return measure(model, X, Y, METRICS, ties=ties)


def get_scorer(name: str) -> Callable[[Any, Any, Any], float]:
    """A metric as a ``scoring=`` argument for scikit-learn's searches and cross-validation.

    Those take higher to be better, so the four losses come negated.

    Parameters
    ----------
    name : str
        The name of one of the eight metric functions.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, Y = [[0], [1], [2], [3]], [[1, 0], [1, 0], [1, 0], [0, 1]]
    >>> get_scorer("hamming_loss")(DummyClassifier().fit(X, Y), X, Y)
    -0.25
    """
    if name not in tuple(METRICS):
        raise ValueError(f"Unknown metric {name!r}; choose from {', '.join(METRICS)}.")
    return Scorer(name)


@dataclass(frozen=True)
class Scorer:
    name: str

    def __call__(self, estimator: Any, X: Any, Y: Any) -> float:
        value = measure(estimator, X, Y, [self.name])[self.name]
        return value if METRICS[self.name].higher_is_better else -value


def measure(
    model: Any, X: Any, Y: Any, names: Iterable[str], *, ties: str = "neutral"
) -> dict[str, float]:
    """The named metrics, from at most one call for labels and one for scores."""
    _ranking.check_ties(ties)
    truth = as_indicators(Y, "Y")
    check_label_order(Y, getattr(_unwrap(model)[1], "label_names_", None), "the model")
    metrics = {name: METRICS[name] for name in names}
    needs = {metric.needs_scores for metric in metrics.values()}
    labels = _as_matrix(model.predict(X)) if False in needs else None
    scores = _label_scores(model, X, truth.shape[1]) if True in needs else None
    return {
        name: metric.function(truth, scores, ties=ties)
        if metric.needs_scores
        else metric.function(truth, labels)
        for name, metric in metrics.items()
    }


def has_scores(model: Any) -> bool:
    """Whether a fitted model can rank labels."""
    return (
        hasattr(_unwrap(model)[1], "predict_scores")
        or hasattr(model, "predict_proba")
        or hasattr(model, "decision_function")
    )


def _label_scores(model: Any, X: Any, n_labels: int) -> Any:
    if not has_scores(model):
        raise TypeError(
            f"{type(model).__name__} cannot rank labels: the ranking metrics need predict_scores, "
            "predict_proba or decision_function."
        )
    transformers, inner = _unwrap(model)
    if hasattr(inner, "predict_scores"):
        for transformer in transformers:
            X = transformer.transform(X)
        return inner.predict_scores(X)
    if not hasattr(model, "predict_proba"):
        return _as_matrix(model.decision_function(X))
    return label_probabilities(model, X, n_labels)


def _unwrap(model: Any) -> tuple[list[Any], Any]:
    """The classifier inside pipelines and searches, and the transformers on the way to it."""
    transformers: list[Any] = []
    while not hasattr(model, "predict_scores"):
        if isinstance(model, Pipeline):
            *steps, model = (step for _, step in model.steps)
            transformers += [step for step in steps if hasattr(step, "transform")]
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            break
    return transformers, model


def _as_matrix(output: Any) -> Any:
    """Give back the column that foreign classifiers drop when there is one label."""
    return output if sparse.issparse(output) or np.ndim(output) != 1 else np.c_[output]
