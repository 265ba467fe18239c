"""The metrics row by row, from their definitions; ties by trying every order."""

from itertools import permutations
from statistics import mean


def label_metrics(Y_true, Y_pred):
    pairs = [(_members(y), _members(p)) for y, p in zip(Y_true, Y_pred, strict=True)]
    return {
        "hamming_loss": mean(len(y ^ p) / len(Y_true[0]) for y, p in pairs),
        "subset_accuracy": mean(float(y == p) for y, p in pairs),
        "jaccard": mean(len(y & p) / len(y | p) if y | p else 1 for y, p in pairs),
        "f1": mean(2 * len(y & p) / (len(y) + len(p)) if y | p else 1 for y, p in pairs),
    }


def ranking_metric(name, Y_true, scores, ties):
    values = [
        mean(_of_order(name, _members(y), order) for order in _orders(row, ties))
        for y, row in zip(Y_true, scores, strict=True)
        if any(y) or name != "ranking_average_precision"
    ]
    return mean(values)


def _members(row):
    return {j for j, holds in enumerate(row) if holds}


def _orders(scores, ties):
    labels = range(len(scores))
    if ties == "mulan":
        return [sorted(labels, key=lambda j: (scores[j], j), reverse=True)]
    best_first = sorted(scores, reverse=True)
    return [order for order in permutations(labels) if [scores[j] for j in order] == best_first]


def _of_order(name, true, order):
    relevant = [rank for rank, label in enumerate(order, 1) if label in true]
    irrelevant = [rank for rank, label in enumerate(order, 1) if label not in true]
    if name == "one_error":
        return float(1 not in relevant)
    if name == "coverage":
        return max(relevant, default=1) - 1
    if name == "ranking_loss":
        return mean([float(r > i) for r in relevant for i in irrelevant] or [0])
    return mean(sum(other <= rank for other in relevant) / rank for rank in relevant)
