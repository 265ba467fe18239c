"""The classifier that blends several mixtures of copulas. docs/classifiers.md has the method."""
