"""A fitted model in words."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np

from pycredal._text import printable
from pycredal.bayes import CopulaBayesClassifier
from pycredal.cli._show_data import aligned, counted
from pycredal.datasets._source import listed, quoted
from pycredal.storage._models import Source
from pycredal.tree import CredalC45Classifier, export_text

_LINES_OF_A_TREE, _LINES_OF_A_LABEL = 100, 12  # unless a depth is given
_LARGEST_MATRIX, _STRONGEST_PAIRS = 10, 10
_MOST_FEATURES = 20
_KEY = "A leaf reads: class (its rows of all rows there, p lower to upper probability)."


def describe_model(model: Any, source: Source | None, depth: int | None) -> Iterator[str]:
    numbered = [f"x{j}" for j in range(model.n_features_in_)]
    names = source.features if source else list(getattr(model, "feature_names_in_", numbered))
    yield " ".join(repr(model).split())
    yield f"{counted(len(names), 'feature')}: {listed(names, most=20)}"
    if hasattr(model, "label_names_"):
        yield f"{counted(len(model.classes_), 'label')}: {listed(list(model.label_names_), 20)}"
    else:
        target = f" of {quoted(source.target)}" if source and source.target else ""
        yield f"{counted(len(model.classes_), 'class')}{target}: {listed(list(model.classes_), 20)}"
    if isinstance(model, CredalC45Classifier):
        leaves = model.get_n_leaves()
        yield f"Nodes: {model.n_nodes_}, leaves: {leaves}, depth: {model.get_depth()}. {_KEY}"
    if hasattr(model, "label_estimator"):
        yield from _labels(model, names, depth)
    elif hasattr(model, "orders_"):
        for number, order in enumerate(model.orders_, 1):
            yield f"Chain {number}: {listed(list(model.label_names_[order]), most=20)}"
    elif hasattr(model, "noise_rate_"):
        yield f"{counted(len(model.members_), 'ranking')} of trees."
        yield f"The estimated share of wrong training labels is {model.noise_rate_:.1%}."
    elif hasattr(model, "trees_"):
        yield f"{counted(model.trees_.n_trees, 'tree')}, with {model.trees_.n_nodes} nodes.\n"
        shares = model.feature_importances_
        top = np.argsort(-shares, kind="stable")[:_MOST_FEATURES]
        yield from aligned(
            [["feature", "importance"], *([names[j], f"{shares[j]:.3f}"] for j in top)]
        )
    else:
        yield from _classifier(model, names, depth, _LINES_OF_A_TREE)


def _labels(model: Any, names: list[str], depth: int | None) -> Iterator[str]:
    if hasattr(model, "pair_estimator"):
        yield "Beside each label's own classifier, below, one for each pair of labels votes."
    yield "Class 1 means that the label holds." + f" {_KEY}" * (model.schema_ is not None)
    for j, label in enumerate(model.label_names_):
        yield f"\nLabel {quoted(label)}"
        text = "\n".join(_classifier(model.label_estimator(j), names, depth, _LINES_OF_A_LABEL))
        yield textwrap.indent(text.lstrip("\n") or "the same in every training row", "  ")


def _classifier(model: Any, names: list[str], depth: int | None, room: int) -> Iterator[str]:
    if isinstance(model, CredalC45Classifier):
        shown = _depth_that_fits(model, room) if depth is None else depth
        yield ""
        yield export_text(model, feature_names=names, max_depth=shown)
        if depth is None and shown < model.get_depth():
            yield f"({shown} of {model.get_depth()} levels; --depth shows more)"
    elif isinstance(model, CopulaBayesClassifier):
        yield from _copulas(model, names)


def _depth_that_fits(model: CredalC45Classifier, room: int) -> int:
    """Return how many levels, at least one, fit in `room` lines: each branch takes a line."""
    children = model.tree_.children
    level = list(children(0))
    depth, n_lines = 1, len(level)
    while level := [child for node in level for child in children(node)]:
        n_lines += len(level)
        if n_lines > room:
            break
        depth += 1
    return depth


def _copulas(model: CopulaBayesClassifier, names: list[str]) -> Iterator[str]:
    parts = zip(model.classes_, model.class_prior_, model.copulas_, model.margins_, strict=True)
    for name, prior, copula, margins in parts:
        facts = [f"prior {prior:.3g}", f"{type(copula).__name__} copula"]
        facts += [
            f"{key} {getattr(copula, key):.4g}" for key in ("theta", "df") if hasattr(copula, key)
        ]
        if hasattr(copula, "theta"):
            facts.append(f"Kendall's tau {copula.tau:.3f}")
        yield f"\nClass {quoted(name)}: {', '.join(facts)}"
        if hasattr(copula, "corr"):
            used = [names[j] for j, margin in enumerate(margins) if margin is not None]
            yield from (f"  {line}" for line in _correlations(copula.corr, used))


def _correlations(corr: np.ndarray, names: list[str]) -> Iterator[str]:
    if len(corr) <= _LARGEST_MATRIX:
        head = ["correlations", *(f"{j + 1:5}" for j in range(len(corr)))]
        rows = [[f"{j + 1} {names[j]}", *(f"{r:5.2f}" for r in row)] for j, row in enumerate(corr)]
        yield from aligned([head, *rows])
        return
    first, second = np.triu_indices(len(corr), 1)
    yield f"the strongest of {len(first)} correlations"
    for k in np.argsort(-np.abs(corr[first, second]), kind="stable")[:_STRONGEST_PAIRS]:
        i, j = first[k], second[k]
        yield f"{corr[i, j]:5.2f}  {printable(names[i])} and {printable(names[j])}"
