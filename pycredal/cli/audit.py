"""``pycredal audit``: list the labels of a file that are most likely to be wrong."""

import argparse
import warnings
from typing import Any

import pandas as pd

import pycredal
from pycredal._text import aligned
from pycredal.cli._data import add_data_options, check_target_is_classes, read_data
from pycredal.cli._output import check_output, write_csv
from pycredal.datasets import Dataset

_TOP = 20


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "audit",
        description="Judge each label of DATA by a model that did not train on its row, and list "
        "the most doubtful ones, worst first. The score is 1 minus the probability of the given "
        "value. A high one is a reason to look at the row, not proof of a mistake.",
    )
    parser.add_argument("data", metavar="DATA", help="a file, or the name of a data set")
    parser.add_argument("-o", "--output", metavar="FILE.csv", help="also write the list there")
    parser.add_argument(
        "--top",
        type=int,
        metavar="N",
        help=f"how many labels to list (default: {_TOP} on the screen, and all in the file)",
    )
    parser.add_argument("--seed", type=int, default=0, help="for the model's draws (default: 0)")
    parser.add_argument(
        "--keep",
        nargs="+",
        action="extend",
        metavar="COLUMN",
        help="columns to show beside each label and not learn from, such as identifiers",
    )
    add_data_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.top is not None and args.top < 1:
        raise ValueError(f"--top must be 1 or more, got {args.top}")
    if not 0 <= args.seed < 2**32:
        raise ValueError(f"--seed must be from 0 to {2**32 - 1}, got {args.seed}")
    check_output(args.output, args.data)
    data = read_data(args.data, args)
    check_target_is_classes(data)
    if data.sample_weight is not None:
        warnings.warn(f"{args.data}: the rows' weights play no part in an audit", stacklevel=1)

    issues = pycredal.find_label_issues(data.X, data.y, n_jobs=-1, random_state=args.seed)
    if args.output is not None:
        write_csv(_located(issues.iloc[: args.top], data), args.output)
    shown = _located(issues.head(args.top or _TOP), data)
    shown["score"] = shown["score"].map("{:.3f}".format)
    cells = [shown.columns, *shown.astype(object).fillna("").to_numpy()]
    print("\n".join(aligned(cells)))
    n_disputed = (issues["given"] != issues["suggested"]).sum()
    print(f"\nThe model suggests another value for {n_disputed} of {len(issues)} labels.")


def _located(issues: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """Put the file's line, or the row counted from 1, and the kept columns before each issue."""
    rows = issues["row"].to_numpy()
    place = {"row": rows + 1} if data.lines is None else {"line": data.lines[rows]}
    findings = issues.drop(columns="row")
    kept: dict[str, Any] = {}
    for name, column in () if data.kept is None else data.kept.items():
        while name in (*place, *findings, *kept):
            name = f"data_{name}"
        kept[name] = column.to_numpy()[rows]
    return pd.concat([pd.DataFrame(place | kept), findings], axis=1)
