"""The embedded R: starting it, saying what is missing, and calling the functions of fit.R."""

import os
import shutil
from functools import cache
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

_GET_R = "Install R, put its `R` command on PATH or set R_HOME"
_GET_RPY2 = 'run `pip install ".[r]"` in pycredal\'s source folder'


class FitError(RuntimeError):
    """R's fitCopula stopped with an error."""


def fit(u: NDArray[Any], family: str, method: str, start: Any = ()) -> NDArray[np.float64]:
    """R's estimate: the correlations of the upper triangle row by row, then ν; or θ."""
    estimate = _call("fit", u, family, method, start)
    if estimate and isinstance(estimate[0], str):
        raise FitError(" ".join(estimate[0].split()))
    return np.array(estimate, dtype=np.float64)


def loglik(u: NDArray[Any], family: str, parameters: Any) -> float:
    """The log-likelihood by R's density."""
    return float(_call("loglik", u, family, parameters)[0])


def stderr(u: NDArray[Any], family: str, method: str, parameters: Any) -> NDArray[np.float64]:
    """R's standard errors of θ or the correlations, with ν held fixed. NaN where it has none."""
    return np.array(_call("stderr", u, family, method, parameters), dtype=np.float64)


def _call(name: str, *arguments: Any) -> list[Any]:
    robjects = _import_rpy2()

    def to_r(value: Any) -> Any:
        if isinstance(value, str):
            return value
        vector = robjects.FloatVector(np.ravel(value, order="F").tolist())
        return robjects.r["matrix"](vector, nrow=len(value)) if np.ndim(value) == 2 else vector

    # The caller's own conversion rules, such as pandas2ri, must not change what comes back.
    with robjects.default_converter.context():
        return list(_functions().rx2(name)(*map(to_r, arguments)))


@cache
def _functions() -> Any:
    r = _import_rpy2().r
    if not r('isTRUE(requireNamespace("copula", quietly = TRUE))')[0]:
        raise ImportError(
            'cross_check needs R\'s copula package. In R, run install.packages("copula").'
        )
    return r(resources.files("pycredal_r").joinpath("fit.R").read_text("utf-8"))


def _import_rpy2() -> Any:
    has_r = bool(os.environ.get("R_HOME") or shutil.which("R"))
    try:
        from rpy2 import robjects
    except Exception as error:  # rpy2 starts R on import, and has many ways to fail at that
        lacks_rpy2 = isinstance(error, ModuleNotFoundError)
        if lacks_rpy2 and has_r:
            message = f"cross_check needs rpy2: {_GET_RPY2}."
        elif lacks_rpy2:
            message = f"cross_check needs R and rpy2. {_GET_R}, then {_GET_RPY2}."
        elif not has_r:
            message = f"cross_check needs R, and found none. {_GET_R}."
        else:
            message = (
                f"rpy2 could not start R: {error}. Check R_HOME. With R 4.4 or older, run "
                '`pip install "rpy2-rinterface<3.6.6"`; with an R from conda, put its lib folder '
                "on LD_LIBRARY_PATH before Python starts."
            )
        raise ImportError(message) from error
    return robjects
