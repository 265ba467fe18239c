"""``pycredal predict``: apply a saved model to the rows of a file."""

import argparse
from typing import Any

import pandas as pd

from pycredal.cli._data import add_data_options, read_like
from pycredal.cli._output import all_cores, check_output, write_csv
from pycredal.datasets._internal import file_warning


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "predict",
        description="Write one row of CSV for each row of DATA, in its order. Columns are matched "
        "by name and read as the model recorded them; others, such as the target, are passed over.",
    )
    parser.add_argument("model", metavar="MODEL", help="from 'pycredal fit' or pycredal.save")
    parser.add_argument("data", metavar="DATA", help="a file, or the name of a data set")
    parser.add_argument("-o", "--output", metavar="FILE.csv", help="default: standard output")
    parser.add_argument(
        "--proba", action="store_true", help="add a column p_NAME for each class or label"
    )
    parser.add_argument(
        "--keep",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="columns of DATA to copy to the output as text, such as identifiers",
    )
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    from pycredal.storage import load

    check_output(args.output, args.model, args.data)
    model = load(args.model)
    data, file = read_like(args.data, args, model, targets=False)
    X, kept = data.X, data.kept
    if file.empty_line is not None and kept is None:
        file_warning(
            file.path,
            f"empty rows are skipped, the first on line {file.empty_line}, so the predictions do "
            "not line up with the file; write ? for a missing value, or --keep an identifier",
        )
    with all_cores(model):
        columns = _predictions(model, X, args.proba)
    output = {} if kept is None else dict(kept.items())
    for name, values in columns:
        while name in output:
            name = f"predicted_{name}"
        output[name] = values
    write_csv(pd.DataFrame(output), args.output)


def _predictions(model: Any, X: Any, proba: bool) -> list[tuple[str, Any]]:
    predicted = model.predict(X)
    if predicted.ndim == 1:
        names, columns = model.classes_, [("prediction", predicted)]
    else:
        names = model.label_names_
        columns = list(zip(map(str, names), predicted.T, strict=True))
    if proba:
        columns += zip((f"p_{name}" for name in names), model.predict_proba(X).T, strict=True)
    return columns
