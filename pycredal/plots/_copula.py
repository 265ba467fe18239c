"""The density of a copula."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pycredal._input import check_integer
from pycredal.copulas._arguments import as_matrix, check_probabilities
from pycredal.copulas._base import Copula
from pycredal.copulas._fit import CopulaFit
from pycredal.plots._axes import axes_or_new, literal

# The density of independence, 1, is in the middle of the neutral band.
_LEVELS = 2.0 ** np.array([-4, -3, -2, -1, -0.5, -0.15, 0.15, 0.5, 1, 2, 3, 4])
_TICKS = {1 / 16: "1/16", 1 / 4: "1/4", 1 / 2: "1/2", 1: "1", 2: "2", 4: "4", 16: "16"}


def copula(
    model: Copula | CopulaFit,
    u: ArrayLike | None = None,
    *,
    pair: tuple[int, int] = (0, 1),
    ax: Any = None,
) -> Any:
    """Draw the density of two of a copula's variables, and optionally points over it.

    Red is denser than independence, and blue is thinner.

    Parameters
    ----------
    model : copula, or the result of `pycredal.copulas.fit`
    u : array-like of shape (n, dim), optional
        Pseudo-observations or samples. A data frame's column names label the axes.
    pair : (int, int), default=(0, 1)
        The variables on the horizontal and the vertical axis.
    ax : matplotlib axes, optional

    Returns
    -------
    matplotlib axes

    Examples
    --------
    >>> from pycredal.copulas import Clayton
    >>> model = Clayton(2)
    >>> copula(model, model.sample(200, random_state=0)).get_title()
    'Clayton copula, τ = 0.50'
    """
    shown = model.copula if isinstance(model, CopulaFit) else model
    if not isinstance(shown, Copula):
        raise TypeError(
            "model must be a copula, such as Clayton(2) or one of a classifier's copulas_; "
            f"got {type(model).__name__}."
        )
    first, second = _check_pair(pair, shown.dim)
    points = None if u is None else check_probabilities(as_matrix("u", u))
    if points is not None and points.shape[1] != shown.dim:
        raise ValueError(f"u must have {shown.dim} columns; got shape {points.shape}.")

    ax = axes_or_new(ax, (5.2, 4.2))
    # The grid is finest near the edges, where densities change fastest.
    grid = np.sin(np.linspace(0.01, np.pi / 2 - 0.01, 120)) ** 2
    cells = np.full((grid.size**2, shown.dim), np.nan)
    cells[:, first], cells[:, second] = (axis.ravel() for axis in np.meshgrid(grid, grid))
    log_density = np.clip(shown._logpdf_of_known(cells), -10, 10).reshape(grid.size, grid.size)
    bands = ax.contourf(grid, grid, log_density, np.log(_LEVELS), cmap="RdBu_r", extend="both")
    bar = ax.figure.colorbar(bands, ax=ax, label="density")
    bar.set_ticks(np.log(list(_TICKS)), labels=list(_TICKS.values()))
    if points is not None:
        ax.scatter(*points[:, [first, second]].T, s=10, c="black", edgecolors="white", lw=0.3)

    names = getattr(u, "columns", [f"u[{j}]" for j in range(shown.dim)])
    tau = np.broadcast_to(shown.tau, (shown.dim, shown.dim))[first, second]
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    ax.set(xlabel=literal(names[first]), ylabel=literal(names[second]))
    ax.set_title(f"{type(shown).__name__} copula, τ = {tau:.2f}")
    return ax


def _check_pair(pair: Any, dim: int) -> tuple[int, int]:
    if np.shape(pair) == (2,):
        first, second = (check_integer("each index in pair", index) for index in pair)
        if first != second and max(first, second) < dim:
            return first, second
    raise ValueError(
        f"pair must be two different indices below {dim}, the copula's dimension; got {pair!r}."
    )
