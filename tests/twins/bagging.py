"""Bagged label ranking's second stage, cell by cell."""

from math import exp, log

import numpy as np


def logistic(z):
    return 1 / (1 + exp(-z))


def log_odds(share, margin=0.02):
    share = margin + (1 - 2 * margin) * share
    return log(share / (1 - share))


def terms(own, pairs, further, frequencies, j):
    """The shared model's terms for label j of a row with these votes."""
    return [
        1,
        own[j],
        log_odds(own[j]),
        own[j] - max(own),
        pairs[j],
        log_odds(pairs[j]),
        log_odds(pairs[j]) - log_odds(max(pairs)),
        log(sum(own) + 0.1),
        log_odds(frequencies[j], 0.002),
        *(term for s in further for term in (s[j], log_odds(s[j]), s[j] - max(s))),
    ]


def proba(stage, own, pairs, *further):
    """The probabilities of one row."""
    labels = range(len(own))
    shared = [
        log_odds(own[j]) + np.dot(stage.shared, terms(own, pairs, further, stage.frequencies, j))
        for j in labels
    ]
    context = [np.dot(direction, [logistic(z) for z in shared]) for direction in stage.directions]
    leads = [np.mean(further, axis=0) - own] if further else []
    return [
        logistic(
            shared[j]
            + np.dot(
                stage.corrections[:, j], [1, shared[j], *context, *(lead[j] for lead in leads)]
            )
        )
        for j in labels
    ]
