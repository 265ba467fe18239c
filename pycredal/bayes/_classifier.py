"""The copula Bayes classifier."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pycredal._core.copula import Floats
from pycredal._fields import REALS, Each, Field, Maybe, Part, require
from pycredal._input import (
    as_table,
    check_choice,
    check_classes,
    check_integer,
    check_n_jobs,
    check_real,
    column_names,
    numeric_features,
    record_columns,
)
from pycredal._memory import row_blocks
from pycredal._parallel import for_each_block, interruptible, map_blocks
from pycredal._registry import estimator
from pycredal._seeds import as_generator
from pycredal._text import quoted
from pycredal.bayes._margins import FeatureScale, apply_margins
from pycredal.bayes._training import Training
from pycredal.copulas._arguments import as_floats
from pycredal.copulas._base import Copula
from pycredal.copulas._family import FAMILIES
from pycredal.copulas._margins import Margin

__all__ = ["CopulaBayesClassifier"]

_MIN_BLOCK_ROWS = 1 << 15


@estimator(
    {
        "priors": Field(REALS, "class_prior_"),
        "shrinkage": REALS,
        "constant_values": REALS,
        "copulas": Each(Part(Copula)),
        "margins": Each(Each(Maybe(Part(Margin)))),
    },
    learners={
        **{
            f"copula-{family}": {"copula": family}
            for family in ("gaussian", "t", "clayton", "frank", "gumbel")
        },
        "naive-normal": {"copula": "independence", "margins": "normal"},
        "naive-kernel": {"copula": "independence"},
    },
)
class CopulaBayesClassifier(ClassifierMixin, BaseEstimator):
    """A Bayes classifier in which each class has its own margins, joined by a copula.

    A class scores ``log prior + log c(F_1(x_1), ..., F_d(x_d)) + Σ log f_j(x_j)``. Features must be
    numeric. Missing values are allowed in training, and are integrated out at prediction.

    Parameters
    ----------
    copula : str, default="gaussian"
        "gaussian", "t", "clayton", "frank", "gumbel", "independence" (naive Bayes), or "auto",
        which takes for each class the family with the lowest BIC.
    margins : {"kde", "normal"}, default="kde"
        Gaussian kernel estimates, or normal distributions.
    convention : {"robust", "paper"}, default="robust"
        "robust" puts floors under the bandwidths, gives kernel margins a heavy tail, and shrinks
        correlations; its predictions do not depend on the features' units. "paper" follows the
        reference below and the defaults of MATLAB that it used.
    shrinkage : "auto" or float in [0, 1], default="auto"
        The weight of the identity in the correlation matrices of the Gaussian and t copulas. Under
        "robust", "auto" chooses it by an inner cross-validation of the classes with five rows or
        more. A smaller class of n rows takes 1/(n + 1), as all do if there are not two such
        classes. Under "paper", "auto" is 0.
    priors : array-like of shape (n_classes,), optional
        The classes' probabilities, in the order of `classes_`. By default, their frequencies.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. Results do not depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    class_prior_, shrinkage_ : ndarray of shape (n_classes,)
        The priors and the shrinkage in use.
    margins_ : list of list
        ``margins_[k][j]`` is the margin of class k and feature j, with `pdf`, `logpdf` and `cdf`.
        It is None if the feature is ignored: one that is constant, or never known in some class.
    copulas_ : list
        Each class's copula, over the features that are not ignored.
    constant_values_ : ndarray of shape (n_features_in_,)
        The value of each feature that was constant in training, and NaN for the others.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only after fitting a data frame whose column names are strings.

    References
    ----------
    Slechan and Górecki (2015), On the accuracy of copula-based Bayesian classifiers.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = CopulaBayesClassifier().fit(X, y)
    >>> model.predict([[5.0, 3.4, 1.5, 0.2], [6.9, float("nan"), 5.8, 2.2]])
    array([0, 2])
    """

    def __init__(
        self,
        copula: str = "gaussian",
        *,
        margins: str = "kde",
        convention: str = "robust",
        shrinkage: float | str = "auto",
        priors: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.copula = copula
        self.margins = margins
        self.convention = convention
        self.shrinkage = shrinkage
        self.priors = priors
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any) -> "CopulaBayesClassifier":
        """Fit each class's margins and copula.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)

        Returns
        -------
        self
        """
        self._check_parameters()
        table = as_table(X)
        names = np.array(column_names(table) or range(table.shape[1]))
        X = numeric_features(self, table, reset=True)
        classes, codes = check_classes(y, len(X))
        priors = _check_priors(self.priors, np.bincount(codes))
        least = np.fmin.reduce(X, axis=0)
        constant = least == np.fmax.reduce(X, axis=0)
        used = np.flatnonzero(~constant & _known_in_every_class(X, codes, names))

        if len(used) < X.shape[1]:
            X = X[:, used]
        scales = interruptible(lambda: [FeatureScale.of(column) for column in X.T], steps=X.size)
        training = Training(
            X, codes, _log(priors), scales, self.copula, self.margins, self.convention
        )
        if self.shrinkage == "auto":
            shrinkage = training.choose_shrinkage(self.n_jobs)
        else:
            shrinkage = np.full(len(classes), float(self.shrinkage))
        fits = map_blocks(training.fit_class, list(enumerate(shrinkage)), n_jobs=self.n_jobs)
        margins, estimates = zip(*fits, strict=True)
        repaired = [estimate.repaired for estimate in estimates]
        if any(repaired):
            warnings.warn(
                f"The correlation matrix is singular in the classes "
                f"{classes[repaired].tolist()}, which have too few rows or redundant "
                "features. Its eigenvalues were raised to 1e-8; a shrinkage above 0 is safer.",
                stacklevel=2,
            )

        record_columns(self, table)
        self.classes_, self.class_prior_, self.shrinkage_ = classes, priors, shrinkage
        self.constant_values_ = np.where(constant, least, np.nan)
        self.copulas_ = [estimate.copula for estimate in estimates]
        by_feature = [dict(zip(used, own, strict=True)) for own in margins]
        self.margins_ = [[own.get(j) for j in range(len(constant))] for own in by_feature]
        return self

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """Return ``log prior + log density`` of each class, of shape (n_samples, n_classes)."""
        check_is_fitted(self, "copulas_")
        X = numeric_features(self, X, reset=False)
        scores = np.tile(_log(self.class_prior_), (len(X), 1))
        # A kernel margin reads its training values once a block, so blocks are at least as long.
        sizes = [margin._n_values for own in self.margins_ for margin in _in_use(own).values()]
        blocks = [
            (code, rows)
            for rows in row_blocks(len(X), 1, max([_MIN_BLOCK_ROWS, *sizes]))
            for code in range(len(self.classes_))
        ]

        def add(block: tuple[int, slice], log_density: Floats) -> None:
            scores[block[1], block[0]] += log_density

        work = partial(_log_density, self.margins_, self.copulas_, X)
        for_each_block(work, blocks, add, n_jobs=check_n_jobs(self.n_jobs))
        return scores

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithms of `predict_proba`, which stay accurate where it underflows."""
        return log_softmax(self.predict_joint_log_proba(X), axis=1)

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability, of shape (n_samples, n_classes)."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's most probable class."""
        best = self.predict_joint_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def sample(self, n: int, random_state: Any = None) -> tuple[Any, NDArray[Any]]:
        """Draw rows and their classes from the fitted model.

        Under "robust", a kernel margin of m values has a Cauchy part of weight 1/(m + 1), so a few
        draws lie far outside the data. An ignored feature takes its constant value, or else NaN.

        Parameters
        ----------
        n : int
        random_state : int, Generator, RandomState or None

        Returns
        -------
        X : ndarray of shape (n, n_features_in_), or a data frame if the features have names
        y : ndarray of shape (n,)
        """
        check_is_fitted(self, "copulas_")
        n, rng = check_integer("n", n), as_generator(random_state)
        codes = rng.choice(len(self.classes_), size=n, p=self.class_prior_)
        X = np.tile(self.constant_values_, (n, 1))
        for code, (margins, copula) in enumerate(zip(self.margins_, self.copulas_, strict=True)):
            rows = np.flatnonzero(codes == code)
            u = copula.sample(len(rows), rng)
            for k, (j, margin) in enumerate(_in_use(margins).items()):
                X[rows, j] = interruptible(partial(margin._quantile, u[:, k]))
        names = getattr(self, "feature_names_in_", None)
        return X if names is None else pd.DataFrame(X, columns=names), self.classes_[codes]

    def _check_parameters(self) -> None:
        check_choice("copula", self.copula, (*sorted(FAMILIES), "auto"))
        check_choice("margins", self.margins, ("kde", "normal"))
        check_choice("convention", self.convention, ("robust", "paper"))
        check_n_jobs(self.n_jobs)
        if not isinstance(self.shrinkage, str):
            check_real("shrinkage", self.shrinkage, at_least=0, at_most=1)
        elif self.shrinkage != "auto":
            raise ValueError(
                f"shrinkage must be 'auto' or a number in [0, 1]; got {self.shrinkage!r}."
            )

    def _check_loaded(self) -> None:
        per_class = self.class_prior_, self.shrinkage_, self.copulas_, self.margins_
        require(all(len(part) == len(self.classes_) for part in per_class), "a class lacks a part")
        priors = self.class_prior_
        require((priors >= 0).all() and abs(priors.sum() - 1) < 1e-6, "the priors do not sum to 1")
        require(len(self.constant_values_) == self.n_features_in_, "the constants do not fit")
        for copula, margins in zip(self.copulas_, self.margins_, strict=True):
            require(len(margins) == self.n_features_in_, "the margins do not fit the features")
            in_use = sum(margin is not None for margin in margins)
            require(copula.dim == max(in_use, 1), "a copula does not fit its margins")

    def _describe(self, names: list[str], depth: int | None) -> Iterator[str]:
        parts = zip(self.classes_, self.class_prior_, self.copulas_, self.margins_, strict=True)
        for name, prior, copula, margins in parts:
            headline, *details = copula._describe([names[j] for j in _in_use(margins)])
            yield f"\nClass {quoted(name)}: prior {prior:.3g}, {headline}"
            yield from (f"  {line}" for line in details)


def _known_in_every_class(
    X: Floats, codes: NDArray[np.int32], names: NDArray[Any]
) -> NDArray[np.bool_]:
    missing = np.isnan(X)
    unknown = np.any([missing[codes == k].all(axis=0) for k in range(codes.max() + 1)], axis=0)
    if unknown.any():
        warnings.warn(
            f"The features {names[unknown].tolist()} are ignored, because they are missing in "
            "every row of some class.",
            stacklevel=3,
        )
    return ~unknown


def _check_priors(priors: ArrayLike | None, counts: NDArray[np.intp]) -> Floats:
    if priors is None:
        return counts / counts.sum()
    values = as_floats("priors", priors)
    if values.shape != counts.shape or not ((values >= 0).all() and abs(values.sum() - 1) < 1e-6):
        raise ValueError(
            f"priors must be {len(counts)} numbers, one for each class, that are at least 0 and "
            f"sum to 1; got {values.tolist()}."
        )
    return values / values.sum()


@np.errstate(divide="ignore")
def _log(priors: Floats) -> Floats:
    return np.log(priors)


def _in_use(margins: Sequence[Margin | None]) -> dict[int, Margin]:
    return {j: margin for j, margin in enumerate(margins) if margin is not None}


def _log_density(
    margins: Sequence[Sequence[Margin | None]],
    copulas: Sequence[Copula],
    X: Floats,
    block: tuple[int, slice],
) -> Floats:
    """Return one class's log-density at a slice of the rows."""
    code, rows = block
    used = _in_use(margins[code])
    log_margins, u = apply_margins(list(used.values()), X[rows, list(used)])
    return log_margins + copulas[code]._logpdf_of_known(u)
