"""Why a model predicts what it does."""

from pycredal._explain._explain import explain

__all__ = ["explain"]
