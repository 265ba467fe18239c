"""Many normal log-densities at once, with missing coordinates integrated out."""

import numpy as np
from numpy.typing import NDArray

from pycredal._core.context import raise_if_cancelled
from pycredal._core.copula import Floats
from pycredal._memory import row_blocks


class Gaussians:
    """Normal distributions with means of shape (p, d), and p covariance matrices or one for all."""

    def __init__(self, means: Floats, covariances: Floats) -> None:
        raise_if_cancelled()
        self._means = means[:, None]
        self._precisions = np.linalg.inv(covariances)
        self._log_determinants = 2 * np.log(_cholesky_diagonals(covariances)).sum(axis=-1)

    def log_density(self, points: Floats, missing: NDArray[np.bool_]) -> Floats:
        """Return it as (p, n), without the term in 2π.

        `points` is (n, d), or (p, n, d) if each distribution has its own. Its values must be finite
        where `missing`, which is (n, d), but they do not matter there.

        With precision P, z = x - mean, b = Pz and missing coordinates M, the known coordinates have
        the squared distance z'b - b_M' inv(P_MM) b_M, and their determinant gains det(P_MM).
        """
        z = points - self._means
        if len(self._precisions) == 1:
            b = points @ self._precisions - self._means @ self._precisions
        else:
            b = z @ self._precisions
        distances = np.einsum("pnd,pnd->pn", z, b)
        total = distances + self._log_determinants[:, None]
        n_missing, (p, _, d) = missing.sum(axis=1), z.shape
        for m in np.unique(n_missing[(n_missing > 0) & (n_missing < d)]):
            alike = np.flatnonzero(n_missing == m)
            for rows in (alike[block] for block in row_blocks(len(alike), p * (m + 1) ** 2)):
                raise_if_cancelled()
                columns = missing[rows].nonzero()[1].reshape(-1, m)
                # The Cholesky factor of [[P_MM, b_M], [b_M', c]] ends in the root of
                # c - b_M' inv(P_MM) b_M, which is positive for any c above z'b.
                corner = 1.001 * distances[:, rows] + 1
                bordered = np.zeros((p, len(rows), m + 1, m + 1))
                bordered[..., :m, :m] = self._precisions[:, columns[..., None], columns[:, None]]
                bordered[..., m, :m], bordered[..., m, m] = b[:, rows[:, None], columns], corner
                roots = _cholesky_diagonals(bordered)
                total[:, rows] += 2 * np.log(roots[..., :m]).sum(axis=-1)
                total[:, rows] += roots[..., m] ** 2 - corner
        total[:, n_missing == d] = 0
        return -total / 2


def _cholesky_diagonals(matrices: Floats) -> Floats:
    return np.einsum("...ii->...i", np.linalg.cholesky(matrices))
