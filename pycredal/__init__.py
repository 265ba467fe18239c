"""Classifiers that stay trustworthy on noisy or scarce data."""

import pkgutil

# Run from the repository root, the checkout shadows the installed package and has no binary of
# its own. This lets it borrow the installed one; `_core` checks that the two match.
__path__ = pkgutil.extend_path(__path__, __name__)

import importlib
import importlib.metadata
from typing import Any

__version__ = importlib.metadata.version("pycredal")

_HOMES = {
    "BaggedLabelRanking": "multilabel",
    "BinaryRelevance": "multilabel",
    "C45Classifier": "tree",
    "CalibratedLabelRanking": "multilabel",
    "CopulaBayesClassifier": "bayes",
    "CredalC45Classifier": "tree",
    "CredalForestClassifier": "tree",
    "EnsembleOfChains": "multilabel",
    "find_label_issues": "audit",
    "load": "storage",
    "save": "storage",
}
_MODULES = ("copulas", "credal", "datasets", "experiment", "metrics", "plots", "stats", "tree")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"pycredal.{_HOMES[name]}"), name)
    if name in _MODULES:
        return importlib.import_module(f"pycredal.{name}")
    raise AttributeError(f"module 'pycredal' has no attribute {name!r}")
