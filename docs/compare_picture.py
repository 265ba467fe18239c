"""Draw the picture of compare-learners.md: ``python docs/compare_picture.py study``."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

from pycredal import plots
from pycredal.experiment import Results

if __name__ == "__main__":
    results = Results.load(sys.argv[1])
    figure, (left, right) = plt.subplots(1, 2, figsize=(10.5, 3.2), layout="constrained")
    plots.noise_curves(results, "accuracy", ax=left)
    plots.critical_difference(results, "accuracy", noise=0.3, ax=right)
    figure.savefig(Path(__file__).with_name("compare-learners.png"), dpi=100)
