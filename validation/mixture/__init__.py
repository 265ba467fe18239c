"""CopulaMixtureClassifier beside other untuned classifiers, on clean labels."""
