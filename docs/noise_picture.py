"""Draw the picture of the README: ``python docs/noise_picture.py``."""

from pathlib import Path

import matplotlib.pyplot as plt

from pycredal import BaggedLabelRanking, C45Classifier, CalibratedLabelRanking, plots
from pycredal.experiment import compare

if __name__ == "__main__":
    learners = {
        "label ranking on C4.5": CalibratedLabelRanking(C45Classifier()),
        "label ranking on Credal C4.5": CalibratedLabelRanking(),
        "bagged label ranking": BaggedLabelRanking(),
    }
    results = compare(learners, ["digit-segments"], noise=[0, 0.05, 0.1, 0.15, 0.2], n_jobs=-1)
    figure, ax = plt.subplots(figsize=(7, 3.2), layout="constrained")
    plots.noise_curves(results, "f1", ax=ax)
    figure.savefig(Path(__file__).with_name("noise.png"), dpi=110)
