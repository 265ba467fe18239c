"""The copulas and the samples that are compared with R."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pycredal import copulas, datasets
from validation.reference.embedded_r import r
from validation.reference.plan import Plan

FAMILIES = ("gaussian", "t", "clayton", "frank", "gumbel", "joe")
POSITIVE_ONLY = ("gumbel", "joe")
DIMENSIONS = (2, 3, 5, 10)
ARCHIMEDEAN: dict[str, Any] = {
    "clayton": copulas.Clayton,
    "frank": copulas.Frank,
    "gumbel": copulas.Gumbel,
    "joe": copulas.Joe,
}


def copula_pair(family: str, dim: int, tau: float) -> tuple[Any, str]:
    """A copula with about this Kendall's tau, and R code that makes the same one."""
    if family in ARCHIMEDEAN:
        theta = float(r(f"iTau({family}Copula(), tau)", tau=tau)[0])
        return ARCHIMEDEAN[family](theta, dim), f"{family}Copula({theta!r}, dim = {dim})"
    # One factor with unequal loadings, some of them negative, makes every correlation different.
    loadings = np.sqrt(np.sin(np.pi * abs(tau) / 2)) * np.linspace(1, 0.8, dim)
    loadings[2::3] *= -1
    loadings[0] *= np.sign(tau)
    corr = np.outer(loadings, loadings)
    np.fill_diagonal(corr, 1)
    rho = ", ".join(map(repr, corr[np.triu_indices(dim, 1)].tolist()))
    if family == "gaussian":
        return copulas.Gaussian(corr), f"normalCopula(c({rho}), {dim}, 'un')"
    df = 3 + dim % 4  # R's pCopula takes whole numbers only
    return copulas.StudentT(corr, df), f"tCopula(c({rho}), {dim}, 'un', df = {df})"


def simulated(family: str, dim: int, tau: float, n_rows: int) -> Any:
    """Rows drawn by R, so that they owe nothing to our samplers."""
    _, code = copula_pair(family, dim, tau)
    return r(f"set.seed({dim}); t(rCopula({n_rows}, {code}))").reshape(n_rows, dim)


def classes(plan: Plan) -> Iterator[tuple[str, Any]]:
    """The rows of each class of each named set, without the columns that are constant there."""
    for name in plan.copula_sets:
        data = datasets.load(name)
        for label in pd.unique(data.y):
            rows = np.asarray(data.X, dtype=np.float64)[np.asarray(data.y == label)]
            yield f"{name}, class {label}", rows[:, np.ptp(rows, axis=0) > 0]
