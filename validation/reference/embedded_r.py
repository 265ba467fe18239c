"""Numbers from the R that rpy2 embeds in this process."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from rpy2 import robjects


def r(expression: str, **values: Any) -> NDArray[np.float64]:
    """Evaluate R code on numbers, vectors and matrices, with the copula package attached."""
    function = robjects.r(f"library(copula); function({', '.join(values)}) c({{ {expression} }})")
    return np.array(function(*map(_to_r, values.values())), dtype=np.float64)


def _to_r(value: Any) -> Any:
    if isinstance(value, str | bool):
        return value
    array = np.asarray(value, dtype=np.float64)
    vector = robjects.FloatVector(array.ravel(order="F").tolist())
    return robjects.r["matrix"](vector, nrow=len(array)) if array.ndim == 2 else vector
