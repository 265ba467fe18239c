"""The two papers' experiments, each run through `pycredal.experiment.compare`."""
