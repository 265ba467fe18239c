"""Cross-validated comparisons of classifiers under label noise."""

from pycredal.experiment._compare import compare
from pycredal.experiment._results import Results
from pycredal.noise._corrupt import add_label_noise

__all__ = ["Results", "add_label_noise", "compare"]
