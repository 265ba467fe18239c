"""pycredal.stats against R's wilcox.test, friedman.test and qtukey."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from pycredal.stats import friedman, wilcoxon
from validation.reference.embedded_r import r
from validation.reference.outcome import Outcome, distance, worst
from validation.reference.plan import Plan

_ALTERNATIVES = ("two-sided", "greater", "less")
_RELATIVE = 1e-300  # as the floor of `distance`: small p-values must be right too


def check(plan: Plan) -> Iterator[Outcome]:
    rng = np.random.default_rng(0)
    sizes = (1, 2, 3, 5, 8, 12, 25, 49, 60, 200) if plan.quick else (*range(1, 61), 100, 200)
    distinct = [rng.normal(np.c_[[shift, 0]], size=(2, n)) for n in sizes for shift in (0, 0.7, -3)]
    yield worst("wilcox.test, exact: V and p", _wilcoxon(distinct, "exact", [True]), 1e-12)
    # R ranks rounded differences as they are, so the ties here are between whole numbers.
    tied = [rng.integers(7, size=(2, n)) + np.c_[[up, 0]] for n in (9, 40, 900) for up in (0, 1)]
    cases = _wilcoxon(distinct + tied, "normal", [True, False])
    yield worst("wilcox.test, normal: V and p", cases, 1e-12)

    shapes = product((6, 12, 40), (3, 4, 9), (3, 10**6))
    tables = [rng.integers(levels, size=(n, k)) for n, k, levels in shapes]
    yield worst("friedman.test: F and p", map(_friedman, tables), 1e-12)
    # qtukey's search stops within 1e-4.
    yield worst("qtukey: critical difference", map(_nemenyi, range(2, 21)), 1e-4)


def _wilcoxon(pairs: list[Any], method: str, corrections: list[bool]) -> Iterator[tuple[str, Any]]:
    for (a, b), alternative, correction in product(pairs, _ALTERNATIVES, corrections):
        ours = wilcoxon(a, b, alternative=alternative, method=method, correction=correction)
        theirs = r(
            "test <- wilcox.test(a, b, side, paired = TRUE, exact = exact, correct = correct);"
            "c(test$statistic, test$p.value)",
            a=a,
            b=b,
            side=alternative.replace("-", "."),
            exact=method == "exact",
            correct=correction,
        )
        gap = distance([ours.statistic, ours.pvalue], theirs, _RELATIVE).max()
        yield f"{len(a)} pairs, {alternative}", gap


def _friedman(table: Any) -> tuple[str, Any]:
    ours = friedman(table, higher_is_better=True)
    theirs = r(
        "n <- nrow(x); k <- ncol(x); chi <- friedman.test(x)$statistic;"
        "f <- (n - 1) * chi / (n * (k - 1) - chi);"
        "c(f, pf(f, k - 1, (k - 1) * (n - 1), lower.tail = FALSE))",
        x=table,
    )
    gaps = distance([ours.statistic, ours.pvalue], theirs)
    # R has no exact p-value; the tests check ours by trying every order.
    return f"a table of {table.shape}", gaps.max() if ours.method == "F" else gaps[0]


def _nemenyi(k: int) -> tuple[str, Any]:
    ours = friedman(np.eye(10, k), higher_is_better=True).critical_difference
    theirs = r("qtukey(0.95, k, Inf) / sqrt(2) * sqrt(k * (k + 1) / 60)", k=k)
    return f"{k} learners", distance(ours, theirs)
