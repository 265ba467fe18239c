"""Rank tests by trying every assignment of signs or every order, for whole-number scores."""

from itertools import permutations, product

import numpy as np
from scipy.stats import rankdata


def signed_rank_test(differences, alternative, zero_method):
    if zero_method == "wilcox":
        differences = differences[differences != 0]
    ranks = rankdata(np.abs(differences))
    observed = ranks[differences > 0].sum()
    signed = ranks[differences != 0]
    sums = np.array([np.dot(signs, signed) for signs in product((0, 1), repeat=len(signed))])
    less, greater = np.mean(sums <= observed), np.mean(sums >= observed)
    pvalues = {"less": less, "greater": greater, "two-sided": min(1, 2 * min(less, greater))}
    shared = ranks[differences == 0].sum() / 2 if zero_method == "zsplit" else 0
    return observed + shared, pvalues[alternative]


def friedman_pvalue(table):
    ranks = rankdata(table, axis=1)
    tables = np.array(list(product(*map(permutations, ranks))))
    return np.mean(np.sum(tables.sum(axis=1) ** 2, axis=1) >= np.sum(ranks.sum(axis=0) ** 2))
