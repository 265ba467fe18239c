"""Checks against outside references, the papers' experiments, and benchmarks."""
