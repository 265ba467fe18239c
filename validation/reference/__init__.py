"""Comparisons with R, Weka and mpmath; run them with ``python -m validation.reference``."""
