"""Label ranking's voting rules, one row and one vote at a time.

`pairs` maps (j, k), j < k, to the probability of j, and leaves out pairs without rows. `labels`
lists each label's own probability.
"""

from itertools import product

import numpy as np


def rank(pairs, labels, convention, voting):
    """Return the scores, the decision function and the prediction of one row."""
    q = len(labels)

    def vote(probability):
        return probability if voting == "soft" else float(probability >= 0.5)

    C = np.zeros(q)
    for (j, k), probability in pairs.items():
        C[j] += vote(probability)
        C[k] += 1 - vote(probability)
    h = np.array([vote(probability) for probability in labels])
    T = sum(1 - h)
    scores = (C + h) / q if convention == "mulan" else C / q
    if voting == "soft":
        return scores, C + h - T, C + h > T
    if convention == "mulan":
        return scores, C + h - T + 0.5, C + h >= T
    return scores, C + h - T - 0.5, C + h > T


def partial(pairs, labels, convention, voting):
    """Try every corner of the box of intervals, which stand in place of the probabilities."""
    outcomes = np.array(
        [
            rank(dict(zip(pairs, corner, strict=True)), own, convention, voting)[2]
            for corner in product(*pairs.values())
            for own in product(*labels)
        ]
    )
    return np.where(outcomes.all(axis=0), 1, np.where(outcomes.any(axis=0), np.nan, 0))
