"""Data sets: read from a user's file, or loaded by name."""

from pycredal.datasets._dataset import Dataset
from pycredal.datasets._named import load
from pycredal.datasets._one_hot import one_hot
from pycredal.datasets._read import read

__all__ = ["Dataset", "load", "one_hot", "read"]
