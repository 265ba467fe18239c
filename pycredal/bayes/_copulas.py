"""The copula of one class in the copula classifier: of the family asked for, or the best."""

from dataclasses import replace

import numpy as np

from pycredal.copulas._base import Independence
from pycredal.copulas._correlation import MIN_PAIRS
from pycredal.copulas._family import FAMILIES, ClassSample, Estimate, FitOptions
from pycredal.copulas._ties import HEAVY_SHARE, log_excess_mass, tied_shares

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
    tied = np.flatnonzero(tied_shares(sample.X) > HEAVY_SHARE)

    def bic(name: str) -> float:
        copula, n = fits[name].copula, len(sample.u)
        log_likelihood = copula._logpdf_of_known(sample.u).sum()
        log_likelihood -= n * log_excess_mass(copula, sample.u, tied)
        return len(copula._parameters(FitOptions(name))) * np.log(n) - 2 * log_likelihood

    return fits[min(fits, key=bic)]
