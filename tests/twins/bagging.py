"""Bagged label ranking's second stage, cell by cell, with a general-purpose optimiser."""

from math import exp, log

import numpy as np
from scipy.optimize import minimize


def logistic(z):
    return 1 / (1 + exp(-z))


def log_odds(share, margin=0.02):
    share = margin + (1 - 2 * margin) * share
    return log(share / (1 - share))


def terms(own, pairs, frequencies, j):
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
    ]


def proba(stage, own, pairs):
    """The probabilities of one row."""
    labels = range(len(own))
    shared = [
        log_odds(own[j]) + np.dot(stage.shared, terms(own, pairs, stage.frequencies, j))
        for j in labels
    ]
    context = [np.dot(direction, [logistic(z) for z in shared]) for direction in stage.directions]
    return [
        logistic(shared[j] + np.dot(stage.corrections[:, j], [1, shared[j], *context]))
        for j in labels
    ]


def loss(w, model, rate):
    c = 1 / (1 + np.exp(-(model.offset + w @ model.terms)))
    seen_to_hold = c * (1 - rate) + (1 - c) * rate
    likelihoods = np.where(model.signs > 0, seen_to_hold, 1 - seen_to_hold)
    return np.sum(model.penalties * w**2) - np.sum(model.weights * np.log(likelihoods))


def least_loss(model, rate):
    return minimize(loss, np.zeros(len(model.terms)), args=(model, rate)).fun
