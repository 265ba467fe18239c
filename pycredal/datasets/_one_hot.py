"""Categories and missing values for estimators that take only numbers."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.validation import check_is_fitted, validate_data

from pycredal.datasets._dataset import categorical_mask


def one_hot(estimator: Any) -> Pipeline:
    """Let an estimator that needs numbers learn from categories and missing values.

    Each categorical column becomes one 0/1 column for each category; a missing or unknown category
    is all zeros. A missing number becomes its column's mean. Categories and means are learnt in
    each ``fit``, so nothing leaks from a test fold. Sparse input stays sparse if the estimator's
    tags say that it takes it.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator.

    Returns
    -------
    Pipeline
        With the steps ``"encode"`` and ``"model"``.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain"], "wind": [1, None, 1, 1]})
    >>> one_hot(LogisticRegression()).fit(X, [1, 1, 0, 0]).predict(X)
    array([1, 1, 0, 0])
    """
    return Pipeline(
        [("encode", Encoder(keep_sparse=_takes_sparse(estimator))), ("model", estimator)]
    )


def _takes_sparse(estimator: Any) -> bool:
    tags = getattr(estimator, "__sklearn_tags__", None)
    return bool(tags and tags().input_tags.sparse)


class Encoder(TransformerMixin, BaseEstimator):
    """Numbers with their gaps filled, followed by the indicators of the categories."""

    def __init__(self, keep_sparse: bool = False) -> None:
        self.keep_sparse = keep_sparse

    def fit(self, X: Any, y: Any = None) -> "Encoder":
        X = _as_table(X)
        validate_data(self, X, skip_check_array=True)
        mask = [False] * X.shape[1] if sparse.issparse(X) else categorical_mask(X)
        self.categorical_ = np.array(mask)
        self.categories_ = [
            pd.Categorical(X.iloc[:, j]).categories for j in np.flatnonzero(self.categorical_)
        ]
        if not self.categorical_.all():
            self.imputer_ = SimpleImputer(keep_empty_features=True).fit(self._numbers(X))
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        X = _as_table(X)
        validate_data(self, X, skip_check_array=True, reset=False)
        parts = [] if self.categorical_.all() else [self.imputer_.transform(self._numbers(X))]
        stays_sparse = self.keep_sparse and any(map(sparse.issparse, parts))
        if self.categories_:
            parts.append(self._indicators(X))
        if stays_sparse:
            return sparse.hstack(parts, format="csr")
        return np.hstack([part.toarray() if sparse.issparse(part) else part for part in parts])

    def _numbers(self, X: Any) -> Any:
        if sparse.issparse(X):
            return X.astype(np.float64)
        X = X.iloc[:, ~self.categorical_]
        if all(isinstance(t, pd.SparseDtype) and t.fill_value == 0 for t in X.dtypes):
            return X.sparse.to_coo().tocsr().astype(np.float64)
        return X.to_numpy(dtype=np.float64, na_value=np.nan)

    def _indicators(self, X: pd.DataFrame) -> Any:
        columns = zip(np.flatnonzero(self.categorical_), self.categories_, strict=True)
        codes = np.array([known.get_indexer(X.iloc[:, j]) for j, known in columns]).T
        every_code = [np.arange(max(len(known), 1)) for known in self.categories_]
        return OneHotEncoder(categories=every_code, handle_unknown="ignore").fit_transform(codes)


def _as_table(X: Any) -> Any:
    return X if sparse.issparse(X) or isinstance(X, pd.DataFrame) else pd.DataFrame(X)
