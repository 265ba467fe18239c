"""The ensembles against their peers: ``python -m validation.ensembles``."""
