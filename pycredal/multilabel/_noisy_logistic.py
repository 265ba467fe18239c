"""Logistic regression on labels that are flipped at random.

A label truly holds with probability c = logistic(offset + terms @ w), and is seen flipped with
probability `rate`. So it is seen to hold with probability rate + (1 - 2 rate) c.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from pycredal._core.context import raise_if_cancelled

Floats = NDArray[np.float64]

# Losses are negative log-likelihoods, in which a difference below 1 is no evidence of anything.
_CONVERGED, _CLEARLY_BETTER, _HOPELESS = 0.01, 0.05, 20.0
_MOST_STEPS, _MOST_HALVINGS = 50, 20
_RATE_STEP, _HIGHEST_RATE, _REFINEMENTS = 0.02, 0.4, 3


class Fit(NamedTuple):
    coefficients: Floats
    rate: float
    loss: float


@dataclass(frozen=True, eq=False)
class NoisyLogistic:
    """Minimises the weighted negative log-likelihood plus ``penalties @ w**2``."""

    terms: Floats  # (n_terms, n_cells)
    offset: Floats
    signs: Floats  # 1 where the label is seen to hold, else -1
    weights: Floats
    penalties: Floats  # positive

    def fit(self, rate: float, start: Floats | None = None) -> Fit:
        """Return the best coefficients for a given rate, by Fisher scoring."""
        w = np.zeros(len(self.terms)) if start is None else start
        loss, c, seen = self._evaluate(w, rate)
        for _ in range(_MOST_STEPS):
            slope = (1 - 2 * rate) * c * (1 - c)  # of `seen`, along the signed log-odds
            gradient = 2 * self.penalties * w - self.terms @ (
                self.weights * self.signs * slope / seen
            )
            # The expected Hessian is positive definite, which the true one is not if rate > 0.
            information = self.weights * slope**2 / np.maximum(seen * (1 - seen), 1e-12)
            hessian = (self.terms * information) @ self.terms.T + np.diag(2 * self.penalties)
            step = np.linalg.solve(hessian, gradient)
            if step @ gradient < 2 * _CONVERGED:
                break
            for _ in range(_MOST_HALVINGS):
                if (trial := self._evaluate(w - step, rate))[0] < loss:
                    break
                step /= 2
            else:
                break
            w, (loss, c, seen) = w - step, trial
        return Fit(w, rate, loss)

    def fit_with_rate(self) -> Fit:
        """Return the best coefficients and rate.

        The likelihood is flat below the true rate, steep above it, and has local maxima, at which
        a joint optimiser stops. So the rate climbs from 0, each fit starting from the last, and
        the best one is then narrowed down. Of rates that fit alike, the first found stands.
        """
        best = last = self.fit(0.0)
        while last.loss < best.loss + _HOPELESS and last.rate < _HIGHEST_RATE - _RATE_STEP / 2:
            last = self.fit(last.rate + _RATE_STEP, last.coefficients)
            best = _better(best, last)
        for level in range(1, _REFINEMENTS + 1):
            centre, step = best, _RATE_STEP / 2**level
            for rate in centre.rate - step, centre.rate + step:
                if rate > 0:
                    best = _better(best, self.fit(rate, centre.coefficients))
        return best._replace(rate=round(best.rate, 10))

    def _evaluate(self, w: Floats, rate: float) -> tuple[float, Floats, Floats]:
        """Return the loss, and the probabilities that each given value is true, and is seen."""
        raise_if_cancelled()
        c = expit(self.signs * (self.offset + w @ self.terms))
        seen = np.maximum(rate + (1 - 2 * rate) * c, 1e-300)
        return float(self.penalties @ w**2 - self.weights @ np.log(seen)), c, seen


def _better(best: Fit, other: Fit) -> Fit:
    return other if other.loss < best.loss - _CLEARLY_BETTER else best
