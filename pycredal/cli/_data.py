"""The options with which every command reads DATA."""

import argparse
import sys
from pathlib import Path

import numpy as np

from pycredal import datasets
from pycredal.datasets import Dataset
from pycredal.datasets._dataset import take_rows


def add_data_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how DATA is read and which columns are to be predicted."""
    group = parser.add_argument_group("reading DATA")
    roles = group.add_mutually_exclusive_group()
    roles.add_argument("--target", metavar="COLUMN", help="the class column (default: the last)")
    roles.add_argument(
        "--labels",
        metavar="SPEC",
        help="the label columns: first:N, last:N, tags:COLUMN, NAME,NAME,... or FILE.xml",
    )
    for flag, text in (("--ignore", "columns to leave out"), ("--categorical", "columns of codes")):
        group.add_argument(flag, nargs="+", action="extend", metavar="COLUMN", help=text)
    group.add_argument("--encoding", metavar="NAME", help="the encoding of a text file")


def read_data(source: str, args: argparse.Namespace) -> Dataset:
    """Read a file or load a named data set, without the rows that lack a target."""
    if Path(source).is_file() or Path(source).suffix:
        data = datasets.read(
            source,
            target=args.target,
            labels=args.labels,
            encoding=args.encoding,
            ignore=args.ignore or (),
            categorical=args.categorical or (),
            keep=getattr(args, "keep", None) or (),
        )
    else:
        data = datasets.load(source)
    return _without_missing_targets(data, source)


def _without_missing_targets(data: Dataset, source: str) -> Dataset:
    unknown = data.y.isna().to_numpy().reshape(len(data.y), -1).any(axis=1)
    if not unknown.any():
        return data
    if unknown.all():
        raise ValueError(f"{source}: no row has a target; choose it with --target or --labels")
    count = int(unknown.sum())
    first = "" if data.lines is None else f" (the first on line {data.lines[unknown][0]})"
    rows = "row" if count == 1 else "rows"
    print(f"{source}: dropped {count} {rows} with a missing target{first}", file=sys.stderr)
    data = take_rows(data, np.flatnonzero(~unknown))
    if data.y.ndim == 2:
        data.y = data.y.astype(np.int64)
    return data
