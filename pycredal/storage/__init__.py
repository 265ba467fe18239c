"""Fitted models in a file of arrays and JSON, which runs no code when it is loaded."""

from pycredal.storage._models import load, save

__all__ = ["load", "save"]
