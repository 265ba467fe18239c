"""Tables as Markdown, and the targets that a comparison meets or misses."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd


class Target(NamedTuple):
    comparison: str
    target: str
    measured: str
    is_met: bool | None  # None if it was not measured


def show(title: str, table: pd.DataFrame) -> None:
    rows = [
        ["", *table.columns],
        ["---", *["--:"] * table.shape[1]],
        *table.map(_cell).itertuples(),
    ]
    print(f"\n## {title}\n", *(f"| {' | '.join(row)} |" for row in rows), sep="\n", flush=True)


def with_mean(table: pd.DataFrame) -> pd.DataFrame:
    """Add a row of means. A column with a gap gets none, since it would not compare."""
    return pd.concat([table, table.mean(skipna=False).to_frame("mean").T])


def conclude(targets: Iterable[Target]) -> int:
    """Print the verdicts, and return the exit status: 0 if every target was measured and met."""
    targets = list(targets)
    table = pd.DataFrame(targets, columns=Target._fields).set_index("comparison")
    table["verdict"] = table.pop("is_met").map({True: "met", False: "MISSED"}).fillna("NOT RUN")
    show("Targets", table)
    return 0 if all(target.is_met for target in targets) else 1


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.3f}" if isinstance(value, float) else str(value)
