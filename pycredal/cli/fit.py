"""``pycredal fit``: learn from a data file, and save the model."""

import argparse
from typing import Any

from scipy import sparse
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from pycredal.cli._data import (
    add_data_options,
    check_target_is_classes,
    read_with_table,
    warn_of_unread_text,
    without_missing_targets,
)
from pycredal.cli._learners import learner_help, parse_learner
from pycredal.cli._output import all_cores, check_output
from pycredal.cli._show_data import summary
from pycredal.datasets import Dataset
from pycredal.datasets._internal import Source, typed_features

_FOR_CLASSES = "credal-c45"
_FOR_LABELS = "bagged"


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "fit",
        description="Learn from all rows of DATA, and save the model for 'predict' and 'show'.",
        epilog=lambda: f"{learner_help()} Only pycredal's own learners can be saved.",
    )
    parser.add_argument("data", metavar="DATA", help="a file, or the name of a data set")
    parser.add_argument("-o", "--output", metavar="MODEL", required=True, help="the file to write")
    parser.add_argument("--learner", help=f"default: {_FOR_CLASSES}, and for labels {_FOR_LABELS}")
    parser.add_argument("--seed", type=int, default=0, help="for learners that draw (default: 0)")
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    from pycredal.storage._models import check_savable, save

    check_output(args.output, args.data)
    if args.output.lower().endswith((".csv", ".tsv")):
        raise ValueError("-o names the model's file, such as model.pycredal; 'predict' writes CSV")
    data, _ = read_with_table(args.data, args)
    data = without_missing_targets(data, args.data)
    multilabel = data.y.ndim == 2
    learner = args.learner or (_FOR_LABELS if multilabel else _FOR_CLASSES)
    model = parse_learner(learner, multilabel=multilabel, seed=args.seed)
    try:
        check_savable(model)
    except TypeError:
        raise ValueError(
            f"the learner {learner!r} is not pycredal's own, so it cannot be saved as arrays and "
            "JSON; fit it in Python, and save it with joblib or skops"
        ) from None
    if not hasattr(model, "text_features"):
        warn_of_unread_text(data, args.data, learner)
    _fit(model, learner, data)
    model.source_ = data.source or Source(data.feature_names, None if multilabel else data.y.name)
    save(model, args.output)
    print(summary(data))
    print(f"Saved {learner} to {args.output}")


def _fit(model: Any, learner: str, data: Dataset) -> None:
    """Fit, with the faults that a file can cause put in the command line's words."""
    X, weights = typed_features(data), {}
    check_target_is_classes(data)
    if not get_tags(model).input_tags.sparse:
        X = X.toarray() if sparse.issparse(X) else X
    if data.sample_weight is not None:
        if not has_fit_parameter(model, "sample_weight"):
            raise ValueError(f"the rows have weights, which {learner} cannot use")
        weights = {"sample_weight": data.sample_weight}
    with all_cores(model):
        model.fit(X, data.y, **weights)
