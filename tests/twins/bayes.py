"""The Gaussian copula classifier on complete data, step by step with SciPy's distributions."""

import numpy as np
from scipy import special, stats
from sklearn.model_selection import StratifiedKFold

SHRINKAGES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)


def margin(values, everything, convention, x):
    """The log-density and clipped CDF at x, for a class's values of a feature."""
    n, factor = len(values), (4 / (3 * len(values))) ** 0.2
    mean, std = everything.mean(), everything.std(ddof=1)
    if convention == "paper":
        h = factor * (stats.median_abs_deviation(values) / 0.6745 or np.ptp(values)) or 1
    else:
        gap = np.median(np.diff(np.unique(everything)))
        h = max(factor * max(values.std(ddof=1) if n > 1 else 0, 0.1 * std), 0.25 * gap)
    logs, cdfs = stats.norm.logpdf(x, values[:, None], h), stats.norm.cdf(x, values[:, None], h)
    if convention == "robust":
        logs = np.vstack([logs, stats.cauchy.logpdf(x, mean, std)])
        cdfs = np.vstack([cdfs, stats.cauchy.cdf(x, mean, std)])
    log_density = special.logsumexp(logs, axis=0) - np.log(len(logs))
    return log_density, np.clip(cdfs.mean(axis=0), 1e-10, 1 - 1e-10)


def log_densities(X, y, test, convention, shrinkages, everything=None):
    """An array of shape (shrinkage, row, class)."""
    everything = X if everything is None else everything
    out = []
    for label in np.unique(y):
        own = X[y == label]
        columns = zip(own.T, everything.T, np.vstack([own, test]).T, strict=True)
        logs, u = np.transpose([margin(a, b, convention, x) for a, b, x in columns], (1, 2, 0))
        z_own, z = np.split(stats.norm.ppf(u), [len(own)])
        rest = logs[len(own) :].sum(axis=1) - stats.norm.logpdf(z).sum(axis=1)
        matrices = [(1 - a) * np.corrcoef(z_own.T) + a * np.eye(X.shape[1]) for a in shrinkages]
        out.append([rest + stats.multivariate_normal(cov=corr).logpdf(z) for corr in matrices])
    return np.transpose(out, (1, 2, 0))


def best_shrinkage(X, y, everything=None):
    everything = X if everything is None else everything
    log_priors, losses = np.log(np.bincount(y) / len(y)), 0
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        scores = log_densities(X[train], y[train], X[test], "robust", SHRINKAGES, everything)
        truths = special.softmax(scores + log_priors, axis=2)[:, np.arange(len(test)), y[test]]
        losses -= np.log(np.maximum(truths, 1e-15)).sum(axis=1)
    return SHRINKAGES[np.argmin(losses)]
