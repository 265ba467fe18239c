"""Classifiers that give each row a set of labels, and rank all labels."""

from pycredal.multilabel._bagging import BaggedLabelRanking
from pycredal.multilabel._chains import EnsembleOfChains
from pycredal.multilabel._ranking import CalibratedLabelRanking
from pycredal.multilabel._relevance import BinaryRelevance

__all__ = ["BaggedLabelRanking", "BinaryRelevance", "CalibratedLabelRanking", "EnsembleOfChains"]
