"""Densities, distribution functions, Kendall's tau and ranks against R's copula package."""

from collections.abc import Iterator
from itertools import chain, product
from typing import Any

import numpy as np

from pycredal import copulas
from validation.reference import samples
from validation.reference.embedded_r import r
from validation.reference.outcome import Outcome, distance, worst
from validation.reference.plan import Plan

_Differences = Iterator[tuple[str, Any]]
_Case = tuple[str, Any, str, Any]  # a name, a copula, the same in R, and points

# R integrates elliptical copulas exactly up to three dimensions, and above them by random points.
_EXACT = ", algorithm = mvtnorm::TVPACK(1e-13)"
_RANDOM = ", algorithm = mvtnorm::GenzBretz(maxpts = 1e6, abseps = 2e-5)"


def check(plan: Plan) -> Iterator[Outcome]:
    for family in samples.FAMILIES:
        yield worst(f"dCopula, {family}", _log_densities(plan, family), 1e-9)
    archimedean = [case for family in samples.ARCHIMEDEAN for case in _cases(plan, family)]
    yield worst("pCopula, Archimedean", _probabilities(archimedean, ""), 1e-12)
    elliptical = [*_cases(plan, "gaussian"), *_cases(plan, "t")]
    pairs = [case for case in elliptical if case[1].dim == 2]
    yield worst("pCopula, gaussian and t, d = 2", _probabilities(pairs, _EXACT), 1e-11)
    few = [(*case[:3], case[3][: 2 if plan.quick else 4]) for case in elliptical]
    differences = chain(
        _probabilities([case for case in few if case[1].dim == 3], _EXACT),
        _probabilities([case for case in few if case[1].dim > 3], _RANDOM),
    )
    yield worst("pCopula, gaussian and t, d > 2", differences, 1e-4)
    yield worst("tau", _taus(plan), 1e-12)
    yield worst("iTau", _inverse_taus(), 1e-6)

    tables = [
        (f"d = {dim}, {digits} digits", samples.simulated("t", dim, 0.5, 300).round(digits))
        for dim, digits in product(samples.DIMENSIONS, (1, 15))
    ] + list(samples.classes(plan))
    for title, function, code in (
        ("pobs", copulas.pseudo_observations, "t(pobs(x))"),
        ("Kendall's tau of a sample", copulas.kendall_tau, "cor(x, method = 'kendall')"),
    ):
        cases = ((name, distance(function(x), r(code, x=x)).max()) for name, x in tables)
        yield worst(title, cases, 1e-14)


def _grid(plan: Plan, family: str, dim: int) -> Iterator[_Case]:
    """Copulas of several strengths, each with points of its own and points from anywhere."""
    taus = [0.4] if plan.quick else [0.02, 0.4, 0.8]
    for tau in taus + ([-0.3] if dim == 2 and family not in samples.POSITIVE_ONLY else []):
        anywhere = np.random.default_rng(dim).random((50, dim))
        points = np.hstack([samples.simulated(family, dim, tau, 50), anywhere]).reshape(-1, dim)
        yield f"{family}, d = {dim}, tau = {tau}", *samples.copula_pair(family, dim, tau), points


def _cases(plan: Plan, family: str) -> Iterator[_Case]:
    """The grid in every dimension, and the ranks within each class of the named sets."""
    for dim in samples.DIMENSIONS:
        yield from _grid(plan, family, dim)
    for name, rows in samples.classes(plan):
        pair = samples.copula_pair(family, rows.shape[1], 0.4)
        yield f"{family}, {name}", *pair, copulas.pseudo_observations(rows)


def _log_densities(plan: Plan, family: str) -> _Differences:
    for name, copula, code, u in _cases(plan, family):
        yield name, distance(copula.logpdf(u), r(f"dCopula(u, {code}, log = TRUE)", u=u))


def _probabilities(cases: list[_Case], options: str) -> _Differences:
    for name, copula, code, u in cases:
        yield name, distance(copula.cdf(u), r(f"set.seed(0); pCopula(u, {code}{options})", u=u))


def _taus(plan: Plan) -> _Differences:
    for family, dim in product(samples.FAMILIES, samples.DIMENSIONS):
        for name, copula, code, _ in _grid(plan, family, dim):
            ours = copula.tau[np.triu_indices(dim, 1)] if np.ndim(copula.tau) else copula.tau
            yield name, distance(ours, r(f"tau({code})"))


def _inverse_taus() -> _Differences:
    """Invert through `fit`, on two columns whose order is mixed more and more."""
    rng = np.random.default_rng(0)
    for family, mixing in product(samples.FAMILIES, np.geomspace(0.03, 3, 12)):
        for sign in (1,) if family in samples.POSITIVE_ONLY else (1, -1):
            x = rng.normal(size=(400, 1)) * [1, sign] + mixing * rng.normal(size=(400, 2)) / 2
            copula: Any = copulas.fit(family, copulas.pseudo_observations(x), "itau").copula
            ours = copula.theta if family in samples.ARCHIMEDEAN else copula.corr[0, 1]
            model = "normalCopula()" if family == "gaussian" else f"{family}Copula()"
            theirs = r(f"iTau({model}, cor(x, method = 'kendall')[1, 2])", x=x)
            yield f"{family}, mixing {sign * mixing:.2f}", distance(ours, theirs)
