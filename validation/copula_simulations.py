"""Do the copulas' intervals and test keep their promises? Simulation is the judge.

Run ``python -m validation.copula_simulations [--quick]`` from the checkout. Each sample has 300
rows, from a family's bivariate member with a tau of 0.5. "With ties" rounds both columns to 20
equally likely values.
"""

import sys
import warnings
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

from pycredal import copulas
from tests.twins import copula_grid as grid

_N_ROWS, _TAU, _N_LEVELS = 300, 0.5, 20
_FAMILIES = ("gaussian", "t", *grid.ARCHIMEDEAN)
# A bootstrap test at 5% needs only (n_boot + 1)/20 to be whole. More samples add power, but do not
# change how often a true family is rejected.
_N_BOOT = 19


class Rate(NamedTuple):
    check: str
    cases: int
    rate: float
    low: float  # the range that it must lie in
    high: float


def run(quick: bool = False) -> Iterator[Rate]:
    """Yield the rates of 1,000 simulations each; if `quick`, of fewer, pooled over the families."""
    pooled: dict[tuple[str, float, float], list[Any]] = {}
    n_samples = 30 if quick else 1000
    for family in _FAMILIES:
        for ties in (False, True):
            for kind, outcomes in _simulate(family, ties, n_samples).items():
                title = kind + ", with ties" * ties
                limits = (0.03, 0.07) if kind.startswith("test") else (0.92, 0.98)
                pooled.setdefault((title, *limits), []).extend(outcomes)
                if not quick:
                    yield Rate(f"{family}: {title}", n_samples, float(np.mean(outcomes)), *limits)
    for (title, low, high), outcomes in pooled.items() if quick else ():
        # So few samples can only show a rate that is far off: allow what chance does 999 in 1,000.
        n = len(outcomes)
        low, high = stats.binom.interval(0.999, n, (low + high) / 2)
        yield Rate(title, n, float(np.mean(outcomes)), low / n, high / n)
    rejected = [_rejects("clayton", *_sample("gumbel", False, k)) for k in range(n_samples)]
    yield Rate("test rejects Clayton for Gumbel data", n_samples, float(np.mean(rejected)), 0.95, 1)


def _simulate(family: str, ties: bool, n_samples: int) -> dict[str, list[bool]]:
    n_jobs = -1 if n_samples > 100 else 1
    results = Parallel(n_jobs)(delayed(_one_sample)(family, ties, k) for k in range(n_samples))
    return {kind: [result[kind] for result in results] for kind in results[0]}


def _one_sample(family: str, ties: bool, number: int) -> dict[str, bool]:
    (truth,), (u, rng) = grid.copulas_with_tau(family, 2, _TAU), _sample(family, ties, number)
    outcomes = {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "df is at its bound")  # no interval then counts as a miss
        # With ties tau-b estimates another number than the copula's tau, so only "mpl" is judged.
        for method in ["mpl"] if ties else ["mpl", "itau"] + ["itau.mpl"] * (family == "t"):
            for name, (low, high) in copulas.fit(family, u, method).conf_int().iterrows():
                value = truth.corr[0, 1] if name == "corr[0, 1]" else getattr(truth, name)
                subject = " for df" * (name == "df")
                outcomes[f"interval{subject} by {method} covers"] = bool(low <= value <= high)
        outcomes["test rejects the true family"] = _rejects(family, u, rng)
    return outcomes


def _sample(family: str, ties: bool, number: int) -> tuple[Any, np.random.Generator]:
    rng = np.random.default_rng([zlib.crc32(family.encode()), ties, number])
    (truth,) = grid.copulas_with_tau(family, 2, _TAU)
    x = truth.sample(_N_ROWS, rng)
    return copulas.pseudo_observations(np.floor(_N_LEVELS * x) if ties else x), rng


def _rejects(family: str, u: Any, rng: np.random.Generator) -> bool:
    return copulas.goodness_of_fit(family, u, n_boot=_N_BOOT, random_state=rng).pvalue <= 0.05


if __name__ == "__main__":
    missed = False
    for row in run(quick="--quick" in sys.argv):
        missed |= not row.low <= row.rate <= row.high
        limits = f"{row.low:.1%} to {row.high:.1%}"
        print(f"{row.check:60}{row.cases:6}{row.rate:8.1%}   {limits}", flush=True)
    sys.exit(missed)
