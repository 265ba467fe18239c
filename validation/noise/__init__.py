"""The noise-aware learners and the audit against their peers: ``python -m validation.noise``."""
