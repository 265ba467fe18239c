"""The Python half of rcredal: pycredal's objects from and to values that reticulate converts.

Only NumPy arrays, scalars, lists and dicts cross over. Left to itself, reticulate would turn a
logical NA into True and a character NA into "NA".
"""

import io
import warnings
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import pycredal
from pycredal import copulas, metrics, stats
from pycredal._registry import entry_named

_FAMILIES = {
    "gaussian": copulas.Gaussian,
    "t": copulas.StudentT,
    "clayton": copulas.Clayton,
    "frank": copulas.Frank,
    "gumbel": copulas.Gumbel,
    "independence": copulas.Independence,
}


def attempt(name: str, arguments: list[Any]) -> dict[str, Any]:
    """Call a function of this module, and hand its error and warnings to R as text."""
    outcome: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        # R has matched the columns by name, also those of sparse matrices, which have none here.
        warnings.filterwarnings("ignore", "X (has|does not have valid) feature names")
        try:
            outcome["value"] = globals()[name](*arguments)
        except Exception as error:
            outcome["error"] = str(error) or type(error).__name__
    return outcome | {"warnings": list(dict.fromkeys(str(entry.message) for entry in caught))}


def _table(parts: dict[str, Any]) -> Any:
    if "starts" in parts:
        arrays = parts["cells"], parts["rows"], parts["starts"]
        return sparse.csc_array(arrays, shape=tuple(parts["shape"]), copy=True)
    if "cells" in parts:
        return pd.DataFrame(parts["cells"], columns=parts["names"])
    return pd.DataFrame(dict(zip(parts["names"], map(_column, parts["columns"]), strict=True)))


def _column(parts: dict[str, Any]) -> Any:
    if "levels" not in parts:
        return parts["cells"]
    column = pd.Categorical.from_codes(parts["cells"], parts["levels"])
    return column if parts["declared"] else column.astype(object)


def _target(y: Any) -> Any:
    return _table(y) if isinstance(y, dict) else y


def _columns(frame: pd.DataFrame) -> dict[str, Any]:
    return {
        name: column.to_numpy(float if column.dtype.kind in "iu" else None)
        if column.dtype.kind in "biuf"
        else column.fillna("").tolist()
        for name, column in frame.items()
    }


def _estimator(name: str, parameters: dict[str, Any]) -> Any:
    entry = entry_named(name)
    if entry is None or not entry.is_estimator:
        raise ValueError(f"This release of pycredal has no {name}; upgrade it.")
    if "estimator" in parameters:
        parameters["estimator"] = _estimator(*parameters["estimator"])
    if isinstance(parameters.get("class_weight"), list):
        parameters["class_weight"] = dict(parameters["class_weight"])
    return entry.cls(**parameters)


def fit(name: str, parameters: dict[str, Any], x: Any, y: Any, weights: Any) -> Any:
    weighting = {} if weights is None else {"sample_weight": weights}
    return _estimator(name, parameters).fit(_table(x), _target(y), **weighting)


def save(model: Any) -> bytearray:
    file = io.BytesIO()
    pycredal.save(model, file)
    return bytearray(file.getbuffer())


def load(content: bytearray) -> Any:
    return pycredal.load(io.BytesIO(content))


def predict(model: Any, method: str, x: Any) -> Any:
    return getattr(model, method)(_table(x))


def offers(model: Any, names: list[str]) -> list[bool]:
    """Tell which of some methods or attributes a fitted model has."""
    return [hasattr(model, name) for name in names]


def attribute(model: Any, name: str) -> Any:
    return getattr(model, name)


def tree_nodes(model: Any, names: list[str]) -> dict[str, Any]:
    return _columns(pycredal.tree.export_nodes(model, feature_names=names))


def label_issues(x: Any, y: Any, parameters: dict[str, Any]) -> dict[str, Any]:
    return _columns(pycredal.find_label_issues(_table(x), _target(y), **parameters))


def sample_classes(model: Any, n: int, seed: int) -> list[Any]:
    return [np.asarray(part) for part in model.sample(n, random_state=seed)]


def class_copulas(model: Any) -> list[dict[str, Any]]:
    return list(map(_describe, model.copulas_))


def _describe(copula: Any) -> dict[str, Any]:
    family = next(name for name, kind in _FAMILIES.items() if type(copula) is kind)
    names = {"gaussian": ["corr"], "t": ["corr", "df"], "independence": []}.get(family, ["theta"])
    return {"family": family, "dim": copula.dim} | {name: getattr(copula, name) for name in names}


def _copula(description: dict[str, Any]) -> Any:
    unwanted = ("family", "dim") if "corr" in description else ("family",)
    parameters = {name: value for name, value in description.items() if name not in unwanted}
    return _FAMILIES[description["family"]](**parameters)


def fit_copula(u: Any, family: str, method: str, df: float | None) -> dict[str, Any]:
    result = copulas.fit(family, u, method, df=df)
    return {
        "copula": _describe(result.copula),
        "loglik": result.loglik,
        "converged": result.converged,
    }


def sample_copula(description: dict[str, Any], n: int, seed: int) -> Any:
    return _copula(description).sample(n, random_state=seed)


def copula_tau(description: dict[str, Any]) -> Any:
    return _copula(description).tau


def pseudo_observations(x: Any) -> Any:
    return copulas.pseudo_observations(x)


def metric(name: str, arguments: list[Any], options: dict[str, Any]) -> Any:
    return getattr(metrics, name)(*arguments, **dict(options))


def test(name: str, arguments: list[Any], options: dict[str, Any]) -> dict[str, Any]:
    return asdict(getattr(stats, name)(*arguments, **options))
