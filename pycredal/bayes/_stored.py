"""What a model file holds of the copula classifier, and how it is shown."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pycredal import copulas
from pycredal._fields import INTEGER, MATRIX, REAL, REALS, Each, Field, Maybe, Part, require
from pycredal._registry import estimator, stored
from pycredal._text import aligned, printable, quoted
from pycredal.bayes._classifier import CopulaBayesClassifier
from pycredal.copulas._base import Copula
from pycredal.copulas._margins import HeavyTailedMargin, Margin, NormalMargin

_MAX_MATRIX, _STRONGEST_PAIRS = 10, 10

stored("independence", {"dim": INTEGER})(copulas.Independence)
stored("gaussian", {"corr": MATRIX})(copulas.Gaussian)
stored("t", {"corr": MATRIX, "df": REAL})(copulas.StudentT)
stored("clayton", {"theta": REAL, "dim": INTEGER})(copulas.Clayton)
stored("frank", {"theta": REAL, "dim": INTEGER})(copulas.Frank)
stored("gumbel", {"theta": REAL, "dim": INTEGER})(copulas.Gumbel)
stored("normal", {"mean": REAL, "std": REAL})(NormalMargin)
stored("kernel", {"x": REALS, "bandwidth": REAL})(copulas.KernelMargin)
stored("heavy kernel", {"x": REALS, "bandwidth": REAL, "location": REAL, "scale": REAL})(
    HeavyTailedMargin
)


def _check_loaded(self: Any) -> None:
    per_class = self.class_prior_, self.shrinkage_, self.copulas_, self.margins_
    require(all(len(part) == len(self.classes_) for part in per_class), "a class lacks a part")
    priors = self.class_prior_
    require((priors >= 0).all() and abs(priors.sum() - 1) < 1e-6, "the priors do not sum to 1")
    require(len(self.constant_values_) == self.n_features_in_, "the constants do not fit")
    for copula, margins in zip(self.copulas_, self.margins_, strict=True):
        require(len(margins) == self.n_features_in_, "the margins do not fit the features")
        in_use = sum(margin is not None for margin in margins)
        require(copula.dim == max(in_use, 1), "a copula does not fit its margins")


def _describe(self: Any, names: list[str], depth: int | None) -> Iterator[str]:
    parts = zip(self.classes_, self.class_prior_, self.copulas_, self.margins_, strict=True)
    for name, prior, copula, margins in parts:
        facts = [f"prior {prior:.3g}", f"{type(copula).__name__} copula"]
        facts += [
            f"{key} {getattr(copula, key):.4g}" for key in ("theta", "df") if hasattr(copula, key)
        ]
        if hasattr(copula, "theta"):
            facts.append(f"Kendall's tau {copula.tau:.3f}")
        yield f"\nClass {quoted(name)}: {', '.join(facts)}"
        if hasattr(copula, "corr"):
            used = [names[j] for j, margin in enumerate(margins) if margin is not None]
            yield from (f"  {line}" for line in _correlations(copula.corr, used))


def _correlations(corr: np.ndarray, names: list[str]) -> Iterator[str]:
    if len(corr) <= _MAX_MATRIX:
        head = ["correlations", *(f"{j + 1:5}" for j in range(len(corr)))]
        rows = [[f"{j + 1} {names[j]}", *(f"{r:5.2f}" for r in row)] for j, row in enumerate(corr)]
        yield from aligned([head, *rows])
        return
    first, second = np.triu_indices(len(corr), 1)
    yield f"the strongest of {len(first)} correlations"
    for k in np.argsort(-np.abs(corr[first, second]), kind="stable")[:_STRONGEST_PAIRS]:
        i, j = first[k], second[k]
        yield f"{corr[i, j]:5.2f}  {printable(names[i])} and {printable(names[j])}"


CopulaBayesClassifier._check_loaded = _check_loaded
CopulaBayesClassifier._describe = _describe
estimator(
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
)(CopulaBayesClassifier)
