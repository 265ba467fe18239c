"""The copula of one class in the copula classifier: of the family asked for, or the best."""

from dataclasses import replace

import numpy as np

from pycredal.copulas._base import Independence
from pycredal.copulas._correlation import MIN_PAIRS
from pycredal.copulas._family import FAMILIES, ClassSample, Estimate, FitOptions

# What "auto" tries. Of equally good families the first, and simplest, wins.
_CANDIDATES = ("independence", "clayton", "frank", "gumbel", "gaussian", "t")


def uses_shrinkage(family: str) -> bool:
    names = _CANDIDATES if family == "auto" else (family,)
    return any(FAMILIES[name]._uses_shrinkage for name in names)


def fit_copula(sample: ClassSample) -> Estimate:
    d = sample.u.shape[1]
    if d < 2:
        return Estimate(Independence(1))
    if sample.family != "auto":
        return FAMILIES[sample.family]._fit_class(sample)
    if len(sample.u) < MIN_PAIRS:  # no dependence shows, and on one row BIC has no penalty
        return Estimate(Independence(d))
    fits = {name: fit_copula(replace(sample, family=name)) for name in _CANDIDATES}

    def bic(name: str) -> float:
        copula = fits[name].copula
        n_parameters = len(copula._parameters(FitOptions(name)))
        return n_parameters * np.log(len(sample.u)) - 2 * copula._logpdf_of_known(sample.u).sum()

    return fits[min(fits, key=bic)]
