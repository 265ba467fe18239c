"""The statistics of one metric at one noise level. Tables, text and diagrams all read these."""

import dataclasses
import itertools
import math
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from pycredal.stats import friedman, wilcoxon
from pycredal.stats._friedman import FriedmanResult
from pycredal.stats._resampled import corrected_t_test

ALPHA = 0.05
# Nemenyi's critical difference is a large-sample one; the text leaves it aside below this.
MIN_DATASETS_FOR_RANKS = 5


@dataclass(frozen=True)
class Pair:
    """Wilcoxon's test of two learners across data sets. A win is the better score."""

    learner: str
    against: str
    wins: int
    ties: int
    losses: int
    statistic: float
    pvalue: float
    adjusted_pvalue: float
    winner: str | None


@dataclass(frozen=True)
class Comparison:
    """`means` holds the data sets that all of its learners finished; `left_out` names the rest."""

    metric: str
    noise: float
    means: pd.DataFrame
    left_out: list[str]
    pairs: list[Pair]
    friedman: FriedmanResult | None
    alpha: float


@dataclass(frozen=True)
class FoldPair:
    """The corrected resampled t-test of two learners on one data set.

    `difference` is the mean score of `learner` less that of `against`.
    """

    learner: str
    against: str
    difference: float
    low: float
    high: float
    statistic: float
    pvalue: float
    adjusted_pvalue: float
    winner: str | None


AnyPair = TypeVar("AnyPair", Pair, FoldPair)


def compare_means(
    table: pd.DataFrame,
    metric: str,
    noise: float,
    *,
    higher_is_better: bool,
    control: str | None,
    correction: str | None,
    alpha: float = ALPHA,
) -> Comparison:
    """Test a table of data sets by learners. A learner without any result takes no part."""
    finite = table.where(table.abs() < math.inf)
    means = finite.dropna(axis="columns", how="all").dropna()
    names = _pairs_of(means, control)
    pairs = [_test(means[a], means[b], higher_is_better) for a, b in names if len(means)]
    ranks = None
    if min(means.shape) >= 2:
        ranks = friedman(means, higher_is_better=higher_is_better, alpha=alpha)
    return Comparison(
        metric=metric,
        noise=noise,
        means=means,
        left_out=[name for name in table.index if name not in means.index],
        pairs=_decide(pairs, correction, alpha),
        friedman=ranks,
        alpha=alpha,
    )


def compare_folds(
    table: pd.DataFrame,
    test_ratio: float,
    *,
    higher_is_better: bool,
    control: str | None,
    correction: str | None,
) -> list[FoldPair]:
    """Test a table of folds by learners, each pair on the folds where both have a finite score."""
    pairs = []
    for a, b in _pairs_of(table, control):
        both = table[[a, b]][(table[[a, b]].abs() < math.inf).all(axis=1)]
        if len(both) >= 2:
            test = corrected_t_test(both[a], both[b], test_ratio, ALPHA)
            leader = a if (test.difference > 0) == higher_is_better else b
            pairs.append(FoldPair(a, b, *test, test.pvalue, leader))
    return _decide(pairs, correction, ALPHA)


def _pairs_of(table: pd.DataFrame, control: str | None) -> list[tuple[Any, Any]]:
    if control is None:
        return list(itertools.combinations(table.columns, 2))
    return [(name, control) for name in table if name != control and control in table]


def indistinct_groups(comparison: Comparison) -> list[list[str]]:
    """Return the longest runs of learners, best first, that cannot be told apart.

    Wilcoxon's test decides for two learners. For more, Nemenyi's does; as a post-hoc test, it
    tells none apart unless Friedman's test is significant.
    """
    test = comparison.friedman
    if test is None:
        return []
    ranks = test.ranks.sort_values(kind="stable")
    if len(ranks) == 2:
        return [list(ranks.index)] if comparison.pairs[0].winner is None else []
    reach = test.critical_difference if test.pvalue <= comparison.alpha else math.inf
    groups: list[list[str]] = []
    for first, rank in enumerate(ranks):
        group = [name for name, other in ranks.iloc[first:].items() if other - rank < reach]
        if len(group) > 1 and not (groups and group[-1] == groups[-1][-1]):
            groups.append(group)
    return groups


def min_datasets(n_pairs: int) -> int:
    """Return the fewest data sets on which one of `n_pairs` tests can pass Holm's correction.

    Winning on all n data sets gives the least two-sided p-value, 2 / 2**n.
    """
    return math.ceil(math.log2(2 * max(n_pairs, 1) / ALPHA))


def _test(a: pd.Series, b: pd.Series, higher_is_better: bool) -> Pair:
    """Return the pair with the learner that leads, significantly or not, as its winner."""
    test = wilcoxon(a, b)
    n = test.wins + test.losses
    a_leads = (test.statistic > n * (n + 1) / 4) == higher_is_better
    wins, losses = (test.wins, test.losses) if higher_is_better else (test.losses, test.wins)
    return Pair(
        learner=str(a.name),
        against=str(b.name),
        wins=wins,
        ties=test.ties,
        losses=losses,
        statistic=test.statistic,
        pvalue=test.pvalue,
        adjusted_pvalue=test.pvalue,
        winner=str(a.name if a_leads else b.name),
    )


def _decide(pairs: list[AnyPair], correction: str | None, alpha: float) -> list[AnyPair]:
    adjusted = [1.0 if math.isnan(pair.pvalue) else pair.pvalue for pair in pairs]
    if correction is not None and (len(pairs) > 1 or correction != "holm"):
        from statsmodels.stats.multitest import multipletests  # takes half a second to import

        try:
            adjusted = multipletests(adjusted or [1.0], alpha, method=correction)[1].tolist()
        except (ValueError, AttributeError) as error:
            raise ValueError(
                "correction must be None or a method of statsmodels' multipletests, such as "
                f"'holm', 'bonferroni' or 'fdr_bh'; got {correction!r}."
            ) from error
    return [
        dataclasses.replace(
            pair,
            adjusted_pvalue=math.nan if math.isnan(pair.pvalue) else p,
            winner=pair.winner if p <= alpha else None,
        )
        for pair, p in zip(pairs, adjusted, strict=False)
    ]
