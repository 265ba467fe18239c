"""The second stage of bagged label ranking: from votes to probabilities of the true labels.

One model, shared by all labels, turns a cell's votes into log-odds and estimates the noise rate.
Each label then gets a small correction of its own, which also sees the row's context: the main
directions of the shared model's probabilities for all labels. Both allow for flipped labels.

Prediction uses no matrix product, whose rounding would depend on how the rows are cut into blocks.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.utils.extmath import randomized_svd

from pycredal._core.context import raise_if_cancelled
from pycredal._fields import MATRIX, REAL, REALS
from pycredal._input import check_real
from pycredal._registry import stored
from pycredal.multilabel._members import Votes
from pycredal.multilabel._noisy_logistic import Fit, Floats, NoisyLogistic

_SHARED_PENALTIES = np.array([1e-3, *[0.05] * 8])  # one for each of `_terms`
_INTERCEPT_PENALTY, _SLOPE_PENALTY, _CONTEXT_PENALTY = 1.0, 10.0, 1.0
_MOST_DIRECTIONS = 16  # a fixed number keeps the cost linear in the labels
_MOST_SHARED_CELLS = 500_000  # more would not improve nine coefficients
_VOTE_MARGIN, _FREQUENCY_MARGIN = 0.02, 0.002  # keep the log-odds of 0 and 1 finite
_LARGEST = 1e50  # far above any fitted number, and far below overflow


@stored(
    "calibration",
    {
        "noise_rate": REAL,
        "frequencies": REALS,
        "shared": REALS,
        "directions": MATRIX,
        "corrections": MATRIX,
    },
)
@dataclass(frozen=True, eq=False)
class Calibration:
    """The fitted second stage."""

    noise_rate: float
    frequencies: Floats  # of the given labels
    shared: Floats  # a coefficient for each of `_terms`
    directions: Floats  # (n_directions, n_labels)
    corrections: Floats  # (2 + n_directions, n_labels): on 1, the shared log-odds and the context

    def __post_init__(self) -> None:
        check_real("noise_rate", self.noise_rate, at_least=0, below=0.5)
        n_labels, n_directions = len(self.frequencies), len(self.directions)
        shapes = [
            (self.frequencies, (n_labels,)),
            (self.shared, _SHARED_PENALTIES.shape),
            (self.directions, (n_directions, n_labels)),
            (self.corrections, (2 + n_directions, n_labels)),
        ]
        if ((self.frequencies < 0) | (self.frequencies > 1)).any() or not all(
            array.shape == shape and (np.abs(array) < _LARGEST).all() for array, shape in shapes
        ):
            raise ValueError("The second stage's coefficients do not fit together.")

    def proba(self, votes: Votes) -> Floats:
        """Return the probability that each label truly holds."""
        log_odds = _shared_log_odds(votes, self.frequencies, self.shared)
        first_guess = expit(log_odds)
        intercepts, slopes, *loadings = self.corrections
        log_odds += intercepts + slopes * log_odds
        for direction, loading in zip(self.directions, loadings, strict=True):
            raise_if_cancelled()
            log_odds += (first_guess * direction).sum(axis=1, keepdims=True) * loading
        return expit(log_odds)


def fit_calibration(votes: Votes, Y: NDArray[np.integer], weights: Floats) -> Calibration:
    """Fit to out-of-bag votes. Only the ratios of the rows' weights matter."""
    n_labels = Y.shape[1]
    if not weights.any():  # nothing is known of the votes, so they are taken as they are
        nothing = np.zeros((2, n_labels))
        return Calibration(0.0, nothing[0], 0 * _SHARED_PENALTIES, nothing[:0], nothing)
    rows = np.flatnonzero(weights)
    votes, Y, weights = votes[:, rows], Y[rows], weights[rows] / weights[rows].mean()
    frequencies = np.average(Y, axis=0, weights=weights).clip(0, 1)
    shared = _fit_shared(votes, Y, weights, frequencies)
    log_odds = _shared_log_odds(votes, frequencies, shared.coefficients)

    context = expit(log_odds)
    centre = np.average(context, axis=0, weights=weights)
    context -= centre
    n_directions = min(_MOST_DIRECTIONS, *Y.shape)
    directions = randomized_svd(context, n_directions, n_iter=2, random_state=0)[2]
    terms = np.vstack([np.ones((2, len(Y))), directions @ context.T])
    penalties = np.array([_INTERCEPT_PENALTY, _SLOPE_PENALTY, *[_CONTEXT_PENALTY] * n_directions])
    corrections = np.empty((len(terms), n_labels))
    for label in range(n_labels):
        terms[1] = log_odds[:, label]
        model = NoisyLogistic(terms, terms[1], 2.0 * Y[:, label] - 1, weights, penalties)
        corrections[:, label] = model.fit(shared.rate).coefficients
    corrections[0] -= directions @ centre @ corrections[2:]  # so that prediction need not centre
    return Calibration(shared.rate, frequencies, shared.coefficients, directions, corrections)


def _fit_shared(votes: Votes, Y: NDArray[np.integer], weights: Floats, frequencies: Floats) -> Fit:
    n_rows = max(1, _MOST_SHARED_CELLS // Y.shape[1])
    if len(Y) > n_rows:
        rows = np.random.default_rng(0).choice(len(Y), n_rows, replace=False)
        votes, Y, weights = votes[:, rows], Y[rows], weights[rows]
    terms = np.stack([np.broadcast_to(term, Y.shape) for term in _terms(votes, frequencies)])
    return NoisyLogistic(
        terms.reshape(len(terms), -1),
        _log_odds(votes[0], _VOTE_MARGIN).ravel(),
        2.0 * Y.ravel() - 1,
        np.repeat(weights, Y.shape[1]),
        _SHARED_PENALTIES,
    ).fit_with_rate()


def _shared_log_odds(votes: Votes, frequencies: Floats, coefficients: Floats) -> Floats:
    total = _log_odds(votes[0], _VOTE_MARGIN)  # what the penalties shrink towards
    for coefficient, term in zip(coefficients, _terms(votes, frequencies), strict=True):
        raise_if_cancelled()
        total += coefficient * term
    return total


def _terms(votes: Votes, frequencies: Floats) -> Iterator[Floats]:
    """Yield the shared model's terms, one at a time; each broadcasts to (n_rows, n_labels)."""
    own, pairs = votes
    yield np.ones(1)
    yield own
    yield _log_odds(own, _VOTE_MARGIN)
    yield own - own.max(axis=1, keepdims=True)
    yield pairs
    yield (pair_odds := _log_odds(pairs, _VOTE_MARGIN))
    yield pair_odds - pair_odds.max(axis=1, keepdims=True)
    yield np.log(own.sum(axis=1, keepdims=True) + 0.1)  # about how many labels the row has
    yield _log_odds(frequencies, _FREQUENCY_MARGIN)


def _log_odds(shares: Floats, margin: float) -> Floats:
    return logit(margin + (1 - 2 * margin) * shares)
