"""That the parts of a loaded estimator agree. Each part has already checked itself."""

from typing import Any

import numpy as np

from pycredal.storage._codecs import require


def tree(model: Any) -> None:
    _columns(model)
    _nodes(model, model.tree_.table)
    require(model.tree_.table.n_classes == len(model.classes_), "the tree has other classes")


def forest(model: Any) -> None:
    _columns(model)
    _nodes(model, model.trees_)
    sound = model.trees_.n_classes == model.oob_proba_.shape[1] == len(model.classes_)
    require(sound and model.trees_.n_trees > 0, "the trees do not fit the classes")


def bagging(model: Any) -> None:
    _labels(model)
    n_labels = len(model.classes_)
    require(model.members_ and model.oob_proba_.shape[1] == n_labels, "the members are missing")
    require(len(model.calibration_.frequencies) == n_labels, "the second stage has other labels")
    for member in model.members_:
        require(member.pairs.n_labels == n_labels, "a member has other labels")
        _nodes(model, member.label_trees)
        _nodes(model, member.pair_trees)


def relevance(model: Any) -> None:
    _labels(model)
    _voters(model, model.label_voters_, len(model.classes_))


def ranking(model: Any) -> None:
    relevance(model)
    n_labels = len(model.classes_)
    _voters(model, model.pair_voters_, n_labels * (n_labels - 1) // 2)


def chains(model: Any) -> None:
    _labels(model)
    orders = [chain.order for chain in model.chains_]
    require(orders and np.array_equal(orders, model.orders_), "the chains have other orders")
    for chain in model.chains_:
        require(np.array_equal(np.sort(chain.order), model.classes_), "a chain has other labels")
        _members(model, chain, len(chain.order), extra_columns=len(chain.order))


def copula_bayes(model: Any) -> None:
    _columns(model)
    per_class = model.class_prior_, model.shrinkage_, model.copulas_, model.margins_
    require(all(len(part) == len(model.classes_) for part in per_class), "a class lacks a part")
    priors = model.class_prior_
    require((priors >= 0).all() and abs(priors.sum() - 1) < 1e-6, "the priors do not sum to 1")
    require(len(model.constant_values_) == model.n_features_in_, "the constants do not fit")
    for copula, margins in zip(model.copulas_, model.margins_, strict=True):
        require(len(margins) == model.n_features_in_, "the margins do not fit the features")
        in_use = sum(margin is not None for margin in margins)
        require(copula.dim == max(in_use, 1), "a copula does not fit its margins")


def _columns(model: Any) -> None:
    require(
        len(model.classes_) > 0 and model.n_features_in_ > 0, "there are no classes or features"
    )
    names = tuple(model.feature_names_in_) if hasattr(model, "feature_names_in_") else None
    if names is not None:
        sound = all(isinstance(name, str) for name in names) and len(names) == model.n_features_in_
        require(sound, "the names do not fit the features")
    if (schema := getattr(model, "schema_", None)) is not None:
        sound = schema.n_features == model.n_features_in_ and schema.names == names
        require(sound, "the columns do not fit the features")


def _labels(model: Any) -> None:
    _columns(model)
    numbered = np.array_equal(model.classes_, np.arange(len(model.label_names_)))
    require(numbered, "the names do not fit the labels")


def _nodes(model: Any, table: Any, extra_columns: int = 0) -> None:
    require(model.schema_ is not None, "the trees' columns are missing")
    expected = np.pad(model.schema_.n_categories, (0, extra_columns))
    require(np.array_equal(table.n_categories, expected), "the trees have other columns")


def _voters(model: Any, voters: Any, n_problems: int) -> None:
    problems = voters.problems
    sound = problems.n_labels == len(model.classes_) and len(problems) == n_problems
    require(sound, "the voters do not fit the labels")
    _members(model, voters, n_problems)


def _members(model: Any, group: Any, count: int, extra_columns: int = 0) -> None:
    """Voters and chains hold either one table of trees, or a list of two-class estimators."""
    if hasattr(group, "table"):
        _nodes(model, group.table, extra_columns)
        return
    require(model.schema_ is None and len(group.classifiers) == count, "a classifier is missing")
    for classifier in group.classifiers:
        if hasattr(classifier, "classes_"):
            require(classifier.classes_.tolist() == [0, 1], "a classifier has other classes")
        else:
            require(classifier is not None or not extra_columns, "a chain lacks a link")
