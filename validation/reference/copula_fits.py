"""Our fits against R's fitCopula, by way of pycredal_r.cross_check."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any
from unittest import mock

import numpy as np
from pycredal_r import cross_check
from pycredal_r._cross_check import compare_fits

from pycredal import copulas
from pycredal.copulas import pseudo_observations
from validation.reference import samples
from validation.reference.outcome import Outcome, worst
from validation.reference.plan import Plan

_Results = list[tuple[str, Any]]


def check(plan: Plan) -> Iterator[Outcome]:
    every: _Results = []
    for family in samples.FAMILIES:
        for method in ("itau", "itau.mpl", "mpl") if family == "t" else ("itau", "mpl"):
            results = list(_cross_checks(plan, family, method))
            every += [(f"{family} by {method}, {name}", result) for name, result in results]
            yield from _compare(family, method, results)
    faults = [f"{name}\n{result}\n" for name, result in every if not result.agrees]
    yield Outcome("cross_check: fits that disagree", len(every), len(faults), 0, "".join(faults))
    yield _spoilt_fits()


def _cross_checks(plan: Plan, family: str, method: str) -> Iterator[tuple[str, Any]]:
    for name, rows in _samples(plan, family):
        # With numerical gradients, R takes minutes over a large correlation matrix.
        is_quick_or_real = plan.quick or not name.startswith("d = ")
        is_slow = family not in samples.ARCHIMEDEAN and rows.shape[1] > 5 and is_quick_or_real
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # tied and bounded fits must match too
            u = pseudo_observations(rows)
            result = compare_fits(u, family, method, start_r_at_ours=is_slow)
        yield name, result


def _compare(family: str, method: str, results: _Results) -> Iterator[Outcome]:
    """Leave out, and count, the fits in which pycredal departs from R on purpose."""
    title = f"fitCopula, {family} by {method}"
    tables = [(name, r.table) for name, r in results if "On purpose" not in "".join(r.notes)]
    n_left_out = len(results) - len(tables)
    departures = f"{n_left_out} more depart from R on purpose" if n_left_out else ""
    outcomes = []
    if method != "mpl":
        gaps = [(name, t["difference"].filter(regex="corr|theta").max()) for name, t in tables]
        outcomes.append(worst(f"{title}: parameters", gaps, 1e-6))
    if method != "itau":
        leads = [(name, _lead_of_r(table.loc["loglik"])) for name, table in tables]
        outcomes.append(worst(f"{title}: R's lead in likelihood", leads, 1e-8))
    for outcome in outcomes:
        yield replace(outcome, remark="; ".join(filter(None, [outcome.remark, departures])))
    judged = [(name, r.stderr.dropna()) for name, r in results if len(r.stderr.dropna())]
    if (family, method) not in (("frank", "itau"), ("joe", "itau")):  # R's are wrong, or absent
        shares = [(name, (t["difference"] / t["tolerance"]).max()) for name, t in judged]
        yield worst(f"{title}: stderr / its tolerance", shares, 1)


def _lead_of_r(row: Any) -> float:
    return 0.0 if row["pycredal"] >= row["R"] else float(row["difference"])


def _spoilt_fits() -> Outcome:
    """The verdict must be able to say no: to a wrong theta, likelihood or standard error."""
    u = pseudo_observations(samples.simulated("clayton", 3, 0.4, 150))
    missed = []
    for method in ("itau", "mpl"):
        right = copulas.fit("clayton", u, method)
        off = copulas.Clayton(1.01 * right.copula.theta, 3)  # type: ignore[attr-defined]
        for wrong in (
            replace(right, copula=off, loglik=off.logpdf(u).sum()),
            replace(right, loglik=right.loglik + 0.01),
        ):
            with mock.patch.object(copulas, "fit", return_value=wrong):
                missed.append(cross_check(u, "clayton", method).agrees)
        with mock.patch("pycredal.copulas._fit.covariance", return_value=np.array([[1.0]])):
            missed.append(cross_check(u[:, :2], "clayton", method).agrees)
    return Outcome("cross_check: spoilt fits that it misses", len(missed), sum(missed), 0)


def _samples(plan: Plan, family: str) -> Iterator[tuple[str, Any]]:
    for dim, tau in product(samples.DIMENSIONS, [0.4] if plan.quick else [0.15, 0.6]):
        rows = samples.simulated(family, dim, tau, 150)
        yield f"d = {dim}, tau = {tau}", rows
        if dim <= 3:
            yield f"d = {dim}, tau = {tau}, with ties", rows.round(1)
    yield "d = 2, tau = -0.2", samples.simulated(family, 2, 0.2, 150) * [1, -1]
    yield from samples.classes(plan)
