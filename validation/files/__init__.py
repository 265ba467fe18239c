"""Checks of the file readers that need the real data, much memory or much time."""
