"""Check pycredal's copula fits against those of R's copula package, through rpy2."""

from pycredal_r._cross_check import cross_check

__all__ = ["cross_check"]
