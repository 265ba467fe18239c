"""The one place where users' features, targets, weights and parameters are checked."""

from pycredal._input._features import encode_features, learn_features, numeric_features
from pycredal._input._parameters import (
    check_choice,
    check_flag,
    check_integer,
    check_n_jobs,
    check_progress,
    check_real,
)
from pycredal._input._schema import Category, Features, Schema
from pycredal._input._stored import check_loaded_schema
from pycredal._input._table import (
    Table,
    as_foreign_table,
    as_table,
    check_columns,
    column_names,
    record_columns,
    take_rows,
)
from pycredal._input._targets import check_classes, check_labels
from pycredal._input._weights import as_counts, check_weights, class_factors

__all__ = [
    "Category",
    "Features",
    "Schema",
    "Table",
    "as_counts",
    "as_foreign_table",
    "as_table",
    "check_choice",
    "check_classes",
    "check_columns",
    "check_flag",
    "check_integer",
    "check_labels",
    "check_loaded_schema",
    "check_n_jobs",
    "check_progress",
    "check_real",
    "check_weights",
    "class_factors",
    "column_names",
    "encode_features",
    "learn_features",
    "numeric_features",
    "record_columns",
    "take_rows",
]
