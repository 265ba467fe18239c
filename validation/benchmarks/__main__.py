"""Print the benchmark table: ``python -m validation.benchmarks [PART ...]``."""

import argparse
import importlib
import os
import platform
from importlib.metadata import version

from validation.benchmarks._harness import Row

_PARTS = ("ranking", "trees", "copulas", "goodness_of_fit", "scale", "files", "startup")
_PACKAGES = ("pycredal", "numpy", "scipy", "scikit-learn", "statsmodels")


def _amount(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{_figure(value)} {unit}".strip()


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _line(row: Row) -> str:
    target = ""
    if row.at_least is not None:
        target = f"≥ {row.at_least:g}"
    elif row.at_most is not None:
        target = f"≤ {row.at_most:g}"
    verdict = target and ("met" if row.is_met else "MISSED")
    amounts = _amount(row.ours, row.unit), _amount(row.theirs, row.unit)
    return f"| {' | '.join([row.work, row.peer, *amounts, _figure(row.figure), target, verdict])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(_PARTS)}")
    parts = parser.parse_args().parts or _PARTS
    if unknown := set(parts) - set(_PARTS):
        parser.error(f"no part is called {unknown.pop()!r}; choose from {', '.join(_PARTS)}")
    if {"ranking", "trees", "scale"} & set(parts) and not os.environ.get("PYCREDAL_DATA"):
        parser.error("set PYCREDAL_DATA to the folder of the data sets (see docs/files.md)")

    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()},")
    print(", ".join(f"{name} {version(name)}" for name in _PACKAGES))
    for part in parts:
        print("\n| work | peer | pycredal | peer's | figure | target | verdict |")
        print("|---|---|--:|--:|--:|--:|---|")
        for row in importlib.import_module(f"validation.benchmarks.{part}").rows():
            print(_line(row), flush=True)


if __name__ == "__main__":
    main()
