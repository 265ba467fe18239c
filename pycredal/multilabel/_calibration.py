"""The second stage of bagged label ranking: from votes to probabilities of the true labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from pycredal._core.context import raise_if_cancelled
from pycredal._input import check_real
from pycredal.multilabel._members import Votes

_N_TERMS = 7


@dataclass(frozen=True, eq=False)
class Calibration:
    coefficients: NDArray[np.float64]
    noise_rate: float

    def __post_init__(self) -> None:
        check_real("noise_rate", self.noise_rate, at_least=0, below=0.5)
        if self.coefficients.shape != (_N_TERMS,) or not np.isfinite(self.coefficients).all():
            raise ValueError(f"The second stage needs {_N_TERMS} finite coefficients.")

    def proba(self, votes: Votes) -> NDArray[np.float64]:
        return expit((_terms(votes) * self.coefficients).sum(axis=-1))


def _terms(votes: Votes) -> NDArray[np.float64]:
    own, share = votes
    q = own.shape[1]
    pair = share * (q - 1)
    total, against = pair + own, (1 - own).sum(axis=1, keepdims=True)
    lead, gap = total - against + 0.5, total - total.max(axis=1, keepdims=True)
    terms = [np.ones(own.shape), own, pair / q, (pair / q) ** 8, 1 / (q + 1 - total)]
    return np.stack([*terms, np.tanh(lead / 2), np.tanh(gap / 2)], axis=-1)


def fit_calibration(
    votes: Votes, Y: NDArray[np.uint8], weights: NDArray[np.float64]
) -> Calibration:
    terms = _terms(votes).reshape(-1, _N_TERMS)
    sign, weight = 2.0 * Y.ravel() - 1, np.repeat(weights, Y.shape[1])
    penalty = np.append(1e-6, np.full(_N_TERMS - 1, 0.05))

    def loss(w: NDArray[np.float64], rate: float) -> tuple[float, NDArray[np.float64]]:
        raise_if_cancelled()
        c = expit(sign * (terms @ w))
        seen = np.maximum(rate + (1 - 2 * rate) * c, 1e-300)
        slope = weight * sign * (1 - 2 * rate) * c * (1 - c) / seen
        return penalty @ w**2 - weight @ np.log(seen), 2 * penalty * w - slope @ terms

    w, least, best = np.zeros(_N_TERMS), np.inf, Calibration(np.zeros(_N_TERMS), 0.0)
    for rate in np.arange(0, 0.45, 0.01).tolist():
        result = minimize(loss, w, args=(rate,), jac=True, method="L-BFGS-B")
        w = result.x
        if result.fun < least:
            least, best = result.fun, Calibration(w, rate)
        elif result.fun > least + 20:
            break
    return best
