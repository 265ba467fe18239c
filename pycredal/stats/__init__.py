"""Tests that compare learners."""

from pycredal.stats._friedman import friedman
from pycredal.stats._wilcoxon import wilcoxon

__all__ = ["friedman", "wilcoxon"]
