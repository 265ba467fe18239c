"""What the two commands share: their options, their account of time, and Markdown tables."""

import argparse
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd


def parser_for(
    description: str | None, name: str, datasets: Sequence[str]
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("datasets", nargs="*", default=list(datasets), help="default: the paper's")
    parser.add_argument("--jobs", type=int, default=-1, help="fits at once (default: all cores)")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("build", "papers", name),
        help="the folder of the store and the report (default: %(default)s)",
    )
    return parser


@contextmanager
def timed() -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{wall:.0f} s on the clock, {cpu:.0f} s of CPU time in this process.")


def show(title: str, table: pd.DataFrame) -> None:
    """Print a table as Markdown, aligned so that it also reads well as it is."""
    rows = [["", *map(str, table.columns)]]
    rows += [[str(name), *map(str, row)] for name, *row in table.itertuples()]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    print(f"\n{title}\n")
    for name, *cells in rows:
        padded = [name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]
        print(f"| {' | '.join(padded)} |")
