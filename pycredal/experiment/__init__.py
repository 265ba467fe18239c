"""Cross-validated comparisons of classifiers under label noise."""

from pycredal.experiment._compare import compare
from pycredal.experiment._noise import add_label_noise
from pycredal.experiment._results import Results

__all__ = ["Results", "add_label_noise", "compare"]
