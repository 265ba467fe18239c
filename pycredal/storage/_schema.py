"""What a model file holds, as docs/model-format.md describes it.

The stored names, on the left, are fixed for good; the attributes beside them are free to change.
To save a further estimator, add an `Estimator` here and its check to `_checks`.
"""

import numpy as np

from pycredal import copulas
from pycredal._core.tree_table import TreeTable
from pycredal._input._schema import Schema
from pycredal.bayes import CopulaBayesClassifier
from pycredal.copulas._margins import HeavyTailedMargin, NormalMargin
from pycredal.multilabel import (
    BaggedLabelRanking,
    BinaryRelevance,
    CalibratedLabelRanking,
    EnsembleOfChains,
)
from pycredal.multilabel._calibration import Calibration
from pycredal.multilabel._chain import ForeignChain, TreeChain
from pycredal.multilabel._foreign_voters import ForeignVoters
from pycredal.multilabel._members import Member
from pycredal.multilabel._problems import Problems
from pycredal.multilabel._tree_voters import TreeVoters
from pycredal.storage import _checks
from pycredal.storage._codecs import (
    Array,
    Codec,
    Each,
    Estimator,
    Fields,
    Jobs,
    Maybe,
    OneOf,
    Record,
    Unfitted,
    Value,
)
from pycredal.tree import C45Classifier, CredalC45Classifier, CredalForestClassifier
from pycredal.tree._fitted import FittedTree

ESTIMATORS = OneOf()  # filled below, since estimators hold estimators

_INTEGER, _REAL, _TEXT = Value(int), Value(int, float), Value(str)
_INTEGERS, _REALS = Array(1, np.int32), Array(1, np.float64)


def _same(**codecs: Codec) -> dict[str, tuple[str, Codec]]:
    """Fields whose attributes have, so far, their stored names."""
    return {name: (name, codec) for name, codec in codecs.items()}


def _parameters(names: str, **others: Codec) -> dict[str, Codec]:
    return {name: Jobs() if name == "n_jobs" else Value() for name in names.split()} | others


_COMMON: Fields = {
    "n_features": ("n_features_in_", _INTEGER),
    "feature_names": ("feature_names_in_", Maybe(Array(1, object))),
    "classes": ("classes_", Array(1)),
}

# Trees

_COLUMNS = Record(
    "columns",
    Schema,
    _same(
        categories=Each(Maybe(Each(Value(bool, int, float, str), tuple)), tuple),
        names=Maybe(Each(_TEXT, tuple)),
    ),
)
_NODES = Record(
    "nodes",
    TreeTable,
    _same(
        offsets=Array(1, np.int64),
        feature=_INTEGERS,
        child=_INTEGERS,
        threshold=_REALS,
        counts=Array(2, np.float32, np.float64),
        n_categories=_INTEGERS,
    ),
)
_CREDAL_TREES: Fields = {"nodes": ("table", _NODES), **_same(s=_REAL, model=_TEXT)}
_ONE_TREE = Record("tree", FittedTree, {**_CREDAL_TREES, "seen": ("is_seen", Array(1, np.bool_))})
_TREE: Fields = {**_COMMON, "columns": ("schema_", _COLUMNS), "tree": ("tree_", _ONE_TREE)}
_C45_PARAMETERS = _parameters(
    "confidence min_samples_leaf max_depth prune subtree_raising min_gap categorical_features "
    "class_weight"
)
ESTIMATORS.options += [
    Estimator("C45Classifier", C45Classifier, _C45_PARAMETERS, _TREE, _checks.tree),
    Estimator(
        "CredalC45Classifier",
        CredalC45Classifier,
        _parameters("s model", **_C45_PARAMETERS),
        _TREE,
        _checks.tree,
    ),
]

# Several labels

_PROBLEMS = Record(
    "problems", Problems, _same(n_labels=_INTEGER, first=_INTEGERS, second=_INTEGERS)
)
_CLASSIFIERS = Each(Maybe(ESTIMATORS, instead=(None, 0, 1)))
_VOTERS = OneOf(
    [
        Record("tree voters", TreeVoters, {**_same(problems=_PROBLEMS), **_CREDAL_TREES}),
        Record("voters", ForeignVoters, _same(problems=_PROBLEMS, classifiers=_CLASSIFIERS)),
    ]
)
_CHAIN = OneOf(
    [
        Record("tree chain", TreeChain, {**_same(order=_INTEGERS), "nodes": ("table", _NODES)}),
        Record("chain", ForeignChain, _same(order=_INTEGERS, classifiers=_CLASSIFIERS)),
    ]
)
_MULTILABEL: Fields = {
    **_COMMON,
    "label_names": ("label_names_", Array(1)),
    "columns": ("schema_", Maybe(_COLUMNS)),
}
_REDUCTION: Fields = {**_MULTILABEL, "base": ("estimator_", Unfitted(ESTIMATORS))}
_RELEVANCE: Fields = {**_REDUCTION, "label_voters": ("label_voters_", _VOTERS)}
_REDUCTION_PARAMETERS = _parameters("n_jobs progress", estimator=Maybe(Unfitted(ESTIMATORS)))
ESTIMATORS.options += [
    Estimator(
        "BinaryRelevance", BinaryRelevance, _REDUCTION_PARAMETERS, _RELEVANCE, _checks.relevance
    ),
    Estimator(
        "CalibratedLabelRanking",
        CalibratedLabelRanking,
        _parameters("convention voting", **_REDUCTION_PARAMETERS),
        {**_RELEVANCE, "pair_voters": ("pair_voters_", _VOTERS)},
        _checks.ranking,
    ),
    Estimator(
        "EnsembleOfChains",
        EnsembleOfChains,
        _parameters("n_chains order random_state", **_REDUCTION_PARAMETERS),
        {
            **_REDUCTION,
            "orders": ("orders_", Array(2, np.int32)),
            "chains": ("chains_", Each(_CHAIN)),
        },
        _checks.chains,
    ),
]

# Ensembles

_ENSEMBLE_PARAMETERS = _parameters(
    "n_estimators s model max_features categorical_features n_jobs random_state progress"
)
_OUT_OF_BAG: Fields = {"oob_proba": ("oob_proba_", Array(2, np.float64))}
_MEMBER = Record("member", Member, _same(label_trees=_NODES, pair_trees=_NODES, pairs=_PROBLEMS))
_CALIBRATION = Record(
    "calibration",
    Calibration,
    _same(
        noise_rate=_REAL,
        frequencies=_REALS,
        shared=_REALS,
        directions=Array(2, np.float64),
        corrections=Array(2, np.float64),
    ),
)
ESTIMATORS.options += [
    Estimator(
        "CredalForestClassifier",
        CredalForestClassifier,
        _parameters("min_samples_leaf max_depth class_weight", **_ENSEMBLE_PARAMETERS),
        {**_COMMON, **_OUT_OF_BAG, "columns": ("schema_", _COLUMNS), "nodes": ("trees_", _NODES)},
        _checks.forest,
    ),
    Estimator(
        "BaggedLabelRanking",
        BaggedLabelRanking,
        _parameters("group_size", **_ENSEMBLE_PARAMETERS),
        {
            **_MULTILABEL,
            **_OUT_OF_BAG,
            "members": ("members_", Each(_MEMBER)),
            "calibration": ("calibration_", _CALIBRATION),
        },
        _checks.bagging,
    ),
]

# Copulas

_ARCHIMEDEAN = _same(theta=_REAL, dim=_INTEGER)
_COPULA = OneOf(
    [
        Record("independence", copulas.Independence, _same(dim=_INTEGER)),
        Record("gaussian", copulas.Gaussian, _same(corr=Array(2, np.float64))),
        Record("t", copulas.StudentT, _same(corr=Array(2, np.float64), df=_REAL)),
        Record("clayton", copulas.Clayton, _ARCHIMEDEAN),
        Record("frank", copulas.Frank, _ARCHIMEDEAN),
        Record("gumbel", copulas.Gumbel, _ARCHIMEDEAN),
    ]
)
_KERNEL = _same(x=_REALS, bandwidth=_REAL)
_MARGIN = OneOf(
    [
        Record("normal", NormalMargin, _same(mean=_REAL, std=_REAL)),
        Record("kernel", copulas.KernelMargin, _KERNEL),
        Record("heavy kernel", HeavyTailedMargin, _KERNEL | _same(location=_REAL, scale=_REAL)),
    ]
)
ESTIMATORS.options += [
    Estimator(
        "CopulaBayesClassifier",
        CopulaBayesClassifier,
        _parameters("copula margins convention shrinkage priors n_jobs"),
        {
            **_COMMON,
            "priors": ("class_prior_", _REALS),
            "shrinkage": ("shrinkage_", _REALS),
            "constant_values": ("constant_values_", _REALS),
            "copulas": ("copulas_", Each(_COPULA)),
            "margins": ("margins_", Each(Each(Maybe(_MARGIN)))),
        },
        _checks.copula_bayes,
    ),
]
